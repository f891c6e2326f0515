"""The overlaps of segments, from which any threshold can be scored.

Each image is only counted and checked alone. The tables of a batch are then made all at once, since
NumPy would spend longer starting on one image's few dozen segments than on its pixels.
"""

from collections.abc import Sequence
from itertools import chain
from typing import NamedTuple

import numpy as np

from snellen.core.arrays import Array, Floats, Rows, offsets_of
from snellen.core.tallies.declarations import Column, DeclaredTable
from snellen.core.tally import SOURCES, Table
from snellen.core.task_bases.pictures import side_by_side
from snellen.formats.images.maps import require_alike
from snellen.geometry.labels.counting import LabelPairs, banded, count_pairs, pair_table, totals
from snellen.geometry.labels.tables_kernel import distinct_values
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


class CountedImage(NamedTuple):
    """What ``count_image`` finds."""

    truth: Segments
    predicted: Segments
    values: Rows  # as ``distinct_values`` gives them
    pairs: Rows  # a ``pair_table`` of the positions of each side's values among its own
    bands: Array | None  # ``LabelPairs`` of the segments' numbers, with -1 for their interiors
    is_plain: bool


class _Slots:
    """One side's segments in a batch. Each image has a slot for void, then one for each of its
    segments, and last one for unlisted ids, or for the interiors when bands are counted.
    """

    def __init__(self, images: Sequence[Segments]) -> None:
        sizes = np.array([len(image.labels) + 2 for image in images])
        self.starts = offsets_of(sizes)
        self.count = int(self.starts[-1])
        self.sample = np.arange(len(images), dtype=np.int32).repeat(sizes)
        self.number = np.arange(self.count) - self.starts[self.sample]  # within its image
        self.is_segment = (self.number > 0) & (self.number < sizes[self.sample] - 1)
        self.labels = np.zeros(self.count, np.int64)
        self.labels[self.is_segment] = _chained([image.labels for image in images])
        self.is_crowd = np.zeros(self.count, bool)
        self.is_crowd[self.is_segment] = _chained([image.crowds for image in images])
        self.value_starts = offsets_of([len(image.of_value) for image in images])
        self.value_numbers = _chained([image.of_value for image in images])

    def of_values(self, samples: Array, positions: Rows) -> Rows:
        """The slots of values, given by their images and their positions there."""
        return self.of_numbers(samples, self.value_numbers[self.value_starts[samples] + positions])

    def of_numbers(self, samples: Array, numbers: Rows) -> Rows:
        """The slots of segments, given by their images and their numbers there; -1 is the last."""
        is_from_end = numbers < 0
        return np.where(is_from_end, self.starts[samples + 1], self.starts[samples]) + numbers

    def table(self, **columns: Array) -> Table:
        """The segments' rows of some columns that have a row for each slot."""
        columns = {"label": self.labels, **columns, "sample": self.sample}
        return {name: column[self.is_segment] for name, column in columns.items()}


class _Overlaps(NamedTuple):
    """By pair, and by slot."""

    iou: Floats
    true_areas: Rows
    predicted_areas: Rows
    on_void: Rows  # of each predicted segment


def count_image(
    true_map: SegmentMap, predicted_map: SegmentMap, boundary_ratio: float | None
) -> CountedImage:
    """Everything that needs the pixels, and every check of the image's segments."""
    require_alike(true_map.picture, predicted_map.picture, (2,))
    pairs = pair_table(true_map.picture.values, predicted_map.picture.values)
    values, true_count = distinct_values(pairs, renumbers=True)
    true_values, predicted_values = values[:, :true_count], values[:, true_count:]
    truth = true_map.find_segments(*true_values[:2].tolist())
    predicted = predicted_map.find_segments(*predicted_values[:2].tolist())
    bands = None
    if boundary_ratio is not None:
        true_bands = _bands_of(true_map, true_values[0], truth, boundary_ratio)
        predicted_bands = _bands_of(predicted_map, predicted_values[0], predicted, boundary_ratio)
        bands = np.array(count_pairs(true_bands, predicted_bands))
    return CountedImage(truth, predicted, values, pairs, bands, true_map.is_plain)


def _bands_of(side: SegmentMap, values: Rows, segments: Segments, ratio: float) -> Array:
    return banded(side.picture.values, values, np.array(segments.of_value), ratio)


def segment_tables(images: Sequence[CountedImage]) -> tuple[dict[str, Table], Array]:
    """A tally's tables, and each true segment's summed position weights.

    If bands were counted, IoU is the smaller of mask and boundary IoU.
    """
    truth = _Slots([image.truth for image in images])
    predicted = _Slots([image.predicted for image in images])
    (true_values, predicted_values, pixels, places), samples = side_by_side(
        [image.pairs for image in images]
    )
    true_slots = truth.of_values(samples, true_values)
    predicted_slots = predicted.of_values(samples, predicted_values)
    pairs = LabelPairs(true_slots, predicted_slots, pixels).summed(predicted.count)
    overlaps = _overlaps(pairs, truth, predicted)
    iou = overlaps.iou
    bands = [image.bands for image in images if image.bands is not None]
    if bands:
        iou = np.minimum(iou, _boundary_iou(bands, pairs, truth, predicted))

    is_of_segments = truth.is_segment[pairs.truth] & predicted.is_segment[pairs.predicted]
    has_same_class = truth.labels[pairs.truth] == predicted.labels[pairs.predicted]
    right = pairs.where(is_of_segments & has_same_class)
    excused = right.where(_is_last_crowd(truth)[right.truth])
    may_match = is_of_segments & ~truth.is_crowd[pairs.truth]
    meeting = pairs.where(may_match)
    tables = {
        "objects": truth.table(area=overlaps.true_areas, crowd=truth.is_crowd),
        "guesses": predicted.table(
            area=overlaps.predicted_areas,
            void=overlaps.on_void,
            excused=overlaps.on_void + totals(excused.predicted, excused.pixels, predicted.count),
            right=totals(right.predicted, right.pixels, predicted.count),
        ),
        "pairs": {
            "object": truth.number[meeting.truth] - 1,
            "guess": predicted.number[meeting.predicted] - 1,
            "iou": iou[may_match],
            "sample": truth.sample[meeting.truth],
        },
        VALUES: _values_table(images, truth, predicted),
    }
    return tables, totals(true_slots, places, truth.count)[truth.is_segment].astype(np.uint32)


def _values_table(images: Sequence[CountedImage], truth: _Slots, predicted: _Slots) -> Table:
    values, samples = side_by_side([image.values for image in images])
    positions = np.arange(len(samples)) - (truth.value_starts + predicted.value_starts)[samples]
    is_truth = positions < np.diff(truth.value_starts)[samples]
    numbers = np.empty(len(samples), np.int64)
    numbers[is_truth], numbers[~is_truth] = truth.value_numbers, predicted.value_numbers
    return {"value": values[0].copy(), "segment": numbers, "is_truth": is_truth, "sample": samples}


def _chained(lists: Sequence[Sequence[int]]) -> Rows:
    return np.fromiter(chain.from_iterable(lists), np.int64)


def _is_last_crowd(truth: _Slots) -> Array:
    """As in panopticapi, only each class's last crowd in an image excuses anything."""
    crowds = np.flatnonzero(truth.is_crowd)
    keys = zip(truth.sample[crowds].tolist(), truth.labels[crowds].tolist(), strict=True)
    last_crowds = dict(zip(keys, crowds.tolist(), strict=True))
    is_last = np.zeros(truth.count, bool)
    is_last[list(last_crowds.values())] = True
    return is_last


def _overlaps(pairs: LabelPairs, truth: _Slots, predicted: _Slots) -> _Overlaps:
    """Predicted pixels on void are left out of the union."""
    true_areas = totals(pairs.truth, pairs.pixels, truth.count)
    predicted_areas = totals(pairs.predicted, pairs.pixels, predicted.count)
    void = pairs.where(truth.number[pairs.truth] == 0)
    on_void = totals(void.predicted, void.pixels, predicted.count)
    unions = true_areas[pairs.truth] + (predicted_areas - on_void)[pairs.predicted] - pairs.pixels
    return _Overlaps(pairs.pixels / np.maximum(unions, 1), true_areas, predicted_areas, on_void)


def _boundary_iou(
    counted: Sequence[Array], pairs: LabelPairs, truth: _Slots, predicted: _Slots
) -> Floats:
    """The Boundary IoU of ``pairs``, from each image's counted bands."""
    (true_numbers, predicted_numbers, pixels), samples = side_by_side(counted)
    true_slots = truth.of_numbers(samples, true_numbers)
    predicted_slots = predicted.of_numbers(samples, predicted_numbers)
    bands = LabelPairs(true_slots, predicted_slots, pixels).summed(predicted.count)
    iou = _overlaps(bands, truth, predicted).iou
    band_keys = bands.truth * predicted.count + bands.predicted
    pair_keys = pairs.truth * predicted.count + pairs.predicted
    nearest = np.minimum(band_keys.searchsorted(pair_keys), len(band_keys) - 1)
    return np.where(band_keys[nearest] == pair_keys, iou[nearest], 0)
