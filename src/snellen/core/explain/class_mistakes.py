"""Each sample's mistakes on one class, from a table of matches."""

import numpy as np

from snellen.core.arrays import Rows
from snellen.core.explain.matches import FN, FP, TP, MatchTable


def class_mistakes(table: MatchTable, label: int, sample_count: int) -> tuple[Rows, Rows]:
    """Each sample's false positives and false negatives, at the table's threshold."""
    rows = np.flatnonzero(table.label == label)
    outcomes = table.outcome[rows]
    is_dropped = np.zeros(len(rows), bool)
    if table.threshold is not None:
        is_dropped = table.score[rows] < table.threshold
    false = rows[(outcomes == FP) & ~is_dropped]
    missed = rows[(outcomes == FN) | ((outcomes == TP) & is_dropped)]
    if table.first_truth == 0:  # predictions have no rows, as where each sample has one label
        false = np.flatnonzero((table.outcome == FN) & (table.partner_label == label))
    return (
        np.bincount(table.sample[false], minlength=sample_count),
        np.bincount(table.sample[missed], minlength=sample_count),
    )
