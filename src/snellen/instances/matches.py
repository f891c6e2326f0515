"""The objects of instance maps as a table of matches."""

import numpy as np

from snellen.core.arrays import Array, Floats, Rows
from snellen.core.explain.matches import FN, FP, NONE, TP, MatchSide, MatchTable, Partners
from snellen.core.explain.segment_boxes import MapReader, boxes_in_maps, slices_in_maps
from snellen.core.tally import Table
from snellen.instances.errors import CAUSES, MATCHED, ObjectCauses
from snellen.instances.metrics import InstanceScores


def match_table(
    scores: InstanceScores, causes: ObjectCauses, threshold: float, read_maps: MapReader
) -> MatchTable:
    """An unmatched object's partner is the one with which it has the highest IoU."""
    pairs = scores.pairs
    every_pair = np.arange(len(pairs.iou))
    of_truth = Partners(len(causes.truth))
    of_truth.choose(pairs.true_rows, pairs.predicted_rows, pairs.iou, every_pair)
    of_predictions = Partners(len(causes.predictions))
    for allowed in (every_pair, scores.matches):
        of_predictions.choose(pairs.predicted_rows, pairs.true_rows, pairs.iou, allowed)

    is_hit = causes.predictions == MATCHED
    return MatchTable.of(
        classes=["object"],
        errors=CAUSES,
        truth=_side(pairs.truth, read_maps, is_truth=True),
        predictions=_side(pairs.predictions, read_maps, is_truth=False),
        of_predictions=of_predictions.outcomes(
            np.arange(len(is_hit)),
            np.where(is_hit, TP, FP),
            np.where(is_hit, NONE, causes.predictions),
        ),
        of_truth=of_truth.outcomes(
            np.flatnonzero(causes.truth != MATCHED), np.full(len(causes.truth), FN), causes.truth
        ),
        iou_threshold=threshold,
    )


def _side(objects: Table, read_maps: MapReader, *, is_truth: bool) -> MatchSide:
    def boxes(rows: Rows) -> Floats:
        return boxes_in_maps(read_maps, is_truth, objects["sample"][rows], objects["id"][rows])

    def slices(rows: Rows) -> Rows:
        return slices_in_maps(read_maps, is_truth, objects["sample"][rows], objects["id"][rows])

    def name_of(row: int) -> str:
        return f"object {objects['id'][row]}"

    def export_columns(rows: Rows) -> dict[str, Array]:
        return {"object": objects["id"][rows]}

    labels = np.zeros_like(objects["sample"])
    return MatchSide(
        objects["sample"],
        labels,
        objects["area"],
        None,
        boxes,
        export_columns,
        positions=slices,
        name_of=name_of,
    )
