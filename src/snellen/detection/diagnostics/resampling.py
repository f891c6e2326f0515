"""Score a detection tally under weights, without matching or sorting again."""

from collections.abc import Iterable
from dataclasses import replace

import numpy as np

from snellen.core.arrays import Codes, Flags, Floats, Rows
from snellen.core.kernels.grouping_kernel import repeated
from snellen.core.parallel.threads import Workers
from snellen.core.summary import Scores, ratios
from snellen.core.tally import Tally
from snellen.detection.metrics import Average
from snellen.detection.protocols import DetectionProtocol
from snellen.detection.summarising import class_values, images_at_level, outcomes_of, scores_of
from snellen.matching.precision_recall.curves import MatchOutcomes
from snellen.matching.precision_recall.subsets import CURVES, BandRanking, TrueObjects


class SubsetScorer:
    """Scores several subsets of the images at once, many times faster than ``Resampler``.

    It leaves to that what is not a sum over the hits, such as oLRP.
    """

    def __init__(
        self, tally: Tally, protocol: DetectionProtocol, averages: list[Average], shown: Flags
    ) -> None:
        self._tally, self._protocol, self._shown = tally, protocol, shown
        self._sums = [average for average in averages if _is_sum(average, protocol)]
        others = [average for average in averages if average not in self._sums]
        self._score_others = Resampler(tally, protocol, others, shown) if others else None

        ranked, images = _ranked_outcomes(tally, protocol)
        objects = tally.tables["objects"]
        labels = np.zeros_like(objects["class"]) if protocol.class_agnostic else objects["class"]
        truth = TrueObjects(objects["sample"], labels, objects["counted"])
        self._bands = {
            band: BandRanking.of(ranked, images, truth, band, np.array(protocol.caps))
            for band in {average.band for average in self._sums}
        }

    def __call__(self, draws: Iterable[Rows]) -> list[Scores]:
        kept = np.array([weights > 0 for weights in draws])
        columns = self._class_columns(kept)
        means = {
            name: ratios(np.nansum(values, axis=0), np.isfinite(values).sum(axis=0)).tolist()
            for name, values in columns.items()
        }
        scored = []
        for number, is_kept in enumerate(kept):
            scores = Scores({}, {})
            if self._score_others is not None:
                scores = self._score_others(is_kept.astype(np.int64))
            scores.metrics.update({name: each[number] for name, each in means.items()})
            scores.per_class.update({name: each[:, number] for name, each in columns.items()})
            scored.append(scores)
        return scored

    def _class_columns(self, kept: Flags) -> dict[str, Floats]:
        """Each average's values, by shown class and subset."""
        tally, protocol = self._tally, self._protocol
        has_sizes = tally.tables["images"]["in_pixels"].all()
        traces, columns = {}, {}
        for average in self._sums:
            key = average.band, average.crowding
            if key not in traces:
                is_scored = images_at_level(tally, protocol, average.crowding)
                is_scored &= has_sizes or average.band == 0
                traces[key] = self._bands[average.band].trace(
                    kept & is_scored, protocol.recalls, protocol.curve
                )
            columns[average.metric.name] = class_values(tally, average, *traces[key])[self._shown]
        return columns


def _is_sum(average: Average, protocol: DetectionProtocol) -> bool:
    return protocol.curve in CURVES and average.lrp_column is None and not average.at_best_f1


def _ranked_outcomes(tally: Tally, protocol: DetectionProtocol) -> tuple[MatchOutcomes, Codes]:
    """The predictions laid out in the order of their ranking, and the image of each."""
    whole = outcomes_of(tally, protocol).with_ranking(Workers(1))
    assert whole.ranking is not None
    rows, offsets = whole.ranking
    columns = {
        name: getattr(whole, name).take(rows, axis=0)
        for name in ("scores", "ranks", "true", "false")
    }
    if whole.overlaps is not None:
        columns["overlaps"] = whole.overlaps.take(rows)
    ranked = replace(whole, ranking=(np.arange(len(rows), dtype=np.int64), offsets), **columns)
    return ranked, tally.tables["predictions"]["sample"].take(rows)


class Resampler:
    """Scores any weights. The predictions are ranked once, and a draw only repeats rows."""

    def __init__(
        self, tally: Tally, protocol: DetectionProtocol, averages: list[Average], shown: Flags
    ) -> None:
        self._scoring = tally, protocol, averages, shown
        whole, self._images = _ranked_outcomes(tally, protocol)
        assert whole.ranking is not None
        self._outcomes, self._offsets = whole, whole.ranking[1]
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
