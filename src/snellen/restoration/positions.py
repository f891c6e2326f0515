"""A digest of where each true pixel lies, whatever the image's type and layout in memory.

It is a sum of the values, each times a weight for its place, modulo 2**32. Such a sum is exact
in any order, so the kernel takes it in the pass that finds the squared errors.
"""

import functools

import numpy as np

from snellen.core.arrays import Array

BLOCK = 2048  # pixels, after which the weights repeat with another factor
LEVELS = 65535  # about as many steps from black to white are told apart in floats
SPREADER = np.uint64(0x9E3779B97F4A7C15)  # multiplying by it carries low bits into high ones


@functools.cache
def position_weights(step: int) -> Array:
    """A block's odd weights: a row for each of three channels, or one row if ``step`` is 3."""
    mixed = np.arange(1, 3 * BLOCK + 1, dtype=np.uint64)
    for _ in range(3):
        mixed *= SPREADER
        mixed ^= mixed >> np.uint64(29)
    interleaved = (mixed >> np.uint64(48)).astype(np.int16) | np.int16(1)
    if step == 3:
        return interleaved[None]
    return np.ascontiguousarray(interleaved.reshape(BLOCK, 3).T)


def level_scale(data_range: float) -> int:
    """What values are multiplied by before they are cut to whole numbers.

    It is odd, so that it loses nothing of integers modulo 2**32.
    """
    return int(LEVELS / data_range) | 1
