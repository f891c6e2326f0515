"""What must hold for every task."""

import copy
import pickle
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest

import snellen
from snellen.core.explain.explainer import Explainer
from snellen.tasks import TASKS
from tests.every_task import ENTRIES, module_of, samples_of

pytestmark = [
    pytest.mark.kernels,
    pytest.mark.filterwarnings("ignore::snellen.InputWarning"),
    pytest.mark.parametrize("task", TASKS),  # so a task without an entry fails
]


def outcome(result):
    return result.metrics, result.per_class, result.signature


def fed(task, sides, batches, **options):
    evaluator = module_of(task).Evaluator(**options)
    for rows in batches:
        evaluator.update(*([side[row] for row in rows] for side in sides), ids=rows)
    return evaluator


def test_order_batching_threads_and_merging_change_nothing(task):
    sides, order = samples_of(task), np.random.default_rng(1).permutation(14).tolist()
    whole = outcome(module_of(task).evaluate(*sides))
    assert outcome(module_of(task).evaluate(*sides, threads=1)) == whole
    assert (
        outcome(fed(task, sides, [order[:1], order[1:9], [], order[9:]], threads=3).compute())
        == whole
    )
    assert (
        outcome(fed(task, sides, [order[:8]]).merge(fed(task, sides, [order[6:]])).compute())
        == whole
    )
    shards = [fed(task, sides, [rows]).compute() for rows in (order[:8], order[6:])]
    assert outcome(snellen.merge(*shards)) == whole
    halves = [
        module_of(task).evaluate(*(side[rows] for side in sides))
        for rows in (slice(5), slice(5, 14))
    ]
    assert outcome(snellen.merge(*halves)) == whole
    with ThreadPoolExecutor(2) as executor:
        assert outcome(module_of(task).evaluate(*sides, executor=executor)) == whole


def test_saving_and_loading_change_nothing(task, tmp_path):
    result = module_of(task).evaluate(*samples_of(task)).with_intervals(20)
    result.save(tmp_path / "a.run")
    for loaded in (
        snellen.load(tmp_path / "a.run"),
        pickle.loads(pickle.dumps(result.explained())),
    ):
        assert (outcome(loaded), loaded.protocol) == (outcome(result), result.protocol)
        assert str(loaded.explained()) == str(result.explained())
        assert loaded.explained().to_dict() == result.explained().to_dict()
        np.testing.assert_equal(loaded.curves, result.curves)
    assert outcome(snellen.merge(tmp_path / "a.run")) == outcome(result)


def test_perfect_and_empty_predictions(task, tmp_path):
    entry, (truth, _) = ENTRIES[task], samples_of(task)
    runs = {}
    for predict, expected in ((entry.empty, entry.nothing), (entry.perfect, entry.best)):
        runs[len(runs)] = result = module_of(task).evaluate(truth, list(map(predict, truth)))
        for name, value in expected.items():
            assert result[name] == (
                pytest.approx(value, abs=1e-9) if isinstance(value, int) else value
            )
    headline = next(iter(runs[0].descriptions.values()))
    assert headline.gain(runs[0][headline.name], runs[1][headline.name]) > 0
    snellen.write_report(runs, tmp_path / "r.html", resamples=20)
    assert runs[0].signature in (tmp_path / "r.html").read_text()


def test_a_single_sample(task):
    entry, (truth, _) = ENTRIES[task], samples_of(task, 1)
    if task == "generation":
        with pytest.raises(snellen.InputError, match="at least two"):
            module_of(task).evaluate(truth, truth)
        return
    result = module_of(task).evaluate(truth, [entry.perfect(truth[0])]).with_intervals()
    assert {name: result[name] for name in entry.best} == pytest.approx(entry.best, abs=1e-9)
    assert set(result.intervals.values()) == {None}


def test_inputs_are_not_modified_or_kept(task):
    sides = samples_of(task)
    before = copy.deepcopy(sides)
    result = module_of(task).evaluate(*sides)
    np.testing.assert_equal(sides, before)
    assert outcome(result) == outcome(module_of(task).evaluate(*before))


def test_a_weight_is_the_same_as_repeating_a_sample(task):
    result = module_of(task).evaluate(*samples_of(task))
    if result.explainer.why_no_intervals:
        assert set(result.with_intervals().intervals.values()) == {None}
        return
    for seed in range(4):
        weights = np.bincount(np.random.default_rng(seed).integers(14, size=14), minlength=14)
        assert_weights_repeat(result, weights)


def assert_weights_repeat(result, weights):
    quick, plain = result.explainer.scorer()(weights), Explainer.scorer(result.explainer)(weights)
    assert quick.metrics == pytest.approx(plain.metrics, abs=1e-9, nan_ok=True)
    if key := result.explainer.class_metric:
        assert quick.per_class[key] == pytest.approx(plain.per_class[key], abs=1e-9, nan_ok=True)


def test_a_slice_scores_as_its_samples_do_alone(task):
    truth, predictions = samples_of(task)
    rows = (
        module_of(task)
        .evaluate(truth, predictions)
        .sliced({at: "odd" if at % 2 else "even" for at in range(14)})
    )
    even, odd = rows.tables["slices"]
    alone = module_of(task).evaluate(truth[1::2], predictions[1::2])
    assert (even["value"], odd["value"]) == ("even", "odd")
    assert {name: odd[name] for name in alone.metrics} == pytest.approx(alone.metrics)


def test_the_demo_and_its_exports(task, command, tmp_path):
    demo = module_of(task).Evaluator.task_type.write_demo(str(tmp_path))
    files = ["--sample-csv", tmp_path / "s.csv", "--save", tmp_path / "a.run"]
    status, output, _ = command(
        task, demo.truth, demo.predictions, "--explain", "--interval", "--resamples", 20, *files
    )
    assert (
        status == 0
        and "worst" in output
        and (tmp_path / "s.csv").read_text("utf-8-sig").startswith('"id"')
    )
    result = snellen.load(tmp_path / "a.run")
    assert result.plot().axes and result.signature in result._repr_html_()
    status, output, _ = command(task, demo.truth, demo.predictions, "--protocol", "all")
    assert f"{next(iter(result.metrics.values())):.4f}" in output or task in (
        "classification",
        "regression",
    )
