"""The metrics that only ``metrics=`` brings."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import stats
from sklearn import metrics

import snellen
from snellen import classification, regression

pytestmark = pytest.mark.filterwarnings("ignore::UserWarning:sklearn")
SEEDS = st.integers(0, 2**32)
OF_LABELS = ["MCC", "kappa", "balanced_accuracy", "specificity"]
OF_NUMBERS = ["R2", "pearson", "spearman"]


def of_labels(truth, predicted):
    scorers = metrics.matthews_corrcoef, metrics.cohen_kappa_score, metrics.balanced_accuracy_score
    cells = metrics.multilabel_confusion_matrix(truth, predicted)
    specificity = cells[:, 0, 0] / cells[:, 0].sum(axis=1)
    return [
        *(scorer(truth, predicted) for scorer in scorers),
        specificity[1] if len(cells) == 2 else specificity.mean(),
    ]


@given(SEEDS, st.integers(2, 6))
def test_labels_equal_scikit_learn(seed, classes):
    truth, predicted = np.random.default_rng(seed).integers(0, classes, (2, 60))
    result = classification.evaluate(truth, predicted, metrics=OF_LABELS)
    assert list(result.metrics.values()) == pytest.approx(of_labels(truth, predicted), abs=1e-12)


@given(SEEDS)
def test_multi_label_is_the_mean_of_the_columns(seed):
    truth, predicted = np.random.default_rng(seed).integers(0, 2, (2, 60, 3))
    expected = np.mean(list(map(of_labels, truth.T, predicted.T)), axis=0)
    result = classification.evaluate(truth, predicted, metrics=OF_LABELS)
    assert list(result.metrics.values()) == pytest.approx(expected, abs=1e-12)


@given(SEEDS, st.integers(1, 3))
def test_numbers_equal_scikit_learn_and_scipy(seed, outputs):
    rng = np.random.default_rng(seed)
    truth, predicted = rng.normal(0, 9, (40, outputs)), rng.integers(0, 9, (40, outputs)) / 10
    expected = [metrics.r2_score(truth, predicted)] + [
        np.mean([correlation(*pair)[0] for pair in zip(truth.T, predicted.T, strict=True)])
        for correlation in (stats.pearsonr, stats.spearmanr)
    ]
    result = regression.evaluate(truth, predicted, metrics=OF_NUMBERS)
    assert list(result.metrics.values()) == pytest.approx(expected, abs=1e-12)


def test_what_never_varies_is_undefined_with_a_reason():
    for result in (
        classification.evaluate([1, 1], [1, 1], metrics="MCC,kappa,specificity"),
        regression.evaluate([0.1] * 3, [1, 2, 3], metrics=OF_NUMBERS),
    ):
        assert set(result.metrics.values()) == {None}
        assert all(result.why_undefined[name] for name in result.metrics)


@pytest.mark.parametrize(("task", "names"), [(classification, OF_LABELS), (regression, OF_NUMBERS)])
def test_weights_equal_repeated_rows(task, names):
    truth, predicted, weights = np.random.default_rng(0).integers(0, 4, (3, 50))
    result = task.evaluate(truth, predicted, metrics=names)
    repeated = task.evaluate(truth.repeat(weights), predicted.repeat(weights), metrics=names)
    assert result.explainer.scorer()(weights).metrics == pytest.approx(repeated.metrics)
    assert all(result.with_intervals(50).intervals[name] for name in names)
    perfect = task.evaluate(truth, truth, metrics=names)
    assert {row["verdict"] for row in snellen.compare(result, perfect).differences} == {"better"}
    assert not task.evaluate(truth, predicted).metrics.keys() & names
