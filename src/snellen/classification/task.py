"""Classification as a task."""

from collections.abc import Iterable
from dataclasses import replace
from itertools import compress
from typing import Any

import numpy as np

from snellen.classification.labels import indexes_of, odd_labels
from snellen.classification.measuring import Measuring
from snellen.classification.protocols import PROTOCOLS, ClassificationProtocol, Reading
from snellen.classification.summarising import metrics_of, summary_of
from snellen.core.eager import NOTHING, EagerTask, Measured
from snellen.core.errors import InputError, choices_hint, listed, shown
from snellen.core.ids import Id
from snellen.core.summary import Metric, Summary
from snellen.core.tally import Tally
from snellen.core.task import Demo
from snellen.formats.rows import joined_rows, side_of


class Classification(EagerTask[ClassificationProtocol, Reading]):
    """Binary, multi-class or multi-label, as the input's shape says."""

    name = "classification"
    sample_noun = "sample"
    truth_help = "a table with id and label, or with a 0/1 column for each class; or .npy"
    predictions_help = "a table with id and label, score, or a column for each class; or .npy"
    protocols = PROTOCOLS
    reading_type = Reading
    explainer = "snellen.classification.explaining:ClassificationExplainer"

    def __init__(self, **options: Any) -> None:
        super().__init__(**options)
        self._indexes = indexes_of(self.reading.classes or {})
        if self.protocol.positive in self._indexes:
            self.protocol = replace(self.protocol, positive=self._indexes[self.protocol.positive])
        self._is_threshold_stated = (
            options.get("threshold") is not None or self.protocol.threshold != 0.5
        )

    def available_metrics(self) -> list[Metric]:
        return metrics_of(self.protocol)

    def read(self, truth: Any, predictions: Any, ids: list[Id] | None) -> Measured:
        true = side_of(truth, "truth", ["label"], [])
        rows = joined_rows(true, side_of(predictions, "predictions", ["label"], ["score"]), ids)
        if not rows.ids:
            return NOTHING
        names = self.reading.classes or {}
        measuring = Measuring(
            self.protocol,
            self.metrics,
            names,
            self._indexes,
            self._is_threshold_stated,
            self.workers,
        )
        return Measured(rows.ids, rows.has_ids, measuring.tally(rows))

    def review(self, tally: Tally) -> Iterable[str]:
        kind, rows, positive = tally.facts["kind"], tally.tables["rows"], self.protocol.positive
        if positive is not None and positive not in tally.classes and len(tally.classes) > 1:
            cause = f"positive (--positive): there is no label {shown(positive)}."
            raise InputError(cause, choices_hint(positive, map(str, tally.classes)))
        if kind in ("labels", "multi-class") and self.protocol.threshold != 0.5:
            yield "The threshold is not used: it applies to binary and multi-label scores." + (
                " Integers are labels, so give scores as floats." * (kind == "labels")
            )
        if kind in ("labels", "binary"):
            yield from odd_labels(tally.classes)
        if kind == "multi-label" and len(tally) > 20 and (rows["true"].sum(axis=1) == 1).all():
            yield (
                "Every sample has one label, but is scored as multi-label. For top-1, give the"
                " argmax of the truth."
            )
        if "predicted" in tally.tables:
            true, own = (
                np.bincount(tally.tables[side]["class"], None, len(tally.classes))
                for side in ("rows", "predicted")
            )
            seen = set(compress(tally.classes, true))
            if kind == "labels" and positive is None and seen == {0, 1} != tally.classes.keys():
                yield (
                    "The truth has only 0 and 1, but other labels are predicted, so precision,"
                    " recall and F1 are means over the classes. For those of 1, give --positive 1."
                )
            if np.count_nonzero(true) > 1 and own[true == 0].sum() > 0.9 * len(tally):
                strays = listed(compress(tally.classes.values(), (true == 0) & (own > 0)), 4)
                yield (
                    f"Nearly every prediction is {strays}, which the truth never has. Do both"
                    " sides name the classes alike?"
                )

    def summarise(self, tally: Tally) -> Summary:
        return summary_of(tally, self.protocol, list(self.metrics), self.workers)

    @classmethod
    def write_demo(cls, folder: str) -> Demo:
        from snellen.classification.demo import write_demo

        return write_demo(folder)
