"""No sample vanishes, and names, ids and fields mean what their writers meant."""

import enum
import gzip
import json
import pickle
import zipfile
from pathlib import Path

import numpy as np
import pytest

import snellen
from snellen import text_detection, text_spotting
from snellen.detection import Evaluator, evaluate
from snellen.detection.inputs.classes import COCO_IDS
from tests.detection.small_sets import (
    SIZE,
    box,
    coco,
    corners,
    region,
    result,
    spaced,
    voc,
    write,
    yolo_line,
)

PERFECT = pytest.approx(1)
HALF = pytest.approx(51 / 101)
CAT = [spaced("cat", 1, *corners(number)) for number in range(3)]
NUMERALS = sorted(map(str, range(12)))


@pytest.fixture(autouse=True)
def in_empty_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def says(outcome, words):
    return any(words in line for line in outcome.inferred)


def test_nested_truth_counts_and_missing_files_are_counted():
    write({"t/a.txt": yolo_line(0, 0), "t/night/b.txt": yolo_line(0, 1), "t/night/b.json": {}})
    write({"p/a.txt": yolo_line(0, 0, 1)})
    outcome = evaluate("t", "p")
    assert outcome["AP"] == HALF
    assert says(outcome, "1 of 2 images") and says(outcome, "Skipped 1 file")
    write({"p/night/b.txt": ""})
    assert not says(evaluate("t", "p"), "No prediction file")


@pytest.mark.parametrize(
    ("true_names", "predicted_names"),
    [
        (["a", "night/a"], ["a", "night/a"]),
        (["day/a", "night/b"], ["a", "b"]),
        (["a", "b"], ["labels/a", "labels/b"]),
    ],
)
def test_folders_pair_by_path_then_by_stem(true_names, predicted_names):
    write({f"t/{name}.xml": voc("cat", n) for n, name in enumerate(true_names)})
    write({f"p/{name}.txt": CAT[n] for n, name in enumerate(predicted_names)})
    assert evaluate("t", "p")["AP"] == PERFECT


@pytest.mark.parametrize(
    ("true_names", "predicted_names", "words"),
    [
        (["day/a", "night/a"], ["a"], "several images"),
        (["day/a", "night/b"], ["night/a"], "no such image"),
        (["a"], ["day/a", "night/a"], "has both"),
    ],
)
def test_doubtful_paths_are_refused(true_names, predicted_names, words):
    write({f"t/{name}.xml": voc("cat", 0) for name in true_names})
    write({f"p/{name}.txt": CAT[0] for name in predicted_names})
    with pytest.raises(snellen.InputError, match=words):
        evaluate("t", "p")


def test_written_paths_pair_with_folders():
    write({"p/day/a.txt": CAT[0], "p/night/a.txt": CAT[1]})
    truth = coco(["C:\\data\\day\\a.jpg", "C:\\data\\night\\a.jpg"])
    truth["categories"][0]["name"] = "cat"
    assert evaluate(truth, "p")["AP"] == PERFECT
    rows = [spaced(f"val/{n}/a.jpg cat", *corners(k)) for k, n in enumerate(["day", "night"])]
    write({"t.csv": "\n".join(["image class x1 y1 x2 y2", *rows]).replace(" ", ",")})
    assert evaluate("t.csv", "p")["AP"] == PERFECT


def test_nested_images_and_class_lists():
    write({"t/day/a.txt": yolo_line(1, 0), "t/night/a.txt": yolo_line(1, 1)})
    write({"t/day/classes.txt": "dog\ncat", "t/night/classes.txt": "dog\ncat\n"})
    write({"i/day/a.png": SIZE, "i/night/a.png": SIZE, "i/night/empty.png": SIZE})
    write({"p/day/a.txt": CAT[0], "p/night/a.txt": CAT[1]})
    outcome = evaluate("t", "p", images="i")
    assert (outcome["AP"], outcome.counts["image"]) == (PERFECT, 3)
    write({"t/night/classes.txt": "cat\ndog"})
    with pytest.raises(snellen.InputError, match="list different classes"):
        evaluate("t", "p", images="i")


def test_a_dangling_link_is_refused():
    write({"t/a.txt": yolo_line(0, 0), "p/a.txt": yolo_line(0, 0, 1)})
    Path("t/b.txt").symlink_to("gone.txt")
    with pytest.raises(snellen.InputError, match="does not exist"):
        evaluate("t", "p")


@pytest.mark.parametrize("key", ["file_name", "fileName"])
@pytest.mark.parametrize("as_file", [False, True])
def test_a_file_name_outranks_the_id_made_from_it(key, as_file):
    names = sorted(f"{n}.jpg" for n in range(1, 31))
    results = [result(int(name[:-4]), 1, n, **{key: name}) for n, name in enumerate(names)]
    write({"p.json": results})
    assert evaluate(coco(names), "p.json" if as_file else results)["AP"] == PERFECT
    evaluator = Evaluator(truth=coco(names))
    for record in results:
        evaluator.update([record])
    assert evaluator.compute()["AP"] == PERFECT


@pytest.mark.parametrize("written", ["{}", "resized_{}", None])
def test_right_ids_stay_right_beside_numbered_files(written):
    names = sorted(f"{n}.jpg" for n in range(1, 31))
    more = [{"file_name": written.format(name)} if written else {} for name in names]
    results = [result(n + 1, (3, 7)[n % 2], n, **more[n]) for n in range(30)]
    assert evaluate(coco(names, (3, 7)), results)["AP"] == PERFECT


def test_shards_cannot_read_classes_in_two_ways():
    write({"t/a.txt": yolo_line(11, 0), "t/b.txt": yolo_line(79, 1), "t/c.txt": yolo_line(0, 2)})
    write({f"i/{stem}.png": SIZE for stem in "abc"})
    shards = [Evaluator(truth="t", images="i") for _ in range(3)]
    for number, (stem, index) in enumerate(zip("abc", (11, 79, 0), strict=True)):
        shards[number].update([result(stem, COCO_IDS[index], number)], ids=[stem])
    with pytest.warns(snellen.InputWarning, match="Only 2"):
        assert shards[2].merge(shards[1]).compute()["AP"] == PERFECT
    with pytest.raises(snellen.InputError, match="read in two ways"):
        shards[0].merge(shards[1]).compute()


def test_images_without_results_do_not_leave_an_evaluator_unseen():
    evaluator = Evaluator(truth=coco(["a.jpg", "b.jpg"]))
    evaluator.update([result(1, 1, 0)])
    with pytest.raises(snellen.InputError, match="Pass ids="):
        evaluator.compute()
    evaluator.update([], ids=[2])
    assert evaluator.compute()["AP"] == HALF


@pytest.mark.parametrize(("shift", "meaning"), [(1, "id+1"), (-1, "id-1")])
def test_shifted_labels_in_arrays(shift, meaning):
    truth = [{"boxes": [corners(n)], "labels": [n % 5 + 1]} for n in range(30)]
    predictions = [one | {"labels": [one["labels"][0] + shift], "scores": [1]} for one in truth]
    with pytest.raises(snellen.InputError) as caught:
        evaluate(truth, predictions)
    assert f"read them that way, use --prediction-ids {meaning}" in str(caught.value)
    assert evaluate(truth, predictions, prediction_ids=meaning)["AP"] == PERFECT
    assert evaluate(truth, predictions, prediction_ids="id")["AP"] == 0


def test_padding_among_masks():
    masks = np.zeros((2, 8, 8), bool)
    masks[0, 2:6, 2:6] = True
    image = {"masks": masks, "labels": [1, -1]}
    outcome = evaluate([image], [image | {"scores": [1, 0]}], geometry="mask")
    assert (outcome["AP"], list(outcome.per_class)) == (PERFECT, ["1"])


def test_ultralytics_ids_that_could_be_cocos_are_scored():
    write({f"t/{n}.txt": yolo_line(index, n) for n, index in enumerate([0, 14, 15])})
    write({f"i/{n}.png": SIZE for n in range(3)})
    outcome = evaluate("t", [result(n, key, n) for n, key in enumerate([1, 15, 16])], images="i")
    assert outcome["AP"] == PERFECT and says(outcome, "index plus 1")


@pytest.mark.parametrize("spelling", ["traffic-light", "Traffic_Light", "trafficlight"])
def test_names_pair_with_any_separator(spelling):
    write({"t/a.xml": voc("traffic light", 0), "p/a.txt": spaced(spelling, 1, *corners(0))})
    outcome = evaluate("t", "p")
    assert outcome["AP"] == PERFECT and says(outcome, spelling)


def test_names_of_digits_keep_their_separators():
    write({"t/a.xml": voc("a1-1", 0), "p/a.txt": spaced("a11", 1, *corners(0))})
    with pytest.warns(snellen.InputWarning, match="No predicted class"):
        assert evaluate("t", "p")["AP"] == 0


def test_numerals_in_xml_are_names():
    for index, name in enumerate(NUMERALS):
        write({f"t/{index}.xml": voc(name, index), f"p/{index}.txt": yolo_line(index, index, 1)})
    assert evaluate("t", "p", classes=NUMERALS, protocol="voc12")["mAP"] == PERFECT
    write({"p/classes.txt": "\n".join(NUMERALS)})
    assert evaluate("t", "p", protocol="voc12")["mAP"] == PERFECT


@pytest.mark.parametrize("flag", ["<Difficult>1</Difficult>", "<is_difficult>yes</is_difficult>"])
def test_difficult_in_any_spelling(flag):
    write({"t/a.xml": voc("cat", 0).replace("bndbox", "BndBox"), "p/a.txt": CAT[0]})
    write({"t/b.xml": voc("cat", 1, more=flag)})
    assert evaluate("t", "p", protocol="voc12")["mAP"] == PERFECT


@pytest.mark.parametrize(
    ("key", "protocol"),
    [("isCrowd", "coco"), ("is_crowd", "coco"), ("difficult", "voc12"), ("Difficult", "voc12")],
)
def test_flags_in_any_spelling_and_form(key, protocol):
    truth = coco(["a.jpg", "b.jpg"])
    truth["annotations"][1][key] = 1
    rows = [spaced(n + 1, 1, *corners(n), n) for n in range(2)]
    table = "\n".join([f"image_id category_id x1 y1 x2 y2 {key}", *rows]).replace(" ", ",")
    write({"t.json": truth, "t.csv": table})
    arrays = [{"image_id": n + 1, "boxes": [corners(n)], "labels": [1], key: [n]} for n in range(2)]
    for form in (truth, "t.json", "t.csv", arrays):
        outcome = evaluate(form, [result(1, 1, 0)], protocol=protocol)
        assert next(iter(outcome.metrics.values())) == PERFECT


def test_xml_in_its_declared_encoding():
    text = '<?xml version="1.0" encoding="gb2312"?>\n' + voc("猫", 0)
    write({"t/a.xml": text.encode("gb2312"), "p/a.txt": spaced("猫", 1, *corners(0))})
    assert evaluate("t", "p").per_class["猫"]["AP"] == PERFECT


def test_a_wrong_size_does_not_matter_to_pixels():
    write({"t/a.xml": voc("cat", 0, (99, 99)), "p/a.txt": CAT[0], "i/a.png": SIZE})
    assert evaluate("t", "p", images="i")["AP"] == PERFECT


@pytest.mark.parametrize(("name", "numbers"), [("XYWH", box(0)), ("CXCYWH", [44, 38, 48, 36])])
def test_boxes_that_state_their_format(name, numbers):
    class BoundingBoxes(np.ndarray):
        format = enum.Enum("BoundingBoxFormat", {name: name})[name]

    tagged = np.array([numbers], float).view(BoundingBoxes)
    predictions = [{"boxes": np.array([corners(0)]), "labels": [1], "scores": [1]}]
    assert evaluate([{"boxes": tagged, "labels": [1]}], predictions)["AP"] == PERFECT
    assert tagged.tolist() == [numbers]


@pytest.mark.parametrize("filler", [0, -1])
def test_padding_is_no_class(filler):
    image = {"boxes": [corners(0), [filler] * 4], "labels": [1, -1]}
    outcome = evaluate([image], [image | {"scores": [0.9, filler]}])
    assert (outcome["AP"], list(outcome.per_class)) == (PERFECT, ["1"])
    assert says(outcome, "padding")


def test_padding_with_a_real_label_is_refused():
    image = {"boxes": [corners(0), [0] * 4, [0] * 4], "labels": [1, 0, 0]}
    with pytest.raises(snellen.InputError, match="padding"):
        evaluate([image], [image | {"scores": [1, 0, 0]}])


def test_fractions_on_both_sides_have_no_size_bands():
    image = {"boxes": [[0.1, 0.1, 0.9, 0.9]], "labels": [1]}
    outcome = evaluate([image], [image | {"scores": [1]}])
    assert (outcome["AP"], outcome["APs"]) == (PERFECT, None)
    assert "fractions" in outcome.why_undefined["APs"]


def test_only_ultralytics_drops_a_repeated_line():
    write({"t/a.txt": "0 .5 .5 .2 .2\n0 0.50 .5 .2 .2", "t/b.txt": "0 .5 .5 .2 .2"})
    write({"p/a.txt": "0 .5 .5 .2 .2 1", "p/b.txt": "0 .5 .5 .2 .2 1"})
    assert evaluate("t", "p", protocol="ultralytics")["mAP50"] == pytest.approx(0.995)
    assert evaluate("t", "p")["AR100"] == pytest.approx(2 / 3)


@pytest.mark.parametrize("radius", [0.1, 0.2, 0.3, 0.4])
def test_a_lone_pentagon_is_no_pose(radius):
    for start in np.linspace(0, 6, 13):
        angles = start + np.arange(5) * 2 * np.pi / 5
        line = spaced(0, *(0.5 + radius * np.c_[np.cos(angles), np.sin(angles)]).ravel())
        write({"t/a.txt": line, "p/a.txt": f"{line} .9"})
        assert evaluate("t", "p")["AP"] == PERFECT


LABELME = {"version": "5", "flags": {}, "shapes": [], "imagePath": "a.jpg"}
KITTI = "Car 0.00 0 -1.58 587.01 173.33 614.12 200.12 1.65 1.67 3.64 -0.65 1.71 46.70 -1.59"


@pytest.mark.parametrize(
    ("name", "content", "kind"),
    [
        ("t.json", LABELME, "a LabelMe file"),
        ("t/a.json", LABELME, "a LabelMe file"),
        ("t.json", [{"annotations": [{"result": [{"from_name": "label"}]}]}], "a Label Studio"),
        ("t.xml", '<annotations><image id="0"/></annotations>', "a CVAT file"),
        ("t/a.txt", KITTI, "a KITTI label file"),
        ("t.parquet", b"PAR1\x15\x04", "a Parquet table"),
        ("t.json.gz", gzip.compress(b"[]"), "a gzip file"),
        ("t.pkl", pickle.dumps([]), "a pickle"),
        ("t.xlsx", b"PK\x03\x04\xff", "an Excel workbook"),
    ],
)
def test_other_formats_are_named(name, content, kind):
    write({name: content})
    Path("p").mkdir()
    scorers = [text_detection.evaluate]
    if kind in ("a pickle", "an Excel workbook"):  # detection reads the others
        scorers.append(evaluate)
    for score in scorers:
        with pytest.raises(
            snellen.InputError, match=rf"is {kind}.*not read.*\n.*The supported formats are"
        ):
            score(name.partition("/")[0], "p")


def test_nested_regions_in_folders_zips_and_lists():
    files = {"day/gt_a.txt": region(0), "night/gt_a.txt": region(1)}
    write({f"t/{name}": line for name, line in files.items()})
    write({"p/night/res_a.txt": region(1)})
    with zipfile.ZipFile("t.zip", "w") as archive:
        for name, line in files.items():
            archive.writestr(f"truth/{name}", line)
    points = list(map(int, region(1, "").split(",")))
    write({"p.txt": f"images/night/a.jpg\t{json.dumps([{'points': points}])}"})
    outcomes = [text_detection.evaluate(t, p) for t in ("t", "t.zip") for p in ("p", "p.txt")]
    assert len({outcome.signature for outcome in outcomes}) == 1
    for outcome in outcomes:
        assert (outcome["precision"], outcome["recall"]) == (1, 0.5)
        assert says(outcome, "1 of 2 images")


def test_a_lone_hash_is_ignored_only_under_totaltext():
    write({"t/a.txt": f"{region(0)}\n{region(1, '#')}", "p/a.txt": region(0, "")})
    assert text_detection.evaluate("t", "p", protocol="totaltext")["recall"] == 1
    assert text_detection.evaluate("t", "p")["recall"] == 0.5


def test_mlt_scripts_are_no_part_of_the_text():
    write({"t/a.txt": f"{region(0, 'Latin,word')}\n{region(1, 'None,###')}", "p/a.txt": region(0)})
    assert text_spotting.evaluate("t", "p")["Hmean"] == 1
