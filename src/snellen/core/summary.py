"""What a task makes of a tally, and the arithmetic of undefined values that all tasks share."""

import math
from collections import Counter
from collections.abc import Callable, Iterator, Mapping, Sequence
from functools import cached_property, partial
from types import MappingProxyType
from typing import Any, NamedTuple, TypeVar

import numpy as np
from numpy.typing import ArrayLike

from snellen.core.arrays import Array, Floats
from snellen.core.ids import Id

Number = TypeVar("Number", float, Floats)
Values = dict[str, float | None]  # None where a value is undefined


class Metric(NamedTuple):
    """How a metric is named and shown."""

    name: str  # as in ``result["AP"]``
    title: str  # its full name, fit to print alone
    scope: str = ""  # what it covers
    in_class_table: bool = False
    better: str = "higher"  # or "lower", "zero" for a signed error, or "neither"
    limits: tuple[float, float] = (0.0, 1.0)
    why_undefined: str = ""  # a clause, such as "the truth has no small objects"

    def as_error(self, least: float = 0.0, most: float = math.inf) -> "Metric":
        """The same metric, with less being better."""
        return self._replace(better="lower", limits=(least, most))

    def gain(self, before: Number, after: Number) -> Number:
        """How much better a value has become; negative if it is worse."""
        if self.better == "zero":
            return abs(before) - abs(after)
        return after - before if self.better == "higher" else before - after


class Sheet(NamedTuple):
    """A further table of a result, such as a row for each case."""

    title: str
    rows: Sequence[dict[str, Any]]  # of numbers, text and None, all with the same keys
    printed: int = 0  # how many of the first rows the terminal shows


class LazyRows(Sequence[dict[str, Any]]):
    """A long sheet's rows, built on first use: a training loop never reads them."""

    def __init__(self, build: Callable[[], list[dict[str, Any]]]) -> None:
        self._build = build  # it must pickle

    @cached_property
    def _rows(self) -> list[dict[str, Any]]:
        return self._build()

    def __len__(self) -> int:
        return len(self._rows)

    def __getitem__(self, index: Any) -> Any:  # noqa: ANN401 (a row, or a slice of them)
        return self._rows[index]

    def __iter__(self) -> Iterator[dict[str, Any]]:
        return iter(self._rows)

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Sequence) and self._rows == list(other)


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
    inferred: tuple[str, ...] = ()  # how the input was read, where the user did not say
    why_undefined: Mapping[str, str] = MappingProxyType({})  # in place of a metric's own reason


class Scores(NamedTuple):
    """The bare numbers of a summary. NaN is undefined."""

    metrics: dict[str, float]
    per_class: dict[str, Any]  # columns, as arrays

    def values(self) -> Values:
        """The metrics as users get them."""
        return {name: defined(value) for name, value in self.metrics.items()}


def class_titles(classes: Mapping[Id, str]) -> list[str]:
    """The names of classes, with the id added to any that two classes share."""
    uses = Counter(classes.values())
    return [name if uses[name] == 1 else f"{name} (id {key})" for key, name in classes.items()]


def defined(value: float) -> float | None:
    """NaN marks undefined values in arrays; users get None."""
    return None if value != value else value


def ratios(parts: ArrayLike, wholes: ArrayLike) -> Floats:
    """Quotients, undefined where the whole is 0."""
    divisors = np.array(wholes, np.float64)
    divisors[divisors == 0] = np.nan
    return np.asarray(np.divide(parts, divisors))


def mean_of(values: Floats) -> Floats:
    """The mean of the defined values; undefined if there are none."""
    known = values[values == values]
    return np.array(known.sum() / len(known) if len(known) else np.nan)


def rows_of(columns: Mapping[str, Any]) -> list[dict[str, Any]]:
    """Columns, as arrays or lists, turned into rows with None for undefined."""
    lists = [each.tolist() if isinstance(each, np.ndarray) else each for each in columns.values()]
    rows = zip(*lists, strict=True)
    has_nan = any(value != value for each in lists for value in each)
    if not has_nan:
        return [dict(zip(columns, row)) for row in rows]  # noqa: B905
    return [dict(zip(columns, map(defined, row), strict=True)) for row in rows]


def confusions_sheet(
    titles: list[str], true: Array, predicted: Array, noun: str, counts: Array | None = None
) -> Sheet:
    """The cells of a confusion matrix that are not 0, with the largest mistakes first."""
    cells, owners = np.unique(true.astype(np.int64) * len(titles) + predicted, return_inverse=True)
    sums = np.bincount(owners, counts).astype(np.int64)
    true, predicted = np.divmod(cells, len(titles))
    rows = LazyRows(partial(_confusion_rows, titles, true, predicted, noun, sums))
    return Sheet("largest confusions", rows, min(5, int(np.count_nonzero(true != predicted))))


def _confusion_rows(
    titles: list[str], true: Array, predicted: Array, noun: str, sums: Array
) -> list[dict[str, Any]]:
    order = np.lexsort((-sums, true == predicted))
    names = np.array(titles, object)
    return rows_of(
        {"truth": names[true[order]], "predicted": names[predicted[order]], noun: sums[order]}
    )
