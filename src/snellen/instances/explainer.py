"""Resampling, tables, plots and drawings of merged, split, missed and invented objects."""

from functools import cached_property, partial

import numpy as np

from snellen.core.arrays import Array, Rows, as_array
from snellen.core.explain.explainer import Explainer, SampleScores, Scorer
from snellen.core.explain.plot_data import (
    Drawing,
    Panel,
    Plot,
    Series,
    histogram,
    layer_of,
    picture_panel,
    thinned,
)
from snellen.core.summary import Sheet, ratios, rows_of
from snellen.core.tally import Table
from snellen.formats.label_maps.within import WITHIN
from snellen.instances.errors import CAUSES, MATCHED, ObjectCauses, causes_of
from snellen.instances.matching import ObjectPairs
from snellen.instances.measuring import PREDICTED_OBJECTS, TRUE_OBJECTS, split_into_components
from snellen.instances.metrics import THRESHOLDS, InstanceScores
from snellen.instances.task import InstanceSegmentation

ROLES = ("class", "near", "ignored", "missed", "false", "right")  # by the numbers of the causes
LEGEND = {"right": "matched"} | dict(zip(ROLES, CAUSES, strict=False))
SWEPT = ("accuracy", "precision", "recall", "RQ", "PQ", "SQ")  # a terminal shows the first
BORDER = (255, 255, 255, 255)


class InstancesExplainer(Explainer[InstanceSegmentation]):
    """An image is judged by its own value of the first metric."""

    @cached_property
    def _scores(self) -> InstanceScores:
        return InstanceScores(ObjectPairs(self.tally), self.task.protocol)

    @cached_property
    def _causes(self) -> ObjectCauses:
        return causes_of(self._scores.pairs, self._scores.matches)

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
            Plot("bars", "Why objects are unmatched", "FN and FP", "", [causes]),
            histogram("IoU of the matches", "IoU", "objects", curves["matched_iou"]),
            Plot("points", "Objects in each image", "true", "predicted", [counts]),
        ]

    def drawing(self, sample: int) -> Drawing:
        """Of a volume, the plane across its shortest axis with the most unmatched voxels."""
        within = self.source(sample, WITHIN) if self.task.protocol.within_mask else None
        maps = self.task.reader.read(
            self.source(sample, "truth"), self.source(sample, "prediction"), within, sample
        )
        if self.task.protocol.components:
            maps = split_into_components(maps)
        truth, predicted = as_array(maps.truth.values, ""), as_array(maps.predicted.values, "")
        causes_in_truth = partial(self._causes_in, TRUE_OBJECTS, self._causes.truth, sample)
        causes_in_prediction = partial(
            self._causes_in, PREDICTED_OBJECTS, self._causes.predictions, sample
        )
        place = ""
        if truth.ndim == 3:
            axis = int(np.argmin(truth.shape))
            truth, predicted = np.moveaxis(truth, axis, 0), np.moveaxis(predicted, axis, 0)
            errors = [
                _count_unmatched(causes_in_truth(thinned(true_plane)))
                + _count_unmatched(causes_in_prediction(thinned(predicted_plane)))
                for true_plane, predicted_plane in zip(truth, predicted, strict=True)
            ]
            plane = int(np.argmax(errors))
            truth, predicted, place = truth[plane], predicted[plane], f", plane {plane}"
        truth, predicted = thinned(truth), thinned(predicted)
        panels = [
            _panel(f"truth{place}", truth, causes_in_truth(truth)),
            _panel(f"prediction{place}", predicted, causes_in_prediction(predicted)),
        ]
        return Drawing(panels, LEGEND)

    def _causes_in(self, table: str, causes: Rows, sample: int, ids: Array) -> Rows:
        """The cause of each pixel's object, or -1 where there is none."""
        objects = self.tally.tables[table]
        rows = slice(*objects["sample"].searchsorted(np.array([sample, sample + 1], np.int32)))
        known_ids = np.concatenate([[0], objects["id"][rows]])
        known_causes = np.concatenate([[-1], causes[rows]])
        positions = known_ids.searchsorted(ids).clip(max=len(known_ids) - 1)
        return np.where(known_ids[positions] == ids, known_causes[positions], -1)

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


def _count_unmatched(causes: Rows) -> int:
    return int(np.count_nonzero((causes >= 0) & (causes != MATCHED)))


def _panel(title: str, ids: Array, causes: Rows) -> Panel:
    """Objects in the colours of their causes, with a line wherever two of them touch."""
    layer = layer_of(ids.shape, *((role, causes == cause) for cause, role in enumerate(ROLES)))
    is_object = causes >= 0
    layer[1:][is_object[1:] & is_object[:-1] & (ids[1:] != ids[:-1])] = BORDER
    layer[:, 1:][is_object[:, 1:] & is_object[:, :-1] & (ids[:, 1:] != ids[:, :-1])] = BORDER
    return picture_panel(title, layer)
