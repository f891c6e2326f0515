"""What a set means does not depend on its batches, its shards or its slices."""

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

import snellen
from snellen import InputError, regression
from snellen.classification import Evaluator, evaluate


@given(st.integers(0, 2**32), st.integers(1, 5), st.booleans())
def test_one_hot_truth_is_settled_for_the_whole_set(seed, size, is_one_hot):
    rng = np.random.default_rng(seed)
    labels, scores = rng.integers(0, 3, 12), rng.dirichlet([1] * 3, 12)
    truth = np.eye(3, dtype=int)[labels]
    if is_one_hot:
        expected = evaluate(labels, scores)
    else:
        truth[rng.integers(12)] = 1
        expected = evaluate(truth, scores, multi_label=True)
    evaluator = Evaluator()
    for start in range(0, 12, size):
        evaluator.update(truth[start : start + size], scores[start : start + size])
    for result in (evaluator.compute(), evaluate(truth, scores)):
        assert (result.metrics, result.signature) == (expected.metrics, expected.signature)


def test_logits_need_a_threshold_once_the_truth_proves_multi_label():
    evaluator = Evaluator()
    evaluator.update([[1, 0]], [[0.2, -3.0]])
    assert evaluator.compute()["top1"] == 1
    evaluator.update([[1, 1]], [[0.2, 0.9]])
    with pytest.raises(InputError, match="threshold"):
        evaluator.compute()


def test_one_hot_truth_meets_predicted_labels():
    assert evaluate(np.eye(3), [0, 1, 1])["top1"] == 2 / 3


def test_a_stray_prediction_leaves_the_problem_binary():
    result = evaluate([0] * 95 + [1] * 5, [2] + [0] * 98 + [1])
    assert [result[name] for name in ("recall", "precision", "top1")] == [0.2, 1, 0.95]


def test_a_slice_with_two_of_three_classes_is_not_binary():
    result = evaluate([0, 0, 1, 2], [0, 1, 1, 2]).sliced(dict(enumerate("aaab")))
    assert result.tables["slices"][0]["recall"] == 0.75


@pytest.mark.parametrize("kind", ["multi-class", "multi-label", "regression"])
def test_shards_may_order_numbered_columns_differently(kind):
    rng = np.random.default_rng(0)
    scores = pd.DataFrame(rng.dirichlet([1, 1], 20))
    truth = pd.DataFrame(rng.integers(0, 2, (20, 2)))
    score = regression.evaluate if kind == "regression" else evaluate
    first, second = truth[:10], truth[10:][[1, 0]]
    if kind == "multi-class":
        truth, first, second = truth[0], truth[0][:10], truth[0][10:]
    merged = snellen.merge(score(first, scores[:10]), score(second, scores[10:][[1, 0]]))
    whole = score(truth, scores)
    assert (merged.metrics, merged.per_class) == (whole.metrics, whole.per_class)


def test_shards_with_other_numbered_columns_are_refused():
    shards = (evaluate(pair, pd.DataFrame(np.eye(2), columns=pair)) for pair in ([0, 1], [1, 2]))
    with pytest.raises(InputError, match="one label in one part"):
        snellen.merge(*shards)


@pytest.mark.parametrize("predictions", [["cat", "cat", "cat", "dog"], np.eye(2)[[0, 0, 0, 1]]])
def test_a_class_list_that_changes_the_numbers_changes_the_signature(predictions):
    truth = ["cat", "cat", "dog", "dog"]
    one, other = (evaluate(truth, predictions, classes=c) for c in (["cat", "dog"], ["dog", "cat"]))
    assert one["recall"] != other["recall"] and one.signature != other.signature


def test_names_against_indexes_need_the_class_list():
    with pytest.raises(InputError, match="--classes"):
        evaluate(["cat", "dog"], [0, 1])
    assert evaluate(["cat", "dog"], [0, 1], classes=["cat", "dog"])["top1"] == 1


def test_ranking_metrics_take_logits_and_show_no_counts_at_a_threshold():
    result = evaluate([0, 1, 1], [-2.0, 0.1, 3.0], metrics=["AUROC"])
    assert result["AUROC"] == 1 and result.per_class["1"] == {"support": 2, "AUROC": 1}


def test_masked_logits_rank_last():
    logits = np.array([[1, -np.inf, 0], [2, -np.inf, 1], [-np.inf, 0, 3]])
    masked, low = (evaluate([0, 1, 2], each, top=[1, 2]) for each in (logits, logits.clip(-99)))
    assert masked.metrics == low.metrics
    assert evaluate([0, 1], [-np.inf, 1.0], threshold=0)["AUROC"] == 1
    for row, words in (([-np.inf] * 2, "every score"), ([np.inf, 0], "not a finite")):
        with pytest.raises(InputError, match=words):
            evaluate([0], [row])


def test_a_bfloat16_softmax_has_a_calibration_error():
    torch = pytest.importorskip("torch")
    rng = np.random.default_rng(0)
    truth, logits = rng.integers(0, 10, 500), torch.tensor(rng.normal(0, 3, (500, 10)))
    exact = logits.softmax(1)
    expected = evaluate(truth, exact)["ECE"]
    assert evaluate(truth, logits.bfloat16().softmax(1))["ECE"] == pytest.approx(
        expected, abs=0.005
    )
    assert evaluate(truth, exact * 1.003)["ECE"] is None
