"""Each box's outcome under CLEAR, found by matching a sequence again."""

from collections.abc import Iterable, Sequence
from functools import partial
from typing import NamedTuple

import numpy as np

from snellen.core.arrays import Array, Floats, Rows
from snellen.core.explain.matches import (
    BOX_COLUMNS,
    FN,
    FP,
    IGNORED,
    NONE,
    TP,
    MatchSide,
    MatchTable,
    SideOutcomes,
)
from snellen.core.tally import Table
from snellen.tracking.measuring import TrackMatching
from snellen.tracking.screening import MATCH_FLOOR, MATCH_IOU, ScoredBoxes, TrackedBoxes

ERRORS = ("switch", "false", "miss")  # a switch is also a true positive
SWITCH, FALSE, MISS = range(len(ERRORS))

# The true boxes and the predictions. Each has the columns sample, label, frame, id, corners,
# outcome, error, partner (a row of the other side) and iou.
MatchedBoxes = tuple[Table, Table]


class MatchedSequence(NamedTuple):
    """One sequence."""

    boxes: MatchedBoxes
    frames: Rows  # the numbers of those that have a box
    extent: tuple[float, float]  # the width and height that hold every box


def match_again(sample: int, classes: Iterable[ScoredBoxes]) -> MatchedSequence:
    """From the boxes of each class."""
    sides = joined_boxes([_of_class(sample, label, boxes) for label, boxes in enumerate(classes)])
    frames = np.union1d(*(side["frame"] for side in sides))
    width, height = (
        max(float(side["corners"][:, edge].max(initial=1)) for side in sides) for edge in (2, 3)
    )
    return MatchedSequence(sides, frames, (width, height))


def joined_boxes(parts: Sequence[MatchedBoxes]) -> MatchedBoxes:
    """Several classes or sequences."""
    if len(parts) == 1:
        return parts[0]
    truths, predictions = zip(*parts, strict=True)
    return _joined_side(truths, predictions), _joined_side(predictions, truths)


def match_table(boxes: MatchedBoxes, classes: Sequence[str]) -> MatchTable:
    """A row for each prediction, and for each missed box."""
    truth, predictions = boxes
    return MatchTable.of(
        classes=classes,
        errors=ERRORS,
        truth=_match_side(truth, "track"),
        predictions=_match_side(predictions, "id"),
        of_predictions=_outcomes(predictions, np.arange(len(predictions["id"]), dtype=np.int64)),
        of_truth=_outcomes(truth, np.flatnonzero(truth["outcome"] == FN)),
        iou_threshold=MATCH_IOU,
    )


def _of_class(sample: int, label: int, boxes: ScoredBoxes) -> MatchedBoxes:
    matching = TrackMatching(boxes, MATCH_FLOOR)
    chosen = matching.clear_pairs()
    truth = _unmatched(boxes.truth, boxes.frames, FN, MISS)
    scored = _unmatched(boxes.predictions, boxes.frames, FP, FALSE)
    dropped = _unmatched(boxes.dropped, boxes.frames, IGNORED, NONE)
    predictions = {name: np.concatenate([scored[name], dropped[name]]) for name in scored}

    rows = np.flatnonzero(chosen >= 0)
    rows = rows[np.argsort(truth["id"][rows], kind="stable")]  # each track's, in order of frame
    partners = matching.pairs.partners[chosen[rows]]
    errors = np.full(len(rows), NONE)
    is_same_track = np.diff(truth["id"][rows]) == 0
    errors[1:][is_same_track & (np.diff(predictions["id"][partners]) != 0)] = SWITCH
    for side, own, other in ((truth, rows, partners), (predictions, partners, rows)):
        side["outcome"][own], side["error"][own], side["partner"][own] = TP, errors, other
        side["iou"][own] = matching.pairs.overlaps[chosen[rows]]
        side["sample"] = np.full(len(side["id"]), sample, np.int32)
        side["label"] = np.full(len(side["id"]), label, np.int32)
    return truth, predictions


def _unmatched(side: TrackedBoxes, frames: Rows, outcome: int, error: int) -> Table:
    count = len(side.tracks)
    return {
        "frame": frames.repeat(np.diff(side.boxes.offsets)),
        "id": side.track_ids[side.tracks],
        "corners": side.boxes.corners.T[side.boxes.rows],
        "outcome": np.full(count, outcome, np.int8),
        "error": np.full(count, error, np.int8),
        "partner": np.full(count, NONE, np.int64),
        "iou": np.full(count, np.nan),
    }


def _joined_side(parts: Sequence[Table], other_parts: Sequence[Table]) -> Table:
    table = {name: np.concatenate([part[name] for part in parts]) for name in parts[0]}
    other_starts = np.cumsum([0, *(len(part["id"]) for part in other_parts[:-1])])
    shifts = other_starts.repeat([len(part["id"]) for part in parts])
    return table | {"partner": np.where(table["partner"] == NONE, NONE, table["partner"] + shifts)}


def _match_side(side: Table, id_noun: str) -> MatchSide:
    sizes = side["corners"][:, 2:] - side["corners"][:, :2]
    return MatchSide(
        side["sample"],
        side["label"],
        area=sizes.clip(min=0).prod(axis=1),
        boxes=partial(_boxes, side),
        positions=side["frame"].take,
        name_of=lambda row: f"{id_noun} {side['id'][row]}, frame {side['frame'][row]}",
        export_columns=partial(_export_columns, side),
    )


def _outcomes(side: Table, rows: Rows) -> SideOutcomes:
    return SideOutcomes(
        rows, *(side[name][rows] for name in ("outcome", "error", "partner", "iou"))
    )


def _boxes(side: Table, rows: Rows) -> Floats:
    boxes: Floats = side["corners"][rows]
    boxes[:, 2:] -= boxes[:, :2]
    return boxes


def _export_columns(side: Table, rows: Rows) -> dict[str, Array]:
    columns = {"frame": side["frame"][rows], "track": side["id"][rows]}
    return columns | dict(zip(BOX_COLUMNS, _boxes(side, rows).T, strict=True))
