"""Regression's resampling and plots."""

import numpy as np

from snellen.core.arrays import Array
from snellen.core.explain.explainer import Explainer, SampleScores, Scorer
from snellen.core.explain.plot_data import Plot, Series, histogram
from snellen.core.summary import Metric
from snellen.regression.task import Regression

MOST_OUTPUTS = 4  # that are plotted


class RegressionExplainer(Explainer[Regression]):
    """With several outputs, a sample's errors are taken in deviations of each one's truth."""

    has_class_ids = False

    def scorer(self) -> Scorer:
        errors = self.tally.tables["rows"]["error"].T
        terms = np.array([abs(errors), np.square(errors), errors])
        fits = self.task.fits(self.tally)
        return lambda weights: self.task.scores(
            self.tally, np.einsum("ijk,k->ij", terms, weights / weights.sum()), fits, weights
        )

    def samples(self) -> SampleScores:
        rows = self.tally.tables["rows"]
        truth, errors = rows["truth"], rows["error"]
        if truth.shape[1] == 1:
            columns: dict[str, Array] = {
                "truth": truth[:, 0],
                "predicted": (truth + errors)[:, 0],
                "error": abs(errors[:, 0]),
            }
            return SampleScores(Metric("error", "absolute error").as_error(), columns)
        columns = {
            f"{name} error": each
            for name, each in zip(self.tally.classes.values(), errors.T, strict=True)
        }
        spread = truth.std(axis=0)
        columns["error"] = (abs(errors) / np.where(spread > 0, spread, 1)).mean(axis=1)
        return SampleScores(
            Metric("error", "mean error, in deviations of the truth").as_error(), columns
        )

    def plots(self) -> list[Plot]:
        plots, rows = [], self.tally.tables["rows"]
        for name, truth, errors in zip(
            list(self.tally.classes.values())[:MOST_OUTPUTS],
            rows["truth"].T,
            rows["error"].T,
            strict=False,
        ):
            series = [Series("", truth, truth + errors)]
            plots.append(
                Plot(
                    "points",
                    f"Predicted against true {name}",
                    "truth",
                    "prediction",
                    series,
                    has_diagonal=True,
                )
            )
            plots.append(
                histogram(f"Errors of {name}", "prediction minus truth", "samples", errors)
            )
        return plots
