"""Nearest neighbours from a tile of single-precision dot products.

The products only rule pairs in or out. Where their rounding leaves a doubt, the distance is
measured in double precision, so the outcome does not depend on that rounding. All distances are
squared. ``bounds`` has each row's squared norm, less and then plus its share of the rounding.
"""

from typing import Any

import cython
import numpy as np
from cython import double, longlong, uchar

Feature: Any = cython.fused_type(cython.float, double)


def keep_nearest(
    products: cython.const[cython.float][:, :],
    rows: cython.const[Feature][:, ::1],
    row_bounds: cython.const[double][:, ::1],
    columns: cython.const[Feature][:, ::1],
    column_bounds: cython.const[double][:, ::1],
    unit: double,
    nearest: double[:, ::1],
) -> None:
    """Update each row's least distances, a heap with the largest first.

    A product or a bound times ``unit`` is on the scale of the features.
    """
    at_most: double[:, ::1] = np.empty((1, nearest.shape[1]))
    line: double[::1] = np.empty(products.shape[1])
    row: longlong
    column: longlong
    place: longlong
    with cython.nogil:
        for row in range(products.shape[0]):
            # Upper bounds come first, so that only the likely neighbours need be measured.
            for place in range(nearest.shape[1]):
                at_most[0, place] = nearest[row, place]
            for column in range(products.shape[1]):
                line[column] = -2.0 * products[row, column]
                most: double = unit * (row_bounds[row, 1] + column_bounds[column, 1] + line[column])
                if most < at_most[0, 0]:
                    _replace_largest(at_most, 0, most)
            for column in range(products.shape[1]):
                least: double = unit * (
                    row_bounds[row, 0] + column_bounds[column, 0] + line[column]
                )
                if least <= at_most[0, 0] and max(least, 0.0) < nearest[row, 0]:
                    distance: double = _distance(rows, row, columns, column)
                    if distance < nearest[row, 0]:
                        _replace_largest(nearest, row, distance)


def count_inside(
    products: cython.const[cython.float][:, :],
    rows: cython.const[Feature][:, ::1],
    row_bounds: cython.const[double][:, ::1],
    columns: cython.const[Feature][:, ::1],
    column_bounds: cython.const[double][:, ::1],
    unit: double,
    radii: cython.const[double][::1],
    counts: longlong[::1],
    is_inside: uchar[::1],
) -> None:
    """Count the columns that are strictly within each row's radius, and mark them."""
    row: longlong
    column: longlong
    with cython.nogil:
        for row in range(products.shape[0]):
            radius: double = radii[row]
            if radius == 0:
                continue
            for column in range(products.shape[1]):
                twice: double = 2.0 * products[row, column]
                if unit * (row_bounds[row, 0] + column_bounds[column, 0] - twice) >= radius:
                    continue
                most: double = unit * (row_bounds[row, 1] + column_bounds[column, 1] - twice)
                if most < radius or _distance(rows, row, columns, column) < radius:
                    counts[row] += 1
                    is_inside[column] = 1


@cython.cfunc
@cython.inline
@cython.nogil
@cython.exceptval(check=False)
def _distance(
    rows: cython.const[Feature][:, ::1],
    row: longlong,
    columns: cython.const[Feature][:, ::1],
    column: longlong,
) -> double:
    """Four sums, so that no addition waits for the one before it."""
    sums = cython.declare(double[4])
    size: longlong = rows.shape[1]
    gap: double
    group: longlong
    at: longlong
    for at in range(4):
        sums[at] = 0
    for group in range(size // 4):
        for at in range(4):
            gap = cython.cast(double, rows[row, 4 * group + at]) - columns[column, 4 * group + at]
            sums[at] += gap * gap
    for at in range(size - size % 4, size):
        gap = cython.cast(double, rows[row, at]) - columns[column, at]
        sums[0] += gap * gap
    return sums[0] + sums[1] + sums[2] + sums[3]


@cython.cfunc
@cython.inline
@cython.nogil
@cython.exceptval(check=False)
def _replace_largest(heaps: double[:, ::1], row: longlong, value: double) -> cython.void:
    size: longlong = heaps.shape[1]
    place: longlong = 0
    while 2 * place + 1 < size:
        child: longlong = 2 * place + 1
        if child + 1 < size and heaps[row, child + 1] > heaps[row, child]:
            child += 1
        if heaps[row, child] <= value:
            break
        heaps[row, place] = heaps[row, child]
        place = child
    heaps[row, place] = value
