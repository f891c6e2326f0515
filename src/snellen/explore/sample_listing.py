"""The samples that a query lists, in its order."""

from collections.abc import Callable, Iterator
from functools import cached_property, partial
from typing import Any, NamedTuple

import numpy as np

from snellen.core.arrays import Array, Floats, Rows
from snellen.core.explain.explainer import SampleScores
from snellen.core.summary import Metric, ratios
from snellen.explore.figures import change_of, texts_of
from snellen.explore.filtering import case_filter, samples_passing
from snellen.explore.query import Query
from snellen.explore.runs import ExploredRun

MATCHING = Metric("matching", "cases that pass the filters").as_error()
SUSPICION = "suspicion"
BRIEF_COLUMNS = 4


class Sort(NamedTuple):
    """An order. Its keys rise, and NaN comes last."""

    label: str
    keys: Callable[[], Array]


class SampleListing:
    """Ties keep the worst sample first. With ``other``, each sample also has its change."""

    def __init__(self, run: ExploredRun, query: Query, other: ExploredRun | None) -> None:
        self.run = run
        self._threshold = run.threshold_for(query.threshold)
        self._passes = samples_passing(run, query)
        self.filter = case_filter(run, query, self._passes)
        self._counts_cases = self.filter is not None and query.filters_cases
        self._other = None if other is None else SampleListing(other, query, None)
        if self._other is not None and self._other.judged.key.name != self.judged.key.name:
            self._other = None  # the runs judge their samples by different metrics
        self.sorts = dict(self._sorts())
        self.sort = query.sort if query.sort in self.sorts else next(iter(self.sorts))

    @cached_property
    def order(self) -> Rows:
        is_listed = self._is_listed()
        if self._other is not None:
            is_listed |= self._other._is_listed()
        samples = self.run.worst_first_at(self._threshold)
        samples = samples[is_listed[samples]]
        return np.asarray(samples[np.argsort(self.sorts[self.sort].keys()[samples], kind="stable")])

    @cached_property
    def judged(self) -> SampleScores:
        """With a filter on cases, a sample is judged by how many of them it has."""
        key, columns = self.run.scores_at(self._threshold)
        if self.filter is None or not self._counts_cases:
            return SampleScores(key, columns)
        columns = columns | {MATCHING.name: self.filter.by_sample(self.filter.listed)}
        suspects = self.run.suspect_labels if self._lists_suspects else None
        if suspects is not None:
            highest = np.full(len(self.run), np.nan)
            listed = self.filter.listed
            np.fmax.at(highest, self.filter.cases.sample[listed], suspects.suspicion[listed])
            columns[SUSPICION] = highest
        return SampleScores(MATCHING, columns)

    @property
    def columns(self) -> list[str]:
        """The names of the figures. Where a sample is one case, counting its cases says nothing."""
        hidden = MATCHING.name if self._is_sample_one_case else None
        return [name for name in self.judged.columns if name != hidden]

    @property
    def brief_columns(self) -> list[str]:
        """Those that a tile has room for: the first few, and any that decide the order."""
        key = self.run.scores_at(self._threshold).key
        deciding = (key.name, MATCHING.name, SUSPICION, self.sort.partition(" ")[2])
        first = self.columns[:BRIEF_COLUMNS]
        return [name for name in self.columns if name in first or name in deciding]

    def items(self, start: int, count: int) -> list[dict[str, Any]]:
        """One page, for the browser."""
        samples = self.order[start : start + count]
        figures = texts_of({name: self.judged.columns[name][samples] for name in self.columns})
        are_wrong = [False] * len(samples)
        if self._is_sample_one_case:
            cases = self.run.cases_at(self._threshold)
            are_wrong = np.isin(samples, cases.sample[cases.is_error]).tolist()
        return [
            {
                "sample": sample,
                "id": self.run.id_of(sample),
                "figures": texts,
                "is_wrong": is_wrong,
                "change": self._change_of(sample),
            }
            for sample, texts, is_wrong in zip(samples.tolist(), figures, are_wrong, strict=True)
        ]

    def export(self, start: int, count: int) -> dict[str, Array]:
        """One block of rows, as columns."""
        samples = self.order[start : start + count]
        columns = {"id": np.array([self.run.id_of(at) for at in samples.tolist()], object)}
        columns |= {name: self.judged.columns[name][samples] for name in self.columns}
        if self._other is not None:
            name = f"{self.judged.key.name} in {self._other.run.name}"
            columns[name] = self._other._values()[samples]
        return columns

    @property
    def _is_sample_one_case(self) -> bool:
        return self.run.has_class_pairs and not self.run.counts_pixels

    @property
    def _lists_suspects(self) -> bool:
        return (
            self.filter is not None and self.filter.is_of_suspects and self.run.suspects is not None
        )

    def _values(self) -> Array:
        return self.judged.columns[self.judged.key.name]

    def _is_listed(self) -> Array:
        if self.filter is None or not self._counts_cases:
            return self._passes.copy()
        return np.asarray(self.filter.by_sample(self.filter.passing) > 0)

    def _change_of(self, sample: int) -> dict[str, str] | None:
        if self._other is None:
            return None
        before, after = self._other._values()[sample].item(), self._values()[sample].item()
        return change_of(self.judged.key, before, after)

    def _sorts(self) -> Iterator[tuple[str, Sort]]:
        """The default comes first."""
        key, columns = self.run.scores_at(self._threshold)
        if self._lists_suspects:
            yield "suspect", Sort("Most suspect first", partial(self._falling, SUSPICION))
        if self._other is not None:
            yield "worse", Sort("Got worse first", self._gains)
            yield "better", Sort("Got better first", lambda: -self._gains())
        if MATCHING.name in self.columns:
            yield "matching", Sort("Most matching first", partial(self._falling, MATCHING.name))

        def merits() -> Floats:
            return key.gain(np.zeros(1), columns[key.name].astype(float))

        yield "worst", Sort(f"Worst first, by {key.name}", merits)
        yield "best", Sort(f"Best first, by {key.name}", lambda: -merits())
        if self.run.has_boxes or self.run.counts_pixels:
            yield "share", Sort("Largest share of errors first", lambda: -self._error_shares())
        for name, column in columns.items():
            if column.dtype.kind in "iuf":
                yield f"high {name}", Sort(f"Highest {name} first", partial(self._falling, name))
                yield f"low {name}", Sort(f"Lowest {name} first", partial(np.asarray, column))
        yield "id", Sort("By id", partial(np.arange, len(self.run)))

    def _falling(self, column: str) -> Floats:
        return -self.judged.columns[column].astype(float)

    def _gains(self) -> Floats:
        assert self._other is not None
        before, after = self._other._values().astype(float), self._values().astype(float)
        with np.errstate(invalid="ignore"):  # both may be infinite
            return np.where(before == after, 0, self.judged.key.gain(before, after))

    def _error_shares(self) -> Floats:
        """For the pixels of one class, this is 1 minus its IoU."""
        assert self.filter is not None
        errors = self.filter.by_sample(self.filter.passing & self.filter.cases.is_error)
        return ratios(errors, errors + self.filter.hits_by_sample())
