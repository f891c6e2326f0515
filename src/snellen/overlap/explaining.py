"""Overlap's resampling, plots and drawings."""

from functools import cached_property, partial

import numpy as np

from snellen.core.arrays import Rows
from snellen.core.exhibits import Drawing, Plot, Series, layer_of, picture_panel, thinned
from snellen.core.explaining import Explainer, SampleScores, Scorer
from snellen.formats.pixels import picture_of
from snellen.overlap.cases import layers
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

    def plots(self) -> list[Plot]:
        series = Series("", self._cases.rows["true"], self._cases.values["Dice"])
        return [Plot("points", "Dice against size", "true pixels", "Dice", [series])]

    def drawing(self, sample: int) -> Drawing:
        """Of a volume, the plane with the most errors."""
        truth, predicted = (
            picture_of(self.source(sample, side), side) for side in ("truth", "prediction")
        )
        _, true, own = next(layers(truth, predicted, False, self.task.protocol))
        title = "errors"
        if labels := self.task.protocol.labels:
            true, own = (side * np.isin(side, labels) for side in (true, own))
        if true.ndim == 3:
            plane = int((true != own).sum(axis=(0, 1)).argmax())
            true, own, title = true[:, :, plane], own[:, :, plane], f"errors in plane {plane}"
        true, own = thinned(true), thinned(own)
        regions = (
            ("false", own > 0),
            ("missed", (true > 0) & (own == 0)),
            ("right", (true > 0) & (true == own)),
        )
        legend = {"right": "right", "missed": "missed", "false": "added, or another label"}
        return Drawing([picture_panel(title, layer_of(true.shape, *regions))], legend)
