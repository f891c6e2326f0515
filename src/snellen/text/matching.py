"""Match regions of text, by ICDAR 2015's rule or by DetEval's."""

from collections import defaultdict
from typing import NamedTuple

import numpy as np

from snellen.core.arrays import Codes, Flags, Floats, Rows
from snellen.core.kernels.grouping_kernel import group
from snellen.geometry.pairs import Candidates, overlapping_boxes
from snellen.geometry.polygons import Polygons
from snellen.geometry.polygons_kernel import extents, shared_areas

# DetEval's constants
SPLIT_CREDIT = 0.8  # where a word is split, or words are merged
LEAST_RECALL = 0.7  # the share of a truth that a prediction covers
LEAST_PRECISION = 0.6  # the share of a prediction that is on a truth


class RegionOverlaps(NamedTuple):
    """The pairs that meet, in order of truth and then of prediction."""

    truth: Rows
    predicted: Rows
    shared: Floats
    true_areas: Floats  # of each pair's regions
    predicted_areas: Floats

    @classmethod
    def of(
        cls,
        truth: Polygons,
        true_images: Codes,
        predicted: Polygons,
        predicted_images: Codes,
        image_count: int,
    ) -> "RegionOverlaps":
        """Measure the pairs whose boxes meet."""
        true_areas, true_boxes = extents(*truth)
        predicted_areas, predicted_boxes = extents(*predicted)
        true_rows, predicted_rows = meeting_boxes(
            true_boxes, true_images, predicted_boxes, predicted_images, image_count
        )
        true_areas, predicted_areas = true_areas[true_rows], predicted_areas[predicted_rows]
        shared = shared_areas(*truth, true_rows, *predicted, predicted_rows)
        shared = np.minimum(shared, np.minimum(true_areas, predicted_areas))
        return cls(true_rows, predicted_rows, shared, true_areas, predicted_areas)

    def where(self, kept: Flags) -> "RegionOverlaps":
        """Some of the pairs."""
        return RegionOverlaps._make(column[kept] for column in self)


class Credits(NamedTuple):
    """What each region earned."""

    truth: Floats
    predicted: Floats
    is_counted: Flags  # for each prediction; the others lie on ignored regions
    pairs: list[tuple[int, int]]  # that match one to one


class _PairSide(NamedTuple):
    """The truth or the predictions, as DetEval sees them."""

    rows: Rows  # each pair's region
    shares: Floats  # how much of that region the pair has in common
    credits: Floats  # of each region
    least_share: float


def meeting_boxes(
    true_boxes: Floats,
    true_images: Codes,
    predicted_boxes: Floats,
    predicted_images: Codes,
    image_count: int,
    least_iou: float = 1e-300,
) -> tuple[Rows, Rows]:
    """The true and the predicted row of each pair of boxes that meet in one image."""
    rows, offsets = group(predicted_images, image_count)
    candidates = Candidates(
        np.arange(len(true_images)), offsets[true_images], offsets[true_images + 1], rows
    )
    is_crowd = np.zeros(len(predicted_boxes), bool)
    true_rows, predicted_rows, _ = overlapping_boxes(
        candidates, true_boxes, predicted_boxes, is_crowd, floor=least_iou
    )
    return true_rows, predicted_rows


def by_iou(overlaps: RegionOverlaps, is_ignored: Flags, prediction_count: int) -> Credits:
    """Each truth in turn takes the first free prediction with an IoU above one half.

    Unlike ``snellen.matching``, it takes the first such prediction and not the best one.
    """
    overlaps, credits = _set_aside(overlaps, is_ignored, prediction_count, extra_area=0)
    close = overlaps.where(3 * overlaps.shared > overlaps.true_areas + overlaps.predicted_areas)
    takers: dict[int, int] = {}  # the truth that has taken each prediction
    latest = -1
    for true, predicted in zip(close.truth.tolist(), close.predicted.tolist(), strict=True):
        if true != latest and predicted not in takers:
            takers[predicted] = true
            latest = true
    credits.truth[list(takers.values())] = 1
    credits.predicted[list(takers)] = 1
    return credits._replace(pairs=[(true, predicted) for predicted, true in takers.items()])


def by_deteval(overlaps: RegionOverlaps, is_ignored: Flags, prediction_count: int) -> Credits:
    """One to one, then one word to several predictions, then several words to one."""
    overlaps, credits = _set_aside(overlaps, is_ignored, prediction_count, extra_area=1)
    overlaps = overlaps.where(overlaps.shared > 0)
    recalls = np.round(overlaps.shared / overlaps.true_areas, 2)
    precisions = np.round(overlaps.shared / overlaps.predicted_areas, 2)

    has_sole_recall = _passes_alone(overlaps, recalls > LEAST_RECALL)
    has_sole_precision = _passes_alone(overlaps, precisions > LEAST_PRECISION)
    is_single = has_sole_recall & np.isin(overlaps.truth, overlaps.truth[has_sole_precision])
    credits.truth[overlaps.truth[is_single]] = 1
    np.add.at(credits.predicted, overlaps.predicted[is_single], 1)

    truth = _PairSide(overlaps.truth, recalls, credits.truth, LEAST_RECALL)
    predicted = _PairSide(overlaps.predicted, precisions, credits.predicted, LEAST_PRECISION)
    is_close = (recalls >= LEAST_RECALL) & (precisions >= LEAST_PRECISION)
    _credit_one_to_many(truth, predicted, is_close)
    _credit_one_to_many(predicted, truth, is_close)
    return credits


def _passes_alone(overlaps: RegionOverlaps, passes: Flags) -> Flags:
    """The pairs that pass a test which no other pair of their truth or prediction does."""
    of_truth = np.bincount(overlaps.truth, passes)[overlaps.truth]
    of_prediction = np.bincount(overlaps.predicted, passes)[overlaps.predicted]
    return np.asarray(passes & (of_truth == 1) & (of_prediction == 1))


def _credit_one_to_many(one: _PairSide, many: _PairSide, is_close: Flags) -> None:
    """Credit each free region that the other side's free regions cover together."""
    touching = defaultdict(list)
    for pair in np.flatnonzero(one.shares > 0).tolist():
        touching[int(one.rows[pair])].append(pair)
    for row, pairs in sorted(touching.items()):
        if len(pairs) < 2 or one.credits[row]:
            continue
        free = [  # DetEval has the same limit for the parts of a split and of a merge
            pair
            for pair in pairs
            if many.shares[pair] >= LEAST_PRECISION and not many.credits[many.rows[pair]]
        ]
        if len(free) == 1 and is_close[free[0]]:
            one.credits[row] = many.credits[many.rows[free]] = 1
        elif len(free) > 1 and one.shares[free].sum() >= one.least_share:
            one.credits[row] = many.credits[many.rows[free]] = SPLIT_CREDIT


def _set_aside(
    overlaps: RegionOverlaps, is_ignored: Flags, prediction_count: int, extra_area: int
) -> tuple[RegionOverlaps, Credits]:
    """Drop the predictions that lie mostly within one ignored region, and those regions."""
    is_on_ignored = is_ignored[overlaps.truth]
    is_mostly_within = 2 * overlaps.shared > overlaps.predicted_areas + extra_area
    is_counted = np.ones(prediction_count, bool)
    is_counted[overlaps.predicted[is_on_ignored & is_mostly_within]] = False
    credits = Credits(np.zeros(len(is_ignored)), np.zeros(prediction_count), is_counted, [])
    return overlaps.where(~is_on_ignored & is_counted[overlaps.predicted]), credits
