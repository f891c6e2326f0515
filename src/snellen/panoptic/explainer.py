"""Panoptic quality's resampling, plots and drawings of flaws."""

from collections.abc import Iterator
from functools import cached_property, partial

import numpy as np

from snellen.core.arrays import Array, Rows
from snellen.core.explain.drawing import DEFAULT_VIEW, Drawing, View
from snellen.core.explain.explainer import Explainer, SampleScores, Scorer, samples_with
from snellen.core.explain.matches import MatchTable
from snellen.core.explain.plot_data import Plot, Series, histogram
from snellen.core.ids import Id
from snellen.core.summary import Metric
from snellen.formats.cityscapes import photograph_names
from snellen.panoptic import studies
from snellen.panoptic.drawings import JudgedMap, JudgedSegments, drawing_of, judged_segments
from snellen.panoptic.matches import match_table
from snellen.panoptic.measuring import VALUES
from snellen.panoptic.segments import ID_BITS, packed_values
from snellen.panoptic.summarising import PanopticScores
from snellen.panoptic.task import Panoptic


class PanopticExplainer(Explainer[Panoptic]):
    """An image is judged by the PQ of all its segments together."""

    drawn_table = "pairs"

    @cached_property
    def _scoring(self) -> PanopticScores:
        return self.task.scoring_of(self.tally)

    def scorer(self) -> Scorer:
        return partial(self._scoring.scores, list(self.result.metrics))

    def support(self) -> Rows:
        segments = self._scoring.segments
        return samples_with(segments.true_classes, segments.truth["sample"], segments.class_count)

    def aliases(self) -> Iterator[tuple[Id, int]]:
        yield from super().aliases()
        yield from photograph_names(self.tally.ids)

    def samples(self) -> SampleScores:
        counts = self._scoring.segments.count_by_image(self._scoring.outcome, len(self.tally))
        quality = counts.qualities(self.task.protocol.alpha)["PQ"]
        return SampleScores(Metric("PQ", "their own PQ"), {**counts.columns(), "PQ": quality})

    def plots(self) -> list[Plot]:
        curves, flaws = self.result.curves, self.result.tables["flaws"]
        sweep = [
            Series(name, curves["threshold"], curves[f"{name}_by_threshold"])
            for name in studies.QUALITIES
        ]
        causes = [row["cause"].rpartition(": ")[2] for row in flaws]
        bars = Series("", causes, [row["FN"] + row["FP"] for row in flaws])
        return [
            Plot("lines", "Quality against the IoU threshold", "IoU threshold", "quality", sweep),
            histogram("IoU of the matches", "IoU", "segments", curves["matched_iou"]),
            Plot("bars", "Flaws", "false and missed segments", "", [bars]),
        ]

    @cached_property
    def _matches(self) -> MatchTable:
        return match_table(self.tally, self._scoring, self._numbered_maps)

    def matches(self) -> MatchTable:
        return self._matches

    def drawing(self, sample: int, view: View = DEFAULT_VIEW) -> Drawing:
        truth, predicted = self._numbered_maps(sample)
        true_segments, predicted_segments = self._segments
        true_map = JudgedMap(truth, true_segments.take(self.rows_of("objects", sample)))
        predicted_map = JudgedMap(
            predicted, predicted_segments.take(self.rows_of("guesses", sample))
        )
        return drawing_of(true_map, predicted_map, list(self.result.per_class), view)

    def _numbered_maps(self, sample: int) -> tuple[Array, Array]:
        """The true and the predicted map, read again, with each segment's number."""
        truth, predicted = self.task.read_pictures(
            self.source(sample, "truth"),
            self.source(sample, "prediction"),
            sample,
            are_coloured=self.tally.tables["images"]["is_coloured"][sample],
        )
        return (
            self._segment_numbers(sample, packed_values(truth)[0], is_truth=True),
            self._segment_numbers(sample, packed_values(predicted)[0], is_truth=False),
        )

    def _segment_numbers(self, sample: int, pixels: Array, *, is_truth: bool) -> Array:
        """A map of one side's segments."""
        table, rows = self.tally.tables[VALUES], self.rows_of(VALUES, sample)
        rows = rows[table["is_truth"][rows] == is_truth]
        values, pixels = table["value"][rows], np.asarray(pixels, np.int64)
        if self.tally.tables["images"]["is_coloured"][sample]:
            values, pixels = values & ID_BITS, pixels & ID_BITS
        order = np.argsort(values)
        positions = values[order].searchsorted(pixels).clip(max=len(order) - 1)
        numbers: Array = table["segment"][rows[order]][positions]
        return numbers

    @cached_property
    def _segments(self) -> tuple[JudgedSegments, JudgedSegments]:
        scoring = self._scoring
        return judged_segments(scoring.segments, scoring.outcome, self.task.protocol.iou)
