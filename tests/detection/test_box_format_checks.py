"""Misread boxes are refused, and valid ones never are."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import snellen
from snellen.detection import convert_boxes
from tests.detection.generated import random_coco
from tests.detection.reference import evaluate

SIZE = (640, 480)


def coco(true_boxes, boxes, size=SIZE):
    """Box ``i`` of each side is on image ``i``, wrapping round the true ones."""
    images = range(len(true_boxes))
    truth = {
        "images": [{"id": i, "width": size[0], "height": size[1]} for i in images],
        "categories": [{"id": 1, "name": "thing"}],
        "annotations": [{"image_id": i, "category_id": 1, "bbox": true_boxes[i]} for i in images],
    }
    common = {"category_id": 1, "score": 0.5}
    return truth, [{"image_id": i % len(images), "bbox": b, **common} for i, b in enumerate(boxes)]


def scattered(rng, count):
    sides = rng.uniform(20, 150, (count, 2))
    return np.hstack([rng.random((count, 2)) * (SIZE - sides), sides])


def centred(rng, count):
    """Objects that fill the frame, whose width and height exceed their corner."""
    return np.hstack([rng.uniform(20, 90, (count, 2)), rng.uniform(300, 380, (count, 2))])


@pytest.mark.parametrize("layout", [scattered, centred])
@pytest.mark.parametrize("count", [12, 300])
def test_corners_are_refused_unless_declared(layout, count):
    boxes = layout(np.random.default_rng(0), count)
    sides = coco(boxes, convert_boxes(boxes, "xywh", "xyxy"))
    with pytest.raises(snellen.InputError, match="--box-format xyxy"):
        evaluate(*sides)
    assert evaluate(*sides, box_format="xyxy")["AP"] == pytest.approx(1)
    assert evaluate(*sides, box_format="xywh")["AP"] < 0.6


@pytest.mark.parametrize("box_format", ["xywh", "xyxy", "cxcywh"])
@pytest.mark.parametrize("count", [1, 300])
def test_fractions_are_refused_unless_declared(box_format, count):
    boxes = scattered(np.random.default_rng(0), count)
    sides = coco(boxes, convert_boxes(boxes, "xywh", box_format, target_size=SIZE))
    with pytest.raises(snellen.InputError, match="--normalized") as caught:
        evaluate(*sides)
    assert box_format == "xywh" or f"--box-format {box_format}" in str(caught.value)
    with pytest.raises(snellen.InputError, match="--normalized"):
        evaluate(*sides, box_format=box_format)
    assert evaluate(*sides, box_format=box_format, normalized=True)["AP"] == pytest.approx(1)
    assert evaluate(*sides, box_format="xywh", normalized=False)["AP"] == 0


def test_pixels_declared_as_fractions_are_refused():
    boxes = scattered(np.random.default_rng(0), 9)
    with pytest.raises(snellen.InputError, match="look like pixels"):
        evaluate(*coco(boxes, boxes), normalized=True)


def test_sides_declared_as_corners_are_refused():
    boxes = scattered(np.random.default_rng(0), 9)
    with pytest.raises(snellen.InputError, match="--box-format xywh"):
        evaluate(*coco(boxes, boxes), box_format="xyxy")


def test_centres_are_refused():
    boxes = scattered(np.random.default_rng(0), 9)
    with pytest.raises(snellen.InputError, match="--box-format cxcywh"):
        snellen.detection.evaluate(*coco(boxes, convert_boxes(boxes, "xywh", "cxcywh")))


MODELS = {
    "good": lambda rng, boxes: boxes + rng.normal(0, 2, boxes.shape),
    "random": lambda rng, boxes: scattered(rng, 20 * len(boxes)),
    "random and large": lambda rng, boxes: centred(rng, 20 * len(boxes)),
    "unclipped": lambda rng, boxes: rng.uniform([0, 0, 300, 300], [300, 300, 640, 480], (500, 4)),
    "whole image": lambda rng, boxes: np.tile([0, 0, *SIZE], (len(boxes), 1)),
    "all zero": lambda rng, boxes: np.zeros_like(boxes),
    "one pixel": lambda rng, boxes: np.tile([0, 0, 1, 1], (50, 1)),
    "shifted": lambda rng, boxes: boxes + boxes[:, [2, 3, 2, 3]] * [0.5, -0.5, 0, 0],
    "a third too large": lambda rng, boxes: boxes * [1, 1, 1.3, 1.3],
    "doubled": lambda rng, boxes: boxes * [1, 1, 2, 2],
    "off the image": lambda rng, boxes: boxes + np.array([900, 900, 900, 900]),
}


@pytest.mark.parametrize("model", MODELS)
@pytest.mark.parametrize("layout", [scattered, centred])
@pytest.mark.parametrize("count", [1, 3, 10, 200])
def test_no_model_is_too_bad_to_score(model, layout, count):
    for seed in range(5):
        rng = np.random.default_rng(seed)
        boxes = layout(rng, count)
        assert 0 <= evaluate(*coco(boxes, MODELS[model](rng, boxes)))["AP"] <= 1


small_boxes = st.lists(st.integers(0, 8), min_size=4, max_size=4)


@given(small_boxes, st.lists(small_boxes, min_size=1, max_size=30))
def test_a_single_small_image_is_scored(true_box, boxes):
    assert 0 <= evaluate(*coco([true_box], boxes, size=(8, 8)))["AP"] <= 1


def test_both_sides_in_fractions_are_scored():
    boxes = convert_boxes(scattered(np.random.default_rng(0), 50), "xywh", "xywh", target_size=SIZE)
    assert evaluate(*coco(boxes, boxes))["AP"] == pytest.approx(1)


def test_areas_of_whole_images_get_a_warning():
    boxes = scattered(np.random.default_rng(0), 9)
    truth, results = coco(boxes, boxes)
    for annotation in truth["annotations"]:
        annotation["area"] = 640 * 480
    with pytest.warns(snellen.InputWarning, match='"area" of 9 of 9'):
        assert snellen.detection.evaluate(truth, results)["APm"] is None


def test_predictions_for_a_few_images_get_a_warning():
    boxes = scattered(np.random.default_rng(0), 40)
    with pytest.warns(snellen.InputWarning, match="35 of the 40 images"):
        assert snellen.detection.evaluate(*coco(boxes, boxes[:5]))["AR100"] == 5 / 40


def test_oversized_boxes_that_happen_to_fit_as_corners_are_scored():
    boxes = np.array([[10, 10, 40, 40], [30, 12, 90, 40], [15, 30, 50, 90]])
    assert evaluate(*coco(boxes, boxes * [1, 1, 1.3, 1.3]))["AP"] == pytest.approx(0.2)


def test_a_stray_box_hides_no_slip():
    boxes = scattered(np.random.default_rng(0), 50)
    corners = [*convert_boxes(boxes, "xywh", "xyxy"), [50, 50, 49.9, 80]]
    fractions = [*convert_boxes(boxes, "xywh", "xywh", target_size=SIZE), [0.1, 0.1, 1.6, 0.5]]
    for slipped, words in ((corners, "xyxy"), (fractions, "normalized")):
        with pytest.raises(snellen.InputError, match=words):
            evaluate(*coco(boxes, slipped))


@pytest.mark.parametrize(
    ("change", "words"),
    [({"target": "xyxy"}, "like corners"), ({"target": "xywh", "target_size": SIZE}, "fractions")],
)
def test_slips_in_the_truth_are_refused(change, words):
    boxes = scattered(np.random.default_rng(0), 50)
    with pytest.raises(snellen.InputError, match=f"true boxes .*{words}"):
        snellen.detection.evaluate(*coco(convert_boxes(boxes, "xywh", **change), boxes))


def test_keypoints_in_fractions_are_refused_unless_declared():
    truth, results = random_coco(1, "keypoints")
    expected = evaluate(truth, results, geometry="keypoints")
    sizes = {image["id"]: [image["width"], image["height"], 1] * 17 for image in truth["images"]}
    results = [r | {"keypoints": np.divide(r["keypoints"], sizes[r["image_id"]])} for r in results]
    with pytest.raises(snellen.InputError, match="--normalized"):
        evaluate(truth, results, geometry="keypoints")
    declared = evaluate(truth, results, geometry="keypoints", normalized=True)
    assert declared.metrics == pytest.approx(expected.metrics)


def test_polygons_in_fractions_are_refused_unless_declared():
    truth, results = coco([[64, 48, 64, 96]] * 3, [[0, 0, 1, 1]] * 3)
    for annotation, result in zip(truth["annotations"], results, strict=True):
        annotation["segmentation"] = [[64, 48, 128, 48, 128, 144]]
        result["segmentation"] = [[0.1, 0.1, 0.2, 0.1, 0.2, 0.3]]
    with pytest.raises(snellen.InputError, match="--normalized"):
        snellen.detection.evaluate(truth, results, geometry="mask")
    assert evaluate(truth, results, geometry="mask", normalized=True)["AR100"] == 1


def test_labels_that_never_meet_get_a_warning():
    image = {"boxes": [[10, 10, 60, 60]], "labels": [1]}
    with pytest.warns(snellen.InputWarning, match="use the same class numbers"):
        snellen.detection.evaluate([image], [image | {"labels": [0], "scores": [1]}])
