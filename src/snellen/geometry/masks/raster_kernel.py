"""Find the edges (see ``runs.Runs``) of polygons and of plain run lengths."""

from typing import Any

import cython
import numpy as np
from cython import bint, double, longlong

from snellen.core import arrays

Doubles: Any = cython.typedef(cython.const[double][::1])
Longs: Any = cython.typedef(cython.const[longlong][::1])
Sizes: Any = cython.typedef(cython.const[cython.int][:, ::1])

MAX_COORDINATE = 10_000_000


def rings(
    numbers: double[::1], starts: Longs, stops: Longs, scales: Sizes = None
) -> tuple[arrays.Rows, arrays.Rows, arrays.Floats]:
    """Find the polygons in each object's numbers, where each follows its own count.

    Returns where each polygon's count stands, the offsets of each object's polygons, and each
    object's total horizontal travel in pixels: NaN for a coordinate that is out of range.
    Coordinates are first multiplied in place by the ``scales``, a height and width for each object.
    """
    heads: longlong[::1] = np.empty(np.subtract(stops, starts).sum(), np.int64)
    groups: longlong[::1] = np.zeros(starts.shape[0] + 1, np.int64)
    travel: double[::1] = np.zeros(starts.shape[0])
    limit: double = MAX_COORDINATE
    nan: double = np.nan
    scaled: bint = scales is not None
    count: longlong = 0
    row: longlong
    i: longlong
    with cython.nogil:
        for row in range(starts.shape[0]):
            at: longlong = starts[row]
            total: double = 0
            while at < stops[row]:
                end: longlong = at + 1 + cython.cast(longlong, numbers[at])
                for i in range(at + 1, end):
                    if scaled:
                        numbers[i] *= scales[row, (i - at) & 1]
                    if not abs(numbers[i]) <= limit:
                        total = nan
                for i in range(at + 3, end, 2):
                    total += abs(numbers[i] - numbers[i - 2])
                heads[count] = at
                count += 1
                at = end
            travel[row] = total
            groups[row + 1] = count
    return np.asarray(heads)[:count], np.asarray(groups), np.asarray(travel)


@cython.cfunc
@cython.inline
@cython.nogil
@cython.exceptval(check=False)
def _fine(coordinate: double) -> longlong:
    """A coordinate on COCO's grid, which has five steps to the pixel."""
    return cython.cast(longlong, 5 * coordinate + 0.5)


@cython.cfunc
@cython.inline
@cython.nogil
@cython.exceptval(check=False)
def _along(start: longlong, slope: double, step: longlong) -> longlong:
    """The other coordinate, some steps along a side's longer axis."""
    return cython.cast(longlong, start + slope * step + 0.5)


@cython.cfunc
@cython.inline
@cython.nogil
@cython.exceptval(check=False)
def _column_after(x: longlong, width: longlong) -> longlong:
    """The first column whose centre, between steps ``5c + 2`` and ``5c + 3``, is right of x."""
    return min(max(x + 2, 0) // 5, width)


def polygons(numbers: Doubles, heads: Longs, sizes: Sizes) -> tuple[arrays.Rows, arrays.Rows]:
    """Rasterise polygons as COCO does: the fill flips where a side crosses a column's centre."""
    offsets: longlong[::1] = np.zeros(heads.shape[0] + 1, np.int64)
    slots: longlong[::1] = np.zeros(np.asarray(sizes)[:, 1].max(initial=0) + 2, np.int64)
    flips: longlong = 0
    ring: longlong
    with cython.nogil:
        for ring in range(heads.shape[0]):
            flips += count_flips(numbers, heads[ring], sizes[ring, 1])
    edges: longlong[::1] = np.empty(flips, np.int64)
    with cython.nogil:
        for ring in range(heads.shape[0]):
            offsets[ring + 1] = fill(
                numbers, heads[ring], sizes[ring, 0], sizes[ring, 1], slots, edges, offsets[ring]
            )
    return np.asarray(edges)[: offsets[heads.shape[0]]], np.asarray(offsets)


@cython.cfunc
@cython.nogil
@cython.exceptval(check=False)
def count_flips(numbers: cython.const[double][::1], head: longlong, width: longlong) -> longlong:
    last: longlong = head - 1 + cython.cast(longlong, numbers[head]) // 2 * 2
    flips: longlong = 0
    i: longlong
    if last < head:
        return 0
    before: longlong = _column_after(_fine(numbers[last]), width)
    for i in range(head + 1, last + 1, 2):
        column: longlong = _column_after(_fine(numbers[i]), width)
        flips += max(column - before, before - column)
        before = column
    return flips


@cython.cfunc
@cython.nogil
@cython.exceptval(check=False)
def fill(
    numbers: cython.const[double][::1],
    head: longlong,
    height: longlong,
    width: longlong,
    slots: longlong[::1],
    edges: longlong[::1],
    into: longlong,
) -> longlong:
    """Write one polygon's edges from ``into`` and return their end. ``slots`` stays all zero."""
    last: longlong = head - 1 + cython.cast(longlong, numbers[head]) // 2 * 2
    i: longlong
    column: longlong
    if last < head:
        return into

    # Give each column room for its crossings.
    before: longlong = _column_after(_fine(numbers[last]), width)
    left: longlong = before
    right: longlong = before
    for i in range(head + 1, last + 1, 2):
        column = _column_after(_fine(numbers[i]), width)
        slots[min(before, column)] += 1
        slots[max(before, column)] -= 1
        left = min(left, column)
        right = max(right, column)
        before = column
    crossings: longlong = 0
    end: longlong = into
    for column in range(left, right):
        crossings += slots[column]
        slots[column] = end
        end += crossings
    slots[right] = 0

    j: longlong = last
    for i in range(head + 1, last + 1, 2):
        _cross(numbers, j, i, height, width, slots, edges)
        j = i

    # Sort each column, and let flips at one place cancel.
    start: longlong = into
    end = into
    for column in range(left, right):
        stop: longlong = slots[column]
        slots[column] = 0
        _sort(edges, start, stop)
        for i in range(start, stop):
            if end > into and edges[end - 1] == edges[i]:
                end -= 1
            else:
                edges[end] = edges[i]
                end += 1
        start = stop
    return end


@cython.cfunc
@cython.inline
@cython.nogil
@cython.exceptval(check=False)
def _cross(
    numbers: Doubles,
    one: longlong,
    other: longlong,
    height: longlong,
    width: longlong,
    slots: longlong[::1],
    edges: longlong[::1],
) -> cython.void:
    """Add the flips of one side, walked along its longer axis from its lower end."""
    x0: longlong = _fine(numbers[one])
    y0: longlong = _fine(numbers[one + 1])
    x1: longlong = _fine(numbers[other])
    y1: longlong = _fine(numbers[other + 1])
    first: longlong = _column_after(min(x0, x1), width)
    stop: longlong = _column_after(max(x0, x1), width)
    if first == stop:
        return
    shallow: bint = max(x1 - x0, x0 - x1) >= max(y1 - y0, y0 - y1)
    if x0 > x1 if shallow else y0 > y1:
        x0, y0, x1, y1 = x1, y1, x0, y0
    dx: double = x1 - x0
    dy: double = y1 - y0
    slope: double = dy / dx if shallow else dx / dy
    steps_per_x: double = dy / dx
    column: longlong
    y: longlong
    for column in range(first, stop):
        if shallow:
            y = _along(y0, slope, 5 * column + 2 - x0 + (slope < 0))
        else:  # the last step before the crossing: estimated, then settled by the exact rule
            beyond: bint = slope > 0
            step: longlong = cython.cast(longlong, (5 * column + 2.5 - x0) * steps_per_x)
            while (_along(x0, slope, step) > 5 * column + 2) == beyond:
                step -= 1
            while (_along(x0, slope, step + 1) > 5 * column + 2) != beyond:
                step += 1
            y = y0 + step
        edges[slots[column]] = column * height + _column_after(y, height)
        slots[column] += 1


@cython.cfunc
@cython.inline
@cython.nogil
@cython.exceptval(check=False)
def _sort(values: longlong[::1], start: longlong, stop: longlong) -> cython.void:
    """Shell sort. Nearly every column has two values, but a comb may have thousands."""
    gap: longlong = 1
    i: longlong
    while 9 * gap < stop - start:
        gap = 3 * gap + 1
    while gap:
        for i in range(start + gap, stop):
            value: longlong = values[i]
            at: longlong = i
            while at - gap >= start and values[at - gap] > value:
                values[at] = values[at - gap]
                at -= gap
            values[at] = value
        gap //= 3


def run_lengths(
    numbers: Doubles, starts: Longs, stops: Longs, sizes: Sizes
) -> tuple[arrays.Rows, arrays.Rows, int]:
    """Edges and offsets from plain counts, and the first row whose counts are invalid, or -1."""
    edges: longlong[::1] = np.empty(np.subtract(stops, starts).sum(), np.int64)
    offsets: longlong[::1] = np.zeros(starts.shape[0] + 1, np.int64)
    invalid: longlong = -1
    end: longlong = 0
    row: longlong
    i: longlong
    with cython.nogil:
        for row in range(starts.shape[0]):
            left: longlong = cython.cast(longlong, sizes[row, 0]) * sizes[row, 1]
            position: longlong = 0
            for i in range(starts[row], stops[row]):
                if not (
                    0 <= numbers[i] <= left and numbers[i] == cython.cast(longlong, numbers[i])
                ):
                    left = -1
                    break
                position += cython.cast(longlong, numbers[i])
                left -= cython.cast(longlong, numbers[i])
                if i + 1 == stops[row] and (end - offsets[row]) % 2 == 0:
                    break  # a last run of background ends at no edge
                if end > offsets[row] and edges[end - 1] == position:
                    end -= 1
                else:
                    edges[end] = position
                    end += 1
            if left:
                invalid = row
                break
            offsets[row + 1] = end
    return np.asarray(edges)[:end], np.asarray(offsets), invalid
