"""Regression as a task. The tally's ``rows`` has each output's ``truth`` and ``error``.

For a correlation it also has ``predicted``, since their sum would lose ties to rounding.
"""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace

import numpy as np

from snellen.core.arrays import Floats, Rows
from snellen.core.errors import InputError, counted, listed, quote_for_message
from snellen.core.ids import Id
from snellen.core.options import option
from snellen.core.protocol import Protocol
from snellen.core.results.spread import SampleValues
from snellen.core.summary import Metric, Scores, Summary, mean_of, rows_of
from snellen.core.tallies.declarations import Column, DeclaredTable
from snellen.core.tallies.sums import Term, steady_sums
from snellen.core.tally import Tally, one_each
from snellen.core.task import Demo
from snellen.core.task_bases.eager import NOTHING, Measured
from snellen.formats.pairing.subset_task import SubsetTask
from snellen.formats.tables.column_choice import TableOptions, WantedColumns, column_option
from snellen.formats.tables.reading import (
    JoinedRows,
    TableSide,
    joined_rows,
    read_sides,
    refuse_rival_columns,
)
from snellen.regression.correlation import FURTHER, Fit
from snellen.regression.measuring import LARGEST, measure_rows

METRICS = [
    Metric("MAE", "mean absolute error", in_class_table=True).as_error(),
    Metric("MSE", "mean squared error", in_class_table=True).as_error(),
    Metric("RMSE", "root mean squared error", in_class_table=True).as_error(),
    Metric("bias", "mean of prediction minus truth", "", True, "zero", (-np.inf, np.inf)),
    Metric("R2", "coefficient of determination", "", True, limits=(-np.inf, 1)),
    Metric("pearson", "Pearson's correlation", "", True, limits=(-1, 1)),
    Metric("spearman", "Spearman's correlation", "", True, limits=(-1, 1)),
]
WHY_UNDEFINED = {
    "R2": "the ground truth is constant",
    "pearson": "the ground truth or the prediction is constant",
    "spearman": "the ground truth or the prediction is constant",
}
TABLES = {
    "rows": DeclaredTable(
        {
            "truth": Column(np.float64, ("outputs",)),
            "error": Column(np.float64, ("outputs",)),
            "predicted": Column(np.float64, ("outputs",), optional=True),
        },
        row_per_sample=True,
    )
}
TRUTH = WantedColumns("truth_column", ["value"], "numbers")
PREDICTIONS = WantedColumns("prediction_column", ["value"], "numbers")


def _unit(value: str | Mapping[str, str]) -> str:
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
        None,
        _unit,
        "the unit to print beside the errors, or one unit for each output. Values are not"
        " converted",
        "U|NAME=U,...",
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


class Regression(SubsetTask[RegressionProtocol, TableOptions]):
    """One number for each sample, or several."""

    name = "regression"
    sample_noun = "sample"
    class_noun = "output"
    truth_help = (
        "the true values: a table with the columns id and value, a table with a column for each"
        " output, or a .npy file"
    )
    predictions_help = "the predicted values, in any of those forms"
    protocols = PROTOCOLS
    reading_type = TableOptions
    explainer = "snellen.regression.explainer:RegressionExplainer"
    on_request = FURTHER
    tally_tables = TABLES

    def available_metrics(self) -> list[Metric]:
        return METRICS

    def read(self, truth: object, predictions: object, ids: list[Id] | None) -> Measured:
        sides = read_sides(
            truth, predictions, self.reading, TRUTH, PREDICTIONS, workers=self.workers
        )
        given = [side.as_numbers() for side in sides]
        if self.reading.only_images is not None or any(side.titles for side in given):
            _check_numbers(given)  # before rows are dropped, or columns are compared
        rows = joined_rows(given[0], given[1], ids, self.reading.join_by, self.selection)
        if not rows.ids:
            return NOTHING
        true, predicted = _paired_outputs(rows)
        width = true.values.shape[1]
        names = predicted.titles or (["value"] if width == 1 else list(map(str, range(width))))
        self.protocol.units(names)
        order = np.argsort(true.titles).tolist() if true.titles else range(width)
        measured = measure_rows(true.values, predicted.values, order, self.workers)
        if measured is None:
            _check_numbers(given)
        assert measured is not None
        table = {"truth": measured.truth, "error": measured.errors}
        if "pearson" in self.metrics or "spearman" in self.metrics:
            table["predicted"] = predicted.values.astype(np.float64)
        tables = {"rows": one_each(table)}
        tally = Tally(
            rows.ids, measured.digests, tables, dict(enumerate(names)), inferred=rows.inferred
        )
        return Measured(rows.ids, rows.has_ids, tally)

    def align_shards(self, tallies: list[Tally]) -> list[Tally]:
        """Saved runs' tallies with their outputs in one order, so that they can be joined."""
        return [_with_outputs_of(tallies[0], tally) for tally in tallies]

    def summarise(self, tally: Tally) -> Summary:
        names = list(tally.classes.values())
        units = self.protocol.units(names)
        errors = tally.tables["rows"]["error"].T
        means = steady_sums(errors, [Term.ABSOLUTE, Term.SQUARED, Term.SIGNED]) / len(tally)
        scores = self.scores(tally, means, self.fits(tally))
        readings = []
        if len(names) > 1 and not units[0]:
            readings = [
                (
                    "The overall errors assume that all outputs have one unit. If they do not, give"
                    " --unit NAME=U,... (unit= in Python)."
                )
            ]
        for name in filter(self.metrics.__contains__, FURTHER):
            count = int(np.isnan(scores.per_class[name]).sum())
            if 0 < count < len(names):
                outputs = f"{counted(count, 'output')} where {WHY_UNDEFINED[name]}"
                readings.append(f"The mean {name} leaves out {outputs}.")
        why_undefined = {
            name: WHY_UNDEFINED.get(name, "the outputs' units differ") for name in self.metrics
        }
        columns = {"unit": units, **scores.per_class} if units[0] else scores.per_class
        return Summary(
            scores.values(),
            dict(zip(names, rows_of(columns), strict=True)),
            {"output": len(names)},
            readings=tuple(readings),
            scopes=self._scopes(units),
            why_undefined=why_undefined,
        )

    def _scopes(self, units: list[str]) -> dict[str, str]:
        """Each error's unit, if all outputs have the same."""
        if not units[0] or len(set(units)) > 1:
            return {}
        return {
            name: f"in {squared(units[0]) if name == 'MSE' else units[0]}"
            for name in self.metrics
            if name not in FURTHER
        }

    def _has_mixed_units(self, tally: Tally) -> bool:
        return len(set(self.protocol.units(list(tally.classes.values())))) > 1

    def fits(self, tally: Tally) -> list[Fit]:
        """One for each output. They do no work until a metric is asked of them."""
        rows = tally.tables["rows"]
        predicted = rows["predicted"].T if "predicted" in rows else [None] * len(tally.classes)
        return list(map(Fit, rows["truth"].T, rows["error"].T, predicted))

    def scores(
        self, tally: Tally, means: Floats, fits: Sequence[Fit], weights: Rows | None = None
    ) -> Scores:
        """The overall metrics and each output's, from mean absolute, squared and signed errors."""
        is_mixed = self._has_mixed_units(tally)
        overall, each = _errors_of(means.mean(axis=1)), _errors_of(means)
        values = {name: np.nan if is_mixed else float(value) for name, value in overall.items()}
        for name in filter(self.metrics.__contains__, FURTHER):  # which have no unit
            counts = np.ones(len(tally), np.int64) if weights is None else weights
            each[name] = np.array([fit.score(name, counts) for fit in fits])
            values[name] = float(mean_of(each[name]))
        return Scores(
            {name: values[name] for name in self.metrics},
            {name: each[name] for name in self.metrics},
        )

    def sample_scores(self, tally: Tally) -> SampleValues:
        if "MAE" not in self.metrics or self._has_mixed_units(tally):
            return {}
        errors = np.abs(tally.tables["rows"]["error"])
        return {"MAE": errors[:, 0] if errors.shape[1] == 1 else errors.mean(axis=1)}

    def class_sample_scores(self, tally: Tally) -> dict[str, SampleValues]:
        if "MAE" not in self.metrics or len(tally.classes) == 1:
            return {}
        errors = np.abs(tally.tables["rows"]["error"]).T
        outputs = zip(tally.classes.values(), errors, strict=True)
        return {title: {"MAE": each} for title, each in outputs}

    @classmethod
    def write_demo(cls, folder: str) -> Demo:
        from snellen.formats.demo_files import SIDES, write_table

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


def _errors_of(means: Floats) -> dict[str, Floats]:
    absolute, square, signed = means
    return {"MAE": absolute, "MSE": square, "RMSE": np.sqrt(square), "bias": signed}


def _with_outputs_of(first: Tally, tally: Tally) -> Tally:
    names, wanted = list(tally.classes.values()), list(first.classes.values())
    if names == wanted or sorted(names) != sorted(wanted):
        return tally
    order = [names.index(name) for name in wanted]
    rows = {
        key: column if key == "sample" else column[:, order]
        for key, column in tally.tables["rows"].items()
    }
    return replace(tally, tables={"rows": rows}, classes=first.classes)


def squared(unit: str) -> str:
    """``m²``, or ``(m/s)²``."""
    return f"{unit}²" if unit.isalpha() else f"({unit})²"


def _paired_outputs(rows: JoinedRows) -> tuple[TableSide, TableSide]:
    """Both sides as N x K, in one order. The predictions have the outputs' titles, if any."""
    refuse_rival_columns(rows, lambda title: rows.predictions.unread_numbers(title) is not None)
    truth = rows.truth._replace(values=rows.truth.values.reshape(len(rows.ids), -1))
    predictions = rows.predictions._replace(
        values=rows.predictions.values.reshape(len(rows.ids), -1)
    )
    predictions = predictions.with_titles(truth)
    if truth.titles:
        predictions = predictions._replace(titles=truth.titles)
    _refuse_copied_columns(truth, predictions)
    if truth.titles and len(truth.titles) > 1:
        return truth.in_numeral_order(), predictions.in_numeral_order()
    return truth, predictions


def _refuse_copied_columns(truth: TableSide, predictions: TableSide) -> None:
    """A column that numbers the rows, or describes them, would be an output with no error."""
    titles = truth.titles or []
    if truth.is_named or predictions.is_named or len(titles) < 2 or len(truth.values) < 3:
        return
    if np.array_equal(truth.values, predictions.values):
        return
    for title, true, predicted in zip(titles, truth.values.T, predictions.values.T, strict=True):
        is_whole = not truth.ids and not (true[:100] % 1).any()
        if is_whole and np.array_equal(np.unique(true), np.sort(predicted)):
            cause = (
                f"{quote_for_message(title)} in {truth.name} seems to number the rows, on both"
                " sides."
            )
            advice = f"If it does, give {column_option('id_column', title)}."
        elif np.array_equal(true, predicted) and (len(true) > 100 or true.min() < true.max()):
            cause = (
                f"{quote_for_message(title)} is the same on both sides, so it may not be an output."
            )
            others = [other for other in titles if other != title]
            advice = f"To leave it out, give {column_option('truth_column', *others)}."
        else:
            continue
        as_output = f"If it is an output, give {column_option('truth_column', *titles)}."
        raise InputError(cause, advice, as_output)


def _check_numbers(sides: list[TableSide]) -> None:
    for side in sides:
        values = side.values
        if values.size and not -LARGEST < float(values.min()) <= float(values.max()) < LARGEST:
            side.require_finite()
            raise InputError(f"{side.name} has a value beyond the limit of {LARGEST:g}.")
