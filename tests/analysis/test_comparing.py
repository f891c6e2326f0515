import json

import numpy as np
import pytest
from scipy import stats

import snellen
from benchmarks import comparison_coverage
from snellen import InputError, classification, regression
from tests.analysis.match_counts import CHECKS, assert_counts_equal_the_metrics
from tests.detection.generated import random_coco
from tests.detection.reference import evaluate
from tests.test_every_task import assert_weights_repeat

pytestmark = pytest.mark.filterwarnings("ignore::snellen.InputWarning")


def test_for_a_mean_it_is_the_paired_t_test():
    errors = np.random.default_rng(0).uniform(1, 2, (2, 12)) + np.array([[0], [0.2]])
    runs = [regression.evaluate(np.zeros(12), each) for each in errors]
    row, expected = (
        snellen.compare(*runs, resamples=4000).differences[0],
        stats.ttest_rel(errors[1], errors[0]),
    )
    assert row["interval"] == pytest.approx(tuple(expected.confidence_interval()), abs=0.01)
    assert row["p"] == pytest.approx(expected.pvalue, rel=0.15)


def test_draws_follow_the_seed_and_the_ids_but_not_the_order_or_the_threads():
    truth, old, new = (
        dict(enumerate(each)) for each in np.random.default_rng(0).normal(size=(3, 30))
    )
    baseline, run = regression.evaluate(truth, old), regression.evaluate(truth, new)
    turned = regression.evaluate(dict(reversed(truth.items())), new)
    first, second, third = (
        snellen.compare(baseline, each, resamples=50, **options).differences[0]["interval"]
        for each, options in ((run, {"threads": 1}), (turned, {}), (run, {"seed": 1}))
    )
    assert first == pytest.approx(second, abs=1e-12) and first != pytest.approx(third)


def test_intervals_cover_and_equal_models_are_rarely_called_different():
    """A short run of ``benchmarks/comparison_coverage.py``, with long-tailed classes."""
    found = comparison_coverage.simulate(
        comparison_coverage.SETTINGS["long-tailed classification"], trials=120, resamples=60
    )
    assert (
        0.88 <= found["covered"] <= 1
        and found["false alarms"] <= 0.1
        and found["classes named"] <= 0.05
    )


def test_a_changed_truth_and_other_settings_are_named():
    truth, results = random_coco(0)
    baseline = evaluate(truth, results)
    with pytest.raises(InputError, match="max_detections: 1,10,100 against 5"):
        snellen.compare(baseline, evaluate(truth, results, max_detections=5))
    with pytest.raises(InputError, match="protocol: coco against voc12"):
        snellen.compare(baseline, evaluate(truth, results, protocol="voc12"))
    truth["annotations"][0]["bbox"] = [1, 2, 3, 4]
    truth["images"].append({"id": 5000, "width": 9, "height": 9})
    image = truth["annotations"][0]["image_id"]
    with pytest.raises(
        InputError, match=f"only run 2 has 5000\n  truth: it differs in 1 image: {image}\n"
    ):
        snellen.compare(baseline, evaluate(truth, results))


def test_fid_needs_equal_counts_and_has_no_interval():
    real, one, other = np.random.default_rng(0).normal(size=(3, 40, 3))
    runs = [snellen.generation.evaluate(real, each) for each in (one, other, other[1:])]
    comparison = snellen.compare(*runs[:2])
    assert comparison.differences[0]["interval"] is None and "not valid" in str(comparison)
    with pytest.raises(InputError, match="generated: 40 against 39"):
        snellen.compare(runs[0], runs[2])


def test_a_class_that_got_worse_while_the_mean_rose(command, tmp_path):
    rng = np.random.default_rng(0)
    truth = np.append(rng.integers(0, 8, 4000), 8)
    for name, rates in (("old", [0.9] + [0.6] * 7 + [1]), ("new", [0.5] + [0.8] * 7 + [0])):
        own = np.where(rng.random(4001) < np.array(rates)[truth], truth, rng.integers(0, 8, 4001))
        classification.evaluate(truth, own, metrics="F1_weighted,F1").save(tmp_path / name)
    found = json.loads(
        command("compare", tmp_path / "old", tmp_path / "new", "--json", "--resamples", 200)[1]
    )
    assert [row["class"] for row in found["worse_classes"]] == [
        "0"
    ]  # one sample of 8 proves nothing
    assert {"run", "metric", "difference", "interval", "p"} <= found["differences"][0].keys()
    assert [row["change"] for row in found["changed_samples"]] == ["worse"] * 5 + ["better"] * 5


def test_intervals_stay_in_range_and_around_the_estimate(public_data):
    near_one = classification.evaluate([0, 1] * 20, [0, 1] * 19 + [0, 0]).with_intervals()
    assert near_one.intervals["top1"][1] == 1
    folder = public_data / "detection" / "lvis-val-100"
    arguments = json.loads((folder / "cases.json").read_text())[0]["args"]
    result = snellen.detection.evaluate(
        *(folder / name for name in arguments[1:3]), protocol="lvis"
    ).with_intervals(100)
    assert sum(result.intervals["AP"]) / 2 == pytest.approx(result["AP"])


@pytest.mark.kernels
def test_weights_repeat_samples_under_every_protocol_of_the_public_cases(
    public_data, command, tmp_path, monkeypatch
):
    seen = set()
    for file in sorted(public_data.glob("*/*/cases.json")):
        monkeypatch.chdir(file.parent)
        for case in json.loads(file.read_text()):
            kind = case["args"][0], *(each for each in case["args"][3:] if not each[0].isdigit())
            if kind in seen or case.keys() & {"refuse", "needs"} or kind[0] == "generation":
                continue
            status, _, message = command(*case["args"], "--save", tmp_path / "run")
            assert "would be overwritten" not in message
            if status:  # the test of the reference cases answers for those
                continue
            seen.add(kind)
            result = snellen.load(tmp_path / "run")
            assert_weights_repeat(result, np.ones(len(result.tally), np.int64))
            # A repeated image would interleave equal scores, and tracking rescales its counts.
            if kind[0] not in ("detection", "tracking"):
                assert_weights_repeat(result, 1 + np.arange(len(result.tally)) % 3)
            if result.task in CHECKS and result.explainer.matches() is not None:
                assert_counts_equal_the_metrics(result)
            for sample in range(min(len(result.explained().tally), 2)):
                result.explainer.drawing(sample)
    assert len(seen) > 40


def test_one_or_two_samples_prove_nothing():
    row = snellen.compare(
        *(classification.evaluate([0, 1], own) for own in ([1, 0], [0, 1]))
    ).differences[0]
    assert (row["interval"], row["p"], row["verdict"]) == (None, 0.5, "unclear")
    truth = [{"boxes": [[0, 0, side, side]], "labels": [1]} for side in [10] + [200] * 40]
    own = [each | {"scores": [1]} for each in truth]
    runs = [evaluate(truth, [own[0] | {"boxes": [[0, 0, 10, side]]}, *own[1:]]) for side in (10, 8)]
    small = next(
        row for row in snellen.compare(*runs, resamples=200).differences if row["metric"] == "APs"
    )
    assert (
        small["difference"] < 0
        and small["p"] is None
        and runs[1].with_intervals(200).intervals["APs"] is None
    )


def test_renamed_classes_and_classes_that_leave_a_mean():
    truth, results = random_coco(0)
    baseline = evaluate(truth, results)
    truth["categories"][0]["name"] = "other"
    with pytest.raises(InputError, match='class 3: "class 3" against "other"'):
        snellen.compare(baseline, evaluate(truth, results))
    old, new = (classification.evaluate([0, 1, 2] * 9, own * 9) for own in ([1, 1, 2], [0, 1, 1]))
    assert 'leaves out "2"' in snellen.compare(old, new, resamples=20).notes[0]
    assert not snellen.check(new, baseline=old, max_drop={"precision": 1})


def test_one_truth_under_other_ids_is_recognised():
    def run(truth, ids):
        return regression.evaluate(dict(zip(ids, truth, strict=True)), dict.fromkeys(ids, 2.0))

    baseline = run([1.0, 2.0, 3.0], ["a", "b", "c"])
    with pytest.raises(InputError, match="has the same content"):
        snellen.compare(baseline, run([1.0, 2.0, 3.0], ["a_gt", "b_gt", "c_gt"]))
    with pytest.raises(InputError) as refusal:
        snellen.compare(baseline, run([1.0, 2.0, 5.0], ["a_gt", "b_gt", "c_gt"]))
    assert "has the same content" not in str(refusal.value)


def test_a_rare_class_that_collapses_is_listed_as_unproven():
    truth = np.r_[np.arange(300) % 3, [3] * 4]
    old = np.where(np.arange(304) % 3 == 0, 1, truth)
    old[-4:] = 3
    new = np.where(truth == 3, 2, truth)
    comparison = snellen.compare(*(snellen.classification.evaluate(truth, p) for p in (old, new)))
    assert not comparison.worse_classes
    worst, *_, best = comparison.changed_classes
    assert (worst["class"], worst["difference"], worst["samples"]) == ("3", -1, 4)
    assert (worst["verdict"], best["class"], best["verdict"]) == ("unproven", "0", "better")
    assert "unproven" in str(comparison) and comparison.to_dict()["changed_classes"][0] == worst


def test_an_unclear_gain_is_not_called_an_improvement():
    truth = np.arange(600) % 3
    old, new = (truth.copy() for _ in range(2))
    old[0:123:3], new[1:120:3] = 2, 2
    comparison = snellen.compare(
        *(snellen.classification.evaluate(truth, each, metrics="F1") for each in (old, new))
    )
    (row,) = comparison.differences
    assert row["difference"] > 0 and row["verdict"] == "unclear" and comparison.worse_classes
    assert comparison.readings == ()
