"""What every kind of shape can do."""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from typing import ClassVar, Self

from snellen.core.arrays import Array, Flags, Floats, Rows
from snellen.geometry.pairs import Candidates, OverlapPairs, overlapping_boxes
from snellen.geometry.polygons import corners_of


class ShapeError(ValueError):
    """A fault in the marked shapes. The caller knows where they came from."""

    def __init__(self, rows: Flags, cause: str, advice: str) -> None:
        super().__init__(cause)
        self.rows = rows
        self.advice = advice


class Shapes(ABC):
    """A column of shapes of one kind, in pixels, with the rule by which they overlap.

    Each kind also has a static ``validate``, for its values before they are converted.
    """

    BLOCK: ClassVar[int] = 20_000  # shapes that a thread matches at a time

    boxes: Floats  # x, y, width and height of an upright box around each shape
    areas: Floats

    def __len__(self) -> int:
        return len(self.boxes)

    @property
    def nbytes(self) -> int:
        """Roughly the memory held."""
        return self.boxes.nbytes + self.areas.nbytes

    @abstractmethod
    def take(self, rows: Rows) -> Self:
        """Some of the shapes."""

    @classmethod
    @abstractmethod
    def join(cls, parts: Sequence[Self]) -> Self:
        """The shapes of one or more parts, which share their rule."""

    @abstractmethod
    def overlaps(
        self, truth: Self, candidates: Candidates, crowd: Flags, floor: float
    ) -> OverlapPairs:
        """The candidates that overlap by at least ``floor``. ``self`` holds the predictions.

        Against a true shape that ``crowd`` marks, IoU divides by the prediction's area alone.
        """

    def digest_columns(self) -> list[Array]:
        """The columns that tell these shapes from any others, for the truth's fingerprint."""
        return list(self.boxes.T)

    def outlines(self) -> Floats:
        """N x 4 x 2 corners to draw around the shapes."""
        return corners_of(self.boxes)

    def _possible_pairs(
        self, truth: Self, candidates: Candidates, crowd: Flags, floor: float
    ) -> tuple[Rows, Rows]:
        """The candidates whose boxes and areas allow an IoU of ``floor``."""
        areas = self.areas, truth.areas
        bounds = overlapping_boxes(
            candidates, self.boxes, truth.boxes, crowd, floor=floor - 1e-9, areas=areas
        )
        return bounds.prediction, bounds.truth
