"""Passes over label maps, which take long runs of one label at a stride."""

import cython
import numpy as np
from cython import bint, longlong, uchar

from snellen.core import arrays

Label = cython.fused_type(cython.uchar, cython.ushort, cython.int, cython.longlong)
STRIDE = cython.declare(longlong, 64)


@cython.cfunc
@cython.inline
@cython.nogil
@cython.exceptval(check=False)
def _is_even(
    labels: cython.const[Label][::1], at: longlong, count: longlong, like: longlong
) -> bint:
    """Whether ``count`` labels from ``at`` all equal the one at ``like``."""
    value: Label = labels[like]
    changes: Label = 0
    i: longlong
    for i in range(count):  # a constant count lets the compiler use whole vectors
        changes |= labels[at + i] ^ value
    return changes == 0


@cython.cfunc
@cython.inline
@cython.nogil
@cython.exceptval(check=False)
def _run_end(labels: cython.const[Label][::1], start: longlong, stop: longlong) -> longlong:
    at: longlong = start + 1
    value: Label = labels[start]
    nearest: uchar = 64
    place: uchar
    i: uchar
    if at < stop and labels[at] == labels[start]:
        while at + STRIDE <= stop and _is_even(labels, at, 64, start):
            at += STRIDE
        if at + STRIDE <= stop:  # the end is in this stride: find it without branches
            for i in range(64):
                place = cython.cast(uchar, i + 64 * (labels[at + i] == value))
                nearest = min(nearest, place)
            return at + nearest
        while at < stop and labels[at] == labels[start]:
            at += 1
    return at


def bands(
    labels: cython.const[Label][::1],
    width: longlong,
    depth: longlong,
    values: cython.const[longlong][::1],
    segments: cython.const[cython.int][::1],
) -> arrays.Codes:
    """Each pixel's segment, but -1 further than ``depth`` inside any segment other than 0.

    ``values`` are all the labels, rising, and ``segments`` says which segment each belongs to.
    """
    out: cython.int[::1] = np.empty(labels.shape[0], np.int32)
    above: cython.int[::1] = np.zeros(width, np.int32)  # the segment, where its row is even around
    inner: cython.int[::1] = np.zeros(width, np.int32)
    streak: cython.int[::1] = np.zeros(width, np.int32)  # rows for which that has held
    side: cython.int = 2 * depth + 1
    segment: cython.int = 0
    current: cython.int
    y: longlong
    x: longlong
    i: longlong
    row: longlong
    end: longlong
    start: longlong
    low: longlong
    high: longlong
    with cython.nogil:
        for y in range(labels.shape[0] // width):
            row, x, start, current = y * width, 0, 0, 0
            for i in range(width):
                inner[i] = 0
            while x <= width:
                end = width + 1
                if x < width:
                    end = _run_end(labels, row + x, row + width) - row
                    low, high = 0, values.shape[0] - 1
                    while low < high:
                        if values[(low + high) // 2] < labels[row + x]:
                            low = (low + high) // 2 + 1
                        else:
                            high = (low + high) // 2
                    segment = segments[low]
                    for i in range(row + x, row + end):
                        out[i] = segment
                if x == width or segment != current:
                    for i in range(start + depth, x - depth):
                        inner[i] = current
                    start, current = x, segment
                x = end
            for i in range(width):
                kept: cython.int = streak[i] & -cython.cast(cython.int, inner[i] == above[i])
                streak[i] = (kept + 1) & -cython.cast(cython.int, inner[i] != 0)
                above[i] = inner[i]
            if y >= depth:
                row -= depth * width
                for i in range(width):
                    out[row + i] |= -cython.cast(cython.int, streak[i] >= side)
    return np.asarray(out)


def extents(
    labels: cython.const[Label][::1], rows: longlong, width: longlong, count: longlong
) -> arrays.Rows:
    """For each label below ``count``: its first plane, row and column, and one past its last."""
    boxes: longlong[:, ::1] = np.tile([labels.shape[0]] * 3 + [0] * 3, (count, 1)).astype(np.int64)
    line: longlong
    at: longlong
    end: longlong
    base: longlong
    label: longlong
    with cython.nogil:
        for line in range(labels.shape[0] // width):
            base = line * width
            at = base
            while at < base + width:
                end, label = _run_end(labels, at, base + width), labels[at]
                if label:
                    boxes[label, 0] = min(boxes[label, 0], line // rows)
                    boxes[label, 1] = min(boxes[label, 1], line % rows)
                    boxes[label, 2] = min(boxes[label, 2], at - base)
                    boxes[label, 3] = line // rows + 1
                    boxes[label, 4] = max(boxes[label, 4], line % rows + 1)
                    boxes[label, 5] = max(boxes[label, 5], end - base)
                at = end
    return np.asarray(boxes)
