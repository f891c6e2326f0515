"""Match predictions to objects, image by image, on all threads."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from snellen.core.arrays import Codes, Flags, Floats, blocks
from snellen.core.grouping_kernel import group
from snellen.core.workers import Workers
from snellen.detection.instances import Instances
from snellen.detection.lanes import Lanes, Words
from snellen.detection.matching_kernel import match
from snellen.detection.ranking_kernel import rank_and_pair, sort_by_score
from snellen.geometry.keypoints import similarity
from snellen.geometry.pairs import Candidates, Pairs, overlapping_boxes

BLOCK = 20_000  # predictions that a thread matches at a time


class Matches(NamedTuple):
    """The outcome in each lane. A prediction that is neither true nor false is left out."""

    ranks: Codes  # among the predictions of the same image and class
    true: Words
    false: Words
    counted: Words  # for each object


@dataclass(eq=False, repr=False)
class Geometry:
    """Measures the overlap of candidates, by whatever shapes the instances have."""

    objects: Instances
    predictions: Instances
    sigmas: tuple[float, ...] | None = None
    boundary_ratio: float | None = None

    def __call__(self, candidates: Candidates, floor: float) -> Pairs:
        objects, predictions = self.objects, self.predictions
        assert objects.crowd is not None
        if self.sigmas is not None:
            assert objects.poses is not None and predictions.poses is not None
            rows, true_rows = candidates.rows()
            truth = objects.poses, objects.boxes, objects.areas
            overlaps = similarity(predictions.poses, rows, truth, true_rows, self.sigmas, floor)
            return Pairs(rows, true_rows, overlaps).reaching(floor)
        areas: tuple[Floats, Floats] = predictions.mask_areas, objects.mask_areas  # type: ignore[assignment]
        boxes = predictions.boxes, objects.boxes
        pairs = overlapping_boxes(candidates, *boxes, objects.crowd, floor=floor, areas=areas)
        if predictions.masks is None or objects.masks is None:
            return pairs
        rows, true_rows, _ = pairs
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


class Matcher:
    """Holds the outcome while pairs are matched, in any number of portions."""

    def __init__(
        self, lanes: Lanes, true_areas: Floats, ignored: Flags, reusable: Flags, areas: Floats
    ) -> None:
        self._lanes = lanes
        self._reusable = reusable.view(np.uint8)
        self.counted = lanes.within(true_areas)
        self.counted[ignored] = 0
        self._taken = np.zeros_like(self.counted)
        self.false = lanes.within(areas)
        self.true = np.zeros(self.false.shape, np.uint64)

    def match(self, pairs: Pairs) -> Words:
        """Match pairs that stand in score order, and return the lanes in which each was made."""
        rules = self._lanes.thresholds, self._lanes.of_threshold, self.counted, self._reusable
        return match(*pairs, *rules, self._taken, self.true, self.false)


def match_all(
    geometry: Geometry, cells: Cells, lanes: Lanes, cap: int, workers: Workers
) -> Matches:
    """Match every image. Predictions beyond the cap are told by their rank."""
    objects, predictions = geometry.objects, geometry.predictions
    assert objects.ignored is not None and objects.crowd is not None
    matcher = Matcher(lanes, objects.areas, objects.ignored, objects.crowd, predictions.areas)

    def match_images(images: slice) -> None:
        matcher.match(geometry(cells.candidates(images, cap), lanes.floor))

    size = BLOCK if predictions.masks is None and predictions.poses is None else BLOCK // 4
    workers.map(match_images, cells.blocks(size), "matching")
    return Matches(cells.ranks, matcher.true, matcher.false, matcher.counted)
