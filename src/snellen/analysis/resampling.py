"""The bootstrap: score a run again and again, on resamples of its samples.

This is the m-out-of-n bootstrap: each resample leaves out a third, and repeats none. For a
mean that has the same variance. But with replacement, a class that few samples have barely varies,
and on long-tailed detection a 95% interval then covered 88% of the time.

What is drawn is a unit: a whole group if the samples have groups, and otherwise one sample.
"""

import math
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from snellen.analysis.groups import Groups
from snellen.core import options
from snellen.core.arrays import Floats, Rows
from snellen.core.errors import counted
from snellen.core.parallel.threads import Progress, Workers
from snellen.core.result import Result
from snellen.core.summary import Metric

Z95 = 1.959964
FEW = 30  # units
BIAS_MARGIN = 1.5  # an estimate of bias is lowest where chance has inflated the error most
Interval = tuple[float, float] | None


class Bootstrap(NamedTuple):
    """Runs of the same samples get the same draws, which pairs them."""

    resamples: int
    seed: int
    workers: Workers
    groups: Groups | None = None

    @classmethod
    def of(
        cls,
        resamples: int | str,
        seed: int | str,
        threads: int | None = None,
        progress: Progress | None = None,
        groups: Groups | None = None,
    ) -> "Bootstrap":
        """From a user's options."""
        if threads:
            threads = options.converted("threads", threads, options.count)
        return cls(
            options.converted("resamples", resamples, options.whole_number(20, 1e6)),
            options.converted("seed", seed, options.whole_number(0, 2**53 - 1)),
            Workers(threads, progress),
            groups,
        )

    def draws(self, result: Result) -> "Draws | None":
        """None where resampling is not valid."""
        if self.why_no_intervals(result):
            return None
        ranks = result.tally.ranks()
        unit_of_sample = ranks if self.groups is None else self.groups.codes[ranks]
        units = len(ranks) if self.groups is None else self.groups.total
        omitted = max(units // 3, 1)
        score, at_once = result.explainer.subsets_scorer(), result.explainer.subsets_at_once
        class_metric = result.explainer.class_metric or ""

        def weights_of(number: int) -> Rows:
            kept = np.random.default_rng([self.seed, number]).permutation(units)[omitted:]
            return np.bincount(kept, minlength=units)[unit_of_sample]

        def draw_from(first: int) -> list[tuple[list[float], ArrayLike]]:
            numbers = range(first, min(first + at_once, self.resamples))
            return [
                ([metrics[name] for name in result.metrics], classes.get(class_metric, ()))
                for metrics, classes in score(map(weights_of, numbers))
            ]

        batches = self.workers.map(draw_from, range(0, self.resamples, at_once), "resampling")
        drawn = [each for batch in batches for each in batch]
        by_metric = np.array([metrics for metrics, _ in drawn], float).T
        by_class = np.array([classes for _, classes in drawn], float).T
        return Draws(
            metrics=dict(zip(result.metrics, by_metric, strict=True)),
            classes=dict(zip(result.per_class, by_class, strict=False)),
            scale=math.sqrt((units - omitted) / omitted),
            units=units,
            effective_units=units if self.groups is None else self.groups.effective_total(),
            absence=omitted / units,
        )

    def why_no_intervals(self, result: Result) -> str:
        """Empty if there can be some."""
        if result.explainer.why_no_intervals:
            return result.explainer.why_no_intervals
        if len(result.tally) < 2:
            return "An interval needs more than one sample."
        if self.groups is not None and self.groups.total < 2:
            return (
                f"Grouping by {self.groups.source} gives only one group, and an interval needs"
                " more than one."
            )
        return ""

    def method(self, result: Result, *, paired: bool = False) -> str:
        """How the intervals were made, or why there are none."""
        reason = self.why_no_intervals(result)
        if reason:
            return reason
        noun = result.recipe.task_type.sample_noun
        unit = noun if self.groups is None else "group"
        kind = "paired resamples" if paired else "resamples"
        sentences = [
            f"Intervals are 95%, from {self.resamples:,} {kind} of whole {unit}s with seed"
            f" {self.seed}."
        ]
        units = len(result.tally)
        if self.groups is not None:
            sentences.append(
                f"By {self.groups.source}, the {counted(len(result.tally), noun)} form"
                f" {self.groups.total:,} groups."
            )
            units = round(self.groups.effective_total())
            if units < min(FEW, self.groups.total):
                sentences.append(
                    f"Their sizes differ, so the effective number of groups is {units:,}."
                )
        if units < FEW:
            subject = "they" if self.groups is None else "the intervals"
            sentences.append(f"With so few {unit}s {subject} are rough, and may be too narrow.")
        return " ".join(sentences)


class Draws(NamedTuple):
    """Each resample's value of each metric, and of each class in the metric that judges them."""

    metrics: dict[str, Floats]
    classes: dict[str, Floats]
    scale: float  # from their spread to a standard error
    units: int
    effective_units: float  # fewer, if some groups are much larger than others
    absence: float  # the chance that a resample lacks a given unit

    def support(self, values: Floats) -> int:
        """How many units define a value, if so few that some resamples lack them all."""
        undefined = float(np.isnan(values).mean())
        if not undefined:
            return self.units
        return min(round(math.log(undefined, self.absence)), self.units)

    def degrees_of_freedom(self, support: int) -> float:
        """Of the standard error of a value that so many units define."""
        return max(min(support, self.effective_units) - 1, 1)


def standard_error(values: Floats) -> float:
    """Over the resamples in which the value is defined. NaN if any is infinite."""
    known = values[~np.isnan(values)]
    return float(known.std(ddof=1)) if len(known) > 1 and np.isfinite(known).all() else np.nan


def intervals_of(result: Result, draws: Draws | None) -> dict[str, Interval]:
    """Around the estimate. Percentiles would not be: resamples lose rare classes, and drift."""
    return {
        name: _interval(value, result.descriptions[name], draws) if draws else None
        for name, value in result.metrics.items()
    }


def _interval(value: float | None, metric: Metric, draws: Draws) -> Interval:
    """For a plain mean, this is Student's t interval."""
    values = draws.metrics[metric.name]
    support = draws.support(values)
    if value is None or math.isinf(value) or support < 2:
        return None
    error = draws.scale * standard_error(values)
    # Samples that all score alike do not show how far others might differ.
    if not math.isfinite(error) or error <= 1e-12 * abs(value):
        return None
    reach = _t_quantile(draws.degrees_of_freedom(support)) * error
    bias = _upward_bias(value, values, draws.scale) if metric.better == "lower" else 0.0
    least, most = metric.limits
    low, high = max(value - bias - reach, least), min(value + reach, most)
    is_count = isinstance(value, int)
    return (round(low), round(high)) if is_count else (low, high)


def _upward_bias(value: float, values: Floats, scale: float) -> float:
    """How far noise alone may have raised an error such as ECE, which adds up absolute gaps.

    Such a bias grows with the noise, so it shows in how much larger the resamples' values are.
    """
    known = values[~np.isnan(values)]
    rise = float(known.mean()) - value
    if rise <= 3 * standard_error(known) / math.sqrt(len(known)):  # within the draws' own chance
        return 0.0
    noise_ratio = math.sqrt(1 + 1 / scale**2)  # of a resample to the whole set
    return BIAS_MARGIN * rise / (noise_ratio - 1)


def _t_quantile(freedom: float) -> float:
    """At 97.5%. For many samples, Fisher's series is within 1e-4 and saves importing SciPy."""
    if freedom < FEW:
        from scipy import special

        return float(special.stdtrit(freedom, 0.975))
    z = Z95
    return z + (z**3 + z) / (4 * freedom) + (5 * z**5 + 16 * z**3 + 3 * z) / (96 * freedom**2)
