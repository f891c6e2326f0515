"""True objects and predictions, checked and in the one form that matching works on."""

from dataclasses import dataclass, fields
from typing import Self

import numpy as np

from snellen.core.arrays import Codes, Flags, Floats, Rows, spread
from snellen.core.kernels.grouping_kernel import group
from snellen.geometry.pairs import Candidates, OverlapPairs
from snellen.matching.shapes import Shapes


@dataclass(eq=False, repr=False, kw_only=True)
class Instances:
    """What both sides have: one row for each instance, in the source's order."""

    image: Codes  # positions in the caller's list of images
    label: Codes  # positions in the caller's list of classes
    shapes: Shapes
    areas: Floats  # for size bands; a file may state others than its shapes have
    ids: Floats | None = None  # for callers that name the rows; scoring never reads them

    def __len__(self) -> int:
        return len(self.image)

    def take(self, rows: Rows) -> Self:
        """Some of the rows."""
        columns = {field.name: getattr(self, field.name) for field in fields(self)}
        return type(self)(
            **{name: column.take(rows) for name, column in columns.items() if column is not None}
        )

    def where(self, kept: Flags) -> Self:
        """The rows that are marked."""
        return self.take(np.flatnonzero(kept))


@dataclass(eq=False, repr=False, kw_only=True)
class Objects(Instances):
    """The ground truth."""

    crowd: Flags
    ignored: Flags  # objects that are neither to be found nor missed


@dataclass(eq=False, repr=False, kw_only=True)
class Predictions(Instances):
    """``ranks`` and ``excused`` are set by screening, under the rules that need them."""

    scores: Floats
    ranks: Codes | None = None  # within the image, where caps are counted so
    excused: Flags | None = None  # predictions that are not false if they match nothing

    def overlaps(self, objects: Objects, candidates: Candidates, floor: float) -> OverlapPairs:
        """The candidates that overlap by at least ``floor``."""
        return self.shapes.overlaps(objects.shapes, candidates, objects.crowd, floor)


class ObjectsByImage:
    """An index that gives a few images' objects without a pass over all of them."""

    def __init__(self, objects: Objects, image_count: int) -> None:
        self._objects = objects
        self._rows, self._offsets = group(objects.image, image_count)

    def of_images(self, images: Rows) -> Objects:
        """The objects of these images, whose ``image`` is then a position in ``images``."""
        image, places = spread(self._offsets[images], self._offsets[images + 1])
        objects = self._objects.take(self._rows[places])
        objects.image = image.astype(np.int32)
        return objects
