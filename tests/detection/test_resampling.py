"""The bootstrap's quick scorer of many subsets, against scoring each subset alone."""

import importlib
from pathlib import Path

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import snellen
from snellen.core.explain.explainer import Explainer
from snellen.core.parallel.cpu_dispatch import usable_builds
from snellen.matching.precision_recall import subsets
from tests.detection.generated import random_coco
from tests.detection.reference import evaluate

pytestmark = pytest.mark.kernels
few = settings(max_examples=settings().max_examples // 20)


def assert_subsets_score_as_they_do_alone(result, count=4):
    draws = np.random.default_rng(0).integers(2, size=(count, len(result.tally)))
    draws[:, 0] = draws[0] = 1
    score_alone = Explainer.scorer(result.explainer)
    key = result.explainer.class_metric
    for weights, quick in zip(draws, result.explainer.subsets_scorer()(draws), strict=True):
        alone = score_alone(weights)
        assert quick.metrics == pytest.approx(alone.metrics, abs=1e-7, nan_ok=True)
        assert quick.per_class[key] == pytest.approx(alone.per_class[key], abs=1e-7, nan_ok=True)


@pytest.mark.parametrize(
    "options",
    [
        {},
        {"protocol": "voc07"},
        {"protocol": "voc12"},
        {"protocol": "ultralytics"},
        {"protocol": "ultralytics-legacy"},
        {"recall_grid": "torchmetrics"},
        {"class_agnostic": True, "max_detections": (1, 3)},
        {"only_classes": [1, 44], "metrics": "AP,APm,oLRP"},
        {"iou_thresholds": "0.05:0.95:0.05"},  # more lanes than one word holds
    ],
    ids=str,
)
@few
@given(st.integers(0, 2**32))
def test_under_each_rule(options, seed):
    assert_subsets_score_as_they_do_alone(evaluate(*random_coco(seed, images=12), **options))


def test_lvis():
    runs = Path(__file__).parents[1] / "analysis" / "format-1"
    assert_subsets_score_as_they_do_alone(snellen.load(runs / "detection-lvis.run"))


def test_crowdposes_levels(public_data):
    folder = public_data / "detection" / "crowdpose"
    result = evaluate(folder / "truth.json", folder / "keypoints.json", protocol="crowdpose")
    assert_subsets_score_as_they_do_alone(result)


@pytest.mark.parametrize(
    "build", usable_builds("snellen.matching.precision_recall.subsets_vector_kernel")
)
def test_recalls_on_the_points_and_long_runs_of_clutter_in_each_build(build, monkeypatch):
    """With 100 objects every recall is on a point. A byte cannot count 300 false predictions."""
    monkeypatch.setattr(subsets, "fastest", lambda _: importlib.import_module(build))
    rng = np.random.default_rng(0)
    boxes = np.array([[20 * at, 0, 20 * at + 10, 10] for at in range(350)], float)
    truth = [{"boxes": boxes[:50], "labels": [1] * 50}] * 2
    scores = [np.r_[rng.random(50), np.full(150, 0.5), rng.random(150)] for _ in truth]
    predictions = [{"boxes": boxes, "labels": [1] * 350, "scores": each} for each in scores]
    result = evaluate(truth, predictions, max_detections=400, metrics="AP")
    assert_subsets_score_as_they_do_alone(result, subsets.SUBSETS)


def test_an_interval_does_not_depend_on_the_threads():
    result = evaluate(*random_coco(0, images=30))
    one, two = (result.with_intervals(150, threads=count).intervals for count in (1, 2))
    assert one == two and one["AP"] is not None
