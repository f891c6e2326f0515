"""Regression as a task. The tally's ``rows`` has each output's ``truth`` and ``error``."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np

from snellen.core.arrays import Floats
from snellen.core.eager import NOTHING, EagerTask, Measured
from snellen.core.errors import InputError, listed, shown
from snellen.core.ids import Id
from snellen.core.options import NoOptions, option
from snellen.core.protocol import Protocol
from snellen.core.signature import row_digests
from snellen.core.summary import Metric, Scores, Summary, rows_of
from snellen.core.sums_kernel import steady_sum
from snellen.core.tally import Tally, one_each
from snellen.core.task import Demo
from snellen.formats.rows import Side, joined_rows, side_of

METRICS = [
    Metric("MAE", "mean absolute error", in_class_table=True).as_error(),
    Metric("MSE", "mean squared error", in_class_table=True).as_error(),
    Metric("RMSE", "root mean squared error", in_class_table=True).as_error(),
    Metric("bias", "mean of prediction less truth", "", True, "zero", (-np.inf, np.inf)),
]
LARGEST = 1e150  # whose square is still a number


def _unit(value: Any) -> str:
    """One spelling for a unit, or for a unit of each output."""
    if isinstance(value, Mapping):
        value = ",".join(f"{name}={unit}" for name, unit in value.items())
    if "=" not in str(value) and "," not in str(value):
        return str(value).strip()
    pairs = [[part.strip() for part in each.split("=")] for each in str(value).split(",")]
    if not all(len(pair) == 2 and all(pair) for pair in pairs):
        raise ValueError("Give one unit, or one for each output, as in x=m,yaw=rad.")
    return ",".join(sorted(map("=".join, pairs)))


@dataclass(frozen=True, kw_only=True)
class RegressionProtocol(Protocol):
    """Means over all rows."""

    unit: str | None = option(
        None, _unit, "labels the errors, and converts nothing", "U|NAME=U,..."
    )

    def units(self, outputs: list[str]) -> list[str]:
        """Each output's unit; empty if none was given."""
        if "=" not in (self.unit or ""):
            return [self.unit or ""] * len(outputs)
        stated = dict(each.split("=") for each in str(self.unit).split(","))
        if stated.keys() != set(outputs):
            cause = f"unit (--unit) names {listed(stated)}, but the outputs are {listed(outputs)}."
            raise InputError(cause, "Give a unit for each.")
        return [stated[name] for name in outputs]


PROTOCOLS = {"standard": RegressionProtocol(name="standard", about="scikit-learn's definitions")}


class Regression(EagerTask[RegressionProtocol, NoOptions]):
    """One number for each sample, or several."""

    name = "regression"
    sample_noun = "sample"
    class_noun = "output"
    truth_help = "a table with id and value, or with a column for each output; or .npy"
    predictions_help = "the same"
    protocols = PROTOCOLS
    reading_type = NoOptions
    explainer = "snellen.regression.explaining:RegressionExplainer"

    def available_metrics(self) -> list[Metric]:
        return METRICS

    def read(self, truth: Any, predictions: Any, ids: list[Id] | None) -> Measured:
        rows = joined_rows(_outputs(truth, "truth"), _outputs(predictions, "predictions"), ids)
        if not rows.ids:
            return NOTHING
        true, own = rows.truth, rows.predictions.with_titles(rows.truth)
        values, width = true.values.astype(np.float64), true.values.shape[1]
        names = (
            true.titles or own.titles or (["value"] if width == 1 else list(map(str, range(width))))
        )
        self.protocol.units(names)
        _refuse_ids(true, own)
        notes = rows.notes
        if unread := [title for title in true.unread if title in own.unread]:
            notes += (f'Only "value" is scored, not {listed(unread)}. To score all, rename it.',)
        table = one_each({"truth": values, "error": own.values - values})
        digests = row_digests(
            (values[:, at] for at in np.argsort(true.titles or range(width))), len(values)
        )
        return Measured(
            rows.ids,
            rows.has_ids,
            Tally(rows.ids, digests, {"rows": table}, dict(enumerate(names)), notes=notes),
        )

    def summarise(self, tally: Tally) -> Summary:
        names = list(tally.classes.values())
        units = self.protocol.units(names)
        errors = tally.tables["rows"]["error"].T
        means = np.array([steady_sum(errors, power) for power in (1, 2, 0)]) / len(tally)
        scores = self.scores(tally, means)
        readings: Iterable[str] = ()
        if len(set(units)) > 1:
            readings = ["The outputs' units differ, so their errors are not averaged."]
        elif len(names) > 1 and not units[0]:
            readings = [
                "The overall errors take all outputs to have one unit. If they do not, give"
                " --unit NAME=U,..."
            ]
        scopes = {
            name: f"in {squared(units[0]) if name == 'MSE' else units[0]}" for name in self.metrics
        }
        return Summary(
            scores.values(),
            dict(
                zip(
                    names,
                    rows_of(({"unit": units} if units[0] else {}) | scores.per_class),
                    strict=True,
                )
            ),
            {"output": len(names)},
            readings=tuple(readings),
            scopes=scopes if units[0] and len(set(units)) == 1 else {},
        )

    def scores(self, tally: Tally, means: Floats) -> Scores:
        """The overall metrics and each output's, from mean absolute, squared and signed errors."""
        is_mixed = len(set(self.protocol.units(list(tally.classes.values())))) > 1
        overall, each = (
            {"MAE": absolute, "MSE": square, "RMSE": np.sqrt(square), "bias": signed}
            for absolute, square, signed in (means.mean(axis=1), means)
        )
        values = {name: np.nan if is_mixed else float(overall[name]) for name in self.metrics}
        return Scores(values, {name: each[name] for name in self.metrics})

    @classmethod
    def write_demo(cls, folder: str) -> Demo:
        from snellen.formats.generated import SIDES, write_table

        rng = np.random.default_rng(0)
        depth = rng.uniform(1, 40, 500)
        sides = [
            depth * rng.normal(mean, spread, 500)
            for mean, spread in ((1, 0), (1, 0.05), (0.98, 0.06))
        ]
        paths = (
            write_table(folder, name, {"value": side.round(3)})
            for name, side in zip(SIDES, sides, strict=True)
        )
        return Demo("500 random depths, with noise added to stand for two models", *paths)


def squared(unit: str) -> str:
    """``m²``, or ``(m/s)²``."""
    return f"{unit}²" if unit.isalpha() else f"({unit})²"


def _refuse_ids(truth: Side, predictions: Side) -> None:
    """A column that only numbers the rows would be an output with no error."""
    if not truth.titles or len(truth.titles) < 2 or len(truth.values) < 3 or truth.ids:
        return
    for title, true, own in zip(truth.titles, truth.values.T, predictions.values.T, strict=True):
        if (true[:100] % 1).any() or not np.array_equal(np.unique(true), np.sort(own)):
            continue
        if not np.array_equal(truth.values, predictions.values):
            cause = f"{shown(title)} in {truth.name} seems to number the rows, on both sides."
            raise InputError(cause, 'Call it "id". If it is an output, add a column "id".')


def _outputs(given: Any, name: str) -> Side:
    side = side_of(given, name, [], ["value"]).as_numbers()
    if (
        side.values.size
        and not -LARGEST < float(side.values.min()) <= float(side.values.max()) < LARGEST
    ):
        side.require_finite()
        raise InputError(f"{side.name} has a value beyond the limit of {LARGEST:g}.")
    return side._replace(values=side.values[:, None] if side.values.ndim == 1 else side.values)
