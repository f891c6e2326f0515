"""Rotated boxes, and other quadrilaterals."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Self

from snellen.core.arrays import Array, Flags, Floats, Rows, joined
from snellen.geometry.boxes import box_areas
from snellen.geometry.pairs import Candidates, OverlapPairs
from snellen.geometry.polygons import Polygons, corners_of, polygon_iou, untangle
from snellen.geometry.polygons_kernel import extents
from snellen.matching.shapes.base import ShapeError, Shapes

LARGEST_COORDINATE = 1e100  # so that products stay finite


@dataclass(eq=False, repr=False)
class RotatedShapes(Shapes):
    """Their overlap is the exact IoU of the polygons."""

    corners: Floats  # N x 4 x 2
    boxes: Floats
    areas: Floats

    @classmethod
    def of_corners(cls, corners: Floats) -> Self:
        """Corners whose sides cross are put in order, in place."""
        untangle(corners)
        areas, boxes = extents(*Polygons.of_corners(corners))
        return cls(corners, boxes, areas)

    @classmethod
    def of_boxes(cls, boxes: Floats) -> Self:
        """From upright ``x, y, width, height`` boxes."""
        return cls(corners_of(boxes), boxes, box_areas(boxes))

    @staticmethod
    def validate(corners: Floats) -> None:
        """Raise ShapeError for a corner that is not finite."""
        if abs(corners).max(initial=0) < LARGEST_COORDINATE:
            return
        wrong = ~(abs(corners).max(axis=(1, 2)) < LARGEST_COORDINATE)
        raise ShapeError(wrong, "a corner of the box is not finite.", "Correct or drop such boxes.")

    def take(self, rows: Rows) -> Self:
        corners = self.corners.take(rows, axis=0)
        return type(self)(corners, self.boxes.take(rows, axis=0), self.areas.take(rows))

    @classmethod
    def join(cls, parts: Sequence[Self]) -> Self:
        return cls(
            joined([part.corners for part in parts]),
            joined([part.boxes for part in parts]),
            joined([part.areas for part in parts]),
        )

    def overlaps(
        self, truth: Self, candidates: Candidates, crowd: Flags, floor: float
    ) -> OverlapPairs:
        rows, true_rows = self._possible_pairs(truth, candidates, crowd, floor)
        areas = self.areas, truth.areas
        overlaps = polygon_iou(self.corners, rows, truth.corners, true_rows, areas, crowd)
        return OverlapPairs(rows, true_rows, overlaps).reaching(floor)

    def digest_columns(self) -> list[Array]:
        return [*super().digest_columns(), *self.corners.reshape(-1, 8).T]

    def outlines(self) -> Floats:
        return self.corners
