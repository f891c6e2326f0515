"""CVAT, LabelMe, Label Studio, KITTI and gzip, on files small enough to work out by hand."""

import base64
import gzip
import io
import json
from pathlib import Path

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from PIL import Image

from snellen import InputError, InputWarning
from snellen.cli.main import main
from snellen.detection import evaluate
from snellen.formats.objects.labelling.drawn_shapes import DrawnShape, mask_numbers
from tests.detection.small_sets import write

HEADER = "image,class,score,xmin,ymin,xmax,ymax\n"
PERFECT = pytest.approx(1)


@pytest.fixture(autouse=True)
def in_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def cvat(shapes):
    return (
        f'<annotations><image id="7" name="day/a.jpg" width="200" height="100">{shapes}</image>'
        '<image id="8" name="day/b.jpg" width="200" height="100"/></annotations>'
    )


def rectangle(**value):
    value = {"x": 10, "y": 20, "width": 20, "height": 30, "rectanglelabels": ["cat"]} | value
    return {
        "type": "rectanglelabels",
        "value": value,
        "original_width": 200,
        "original_height": 100,
    }


def task(name, *annotations):
    return {"data": {"image": f"/data/upload/1/{name}"}, "annotations": list(annotations)}


def test_cvat_turns_boxes_about_their_centre_and_counts_empty_images():
    box = '<box label="cat" xtl="40" ytl="40" xbr="100" ybr="60" rotation="90"/><tag label="day"/>'
    rows = "a.jpg,cat,0.5,60,20,80,80\nb.jpg,cat,0.9,1,1,9,9\n"
    write({"t/annotations.xml": cvat(box), "p.csv": HEADER + rows})
    for truth in ("t", "t/annotations.xml"):
        with pytest.warns(InputWarning, match="1 tag"):
            assert evaluate(truth, "p.csv")["AP"] == pytest.approx(0.5)


@pytest.mark.parametrize(
    ("shape", "cause"),
    [
        ('<ellipse label="cat"/>', '"ellipse", which is not read'),
        ('<box label="cat" xtl="1,5" ytl="1" xbr="9" ybr="9"/>', '"xtl" has a value'),
        ('<box xtl="1" ytl="1" xbr="9" ybr="9"/>', "no label"),
        ('<polygon label="cat" points="1,2;3"/>', "not x, y pairs"),
        ('<mask label="cat" rle="1, 2" left="0" top="0" width="2" height="2"/>', "2 x 2 pixels"),
    ],
)
def test_cvat_faults_have_a_place(shape, cause):
    write({"t.xml": cvat(shape), "p.csv": HEADER})
    with pytest.raises(InputError, match=f't.xml, shape 1 of "day/a.jpg": .*{cause}'):
        evaluate("t.xml", "p.csv")


@settings(max_examples=60, deadline=None)
@given(st.integers(0, 2**32), st.integers(-6, 8), st.integers(-6, 8), st.integers(1, 3))
def test_patches_are_pasted_and_cut_as_pixels_would_be(seed, left, top, count):
    patches = np.random.default_rng(seed).random((count, 7, 4)) < 0.6
    canvas = np.zeros((40, 40), bool)
    canvas[10 + top : 17 + top, 10 + left : 14 + left] = patches.any(axis=0)
    parts = [DrawnShape("mask", [(left, top)], patch) for patch in patches]
    lengths = mask_numbers(parts, (6, 5)).numbers.astype(int)
    pixels = (np.arange(len(lengths)) % 2).repeat(lengths).reshape(6, 5).T
    assert np.array_equal(pixels, canvas[10:15, 10:16])


def test_labelme_groups_a_polygon_with_a_mask():
    png = io.BytesIO()
    Image.new("L", (10, 20), 1).save(png, "PNG")
    patch = {"shape_type": "mask", "mask": base64.b64encode(png.getvalue()).decode()}
    shapes = [
        {"points": [[20, 30], [10, 10]], "shape_type": "rectangle"},
        {"points": [[39.6, 10.2], [49, 29]], **patch},
    ]
    shapes = [shape | {"label": "cat", "group_id": 0} for shape in shapes]
    content = {"shapes": shapes, "imagePath": "..\\old.jpg", "imageWidth": 60, "imageHeight": 40}
    write({"t/a.json": content, "t/labels.txt": "cat", "p.csv": f"{HEADER}a,cat,1,10,10,50,30"})
    assert evaluate("t", "p.csv")["AP"] == PERFECT
    mask = np.zeros((1, 40, 60), bool)
    mask[0, 10:30, 10:20] = mask[0, 10:30, 40:50] = True
    predictions = [{"image_id": "a", "masks": mask, "labels": ["cat"], "scores": [1]}]
    assert evaluate("t", predictions, geometry="mask")["AP"] == PERFECT
    with pytest.raises(InputError, match="read from a folder"):
        evaluate("t/a.json", "p.csv")


def test_an_empty_group_id_joins_nothing():
    corners = ([[10, 10], [20, 30]], [[40, 10], [50, 30]])
    shared = {"label": "cat", "shape_type": "rectangle", "group_id": ""}
    shapes = [shared | {"points": points} for points in corners]
    content = {"shapes": shapes, "imageWidth": 60, "imageHeight": 40}
    write({"t/a.json": content, "p.csv": f"{HEADER}a,cat,1,10,10,20,30\na,cat,1,40,10,50,30"})
    assert evaluate("t", "p.csv")["AP"] == PERFECT


def test_json_beside_other_labels_is_still_skipped():
    write({"t/a.txt": "cat 1 1 9 9", "t/a.json": {"shapes": []}, "p/a.txt": "cat 0.9 1 1 9 9"})
    assert evaluate("t", "p")["AP"] == PERFECT


def test_label_studio_chooses_the_truth_and_leaves_out_unlabelled_images():
    wrong = {"result": [rectangle(x=70)]}
    tasks = [
        task("0123abcd-a.jpg", wrong, {"result": [rectangle()], "ground_truth": True}),
        task("4567abcd-b.jpg", wrong | {"was_cancelled": True}),
        task("89abcdef-c.jpg", {"result": []}),
    ]
    rows = "a.jpg,cat,0.5,20,20,60,50\nb.jpg,cat,0.9,1,1,9,9\nc.jpg,cat,0.1,1,1,9,9\n"
    write({"t.json": tasks, "p.csv": HEADER + rows})
    Path("images").mkdir()
    for name in "abc":
        Image.new("L", (200, 100)).save(f"images/{name}.jpg")
    for options in ({}, {"images": "images"}, {"only_images": "predicted"}):
        with pytest.warns(InputWarning, match="1 image of t.json that nobody has labelled"):
            assert evaluate("t.json", "p.csv", **options)["AP"] == PERFECT
    assert main(["convert", "t.json", "-o", "coco.json", "--to", "coco"]) == 0
    assert len(json.loads(Path("coco.json").read_text())["images"]) == 2


def test_label_studio_predictions_take_the_truths_size():
    """Turned about its corner, a box of 40 x 30 pixels at 100, 20 spans 70 to 100 and 20 to 60."""
    result = rectangle(x=50, rotation=90) | {"score": 0.8}
    del result["original_width"], result["original_height"]
    address = "/data/local-files/?d=day/0123abcd-a.jpg"
    write(
        {
            "t.xml": cvat('<box label="cat" xtl="70" ytl="20" xbr="100" ybr="60"/>'),
            "p.json": [{"data": {"photo": address}, "predictions": [{"result": [result]}]}],
        }
    )
    assert evaluate("t.xml", "p.json")["AP"] == PERFECT


def kitti(name, box, score=""):
    return f"{name} 0 0 -1 {box} 1 1 3 0 1 46 -1 {score}\n"


def test_kitti_dont_care_is_a_crowd_only_where_there_are_crowds():
    truth = kitti("Car", "10 10 50 50") + kitti("DontCare", "100 10 200 90")
    predictions = kitti("Car", "10 10 50 50", 0.5) + kitti("Car", "110 20 130 40", 0.9)
    write({"t/000001.txt": truth, "p/000001.txt": predictions})
    assert evaluate("t", "p")["AP"] == PERFECT
    assert evaluate("t", "p", protocol="voc12")["mAP"] == 0.5


def test_gzip():
    content = json.dumps([task("a.jpg", {"result": [rectangle()]})]).encode()
    results = [{"image_id": "a", "category_id": "cat", "bbox": [20, 20, 40, 30], "score": 1}]
    Path("t.json.gz").write_bytes(gzip.compress(content))
    packed = gzip.compress(json.dumps(results).encode())
    Path("p.json.gz").write_bytes(packed)
    assert evaluate("t.json.gz", "p.json.gz", prediction_ids="name")["AP"] == PERFECT
    Path("p.json.gz").write_bytes(packed[:-9])
    with pytest.raises(InputError, match="damaged gzip file"):
        evaluate("t.json.gz", "p.json.gz")
