"""What must hold for every task."""

import copy
import gc
import io
import pickle
import weakref
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest

import snellen
from snellen.core.explain.explainer import Explainer
from snellen.core.task import Task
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


def test_a_spread_is_of_the_scores_whose_mean_is_the_metric(task):
    sides = samples_of(task)
    if task in ("panoptic", "instances", "semantic", "overlap"):
        for side in sides:
            for labels in side[:9]:
                labels[labels == 3] = 0  # so that most samples lack this label
    task_type = module_of(task).Evaluator.task_type
    protocols = [name for name in task_type.named_protocols() if name != "cityscapes"]
    has_spread = task_type.sample_scores is not Task.sample_scores
    for protocol in protocols if has_spread else protocols[:1]:
        result = module_of(task).evaluate(*sides, protocol=protocol)
        scores = result.recipe.task().sample_scores(result.tally)
        assert result.spread.keys() == scores.keys()
        for name, values in scores.items():
            mean = None if np.isnan(values).all() else np.nanmean(values)
            assert mean == pytest.approx(result[name]), (protocol, name)


def test_a_single_sample(task):
    entry, (truth, _) = ENTRIES[task], samples_of(task, 1)
    if task == "generation":
        with pytest.raises(snellen.InputError, match="at least two"):
            module_of(task).evaluate(truth, truth)
        return
    result = module_of(task).evaluate(truth, [entry.perfect(truth[0])]).with_intervals()
    assert {name: result[name] for name in entry.best} == pytest.approx(entry.best, abs=1e-9)
    assert set(result.intervals.values()) == {None}


def test_inputs_are_not_modified(task):
    sides = samples_of(task)
    before = copy.deepcopy(sides)
    result = module_of(task).evaluate(*sides)
    np.testing.assert_equal(sides, before)
    assert outcome(result) == outcome(module_of(task).evaluate(*before))


def arrays_in(value):
    if isinstance(value, np.ndarray):
        return [value]
    if isinstance(value, dict):
        value = list(value.values())
    return [array for item in value for array in arrays_in(item)] if isinstance(value, list) else []


def stacked_if_possible(side):
    """One array, from which a task could take a view, where the samples allow it."""
    is_regular = not isinstance(side[0], dict | list) and len(set(map(np.shape, side))) == 1
    return np.array(side) if is_regular else side


@pytest.mark.parametrize("form", [list, stacked_if_possible])
def test_inputs_are_not_kept(task, form):
    """A loop may fill its buffers again after each batch, and expects its memory to be freed."""
    expected = outcome(module_of(task).evaluate(*samples_of(task)))
    sides = [form(side) for side in samples_of(task)]
    if task in ("overlap", "instances") and form is stacked_if_possible:  # it could be a volume
        sides = [side[:, None].copy() for side in sides]
    evaluator = module_of(task).Evaluator()
    evaluator.update(*sides)
    result = module_of(task).evaluate(*sides)
    references = [weakref.ref(array) for array in arrays_in(sides)]
    for reference in references:
        reference().fill(0)
    for side in sides:
        if isinstance(side, list):
            side.clear()
    del sides, side
    gc.collect()
    assert [reference() for reference in references] == [None] * len(references)
    assert outcome(evaluator.compute()) == expected
    assert outcome(snellen.merge(result)) == expected  # which summarises its tally again


@pytest.mark.parametrize("has_ids", [True, False])
def test_a_restored_state_goes_on_as_the_evaluator_would(task, has_ids):
    torch = pytest.importorskip("torch")
    truth, predictions = samples_of(task)
    ids = [f"sample {at}" for at in range(14, 0, -1)]

    def update(evaluator, rows):
        evaluator.update(truth[rows], predictions[rows], ids=ids[rows] if has_ids else None)
        return evaluator

    whole = update(module_of(task).Evaluator(), slice(14)).compute()
    first = update(update(module_of(task).Evaluator(), slice(3)), slice(3, 8))
    state = first.state_dict()
    assert outcome(update(first, slice(8, 14)).compute()) == outcome(whole)
    checkpoint = io.BytesIO()
    torch.save({"evaluator": state}, checkpoint)
    checkpoint.seek(0)
    carried = torch.load(checkpoint, weights_only=True)["evaluator"]
    assert carried == pickle.loads(pickle.dumps(state)) == state
    restored = update(module_of(task).Evaluator(), slice(10, 14))  # which the state replaces
    restored.load_state_dict(carried)
    rest = slice(6, 14) if has_ids else slice(8, 14)  # a repeated id counts once
    assert outcome(update(restored, rest).compute()) == outcome(whole)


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
    assert status == 0
    assert result.signature in output.splitlines()
    headlines = [metric for metric in result.descriptions.values() if metric.in_class_table]
    headline = (headlines or list(result.descriptions.values()))[0]
    row = f"{result.protocol.name} {result[headline.name]:.4f} {headline.title}"
    assert row.split() in [line.split() for line in output.splitlines()]
