"""Poses: a fixed number of keypoints for each object."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Self

import numpy as np

from snellen.core.arrays import Array, Flags, Floats, Rows, joined
from snellen.core.signature import text_digests
from snellen.geometry.keypoints import similarity
from snellen.geometry.pairs import Candidates, OverlapPairs
from snellen.matching.shapes.base import ShapeError, Shapes


@dataclass(eq=False, repr=False)
class PoseShapes(Shapes):
    """Their overlap is object keypoint similarity (OKS)."""

    BLOCK = 5000

    points: Floats  # N x K x 3: x, y and visibility
    boxes: Floats
    areas: Floats  # of the objects; the true ones scale the distances
    sigmas: tuple[float, ...]  # each keypoint's tolerance; the predictions' are the ones used

    @property
    def nbytes(self) -> int:
        return super().nbytes + self.points.nbytes

    @staticmethod
    def validate(points: Floats) -> None:
        """Raise ShapeError for a keypoint that is not finite."""
        with np.errstate(all="ignore"):
            if math.isfinite(points.sum()):
                return
        wrong = np.asarray(~np.isfinite(points).all(axis=(1, 2)))
        if wrong.any():
            raise ShapeError(
                wrong, "a keypoint is not finite.", "Write a missing keypoint as 0, 0, 0."
            )

    def has_visible_point(self) -> Flags:
        """The poses with a keypoint that is labelled or, if predicted, has some confidence."""
        return np.asarray((self.points[:, :, 2] > 0).any(axis=1))

    def take(self, rows: Rows) -> Self:
        points = self.points.take(rows, axis=0)
        return type(self)(points, self.boxes.take(rows, axis=0), self.areas.take(rows), self.sigmas)

    @classmethod
    def join(cls, parts: Sequence[Self]) -> Self:
        filled = [part for part in parts if len(part)] or parts[:1]  # an empty one may have no K
        return cls(
            joined([part.points for part in filled]),
            joined([part.boxes for part in filled]),
            joined([part.areas for part in filled]),
            parts[0].sigmas,
        )

    def overlaps(
        self, truth: Self, candidates: Candidates, crowd: Flags, floor: float
    ) -> OverlapPairs:
        rows, true_rows = candidates.rows()
        true_columns = truth.points, truth.boxes, truth.areas
        overlaps = similarity(self.points, rows, true_columns, true_rows, self.sigmas, floor)
        return OverlapPairs(rows, true_rows, overlaps).reaching(floor)

    def digest_columns(self) -> list[Array]:
        without_negative_zeros = np.add(self.points, 0.0, dtype=np.float64, order="C")
        return [*super().digest_columns(), text_digests(without_negative_zeros)]


class LabelledPoseShapes(PoseShapes):
    """A true pose without a labelled point matches nothing. Under COCO's rule, its box does."""

    def overlaps(
        self, truth: Self, candidates: Candidates, crowd: Flags, floor: float
    ) -> OverlapPairs:
        pairs = super().overlaps(truth, candidates, crowd, floor)
        return pairs.take(np.flatnonzero(truth.take(pairs.truth).has_visible_point()))
