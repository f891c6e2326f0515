"""R², and Pearson's and Spearman's correlation, of one output. Samples may have weights."""

from functools import cached_property

import numpy as np

from snellen.core.arrays import Array, Floats, Rows
from snellen.core.tallies.sums import steady_sum

FURTHER = ("R2", "pearson", "spearman")


class Fit:
    """How well predictions follow the truth. NaN is undefined."""

    def __init__(self, truth: Floats, errors: Floats, predicted: Floats | None) -> None:
        self._truth, self._errors, self._predicted = truth, errors, predicted

    def score(self, name: str, weights: Rows) -> float:
        """``weights`` says how many times each sample counts."""
        if name == "R2":
            spread = _sum(_centred(self._truth, weights) ** 2, weights)
            return 1 - _sum(self._errors**2, weights) / spread if spread else np.nan
        if name == "spearman":
            true, predicted = (_ranks(levels, weights) for levels in self._levels)
            return _pearson(true, predicted, weights)
        assert self._predicted is not None
        return _pearson(self._truth, self._predicted, weights)

    @cached_property
    def _levels(self) -> list[Array]:
        """Each value's position among the distinct ones, so that resampling need not sort."""
        assert self._predicted is not None
        return [np.unique(side, return_inverse=True)[1] for side in (self._truth, self._predicted)]


def _sum(values: Floats, weights: Rows) -> float:
    return float(steady_sum((values * weights)[None])[0])


def _centred(values: Floats, weights: Rows) -> Floats:
    """Exactly 0 for a constant, whose computed mean could be off in the last digit."""
    shifted: Floats = values - values[weights > 0].min()
    return shifted - _sum(shifted, weights) / int(weights.sum())


def _ranks(levels: Array, weights: Rows) -> Floats:
    """Equal values share the mean of their ranks."""
    counts = np.bincount(levels, weights)
    return np.asarray(counts.cumsum() - counts / 2)[levels]


def _pearson(first: Floats, second: Floats, weights: Rows) -> float:
    first, second = _centred(first, weights), _centred(second, weights)
    spread = _sum(first**2, weights) ** 0.5 * _sum(second**2, weights) ** 0.5
    return float(np.clip(_sum(first * second, weights) / spread, -1, 1)) if spread else np.nan
