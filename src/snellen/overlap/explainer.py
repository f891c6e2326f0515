"""Overlap's resampling, plots and drawings."""

from functools import cached_property, partial

import numpy as np

from snellen.core.arrays import Rows
from snellen.core.explain.explainer import Explainer, SampleScores, Scorer
from snellen.core.explain.plot_data import Drawing, Plot, Series, layer_of, picture_panel, thinned
from snellen.formats.label_maps.within import WITHIN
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
        sides = self.source(sample, "truth"), self.source(sample, "prediction")
        within = self.source(sample, WITHIN) if self.task.protocol.within_mask else None
        layer = self.task.cases.read(sides, within).layers[0]
        truth, predicted = (side * np.isin(side, layer.measured) for side in layer[:2])
        title = "errors"
        if truth.ndim == 3:
            plane = int((truth != predicted).sum(axis=(0, 1)).argmax())
            truth, predicted = truth[:, :, plane], predicted[:, :, plane]
            title = f"errors in plane {plane}"
        truth, predicted = thinned(truth), thinned(predicted)
        regions = (
            ("false", predicted > 0),
            ("missed", (truth > 0) & (predicted == 0)),
            ("right", (truth > 0) & (truth == predicted)),
        )
        legend = {"right": "right", "missed": "missed", "false": "added, or another label"}
        return Drawing([picture_panel(title, layer_of(truth.shape, *regions))], legend)
