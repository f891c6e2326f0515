"""Classified samples as a table of matches."""

import numpy as np

from snellen.classification.outcomes import ClassOutcomes
from snellen.core.arrays import Array
from snellen.core.explain.matches import (
    FN,
    FP,
    NONE,
    TP,
    MatchSide,
    MatchTable,
    SideOutcomes,
    labelled_pairs,
)

LABEL_ERRORS = ("invented", "missed")


def match_table(outcomes: ClassOutcomes) -> MatchTable | None:
    """A row for each sample or, if it may have several labels, for each true or predicted one.

    It is None for a run that kept only the true class's rank.
    """
    if outcomes.true is None:
        return _of_several_labels(outcomes)
    if outcomes.predicted is None:
        return None
    samples, scores = outcomes.rows["sample"], outcomes.confidence
    return labelled_pairs(
        outcomes.titles,
        MatchSide(samples, outcomes.true, score=scores),
        MatchSide(samples, outcomes.predicted, score=scores),
    )


def _of_several_labels(outcomes: ClassOutcomes) -> MatchTable:
    is_true, is_marked = outcomes.rows["true"], outcomes.rows["marked"]
    scores = outcomes.rows.get("scores")

    def side(is_listed: Array) -> MatchSide:
        samples, labels = np.nonzero(is_listed)
        return MatchSide(samples, labels, score=None if scores is None else scores[is_listed])

    truth, predictions = side(is_true), side(is_marked)
    is_hit = is_true[is_marked]
    partners = np.full(len(is_hit), NONE, np.int64)
    partners[is_hit] = np.flatnonzero(is_marked[is_true])
    missed = np.flatnonzero(~is_marked[is_true])
    return MatchTable.of(
        classes=outcomes.titles,
        errors=LABEL_ERRORS,
        truth=truth,
        predictions=predictions,
        of_predictions=SideOutcomes(
            np.arange(len(is_hit)),
            np.where(is_hit, TP, FP),
            np.where(is_hit, NONE, LABEL_ERRORS.index("invented")),
            partners,
            np.full(len(is_hit), np.nan),
        ),
        of_truth=SideOutcomes(
            missed,
            np.full(len(missed), FN),
            np.full(len(missed), LABEL_ERRORS.index("missed")),
            np.full(len(missed), NONE),
            np.full(len(missed), np.nan),
        ),
    )
