"""Files, dictionaries and arrays of the same data give the same numbers."""

import copy
import pickle

import numpy as np
import pytest

import snellen
from snellen.detection import DetectionProtocol, convert_boxes
from tests.detection.generated import per_image, random_coco
from tests.detection.reference import evaluate

pytestmark = pytest.mark.kernels
GEOMETRIES = ["box", "mask", "boundary", "keypoints"]


@pytest.mark.parametrize("geometry", GEOMETRIES)
@pytest.mark.parametrize("seed", range(4))
def test_every_form_agrees(geometry, seed, saved):
    truth, results = random_coco(seed, geometry)
    targets, outputs = (
        per_image(truth, side, geometry) for side in (truth["annotations"], results)
    )
    truths = [saved("t.json", truth), truth, targets]
    predictions = [str(saved("r.json", results)), results, outputs]
    before = pickle.dumps((truths, predictions))
    expected = evaluate(truth, results, geometry=geometry)
    for one in truths:
        for other in predictions:
            result = evaluate(one, other, geometry=geometry, box_format="xywh")
            assert (result.metrics, result.signature) == (expected.metrics, expected.signature)
    assert pickle.dumps((truths, predictions)) == before


def test_one_array_of_results():
    truth, results = random_coco(0)
    table = np.array([[r["image_id"], *r["bbox"], r["score"], r["category_id"]] for r in results])
    assert evaluate(truth, table).to_dict() == evaluate(truth, results).to_dict()
    table[3, 0] = 2**24 + 2
    with pytest.raises(snellen.InputError, match=r"row 3.*float32"):
        evaluate(truth, table.astype(np.float32))


def test_numpy_values_inside_dictionaries():
    truth, results = random_coco(0)
    converted = [{key: np.array(value)[()] for key, value in result.items()} for result in results]
    assert evaluate(truth, converted).to_dict() == evaluate(truth, results).to_dict()


def one_image(true_boxes, boxes, **more):
    truth = [{"boxes": true_boxes, "labels": [0] * len(true_boxes), **more}]
    return truth, [{"boxes": boxes, "labels": [0] * len(boxes), "scores": [0.5] * len(boxes)}]


def test_dictionaries_hold_corners_unless_stated():
    assert evaluate(*one_image([[10, 10, 20, 20]], [[10, 10, 20, 16]]))["AP"] == pytest.approx(0.3)
    sides = one_image([[10, 10, 20, 20]], [[10, 10, 20, 16]])
    assert evaluate(*sides, box_format="xywh")["AP"] == pytest.approx(0.7)


def test_fractions_have_size_bands_only_with_the_image_size():
    boxes = convert_boxes([[100, 100, 50, 50]], "xywh", "cxcywh", target_size=(640, 480))
    options = {"box_format": "cxcywh", "normalized": True}
    unsized = evaluate(*one_image(boxes, boxes), **options)
    assert [unsized[name] for name in ("AR100", "ARs", "ARm", "APs")] == [1, None, None, None]
    assert np.isnan(unsized.curves["precision"][..., 1:, :]).all()
    sized = evaluate(*one_image(boxes, boxes, width=640, height=480), **options)
    assert [sized[name] for name in ("AR100", "ARs", "ARm")] == [1, None, 1]


def test_class_names(tmp_path):
    (tmp_path / "names.txt").write_text("\ufeffcat \r\ndog\r\n\r\n", encoding="utf-8")
    sides = one_image([[1, 1, 9, 9]], [[1, 1, 9, 9]])
    for classes in (["cat", "dog"], {0: "cat", 1: "dog"}, tmp_path / "names.txt"):
        rows = evaluate(*sides, classes=classes).per_class
        assert (rows["cat"]["AR100"], rows["cat"]["objects"], rows["dog"]["AP"]) == (1, 1, None)
    with pytest.raises(snellen.InputError, match="label 0 is not"):
        evaluate(*sides, classes={1: "dog"})


def test_classes_that_share_a_name_keep_their_rows():
    truth, results = random_coco(0)
    truth["categories"][0]["name"] = "class 1"
    assert list(evaluate(truth, results).per_class)[:2] == ["class 1 (id 1)", "class 1 (id 3)"]


@pytest.mark.parametrize(
    ("edit", "words"),
    [
        (lambda truth, outputs: outputs.pop(), "6 images, but predictions has 5"),
        (lambda truth, outputs: outputs.reverse(), "same order"),
        (lambda truth, outputs: outputs[1].pop("scores"), r'predictions\[1\] has no "scores"'),
        (lambda truth, outputs: outputs[1].update(scores=[0.5]), r'\[1\]\["scores"\] has shape'),
        (lambda truth, outputs: outputs[1].update(boxes=[[1], [2, 3]]), "array of numbers"),
        (lambda truth, outputs: truth[1].update(width=[1, 2], height=3), "not a number"),
        (lambda truth, outputs: outputs[1].update(labels=outputs[1]["scores"]), "not a class id"),
        (lambda truth, outputs: outputs[1]["scores"].fill(np.nan), r"predictions\[1\], row 0"),
        (lambda truth, outputs: outputs.__setitem__(1, None), "not a dictionary"),
    ],
)
def test_bad_arrays(edit, words):
    truth, results = random_coco(0)
    targets, outputs = per_image(truth, truth["annotations"]), per_image(truth, results)
    edit(targets, outputs)
    with pytest.raises(snellen.InputError, match=words):
        evaluate(targets, outputs, box_format="xywh")


def test_wanted_metrics_alone_are_given():
    sides = random_coco(0)
    whole, some = evaluate(*sides), evaluate(*sides, metrics="ar10,AP75")
    assert some.metrics == {"AR10": whole["AR10"], "AP75": whole["AP75"]}
    assert some.signature == whole.signature


def test_the_signature_follows_the_truth_and_the_settings():
    truth, results = random_coco(0)
    plain = evaluate(truth, results).signature
    assert plain.startswith("detection:coco|images:6|truth:")
    reordered = truth | {key: truth[key][::-1] for key in truth}
    assert evaluate(reordered, results[:3]).signature == plain
    assert evaluate(truth, results, max_detections=[100, 10, 1], threads=1).signature == plain
    assert "|max-detections:5,50|" in evaluate(truth, results, max_detections="50,5").signature
    assert "|size-bands:none|" in evaluate(truth, results, size_bands="none").signature
    poses = evaluate(*random_coco(0, "keypoints"), geometry="keypoints")
    assert poses.signature.startswith("detection:coco|geometry:keypoints|images:6|")


@pytest.mark.parametrize(
    ("geometry", "change"),
    [
        ("box", {"bbox": [1, 2, 3, 4.001]}),
        ("box", {"area": 5}),
        ("box", {"iscrowd": 1}),
        ("box", {"category_id": 17}),
        ("mask", {"segmentation": [[0, 0, 9, 0, 9, 9]]}),
        ("keypoints", {"keypoints": [1] * 51}),
    ],
)
def test_the_fingerprint_notices_one_changed_object(geometry, change):
    truth, results = random_coco(0, geometry)
    changed = copy.deepcopy(truth)
    next(one for one in changed["annotations"] if not one["iscrowd"]).update(change)
    signatures = {evaluate(one, results, geometry=geometry).signature for one in (truth, changed)}
    assert len(signatures) == 2


def test_the_fingerprint_notices_objects_that_changed_images():
    truth, results = random_coco(0)
    plain = evaluate(truth, results).signature
    one, other = list({annotation["image_id"] for annotation in truth["annotations"]})[:2]
    for annotation in truth["annotations"]:
        annotation["image_id"] = {one: other, other: one}.get(*[annotation["image_id"]] * 2)
    assert evaluate(truth, results).signature != plain


def test_a_protocol_made_by_hand_is_checked():
    protocol = DetectionProtocol(name="coco", max_detections=(100, 10, 1))
    assert protocol == snellen.detection.PROTOCOLS["coco"]
    with pytest.raises(snellen.InputError, match="geometry"):
        DetectionProtocol(name="mine", geometry="segm")


def test_arrays_in_fortran_order():
    boxes = np.array([[10, 10, 20, 20], [30, 30, 50, 50.0]], order="F")
    assert evaluate(*one_image(boxes, boxes))["AR100"] == 1


def test_a_true_pose_without_a_box_is_sized_by_its_labelled_points():
    pose = np.zeros((1, 17, 3))
    pose[0, :2] = [[500, 500, 2], [540, 540, 2]]
    image = {"labels": [1], "keypoints": pose}
    guess = image | {"scores": [1], "keypoints": pose + 10}
    assert evaluate([image], [guess], geometry="keypoints")["AP"] == 0


def test_dictionaries_need_ids_to_meet_coco_results():
    truth, _ = one_image([[1, 1, 9, 9]], [])
    with pytest.raises(snellen.InputError, match="have no image ids"):
        evaluate(truth, [{"image_id": 0, "category_id": 0, "bbox": [1, 1, 8, 8], "score": 1}])


def test_a_result_pickles_and_prints():
    result = evaluate(*random_coco(0))
    restored = pickle.loads(pickle.dumps(result))
    assert str(restored) == str(result) and result.signature in repr(result)
    np.testing.assert_array_equal(restored.curves["precision"], result.curves["precision"])
    with pytest.raises(KeyError, match="AP50"):
        result["ap50"]
