"""COCO annotations or results as columns, before any check on their meaning."""

import json
import math
from dataclasses import dataclass
from typing import Any, NamedTuple, Self

import numpy as np

from snellen.core.arrays import Array, Flags
from snellen.formats.objects.coco.fields import ID_FIELDS, NAMED, columns_of, field_bits
from snellen.formats.objects.coco.scanner_kernel import Scanner, reserve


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
        return cls({key: columns[key] for key in columns_of(wanted)}, names)

    @classmethod
    def of_scanner(cls, scanner: Scanner) -> Self:
        """What a scanner has read, as views that its next scan overwrites."""
        columns = {
            key: np.asarray(column)[: scanner.length_of(key)]
            for key, column in scanner.columns.items()
        }
        names = scanner.names_json()
        return cls(columns, json.loads(names) if names else [])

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

    def __init__(self, scanner: Scanner) -> None:
        """Start with what a scanner has read, and take over its columns with their spare room."""
        records = Records.of_scanner(scanner)
        self._columns = {key: np.asarray(column) for key, column in scanner.columns.items()}
        self._used = {key: len(column) for key, column in records.columns.items()}
        self._names = records.names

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
    return np.frombuffer(reserve(math.prod(shape) * dtype.itemsize), dtype).reshape(shape)
