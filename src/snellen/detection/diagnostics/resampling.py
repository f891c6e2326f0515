"""Score a detection tally under weights, without matching or sorting again."""

from dataclasses import replace

import numpy as np

from snellen.core.arrays import Flags, Rows
from snellen.core.kernels.grouping_kernel import group, repeated
from snellen.core.parallel.threads import Workers
from snellen.core.summary import Scores
from snellen.core.tally import Tally
from snellen.detection.metrics import Average
from snellen.detection.protocols import DetectionProtocol
from snellen.detection.summarising import outcomes_of, scores_of
from snellen.matching.curves import MatchOutcomes
from snellen.matching.ranking_kernel import sort_by_score


class Resampler:
    """The predictions are laid out in the order of the ranking once. A draw only repeats rows."""

    def __init__(
        self, tally: Tally, protocol: DetectionProtocol, averages: list[Average], shown: Flags
    ) -> None:
        self._scoring = tally, protocol, averages, shown
        whole = outcomes_of(tally, protocol)
        rows, self._offsets = group(whole.labels, len(whole.objects), whole.order)
        sort_by_score(whole.scores, rows, self._offsets)
        columns = {
            name: getattr(whole, name).take(rows, axis=0)
            for name in ("scores", "ranks", "true", "false")
        }
        if whole.overlaps is not None:
            columns["overlaps"] = whole.overlaps.take(rows)
        self._outcomes = replace(whole, **columns)
        self._images = tally.tables["predictions"]["sample"].take(rows)
        objects, bands = tally.tables["objects"], whole.lanes.of_band
        row, band = np.nonzero((objects["counted"][:, None] & bands).any(axis=2))
        self._cells = band  # of the table of objects by class and band
        if not protocol.class_agnostic:
            self._cells = objects["class"][row].astype(np.int64) * len(bands) + band
        self._true_images = objects["sample"][row]

    def __call__(self, weights: Rows) -> Scores:
        tally, protocol, averages, shown = self._scoring

        def of_images(kept: Flags) -> MatchOutcomes:
            return self._drawn(np.where(kept, weights, 0))

        return scores_of(tally, protocol, averages, shown, of_images, Workers(1))

    def _drawn(self, weights: Rows) -> MatchOutcomes:
        whole = self._outcomes
        objects = np.bincount(self._cells, weights.take(self._true_images), whole.objects.size)
        ranking = repeated(self._images, self._offsets, weights)
        return replace(
            whole, objects=objects.astype(np.int64).reshape(whole.objects.shape), ranking=ranking
        )
