"""The distance from grid points to the nearest of some others, where that is near."""

import cython
import numpy as np
from cython import double, longlong

from snellen.core import arrays


def nearest_squares(
    points: cython.const[longlong][::1],
    targets: cython.const[longlong][::1],
    shape: cython.const[longlong][::1],
    spacing: cython.const[double][::1],
    reach: longlong,
) -> arrays.Floats:
    """Squared distances; NaN where more than ``reach`` planes or rows would have to be searched.

    Both sets are rising flat positions in a grid of planes, rows and columns.
    """
    planes: longlong = shape[0]
    rows: longlong = shape[1]
    width: longlong = shape[2]
    starts: longlong[::1] = np.zeros(planes * rows + 1, np.int64)  # of each line's targets
    squares: double[::1] = np.empty(points.shape[0])
    infinity: double = np.inf
    unknown: double = np.nan
    limit: double = min(
        (reach + 1) * spacing[0] if planes > reach + 1 else infinity,
        (reach + 1) * spacing[1] if rows > reach + 1 else infinity,
    )
    n: longlong
    line: longlong = 0
    plane: longlong = 0
    row: longlong = 0
    turn: longlong
    step: longlong
    i: longlong
    j: longlong
    other: longlong
    wanted: longlong
    low: longlong
    high: longlong
    gap: longlong
    best: double
    far: double
    across: double
    with cython.nogil:
        for n in range(targets.shape[0]):
            while targets[n] >= (line + 1) * width:
                line += 1
                starts[line] = n
        for n in range(line + 1, planes * rows + 1):
            starts[n] = targets.shape[0]
        line = 0
        for n in range(points.shape[0]):
            if points[n] >= (line + 1) * width:
                line = points[n] // width
                plane, row = line // rows, line % rows
            best = infinity
            for turn in range(2 * min(reach, planes) + 1):  # 0, 1, -1, 2, -2 and so on
                i = (turn + 1) >> 1 if turn & 1 else -(turn >> 1)
                far = (i * spacing[0]) * (i * spacing[0])
                if far >= best:
                    break
                if not 0 <= plane + i < planes:
                    continue
                other = (plane + i) * rows
                if starts[other] == starts[other + rows]:
                    continue
                for step in range(2 * min(reach, rows) + 1):
                    j = (step + 1) >> 1 if step & 1 else -(step >> 1)
                    across = far + (j * spacing[1]) * (j * spacing[1])
                    if across >= best:
                        break
                    if not 0 <= row + j < rows:
                        continue
                    other = line + i * rows + j
                    low, high = starts[other], starts[other + 1] - 1
                    if low > high:
                        continue
                    wanted = points[n] + (other - line) * width
                    while high - low > 1:
                        if targets[(low + high) >> 1] < wanted:
                            low = (low + high) >> 1
                        else:
                            high = (low + high) >> 1
                    gap = min(abs(targets[low] - wanted), abs(targets[high] - wanted))
                    best = min(best, across + (gap * spacing[2]) * (gap * spacing[2]))
            squares[n] = best if best <= limit * limit else unknown
    return np.asarray(squares)
