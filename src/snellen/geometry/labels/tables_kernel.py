"""Sort one image's pairs of labels, and sum them by side.

An image has a few dozen pairs. NumPy would let go of the GIL for each small step on them, and
threads lose more time in handing it back and forth than the steps take.
"""

import cython
import numpy as np
from cython import bint, longlong

from snellen.core import arrays

FEW = cython.declare(longlong, 256)  # rows, up to which sorting by insertion is quick


def sorted_pairs(rows: arrays.Rows) -> arrays.Rows:
    """A ``pair_table``, from rows of two labels, their pixels and their place."""
    found: cython.const[longlong][:, :] = rows
    order: cython.const[longlong][::1] = _rising_order(found, 0, 1)
    table_array = np.empty((4, found.shape[0]), np.int64)
    table: longlong[:, ::1] = table_array
    field: longlong
    i: longlong
    for i in range(found.shape[0]):
        for field in range(4):
            table[field, i] = found[order[i], field]
    return table_array


def distinct_values(
    pairs: arrays.Rows, rows: longlong = 3, renumbers: bint = False
) -> tuple[arrays.Rows, int]:
    """From a ``pair_table``: a column for each true value and then each predicted one, each rising.

    The rows are the value, its pixels, and its place in the truth. Any further ``rows`` are 0.
    The number that is returned is that of the true values. ``renumbers`` changes each label in
    ``pairs`` to its position among its side's values.
    """
    found: longlong[:, :] = pairs.T
    order: cython.const[longlong][::1] = _rising_order(found, 1, 0)
    true_count: longlong = 1
    predicted_count: longlong = 1
    i: longlong
    for i in range(1, found.shape[0]):
        true_count += found[i, 0] != found[i - 1, 0]
        predicted_count += found[order[i], 1] != found[order[i - 1], 1]
    value_array = np.empty((rows, true_count + predicted_count), np.int64)
    values: longlong[:, ::1] = value_array
    values[:, :] = 0
    low_bits: longlong = 0xFFFFFFFF
    column: longlong = -1
    for i in range(found.shape[0]):
        column += i == 0 or found[i, 0] != values[0, column]
        values[0, column] = found[i, 0]
        values[1, column] += found[i, 2]
        values[2, column] = (values[2, column] + (found[i, 3] & low_bits)) & low_bits
        if renumbers:
            found[i, 0] = column
    for i in range(found.shape[0]):
        pair: longlong = order[i]
        column += i == 0 or found[pair, 1] != values[0, column]
        values[0, column] = found[pair, 1]
        values[1, column] += found[pair, 2]
        if renumbers:
            found[pair, 1] = column - true_count
    return value_array, int(true_count)


@cython.cfunc
def _rising_order(rows: cython.const[longlong][:, :], major: longlong, minor: longlong) -> object:
    """The order of rows by two of their columns."""
    if rows.shape[0] > FEW:
        first, second = np.asarray(rows)[:, major], np.asarray(rows)[:, minor]
        if ((first | second) >> 31).any():
            return np.lexsort((second, first))
        return (first << 31 | second).argsort()  # one key sorts several times faster than two
    order_array = np.empty(rows.shape[0], np.int64)
    order: longlong[::1] = order_array
    i: longlong
    for i in range(rows.shape[0]):
        at: longlong = i
        while at > 0 and (
            rows[order[at - 1], major] > rows[i, major]
            or (
                rows[order[at - 1], major] == rows[i, major]
                and rows[order[at - 1], minor] > rows[i, minor]
            )
        ):
            order[at] = order[at - 1]
            at -= 1
        order[at] = i
    return order_array
