"""COCO annotations or results as columns, before any check on their meaning."""

import math
import mmap
from dataclasses import dataclass
from typing import Any, NamedTuple, Self

import numpy as np

from snellen.core.arrays import Array, Flags

SCALARS = ("score", "area", "num_keypoints", "id", "iscrowd", "ignore")
FIELDS = ("image_id", "category_id", "bbox", "segmentation", "keypoints", *SCALARS)
ID_FIELDS = FIELDS[:2]
INEXACT = 1 << len(FIELDS)  # in ``present``: the columns cannot give the record back as it was
MISSPELT = INEXACT << 1  # also there: a key is a field's, but for letter case or separators
HAS_FILE_NAME = INEXACT << 2  # also there: a key is "file_name", however it is spelt
NAMED = -(2**62)  # an id stored as NAMED + i stands for names[i]
# An image's id, width and height are scanned as if they were these fields of a record.
IMAGE_KEYS = {"image_id": "id", "score": "width", "area": "height"}
PARTS = {
    "segmentation": ("mask_sizes", "strings", "string_lengths", "outlines", "outline_lengths"),
    "keypoints": ("points", "point_lengths"),
}


def field_bits(*fields: str) -> int:
    """A set of fields as the bits that ``present`` and ``malformed`` use."""
    return sum(1 << FIELDS.index(field) for field in fields)


@dataclass(eq=False, repr=False)
class Records:
    """One row for each record. A row's value means nothing where its field is not present.

    Beside a column for each plain field that was asked for, there are:

    - ``present`` and ``malformed``: for each row, the fields given, and those of a wrong type;
    - ``strings``, ``outlines`` and ``points``: the rows' RLE text, polygons or plain run lengths,
      and keypoints, end to end, with ``string_lengths``, ``outline_lengths``, ``point_lengths``;
    - ``mask_sizes``: an RLE's height and width, or NaN for polygons.
    """

    columns: dict[str, Array]
    names: list[Any]  # the ids that are not small whole numbers

    @classmethod
    def of(cls, columns: dict[str, Array], names: list[Any], wanted: int) -> Self:
        """Records without the columns that were not asked for."""
        kept = {key: columns[key] for key in ("present", "malformed")}
        for position, field in enumerate(FIELDS):
            if wanted >> position & 1:
                kept |= {key: columns[key] for key in PARTS.get(field, (field,))}
        return cls(kept, names)

    def __len__(self) -> int:
        return len(self.columns["present"])

    def has(self, field: str) -> Flags:
        """The rows that give a field."""
        return self.columns["present"] & field_bits(field) != 0  # type: ignore[no-any-return]


class ImageList(NamedTuple):
    """A file's ``images``: the numbers that scoring needs, and the text for all else."""

    records: Records
    text: bytes


class GrowingRecords:
    """Collects records from many windows into single columns, with one copy of each value."""

    def __init__(self, empty: Records) -> None:
        self._columns = dict(empty.columns)
        self._used = dict.fromkeys(empty.columns, 0)
        self._names: list[Any] = []

    def append(self, records: Records, share: float) -> None:
        """Add records. With them, about ``share`` of the text has been read."""
        for key, values in records.columns.items():
            start = self._used[key]
            self._used[key] = end = start + len(values)
            column = self._columns[key]
            if end > len(column):  # spare room costs no memory until it is written
                room = int(end * min(1.25 / share, 1000))
                grown = _reserved((room, *values.shape[1:]), values.dtype)
                grown[:start] = column[:start]
                self._columns[key] = column = grown
            if end > start:
                column[start:end] = values
            if key in ID_FIELDS and records.names:
                column[start:end][values < NAMED // 2] += len(self._names)
        self._names += records.names

    def finish(self) -> Records:
        """All that was appended."""
        columns = {key: column[: self._used[key]] for key, column in self._columns.items()}
        return Records(columns, self._names)


def _reserved(shape: tuple[int, ...], dtype: np.dtype[np.generic]) -> Array:
    """Memory in ordinary pages. NumPy asks for huge ones, which a virtual machine fills slowly."""
    memory = mmap.mmap(-1, math.prod(shape) * dtype.itemsize, access=mmap.ACCESS_COPY)
    return np.frombuffer(memory, dtype).reshape(shape)
