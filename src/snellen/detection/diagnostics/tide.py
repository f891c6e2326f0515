"""Why predictions are false and objects missed, at one IoU threshold.

The breakdown is TIDE's: Bolya and others (2020), arXiv:2008.08115.
"""

from functools import cached_property
from typing import NamedTuple

import numpy as np

from snellen.core.arrays import Array, Flags, Floats, Rows, joined
from snellen.core.kernels.grouping_kernel import group
from snellen.core.parallel.threads import Workers
from snellen.core.summary import mean_of
from snellen.core.tally import SOURCES, Tally
from snellen.detection.measuring import lanes_of
from snellen.detection.protocols import EVERY_SIZE, DetectionProtocol
from snellen.detection.shape_tables import shapes_in
from snellen.detection.summarising import outcomes_of
from snellen.geometry.pairs import Candidates, OverlapPairs
from snellen.matching.curves import MatchOutcomes
from snellen.matching.greedy_kernel import match
from snellen.matching.lanes import Lanes

KINDS = ("class", "location", "both", "duplicate", "background", "miss")
CLASS, LOCATION, BOTH, DUPLICATE, ELSEWHERE, MISS = range(len(KINDS))
BACKGROUND = 0.1  # the IoU up to which a prediction is near nothing
BLOCK = 20_000


class Breakdown(NamedTuple):
    """Each kind of error, and what AP would gain without it."""

    average: float
    counts: Rows
    costs: Floats


class Errors:
    """The outcome at an IoU of 0.5, or else at the protocol's first threshold, for all sizes."""

    def __init__(self, tally: Tally, protocol: DetectionProtocol, workers: Workers) -> None:
        self._tally, self._protocol, self._workers = tally, protocol, workers
        self.objects, self.predictions = tally.tables["objects"], tally.tables["predictions"]
        lane = protocol.main_threshold
        self.iou = float(lanes_of(protocol).thresholds[lane])

        def flags(words: Array) -> Flags:
            return np.asarray(words[:, lane // 64] & np.uint64(1 << lane % 64) > 0)

        self.counted = flags(self.objects["counted"])
        self.found = flags(self.objects["found"]) & self.counted
        self.within_cap = self.predictions["rank"] < protocol.caps[-1]
        self.true, self.false = (
            flags(self.predictions[key]) & self.within_cap for key in ("true", "false")
        )
        self.true_labels, self.labels = (
            side["class"] * np.int32(not protocol.class_agnostic)
            for side in (self.objects, self.predictions)
        )
        self.classes = 1 if protocol.class_agnostic else len(tally.classes)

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

    def breakdown(self, recalls: Floats, shown: list[bool]) -> Breakdown:
        """Each kind is put right in a lane of its own, so that one pass traces them all."""
        kinds, targets = self._kinds()
        aimed = np.flatnonzero(targets >= 0)
        aimed = aimed[~self.found[targets[aimed]]]
        aimed = aimed[np.argsort(-self.predictions["score"][aimed], kind="stable")]
        claimed, first = np.unique(targets[aimed], return_index=True)
        mended = aimed[first]  # the best attempt at each missed object
        missed = self.counted & ~self.found
        missed[claimed] = False

        lanes = Lanes([self.iou], [EVERY_SIZE[1:]] * (len(KINDS) + 1))
        every, bits = np.uint64(2**lanes.count - 1), np.uint64(1) << kinds.astype(np.uint64)
        true, false = self.true * every, self.false * (every ^ bits)
        true[mended] |= bits[mended] & np.uint64(1 << LOCATION)
        moved = mended[
            kinds[mended] == CLASS
        ]  # these become hits of another class, in rows of their own
        whole = outcomes_of(self._tally, self._protocol)
        assert whole.order is not None
        objects = np.bincount(self.true_labels[self.counted], None, self.classes)[:, None].repeat(
            lanes.count, axis=1
        )
        objects[:, MISS] -= np.bincount(self.true_labels[missed], None, self.classes)
        outcomes = MatchOutcomes(
            lanes,
            np.append(self.labels, self.true_labels[targets[moved]]),
            np.append(whole.scores, whole.scores[moved]),
            np.append(whole.ranks, whole.ranks[moved]),
            np.append(true, bits[moved])[:, None],
            np.pad(false.astype(np.uint64), (0, len(moved)))[:, None],
            np.append(len(true) + np.arange(len(moved)), whole.order),
            objects,
            whole.curve,
        )
        traces = outcomes.trace(self._protocol.caps[-1:], recalls, self._workers)
        *fixed, average = (float(mean_of(each)) for each in traces.average[shown, :, 0].T)
        counts = np.append(np.bincount(kinds[self.false], None, MISS), missed.sum())
        return Breakdown(average, counts, np.maximum(np.array(fixed) - average, 0))

    def confusion(self, least_score: float) -> tuple[Rows, Rows, Flags]:
        """True and predicted classes of each outcome, and which objects are found.

        The last class is the background. Predictions take objects of their own class first.
        """
        rows, truths, overlaps = self.pairs.reaching(self.iou)
        taken = self.predictions["score"] >= least_score
        order = np.lexsort((rows, -self.predictions["score"][rows]))
        is_alike = self.labels[rows] == self.true_labels[truths]
        lanes, counted = (
            Lanes([self.iou], [EVERY_SIZE[1:]]),
            self.counted.astype(np.uint64)[:, None],
        )
        used, hits, false = np.zeros_like(counted), *np.zeros((2, len(taken), 1), np.uint64)
        cells, found = [], None
        for allowed in (is_alike & self.true[rows], ~is_alike & self.false[rows]):
            chosen = order[(allowed & taken[rows])[order]]
            state = (
                lanes.thresholds,
                lanes.of_threshold,
                counted,
                np.zeros(len(used), np.uint8),
                used,
                hits,
                false,
            )
            won = chosen[match(rows[chosen], truths[chosen], overlaps[chosen], *state)[:, 0] > 0]
            cells.append((self.true_labels[truths[won]], self.labels[rows[won]]))
            found = used[:, 0] > 0 if found is None else found
        left = (
            self.true_labels[self.counted & (used[:, 0] == 0)],
            self.labels[self.false & taken & (hits[:, 0] == 0)],
        )
        cells += [
            (left[0], np.full_like(left[0], self.classes)),
            (np.full_like(left[1], self.classes), left[1]),
        ]
        true, predicted = map(np.concatenate, zip(*cells, strict=True))
        assert found is not None
        return true, predicted, found

    def _kinds(self) -> tuple[Array, Rows]:
        """Each prediction's kind of error, were it false, and the object that it was after."""
        rows, truths, overlaps = self.pairs.take(np.flatnonzero(~self.true[self.pairs.prediction]))
        is_alike = self.labels[rows] == self.true_labels[truths]
        kinds, targets = (
            np.full(len(self.true), ELSEWHERE, np.int8),
            np.full(len(self.true), -1),
        )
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
