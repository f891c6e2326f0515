"""oLRP and its three parts."""

import copy
import json

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from pycocotools.coco import COCO
from pycocotools.cocoeval import COCOeval

import snellen
from snellen.cli.main import main
from snellen.detection.diagnostics.resampling import Resampler
from snellen.detection.task import Detection
from tests.detection.generated import random_coco

pytestmark = pytest.mark.filterwarnings("ignore::snellen.InputWarning")

NAMES = ["oLRP", "oLRP_loc", "oLRP_FP", "oLRP_FN"]
STATED = {"box_format": "xywh", "truth_box_format": "xywh", "prediction_ids": "id"}


def score(truth, results, metrics=NAMES, **options):
    return snellen.detection.evaluate(truth, results, metrics=metrics, **STATED, **options)


def from_pycocotools_matches(truth, results, cap):
    """Each class's four values, by the paper's formula."""
    reference = COCO()
    reference.dataset = copy.deepcopy(truth) | {"info": {}}
    reference.createIndex()
    evaluator = COCOeval(reference, reference.loadRes(copy.deepcopy(results)), "bbox")
    evaluator.params.maxDets, evaluator.params.areaRng = [cap], [[0, 1e10]]
    evaluator.evaluate()
    values = {}
    for label in evaluator.params.catIds:
        ranked, objects = [], 0
        for cell in evaluator.evalImgs:
            if cell is None or cell["category_id"] != label:
                continue
            objects += np.count_nonzero(cell["gtIgnore"] == 0)
            ids = [each["id"] for each in evaluator._gts[cell["image_id"], label]]
            ious = evaluator.ious[cell["image_id"], label]
            for rank, match in enumerate(cell["dtMatches"][0]):
                counts = not cell["dtIgnore"][0, rank]
                iou = ious[rank, ids.index(match)] if match and counts else 0
                ranked.append(
                    (cell["dtScores"][rank], counts and match > 0, counts and not match, iou)
                )
        if objects:
            values[f"class {label}"] = lowest_error(
                sorted(ranked, key=lambda row: -row[0]), objects
            )
    return values


def lowest_error(ranked, objects):
    if not any(row[1] for row in ranked):
        return [1, np.nan, np.nan, 1]
    _, tp, fp, ious = np.cumsum(np.array(ranked, float), axis=0).T
    fn = objects - tp
    with np.errstate(invalid="ignore"):
        lrp = ((tp - ious) / 0.5 + fp + fn) / (tp + fp + fn)
        return np.array([lrp, (tp - ious) / tp, fp / (tp + fp), fn / objects])[:, lrp.argmin()]


@pytest.mark.kernels
@given(st.integers(0, 10**6), st.sampled_from([2, 100]))
@settings(max_examples=30, deadline=None)
def test_olrp_follows_its_formula(seed, cap):
    truth, results = random_coco(seed)
    result = score(truth, results, max_detections=cap)
    expected = from_pycocotools_matches(truth, results, cap)
    for name, row in result.per_class.items():
        found = np.array([row[metric] for metric in NAMES], float)
        np.testing.assert_allclose(found, expected.get(name, [np.nan] * 4), atol=1e-12)


@pytest.mark.parametrize(
    ("geometry", "expected"),
    [
        ("box", [0.7499909581510947, 0.024064128040278257, 0.3148148148148148, 0.6137566137566136]),
        ("mask", [0.7534979640849239, 0.1405783295006026, 0.5857142857142856, 0.35714285714285715]),
        (
            "keypoints",
            [0.8750862453877687, 0.30876345559738055, 0.38888888888888884, 0.43915343915343913],
        ),
    ],
)
def test_the_references_values(geometry, expected):
    """From the pycocotools of kemaloksuz/LRP-Error, commit ec408f3."""
    result = score(*random_coco(1, geometry), geometry=geometry)
    assert [result[name] for name in NAMES] == pytest.approx(expected, abs=1e-12)


def test_nothing_is_computed_or_kept_unless_asked_for():
    result = score(*random_coco(1), metrics=None)
    assert set(NAMES).isdisjoint(result.metrics)
    assert "overlap" not in result.tally.tables["predictions"]
    both = score(*random_coco(1), metrics="AP,oLRP")
    assert (both["AP"], both.signature) == (result["AP"], result.signature)


def test_the_threshold_is_one_half_wherever_it_is_listed():
    sides = random_coco(1)
    many = [*np.linspace(0.01, 0.4, 70), 0.5]
    assert score(*sides, iou_thresholds=many).metrics == score(*sides).metrics
    assert score(*sides, iou_thresholds=0.75).descriptions["oLRP"].title == "COCO oLRP@.75"


def test_a_resample_equals_a_run_on_the_drawn_images():
    task = Detection(metrics=NAMES, **STATED)
    truth, results = random_coco(2, images=12)
    untied = [each | {"score": each["score"] + at / 1e6} for at, each in enumerate(results)]
    tally = task.evaluate(truth, untied).tally
    weights = np.arange(12, dtype=np.int64) % 3
    resample = Resampler(tally, task.protocol, task.averages(), np.ones(4, bool))
    expected = task.summarise(tally.select(np.arange(12).repeat(weights))).metrics
    assert resample(weights).metrics == pytest.approx(expected)


def test_batches_give_the_whole_sets_values():
    truth, results = random_coco(4)
    evaluator = snellen.detection.Evaluator(truth=truth, metrics=NAMES, **STATED)
    for image in truth["images"]:
        evaluator.update(
            [each for each in results if each["image_id"] == image["id"]], ids=[image["id"]]
        )
    assert evaluator.compute().metrics == score(truth, results).metrics


def test_saved_runs_compare_with_lower_as_better(tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    truth, results = random_coco(3, images=60)
    perfect = [each | {"score": 1} for each in truth["annotations"]]
    score(truth, results).save("weak.snellen")
    score(truth, perfect).save("perfect.snellen")
    assert snellen.load("weak.snellen").metrics == score(truth, results).metrics
    assert main(["compare", "weak.snellen", "perfect.snellen", "--json"]) == 0
    differences = json.loads(capsys.readouterr().out)["differences"]
    assert [row["metric"] for row in differences] == NAMES
    assert all(row["verdict"] == "better" and row["interval"][1] < 0 for row in differences)
