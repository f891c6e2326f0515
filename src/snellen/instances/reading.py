"""Turn one image's files or arrays into two maps of ids on one grid."""

from typing import NamedTuple

import numpy as np

from snellen.core.arrays import Flags, as_array
from snellen.core.errors import InputError
from snellen.core.options import option_flag
from snellen.formats.folders import IMAGE_ENDINGS, ending_of
from snellen.formats.images.maps import Picture, has_floats, stored_picture, turned_alike
from snellen.formats.label_maps import grids
from snellen.formats.label_maps.reader import LabelReader, require_black_first
from snellen.formats.label_maps.stored import VOID, LabelMap, Storage
from snellen.formats.label_maps.within import outside_of
from snellen.instances.protocols import InstancesProtocol

MOST_CHANNELS = 4  # a last axis this short is seldom an axis of space
MOST_COLOURS = 1 << 24
DARK, BRIGHT = 31, 224  # the ends of the greys, in a mask of 0 and 255 with shades


class IdMaps(NamedTuple):
    """Both sides, with 0 wherever a pixel is ignored."""

    truth: LabelMap
    predicted: LabelMap
    is_ignored: Flags | None


class IdMapReader:
    """Reads images under one set of options."""

    def __init__(self, protocol: InstancesProtocol, reading: grids.GridOptions) -> None:
        self._protocol = protocol
        self._reading = reading
        self._labels = LabelReader(protocol, reading, protocol.ignore, takes_scores=False)
        self._labels.most_colours = MOST_COLOURS
        self._has_palette_file = isinstance(reading.palette, tuple)
        if self._has_palette_file:
            self._labels.require_background_first()

    def read(self, truth: object, prediction: object, within: object, at: int) -> IdMaps:
        """Each is a path or an array. ``at`` is the position that messages give for an array."""
        true_picture, predicted_picture = turned_alike(
            _without_channel(stored_picture(truth, f"truth[{at}]")),
            _without_channel(stored_picture(prediction, f"predictions[{at}]")),
            self._reading.orientation,
        )
        true_map = self._true_ids(true_picture)
        predicted_map = self._labels.prediction(predicted_picture)
        for side in (true_map, predicted_map):
            if side.storage in (Storage.PALETTE, Storage.GREY_PALETTE):
                require_black_first(side.picture, self._labels.void)

        true_picture = grids.as_plane(true_map.picture)
        predicted_picture = grids.as_plane(predicted_map.picture)
        predicted_picture = grids.aligned(true_picture, predicted_picture, self._reading)
        self._require_one_spacing(true_picture, predicted_picture)
        true_map = true_map._replace(picture=true_picture)
        predicted_map = predicted_map._replace(picture=predicted_picture)

        if self._has_palette_file:
            predicted_map = _cleared(predicted_map, as_array(predicted_map.values, "") == VOID)
        is_ignored = self._ignored_pixels(true_map, within)
        if is_ignored is not None:
            true_map = _cleared(true_map, is_ignored)
            predicted_map = _cleared(predicted_map, is_ignored)
        return IdMaps(_within_63_bits(true_map), _within_63_bits(predicted_map), is_ignored)

    def _true_ids(self, picture: Picture) -> LabelMap:
        """The predictions' threshold cuts a mask with shades, and leaves ids as they are."""
        if self._protocol.truth_threshold is not None:
            return self._labels.truth(picture)
        if self._protocol.threshold is not None and (picture.lossy or _is_mostly_white(picture)):
            mask = self._labels.truth(picture)
            if picture.lossy or mask.storage == Storage.SHADES:
                return mask
        return self._labels.truth(picture, keeps_labels=True)

    def _ignored_pixels(self, truth: LabelMap, within: object) -> Flags | None:
        masks = []
        void = self._labels.void
        if void is not None and not truth.is_binary:
            masks.append(as_array(truth.values, "") == void)
        if void is not None or self._has_palette_file:
            masks.append(as_array(truth.values, "") == VOID)
        if within is not None:
            outside = grids.as_plane(outside_of(within))
            masks.append(grids.aligned(truth.picture, outside, self._reading).values)
        if not masks:
            return None
        is_ignored: Flags = np.logical_or.reduce(masks)
        return is_ignored if is_ignored.any() else None

    def _require_one_spacing(self, truth: Picture, predicted: Picture) -> None:
        if truth.spacing is None or predicted.spacing is None or self._reading.ignore_origin:
            return
        if not np.allclose(truth.spacing, predicted.spacing, rtol=1e-4, atol=0):
            raise InputError(
                f"{predicted.name} has another spacing than {truth.name},"
                " so their voxels are not in the same places.",
                "Resample it onto the ground truth's grid.",
                f"If only its header is wrong, use {option_flag('ignore_origin')}.",
            )


def _without_channel(picture: Picture) -> Picture:
    """Drop a single channel beside a volume's three axes, and refuse several."""
    shape = tuple(picture.values.shape)
    if len(shape) < 3 or picture.is_colour or ending_of(picture.name) in IMAGE_ENDINGS:
        return picture
    if len(shape) == 4 and 1 in (shape[0], shape[3]):
        has_channel_first = shape[0] == 1 and picture.spacing is None
        values = picture.values[0] if has_channel_first else picture.values
        if shape[3] == 1 and not has_channel_first:
            values = values[..., 0]
        spacing = picture.spacing and picture.spacing[:3]
        picture = picture._replace(values=values, spacing=spacing)
        shape = tuple(values.shape)
    has_channels_last = 1 < shape[-1] <= MOST_CHANNELS and min(shape[:-1]) >= 4 * shape[-1]
    if len(shape) > 3 or (has_channels_last and picture.spacing is None):
        raise InputError(
            f"{picture.name}, of shape {list(shape)}, seems to have several channels.",
            "Give one id for each pixel, as x[..., 0] does if the ids are in the first channel.",
            "If it is a volume, put its shortest axis first." if len(shape) == 3 else "",
        )
    return picture


def _is_mostly_white(picture: Picture) -> bool:
    """Whether the light pixels are mostly near 255, as a mask's are. Ids spread evenly."""
    if picture.is_colour or has_floats(picture.values) or picture.palette is not None:
        return False
    if not BRIGHT <= int(picture.values.max()) <= 255:
        return False
    values = as_array(picture.values, picture.name)
    return bool(2 * np.count_nonzero(values >= BRIGHT) > np.count_nonzero(values > DARK))


def _cleared(side: LabelMap, is_cleared: Flags) -> LabelMap:
    values = as_array(side.values, side.picture.name) * ~is_cleared
    return side._replace(picture=side.picture._replace(values=values))


def _within_63_bits(side: LabelMap) -> LabelMap:
    """Ids that int64 cannot hold, as hashes may be, are renumbered in their order."""
    values = side.values
    if not isinstance(values, np.ndarray) or values.dtype.name != "uint64" or values.max() < 2**63:
        return side
    ids = np.union1d(values, np.zeros(1, np.uint64))
    return side._replace(picture=side.picture._replace(values=ids.searchsorted(values)))
