"""Text folders: ``class box [difficult]`` for the truth, ``class score box`` for predictions."""

import numpy as np

from snellen.core.errors import InputError
from snellen.formats.folders import stem_id
from snellen.formats.objects.annotations import Keys, RawAnnotations, ShapeKind, Side
from snellen.formats.objects.text_lines import Lines
from snellen.formats.text_files import is_number

MARK = "difficult"


def read_text_boxes(lines: Lines, predicted: bool, shape: ShapeKind) -> Side:
    """A class's name may have spaces."""
    if shape not in ("box", "rotated"):
        raise InputError(f"{lines.source} holds boxes, so it has no {shape} to score.")
    text, marks = lines.text, None
    if not predicted:
        marks = [line[-len(MARK) :].lower() == MARK for line in text]
        text = [
            line[: -len(MARK)] if mark else line for line, mark in zip(text, marks, strict=True)
        ]
    layout = '"class score" and the box' if predicted else '"class", the box, and maybe "difficult"'
    names, numbers = lines.named_numbers(text, 4 + predicted, f"{layout}, with spaces between")
    classes = Keys.of_texts(names, stem_id)
    _refuse_spare_numbers(lines, classes, predicted)
    scores = numbers[:, 0].copy() if predicted else None
    if scores is not None and len(scores) > 2 and abs(numbers[:, 4]).max() <= 1 < np.median(scores):
        raise lines.fault(
            0,
            "the score seems to come last.",
            f"Expected {layout}.",
            "Move the score, or save a CSV table with named columns.",
        )
    listing = RawAnnotations(
        lines.source,
        "prediction" if predicted else "object",
        lines.files(),
        classes,
        by_stem=True,
        class_kind="name",
        box_format="xyxy",
        boxes=np.ascontiguousarray(numbers[:, -4:]),
        scores=scores,
        difficult=None if marks is None else np.array(marks, bool),
        locate=lines.place,
    )
    return Side(listing, lines.stems)


def _refuse_spare_numbers(lines: Lines, classes: Keys, predicted: bool) -> None:
    """An extra column would otherwise pass for the end of a class's name."""
    for code, name in enumerate(classes.values):
        *words, last = str(name).split()
        if words and is_number(last):
            advice = "A class's name cannot end in a number after a space: write class_1."
            by_class = "Files for each class must be named Task1_CLASS.txt."
            swapped = by_class if predicted else "If these are predictions, swap the two paths."
            row = int(np.argmax(classes.codes == code))
            raise lines.fault(row, "it has more numbers than expected.", advice, swapped)
