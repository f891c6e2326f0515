"""An evaluator's tally, which takes more samples without copying those that it has."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Self

import numpy as np

from snellen.core.arrays import Array, joined
from snellen.core.tally import RunningSums, Tally

MOST_PARTS = 16  # that are held apart; each costs memory, however few samples it has
GROWTH = 1.5  # a column's new capacity, as a multiple of its rows


class GrowingTally:
    """Rows are only ever added, so a tally that ``whole`` has returned never changes."""

    def __init__(self, parts: Sequence[Tally] = ()) -> None:
        self.parts = list(parts)
        self._buffers: dict[int, tuple[Array, Array]] = {}  # by id: a column, and its whole buffer
        self._sums: RunningSums | None = None

    def __reduce__(self) -> tuple[type[Self], tuple[list[Tally]]]:
        """A copy must not write to the same spare rows."""
        return type(self), (self.parts,)

    def add(self, part: Tally) -> None:
        """Put more samples at the end."""
        if len(self.parts) >= MOST_PARTS:
            self.whole()
        self.parts.append(part)

    def whole(self) -> Tally:
        """Every sample so far. There must be some."""
        if len(self.parts) == 1:
            return self.parts[0]
        if self._buffers:
            tally = self._joined_in_place()
        else:
            tally = Tally.join(self.parts, self._first_joined)
        if len(tally.classes) != len(self.parts[0].classes) and self._sums is not None:
            self._sums = RunningSums()  # the classes have other positions now
        self.parts = [tally]
        return tally

    def for_summary(self, has_ids: bool) -> Tally:
        """The whole. From the second call on it has running sums, which one summary cannot use."""
        tally = self.whole()
        if not has_ids:
            tally = replace(tally, ids=range(len(tally)), has_ids=False)
        tally = tally.with_sums(self._sums)
        if self._sums is None:
            self._sums = RunningSums()
        return tally

    def _first_joined(self, arrays: Sequence[Array]) -> Array:
        """Most evaluators join only once, so this leaves no spare rows."""
        column = joined(arrays)
        self._buffers[id(column)] = column, column
        return column

    def _joined_in_place(self) -> Tally:
        earlier, buffers = self._buffers, {}

        def extended(arrays: Sequence[Array]) -> Array:
            first = arrays[0]
            buffer = earlier[id(first)][1] if id(first) in earlier else first
            column, buffer = _extended(buffer, arrays)
            buffers[id(column)] = column, buffer
            return column

        tally = Tally.join(self.parts, extended)
        self._buffers = buffers
        return tally


def _extended(buffer: Array, arrays: Sequence[Array]) -> tuple[Array, Array]:
    """The arrays end to end, and the buffer that holds them. ``buffer`` starts with the first."""
    first, *others = arrays
    if not others:
        return first, buffer
    length = sum(map(len, arrays))
    dtype = np.result_type(*{array.dtype for array in arrays})
    if length > len(buffer) or dtype != buffer.dtype:
        buffer = np.empty((int(GROWTH * length), *first.shape[1:]), dtype)
        buffer[: len(first)] = first
    if length > len(first):
        np.concatenate(others, out=buffer[len(first) : length])
    return buffer[:length], buffer
