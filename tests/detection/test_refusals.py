"""Each mistake is refused with its place and cause, from a file and from Python alike."""

import math

import pytest

import snellen
from tests.detection.generated import random_coco
from tests.detection.reference import evaluate

pytestmark = pytest.mark.kernels
DROP = object()


def refusals(truth, results, saved, **options):
    for sides in ((truth, results), (saved("truth.json", truth), saved("results.json", results))):
        with pytest.raises(snellen.InputError) as caught:
            evaluate(*sides, **options)
        yield str(caught.value)


@pytest.mark.parametrize(
    ("geometry", "field", "value", "words"),
    [
        ("box", "image_id", 99999, "no such image"),
        ("box", "image_id", DROP, 'no "image_id"'),
        ("box", "image_id", 1.5, "is 1.5"),
        ("box", "image_id", [1], "whole number or a name"),
        ("box", "image_id", True, "whole number or a name"),
        ("box", "category_id", 2, "category 2 is not"),
        ("box", "score", DROP, 'no "score"'),
        ("box", "score", None, 'no "score"'),
        ("box", "score", math.nan, "score is nan"),
        ("box", "score", -math.inf, "score is -inf"),
        ("box", "score", "0.5", '"score" must be a number'),
        ("box", "bbox", [1, 2, 3], "four numbers"),
        ("box", "bbox", [1, 2, 3, 4, 0.5], "four numbers"),
        ("box", "bbox", ["1", "2", "3", "4"], "four numbers"),
        ("box", "bbox", [[1, 2, 3, 4]], "four numbers"),
        ("box", "bbox", [1, 2, -3, 4], "negative side"),
        ("box", "bbox", [1, math.nan, 3, 4], "not finite"),
        ("box", "bbox", [1, 2, 1e200, 1e200], "not finite"),
        ("box", "bbox", [], "no box"),
        ("box", "score", True, '"score" must be a number'),
        ("mask", "segmentation", [[1, 2], [9, 2], [9, 9]], "Flatten"),
        ("mask", "segmentation", DROP, "no mask"),
        ("mask", "segmentation", [1, 2, 3, 4, 5, 6], "list of polygons"),
        ("mask", "segmentation", [[1, 2, 3, 4, 5, 6, 7]], "7 numbers"),
        ("mask", "segmentation", [[1, 2, 3, 4, 5, math.nan]], "NaN or beyond"),
        ("mask", "segmentation", [[1, 2, 3, 4, 5, 1e12]], "NaN or beyond"),
        ("mask", "segmentation", [[0, 0, 1e7, 1] * 3], "longer than the limit"),
        ("mask", "segmentation", {"size": [2, 2], "counts": "04"}, "mask's size is 2 x 2"),
        ("mask", "segmentation", {"counts": "04"}, "or an RLE"),
        ("mask", "counts", "04", "counts do not describe"),
        ("mask", "counts", "", "counts do not describe"),
        ("mask", "counts", "o" * 40, "counts do not describe"),
        ("mask", "counts", "é!", "counts do not describe"),
        ("mask", "counts", [], "counts do not describe"),
        ("mask", "counts", [5, -5, 1e30], "counts do not describe"),
        ("keypoints", "keypoints", DROP, "no keypoints"),
        ("keypoints", "keypoints", [1, 2] * 17, "34 numbers"),
        ("keypoints", "keypoints", [math.nan] * 51, "not finite"),
    ],
)
def test_bad_prediction(geometry, field, value, words, saved):
    truth, results = random_coco(1, geometry)
    record = results[4]["segmentation"] if field == "counts" else results[4]
    record.pop(field) if value is DROP else record.update({field: value})
    from_objects, from_files = refusals(truth, results, saved, geometry=geometry)
    assert words in from_objects and "the predictions, prediction 5" in from_objects
    assert words in from_files and "results.json, prediction 5" in from_files


@pytest.mark.parametrize(
    ("edit", "words"),
    [
        (lambda truth: truth.pop("annotations"), 'no list of "annotations"'),
        (lambda truth: truth.pop("categories"), 'no list of "categories"'),
        (lambda truth: truth.update(images={}), 'no list of "images"'),
        (lambda truth: truth["images"][1].pop("id"), 'entry 2 of "images"'),
        (lambda truth: truth["images"].append(truth["images"][0] | {"width": 9}), "used twice"),
        (lambda truth: truth["categories"].append({"id": 1, "name": "other"}), "used twice"),
        (lambda truth: truth["annotations"][2].update(area=-1), "annotation 3"),
        (lambda truth: truth["annotations"][2].update(iscrowd=2), "0 or 1"),
        (lambda truth: truth["annotations"][2].update(iscrowd="no"), "0 or 1"),
        (lambda truth: truth["annotations"][2].update(bbox=[5, 5, -1, 1]), "negative side"),
        (lambda truth: truth.update(categories=[{"id": 900}]), '"categories" does not list'),
    ],
)
def test_bad_truth(edit, words, saved):
    truth, results = random_coco(1)
    edit(truth)
    assert all(words in message for message in refusals(truth, results, saved))


def test_swapped_arguments(saved):
    truth, results = random_coco(1)
    assert all(
        "truth must be the first argument" in message for message in refusals(results, truth, saved)
    )


def test_polygons_need_the_image_size(saved):
    truth, results = random_coco(1, "mask")
    truth["images"] = [{"id": image["id"]} for image in truth["images"]]
    for annotation in truth["annotations"]:
        annotation["segmentation"] = annotation["outline"]
    assert all("no size" in text for text in refusals(truth, results, saved, geometry="mask"))


def test_masks_beyond_the_size_limit(saved):
    truth, results = random_coco(1, "mask")
    truth["images"] = [image | {"width": 10**5, "height": 10**5} for image in truth["images"]]
    for annotation in truth["annotations"]:
        annotation["segmentation"] = annotation["outline"]
    assert all("at most" in text for text in refusals(truth, results, saved, geometry="mask"))


def test_class_indexes_are_recognised_and_can_be_declared(saved):
    truth, results = random_coco(1)
    indexes = [r | {"category_id": [1, 3, 17, 44].index(r["category_id"])} for r in results]
    assert all("--prediction-ids index" in text for text in refusals(truth, indexes, saved))
    declared = evaluate(truth, indexes, prediction_ids="index")
    assert declared.to_dict() == evaluate(truth, results).to_dict()


@pytest.mark.parametrize("geometry", ["box", "mask"])
def test_objects_on_unlisted_images_are_left_out_with_a_warning(geometry):
    truth, results = random_coco(1, geometry)
    dropped = truth["annotations"][0]["image_id"]
    results = [result for result in results if result["image_id"] != dropped]
    truth["images"] = [image for image in truth["images"] if image["id"] != dropped]
    with pytest.warns(snellen.InputWarning, match="left out"):
        result = snellen.detection.evaluate(truth, results, geometry=geometry)
    truth["annotations"] = [one for one in truth["annotations"] if one["image_id"] != dropped]
    assert result.metrics == evaluate(truth, results, geometry=geometry).metrics


@pytest.mark.parametrize(
    ("options", "words"),
    [
        ({"geometry": "segm"}, "Choose from"),
        ({"max_detections": [0]}, "at least 1"),
        ({"max_detections": 1.5}, "whole number"),
        ({"iou_thresholds": [50]}, "at most 1"),
        ({"iou_thresholds": "0.5:0.95:0.2"}, "FIRST:LAST:STEP"),
        ({"iou_thresholds": []}, "at least one"),
        ({"size_bands": "tiny=9:1"}, "NAME=LOW:HIGH"),
        ({"size_bands": {"all": (0, 1)}}, "its own name"),
        ({"keypoint_sigmas": [0.1]}, "goes with the geometry keypoints"),
        ({"metrics": ["mAP"]}, '"AP"'),
        ({"only_classes": ["clas 1"]}, 'Did you mean "class 1"'),
        ({"only_images": [123456]}, "no image 123456"),
        ({"size_bands": {"a": 5}}, "NAME=LOW:HIGH"),
        ({"threads": 0}, "at least 1"),
        ({"normalized": "no"}, "True or False"),
        ({"protocol": "kitti"}, "Choose from"),
    ],
)
def test_bad_option(options, words):
    with pytest.raises(snellen.InputError, match=words):
        evaluate(*random_coco(1), **options)
