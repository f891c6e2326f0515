"""Find the boxes that overlap within each frame, without visiting every pair.

Each axis of a frame is cut into cells. For each cell, one set of bits marks the partners that start
in it or before, and another those that end in it or after. Four such sets give a box's candidates.
"""

from typing import Any

import cython
import numpy as np
from cython import bint, double, longlong, ulonglong

from snellen.core import arrays

Corners: Any = cython.typedef(cython.const[double][:, ::1])
Longs: Any = cython.typedef(cython.const[longlong][::1])

MOST_CELLS = cython.declare(cython.const[longlong], 64)
EPSILON = cython.declare(cython.const[double], 2.220446049250313e-16)
# Times a single bit, a de Bruijn sequence has top six bits that tell which bit that was.
DE_BRUIJN = cython.declare(cython.const[ulonglong], 0x03F79D71B4CB0A89)
BIT_AT = cython.declare(
    cython.int[64], sorted(range(64), key=lambda bit: int(DE_BRUIJN) * 2 ** int(bit) >> 58 & 63)
)


def overlapping_in_frames(
    corners: Corners,
    rows: Longs,
    offsets: Longs,
    partner_corners: Corners,
    partner_rows: Longs,
    partner_offsets: Longs,
    floor: double,
    of_own_area: bint,
) -> tuple[arrays.Rows, arrays.Codes, arrays.Floats]:
    """Where each box's pairs start, and each pair's partner and overlap.

    The overlap is the IoU, or the share of the box's own area. Areas come from corners.
    """
    most: longlong = np.diff(partner_offsets).max(initial=0)
    frame_boxes: double[:, ::1] = np.empty((most, 5))  # the partners' corners and areas
    sets: ulonglong[:, ::1] = np.empty((4, MOST_CELLS * (most // 64 + 1)), np.uint64)
    axes: double[:, ::1] = np.empty((2, 2))  # where each starts, and its cells for each pixel
    starts: longlong[::1] = np.zeros(rows.shape[0] + 1, np.int64)
    partners: cython.int[::1] = np.empty(0, np.int32)
    overlaps: double[::1] = np.empty(0)
    count: longlong = 0
    frame: longlong = 0
    at: longlong
    word: longlong
    while frame < offsets.shape[0] - 1:  # each turn has more room; unused room costs no memory
        room: longlong = max(4 * partners.shape[0], 16 * rows.shape[0] + most)
        count = starts[offsets[frame]]
        partners = _with_room(np.asarray(partners)[:count], room)
        overlaps = _with_room(np.asarray(overlaps)[:count], room)
        is_full: bint = False
        with cython.nogil:
            while frame < offsets.shape[0] - 1 and not is_full:
                first: longlong = partner_offsets[frame]
                size: longlong = partner_offsets[frame + 1] - first
                words: longlong = (size + 63) >> 6
                cells: longlong = min(MOST_CELLS, 2 * size + 1)
                if size and offsets[frame] < offsets[frame + 1]:
                    _gather(partner_corners, partner_rows, first, size, frame_boxes)
                    _mark_cells(frame_boxes, size, 0, cells, axes, sets)
                    _mark_cells(frame_boxes, size, 1, cells, axes, sets)
                for at in range(offsets[frame], offsets[frame + 1]):
                    if count + size > room:
                        is_full = True
                        break
                    left: double = corners[0, rows[at]]
                    top: double = corners[1, rows[at]]
                    right: double = corners[2, rows[at]]
                    bottom: double = corners[3, rows[at]]
                    area: double = (right - left) * (bottom - top)
                    for word in range(words if area > EPSILON else 0):
                        candidates: ulonglong = cython.cast(
                            ulonglong,
                            sets[0, word * cells + _cell(right, axes[0, 0], axes[0, 1], cells)]
                            & sets[1, word * cells + _cell(bottom, axes[1, 0], axes[1, 1], cells)]
                            & sets[2, word * cells + _cell(left, axes[0, 0], axes[0, 1], cells)]
                            & sets[3, word * cells + _cell(top, axes[1, 0], axes[1, 1], cells)],
                        )
                        while candidates:
                            others: ulonglong = candidates & (candidates - 1)
                            bit: longlong = BIT_AT[(candidates ^ others) * DE_BRUIJN >> 58 & 63]
                            candidates = others
                            j: longlong = 64 * word + bit
                            width: double = min(right, frame_boxes[j, 2])
                            width -= max(left, frame_boxes[j, 0])
                            height: double = min(bottom, frame_boxes[j, 3])
                            height -= max(top, frame_boxes[j, 1])
                            shared: double = (width + abs(width)) * (height + abs(height)) * 0.25
                            whole: double = area + frame_boxes[j, 4] - shared
                            overlap: double = shared / (area if of_own_area else whole)
                            partners[count] = first + j
                            overlaps[count] = overlap
                            count += (overlap > 0) & (overlap >= floor)
                    starts[at + 1] = count
                if not is_full:
                    frame += 1
    return np.asarray(starts), np.asarray(partners)[:count], np.asarray(overlaps)[:count]


def _with_room(values: arrays.Array, room: int) -> arrays.Array:
    larger = np.empty(room, values.dtype)
    larger[: len(values)] = values
    return larger


@cython.cfunc
@cython.inline
@cython.nogil
@cython.exceptval(check=False)
def _gather(
    corners: Corners, rows: Longs, first: longlong, size: longlong, boxes: double[:, ::1]
) -> cython.void:
    j: longlong
    side: longlong
    for j in range(size):
        for side in range(4):
            boxes[j, side] = corners[side, rows[first + j]]
        boxes[j, 4] = (boxes[j, 2] - boxes[j, 0]) * (boxes[j, 3] - boxes[j, 1])


@cython.cfunc
@cython.nogil
@cython.exceptval(check=False)
def _mark_cells(
    boxes: double[:, ::1],
    size: longlong,
    axis: longlong,
    cells: longlong,
    axes: double[:, ::1],
    sets: ulonglong[:, ::1],
) -> cython.void:
    """Fill in one axis. A box without area is in no set, and so overlaps nothing."""
    words: longlong = (size + 63) >> 6
    low: double = boxes[0, axis]
    high: double = low
    j: longlong
    cell: longlong
    word: longlong
    for j in range(size):
        low = min(low, boxes[j, axis])
        high = max(high, boxes[j, axis + 2])
    scale: double = cells / max(high - low, EPSILON)
    axes[axis, 0], axes[axis, 1] = low, scale
    for cell in range(words * cells):
        sets[axis, cell] = 0
        sets[axis + 2, cell] = 0
    for j in range(size):
        if boxes[j, 4] > EPSILON:
            bit: ulonglong = cython.cast(ulonglong, 1) << (j & 63)
            sets[axis, (j >> 6) * cells + _cell(boxes[j, axis], low, scale, cells)] |= bit
            sets[axis + 2, (j >> 6) * cells + _cell(boxes[j, axis + 2], low, scale, cells)] |= bit
    for word in range(words):
        started: ulonglong = 0
        unfinished: ulonglong = 0
        for cell in range(cells):
            started |= sets[axis, word * cells + cell]
            sets[axis, word * cells + cell] = started
            unfinished |= sets[axis + 2, (word + 1) * cells - 1 - cell]
            sets[axis + 2, (word + 1) * cells - 1 - cell] = unfinished


@cython.cfunc
@cython.inline
@cython.nogil
@cython.exceptval(check=False)
def _cell(place: double, low: double, scale: double, cells: longlong) -> longlong:
    """It never falls as ``place`` rises, so rounding cannot hide an overlap."""
    last: double = cells - 1
    cell: double = (place - low) * scale
    cell = cell if cell > 0 else 0.0
    return cython.cast(longlong, cell if cell < last else last)
