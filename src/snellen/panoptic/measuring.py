"""The overlaps of one image's segments, from which any threshold can be scored."""

from typing import NamedTuple

import numpy as np

from snellen.core.arrays import Array, Floats, Rows
from snellen.core.tallies.declarations import Column, DeclaredTable
from snellen.core.tally import SOURCES, Table
from snellen.formats.images.maps import require_alike
from snellen.geometry.labels.counting import (
    LabelPairs,
    banded,
    count_pairs,
    count_placed_pairs,
    totals,
)
from snellen.panoptic.segments import SegmentMap, Segments

VALUES = f"{SOURCES} of values"  # the segment that each value of a map stands for, for drawings
LABEL, FLAG, PIXELS = Column(np.integer), Column(np.bool_), Column(np.int64, limits=(0, np.inf))
POSITION = Column(np.integer, limits=(0, np.inf))  # among the segments of the row's image
TABLES = {
    # The true segments.
    "objects": DeclaredTable({"label": LABEL, "area": PIXELS, "crowd": FLAG}),
    # The predicted segments, with their pixels that lie on void, on void or their class's crowd
    # (excused), and on their class in the truth (right).
    "guesses": DeclaredTable(
        {"label": LABEL, "area": PIXELS, "void": PIXELS, "excused": PIXELS, "right": PIXELS}
    ),
    # The segments that meet.
    "pairs": DeclaredTable({"object": POSITION, "guess": POSITION, "iou": Column(np.float64)}),
    "images": DeclaredTable({"is_plain": FLAG, "is_coloured": FLAG}, row_per_sample=True),
}


class MeasuredImage(NamedTuple):
    """What ``measure_image`` finds."""

    tables: dict[str, Table]
    places: Array  # each true segment's summed position weights
    note: str


class _Side(NamedTuple):
    """One side of an image."""

    values: Rows  # the distinct ones, rising
    segments: Segments
    numbers: Rows  # the segment in each pair of values


class _Overlaps(NamedTuple):
    """By pair, and by the numbers of the segments."""

    iou: Floats
    true_areas: Rows
    predicted_areas: Rows
    on_void: Rows  # of each predicted segment


def measure_image(
    true_map: SegmentMap, predicted_map: SegmentMap, boundary_ratio: float | None
) -> MeasuredImage:
    """With a ``boundary_ratio``, IoU is the smaller of mask and boundary IoU."""
    require_alike(true_map.picture, predicted_map.picture, (2,))
    counted, places = count_placed_pairs(true_map.picture.values, predicted_map.picture.values)
    truth = _side_of(true_map, counted.truth, counted.pixels)
    predicted = _side_of(predicted_map, counted.predicted, counted.pixels)
    # Both sides have a number for void, and the truth one more for unlisted ids.
    sizes = len(truth.segments.labels) + 2, len(predicted.segments.labels) + 1
    pairs = LabelPairs(truth.numbers, predicted.numbers, counted.pixels).summed(sizes[1])
    overlaps = _overlaps(pairs, sizes)
    if boundary_ratio is not None:
        bands = count_pairs(
            _bands_of(true_map, truth, boundary_ratio),
            _bands_of(predicted_map, predicted, boundary_ratio),
        )
        boundary_iou = _boundary_iou(bands, pairs, sizes)
        overlaps = overlaps._replace(iou=np.minimum(overlaps.iou, boundary_iou))

    tables = _segment_tables(truth.segments, predicted.segments, pairs, overlaps)
    values = np.concatenate([truth.values, predicted.values])
    tables[VALUES] = {
        "value": values,
        "segment": np.concatenate([truth.segments.of_value, predicted.segments.of_value]),
        "is_truth": np.arange(len(values)) < len(truth.values),
    }
    true_places = totals(truth.numbers, places, sizes[0])[1:-1].astype(np.uint32)
    return MeasuredImage(tables, true_places, truth.segments.note)


def _side_of(side: SegmentMap, paired_values: Rows, pixels: Rows) -> _Side:
    values = np.array(sorted(set(paired_values.tolist())))  # quicker than np.unique for so few
    positions = values.searchsorted(paired_values)
    segments = side.find_segments(values, totals(positions, pixels, len(values)))
    return _Side(values, segments, segments.of_value[positions])


def _bands_of(segment_map: SegmentMap, side: _Side, ratio: float) -> Array:
    return banded(segment_map.picture.values, side.values, side.segments.of_value, ratio)


def _segment_tables(
    truth: Segments, predicted: Segments, pairs: LabelPairs, overlaps: _Overlaps
) -> dict[str, Table]:
    true_labels = np.array([0, *truth.labels, 0])
    predicted_labels = np.array([0, *predicted.labels])
    is_crowd = np.array([False, *truth.crowds, False])
    count = len(predicted_labels)
    is_of_segments = (pairs.truth > 0) & (pairs.truth <= len(truth.labels)) & (pairs.predicted > 0)
    is_right = is_of_segments & (true_labels[pairs.truth] == predicted_labels[pairs.predicted])
    right = totals(pairs.predicted[is_right], pairs.pixels[is_right], count)

    excused = overlaps.on_void
    if any(truth.crowds):  # as in panopticapi, only each class's last crowd excuses anything
        last_crowds = {true_labels[number]: number for number in np.flatnonzero(is_crowd)}
        is_last_crowd = np.zeros(len(true_labels), bool)
        is_last_crowd[list(last_crowds.values())] = True
        is_excused = is_right & is_last_crowd[pairs.truth]
        excused = excused + totals(pairs.predicted[is_excused], pairs.pixels[is_excused], count)

    may_match = is_of_segments & ~is_crowd[pairs.truth]
    return {
        "objects": {
            "label": true_labels[1:-1],
            "area": overlaps.true_areas[1:-1],
            "crowd": is_crowd[1:-1],
        },
        "guesses": {
            "label": predicted_labels[1:],
            "area": overlaps.predicted_areas[1:],
            "void": overlaps.on_void[1:],
            "excused": excused[1:],
            "right": right[1:],
        },
        "pairs": {
            "object": pairs.truth[may_match] - 1,
            "guess": pairs.predicted[may_match] - 1,
            "iou": overlaps.iou[may_match],
        },
    }


def _overlaps(pairs: LabelPairs, sizes: tuple[int, int]) -> _Overlaps:
    """Predicted pixels on void are left out of the union."""
    true, predicted, pixels = pairs
    true_areas = totals(true, pixels, sizes[0])
    predicted_areas = totals(predicted, pixels, sizes[1])
    is_void = true == 0
    on_void = totals(predicted[is_void], pixels[is_void], sizes[1])
    unions = true_areas[true] + (predicted_areas - on_void)[predicted] - pixels
    return _Overlaps(pixels / np.maximum(unions, 1), true_areas, predicted_areas, on_void)


def _boundary_iou(bands: LabelPairs, pairs: LabelPairs, sizes: tuple[int, int]) -> Floats:
    """The Boundary IoU of ``pairs``. The interiors, at -1, take one more place at the end."""
    iou = _overlaps(bands, (sizes[0] + 1, sizes[1] + 1)).iou
    band_keys = bands.truth * (sizes[1] + 1) + bands.predicted
    pair_keys = pairs.truth * (sizes[1] + 1) + pairs.predicted
    nearest = np.minimum(band_keys.searchsorted(pair_keys), len(band_keys) - 1)
    return np.where(band_keys[nearest] == pair_keys, iou[nearest], 0)
