"""Regions of text as a table of matches."""

from typing import NamedTuple

import numpy as np

from snellen.core.arrays import Array, Flags, Floats, Rows, offsets_of
from snellen.core.explain.matches import (
    BOX_COLUMNS,
    FN,
    FP,
    IGNORED,
    NONE,
    TP,
    MatchSide,
    MatchTable,
    Partners,
    json_column,
)
from snellen.core.tally import Tally
from snellen.geometry.polygons import Polygons
from snellen.geometry.polygons_kernel import extents
from snellen.text.matching import RegionOverlaps, by_iou
from snellen.text.regions import SIDES, RegionProtocol

ERRORS = ("misread", "location", "duplicate", "background", "miss")
MISREAD, LOCATION, DUPLICATE, BACKGROUND, MISS = range(len(ERRORS))
MATCHING_IOU = 0.5
LEAST_IOU = 0.1  # for a prediction to count as an attempt at a word


class _Regions(NamedTuple):
    """One side's outlines as they were given, and without crossings as they were measured."""

    given: Polygons
    measured: Polygons

    @classmethod
    def of(cls, tally: Tally, side: str) -> "_Regions":
        points = tally.tables[f"{side} points"]["point"]
        given = Polygons(points, offsets_of(tally.tables[side]["points"]))
        return cls(given, given.even_odd()[0])


def match_table(tally: Tally, protocol: RegionProtocol) -> MatchTable:
    """A misread word is both a false prediction and a missed word, and each is the other's partner.

    DetEval gives part of a point for split and merged words, so its rows also have their credit.
    """
    truth, predictions = (tally.tables[side] for side in SIDES)
    true_regions, predicted_regions = (_Regions.of(tally, side) for side in SIDES)
    overlaps = RegionOverlaps.of(
        true_regions.measured,
        truth["sample"],
        predicted_regions.measured,
        predictions["sample"],
        len(tally),
    )
    unions = overlaps.true_areas + overlaps.predicted_areas - overlaps.shared
    iou = np.divide(overlaps.shared, unions, out=np.zeros(len(unions)), where=unions > 0)
    is_word = truth["counts"][overlaps.truth]
    is_counted = predictions["counts"][overlaps.predicted]
    is_attempt = is_word & is_counted & (iou > LEAST_IOU)
    credited = _credited_pairs(tally, protocol, overlaps)

    of_truth, true_pairs = Partners(len(truth["text"])), (overlaps.truth, overlaps.predicted, iou)
    true_errors = np.full(len(truth["text"]), MISS)
    true_errors[of_truth.choose(*true_pairs, np.flatnonzero(is_attempt))] = LOCATION
    true_errors[of_truth.choose(*true_pairs, credited)] = MISREAD

    of_predictions = Partners(len(predictions["text"]))
    errors = np.full(len(predictions["text"]), BACKGROUND)
    is_duplicate = is_attempt & (iou > MATCHING_IOU) & (truth["found"][overlaps.truth] > 0)
    for error, fitting in (
        (NONE, np.flatnonzero(~is_word & ~is_counted)),
        (LOCATION, np.flatnonzero(is_attempt)),
        (DUPLICATE, np.flatnonzero(is_duplicate)),
        (MISREAD, credited),
    ):
        errors[of_predictions.choose(overlaps.predicted, overlaps.truth, iou, fitting)] = error
    outcomes = np.select([~predictions["counts"], predictions["right"] > 0], [IGNORED, TP], FP)
    errors[outcomes != FP] = NONE

    predicted_side = _side(tally, "predictions", predicted_regions)
    if protocol.matching == "deteval":
        found = np.flatnonzero(truth["right"] > 0)
        recalled = np.bincount(of_truth.row[found], truth["right"][found], len(errors))
        credits = {"precision_credit": predictions["right"], "recall_credit": recalled}
        predicted_side = predicted_side._replace(credits=credits)
    missed = np.flatnonzero(truth["counts"] & (truth["right"] == 0))
    return MatchTable.of(
        classes=["text"],
        errors=ERRORS,
        truth=_side(tally, "truth", true_regions),
        predictions=predicted_side,
        of_predictions=of_predictions.outcomes(np.arange(len(errors)), outcomes, errors),
        of_truth=of_truth.outcomes(missed, np.full(len(true_errors), FN), true_errors),
        iou_threshold=MATCHING_IOU if protocol.matching == "iou" else None,
    )


def _credited_pairs(tally: Tally, protocol: RegionProtocol, overlaps: RegionOverlaps) -> Rows:
    """The tally keeps each region's credit, but not the region with which it earned that."""
    truth, predictions = (tally.tables[side] for side in SIDES)
    prediction_count = len(predictions["text"])
    is_credited: Flags
    if protocol.matching == "iou":
        taken = np.full(len(truth["text"]), NONE)
        for true, predicted in by_iou(overlaps, ~truth["counts"], prediction_count).pairs:
            taken[true] = predicted
        is_credited = taken[overlaps.truth] == overlaps.predicted
    else:
        is_found = truth["found"][overlaps.truth] > 0
        is_credited = is_found & (predictions["found"][overlaps.predicted] > 0)
    return np.flatnonzero(is_credited)


def _side(tally: Tally, side: str, regions: _Regions) -> MatchSide:
    table = tally.tables[side]
    areas, boxes = extents(*regions.measured)

    def boxes_of(rows: Rows) -> Floats:
        return np.asarray(boxes[rows])

    def export_columns(rows: Rows) -> dict[str, Array]:
        outlines = [regions.given.outline(row).tolist() for row in rows.tolist()]
        columns = dict(zip(BOX_COLUMNS, boxes[rows].T, strict=True))
        return columns | {"points": json_column(outlines), "text": table["text"][rows]}

    def name_of(row: int) -> str:
        return str(table["text"][row])

    labels = np.zeros_like(table["sample"])
    return MatchSide(
        table["sample"], labels, areas, None, boxes_of, export_columns, name_of=name_of
    )
