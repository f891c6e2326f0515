"""One run's intervals cover as they claim, and none is given where it would mislead."""

import numpy as np
import pytest
from scipy import stats

import snellen
from benchmarks.interval_coverage import coverage


@pytest.mark.parametrize("samples", [2, 5, 40])
def test_a_plain_mean_gets_students_interval(samples):
    errors = np.random.default_rng(0).normal(size=samples)
    result = snellen.regression.evaluate(np.zeros(samples), errors, metrics="bias")
    low, high = result.with_intervals(4000).intervals["bias"]
    expected = stats.ttest_1samp(errors, 0).confidence_interval()
    assert (low + high) / 2 == pytest.approx(errors.mean())
    assert high - low == pytest.approx(expected.high - expected.low, rel=0.04)


def test_a_calibrated_models_interval_reaches_zero():
    assert coverage("ECE of a calibrated model", trials=30, resamples=200) >= 0.9


def test_samples_that_all_score_alike_get_no_interval():
    result = snellen.classification.evaluate([0, 1] * 5, [0, 1] * 5).with_intervals(50)
    assert (result["top1"], result.intervals["top1"]) == (1, None)
