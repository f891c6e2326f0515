"""Refusals of Open Images' files."""

from pathlib import Path

from tests.advice.case import Case
from tests.detection.open_images_sets import write_set

COMMAND = "detection boxes.csv predictions.csv"
BOX = (0.25, 0.5, 0.25, 0.75)
PERFECT = {"mAP": 1}


def perfect_boxes(names=("tableware",), box=BOX):
    boxes = [("a", name, *box, 0) for name in names]
    write_set(".", boxes, [("a", "fork", 0)], [("a", name, 0.9, *BOX) for name in names])


def labels_under_coco():
    perfect_boxes()


def expanded_boxes():
    perfect_boxes(("cutlery", "tool"))


def keep_original_boxes():
    lines = Path("boxes.csv").read_text().splitlines()
    Path("boxes.csv").write_text("\n".join(lines[:2]))


def boxes_in_pixels():
    perfect_boxes(box=[400 * value for value in BOX])


def boxes_with_class_names_too():
    perfect_boxes()
    header, row = Path("boxes.csv").read_text().splitlines()
    Path("boxes.csv").write_text(f"{header},ClassName\n{row},Tableware\n")


CASES = [
    Case(
        labels_under_coco,
        f"{COMMAND} --image-labels labels.csv",
        "does not use",
        "--protocol open-images",
        PERFECT,
    ),
    Case(
        expanded_boxes,
        f"{COMMAND} --protocol open-images --hierarchy tree.json",
        "count twice",
        "Give the original boxes",
        PERFECT,
        keep_original_boxes,
    ),
    Case(boxes_in_pixels, COMMAND, "not in fractions", "Divide XMin", {"AP": 1}, perfect_boxes),
    Case(
        boxes_with_class_names_too,
        f"{COMMAND} --protocol open-images",
        "needs the ground truth as",
        "--truth-format open-images",
        PERFECT,
    ),
]
