"""The exact Euclidean distance transform of a plane."""

import cython
import numpy as np
from cython import double, longlong, uchar

from snellen.core import arrays

FAR = cython.declare(cython.const[cython.int], 1 << 29)


def nearest_pixels(
    mask: cython.const[uchar][:, ::1], aspect: double = 1
) -> tuple[arrays.Array, arrays.Array]:
    """The set pixel nearest to (y, x) is in column c = columns[y, x], and row rows[y, c].

    A pixel is ``aspect`` times as high as wide, and at least one is set. Ties go to the first
    column and then the first row, as in SciPy and MATLAB.
    """
    height: longlong = mask.shape[0]
    width: longlong = mask.shape[1]
    rows: cython.int[:, ::1] = np.empty((height, width), np.int32)
    columns: cython.int[:, ::1] = np.zeros((height, width), np.int32)
    latest: cython.int[::1] = np.full(width, -FAR, np.int32)
    used: longlong[::1] = np.flatnonzero(np.asarray(mask).any(axis=0))
    # The lower envelope of one row's parabolas: each one's column, value at 0, and first x.
    centres: longlong[::1] = np.empty(width, np.int64)
    levels: double[::1] = np.empty(width)
    starts: longlong[::1] = np.empty(width, np.int64)
    y: cython.int
    x: longlong
    i: longlong
    with cython.nogil:
        for y in range(height):
            for x in range(width):
                seen: cython.int = latest[x]
                seen = y if mask[y, x] else seen
                latest[x] = rows[y, x] = seen
        for x in range(width):
            latest[x] = 2 * FAR
        for y in range(height - 1, -1, -1):
            for x in range(width):
                above: cython.int = rows[y, x]
                below: cython.int = latest[x]
                below = y if above == y else below
                latest[x] = below
                rows[y, x] = below if below - y < y - above else above
            count: longlong = 0
            for i in range(used.shape[0]):
                x = used[i]
                rise: double = (rows[y, x] - y) * aspect
                level: double = rise * rise + cython.cast(double, x) * x
                while (
                    count
                    and level - levels[count - 1] < 2 * (x - centres[count - 1]) * starts[count - 1]
                ):
                    count -= 1
                start: longlong = 0
                if count:
                    tie: double = (level - levels[count - 1]) / (2 * (x - centres[count - 1]))
                    start = cython.cast(longlong, min(tie, width)) + 1
                if start < width:
                    centres[count], levels[count], starts[count] = x, level, start
                    count += 1
            for i in range(count):
                columns[y, starts[i]] = centres[i]
            column: cython.int = 0
            for x in range(width):
                column = max(column, columns[y, x])
                columns[y, x] = column
    return np.asarray(rows), np.asarray(columns)
