"""The surface distances of each label of one case."""

import math

import numpy as np

from snellen.core.arrays import Array, Flags, Floats, Rows
from snellen.core.parallel.threads import Workers
from snellen.geometry.labels.counting import label_extents
from snellen.geometry.surfaces.distances import (
    Points,
    cell_weights,
    corner_surface,
    distances,
    face_surface,
)
from snellen.overlap.protocols import OverlapProtocol

COLUMNS = ("HD", "HD95", "ASSD", "NSD", "HD_from_truth", "HD_from_prediction", "HD_set")
WIDTH = len(COLUMNS) + 3  # then the place of the Hausdorff maximum
MISSING = np.array([np.inf, np.inf, np.inf, 0, np.inf, np.inf, np.inf, np.nan, np.nan, np.nan])
THREADED = 200_000  # voxels of a crop that make threads worth starting


class Surfaces:
    """Two label maps. Each label is cropped to its box, so that many cost little more than one."""

    def __init__(
        self,
        maps: list[Array],
        spacing: tuple[float, ...],
        protocol: OverlapProtocol,
        whole_sets: bool,
    ) -> None:
        self._protocol, self._whole_sets = protocol, whole_sets
        self._transposed = maps[0].flags.f_contiguous and not maps[0].flags.c_contiguous
        self._maps = [side.T for side in maps] if self._transposed else maps
        self._spacing = spacing[::-1] if self._transposed else spacing
        is_weighted = protocol.surface == "corners"
        self._weights = cell_weights(spacing, self._transposed) if is_weighted else None

    def measure(self, labels: list[int], workers: Workers) -> Floats:
        """``COLUMNS`` and the maximum's place, for labels that are on both sides."""
        count = max(int(side.max()) for side in self._maps) + 1
        first, second = workers.map(lambda side: label_extents(side, count), self._maps)
        lows, highs = np.minimum(first, second)[:, 0], np.maximum(first, second)[:, 1]
        outer, inner = workers.nested(len(labels))
        rows = outer.map(lambda key: self._label(key, lows[key], highs[key], inner), labels)
        return np.array(rows).reshape(-1, WIDTH)

    def _label(self, label: int, low: Rows, high: Rows, workers: Workers) -> Floats:
        workers = workers if math.prod((high - low).tolist()) > THREADED else Workers(1)

        def outline(side: Array) -> tuple[Flags, Points]:
            mask = np.zeros(high - low + 2, bool)
            crop = side[tuple(map(slice, low, high))]
            np.equal(crop, crop.dtype.type(label), out=mask[(slice(1, -1),) * side.ndim])
            weights = self._weights
            return mask, face_surface(mask) if weights is None else corner_surface(mask, weights)

        masks, surfaces = zip(*workers.map(outline, self._maps), strict=True)
        ways, percentiles = zip(
            *workers.map(self._one_way, [surfaces, surfaces[::-1]]), strict=True
        )
        both = np.concatenate(ways)
        weights = None if self._weights is None else np.concatenate([s.weights for s in surfaces])
        is_pooled = self._protocol.percentile == "pooled"
        farthest = [way.max() for way in ways]
        side = int(farthest[1] > farthest[0])
        place = surfaces[side].coordinates(ways[side].argmax(keepdims=True))[0] + low
        place = place - (1.0 if weights is None else 0.5)  # the border, and a corner's half voxel
        place = place[::-1] if self._transposed else place
        return np.array(
            [
                max(farthest),
                np.percentile(both, 95) if is_pooled else max(percentiles),
                _mean(both, weights),
                _mean(both <= self._protocol.tolerance, weights),
                *farthest,
                self._between_sets(masks) if self._whole_sets else np.nan,
                *[*place.tolist(), np.nan][:3],
            ]
        )

    def _one_way(self, surfaces: tuple[Points, ...]) -> tuple[Floats, float]:
        """The distances from the first surface to the second, and their 95th percentile."""
        way, weights = distances(surfaces[0], surfaces[1], self._spacing), surfaces[0].weights
        if weights is None or self._protocol.percentile != "by-area":
            return way, float(np.percentile(way, 95))
        order = way.argsort()
        reached = (weights[order].cumsum() / weights.sum()).searchsorted(0.95)
        return way, float(way[order[min(int(reached), len(way) - 1)]])

    def _between_sets(self, masks: tuple[Flags, ...]) -> float:
        """A pixel outside the other mask is nearest to that mask's surface."""
        farthest = 0.0
        for mask, other in (masks, masks[::-1]):
            outside = Points(np.flatnonzero(mask > other), mask.shape)
            found = distances(outside, face_surface(other), self._spacing)
            farthest = max(farthest, float(found.max(initial=0)))
        return farthest


def _mean(values: Array, weights: Floats | None) -> float:
    """What ``np.average`` gives, without its checks, which cost more than a small surface."""
    return float(values.mean() if weights is None else (values * weights).sum() / weights.sum())
