"""Passes over label maps, which take long runs of one label at a stride."""

import cython
import numpy as np
from cython import bint, longlong, uchar, ulonglong

from snellen.core import arrays

First = cython.fused_type(cython.uchar, cython.ushort, cython.int, cython.longlong)
Second = cython.fused_type(cython.uchar, cython.ushort, cython.int, cython.longlong)
STRIDE = cython.declare(longlong, 64)
WORD = cython.declare(ulonglong, 0xFFFFFFFFFFFFFFFF)
HALF_WORD = cython.declare(ulonglong, 0xFFFFFFFF)
WRAP = cython.declare(ulonglong, 1 << 32)  # keeps a difference of half words from going negative
GOLDEN = cython.declare(ulonglong, 0x9E3779B97F4A7C15)


@cython.cfunc
@cython.inline
@cython.nogil
@cython.exceptval(check=False)
def _is_even(
    labels: cython.const[First][::1], at: longlong, count: longlong, like: longlong
) -> bint:
    """Whether ``count`` labels from ``at`` all equal the one at ``like``."""
    value: First = labels[like]
    changes: First = 0
    i: longlong
    for i in range(count):  # a constant count lets the compiler use whole vectors
        changes |= labels[at + i] ^ value
    return changes == 0


@cython.cfunc
@cython.inline
@cython.nogil
@cython.exceptval(check=False)
def _run_end(labels: cython.const[First][::1], start: longlong, stop: longlong) -> longlong:
    at: longlong = start + 1
    value: First = labels[start]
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


def hashed_pairs(
    first: cython.const[First][::1],
    second: cython.const[Second][::1],
    rows: cython.const[ulonglong][::1],
    columns: cython.const[ulonglong][::1],
    bits: longlong,
) -> arrays.Rows | None:
    """Rows of two labels, their pixels and their summed weights, among empty rows.

    A pixel's weight is its row's times its column's, and both are given as running sums from 0.
    The result is None if 2 ** bits rows are too few.
    """
    slots: longlong = 1
    slots <<= bits
    table: longlong[:, ::1] = np.zeros((slots, 4), np.int64)
    room: longlong = slots // 2
    size: longlong = first.shape[0]
    width: longlong = columns.shape[0] - 1
    at: longlong = 0
    first_end: longlong = 0
    second_end: longlong = 0
    row: longlong = 0
    row_start: longlong = 0
    before: ulonglong = 0  # the weights of all the pixels before ``at``
    after: ulonglong
    end: longlong
    slot: longlong
    a: longlong
    b: longlong
    mixed: ulonglong
    row_weight: ulonglong
    with cython.nogil:
        while at < size and room >= 0:
            if first_end == at:
                first_end = _run_end(first, at, size)
            if second_end == at:
                second_end = _run_end(second, at, size)
            end = min(first_end, second_end)
            a, b = cython.cast(longlong, first[at]), cython.cast(longlong, second[at])
            mixed = ((a & WORD) * GOLDEN + (b & WORD)) & WORD
            slot = ((mixed ^ mixed >> 32) * GOLDEN & WORD) >> (64 - bits)
            while table[slot, 2] and (table[slot, 0] != a or table[slot, 1] != b):
                slot = (slot + 1) & (slots - 1)
            if not table[slot, 2]:
                table[slot, 0], table[slot, 1] = a, b
                room -= 1
            while end > row_start + width:
                row += 1
                row_start += width
            after = rows[row] * columns[width] & HALF_WORD
            row_weight = (rows[row + 1] + WRAP - rows[row]) & HALF_WORD
            after += row_weight * columns[end - row_start] & HALF_WORD
            table[slot, 2] += end - at
            table[slot, 3] += cython.cast(longlong, (after + WRAP - before) & HALF_WORD)
            at, before = end, after & HALF_WORD
    return np.asarray(table) if room >= 0 else None


def dense_pairs(
    first: cython.const[First][::1],
    second: cython.const[Second][::1],
    rows: cython.const[ulonglong][::1],
    columns: cython.const[ulonglong][::1],
) -> arrays.Array | None:
    """For noisy maps of labels from 0 to 255; None if there are others.

    Each pair's cell has its pixels in the low 32 bits, and their summed weights in the high ones.
    """
    cells: ulonglong[::1] = np.zeros(65536, np.uint64)
    steps: cython.const[ulonglong][::1] = np.diff(columns) << np.uint64(32)
    width: longlong = steps.shape[0]
    seen: longlong = 0
    weight: ulonglong
    row: longlong
    x: longlong
    with cython.nogil:
        for row in range(rows.shape[0] - 1):
            weight = (rows[row + 1] + WRAP - rows[row]) & HALF_WORD
            for x in range(width):
                a: longlong = cython.cast(longlong, first[row * width + x])
                b: longlong = cython.cast(longlong, second[row * width + x])
                seen |= a | b
                cells[(a & 255) * 256 + (b & 255)] += (weight * steps[x] & WORD) + 1
    return np.asarray(cells) if 0 <= seen < 256 else None


def bands(
    labels: cython.const[First][::1],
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
    labels: cython.const[First][::1], rows: longlong, width: longlong, count: longlong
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
