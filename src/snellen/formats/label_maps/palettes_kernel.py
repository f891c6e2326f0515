"""The colours that a palette gives some indexes."""

import cython
import numpy as np
from cython import longlong, uchar

from snellen.core import arrays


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
