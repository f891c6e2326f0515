"""Each kind of input to a tally, whose ``kind`` is among its facts.

- binary: ``rows`` has ``class`` and ``scores``.
- labels: ``rows`` and ``predicted`` each have ``class``.
- multi-class: the same, with ``rank``, ``confidence``, ``is_probability`` and ``scores``.
- multi-label: ``rows`` has ``true``, ``marked`` and ``scores``, each with a column a class.

What the chosen metrics do not need is left out.
"""

from collections.abc import Collection
from dataclasses import dataclass

import numpy as np

from snellen.classification.labels import Labels, label_of
from snellen.classification.protocols import ClassificationProtocol
from snellen.core.arrays import Array
from snellen.core.calibration import SLACK
from snellen.core.errors import InputError, listed
from snellen.core.ids import Id, in_id_order, positions_of
from snellen.core.options import spelt
from snellen.core.signature import id_digests, row_digests
from snellen.core.tally import Table, Tally, one_each
from snellen.core.vectors import fastest
from snellen.core.workers import Workers
from snellen.formats.rows import Joined, Side
from snellen.formats.tables import column_key

BLOCK = 1 << 18  # scores that stay in cache from one step to the next
JOB = 1 << 22


@dataclass(eq=False, repr=False)
class Measuring:
    """The settings that measuring needs."""

    protocol: ClassificationProtocol
    metrics: Collection[str]
    names: dict[Id, str]
    indexes: dict[Id, Id]  # of those names
    is_threshold_stated: bool
    workers: Workers

    def tally(self, rows: Joined) -> Tally:
        """The kind follows from the two sides' shapes and types."""
        truth, own = rows.truth, rows.predictions
        if truth.values.ndim == 2:
            return self._multi_label(rows)
        labels = Labels.of(truth, self.indexes)
        if own.titles and {*map(label_of, own.unread)} & {*labels.found}:
            cause = f"{own.name} has {listed(own.titles)} and also {listed(own.unread, 4)}"
            raise InputError(f"{cause}, and either could be meant.", "Remove one or the other.")
        digests = id_digests(labels.found).take(labels.codes)
        is_label = not isinstance(own.values.flat[0], float | np.floating)
        if own.titles:
            is_label = column_key(own.titles[0]) == "label"
        if own.values.ndim == 2:
            kind, classes, tables = self._of_columns(labels, own.as_numbers())
        elif is_label:
            kind, classes, tables = self._of_labels(labels, Labels.of(own, self.indexes))
        else:
            kind, classes, tables = self._binary(labels, own.as_numbers())
        tables = {name: one_each(table) for name, table in tables.items()}
        return Tally(rows.ids, digests, tables, classes, notes=rows.notes, facts={"kind": kind})

    def _seen(self, *sides: Labels) -> tuple[dict[Id, str], list[Array]]:
        classes = in_id_order(
            {key: self.names.get(key, str(key)) for side in sides for key in side.found}
        )
        return classes, [side.among(positions_of(classes), "") for side in sides]

    def _of_labels(self, truth: Labels, own: Labels) -> tuple[str, dict[Id, str], dict[str, Table]]:
        classes, (true, predicted) = self._seen(truth, own)
        return "labels", classes, {"rows": {"class": true}, "predicted": {"class": predicted}}

    def _binary(self, truth: Labels, own: Side) -> tuple[str, dict[Id, str], dict[str, Table]]:
        if self.protocol.positive is None and not {*truth.found} <= {0, 1}:
            raise InputError(
                f"{own.name} has one score a row, but {truth.side.name} has the labels"
                f" {listed(truth.found)}.",
                "Name the positive one with --positive (positive= in Python).",
                'If they are labels, call their column "label", or give an array of integers.',
            )
        self._require_thresholdable(own)
        classes, (true,) = self._seen(truth)
        return "binary", classes, {"rows": {"class": true, "scores": own.values.astype(np.float64)}}

    def _columns(self, *sides: Side) -> dict[Id, str]:
        """The classes of a matrix are known by position, so that ties can go to the earlier."""
        count = sides[0].values.shape[1]
        if titles := next((side.titles for side in sides if side.titles), None):
            return {
                at: self.names.get(label_of(title) or 0, title) if title.isdigit() else title
                for at, title in enumerate(titles)
            }
        if self.names and list(self.names) != list(range(count)):
            raise InputError(
                f"{sides[0].name} has {count:,} columns, but classes (--classes) names"
                f" {len(self.names):,}."
            )
        return dict(self.names) or dict(enumerate(map(str, range(count))))

    def _of_columns(self, truth: Labels, own: Side) -> tuple[str, dict[Id, str], dict[str, Table]]:
        classes = self._columns(own)
        keys = [label_of(title) or 0 for title in own.titles] if own.titles else classes
        positions = positions_of(self.indexes.get(key, key) for key in keys)
        first = own.values[:100]
        if (
            first.dtype.kind in "iu"
            and len(classes) > 2
            and (np.sort(first) == np.arange(len(classes))).all()
        ):
            cause = f"{own.name} seems to list classes in order, as argsort does."
            raise InputError(cause, "Give a score for each class, as floats.")
        true = truth.among(positions, own.name)
        if (positive := self.protocol.positive) is not None:
            if positive not in positions:
                raise InputError(f"{own.name} has no column for the positive label, {positive}.")
            own.require_finite()
            return self._binary(truth, own._replace(values=own.values[:, positions[positive]]))
        rows = self._ranked(own, true)
        best = {"predicted": {"class": rows.pop("best")}} if "best" in rows else {}
        return "multi-class", classes, {"rows": rows, **best}

    def _ranked(self, own: Side, true: Array) -> Table:
        count, width = own.values.shape
        kernel = fastest("snellen.classification.ranks_vector_kernel")
        is_single = own.values.dtype in (np.float32, np.float16)
        dtype = np.float32 if is_single else np.float64
        rows: Table = {"class": true, "rank": np.empty(count, np.int32)}
        if any(not name.startswith(("top", "majority")) for name in self.metrics):
            rows |= {"best": np.empty(count, np.int32), "confidence": np.empty(count)}
        if "ECE" in self.metrics:
            rows["is_probability"] = np.empty(count, bool)
        if self._keeps_scores:
            rows["scores"] = np.empty((count, width), dtype)
        is_one_step = len(rows) == 2 and own.values.dtype == dtype and own.values.flags.c_contiguous
        step = max((JOB if is_one_step else BLOCK) // width, 1)
        job = step * (1 if is_one_step else JOB // BLOCK)

        def measure(first: int) -> None:
            for start in range(first, min(first + job, count), step):
                part = slice(start, start + step)
                scores = np.ascontiguousarray(own.values[part], dtype)
                kernel.rank(scores, true[part], rows["rank"][part])
                if rows["rank"][part].min() < 0:
                    own.require_finite(part)
                if "best" in rows:
                    rows["best"][part] = best = scores.argmax(axis=1)
                    rows["confidence"][part] = scores[np.arange(len(best)), best]
                if "is_probability" in rows:
                    with np.errstate(over="ignore", invalid="ignore"):
                        is_whole = abs(scores.sum(axis=1, dtype=np.float64) - 1) <= SLACK
                    rows["is_probability"][part] = is_whole & (scores.min(axis=1) >= -SLACK)
                if "scores" in rows:
                    rows["scores"][part] = scores

        self.workers.map(measure, range(0, count, job), "ranking")
        return rows

    def _multi_label(self, rows: Joined) -> Tally:
        truth, own = rows.truth.as_numbers(), rows.predictions.as_numbers()
        if (odd := (truth.values != 0) & (truth.values != 1)).any():
            cause = (
                f"{truth.place(int(odd.any(axis=1).argmax()))}: {truth.values[odd][0]} is not a"
                " label of 0 or 1."
            )
            raise InputError(
                cause, 'The truth comes first. One label a sample goes in a column "label".'
            )
        if own.values.ndim < 2:
            cause = f"{truth.name} has a column for each class, but {own.name} has one value a row."
            raise InputError(cause, 'For one label a sample, give the truth as a column "label".')
        if self.protocol.positive is not None:
            raise InputError("positive (--positive) has no use with multi-label truth.")
        self._require_thresholdable(own := own.with_titles(truth))
        classes, true = self._columns(truth, own), truth.values != 0
        table = {"true": true, "marked": own.values >= np.float64(self.protocol.threshold)}
        if self._keeps_scores:
            table["scores"] = own.values.astype(
                np.float32 if own.values.dtype == np.float32 else np.float64
            )
        digests = row_digests([true @ id_digests(truth.titles or range(len(classes)))], len(true))
        facts = {"kind": "multi-label"}
        return Tally(
            rows.ids, digests, {"rows": one_each(table)}, classes, notes=rows.notes, facts=facts
        )

    @property
    def _keeps_scores(self) -> bool:
        return "AUROC" in self.metrics or "AP" in self.metrics

    def _require_thresholdable(self, own: Side) -> None:
        own.require_finite()
        low, high = float(own.values.min()), float(own.values.max())
        if not self.is_threshold_stated and (low < -SLACK or high > 1 + SLACK):
            cause = f"{own.name} has scores from {low:g} to {high:g}, which may be logits."
            raise InputError(
                cause, f"State the threshold. For logits, give {spelt('threshold', 0)}."
            )
