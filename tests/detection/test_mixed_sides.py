"""Files whose two sides describe images, classes or boxes in different ways."""

import json

import pytest

import snellen
from snellen.detection import Evaluator, evaluate, evaluate_all

PERFECT = pytest.approx(1)
CORNERS = "image,class,x1,y1,x2,y2"


@pytest.fixture
def files(tmp_path, monkeypatch):
    """Write files into the working folder."""
    monkeypatch.chdir(tmp_path)

    def write(contents):
        for name, content in contents.items():
            (tmp_path / name).parent.mkdir(exist_ok=True)
            text = content if isinstance(content, str) else json.dumps(content)
            (tmp_path / name).write_text(text, "utf-8")

    return write


def coco(files_by_id, **more):
    """Each file has one box, in a place that follows from its name."""
    return {
        "images": [{"id": key, "file_name": f"{stem}.jpg"} for key, stem in files_by_id.items()],
        "annotations": [
            {"image_id": key, "category_id": 1, "bbox": [50 * stem, 0, 20, 20], **more}
            for key, stem in files_by_id.items()
        ],
        "categories": [{"id": 1, "name": "cat"}],
    }


def test_a_whole_dictionary_pairs_by_stem_even_when_its_ids_are_its_stems():
    assert evaluate(coco({2: 1, 1: 2}), coco({1: 1, 2: 2}, score=1))["AP"] == PERFECT


def test_batches_cannot_be_read_as_ids_and_then_as_stems():
    first, second, third = coco({1: 1, 2: 2, 3: 3}, score=1)["annotations"]
    evaluator = Evaluator(truth=coco({0: 1, 1: 2, 2: 3}))
    evaluator.update([third])
    evaluator.update([first, second])
    assert evaluator.compute()["AP"] == PERFECT
    evaluator = Evaluator(truth=coco({0: 1, 1: 2, 2: 3}))
    evaluator.update([first])
    with pytest.raises(snellen.InputError, match="earlier batches"):
        evaluator.update([third])


def test_batches_cannot_number_their_classes_in_two_ways(files):
    files({"t/a.txt": "11 .5 .5 .2 .2", "t/b.txt": "79 .5 .5 .2 .2"})
    low, high = (
        [{"image_id": stem, "category_id": key, "bbox": [0.4, 0.4, 0.2, 0.2], "score": 1}]
        for stem, key in (("a", 13), ("b", 90))
    )
    evaluator = Evaluator(truth="t", normalized=True)
    evaluator.update(high)
    evaluator.update(low)
    assert evaluator.compute()["AP"] == PERFECT
    evaluator = Evaluator(truth="t", normalized=True)
    evaluator.update(low)
    with pytest.raises(snellen.InputError, match="prediction_ids"):
        evaluator.update(high)


@pytest.mark.parametrize(
    ("truth", "predictions", "options"),
    [
        pytest.param(
            {"t/a.txt": "0 .5 .5 .2 .2", "t/classes.txt": "cat\ndog"},
            {"p/a.txt": "1 .5 .5 .2 .2 .9", "p/classes.txt": "dog\ncat"},
            {},
            id="each side lists its names",
        ),
        pytest.param(
            {"t.csv": "image,class_id,x1,y1,x2,y2\na,1,0,0,9,9\na,2,20,20,30,30"},
            {"p.csv": "image,category_id,x1,y1,x2,y2,score\na,1,0,0,9,9,1\na,2,20,20,30,30,1"},
            {},
            id="a table's ids are not Ultralytics'",
        ),
        pytest.param(
            {"t.csv": f"{CORNERS}\na,stop sign,0,0,9,9"},
            {"p.csv": f"{CORNERS},name,score\na,11,0,0,9,9,Stop\xa0sign,1"},
            {},
            id="a name beside an index, spelt otherwise",
        ),
        pytest.param(
            {"t.csv": f"{CORNERS},width,height\na,dog,80,60,240,180,640,480"},
            {"p/a.txt": "dog .9 .125 .125 .375 .375"},
            {"normalized": True},
            id="pixels against fractions",
        ),
        pytest.param(
            {"t/a.txt": "dog 10 10 30 40"},
            {"p/a.txt": "dog .9 10 10 20 30"},
            {"box_format": "xywh", "truth_box_format": "xyxy"},
            id="a box format for each side",
        ),
        pytest.param(
            {"t/a.txt": "dog 10 10 30 40"},
            {"p/comp4_det_test_dog.txt": "a .9 10 10 30 40"},
            {},
            id="the VOC kit's results",
        ),
        pytest.param(
            {"t/a.txt": "10 10 30 10 30 40 10 40 small car"},
            {"p/Task2_small car.txt": "a .9 10 10 30 40"},
            {},
            id="DOTA's upright task",
        ),
        pytest.param(
            {"t/a.txt": "0 .1 .1 .9 .1 .9 .5 .9 .9 .1 .9"},
            {"p/a.txt": "0 .5 .5 .8 .8 .9"},
            {},
            id="a large polygon is no pose",
        ),
    ],
)
def test_perfect_predictions(files, truth, predictions, options):
    files(truth | predictions)
    paths = (next(iter(side)).partition("/")[0] for side in (truth, predictions))
    assert evaluate(*paths, **options)["AP"] == PERFECT


POSE = "0 .5 .5 .2 .2 .4 .4 2 .6 .4 2 .6 .6 2 0 0 0"


@pytest.mark.parametrize(
    ("truth", "predictions", "options", "words"),
    [
        ("dog 10 10 30 40", "dog .9 10 10 20 30", {"box_format": "xywh"}, "--truth-box-format"),
        (
            "0 .1 .1 .4 .4",
            "0 .9 .1 .1 .4 .4",
            {"box_format": "xyxy", "normalized": True, "prediction_format": "text"},
            "--truth-format",
        ),
        (POSE, "0 .5 .5 .2 .2 .9", {"geometry": "rotated"}, "line 1: it is a pose"),
        ("0 .5 .5 .2 .2", "0 .5 .5 .2 .2 .4 .4 .6 .4 .6 .6 .9", {}, "looks like a pose"),
        ("0 .5 .5 .2 .2", "0 .5 .5 .2 .2 7", {}, "tracker"),
        ("0 .5 .5 .2 .2", "0 .5 .5 .2 .2 .9 2", {}, "tracker"),
    ],
)
def test_folders_that_would_be_misread(files, truth, predictions, options, words):
    files({"t/a.txt": truth, "p/a.txt": predictions})
    with pytest.raises(snellen.InputError, match=words):
        evaluate("t", "p", **options)


@pytest.mark.parametrize(
    ("table", "words"),
    [
        (f"{CORNERS}\nv1/1.jpg,a,0,0,9,9\nv2/1.jpg,a,0,0,9,9", "several images with the stem 1"),
        (f"{CORNERS}\n1.jpg,a,0,0,9,9\n1.png,a,0,0,9,9", "line 3: .* are the same name without"),
        ("image,class,cx,cy,w,h,angle\n1,a,50,50,100,10,90", "angle"),
        (f"{CORNERS},width,height\n1,a,0,0,9,9,64,48\n1,a,0,0,9,9,48,64", "same size"),
    ],
)
def test_tables_that_would_be_misread(files, table, words):
    files({"t.csv": table, "p/1.txt": "a .9 0 0 9 9"})
    with pytest.raises(snellen.InputError, match=words):
        evaluate("t.csv", "p")


def test_ids_keep_their_folders(files):
    header = "image_id,class,x1,y1,x2,y2"
    truth = f"{header}\nv1/1.jpg,a,0,0,9,9\nv2/1.jpg,a,20,20,30,30"
    files({"t.csv": truth, "p.csv": f"{header},score\nv2/1.jpg,a,0,0,9,9,1"})
    assert evaluate("t.csv", "p.csv")["AP"] == 0


def test_a_boxs_own_sides_are_not_the_images(files):
    files({"t.csv": f"{CORNERS},width,height\na,0,40,40,60,60,20,20", "p/a.txt": "0 .5 .5 .2 .2 1"})
    with pytest.raises(snellen.InputError, match="size is unknown"):
        evaluate("t.csv", "p")


def test_true_pixels_in_arrays_are_not_scaled():
    truth = [{"boxes": [[80, 60, 240, 180]], "labels": [1], "width": 640, "height": 480}]
    predictions = [{"boxes": [[0.125, 0.125, 0.375, 0.375]], "labels": [1], "scores": [1]}]
    with pytest.raises(snellen.InputError, match="true objects were declared as normalized"):
        evaluate(truth, predictions, normalized=True)


@pytest.mark.parametrize(
    ("truth", "words"),
    [
        ("stop_sign 0 0 9 9\nstop sign 20 20 30 30", "scored as two classes"),
        ("5 0 9 5 5 9 0 5 stop_sign 0", "--geometry rotated"),
    ],
)
def test_doubtful_truth_is_noted(files, truth, words):
    files({"t/a.txt": truth, "p/a.txt": "stop_sign .9 0 0 9 9"})
    with pytest.warns(Warning, match=words):
        evaluate("t", "p", truth_ids="name")


def test_classes_that_are_one_off_are_refused():
    boxes = [[20 * k, 0, 20 * k + 10, 10] for k in range(5)]
    truth = [{"boxes": boxes, "labels": [0, 1, 2, 3, 4]}] * 10
    with pytest.raises(snellen.InputError, match=r"--prediction-ids id\+1"):
        evaluate(truth, [{"boxes": boxes, "labels": [1, 2, 3, 4, 5], "scores": [1] * 5}] * 10)


def test_every_ruler_on_crowdpose_skips_coco():
    truth = coco({1: 1}, keypoints=[55, 5, 2] * 14, score=1)
    truth["images"][0]["crowdIndex"] = 0.5
    rulers = evaluate_all(truth, truth["annotations"], geometry="keypoints")
    assert list(rulers.results) == ["crowdpose"]


def test_lvis_needs_its_classes():
    with pytest.raises(snellen.InputError, match="needs the classes"):
        Evaluator(protocol="lvis", class_agnostic=True)
