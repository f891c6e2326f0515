"""Resize a map of bytes as each reference does, with its roundings."""

import math

import numpy as np

from snellen.core.arrays import Array, Floats, Rows

ONE = 2048  # OpenCV's weights are whole numbers out of this


def bicubic(values: Array, height: int, width: int) -> Array:
    """MATLAB's ``imresize``. The axis that shrinks most goes first, and each pass gives bytes."""
    if height / values.shape[0] <= width / values.shape[1]:
        values = _cubic_rows(_cubic_rows(values, height).T, width).T
    else:
        values = _cubic_rows(_cubic_rows(values.T, width).T, height)
    return np.ascontiguousarray(values)


def _cubic_rows(values: Array, height: int) -> Array:
    values = np.ascontiguousarray(values)
    rows, weights = _cubic_taps(len(values), height)
    total = np.zeros((height, values.shape[1]))
    for tap in range(rows.shape[1]):
        total += weights[:, tap, None] * values[rows[:, tap]]
    total += 0.5
    return total.clip(0, 255, out=total).astype(np.uint8)


def _cubic_taps(old: int, new: int) -> tuple[Rows, Floats]:
    """The old rows that make each new one, mirrored at the edges, and their weights."""
    scale = new / old
    narrowing = min(scale, 1)  # when shrinking, the kernel widens, which removes aliasing
    centres = np.arange(1, new + 1) / scale + 0.5 * (1 - 1 / scale)  # counted from 1
    places = np.floor(centres - 2 / narrowing)[:, None] + np.arange(math.ceil(4 / narrowing) + 2)
    distances = np.abs(narrowing * (centres[:, None] - places))
    near = 1.5 * distances**3 - 2.5 * distances**2 + 1
    far = -0.5 * distances**3 + 2.5 * distances**2 - 4 * distances + 2
    weights = narrowing * np.select([distances <= 1, distances <= 2], [near, far])
    weights /= weights.sum(axis=1, keepdims=True)
    rows = (places.astype(np.int64) - 1) % (2 * old)
    rows = np.minimum(rows, 2 * old - 1 - rows)
    is_used = weights.any(axis=0)
    return rows[:, is_used], weights[:, is_used]


def bilinear(values: Array, height: int, width: int) -> Array:
    """OpenCV's ``resize``: across and then down, in fixed point, without antialiasing."""
    old_height, old_width = values.shape
    left, right, left_weight, right_weight = _linear_taps(old_width, width, holds_edges=True)
    across = values.take(left, axis=1) * left_weight + values.take(right, axis=1) * right_weight
    across >>= 4
    upper, lower, upper_weight, lower_weight = _linear_taps(old_height, height, holds_edges=False)
    quarters = (across[upper] * upper_weight[:, None]) >> 16
    quarters += (across[lower] * lower_weight[:, None]) >> 16
    return np.asarray((quarters + 2) >> 2).astype(np.uint8)


def _linear_taps(old: int, new: int, *, holds_edges: bool) -> tuple[Rows, Rows, Array, Array]:
    """The two old places around each new one, and their weights.

    Past an edge both places are the same. ``holds_edges`` then gives one of them all the weight.
    """
    centres = ((np.arange(new) + 0.5) * (1 / (new / old)) - 0.5).astype(np.float32)
    if holds_edges:
        centres = centres.clip(0, old - 1)
    before = np.floor(centres)
    fractions = centres - before
    places = before.astype(np.int64)
    return (
        places.clip(0, old - 1),
        (places + 1).clip(0, old - 1),
        np.rint((1 - fractions) * ONE).astype(np.int32),
        np.rint(fractions * ONE).astype(np.int32),
    )


RESIZERS = {"bicubic": bicubic, "bilinear": bilinear}
