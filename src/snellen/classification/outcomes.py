"""A tally as counts for each class, and those counts as metrics. Samples may have weights."""

from collections.abc import Collection
from functools import cached_property
from typing import NamedTuple

import numpy as np

from snellen.classification import agreement
from snellen.classification.protocols import ClassificationProtocol
from snellen.classification.ranking import RankingSteps, ScoreColumns
from snellen.classification.tables import AVERAGED
from snellen.core.arrays import Array, Rows, weighed
from snellen.core.explain.calibration import Calibration
from snellen.core.explain.threshold_curves import rates_of
from snellen.core.kernels.grouping_kernel import group
from snellen.core.summary import Scores, class_titles, mean_of, ratios
from snellen.core.tally import Tally

RATES = ("precision", "recall", "F1")
IS_BINARY = "is binary"  # a fact that a slice takes over from its whole set


def _is_binary(tally: Tally, protocol: ClassificationProtocol) -> bool:
    """The truth and the rules decide, never the predictions, so a signature has one meaning."""
    if tally.facts["kind"] != "labels":
        return bool(tally.facts["kind"] == "binary")
    if IS_BINARY in tally.facts:
        return bool(tally.facts[IS_BINARY])
    if protocol.positive is not None:
        return True
    if AVERAGED in tally.facts:
        return False
    is_other = np.array([key not in (0, 1) for key in tally.classes])
    return not is_other[tally.tables["rows"]["class"]].any()


class _CountedScores(NamedTuple):
    overall: dict[str, float]
    columns: dict[str, Array]  # with a value for each class


class ClassOutcomes:
    """A binary problem has two classes: the rest, and then the positive one."""

    def __init__(self, tally: Tally, protocol: ClassificationProtocol) -> None:
        self.kind = tally.facts["kind"]
        self.rows = tally.tables["rows"]
        self.count = len(tally)
        self.titles = class_titles(tally.classes)
        self.true = self.rows.get("class")  # None if a sample may have several labels
        self.predicted = tally.tables.get("predicted", {}).get("class")
        self.is_binary = _is_binary(tally, protocol)
        self._confidence = tally.tables.get("confidence", {}).get("confidence")
        true_labels, predicted_labels = self.true, self.predicted
        if self.is_binary:
            self._split_in_two(tally, protocol)
        if protocol.positive is not None or predicted_labels is None:
            true_labels, predicted_labels = self.true, self.predicted
        self._labels = true_labels, predicted_labels  # in which a stray label is never right
        self.size = len(self.titles)
        self.first_ranked = 1 if self.is_binary else 0  # the first class that has scores

    def _split_in_two(self, tally: Tally, protocol: ClassificationProtocol) -> None:
        positive = 1 if protocol.positive is None else protocol.positive
        is_positive = np.array([key == positive for key in tally.classes], np.int32)
        name = tally.classes.get(positive, str(positive))
        others = [title for title, flag in zip(self.titles, is_positive, strict=True) if not flag]
        if len(others) == 1:
            self.titles = [others[0], name]
        else:
            self.titles = ["0" if protocol.positive is None and not others else f"not {name}", name]
        self.true = is_positive[self.true]
        if self.predicted is None:
            self.predicted = (self.rows["scores"] >= protocol.threshold).astype(np.int32)
        else:
            self.predicted = is_positive[self.predicted]

    @cached_property
    def is_right(self) -> Array:
        """Whether each sample's predicted class is its true one."""
        return np.asarray(self._labels[0] == self._labels[1])

    @property
    def has_confidence(self) -> bool:
        """Whether every predicted label came with one."""
        return self._confidence is not None and len(self._confidence) == self.count

    @property
    def confidence(self) -> Array | None:
        """Each sample's score: the positive class's, or else that of its predicted class."""
        if self.kind == "binary":
            return self.rows["scores"]
        return self._confidence if self.has_confidence else self.rows.get("confidence")

    @cached_property
    def columns(self) -> ScoreColumns | None:
        """The scores of each class, or of the positive one, if they were kept."""
        if "scores" not in self.rows:
            return None
        if self.true is None:
            return ScoreColumns(
                self.rows["scores"], [np.flatnonzero(each) for each in self.rows["true"].T]
            )
        rows, offsets = group(self.true, self.size)
        return ScoreColumns(
            self.rows["scores"].reshape(self.count, -1),
            np.split(rows, offsets[1:-1])[self.first_ranked :],
        )

    def ranked_columns(self, wanted: Collection[str]) -> ScoreColumns | None:
        """The same, if a wanted metric needs them."""
        return self.columns if "AUROC" in wanted or "AP" in wanted else None

    @cached_property
    def calibration(self) -> Calibration | None:
        """Of the positive's score, or of the top one, if the scores are probabilities."""
        if self.kind == "binary" and self.true is not None:
            return Calibration.of(self.rows["scores"], self.true)
        if "is_probability" in self.rows and self.rows["is_probability"].all():
            return Calibration.of(self.rows["confidence"], self.is_right)
        if self._confidence is not None and self.has_confidence:
            return Calibration.of(self._confidence, self.is_right)
        return None

    def margins(self, weights: Rows | None) -> list[Array]:
        """Each class's support and then, if classes were predicted, its predictions and its TP."""
        if self.true is None:
            flags = self.rows["true"], self.rows["marked"], self._shared
            return [
                each.sum(axis=0) if weights is None else np.einsum("i,ij->j", weights, each)
                for each in flags
            ]
        support = np.bincount(self.true, weights, self.size)
        if self.predicted is None:
            return [support]
        right = np.bincount(self.true, weighed(self.true == self.predicted, weights), self.size)
        return [
            support,
            np.bincount(self.predicted, weights, self.size),
            right.astype(support.dtype),
        ]

    def scores(
        self, wanted: Collection[str], weights: Rows | None, steps: RankingSteps | None
    ) -> Scores:
        """The metrics, and the columns of the classes' table. NaN is undefined."""
        total = self.count if weights is None else weights.sum()
        support, *others = self.margins(weights)
        values = dict.fromkeys(wanted, np.nan) | self._accuracies(wanted, weights, total)
        columns: dict[str, Array] = {"support": support}
        if self.true is not None:
            values["majority"] = float(support.max() / total)
        if others:
            predicted, right = others
            counted = self._counted_scores(wanted, support, predicted, right, total)
            values |= counted.overall
            columns |= counted.columns
        if steps:
            for name, areas in steps.areas().items():
                columns[name] = np.append(np.nan, areas) if self.is_binary else areas
        for name in columns.keys() & wanted:
            values[name] = float(columns[name][1] if self.is_binary else mean_of(columns[name]))
        if "ECE" in wanted and self.calibration:
            values["ECE"] = self.calibration.error(weights)
        shown = {
            name: column
            for name, column in columns.items()
            if name in wanted or name not in (*RATES, "AUROC", "AP", *agreement.FURTHER)
        }
        return Scores({name: float(values[name]) for name in wanted}, shown)

    def _accuracies(
        self, wanted: Collection[str], weights: Rows | None, total: float
    ) -> dict[str, float]:
        """Each top-K accuracy that is wanted and defined."""
        accuracies = {}
        for name in wanted:
            hits = self._within(int(name.removeprefix("top"))) if name.startswith("top") else None
            if hits is not None:
                count = np.count_nonzero(hits) if weights is None else weights @ hits
                accuracies[name] = float(count / total)
        return accuracies

    def _counted_scores(
        self, wanted: Collection[str], support: Array, predicted: Array, right: Array, total: float
    ) -> _CountedScores:
        """All that follows from each class's counts."""
        overall = {}
        columns = {
            "TP": right,
            "FP": predicted - right,
            "FN": support - right,
            "TN": total - support - predicted + right,
        }
        pooled = rates_of(right.sum(), predicted.sum(), support.sum())
        for name, rates in rates_of(right, predicted, support).items():
            columns[name] = rates
            is_defined = ~np.isnan(rates)
            weighted = ratios(rates[is_defined] @ support[is_defined], support[is_defined].sum())
            overall[f"{name}_micro"] = float(pooled[name])
            overall[f"{name}_weighted"] = float(weighted)
        if any(name in wanted for name in agreement.FURTHER):
            columns |= agreement.of_each_class(support, predicted, right, total)
            if self.true is not None and not self.is_binary:
                of_all = agreement.of_all_classes(support, predicted, right, total)
                for name, value in of_all.items():
                    overall[name] = float(value)
                    del columns[name]
        return _CountedScores(overall, columns)

    @cached_property
    def _shared(self) -> Array:
        return np.asarray(self.rows["true"] & self.rows["marked"])

    def _within(self, top: int) -> Array | None:
        if "rank" in self.rows:
            return self.rows["rank"] < top if top <= self.size else None
        return self.is_right if top == 1 and self.true is not None else None
