"""Optimal localisation-recall-precision error: Oksuz and others (2021), arXiv:2011.10772."""

from typing import Any

import cython
from cython import double, longlong, ulonglong

Longs: Any = cython.typedef(cython.const[longlong][::1])
Doubles: Any = cython.typedef(cython.const[double][::1])
Words: Any = cython.typedef(cython.const[ulonglong][:, ::1])


def find_optimal_lrp(
    rows: Longs,
    offsets: Longs,
    objects: Longs,
    ranks: cython.const[cython.int][::1],
    true: Words,
    false: Words,
    overlaps: Doubles,
    lane: longlong,
    threshold: double,
    cap: longlong,
    errors: double[:, ::1],
) -> None:
    """Fill in each class's oLRP and its three parts. Undefined ones are left untouched.

    ``rows`` are grouped by class and sorted by score. ``objects`` counts each class's objects.
    """
    word: longlong = lane // 64
    bit: ulonglong = cython.cast(ulonglong, 1) << (lane % 64)
    label: longlong
    i: longlong
    with cython.nogil:
        for label in range(offsets.shape[0] - 1):
            total: double = objects[label]
            if total == 0:
                continue
            hits: double = 0
            misses: double = 0
            overlap_sum: double = 0
            best: double = 2  # above any error
            best_hits: double = 0
            best_misses: double = 0
            best_overlap_sum: double = 0
            for i in range(offsets[label], offsets[label + 1]):
                row: longlong = rows[i]
                if ranks[row] >= cap:
                    continue
                if true[row, word] & bit:
                    hits += 1
                    overlap_sum += overlaps[row]
                elif false[row, word] & bit:
                    misses += 1
                error: double = (hits - overlap_sum) / (1 - threshold) + misses + (total - hits)
                error /= total + misses
                if error < best:
                    best = error
                    best_hits = hits
                    best_misses = misses
                    best_overlap_sum = overlap_sum
            errors[label, 0] = best if hits > 0 else 1
            if best_hits > 0:
                errors[label, 1] = (best_hits - best_overlap_sum) / best_hits
            if hits > 0 and best_hits + best_misses > 0:
                errors[label, 2] = best_misses / (best_hits + best_misses)
            errors[label, 3] = (total - best_hits) / total
