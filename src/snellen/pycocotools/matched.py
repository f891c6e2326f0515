"""A whole ``evaluate()``, done on columns. What callers may read of it is built on request."""

from collections.abc import Callable
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np

from snellen.core.arrays import Codes, Floats, Rows, offsets_of
from snellen.core.workers import Workers
from snellen.detection.curves import Outcomes, count_objects
from snellen.detection.instances import Instances
from snellen.detection.lanes import Lanes
from snellen.detection.matching import Cells, Geometry, match_all
from snellen.geometry.pairs import Candidates
from snellen.pycocotools.cell_kernel import record_of
from snellen.pycocotools.params import Params


class Layout(NamedTuple):
    """Both sides' rows by cell, where cell ``category * images + image`` is one of ``keys``."""

    keys: Rows
    rows: Rows  # the predictions within the cap, by score
    offsets: Rows
    true_rows: Rows
    true_offsets: Rows


class Matched:
    """The outcome of matching. ``image`` and ``label`` are positions in the settings' lists."""

    def __init__(self, objects: Instances, predictions: Instances, settings: Params) -> None:
        self.settings = settings
        self.categories = settings.catIds if settings.useCats else [-1]
        self.lanes = Lanes(settings.iouThrs, settings.areaRng)
        sigmas = tuple(settings.kpt_oks_sigmas) if settings.iouType == "keypoints" else None
        self._geometry = Geometry(objects, predictions, sigmas)
        self._objects, self._predictions = objects, predictions
        counts = len(settings.imgIds), len(settings.catIds)
        self._cells = Cells(objects, predictions, *counts, not settings.useCats)
        self._cap = int(settings.maxDets[-1])
        self.matches = match_all(self._geometry, self._cells, self.lanes, self._cap, Workers())

    def __deepcopy__(self, memo: dict[int, Any]) -> "Matched":
        return self

    @property
    def scores(self) -> Floats:
        """Each prediction's score."""
        assert self._predictions.scores is not None
        return self._predictions.scores

    def outcomes(self) -> Outcomes:
        """Everything, ready to trace."""
        ranks, true, false, counted = self.matches
        true_labels, labels = self._labels(self._objects), self._labels(self._predictions)
        objects = count_objects(self.lanes, true_labels, counted, len(self.categories))
        return Outcomes(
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
        keys = np.union1d(cells, true_cells)
        ends = np.append(keys, np.iinfo(np.int64).max)
        return Layout(
            keys, rows, cells.searchsorted(ends), true_rows, true_cells.searchsorted(ends)
        )

    def records(self, make: Callable[["Matched", int], Any]) -> list[Any]:
        """``evalImgs``, with ``make(self, cell * bands + band)`` for each cell that is not empty."""
        images, bands = len(self.settings.imgIds), len(self.lanes.bands)
        category, image = np.divmod(self.layout.keys, max(images, 1))
        places = ((category[:, None] * bands + np.arange(bands)) * images + image[:, None]).ravel()
        records = [None] * (len(self.categories) * bands * images)
        for number, place in enumerate(places.tolist()):
            records[place] = make(self, number)
        return records

    def record(self, number: int) -> dict[str, Any]:
        """The content of one of ``records``."""
        cell, band = divmod(number, len(self.lanes.bands))
        rows, true_rows = self._rows_of(cell)
        objects = _entries(self._objects, true_rows, iscrowd="crowd", ignore="ignored")
        detections = _entries(self._predictions, rows, score="scores")
        category, image = divmod(self.layout.keys[cell], len(self.settings.imgIds))
        area_range = self.settings.areaRng[band]
        return {
            "image_id": self.settings.imgIds[image],
            "category_id": self.categories[category],
            "aRng": area_range,
            "maxDet": self.settings.maxDets[-1],
            **record_of(objects, detections, self._matrix(cell), self.settings.iouThrs, area_range),
        }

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
        pairs = self._geometry(Candidates(rows, starts, stops, true_rows), -np.inf)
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
