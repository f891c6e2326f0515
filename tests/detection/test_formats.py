"""Any format on either side gives the same numbers, and a bad file gets its place and cause."""

import json
import re
import unicodedata

import pytest

import snellen
from snellen.detection import Evaluator
from tests.detection import writers
from tests.detection.reference import evaluate
from tests.detection.writers import NAMES

TRUTHS = ["coco", "voc", "yolo", "yolo_polygons", "text", "dota", "csv"]


@pytest.fixture
def write(tmp_path):
    def write(form, predicted):
        return getattr(writers, form)(tmp_path / f"{form}-{predicted}", predicted)

    return write


@pytest.fixture
def known(tmp_path):
    """The options that tell every format the names and sizes."""
    return {"classes": NAMES, "images": writers.images(tmp_path / "images")}


@pytest.fixture
def expected(write):
    return evaluate(write("coco", False), write("coco", True))


def edit(path, old, new):
    path.write_text(re.sub(old, new, path.read_text("utf-8"), count=1, flags=re.M), "utf-8")


@pytest.mark.parametrize("truth", TRUTHS)
@pytest.mark.parametrize("predictions", [*TRUTHS, "ultralytics"])
def test_any_mix(truth, predictions, write, known, expected):
    result = evaluate(write(truth, False), write(predictions, True), **known)
    assert 0.1 < expected["AP"] < 0.9 and result.metrics == pytest.approx(
        expected.metrics, abs=1e-12
    )
    assert (result.per_class, result.counts) == (expected.per_class, expected.counts)


@pytest.mark.parametrize("form", ["coco", "voc", "yolo_polygons", "text", "dota", "csv"])
def test_upright_boxes_score_the_same_as_rotated_ones(form, write, known, expected):
    result = evaluate(write(form, False), write("dota", True), geometry="rotated", **known)
    assert result.metrics == pytest.approx(expected.metrics, abs=1e-12)


def test_yolo_polygons_as_masks(write, known, expected):
    result = evaluate(
        write("yolo_polygons", False), write("yolo_polygons", True), geometry="mask", **known
    )
    assert result.metrics == pytest.approx(expected.metrics, abs=1e-12)


def test_yolo_without_sizes_has_no_size_bands_and_no_voc(write, expected):
    sides = write("yolo", False), write("yolo", True)
    result = evaluate(*sides)
    assert (result["AP50"], result["APs"], list(result.per_class)) == (
        expected["AP50"],
        None,
        list("012"),
    )
    with pytest.raises(snellen.InputError, match="--images"):
        evaluate(*sides, protocol="voc12")
    with pytest.raises(snellen.InputError, match="--images"):
        evaluate(sides[0], write("ultralytics", True))


def test_yolo_background_images_come_from_the_image_folder(write, known, expected):
    truth, predictions = write("yolo", False), write("yolo", True)
    (truth / "empty.txt").unlink()
    (predictions / "empty.txt").write_text("0 .5 .5 .2 .2 1")
    with pytest.raises(snellen.InputError, match="list them with --images"):
        evaluate(truth, predictions)
    assert evaluate(truth, predictions, **known)["AP"] < expected["AP"]


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("data.yaml", "path: x\nnames: [cat, traffic light, 강아지]"),
        ("data.YML", "names:\n  1: traffic light\n  0: cat\n  2: '강아지'"),
        ("yolo-False/classes.txt", "cat\ntraffic light\n강아지\n"),
    ],
)
def test_class_names(name, content, write, tmp_path):
    sides = write("yolo", False), write("yolo", True)
    (tmp_path / name).write_text(content, "utf-8")
    options = {} if name.endswith("classes.txt") else {"classes": tmp_path / name}
    assert list(evaluate(*sides, **options).per_class) == NAMES


@pytest.mark.parametrize("form", ["voc", "yolo", "text", "dota"])
def test_folders_as_people_save_them(form, write, known, expected):
    sides = write(form, False), write(form, True)
    for folder in sides:
        for file in list(folder.iterdir()):
            content = file.read_text("utf-8").replace("\n", " \n\n")
            content = content if form == "voc" else re.sub(r"(?<=\d) (?=\d)", " \t", content)
            file.unlink()
            name = unicodedata.normalize("NFD", file.stem) + file.suffix.upper()
            (folder / name).write_text(content, "utf-8-sig", newline="\r\n")
        for stray in (".DS_Store", "._img_a.txt", "._img_a.xml", "img_a.jpg"):
            (folder / stray).write_bytes(b"\xff\0")
    assert evaluate(*sides, **known).metrics == pytest.approx(expected.metrics, abs=1e-12)


@pytest.mark.parametrize(
    ("change", "encoding"),
    [
        (lambda text: re.sub(r"(\d)\.(\d)", r"\1,\2", text.replace(",", ";")), "utf-8-sig"),
        (lambda text: text.replace(",", "\t"), "utf-16"),
        (lambda text: "Detections, run 3\n\n" + text.replace("\n", "\n,,,\n\n"), "utf-8"),
        (
            lambda text: text.replace("filename,class,xmin", "File Name , LABEL,XMin").replace(
                ",", " , "
            ),
            "utf-8",
        ),
        (lambda text: re.sub("(?m)^", ",", re.sub(r"[^,\n]+", r'"\g<0>"', text)), "utf-8"),
    ],
)
def test_tables_as_people_save_them(change, encoding, write, expected):
    sides = write("csv", False), write("csv", True)
    for path in sides:
        path.write_text(change(path.read_text("utf-8")), encoding, newline="\r\n")
    assert evaluate(*sides).metrics == pytest.approx(expected.metrics, abs=1e-12)


@pytest.mark.parametrize(
    ("header", "box"),
    [
        ("x,y,w,h", "10,10,20,40"),
        ("cx,cy,width,height", "20,30,20,40"),
        ("x1,y1,x2,y2,x3,y3,x4,y4", "10,10,30,10,30,50,10,50"),
    ],
)
def test_a_tables_columns_say_what_its_boxes_are(header, box, tmp_path):
    (tmp_path / "t.csv").write_text(
        "image,class,left,top,right,bottom,difficult\na,b,10,10,30,50,\na,b,0,0,5,5,True"
    )
    (tmp_path / "p.csv").write_text(f"image,class,conf,{header}\na,B,1,{box}")
    result = evaluate(tmp_path / "t.csv", tmp_path / "p.csv", protocol="voc12", iou_thresholds=1)
    assert result["mAP"] == pytest.approx(1)


@pytest.mark.parametrize(
    ("form", "predicted", "old", "new", "words"),
    [
        ("text", True, r"(\n.*) \d+$", r"\1", r"img_a.txt, line 2: .*(5 fields|not a number)"),
        ("text", True, r"(\n.*) \d+$", r"\1 12,5", r"img_a.txt, line 2: \"12,5\" is not a number"),
        ("text", True, r"(\n.*) \d+$", r"\1 nan", r"img_a.txt, line 2 .*not finite"),
        ("text", False, r"(\n.*) \d+$", r"\n\1 0", r"img_a.txt, line 3 .*negative side"),
        ("text", False, r"(\n.*)$", r"\1 1", r"img_a.txt, line 2: it has more numbers"),
        ("yolo", True, r"(\n.*) \S+$", r"\1", r"img_a.txt, line 2: it has no score"),
        ("yolo", False, r"(\n.*)$", r"\1 0.9", r"img_a.txt, line 2: it ends in a score"),
        ("yolo", False, r"\n\d", r"\n0.5", r"img_a.txt, line 2: .*class index"),
        ("yolo", False, r"\n\d", r"\n7", r"img_a.txt, line 2 .*label 7 is not one of the 3"),
        ("yolo", True, r"\n\d", r"\ncat", r"img_a.txt, line 2: \"cat\" is not a number"),
        ("yolo", False, r"(\n\d) \S+", r"\1 120", r"img_a.txt, line 2: .*fractions"),
        ("dota", False, r"(gsd.*\n)\d+ \d+ \d+ \d+", r"\1", r"img_a.txt, line 3: it is too short"),
        ("voc", False, r"<ymax>\d+</ymax>", "", r"img_a.xml, line 3: .*needs a <bndbox>"),
        ("voc", False, r"<ymax>\d+", "<ymax>x", r"img_a.xml, line 3: \"x\" is not a number"),
        ("voc", False, "</size>", "", r"img_a.xml is not valid XML: mismatched tag: line 8"),
        ("voc", True, "<score>.*?</score>", "", r"line 3: the object has no <score>"),
        ("voc", False, "^", '<!DOCTYPE a [<!ENTITY b "c">]>', "declares XML entities"),
        ("csv", True, ",score", ",rank", "no column for the score"),
        ("csv", True, "xmin", "x0", "no columns for a box"),
        ("csv", True, r"(\n.*\n.*),\S+$", r"\1,", r'line 3, column "score": "" is not a number'),
        ("csv", False, r"(\n.*)$", r"\1,9", "line 2: it has 8 cells"),
        ("csv", True, "img_a", "other", r'line 2 \(image "other"\): there is no such image'),
        ("csv", False, "filename", "who", "no header"),
    ],
)
def test_bad_files(form, predicted, old, new, words, write, known):
    sides = write(form, False), write(form, True)
    path = sides[predicted]
    edit(path if path.is_file() else next(path.glob("img_a.*")), old, new)
    with pytest.raises(snellen.InputError, match=words):
        evaluate(*sides, **known)


@pytest.mark.parametrize("form", ["text", "yolo", "voc", "dota"])
def test_swapped_folders(form, write):
    with pytest.raises(snellen.InputError):
        evaluate(write(form, True), write(form, False))


@pytest.mark.parametrize(
    ("truth", "predictions"),
    [("voc", "yolo"), ("coco", "yolo"), ("yolo", "text"), ("coco", "ultralytics")],
)
def test_indexes_are_never_paired_with_names_by_guess(truth, predictions, write, known):
    with pytest.raises(snellen.InputError, match="--classes"):
        evaluate(write(truth, False), write(predictions, True), images=known["images"])


def test_fractions_with_the_score_second_need_their_format_stated(write, known, expected):
    truth, predictions = write("voc", False), write("yolo", True)
    for file in predictions.iterdir():
        file.write_text(re.sub(r"(?m)^(\d) (.*) (\S+)$", r"\1 \3 \2", file.read_text()))
    options = {"classes": NAMES, "box_format": "cxcywh", "normalized": True}
    for some in (known, options):
        with pytest.raises(snellen.InputError, match="--prediction-format text"):
            evaluate(truth, predictions, **some)
    assert (
        evaluate(truth, predictions, prediction_format="text", **options).metrics
        == expected.metrics
    )


def test_ultralytics_class_numbers(write, known, expected, saved):
    truth, results = write("yolo", False), json.loads(write("ultralytics", True).read_text())
    from_zero = saved(
        "zero.json", [one | {"category_id": one["category_id"] - 1} for one in results]
    )
    with pytest.raises(snellen.InputError, match="--prediction-ids index"):
        evaluate(truth, from_zero, **known)
    assert evaluate(truth, from_zero, prediction_ids="index", **known)["AP"] == pytest.approx(
        expected["AP"]
    )
    on_coco = evaluate(truth, [*results, results[0] | {"category_id": 90}], images=known["images"])
    assert on_coco.per_class["79"]["predictions"] == 1 and on_coco["AP"] == pytest.approx(
        expected["AP"]
    )


def test_a_predicted_name_without_truth_is_allowed(write, expected):
    predictions = write("text", True)
    (predictions / "empty.txt").write_text("unicorn 1 0 0 9 9")
    result = evaluate(write("coco", False), predictions)
    assert (result["AP"], result.per_class["unicorn"]["predictions"]) == (expected["AP"], 1)


def test_folders_that_cannot_be_read(write, tmp_path):
    truth = write("text", False)
    (empty := tmp_path / "nothing").mkdir()
    assert evaluate(truth, empty)["AP"] == 0
    (tmp_path / "run").mkdir()
    (tmp_path / "run" / "predictions.json").write_text("[]")
    for sides, words in [
        ((empty, truth), "no .txt or .xml"),
        ((truth, tmp_path / "run"), "Did you mean"),
        ((truth / "img_a.txt", empty), "read from a folder"),
    ]:
        with pytest.raises(snellen.InputError, match=words):
            evaluate(*sides)
    (truth / "img_a.xml").touch()
    with pytest.raises(snellen.InputError, match="--truth-format"):
        evaluate(truth, empty)
    assert evaluate(truth, empty, truth_format="text")["AP"] == 0


def test_a_training_loop_against_a_folder(write, expected):
    evaluator = Evaluator(truth=write("voc", False), classes=NAMES)
    for stem in writers.SIZES:
        own = [row for row in writers.rows(True) if row[0] == stem]
        columns = {
            key: [row[place] for row in own]
            for place, key in enumerate(("labels", "boxes", "scores"), 1)
        }
        evaluator.update([columns], ids=[stem])
    assert evaluator.compute().metrics == pytest.approx(expected.metrics, abs=1e-12)
