"""Boxes around poses, and the terms of their similarity for NumPy to exponentiate."""

from typing import Any

import cython
import numpy as np
from cython import bint, double, longlong

from snellen.core import arrays

Poses: Any = cython.typedef(cython.const[double][:, :, ::1])
Doubles: Any = cython.typedef(cython.const[double][::1])
Longs: Any = cython.typedef(cython.const[longlong][::1])


def pose_boxes(poses: Poses, only_labelled: bint) -> arrays.Floats:
    """The box around each pose's points; zeros if none counts."""
    boxes: double[:, ::1] = np.zeros((poses.shape[0], 4))
    far: double = np.inf
    row: longlong
    k: longlong
    with cython.nogil:
        for row in range(poses.shape[0]):
            left: double = far
            top: double = far
            right: double = -far
            bottom: double = -far
            for k in range(poses.shape[1]):
                if not only_labelled or poses[row, k, 2] > 0:
                    left, right = min(left, poses[row, k, 0]), max(right, poses[row, k, 0])
                    top, bottom = min(top, poses[row, k, 1]), max(bottom, poses[row, k, 1])
            if left <= right:
                boxes[row, 0], boxes[row, 2] = left, right - left
                boxes[row, 1], boxes[row, 3] = top, bottom - top
    return np.asarray(boxes)


def exponents(
    poses: Poses,
    rows: Longs,
    true_poses: Poses,
    true_boxes: cython.const[double][:, ::1],
    true_areas: Doubles,
    true_rows: Longs,
    variances: Doubles,
    floor: double,
) -> tuple[arrays.Rows, arrays.Floats, arrays.Rows]:
    """The pairs that may reach ``floor``, their labelled points' exponents, and their offsets."""
    points: longlong = variances.shape[0]
    kept: longlong[::1] = np.empty(rows.shape[0], np.int64)
    terms: double[::1] = np.empty(rows.shape[0] * points)
    offsets: longlong[::1] = np.zeros(rows.shape[0] + 1, np.int64)
    squares: double[::1] = np.empty(points)
    epsilon: double = np.spacing(1)
    count: longlong = 0
    pair: longlong
    k: longlong
    with cython.nogil:
        for pair in range(rows.shape[0]):
            row: longlong = rows[pair]
            true_row: longlong = true_rows[pair]
            area: double = true_areas[true_row] + epsilon
            labelled: longlong = 0
            near: longlong = 0  # any other point scores below exp(-3), which is below 0.05
            for k in range(points):
                dx: double = poses[row, k, 0] - true_poses[true_row, k, 0]
                dy: double = poses[row, k, 1] - true_poses[true_row, k, 1]
                squares[k] = dx * dx + dy * dy
                labelled += true_poses[true_row, k, 2] > 0
                near += (true_poses[true_row, k, 2] > 0) & (squares[k] <= 6 * area * variances[k])
            if not labelled:
                for k in range(points):
                    dx = _outside(
                        poses[row, k, 0], true_boxes[true_row, 0], true_boxes[true_row, 2]
                    )
                    dy = _outside(
                        poses[row, k, 1], true_boxes[true_row, 1], true_boxes[true_row, 3]
                    )
                    squares[k] = dx * dx + dy * dy
                    near += squares[k] <= 6 * area * variances[k]
            if near < (floor - 0.05) * (labelled if labelled else points):
                continue
            end: longlong = offsets[count]
            for k in range(points):
                if true_poses[true_row, k, 2] > 0 or not labelled:
                    # Underflow would be slow, and change nothing.
                    terms[end] = -min(squares[k] / variances[k] / area / 2, 700.0)
                    end += 1
            kept[count] = pair
            count += 1
            offsets[count] = end
    return (
        np.asarray(kept)[:count],
        np.asarray(terms)[: offsets[count]],
        np.asarray(offsets)[: count + 1],
    )


@cython.cfunc
@cython.inline
@cython.nogil
@cython.exceptval(check=False)
def _outside(value: double, start: double, side: double) -> double:
    """The distance to a box's side, grown by its own length at both ends."""
    before: double = start - side - value
    after: double = value - (start + side * 2)
    return (before + abs(before) + (after + abs(after))) / 2
