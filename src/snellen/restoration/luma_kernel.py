"""Colour to one channel. Ties in its rounding are exact, so it is built without fused steps."""

from typing import Any

import cython
from cython import bint, double, longlong, uchar, ushort

Pixel: Any = cython.fused_type(uchar, ushort, cython.float, double)


def mix(
    colours: cython.const[Pixel][:, :, :],
    weights: cython.const[double][::1],
    offset: double,
    rounds: bint,
    mixed: double[:, ::1],
) -> None:
    """Weigh images x 3 x pixels into images x pixels, in MATLAB's order of operations."""
    products = cython.declare(double[768])  # of each weight and byte, which are quicker to look up
    value: double
    image: longlong
    x: longlong
    with cython.nogil:
        if Pixel is uchar:
            for x in range(768):
                products[x] = weights[x // 256] * (x % 256)
        for image in range(colours.shape[0]):
            for x in range(colours.shape[2]):
                if Pixel is uchar:
                    value = products[colours[image, 0, x]]
                    value += products[256 + colours[image, 1, x]]
                    value += products[512 + colours[image, 2, x]]
                else:
                    value = weights[0] * colours[image, 0, x]
                    value += weights[1] * colours[image, 1, x]
                    value += weights[2] * colours[image, 2, x]
                value += offset
                if rounds:
                    whole: double = cython.cast(longlong, value + 0.5)
                    value = whole - (whole > value + 0.5)
                mixed[image, x] = value
