"""One-to-one assignment with the largest total weight: the Hungarian method, on sparse pairs."""

import numpy as np

from snellen.core.arrays import Flags, Floats, Rows, offsets_of
from snellen.matching import assignment_kernel


def best_assignment(rows: Rows, columns: Rows, weights: Floats) -> Flags:
    """Choose the pairs with the largest total weight that share no row and no column.

    Each pair is listed once, and its weight is above 0. Pairs that are not linked by rows or
    columns do not affect each other, so one call can match many images.
    """
    is_chosen = are_uncontested(rows, columns)
    contested = np.flatnonzero(~is_chosen)
    if len(contested):
        if not np.isfinite(weights).all():  # the search might never end
            raise ValueError("The weights of an assignment must be finite.")
        contested = contested[np.argsort(rows[contested], kind="stable")]
        chosen = assignment_kernel.assign_rows(
            offsets_of(np.bincount(rows[contested])),
            columns[contested].astype(np.int64, copy=False),
            weights[contested].astype(np.float64, copy=False),
            int(columns.max()) + 1,
        )
        is_chosen[contested[chosen[chosen >= 0]]] = True
    return is_chosen


def are_uncontested(rows: Rows, columns: Rows) -> Flags:
    """Whether each pair is the only one in its row and in its column."""
    is_alone: Flags = (np.bincount(rows)[rows] == 1) & (np.bincount(columns)[columns] == 1)
    return is_alone
