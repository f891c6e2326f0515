"""Open Images' rules: verified classes, and matching with group-of boxes."""

from typing import Any

import cython
import numpy as np
from cython import double, longlong, uchar, ulonglong

from snellen.core import arrays

Longs: Any = cython.typedef(cython.const[longlong][::1])
Ints: Any = cython.typedef(cython.const[cython.int][::1])
Doubles: Any = cython.typedef(cython.const[double][::1])
Words: Any = cython.typedef(cython.const[ulonglong][:, ::1])

# Two groups that both hold all of a prediction tie, even if rounding says otherwise.
ROUNDING = cython.declare(cython.const[double], 1e-10)


def listed_rows(
    images: Ints, labels: Ints, code_of_label: Ints, codes: Ints, offsets: Longs
) -> arrays.Rows:
    """The rows whose label's code is among their image's ``codes``, which rise in each image."""
    found: longlong[::1] = np.empty(images.shape[0], np.int64)
    count: longlong = 0
    row: longlong
    with cython.nogil:
        for row in range(images.shape[0]):
            wanted: cython.int = code_of_label[labels[row]]
            low: longlong = offsets[images[row]]
            length: longlong = offsets[images[row] + 1] - low
            if length == 0:
                continue
            while length > 1:
                half: longlong = length >> 1
                low += half if codes[low + half] <= wanted else 0
                length -= half
            if codes[low] == wanted:
                found[count] = row
                count += 1
    return np.asarray(found)[:count]


def match_with_groups(
    predictions: Longs,
    truths: Longs,
    overlaps: Doubles,
    thresholds: Doubles,
    of_threshold: Words,
    counted: Words,
    is_group: cython.const[uchar][::1],
    taken: ulonglong[:, ::1],
    true: ulonglong[:, ::1],
    false: ulonglong[:, ::1],
) -> arrays.Array:
    """As ``greedy_kernel.match``, where the overlap with a group is the prediction's share in it.

    A prediction tries only its best ordinary object. Failing that, it joins its best group: the
    first to do so finds the group, and later ones are left out.
    """
    pairs: longlong = predictions.shape[0]
    matched: ulonglong[:, ::1] = np.zeros((pairs, counted.shape[1]), np.uint64)
    pair: longlong = 0
    word: longlong
    won: ulonglong
    with cython.nogil:
        while pair < pairs:
            row: longlong = predictions[pair]
            single: longlong = -1
            group: longlong = -1
            while pair < pairs and predictions[pair] == row:
                if is_group[truths[pair]]:
                    if group < 0 or overlaps[pair] > overlaps[group] + ROUNDING:
                        group = pair
                elif single < 0 or overlaps[pair] > overlaps[single]:
                    single = pair
                pair += 1
            for word in range(counted.shape[1]):
                settled: ulonglong = 0
                if single >= 0:
                    won = _reached(overlaps[single], thresholds, of_threshold, word)
                    won &= ~taken[truths[single], word]
                    taken[truths[single], word] |= won
                    matched[single, word] = won
                    true[row, word] = won & counted[truths[single], word]
                    settled = won
                if group >= 0:
                    inside: ulonglong = _reached(overlaps[group], thresholds, of_threshold, word)
                    won = inside & ~(taken[truths[group], word] | settled)
                    taken[truths[group], word] |= won
                    matched[group, word] = won
                    true[row, word] |= won & counted[truths[group], word]
                    settled |= inside
                false[row, word] ^= false[row, word] & settled
    return np.asarray(matched)


@cython.cfunc
@cython.inline
@cython.nogil
@cython.exceptval(check=False)
def _reached(
    overlap: double, thresholds: Doubles, of_threshold: Words, word: longlong
) -> ulonglong:
    """The lanes whose threshold an overlap reaches."""
    lanes: ulonglong = 0
    i: longlong
    for i in range(thresholds.shape[0]):
        if overlap >= thresholds[i]:
            lanes |= of_threshold[i, word]
    return lanes
