"""Input on which pycocotools fails or is wrong gives what its clean equivalent gives."""

import json

import pytest

from tests.detection.generated import random_coco
from tests.detection.reference import evaluate


@pytest.mark.parametrize("ids", [lambda n: n, lambda n: n % 2, lambda n: None])
def test_annotation_ids_play_no_part(ids):
    truth, results = random_coco(1)
    clean = evaluate(truth, results)
    for number, annotation in enumerate(truth["annotations"]):
        annotation["id"] = ids(number)
    assert evaluate(truth, results).to_dict() == clean.to_dict()


@pytest.mark.parametrize("spell", [float, str])
def test_spellings_of_an_id_are_one_id(spell, saved):
    truth, results = random_coco(1)
    clean = evaluate(truth, results).to_dict()
    for result in results[::2]:
        result.update(image_id=spell(result["image_id"]), category_id=spell(result["category_id"]))
    assert evaluate(truth, results).to_dict() == clean
    assert evaluate(saved("t.json", truth), saved("r.json", results)).to_dict() == clean


def test_ids_beyond_what_a_double_holds_stay_apart(saved):
    ids = [2**53, 2**53 + 1, 2**70]
    box = {"category_id": 1, "bbox": [1, 1, 5, 5]}
    truth = {"images": [{"id": key} for key in ids], "categories": [{"id": 1}]}
    truth["annotations"] = [{"image_id": key, **box} for key in ids]
    results = [{"image_id": key, "score": 1, **box} for key in ids]
    assert evaluate(saved("t.json", truth), saved("r.json", results))["AR1"] == 1
    assert evaluate(truth, results)["AR1"] == 1


def test_predicted_masks_are_sized_by_themselves():
    truth, results = random_coco(2, "mask")
    boxed = [result | {"bbox": [0, 0, 1, 1]} for result in results]
    assert (
        evaluate(truth, boxed, geometry="mask").metrics
        == evaluate(truth, results, geometry="mask").metrics
    )


def test_no_predictions_score_zero_where_there_is_truth():
    truth = {"images": [{"id": 1}], "categories": [{"id": 1}]}
    truth["annotations"] = [{"image_id": 1, "category_id": 1, "bbox": [0, 0, 50, 50]}]
    metrics = evaluate(truth, []).metrics
    assert (metrics["AP"], metrics["APm"], metrics["APs"], metrics["AR100"]) == (0, 0, None, 0)


@pytest.mark.parametrize("geometry", ["box", "mask", "boundary", "keypoints"])
@pytest.mark.parametrize("empty", ["annotations", "results", "both", "images"])
def test_empty_sides(geometry, empty, saved):
    truth, results = random_coco(3, geometry)
    if empty != "results":
        truth["annotations"] = []
    if empty == "images":
        truth["images"] = truth["categories"] = []
    results = results if empty == "annotations" else []
    for sides in ((truth, results), (saved("t.json", truth), saved("r.json", results))):
        assert evaluate(*sides, geometry=geometry)["AP"] == (0 if empty == "results" else None)


def test_missing_area_is_the_masks_or_the_boxs():
    square = {"image_id": 1, "category_id": 1, "bbox": [0, 0, 40, 40]}
    square["segmentation"] = [[9, 9, 9, 9], [0, 0, 40, 0, 0, 40]]  # two points, then half the box
    truth = {"images": [{"id": 1, "width": 50, "height": 50}], "categories": [{"id": 1}]}
    truth["annotations"] = [square]
    boxes, masks = (evaluate(truth, [square | {"score": 1}], geometry=g) for g in ("box", "mask"))
    assert (boxes["APs"], boxes["APm"]) == (None, pytest.approx(1))
    assert (masks["APs"], masks["APm"]) == (pytest.approx(1), None)


def test_files_as_editors_save_them(tmp_path):
    truth, results = random_coco(4, "mask")
    for name, content in (("참값 1.JSON", truth), ("r.json", results)):
        text = json.dumps(content, indent="\t", sort_keys=True) + "\n\n"
        (tmp_path / name).write_text(text, encoding="utf-8-sig", newline="\r\n")
    result = evaluate(tmp_path / "참값 1.JSON", tmp_path / "r.json", geometry="mask")
    assert result.to_dict() == evaluate(truth, results, geometry="mask").to_dict()
