"""A whole ``evaluate()``, done on columns. What callers may read of it is built on request.

A cell is one image and one category. Integer types are always stated, because NumPy 1 would
choose int32 on Windows, and for an int32 array times any scalar.
"""

from functools import cached_property
from typing import NamedTuple, Self

import numpy as np

from snellen.coco_engine.image_records.evaluate_image_kernel import (
    EXCUSED,
    lanes_of,
    match_cell,
    with_heading,
)
from snellen.coco_engine.image_records.records import Record
from snellen.coco_engine.image_records.records_kernel import place_records
from snellen.coco_engine.settings import CocoId, Entry, EvaluationSettings, scored_categories
from snellen.core.arrays import Array, Codes, Floats, Rows, offsets_of
from snellen.core.parallel.threads import Workers
from snellen.geometry.pairs import Candidates
from snellen.matching.greedy import Cells, MatchRules, match_all
from snellen.matching.instances import Instances, Objects, Predictions
from snellen.matching.lanes import Words
from snellen.matching.precision_recall.curves import MatchOutcomes, count_objects

Overlaps = Floats | list[float]  # D x G, or [] if a side is empty


class CellLayout(NamedTuple):
    """Both sides' rows by cell, where cell ``category * images + image`` is one of ``keys``."""

    keys: Rows
    rows: Rows  # the predictions within the cap, by score
    offsets: Rows
    true_rows: Rows
    true_offsets: Rows


class OutcomesByBand(NamedTuple):
    """The outcomes in the order of a ``CellLayout``, with an axis of size bands."""

    scores: Floats
    true: Words
    false: Words
    object_counts: Rows  # by cell and band


class MatchedImages:
    """The outcome of matching. ``image`` and ``label`` are positions in the settings' lists."""

    def __init__(
        self, objects: Objects, predictions: Predictions, settings: EvaluationSettings
    ) -> None:
        self.settings = settings
        self._objects = objects
        self._predictions = predictions
        self._categories = scored_categories(settings)
        self._cap = int(settings.maxDets[-1])
        self._lanes = lanes_of(settings.iouThrs, settings.areaRng)
        self._cells = Cells(
            objects, predictions, len(settings.imgIds), len(settings.catIds), not settings.useCats
        )
        self._matches = match_all(self._cells, self._lanes, self._cap, MatchRules(), Workers())

    def __deepcopy__(self, memo: dict[int, object]) -> Self:
        return self

    def outcomes(self) -> MatchOutcomes:
        """Everything, ready to trace."""
        matches = self._matches
        object_counts = count_objects(
            self._lanes, self._labels_of(self._objects), matches.counted, len(self._categories)
        )
        return MatchOutcomes(
            self._lanes,
            self._labels_of(self._predictions),
            self._predictions.scores,
            matches.ranks,
            matches.true,
            matches.false,
            self._cells.rows,
            object_counts,
        )

    def outcomes_of(self, images: list[int]) -> tuple[MatchOutcomes, Rows]:
        """Those of some distinct images, and for each row its image's place in ``images``."""
        places = np.full(len(self.settings.imgIds), -1, np.int64)
        places[images] = np.arange(len(images))
        place_of_row = places[self._predictions.image[self._cells.rows]]
        rows = self._cells.rows[place_of_row >= 0]
        true_rows = np.flatnonzero(places[self._objects.image] >= 0)
        matches = self._matches
        true_labels = self._labels_of(self._objects)[true_rows]
        outcomes = MatchOutcomes(
            self._lanes,
            self._labels_of(self._predictions)[rows],
            self._predictions.scores[rows],
            matches.ranks[rows],
            matches.true.take(rows, axis=0),
            matches.false.take(rows, axis=0),
            None,
            count_objects(
                self._lanes, true_labels, matches.counted[true_rows], len(self._categories)
            ),
        )
        return outcomes, place_of_row[place_of_row >= 0]

    @cached_property
    def layout(self) -> CellLayout:
        """The cells that have an object or a prediction."""
        within_cap = self._cells.rows[self._matches.ranks[self._cells.rows] < self._cap]
        rows, cells = self._sort_by_cell(self._predictions, within_cap)
        true_rows, true_cells = self._sort_by_cell(self._objects, self._cells.true_rows)
        keys = np.sort(np.concatenate([cells, true_cells]))
        keys = keys[np.diff(keys, prepend=-1) > 0]
        ends = np.append(keys, np.iinfo(np.int64).max)
        offsets = cells.searchsorted(ends).astype(np.int64, copy=False)
        true_offsets = true_cells.searchsorted(ends).astype(np.int64, copy=False)
        return CellLayout(keys, rows, offsets, true_rows, true_offsets)

    @cached_property
    def outcomes_by_band(self) -> OutcomesByBand:
        """What ``accumulate`` needs of the unfilled records."""
        layout, lanes = self.layout, self._lanes
        is_counted = lanes.unpack(self._matches.counted[layout.true_rows])[:, :, 0]
        running_counts = np.zeros((len(is_counted) + 1, len(lanes.bands)), np.int64)
        np.cumsum(is_counted, axis=0, dtype=np.int64, out=running_counts[1:])
        return OutcomesByBand(
            self._predictions.scores[layout.rows],
            lanes.split(self._matches.true[layout.rows]),
            lanes.split(self._matches.false[layout.rows]),
            np.diff(running_counts[layout.true_offsets], axis=0),
        )

    def records(self) -> list[Entry | None]:
        """``evalImgs``, whose unfilled records have the keys ``cell * bands + band``."""
        image_count, band_count = len(self.settings.imgIds), len(self._lanes.bands)
        category, image = np.divmod(self.layout.keys[:, None], image_count)
        band = np.arange(band_count, dtype=np.int64)
        places = (category * band_count + band) * image_count + image
        length = len(self._categories) * band_count * image_count
        return place_records(Record, self, places.ravel(), length)

    def record(self, key: int) -> Entry:
        """The content of one of ``records``."""
        cell, band = divmod(key, len(self._lanes.bands))
        rows, true_rows = self._rows_of(cell)
        true_flags = {"iscrowd": self._objects.crowd, "ignore": self._objects.ignored}
        detections = _as_entries(self._predictions, rows, {"score": self._predictions.scores})
        if self._predictions.excused is not None:
            for place in np.flatnonzero(self._predictions.excused[rows]):
                detections[place][EXCUSED] = True
        matches = match_cell(
            _as_entries(self._objects, true_rows, true_flags),
            detections,
            self._overlaps_of(cell),
            self.settings.iouThrs,
            self._lanes.bands[band],
        )
        image, category = self._ids_of(cell)
        size_range = self.settings.areaRng[band]
        return with_heading(image, category, size_range, self.settings.maxDets[-1], matches)

    def overlaps(self) -> dict[tuple[CocoId, CocoId], Overlaps]:
        """``ious``, by image and category."""
        overlaps: dict[tuple[CocoId, CocoId], Overlaps] = {
            (image, category): [] for image in self.settings.imgIds for category in self._categories
        }
        _, offsets = self._every_overlap
        for cell in np.flatnonzero(np.diff(offsets)).tolist():
            overlaps[self._ids_of(cell)] = self._overlaps_of(cell).copy()
        return overlaps

    def _labels_of(self, side: Instances) -> Codes:
        return side.label if self.settings.useCats else np.zeros_like(side.label)

    def _sort_by_cell(self, side: Instances, rows: Rows) -> tuple[Rows, Rows]:
        """The rows in the order of their cells, and those cells."""
        cells = self._labels_of(side)[rows].astype(np.int64)
        cells *= len(self.settings.imgIds)
        cells += side.image[rows]
        order = np.argsort(cells, kind="stable")
        return rows[order], cells[order]

    def _ids_of(self, cell: int) -> tuple[CocoId, CocoId]:
        category, image = divmod(int(self.layout.keys[cell]), len(self.settings.imgIds))
        return self.settings.imgIds[image], self._categories[category]

    def _rows_of(self, cell: int) -> tuple[Rows, Rows]:
        layout = self.layout
        rows = layout.rows[layout.offsets[cell] : layout.offsets[cell + 1]]
        true_rows = layout.true_rows[layout.true_offsets[cell] : layout.true_offsets[cell + 1]]
        return rows, true_rows

    @cached_property
    def _every_overlap(self) -> tuple[Floats, Rows]:
        """The overlap of every pair in every cell, and each cell's offset."""
        layout = self.layout
        counts = np.diff(layout.offsets)
        starts = layout.true_offsets[:-1].repeat(counts)
        stops = layout.true_offsets[1:].repeat(counts)
        candidates = Candidates(layout.rows, starts, stops, layout.true_rows)
        pairs = self._predictions.overlaps(self._objects, candidates, -np.inf)
        return pairs.overlap, offsets_of(counts * np.diff(layout.true_offsets))

    def _overlaps_of(self, cell: int) -> Floats:
        values, offsets = self._every_overlap
        rows, true_rows = self._rows_of(cell)
        return values[offsets[cell] : offsets[cell + 1]].reshape(len(rows), len(true_rows))


def _as_entries(side: Instances, rows: Rows, further: dict[str, Array]) -> list[Entry]:
    """Some rows as annotations, with their ids, their areas and further columns."""
    assert side.ids is not None
    ids = [int(value) if value % 1 == 0 else value for value in side.ids[rows].tolist()]
    columns = {"id": ids, "area": side.areas[rows].tolist()}
    for key, column in further.items():
        columns[key] = column[rows].tolist()
    return [dict(zip(columns, row, strict=True)) for row in zip(*columns.values(), strict=True)]
