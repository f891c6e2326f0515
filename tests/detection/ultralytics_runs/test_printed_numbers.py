"""The numbers that Ultralytics 8.4.190 printed, from the files that it saved. See record.py."""

import json
import math
import os
import re
from pathlib import Path

import numpy as np
import pytest

import snellen
from snellen.detection import PROTOCOLS, Evaluator, evaluate
from snellen.matching.shapes.gaussians import gaussians_of, probiou
from tests.detection.ultralytics_runs.record import write_data_set

# The variable names a larger recording.
RECORDING = os.environ.get("ULTRALYTICS_RECORDING", Path(__file__).with_name("recorded.json"))
RECORDED = json.loads(Path(RECORDING).read_text())
NAMES = {"mAP50-95": "mAP50-95", "mAP50": "mAP50", "P": "precision", "R": "recall"}
POSES = ("pose", "pose-xy", "pose-coco")


def printed(name, geometry):
    letter = {"keypoints": "P", "mask": "M"}.get(geometry, "B")
    values = RECORDED[name]["printed"]
    expected = {ours: values[f"{theirs}({letter})"] for ours, theirs in NAMES.items()}
    return pytest.approx(expected, abs=1e-5)  # the files have rounded scores


@pytest.mark.parametrize("source", ["run", "run/labels", "run/predictions.json"])
@pytest.mark.parametrize(
    ("name", "geometry"),
    [
        ("detect", "box"),
        ("obb", "rotated"),
        *((name, geometry) for name in POSES for geometry in ("box", "keypoints")),
    ],
)
def test_saved_files_give_the_printed_numbers(tmp_path, name, geometry, source):
    data = write_data_set(tmp_path, RECORDED[name])
    result = evaluate(data, tmp_path / source, protocol="ultralytics", geometry=geometry)
    assert 0.05 < result["mAP50-95"] < 0.9
    assert result.metrics == printed(name, geometry)
    assert not any("clips" in line for line in result.inferred)


def test_clipped_boxes_are_pointed_out(tmp_path):
    data = write_data_set(tmp_path, RECORDED["clipped"])
    result = evaluate(data, tmp_path / "run", protocol="ultralytics")
    assert result.metrics != printed("clipped", "box")
    assert any("before it clips them" in line for line in result.inferred)


def test_masks_say_why_they_differ(tmp_path):
    data = write_data_set(tmp_path, RECORDED["segment"])
    result = evaluate(data, tmp_path / "run", protocol="ultralytics", geometry="mask")
    assert result["mAP50"] > 0.3
    assert result.metrics != printed("segment", "mask")
    assert any("a quarter of imgsz" in line for line in result.inferred)


def test_boxes_of_a_segmentation_model(tmp_path):
    data = write_data_set(tmp_path, RECORDED["segment"])
    result = evaluate(data, tmp_path / "run", protocol="ultralytics")
    assert result.metrics == printed("segment", "box")


def test_rbox_alone_and_upright_boxes(tmp_path):
    data = write_data_set(tmp_path, RECORDED["obb"])
    results = json.loads((tmp_path / "run/predictions.json").read_text())
    for record in results:
        del record["poly"]
    result = evaluate(data, results, protocol="ultralytics", geometry="rotated")
    assert result.metrics == printed("obb", "rotated")
    upright = evaluate(data, tmp_path / "run", geometry="box")
    assert any("--geometry rotated" in line for line in upright.inferred)
    unasked = evaluate(data, tmp_path / "run", protocol="ultralytics")
    assert unasked.metrics == printed("obb", "rotated")
    from_labels = evaluate(data, tmp_path / "run/labels", geometry="box")
    assert upright["AP"] == pytest.approx(from_labels["AP"])


@pytest.mark.parametrize("geometry", ["box", "keypoints"])
def test_folders_of_poses_need_no_data_yaml(tmp_path, geometry):
    write_data_set(tmp_path, RECORDED["pose-coco"])
    result = evaluate(
        tmp_path / "labels/val",
        tmp_path / "run/predictions.json",
        images=tmp_path / "images/val",
        protocol="ultralytics",
        geometry=geometry,
    )
    assert result.metrics == printed("pose-coco", geometry)


@pytest.mark.parametrize(("name", "geometry"), [("pose-coco", "keypoints"), ("obb", "rotated")])
def test_distances_need_the_images_sizes(tmp_path, name, geometry):
    write_data_set(tmp_path, RECORDED[name])
    (tmp_path / "none").mkdir()
    with pytest.raises(snellen.InputError, match="needs the images' sizes"):
        evaluate(
            tmp_path / "labels/val", tmp_path / "none", protocol="ultralytics", geometry=geometry
        )


def test_sigmas_are_signed_and_the_users_come_first(tmp_path):
    data = write_data_set(tmp_path, RECORDED["pose"])
    options = {"protocol": "ultralytics", "geometry": "keypoints"}
    result = evaluate(data, tmp_path / "run", **options)
    assert result.protocol.keypoint_sigmas == (0.05, 0.1, 0.07, 0.12)
    assert "keypoint-sigmas" in result.signature
    assert (
        evaluate(data, tmp_path / "run", keypoint_sigmas=[1] * 4, **options)["mAP50-95"]
        > (result["mAP50-95"])
    )
    with pytest.raises(snellen.InputError, match="own keypoint sigmas"):
        Evaluator(**options).update(data, tmp_path / "run")
    evaluator = Evaluator(truth=data, **options)
    evaluator.update(tmp_path / "run", ids=result.tally.ids)
    assert evaluator.compute().metrics == result.metrics


@pytest.mark.parametrize(("name", "geometry"), [("pose", "keypoints"), ("obb", "rotated")])
def test_a_saved_run_opens_and_compares(tmp_path, name, geometry):
    data = write_data_set(tmp_path, RECORDED[name])
    options = {"protocol": "ultralytics", "geometry": geometry, "metrics": ["P", "mAP50"]}
    result = evaluate(data, tmp_path / "run", **options)
    result.save(tmp_path / "a.run")
    opened = snellen.load(tmp_path / "a.run")
    assert opened.metrics == result.metrics
    value = f"{result['P']:.4f}"
    assert re.search(rf"P +{value} +{value}", str(snellen.compare(opened, result)))


def test_probiou_of_shifted_squares():
    square = np.array([[[0.0, 0], [12, 0], [12, 12], [0, 12]]])
    overlap = probiou(gaussians_of(square), gaussians_of(square + np.array([6, 0])))
    assert overlap == pytest.approx(1 - math.sqrt(1 - math.exp(-36 / 12 / 8)))
    assert probiou(gaussians_of(square * 0), gaussians_of(square * 0 + 50)) == 0


def test_torchmetrics_grid_is_torchs():
    torch = pytest.importorskip("torch")
    protocol = PROTOCOLS["coco"].with_settings({"recall_grid": "torchmetrics"})
    assert protocol.recalls.tolist() == torch.linspace(0, 1, 101).tolist()
    assert protocol.matching_thresholds == torch.linspace(0.5, 0.95, 10).tolist()


def test_torchmetrics_grid_misses_a_recall_that_coco_reaches():
    """Six of ten objects are found, and 0.6 in float32 is a little more than that."""
    boxes = [[20 * at, 0, 20 * at + 10, 10] for at in range(10)]
    truth = [{"boxes": boxes, "labels": [1] * 10}]
    predictions = [{"boxes": boxes[:6], "labels": [1] * 6, "scores": [0.9] * 6}]
    assert evaluate(truth, predictions)["AP"] == pytest.approx(61 / 101)
    assert evaluate(truth, predictions, recall_grid="torchmetrics")["AP"] == pytest.approx(60 / 101)
