"""Each kind of input to a tally, whose ``kind`` is among its facts. See ``tables.py``.

A batch whose true rows are all one-hot is measured both ways, until the whole set is known.
What the chosen metrics do not need is left out.
"""

from collections.abc import Collection, Iterable
from dataclasses import dataclass
from functools import lru_cache

import numpy as np

from snellen.classification.inputs import column_checks
from snellen.classification.inputs.labels import Labels, label_of
from snellen.classification.protocols import ClassificationProtocol
from snellen.classification.tables import ONE_HOT
from snellen.core.arrays import Array, Codes, Flags
from snellen.core.errors import InputError, listed
from snellen.core.explain.calibration import SLACK
from snellen.core.ids import Id, in_id_order, positions_of
from snellen.core.options import option_flag
from snellen.core.parallel.cpu_dispatch import fastest
from snellen.core.parallel.threads import Workers
from snellen.core.signature import Digests, id_digests, row_digests
from snellen.core.tally import Table, Tally, one_each
from snellen.formats.tables.column_choice import is_confidence
from snellen.formats.tables.csv_header import column_key
from snellen.formats.tables.reading import JoinedRows, TableSide

Measures = tuple[str, dict[Id, str], dict[str, Table]]  # the kind, the classes and the tables

NEED_NO_THRESHOLD = frozenset({"AUROC", "AP", "ECE", "majority"})
BFLOAT16_SLACK = 2**-7  # twice the rounding error of a sum of its numbers
BLOCK = 1 << 18  # scores that stay in cache from one step to the next
JOB = 1 << 22


@dataclass(eq=False, repr=False)
class ClassMeasurer:
    """The settings that measuring needs."""

    protocol: ClassificationProtocol
    metrics: Collection[str]
    names: dict[Id, str]
    indexes: dict[Id, Id]  # of those names
    is_threshold_stated: bool
    is_multi_label: bool  # by the user's word
    workers: Workers

    def tally(self, rows: JoinedRows) -> Tally:
        """The kind follows from the two sides' shapes and types."""
        if rows.truth.values.ndim == 2:
            rows = rows._replace(truth=_flags_of(rows.truth))
            needs_one_label = (
                rows.predictions.values.ndim == 1 or self.protocol.positive is not None
            )
            if self.is_multi_label or not needs_one_label:
                return self._multi_label(rows)
            rows = self._with_one_label(rows)
        elif self.is_multi_label:
            cause = (
                f"multi_label (--multi-label) does not apply: {rows.truth.name} has one label in"
                " each row."
            )
            raise InputError(cause, "Give the ground truth as a 0/1 column for each class.")
        labels, predictions = Labels.of(rows.truth, self.indexes), rows.predictions
        if predictions.values.ndim == 2:
            kind, classes, tables = self._of_columns(labels, predictions.as_numbers())
        elif self._are_labels(predictions, labels):
            column_checks.check_label_column(rows, labels, self.indexes)
            kind, classes, tables = self._of_labels(labels, Labels.of(predictions, self.indexes))
        else:
            rows = rows._replace(predictions=predictions.as_numbers())
            positive = 1 if self.protocol.positive is None else self.protocol.positive
            column_checks.check_score_column(
                rows, labels, self.indexes, positive, self.protocol.threshold
            )
            kind, classes, tables = self._binary(labels, rows.predictions)
        tables = {name: one_each(table) for name, table in tables.items()}
        digests = id_digests(labels.found).take(labels.codes)
        return Tally(
            rows.ids, digests, tables, classes, facts={"kind": kind}, inferred=rows.inferred
        )

    def _are_labels(self, predictions: TableSide, truth: Labels) -> bool:
        """Whether one column holds labels, and not the positive class's scores."""
        values = predictions.values
        is_float = isinstance(values[0], float | np.floating)
        if not predictions.titles:
            return not is_float
        if column_key(predictions.titles[0]) == "label" or predictions.confidence is not None:
            return True
        if is_confidence(predictions.titles[0]):
            return False
        if isinstance(values[0], str):
            return True
        if self.protocol.positive is None and not {*truth.found} <= {0, 1}:
            return not is_float or not (predictions.as_numbers().values % 1).any()
        if is_float or self.is_threshold_stated:
            return False
        return predictions.is_named or not np.isin(values, (0, 1)).all()

    def _seen(self, *sides: Labels) -> tuple[dict[Id, str], list[Array]]:
        classes = in_id_order(
            {key: self.names.get(key, str(key)) for side in sides for key in side.found}
        )
        return classes, [side.among(positions_of(classes), "") for side in sides]

    def _of_labels(self, truth: Labels, predictions: Labels) -> Measures:
        classes, (true, predicted) = self._seen(truth, predictions)
        tables = {"rows": {"class": true}, "predicted": {"class": predicted}}
        side = predictions.side
        if side.confidence is not None:
            side._replace(values=side.confidence).require_finite()
            tables["confidence"] = {"confidence": side.confidence.astype(np.float64)}
        return "labels", classes, tables

    def _binary(self, truth: Labels, predictions: TableSide) -> Measures:
        if self.protocol.positive is None and not {*truth.found} <= {0, 1}:
            raise InputError(
                f"{predictions.name} has one score in each row, but {truth.side.name} has the"
                f" labels {listed(truth.found)}.",
                "Name the positive label with --positive (positive= in Python).",
                'If the predictions are labels and not scores, call their column "label", or give'
                " an array of integers.",
            )
        predictions.require_finite(allows_masks=True)
        self._require_threshold(predictions)
        classes, (true,) = self._seen(truth)
        scores = _unmasked(predictions.values.astype(np.float64))
        return "binary", classes, {"rows": {"class": true, "scores": scores}}

    def _keys(self, titles: list[str] | None, count: int) -> list[Id]:
        """The label that each column stands for."""
        if titles is None:
            return list(range(count))
        labels = (label_of(title) or 0 for title in titles)
        return [self.indexes.get(label, label) for label in labels]

    def _columns(self, *sides: TableSide) -> dict[Id, str]:
        """The classes of a matrix are known by position."""
        count = sides[0].values.shape[1]
        titles = next((side.titles for side in sides if side.titles), None)
        if titles:
            keys = self._keys(titles, count)
            return {at: self.names.get(keys[at], title) for at, title in enumerate(titles)}
        if self.names and list(self.names) != list(range(count)):
            raise InputError(
                f"{sides[0].name} has {count:,} columns, but classes (--classes) names"
                f" {len(self.names):,}."
            )
        return dict(self.names or _numbered_classes(count))

    def _of_columns(self, truth: Labels, predictions: TableSide) -> Measures:
        _refuse_confidence(predictions)
        _refuse_argsort(predictions)
        column_checks.check_class_columns(predictions, truth, self.indexes)
        keys = self._keys(predictions.titles, predictions.values.shape[1])
        if predictions.titles and _are_unsorted_numerals(predictions.titles, keys):
            # Every part of a set then has one order, and breaks ties alike.
            predictions = predictions.take_columns(np.argsort(np.array(keys)).tolist())
            keys = sorted(keys)
        has_indexes = all(isinstance(label, int) for label in truth.found)
        if predictions.is_named and has_indexes and all(isinstance(key, str) for key in keys):
            predictions = predictions._replace(titles=None)  # they pair with the classes in order
            keys = list(range(len(keys)))
        classes = self._columns(predictions)
        positions = positions_of(keys) if predictions.titles else _numbered_positions(len(keys))
        true = truth.among(positions, predictions.name)
        if self.protocol.positive is not None:
            return self._binary(truth, self._positive_column(predictions, positions))
        rows = self._ranked(predictions, true, self._keeps_scores)
        return "multi-class", classes, multi_class_tables(rows)

    def _positive_column(self, predictions: TableSide, positions: dict[Id, int]) -> TableSide:
        positive = self.protocol.positive
        if positive not in positions:
            cause = f"{predictions.name} has no column for the positive label, {positive}."
            raise InputError(cause)
        predictions.require_finite(allows_masks=True)
        if self._lacks_threshold(predictions):
            raise InputError(
                f"{predictions.name} has scores outside 0 to 1. One class's logit alone does not"
                " say whether that class wins.",
                "Take the softmax first.",
            )
        return predictions._replace(values=predictions.values[:, positions[positive]])

    def _ranked(self, predictions: TableSide, true: Array, keeps_scores: bool) -> Table:
        values = predictions.values
        count, width = values.shape
        kernel = fastest("snellen.classification.ranks_vector_kernel")
        dtype = np.float32 if values.dtype in (np.float32, np.float16) else np.float64
        rows: Table = {"class": true, "rank": np.empty(count, np.int32)}
        if any(not name.startswith(("top", "majority")) for name in self.metrics):
            rows |= {"best": np.empty(count, np.int32), "confidence": np.empty(count)}
        if "ECE" in self.metrics:
            rows["is_probability"] = np.empty(count, bool)
        if keeps_scores:
            rows["scores"] = np.empty((count, width), dtype)
        is_one_step = len(rows) == 2 and values.dtype == dtype and values.flags.c_contiguous
        step = max((JOB if is_one_step else BLOCK) // width, 1)
        job = step if is_one_step else step * (JOB // BLOCK)

        def measure(first: int) -> None:
            for start in range(first, min(first + job, count), step):
                part = slice(start, start + step)
                scores = np.ascontiguousarray(values[part], dtype)
                kernel.rank(scores, true[part], rows["rank"][part])
                if rows["rank"][part].min() < 0:  # some are not finite
                    predictions.require_finite(part, allows_masks=True)
                    _refuse_masked_rows(predictions, scores, start)
                    scores = _unmasked(scores)
                    kernel.rank(scores, true[part], rows["rank"][part])
                if "best" in rows:
                    best = scores.argmax(axis=1)
                    rows["best"][part] = best
                    rows["confidence"][part] = scores[np.arange(len(best)), best]
                if "is_probability" in rows:
                    rows["is_probability"][part] = _are_probabilities(scores)
                if "scores" in rows:
                    rows["scores"][part] = scores

        self.workers.map(measure, range(0, count, job), "ranking")
        return rows

    def _with_one_label(self, rows: JoinedRows) -> JoinedRows:
        """One-hot truth, against predictions that only make sense with one label a sample."""
        truth, predictions = rows.truth, rows.predictions
        is_odd = truth.values.sum(axis=1) != 1
        if is_odd.any():
            if predictions.values.ndim == 2:
                raise InputError(
                    "positive (--positive) does not apply to multi-label ground truth."
                )
            raise InputError(
                f"{truth.name} has a column for each class, but {predictions.name} has one value"
                " in each row.",
                "Name the true column that it predicts with truth_column (--truth-column).",
            )
        if predictions.values.ndim == 2:
            predictions = predictions.as_numbers().with_titles(truth)
            predictions = predictions._replace(titles=truth.titles or predictions.titles)
        titles = truth.titles or (predictions.titles if predictions.values.ndim == 2 else None)
        labels = truth.values.argmax(axis=1)
        if titles:
            labels = np.array(titles, object)[labels]
        line = f"{truth.name} was read as one-hot labels."
        return rows._replace(
            truth=truth._replace(values=labels),
            predictions=predictions,
            inferred=(*rows.inferred, line),
        )

    def _multi_label(self, rows: JoinedRows) -> Tally:
        truth, predictions = rows.truth, rows.predictions
        _refuse_confidence(predictions)
        if predictions.values.ndim < 2:
            cause = (
                f"{predictions.name} has one value in each row, but multi-label scoring needs one"
                " for each class."
            )
            raise InputError(cause, "Leave out multi_label (--multi-label).")
        if self.protocol.positive is not None:
            raise InputError("positive (--positive) does not apply to multi-label ground truth.")
        predictions = predictions.as_numbers().with_titles(truth)
        predictions.require_finite(allows_masks=True)
        has_true_titles = truth.titles is not None
        titles = truth.titles or predictions.titles
        truth = truth._replace(titles=titles).in_numeral_order()
        predictions = predictions._replace(titles=titles).in_numeral_order()
        classes, true = self._columns(truth), truth.values
        table = {"true": true, "marked": predictions.values >= np.float64(self.protocol.threshold)}
        if self._keeps_scores:
            dtype = np.float32 if predictions.values.dtype == np.float32 else np.float64
            table["scores"] = _unmasked(predictions.values.astype(dtype))
        tables = {"rows": one_each(table)}
        if not self.is_multi_label and (true.sum(axis=1) == 1).all():
            tables[ONE_HOT] = one_each(self._as_one_hot(truth, predictions, has_true_titles))
        else:
            self._require_threshold(predictions)
        names = truth.titles if has_true_titles and truth.titles else range(len(classes))
        digests = flag_digests(true, names)
        facts = {"kind": "multi-label"}
        return Tally(rows.ids, digests, tables, classes, facts=facts, inferred=rows.inferred)

    def _as_one_hot(self, truth: TableSide, predictions: TableSide, has_titles: bool) -> Table:
        """The multi-class reading, and what decides whether it may stand."""
        true: Codes = truth.values.argmax(axis=1).astype(np.int32)
        keys = self._keys(truth.titles if has_titles else None, truth.values.shape[1])
        return self._ranked(predictions, true, keeps_scores=False) | {
            "digest": id_digests(keys)[true],
            "needs_threshold": np.full(len(true), self._lacks_threshold(predictions)),
            "has_threshold": np.full(len(true), self.is_threshold_stated),
            "is_flags": ((predictions.values == 0) | (predictions.values == 1)).all(axis=1),
        }

    @property
    def _keeps_scores(self) -> bool:
        return "AUROC" in self.metrics or "AP" in self.metrics

    def _lacks_threshold(self, predictions: TableSide) -> bool:
        if self.is_threshold_stated or NEED_NO_THRESHOLD.issuperset(self.metrics):
            return False
        return not lie_within_0_and_1(predictions.values)

    def _require_threshold(self, predictions: TableSide) -> None:
        if not self._lacks_threshold(predictions):
            return
        low, high = float(predictions.values.min()), float(predictions.values.max())
        advice = [f"State the threshold. For logits, give {option_flag('threshold', 0)}."]
        if low >= 0:
            advice = ["Give threshold (--threshold): 50 for percentages, or 0 for logits."]
        elif high <= 0:
            advice.append(
                f"For logarithms of probabilities, give {option_flag('threshold', -0.693147)}."
            )
        raise InputError(
            f"{predictions.name} has scores from {low:g} to {high:g}, which may be logits.",
            *advice,
            f"{option_flag('metrics', 'AUROC,AP')} needs no threshold.",
        )


def flag_digests(true: Flags, names: Iterable[Id]) -> Digests:
    """Of each sample's true labels. The order of named columns does not change them."""
    return row_digests([true @ id_digests(list(names))], len(true))


@lru_cache(maxsize=4)
def _numbered_classes(count: int) -> dict[Id, str]:
    """Every batch of a loop needs the same names. The caller must copy them."""
    return dict(enumerate(map(str, range(count))))


@lru_cache(maxsize=4)
def _numbered_positions(count: int) -> dict[Id, int]:
    """Of columns without titles. The caller must not change them."""
    return positions_of(range(count))


def lie_within_0_and_1(scores: Array) -> bool:
    """Whether 0.5 can serve as a threshold."""
    return float(scores.min()) >= -SLACK and float(scores.max()) <= 1 + SLACK


def multi_class_tables(ranked: Table) -> dict[str, Table]:
    """The best class goes in a table of its own, since a table has one column of classes."""
    rows = {key: column for key, column in ranked.items() if key != "best"}
    if "best" not in ranked:
        return {"rows": rows}
    return {"rows": rows, "predicted": one_each({"class": ranked["best"]})}


def _are_unsorted_numerals(titles: list[str], keys: list[Id]) -> bool:
    are_numerals = all(isinstance(label_of(title), int) for title in titles)
    return are_numerals and keys != sorted(keys)


def _flags_of(truth: TableSide) -> TableSide:
    truth = truth.as_numbers()
    is_odd = (truth.values != 0) & (truth.values != 1)
    if is_odd.any():
        place = truth.place(int(is_odd.any(axis=1).argmax()))
        raise InputError(
            f"{place}: {truth.values[is_odd][0]} is not a label of 0 or 1.",
            f"Its columns are {listed(truth.titles, 16)}." if truth.titles else "",
            "The ground truth must be the first argument. To choose its columns, give truth_column"
            " (--truth-column).",
        )
    return truth._replace(values=truth.values != 0)


def _unmasked(scores: Array) -> Array:
    """Minus infinity becomes the lowest finite number, which ranks the same."""
    return np.asarray(np.maximum(scores, np.finfo(scores.dtype).min))


def _are_probabilities(scores: Array) -> Flags:
    """Rows that sum to 1, as nearly as their precision allows."""
    with np.errstate(over="ignore", invalid="ignore"):
        gaps = abs(scores.sum(axis=1, dtype=np.float64) - 1)
    is_whole = gaps <= SLACK
    near = (~is_whole & (gaps <= BFLOAT16_SLACK)).nonzero()[0]
    if len(near):  # a bfloat16 is a float32 whose lower 16 bits are 0
        lower_bits = scores[near].astype(np.float32).view(np.uint32) & 0xFFFF
        is_whole[near] = ~lower_bits.any(axis=1)
    if scores.min() < -SLACK:  # much quicker than each row's own, for short rows
        is_whole &= scores.min(axis=1) >= -SLACK
    return np.asarray(is_whole)


def _refuse_masked_rows(predictions: TableSide, scores: Array, first_row: int) -> None:
    is_masked = np.isneginf(scores).all(axis=1)
    if is_masked.any():
        place = predictions.place(first_row + int(is_masked.argmax()))
        raise InputError(f"{place}: every score is -inf.", "Leave at least one class unmasked.")


def _refuse_argsort(predictions: TableSide) -> None:
    first = predictions.values[:100]
    width = first.shape[1]
    if first.dtype.kind in "iu" and width > 2 and (np.sort(first) == np.arange(width)).all():
        cause = f"{predictions.name} seems to list classes in order, as argsort does."
        raise InputError(cause, "Give a score for each class, as floats.")


def _refuse_confidence(predictions: TableSide) -> None:
    if predictions.confidence is not None:
        raise InputError(
            "score_column (--score-column) needs one column of predicted labels.",
            "Name that column with prediction_column (--prediction-column), or leave this option"
            " out.",
        )
