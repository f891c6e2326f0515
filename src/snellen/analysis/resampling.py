"""The bootstrap: score a run again and again, on resamples of its samples.

Comparisons use the m-out-of-n bootstrap: each resample leaves out a third, and repeats none. For a
mean that has the same variance. But with replacement, a class that few samples have barely varies,
and on long-tailed detection a 95% interval then covered 88% of the time.
"""

import math
from typing import Any, NamedTuple

import numpy as np

from snellen.core import options
from snellen.core.arrays import Floats
from snellen.core.result import Result
from snellen.core.workers import Progress, Workers

Z95 = 1.96
FEW = 30  # samples
Interval = tuple[float, float] | None


class Bootstrap(NamedTuple):
    """Runs of the same samples get the same draws, which pairs them."""

    resamples: int
    seed: int
    workers: Workers
    repeats: bool = True  # whether samples are drawn with replacement

    @classmethod
    def of(
        cls, resamples: Any, seed: Any, threads: Any = None, progress: Progress | None = None
    ) -> "Bootstrap":
        """From a user's options."""
        return cls(
            options.converted(
                "resamples", resamples, lambda n: options.count(options.number(20, 1e6)(n))
            ),
            options.converted("seed", seed, lambda n: options.whole(options.number(0)(n))),
            Workers(threads and options.converted("threads", threads, options.count), progress),
        )

    def draws(self, result: Result) -> "Draws | None":
        """None where resampling is not valid."""
        explainer, count = result.explainer, len(result.tally)
        if why_no_intervals(result):
            return None
        score, ranks, key = explainer.scorer(), result.tally.ranks(), explainer.class_metric
        omitted = max(count // 3, 1)

        def draw(number: int) -> tuple[list[float], Any]:
            rng = np.random.default_rng([self.seed, number])
            drawn = (
                rng.integers(count, size=count)
                if self.repeats
                else rng.permutation(count)[omitted:]
            )
            scores = score(np.bincount(drawn, minlength=count)[ranks])
            return [scores.metrics[name] for name in result.metrics], scores.per_class.get(
                key or "", ()
            )

        metrics, classes = zip(
            *self.workers.map(draw, range(self.resamples), "resampling"), strict=True
        )
        return Draws(
            dict(zip(result.metrics, np.array(metrics, float).T, strict=True)),
            dict(zip(result.per_class, np.array(classes, float).T, strict=False)),
            1.0 if self.repeats else math.sqrt((count - omitted) / omitted),
            count,
            (1 - 1 / count) ** count if self.repeats else omitted / count,
        )

    def method(self, result: Result) -> str:
        """How the intervals were made, or why there are none."""
        noun = result.recipe.task_type.sample_noun
        kind = "resamples" if self.repeats else "paired resamples"
        draws = f"{self.resamples:,} {kind} of whole {noun}s with seed {self.seed}"
        rough = f" With so few {noun}s they are rough, and may be too narrow." * (
            len(result.tally) < FEW
        )
        return why_no_intervals(result) or f"Intervals are 95%, from {draws}.{rough}"


class Draws(NamedTuple):
    """Each resample's value of each metric, and of each class in the metric that judges them."""

    metrics: dict[str, Floats]
    classes: dict[str, Floats]
    scale: float  # from their spread to a standard error
    samples: int
    absence: float  # the chance that a resample lacks a given sample

    def support(self, metric: str) -> int:
        """How many samples define a metric, if so few that some resamples lack them all."""
        undefined = float(np.isnan(self.metrics[metric]).mean())
        return (
            min(round(math.log(undefined, self.absence)), self.samples)
            if undefined
            else self.samples
        )


def why_no_intervals(result: Result) -> str:
    """Empty if there can be some."""
    lone = "One sample gives no interval." if len(result.tally) < 2 else ""
    return result.explainer.why_no_intervals or lone


def standard_error(values: Floats) -> float:
    """Over the resamples in which the value is defined. NaN if any is infinite."""
    known = values[~np.isnan(values)]
    return float(known.std(ddof=1)) if len(known) > 1 and np.isfinite(known).all() else np.nan


def intervals_of(result: Result, draws: Draws | None) -> dict[str, Interval]:
    """Around the estimate. Percentiles would not be: resamples lose rare classes, and drift."""
    intervals: dict[str, Interval] = dict.fromkeys(result.metrics)
    for name, value in result.metrics.items():
        if not draws or value is None or math.isinf(value) or draws.support(name) < 2:
            continue
        if math.isfinite(reach := Z95 * standard_error(draws.metrics[name])):
            low, high = result.descriptions[name].limits
            intervals[name] = max(value - reach, low), min(value + reach, high)
    return intervals
