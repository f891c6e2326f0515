"""Join each pixel's three bytes into one integer, which takes NumPy several passes."""

import cython
import numpy as np
from cython import longlong, uchar

from snellen.core import arrays


def joined_colours(
    rgb: cython.const[uchar][::1], red_shift: cython.int, blue_shift: cython.int
) -> arrays.Codes:
    """Green is in the second byte, and the shifts are in bits."""
    colours = np.empty(rgb.shape[0] // 3, np.int32)
    out: cython.int[::1] = colours
    i: longlong
    with cython.nogil:
        for i in range(out.shape[0]):
            red: cython.int = cython.cast(cython.int, rgb[3 * i])
            green: cython.int = cython.cast(cython.int, rgb[3 * i + 1])
            blue: cython.int = cython.cast(cython.int, rgb[3 * i + 2])
            out[i] = red << red_shift | green << 8 | blue << blue_shift
    return colours
