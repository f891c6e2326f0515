"""The passes over a saliency map and its truth."""

from typing import Any

import cython
import numpy as np
from cython import bint, double, longlong, uchar, ushort

from snellen.core import arrays

Value: Any = cython.fused_type(uchar, ushort, cython.float, double)
Mask: Any = cython.typedef(cython.const[uchar][:, ::1])
Doubles: Any = cython.typedef(cython.const[double][::1])


def margins(truth: Mask) -> tuple[arrays.Array, arrays.Array]:
    """The foreground's pixels in each row, and in each column."""
    rows: cython.int[::1] = np.empty(truth.shape[0], np.int32)
    columns: cython.int[::1] = np.zeros(truth.shape[1], np.int32)
    y: longlong
    x: longlong
    with cython.nogil:
        for y in range(truth.shape[0]):
            total: cython.int = 0
            for x in range(truth.shape[1]):
                total += truth[y, x]
                columns[x] += truth[y, x]
            rows[y] = total
    return np.asarray(rows), np.asarray(columns)


@cython.final
@cython.cclass
class Counter:
    """Counts a map in eight cells: four blocks, each with its background and then its foreground.

    ``moments`` has each cell's count, first value, and the sum and squares of the values less that
    one, so that a constant cell has no variance at all. ``bins`` is by comparison (>=, then >),
    truth, and the number of thresholds passed; ``adaptive`` by comparison and truth.
    """

    thresholds: Doubles
    truncates: bint
    low: double
    span: double
    full: double
    least: double  # this and the next two are as stored, so that ties are exact
    limit: double  # the adaptive threshold, above the least
    total: double
    _moments: double[:, ::1]
    _bins: longlong[:, :, ::1]
    _adaptive: longlong[:, ::1]

    def __init__(
        self, thresholds: Doubles, truncates: bint, low: double, high: double, full: double
    ) -> None:
        """A value ``v`` stands for ``v / full``, stretched from ``low`` and ``high`` to 0 and 1."""
        self.thresholds, self.truncates, self.full = thresholds, truncates, full
        self.low, self.span = (low / full, high / full - low / full) if high > low else (0.0, 1.0)
        self.least, self.limit = (low, high - low) if high > low else (0.0, full)
        self.total = 0
        self._moments = np.zeros((8, 4))
        self._bins = np.zeros((2, 2, 257), np.int64)
        self._adaptive = np.zeros((2, 2), np.int64)

    def results(self) -> tuple[arrays.Floats, arrays.Rows, arrays.Rows]:
        """The moments, bins and adaptive counts."""
        return np.asarray(self._moments), np.asarray(self._bins), np.asarray(self._adaptive)

    def count(
        self, values: cython.const[Value][:, ::1], truth: Mask, row: longlong, column: longlong
    ) -> None:
        """The blocks are cut before ``row`` and ``column``."""
        counts: cython.uint[:, :, ::1] = np.zeros((4, 8, 256), np.uint32)
        turn: longlong
        cell: longlong
        y: longlong
        x: longlong
        with cython.nogil:
            if Value is uchar:  # four histograms, so that equal neighbours need not wait their turn
                for y in range(values.shape[0]):
                    cell = 4 * (y >= row)
                    for x in range(column):
                        counts[x & 3, cell + truth[y, x], values[y, x]] += 1
                    for x in range(column, values.shape[1]):
                        counts[x & 3, cell + 2 + truth[y, x], values[y, x]] += 1
            for turn in range(2):  # the adaptive threshold needs the mean
                if Value is uchar:
                    for cell in range(8):
                        for x in range(256):
                            pixels: longlong = counts[0, cell, x] + counts[1, cell, x]
                            pixels += counts[2, cell, x] + counts[3, cell, x]
                            if pixels:
                                self._add(turn, cell, x, pixels)
                else:
                    for y in range(values.shape[0]):
                        for x in range(values.shape[1]):
                            cell = 4 * (y >= row) + 2 * (x >= column) + truth[y, x]
                            self._add(turn, cell, values[y, x], 1)
                self.limit = min(2 * self.total / (values.shape[0] * values.shape[1]), self.limit)

    @cython.cfunc
    @cython.inline
    @cython.nogil
    @cython.exceptval(check=False)
    def _add(self, turn: longlong, cell: longlong, value: double, pixels: longlong) -> cython.void:
        if turn:
            self._adaptive[0, cell & 1] += pixels * (value - self.least >= self.limit)
            self._adaptive[1, cell & 1] += pixels * (value - self.least > self.limit)
            return
        self.total += pixels * (value - self.least)
        p: double = (value / self.full - self.low) / self.span
        if self._moments[cell, 0] == 0:
            self._moments[cell, 1] = p
        gap: double = p - self._moments[cell, 1]
        self._moments[cell, 0] += pixels
        self._moments[cell, 2] += pixels * gap
        self._moments[cell, 3] += pixels * gap * gap
        passed: longlong = min(max(cython.cast(longlong, p * 255 + 0.5), 0), 255)
        nearest: double = self.thresholds[passed]
        if self.truncates:
            p, nearest = p * 255, passed
        self._bins[0, cell & 1, passed + (p >= nearest)] += pixels
        self._bins[1, cell & 1, passed + (p > nearest)] += pixels


def weighted_errors(
    values: cython.const[Value][:, ::1],
    truth: Mask,
    low: double,
    gain: double,
    nearest: tuple[arrays.Array, arrays.Array],
    box: tuple[int, int, int, int],
    weights: Doubles,
    bell: Doubles,
) -> tuple[float, float]:
    """The sums of weighted F's errors on the foreground and on the background.

    A value ``v`` stands for ``(v - low) * gain``. ``box`` is the foreground's top, bottom, left and
    right. ``weights`` go by squared distance, and ``bell`` has the blur's seven taps.
    """
    rows: cython.const[cython.int][:, ::1] = nearest[0]
    columns: cython.const[cython.int][:, ::1] = nearest[1]
    top: longlong = box[0]
    bottom: longlong = box[1]
    left: longlong = box[2]
    right: longlong = box[3]
    width: longlong = values.shape[1]
    line: double[::1] = np.zeros(width + 6)  # each pixel's nearest foreground's error, padded
    blurred: double[:, ::1] = np.zeros((8, width))  # the last lines, blurred along their length
    both: double[::1] = np.empty(width)
    inside: double = 0
    outside: double = 0
    y: longlong
    x: longlong
    k: longlong
    with cython.nogil:
        for y in range(values.shape[0] + 3):
            for x in range(width if y < values.shape[0] else 0):
                column: longlong = columns[y, x]
                row: longlong = rows[y, column]
                square: longlong = (row - y) * (row - y) + (column - x) * (column - x)
                outside += (values[y, x] - low) * weights[min(square, weights.shape[0] - 1)]
                line[x + 3] = 1 - (values[row, column] - low) * gain
            if y < top - 3 or y >= bottom + 3:
                continue
            is_real: double = y < values.shape[0]
            for x in range(left, right):
                across: double = 0
                for k in range(7):
                    across += bell[k] * line[x + k]
                blurred[y & 7, x] = across * is_real
            if y - 3 < top:
                continue
            for x in range(left, right):
                down: double = 0
                for k in range(7):
                    down += bell[k] * blurred[(y + 2 + k) & 7, x]
                both[x] = min(down, 1 - (values[y - 3, x] - low) * gain) * truth[y - 3, x]
            for x in range(left, right):
                inside += both[x]
    return inside, outside * gain
