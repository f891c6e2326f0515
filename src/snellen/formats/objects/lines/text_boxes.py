"""Text folders: ``class box [difficult]`` for the truth, ``class score box`` for predictions."""

import numpy as np

from snellen.core.arrays import Flags, Floats
from snellen.formats.folders import stem_id
from snellen.formats.objects.annotations import Keys, RawAnnotations
from snellen.formats.objects.lines.text_lines import LabelLines
from snellen.formats.objects.request import ReadRequest
from snellen.formats.text_files import is_number

MARK = "difficult"
TRUE_LAYOUT = '"class", the box, and maybe "difficult"'
PREDICTED_LAYOUT = '"class score" and the box'


def read_text_boxes(request: ReadRequest) -> RawAnnotations:
    """A class's name may have spaces."""
    request.require_boxes()
    lines = request.lines
    scores = difficult = None
    if request.is_prediction:
        layout = f"{PREDICTED_LAYOUT}, with spaces between"
        names, numbers = lines.named_numbers(lines.text, 5, layout)
        scores = numbers[:, 0].copy()
    else:
        text, difficult = _without_marks(lines.text)
        names, numbers = lines.named_numbers(text, 4, f"{TRUE_LAYOUT}, with spaces between")
    classes = Keys.of_texts(names, stem_id)
    _refuse_spare_numbers(lines, classes, request.is_prediction)
    if request.is_prediction:
        _refuse_score_last(lines, numbers)
    return RawAnnotations(
        lines.source,
        request.noun,
        lines.files(),
        classes,
        by_stem=True,
        files=lines.stems,
        class_kind="name",
        class_names=request.names_for(classes.values),
        box_format="xyxy",
        boxes=np.ascontiguousarray(numbers[:, -4:]),
        scores=scores,
        difficult=difficult,
        locate=lines.place,
    )


def _without_marks(text: list[str]) -> tuple[list[str], Flags]:
    """The lines without a closing "difficult", and which had one."""
    cut = -len(MARK)
    marks = [line[cut:].lower() == MARK for line in text]
    unmarked = [line[:cut] if mark else line for line, mark in zip(text, marks, strict=True)]
    return unmarked, np.array(marks, bool)


def _refuse_score_last(lines: LabelLines, numbers: Floats) -> None:
    first, last = numbers[:, 0], numbers[:, 4]
    if len(numbers) > 2 and abs(last).max() <= 1 < np.median(first):
        raise lines.fault(
            0,
            "the score seems to come last.",
            f"Expected {PREDICTED_LAYOUT}.",
            "Move the score, or save a CSV table with named columns.",
        )


def _refuse_spare_numbers(lines: LabelLines, classes: Keys, is_prediction: bool) -> None:
    """An extra column would otherwise pass for the end of a class's name."""
    for code, name in enumerate(classes.values):
        *words, last = str(name).split()
        if words and is_number(last):
            advice = ["A class's name cannot end in a number after a space: write class_1."]
            if is_prediction:
                advice.append("Files for each class must be named Task1_CLASS.txt.")
            else:
                advice.append("If these are predictions, swap the two paths.")
            row = int(np.argmax(classes.codes == code))
            raise lines.fault(row, "it has more numbers than expected.", *advice)
