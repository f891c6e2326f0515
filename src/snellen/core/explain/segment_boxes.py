"""The boxes of segments in label maps. Scoring keeps none, so the maps are read again."""

from collections.abc import Callable, Iterator

import numpy as np

from snellen.core.arrays import Array, Floats, Rows
from snellen.core.errors import InputError
from snellen.core.explain.matches import NONE

MapReader = Callable[[int], tuple[Array, Array]]  # a sample's true map and its predicted one


def boxes_in_maps(read_maps: MapReader, is_truth: bool, samples: Array, values: Array) -> Floats:
    """For each segment of one side, the box around its value in its sample's map.

    In a volume it holds the segment in every slice. It is NaN where the maps were arrays or their
    files have gone.
    """
    boxes = np.full((len(samples), 4), np.nan)
    for row, is_inside in _segments(read_maps, is_truth, samples, values):
        shadow = np.asarray(is_inside.any(axis=0)) if is_inside.ndim == 3 else is_inside
        left, width = _span(np.flatnonzero(shadow.any(axis=0)))
        top, height = _span(np.flatnonzero(shadow.any(axis=1)))
        boxes[row] = left, top, width, height
    return boxes


def slices_in_maps(read_maps: MapReader, is_truth: bool, samples: Array, values: Array) -> Rows:
    """For each segment of a volume, the slice that holds most of it; otherwise NONE."""
    slices = np.full(len(samples), NONE, np.int64)
    for row, is_inside in _segments(read_maps, is_truth, samples, values):
        if is_inside.ndim == 3:
            slices[row] = np.count_nonzero(is_inside, axis=(1, 2)).argmax()
    return slices


def _segments(
    read_maps: MapReader, is_truth: bool, samples: Array, values: Array
) -> Iterator[tuple[int, Array]]:
    """Each row with its mask. A volume's slices, across its shortest axis, come first."""
    for sample in np.unique(samples).tolist():
        try:
            truth, predicted = read_maps(sample)
        except InputError:
            continue
        pixels = truth if is_truth else predicted
        if pixels.ndim == 3:
            pixels = np.moveaxis(pixels, int(np.argmin(pixels.shape)), 0)
        for row in np.flatnonzero(samples == sample).tolist():
            yield row, pixels == values[row]


def _span(places: Rows) -> tuple[float, float]:
    if not len(places):
        return np.nan, np.nan
    return places[0], places[-1] + 1 - places[0]
