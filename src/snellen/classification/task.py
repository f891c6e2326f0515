"""Classification as a task."""

from collections.abc import Iterable
from dataclasses import replace
from typing import Any

from snellen.classification.agreement import FURTHER
from snellen.classification.inputs import whole_set
from snellen.classification.inputs.labels import has_names, indexes_of
from snellen.classification.inputs.reading import read_rows, without_ignored
from snellen.classification.measuring import ClassMeasurer
from snellen.classification.protocols import (
    NO_LABEL,
    PROTOCOLS,
    ClassificationOptions,
    ClassificationProtocol,
)
from snellen.classification.summarising import metrics_of, summary_of
from snellen.classification.tables import AVERAGED, TABLES
from snellen.core.ids import Id
from snellen.core.protocol import UNRECORDED
from snellen.core.summary import Metric, Summary
from snellen.core.tally import Tally
from snellen.core.task import Demo
from snellen.core.task_bases.eager import NOTHING, Measured
from snellen.formats.pairing.subset_task import SubsetTask


class Classification(SubsetTask[ClassificationProtocol, ClassificationOptions]):
    """Binary, multi-class or multi-label, as the input's shape says."""

    name = "classification"
    sample_noun = "sample"
    truth_help = (
        "the true labels: a table with the columns id and label, a table with a 0/1 column for"
        " each class, a .npy file, or a folder with a subfolder of images for each class"
    )
    predictions_help = (
        "the predictions: a .npy file, or a table with the column id. The table also has a column"
        " label, a column score, or a column of scores for each class. Leave this out if one table"
        " holds both, and give --truth-column and --prediction-column"
    )
    protocols = PROTOCOLS
    reading_type = ClassificationOptions
    explainer = "snellen.classification.diagnostics.explainer:ClassificationExplainer"
    has_matches = True
    on_request = FURTHER
    tally_tables = TABLES

    def __init__(self, **options: Any) -> None:
        super().__init__(**options)
        self._indexes = indexes_of(self.reading.classes or {}, self.reading.numerals == "names")
        if self.protocol.positive in self._indexes:
            self.protocol = replace(self.protocol, positive=self._indexes[self.protocol.positive])
        self._is_threshold_stated = (
            options.get("threshold") is not None or self.protocol.threshold != 0.5
        )

    @property
    def _names_several_classes(self) -> bool:
        """Then a truth of only 0 and 1 is not binary."""
        return len(self.reading.classes or ()) > 2 and self.protocol.positive is None

    @property
    def ignores_samples(self) -> bool:
        return self.protocol.ignore not in (None, NO_LABEL)

    def joining_facts(self, tally: Tally) -> dict[str, Any]:
        """``multi_label`` decides nothing where the truth itself shows that it is multi-label."""
        if tally.facts["kind"] != "multi-label":
            return {}
        is_one_hot = (tally.tables["rows"]["true"].sum(axis=1) == 1).all()
        return {} if is_one_hot else {"multi_label": UNRECORDED}

    def available_metrics(self) -> list[Metric]:
        return metrics_of(self.protocol)

    def read(self, truth: object, predictions: object, ids: list[Id] | None) -> Measured:
        rows = read_rows(truth, predictions, ids, self.reading, self.selection, self.workers)
        rows = without_ignored(rows, self.protocol, self._indexes)
        if not rows.ids:
            return NOTHING
        measuring = ClassMeasurer(
            self.protocol,
            self.metrics,
            self.reading.classes or {},
            self._indexes,
            self._is_threshold_stated,
            self.reading.multi_label,
            self.workers,
        )
        tally = measuring.tally(rows)
        if any(has_names(side, self._indexes) for side in (rows.truth, rows.predictions)):
            # The list's order then decides the numbers, so the signature must show it.
            names = (f"{key}={name}" for key, name in sorted(measuring.names.items(), key=str))
            tally.facts["class_list"] = ",".join(names)
        if tally.facts["kind"] == "labels" and self._names_several_classes:
            # The tally carries this, as the evaluator that it is merged into may have no list.
            tally.facts[AVERAGED] = "classes"
        return Measured(rows.ids, rows.has_ids, tally)

    def settle(self, tally: Tally) -> Tally:
        return whole_set.settled(tally)

    def align_shards(self, tallies: list[Tally]) -> list[Tally]:
        """Saved runs' tallies in one form, so that they can be joined."""
        from snellen.classification.shards import aligned

        return aligned(tallies)

    def review(self, tally: Tally) -> Iterable[str]:
        return [*super().review(tally), *whole_set.review(tally, self.protocol)]

    def summarise(self, tally: Tally) -> Summary:
        return summary_of(tally, self.protocol, list(self.metrics), self.workers)

    @classmethod
    def write_demo(cls, folder: str) -> Demo:
        from snellen.classification.demo import write_demo

        return write_demo(folder)
