"""Whether ``--interval`` covers as it claims: python -m benchmarks.interval_coverage"""

import warnings
from functools import partial

import numpy as np

import snellen
from benchmarks.comparison_coverage import classifiers


def regressor(rng, samples):
    return snellen.regression.evaluate(np.zeros(samples), rng.normal(size=samples), metrics="MAE")


def overconfident_classifier(rng, gap):
    scores = rng.uniform(0.5, 1, 500)
    return snellen.classification.evaluate(rng.random(500) < scores - gap, scores, metrics="ECE")


def long_tailed_classifier(rng):
    return next(classifiers(rng, [1], tail=1.5))


# A function that scores a new test set, and the true value. None is the mean of all trials.
SETTINGS = {
    "MAE of 5 samples": (partial(regressor, samples=5), np.sqrt(2 / np.pi)),
    "MAE of 50 samples": (partial(regressor, samples=50), np.sqrt(2 / np.pi)),
    "F1 of long-tailed classes": (long_tailed_classifier, None),
    "ECE of a calibrated model": (partial(overconfident_classifier, gap=0), 0),
    "ECE of an overconfident model": (partial(overconfident_classifier, gap=0.15), 0.15),
}


def coverage(setting, trials, resamples):
    """The share of the trials whose interval holds the true value."""
    score, true_value = SETTINGS[setting]
    rows = []
    for seed in range(trials):
        result = score(np.random.default_rng(seed)).with_intervals(resamples, seed, threads=1)
        (name,) = result.metrics
        rows.append([result[name], *result.intervals[name]])
    values, lows, highs = np.array(rows).T
    if true_value is None:
        true_value = values.mean()
    return ((lows <= true_value) & (true_value <= highs)).mean()


if __name__ == "__main__":
    warnings.simplefilter("ignore", snellen.InputWarning)
    for name in SETTINGS:
        print(f"{name}: {coverage(name, trials=300, resamples=200):.1%}", flush=True)
