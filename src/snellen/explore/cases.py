"""What the explorer filters and counts: matches at one threshold, or suspect labels."""

from typing import NamedTuple

import numpy as np

from snellen.core.arrays import Array, Flags, Floats, Rows
from snellen.core.explain.matches import FN, NONE, OUTCOMES, TP, MatchTable
from snellen.core.explain.suspect_labels import SuspectLabels

SUSPECT = len(OUTCOMES)  # a further outcome
OUTCOME_NAMES = (*OUTCOMES, "suspect")
LOW_SCORE = "low score"
LOW_SCORE_MEANING = "found only by a prediction under the threshold"


class Cases(NamedTuple):
    """Columns. Samples are numbered in id order, in which comparable runs agree."""

    number: Rows  # the row in the MatchTable or, for a suspect, in the SuspectLabels
    sample: Array
    label: Array
    other_label: Array  # of what it was confused with, or NONE
    outcome: Array  # positions in OUTCOME_NAMES
    error: Array  # positions in ``error_names``, or in a suspect's kinds; or NONE
    score: Floats  # a miss has that of the best attempt at it
    area: Floats

    def take(self, places: Rows) -> "Cases":
        columns: list[Array] = [column[places] for column in self]
        return Cases(*columns)

    @property
    def is_error(self) -> Flags:
        """A hit can have an error too, such as a track's switch to another id."""
        return np.asarray(self.error != NONE)


def error_names(table: MatchTable) -> list[str]:
    """The task's own, and the one that a threshold adds."""
    return [*table.errors, LOW_SCORE]


def cases_of(
    table: MatchTable, ranks: Array, threshold: float | None, among: Rows | None = None
) -> Cases:
    """Under the threshold a hit becomes a miss, and any other prediction is dropped.

    Nothing is matched again. Where the highest scores choose first, that would change nothing.
    """
    chosen = slice(None) if among is None else among
    is_low = np.zeros(len(table) if among is None else len(among), bool)
    if threshold is not None:
        is_low = (table.score[chosen] < threshold) & ~table.is_truth[chosen]
    kept = np.flatnonzero(~is_low | (table.outcome[chosen] == TP))
    rows = kept if among is None else among[kept]
    outcome, error, score, area = (
        column[rows] for column in (table.outcome, table.error, table.score, table.area)
    )
    lost = np.flatnonzero(is_low[kept])
    outcome[lost], error[lost] = FN, error_names(table).index(LOW_SCORE)
    area[lost] = table.partner_area[rows[lost]]
    unscored = np.flatnonzero(np.isnan(score))
    score[unscored] = table.partner_score[rows[unscored]]
    label, partner_label = table.label[rows], table.partner_label[rows]
    other_label = np.where(partner_label == label, NONE, partner_label)
    return Cases(rows, ranks[table.sample[rows]], label, other_label, outcome, error, score, area)


def suspect_cases(suspects: SuspectLabels, table: MatchTable, ranks: Array) -> Cases:
    """The likeliest first. A missing label has the class that the model gives it."""
    label = np.where(suspects.label == NONE, suspects.suggested, suspects.label)
    scores = np.append(np.fmax(table.score, table.partner_score), np.nan)  # NONE is the last
    return Cases(
        np.arange(len(label), dtype=np.int64),
        ranks[suspects.sample],
        label,
        np.where(suspects.suggested == label, NONE, suspects.suggested),
        np.full(len(label), SUSPECT, np.int8),
        suspects.kind,
        scores[suspects.row],
        suspects.box[:, 2] * suspects.box[:, 3],
    )
