"""Order predictions by score, and find the true objects that each may match."""

from typing import Any

import cython
import numpy as np
from cython import bint, longlong, ulonglong

from snellen.core import arrays

Longs: Any = cython.typedef(cython.const[longlong][::1])
Ints: Any = cython.typedef(cython.const[cython.int][::1])

FEW = cython.declare(cython.const[longlong], 24)  # are sorted by insertion
MOST_BITS = cython.declare(cython.const[longlong], 12)  # are distributed at once


def sort_by_score(scores: arrays.Floats, rows: longlong[::1], offsets: Longs) -> None:
    """Sort each group of ``rows`` in place by falling score. Ties keep their order."""
    groups: longlong = offsets.shape[0] - 1
    longest: longlong = 0
    group: longlong
    for group in range(groups):
        longest = max(longest, offsets[group + 1] - offsets[group])
    bits: Longs = scores.view(np.int64)
    items: longlong[:, ::1] = np.empty((2 * longest, 2), np.int64)  # key and row, then spare room
    counts: longlong[::1] = np.empty(min(4 * longest, 1 << MOST_BITS) * 17, np.int64)
    magnitude: longlong = 0x7FFFFFFFFFFFFFFF
    i: longlong
    with cython.nogil:
        for group in range(groups):
            start: longlong = offsets[group]
            length: longlong = offsets[group + 1] - start
            in_order: bint = True
            for i in range(length):
                key: longlong = bits[rows[start + i]]
                items[i, 0] = key & magnitude if key < 0 else -key  # rises as the score falls
                items[i, 1] = rows[start + i]
                in_order &= i == 0 or items[i - 1, 0] <= items[i, 0]
            if not in_order:
                _distribute(items, 0, length, counts, 0)
                _insertion_sort(items, length)
                for i in range(length):
                    rows[start + i] = items[i, 1]


@cython.cfunc
@cython.inline
@cython.nogil
@cython.exceptval(check=False)
def _bucket(key: longlong, lowest: longlong, shift: longlong) -> longlong:
    return (cython.cast(ulonglong, key) - cython.cast(ulonglong, lowest)) >> shift


@cython.cfunc
@cython.nogil
@cython.exceptval(check=False)
def _distribute(
    items: longlong[:, ::1], start: longlong, stop: longlong, counts: longlong[::1], base: longlong
) -> cython.void:
    """Radix sort from the top, until no item is more than a few places from its own."""
    spare: longlong = items.shape[0] // 2
    lowest: longlong = items[start, 0]
    highest: longlong = lowest
    i: longlong
    if stop - start <= FEW:
        return
    for i in range(start, stop):
        lowest = min(lowest, items[i, 0])
        highest = max(highest, items[i, 0])
    if lowest == highest:
        return
    most: longlong = min(2 * (stop - start), 1 << MOST_BITS) - 1
    shift: longlong = 0
    while not 0 <= _bucket(highest, lowest, shift) < most:
        shift += 1
    buckets: longlong = _bucket(highest, lowest, shift) + 1
    for i in range(buckets + 1):
        counts[base + i] = 0
    for i in range(start, stop):
        counts[base + 1 + _bucket(items[i, 0], lowest, shift)] += 1
        items[spare + i, 0] = items[i, 0]
        items[spare + i, 1] = items[i, 1]
    counts[base] = start
    for i in range(buckets):
        counts[base + i + 1] += counts[base + i]
    for i in range(spare + start, spare + stop):
        slot: longlong = base + _bucket(items[i, 0], lowest, shift)
        items[counts[slot], 0] = items[i, 0]
        items[counts[slot], 1] = items[i, 1]
        counts[slot] += 1
    for i in range(buckets):
        if counts[base + i] - start > FEW:
            _distribute(items, start, counts[base + i], counts, base + buckets + 1)
        start = counts[base + i]


@cython.cfunc
@cython.nogil
@cython.exceptval(check=False)
def _insertion_sort(items: longlong[:, ::1], length: longlong) -> cython.void:
    i: longlong
    for i in range(1, length):
        key: longlong = items[i, 0]
        row: longlong = items[i, 1]
        at: longlong = i
        while at and items[at - 1, 0] > key:
            items[at, 0] = items[at - 1, 0]
            items[at, 1] = items[at - 1, 1]
            at -= 1
        items[at, 0] = key
        items[at, 1] = row


def rank_and_pair(
    rows: Longs,
    offsets: Longs,
    labels: Ints,
    true_labels: Ints,
    true_offsets: Longs,
    classes: longlong,
    cap: longlong,
    ranks: cython.int[::1],
) -> tuple[arrays.Rows, arrays.Rows, arrays.Rows]:
    """Fill in each prediction's rank among those of its image and class.

    ``rows`` are grouped by image and sorted by score. ``true_labels`` are grouped by image and
    sorted. Returns the rows within the cap whose image has objects of their class, and the start
    and stop of those objects in ``true_labels``.
    """
    images: longlong = offsets.shape[0] - 1
    found: longlong[:, ::1] = np.empty((3, offsets[images] - offsets[0]), np.int64)
    cells: longlong[:, ::1] = np.zeros((classes, 3), np.int64)  # seen so far, start, stop
    count: longlong = 0
    image: longlong
    label: longlong
    i: longlong
    with cython.nogil:
        for image in range(images):
            for i in range(true_offsets[image], true_offsets[image + 1]):
                label = true_labels[i]
                if cells[label, 2] == 0:
                    cells[label, 1] = i
                cells[label, 2] = i + 1
            for i in range(offsets[image], offsets[image + 1]):
                label = labels[rows[i]]
                rank: longlong = cells[label, 0]
                cells[label, 0] = rank + 1
                ranks[rows[i]] = rank
                found[0, count] = rows[i]
                found[1, count] = cells[label, 1]
                found[2, count] = cells[label, 2]
                count += (rank < cap) & (cells[label, 2] > 0)
            for i in range(offsets[image], offsets[image + 1]):
                cells[labels[rows[i]], 0] = 0
            for i in range(true_offsets[image], true_offsets[image + 1]):
                cells[true_labels[i], 2] = 0
    predictions, starts, stops = np.asarray(found)[:, :count]
    return predictions, starts, stops
