"""Match a whole tally's segments at any threshold, and count the outcome by class."""

from typing import NamedTuple

import numpy as np

from snellen.core.arrays import Flags, Floats, Rows
from snellen.core.summary import ratios
from snellen.core.tally import Table, Tally
from snellen.geometry.labels.counting import totals


class SegmentOutcome(NamedTuple):
    """What became of each pair and segment."""

    matched: Rows  # the pairs that are true positives
    is_missed: Flags  # for each true segment
    is_false: Flags  # for each predicted segment


class QualityCounts(NamedTuple):
    """For each class, or for each image."""

    true_positives: Rows
    false_positives: Rows
    false_negatives: Rows
    total_iou: Floats

    def qualities(self, alpha: float) -> dict[str, Floats]:
        """Undefined for a class with nothing to count. SQ is 0 for one without a match."""
        weight = self.true_positives + alpha * self.false_positives + alpha * self.false_negatives
        matches = np.where(weight > 0, np.maximum(self.true_positives, 1), 0)
        return {
            "PQ": ratios(self.total_iou, weight),
            "SQ": ratios(self.total_iou, matches),
            "RQ": ratios(self.true_positives, weight),
        }

    def columns(self) -> dict[str, Rows]:
        """The counts, under their usual titles."""
        return {"TP": self.true_positives, "FP": self.false_positives, "FN": self.false_negatives}


class SegmentPairs:
    """All the segments of a tally, and the pairs of them that meet.

    ``true_rows`` and ``predicted_rows`` give each pair's rows in ``truth`` and ``predictions``.
    """

    def __init__(self, tally: Tally, classes: Rows) -> None:
        self.truth = tally.tables["objects"]
        self.predictions = tally.tables["guesses"]
        pairs = tally.tables["pairs"]
        images = pairs["sample"]
        self.true_rows = pairs["object"] + self.truth["sample"].searchsorted(images)
        self.predicted_rows = pairs["guess"] + self.predictions["sample"].searchsorted(images)
        self.iou: Floats = pairs["iou"]
        self.class_count = len(classes)
        self.true_classes = classes.searchsorted(self.truth["label"])
        self.predicted_classes = classes.searchsorted(self.predictions["label"])
        self.has_same_class = (
            self.true_classes[self.true_rows] == self.predicted_classes[self.predicted_rows]
        )

    def match(self, threshold: float) -> SegmentOutcome:
        """Above 0.5 no two pairs compete."""
        matched = np.flatnonzero(self.has_same_class & (self.iou > threshold))
        if threshold < 0.5:
            from snellen.matching.assignment import best_assignment

            is_chosen = best_assignment(
                self.true_rows[matched], self.predicted_rows[matched], self.iou[matched]
            )
            matched = matched[is_chosen]
        is_missed = ~self.truth["crowd"]
        is_missed[self.true_rows[matched]] = False
        is_false = self.predictions["excused"] / self.predictions["area"] <= threshold
        is_false[self.predicted_rows[matched]] = False
        return SegmentOutcome(matched, is_missed, is_false)

    def count_by_class(
        self,
        outcome: SegmentOutcome,
        areas: tuple[float, float] = (-1, np.inf),
        weights: Rows | None = None,
    ) -> QualityCounts:
        """Of the segments within a range of ``areas``. A match goes by its true area."""
        true_weights = _weights_within(self.truth, areas, weights)
        predicted_weights = _weights_within(self.predictions, areas, weights)
        found = self.true_rows[outcome.matched]
        found_classes, found_weights = self.true_classes[found], true_weights[found]
        is_missed, is_false, size = outcome.is_missed, outcome.is_false, self.class_count
        total_iou = np.bincount(found_classes, found_weights * self.iou[outcome.matched], size)
        return QualityCounts(
            totals(found_classes, found_weights, size),
            totals(self.predicted_classes[is_false], predicted_weights[is_false], size),
            totals(self.true_classes[is_missed], true_weights[is_missed], size),
            total_iou.astype(np.float64),
        )

    def count_by_image(self, outcome: SegmentOutcome, image_count: int) -> QualityCounts:
        """Of all classes together."""
        images = self.truth["sample"][self.true_rows[outcome.matched]]
        return QualityCounts(
            np.bincount(images, minlength=image_count),
            np.bincount(self.predictions["sample"][outcome.is_false], minlength=image_count),
            np.bincount(self.truth["sample"][outcome.is_missed], minlength=image_count),
            np.bincount(images, self.iou[outcome.matched], image_count).astype(np.float64),
        )


def row_weights(table: Table, weights: Rows | None) -> Rows:
    """How many times each row counts, given the images' weights."""
    if weights is None:
        return np.ones(len(table["sample"]), np.int64)
    return weights.take(table["sample"])


def _weights_within(segments: Table, areas: tuple[float, float], weights: Rows | None) -> Rows:
    is_within = (segments["area"] >= areas[0]) & (segments["area"] <= areas[1])
    return np.where(is_within, row_weights(segments, weights), 0)
