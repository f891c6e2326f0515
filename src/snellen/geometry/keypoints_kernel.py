"""The terms of object keypoint similarity, for NumPy to exponentiate."""

import cython
import numpy as np
from cython import double, longlong

from snellen.core import arrays

Poses = cython.typedef(cython.const[double][:, :, ::1])
Doubles = cython.typedef(cython.const[double][::1])
Longs = cython.typedef(cython.const[longlong][::1])


def exponents(
    poses: Poses,
    rows: Longs,
    true_poses: Poses,
    true_boxes: cython.const[double][:, ::1],
    true_areas: Doubles,
    true_rows: Longs,
    variances: Doubles,
) -> tuple[arrays.Floats, arrays.Rows]:
    """The exponent for each labelled point of each pair, and how many each pair has."""
    points: longlong = variances.shape[0]
    terms: double[::1] = np.empty(rows.shape[0] * points)
    counts: longlong[::1] = np.empty(rows.shape[0], np.int64)
    epsilon: double = np.spacing(1)
    end: longlong = 0
    pair: longlong
    k: longlong
    with cython.nogil:
        for pair in range(rows.shape[0]):
            row: longlong = rows[pair]
            true_row: longlong = true_rows[pair]
            area: double = true_areas[true_row] + epsilon
            labelled: longlong = 0
            for k in range(points):
                labelled += true_poses[true_row, k, 2] > 0
            counts[pair] = labelled if labelled else points
            for k in range(points):
                dx: double = poses[row, k, 0] - true_poses[true_row, k, 0]
                dy: double = poses[row, k, 1] - true_poses[true_row, k, 1]
                if not labelled:
                    dx = _outside(
                        poses[row, k, 0], true_boxes[true_row, 0], true_boxes[true_row, 2]
                    )
                    dy = _outside(
                        poses[row, k, 1], true_boxes[true_row, 1], true_boxes[true_row, 3]
                    )
                term: double = (dx * dx + dy * dy) / variances[k] / area / 2
                if end < terms.shape[0]:
                    terms[end] = -min(term, 700.0)  # underflow is slow, and changes nothing
                end += (true_poses[true_row, k, 2] > 0) | (labelled == 0)
    return np.asarray(terms)[:end], np.asarray(counts)


@cython.cfunc
@cython.inline
@cython.nogil
def _outside(value: double, start: double, side: double) -> double:
    """The distance to a box's side, grown by its own length at both ends."""
    return max(start - side - value, 0.0) + max(value - (start + side * 2), 0.0)
