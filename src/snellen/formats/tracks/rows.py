"""One side of one sequence as columns, and the checks that every reader's numbers must pass."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field, replace
from typing import NamedTuple, Self

import numpy as np

from snellen.core.arrays import Flags, Floats, Rows
from snellen.core.errors import InputError
from snellen.core.ids import Id
from snellen.formats.tracks.lines_kernel import whole_numbers

MOT_FIELDS = ("frame", "id", "left", "top", "width", "height", "mark", "class")
LARGEST_COORDINATE = 1e100  # so that no area overflows
LARGEST_EXACT = 2**53  # whole number in a float
Place = Callable[[int], str]  # where a row is, such as "gt.txt, line 7"


class TrackRequest(NamedTuple):
    """What a reader is asked for."""

    is_truth: bool
    is_kitti: bool = False
    needs_classes: bool = False  # of predictions; the truth's are always read
    box_format: str | None = None  # None if the user did not say

    @property
    def side(self) -> str:
        """For messages."""
        return "truth" if self.is_truth else "predictions"


@dataclass(frozen=True, eq=False, repr=False, kw_only=True)
class TrackRows:
    """A row for each box, in the input's order."""

    source: str
    place: Place
    frames: Rows
    ids: Rows
    corners: Floats  # 4 x N: lefts, tops, rights and bottoms
    # The same numbers read as corners, if nothing says what they are and all of them could be.
    other_reading: Floats | None = None
    marks: Floats | None = None
    classes: Floats | None = None
    class_codes: Mapping[str, float] | None = None  # by lower-case name, if classes have names
    attributes: Mapping[str, Floats] = field(default_factory=dict)  # such as KITTI's occlusion
    came_as_frames: bool = False  # a list that has the empty frames too

    def __len__(self) -> int:
        return len(self.frames)

    @classmethod
    def nothing(cls, source: str) -> Self:
        """No rows."""
        no_rows = np.empty(0, np.int64)
        return cls(source=source, place=str, frames=no_rows, ids=no_rows, corners=np.empty((4, 0)))

    def of_classes(self, *labels: Id) -> Flags:
        """Whether each row has one of these classes, given by number or by name."""
        has_class = np.zeros(len(self), bool)
        for label in labels if self.classes is not None else ():
            if self.class_codes is not None:
                has_class |= self.classes == self.class_codes.get(str(label).lower(), np.nan)
            elif isinstance(label, int):
                has_class |= self.classes == label
        return has_class

    def with_corners_from(self, box_format: str | None, may_be_corners: bool = False) -> Self:
        """Check the four numbers that a reader put in ``corners``, and convert them in place."""
        boxes = self.corners
        if (
            not -LARGEST_COORDINATE
            <= boxes.min(initial=0)
            <= boxes.max(initial=0)
            <= (LARGEST_COORDINATE)
        ):
            row = int(np.argmin((abs(boxes) <= LARGEST_COORDINATE).all(axis=0)))
            numbers = ", ".join(f"{value:g}" for value in boxes[:, row])
            cause = f"{self.place(row)}: the box [{numbers}] is not finite."
            raise InputError(cause, "Correct or drop such boxes.")
        is_doubtful = may_be_corners and box_format is None and (boxes[2:] >= boxes[:2]).all()
        other_reading = boxes.copy() if is_doubtful else None
        if box_format == "cxcywh":
            boxes[:2] -= boxes[2:] / 2
        if box_format != "xyxy":
            boxes[2:] += boxes[:2]
        return replace(self, other_reading=other_reading)


def checked_whole(values: Floats, name: str, place: Place) -> Rows:
    """Frames or ids as integers."""
    numbers, row = whole_numbers(values)
    if row < 0:
        return numbers
    if LARGEST_EXACT <= abs(values[row]) < np.inf:
        raise InputError(
            f"{place(row)}: the {name} {values[row]:g} is too large to be held exactly.",
            f"Give each {name} as an integer under 2**63, without a decimal point.",
        )
    raise InputError(
        f"{place(row)}: the {name} {float(values[row])} is not a whole number.",
        f"The columns are {', '.join(MOT_FIELDS[:6])}.",
    )


def checked_finite(values: Floats, name: str, place: Place) -> Floats:
    """Marks or classes."""
    is_finite = np.isfinite(values)
    if not is_finite.all():
        row = int(np.argmin(is_finite))
        raise InputError(f"{place(row)}: the {name} is {values[row]}.", "Give it a value.")
    return values
