import numpy as np
import pytest
import tidecv
from hypothesis import assume, given, settings
from hypothesis import strategies as st
from pycocotools import mask as reference_masks

import snellen
from tests.detection.reference import evaluate

pytestmark = pytest.mark.kernels


def scenes(seed, images=6):
    """Every class keeps an object that is found, since tidecv scores a class without any as 0."""
    rng, objects, predictions = np.random.default_rng(seed), [], []
    for image in range(images):
        for number in range(6):
            box, label = np.r_[rng.uniform(0, 60, 2), rng.uniform(15, 40, 2)], number % 3
            ids, is_sure = {"image_id": image, "category_id": label}, image == 0 and number < 3
            objects.append(
                ids
                | {
                    "id": len(objects) + 1,
                    "bbox": box.tolist(),
                    "iscrowd": int(number == 5 and rng.random() < 0.3),
                }
            )
            for _ in range(1 if is_sure else rng.integers(4)):
                moved = (
                    box + np.r_[rng.normal(0, 0 if is_sure else rng.choice([2, 8, 40]), 2), 0, 0]
                )
                own = label if is_sure or rng.random() < 0.7 else int(rng.integers(3))
                predictions.append(
                    ids | {"category_id": own, "bbox": moved.tolist(), "score": rng.random()}
                )
    for each in objects + predictions:
        each["segmentation"] = reference_masks.frPyObjects(np.array([each["bbox"]]), 110, 110)[0]
    listing = [{"id": image, "width": 110, "height": 110} for image in range(images)]
    return {
        "images": listing,
        "categories": [{"id": key} for key in range(3)],
        "annotations": objects,
    }, predictions


def is_half_on_a_crowd(truth, predictions):
    return any(
        reference_masks.iou([each["segmentation"]], [crowd["segmentation"]], [1])[0, 0] == 0.5
        for crowd in truth["annotations"]
        for each in predictions
        if crowd["iscrowd"] and crowd["image_id"] == each["image_id"]
    )


@settings(max_examples=40)
@given(st.integers(0, 2**32), st.sampled_from(["box", "mask"]))
def test_the_breakdown_equals_tidecvs(seed, geometry):
    truth, predictions = scenes(seed)
    assume(not is_half_on_a_crowd(truth, predictions))  # COCO ignores such a one; tidecv does not
    true, own = tidecv.Data("truth"), tidecv.Data("predictions")
    for each in truth["annotations"]:
        add = true.add_ignore_region if each["iscrowd"] else true.add_ground_truth
        add(each["image_id"], each["category_id"], each["bbox"], each["segmentation"])
    for each in predictions:
        own.add_detection(
            each["image_id"], each["category_id"], each["score"], each["bbox"], each["segmentation"]
        )
    run = tidecv.TIDE().evaluate(
        true, own, mode=tidecv.TIDE.BOX if geometry == "box" else tidecv.TIDE.MASK
    )
    errors = evaluate(truth, predictions, geometry=geometry).explainer.errors
    found = errors.breakdown(
        np.arange(101) / 100, np.ones(3, bool)
    )  # its recall points are not COCO's doubles
    counts = [
        sum(getattr(error, "pred", {}).get("used", False) is not None for error in kind)
        for kind in run.error_dict.values()
    ]
    assert found.counts.tolist() == counts and found.average == pytest.approx(run.ap / 100)
    assert found.costs == pytest.approx(
        np.array(list(run.fix_main_errors().values())) / 100, abs=1e-12
    )


def test_the_confusion_matrix_has_a_background():
    boxes = [[at, 0, at + 9, 9] for at in (0, 20, 40, 60)]
    truth = [{"boxes": boxes[:3], "labels": [1, 1, 2]}]
    own = [
        {
            "boxes": [boxes[0], boxes[1], boxes[3], boxes[2]],
            "labels": [1, 2, 2, 2],
            "scores": [0.5, 0.8, 0.9, 0.1],
        }
    ]
    result = evaluate(truth, own)
    cells = zip(*result.explainer.errors.confusion(0.5)[:2], strict=True)
    assert sorted(cells) == [(0, 0), (0, 1), (1, 2), (2, 1)]
    tables = result.explained().tables
    assert tables["worst"] == [{"id": "0", "TP": 2, "FP": 2, "FN": 1, "errors": 3}]
    assert sum(row["count"] for row in tables["calibration"]) == 4


def grid(shift=0.0, kept=40, clutter=0):
    boxes = np.array([[20 * at, 0, 20 * at + 10, 10] for at in range(40 + clutter)], float)
    own = np.r_[boxes[:kept] + np.array([shift, 0, shift, 0]), boxes[40:]]
    scores = np.r_[np.full(kept, 0.5), np.full(clutter, 0.9)]
    return [{"boxes": boxes[:40], "labels": [1] * 40}], [
        {"boxes": own, "labels": [1] * len(own), "scores": scores}
    ]


@pytest.mark.parametrize(
    ("sides", "options", "words"),
    [
        (grid(), {}, []),
        (grid(shift=2), {}, ["not located well"]),
        (grid(clutter=50), {}, ["outrank"]),
        (grid(kept=8), {}, ["no good prediction"]),
        (grid(), {"max_detections": 30}, ["maximum of 30"]),
    ],
)
def test_detections_readings_come_only_when_the_numbers_support_them(sides, options, words):
    readings = evaluate(*sides, **options).readings
    assert len(readings) == len(words) and all(map(str.__contains__, readings, words))


def test_the_other_readings():
    truth = np.zeros((20, 400), np.uint8)
    truth[:, :2] = 1
    assert "far above mIoU" in snellen.semantic.evaluate(truth, truth * 0).readings[0]
    stripes = np.tile(np.arange(400) // 10, (4, 1)).astype(np.uint8)
    assert (
        not snellen.semantic.evaluate(truth, truth).readings
        + snellen.panoptic.evaluate(stripes, stripes).readings
    )
    assert (
        "outlines are poor"
        in snellen.panoptic.evaluate(stripes, np.roll(stripes, 2, 1)).readings[0]
    )
    assert "near misses" in snellen.panoptic.evaluate(stripes, np.roll(stripes, 4, 1)).readings[-1]
    sides = (np.dstack([0 * stripes, each]) for each in (stripes, np.minimum(stripes, 12)))
    assert "far below SQ" in snellen.panoptic.evaluate(*sides).readings[0]
    scores = np.eye(8)[[0, 1, 2, 0, 0, 0, 0, 0]] + np.diag([0.5] * 7 + [-1])
    assert "runner-up" in snellen.classification.evaluate(np.arange(8), scores).readings[0]
