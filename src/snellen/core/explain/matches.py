"""Every prediction's outcome and every missed object, as flat columns."""

import json
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from types import MappingProxyType
from typing import NamedTuple, Self

import numpy as np

from snellen.core.arrays import Array, Codes, Flags, Floats, Rows

OUTCOMES = ("TP", "FP", "FN", "ignored")
TP, FP, FN, IGNORED = range(len(OUTCOMES))
NONE = -1  # in a column of positions: no error, no partner, or no class
BOX_COLUMNS = ("x", "y", "width", "height")


class MatchSide(NamedTuple):
    """The true objects, or the predictions.

    Shapes are functions of some rows, because a mask's box is known only once it is decoded.
    """

    sample: Array
    label: Array  # positions in the table's ``classes``
    area: Array | None = None
    score: Array | None = None
    boxes: Callable[[Rows], Floats] | None = None  # x, y, width and height, in a drawing's units
    export_columns: Callable[[Rows], dict[str, Array]] | None = None  # what identifies a shape
    credits: Mapping[str, Floats] = MappingProxyType({})  # where a match may earn part of a point
    positions: Callable[[Rows], Array] | None = None  # each one's slice or frame, or NONE
    name_of: Callable[[int], str] | None = None  # what tells a row from others of its class


class SideOutcomes(NamedTuple):
    """What became of some rows of one side. A partner is a row of the other side, or NONE."""

    rows: Rows
    outcome: Array  # positions in OUTCOMES
    error: Array  # positions in the table's ``errors``, or NONE
    partner: Rows
    iou: Floats  # with the partner; NaN without one


@dataclass(frozen=True, eq=False)
class ConfusionCases:
    """The things in the cells of a confusion matrix. A class of NONE is the background."""

    row: Rows  # in the MatchTable
    true: Array
    predicted: Array
    count: Array  # 1 for an object or a sample; a region's pixels


@dataclass(frozen=True, eq=False, repr=False, kw_only=True)
class MatchTable:
    """A row for each scored prediction, and then one for each missed object.

    A row's partner is on the other side: what it matched, or else what explains its error.
    """

    classes: Sequence[str]
    errors: Sequence[str]  # the kinds of error
    meanings: Mapping[str, str]  # of those whose names do not say enough
    truth: MatchSide
    predictions: MatchSide
    iou_threshold: float | None
    threshold: float | None  # on the scores, where a view of the errors needs one by default

    own_row: Rows  # in ``truth`` if ``is_truth``, and otherwise in ``predictions``
    partner_row: Rows
    first_truth: int  # the rows from here on are those of true objects
    outcome: Array
    error: Array
    iou: Floats

    @classmethod
    def of(
        cls,
        *,
        classes: Sequence[str],
        errors: Sequence[str],
        truth: MatchSide,
        predictions: MatchSide,
        of_predictions: SideOutcomes | None,
        of_truth: SideOutcomes,
        iou_threshold: float | None = None,
        threshold: float | None = None,
        meanings: Mapping[str, str] = MappingProxyType({}),
    ) -> Self:
        """Put the rows of both sides in one table."""
        parts = [of_truth] if of_predictions is None else [of_predictions, of_truth]
        both = SideOutcomes(*map(np.concatenate, zip(*parts, strict=True)))
        return cls(
            classes=classes,
            errors=errors,
            meanings=meanings,
            truth=truth,
            predictions=predictions,
            iou_threshold=iou_threshold,
            threshold=threshold,
            own_row=both.rows,
            partner_row=both.partner,
            first_truth=len(both.rows) - len(of_truth.rows),
            outcome=both.outcome.astype(np.int8),
            error=both.error.astype(np.int8),
            iou=both.iou,
        )

    def __len__(self) -> int:
        return len(self.own_row)

    @cached_property
    def is_truth(self) -> Flags:
        """Whether each row is a true object, whose partner is then a prediction."""
        return np.arange(len(self)) >= self.first_truth

    @cached_property
    def sample(self) -> Codes:
        """Each row's position in the tally."""
        return self._own("sample", NONE, np.int32)

    @cached_property
    def label(self) -> Codes:
        """Each row's position in ``classes``."""
        return self._own("label", NONE, np.int32)

    @cached_property
    def area(self) -> Floats:
        """In pixels; NaN where it is unknown."""
        return self._own("area", np.nan, np.float64)

    @cached_property
    def score(self) -> Floats:
        """NaN for a missed object, and for a prediction that has none."""
        return self._own("score", np.nan, np.float64)

    @cached_property
    def partner_label(self) -> Codes:
        """NONE without a partner."""
        return self._partners("label", NONE, np.int32)

    @cached_property
    def partner_area(self) -> Floats:
        """NaN without a partner."""
        return self._partners("area", np.nan, np.float64)

    @cached_property
    def partner_score(self) -> Floats:
        """NaN unless the partner is a prediction with a score."""
        return self._partners("score", np.nan, np.float64)

    def boxes(self, rows: Rows) -> Floats:
        """The upright box around each of some rows' shapes; NaN where it is unknown."""
        return self.boxes_on_sides(self.own_row[rows], rows >= self.first_truth)

    def partner_boxes(self, rows: Rows) -> Floats:
        """The same for their partners."""
        return self.boxes_on_sides(self.partner_row[rows], rows < self.first_truth)

    def position_of(self, row: int) -> int | None:
        """The slice of a volume or the frame of a video that shows a row, for ``View.position``."""
        side = self.truth if row >= self.first_truth else self.predictions
        position = NONE if side.positions is None else int(side.positions(self.own_row[[row]])[0])
        return None if position == NONE else position

    def boxes_on_sides(self, side_rows: Rows, is_truth: Flags) -> Floats:
        """The same for rows of ``truth`` and of ``predictions``, which may be NONE."""
        boxes = np.full((len(side_rows), 4), np.nan)
        for side, is_on_side in ((self.truth, is_truth), (self.predictions, ~is_truth)):
            places = np.flatnonzero(is_on_side & (side_rows != NONE))
            if side.boxes is not None and len(places):
                boxes[places] = side.boxes(side_rows[places])
        return boxes

    def rows_showing(self, objects: Rows, predictions: Rows) -> Rows:
        """For pairs of an object and a prediction, either of which may be NONE: the table's row.

        That is the prediction's. Failing that it is the object's, or that of the hit that found it.
        """
        of_prediction = np.full(len(self.predictions.sample) + 1, NONE, np.int64)
        of_prediction[self.own_row[: self.first_truth]] = np.arange(self.first_truth)
        of_object = np.full(len(self.truth.sample) + 1, NONE, np.int64)
        of_object[self.own_row[self.first_truth :]] = np.arange(self.first_truth, len(self))
        hits = np.flatnonzero(self.outcome[: self.first_truth] == TP)
        of_object[self.partner_row[hits]] = hits
        rows = of_prediction[predictions]
        return np.where(rows == NONE, of_object[objects], rows)

    def _own(self, name: str, missing: float, dtype: type) -> Array:
        return self._gather((self.predictions, self.truth), self.own_row, name, missing, dtype)

    def _partners(self, name: str, missing: float, dtype: type) -> Array:
        return self._gather((self.truth, self.predictions), self.partner_row, name, missing, dtype)

    def _gather(
        self, sides: Sequence[MatchSide], rows: Rows, name: str, missing: float, dtype: type
    ) -> Array:
        """One column, from the first side for the predictions' rows and the second for the rest."""
        parts: list[Array] = []
        for side, side_rows in zip(sides, np.split(rows, [self.first_truth]), strict=True):
            column = getattr(side, name)
            if column is None or not len(column):
                parts.append(np.full(len(side_rows), missing, dtype))
            else:
                values = column.take(side_rows).astype(dtype, copy=False)
                values[side_rows == NONE] = missing
                parts.append(values)
        return np.concatenate(parts)


def labelled_pairs(classes: Sequence[str], truth: MatchSide, predictions: MatchSide) -> MatchTable:
    """For things that each have a true and a predicted class, such as images or pixels."""
    rows = np.arange(len(truth.label), dtype=np.int64)
    is_right = truth.label == predictions.label
    outcomes = SideOutcomes(
        rows,
        np.where(is_right, TP, FN),
        np.where(is_right, NONE, 0),
        rows,
        np.full(len(rows), np.nan),
    )
    return MatchTable.of(
        classes=classes,
        errors=["class"],
        truth=truth,
        predictions=predictions,
        of_predictions=None,
        of_truth=outcomes,
    )


def cases_of_pairs(table: MatchTable) -> ConfusionCases:
    """Each row of ``labelled_pairs`` lies in one cell, and counts as its area if it has one."""
    counts = np.ones(len(table), np.int64) if table.truth.area is None else table.truth.area
    return ConfusionCases(table.own_row, table.label, table.partner_label, counts)


def names_at(names: Sequence[str], positions: Array) -> Array:
    """The position NONE is the last one, where None is put."""
    return np.asarray(np.array([*names, None], object)[positions])


def json_column(values: Sequence[object]) -> Array:
    """Each value as compact JSON, which a cell of a CSV file can hold."""
    encode = json.JSONEncoder(separators=(",", ":")).encode
    return np.array([encode(value) for value in values], object)


def best_pairs(rows: Rows, overlaps: Floats, pairs: Rows) -> Rows:
    """Among some ``pairs``, the first with the highest overlap for each of their ``rows``."""
    highest = np.zeros(rows.max(initial=0) + 1)
    np.maximum.at(highest, rows[pairs], overlaps[pairs])
    pairs = pairs[overlaps[pairs] == highest[rows[pairs]]]
    owners = rows[pairs]
    if (owners[1:] < owners[:-1]).any():
        order = np.argsort(owners, kind="stable")
        pairs, owners = pairs[order], owners[order]
    return np.asarray(pairs[np.diff(owners, prepend=-1) != 0])


class Partners:
    """Each row's partner and their IoU. A later choice replaces an earlier one."""

    def __init__(self, count: int) -> None:
        self.row: Rows = np.full(count, NONE, np.int64)
        self.iou: Floats = np.full(count, np.nan)

    def choose(self, rows: Rows, partners: Rows, overlaps: Floats, pairs: Rows) -> Rows:
        """Give each row the best of its allowed ``pairs``. Returns the rows that got one."""
        best = best_pairs(rows, overlaps, pairs)
        self.row[rows[best]] = partners[best]
        self.iou[rows[best]] = overlaps[best]
        return rows[best]

    def outcomes(self, rows: Rows, outcome: Array, error: Array) -> SideOutcomes:
        """Of some rows, given every row's outcome and error."""
        return SideOutcomes(rows, outcome[rows], error[rows], self.row[rows], self.iou[rows])
