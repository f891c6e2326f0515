"""``--within``: a mask for each sample, outside which no pixel is scored."""

from collections.abc import Collection, Mapping
from typing import NamedTuple

import numpy as np
from xxhash import xxh3_64_intdigest

from snellen.core.arrays import as_array
from snellen.core.comparability import HeldInput, held_for_samples
from snellen.core.errors import InputError
from snellen.core.ids import as_ids
from snellen.core.options import option_flag
from snellen.core.signature import fingerprint_text
from snellen.core.task_bases.pictures import Samples
from snellen.formats.images.maps import Picture, stored_picture
from snellen.formats.images.pixel_values import require_lossless
from snellen.formats.label_maps.palettes import look_up, packed_colours
from snellen.formats.pairing.image_names import SampleNames
from snellen.formats.pairing.pairer import PairingPolicy, pair_samples
from snellen.formats.pairing.pictures import keyed, names_many_files
from snellen.formats.source import is_path

WITHIN = "within"


class SharedMask(NamedTuple):
    """One mask for every sample, read once."""

    path: str  # empty for an array
    outside: Picture


def with_masks(samples: Samples, within: object, endings: Collection[str]) -> Samples:
    """The samples, each with its mask. A folder or a dictionary pairs as predictions do."""
    if within is None or not samples.ids:
        return samples
    if not (names_many_files(within) or isinstance(within, Mapping)):
        mask = SharedMask(within if isinstance(within, str) else "", outside_of(within))
        return samples._replace(further={WITHIN: [mask] * len(samples.ids)})
    if not samples.has_ids:
        cause = f"{option_flag(WITHIN, 'PATH')} names several masks, but the samples have no ids."
        raise InputError(cause, "Give one mask, or give the ground truth as a folder or with ids=.")
    masks = keyed(within, WITHIN, endings, is_truth=False)
    truth = SampleNames("the ground truth", list(dict.fromkeys(samples.ids)), "folder")
    policy = PairingPolicy(missing="refuse", spare="skip", noun="mask")
    partners = pair_samples(truth, masks.names(), policy).partners
    items = list(masks.items.values())
    return samples._replace(
        further={WITHIN: [items[partners[truth.positions[key]]] for key in samples.ids]}
    )


def held_masks(within: object) -> HeldInput | None:
    """Digests of masks in memory. Files are not read for this."""
    if isinstance(within, Mapping):
        digests = np.array([_mask_digest(mask) for mask in within.values()], np.uint64)
        return held_for_samples(digests, as_ids(within))
    if within is None or is_path(within):
        return None
    return HeldInput("", fingerprint_text(_mask_digest(within)))


def _mask_digest(mask: object) -> int:
    """Of which pixels are inside, whatever the array's type."""
    if is_path(mask):
        return 0
    is_outside = np.asarray(outside_of(mask).values)
    return xxh3_64_intdigest(repr(is_outside.shape).encode() + np.packbits(is_outside).tobytes())


def outside_of(source: object) -> Picture:
    """A picture that is True where the mask is 0 or black."""
    if isinstance(source, SharedMask):
        return source.outside
    mask = stored_picture(source, WITHIN)
    require_lossless(mask.lossy, mask.name)
    values = as_array(mask.values, mask.name)
    if mask.palette is not None and mask.palette.any():
        values = look_up(packed_colours(mask.palette), values, mask.name)
    if values.dtype.kind == "f" and np.isnan(values).any():
        raise InputError(f"{mask.name} has NaN.", "Give a mask that is 0 outside, and 1 inside.")
    is_outside = ~values.any(axis=2) if mask.is_colour else values == 0
    return mask._replace(values=is_outside, palette=None, is_colour=False)
