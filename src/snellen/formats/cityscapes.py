"""Cityscapes' labels, and the layout of its folders."""

import os
import re
from typing import Any, NamedTuple

from snellen.core.errors import InputError, NotApplicable
from snellen.core.ids import Id
from snellen.core.pixelwise import Samples
from snellen.formats.samples import by_key
from snellen.formats.source import is_path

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


def are_folders(*sides: Any) -> bool:
    """Whether all are paths of folders."""
    return all(is_path(side) and os.path.isdir(side) for side in sides)


def paired_frames(truth: Any, predictions: Any, kind: str, ids: Any) -> Samples:
    """Pair the truth's ``*_KIND.png`` with the predictions for the same frames, at any depth."""
    ending = f"_{kind}.png".lower()
    true = {
        key: [p for p in ps if p.lower().endswith(ending)] for key, ps in _frames(truth).items()
    }
    if not any(true.values()):
        raise NotApplicable(f"{truth} has no *_{kind}.png.", "Give Cityscapes' gtFine/val.")
    own = {
        key: [path for path in paths if path.lower().endswith(ending)] or paths
        for key, paths in _frames(predictions).items()
    }
    for paths in (*true.values(), *own.values()):
        if len(paths) > 1:
            raise InputError(f"{paths[0]} and {paths[1]} are for one frame.", "Keep one of them.")
    first, second = (
        {key: paths[0] for key, paths in side.items() if paths} for side in (true, own)
    )
    return by_key(first, second, [os.fspath(truth), os.fspath(predictions)], ids)


def _frames(folder: Any) -> dict[Id, list[str]]:
    frames: dict[Id, list[str]] = {}
    for root, _, names in os.walk(folder, followlinks=True):
        for name in sorted(names):
            if name[0] != "." and name.lower().endswith(".png") and (frame := FRAME.match(name)):
                frames.setdefault(frame[0], []).append(os.path.join(root, name))
    return frames
