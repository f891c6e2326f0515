"""With invalid="false", a broken prediction scores as one that lies on no object."""

import math

import numpy as np
import pytest

import snellen

BOX, ELSEWHERE = [0, 0, 20, 20], [200, 200, 220, 220]
BROKEN_BOXES = [[20, 0, 0, 20], [20, 20, 0, 0], [math.nan, 0, 20, 20], [0, 0, math.inf, 20]]
TRUTH = [{"boxes": [BOX], "labels": [1]}]


def predicted(boxes):
    """The boxes, and then the true one, with falling scores."""
    count = len(boxes) + 1
    return [{"boxes": [*boxes, BOX], "labels": [1] * count, "scores": np.linspace(0.9, 0.5, count)}]


def lenient(truth, predictions, count, **options):
    with pytest.warns(snellen.InputWarning, match=f"^{count} predictions? counted as false"):
        return snellen.detection.evaluate(truth, predictions, invalid="false", **options)


@pytest.mark.parametrize("protocol", ["coco", "voc12", "ultralytics"])
@pytest.mark.parametrize("broken", [*([box] for box in BROKEN_BOXES), BROKEN_BOXES], ids=str)
def test_a_broken_box_is_false_or_by_default_refused(broken, protocol):
    with pytest.raises(snellen.InputError, match=r"negative side|not finite"):
        snellen.detection.evaluate(TRUTH, predicted(broken), protocol=protocol)
    missed = predicted([ELSEWHERE] * len(broken))
    expected = snellen.detection.evaluate(TRUTH, missed, protocol=protocol)
    count = f"{len(broken)} of {len(broken) + 1}"
    assert lenient(TRUTH, predicted(broken), count, protocol=protocol).metrics == expected.metrics


SHAPES = {
    "box": {"boxes": np.array([BOX], float)},
    "mask": {"masks": np.ones((1, 20, 20), bool)},
    "boundary": {"masks": np.ones((1, 20, 20), bool)},
    "rotated": {"corners": np.array([[[-9.0, -9], [20, -9], [20, 20], [-9, 20]]])},
    "keypoints": {"keypoints": np.arange(1.0, 52).reshape(1, 17, 3)},
}


@pytest.mark.parametrize("geometry", SHAPES)
def test_a_right_shape_without_a_score_is_false(geometry):
    truth = SHAPES[geometry] | {"labels": [1]}
    sound = snellen.detection.evaluate(
        [truth], [truth | {"scores": [1]}], geometry=geometry, invalid="false"
    )
    assert sound["AP"] == pytest.approx(1)
    assert (
        lenient([truth], [truth | {"scores": [math.nan]}], "1 of 1", geometry=geometry)["AP"] == 0
    )


@pytest.mark.parametrize("geometry", ["rotated", "keypoints"])
def test_a_point_that_is_not_finite_makes_its_shape_false(geometry):
    ((key, shape),) = SHAPES[geometry].items()
    shapes = np.concatenate([shape, shape])
    shapes[0, 0, 0] = math.nan
    predictions = [{key: shapes, "labels": [1, 1], "scores": [0.9, 0.5]}]
    result = lenient([{key: shape, "labels": [1]}], predictions, "1 of 2", geometry=geometry)
    assert result["AP"] == pytest.approx(0.5)
    assert math.isnan(shapes[0, 0, 0])


def test_a_broken_true_box_is_still_refused():
    truth = [{"boxes": BROKEN_BOXES[:1], "labels": [1]}]
    with pytest.raises(snellen.InputError, match="negative side"):
        snellen.detection.evaluate(truth, predicted([]), invalid="false")


@pytest.mark.parametrize("protocol", ["coco", "lvis"])
def test_results_in_a_file_and_the_saved_run(protocol, saved, tmp_path):
    common = {"image_id": 1, "category_id": 1}
    truth = {
        "images": [{"id": 1, "neg_category_ids": [], "not_exhaustive_category_ids": []}],
        "categories": [{"id": 1, "name": "cat", "frequency": "f"}],
        "annotations": [common | {"id": 1, "bbox": BOX, "area": 400}],
    }
    if protocol == "coco":
        del truth["categories"][0]["frequency"]
    results = [common | {"bbox": [5, 5, -3, 9], "score": 0.9}, common | {"bbox": BOX, "score": 0.5}]
    result = lenient(saved("t.json", truth), saved("r.json", results), "1 of 2", protocol=protocol)
    assert result["AP"] == pytest.approx(0.5)
    result.save(tmp_path / "a.run")
    loaded = snellen.load(tmp_path / "a.run")
    assert loaded.protocol.invalid == "false" and "invalid" in loaded.signature
    assert loaded.explained().tables["worst"]


def test_batches_count_a_repeated_image_once():
    evaluator = snellen.detection.Evaluator(invalid="false")
    for key in (1, 2, 1):
        evaluator.update(TRUTH, predicted(BROKEN_BOXES[2:3]), ids=[key])
    with pytest.warns(snellen.InputWarning, match="2 of 4 predictions"):
        assert evaluator.compute()["AP"] == pytest.approx(0.5)


def test_a_model_that_has_diverged_gets_one_warning():
    predictions = [{"boxes": np.full((30, 4), math.nan), "labels": [1] * 30, "scores": [0.5] * 30}]
    result = lenient(TRUTH, predictions, "30 of 30")
    assert result["AP"] == 0 and len(result.notes) == 1
