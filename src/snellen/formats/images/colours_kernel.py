"""Join each pixel's three bytes into one integer, which takes NumPy several passes."""

import cython
import numpy as np
from cython import longlong, uchar

from snellen.core import arrays


def joined_colours(
    rgb: cython.const[uchar][:, :, :], red_shift: cython.int, blue_shift: cython.int
) -> arrays.Codes:
    """For height x width x 3 or more bands. Green is the second byte; the shifts are in bits."""
    colours = np.empty((rgb.shape[0], rgb.shape[1]), np.int32)
    out: cython.int[:, ::1] = colours
    y: longlong
    x: longlong
    with cython.nogil:
        for y in range(rgb.shape[0]):
            for x in range(rgb.shape[1]):
                red: cython.int = cython.cast(cython.int, rgb[y, x, 0])
                green: cython.int = cython.cast(cython.int, rgb[y, x, 1])
                blue: cython.int = cython.cast(cython.int, rgb[y, x, 2])
                out[y, x] = red << red_shift | green << 8 | blue << blue_shift
    return colours
