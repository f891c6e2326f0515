"""Whether scores mean what they say."""

from typing import NamedTuple

import numpy as np

from snellen.core.arrays import Array, Floats, Rows, weighed
from snellen.core.summary import Sheet, ratios, rows_of

BINS = 15
EDGES = np.arange(BINS + 1) / BINS
SLACK = 1e-3  # by which probabilities may stray


class Calibration(NamedTuple):
    """Rows by rising score, so that their first order moves no digit. Bins close on the right."""

    rows: Rows
    bins: Rows
    scores: Floats
    right: Array

    @classmethod
    def of(cls, scores: Floats, right: Array) -> "Calibration | None":
        """None unless the scores are probabilities."""
        if not len(scores) or scores.min() < -SLACK or scores.max() > 1 + SLACK:
            return None
        order = np.argsort(scores)
        scores = scores[order]
        return cls(order, EDGES[1:-1].searchsorted(scores), scores, right[order])

    def sums(self, weights: Rows | None = None) -> list[Array]:
        """Each bin's rows, summed scores and right outcomes."""
        weights = None if weights is None else weights[self.rows]
        return [
            np.bincount(self.bins, weights, BINS),
            np.bincount(self.bins, weighed(self.scores, weights), BINS),
            np.bincount(self.bins, weighed(self.right, weights), BINS),
        ]

    def error(self, weights: Rows | None = None) -> float:
        """ECE."""
        counts, scores, right = self.sums(weights)
        return float(abs(right - scores).sum() / counts.sum())

    def sheet(self) -> Sheet:
        """A row for each bin."""
        counts, scores, right = self.sums()
        means = {"confidence": ratios(scores, counts), "right": ratios(right, counts)}
        return Sheet("calibration", rows_of({"up to": EDGES[1:], "count": counts, **means}))
