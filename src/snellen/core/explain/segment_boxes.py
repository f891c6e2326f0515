"""The boxes of segments in label maps. Scoring keeps none, so the maps are read again."""

from collections.abc import Callable

import numpy as np

from snellen.core.arrays import Array, Floats, Rows
from snellen.core.errors import InputError

MapReader = Callable[[int], tuple[Array, Array]]  # a sample's true map and its predicted one


def boxes_in_maps(read_maps: MapReader, is_truth: bool, samples: Array, values: Array) -> Floats:
    """For each segment of one side, the box around its value in its sample's map.

    It is NaN in a volume, and where the maps were arrays or their files have gone.
    """
    boxes = np.full((len(samples), 4), np.nan)
    for sample in np.unique(samples).tolist():
        try:
            truth, predicted = read_maps(sample)
        except InputError:
            continue
        pixels = truth if is_truth else predicted
        if pixels.ndim != 2:
            continue
        for row in np.flatnonzero(samples == sample):
            is_inside = pixels == values[row]
            left, width = _span(np.flatnonzero(is_inside.any(axis=0)))
            top, height = _span(np.flatnonzero(is_inside.any(axis=1)))
            boxes[row] = left, top, width, height
    return boxes


def _span(places: Rows) -> tuple[float, float]:
    if not len(places):
        return np.nan, np.nan
    return places[0], places[-1] + 1 - places[0]
