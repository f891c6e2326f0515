"""Exact areas of simple polygons and of their intersections.

Polygon ``i`` is the rows of ``points`` from ``offsets[i]`` up to the next offset.
"""

from typing import Any

import cython
import numpy as np
from cython import double, longlong

from snellen.core import arrays

Points: Any = cython.typedef(cython.const[double][:, ::1])
Longs: Any = cython.typedef(cython.const[longlong][::1])


def extents(points: Points, offsets: Longs) -> tuple[arrays.Floats, arrays.Floats]:
    """Each polygon's area, and the ``x, y, width, height`` around it."""
    areas: double[::1] = np.empty(offsets.shape[0] - 1)
    boxes: double[:, ::1] = np.empty((areas.shape[0], 4))
    row: longlong
    axis: longlong
    k: longlong
    with cython.nogil:
        for row in range(areas.shape[0]):
            first: longlong = offsets[row]
            twice: double = 0
            for k in range(first + 1, offsets[row + 1] - 1):
                twice += _turn(points, first, k, k + 1)
            areas[row] = abs(twice) / 2
            for axis in range(2):
                low: double = points[first, axis]
                high: double = low
                for k in range(first + 1, offsets[row + 1]):
                    low, high = min(low, points[k, axis]), max(high, points[k, axis])
                boxes[row, axis], boxes[row, axis + 2] = low, high - low
    return np.asarray(areas), np.asarray(boxes)


def crossings(points: Points, offsets: Longs) -> arrays.Rows:
    """In each polygon, how often sides that are not neighbours meet."""
    found: longlong[::1] = np.zeros(offsets.shape[0] - 1, np.int64)
    row: longlong
    i: longlong
    j: longlong
    with cython.nogil:
        for row in range(found.shape[0]):
            first: longlong = offsets[row]
            stop: longlong = offsets[row + 1]
            for i in range(first, stop - 2):
                for j in range(i + 2, stop - (i == first)):
                    after: longlong = j + 1 if j + 1 < stop else first
                    one: double = _turn(points, i, i + 1, j) * _turn(points, i, i + 1, after)
                    other: double = _turn(points, j, after, i) * _turn(points, j, after, i + 1)
                    if one <= 0 and other <= 0 and _are_near(points, i, i + 1, j, after):
                        found[row] += 1
    return np.asarray(found)


def shared_areas(
    points: Points,
    offsets: Longs,
    rows: Longs,
    others: Points,
    other_offsets: Longs,
    other_rows: Longs,
) -> arrays.Floats:
    """The area of each pair's intersection, in either winding, convex or not.

    A polygon is a signed sum of the strips under its sides, so an intersection is a signed sum of
    the strips under the lower of two sides. That has no special cases for sides that touch.
    """
    result: double[::1] = np.empty(rows.shape[0])
    pair: longlong
    i: longlong
    j: longlong
    with cython.nogil:
        for pair in range(rows.shape[0]):
            a: longlong = rows[pair]
            b: longlong = other_rows[pair]
            base: double = points[offsets[a], 1]  # heights near zero keep the sums accurate
            total: double = 0
            i_before: longlong = offsets[a + 1] - 1
            for i in range(offsets[a], offsets[a + 1]):
                j_before: longlong = other_offsets[b + 1] - 1
                for j in range(other_offsets[b], other_offsets[b + 1]):
                    total += _under_both(
                        points[i_before, 0],
                        points[i_before, 1] - base,
                        points[i, 0],
                        points[i, 1] - base,
                        others[j_before, 0],
                        others[j_before, 1] - base,
                        others[j, 0],
                        others[j, 1] - base,
                    )
                    j_before = j
                i_before = i
            result[pair] = abs(total)
    return np.asarray(result)


@cython.cfunc
@cython.inline
@cython.nogil
@cython.exceptval(check=False)
def _turn(points: Points, a: longlong, b: longlong, c: longlong) -> double:
    """Twice the signed area of a triangle."""
    x: double = points[a, 0]
    y: double = points[a, 1]
    return (points[b, 0] - x) * (points[c, 1] - y) - (points[c, 0] - x) * (points[b, 1] - y)


@cython.cfunc
@cython.inline
@cython.nogil
@cython.exceptval(check=False)
def _are_near(points: Points, a: longlong, b: longlong, c: longlong, d: longlong) -> cython.bint:
    """Whether the boxes around two sides meet."""
    axis: longlong
    for axis in range(2):
        if max(points[a, axis], points[b, axis]) < min(points[c, axis], points[d, axis]):
            return False
        if max(points[c, axis], points[d, axis]) < min(points[a, axis], points[b, axis]):
            return False
    return True


@cython.cfunc
@cython.inline
@cython.nogil
@cython.exceptval(check=False)
def _under_both(
    x0: double, y0: double, x1: double, y1: double, u0: double, v0: double, u1: double, v1: double
) -> double:
    """The integral of the lower of two sides where both exist, negative if they run apart."""
    left: double = max(min(x0, x1), min(u0, u1))
    right: double = min(max(x0, x1), max(u0, u1))
    if left >= right:
        return 0
    y_left: double = y0 + (y1 - y0) * ((left - x0) / (x1 - x0))
    y_right: double = y0 + (y1 - y0) * ((right - x0) / (x1 - x0))
    v_left: double = v0 + (v1 - v0) * ((left - u0) / (u1 - u0))
    v_right: double = v0 + (v1 - v0) * ((right - u0) / (u1 - u0))
    height: double = min(y_left, v_left) + min(y_right, v_right)
    gap_left: double = y_left - v_left
    gap_right: double = y_right - v_right
    if gap_left * gap_right < 0:  # the sides cross, which adds a triangle above that chord
        height -= gap_left * gap_right / (abs(gap_left) + abs(gap_right))
    area: double = (right - left) * height / 2
    return area if (x0 < x1) == (u0 < u1) else -area
