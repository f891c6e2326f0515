"""The engine as a second stand-in uses it: LVIS's rules, and the choice of route."""

import json
import pickle
import subprocess
import sys

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import snellen.pycocotools as ours
from snellen import InputError
from snellen.coco_engine.evaluation.lvis import frequency_groups
from snellen.coco_engine.evaluation.rules import ScoringRules
from snellen.coco_engine.evaluation.summary import SummaryLine
from snellen.matching.screening import ScreeningRules
from tests.detection.generated import random_coco
from tests.dropin.both import GEOMETRIES, finished, indexed, same, scored

pytestmark = pytest.mark.kernels
fewer = settings(max_examples=settings().max_examples // 10)
CATEGORIES = 1, 3, 17, 44
RECORD_KEYS = {"dt_scores": "dtScores", "gt_ids": "gtIds", "dt_matches": "dtMatches"}
RECORD_KEYS |= {"gt_ignore": "gtIgnore", "dt_ignore": "dtIgnore"}


def lvis_screening(image_cap=300):
    return ScreeningRules(
        image_cap=image_cap,
        drop_empty_shapes=True,
        only_checked_classes=True,
        excuse_partial_classes=True,
    )


def random_federated(seed, kind):
    truth, results = random_coco(seed, GEOMETRIES[kind])
    rng = np.random.default_rng(seed)
    for category, frequency in zip(truth["categories"], "rcff", strict=True):
        category["frequency"] = frequency
    for image in truth["images"]:
        for key in ("neg_category_ids", "not_exhaustive_category_ids"):
            image[key] = [category for category in CATEGORIES if rng.random() < 0.35]
    for annotation in truth["annotations"]:  # LVIS has no crowds
        annotation["iscrowd"] = 0
        annotation.pop("ignore", None)
    return truth, results


def evaluator_under(rules, truth, results, kind, in_steps=False, **params):
    evaluator = ours.COCOeval(truth, truth.loadRes(results), kind)
    evaluator._scoring_rules = rules
    vars(evaluator.params).update(params)
    if in_steps:
        prepare = evaluator._prepare
        evaluator._prepare = lambda: prepare()
    evaluator.evaluate()
    assert (evaluator._needs_steps is not None) == in_steps
    return evaluator


def lvis_means(evaluator, cap):
    sizes = "small", "medium", "large"
    groups = frequency_groups(evaluator.cocoGt, evaluator.params.catIds)
    lines = [SummaryLine("precision", cap, threshold) for threshold in (None, 0.5, 0.75)]
    lines += [SummaryLine("precision", cap, size_range=size) for size in sizes]
    lines += [SummaryLine("precision", cap, categories=group) for group in groups.values()]
    lines += [SummaryLine("recall", cap, size_range=size) for size in ("all", *sizes)]
    evaluator.accumulate()
    return evaluator._summary_means(lines)


@pytest.mark.parametrize("kind", ["bbox", "segm"])
@pytest.mark.parametrize("route", ["files", "dictionaries", "steps"])
@fewer
@given(st.integers(0, 2**32), st.sampled_from([2, 7, 300]), st.sampled_from([CATEGORIES, (1, 44)]))
def test_lvis_rules_equal_the_lvis_package(monkeypatch, saved, kind, route, seed, cap, categories):
    lvis = pytest.importorskip("lvis")
    monkeypatch.setattr(np, "float", float, raising=False)  # which the reference still uses
    truth, results = random_federated(seed, kind)
    truth_file, results_file = str(saved("t.json", truth)), str(saved("r.json", results))
    their_truth = lvis.LVIS(truth_file)
    reference = lvis.LVISEval(their_truth, lvis.LVISResults(their_truth, results_file, cap), kind)
    reference.params.cat_ids = list(categories)
    reference.run()
    expected = pytest.approx(list(reference.results.values()), abs=1e-12)

    rules = ScoringRules(screening=lvis_screening(cap))
    if route == "files":
        sides = ours.COCO(truth_file), results_file
    else:
        sides = indexed(ours, truth), results
    params = {"catIds": list(categories), "maxDets": [cap]}
    evaluator = evaluator_under(rules, *sides, kind, route == "steps", **params)
    assert lvis_means(evaluator, cap) == expected
    for name in ("precision", "recall"):
        np.testing.assert_array_equal(evaluator.eval[name][..., 0], reference.eval[name])

    evaluator.evalImgs = pickle.loads(pickle.dumps(evaluator.evalImgs))  # as between ranks
    assert lvis_means(evaluator, cap) == expected
    for record, their_record in zip(evaluator.evalImgs, reference.eval_imgs, strict=True):
        assert (record is None) == (their_record is None)
        for their_key, key in RECORD_KEYS.items() if record else ():
            np.testing.assert_array_equal(record[key], their_record[their_key], key)
    assert lvis_means(evaluator, cap) == expected


@pytest.mark.parametrize("in_steps", [False, True])
def test_category_lists_can_join_cocos_crowds_and_caps(in_steps):
    """Dropping the unchecked detections by hand must give the same under COCO's own rules."""
    truth, results = random_coco(3)
    for image in truth["images"]:
        image["neg_category_ids"] = [3]
    checked = {(one["image_id"], one["category_id"]) for one in truth["annotations"]}
    kept = [
        one
        for one in results
        if one["category_id"] == 3 or (one["image_id"], one["category_id"]) in checked
    ]
    assert len(kept) < len(results)
    coco = indexed(ours, truth)
    expected = finished(scored(ours, coco, coco.loadRes(kept), "bbox"))
    rules = ScoringRules(screening=ScreeningRules(only_checked_classes=True))
    found = finished(evaluator_under(rules, coco, results, "bbox", in_steps))
    np.testing.assert_array_equal(found["precision"], expected["precision"])


def test_lvis_rules_refuse_a_truth_without_its_fields():
    truth, results = random_coco(1)
    coco = indexed(ours, truth)
    with pytest.raises(InputError, match="neg_category_ids"):
        evaluator_under(ScoringRules(screening=lvis_screening()), coco, results, "bbox")
    with pytest.raises(InputError, match='Category 1 has the "frequency" None'):
        frequency_groups(coco, [1])


@pytest.mark.parametrize("files", [False, True])
@pytest.mark.parametrize(
    ("change", "reason"),
    [
        ({"category_id": "1"}, "quoted number"),
        ({"id": 2**60}, "too large"),
        ({"area": float("nan")}, "area is NaN"),
        ({"iscrowd": 2}, "must be 0 or 1"),
        ({"bbox": [30, 30, -9, 20]}, None),
        ({"area": -4}, None),
        ({"category_id": 777}, None),
        ({"image_id": 777777}, None),
    ],
)
def test_odd_truth_takes_a_route_that_scores_it_as_the_reference_does(saved, files, change, reason):
    def moves(library, truth, results):
        truth["annotations"][1].update(change)
        coco = library.coco.COCO(str(saved("t.json", truth))) if files else indexed(library, truth)
        categories = [*CATEGORIES, 777]
        evaluator = scored(library, coco, coco.loadRes(results), "bbox", catIds=categories)
        if library is ours and files:
            assert (evaluator._needs_steps is None) == (reason is None)
            assert reason is None or reason in evaluator._needs_steps.reason
        return finished(evaluator)

    same(moves, *random_coco(1))


def test_the_drop_in_does_not_import_the_detection_task(saved):
    program = """
import sys
from snellen.pycocotools import COCO, COCOeval
truth = COCO(sys.argv[1])
evaluator = COCOeval(truth, truth.loadRes(sys.argv[2]), "segm")
evaluator.evaluate(), evaluator.accumulate(), evaluator.summarize()
assert evaluator.stats[0] > 0 and "snellen.detection" not in sys.modules
"""
    truth, results = random_coco(1, "mask")
    files = saved("t.json", truth), saved("r.json", results)
    assert subprocess.run([sys.executable, "-c", program, *files], check=False).returncode == 0


@pytest.mark.parametrize("in_steps", [False, True])
def test_a_missing_crowd_flag_means_no_crowd(in_steps):
    truth, results = random_coco(1)
    coco = indexed(ours, truth)
    expected = finished(scored(ours, coco, coco.loadRes(results), "bbox"))
    for annotation in truth["annotations"]:
        if not annotation["iscrowd"]:
            del annotation["iscrowd"]
    found = finished(evaluator_under(ScoringRules(), coco, results, "bbox", in_steps))
    np.testing.assert_array_equal(found["precision"], expected["precision"])


def test_cells_are_numbered_past_the_range_of_int32():
    count = 50_000
    truth = {key: [{"id": n} for n in range(count)] for key in ("images", "categories")}
    last = {"image_id": count - 1, "category_id": count - 1, "bbox": [0, 0, 9, 9]}
    truth["annotations"] = [last | {"id": 1, "area": 81, "iscrowd": 0}]
    coco = indexed(ours, truth)
    evaluator = scored(ours, coco, coco.loadRes([last | {"score": 1.0}]), "bbox")
    record = evaluator._matched.record(0)  # evalImgs itself would have ten billion items
    assert (record["image_id"], record["category_id"]) == (count - 1, count - 1)


@pytest.mark.parametrize("in_steps", [False, True])
def test_lvis_rules_on_real_annotations(public_data, monkeypatch, saved, in_steps):
    """COCO's own images, with seeded category lists and a cap that bites."""
    lvis = pytest.importorskip("lvis")
    monkeypatch.setattr(np, "float", float, raising=False)
    folder = public_data / "detection" / "coco-val2014-100"
    truth = json.loads((folder / "truth.json").read_bytes())
    for annotation in truth["annotations"]:
        annotation["iscrowd"] = 0
    rng = np.random.default_rng(0)
    categories = [category["id"] for category in truth["categories"]]
    for category in truth["categories"]:
        category["frequency"] = str(rng.choice(list("rcf")))
    for image in truth["images"]:
        for key in ("neg_category_ids", "not_exhaustive_category_ids"):
            image[key] = rng.choice(categories, 20).tolist()
    truth_file, results_file = str(saved("t.json", truth)), str(folder / "masks.json")
    their_truth = lvis.LVIS(truth_file)
    reference = lvis.LVISEval(their_truth, lvis.LVISResults(their_truth, results_file, 8), "segm")
    reference.run()
    rules = ScoringRules(screening=lvis_screening(8))
    evaluator = evaluator_under(
        rules, ours.COCO(truth_file), results_file, "segm", in_steps, maxDets=[8]
    )
    assert lvis_means(evaluator, 8) == pytest.approx(list(reference.results.values()), abs=1e-12)
