"""Regression's resampling and plots."""

import numpy as np

from snellen.core.arrays import Array, Floats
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
        errors = rows["error"]
        if errors.shape[1] == 1:
            return self._of_output(0)
        columns: dict[str, Array] = {
            f"{name} error": each
            for name, each in zip(self.tally.classes.values(), errors.T, strict=True)
        }
        columns["error"] = self._relative_errors().mean(axis=1)
        return SampleScores(
            Metric("error", "mean error, in standard deviations of the ground truth").as_error(),
            columns,
        )

    def class_samples(self, title: str) -> SampleScores:
        return self._of_output(list(self.result.per_class).index(title))

    def _of_output(self, output: int) -> SampleScores:
        rows = self.tally.tables["rows"]
        truth, errors = rows["truth"][:, output], rows["error"][:, output]
        columns = {"truth": truth, "predicted": truth + errors, "error": abs(errors)}
        return SampleScores(Metric("error", "absolute error").as_error(), columns)

    def plots(self) -> list[Plot]:
        rows, names = self.tally.tables["rows"], list(self.tally.classes.values())
        relative_errors = self._relative_errors().mean(axis=0)
        worst = np.sort(np.argsort(-relative_errors, kind="stable")[:MOST_OUTPUTS])
        note = "On the dashed line, the prediction is exact."
        if len(names) > MOST_OUTPUTS:
            note += f" Of {len(names):,} outputs, the {MOST_OUTPUTS} worst are plotted."
        plots = []
        for output in worst.tolist():
            name, truth, errors = names[output], rows["truth"][:, output], rows["error"][:, output]
            title, series = f"Predicted against true {name}", [Series("", truth, truth + errors)]
            plots += [
                Plot("points", title, "truth", "prediction", series, has_diagonal=True, note=note),
                histogram(f"Errors of {name}", "prediction minus truth", "samples", errors),
            ]
        return plots

    def _relative_errors(self) -> Floats:
        """Samples x outputs, in deviations of each output's truth."""
        rows = self.tally.tables["rows"]
        spread = rows["truth"].std(axis=0)
        return np.asarray(abs(rows["error"]) / np.where(spread > 0, spread, 1))
