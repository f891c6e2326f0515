"""Overlap's resampling, plots and drawings."""

from collections.abc import Callable
from functools import cached_property, lru_cache, partial

import numpy as np

from snellen.core.arrays import Rows
from snellen.core.explain.drawing import DEFAULT_VIEW, Drawing, View
from snellen.core.explain.explainer import Explainer, SampleScores, Scorer, pixel_mistakes
from snellen.core.explain.matches import MatchTable
from snellen.core.explain.plot_data import Plot, Series
from snellen.formats.label_maps.within import WITHIN
from snellen.overlap.drawings import drawing_of
from snellen.overlap.layers import Layer
from snellen.overlap.matches import match_table
from snellen.overlap.summarising import Cases
from snellen.overlap.task import Overlap


class OverlapExplainer(Explainer[Overlap]):
    """A case is judged by the mean of its labels."""

    @cached_property
    def _cases(self) -> Cases:
        return Cases(self.tally, self.task.protocol)

    def scorer(self) -> Scorer:
        return partial(self._cases.scores, list(self.result.metrics))

    def support(self) -> Rows:
        return np.bincount(
            self._cases.column[self._cases.rows["true"] > 0], None, len(self._cases.labels)
        )

    def samples(self) -> SampleScores:
        columns = {
            name: self._cases.of_cases(self._cases.values[name]) for name in self.result.metrics
        }
        return SampleScores(next(iter(self.result.descriptions.values())), columns)

    @cached_property
    def _matches(self) -> MatchTable:
        return match_table(self._cases, list(self.result.per_class))

    def matches(self) -> MatchTable:
        return self._matches

    def class_samples(self, title: str) -> SampleScores:
        rows = self._cases.rows
        is_of_label = self._cases.column == list(self.result.per_class).index(title)
        pixels = np.zeros((3, len(self.tally)), np.int64)
        for counts, name in zip(pixels, ("shared", "true", "predicted"), strict=True):
            counts[rows["sample"][is_of_label]] = rows[name][is_of_label]
        return pixel_mistakes(*pixels)

    def plots(self) -> list[Plot]:
        series = Series("", self._cases.rows["true"], self._cases.values["Dice"])
        note = "Each point is one label of one case."
        return [
            Plot(
                "points",
                "Dice against size",
                "true pixels",
                "Dice",
                [series],
                note=note,
                has_log_x=True,
            )
        ]

    def drawing(self, sample: int, view: View = DEFAULT_VIEW) -> Drawing:
        titles = dict(zip(self._cases.labels.tolist(), self.result.per_class, strict=True))
        return drawing_of(self._read_layers(sample), titles, view)

    @cached_property
    def _read_layers(self) -> Callable[[int], list[Layer]]:
        """The last case is kept, for stepping through a volume's slices."""

        @lru_cache(maxsize=1)
        def read_layers(sample: int) -> list[Layer]:
            sides = self.source(sample, "truth"), self.source(sample, "prediction")
            within = self.source(sample, WITHIN) if self.task.protocol.within_mask else None
            return self.task.cases.read(sides, within).layers

        return read_layers
