"""The samples and the cases of one run that pass a query's filters."""

from functools import cached_property

import numpy as np

from snellen.core.arrays import Array, Flags, Rows
from snellen.core.errors import InputError, choices_hint, quote_for_message
from snellen.core.explain.matches import NONE, TP
from snellen.explore.cases import OUTCOME_NAMES, SUSPECT, Cases, error_names
from snellen.explore.query import SIZES, Query
from snellen.explore.runs import ExploredRun

KIND_SEPARATOR = ": "  # between an outcome and one of its errors
NO_CLASS = "(none)"  # in the confusion matrix: the background, or a prediction of no class
UNKNOWN = -2  # the label of a name that this run lacks, which nothing has


def samples_passing(run: ExploredRun, query: Query) -> Flags:
    """The filters on samples themselves: slices and the search."""
    passes = np.ones(len(run), bool)
    for attribute, value in query.slices:
        is_member = np.zeros(len(run), bool)
        is_member[run.slices.get(attribute, {}).get(value, [])] = True
        passes &= is_member
    if query.search:
        wanted = query.search.strip().casefold()
        passes &= np.array([wanted in text for text in run.search_texts])
    return passes


def kind_names(run: ExploredRun, outcome: int) -> list[str]:
    """What the column ``error`` stands for, in cases of one outcome."""
    if outcome == SUSPECT:
        suspects = run.suspect_labels
        return [] if suspects is None else list(suspects.kinds)
    assert run.table is not None
    return error_names(run.table)


class CaseFilter:
    """Each filter's flags are kept apart, so that a count can leave its own filter out."""

    def __init__(self, run: ExploredRun, query: Query, samples: Flags, *, suspects: bool) -> None:
        assert run.table is not None
        self.run, self.query, self.table = run, query, run.table
        self._samples, self.is_of_suspects = samples, suspects
        self.threshold = run.threshold_for(query.threshold)
        self.cases: Cases = run.cases_at(self.threshold)
        if suspects:
            self.cases = run.suspects or self.cases.take(np.empty(0, np.int64))

    def of_matches(self) -> "CaseFilter":
        """The same filters on the matches."""
        if not self.is_of_suspects:
            return self
        return CaseFilter(self.run, self.query, self._samples, suspects=False)

    def of_suspects(self) -> "CaseFilter":
        """The same filters on the suspect labels."""
        return CaseFilter(self.run, self.query, self._samples, suspects=True)

    @cached_property
    def in_range(self) -> Flags:
        """The filters on samples, scores and size."""
        cases, query = self.cases, self.query
        passes = self._every_case() if self._samples.all() else self._samples[cases.sample]
        if query.min_score is not None:
            passes &= cases.score >= query.min_score
        if query.max_score is not None:
            passes &= cases.score <= query.max_score
        if query.size is not None:
            least, most = SIZES[query.size]
            passes &= (cases.area >= least) & (cases.area < most)
        return passes

    @cached_property
    def in_class(self) -> Flags:
        if self.query.class_name is None:
            return self._every_case()
        label = self.label_of(self.query.class_name)
        passes: Flags = self.cases.label == label
        if self.run.has_class_pairs:
            passes |= self.cases.other_label == label
        return passes

    @cached_property
    def in_kind(self) -> Flags:
        if self.query.kind is None:
            return self._every_case()
        outcome_name, _, error_name = self.query.kind.partition(KIND_SEPARATOR)
        if outcome_name not in OUTCOME_NAMES:
            cause = f"There is no outcome {quote_for_message(outcome_name)}."
            raise InputError(cause, choices_hint(outcome_name, OUTCOME_NAMES))
        outcome = OUTCOME_NAMES.index(outcome_name)
        passes: Flags = self.cases.outcome == outcome
        if error_name:
            names = kind_names(self.run, outcome)
            passes &= self.cases.error == (
                names.index(error_name) if error_name in names else UNKNOWN
            )
        return passes

    @cached_property
    def in_cell(self) -> Flags:
        """A cell of the confusion matrix, or one of its rows or columns."""
        confusion = self.run.confusion_at(self.threshold) if self.query.names_cell else None
        if confusion is None:
            return self._every_case()
        is_chosen = np.ones(len(confusion.row), bool)
        for name, labels in (
            (self.query.truth, confusion.true),
            (self.query.predicted, confusion.predicted),
        ):
            if name is not None:
                is_chosen &= labels == self.label_of(name)
        return self._flags_of_rows(confusion.row[is_chosen])[self.table_rows]

    @cached_property
    def passing(self) -> Flags:
        return np.asarray(self.in_range & self.in_class & self.in_kind & self.in_cell)

    @cached_property
    def in_focus(self) -> Flags:
        """What is listed and counted: the errors, unless the query names an outcome or a cell."""
        is_named = self.query.kind is not None or self.query.names_cell
        return self._every_case() if is_named else self.cases.is_error

    @cached_property
    def listed(self) -> Flags:
        return np.asarray(self.passing & self.in_focus)

    @property
    def table_rows(self) -> Rows:
        """Each case's row in the MatchTable, or NONE."""
        suspects = self.run.suspect_labels if self.is_of_suspects else None
        return self.cases.number if suspects is None else suspects.row

    def rows_among(self, chosen: Flags, rows: Rows) -> Flags:
        """Whether each of some rows of the MatchTable is that of a chosen case."""
        return self._flags_of_rows(self.table_rows[chosen])[rows]

    def by_sample(self, chosen: Flags) -> Rows:
        """How many of the chosen cases, or of their pixels, each sample has."""
        return self.run.count_by(self.cases.sample, self.cases, chosen, len(self.run))

    def hits_by_sample(self) -> Rows:
        """Those of the chosen class, scores and size."""
        return self.by_sample(self.in_range & self.in_class & (self.cases.outcome == TP))

    def label_of(self, name: str) -> int:
        if name in self.table.classes:
            return self.table.classes.index(name)
        return NONE if name == NO_CLASS else UNKNOWN

    def _flags_of_rows(self, rows: Rows) -> Array:
        """With a last flag for NONE, which is never set."""
        flags = np.zeros(len(self.table) + 1, bool)
        flags[rows] = True
        flags[NONE] = False
        return flags

    def _every_case(self) -> Flags:
        return np.ones(len(self.cases.number), bool)


def case_filter(run: ExploredRun, query: Query, samples: Flags) -> CaseFilter | None:
    """Of the suspect labels if the query asks for those, and otherwise of the matches."""
    if run.table is None:
        return None
    outcome_name = (query.kind or "").partition(KIND_SEPARATOR)[0]
    return CaseFilter(run, query, samples, suspects=outcome_name == OUTCOME_NAMES[SUSPECT])
