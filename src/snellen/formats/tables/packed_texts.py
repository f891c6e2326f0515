"""A long column of text as one array of bytes, without a Python object for each cell."""

import operator
import unicodedata
from collections.abc import Callable, Iterator, Sequence
from functools import cached_property, partial
from typing import Any, NamedTuple, Self

import numpy as np
from numpy.typing import NDArray

from snellen.core.arrays import Array, Codes, Rows, joined, offsets_of
from snellen.core.ids import Id, IdColumn
from snellen.core.parallel.threads import Workers
from snellen.core.signature import Digests, text_digests
from snellen.formats.folders import text_ids
from snellen.formats.tables import texts_kernel

PADDING = bytes(8)
BATCH = 1 << 13  # ids that are Python objects at once


class PackedTexts(NamedTuple):
    """One or more texts without line feeds. Text ``i`` is ``data[offsets[i] : offsets[i + 1]]``."""

    data: NDArray[np.uint8]  # in UTF-8, and then PADDING
    offsets: Rows

    @classmethod
    def joined(cls, parts: Sequence[bytes], lengths: Array) -> Self:
        """From bytes that hold the texts end to end, and the length of each text."""
        data = np.concatenate([np.frombuffer(part, np.uint8) for part in (*parts, PADDING)])
        return cls(data, offsets_of(lengths))

    @classmethod
    def of(cls, texts: list[str]) -> Self:
        """From Python's strings."""
        parts = list(map(str.encode, texts))
        return cls.joined([b"".join(parts)], np.fromiter(map(len, parts), np.int64, len(parts)))

    def tolist(self) -> list[str]:
        """As Python's strings."""
        return texts_kernel.as_lines(*self).decode().split("\n")

    def at(self, rows: Rows) -> list[str]:
        """The texts of some rows."""
        if 4 * len(rows) > len(self.offsets):  # then it is quicker to make them all
            return list(map(self.tolist().__getitem__, rows.tolist()))
        spans = zip(self.offsets[rows].tolist(), self.offsets[rows + 1].tolist(), strict=True)
        data = self.data.data
        return [str(data[start:stop], "utf-8") for start, stop in spans]

    def first_empty(self) -> int | None:
        """The first row without text."""
        is_empty = self.offsets[1:] == self.offsets[:-1]
        return int(is_empty.argmax()) if is_empty.any() else None

    def stripped(self) -> "PackedTexts":
        """Without white space around any text."""
        characters = self.data.view(np.int8)[: -len(PADDING)]
        # As signed bytes, whatever is white space or is not ASCII is at most a space.
        if characters.min(initial=127) > ord(" "):
            return self
        edges = np.concatenate([self.offsets[:-1], self.offsets[1:] - 1])
        if characters.take(edges, mode="clip").min() > ord(" "):
            return self
        return self.of(list(map(str.strip, self.tolist())))

    def distinct(self) -> tuple[list[str], Codes]:
        """Each text once, in order of first appearance, and each row's position among those."""
        first_rows = texts_kernel.TextIndex(*self).first_rows
        rows = np.flatnonzero(first_rows == np.arange(len(first_rows), dtype=np.int32))
        codes = np.empty_like(first_rows)
        codes[rows] = np.arange(len(rows))
        return self.at(rows), codes.take(first_rows)


class PackedIds(IdColumn):
    """An id has only one spelling, so ids are equal just when their texts are."""

    def __init__(self, texts: PackedTexts, threads: int | None = 1) -> None:
        is_ascii = texts.data.max() < 128
        if not is_ascii and not unicodedata.is_normalized("NFC", str(texts.data.data, "utf-8")):
            texts = PackedTexts.of([unicodedata.normalize("NFC", text) for text in texts.tolist()])
        self._texts = texts
        self._threads = threads
        self._digests: Digests | None = None
        self._has_repeats: bool | None = None

    def __len__(self) -> int:
        return len(self._texts.offsets) - 1

    def __getitem__(self, index: Any) -> Any:  # noqa: ANN401 (an id, or a slice of them)
        return self._ids[index]

    def __iter__(self) -> Iterator[Id]:
        return iter(self._ids)

    def __eq__(self, other: object) -> bool:
        if isinstance(other, PackedIds):
            ours, theirs = self._texts, other._texts
            have_equal_lengths = np.array_equal(ours.offsets, theirs.offsets)
            return have_equal_lengths and np.array_equal(ours.data, theirs.data)
        return isinstance(other, list) and self._ids == other

    @cached_property
    def _ids(self) -> list[Id]:
        return text_ids(self._texts.tolist())

    def has_repeats(self) -> bool:
        if self._has_repeats is None:
            first_rows = texts_kernel.TextIndex(*self._texts).first_rows
            self._has_repeats = bool((first_rows != np.arange(len(self), dtype=np.int32)).any())
        return self._has_repeats

    def counts_from_zero(self) -> bool:
        return self._row_numbers() is not None and not self.has_repeats()

    def _row_numbers(self) -> Codes | None:
        """The ids as numbers, if they are all below their count."""
        return texts_kernel.numerals_below(*self._texts, len(self))

    def digests(self) -> Digests:
        if self._digests is None:
            data, offsets = self._texts
            batches = (offsets[start : start + BATCH + 1] for start in range(0, len(self), BATCH))
            lines = (texts_kernel.as_lines(data, batch) for batch in batches)
            self._digests = joined([text_digests(each.split(b"\n")) for each in lines])
        return self._digests

    def order_in(self, other: IdColumn) -> Rows | None:
        if not isinstance(other, PackedIds) or len(other) != len(self):
            return None
        workers = Workers(self._threads)
        numbers, other_numbers = workers.map(PackedIds._row_numbers, [self, other])
        if numbers is not None and other_numbers is not None:
            other_rows = np.full(len(other), -1, np.int32)
            other_rows[other_numbers] = np.arange(len(other), dtype=np.int32)
            order = other_rows.take(numbers).astype(np.int64)
        else:
            # The signature will need the digests. They hold the GIL, and the search does not.
            jobs: list[Callable[[], Array]] = [partial(self._positions_in, other), self.digests]
            order = workers.map(operator.call, jobs)[0]
        is_used = np.zeros(len(other), bool)
        is_used[order] = True
        if order.min() < 0 or not is_used.all():
            return None
        self._has_repeats = False
        return order

    def _positions_in(self, other: "PackedIds") -> Rows:
        return texts_kernel.TextIndex(*other._texts).find(*self._texts).astype(np.int64)
