"""Resampling, tables, plots and drawings of merged, split, missed and invented objects."""

from collections.abc import Callable
from functools import cached_property, lru_cache, partial

import numpy as np

from snellen.core.arrays import Array, Rows, as_array
from snellen.core.explain.drawing import DEFAULT_VIEW, Drawing, View
from snellen.core.explain.explainer import Explainer, SampleScores, Scorer
from snellen.core.explain.matches import MatchTable
from snellen.core.explain.plot_data import Plot, Series, histogram
from snellen.core.summary import Sheet, ratios, rows_of
from snellen.core.tally import Table
from snellen.formats.label_maps.within import WITHIN
from snellen.instances.drawings import ObjectMap, drawing_of
from snellen.instances.errors import CAUSES, MATCHED, ObjectCauses, causes_of
from snellen.instances.matches import match_table
from snellen.instances.matching import ObjectPairs
from snellen.instances.measuring import PREDICTED_OBJECTS, TRUE_OBJECTS, split_into_components
from snellen.instances.metrics import THRESHOLDS, InstanceScores
from snellen.instances.task import InstanceSegmentation

SWEPT = ("accuracy", "precision", "recall", "RQ", "PQ", "SQ")  # a terminal shows the first
CAUSES_NOTE = (
    "Merged: objects that touch are predicted as one. Split: one is predicted as several."
    " Poor outline: it is found, but overlaps too little to match."
)


class InstancesExplainer(Explainer[InstanceSegmentation]):
    """An image is judged by its own value of the first metric."""

    drawn_table = "overlaps"

    @cached_property
    def _scores(self) -> InstanceScores:
        return InstanceScores(ObjectPairs(self.tally), self.task.protocol)

    @cached_property
    def _causes(self) -> ObjectCauses:
        return causes_of(self._scores.pairs, self._scores.matches)

    @cached_property
    def _matches(self) -> MatchTable:
        return match_table(self._scores, self._causes, self.task.protocol.iou, self._read_maps)

    def matches(self) -> MatchTable:
        return self._matches

    def scorer(self) -> Scorer:
        return partial(self._scores.scores, list(self.result.metrics))

    def samples(self) -> SampleScores:
        scores, pairs = self._scores, self._scores.pairs
        true_positives = pairs.image_sums(scores.matches).astype(np.int64)
        columns: dict[str, Array] = {
            "TP": true_positives,
            "FP": pairs.predicted_counts - true_positives,
            "FN": pairs.true_counts - true_positives,
        }
        columns |= {name: scores.ratios_of(name).of_images() for name in self.result.metrics}
        return SampleScores(next(iter(self.result.descriptions.values())), columns)

    def sheets(self) -> dict[str, Sheet]:
        return {
            "by_threshold": self._by_threshold(),
            "by_size": self._by_size(),
            "unmatched": self._unmatched(),
        }

    def plots(self) -> list[Plot]:
        curves, errors = self.result.curves, self.result.tables["errors"]
        sweeps = [
            Series(name, curves["threshold"], curves[f"{name}_by_threshold"])
            for name in ("precision", "recall", "accuracy", "PQ")
        ]
        causes = Series("", list(CAUSES), [row["FN"] + row["FP"] for row in errors])
        pairs = self._scores.pairs
        counts = Series("", pairs.true_counts, pairs.predicted_counts)
        return [
            Plot("lines", "Scores against the IoU threshold", "IoU threshold", "score", sweeps),
            Plot("bars", "Why objects are unmatched", "FN and FP", "", [causes], note=CAUSES_NOTE),
            histogram("IoU of the matches", "IoU", "objects", curves["matched_iou"]),
            Plot(
                "points",
                "Objects in each image",
                "true",
                "predicted",
                [counts],
                has_diagonal=True,
                note="On the dashed line, the counts agree.",
            ),
        ]

    def drawing(self, sample: int, view: View = DEFAULT_VIEW) -> Drawing:
        truth, predicted = self._read_maps(sample)
        return drawing_of(
            self._object_map(sample, truth, TRUE_OBJECTS, self._causes.truth),
            self._object_map(sample, predicted, PREDICTED_OBJECTS, self._causes.predictions),
            view,
        )

    @cached_property
    def _read_maps(self) -> Callable[[int], tuple[Array, Array]]:
        """The last sample is kept, for stepping through a volume's slices."""

        @lru_cache(maxsize=1)
        def read_maps(sample: int) -> tuple[Array, Array]:
            within = self.source(sample, WITHIN) if self.task.protocol.within_mask else None
            maps = self.task.reader.read(
                self.source(sample, "truth"), self.source(sample, "prediction"), within, sample
            )
            if self.task.protocol.components:
                maps = split_into_components(maps)
            return as_array(maps.truth.values, ""), as_array(maps.predicted.values, "")

        return read_maps

    def _object_map(self, sample: int, pixels: Array, table: str, causes: Rows) -> ObjectMap:
        rows = self.rows_of(table, sample)
        return ObjectMap(pixels, self.tally.tables[table]["id"][rows], causes[rows])

    def _by_threshold(self) -> Sheet:
        curves = self.result.curves
        is_shown = np.isin(curves["threshold"], THRESHOLDS)
        columns = {"IoU": [f"{threshold:.2f}" for threshold in THRESHOLDS]}
        values = {name: curves[f"{name}_by_threshold"][is_shown] for name in SWEPT}
        return Sheet("by IoU threshold", rows_of({**columns, **values}), len(THRESHOLDS))

    def _by_size(self) -> Sheet:
        """In the quartiles of the true areas. Each object goes by its own area."""
        pairs = self._scores.pairs
        true_areas = pairs.truth["area"]
        if not len(true_areas):
            return Sheet("by size", [])
        edges = np.unique(np.percentile(true_areas, [25, 50, 75], method="lower"))
        bands = [f"up to {edge:,}" for edge in edges] + [f"above {edges[-1]:,}"]
        columns: dict[str, object] = {"pixels": bands}
        for noun, metric, objects, causes in (
            ("objects", "recall", pairs.truth, self._causes.truth),
            ("predictions", "precision", pairs.predictions, self._causes.predictions),
        ):
            band = edges.searchsorted(objects["area"])
            counts = np.bincount(band, minlength=len(bands))
            matched = np.bincount(band[causes == MATCHED], minlength=len(bands))
            columns |= {noun: counts, metric: ratios(matched, counts)}
        return Sheet("by size", rows_of(columns), len(bands))

    def _unmatched(self) -> Sheet:
        """Every false negative and false positive, the largest first."""
        pairs = self._scores.pairs
        missed = self._unmatched_of("FN", pairs.truth, self._causes.truth, pairs.true_rows)
        false = self._unmatched_of(
            "FP", pairs.predictions, self._causes.predictions, pairs.predicted_rows
        )
        columns = {name: np.concatenate([missed[name], false[name]]) for name in missed}
        order = np.argsort(-columns["pixels"], kind="stable")
        rows = rows_of({name: column[order] for name, column in columns.items()})
        return Sheet("largest unmatched objects", rows, min(len(rows), 5))

    def _unmatched_of(self, outcome: str, objects: Table, causes: Rows, pair_rows: Rows) -> Table:
        best_iou = np.zeros(len(causes))
        np.maximum.at(best_iou, pair_rows, self._scores.pairs.iou)
        rows = np.flatnonzero(causes != MATCHED)
        return {
            "id": np.array(list(self.tally.ids), object)[objects["sample"][rows]],
            "object": objects["id"][rows].astype(str).astype(object),  # a name, not an amount
            "outcome": np.full(len(rows), outcome, object),
            "cause": np.array(CAUSES, object)[causes[rows]],
            "pixels": objects["area"][rows],
            "best IoU": best_iou[rows],
        }
