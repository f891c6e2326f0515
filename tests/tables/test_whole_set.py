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


def test_ties_do_not_depend_on_the_order_of_numbered_columns():
    scores = pd.DataFrame([[0.5, 0.5], [0.5, 0.5], [0.1, 0.9]])
    assert evaluate([0, 0, 1], scores[[1, 0]])["top1"] == evaluate([0, 0, 1], scores)["top1"] == 1


@pytest.mark.parametrize("kind", ["multi-class", "multi-label", "one-hot shard", "regression"])
def test_shards_may_order_named_columns_differently(kind, tmp_path):
    rng = np.random.default_rng(0)
    names, others = ["cat", "dog", "owl"], ["dog", "owl", "cat"]
    scores = pd.DataFrame(rng.dirichlet([1] * 3, 40), columns=names)
    truth = pd.DataFrame(rng.integers(0, 2, (40, 3)), columns=names)
    if kind == "one-hot shard":
        truth[20:] = np.eye(3, dtype=int)[rng.integers(0, 3, 20)]
    first, second = truth[:20], truth[20:][others]
    if kind == "multi-class":
        truth = rng.choice(names, 40)
        first, second = truth[:20], truth[20:]
    score = regression.evaluate if kind == "regression" else evaluate
    whole = score(truth, scores)
    score(second, scores[20:][others]).save(tmp_path / "second.snellen")
    result = snellen.merge(score(first, scores[:20]), tmp_path / "second.snellen")
    assert result.metrics == pytest.approx(whole.metrics)
    assert (result.per_class, result.signature) == (whole.per_class, whole.signature)


def test_a_one_hot_shard_of_logits_needs_a_threshold_among_multi_label_ones():
    shards = evaluate([[1, 0]], [[0.2, -3.0]]), evaluate([[1, 1]], [[0.2, 0.9]])
    with pytest.raises(InputError, match="threshold"):
        snellen.merge(*shards)


def test_two_of_three_named_classes_are_not_binary():
    truth, predictions = ["cat"] * 2 + ["dog"] * 4, ["cat", "fox"] + ["dog"] * 4
    assert evaluate(truth, predictions, classes=["cat", "dog", "fox"])["recall"] == 0.75


@pytest.mark.parametrize(
    ("truth", "predictions", "words"),
    [
        ([0, 1] * 10, [0, 255] * 10, "positive label is 1"),
        ([1, 2, 3] * 5, np.eye(4)[[0, 1, 2] * 5], "count from 1"),
    ],
)
def test_labels_that_are_numbered_in_two_ways_are_refused(truth, predictions, words):
    with pytest.raises(InputError, match=words):
        evaluate(truth, predictions)


def test_a_class_that_is_never_true_may_be_the_first():
    assert evaluate([1, 2, 3] * 5, np.eye(4)[[1, 2, 3] * 5])["top1"] == 1


@pytest.mark.parametrize("title", ["time_ms", "margin", "gap"])
def test_a_column_beside_logits_is_not_taken_for_a_class(title):
    logits = np.random.default_rng(0).normal(0, 2, (30, 3))
    truth, table = ["cat", "dog"] * 15, pd.DataFrame(logits, columns=["cat", "dog", "fox"])
    assert "fox" in evaluate(truth, table).per_class
    with pytest.raises(InputError, match="--prediction-column cat,dog "):
        evaluate(truth, table.drop(columns="fox").assign(**{title: abs(logits[:, 2]) + 1}))


def test_a_label_and_its_confidence_are_not_offered_as_two_classes():
    table = pd.DataFrame({"class": [0, 1, 0], "prob": [0.9, 0.8, 0.7]})
    with pytest.raises(InputError, match="--prediction-column class --score-column prob"):
        evaluate([0, 1, 0], table)
    assert evaluate([0, 1, 0], table, prediction_column="class", score_column="prob")["top1"] == 1


def test_shards_with_other_numbered_columns_are_refused():
    shards = (evaluate(pair, pd.DataFrame(np.eye(2), columns=pair)) for pair in ([0, 1], [1, 2]))
    with pytest.raises(InputError, match="different labels in different batches"):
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
