"""One run, with what the explorer works out about it once."""

from collections.abc import Callable
from functools import cached_property, lru_cache

import numpy as np

from snellen.analysis.samples import slice_members
from snellen.core.arrays import Array, Rows
from snellen.core.errors import InputError
from snellen.core.explain.explainer import SampleScores
from snellen.core.explain.matches import FN, FP, TP, ConfusionCases, MatchTable
from snellen.core.explain.suspect_labels import SuspectLabels
from snellen.core.result import Result, Slices
from snellen.core.summary import Metric
from snellen.explore.cases import Cases, cases_of, suspect_cases

ERRORS = Metric("errors", "errors at the threshold").as_error()
KEPT_THRESHOLDS = 2  # whose cases stay in memory


class ExploredRun:
    """Its samples are numbered in id order. ``positions`` has each one's place in the tally."""

    def __init__(self, name: str, result: Result, slices: Slices | None = None) -> None:
        self.name, self.result, self.explainer = name, result, result.explainer
        self.ranks = result.tally.ranks()
        self.positions = np.argsort(self.ranks)
        self.table: MatchTable | None = None
        self.why_no_matches = ""
        try:
            self.table = self.explainer.matches()
        except InputError as error:  # they are found from files, which may have gone
            self.why_no_matches = str(error)
        self.slices: dict[str, dict[str, Array]] = {}
        if slices is not None:
            for attribute, values in slice_members(result, slices).items():
                self.slices[attribute] = {value: self.ranks[at] for value, at in values}

        kept = lru_cache(KEPT_THRESHOLDS)
        self.cases_at: Callable[[float | None], Cases] = kept(self._cases_at)
        self.scores_at: Callable[[float | None], SampleScores] = kept(self._scores_at)
        self.worst_first_at: Callable[[float | None], Rows] = kept(self._worst_first_at)
        self.confusion_at: Callable[[float | None], ConfusionCases | None]
        self.confusion_at = kept(self.explainer.confusion_cases)

    def __len__(self) -> int:
        return len(self.ranks)

    def id_of(self, sample: int) -> str:
        return str(self.result.tally.ids[self.positions[sample]])

    def threshold_for(self, wanted: float | None) -> float | None:
        """By default that of the best F1. It is None if the run has no use for one."""
        if self.table is None or self.table.threshold is None:
            return None
        return self.table.threshold if wanted is None else wanted

    @property
    def has_boxes(self) -> bool:
        """Whether its cases are objects, which can be cropped."""
        return self.table is not None and self.table.truth.boxes is not None

    @property
    def counts_pixels(self) -> bool:
        """Whether each case stands for its area, and not for one thing."""
        return self.table is not None and self.table.truth.area is not None and not self.has_boxes

    @property
    def has_class_pairs(self) -> bool:
        """Whether each case is a true and a predicted class, and so counts for both."""
        return self.table is not None and self.table.first_truth == 0 and not self.has_boxes

    def count_by(self, groups: Array, cases: Cases, chosen: Array, size: int) -> Rows:
        """How many of the chosen cases, or of their pixels, each group has."""
        weights = cases.area[chosen] if self.counts_pixels else None
        return np.bincount(groups[chosen], weights, size).astype(np.int64)

    @cached_property
    def suspect_labels(self) -> SuspectLabels | None:
        return self.explainer.suspect_labels()

    @cached_property
    def suspects(self) -> Cases | None:
        if self.suspect_labels is None or self.table is None:
            return None
        return suspect_cases(self.suspect_labels, self.table, self.ranks)

    @cached_property
    def search_texts(self) -> list[str]:
        """Each sample's names and columns of text, without letter case."""
        texts = [""] * len(self)
        ranks = self.ranks.tolist()
        for name, position in self.explainer.aliases():
            texts[ranks[position]] += f"{name}\n"
        for column in self.scores_at(self.threshold_for(None)).columns.values():
            if column.dtype.kind in "OUT":
                texts = [f"{text}{cell}\n" for text, cell in zip(texts, column, strict=True)]
        return [text.casefold() for text in texts]

    def cases_of_sample(self, sample: int, threshold: float | None) -> Cases:
        assert self.table is not None
        rows = np.flatnonzero(self.table.sample == self.positions[sample])
        return cases_of(self.table, self.ranks, threshold, rows)

    def figures_of(self, sample: int, threshold: float | None) -> dict[str, Array]:
        """One row of ``scores_at``, without the work for all the others."""
        if threshold is None:
            return {name: each[[sample]] for name, each in self.scores_at(None).columns.items()}
        cases = self.cases_of_sample(sample, threshold)
        return _outcome_columns(cases._replace(sample=np.zeros_like(cases.sample)), 1)

    def _cases_at(self, threshold: float | None) -> Cases:
        assert self.table is not None
        return cases_of(self.table, self.ranks, threshold)

    def _scores_at(self, threshold: float | None) -> SampleScores:
        if threshold is not None:
            return SampleScores(ERRORS, _outcome_columns(self.cases_at(threshold), len(self)))
        key, columns = self.explainer.samples()
        return SampleScores(key, {name: each[self.positions] for name, each in columns.items()})

    def _worst_first_at(self, threshold: float | None) -> Rows:
        """Samples without a score come last."""
        key, columns = self.scores_at(threshold)
        return np.argsort(key.gain(np.zeros(1), columns[key.name].astype(float)), kind="stable")


def _outcome_columns(cases: Cases, size: int) -> dict[str, Array]:
    tp, fp, fn = (
        np.bincount(cases.sample[cases.outcome == outcome], minlength=size)
        for outcome in (TP, FP, FN)
    )
    return {"TP": tp, "FP": fp, "FN": fn, ERRORS.name: fp + fn}
