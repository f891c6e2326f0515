"""Frames, other libraries' objects, names and generators give the score of the same COCO data."""

from types import SimpleNamespace

import numpy as np
import pytest

from snellen import InputError
from snellen.detection import Evaluator, evaluate
from snellen.pycocotools.coco import COCO

NAMES = ["cat", "dog", "owl"]
IMAGES = range(12)


def scene(number):
    """True corners and labels, then predicted ones and scores. Image 0 has no objects."""
    rng = np.random.default_rng(number)
    count = number % 4
    corner = rng.uniform(0, 150, (count, 2))
    boxes = np.hstack([corner, corner + rng.uniform(20, 140, (count, 2))])
    labels = rng.integers(0, 3, count)
    predicted = np.vstack([boxes + rng.uniform(-6, 6, boxes.shape), [[1, 1, 30, 30]]])
    return boxes, labels, predicted, np.append(labels, number % 3), rng.random(count + 1)


SCENES = list(map(scene, IMAGES))


def xywh(box):
    return [box[0], box[1], box[2] - box[0], box[3] - box[1]]


def named(labels):
    return [NAMES[label] for label in labels]


# The ids are neither the indexes nor in their order, so only names can pair with them.
IDS = [2, 0, 1]
TRUTH = {
    "images": [
        {"id": 50 - n, "file_name": f"{n}.jpg", "width": 300, "height": 300} for n in IMAGES
    ],
    "categories": [{"id": key, "name": name} for key, name in zip(IDS, NAMES, strict=True)],
    "annotations": [
        {"id": 9 * n + at, "image_id": 50 - n, "category_id": IDS[label], "bbox": xywh(box)}
        for n, (boxes, labels, *_) in enumerate(SCENES)
        for at, (box, label) in enumerate(zip(boxes.tolist(), labels, strict=True))
    ],
}
RESULTS = [
    {"image_id": 50 - n, "category_id": IDS[label], "bbox": xywh(box), "score": score}
    for n, (_, _, boxes, labels, scores) in enumerate(SCENES)
    for box, label, score in zip(boxes.tolist(), labels, scores.tolist(), strict=True)
]


@pytest.fixture(scope="module")
def expected():
    value = evaluate(TRUTH, RESULTS)["AP"]
    assert 0.2 < value < 0.9
    return pytest.approx(value, abs=1e-12)


def true_dicts(convert=lambda labels: labels):
    return [{"boxes": boxes, "labels": convert(labels)} for boxes, labels, *_ in SCENES]


def predicted_dicts(convert=lambda labels: labels):
    return [{"boxes": b, "labels": convert(k), "scores": s} for _, _, b, k, s in SCENES]


def detections(boxes, labels, scores=None, shift=0):
    data = {"class_name": np.array(named(labels))}
    return SimpleNamespace(
        xyxy=boxes, class_id=(labels + shift) % 3, confidence=scores, mask=None, data=data
    )


def results(number):
    _, _, boxes, labels, scores = SCENES[number]
    return SimpleNamespace(
        boxes=SimpleNamespace(xyxy=boxes, cls=labels.astype(float), conf=scores),
        masks=SimpleNamespace(data=np.ones((len(labels), 64, 64))),
        names=dict(enumerate(NAMES)),
        orig_shape=(300, 300),
        path=f"/data/val/{number}.jpg",
    )


class Dataset(list):
    features = {  # noqa: RUF012
        "image_id": None,
        "objects": {"category": SimpleNamespace(feature=SimpleNamespace(names=NAMES))},
    }

    def with_format(self, _):
        return self

    select_columns = with_format


def dataset(form, has_areas=True):
    rows = Dataset()
    for number, (boxes, labels, *_) in enumerate(SCENES):
        objects = {"bbox": list(map(form, boxes.tolist())), "category": labels.tolist()}
        if has_areas:
            objects["area"] = (boxes[:, 2:] - boxes[:, :2]).prod(axis=1).tolist()
        rows.append({"image_id": number, "objects": objects})
    return rows


def test_data_frames_and_parquet(expected, tmp_path):
    pandas = pytest.importorskip("pandas")
    corners = ["xmin", "ymin", "xmax", "ymax"]
    true_rows = [[f"{number}.jpg", *[None] * 5] for number in (0, 4, 8)]  # which have no objects
    predicted_rows = []
    for number, (boxes, labels, *predicted) in enumerate(SCENES):
        image = f"{number}.jpg"
        true_rows += [[image, NAMES[k], *box] for box, k in zip(boxes, labels, strict=True)]
        predicted_rows += [[image, NAMES[k], *b, s] for b, k, s in zip(*predicted, strict=True)]
    truth = pandas.DataFrame(true_rows, columns=["image", "class", *corners])
    predictions = pandas.DataFrame(predicted_rows, columns=["Image", "label", *corners, "conf"])
    before = predictions.copy()
    assert evaluate(truth, predictions)["AP"] == expected
    assert evaluate(TRUTH, predictions.convert_dtypes().set_index("Image"))["AP"] == expected
    assert predictions.equals(before)
    predictions.to_parquet(tmp_path / "p.parquet")
    assert evaluate(TRUTH, tmp_path / "p.parquet")["AP"] == expected
    predictions.loc[3, "conf"] = None
    with pytest.raises(InputError, match='the predictions, row 3, column "conf"'):
        evaluate(TRUTH, predictions)


def test_coco_objects(expected):
    original = pytest.importorskip("pycocotools.coco").COCO
    for kind in (COCO, original):
        truth = kind()
        truth.dataset = TRUTH
        truth.createIndex()
        assert evaluate(truth, truth.loadRes([dict(r) for r in RESULTS]))["AP"] == expected


def test_generators(expected):
    assert evaluate(iter(true_dicts()), iter(predicted_dicts()))["AP"] == expected
    assert evaluate(TRUTH, iter(RESULTS))["AP"] == expected
    assert evaluate(TRUTH, iter([]))["AP"] == 0


@pytest.mark.parametrize(
    ("truth", "predictions", "options"),
    [
        (true_dicts(named), predicted_dicts(named), {}),
        (true_dicts(named), predicted_dicts(lambda labels: np.array(named(labels))), {}),
        (true_dicts(named), predicted_dicts(), {"classes": NAMES}),
        (true_dicts(), predicted_dicts(named), {"classes": NAMES}),
        (true_dicts(), list(map(results, IMAGES)), {}),
        (true_dicts(named), list(map(results, IMAGES)), {"classes": NAMES[::-1]}),
        ([detections(*s[:2]) for s in SCENES], [detections(*s[2:]) for s in SCENES], {}),
        (true_dicts(), [detections(*s[2:], shift=1) for s in SCENES], {"classes": NAMES}),
    ],
)
def test_whole_and_image_by_image(truth, predictions, options, expected):
    assert evaluate(truth, predictions, **options)["AP"] == expected
    evaluator = Evaluator(**options)
    for true, predicted in zip(truth, predictions, strict=True):
        evaluator.update(true, predicted)
        evaluator.compute()
    assert evaluator.compute()["AP"] == expected


def test_objects_pair_with_a_file_by_name(expected):
    assert evaluate(TRUTH, map(results, IMAGES), box_format="xywh")["AP"] == expected
    for key in (lambda n: 50 - n, "{}.jpg".format):
        by_image = {key(n): detections(*SCENES[n][2:]) for n in IMAGES}
        assert evaluate(TRUTH, by_image)["AP"] == expected
    evaluator = Evaluator(truth=TRUTH)
    for number in IMAGES:
        evaluator.update(results(number))
    assert evaluator.compute()["AP"] == expected


def test_hugging_face_data_sets(expected):
    for form, name in ((xywh, "xywh"), (list, "xyxy")):
        outcome = evaluate(dataset(form), predicted_dicts())
        assert outcome["AP"] == expected
        assert any(f"as {name}" in line for line in outcome.inferred)
    with pytest.raises(InputError, match="truth_box_format"):
        evaluate(dataset(list, has_areas=False), predicted_dicts())
    stated = evaluate(dataset(list, has_areas=False), predicted_dicts(), truth_box_format="xyxy")
    assert stated["AP"] == expected
    evaluator = Evaluator(truth=dataset(xywh))
    evaluator.update(predicted_dicts(named), ids=IMAGES)
    assert evaluator.compute()["AP"] == expected


def test_what_cannot_pair_is_refused():
    with pytest.raises(InputError, match=r"are numbers, but other labels are names"):
        evaluate(true_dicts(named), predicted_dicts())
    with pytest.raises(InputError, match="numbered in two ways"):
        evaluate([detections(*s[:2]) for s in SCENES], [detections(*s[2:], 1) for s in SCENES])
    with pytest.raises(InputError, match='both "Cat" and "cat"'):
        evaluate(true_dicts(named), predicted_dicts(lambda labels: ["Cat"] * len(labels)))
    with pytest.raises(InputError, match="retina_masks=True"):
        evaluate(true_dicts(), map(results, IMAGES), geometry="mask")
    evaluator = Evaluator()
    evaluator.update(true_dicts(), predicted_dicts())
    with pytest.raises(InputError, match="are names, but other labels are numbers"):
        evaluator.update(true_dicts(named), predicted_dicts(named))


def rows_with_file_names():
    return [
        {"file_name": f"{row['image_id']}.jpg", "objects": row["objects"]} for row in dataset(xywh)
    ]


def detections_by_path():
    return {f"images/{n}.jpg": detections(*SCENES[n][:2]) for n in IMAGES}


@pytest.mark.parametrize("truth", [rows_with_file_names, detections_by_path])
def test_results_in_another_order_than_the_truth_are_refused(truth, expected):
    in_order = list(map(results, IMAGES))
    as_a_folder_lists_them = sorted(in_order, key=lambda each: each.path)
    with pytest.raises(InputError, match=r'2.jpg", but predictions\[2\] is .*/10.jpg'):
        evaluate(truth(), as_a_folder_lists_them, truth_box_format="xywh")
    assert evaluate(truth(), in_order, truth_box_format="xywh")["AP"] == expected


@pytest.mark.parametrize(
    ("path", "ids"), [("image0.jpg", None), ("/clips/a.mp4", None), ("/copies/a.jpg", IMAGES)]
)
def test_results_of_arrays_videos_and_renamed_files_pair_by_position(path, ids, expected):
    predictions = [SimpleNamespace(**vars(results(n)) | {"path": path}) for n in IMAGES]
    evaluator = Evaluator(truth_box_format="xywh")
    evaluator.update(rows_with_file_names(), predictions, ids=ids)
    assert evaluator.compute()["AP"] == expected


def test_a_streamed_data_set_and_rows_from_pandas(expected):
    rows = dataset(xywh)
    rows.features = None
    for row in rows:
        columns = row["objects"]
        values = zip(*columns.values(), strict=True)
        row["objects"] = np.array([dict(zip(columns, each, strict=True)) for each in values])
    assert evaluate(rows, predicted_dicts(), truth_box_format="xywh")["AP"] == expected
