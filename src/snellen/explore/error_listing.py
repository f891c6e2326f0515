"""The single cases that a query lists, in its order."""

from collections.abc import Iterator
from functools import cached_property
from typing import Any

import numpy as np

from snellen.core.arrays import Array, Flags, Floats, Rows
from snellen.core.explain.matches import FN, NONE, OUTCOMES, names_at
from snellen.core.explain.suspect_labels import suspect_columns
from snellen.explore.case_details import describe_cases
from snellen.explore.cases import LOW_SCORE, Cases, error_names
from snellen.explore.filtering import CaseFilter
from snellen.explore.sample_listing import Sort
from snellen.report.match_export import match_columns

PARTNER = "partner_"  # starts the names of the partner's columns in an export


class ErrorListing:
    """It has the same methods as a SampleListing."""

    def __init__(self, case_filter: CaseFilter) -> None:
        self.run, self.filter = case_filter.run, case_filter
        self._cases = case_filter.cases
        self._places = np.flatnonzero(case_filter.listed)
        self._is_of_suspects = case_filter.is_of_suspects
        self.sorts = dict(self._sorts())
        wanted = case_filter.query.sort
        self.sort = wanted if wanted in self.sorts else next(iter(self.sorts))

    @cached_property
    def order(self) -> Rows:
        return self._places[np.argsort(self.sorts[self.sort].keys(), kind="stable")]

    @property
    def columns(self) -> list[str]:
        has_scores = self.filter.table.predictions.score is not None
        return [
            self.run.result.recipe.task_type.sample_noun,
            *(["score"] if has_scores else []),
            "suspicion" if self._is_of_suspects else "IoU",
            "area",
        ]

    @property
    def brief_columns(self) -> list[str]:
        """Those that a tile has room for. The crop shows the size, and its label the score."""
        return [name for name in self.columns if name not in ("score", "area")]

    def items(self, start: int, count: int) -> list[dict[str, Any]]:
        """One page, for the browser."""
        cases = self._page(start, count)
        items = []
        for sample, case in zip(
            cases.sample.tolist(), describe_cases(self.run, cases), strict=True
        ):
            name = self.run.id_of(sample)
            figures = {self.columns[0]: name} | case["figures"]
            items.append({"sample": sample, "id": name, "figures": figures, "case": case})
        return items

    def export(self, start: int, count: int) -> dict[str, Array]:
        """One block of rows, with the columns of the table of matches or of suspect labels."""
        cases, table, ids = self._page(start, count), self.filter.table, self.run.result.tally.ids
        suspects = self.run.suspect_labels if self._is_of_suspects else None
        if suspects is not None:
            columns = suspect_columns(suspects, ids, table.classes)
            return {name: column[cases.number] for name, column in columns.items()}
        columns = match_columns(table, [str(key) for key in ids], cases.number)
        columns["outcome"] = names_at(OUTCOMES, cases.outcome)
        columns["error"] = names_at(error_names(table), cases.error)
        _swap_with_partners(columns, np.flatnonzero(columns["error"] == LOW_SCORE))
        return columns

    def _page(self, start: int, count: int) -> Cases:
        return self._cases.take(self.order[start : start + count])

    def _sorts(self) -> Iterator[tuple[str, Sort]]:
        """The default comes first."""
        cases, places, table = self._cases, self._places, self.filter.table
        if self._is_of_suspects:
            yield "suspect", Sort("Most suspect first", lambda: places)
        else:
            yield "worst", Sort("Worst first", self._turns)
        if table.predictions.score is not None:
            yield "high score", Sort("Highest score first", lambda: -cases.score[places])
            yield "low score", Sort("Lowest score first", lambda: cases.score[places])
        yield "high area", Sort("Largest first", lambda: -cases.area[places])
        yield "low area", Sort("Smallest first", lambda: cases.area[places])
        if not self._is_of_suspects:
            yield "high IoU", Sort("Highest IoU first", lambda: -table.iou[cases.number[places]])
            yield "low IoU", Sort("Lowest IoU first", lambda: table.iou[cases.number[places]])
        yield "id", Sort("By id", lambda: cases.sample[places])

    def _turns(self) -> Floats:
        """The surest predictions and the largest misses take turns. Size stands in for a score."""
        scores, areas = self._cases.score[self._places], self._cases.area[self._places]
        outcomes = self._cases.outcome[self._places]
        weights = np.where((outcomes == FN) | np.isnan(scores), areas, scores)
        turns = np.empty(len(weights))
        for outcome in range(len(OUTCOMES)):
            group = np.flatnonzero(outcomes == outcome)
            ranked = group[np.argsort(-weights[group], kind="stable")]
            is_repeat = self._has_false_partner(self._places[ranked])
            turns[ranked] = np.where(
                is_repeat, len(turns) + is_repeat.cumsum(), (~is_repeat).cumsum()
            )
        return turns

    def _has_false_partner(self, places: Rows) -> Flags:
        """Such a miss comes last, because the crop of the false prediction shows it already."""
        cases, threshold = self._cases, self.filter.threshold
        is_attempted = cases.outcome[places] == FN
        is_attempted &= self.filter.table.partner_row[cases.number[places]] != NONE
        if threshold is not None:
            is_attempted &= cases.score[places] >= threshold
        return np.asarray(is_attempted)


def _swap_with_partners(columns: dict[str, Array], rows: Rows) -> None:
    """A hit under the threshold is listed as the object that is now missed, like any other miss."""
    for name, column in columns.items():
        partners = columns.get(PARTNER + name)
        if partners is not None:
            column[rows], partners[rows] = partners[rows], column[rows]
