"""The settings of one evaluation, under the names that COCO's libraries give them."""

import copy
import operator
from collections.abc import Sequence
from typing import Any

import numpy as np

from snellen.core.arrays import Floats
from snellen.geometry.keypoints import COCO_SIGMAS

Entry = dict[str, Any]  # an annotation, an image or a category, as in the file
CocoId = Any  # whatever a caller uses as an id: a number, a name or a NumPy scalar

ALL_CATEGORIES = -1  # the one category's id, when categories are not told apart
SIZE_RANGES = {
    "all": (0, 1e10),
    "small": (0, 32**2),
    "medium": (32**2, 96**2),
    "large": (96**2, 1e10),
}
# COCO's libraries divide these by ten, which differs from the decimal in the last bit.
TENFOLD_SIGMAS = tuple(round(10 * sigma, 2) for sigma in COCO_SIGMAS)


class EvaluationSettings:
    """Callers may assign any of these, and often give a list for an array or the reverse."""

    iouType: str
    imgIds: list[CocoId]
    catIds: list[CocoId]
    iouThrs: Floats
    recThrs: Floats
    maxDets: list[int]
    areaRng: list[list[float]]
    areaRngLbl: list[str]
    useCats: int
    kpt_oks_sigmas: Floats

    def _set_defaults(self, max_detections: list[int], size_ranges: list[str]) -> None:
        self.imgIds = []
        self.catIds = []
        self.iouThrs = np.linspace(0.5, 0.95, 10)
        self.recThrs = np.linspace(0, 1, 101)
        self.maxDets = max_detections
        self.areaRng = [list(SIZE_RANGES[name]) for name in size_ranges]
        self.areaRngLbl = size_ranges
        self.useCats = 1


def sort_settings(settings: EvaluationSettings) -> None:
    """Sort the ids and the caps, and drop repeated ids."""
    settings.imgIds = _unique(settings.imgIds)
    if settings.useCats:
        settings.catIds = _unique(settings.catIds)
    settings.maxDets = sorted(settings.maxDets)


def scored_categories(settings: EvaluationSettings) -> list[CocoId]:
    """The ids along the results' axis of categories."""
    return settings.catIds if settings.useCats else [ALL_CATEGORIES]


def copy_settings(settings: EvaluationSettings) -> EvaluationSettings:
    """A deep copy that does not visit each id and number. Training loops make two in each batch."""
    flat_lists: list[object] = [
        settings.imgIds,
        settings.catIds,
        settings.maxDets,
        settings.areaRngLbl,
    ]
    copies: dict[int, object] = {id(each): list(each) for each in flat_lists if type(each) is list}
    if type(settings.areaRng) is list:
        copies[id(settings.areaRng)] = list(map(copy.copy, settings.areaRng))
    return copy.deepcopy(settings, copies)


def have_same_layout(matched: EvaluationSettings, other: object) -> bool:
    """Whether ``other`` lays out the result's arrays as the settings of the matching do."""
    names = ["imgIds", "recThrs", "maxDets"]
    return _agree_on(names, matched, other) and have_same_matching(matched, other)


def have_same_matching(matched: EvaluationSettings, other: object) -> bool:
    """Whether both have the same categories, size ranges and IoU thresholds."""
    names = ["iouThrs", "areaRng", "useCats"]
    if matched.useCats:
        names.append("catIds")
    return _agree_on(names, matched, other)


def _agree_on(names: list[str], matched: EvaluationSettings, other: object) -> bool:
    return all(_are_equal(getattr(matched, name), getattr(other, name, ())) for name in names)


def _are_equal(one: Sequence[CocoId], other: Sequence[CocoId]) -> bool:
    """Lists that hold the very same objects are quick to compare."""
    if isinstance(one, list) and isinstance(other, list):
        if len(one) != len(other):
            return False
        if all(map(operator.is_, one, other)):
            return True
    return np.array_equal(one, other)


def _unique(ids: Sequence[CocoId]) -> list[CocoId]:
    """As ``numpy.unique``, whose first call imports all of ``numpy.ma``."""
    rising = np.sort(np.asarray(ids), axis=None)
    is_new = rising[1:] != rising[:-1]
    return [*rising[:1], *rising[1:][is_new]]
