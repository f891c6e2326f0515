"""Saliency's resampling, curves and drawings."""

import numpy as np

from snellen.core.arrays import Rows
from snellen.core.explain.explainer import MeanExplainer, SampleScores, Scorer
from snellen.core.explain.plot_data import (
    Drawing,
    Plot,
    Series,
    grey_panel,
    layer_of,
    picture_panel,
    thinned,
)
from snellen.core.summary import Scores
from snellen.formats.images.maps import picture_of
from snellen.formats.images.pixel_values import colours_of
from snellen.saliency.maps import truth_and_map
from snellen.saliency.task import PEAKS, Saliency, curves_of


class SaliencyExplainer(MeanExplainer[Saliency]):
    """The peaks are not means: each resample has its own averaged curve."""

    def scorer(self) -> Scorer:
        means, curves = super().scorer(), curves_of(self.tally.tables["images"])

        def score(weights: Rows) -> Scores:
            shares = weights / weights.sum()
            peaks = {
                name: float(np.einsum("i,ij->j", shares, curves[key]).max())
                for name, key in PEAKS.items()
            }
            return Scores(means(weights).metrics | peaks, {})

        return score

    def samples(self) -> SampleScores:
        if self.result.metrics.keys() - PEAKS.keys():
            return super().samples()
        return SampleScores(
            self.task.available_metrics()[0], {"S": self.tally.tables["images"]["S"]}
        )

    def plots(self) -> list[Plot]:
        curves = self.result.curves
        measures = [Series(name, curves["threshold"], curves[name]) for name in ("F", "E")]
        return [
            Plot(
                "lines",
                "Precision against recall",
                "recall",
                "precision",
                [Series("", curves["recall"], curves["precision"])],
            ),
            Plot("lines", "F and E against the threshold", "threshold", "measure", measures),
        ]

    def drawing(self, sample: int) -> Drawing:
        truth = picture_of(self.source(sample, "truth"), "truth", colours_of)
        predicted = picture_of(self.source(sample, "prediction"), "prediction", colours_of)
        mask, saliency, _ = truth_and_map(truth, predicted, self.task.protocol, self.task.reading)
        true = thinned(mask) > 0
        values = thinned(saliency.values) / saliency.full
        marked = values > (saliency.low + saliency.high) / 2 / saliency.full
        layer = layer_of(true.shape, ("false", marked), ("missed", true), ("right", true & marked))
        panels = [
            grey_panel("truth", true),
            grey_panel("map", values),
            picture_panel("errors at one half", layer),
        ]
        return Drawing(panels, {"right": "right", "missed": "missed", "false": "added"})
