"""Cityscapes' labels, and the layout of its folders."""

import os
import re
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from snellen.core.errors import InputError, NotApplicable
from snellen.core.ids import Id
from snellen.core.task_bases.pictures import Samples
from snellen.formats.folders import walk
from snellen.formats.pairing.pictures import Keyed, by_key
from snellen.formats.pairing.subsets import Subset
from snellen.formats.source import FilePath

LAST_LABEL = 33
FRAME = re.compile(r"[^_]+_\d+_\d+")  # city, sequence and frame


class Label(NamedTuple):
    """A scored class. Only things have a mean size, in pixels."""

    name: str
    category: str
    mean_size: float = 0


LABELS = {  # by labelId, in the order of the trainIds
    7: Label("road", "flat"),
    8: Label("sidewalk", "flat"),
    11: Label("building", "construction"),
    12: Label("wall", "construction"),
    13: Label("fence", "construction"),
    17: Label("pole", "object"),
    19: Label("traffic light", "object"),
    20: Label("traffic sign", "object"),
    21: Label("vegetation", "nature"),
    22: Label("terrain", "nature"),
    23: Label("sky", "sky"),
    24: Label("person", "human", 3462.4756337644),
    25: Label("rider", "human", 3930.4788056518),
    26: Label("car", "vehicle", 12794.0202738185),
    27: Label("truck", "vehicle", 27855.1264367816),
    28: Label("bus", "vehicle", 35732.1511111111),
    31: Label("train", "vehicle", 67583.7075812274),
    32: Label("motorcycle", "vehicle", 6298.7200839748),
    33: Label("bicycle", "vehicle", 4672.3249222261),
}


def photograph_names(ids: Sequence[Id]) -> Iterator[tuple[Id, int]]:
    """The stem of the photograph of each id that is a frame, with the id's position."""
    for position, key in enumerate(ids):
        if isinstance(key, str) and FRAME.fullmatch(key):
            yield f"{key}_leftImg8bit", position


def are_folders(*sides: object) -> bool:
    """Whether all are paths of folders."""
    return all(isinstance(side, str | os.PathLike) and os.path.isdir(side) for side in sides)


def paired_frames(
    truth: FilePath, predictions: FilePath, kind: str, ids: list[Id] | None, subset: Subset | None
) -> Samples:
    """Pair the truth's ``*_KIND.png`` with the predictions for the same frames, at any depth."""
    ending = f"_{kind}.png".lower()
    true_side = _frames(truth, ending, needs_ending=True)
    if not true_side.items:
        raise NotApplicable(f"{truth} has no *_{kind}.png.", "Give Cityscapes' gtFine/val.")
    return by_key(true_side, _frames(predictions, ending, needs_ending=False), ids, subset=subset)


def _frames(folder: FilePath, ending: str, needs_ending: bool) -> Keyed:
    """Each frame's PNG. Of several, it is the one with this ending."""
    candidates: dict[Id, list[str]] = {}
    for _, path in walk(folder):
        name = os.path.basename(path)
        frame = FRAME.match(name)
        if frame and name.lower().endswith(".png"):
            candidates.setdefault(frame[0], []).append(path)
        elif needs_ending and name.lower().endswith(ending):
            raise InputError(
                f"{path} is not named like a Cityscapes frame.",
                "Start its name with city_sequence_frame.",
            )
    frames: dict[Id, str] = {}
    for key, paths in candidates.items():
        fitting = [path for path in paths if path.lower().endswith(ending)]
        if not fitting and not needs_ending:
            fitting = paths
        if len(fitting) > 1:
            cause = f"{fitting[0]} and {fitting[1]} are for the same frame."
            raise InputError(cause, "Keep one of them.")
        if fitting:
            frames[key] = fitting[0]
    return Keyed(os.fspath(folder), frames)
