"""One pass over each map, and then the measures of all the maps together."""

import functools
import math
from typing import NamedTuple

import numpy as np

from snellen.core.arrays import Array, Floats, Rows
from snellen.geometry.surfaces.transform_kernel import nearest_pixels
from snellen.saliency.maps import Map
from snellen.saliency.maps_kernel import Counter, margins, weighted_errors
from snellen.saliency.protocols import SaliencyProtocol

EPS = 2.0**-52
_STEPS = np.arange(256)
# MATLAB builds a range from both ends, which moves the last bit of 36 of these.
THRESHOLDS = np.where(_STEPS < 128, _STEPS * (1 / 255), 1 + (255 - _STEPS) * (-1 / 255))
_BELL = np.exp(-(np.arange(-3, 4) ** 2) / 50)
FARTHEST = 265  # pixels; beyond, the weight of an error is 2 to the last bit


class MapCounts(NamedTuple):
    """What one pass finds in one map. See ``Counter``."""

    moments: Floats
    bins: Rows
    adaptive: Rows
    weighted_f: float
    truth: tuple[int, ...]  # what its fingerprint digests


def count_map(
    truth: Array, saliency: Map, protocol: SaliencyProtocol, wants_weighted: bool
) -> MapCounts:
    """Everything that needs the pixels."""
    sums = margins(truth)
    area = int(sums[0].sum(dtype=np.int64))
    moments = [int(side @ np.arange(len(side), dtype=np.int64)) for side in sums]
    centre = [moment / max(area, 1) for moment in moments]
    cuts = [1 + (math.floor(at + 0.5) if protocol.centroid == "up" else round(at)) for at in centre]
    counter = Counter(
        THRESHOLDS, protocol.thresholds == "bytes", saliency.low, saliency.high, saliency.full
    )
    counter.count(saliency.values, truth, *cuts)
    weighted = _weighted_f(truth, saliency, sums, area) if wants_weighted and area else 0.0
    return MapCounts(*counter.results(), weighted, (*truth.shape, area, *moments))


def _weighted_f(truth: Array, saliency: Map, sums: tuple[Array, Array], area: int) -> float:
    rows, columns = np.flatnonzero(sums[0]), np.flatnonzero(sums[1])
    box = int(rows[0]), int(rows[-1]) + 1, int(columns[0]), int(columns[-1]) + 1
    if saliency.high > saliency.low:
        low, gain = saliency.low, 1 / (saliency.high - saliency.low)
    else:
        low, gain = 0, 1 / saliency.full
    bell = _BELL / _BELL.sum()
    inside, outside = weighted_errors(
        saliency.values, truth, low, gain, nearest_pixels(truth), box, _weights(), bell
    )
    recall = 1 - inside / area
    precision = (area - inside) / (area - inside + outside + EPS)
    return 2 * precision * recall / (precision + recall + EPS)


@functools.cache
def _weights() -> Floats:
    """Of the background's errors, by squared distance; at 0 is the foreground."""
    weights = 2 - np.exp2(np.sqrt(np.arange(FARTHEST**2)) / -5)
    weights[0] = 0
    return weights


def _quotient(parts: Array, wholes: Array) -> Floats:
    """Of counts, where 0 of 0 is 0."""
    return np.asarray(parts / np.maximum(wholes, 1))


def absolute_errors(moments: Floats) -> Floats:
    """Each map's MAE."""
    count, first, total, _ = np.moveaxis(moments, -1, 0)
    sums = count * first + total
    return np.asarray(
        (sums[:, ::2] + count[:, 1::2] - sums[:, 1::2]).sum(axis=1) / count.sum(axis=1)
    )


def s_measure(moments: Floats) -> Floats:
    """Each map's S-measure. Fan and others (2017), arXiv:1708.00786."""
    count, first, total, squares = np.moveaxis(moments, -1, 0).reshape(4, -1, 4, 2)
    shift = _quotient(total, count)
    cells = count, first + shift, np.maximum(squares - total * shift, 0)

    pixels, mean, scatter = _pooled(*cells, axis=1)  # of the background and the foreground
    mean[:, 0] = 1 - mean[:, 0]
    shares = pixels / pixels.sum(axis=1, keepdims=True)
    likeness = 2 * mean / (mean**2 + 1 + np.sqrt(_quotient(scatter, pixels - 1)) + EPS)

    size, p, p_scatter = _pooled(*cells, axis=2)  # of each block
    g = _quotient(count[:, :, 1], size)
    g_scatter = size * g * (1 - g)
    a = 4 * p * g * g_scatter * (cells[1][:, :, 1] - cells[1][:, :, 0]) / (size - 1 + EPS)
    b = (p**2 + g**2) * (p_scatter + g_scatter) / (size - 1 + EPS)
    block_scores = np.where(a != 0, a / (b + EPS), np.where(b == 0, 1.0, 0.0))
    regions = block_scores * size / size.sum(axis=1, keepdims=True)

    both = np.maximum((shares * likeness).sum(axis=1) + regions.sum(axis=1), 0) / 2
    return np.asarray(np.where(pixels.all(axis=1), both, (shares * mean).sum(axis=1)))


def _pooled(count: Floats, mean: Floats, scatter: Floats, axis: int) -> tuple[Floats, ...]:
    total = count.sum(axis, keepdims=True)
    middle = (_quotient(count, total) * mean).sum(axis, keepdims=True)
    spread = (scatter + count * (mean - middle) ** 2).sum(axis)
    return total.squeeze(axis), middle.squeeze(axis), spread


def precision_and_recall(marked: Array, pixels: Array) -> tuple[Floats, Floats]:
    """``marked`` is by map, truth and threshold, and ``pixels`` by map and truth."""
    return _quotient(marked[:, 1], marked.sum(axis=1)), _quotient(marked[:, 1], pixels[:, 1:])


def f_measure(marked: Array, pixels: Array) -> Floats:
    """With beta squared at 0.3."""
    wholes: Floats = np.maximum(0.3 * pixels[:, 1:] + marked.sum(axis=1), 0.3)
    return np.asarray(1.3 * marked[:, 1] / wholes)


def e_measure(marked: Array, pixels: Array) -> Floats:
    """Enhanced alignment. Fan and others (2018), arXiv:1805.10421."""
    size = pixels.sum(axis=1, keepdims=True)
    share, true_share = marked.sum(axis=1) / size, pixels[:, 1:] / size
    total = np.zeros(share.shape)
    for true in (0, 1):
        unmarked = pixels[:, true, None] - marked[:, true]
        for predicted, count in ((0, unmarked), (1, marked[:, true])):
            x, y = predicted - share, true - true_share
            total += count * (2 * x * y / (x * x + y * y + EPS) + 1) ** 2 / 4
    total = np.where(true_share == 0, pixels[:, :1] - marked[:, 0], total)
    return np.asarray(
        np.where(true_share == 1, marked[:, 1], total) / np.maximum(size - 1 + EPS, 1)
    )
