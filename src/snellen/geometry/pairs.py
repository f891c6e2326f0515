"""Sparse lists of prediction and truth pairs, which every kind of overlap fills in."""

from typing import NamedTuple, Self

import numpy as np

from snellen.core.arrays import Array, Flags, Floats, Rows, spread
from snellen.geometry.boxes_kernel import overlapping


class OverlapPairs(NamedTuple):
    """Pairs of rows. Those of one prediction are consecutive."""

    prediction: Rows
    truth: Rows
    overlap: Floats

    def reaching(self, floor: float) -> Self:
        """The pairs with at least this overlap."""
        return self.take(np.flatnonzero(self.overlap >= floor))

    def take(self, rows: Rows) -> Self:
        """Some of the pairs."""
        return type(self)(self.prediction[rows], self.truth[rows], self.overlap[rows])


class Candidates(NamedTuple):
    """Prediction ``predictions[i]`` may match any of ``truths[starts[i]:stops[i]]``."""

    predictions: Rows
    starts: Rows
    stops: Rows
    truths: Rows

    @classmethod
    def every(cls, predictions: int, truths: int) -> Self:
        """Each prediction with each true object."""
        starts = np.zeros(predictions, np.int64)
        rows = np.arange(max(predictions, truths), dtype=np.int64)
        return cls(rows[:predictions], starts, starts + truths, rows[:truths])

    def rows(self) -> tuple[Rows, Rows]:
        """The prediction and truth of every pair."""
        owners, positions = spread(self.starts, self.stops)
        return self.predictions[owners], self.truths[positions]


def box_pairs(
    candidates: Candidates,
    boxes: Floats,
    true_boxes: Floats,
    crowd: Flags,
    floor: float,
    arithmetic: str,
) -> OverlapPairs:
    """The candidates whose IoU reaches ``floor``: exact, inclusive or float32."""
    if arithmetic != "float32":
        extra = 1.0 if arithmetic == "inclusive" else 0.0
        return overlapping_boxes(candidates, boxes, true_boxes, crowd, floor=floor, extra=extra)
    rows, true_rows, _ = overlapping_boxes(candidates, boxes, true_boxes, crowd, floor=floor - 0.01)
    low, high = _single_corners(boxes, rows)
    true_low, true_high = _single_corners(true_boxes, true_rows)
    shared = np.maximum(np.minimum(high, true_high) - np.maximum(low, true_low), 0).prod(axis=0)
    union = (true_high - true_low).prod(axis=0) + (high - low).prod(axis=0) - shared
    overlaps = (shared / (union + np.float32(1e-7))).astype(np.float64)
    return OverlapPairs(rows, true_rows, overlaps).reaching(floor)


def _single_corners(boxes: Floats, rows: Rows) -> tuple[Array, Array]:
    chosen = boxes.take(rows, axis=0).T
    low, high = chosen[:2], chosen[:2] + chosen[2:]
    return low.astype(np.float32, order="C"), high.astype(np.float32, order="C")


def overlapping_boxes(
    candidates: Candidates,
    boxes: Floats,
    true_boxes: Floats,
    crowd: Flags,
    *,
    floor: float,
    extra: float = 0,
    areas: tuple[Floats, Floats] | tuple[None, None] = (None, None),
) -> OverlapPairs:
    """The candidates whose IoU is at least ``floor``, with every side ``extra`` longer.

    Given the ``areas`` of predicted and true shapes inside the boxes, the overlap is instead the
    highest IoU that those shapes could have.
    """
    # NumPy's default integer may have 32 bits.
    rows = Candidates(*(np.asarray(each, np.int64) for each in candidates))
    return OverlapPairs(
        *overlapping(*rows, boxes, true_boxes, crowd.view(np.uint8), floor, extra, *areas)
    )
