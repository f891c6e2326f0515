"""What is refused as misread must be clear, and the first advice should be the likely one."""

import random
import warnings

import pytest

import snellen
from snellen.detection import evaluate
from snellen.detection.inputs import assumptions
from snellen.formats.class_names import ClassFinder
from tests.detection.small_sets import SIZE, coco, corners, result, spaced, write, yolo_line


@pytest.fixture(autouse=True)
def in_own_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def score_ultralytics(true_indexes, category_ids):
    """One image, on whose objects the predictions lie."""
    lines = [yolo_line(index, number) for number, index in enumerate(true_indexes)]
    results = [result("im", key, number) for number, key in enumerate(category_ids)]
    write({"labels/im.txt": "\n".join(lines), "images/im.png": SIZE, "predictions.json": results})
    return evaluate("labels", "predictions.json", images="images", classes=list("abcde"))


def test_a_model_that_draws_classes_at_random_is_not_refused():
    warnings.simplefilter("ignore", snellen.InputWarning)
    for seed in range(30):
        rng = random.Random(seed)
        count = rng.choice([8, 16, 30])
        true_indexes = [rng.randrange(5) for _ in range(count)]
        category_ids = [rng.randrange(5) + 1 for _ in range(count)]
        assert score_ultralytics(true_indexes, category_ids)["AP"] < 1


def test_indexes_without_the_added_one_are_noted_when_few_and_refused_when_clear():
    with pytest.warns(snellen.InputWarning, match='may be "index".*1 object instead of 0'):
        score_ultralytics([1, 0], [1, 5])
    with pytest.raises(snellen.InputError, match='fit better as "index"'):
        score_ultralytics([1, 2, 3, 4], [1, 2, 3, 4])


def test_one_row_of_padding_is_refused_but_one_degenerate_object_is_scored():
    output = {"labels": [0], "boxes": [corners(0)], "scores": [0.9]}
    padded = {"labels": [0, 0], "boxes": [corners(0), [0, 0, 0, 0]]}
    with pytest.raises(snellen.InputError, match="1 box of four zeros"):
        evaluate([padded], [output])
    assert evaluate([padded | {"labels": [0, -1]}], [output])["AR100"] == 1
    assert evaluate([padded | {"boxes": padded["boxes"][::-1]}], [output])["AR100"] == 0.5


def test_a_fault_after_padding_is_placed_in_the_callers_rows():
    target = {"labels": [-1, 0], "boxes": [[0, 0, 0, 0], [5, 5, 9, float("nan")]]}
    with pytest.raises(snellen.InputError, match=r"truth\[0\], row 1"):
        evaluate([target], [{"labels": [], "boxes": [], "scores": []}])


@pytest.mark.parametrize(("place", "likely"), [(0.9, "cxcywh"), (0.01, "xywh")])
def test_fractions_are_first_offered_the_format_that_keeps_them_in_the_image(place, likely):
    write({"gt/a.txt": spaced("cat", 0.8, place, 0.15, 0.15), "out/a.txt": ""})
    with pytest.raises(snellen.InputError, match=f"use --truth-box-format {likely} "):
        evaluate("gt", "out")


def test_a_loose_file_does_not_hide_that_training_images_are_in_the_truth():
    line = spaced("cat", *corners(0))
    write({"gt/loose.txt": line, "gt/train/a.txt": line, "gt/val/b.txt": line})
    write({"out/val/b.txt": spaced("cat", 0.9, *corners(0))})
    with pytest.raises(snellen.InputError, match="1 training image"):
        evaluate("gt", "out")


def test_a_tally_of_format_1_still_says_that_xywh_was_assumed():
    tally = evaluate(coco(["a.jpg"]), [result(1, 1, 0)]).tally
    del tally.tables[assumptions.TABLE]
    assert assumptions.assumed(tally, "box_format") == "xywh"


def test_exact_class_names_are_found_without_other_spellings(monkeypatch):
    monkeypatch.setattr("snellen.formats.class_names.folded", None)
    assert ClassFinder({1: "traffic light", 2: "Dog"}).find("Dog") == [2]
