"""Saliency's resampling, curves and drawings."""

import numpy as np

from snellen.core.arrays import Rows
from snellen.core.explain.drawing import DEFAULT_VIEW, Drawing, View
from snellen.core.explain.explainer import MeanExplainer, SampleScores, Scorer
from snellen.core.explain.layers import error_layer, layer_panel, shade_layer
from snellen.core.explain.plot_data import Plot, Series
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

    def drawing(self, sample: int, view: View = DEFAULT_VIEW) -> Drawing:
        truth = picture_of(self.source(sample, "truth"), "truth", colours_of)
        predicted = picture_of(self.source(sample, "prediction"), "prediction", colours_of)
        mask, saliency, _ = truth_and_map(truth, predicted, self.task.protocol, self.task.reading)
        true = view.thinned(mask) > 0
        values = view.thinned(saliency.values) / saliency.full
        marked = values > (saliency.low + saliency.high) / 2 / saliency.full
        errors = error_layer(true, marked)
        panels = [
            layer_panel("truth", mask.shape, shade_layer(true)),
            layer_panel("prediction", mask.shape, shade_layer(values)),
            layer_panel("errors", mask.shape, errors, title="errors, at half the map's range"),
        ]
        return Drawing(panels, {"right": "right", "missed": "missed", "false": "added"})
