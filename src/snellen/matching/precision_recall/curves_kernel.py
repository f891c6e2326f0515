"""Precision and recall of each class, in up to 64 lanes at once (see ``lanes.Lanes``)."""

from typing import Any

import cython
import numpy as np
from cython import bint, double, longlong, ulonglong

Longs: Any = cython.typedef(cython.const[longlong][::1])
Doubles: Any = cython.typedef(cython.const[double][::1])
Words: Any = cython.typedef(cython.const[ulonglong][:, ::1])

# Adding SPREAD[byte] to a word counts each of the byte's bits in a byte of its own.
SPREAD = cython.declare(
    ulonglong[256], [sum((n >> bit & 1) << 8 * bit for bit in range(8)) for n in range(256)]
)
# The top six bits of a lone bit times this de Bruijn sequence tell which bit it is.
SEQUENCE = cython.declare(cython.const[ulonglong], 0x03F79D71B4CB0A89)
_WINDOWS = [(int(SEQUENCE) << bit) >> 58 & 63 for bit in range(64)]
POSITION = cython.declare(longlong[64], [_WINDOWS.index(window) for window in range(64)])


@cython.final
@cython.cclass
class Tracer:
    """Follows one class's predictions down the ranking, and notes the misses before each hit."""

    scores: Doubles
    ranks: cython.const[cython.int][::1]
    true: Words
    false: Words
    points: Doubles
    caps: Longs
    word: longlong
    lanes: longlong
    wanted: ulonglong
    exact_area: bint
    trapezoids: bint
    tail: bint
    with_cutoffs: bint

    first_slots: longlong[::1]  # hit h of a lane is noted at its first slot plus h
    earlier_misses: cython.int[::1]  # by slot
    hit_rows: longlong[::1]  # by slot, if cutoffs are wanted
    hits: longlong[::1]
    capped_hits: longlong[:, ::1]  # by the first cap that admits them, and lane
    misses: longlong[::1]
    recent_misses: ulonglong[::1]  # a byte for each lane
    fetched_rows: longlong[::1]  # up to 255, which is all that a byte can count
    fetched: ulonglong[:, ::1]  # their true and false lanes
    needed: longlong[::1]  # the hits that reach each recall point

    def __init__(
        self,
        scores: Doubles,
        ranks: cython.const[cython.int][::1],
        true: Words,
        false: Words,
        points: Doubles,
        caps: Longs,
        word: longlong,
        wanted: ulonglong,
        curve: str,
    ) -> None:
        self.exact_area = curve == "area"
        self.trapezoids = curve in ("trapezoid", "with-tail")
        self.tail = curve == "with-tail"
        self.scores, self.ranks, self.true, self.false = scores, ranks, true, false
        self.points, self.caps, self.word, self.wanted = points, caps, word, wanted
        self.lanes = int(wanted).bit_length()
        self.hits = np.empty(64, np.int64)
        self.capped_hits = np.empty((caps.shape[0], 64), np.int64)
        self.misses = np.empty(64, np.int64)
        self.recent_misses = np.empty(8, np.uint64)
        self.fetched_rows = np.empty(256, np.int64)
        self.fetched = np.empty((2, 256), np.uint64)
        self.needed = np.empty(points.shape[0], np.int64)

    def trace(
        self,
        rows: Longs,
        offsets: Longs,
        objects: cython.const[longlong][:, ::1],
        average: double[:, ::1],
        recall: double[:, :, :],
        curves: double[:, :, :] = None,
        cutoffs: double[:, :, :] = None,
    ) -> None:
        """Fill in results for classes whose ``rows`` are sorted by score, at the last cap.

        All are indexed by class and lane. ``recall`` then goes by cap; ``curves`` and the scores
        at which they are read, ``cutoffs``, by recall point. Lanes without objects are untouched.
        """
        with_curves: bint = curves is not None
        self.with_cutoffs = cutoffs is not None
        base: longlong = 64 * self.word
        most_hits: longlong = self._reserve_slots(objects)
        precision: double[::1] = np.empty(most_hits + 1)  # of one lane, by hit
        epsilon: double = 2.220446049250313e-16
        k: longlong
        bit: longlong
        i: longlong
        with cython.nogil:
            for k in range(offsets.shape[0] - 1):
                best: longlong = self._follow(rows, offsets[k], offsets[k + 1])
                total: longlong = 0
                for bit in range(self.lanes):
                    lane: longlong = base + bit
                    if objects[k, lane] == 0 or not self.wanted >> bit & 1:
                        continue
                    if objects[k, lane] != total:
                        total = objects[k, lane]
                        self._find_needed(total)
                    hits: longlong = 0
                    for i in range(self.caps.shape[0]):
                        hits += self.capped_hits[i, bit]
                        recall[k, lane, i] = hits / cython.cast(double, total)
                    first: longlong = self.first_slots[bit]
                    highest: double = 0
                    for i in range(hits, 0, -1):
                        highest = max(highest, i / (i + self.earlier_misses[first + i] + epsilon))
                        precision[i] = highest
                    precision[0] = highest
                    if self.with_cutoffs:
                        self.hit_rows[first] = best
                    area: double = 0
                    for i in range(self.points.shape[0]):
                        hit: longlong = self.needed[i]
                        value: double = precision[hit] if hit <= hits else 0
                        if self.tail and hit > hits > 0 and self.points[i] < 1:
                            value = hits / cython.cast(double, hits + self.misses[bit])
                            value *= (1 - self.points[i]) / (1 - hits / cython.cast(double, total))
                        is_end: bint = i == 0 or i == self.points.shape[0] - 1
                        area += value / 2 if self.trapezoids and is_end else value
                        if with_curves:
                            curves[k, lane, i] = value
                        if self.with_cutoffs:
                            reached: bint = hit <= hits and best >= 0
                            cutoffs[k, lane, i] = (
                                self.scores[self.hit_rows[first + hit]] if reached else 0
                            )
                    average[k, lane] = area / (self.points.shape[0] - self.trapezoids)
                    if self.exact_area:
                        area = 0
                        for i in range(1, hits + 1):
                            area += precision[i]
                        average[k, lane] = area / total

    def _reserve_slots(self, objects: cython.const[longlong][:, ::1]) -> int:
        """Give each lane room for as many hits as any class has objects there; return the most."""
        most_of_all: longlong = 0
        k: longlong
        bit: longlong
        self.first_slots = np.zeros(self.lanes + 1, np.int64)
        for bit in range(self.lanes):
            most: longlong = 0
            for k in range(objects.shape[0]):
                most = max(most, objects[k, 64 * self.word + bit])
            self.first_slots[bit + 1] = self.first_slots[bit] + most + 1
            most_of_all = max(most_of_all, most)
        slots: longlong = self.first_slots[self.lanes]
        self.earlier_misses = np.empty(slots, np.int32)
        self.hit_rows = np.empty(slots if self.with_cutoffs else 0, np.int64)
        return most_of_all

    @cython.cfunc
    @cython.nogil
    @cython.exceptval(check=False)
    def _follow(self, rows: Longs, start: longlong, stop: longlong) -> longlong:
        """Note every hit, and return the best-ranked row within the cap, or -1."""
        cap: longlong = self.caps[self.caps.shape[0] - 1]
        octets: longlong = (self.lanes + 7) // 8
        best: longlong = -1
        i: longlong
        j: longlong
        for j in range(64):
            self.hits[j] = self.misses[j] = 0
            for i in range(self.caps.shape[0]):
                self.capped_hits[i, j] = 0
        while start < stop:
            # Fetch first, without branches, so that the scattered reads overlap.
            count: longlong = 0
            for i in range(start, min(start + 255, stop)):
                self.fetched_rows[count] = rows[i]
                self.fetched[0, count] = self.true[rows[i], self.word] & self.wanted
                self.fetched[1, count] = self.false[rows[i], self.word]
                count += self.ranks[rows[i]] < cap
            start += 255
            if best < 0 and count:
                best = self.fetched_rows[0]
            for j in range(octets):
                self.recent_misses[j] = 0
            for i in range(count):
                if self.fetched[0, i]:
                    self._note_hit(self.fetched_rows[i], self.fetched[0, i])
                lanes: ulonglong = self.fetched[1, i]
                for j in range(octets):
                    self.recent_misses[j] += SPREAD[lanes & 255]
                    lanes >>= 8
            for j in range(self.lanes):
                self.misses[j] = self._misses(j)
        return best

    @cython.cfunc
    @cython.inline
    @cython.nogil
    @cython.exceptval(check=False)
    def _note_hit(self, row: longlong, lanes: ulonglong) -> cython.void:
        level: longlong = 0
        while self.ranks[row] >= self.caps[level]:
            level += 1
        while lanes:
            rest: ulonglong = lanes & (lanes - 1)
            bit: longlong = POSITION[(cython.cast(ulonglong, lanes ^ rest) * SEQUENCE) >> 58 & 63]
            lanes = rest
            slot: longlong = self.first_slots[bit] + self.hits[bit] + 1
            if slot < self.first_slots[bit + 1]:  # only hand-made records have too many hits
                self.hits[bit] += 1
                self.capped_hits[level, bit] += 1
                self.earlier_misses[slot] = self._misses(bit)
                if self.with_cutoffs:
                    self.hit_rows[slot] = row

    @cython.cfunc
    @cython.inline
    @cython.nogil
    @cython.exceptval(check=False)
    def _misses(self, bit: longlong) -> longlong:
        recent: ulonglong = self.recent_misses[bit >> 3]
        return self.misses[bit] + cython.cast(longlong, recent >> 8 * (bit & 7) & 255)

    @cython.cfunc
    @cython.nogil
    @cython.exceptval(check=False)
    def _find_needed(self, objects: longlong) -> cython.void:
        """Compare recall with each point as doubles, since some points lie just above a decimal."""
        total: double = objects
        i: longlong
        for i in range(self.points.shape[0]):
            hits: longlong = cython.cast(longlong, min(max(self.points[i], 0.0), 2.0) * total)
            if self.trapezoids:  # interpolation reads the last of the ranks that share a recall
                hits += hits / total <= self.points[i]
            hits += hits / total < self.points[i] or (
                self.trapezoids and hits / total == self.points[i]
            )
            self.needed[i] = hits
