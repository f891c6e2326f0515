"""Exact areas of simple polygons and of their intersections. Polygons are N x K x 2."""

from typing import Any

import cython
import numpy as np
from cython import double, longlong

from snellen.core import arrays

Polygons: Any = cython.typedef(cython.const[double][:, :, ::1])
Longs: Any = cython.typedef(cython.const[longlong][::1])


def extents(polygons: Polygons) -> tuple[arrays.Floats, arrays.Floats]:
    """Each polygon's area, and the ``x, y, width, height`` around it."""
    areas: double[::1] = np.empty(polygons.shape[0])
    boxes: double[:, ::1] = np.empty((polygons.shape[0], 4))
    row: longlong
    axis: longlong
    k: longlong
    with cython.nogil:
        for row in range(polygons.shape[0]):
            twice: double = 0
            x: double = polygons[row, 0, 0]
            y: double = polygons[row, 0, 1]
            for k in range(1, polygons.shape[1] - 1):
                twice += (polygons[row, k, 0] - x) * (polygons[row, k + 1, 1] - y)
                twice -= (polygons[row, k + 1, 0] - x) * (polygons[row, k, 1] - y)
            areas[row] = abs(twice) / 2
            for axis in range(2):
                low: double = polygons[row, 0, axis]
                high: double = low
                for k in range(1, polygons.shape[1]):
                    low, high = min(low, polygons[row, k, axis]), max(high, polygons[row, k, axis])
                boxes[row, axis], boxes[row, axis + 2] = low, high - low
    return np.asarray(areas), np.asarray(boxes)


def shared_areas(
    polygons: Polygons, rows: Longs, others: Polygons, other_rows: Longs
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
            base: double = polygons[a, 0, 1]  # heights near zero keep the sums accurate
            total: double = 0
            i_before: longlong = polygons.shape[1] - 1
            for i in range(polygons.shape[1]):
                j_before: longlong = others.shape[1] - 1
                for j in range(others.shape[1]):
                    total += _under_both(
                        polygons[a, i_before, 0],
                        polygons[a, i_before, 1] - base,
                        polygons[a, i, 0],
                        polygons[a, i, 1] - base,
                        others[b, j_before, 0],
                        others[b, j_before, 1] - base,
                        others[b, j, 0],
                        others[b, j, 1] - base,
                    )
                    j_before = j
                i_before = i
            result[pair] = abs(total)
    return np.asarray(result)


@cython.cfunc
@cython.inline
@cython.nogil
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
