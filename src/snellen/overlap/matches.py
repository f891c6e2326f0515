"""The pixels of each case and label as a table of matches."""

from collections.abc import Sequence

import numpy as np

from snellen.core.arrays import Array, Rows
from snellen.core.explain.matches import FN, FP, NONE, TP, MatchSide, MatchTable, SideOutcomes
from snellen.overlap.summarising import Cases

ERRORS = ("added", "missed")
ADDED, MISSED = range(len(ERRORS))


def match_table(cases: Cases, titles: Sequence[str]) -> MatchTable:
    """Up to three rows for each label of a case: its shared, added and missed pixels."""
    shared = cases.rows["shared"]
    truth = _side(cases, shared, cases.rows["true"] - shared)
    predicted = _side(cases, shared, cases.rows["predicted"] - shared)
    hits = np.count_nonzero(shared)
    predicted_rows = np.arange(len(predicted.sample), dtype=np.int64)
    missed_rows = np.arange(hits, len(truth.sample), dtype=np.int64)
    return MatchTable.of(
        classes=titles,
        errors=ERRORS,
        truth=truth,
        predictions=predicted,
        of_predictions=_outcomes(predicted_rows, predicted_rows < hits, FP, ADDED),
        of_truth=_outcomes(missed_rows, missed_rows < hits, FN, MISSED),
    )


def _side(cases: Cases, shared: Array, unshared: Array) -> MatchSide:
    """The shared pixels come first, so that they have the same rows on both sides."""
    pixels = np.array([shared, unshared])
    parts, rows = np.nonzero(pixels)
    return MatchSide(cases.rows["sample"][rows], cases.column[rows], pixels[parts, rows])


def _outcomes(rows: Rows, is_shared: Array, outcome: int, error: int) -> SideOutcomes:
    return SideOutcomes(
        rows,
        np.where(is_shared, TP, outcome),
        np.where(is_shared, NONE, error),
        np.where(is_shared, rows, NONE),
        np.full(len(rows), np.nan),
    )
