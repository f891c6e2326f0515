"""Many updates, with or without a result after each: the same numbers, at no growing cost."""

import copy
import gc
import pickle
import sys
import tracemalloc

import numpy as np
import pytest

import snellen
from snellen.core.tallies.growing import GrowingTally
from snellen.core.tally import Tally, one_each
from tests.every_task import ENTRIES, module_of, samples_of

pytestmark = pytest.mark.filterwarnings("ignore::snellen.InputWarning")
PAIRED = [task for task in ENTRIES if task != "generation"]
IDS = {
    "none": None,
    "positions": list(range(14)),
    "shuffled": [3, 1, 0, 2, 9, 13, 4, 5, 7, 6, 8, 12, 11, 10],
    "text": [f"frame {number}" for number in range(14)],
}


def at_once(task, truth, predictions, ids=None, **options):
    evaluator = module_of(task).Evaluator(**options)
    evaluator.update(truth, predictions, ids=ids)
    return evaluator.compute()


def outcome(compute, *arguments, **options):
    try:
        return compute(*arguments, **options).to_dict()
    except snellen.InputError as error:
        return str(error)


@pytest.mark.parametrize("naming", IDS)
@pytest.mark.parametrize("task", PAIRED)
def test_each_result_equals_one_batch_and_outlives_later_updates(task, naming, tmp_path):
    truth, predictions = samples_of(task)
    ids = IDS[naming]
    evaluator = module_of(task).Evaluator()
    results = {}
    for stop in range(2, 15, 2):
        part = slice(stop - 2, stop)
        evaluator.update(truth[part], predictions[part], ids=ids and ids[part])
        results[stop] = evaluator.compute()
    for stop in (4, 8, 14):
        expected = at_once(task, truth[:stop], predictions[:stop], ids and ids[:stop])
        assert results[stop].to_dict() == expected.to_dict()
        assert pickle.loads(pickle.dumps(results[stop])).to_dict() == expected.to_dict()
    results[8].save(tmp_path / "run.snellen")
    loaded = snellen.load(tmp_path / "run.snellen")
    again = loaded.recipe.task().result(loaded.tally)
    assert (again.metrics, again.signature) == (results[8].metrics, results[8].signature)


@pytest.mark.parametrize("task", ["semantic", "overlap"])
@pytest.mark.parametrize("seed", range(12))
def test_later_batches_can_change_what_earlier_labels_mean(task, seed):
    """255 is the foreground until other labels come, and some sets are refused on the way."""
    rng = np.random.default_rng(seed)
    choices = [[0], [0, 255], [0, 255], [0, 255], [0, 255], [0, 1], [0, 1, 2, 255]]
    stages = np.sort(rng.integers(0, len(choices), 9))
    truth, predictions = (
        [rng.choice(choices[stage], (5, 6)).astype(np.uint8) for stage in stages] for _ in range(2)
    )
    ids = list(range(5, 14))
    evaluator = module_of(task).Evaluator()
    for stop in range(1, 10):
        part = slice(stop - 1, stop)
        evaluator.update(truth[part], predictions[part], ids=ids[part])
        expected = outcome(at_once, task, truth[:stop], predictions[:stop], ids[:stop])
        assert outcome(evaluator.compute) == expected


@pytest.mark.parametrize("duplicate", [copy.copy, copy.deepcopy])
def test_a_copy_and_its_original_grow_apart(duplicate):
    truth, predictions = samples_of("semantic")
    evaluator = snellen.semantic.Evaluator()
    for at in range(10):
        evaluator.update([truth[at]], [predictions[at]])
        evaluator.compute()
    other = duplicate(evaluator)
    for each, at in ((evaluator, 10), (other, 11)):
        each.update([truth[at]], [predictions[at]])
        each.compute()
    for each, at in ((evaluator, 10), (other, 11)):
        sides = [*truth[:10], truth[at]], [*predictions[:10], predictions[at]]
        expected = snellen.semantic.evaluate(*sides)
        assert each.compute().to_dict() == expected.to_dict()
        assert np.array_equal(each.compute().tally.digests, expected.tally.digests)


def test_a_growing_tally_is_copied_ever_more_rarely_and_widens_its_types():
    def part(at, dtype):
        rows = one_each({"score": np.array([at + 0.1], dtype)})
        return Tally([at], np.zeros(1, np.uint64), {"rows": rows})

    growing = GrowingTally()
    columns = []
    for at in range(1000):
        growing.add(part(at, np.float32))
        columns.append(growing.whole().tables["rows"]["score"])
    assert len({column.ctypes.data for column in columns}) < 20
    growing.add(part(1000, np.float64))
    assert growing.whole().tables["rows"]["score"].tolist() == [*columns[-1].tolist(), 1000.1]


def peak_bytes(work):
    gc.collect()
    tracemalloc.start()
    try:
        work()
        return tracemalloc.get_traced_memory()[1]
    finally:
        tracemalloc.stop()


def python_calls(work):
    count = 0

    def on_event(*_):
        nonlocal count
        count += 1

    earlier = sys.getprofile()
    sys.setprofile(on_event)
    try:
        work()
    finally:
        sys.setprofile(earlier)
    return count


def test_updates_of_one_sample_do_not_each_keep_a_list_of_classes():
    scores = np.random.default_rng(0).random((1, 1000))
    evaluator = snellen.classification.Evaluator(metrics=["top1", "top5"])
    evaluator.update([0], scores)

    def update_often():
        for label in range(300):
            evaluator.update([label], scores)

    assert peak_bytes(update_often) < 8 << 20  # a list for each update would take 27 MB


def test_a_new_label_costs_the_same_however_many_came_before():
    def calls_for(count):
        evaluator = snellen.classification.Evaluator()

        def loop():
            for label in range(count):
                evaluator.update([label], [label])
            evaluator.compute()

        return python_calls(loop)

    calls_for(2)
    assert calls_for(800) < 4.4 * calls_for(200)


def after_many(task, doublings):
    """One more update and result, for an evaluator that already has many samples."""
    truth, predictions = samples_of(task, 16)
    evaluator = module_of(task).Evaluator(threads=1)
    evaluator.update(truth, predictions)
    for _ in range(doublings):
        evaluator.merge(evaluator)

    def step():
        evaluator.update(truth[:2], predictions[:2])
        evaluator.compute()

    for _ in range(3):
        step()
    return step


@pytest.mark.parametrize("task", PAIRED)
def test_a_result_does_no_python_work_for_each_earlier_sample(task):
    few, many = (python_calls(after_many(task, doublings)) for doublings in (2, 8))
    assert many < few + 2000  # there are 4,000 more samples


@pytest.mark.parametrize("task", ["semantic", "saliency"])
def test_running_sums_do_not_visit_the_earlier_rows(task):
    few, many = (peak_bytes(after_many(task, doublings)) for doublings in (2, 8))
    assert many < few + 4000 * 40  # a few numbers for each sample, whose rows take 800 or more
