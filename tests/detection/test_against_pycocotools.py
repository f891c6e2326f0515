import json

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from tests.detection.generated import random_coco
from tests.detection.reference import assert_same, evaluate, pycocotools_run

pytestmark = pytest.mark.kernels
seeds = st.integers(0, 2**32)
fewer = settings(max_examples=settings().max_examples // 4)
GEOMETRIES = ["box", "mask", "boundary", "keypoints"]


@pytest.mark.parametrize("geometry", GEOMETRIES)
@fewer
@given(seeds)
def test_default_settings(geometry, seed):
    truth, results = random_coco(seed, geometry)
    result = evaluate(truth, results, geometry=geometry)
    assert_same(result, pycocotools_run(truth, results, geometry))


@pytest.mark.parametrize("geometry", ["box", "mask", "keypoints"])
@fewer
@given(
    seeds,
    st.sets(st.sampled_from([0, 0.05, 0.1, 0.25, 1 / 3, 0.5, 0.6, 0.75, 0.9, 1]), min_size=1),
    st.sets(st.integers(1, 8), min_size=1, max_size=4),
    st.lists(
        st.sets(st.sampled_from([0, 16, 256, 1024, 4096, 1e10]), min_size=2, max_size=2), max_size=9
    ),
)
def test_own_thresholds_caps_and_bands(geometry, seed, thresholds, caps, bands):
    truth, results = random_coco(seed, geometry)
    bands = {f"band{index}": sorted(ends) for index, ends in enumerate(bands)}
    options = {"iou_thresholds": thresholds, "max_detections": caps, "size_bands": bands}
    params = {"iouThrs": np.array(sorted(thresholds)), "maxDets": sorted(caps)}
    params["areaRng"] = [[0, 1e10], *bands.values()]
    result = evaluate(truth, results, geometry=geometry, **options)
    reference = pycocotools_run(truth, results, geometry, **params)
    assert_same(result, reference)
    is_taken = geometry == "keypoints" and min(caps) / 100 in thresholds  # AR5 is at OKS 0.05
    for name, values in (
        ("AP", reference.eval["precision"][..., 0, -1]),
        (f"AR{'_top' * is_taken}{min(caps)}", reference.eval["recall"][..., 0, 0]),
    ):
        expected = values[values > -1].mean() if (values > -1).any() else None
        assert result[name] == pytest.approx(expected, abs=1e-12)


@pytest.mark.parametrize("geometry", ["box", "mask"])
@fewer
@given(seeds, st.booleans())
def test_subsets_and_class_agnostic(geometry, seed, agnostic):
    truth, results = random_coco(seed, geometry)
    images = [image["id"] for image in truth["images"][:4]]
    options = {"only_images": images, "only_classes": ["class 44", 1], "class_agnostic": agnostic}
    result = evaluate(truth, results, geometry=geometry, **options)
    params = {"imgIds": images, "catIds": [1, 44], "useCats": int(not agnostic)}
    assert_same(result, pycocotools_run(truth, results, geometry, **params))


@fewer
@given(seeds)
def test_own_sigmas(seed):
    truth, results = random_coco(seed, "keypoints")
    sigmas = np.random.default_rng(seed).uniform(0.02, 0.3, 17)
    result = evaluate(truth, results, geometry="keypoints", keypoint_sigmas=sigmas)
    assert_same(result, pycocotools_run(truth, results, "keypoints", kpt_oks_sigmas=sigmas))


@pytest.mark.parametrize("geometry", ["box", "mask"])
def test_many_blocks_and_threads(geometry, monkeypatch, saved):
    for module in (
        "matching.precision_recall.curves",
        "geometry.masks.encoded",
        "geometry.masks.outlines",
    ):
        monkeypatch.setattr(f"snellen.{module}.BLOCK", 256)
    for kind in ("BoxShapes", "MaskShapes"):
        monkeypatch.setattr(f"snellen.matching.shapes.{kind}.BLOCK", 128)
    truth, results = random_coco(5, geometry, images=30, most=50)
    reference = pycocotools_run(truth, results, geometry)
    files = saved("truth.json", truth), saved("results.json", results)
    runs = [evaluate(*files, geometry=geometry, threads=threads) for threads in (1, 2, 7)]
    for result in runs:
        assert_same(result, reference)
    assert len({json.dumps(result.to_dict()) for result in runs}) == 1


def test_many_objects_under_one_prediction():
    rng = np.random.default_rng(0)
    truth, _ = random_coco(0, images=1)
    ids = {"image_id": truth["images"][0]["id"], "category_id": 1}
    boxes = (np.array([20, 20, 60, 60]) + rng.integers(-3, 4, (200, 4))).tolist()
    truth["annotations"] = [{**ids, "bbox": box, "area": 3600, "iscrowd": 0} for box in boxes[:120]]
    results = [{**ids, "bbox": box, "score": rng.random()} for box in boxes[120:]]
    assert_same(evaluate(truth, results), pycocotools_run(truth, results))


@pytest.mark.parametrize(
    ("folder", "truth", "results", "geometry"),
    [
        ("coco-val2014-100", "truth", "boxes", "box"),
        ("coco-val2014-100", "truth", "masks", "mask"),
        ("coco-val2014-100", "truth", "masks", "box"),
        ("coco-keypoints", "truth", "keypoints", "keypoints"),
        ("coco-keypoints", "truth", "boxes", "box"),
        ("coco-keypoints", "crowd-truth", "crowd-keypoints", "keypoints"),
        ("coco-crowd", "truth", "boxes", "box"),
        ("tumour-masks", "truth", "predictions", "box"),
        ("tumour-masks", "truth", "predictions", "mask"),
        ("visdrone", "truth", "boxes", "box"),
    ],
)
def test_real_files(public_data, folder, truth, results, geometry):
    paths = [public_data / "detection" / folder / f"{name}.json" for name in (truth, results)]
    truth, results = (json.loads(path.read_text()) for path in paths)
    for record in truth["annotations"] + results:
        record["image_id"] = int(record["image_id"])
    for image in truth["images"]:
        image["id"] = int(image["id"])
    assert_same(evaluate(*paths, geometry=geometry), pycocotools_run(truth, results, geometry))
