"""Each pixel's best channel, in one read of the scores."""

from typing import Any

import cython
import numpy as np
from cython import bint, longlong

from snellen.core import arrays

Score: Any = cython.fused_type(cython.float, cython.double)
TILE = cython.declare(longlong, 1 << 15)  # pixels, whose best scores so far stay in cache


def best_of_planes(scores: cython.const[Score][:, ::1]) -> arrays.Array | None:
    """For channels x pixels, with at most 65,536 channels. A tie goes to the first; NaN gives None.

    Four channels are read together, since memory delivers several streams faster than one.
    """
    label_array = np.empty(scores.shape[1], np.uint16)
    labels: cython.ushort[::1] = label_array
    room: longlong = min(TILE, scores.shape[1])
    lowest: Score = -np.inf
    best: Score[::1] = np.empty(room, np.float32 if scores.itemsize == 4 else np.float64)
    best_channel: cython.int[::1] = np.empty(room, np.int32)
    last: cython.int = scores.shape[0] - 1
    has_nan: bint = False
    tile: longlong
    group: cython.int
    offset: cython.int
    x: longlong
    with cython.nogil:
        for tile in range((scores.shape[1] + TILE - 1) // TILE):
            start: longlong = tile * TILE
            size: longlong = min(TILE, scores.shape[1] - start)
            for x in range(size):
                best[x], best_channel[x] = lowest, 0
            for group in range(last // 4 + 1):
                for x in range(size):
                    top: Score = best[x]
                    top_channel: cython.int = best_channel[x]
                    for offset in range(4):
                        channel: cython.int = min(4 * group + offset, last)
                        score: Score = scores[channel, start + x]
                        has_nan |= score != score
                        top_channel = channel if score > top else top_channel
                        top = score if score > top else top
                    best[x], best_channel[x] = top, top_channel
            for x in range(size):
                labels[start + x] = best_channel[x]
    return None if has_nan else label_array


def best_of_pixels(scores: cython.const[Score][:, ::1]) -> arrays.Array | None:
    """The same for pixels x channels."""
    label_array = np.empty(scores.shape[0], np.uint16)
    labels: cython.ushort[::1] = label_array
    has_nan: bint = False
    pixel: longlong
    channel: cython.int
    with cython.nogil:
        for pixel in range(scores.shape[0]):
            top: Score = scores[pixel, 0]
            top_channel: cython.int = 0
            for channel in range(scores.shape[1]):
                score: Score = scores[pixel, channel]
                has_nan |= score != score
                top_channel += (channel - top_channel) & -cython.cast(cython.int, score > top)
                top = score if score > top else top
            labels[pixel] = top_channel
    return None if has_nan else label_array
