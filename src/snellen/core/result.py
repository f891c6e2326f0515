"""A result: the numbers, and everything that says how they were made."""

import math
import os
from collections import Counter
from collections.abc import Callable, Iterator, KeysView, Mapping
from dataclasses import dataclass, field, replace
from functools import cached_property
from types import MappingProxyType
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np

from snellen.core.arrays import Floats
from snellen.core.errors import choices_hint, shown
from snellen.core.ids import Id
from snellen.core.protocol import Protocol
from snellen.core.tally import Tally

if TYPE_CHECKING:
    from snellen.core.explaining import Explainer
    from snellen.core.task import Task

Values = dict[str, float | None]  # None where a value is undefined


class Metric(NamedTuple):
    """How a metric is named and shown."""

    name: str  # as in ``result["AP"]``
    title: str  # its full name, fit to print alone
    scope: str = ""  # what it covers
    in_class_table: bool = False
    better: str = "higher"  # or "lower", or "zero" for a signed error
    limits: tuple[float, float] = (0.0, 1.0)

    def as_error(self, least: float = 0.0, most: float = math.inf) -> "Metric":
        """The same metric, with less being better."""
        return self._replace(better="lower", limits=(least, most))

    def gain(self, before: Any, after: Any) -> Any:
        """How much better a value has become; negative if it is worse."""
        if self.better == "zero":
            return abs(before) - abs(after)
        return after - before if self.better == "higher" else before - after


class Sheet(NamedTuple):
    """A further table of a result, such as a row for each case."""

    title: str
    rows: list[dict[str, Any]]  # of numbers, text and None, all with the same keys
    printed: int = 0  # how many of the first rows the terminal shows


class Summary(NamedTuple):
    """What a task makes of a tally."""

    metrics: Values
    per_class: dict[str, Values]
    counts: dict[str, int]  # of what was scored, by singular noun
    notes: tuple[str, ...] = ()
    curves: Callable[[], dict[str, Floats]] = dict  # called on first use; it must pickle
    sheets: Mapping[str, Sheet] = MappingProxyType({})
    readings: tuple[str, ...] = ()  # what the numbers suggest, in plain words
    scopes: Mapping[str, str] = MappingProxyType({})  # of metrics, where the input decides them


class Scores(NamedTuple):
    """The bare numbers of a summary. NaN is undefined."""

    metrics: dict[str, float]
    per_class: dict[str, Any]  # columns, as arrays

    def values(self) -> Values:
        """The metrics as users get them."""
        return {name: defined(value) for name, value in self.metrics.items()}


class Recipe(NamedTuple):
    """How to make the task that summarises a result's tally."""

    task_type: "type[Task[Any, Any, Any]]"
    options: dict[str, Any]

    def task(self) -> "Task[Any, Any, Any]":
        return self.task_type(**self.options)


@dataclass(frozen=True, repr=False, eq=False, kw_only=True)
class Result:
    """The outcome of an evaluation. Print it, or index it by a metric's name.

    Attributes
    ----------
    metrics : dict
        Each metric's value; None where it is undefined.
    per_class : dict
        The same for each class, by name, with its counts.
    curves : dict of arrays
        The task's curves, computed on first use.
    tables : dict of lists
        The task's further tables, each a list of rows as dictionaries.
    signature : str
        One line that names the task, protocol, settings, truth and version.
    notes : tuple of str
        What looked odd about the input.
    readings : tuple of str
        What the numbers suggest, in plain words.
    intervals : dict
        Each metric's 95% interval, after ``with_intervals``.
    """

    task: str
    protocol: Protocol
    signature: str
    metrics: Values
    per_class: dict[str, Values]
    counts: dict[str, int]
    notes: tuple[str, ...]
    descriptions: dict[str, Metric]
    tally: Tally
    readings: tuple[str, ...]
    sheets: dict[str, Sheet]
    fields: dict[str, Any]  # of the signature
    recipe: Recipe
    _curves: Callable[[], dict[str, Floats]]
    intervals: dict[str, tuple[float, float] | None] = field(default_factory=dict)

    @cached_property
    def explainer(self) -> "Explainer[Any]":
        import pkgutil

        kind: type[Explainer[Any]] = pkgutil.resolve_name(self.recipe.task_type.explainer)
        return kind(self.recipe.task(), self)

    def __getstate__(self) -> dict[str, Any]:
        return {name: value for name, value in vars(self).items() if name != "explainer"}

    @property
    def tables(self) -> dict[str, list[dict[str, Any]]]:
        return {name: sheet.rows for name, sheet in self.sheets.items()}

    @cached_property
    def curves(self) -> dict[str, Floats]:
        return self._curves()

    def __getitem__(self, metric: str) -> float | None:
        if metric not in self.metrics:
            raise KeyError(f"No metric {shown(metric)}. {choices_hint(metric, self.metrics)}")
        return self.metrics[metric]

    def __iter__(self) -> Iterator[str]:
        return iter(self.metrics)

    def keys(self) -> KeysView[str]:
        """The metrics' names, so that ``dict(result)`` works."""
        return self.metrics.keys()

    def __contains__(self, metric: object) -> bool:
        return metric in self.metrics

    def to_dict(self) -> dict[str, Any]:
        """What ``--json`` prints. Infinity becomes the text ``"inf"``."""
        content = {
            "task": self.task,
            "protocol": self.protocol.settings(),
            "signature": self.signature,
            "metrics": self.metrics,
            "per_class": self.per_class,
            "counts": self.counts,
            "notes": self.notes,
            "readings": self.readings,
            **({"intervals": self.intervals} if self.intervals else {}),
            **({"tables": self.tables} if self.sheets else {}),
        }
        return {key: plain(value) for key, value in content.items()}

    def flatten(self, prefix: str = "", *, per_class: bool = False) -> dict[str, float]:
        """The defined metrics as one flat dictionary of floats, for a logger.

        Keys are ``prefix + "AP"`` and, with ``per_class``, also ``prefix + "AP/person"``.
        """
        values = dict(self.metrics)
        for title, row in self.per_class.items() if per_class else ():
            values |= {f"{name}/{title}": row.get(name) for name in self.metrics}
        return {prefix + key: float(value) for key, value in values.items() if value is not None}

    def save(self, path: str | os.PathLike[str]) -> None:
        """Write one file, which ``snellen.load`` and the commands on saved runs read."""
        from snellen.analysis.runs import save

        save(self, path)

    def with_intervals(self, resamples: int = 1000, seed: int = 0, **options: Any) -> "Result":
        """This result with 95% ``intervals``: 1.96 bootstrap standard errors either way."""
        from snellen.analysis.resampling import Bootstrap, intervals_of

        bootstrap = Bootstrap.of(resamples, seed, **options)
        intervals = intervals_of(self, bootstrap.draws(self))
        return replace(self, intervals=intervals, readings=(*self.readings, bootstrap.method(self)))

    def explained(self, worst: int = 5) -> "Result":
        """This result with the task's tables of why it fails, and the table ``worst``."""
        from snellen.analysis.samples import worst_sheet

        sheets = self.explainer.sheets() | {"worst": worst_sheet(self, worst)}
        return replace(self, sheets=self.sheets | sheets)

    def sliced(self, attributes: Any) -> "Result":
        """This result with the table ``slices``, from a table of attributes by ``id``."""
        from snellen.analysis.samples import slices_sheet

        return replace(self, sheets=self.sheets | {"slices": slices_sheet(self, attributes)})

    def to_frame(self, table: str = "classes") -> Any:
        """A pandas data frame of ``"classes"``, ``"samples"``, or one of ``tables``."""
        from snellen.report.exporting import frame_of

        return frame_of(self, table)

    def to_csv(self, path: str | os.PathLike[str], table: str = "classes") -> None:
        """Write the same as CSV, in which no name can be taken for a formula."""
        from snellen.report.exporting import write_csv

        write_csv(self, table, path)

    def to_markdown(self) -> str:
        """The metrics and the signature."""
        from snellen.report.exporting import typeset_result

        return typeset_result(self, "markdown")

    def to_latex(self) -> str:
        """The same for LaTeX."""
        from snellen.report.exporting import typeset_result

        return typeset_result(self, "latex")

    def plot(self) -> Any:
        """A Matplotlib figure with the task's charts."""
        from snellen.report.plots import figure_of

        return figure_of(self)

    def _repr_html_(self) -> str:
        from snellen.report.page import notebook_html

        return notebook_html(self)

    def __str__(self) -> str:
        from snellen.report.terminal import result_text

        return result_text(self)

    def __repr__(self) -> str:
        name, value = next(iter(self.metrics.items()))
        return f"<Result {name}={value if value is None else round(value, 4)} {self.signature}>"


def class_titles(classes: Mapping[Id, str]) -> list[str]:
    """The names of classes, with the id added to any that two classes share."""
    uses = Counter(classes.values())
    return [name if uses[name] == 1 else f"{name} (id {key})" for key, name in classes.items()]


def defined(value: float) -> float | None:
    """NaN marks undefined values in arrays; users get None."""
    return None if value != value else value


def ratios(parts: Any, wholes: Any) -> Floats:
    """Quotients, undefined where the whole is 0."""
    quotients = np.full(np.broadcast(parts, wholes).shape, np.nan)
    np.divide(parts, wholes, out=quotients, where=np.not_equal(wholes, 0))
    return quotients


def mean_of(values: Floats) -> Floats:
    """The mean of the defined values; undefined if there are none."""
    return ratios(np.nansum(values), np.sum(~np.isnan(values)))


def rows_of(columns: Mapping[str, Any]) -> list[dict[str, Any]]:
    """Columns, as arrays or lists, turned into rows with None for undefined."""
    lists = [each.tolist() if isinstance(each, np.ndarray) else each for each in columns.values()]
    rows = zip(*lists, strict=True)
    if not any(value != value for each in lists for value in each):
        return [dict(zip(columns, row)) for row in rows]  # noqa: B905
    return [dict(zip(columns, map(defined, row), strict=True)) for row in rows]


def confusions_sheet(
    titles: list[str], true: Any, predicted: Any, noun: str, counts: Any = None
) -> Sheet:
    """The cells of a confusion matrix that are not 0, with the largest mistakes first."""
    cells, owners = np.unique(true.astype(np.int64) * len(titles) + predicted, return_inverse=True)
    sums, (true, predicted) = (
        np.bincount(owners, counts).astype(np.int64),
        np.divmod(cells, len(titles)),
    )
    order, names = np.lexsort((-sums, true == predicted)), np.array(titles, object)
    rows = rows_of(
        {"truth": names[true[order]], "predicted": names[predicted[order]], noun: sums[order]}
    )
    return Sheet("largest confusions", rows, min(5, int(np.count_nonzero(true != predicted))))


def plain(value: Any, as_lists: bool = False) -> Any:
    """As JSON can hold it. Named tuples become objects, unless ``as_lists``."""
    if isinstance(value, float):
        return str(value) if math.isinf(value) else value
    if isinstance(value, dict):
        return {key: plain(item, as_lists) for key, item in value.items()}
    if hasattr(value, "_asdict") and not as_lists:
        return plain(value._asdict())
    return [plain(item, as_lists) for item in value] if isinstance(value, tuple | list) else value
