"""The bootstrap: score a run again and again, on resamples of its samples.

This is the m-out-of-n bootstrap: each resample leaves out a third, and repeats none. For a
mean that has the same variance. But with replacement, a class that few samples have barely varies,
and on long-tailed detection a 95% interval then covered 88% of the time.
"""

import math
from typing import Any, NamedTuple

import numpy as np

from snellen.core import options
from snellen.core.arrays import Floats
from snellen.core.parallel.threads import Progress, Workers
from snellen.core.result import Result
from snellen.core.summary import Metric

Z95 = 1.959964
FEW = 30  # samples
BIAS_MARGIN = 1.5  # an estimate of bias is lowest where chance has inflated the error most
Interval = tuple[float, float] | None


class Bootstrap(NamedTuple):
    """Runs of the same samples get the same draws, which pairs them."""

    resamples: int
    seed: int
    workers: Workers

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
            drawn = rng.permutation(count)[omitted:]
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
            math.sqrt((count - omitted) / omitted),
            count,
            omitted / count,
        )

    def method(self, result: Result, *, paired: bool = False) -> str:
        """How the intervals were made, or why there are none."""
        noun = result.recipe.task_type.sample_noun
        kind = "paired resamples" if paired else "resamples"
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
    return {
        name: _interval(value, result.descriptions[name], draws) if draws else None
        for name, value in result.metrics.items()
    }


def _interval(value: float | None, metric: Metric, draws: Draws) -> Interval:
    """For a plain mean, this is Student's t interval."""
    samples = draws.support(metric.name)
    if value is None or math.isinf(value) or samples < 2:
        return None
    values = draws.metrics[metric.name]
    error = draws.scale * standard_error(values)
    # Samples that all score alike do not show how far others might differ.
    if not math.isfinite(error) or error <= 1e-12 * abs(value):
        return None
    reach = _t_quantile(samples - 1) * error
    bias = _upward_bias(value, values, draws.scale) if metric.better == "lower" else 0.0
    least, most = metric.limits
    return max(value - bias - reach, least), min(value + reach, most)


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


def _t_quantile(freedom: int) -> float:
    """At 97.5%. For many samples, Fisher's series is within 1e-4 and saves importing SciPy."""
    if freedom < FEW:
        from scipy import special

        return float(special.stdtrit(freedom, 0.975))
    z = Z95
    return z + (z**3 + z) / (4 * freedom) + (5 * z**5 + 16 * z**3 + 3 * z) / (96 * freedom**2)
