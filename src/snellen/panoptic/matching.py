"""Match a whole tally's segments at any threshold, and count the outcome by class."""

from typing import NamedTuple

import numpy as np

from snellen.core.arrays import Flags, Floats, Rows
from snellen.core.summary import ratios
from snellen.core.tally import Table, Tally
from snellen.geometry.labels import totals


class Outcome(NamedTuple):
    """What became of each pair and segment."""

    matched: Rows  # pairs
    missed: Flags  # objects
    false: Flags  # guesses


class Counts(NamedTuple):
    """For each class."""

    tp: Rows
    fp: Rows
    fn: Rows
    iou: Floats

    def qualities(self, alpha: float) -> dict[str, Floats]:
        """Undefined for a class with nothing to count. SQ is 0 for one without a match."""
        weight = self.tp + alpha * self.fp + alpha * self.fn
        return {
            "PQ": ratios(self.iou, weight),
            "SQ": ratios(self.iou, np.where(weight > 0, np.maximum(self.tp, 1), 0)),
            "RQ": ratios(self.tp, weight),
        }


class Segmentation:
    """All the segments of a tally, with pairs that point at their rows."""

    def __init__(self, tally: Tally, classes: Rows) -> None:
        self.objects, self.guesses, pairs = (
            tally.tables[n] for n in ("objects", "guesses", "pairs")
        )
        self.object = pairs["object"] + self.objects["sample"].searchsorted(pairs["sample"])
        self.guess = pairs["guess"] + self.guesses["sample"].searchsorted(pairs["sample"])
        self.iou: Floats = pairs["iou"]
        self.size = len(classes)
        self.true_class = classes.searchsorted(self.objects["label"])
        self.own_class = classes.searchsorted(self.guesses["label"])
        self.alike = self.true_class[self.object] == self.own_class[self.guess]

    def outcome(self, threshold: float) -> Outcome:
        """Above 0.5 no two pairs compete."""
        matched = np.flatnonzero(self.alike & (self.iou > threshold))
        if threshold < 0.5:
            matched = matched[
                heaviest(self.object[matched], self.guess[matched], self.iou[matched])
            ]
        missed, false = (
            ~self.objects["crowd"],
            self.guesses["excused"] / self.guesses["area"] <= threshold,
        )
        missed[self.object[matched]] = false[self.guess[matched]] = False
        return Outcome(matched, missed, false)

    def counts(
        self, outcome: Outcome, low: float = -1, high: float = np.inf, weights: Rows | None = None
    ) -> Counts:
        """Of the segments with areas from ``low`` to ``high``. A match goes by its true area."""
        true, own = (
            self.times(table, weights) * ((table["area"] >= low) & (table["area"] <= high))
            for table in (self.objects, self.guesses)
        )
        found = self.object[outcome.matched]
        return Counts(
            totals(self.true_class[found], true[found], self.size),
            totals(self.own_class, own * outcome.false, self.size),
            totals(self.true_class, true * outcome.missed, self.size),
            np.bincount(
                self.true_class[found], true[found] * self.iou[outcome.matched], self.size
            ).astype(np.float64),
        )

    @staticmethod
    def times(table: Table, weights: Rows | None) -> Rows:
        """How many times each row counts, given the images' weights."""
        return (
            np.ones(len(table["sample"]), np.int64) if weights is None else weights[table["sample"]]
        )


def heaviest(rows: Rows, columns: Rows, weights: Floats) -> Flags:
    """The edges of the matching with the largest total weight."""
    chosen: Flags = (np.bincount(rows)[rows] == 1) & (np.bincount(columns)[columns] == 1)
    if len(edges := np.flatnonzero(~chosen)):
        from scipy import sparse
        from scipy.optimize import linear_sum_assignment

        # Given 64-bit indexes, SciPy 1.11 finds wrong components and raises nothing.
        left, right = np.array([rows[edges], columns[edges] + rows.max() + 1], np.int32)
        graph = sparse.coo_array((weights[edges], (left, right)), shape=[right.max() + 1] * 2)
        groups = sparse.csgraph.connected_components(graph, directed=False)[1][left]
        order = np.argsort(groups, kind="stable")
        for part in np.split(edges[order], np.flatnonzero(np.diff(groups[order])) + 1):
            i, j = (np.unique(side[part], return_inverse=True)[1] for side in (rows, columns))
            table = np.zeros((i.max() + 1, j.max() + 1))
            table[i, j] = weights[part]
            table[linear_sum_assignment(table, maximize=True)] = -1
            chosen[part] = table[i, j] < 0
    return chosen
