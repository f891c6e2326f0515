"""Detection's matches as a table, with each shape and its partner."""

from collections.abc import Sequence
from functools import partial

import numpy as np

from snellen.core.arrays import Array, Flags, Floats, Rows
from snellen.core.explain.matches import (
    BOX_COLUMNS,
    FN,
    FP,
    IGNORED,
    NONE,
    TP,
    ConfusionCases,
    MatchSide,
    MatchTable,
    Partners,
    SideOutcomes,
    json_column,
)
from snellen.core.tally import Tally
from snellen.detection.diagnostics.box_format_checks import hold_fractions
from snellen.detection.diagnostics.tide import (
    BOTH,
    DUPLICATE,
    KINDS,
    MEANINGS,
    MISS,
    Confusions,
    DetectionErrors,
)
from snellen.detection.shape_tables import shapes_in
from snellen.matching.conversion import NOMINAL_SIDE
from snellen.matching.shapes import MaskShapes, PoseShapes, RotatedShapes, Shapes


def match_table(
    errors: DetectionErrors, titles: Sequence[str], shown: Flags, threshold: float
) -> MatchTable:
    """The rows of the ``shown`` classes. Their partners may be of any class."""
    return MatchTable.of(
        classes=titles,
        errors=KINDS,
        meanings=MEANINGS,
        truth=side_of(errors, "objects"),
        predictions=side_of(errors, "predictions"),
        of_predictions=_predicted_outcomes(errors, shown),
        of_truth=_missed_outcomes(errors, shown),
        iou_threshold=errors.iou,
        threshold=threshold,
    )


def confusion_cases(table: MatchTable, confusions: Confusions) -> ConfusionCases:
    """Give each confusion the table's row of its prediction or, failing that, of its object."""
    row = table.rows_showing(confusions.object_rows, confusions.prediction_rows)
    kept = np.flatnonzero(row != NONE)
    true, predicted = (
        np.where(labels[kept] == len(table.classes), NONE, labels[kept])
        for labels in (confusions.true, confusions.predicted)
    )
    return ConfusionCases(row[kept], true, predicted, np.ones(len(kept), np.int64))


def side_of(errors: DetectionErrors, side: str) -> MatchSide:
    """The tally's ``objects`` or ``predictions``."""
    tally, rules = errors.tally, errors.protocol.shape_rules
    table = tally.tables[side]
    in_pixels = tally.tables["images"]["in_pixels"]
    area = table["area"]
    if not in_pixels.all():
        area = np.where(in_pixels[table["sample"]], area, np.nan)
    shapes = shapes_in(tally, side, rules)
    return MatchSide(
        table["sample"],
        errors.true_labels if side == "objects" else errors.labels,
        area,
        table.get("score"),
        partial(_tight_boxes, shapes),
        partial(_export_columns, tally, side, shapes),
    )


def _partners_of_predictions(errors: DetectionErrors) -> Partners:
    """What each one took or, if it is false, the object that shows its error."""
    kinds, targets, _ = errors.diagnosis
    rows, truths, _ = errors.pairs
    is_found_alike = errors.found[truths] & (errors.labels[rows] == errors.true_labels[truths])
    shows_error = (
        (truths == targets[rows])
        | ((kinds[rows] == DUPLICATE) & is_found_alike)
        | (kinds[rows] == BOTH)
    )
    partners = Partners(len(kinds))
    partners.choose(*errors.pairs, np.flatnonzero(errors.false[rows] & shows_error))

    # Of the predictions within one of Open Images' groups, only the first matches it.
    close = errors.pairs_of_one_class
    is_ignored = ~(errors.true | errors.false)
    partners.choose(*close, np.flatnonzero(is_ignored[close.prediction]))
    matched = errors.matched
    partners.row[matched.prediction] = matched.truth
    partners.iou[matched.prediction] = matched.overlap
    return partners


def _predicted_outcomes(errors: DetectionErrors, shown: Flags) -> SideOutcomes:
    outcome = np.full(len(errors.true), IGNORED, np.int8)
    outcome[errors.true] = TP
    outcome[errors.false] = FP
    error = np.where(errors.false, errors.diagnosis.kinds, np.int8(NONE))
    rows = np.flatnonzero(errors.within_cap & shown[errors.labels])
    return _partners_of_predictions(errors).outcomes(rows, outcome, error)


def _missed_outcomes(errors: DetectionErrors, shown: Flags) -> SideOutcomes:
    """A missed object takes the error of the best attempt at it, if there was one."""
    kinds, targets, attempts = errors.diagnosis
    best_attempt = np.full(len(errors.counted), NONE, np.int64)
    best_attempt[targets[attempts]] = attempts
    rows, truths, overlaps = errors.pairs
    partners = Partners(len(errors.counted))
    partners.choose(truths, rows, overlaps, np.flatnonzero(best_attempt[truths] == rows))
    error = np.full(len(errors.counted), MISS, np.int8)
    error[targets[attempts]] = kinds[attempts]
    rows = np.flatnonzero(errors.counted & ~errors.found & shown[errors.true_labels])
    return partners.outcomes(rows, np.full(len(error), FN, np.int8), error)


def _tight_boxes(shapes: Shapes, rows: Rows) -> Floats:
    """The box that a tally keeps of a mask has the image's full height."""
    if not isinstance(shapes, MaskShapes):
        return shapes.boxes.take(rows, axis=0)
    masks = shapes.masks.take(rows)
    parts = [masks.take(block).runs().boxes() for block in masks.blocks()]
    return np.concatenate([np.empty((0, 4)), *parts])


def _export_columns(tally: Tally, side: str, shapes: Shapes, rows: Rows) -> dict[str, Array]:
    """The box, and any other shape as the JSON that a COCO file would hold."""
    scales = box_scales(tally)[tally.tables[side]["sample"][rows], None]
    columns = dict(zip(BOX_COLUMNS, (_tight_boxes(shapes, rows) / scales).T, strict=True))
    match shapes.take(rows):
        case MaskShapes(masks=masks):
            spans = zip(masks.starts.tolist(), masks.stops.tolist(), strict=True)
            texts = (str(masks.text.data[start:stop], "ascii") for start, stop in spans)
            sizes = masks.sizes.tolist()
            values = [{"size": s, "counts": t} for s, t in zip(sizes, texts, strict=True)]
            columns["mask"] = json_column(values)
        case RotatedShapes(corners=corners):
            columns["corners"] = json_column((corners.reshape(-1, 8) / scales).tolist())
        case PoseShapes(points=points):
            flat = points.reshape(len(rows), 3 * points.shape[1])
            columns["keypoints"] = json_column(flat.tolist())
    return columns


def box_scales(tally: Tally) -> Floats:
    """For each image: fractions of an unknown size may have been matched at a nominal one."""
    is_fraction = ~tally.tables["images"]["in_pixels"]
    objects = tally.tables["objects"]
    is_nominal = not hold_fractions(objects["box"])
    return np.where(is_fraction & is_nominal, NOMINAL_SIDE, 1.0)
