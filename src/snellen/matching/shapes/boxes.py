"""Upright boxes."""

from collections.abc import Sequence
from typing import Self

import numpy as np

from snellen.core.arrays import Flags, Floats, Rows, joined
from snellen.geometry.boxes import box_areas
from snellen.geometry.boxes_kernel import first_invalid
from snellen.geometry.pairs import Candidates, OverlapPairs, box_pairs
from snellen.matching.shapes.base import ShapeError, Shapes


class NegativeSideError(ShapeError):
    """Boxes with a negative side, which may be in another format than was assumed."""


class BoxShapes(Shapes):
    """``arithmetic`` is how IoU is computed: exact, inclusive or float32."""

    def __init__(self, boxes: Floats, arithmetic: str = "exact") -> None:
        self.boxes = boxes
        self.arithmetic = arithmetic

    @property
    def areas(self) -> Floats:  # type: ignore[override]
        """Width times height."""
        return box_areas(self.boxes)

    @property
    def nbytes(self) -> int:
        return self.boxes.nbytes

    @staticmethod
    def validate(boxes: Floats, box_format: str = "xywh") -> None:
        """Raise ShapeError for a box that is not finite or has a negative side."""
        row = first_invalid(boxes, box_format == "xyxy")
        if row < 0:
            return
        with np.errstate(all="ignore"):
            sides = boxes[:, 2:] - boxes[:, :2] if box_format == "xyxy" else boxes[:, 2:]
            not_finite = ~np.isfinite(boxes.sum(axis=1) + sides.prod(axis=1))
        numbers = ", ".join(f"{value:g}" for value in boxes[row])
        if not_finite[row]:
            cause = f"the box [{numbers}] is not finite."
            raise ShapeError(not_finite, cause, "Correct or drop such boxes.")
        raise NegativeSideError(
            (sides < 0).any(axis=1) & ~not_finite,
            f"the box [{numbers}], read as {box_format}, has a negative side.",
            "Put the corners in order before saving, or drop such boxes.",
        )

    def take(self, rows: Rows) -> Self:
        return type(self)(self.boxes.take(rows, axis=0), self.arithmetic)

    @classmethod
    def join(cls, parts: Sequence[Self]) -> Self:
        return cls(joined([part.boxes for part in parts]), parts[0].arithmetic)

    def overlaps(
        self, truth: Self, candidates: Candidates, crowd: Flags, floor: float
    ) -> OverlapPairs:
        return box_pairs(candidates, self.boxes, truth.boxes, crowd, floor, self.arithmetic)
