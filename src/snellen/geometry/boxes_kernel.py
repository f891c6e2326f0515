"""Check boxes, and find the pairs of them that overlap."""

from typing import Any

import cython
import numpy as np
from cython import bint, double, longlong, uchar

from snellen.core import arrays

Boxes: Any = cython.typedef(cython.const[double][:, ::1])
Doubles: Any = cython.typedef(cython.const[double][::1])
Longs: Any = cython.typedef(cython.const[longlong][::1])


def first_invalid(boxes: Boxes, corners: bint) -> int:
    """The first row with a negative side or a number that is not finite, or -1."""
    row: longlong
    found: longlong = -1
    with cython.nogil:
        for row in range(boxes.shape[0]):
            width: double = boxes[row, 2] - (boxes[row, 0] if corners else 0)
            height: double = boxes[row, 3] - (boxes[row, 1] if corners else 0)
            total: double = boxes[row, 0] + boxes[row, 1] + width * height
            if not (width >= 0 and height >= 0 and total - total == 0):
                found = row
                break
    return found


def overlapping(
    predictions: Longs,
    starts: Longs,
    stops: Longs,
    truths: Longs,
    boxes: Boxes,
    true_boxes: Boxes,
    crowd: cython.const[uchar][::1],
    floor: double,
    extra: double,
    areas: Doubles = None,
    true_areas: Doubles = None,
) -> tuple[arrays.Rows, arrays.Rows, arrays.Floats]:
    """See ``pairs.overlapping_boxes``. The arithmetic is COCO's, to the last bit."""
    bounding: bint = areas is not None
    corners: double[:, ::1] = np.empty((4, truths.shape[0]))
    shared: double[::1] = np.empty(truths.shape[0])
    found: longlong[:, ::1]
    overlaps: double[::1]
    room: longlong = -1
    count: longlong = 2 * predictions.shape[0]
    i: longlong
    j: longlong
    row: longlong
    true_row: longlong
    with cython.nogil:
        for j in range(truths.shape[0]):
            set_corners(true_boxes, truths[j], corners, j)
            corners[2, j] += extra
            corners[3, j] += extra
    if floor <= 0:
        count = np.subtract(stops, starts).sum()
    while count > room:  # a second turn only if the first guess at the count was too low
        room = count
        count = 0
        found = np.empty((2, room), np.int64)
        overlaps = np.empty(room)
        with cython.nogil:
            for i in range(predictions.shape[0]):
                row = predictions[i]
                first: longlong = starts[i]
                last: longlong = stops[i]
                area: double = (boxes[row, 2] + extra) * (boxes[row, 3] + extra)
                if bounding:
                    area = areas[row]
                _intersect(boxes, row, extra, corners, first, last, shared)
                # No union is smaller than the prediction.
                least: double = floor * area * 0.999 if floor > 0 else 0
                for j in range(first, last):
                    inside: double = shared[j]
                    if inside < least:
                        continue
                    true_row = truths[j]
                    true_area: double = true_boxes[true_row, 2] + extra
                    true_area *= true_boxes[true_row, 3] + extra
                    if bounding:
                        true_area = true_areas[true_row]
                        inside = min(inside, area, true_area)
                    overlap: double = ratio(inside, area, true_area, crowd[true_row])
                    if not overlap < floor:
                        if count < room:
                            found[0, count] = row
                            found[1, count] = true_row
                            overlaps[count] = overlap
                        count += 1
    return np.asarray(found)[0, :count], np.asarray(found)[1, :count], np.asarray(overlaps)[:count]


@cython.cfunc
@cython.nogil
@cython.exceptval(check=False)
def set_corners(
    boxes: cython.const[double][:, ::1], row: longlong, corners: double[:, ::1], at: longlong
) -> cython.void:
    """Put one box in a table of lefts, tops, rights and bottoms."""
    corners[0, at] = boxes[row, 0]
    corners[1, at] = boxes[row, 1]
    corners[2, at] = boxes[row, 0] + boxes[row, 2]
    corners[3, at] = boxes[row, 1] + boxes[row, 3]


@cython.cfunc
@cython.nogil
@cython.exceptval(check=False)
def intersect(
    boxes: cython.const[double][:, ::1],
    row: longlong,
    extra: double,
    corners: cython.const[double][:, ::1],
    first: longlong,
    last: longlong,
    shared: double[::1],
) -> cython.void:
    """The area that one box shares with each of a range of others."""
    _intersect(boxes, row, extra, corners, first, last, shared)


@cython.cfunc
@cython.inline
@cython.nogil
@cython.exceptval(check=False)
def _intersect(
    boxes: Boxes,
    row: longlong,
    extra: double,
    corners: Boxes,
    first: longlong,
    last: longlong,
    shared: double[::1],
) -> cython.void:
    """A function that other kernels call cannot be inlined, and a call costs more than a box."""
    left: double = boxes[row, 0]
    top: double = boxes[row, 1]
    right: double = left + boxes[row, 2] + extra
    bottom: double = top + boxes[row, 3] + extra
    j: longlong
    for j in range(first, last):  # free of branches, so that it is vectorised
        width: double = min(right, corners[2, j]) - max(left, corners[0, j])
        height: double = min(bottom, corners[3, j]) - max(top, corners[1, j])
        shared[j] = (width + abs(width)) * (height + abs(height)) * 0.25


@cython.cfunc
@cython.nogil
@cython.exceptval(check=False)
def ratio(shared: double, area: double, true_area: double, crowd: bint) -> double:
    """Intersection over union or, against a crowd, over the prediction's own area."""
    return shared / (area if crowd else area + true_area - shared) if shared > 0 else 0
