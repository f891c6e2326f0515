"""How the scores behind a mean vary from sample to sample."""

import math
from collections.abc import Mapping
from typing import NamedTuple

import numpy as np

from snellen.core.arrays import Array

SampleValues = Mapping[str, Array]  # by metric, the scores that it averages; NaN is left out


class Spread(NamedTuple):
    """The standard deviation and the median of a metric's defined scores."""

    std: float | None  # over n - 1, so None for one score, and None if a score is infinite
    median: float | None  # None without scores; it is infinite if half of them are
    samples: int  # that have a score


def spreads_of(scores: SampleValues) -> dict[str, Spread]:
    """For each metric."""
    return {name: _spread_of(values) for name, values in scores.items()}


def _spread_of(values: Array) -> Spread:
    """Sorting makes the sums the same however the samples were batched."""
    ordered = np.sort(np.asarray(values, np.float64))
    count = int(np.searchsorted(ordered, np.nan))  # NaN sorts last
    if not count:
        return Spread(None, None, 0)
    ordered = ordered[:count]
    median = float(ordered[(count - 1) // 2]) / 2 + float(ordered[count // 2]) / 2
    largest = max(-float(ordered[0]), float(ordered[-1]))
    if count == 1 or math.isinf(largest):
        return Spread(None, median, count)
    unit = largest or 1.0  # in which the squares cannot overflow
    ordered -= median
    ordered /= unit
    ordered -= ordered.mean()
    variance = float(np.square(ordered, out=ordered).sum()) / (count - 1)
    return Spread(math.sqrt(variance) * unit, median, count)
