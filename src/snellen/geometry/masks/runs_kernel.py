"""Set operations on masks held as edges (see ``runs.Runs``)."""

from typing import Any

import cython
import numpy as np
from cython import bint, double, longlong

from snellen.core import arrays

Longs: Any = cython.typedef(cython.const[longlong][::1])
Sizes: Any = cython.typedef(cython.const[cython.int][:, ::1])


def areas(edges: Longs, offsets: Longs) -> arrays.Rows:
    """The pixels in each mask."""
    result: longlong[::1] = np.empty(offsets.shape[0] - 1, np.int64)
    i: longlong
    with cython.nogil:
        for i in range(result.shape[0]):
            result[i] = area_of(edges, offsets[i], offsets[i + 1])
    return np.asarray(result)


@cython.cfunc
@cython.nogil
@cython.exceptval(check=False)
def area_of(edges: cython.const[longlong][::1], start: longlong, stop: longlong) -> longlong:
    area: longlong = 0
    i: longlong
    for i in range((stop - start) >> 1):
        area += edges[start + 2 * i + 1] - edges[start + 2 * i]
    return area


def tight_boxes(edges: Longs, offsets: Longs, sizes: Sizes) -> arrays.Floats:
    """The smallest box around each mask; zeros for an empty one."""
    boxes: double[:, ::1] = np.empty((offsets.shape[0] - 1, 4))
    i: longlong
    with cython.nogil:
        for i in range(boxes.shape[0]):
            enclose(edges, offsets[i], offsets[i + 1], sizes[i, 0], boxes, i)
    return np.asarray(boxes)


@cython.cfunc
@cython.nogil
@cython.exceptval(check=False)
def enclose(
    edges: cython.const[longlong][::1],
    start: longlong,
    stop: longlong,
    height: longlong,
    boxes: double[:, ::1],
    row: longlong,
) -> cython.void:
    """Write the smallest box around one mask."""
    i: longlong
    if start == stop:
        boxes[row, 0] = boxes[row, 1] = boxes[row, 2] = boxes[row, 3] = 0
        return
    top: longlong = height
    bottom: longlong = 0
    left: longlong = edges[start] // height
    column: longlong = left * height
    for i in range(start, stop, 2):
        column = _column_start(edges[i], column, height)
        top = min(top, edges[i] - column)
        bottom = max(bottom, edges[i + 1] - column)
    if bottom > height:  # a run goes on into the next column
        top = 0
        bottom = height
    boxes[row, 0] = left
    boxes[row, 1] = top
    boxes[row, 2] = (edges[stop - 1] - 1) // height + 1 - left
    boxes[row, 3] = bottom - top


@cython.cfunc
@cython.inline
@cython.nogil
@cython.exceptval(check=False)
def _column_start(position: longlong, earlier: longlong, height: longlong) -> longlong:
    """The start of a position's column. It is nearly always the earlier one or the next."""
    if position >= earlier + 2 * height:
        return position - position % height
    return earlier + (height if position >= earlier + height else 0)


def shared_pixels(
    edges: Longs,
    offsets: Longs,
    rows: Longs,
    others: Longs,
    other_offsets: Longs,
    other_rows: Longs,
) -> arrays.Rows:
    """The size of the intersection of each pair of masks."""
    result: longlong[::1] = np.empty(rows.shape[0], np.int64)
    pair: longlong
    with cython.nogil:
        for pair in range(rows.shape[0]):
            row: longlong = rows[pair]
            start: longlong = other_offsets[other_rows[pair]]
            stop: longlong = other_offsets[other_rows[pair] + 1]
            result[pair] = in_both(edges, offsets[row], offsets[row + 1], others, start, stop)
    return np.asarray(result)


@cython.cfunc
@cython.nogil
@cython.exceptval(check=False)
def in_both(
    edges: cython.const[longlong][::1],
    i: longlong,
    i_end: longlong,
    others: cython.const[longlong][::1],
    j: longlong,
    j_end: longlong,
) -> longlong:
    """The pixels that two masks share."""
    shared: longlong = 0
    if i == i_end or j == j_end:
        return 0
    start: longlong = max(edges[i], others[j])
    while i < i_end and edges[i + 1] <= start:
        i += 2
    while j < j_end and others[j + 1] <= start:
        j += 2
    while i < i_end and j < j_end:
        stop: longlong = edges[i + 1]
        other_stop: longlong = others[j + 1]
        length: longlong = min(stop, other_stop) - max(edges[i], others[j])
        shared += length if length > 0 else 0
        have_more: bint = i + 2 < i_end and j + 2 < j_end
        if have_more and edges[i + 2] >= other_stop and others[j + 2] >= stop:
            i += 2  # the usual case: both masks go on in the next column
            j += 2
        elif stop <= other_stop:
            i += 2
        else:
            j += 2
    return shared


@cython.cfunc
@cython.inline
@cython.nogil
@cython.exceptval(check=False)
def _combine(
    first: Longs,
    i: longlong,
    i_end: longlong,
    second: Longs,
    j: longlong,
    j_end: longlong,
    inside: longlong,
    out: longlong[::1],
    end: longlong,
) -> longlong:
    """Write a mask made of two, and return its end.

    Bit ``a + 2 * b`` of ``inside`` says whether it holds a pixel, where ``a`` and ``b`` say
    whether the first and the second do.
    """
    beyond: longlong = cython.cast(longlong, 1) << 62
    state: longlong = 0
    while i < i_end or j < j_end:
        one: longlong = first[i] if i < i_end else beyond
        other: longlong = second[j] if j < j_end else beyond
        flipped: longlong = state ^ (one <= other) ^ 2 * (other <= one)
        out[end] = min(one, other)
        end += (inside >> state ^ inside >> flipped) & 1
        i += one <= other
        j += other <= one
        state = flipped
    return end


def merged(
    edges: Longs, offsets: Longs, groups: Longs, intersect: bint
) -> tuple[arrays.Rows, arrays.Rows]:
    """The union or intersection of each group of consecutive masks."""
    out: longlong[::1] = np.empty(edges.shape[0] + 1, np.int64)
    spare: longlong[::1] = np.empty(edges.shape[0] + 1, np.int64)
    ends: longlong[::1] = np.zeros(groups.shape[0], np.int64)
    inside: longlong = 0b1000 if intersect else 0b1110
    group: longlong
    mask: longlong
    i: longlong
    with cython.nogil:
        for group in range(groups.shape[0] - 1):
            start: longlong = ends[group]
            count: longlong = 0
            for mask in range(groups[group], groups[group + 1]):
                first: longlong = offsets[mask]
                stop: longlong = offsets[mask + 1]
                if mask == groups[group]:
                    count = stop - first
                    for i in range(count):
                        out[start + i] = edges[first + i]
                else:
                    count = _combine(
                        out, start, start + count, edges, first, stop, inside, spare, 0
                    )
                    for i in range(count):
                        out[start + i] = spare[i]
            ends[group + 1] = start + count
    return np.asarray(out)[: ends[groups.shape[0] - 1]], np.asarray(ends)


def interiors(
    edges: Longs, offsets: Longs, sizes: Sizes, depths: Longs
) -> tuple[arrays.Rows, arrays.Rows]:
    """Erode each mask by a square of side ``2 * depth + 1``. Outside the image is background.

    Runs shrink within their columns. Then, as moving a mask by its height moves it one column,
    the mask is intersected with moved copies of itself, doubling the width covered each time.
    """
    masks: longlong = offsets.shape[0] - 1
    out: longlong[::1] = np.empty(edges.shape[0] + 2, np.int64)
    work: longlong[::1] = np.empty(0, np.int64)
    ends: longlong[::1] = np.zeros(masks + 1, np.int64)
    mask: longlong = 0
    needed: longlong = 1024
    i: longlong
    while mask < masks:
        work = np.empty(2 * max(needed, work.shape[0]), np.int64)
        if ends[mask] + needed > out.shape[0]:
            out = np.concatenate([out, np.empty(out.shape[0] + needed, np.int64)])
        with cython.nogil:
            while mask < masks:
                count: longlong = _eroded(
                    edges, offsets[mask], offsets[mask + 1], sizes[mask, 0], depths[mask], work
                )
                if count < 0 or ends[mask] + count > out.shape[0]:
                    needed = max(count, needed)
                    break
                for i in range(count):
                    out[ends[mask] + i] = work[i] + depths[mask] * sizes[mask, 0]
                ends[mask + 1] = ends[mask] + count
                mask += 1
    return np.asarray(out)[: ends[masks]], np.asarray(ends)


@cython.cfunc
@cython.nogil
@cython.exceptval(check=False)
def _eroded(
    edges: Longs,
    first: longlong,
    last: longlong,
    height: longlong,
    depth: longlong,
    work: longlong[::1],
) -> longlong:
    """Put the erosion, ``depth`` columns too far left, in ``work``. Return -1 if it is full."""
    half: longlong = work.shape[0] // 2
    count: longlong = 0
    column: longlong = 0
    i: longlong
    for i in range(first, last, 2):
        start: longlong = edges[i]
        while start < edges[i + 1]:
            column = _column_start(start, column, height)
            stop: longlong = min(edges[i + 1], column + height)
            if count + 2 > half:
                return -1
            work[count] = start + depth
            work[count + 1] = stop - depth
            count += 2 * (stop - start > 2 * depth)
            start = stop
    covered: longlong = 1
    while covered <= 2 * depth and count:
        step: longlong = min(covered, 2 * depth + 1 - covered)
        shift: longlong = step * height
        covered += step
        end: longlong = half
        j: longlong = 0
        i = 0
        while i < count and j < count:
            if end + 2 > work.shape[0]:
                return -1
            one: longlong = work[i + 1]
            other: longlong = work[j + 1] - shift
            work[end] = max(work[i], work[j] - shift)
            work[end + 1] = min(one, other)
            end += 2 * (work[end] < work[end + 1])
            if one <= other:
                i += 2
            else:
                j += 2
        count = end - half
        for i in range(count):
            work[i] = work[half + i]
    return count


def differences(
    edges: Longs, offsets: Longs, others: Longs, other_offsets: Longs
) -> tuple[arrays.Rows, arrays.Rows]:
    """Each mask less the other mask in the same row."""
    out: longlong[::1] = np.empty(edges.shape[0] + others.shape[0] + 1, np.int64)
    ends: longlong[::1] = np.zeros(offsets.shape[0], np.int64)
    i: longlong
    with cython.nogil:
        for i in range(offsets.shape[0] - 1):
            start: longlong = other_offsets[i]
            stop: longlong = other_offsets[i + 1]
            ends[i + 1] = _combine(
                edges, offsets[i], offsets[i + 1], others, start, stop, 0b0010, out, ends[i]
            )
    return np.asarray(out)[: ends[offsets.shape[0] - 1]], np.asarray(ends)
