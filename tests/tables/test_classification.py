import importlib

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from sklearn import metrics

from snellen import InputError
from snellen.classification import Evaluator, evaluate
from snellen.core.parallel.cpu_dispatch import usable_builds

pytestmark = [pytest.mark.kernels, pytest.mark.filterwarnings("ignore::UserWarning:sklearn")]
SEEDS, COUNTS = st.integers(0, 2**32), st.integers(1, 60)


def tied_scores(rng, *shape):
    return (rng.integers(0, rng.choice([4, 1000]), shape) / 1000).astype(rng.choice(["f4", "f8"]))


def plain(value):
    return None if np.isnan(value) else value


def rates(truth, predicted, **options):
    found = {}
    for part, average in (("", "macro"), ("_micro", "micro"), ("_weighted", "weighted")):
        values = metrics.precision_recall_fscore_support(
            truth, predicted, average=average, zero_division=np.nan, **options
        )
        found |= {
            name + part: plain(v)
            for name, v in zip(("precision", "recall", "F1"), values[:3], strict=True)
        }
    return found


def areas(flags, scores):
    pairs = [
        (true, own) for true, own in zip(flags.T, scores.T.astype(float), strict=True) if true.any()
    ]
    curves = [metrics.roc_auc_score(*pair) for pair in pairs if not pair[0].all()]
    precisions = [metrics.average_precision_score(*pair) for pair in pairs]
    return {
        "AUROC": np.mean(curves) if curves else None,
        "AP": np.mean(precisions) if pairs else None,
    }


def assert_agrees(result, expected):
    """With no support among the defined classes, scikit-learn's weighted mean is a plain one."""
    for name, value in expected.items():
        if not (name.endswith("_weighted") and result[name] is None):
            assert result[name] == pytest.approx(value, abs=1e-12), name


@pytest.mark.filterwarnings("ignore:Nearly every prediction")
@given(SEEDS, COUNTS, st.integers(2, 7))
def test_multi_class_equals_scikit_learn(seed, count, classes):
    rng = np.random.default_rng(seed)
    truth, scores = rng.integers(0, classes, count), tied_scores(rng, count, classes)
    result, best = evaluate(truth, scores, top=[1, 2]), scores.argmax(axis=1)
    expected = rates(truth, best, labels=range(classes)) | areas(
        np.eye(classes, dtype=bool)[truth], scores
    )
    top2 = (np.argsort(-scores, kind="stable")[:, :2] == truth[:, None]).any(axis=1).mean()
    assert_agrees(result, expected | {"top1": metrics.accuracy_score(truth, best), "top2": top2})
    assert (
        result.curves["confusion"] == metrics.confusion_matrix(truth, best, labels=range(classes))
    ).all()
    cells = metrics.multilabel_confusion_matrix(truth, best, labels=range(classes)).reshape(-1, 4)
    assert [
        [row[key] for key in ("TN", "FP", "FN", "TP")] for row in result.per_class.values()
    ] == cells.tolist()


@given(SEEDS, COUNTS, st.integers(2, 5))
def test_multi_label_equals_scikit_learn(seed, count, classes):
    rng = np.random.default_rng(seed)
    truth, scores = rng.random((count, classes)) < 0.3, tied_scores(rng, count, classes)
    expected = rates(truth, scores.astype(float) >= 0.002) | areas(truth, scores)
    result = evaluate(truth, scores, threshold=0.002, multi_label=True)
    assert_agrees(result, expected | {"top1": None, "ECE": None})


@given(SEEDS, st.integers(4, 60))
def test_binary_and_its_curves_equal_scikit_learn(seed, count):
    rng = np.random.default_rng(seed)
    truth, scores = np.append(rng.integers(0, 2, count - 2), [0, 1]), tied_scores(rng, count)
    result = evaluate(truth, scores)
    expected = metrics.precision_recall_fscore_support(
        truth, scores >= 0.5, average="binary", zero_division=np.nan
    )
    named = dict(zip(("precision", "recall", "F1"), map(plain, expected[:3]), strict=True))
    assert_agrees(result, named | areas(truth[:, None] > 0, scores[:, None]))
    x, y = ([0, *result.curves[key], 1] for key in ("false_positive_rate", "recall"))
    assert metrics.auc(x, y) == pytest.approx(result["AUROC"])
    precision, _, thresholds = metrics.precision_recall_curve(truth, scores.astype(float))
    assert result.curves["precision"][1::2] == pytest.approx(
        precision[thresholds.searchsorted(result.curves["threshold"][1::2])]
    )


@pytest.mark.parametrize("build", usable_builds("snellen.classification.ranks_vector_kernel"))
@pytest.mark.parametrize("dtype", ["f4", "f8"])
def test_every_build_ranks_ties_by_column_and_sees_nan(build, dtype):
    rng = np.random.default_rng(0)
    scores, truth = rng.integers(0, 9, (300, 77)).astype(dtype), rng.integers(0, 77, 300, np.int32)
    expected = (np.argsort(-scores, kind="stable") == truth[:, None]).argmax(axis=1)
    scores[np.arange(77), np.arange(77)] = rng.choice([np.nan, np.inf, -np.inf], 77)
    expected[:77] = -1
    importlib.import_module(build).rank(scores, truth, ranks := np.empty(300, np.int32))
    assert (ranks == expected).all()


def test_accuracy_stands_beside_its_baseline_and_undefined_has_a_reason():
    result = evaluate([0] * 99 + [1], [0.1] * 100)
    assert [result[name] for name in ("top1", "majority", "recall", "precision")] == [
        0.99,
        0.99,
        0,
        None,
    ]
    assert "99.0%" in result.readings[0] and "no predictions" in result.why_undefined["precision"]


def test_scores_are_kept_only_when_needed():
    truth, scores = [0, 1], np.eye(2)
    assert "scores" not in evaluate(truth, scores, metrics="top1,F1,ECE").tally.tables["rows"]
    assert "scores" in evaluate(truth, scores, metrics="AP").tally.tables["rows"]


def test_every_form_of_input_agrees(tmp_path):
    torch = pytest.importorskip("torch")
    rng, names = np.random.default_rng(0), ["cat", "Dog", "소"]
    truth, scores = rng.integers(0, 3, 40), rng.dirichlet([1] * 3, 40)
    words, frame = np.array(names)[truth], pd.DataFrame(scores, columns=names)
    with_ids = pd.DataFrame({"ID": range(40), "Label": words}), frame.assign(id=range(40))[::-1]
    frame.to_csv(tmp_path / "named.csv", sep=";", decimal=",")
    pd.DataFrame(scores).to_csv(tmp_path / "numbered.csv", index=False)
    pd.Series(truth * 1.0, name="label").to_csv(tmp_path / "floats.csv", index=False)
    forms = [
        (torch.tensor(truth), torch.tensor(scores, requires_grad=True), {}),
        (truth.tolist(), scores.tolist(), {}),
        (pd.Series(words), frame, {}),
        (list(words), scores, {"classes": names}),
        (*with_ids, {}),
        (words, tmp_path / "named.csv", {}),
        (tmp_path / "floats.csv", tmp_path / "numbered.csv", {}),
    ]
    for true, own, options in forms:
        assert evaluate(true, own, **options).metrics == pytest.approx(
            evaluate(truth, scores).metrics
        )


def test_hard_labels_find_their_classes_over_all_batches():
    evaluator = Evaluator()
    evaluator.update([0, 1], [0, 0])
    evaluator.update([2], [3])
    assert evaluator.compute().metrics == evaluate([0, 1, 2], [0, 0, 3]).metrics
    assert list(evaluator.compute().per_class) == ["0", "1", "2", "3"]
    with pytest.raises(InputError, match="kind"):
        evaluator.update([1], [0.5])
    assert evaluator.compute().counts["sample"] == 3


@pytest.mark.parametrize(
    ("truth", "own", "options", "words"),
    [
        ([0, 1], [-2.0, 3.0], {}, "logits"),
        ([0, 1], [[2, 0, 1], [1, 0, 2]], {}, "argsort"),
        (["1", "NaN"], [1, 1], {}, "not a label"),
        ([0, 1], pd.DataFrame({"0": [1, 0], "1": [0, 1], "score": [1, 1]}), {}, "not clear which"),
        ([0, 2], [0.0, 2.0], {}, "positive"),
        (["a", "b"], [0.1, 0.9], {"positive": "c"}, 'no label "c"'),
        ([0.2, 0.9], [0, 1], {}, "truth must be the first argument"),
        ([[0.2, 0.8], [1, 0]], [0, 1], {}, "truth must be the first argument"),
        (["a", None], ["a", "a"], {}, "row 1"),
        (pd.Series([0, 1], [7, 8]), pd.Series([1, 0], [8, 7]), {}, "different orders"),
        ([0, 1], pd.DataFrame({"label": [0, 1], "score": [0.1, 0.9]}), {}, "not clear which"),
        (
            ["a", "b"],
            pd.DataFrame({"label": ["a", "b"], "a": [0.1, 0.9], "b": [0.9, 0.1]}),
            {},
            "not clear which",
        ),
    ],
)
def test_refusals(truth, own, options, words):
    with pytest.raises(InputError, match=words):
        evaluate(truth, own, **options)


def test_a_column_that_may_name_the_rows_is_mentioned():
    result = evaluate(pd.DataFrame({"patient": [4, 5], "label": [0, 1]}), [0.1, 0.9])
    assert '"patient"' in result.inferred[0] and "by position" in result.inferred[1]


def test_class_names_join_names_to_indexes_everywhere():
    names, frame = ["cat", "dog"], pd.DataFrame({"dog": [0.2, 0.9], "cat": [0.8, 0.1]})
    for truth, own, more in (
        (names, [0, 1], {}),
        ([0, 1], frame, {}),
        ([0, 1], [0.1, 0.9], {"positive": "dog"}),
    ):
        result = evaluate(truth, own, classes=names, **more)
        assert result["top1"] == 1 and sorted(result.per_class) == names and "F1" in str(result)
