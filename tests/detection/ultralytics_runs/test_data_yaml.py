"""The layouts of a data.yaml and of a run's folder."""

import json
from pathlib import Path

import pytest
from PIL import Image

from snellen import InputError
from snellen.cli.main import main
from snellen.detection import evaluate

BOX = "0 .5 .5 .4 .4"


@pytest.fixture(autouse=True)
def in_a_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def write(files):
    for name, text in files.items():
        Path(name).parent.mkdir(parents=True, exist_ok=True)
        if name.endswith(".png"):
            Image.new("L", (100, 50)).save(name)
        else:
            Path(name).write_text(text, encoding="utf-8")


def data_set(entries, names="names: [cat, dog]"):
    """Two images with a cat, of which the model finds one, and another split."""
    write(
        {
            "set/data.yaml": f"{entries}\n{names}\n",
            "set/images/val/a.png": "",
            "set/images/val/b.png": "",
            "set/images/test/c.png": "",
            "set/labels/val/a.txt": BOX,
            "set/labels/val/b.txt": BOX,
            "set/labels/test/c.txt": BOX,
            "set/val.txt": "\ufeff./images/val/a.png\r\n\r\nset/images/val/b.png\r\n",
            "run/labels/a.txt": f"{BOX} .9",
            "run/BoxF1_curve.png": "",
        }
    )


@pytest.mark.parametrize(
    "entries",
    [
        "val: images/val",
        "val: [images/val]\ntest:",
        "val: val.txt\ntest: null",
        "validation: images/val",
        "val: ../images/val",  # as Roboflow writes it
        "path: set\nval: images/val",
        "path: .\nval: images/val",
        "path: /moved/from/here\nval: images/val\ndownload: never followed",
        "val: /content/datasets/pets/images/val",  # as it was in a notebook
        "val: /content/datasets/pets/val.txt",
        r"val: C:\Users\me\pets\images\val",
        r"val: images\val",
    ],
)
def test_the_split_is_found(entries):
    data_set(entries)
    result = evaluate("set/data.yaml", "run")
    assert result["AR100"] == 0.5
    assert list(result.per_class) == ["cat", "dog"]
    by_folders = evaluate("set/labels/val", "run/labels", images="set/images/val")
    assert result.metrics == by_folders.metrics
    assert result.fields["truth"] == by_folders.fields["truth"]


def test_another_split_and_classes_without_names():
    data_set("val: images/val\ntest: images/test", "nc: 2")
    write({"tested/labels/c.txt": f"{BOX} .9"})
    result = evaluate("set/data.yaml", "tested", split="test")
    assert result.per_class["class_0"]["AP"] == pytest.approx(1)
    with pytest.raises(InputError, match=r"(?s)no such image.*--split test"):
        evaluate("set/data.yaml", "tested")


def test_spare_labels_and_unlabelled_images_are_counted():
    data_set("val: images/val")
    write({"set/labels/val/gone.txt": BOX, "set/images/val/sky.png": ""})
    result = evaluate("set/data.yaml", "run")
    assert result.counts["image"] == 3
    assert result["AR100"] == 0.5
    assert "No labels for 1 image" in str(result.inferred)
    assert "Skipped 1 label file without an image" in str(result.inferred)


def test_an_image_that_ultralytics_calls_corrupt_is_named():
    data_set("val: images/val")
    write({"set/labels/val/b.txt": "0 1.05 .5 .4 .4"})
    result = evaluate("set/data.yaml", "run", protocol="ultralytics")
    assert "leaves out as corrupt" in str(result.inferred)


def test_one_name_in_two_folders():
    data_set("val: [images/val, images/test]")
    results = [
        {"image_id": "a", "file_name": "a.png", "category_id": 1, "bbox": [1] * 4, "score": 1}
    ]
    write(
        {
            "set/images/test/a.png": "",
            "both/predictions.json": json.dumps(results),
            "both/labels/val_a.txt": f"{BOX} .9",
        }
    )
    assert evaluate("set/data.yaml", "both")["AR100"] == pytest.approx(1 / 3)
    with pytest.raises(InputError, match="several folders"):
        evaluate("set/data.yaml", "both/predictions.json")


@pytest.mark.parametrize(
    ("entries", "options", "message"),
    [
        ("train: images/val", {}, 'no split "val"'),
        ("val: images/none", {}, "does not exist"),
        ("val: {a: b}", {}, '"val" must be'),
        ("val: [images/val, val.txt]", {}, "twice"),
        ("val: labels/val/a.txt", {}, "no such image"),
        ("val: labels", {}, "has no images"),
        ("val: ../run", {}, "has a label file"),
        ("val: images/val\nnc: 3", {}, '"nc" must be 2'),
        ("val: images/val\nkpt_shape: [3, 4]", {}, '"kpt_shape" must be'),
        (
            "val: images/val\nkpt_shape: [3, 3]\nkpt_oks_sigmas: [1]",
            {"geometry": "keypoints"},
            '"kpt_oks_sigmas" must',
        ),
        ("val: images/val\nkpt_shape: [3, 3]", {"geometry": "keypoints"}, "3 keypoints, but"),
        ("val: images/val", {"geometry": "keypoints"}, "no keypoints"),
        ("val: images/val", {"images": "set"}, "does not apply here"),
        ("val: images/val", {"classes": {1: "dog"}}, "class 0 is not among"),
    ],
)
def test_refusals(entries, options, message):
    data_set(entries)
    with pytest.raises(InputError, match=message):
        evaluate("set/data.yaml", "run", **options)


def test_wrong_arguments():
    data_set("path: .\nval: images/val")
    write({"train/args.yaml": ""})
    with pytest.raises(InputError, match="save_json=True"):
        evaluate("set/data.yaml", "train")
    with pytest.raises(InputError, match=r"not a data\.yaml"):
        evaluate("set/labels/val", "run/labels", split="val")
    write({"images/val/z.png": ""})
    with pytest.raises(InputError, match="may mean"):
        evaluate("set/data.yaml", "run")


@pytest.mark.parametrize("truth", ["set/data.yaml", "set/labels/val"])
def test_poses_without_scores_are_refused(truth):
    data_set("val: images/val\nkpt_shape: [3, 3]")
    pose = f"{BOX} .4 .4 2 .6 .4 1 .5 .6 2"
    write({f"set/labels/val/{stem}.txt": pose for stem in "ab"} | {"run/labels/a.txt": pose})
    with pytest.raises(InputError, match="save_conf=True"):
        evaluate(truth, "run/labels")


def test_a_moved_split_is_not_taken_for_the_folder_of_all_images():
    data_set("val: /content/pets/valid/images")
    with pytest.raises(InputError, match='Set "val" there'):
        evaluate("set/data.yaml", "run")


@pytest.mark.parametrize("protocol", ["coco", "ultralytics"])
@pytest.mark.parametrize("form", ["labels", "json"])
def test_an_obb_run_is_scored_by_its_rotated_boxes(protocol, form):
    """The two diagonal bars cross, so only their upright boxes agree."""
    data_set("val: images/test")
    write({"set/labels/test/c.txt": "0 .1 .1 .15 .05 .9 .9 .85 .95"})
    if form == "labels":
        write({"obb/labels/c.txt": "0 .9 .1 .85 .05 .1 .9 .15 .95 .9"})
    else:
        corners = [90, 5, 85, 2.5, 10, 45, 15, 47.5]
        record = {"image_id": "c", "category_id": 1, "score": 0.9, "poly": corners}
        write({"obb/predictions.json": json.dumps([record])})
    rotated = evaluate("set/data.yaml", "obb", protocol=protocol)
    stated = evaluate("set/data.yaml", "obb", protocol=protocol, geometry="rotated")
    upright = evaluate("set/data.yaml", "obb", protocol=protocol, geometry="box")
    assert rotated.signature == stated.signature
    assert "rotated boxes were scored" in str(rotated.inferred)
    assert next(iter(rotated.metrics.values())) == 0
    assert next(iter(upright.metrics.values())) > 0.99


def test_a_converted_data_set_names_its_image_files(capsys):
    data_set("val: images/val")
    write({"set/labels/val/a.txt": "0 .1 .1 .9 .1 .5 .9"})
    assert main(["convert", "set/data.yaml", "-o", "truth.json", "--to", "coco"]) == 0
    images = json.loads(Path("truth.json").read_text())["images"]
    assert [image["file_name"] for image in images] == ["a.png", "b.png"]
    assert "Scored" not in capsys.readouterr().out

    def converted_for(truth):
        output = f"for-{Path(truth).stem}.json"
        arguments = ["run/labels", "-o", output, "--to", "coco", "--truth", truth]
        assert main(["convert", *arguments, "--classes", "set/data.yaml"]) == 0
        return json.loads(Path(output).read_text())

    assert isinstance(converted_for("set/data.yaml"), dict)
    assert "convert the ground truth to COCO first" in capsys.readouterr().err
    assert converted_for("truth.json")[0]["image_id"] == images[0]["id"]


def test_a_table_says_that_it_loses_unused_classes(capsys):
    data_set("val: images/val")
    assert main(["convert", "set/data.yaml", "-o", "truth.csv", "--to", "csv"]) == 0
    assert "cannot list the 1 class without objects" in capsys.readouterr().err
