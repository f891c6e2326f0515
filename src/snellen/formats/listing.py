"""What every detection reader returns: a source's objects, in its own terms."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import Any, Literal, NamedTuple, Self

import numpy as np

from snellen.core.arrays import Codes, Flags, Floats, Rows
from snellen.core.errors import InputError, counted, shown
from snellen.core.grouping_kernel import distinct
from snellen.core.ids import Id
from snellen.geometry.masks import Masks
from snellen.geometry.outlines import Outlines

Shape = Literal["box", "mask", "keypoints"]  # what a reader is asked to bring


class Keys(NamedTuple):
    """A column of ids: row ``i`` has the id ``values[codes[i]]``."""

    values: list[Id]
    codes: Codes

    @classmethod
    def of(cls, numbers: Rows) -> Self:
        """From a column of whole numbers."""
        values, codes = distinct(numbers)
        return cls(values.tolist(), codes)

    def at(self, row: int) -> Id:
        """One row's id."""
        return self.values[int(self.codes[row])]


@dataclass(eq=False, repr=False)
class Catalog:
    """The images and classes that a truth declares."""

    source: str
    image_ids: list[Id]
    sizes: Floats  # width and height; NaN where unknown
    classes: dict[Id, str]
    lists_all_classes: bool = True  # otherwise predictions may bring more
    entries: Callable[[], list[dict[str, Any]]] = list  # loads COCO's own, one for each image

    def of_images(self, positions: Rows) -> Self:
        """Some of the images, with all of the classes."""
        chosen = positions.tolist()
        return replace(
            self,
            image_ids=[self.image_ids[position] for position in chosen],
            sizes=self.sizes[positions],
            entries=list,
        )


@dataclass(eq=False, repr=False)
class Listing:
    """One row for each object or prediction. Columns that a source lacks are None."""

    source: str
    noun: str  # what a row is called in messages
    images: Keys
    classes: Keys
    describable: bool = True  # the format leaves it to the user to say what the numbers are
    box_format: str = "xywh"  # the source's custom
    boxes: Floats | None = None
    boxless: Flags | None = None  # rows whose box is to come from their mask or pose
    scores: Floats | None = None
    areas: Floats | None = None  # NaN where not given
    crowd: Flags | None = None
    masks: Masks | Outlines | None = None
    poses: Floats | None = None
    labelled_points: Floats | None = None  # as true poses declare; NaN where they do not
    locate: Callable[[int], str] | None = None  # a row's place, if it is not just numbered

    def __len__(self) -> int:
        return len(self.images.codes)

    def flags(self, values: Floats, name: str) -> Flags:
        """A column that must hold only 0 and 1."""
        flags: Flags = values == 1
        if np.count_nonzero(flags) != np.count_nonzero(values):
            wrong = ~flags & (values != 0)
            raise self.fault(wrong, f'"{name}" is {values[wrong][0]:g}, but must be 0 or 1.')
        return flags

    def fault(self, rows: int | np.bool_ | Flags, cause: str, *advice: str) -> InputError:
        """An error at a row, or at the first of those marked, saying how many there are."""
        row = int(np.argmax(rows) if isinstance(rows, np.ndarray) else rows)
        extent = extent_of(rows, self.noun) if isinstance(rows, np.ndarray) else ""
        place = self.locate(row) if self.locate else f"{self.source}, {self.noun} {row + 1:,}"
        return InputError(f"{place} (image {shown(self.images.at(row))}): {cause}", extent, *advice)


def extent_of(marked: Flags, noun: str) -> str:
    """How widespread a fault is."""
    count = int(np.count_nonzero(marked))
    return f"This holds for {count:,} of {counted(len(marked), noun)}." if len(marked) > 1 else ""
