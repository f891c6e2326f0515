import copy
import json
import re

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from shapely import Polygon

import snellen
from snellen.detection import PROTOCOLS, Evaluator, evaluate_all
from tests.detection import textbook
from tests.detection.generated import per_image, random_coco
from tests.detection.reference import evaluate, pycocotools_run

pytestmark = [pytest.mark.kernels, pytest.mark.filterwarnings("ignore::snellen.InputWarning")]
seeds = st.integers(0, 2**32)
fewer = settings(max_examples=settings().max_examples // 3)


def as_difficult(truth, results):
    targets = per_image(truth, truth["annotations"])
    return [one | {"difficult": one["iscrowd"]} for one in targets], per_image(truth, results)


@pytest.mark.parametrize("protocol", ["voc07", "voc12"])
@fewer
@given(seeds)
def test_voc(protocol, seed):
    truth, results = random_coco(seed, most=9)
    truth["annotations"].append({**results[0], "id": 0, "iscrowd": 0, "area": 1})
    result = evaluate(*as_difficult(truth, results), protocol=protocol, box_format="xywh")
    expected = textbook.voc(truth, results, protocol == "voc07")
    assert result.metrics == {"mAP": pytest.approx(expected, abs=1e-12)}


@pytest.mark.parametrize("protocol", ["ultralytics", "ultralytics-legacy"])
@fewer
@given(seeds)
def test_ultralytics(protocol, seed):
    truth, results = random_coco(seed, most=9)
    truth["annotations"].append({**results[0], "id": 0})
    legacy = protocol.endswith("legacy")
    each = [textbook.ultralytics(truth, results, t, legacy) for t in np.linspace(0.5, 0.95, 10)]
    expected = {"mAP50-95": np.mean(each), "mAP50": each[0]}
    result = evaluate(truth, results, protocol=protocol, metrics=list(expected))
    assert result.metrics == pytest.approx(expected, abs=1e-12)


def test_ultralytics_thresholds_are_torchs():
    torch = pytest.importorskip("torch")
    ours = np.float32(PROTOCOLS["ultralytics"].iou_thresholds)
    np.testing.assert_array_equal(ours, torch.linspace(0.5, 0.95, 10).numpy())


def random_lvis(seed, geometry):
    truth, results = random_coco(seed, geometry)
    rng = np.random.default_rng(seed)
    for category, frequency in zip(truth["categories"], "rcff", strict=True):
        category["frequency"] = frequency
    for image in truth["images"]:
        for key in ("neg_category_ids", "not_exhaustive_category_ids"):
            image[key] = [k for k in (1, 3, 17, 44) if rng.random() < 0.35]
    for annotation in truth["annotations"]:
        annotation["ignore"] = annotation.pop("iscrowd")
    return truth, results


@pytest.mark.parametrize("geometry", ["box", "mask"])
@fewer
@given(seeds, st.sampled_from([2, 7, 300]), st.sampled_from([None, [1, 44]]))
def test_lvis(monkeypatch, saved, geometry, seed, cap, classes):
    lvis = pytest.importorskip("lvis")
    monkeypatch.setattr(np, "float", float, raising=False)  # which the reference still uses
    monkeypatch.setattr("snellen.matching.screening.BLOCK", 16)
    truth, results = random_lvis(seed, geometry)
    files = str(saved("t.json", truth)), str(saved("r.json", results))
    whole = lvis.LVIS(files[0])
    kind = {"box": "bbox", "mask": "segm"}[geometry]
    reference = lvis.LVISEval(whole, lvis.LVISResults(whole, files[1], cap), kind)
    reference.params.max_dets = cap
    reference.params.cat_ids = classes or reference.params.cat_ids
    reference.run()
    options = {"geometry": geometry, "max_detections": cap, "only_classes": classes}
    result = evaluate(*files, protocol="lvis", **options)
    ours = [-1 if value is None else value for value in result.metrics.values()]
    assert ours == pytest.approx(list(reference.results.values()), abs=1e-12)
    precision = np.nan_to_num(result.curves["precision"][..., 0], nan=-1)
    np.testing.assert_array_equal(precision, reference.eval["precision"])


def test_lvis_in_batches_and_its_fingerprint():
    truth, results = random_lvis(0, "box")
    evaluator = Evaluator(truth=truth, protocol="lvis", box_format="xywh")
    for output in per_image(truth, results)[::-1]:
        evaluator.update([output])
    whole = evaluate(truth, results, protocol="lvis")
    assert evaluator.compute().to_dict() == whole.to_dict()
    for edit in (
        lambda one: one["images"][0]["neg_category_ids"].append(99),
        lambda one: one["categories"][0].update(frequency="c"),
    ):
        edit(changed := copy.deepcopy(truth))
        assert evaluate(changed, results, protocol="lvis").signature != whole.signature


@fewer
@given(seeds)
def test_crowdpose_is_coco_with_its_own_sigmas_areas_and_groups(seed):
    truth, results = random_coco(seed, "keypoints", images=9)
    for record in truth["annotations"] + results:
        record["keypoints"] = record["keypoints"][:42]
    levels = {"AP_easy": [0, 0.19], "AP_medium": [0.2, 0.79], "AP_hard": [0.8, 3]}
    for place, image in enumerate(truth["images"]):
        image["crowdIndex"] = np.ravel(list(levels.values()))[place % 6]
    result = evaluate(truth, results, protocol="crowdpose")
    for one in truth["annotations"]:
        one["area"] = one["bbox"][2] * one["bbox"][3] * 0.53
    confident = [one for one in results if max(one["keypoints"][2::3]) > 0]
    sigmas = np.array(PROTOCOLS["crowdpose"].keypoint_sigmas)
    for name, indexes in (levels | {"AP": np.ravel(list(levels.values()))}).items():
        ids = [image["id"] for image in truth["images"] if image["crowdIndex"] in indexes]
        run = pycocotools_run(truth, confident, "keypoints", kpt_oks_sigmas=sigmas, imgIds=ids)
        values = run.eval["precision"][..., 0, 0]
        expected = values[values > -1].mean() if (values > -1).any() else None
        assert result[name] == pytest.approx(expected, abs=1e-12)


@fewer
@given(seeds)
def test_rotated_boxes(seed):
    truth, results = random_coco(seed, most=9)
    truth["annotations"].append({**results[0], "id": 0, "iscrowd": 0, "area": 1})
    rng = np.random.default_rng(seed)
    for record in truth["annotations"] + results:
        x, y, width, height = np.add(record["bbox"], rng.random(4))
        turn = np.exp(1j * (0.6 + rng.normal(0, 0.1)))
        points = x + 1j * y + turn * np.array([0, width, width + 1j * height, 1j * height])
        points = np.roll(points[:: rng.choice([1, -1])], rng.integers(4))
        record["corners"] = np.stack([points.real, points.imag], axis=1)

    def overlap(*pair):
        one, other = (Polygon(record["corners"]) for record in pair)
        return (one & other).area / (one | other).area

    sides = as_difficult(truth, results)
    for images, records in zip(sides, (truth["annotations"], results), strict=True):
        for image in images:
            image["corners"] = [r["corners"] for r in records if r["image_id"] == image["image_id"]]
    result = evaluate(*sides, protocol="voc12", geometry="rotated")
    assert result["mAP"] == pytest.approx(textbook.voc(truth, results, False, overlap), abs=1e-12)


def test_options_add_to_any_protocol():
    options = {"iou_thresholds": [0.3, 0.5], "max_detections": 5, "size_bands": "small=0:99"}
    result = evaluate(*random_coco(0), protocol="voc12", **options)
    assert list(result.metrics) == ["mAP", "mAP30", "mAP50", "mAPs", "AR5", "ARs"]
    assert result["mAP50"] == evaluate(*random_coco(0), protocol="voc12", max_detections=5)["mAP"]
    assert "detection:voc12|iou-thresholds:0.3,0.5|" in result.signature


@pytest.mark.parametrize(
    ("options", "words"),
    [
        ({"protocol": "lvis"}, "neg_category_ids"),
        ({"protocol": "voc07", "geometry": "keypoints"}, "does not score keypoints"),
        ({"protocol": "crowdpose", "geometry": "box"}, "only keypoints"),
    ],
)
def test_protocols_that_do_not_apply(options, words):
    with pytest.raises(snellen.InputError, match=words):
        evaluate(*random_coco(0), **options)


def test_every_ruler(command, saved):
    files = saved("t.json", random_coco(0)[0]), saved("r.json", random_coco(0)[1])
    rulers = evaluate_all(*files)
    assert list(rulers.skipped) == ["lvis", "crowdpose", "open-images"]
    for name, result in rulers.results.items():
        assert result.to_dict() == evaluate(*files, protocol=name).to_dict()
    assert (
        json.loads(command("detection", *files, "--protocol", "all", "--json")[1])
        == rulers.to_dict()
    )
    text = command("detection", *files, "--protocol", "all")[1]
    assert re.search(rf"voc07 +{rulers['voc07']['mAP']:.4f} +VOC 2007 mAP@\.50", text)
    assert re.search(r"curve +101-point +11-point +area +trapezoid +with-tail", text)
    assert "class agnostic" not in text
    assert list(evaluate_all(*random_coco(0, "keypoints"), geometry="keypoints").results) == [
        "coco",
        "ultralytics",
        "ultralytics-legacy",
    ]
    with pytest.raises(snellen.InputError, match="no such image"):
        evaluate_all(files[0], [random_coco(0)[1][0] | {"image_id": -5}])


def test_protocols_are_listed_and_explained(command):
    assert all(re.search(rf"^  {name} ", command("protocols")[1], re.M) for name in PROTOCOLS)
    text = command("protocols", "VOC07")[1]
    assert all(
        part in text for part in ("curve: 11-point", "box iou: inclusive", "--iou-thresholds: .50")
    )
    assert command("protocols", "pascal")[0] == 2
