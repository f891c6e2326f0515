"""Average precision and recall on many subsets of the images at once.

Each inner loop runs over the subsets, so the compiler makes it a few vector instructions, and the
ranking is read once for all of them. ``subsets.py`` describes the columns.

Precisions are in single precision, so AP is within 1e-7 of the exact value. Only the spread of
these values is used, and every reported estimate comes from ``curves_kernel``.
"""

from typing import Any

import cython
import numpy as np
from cython import double, longlong, uchar

Int: Any = cython.typedef(cython.int)
Ints: Any = cython.typedef(cython.const[cython.int][::1])
Longs: Any = cython.typedef(cython.const[longlong][::1])
Doubles: Any = cython.typedef(cython.const[double][::1])
Bytes: Any = cython.typedef(cython.const[uchar][:, ::1])

SUBSETS = cython.declare(cython.const[Int], 64)  # the arrays below have this length too
HIT = cython.declare(cython.const[uchar], 1)
FALSE = cython.declare(cython.const[uchar], 2)


@cython.final
@cython.cclass
class SubsetTracer:
    """Follows one size band's ranking. ``kept`` is 1 where an image is in a subset, and else 0."""

    kept: Bytes  # by image and subset
    true_images: Ints
    true_offsets: Longs
    clutter_images: Ints
    clutter_offsets: Longs
    images: Ints
    offsets: Longs
    clutter_ends: Longs
    cap_levels: Ints
    outcomes: Bytes
    points: Doubles
    point_weights: Doubles

    # Of the class in hand. The last axis is the subset.
    objects: Int[::1]
    clutter_before: Int[:, ::1]  # by contested prediction
    hit_weights: cython.float[::1]  # of the recall points that hit number n reaches; flattened
    capped_hits: Int[:, ::1]  # at one threshold, by the first cap that admits them
    sums: double[::1]  # of the weighted precisions at that threshold

    def __init__(self, kept: Bytes, band: Any, points: Doubles, point_weights: Doubles) -> None:
        self.kept, self.points, self.point_weights = kept, points, point_weights
        self.true_images, self.true_offsets = band.true_images, band.true_offsets
        self.clutter_images, self.clutter_offsets = band.clutter_images, band.clutter_offsets
        self.images, self.offsets, self.clutter_ends = band.images, band.offsets, band.clutter_ends
        self.cap_levels, self.outcomes = band.cap_levels, band.outcomes
        most_objects = np.diff(band.true_offsets).max(initial=0)
        self.capped_hits = np.zeros((band.cap_count, SUBSETS), np.int32)
        self.sums = np.empty(SUBSETS)
        self.objects = np.empty(SUBSETS, np.int32)
        self.clutter_before = np.empty((np.diff(band.offsets).max(initial=0), SUBSETS), np.int32)
        self.hit_weights = np.empty((most_objects + 1) * SUBSETS, np.float32)

    def trace(self, average: double[:, :, ::1], recall: double[:, :, :, ::1]) -> None:
        """Fill in AP by class, threshold and subset, and recall by those with the cap third.

        Both are NaN in a subset without objects of the class.
        """
        all_weights: double = np.sum(self.point_weights)  # 0 for the exact area
        nan: double = np.nan
        objects = cython.declare(double[64])
        hits = cython.declare(cython.int[64])
        k: longlong
        threshold: longlong
        level: longlong
        s: Int
        with cython.nogil:
            for k in range(average.shape[0]):
                self._count_objects(k)
                self._weigh_hits()
                self._count_clutter(k)
                for s in range(SUBSETS):
                    objects[s] = self.objects[s] if self.objects[s] else nan
                for threshold in range(average.shape[1]):
                    self._follow(k, threshold)
                    for s in range(SUBSETS):
                        hits[s] = 0
                        divisor: double = all_weights if all_weights else objects[s]
                        average[k, threshold, s] = (
                            self.sums[s] / divisor if self.objects[s] else nan
                        )
                    for level in range(recall.shape[2]):
                        for s in range(SUBSETS):
                            hits[s] += self.capped_hits[level, s]
                            self.capped_hits[level, s] = 0
                            recall[k, threshold, level, s] = hits[s] / objects[s]

    @cython.cfunc
    @cython.nogil
    @cython.exceptval(check=False)
    def _count_objects(self, k: longlong) -> cython.void:
        counts = cython.declare(cython.int[64])
        kept: Bytes = self.kept
        row: longlong
        s: Int
        for s in range(SUBSETS):
            counts[s] = 0
        for row in range(self.true_offsets[k], self.true_offsets[k + 1]):
            image: longlong = self.true_images[row]
            for s in range(SUBSETS):
                counts[s] += kept[image, s]
        for s in range(SUBSETS):
            self.objects[s] = counts[s]

    @cython.cfunc
    @cython.nogil
    @cython.exceptval(check=False)
    def _weigh_hits(self) -> cython.void:
        """Without recall points every hit weighs 1, which gives the exact area."""
        point_count: longlong = self.points.shape[0]
        hit: longlong
        point: longlong
        s: Int
        most: Int = 0
        for s in range(SUBSETS):
            most = max(most, self.objects[s])
        for hit in range(most + 1):
            for s in range(SUBSETS):
                self.hit_weights[hit * SUBSETS + s] = point_count == 0
        for s in range(SUBSETS):
            total: double = self.objects[s]
            for point in range(point_count if total > 0 else 0):
                # Recall is compared as a double, since some points lie just above a decimal.
                hit = cython.cast(longlong, self.points[point] * total)
                hit += hit / total < self.points[point]
                if hit <= total:
                    self.hit_weights[max(hit, 1) * SUBSETS + s] += self.point_weights[point]

    @cython.cfunc
    @cython.nogil
    @cython.exceptval(check=False)
    def _count_clutter(self, k: longlong) -> cython.void:
        counts = cython.declare(cython.int[64])
        recent = cython.declare(uchar[64])
        kept: Bytes = self.kept
        before: Int[:, ::1] = self.clutter_before
        first: longlong = self.offsets[k]
        start: longlong = self.clutter_offsets[k]
        row: longlong
        at: longlong
        s: Int
        for s in range(SUBSETS):
            counts[s] = 0
        for row in range(first, self.offsets[k + 1]):
            while start < self.clutter_ends[row]:
                stop: longlong = min(start + 255, self.clutter_ends[row])  # all that a byte counts
                for s in range(SUBSETS):
                    recent[s] = 0
                for at in range(start, stop):
                    image: longlong = self.clutter_images[at]
                    for s in range(SUBSETS):
                        recent[s] += kept[image, s]
                for s in range(SUBSETS):
                    counts[s] += recent[s]
                start = stop
            for s in range(SUBSETS):
                before[row - first, s] = counts[s]

    @cython.cfunc
    @cython.nogil
    @cython.exceptval(check=False)
    def _follow(self, k: longlong, threshold: longlong) -> cython.void:
        """Count down the ranking, then go back up it with the highest precision so far."""
        true = cython.declare(cython.int[64])
        judged = cython.declare(cython.int[64])  # true or false, but for the clutter
        weights = cython.declare(cython.float[64])
        highest = cython.declare(cython.float[64])
        sums = cython.declare(double[64])
        kept: Bytes = self.kept
        before: Int[:, ::1] = self.clutter_before
        hit_weights: cython.float[::1] = self.hit_weights
        capped_hits: Int[:, ::1] = self.capped_hits
        last: Int = hit_weights.shape[0] // SUBSETS - 1  # only a damaged run has more hits
        first: longlong = self.offsets[k]
        row: longlong
        image: longlong
        s: Int
        for s in range(SUBSETS):
            true[s] = judged[s] = 0
            highest[s] = 0
            sums[s] = 0
        for row in range(first, self.offsets[k + 1]):
            image = self.images[row]
            is_hit: Int = self.outcomes[threshold, row] == HIT
            is_judged: Int = self.outcomes[threshold, row] != 0
            level: longlong = self.cap_levels[row]
            for s in range(SUBSETS):
                true[s] += kept[image, s] & is_hit
                judged[s] += kept[image, s] & is_judged
            for s in range(SUBSETS):
                capped_hits[level, s] += kept[image, s] & is_hit

        for row in range(self.offsets[k + 1] - 1, first - 1, -1):
            image = self.images[row]
            if self.outcomes[threshold, row] == HIT:
                for s in range(SUBSETS):
                    weights[s] = hit_weights[min(true[s], last) * SUBSETS + s]
                for s in range(SUBSETS):
                    taken: Int = max(judged[s] + before[row - first, s], 1)
                    highest[s] = max(highest[s], true[s] / cython.cast(cython.float, taken))
                    sums[s] += cython.cast(double, highest[s]) * (weights[s] * kept[image, s])
                    true[s] -= kept[image, s]
                    judged[s] -= kept[image, s]
            elif self.outcomes[threshold, row] == FALSE:
                for s in range(SUBSETS):
                    judged[s] -= kept[image, s]
        for s in range(SUBSETS):
            self.sums[s] = sums[s]
