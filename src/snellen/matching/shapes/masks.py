"""Masks, compared by their pixels or by their boundaries."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from snellen.core.arrays import Array, Codes, Flags, Floats, Rows, joined
from snellen.core.signature import text_digests
from snellen.geometry.masks.encoded import Masks
from snellen.geometry.pairs import Candidates, OverlapPairs
from snellen.geometry.polygons import corners_of
from snellen.matching.shapes.base import ShapeError, Shapes


@dataclass(eq=False, repr=False)
class MaskShapes(Shapes):
    """``Masks.survey`` checks the masks' text, and gives the ``areas`` and ``boxes``."""

    BLOCK = 10_000

    masks: Masks
    boxes: Floats  # each spans its mask's columns, at the image's full height
    areas: Floats

    @property
    def nbytes(self) -> int:
        return super().nbytes + self.masks.text.nbytes

    @staticmethod
    def validate(sizes: Floats | Codes, image_sizes: Floats) -> None:
        """Raise ShapeError for a height and width that are not the image's. NaN fits anything."""
        differs = abs(sizes - image_sizes) > 0
        if not differs.any():
            return
        wrong = np.asarray(differs.any(axis=1))
        height, width = sizes[wrong][0]
        image_height, image_width = image_sizes[wrong][0]
        advice = "Resize each mask to its original image before saving it."
        if (height, width) == (image_width, image_height):
            advice = "An RLE's size is [height, width]. Was the image rotated by its EXIF tag?"
        cause = (
            f"the mask's size is {width:.0f} x {height:.0f} (width x height),"
            f" but the image's is {image_width:.0f} x {image_height:.0f}."
        )
        raise ShapeError(wrong, cause, advice)

    def take(self, rows: Rows) -> Self:
        return replace(
            self,
            masks=self.masks.take(rows),
            boxes=self.boxes.take(rows, axis=0),
            areas=self.areas.take(rows),
        )

    @classmethod
    def join(cls, parts: Sequence[Self]) -> Self:
        return replace(
            parts[0],
            masks=Masks.join([part.masks for part in parts]),
            boxes=joined([part.boxes for part in parts]),
            areas=joined([part.areas for part in parts]),
        )

    def overlaps(
        self, truth: Self, candidates: Candidates, crowd: Flags, floor: float
    ) -> OverlapPairs:
        rows, true_rows = self._possible_pairs(truth, candidates, crowd, floor)
        overlaps = self.masks.iou(rows, truth.masks, true_rows, crowd)
        return OverlapPairs(rows, true_rows, overlaps).reaching(floor)

    def digest_columns(self) -> list[Array]:
        spans = map(slice, self.masks.starts.tolist(), self.masks.stops.tolist())
        texts = map(self.masks.text.data.__getitem__, spans)
        return [*super().digest_columns(), text_digests(texts)]

    def outlines(self) -> Floats:
        return corners_of(self.masks.runs().boxes())


@dataclass(eq=False, repr=False)
class BoundaryShapes(MaskShapes):
    """The overlap is the lower of the masks' IoU and their boundaries'. A crowd has no boundary."""

    ratio: float  # the boundary's depth, as a fraction of the image's diagonal

    def overlaps(
        self, truth: Self, candidates: Candidates, crowd: Flags, floor: float
    ) -> OverlapPairs:
        rows, true_rows, overlaps = super().overlaps(truth, candidates, crowd, floor)
        plain = np.flatnonzero(~crowd[true_rows])
        of_boundaries = self.masks.iou(
            rows[plain], truth.masks, true_rows[plain], crowd, self.ratio
        )
        overlaps[plain] = np.minimum(overlaps[plain], of_boundaries)
        return OverlapPairs(rows, true_rows, overlaps).reaching(floor)
