"""Pair the samples of pixel tasks: folders by file stem, and lists by position."""

import os
from collections.abc import Collection, Mapping, Sequence
from typing import Any

from snellen.core.errors import InputError, counted, listed
from snellen.core.ids import Id, as_ids, id_order
from snellen.core.pixelwise import Samples
from snellen.formats.folders import files_in
from snellen.formats.images import Decoder, labels_of
from snellen.formats.pixels import Picture, picture_of
from snellen.formats.source import is_path


def pictures(samples: Samples, at: int, decode: Decoder = labels_of) -> tuple[Picture, Picture]:
    """Read one sample."""
    return (
        picture_of(samples.truth[at], f"truth[{at}]", decode),
        picture_of(samples.predictions[at], f"predictions[{at}]", decode),
    )


def paired(
    truth: Any,
    predictions: Any,
    ids: list[Id] | None,
    endings: Collection[str],
    axes: int,
    *,
    exact: bool = False,
) -> Samples:
    """An array of up to ``axes`` axes is one sample. With more, its first counts samples."""
    sides = [os.fspath(side) if is_path(side) else side for side in (truth, predictions)]
    folders = [isinstance(side, str) and os.path.isdir(side) for side in sides]
    if any(folders) or all(isinstance(side, Mapping) for side in sides):
        keyed = (_keyed(side, endings) for side in sides)
        names = [side if isinstance(side, str) else "the dictionary" for side in sides]
        return by_key(next(keyed), next(keyed), names, ids, exact=exact)
    is_one = isinstance(sides[0], str) or getattr(truth, "ndim", axes + 1) <= axes
    true, own = ([side] if is_one or isinstance(side, str) else side for side in sides)
    try:
        true, own = (
            side if getattr(side, "ndim", 0) > 1 else list(map(_item, side)) for side in (true, own)
        )
    except TypeError:
        raise InputError("Give paths, arrays or tensors, or lists of them.") from None
    if len(true) != len(own):
        raise InputError(f"truth has {len(true):,} samples, but predictions has {len(own):,}.")
    if ids is not None and len(ids) != len(true):
        raise InputError(f"There are {len(ids):,} ids for {counted(len(true), 'sample')}.")
    return Samples(range(len(true)) if ids is None else ids, ids is not None, true, own)


def by_key(
    truth: Mapping[Id, Any],
    predictions: Mapping[Id, Any],
    names: Sequence[str],
    ids: Any = None,
    *,
    exact: bool = False,
) -> Samples:
    """Every true sample needs a prediction. Spare ones get a note or, if ``exact``, are refused."""
    if ids is not None:
        raise InputError("ids= has no use here: the input names its own samples.")
    if not truth:
        raise InputError(f"{names[0]} has no images or arrays to score.", "Check the path.")
    if missing := [key for key in truth if key not in predictions]:
        cause = f"{names[1]} has no prediction for {listed(missing, 4)}."
        theirs = f"It has {listed(predictions, 4)}." if predictions else ""
        raise InputError(cause, theirs, "Give one for every sample, named as in the truth.")
    spare = [key for key in predictions if key not in truth]
    if spare and exact:
        cause = f"{names[1]} has {listed(spare, 4)}, but {names[0]} does not."
        raise InputError(cause, "Add the truth, or remove the prediction.")
    notes = (f"{names[1]}: skipped {listed(spare, 4)}, for lack of truth.",) if spare else ()
    keys = list(truth)
    keys = [keys[at] for at in id_order(keys)]
    return Samples(keys, True, [truth[k] for k in keys], [predictions[k] for k in keys], notes)


def _keyed(side: Any, endings: Collection[str]) -> Mapping[Id, Any]:
    if isinstance(side, str):
        return files_in(side, endings)
    if not isinstance(side, Mapping):
        raise InputError("A folder pairs only with a folder, or a dictionary of arrays by stem.")
    return dict(zip(as_ids(side), map(_item, side.values()), strict=True))


def _item(item: Any) -> Any:
    return os.fspath(item) if is_path(item) else item
