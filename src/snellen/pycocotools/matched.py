"""A whole ``evaluate()``, done on columns. What callers may read of it is built on request."""

from functools import cached_property
from typing import Any, NamedTuple

import numpy as np

from snellen.core.arrays import Codes, Floats, Rows, offsets_of
from snellen.core.parallel.threads import Workers
from snellen.geometry.pairs import Candidates
from snellen.matching.curves import MatchOutcomes, count_objects
from snellen.matching.greedy import Cells, MatchRules, match_all
from snellen.matching.instances import Instances, Objects, Predictions
from snellen.matching.lanes import Lanes, Words
from snellen.pycocotools.cell_kernel import headed, record_of
from snellen.pycocotools.params import Params
from snellen.pycocotools.records import Record
from snellen.pycocotools.records_kernel import placed


class Layout(NamedTuple):
    """Both sides' rows by cell, where cell ``category * images + image`` is one of ``keys``."""

    keys: Rows
    rows: Rows  # the predictions within the cap, by score
    offsets: Rows
    true_rows: Rows
    true_offsets: Rows


class Matched:
    """The outcome of matching. ``image`` and ``label`` are positions in the settings' lists."""

    def __init__(self, objects: Objects, predictions: Predictions, settings: Params) -> None:
        self.settings = settings
        self.categories = settings.catIds if settings.useCats else [-1]
        self.lanes = Lanes(settings.iouThrs, settings.areaRng)
        self._objects, self._predictions = objects, predictions
        counts = len(settings.imgIds), len(settings.catIds)
        self._cells = Cells(objects, predictions, *counts, not settings.useCats)
        self._cap = int(settings.maxDets[-1])
        self.matches = match_all(self._cells, self.lanes, self._cap, MatchRules(), Workers())

    def __deepcopy__(self, memo: dict[int, Any]) -> "Matched":
        return self

    @property
    def scores(self) -> Floats:
        """Each prediction's score."""
        return self._predictions.scores

    def outcomes(self) -> MatchOutcomes:
        """Everything, ready to trace."""
        ranks, true, false, counted, _ = self.matches
        true_labels, labels = self._labels(self._objects), self._labels(self._predictions)
        objects = count_objects(self.lanes, true_labels, counted, len(self.categories))
        return MatchOutcomes(
            self.lanes, labels, self.scores, ranks, true, false, self._cells.rows, objects
        )

    @cached_property
    def layout(self) -> Layout:
        """The cells that have an object or a prediction."""
        rows = self._cells.rows[self.matches.ranks[self._cells.rows] < self._cap]
        sides = []
        for side, by_image in ((self._predictions, rows), (self._objects, self._cells.true_rows)):
            cells = self._labels(side)[by_image] * np.int64(len(self.settings.imgIds))
            cells += side.image[by_image]
            order = np.argsort(cells, kind="stable")
            sides.append((by_image[order], cells[order]))
        (rows, cells), (true_rows, true_cells) = sides
        keys = np.sort(np.concatenate([cells, true_cells]))
        keys = keys[np.diff(keys, prepend=-1) > 0]
        ends = np.append(keys, np.iinfo(np.int64).max)
        return Layout(
            keys, rows, cells.searchsorted(ends), true_rows, true_cells.searchsorted(ends)
        )

    @cached_property
    def by_band(self) -> tuple[Floats, Words, Words, Rows]:
        """The layout's scores and, by band, their true and false lanes and each cell's objects."""
        _, true, false, counted, _ = self.matches
        rows, true_rows = self.layout.rows, self.layout.true_rows
        in_band = self.lanes.unpack(counted[true_rows])[:, :, 0]
        sums = np.concatenate([np.zeros((1, in_band.shape[1]), np.int64), in_band.cumsum(axis=0)])
        objects = np.diff(sums[self.layout.true_offsets], axis=0)
        return (
            self.scores[rows],
            self.lanes.split(true[rows]),
            self.lanes.split(false[rows]),
            objects,
        )

    def records(self) -> list[Any]:
        """``evalImgs``, whose unfilled records have the keys ``cell * bands + band``."""
        images, bands = len(self.settings.imgIds), len(self.lanes.bands)
        category, image = np.divmod(self.layout.keys, max(images, 1))
        places = ((category[:, None] * bands + np.arange(bands)) * images + image[:, None]).ravel()
        return placed(Record, self, places, len(self.categories) * bands * images)

    def record(self, number: int) -> dict[str, Any]:
        """The content of one of ``records``."""
        cell, band = divmod(number, len(self.lanes.bands))
        rows, true_rows = self._rows_of(cell)
        objects = _entries(self._objects, true_rows, iscrowd="crowd", ignore="ignored")
        detections = _entries(self._predictions, rows, score="scores")
        category, image = divmod(self.layout.keys[cell], len(self.settings.imgIds))
        area_range = self.settings.areaRng[band]
        found = record_of(
            objects, detections, self._matrix(cell), self.settings.iouThrs, self.lanes.bands[band]
        )
        place = self.settings.imgIds[image], self.categories[category]
        return headed(*place, area_range, self.settings.maxDets[-1], found)

    def overlaps(self) -> dict[tuple[Any, Any], Any]:
        """``ious``: a D x G matrix for each image and category, or ``[]``."""
        images = self.settings.imgIds
        result: dict[Any, Any] = {(i, k): [] for i in images for k in self.categories}
        for cell in np.flatnonzero(np.diff(self._pairs[1])).tolist():
            category, image = divmod(self.layout.keys[cell], len(images))
            result[images[image], self.categories[category]] = self._matrix(cell).copy()
        return result

    def _labels(self, side: Instances) -> Codes:
        return side.label if self.settings.useCats else np.zeros_like(side.label)

    def _rows_of(self, cell: int) -> tuple[Rows, Rows]:
        _, rows, offsets, true_rows, true_offsets = self.layout
        return rows[slice(*offsets[cell : cell + 2])], true_rows[
            slice(*true_offsets[cell : cell + 2])
        ]

    @cached_property
    def _pairs(self) -> tuple[Floats, Rows]:
        """The overlap of every pair in every cell, and each cell's offset."""
        _, rows, offsets, true_rows, true_offsets = self.layout
        counts = np.diff(offsets)
        starts, stops = true_offsets[:-1].repeat(counts), true_offsets[1:].repeat(counts)
        pairs = self._predictions.overlaps(
            self._objects, Candidates(rows, starts, stops, true_rows), -np.inf
        )
        return pairs.overlap, offsets_of(counts * np.diff(true_offsets))

    def _matrix(self, cell: int) -> Floats:
        values, offsets = self._pairs
        rows, true_rows = self._rows_of(cell)
        return values[offsets[cell] : offsets[cell + 1]].reshape(len(rows), len(true_rows))


def _entries(side: Instances, rows: Rows, **more: str) -> list[dict[str, Any]]:
    names = {"id": "ids", "area": "areas", **more}
    columns = {key: getattr(side, name)[rows].tolist() for key, name in names.items()}
    columns["id"] = [int(value) if value % 1 == 0 else value for value in columns["id"]]
    return [dict(zip(columns, row, strict=True)) for row in zip(*columns.values(), strict=True)]
