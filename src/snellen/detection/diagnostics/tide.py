"""Why predictions are false and objects missed, at one IoU threshold.

The breakdown is TIDE's: Bolya and others (2020), arXiv:2008.08115.
"""

from functools import cached_property
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from snellen.core.arrays import Array, Flags, Floats, Rows, joined
from snellen.core.explain.matches import NONE, best_pairs
from snellen.core.explain.threshold_curves import Decisions
from snellen.core.kernels.grouping_kernel import counts_of, group
from snellen.core.parallel.threads import Workers
from snellen.core.summary import mean_of
from snellen.core.tally import SOURCES, Tally
from snellen.detection.measuring import lanes_of
from snellen.detection.protocols import EVERY_SIZE, DetectionProtocol
from snellen.detection.shape_tables import shapes_in
from snellen.detection.summarising import outcomes_of
from snellen.geometry.pairs import Candidates, OverlapPairs
from snellen.matching.greedy import MatchRules, match_pairs
from snellen.matching.lanes import Lanes, Words, in_lane
from snellen.matching.precision_recall.curves import MatchOutcomes

MEANINGS = {
    "class": "on an object of another class",
    "location": "the right class, but too little overlap",
    "both": "the wrong class and too little overlap",
    "duplicate": "on an object that is already found",
    "background": "on nothing",
    "miss": "an object that nothing comes near",
}
KINDS = tuple(MEANINGS)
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
    object_rows: Rows  # of each outcome; NONE for the background
    prediction_rows: Rows


class Diagnosis(NamedTuple):
    """Each prediction's kind of error, were it false, and the object that it was after."""

    kinds: Array
    targets: Rows  # of an error of class or location; otherwise NONE
    best_attempts: Rows  # the predictions that would find a missed object if their error were gone


class DetectionErrors:
    """The outcome for all sizes at one of the protocol's thresholds: by default, its main one."""

    def __init__(
        self, tally: Tally, protocol: DetectionProtocol, workers: Workers, lane: int | None = None
    ) -> None:
        self.tally, self.protocol, self._workers = tally, protocol, workers
        self.objects, self.predictions = tally.tables["objects"], tally.tables["predictions"]
        self._crowd = tally.tables[f"{SOURCES} of objects"]["crowd"]
        lane = protocol.main_threshold if lane is None else lane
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

    def decisions(self) -> list[Decisions]:
        """Each class's scores, for choosing a threshold."""
        positives = self.objects_by_class(self.counted).tolist()
        hits, false = self._scores_by_class(self.true), self._scores_by_class(self.false)
        return list(map(Decisions.of, hits, false, positives))

    def _scores_by_class(self, marked: Flags) -> list[Floats]:
        rows, offsets = group(self.labels, self.class_count, np.flatnonzero(marked))
        scores = self.predictions["score"][rows]
        return [scores[start:stop] for start, stop in pairwise(offsets)]

    @cached_property
    def pairs(self) -> OverlapPairs:
        """Predictions with the counted objects that they overlap, of any class."""
        return self.all_pairs.take(np.flatnonzero(self.counted[self.all_pairs.truth]))

    @cached_property
    def pairs_of_one_class(self) -> OverlapPairs:
        """The pairs that could match, in the order in which scoring tried them."""
        pairs = self.all_pairs.reaching(self.iou)
        is_alike = self.labels[pairs.prediction] == self.true_labels[pairs.truth]
        pairs = pairs.take(np.flatnonzero(is_alike))
        true_classes = self.objects["class"][pairs.truth]  # they break ties if all count as one
        ranks = self.predictions["rank"][pairs.prediction]
        return pairs.take(np.lexsort((true_classes, pairs.prediction, ranks)))

    @cached_property
    def matched(self) -> OverlapPairs:
        """What each prediction took. The tally keeps only whether it took anything."""
        rules = self.protocol.match_rules
        reusable = ~self.counted if rules.ignored_are_reusable else self._crowd
        taken = np.zeros((len(self.counted), 1), np.uint64)
        return self._match(self.pairs_of_one_class, rules, reusable, taken)

    @cached_property
    def all_pairs(self) -> OverlapPairs:
        """Predictions with all the objects that they overlap, crowds and ignored ones too."""
        protocol, images = self.protocol, self.predictions["sample"]
        true_shapes = shapes_in(self.tally, "objects", protocol.shape_rules)
        shapes = shapes_in(self.tally, "predictions", protocol.shape_rules)
        truths, offsets = group(self.objects["sample"], len(self.tally))
        rows = np.flatnonzero(self.within_cap)

        def find(start: int) -> OverlapPairs:
            part = rows[start : start + BLOCK]
            image = images.take(part)
            candidates = Candidates(part, offsets.take(image), offsets.take(image + 1), truths)
            return shapes.overlaps(true_shapes, candidates, self._crowd, min(BACKGROUND, self.iou))

        parts = self._workers.map(find, range(0, max(len(rows), 1), BLOCK), "comparing classes")
        return OverlapPairs(*map(joined, zip(*parts, strict=True)))

    @cached_property
    def diagnosis(self) -> Diagnosis:
        """A prediction has the last kind of error here that fits it."""
        pairs = self.all_pairs
        is_open = self.counted[pairs.truth] & ~self.true[pairs.prediction]
        rows, truths, overlaps = pairs.take(np.flatnonzero(is_open))
        is_alike = self.labels[rows] == self.true_labels[truths]
        kinds = np.full(len(self.true), ELSEWHERE, np.int8)
        targets = np.full(len(self.true), NONE, np.int64)
        kinds[rows[overlaps > BACKGROUND]] = BOTH
        kinds[rows[is_alike & self.found[truths] & (overlaps >= self.iou)]] = DUPLICATE
        for kind, kept in ((CLASS, ~is_alike), (LOCATION, is_alike)):
            best = best_pairs(rows, overlaps, np.flatnonzero(kept))
            best = best[overlaps[best] >= self.iou if kind == CLASS else overlaps[best] <= self.iou]
            kinds[rows[best]], targets[rows[best]] = kind, truths[best]

        attempts = np.flatnonzero(targets != NONE)
        attempts = attempts[~self.found[targets[attempts]]]
        attempts = attempts[np.argsort(-self.predictions["score"][attempts], kind="stable")]
        first = np.unique(targets[attempts], return_index=True)[1]
        return Diagnosis(kinds, targets, attempts[first])

    def breakdown(self, recalls: Floats, shown: Flags) -> ErrorBreakdown:
        """Count the ``shown`` classes' errors of each kind, and score them without those."""
        kinds, targets, best_attempts = self.diagnosis
        missed = self.counted & ~self.found
        missed[targets[best_attempts]] = False

        outcomes = self._corrected(kinds, targets, best_attempts, missed)
        traces = outcomes.trace(self.protocol.caps[-1:], recalls, self._workers)
        *corrected, average = [float(mean_of(lane)) for lane in traces.average[shown, :, 0].T]
        false_counts = np.bincount(kinds[self.false & shown[self.labels]], minlength=MISS)
        counts = np.append(false_counts, self.objects_by_class(missed)[shown].sum())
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
        actual = outcomes_of(self.tally, self.protocol)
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

        rules = MatchRules(crowds_are_groups=self.protocol.has_groups)
        groups = self._crowd & rules.crowds_are_groups
        taken = np.zeros((len(self.counted), 1), np.uint64)
        hits = pairs.take(np.flatnonzero(is_alike & self.true[pairs.prediction]))
        right = self._match(hits, rules, groups, taken)
        found = taken[:, 0] > 0
        mistakes = pairs.take(np.flatnonzero(~is_alike & self.false[pairs.prediction]))
        confused = self._match(mistakes, rules, groups, taken)
        is_spare = self.false & is_confident
        is_spare[confused.prediction] = False
        missed = np.flatnonzero(self.counted & (taken[:, 0] == 0))
        spare = np.flatnonzero(is_spare)

        objects = np.concatenate([right.truth, confused.truth, missed, np.full_like(spare, NONE)])
        predictions = np.concatenate(
            [right.prediction, confused.prediction, np.full_like(missed, NONE), spare]
        )
        # The row NONE is the last one, where the background's class is put.
        background = np.int32(self.class_count)
        true = np.append(self.true_labels, background)[objects]
        predicted = np.append(self.labels, background)[predictions]
        return Confusions(true, predicted, found, objects, predictions)

    def _match(
        self, pairs: OverlapPairs, rules: MatchRules, reusable: Flags, taken: Words
    ) -> OverlapPairs:
        """The pairs that match, in one lane. Their objects are added to ``taken``."""
        lanes = Lanes([self.iou], [EVERY_SIZE[1:]])
        counted = self.counted.astype(np.uint64)[:, None]
        true, false = np.zeros((2, len(self.labels), 1), np.uint64)
        matched = match_pairs(pairs, lanes, rules, counted, reusable, taken, true, false)
        return pairs.take(np.flatnonzero(matched[:, 0]))
