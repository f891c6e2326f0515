"""Match predictions to objects, image by image, on all threads."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from snellen.core.arrays import Codes, Floats, blocks
from snellen.core.kernels.grouping_kernel import group
from snellen.core.parallel.threads import Workers
from snellen.detection.instances import Instances
from snellen.geometry.keypoints import similarity
from snellen.geometry.pairs import Candidates, Pairs, box_pairs, overlapping_boxes
from snellen.geometry.polygons import polygon_iou
from snellen.matching.greedy_kernel import match
from snellen.matching.lanes import Lanes, Words
from snellen.matching.ranking_kernel import rank_and_pair, sort_by_score

BLOCK = 20_000  # predictions that a thread matches at a time


class Matches(NamedTuple):
    """The outcome in each lane. A prediction that is neither true nor false is left out."""

    ranks: Codes  # among the predictions of the same image and class
    true: Words
    false: Words
    counted: Words  # for each object
    found: Words


@dataclass(eq=False, repr=False)
class Geometry:
    """Measures the overlap of candidates, by whatever shapes the instances have."""

    objects: Instances
    predictions: Instances
    sigmas: tuple[float, ...] | None = None
    boundary_ratio: float | None = None
    box_iou: str = "exact"

    def __call__(self, candidates: Candidates, floor: float) -> Pairs:
        objects, predictions = self.objects, self.predictions
        assert objects.crowd is not None
        if self.sigmas is not None:
            assert objects.poses is not None and predictions.poses is not None
            rows, true_rows = candidates.rows()
            truth = objects.poses, objects.boxes, objects.areas
            overlaps = similarity(predictions.poses, rows, truth, true_rows, self.sigmas, floor)
            return Pairs(rows, true_rows, overlaps).reaching(floor)
        boxes = predictions.boxes, objects.boxes
        if predictions.shape_areas is None or objects.shape_areas is None:
            return box_pairs(candidates, *boxes, objects.crowd, floor, self.box_iou)
        areas = predictions.shape_areas, objects.shape_areas
        bounds = overlapping_boxes(
            candidates, *boxes, objects.crowd, floor=floor - 1e-9, areas=areas
        )
        rows, true_rows, _ = bounds
        if predictions.corners is not None and objects.corners is not None:
            shapes = predictions.corners, rows, objects.corners, true_rows
            return Pairs(rows, true_rows, polygon_iou(*shapes, areas, objects.crowd)).reaching(
                floor
            )
        assert predictions.masks is not None and objects.masks is not None
        overlaps = predictions.masks.iou(rows, objects.masks, true_rows, objects.crowd)
        if self.boundary_ratio is not None:
            close = np.flatnonzero((overlaps >= floor) & ~objects.crowd[true_rows])
            outlines = predictions.masks.iou(
                rows[close], objects.masks, true_rows[close], objects.crowd, self.boundary_ratio
            )
            overlaps[close] = np.minimum(overlaps[close], outlines)
        return Pairs(rows, true_rows, overlaps).reaching(floor)


class Cells:
    """Both sides grouped by image and class. Without classes, ties still go in class order."""

    def __init__(
        self, objects: Instances, predictions: Instances, images: int, classes: int, agnostic: bool
    ) -> None:
        by_class = group(objects.label, classes)[0]
        self.true_rows, self.true_offsets = group(objects.image, images, by_class)
        first = group(predictions.label, classes)[0] if agnostic else None
        self.rows, self.offsets = group(predictions.image, images, first)
        self._true_labels = objects.label[self.true_rows] * np.int32(not agnostic)
        self._labels = np.zeros_like(predictions.label) if agnostic else predictions.label
        self._classes = max(classes, 1)
        self._scores: Floats = predictions.scores  # type: ignore[assignment]
        self.ranks = np.empty(len(predictions), np.int32)

    def blocks(self, size: int) -> list[slice]:
        """Runs of images with about ``size`` predictions and objects."""
        return blocks(self.offsets + self.true_offsets, size)

    def candidates(self, images: slice, cap: int) -> Candidates:
        """Rank some images' predictions, and list what those within the cap may match."""
        ends = slice(images.start, images.stop + 1)
        offsets, true_offsets = self.offsets[ends], self.true_offsets[ends]
        truths = slice(true_offsets[0], true_offsets[-1])
        sort_by_score(self._scores, self.rows, offsets)
        found = rank_and_pair(
            self.rows,
            offsets,
            self._labels,
            self._true_labels[truths],
            true_offsets - true_offsets[0],
            self._classes,
            cap,
            self.ranks,
        )
        return Candidates(*found, self.true_rows[truths])


class Rules(NamedTuple):
    """How a prediction chooses its object. The defaults are COCO's."""

    second_choice: bool = True
    later_wins: bool = True
    ignored_are_reusable: bool = False  # as crowds always are


def match_all(
    geometry: Geometry, cells: Cells, lanes: Lanes, cap: int, rules: Rules, workers: Workers
) -> Matches:
    """Match every image. Predictions beyond the cap are told by their rank."""
    objects, predictions = geometry.objects, geometry.predictions
    assert objects.ignored is not None and objects.crowd is not None
    reusable = (objects.ignored if rules.ignored_are_reusable else objects.crowd).view(np.uint8)
    counted, false = lanes.within(objects.areas), lanes.within(predictions.areas)
    counted[objects.ignored] = 0
    if predictions.excused is not None:
        false[predictions.excused] = 0
    taken, true = np.zeros_like(counted), np.zeros(false.shape, np.uint64)
    state = lanes.thresholds, lanes.of_threshold, counted, reusable, taken, true, false

    def match_images(images: slice) -> None:
        pairs = geometry(cells.candidates(images, cap), lanes.floor)
        match(*pairs, *state, rules.second_choice, rules.later_wins)

    size = BLOCK if predictions.masks is None and predictions.poses is None else BLOCK // 4
    workers.map(match_images, cells.blocks(size), "matching")
    return Matches(
        cells.ranks if predictions.ranks is None else predictions.ranks, true, false, counted, taken
    )
