"""``snellen convert``: a round trip keeps the score, and no file is lost."""

import copy
import gzip
import json
import os
import threading
from pathlib import Path

import pytest
from PIL import Image

from snellen.cli.main import main
from snellen.detection import evaluate
from tests.detection.test_objects_in_memory import IMAGES, RESULTS, TRUTH

NAMES = {"coco": "{}.json", "csv": "{}.csv", "yolo": "{}"}


def with_polygon(record):
    x, y, w, h = (round(value, 1) for value in record["bbox"])
    return record | {"segmentation": [[x, y, x + w, y + 3, x + w - 4, y + h, x + 2, y + h]]}


@pytest.fixture(autouse=True)
def files(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    save(TRUTH | {"annotations": list(map(with_polygon, TRUTH["annotations"]))})
    Path("results.json").write_text(json.dumps(list(map(with_polygon, RESULTS))))
    Path("images").mkdir()
    for number in IMAGES:
        Image.new("L", (300, 300)).save(f"images/{number}.jpg")


def save(truth):
    Path("truth.json").write_text(json.dumps(truth))


def convert(source, name, to, *options):
    output = NAMES[to].format(name)
    assert main(["convert", source, "-o", output, "--to", to, *options]) == 0
    return output


def refusal(capsys, *arguments):
    before = set(Path().rglob("*"))
    assert main(["convert", *arguments]) == 2
    assert set(Path().rglob("*")) == before
    return capsys.readouterr().err


@pytest.mark.parametrize("geometry", ["box", "mask", "rotated"])
@pytest.mark.parametrize("to", NAMES)
def test_a_round_trip_keeps_the_score(to, geometry, capsys):
    options = ("--geometry", geometry, "--images", "images")
    if (to, geometry) == ("csv", "mask"):
        assert "--to coco" in refusal(capsys, "truth.json", "-o", "t.csv", "--to", to, *options)
        return

    def score(truth, predictions):
        return dict(evaluate(truth, predictions, geometry=geometry, images="images").metrics)

    expected = pytest.approx(score("truth.json", "results.json"), abs=1e-12)
    truth = convert("truth.json", "t", to, *options)
    predictions = convert("results.json", "p", to, "--truth", "truth.json", *options)
    assert score(truth, predictions) == expected
    assert score("truth.json", predictions) == expected
    truth_again = convert(truth, "t2", "coco", *options)
    predictions_again = convert(predictions, "p2", "coco", "--truth", truth, *options)
    assert score(truth_again, predictions_again) == expected
    images = json.loads(Path(truth_again).read_text())["images"]
    assert {image["file_name"] for image in images} == {f"{number}.jpg" for number in IMAGES}


@pytest.mark.filterwarnings("ignore:The ground truth's crowd regions")
def test_flags_and_areas_are_kept_or_reported(capsys):
    truth = copy.deepcopy(TRUTH)
    truth["annotations"][0]["iscrowd"] = 1
    truth["annotations"][1]["difficult"] = 1
    truth["annotations"][2]["area"] = 5
    save(truth)
    predictions = convert("results.json", "p", "csv", "--truth", "truth.json")
    for to in ("coco", "csv"):
        output = convert("truth.json", "t", to)
        for protocol in ("coco", "voc12"):
            expected = evaluate("truth.json", "results.json", protocol=protocol).metrics
            assert evaluate(output, predictions, protocol=protocol).metrics == pytest.approx(
                expected
            )
    capsys.readouterr()
    convert("truth.json", "t", "yolo")
    warnings = capsys.readouterr().err
    for words in ("1 crowd region", '"difficult"', "no areas", "no image sizes"):
        assert words in warnings


@pytest.mark.parametrize(("to", "left_out"), [("coco", 0), ("csv", 0), ("yolo", 1)])
def test_the_count_is_of_the_objects_written(to, left_out, capsys):
    truth = copy.deepcopy(TRUTH)
    truth["annotations"][0]["iscrowd"] = 1
    save(truth)
    convert("truth.json", "t", to)
    written = len(truth["annotations"]) - left_out
    assert f"Converted {written} objects " in capsys.readouterr().out


@pytest.mark.parametrize(
    ("output", "to"), [("truth.json", "coco"), ("results.json", "coco"), ("images/", "yolo")]
)
def test_nothing_is_replaced(output, to, capsys):
    before = {path: path.read_bytes() for path in Path().rglob("*.*")}
    assert "would be overwritten" in refusal(capsys, "truth.json", "-o", output, "--to", to)
    assert {path: path.read_bytes() for path in Path().rglob("*.*")} == before


@pytest.mark.parametrize("name", ["../1.jpg", "/tmp/1.jpg", "classes.jpg", "1.png"])
def test_a_name_that_cannot_be_a_label_file_is_refused(name, capsys):
    truth = copy.deepcopy(TRUTH)
    truth["images"][0]["file_name"] = name
    save(truth)
    assert "--to coco" in refusal(capsys, "truth.json", "-o", "t", "--to", "yolo")
    convert("truth.json", "t", "coco")


def test_what_is_missing_is_asked_for(capsys):
    assert "--truth TRUTH" in refusal(capsys, "results.json", "-o", "p.csv", "--to", "csv")
    labels = convert("truth.json", "t", "yolo")
    assert "--images DIR" in refusal(capsys, labels, "-o", "t.json", "--to", "coco")
    assert "ends in .csv" in refusal(capsys, "truth.json", "-o", "t.txt", "--to", "csv")


def test_a_table_has_no_formulas():
    truth = copy.deepcopy(TRUTH)
    truth["images"][1]["file_name"] = "=1+1.jpg"
    save(truth)
    table = convert("truth.json", "t", "csv")
    assert "\n./=1+1.jpg," in Path(table).read_text()
    predictions = convert("results.json", "p", "csv", "--truth", "truth.json")
    assert evaluate(table, predictions)["AP"] == evaluate("truth.json", "results.json")["AP"]


@pytest.mark.parametrize("to", ["csv", "yolo"])
def test_a_name_that_is_not_unicode_is_refused(to, capsys):
    truth = copy.deepcopy(TRUTH)
    truth["categories"][0]["name"] = "caf\udce9"
    save(truth)
    assert "--to coco" in refusal(capsys, "truth.json", "-o", NAMES[to].format("t"), "--to", to)
    convert("truth.json", "t", "coco")


@pytest.mark.skipif(not hasattr(os, "mkfifo"), reason="needs named pipes")
def test_a_named_pipe_is_opened_once():
    os.mkfifo("pipe")
    threading.Thread(target=Path("pipe").write_text, args=[json.dumps(TRUTH)], daemon=True).start()
    output = convert("pipe", "t", "coco")
    assert evaluate(output, RESULTS)["AP"] == evaluate(TRUTH, RESULTS)["AP"]


def test_a_packed_table_is_not_called_broken_json(capsys):
    table = Path(convert("truth.json", "t", "csv"))
    Path("t.csv.gz").write_bytes(gzip.compress(table.read_bytes()))
    assert "Unpack it first" in refusal(capsys, "t.csv.gz", "-o", "t.json", "--to", "coco")
