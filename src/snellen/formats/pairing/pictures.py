"""List the samples of tasks on pictures: files and dictionaries by id, and lists by position."""

import os
from collections.abc import Collection, Mapping
from typing import Any, NamedTuple

import numpy as np

from snellen.core.errors import InputError, counted, listed
from snellen.core.ids import Id, as_ids, id_order
from snellen.core.task_bases.pictures import Samples
from snellen.formats.folders import Folder, ending_of
from snellen.formats.images.maps import DATA_FILE_ENDINGS, VOLUME_ENDINGS, Picture, picture_of
from snellen.formats.images.pixel_values import Decoder, labels_of
from snellen.formats.pairing.image_names import SampleNames
from snellen.formats.pairing.pairer import PairingPolicy, pair_samples
from snellen.formats.pairing.patterns import list_files, names_many_files
from snellen.formats.pairing.subsets import PairingOptions, Selection, Subset
from snellen.formats.source import is_path
from snellen.formats.unsupported import PICTURE_ENDINGS, unsupported

__all__ = ["Keyed", "PairingOptions", "by_key", "keyed", "names_many_files", "paired", "pictures"]

HEADER_ENDINGS = (".mhd", ".nhdr")


class Keyed(NamedTuple):
    """One side's paths or arrays, by id."""

    name: str
    items: Mapping[Id, Any]
    are_files: bool = False
    skipped: str = ""  # a line that counts the files of other types

    def names(self) -> SampleNames:
        """What the pairer needs."""
        return SampleNames(self.name, list(self.items), "folder" if self.are_files else "ids")


def pictures(samples: Samples, at: int, decode: Decoder = labels_of) -> tuple[Picture, Picture]:
    """Read one sample."""
    return (
        picture_of(samples.truth[at], f"truth[{at}]", decode),
        picture_of(samples.predictions[at], f"predictions[{at}]", decode),
    )


def paired(
    truth: object,
    predictions: object,
    ids: list[Id] | None,
    endings: Collection[str],
    axes: int,
    *,
    subset: Subset | None = None,
) -> Samples:
    """An array of up to ``axes`` axes is one sample. With more, its first counts samples."""
    truth, predictions = _item(truth), _item(predictions)
    are_mappings = isinstance(truth, Mapping) and isinstance(predictions, Mapping)
    if are_mappings or names_many_files(truth) or names_many_files(predictions):
        true_side = keyed(truth, "the ground truth", endings, is_truth=True)
        predicted_side = keyed(predictions, "the predictions", endings, is_truth=False)
        return by_key(true_side, predicted_side, ids, subset=subset, is_batch=are_mappings)
    samples = _by_position(truth, predictions, ids, axes)
    if axes == 2 and VOLUME_ENDINGS.isdisjoint(endings):
        _refuse_volumes(samples, endings)
    return samples if subset is None else _selected(samples, subset)


def keyed(side: object, title: str, endings: Collection[str], *, is_truth: bool) -> Keyed:
    """The samples of a folder, a pattern or a dictionary."""
    if isinstance(side, Mapping):
        return Keyed(title, dict(zip(as_ids(side), map(_item, side.values()), strict=True)))
    if isinstance(side, str) and not os.path.isfile(side):
        folder = _without_data_files(list_files(side, endings))
        if is_truth or not folder.paths:
            _refuse_unread_samples(folder, endings)
        return Keyed(side, folder.paths, True, folder.skipped_line())
    raise InputError(
        f"One side is a folder or a pattern, but {side if is_path(side) else title} is not.",
        "Give two files, or a folder, a quoted pattern or a dictionary by id on each side.",
    )


def by_key(
    truth: Keyed,
    predictions: Keyed,
    ids: list[Id] | None = None,
    *,
    subset: Subset | None = None,
    is_batch: bool = False,
) -> Samples:
    """Every true sample needs a prediction. Spare ones get a note."""
    if ids is not None:
        raise InputError("ids= does not apply here: the input already has ids.")
    if not truth.items:
        advice = truth.skipped or "Check the path."
        raise InputError(f"{truth.name} has no images or arrays to score.", advice)
    true_names = truth.names()
    policy = PairingPolicy(missing="refuse", spare="skip")
    pairing = pair_samples(true_names, predictions.names(), policy, Selection(subset, is_batch))
    notes: tuple[str, ...] = ()
    if pairing.spare:
        count, spare = counted(len(pairing.spare), "prediction"), listed(pairing.spare, 4)
        notes = (f"{predictions.name}: skipped {count} without ground truth: {spare}.",)

    order = id_order([true_names.ids[at] for at in pairing.scored.tolist()])
    true_positions = pairing.scored[order].tolist()
    true_items, predicted_items = list(truth.items.values()), list(predictions.items.values())
    return Samples(
        [true_names.ids[at] for at in true_positions],
        True,
        [true_items[at] for at in true_positions],
        [predicted_items[at] for at in pairing.partners[order].tolist()],
        notes,
        inferred=(*pairing.inferred, *filter(None, [truth.skipped, predictions.skipped])),
    )


def _without_data_files(folder: Folder) -> Folder:
    """A ``.raw`` file beside the header of the same name is part of that volume."""
    if not folder.others:
        return folder
    headers = {
        os.path.splitext(path)[0]
        for path in folder.paths.values()
        if path.lower().endswith(HEADER_ENDINGS)
    }

    def is_data_file(path: str) -> bool:
        stem, ending = os.path.splitext(path.removesuffix(".gz"))
        return ending.lower() in DATA_FILE_ENDINGS and stem in headers

    return folder._replace(others=[path for path in folder.others if not is_data_file(path)])


def _refuse_unread_samples(folder: Folder, endings: Collection[str]) -> None:
    """A picture in a format that is not read is a sample, unless it accompanies one that is."""
    if not folder.others:
        return
    stems = {path[: -len(ending_of(path))] for path in folder.paths.values()}
    for path in folder.others:
        ending = ending_of(path)
        if ending in PICTURE_ENDINGS and path[: -len(ending)] not in stems:
            raise unsupported(path, ", ".join(sorted(endings)))


def _refuse_volumes(samples: Samples, endings: Collection[str]) -> None:
    """A task on plain images cannot honour a header, which may transpose or mirror its pixels."""
    for side in (samples.truth, samples.predictions):
        for item in side if isinstance(side, list) else ():
            if isinstance(item, str) and ending_of(item) in VOLUME_ENDINGS:
                supported = f"{', '.join(sorted(endings))}. The task overlap reads volumes"
                raise unsupported(item, supported)


def _by_position(truth: object, predictions: object, ids: list[Id] | None, axes: int) -> Samples:
    is_one_sample = isinstance(truth, str) or getattr(truth, "ndim", axes + 1) <= axes
    is_one_sample |= hasattr(truth, "getbands")  # one of Pillow's images
    truth, predictions = _items(truth, is_one_sample), _items(predictions, is_one_sample)
    if len(truth) != len(predictions):
        cause = f"truth has {len(truth):,} samples, but predictions has {len(predictions):,}."
        raise InputError(cause)
    if ids is not None and len(ids) != len(truth):
        raise InputError(f"There are {len(ids):,} ids for {counted(len(truth), 'sample')}.")
    return Samples(range(len(truth)) if ids is None else ids, ids is not None, truth, predictions)


def _items(side: Any, is_one_sample: bool) -> Any:  # noqa: ANN401 (a list, an array or a tensor)
    """A list, or an array whose first axis counts the samples."""
    if is_one_sample or isinstance(side, str):
        return [side]
    if getattr(side, "ndim", 0) > 1:
        return side
    if isinstance(side, Mapping):
        raise InputError("One side is a dictionary by id, so the other must be too.")
    try:
        return list(map(_item, side))
    except TypeError:
        raise InputError("Give paths, arrays or tensors, or lists of them.") from None


def _selected(samples: Samples, subset: Subset) -> Samples:
    """A batch holds only some of the listed ids, so those that it lacks are no fault."""
    selection = Selection(subset, is_batch=True)
    selection.require_ids(samples.has_ids)
    is_chosen = selection.mask_of(SampleNames("the ground truth", samples.ids))
    return samples if is_chosen.all() else samples.taken(np.flatnonzero(is_chosen).tolist())


def _item(item: object) -> object:
    return os.fspath(item) if is_path(item) else item
