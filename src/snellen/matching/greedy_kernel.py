"""Greedy matching of predictions to objects, in all lanes at once (see ``lanes.Lanes``)."""

from typing import Any

import cython
import numpy as np
from cython import bint, double, longlong, uchar, ulonglong

from snellen.core import arrays

Longs: Any = cython.typedef(cython.const[longlong][::1])
Doubles: Any = cython.typedef(cython.const[double][::1])
Words: Any = cython.typedef(cython.const[ulonglong][:, ::1])


def lanes_within(
    areas: Doubles, bands: cython.const[double][:, ::1], of_band: Words
) -> arrays.Array:
    """See ``Lanes.within``."""
    result: ulonglong[:, ::1] = np.empty((areas.shape[0], of_band.shape[1]), np.uint64)
    word: longlong
    row: longlong
    band: longlong
    with cython.nogil:
        for word in range(of_band.shape[1]):
            for row in range(areas.shape[0]):
                lanes: ulonglong = 0
                for band in range(bands.shape[0]):
                    inside: bint = (bands[band, 0] <= areas[row]) & (areas[row] <= bands[band, 1])
                    lanes |= of_band[band, word] * cython.cast(ulonglong, inside)
                result[row, word] = lanes
    return np.asarray(result)


def match(
    predictions: Longs,
    truths: Longs,
    overlaps: Doubles,
    thresholds: Doubles,
    of_threshold: Words,
    counted: Words,
    reusable: cython.const[uchar][::1],
    taken: ulonglong[:, ::1],
    true: ulonglong[:, ::1],
    false: ulonglong[:, ::1],
    second_choice: bint = True,
    later_wins: bint = True,
) -> arrays.Array:
    """Let each prediction in turn take an object, and return the lanes in which each pair matched.

    The pairs come in score order. A prediction takes the free, counted object that it overlaps
    most; failing that, one that is not counted. Without a ``second_choice`` it tries only the
    object that it overlaps most of all. Where it takes any, it leaves
    ``false``, and where it takes a counted one it enters ``true``.
    """
    pairs: longlong = predictions.shape[0]
    matched: ulonglong[:, ::1] = np.zeros((pairs, counted.shape[1]), np.uint64)
    order: longlong[::1] = np.empty(pairs, np.int64)
    reach: ulonglong[::1] = np.empty(pairs, np.uint64)
    start: longlong = 0
    word: longlong
    turn: longlong
    i: longlong
    t: longlong
    with cython.nogil:
        while start < pairs:
            row: longlong = predictions[start]
            stop: longlong = start
            while stop < pairs and predictions[stop] == row:
                stop += 1
            _best_first(overlaps, start, stop, order, later_wins)
            for word in range(counted.shape[1]):
                for i in range(start, stop):
                    lanes: ulonglong = 0
                    for t in range(thresholds.shape[0]):
                        lanes |= of_threshold[t, word] * cython.cast(
                            ulonglong, overlaps[i] >= thresholds[t]
                        )
                    reach[i] = lanes
                settled: ulonglong = 0
                for turn in range(2):
                    for i in range(stop - start if second_choice else 1):
                        pair: longlong = order[i]
                        truth: longlong = truths[pair]
                        won: ulonglong = reach[pair] & ~(taken[truth, word] | settled)
                        won &= ~counted[truth, word] if turn else counted[truth, word]
                        settled |= won
                        matched[pair, word] |= won
                        if not reusable[truth]:
                            taken[truth, word] |= won
                    if turn == 0:
                        true[row, word] = settled
                false[row, word] &= ~settled
            start = stop
    return np.asarray(matched)


@cython.cfunc
@cython.inline
@cython.nogil
@cython.exceptval(check=False)
def _best_first(
    overlaps: Doubles, start: longlong, stop: longlong, order: longlong[::1], later_wins: bint
) -> cython.void:
    """Shell sort of one prediction's pairs by falling overlap."""
    gap: longlong = 1
    i: longlong
    for i in range(stop - start):
        order[i] = stop - 1 - i if later_wins else start + i
    while 9 * gap < stop - start:
        gap = 3 * gap + 1
    while gap:
        for i in range(gap, stop - start):
            pair: longlong = order[i]
            at: longlong = i
            while at >= gap and (
                overlaps[order[at - gap]] < overlaps[pair]
                or (
                    overlaps[order[at - gap]] == overlaps[pair]
                    and (order[at - gap] < pair) == later_wins
                )
            ):
                order[at] = order[at - gap]
                at -= gap
            order[at] = pair
        gap //= 3
