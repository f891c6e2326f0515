"""Why predictions are false and objects missed, at one IoU threshold.

The breakdown is TIDE's: Bolya and others (2020), arXiv:2008.08115.
"""

from functools import cached_property
from typing import NamedTuple

import numpy as np

from snellen.core.arrays import Array, Flags, Floats, Rows, joined
from snellen.core.kernels.grouping_kernel import counts_of, group
from snellen.core.parallel.threads import Workers
from snellen.core.summary import mean_of
from snellen.core.tally import SOURCES, Tally
from snellen.detection.measuring import lanes_of
from snellen.detection.protocols import EVERY_SIZE, DetectionProtocol
from snellen.detection.shape_tables import shapes_in
from snellen.detection.summarising import outcomes_of
from snellen.geometry.pairs import Candidates, OverlapPairs
from snellen.matching.curves import MatchOutcomes
from snellen.matching.greedy import MatchRules, match_pairs
from snellen.matching.lanes import Lanes, Words, in_lane

KINDS = ("class", "location", "both", "duplicate", "background", "miss")
CLASS, LOCATION, BOTH, DUPLICATE, ELSEWHERE, MISS = range(len(KINDS))
BACKGROUND = 0.1  # the IoU up to which a prediction is near nothing
BLOCK = 20_000


class ErrorBreakdown(NamedTuple):
    """Each kind of error, and what AP would gain without it."""

    average: float
    counts: Rows
    costs: Floats


class Confusions(NamedTuple):
    """The true and the predicted class of each outcome. The last class is the background."""

    true: Array
    predicted: Array
    found: Flags  # for each object: by a prediction of its class


class DetectionErrors:
    """The outcome at an IoU of 0.5, or else at the protocol's first threshold, for all sizes."""

    def __init__(self, tally: Tally, protocol: DetectionProtocol, workers: Workers) -> None:
        self._tally, self._protocol, self._workers = tally, protocol, workers
        self.objects, self.predictions = tally.tables["objects"], tally.tables["predictions"]
        lane = protocol.main_threshold
        self.iou = float(lanes_of(protocol).thresholds[lane])

        self.counted = in_lane(self.objects["counted"], lane)
        self.found = in_lane(self.objects["found"], lane) & self.counted
        self.within_cap = self.predictions["rank"] < protocol.caps[-1]
        self.true = in_lane(self.predictions["true"], lane) & self.within_cap
        self.false = in_lane(self.predictions["false"], lane) & self.within_cap
        self.true_labels, self.labels = self.objects["class"], self.predictions["class"]
        self.class_count = len(tally.classes)
        if protocol.class_agnostic:
            self.true_labels = np.zeros_like(self.true_labels)
            self.labels = np.zeros_like(self.labels)
            self.class_count = 1

    def objects_by_class(self, marked: Flags) -> Rows:
        """How many of the marked objects each class has."""
        return counts_of(self.true_labels[marked], self.class_count)

    @cached_property
    def pairs(self) -> OverlapPairs:
        """Predictions with the counted objects that they overlap, of any class."""
        protocol, images = self._protocol, self.predictions["sample"]
        true_shapes = shapes_in(self._tally, "objects", protocol.shape_rules)
        shapes = shapes_in(self._tally, "predictions", protocol.shape_rules)
        crowd = self._tally.tables[f"{SOURCES} of objects"]["crowd"]
        truths, offsets = group(
            self.objects["sample"], len(self._tally), np.flatnonzero(self.counted)
        )
        rows = np.flatnonzero(self.within_cap)

        def find(start: int) -> OverlapPairs:
            part = rows[start : start + BLOCK]
            image = images.take(part)
            candidates = Candidates(part, offsets.take(image), offsets.take(image + 1), truths)
            return shapes.overlaps(true_shapes, candidates, crowd, min(BACKGROUND, self.iou))

        parts = self._workers.map(find, range(0, max(len(rows), 1), BLOCK), "comparing classes")
        return OverlapPairs(*map(joined, zip(*parts, strict=True)))

    def breakdown(self, recalls: Floats, shown: Flags) -> ErrorBreakdown:
        """Count the errors of each kind, and score the ``shown`` classes without them."""
        kinds, targets = self._kinds()
        attempts = np.flatnonzero(targets >= 0)
        attempts = attempts[~self.found[targets[attempts]]]
        attempts = attempts[np.argsort(-self.predictions["score"][attempts], kind="stable")]
        attempted, first = np.unique(targets[attempts], return_index=True)
        missed = self.counted & ~self.found
        missed[attempted] = False

        outcomes = self._corrected(kinds, targets, attempts[first], missed)
        traces = outcomes.trace(self._protocol.caps[-1:], recalls, self._workers)
        *corrected, average = [float(mean_of(lane)) for lane in traces.average[shown, :, 0].T]
        counts = np.append(np.bincount(kinds[self.false], minlength=MISS), missed.sum())
        return ErrorBreakdown(average, counts, np.maximum(np.array(corrected) - average, 0))

    def _corrected(
        self, kinds: Array, targets: Rows, best_attempts: Rows, missed: Flags
    ) -> MatchOutcomes:
        """Each kind is put right in a lane of its own, and the last lane stays as it is.

        ``best_attempts`` are the predictions that would find an object if their error were gone.
        """
        lanes = Lanes([self.iou], [EVERY_SIZE[1:]] * (len(KINDS) + 1))
        every_lane, no_lane = np.uint64(2**lanes.count - 1), np.uint64(0)
        lane_of_kind = np.left_shift(np.ones(len(kinds), np.uint64), kinds.astype(np.uint64))
        true = np.where(self.true, every_lane, no_lane)
        false = np.where(self.false, every_lane ^ lane_of_kind, no_lane)
        relocated = best_attempts[kinds[best_attempts] == LOCATION]
        true[relocated] |= lane_of_kind[relocated]
        # These become hits of another class, in new rows.
        relabelled = best_attempts[kinds[best_attempts] == CLASS]
        new_rows = np.arange(len(true), len(true) + len(relabelled), dtype=np.int64)

        objects = self.objects_by_class(self.counted)[:, None].repeat(lanes.count, axis=1)
        objects[:, MISS] -= self.objects_by_class(missed)
        actual = outcomes_of(self._tally, self._protocol)
        assert actual.order is not None
        return MatchOutcomes(
            lanes,
            labels=np.append(self.labels, self.true_labels[targets[relabelled]]),
            scores=np.append(actual.scores, actual.scores[relabelled]),
            ranks=np.append(actual.ranks, actual.ranks[relabelled]),
            true=np.append(true, lane_of_kind[relabelled])[:, None],
            false=np.pad(false, (0, len(relabelled)))[:, None],
            order=np.append(new_rows, actual.order),
            objects=objects,
            curve=actual.curve,
        )

    def confusion(self, least_score: float) -> Confusions:
        """Predictions take objects of their own class first, and then any other."""
        pairs = self.pairs.reaching(self.iou)
        scores = self.predictions["score"]
        is_confident = scores >= least_score
        pairs = pairs.take(np.lexsort((pairs.prediction, -scores[pairs.prediction])))
        pairs = pairs.take(np.flatnonzero(is_confident[pairs.prediction]))
        is_alike = self.labels[pairs.prediction] == self.true_labels[pairs.truth]

        taken = np.zeros((len(self.counted), 1), np.uint64)
        right = self._match(pairs, is_alike & self.true[pairs.prediction], taken)
        found = taken[:, 0] > 0
        confused = self._match(pairs, ~is_alike & self.false[pairs.prediction], taken)
        is_spare = self.false & is_confident
        is_spare[confused.prediction] = False
        missed = self.true_labels[self.counted & (taken[:, 0] == 0)]
        spare = self.labels[is_spare]

        true = [self.true_labels[right.truth], self.true_labels[confused.truth]]
        predicted = [self.labels[right.prediction], self.labels[confused.prediction]]
        background = self.class_count
        return Confusions(
            np.concatenate([*true, missed, np.full_like(spare, background)]),
            np.concatenate([*predicted, np.full_like(missed, background), spare]),
            found,
        )

    def _match(self, pairs: OverlapPairs, allowed: Flags, taken: Words) -> OverlapPairs:
        """The allowed pairs that match, in one lane. Their objects are added to ``taken``."""
        pairs = pairs.take(np.flatnonzero(allowed))
        lanes = Lanes([self.iou], [EVERY_SIZE[1:]])
        counted = self.counted.astype(np.uint64)[:, None]
        rules = MatchRules(crowds_are_groups=self._protocol.has_groups)
        groups = self._tally.tables[f"{SOURCES} of objects"]["crowd"] & rules.crowds_are_groups
        true, false = np.zeros((2, len(self.labels), 1), np.uint64)
        matched = match_pairs(pairs, lanes, rules, counted, groups, taken, true, false)
        return pairs.take(np.flatnonzero(matched[:, 0]))

    def _kinds(self) -> tuple[Array, Rows]:
        """Each prediction's kind of error, were it false, and the object that it was after."""
        rows, truths, overlaps = self.pairs.take(np.flatnonzero(~self.true[self.pairs.prediction]))
        is_alike = self.labels[rows] == self.true_labels[truths]
        kinds = np.full(len(self.true), ELSEWHERE, np.int8)
        targets = np.full(len(self.true), -1, np.int64)
        kinds[rows[overlaps > BACKGROUND]] = BOTH
        kinds[rows[is_alike & self.found[truths] & (overlaps >= self.iou)]] = DUPLICATE
        for kind, kept in ((CLASS, ~is_alike), (LOCATION, is_alike)):  # a later kind prevails
            best = _best_pairs(rows, overlaps, np.flatnonzero(kept))
            best = best[overlaps[best] >= self.iou if kind == CLASS else overlaps[best] <= self.iou]
            kinds[rows[best]], targets[rows[best]] = kind, truths[best]
        return kinds, targets


def _best_pairs(rows: Rows, overlaps: Floats, pairs: Rows) -> Rows:
    """Among some pairs, each prediction's first with its highest overlap."""
    highest = np.zeros(rows.max(initial=0) + 1)
    np.maximum.at(highest, rows[pairs], overlaps[pairs])
    pairs = pairs[overlaps[pairs] == highest[rows[pairs]]]
    return np.asarray(pairs[np.diff(rows[pairs], prepend=-1) != 0])
