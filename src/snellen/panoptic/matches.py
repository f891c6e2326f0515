"""Panoptic segments as a table of matches."""

import numpy as np

from snellen.core.arrays import Array, Floats, Rows
from snellen.core.explain.matches import (
    FN,
    FP,
    IGNORED,
    NONE,
    TP,
    MatchSide,
    MatchTable,
    Partners,
)
from snellen.core.explain.segment_boxes import MapReader, boxes_in_maps
from snellen.core.summary import class_titles
from snellen.core.tally import Table, Tally
from snellen.panoptic import studies
from snellen.panoptic.measuring import VALUES
from snellen.panoptic.segments import ID_BITS
from snellen.panoptic.summarising import PanopticScores
from snellen.panoptic.task import CITYSCAPES

# The first three are those of ``studies.CAUSES``, whose last is one of the other two.
ERRORS = ("class", "near miss", "poor outline", "missed", "invented")
MISSED, INVENTED = ERRORS.index("missed"), ERRORS.index("invented")


def match_table(tally: Tally, scoring: PanopticScores, read_maps: MapReader) -> MatchTable:
    """A flawed segment's partner overlaps it most among those that show its flaw."""
    segments, outcome, threshold = scoring.segments, scoring.outcome, scoring.protocol.iou
    true_pairs = segments.true_rows, segments.predicted_rows, segments.iou
    predicted_pairs = segments.predicted_rows, segments.true_rows, segments.iou
    of_truth, of_predictions = Partners(len(outcome.is_missed)), Partners(len(outcome.is_false))
    for is_fitting in reversed(studies.pairs_by_cause(segments, outcome, threshold)):
        of_truth.choose(*true_pairs, np.flatnonzero(is_fitting))
        of_predictions.choose(*predicted_pairs, np.flatnonzero(is_fitting))
    hits = of_predictions.choose(*predicted_pairs, outcome.matched)

    true_errors, causes = studies.causes_of(segments, outcome, threshold)
    predicted_errors = np.where(causes == MISSED, INVENTED, causes)
    predicted_outcomes = np.where(outcome.is_false, FP, IGNORED)
    predicted_outcomes[hits] = TP
    return MatchTable.of(
        classes=class_titles(scoring.names),
        errors=ERRORS,
        truth=_side(tally, segments.truth, segments.true_classes, read_maps, is_truth=True),
        predictions=_side(
            tally, segments.predictions, segments.predicted_classes, read_maps, is_truth=False
        ),
        of_predictions=of_predictions.outcomes(
            np.arange(len(causes)), predicted_outcomes, predicted_errors
        ),
        of_truth=of_truth.outcomes(
            np.flatnonzero(outcome.is_missed), np.full(len(true_errors), FN), true_errors
        ),
        iou_threshold=threshold,
    )


def _side(
    tally: Tally, segments: Table, classes: Rows, read_maps: MapReader, *, is_truth: bool
) -> MatchSide:
    samples = segments["sample"]
    numbers = np.arange(len(samples)) - samples.searchsorted(samples) + 1

    def boxes(rows: Rows) -> Floats:
        return boxes_in_maps(read_maps, is_truth, samples[rows], numbers[rows])

    def export_columns(rows: Rows) -> dict[str, Array]:
        return {"segment": _segment_ids(tally, segments, is_truth)[rows]}

    return MatchSide(samples, classes, segments["area"], None, boxes, export_columns)


def _segment_ids(tally: Tally, segments: Table, is_truth: bool) -> Rows:
    """Each segment's value in its map. Of a class and an instance, it is the instance."""
    samples, values = segments["sample"], tally.tables[VALUES]
    starts = samples.searchsorted(values["sample"])
    counts = samples.searchsorted(values["sample"], "right") - starts
    is_listed = (values["segment"] > 0) & (values["segment"] <= counts)
    listed = np.flatnonzero(is_listed & (values["is_truth"] == is_truth))
    ids = np.full(len(samples), NONE, np.int64)
    ids[starts[listed] + values["segment"][listed] - 1] = values["value"][listed]

    images = tally.tables["images"]
    is_cityscapes_id = (ids // 1000 == segments["label"]) | (ids == segments["label"])
    is_single = images["is_plain"][samples] | (is_cityscapes_id & _has_cityscapes_classes(tally))
    ids = np.where(images["is_coloured"][samples], ids & ID_BITS, ids)
    return np.where(is_single | images["is_coloured"][samples], ids, _instances(ids, segments))


def _has_cityscapes_classes(tally: Tally) -> bool:
    return tally.classes == CITYSCAPES.names


def _instances(packed: Rows, segments: Table) -> Rows:
    """``packed_values`` puts the instance above the class, which takes 8, 16 or 32 bits."""
    raised = packed - segments["label"]
    bits = np.select([raised % 2**32 == 0, raised % 2**16 == 0], [32, 16], 8)
    return np.asarray((raised >> bits) % (1 << bits))
