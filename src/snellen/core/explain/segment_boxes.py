"""The boxes of segments in label maps. Scoring keeps none, so the maps are read again."""

from collections.abc import Callable, Iterator
from typing import NamedTuple

import numpy as np

from snellen.core.arrays import Array, Floats, Rows
from snellen.core.errors import InputError
from snellen.core.explain.matches import NONE, best_pairs

MapReader = Callable[[int], tuple[Array, Array]]  # a sample's true map and its predicted one


class _SegmentRuns(NamedTuple):
    """The runs of some segments in one map. Each run stays in its row of pixels."""

    segment_count: int
    segment: Rows  # the position of each run's value among the wanted ones, which rise
    left: Rows
    top: Rows
    length: Rows
    slice: Rows | None  # in a volume


def boxes_in_maps(read_maps: MapReader, is_truth: bool, samples: Array, values: Array) -> Floats:
    """For each segment of one side, the box around its value in its sample's map.

    In a volume it holds the segment in every slice. It is NaN where the maps were arrays or their
    files have gone.
    """
    boxes = np.full((len(samples), 4), np.nan)
    for rows, segments, runs in _runs_by_sample(read_maps, is_truth, samples, values):
        left, top, right, bottom = np.full((4, runs.segment_count), np.nan)
        np.fmin.at(left, runs.segment, runs.left.astype(float))
        np.fmin.at(top, runs.segment, runs.top.astype(float))
        np.fmax.at(right, runs.segment, (runs.left + runs.length).astype(float))
        np.fmax.at(bottom, runs.segment, runs.top + 1.0)
        boxes[rows] = np.column_stack([left, top, right - left, bottom - top])[segments]
    return boxes


def slices_in_maps(read_maps: MapReader, is_truth: bool, samples: Array, values: Array) -> Rows:
    """For each segment of a volume, the slice that holds most of it; otherwise NONE."""
    slices = np.full(len(samples), NONE, np.int64)
    for rows, segments, runs in _runs_by_sample(read_maps, is_truth, samples, values):
        if runs.slice is None:
            continue
        keys = runs.slice * runs.segment_count + runs.segment
        parts, part_of_run = np.unique(keys, return_inverse=True)  # a segment within a slice
        slice_of_part, segment_of_part = np.divmod(parts, runs.segment_count)
        areas = np.bincount(part_of_run, runs.length).astype(float)
        largest = best_pairs(segment_of_part, areas, np.arange(len(parts)))
        fullest = np.full(runs.segment_count, NONE, np.int64)
        fullest[segment_of_part[largest]] = slice_of_part[largest]
        slices[rows] = fullest[segments]
    return slices


def _runs_by_sample(
    read_maps: MapReader, is_truth: bool, samples: Array, values: Array
) -> Iterator[tuple[Rows, Rows, _SegmentRuns]]:
    """Each sample's rows, the segment that each of those names, and the segments' runs."""
    order = np.argsort(samples, kind="stable")
    distinct, starts = np.unique(samples[order], return_index=True)
    for sample, rows in zip(distinct.tolist(), np.split(order, starts)[1:], strict=True):
        try:
            truth, predicted = read_maps(sample)
        except InputError:
            continue
        wanted, segments = np.unique(values[rows], return_inverse=True)
        yield rows, segments, _runs_of(truth if is_truth else predicted, wanted)


def _runs_of(pixels: Array, wanted: Array) -> _SegmentRuns:
    """A volume's slices lie across its shortest axis."""
    is_volume = pixels.ndim == 3
    if is_volume:
        pixels = np.moveaxis(pixels, int(np.argmin(pixels.shape)), 0)
    height, width = pixels.shape[-2:]
    flat = pixels.ravel()
    is_start = np.ones(len(flat), bool)
    np.not_equal(flat[1:], flat[:-1], out=is_start[1:])
    is_start[::width] = True
    starts = np.flatnonzero(is_start)
    lengths = np.diff(starts, append=len(flat))

    segment = wanted.searchsorted(flat[starts]).clip(max=len(wanted) - 1)
    is_wanted = wanted[segment] == flat[starts]
    lines, left = np.divmod(starts[is_wanted], width)
    slices, top = np.divmod(lines, height)
    return _SegmentRuns(
        len(wanted),
        segment[is_wanted],
        left,
        top,
        lengths[is_wanted],
        slices if is_volume else None,
    )
