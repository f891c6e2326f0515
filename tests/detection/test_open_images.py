"""Open Images' files and protocol."""

import json
from pathlib import Path

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import snellen
from snellen.cli.main import main
from snellen.core.parallel.threads import Workers
from snellen.formats.objects.readers import read_annotations
from snellen.formats.objects.request import ReadRequest
from tests.detection.open_images_sets import (
    ANCESTORS,
    CLASSES,
    average_precisions,
    random_set,
    write_set,
)

pytestmark = pytest.mark.filterwarnings("ignore::snellen.InputWarning")

FILES = {"image_labels": "labels.csv", "hierarchy": "tree.json"}
WHOLE = (0, 1, 0, 1)


@pytest.fixture(autouse=True)
def in_a_folder_with_a_set(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    write_set(".", *random_set(0))


def score(**options):
    options = {"protocol": "open-images", **options}
    return snellen.detection.evaluate("boxes.csv", "predictions.csv", **options)


def rewrite(name, change):
    Path(name).write_text(change(Path(name).read_text()), encoding="utf-8", newline="")


@pytest.mark.kernels
def test_open_images_follows_its_rules():
    @given(st.integers(0, 10**6), st.booleans(), st.booleans())
    @settings(max_examples=30, deadline=None)
    def check(seed, with_labels, with_hierarchy):
        boxes, labels, predictions = random_set(seed)
        write_set(".", boxes, labels, predictions)
        result = score(
            image_labels="labels.csv" if with_labels else None,
            hierarchy="tree.json" if with_hierarchy else None,
        )
        ancestors = ANCESTORS if with_hierarchy else dict.fromkeys(CLASSES, ())
        expected = average_precisions(boxes, labels if with_labels else [], predictions, ancestors)
        found = {name: row["mAP"] for name, row in result.per_class.items() if row["objects"]}
        assert found == pytest.approx(expected, abs=1e-12)
        assert result["mAP"] == pytest.approx(sum(expected.values()) / len(expected), abs=1e-12)

    check()


@pytest.mark.parametrize(
    ("seed", "expected"),
    list(enumerate([0.17345526711320877, 0.1940659340659341, 0.24325881442422795])),
)
def test_the_references_value(seed, expected):
    """From OpenImagesChallengeEvaluator of the TensorFlow Object Detection API 2.8."""
    write_set(".", *random_set(seed))
    assert score(**FILES)["mAP"] == pytest.approx(expected, abs=1e-12)


def test_a_group_is_found_at_a_negative_score():
    write_set(".", [("a", "fork", *WHOLE, 1)], [], [("a", "fork", -2, 0, 0.1, 0, 0.1)])
    assert score()["mAP"] == pytest.approx(1)


def test_rounding_does_not_choose_between_groups_that_hold_a_whole_prediction():
    for left in range(1, 40):
        groups = [("a", "fork", start, 0.93, 0, 1, 1) for start in (left / 97, 0.45)]
        predictions = [("a", "fork", 0.9, 0.61, 0.93, 0, 1), ("a", "fork", 0.8, 0.5, 0.6, 0, 1)]
        write_set(".", groups, [], predictions)
        assert score()["mAP"] == pytest.approx(0.5)


def test_ids_that_differ_by_an_underscore_are_two_classes():
    boxes = [("a", "/m/01_5g", *WHOLE, 0), ("a", "/m/015g", *WHOLE, 0)]
    write_set(".", boxes, [], [("a", "/m/015_g", 0.9, *WHOLE), ("a", "/m/015g", 0.9, *WHOLE)])
    assert score()["mAP"] == pytest.approx(0.5)


def test_what_is_left_out_is_reported():
    predictions = [("a", "fork", 1, *WHOLE), ("a", "spoon", 1, *WHOLE), ("b", "fork", 1, *WHOLE)]
    write_set(".", [("a", "fork", *WHOLE, 0)], [], predictions)
    result = score()
    assert "score too high" in result.notes[0]
    assert "1 prediction for 1 image with neither boxes nor labels" in result.notes[1]
    assert "Left out 1 of 2 predictions" in result.inferred[-1]


def test_display_names_against_ids_get_a_warning():
    write_set(".", [("a", "/m/0cmx8", *WHOLE, 0)], [], [("a", "Spoon", 1, *WHOLE)])
    assert "Every prediction was left out" in score().notes[-1]


def test_an_image_label_finds_its_class_in_another_letter_case():
    predictions = [("b", "fork", 0.9, *WHOLE), ("a", "fork", 0.5, *WHOLE)]
    write_set(".", [("a", "fork", *WHOLE, 0)], [("a", "fork", 1), ("b", "Fork", 0)], predictions)
    assert score(image_labels="labels.csv")["mAP"] == 0.5


def test_a_fault_is_placed_after_unknown_images_are_left_out():
    predictions = [("b", "fork", 1, *WHOLE), ("a", "fork", "nan", *WHOLE)]
    write_set(".", [("a", "fork", *WHOLE, 0)], [], predictions)
    with pytest.raises(snellen.InputError, match="line 3"):
        score()


def test_no_predictions_score_0():
    write_set(".", *random_set(0)[:2], [])
    assert score(**FILES)["mAP"] == 0


def with_quoted_decimal_commas(text):
    rows = [line.split(",") for line in text.splitlines()]
    return "\n".join(",".join(f'"{cell}"' for cell in row) for row in rows).replace(".", ",")


@pytest.mark.parametrize(
    "change",
    [
        lambda text: "\ufeff" + text.replace("\n", "\r\n") + "\r\n",
        lambda text: text.replace(",", ";").replace(".", ","),
        lambda text: text.replace(",", "\t").lower(),
        lambda text: "Exported boxes\n\n" + text,
        lambda text: "\n".join(",".join(line.split(",")[::-1]) for line in text.splitlines()),
        with_quoted_decimal_commas,
    ],
)
def test_files_as_people_save_them(change):
    expected = score(**FILES)
    for name in ("boxes.csv", "labels.csv", "predictions.csv"):
        rewrite(name, change)
    result = score(**FILES)
    assert (result["mAP"], result.signature) == (expected["mAP"], expected.signature)


def test_large_files_give_the_same_score():
    expected = score(**FILES)["mAP"]
    for name in ("boxes.csv", "labels.csv", "predictions.csv"):
        rewrite(name, lambda text: text.replace("\n", f",{'x' * 10_000}\n"))
    assert score(**FILES)["mAP"] == expected


def test_a_data_frame_and_a_parquet_file_read_as_the_table_does():
    pytest.importorskip("pyarrow")
    frame = pytest.importorskip("pandas").read_csv("boxes.csv")
    frame.to_parquet("boxes.parquet")
    found, expected = (
        read_annotations(ReadRequest(source, False, "box", Workers()))
        for source in (frame, "boxes.csv")
    )
    assert found.boxes.tolist() == expected.boxes.tolist()
    assert found.crowd.tolist() == expected.crowd.tolist()
    result = snellen.detection.evaluate("boxes.parquet", "predictions.csv", protocol="open-images")
    assert result["mAP"] == score()["mAP"]
    renamed = frame.rename(columns={"LabelName": "class"})
    as_plain_table = read_annotations(ReadRequest(renamed, False, "box", Workers()))
    assert expected.crowd.any()
    assert as_plain_table.crowd.tolist() == expected.crowd.tolist()


def test_another_protocol_names_open_images():
    result = snellen.detection.evaluate("boxes.csv", "predictions.csv")
    assert "--protocol open-images" in str(result.inferred)


def test_the_signature_covers_labels_and_hierarchy():
    boxes, _, predictions = random_set(0)
    signatures = {score().signature, score(hierarchy="tree.json").signature}
    write_set(".", boxes, [("i0", "cup", 0)], predictions)
    signatures.add(score(image_labels="labels.csv").signature)
    assert len(signatures) == 3


def test_batches_and_subsets_keep_their_labels():
    boxes, labels, predictions = random_set(0)
    evaluator = snellen.detection.Evaluator(truth="boxes.csv", protocol="open-images", **FILES)
    for image in sorted({row[0] for row in boxes + labels}, reverse=True):
        write_set(".", boxes, labels, [row for row in predictions if row[0] == image])
        evaluator.update("predictions.csv", ids=[image])
    write_set(".", boxes, labels, predictions)
    whole = score(**FILES)
    assert evaluator.compute()["mAP"] == whole["mAP"]
    assert evaluator.compute().signature == whole.signature
    part = score(only_images=["i0", "i3"], **FILES)
    write_set(".", *([row for row in rows if row[0] in ("i0", "i3")] for rows in random_set(0)))
    assert part["mAP"] == score(**FILES)["mAP"]


def test_a_run_is_saved_explained_and_compared(capsys):
    command = "detection boxes.csv predictions.csv --protocol open-images --hierarchy tree.json"
    assert main([*command.split(), "--explain", "--save", "run.snellen"]) == 0
    assert main(["compare", "run.snellen", "run.snellen"]) == 0
    assert main(["report", "run.snellen", "-o", "run.html"]) == 0
    assert "Open Images mAP@.50" in capsys.readouterr().out


@pytest.mark.parametrize(
    ("name", "text", "words"),
    [
        ("labels.csv", "ImageID,LabelName,Confidence\ni0,fork,0.7", "line 2.*must be 0 or 1"),
        ("labels.csv", "ImageID,LabelName,Confidence\nother,fork,1", "same split"),
        ("labels.csv", "ImageID,LabelName,Confidence\ni0,/m/0dt3t,0", "ids.*display names"),
        (
            "boxes.csv",
            "ImageID,LabelName,XMin,XMax,YMin,YMax,IsGroupOf\ni0,fork,0,1,0,1,2",
            'line 2: "IsGroupOf" is 2',
        ),
        ("labels.csv", "ImageID,LabelName\ni0,fork", 'no column "Confidence"'),
        ("labels.csv", "ImageID,LabelName,Confidence,XMin\ni0,fork,1,0", "has boxes"),
        ("boxes.csv", "ImageID,LabelName,Confidence\ni0,fork,1", "--image-labels"),
        ("boxes.csv", "ImageID,LabelName,XMin,XMax,YMin,YMax\ni0,fork,0,90,0,50", "fractions"),
        ("boxes.csv", "ImageID,LabelName,XMin,XMax,YMin,YMax\ni0,,0,1,0,1", "line 2.*empty"),
        ("boxes.csv", "ImageID,LabelName,XMin,XMax,YMin,YMax\ni0,fork,0,x,0,1", "line 2.*XMax"),
        (
            "boxes.csv",
            "ImageID,LabelName,Score,XMin,XMax,YMin,YMax",
            "truth must be the first argument",
        ),
        ("boxes.csv", "image,class,xmin,ymin,xmax,ymax\ni0,fork,0,0,9,9", "Open Images' table"),
        ("predictions.csv", "ImageID,LabelName,Confidence,XMin,XMax,YMin,YMax", '"Score"'),
        (
            "predictions.csv",
            "ImageID,LabelName,Score,XMin,XMax,YMin,YMax\nother,fork,1,0,1,0,1",
            "no such image",
        ),
        ("tree.json", "{", "not valid JSON"),
        ("tree.json", "[]", "not a tree"),
        ("tree.json", '{"Subcategory": [{}]}', '"LabelName"'),
        ("tree.json", json.dumps({"Subcategory": [{"LabelName": "cup"}]}), "none of the classes"),
    ],
)
def test_refusals(name, text, words):
    Path(name).write_text(text + "\n")
    with pytest.raises(snellen.InputError, match=words):
        score(**FILES)
