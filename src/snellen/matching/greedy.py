"""Match predictions to objects, image by image, on all threads."""

from typing import NamedTuple

import numpy as np

from snellen.core.arrays import Codes, Flags, Floats, blocks
from snellen.core.kernels.grouping_kernel import group
from snellen.core.parallel.threads import Workers
from snellen.geometry.pairs import Candidates, OverlapPairs
from snellen.matching.greedy_kernel import match
from snellen.matching.instances import Objects, Predictions
from snellen.matching.lanes import Lanes, Words, in_lane
from snellen.matching.ranking_kernel import rank_and_pair, sort_by_score


class MatchRules(NamedTuple):
    """How a prediction chooses its object. The defaults are COCO's."""

    second_choice: bool = True  # if its best object is taken, it may take the next best
    later_wins: bool = True  # of two objects that it overlaps equally
    ignored_are_reusable: bool = False  # as crowds always are
    crowds_are_groups: bool = False  # Open Images' rule, which replaces the three above


class Matches(NamedTuple):
    """The outcome in each lane. A prediction that is neither true nor false is left out."""

    ranks: Codes  # among the predictions that share a cap
    true: Words
    false: Words
    counted: Words  # for each object
    found: Words
    overlaps: Floats | None = None  # of each prediction with what it took in one lane, or 0


class Cells:
    """Both sides grouped by image and class. Without classes, ties still go in class order."""

    def __init__(
        self,
        objects: Objects,
        predictions: Predictions,
        image_count: int,
        class_count: int,
        class_agnostic: bool,
    ) -> None:
        self.objects, self.predictions = objects, predictions
        by_class = group(objects.label, class_count)[0]
        self.true_rows, self.true_offsets = group(objects.image, image_count, by_class)
        if class_agnostic:
            tie_order = group(predictions.label, class_count)[0]
            self._true_labels = np.zeros_like(objects.label)
            self._labels = np.zeros_like(predictions.label)
        else:
            tie_order = None
            self._true_labels = objects.label[self.true_rows]
            self._labels = predictions.label
        self.rows, self.offsets = group(predictions.image, image_count, tie_order)
        self._class_count = max(class_count, 1)
        self.ranks = np.empty(len(predictions), np.int32)

    def blocks(self, size: int) -> list[slice]:
        """Runs of images with about ``size`` predictions and objects."""
        return blocks(self.offsets + self.true_offsets, size)

    def candidates(self, images: slice, cap: int) -> Candidates:
        """Rank some images' predictions, and list what those within the cap may match."""
        ends = slice(images.start, images.stop + 1)
        offsets, true_offsets = self.offsets[ends], self.true_offsets[ends]
        truths = slice(true_offsets[0], true_offsets[-1])
        sort_by_score(self.predictions.scores, self.rows, offsets)
        rows, starts, stops = rank_and_pair(
            self.rows,
            offsets,
            self._labels,
            self._true_labels[truths],
            true_offsets - true_offsets[0],
            self._class_count,
            cap,
            self.ranks,
        )
        return Candidates(rows, starts, stops, self.true_rows[truths])


def match_pairs(
    pairs: OverlapPairs,
    lanes: Lanes,
    rules: MatchRules,
    counted: Words,
    reusable: Flags,
    found: Words,
    true: Words,
    false: Words,
) -> Words:
    """Update ``found``, ``true`` and ``false``, and return the lanes in which each pair matched."""
    columns = lanes.thresholds, lanes.of_threshold, counted, reusable.view(np.uint8)
    if rules.crowds_are_groups:
        from snellen.matching.open_images_kernel import match_with_groups

        return match_with_groups(*pairs, *columns, found, true, false)
    return match(*pairs, *columns, found, true, false, rules.second_choice, rules.later_wins)


def match_all(
    cells: Cells,
    lanes: Lanes,
    cap: int,
    rules: MatchRules,
    workers: Workers,
    overlaps_in: int | None = None,
) -> Matches:
    """Match every image. Predictions beyond the cap are told by their rank.

    ``overlaps_in`` is a lane whose matches' overlaps are wanted.
    """
    objects, predictions = cells.objects, cells.predictions
    reusable = objects.ignored if rules.ignored_are_reusable else objects.crowd
    counted = lanes.within(objects.areas)
    counted[objects.ignored] = 0
    false = lanes.within(predictions.areas)
    if predictions.excused is not None:
        false[predictions.excused] = 0
    found = np.zeros_like(counted)
    true = np.zeros(false.shape, np.uint64)
    overlaps = None if overlaps_in is None else np.zeros(len(predictions))

    def match_images(images: slice) -> None:
        pairs = predictions.overlaps(objects, cells.candidates(images, cap), lanes.floor)
        matched = match_pairs(pairs, lanes, rules, counted, reusable, found, true, false)
        if overlaps is not None and overlaps_in is not None:
            won = pairs.take(np.flatnonzero(in_lane(matched, overlaps_in)))
            overlaps[won.prediction] = won.overlap

    workers.map(match_images, cells.blocks(predictions.shapes.BLOCK), "matching")
    ranks = cells.ranks if predictions.ranks is None else predictions.ranks
    return Matches(ranks, true, false, counted, found, overlaps)
