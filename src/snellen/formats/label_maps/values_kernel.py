"""Each side's distinct values, from a sample's pairs of values, and their colours in a palette."""

import cython
import numpy as np
from cython import longlong, uchar

from snellen.core import arrays


def distinct_values(pairs: arrays.Rows, rows: longlong = 3) -> tuple[arrays.Rows, int]:
    """From a ``pair_table``: a column for each true value and then each predicted one, each rising.

    The rows are the value, its pixels, and its place in the truth. Any further ``rows`` are 0.
    The number that is returned is that of the true values.
    """
    table: cython.const[longlong][:, :] = pairs
    predicted_order: cython.const[longlong][::1] = pairs[1].argsort()
    true_count: longlong = 1
    count: longlong = 1
    i: longlong
    for i in range(1, table.shape[1]):
        true_count += table[0, i] != table[0, i - 1]
        count += table[1, predicted_order[i]] != table[1, predicted_order[i - 1]]
    values = np.zeros((rows, true_count + count), np.int64)
    found: longlong[:, ::1] = values
    low_bits: longlong = 0xFFFFFFFF
    column: longlong = -1
    for i in range(table.shape[1]):
        column += i == 0 or table[0, i] != found[0, column]
        found[0, column] = table[0, i]
        found[1, column] += table[2, i]
        found[2, column] = (found[2, column] + (table[3, i] & low_bits)) & low_bits
    for i in range(table.shape[1]):
        pair: longlong = predicted_order[i]
        column += i == 0 or table[1, pair] != found[0, column]
        found[0, column] = table[1, pair]
        found[1, column] += table[2, pair]
    return values, int(true_count)


def palette_colours(
    palette: cython.const[uchar][:, :], indexes: cython.const[longlong][:], no_colour: longlong
) -> arrays.Rows:
    """0xRRGGBB for each index that is in the palette, and is the first to have its colour."""
    colours = np.empty(indexes.shape[0], np.int64)
    found: longlong[::1] = colours
    i: longlong
    for i in range(indexes.shape[0]):
        found[i] = no_colour
        if 0 <= indexes[i] < palette.shape[0]:
            colour: longlong = _colour_at(palette, indexes[i])
            first: longlong = 0
            while _colour_at(palette, first) != colour:
                first += 1
            if first == indexes[i]:
                found[i] = colour
    return colours


@cython.cfunc
@cython.inline
@cython.exceptval(check=False)
def _colour_at(palette: cython.const[uchar][:, :], index: longlong) -> longlong:
    red: longlong = cython.cast(longlong, palette[index, 0])
    green: longlong = cython.cast(longlong, palette[index, 1])
    return red << 16 | green << 8 | cython.cast(longlong, palette[index, 2])
