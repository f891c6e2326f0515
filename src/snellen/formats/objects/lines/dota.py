"""DOTA folders, with a file for each image, and the DOTA and VOC kits' files for each class."""

import itertools
import os
import re

import numpy as np

from snellen.core.arrays import Floats
from snellen.core.errors import InputError
from snellen.formats.folders import stem_id
from snellen.formats.objects.annotations import Keys, RawAnnotations
from snellen.formats.objects.lines.text_lines import LabelLines
from snellen.formats.objects.request import ReadRequest
from snellen.formats.text_files import is_number, numbers_of, table_of

PREFIX = re.compile(r"task[12]_|comp\d_(.*_)?det_[a-z]+\d*_", re.IGNORECASE)


def is_dota(request: ReadRequest) -> bool:
    """Predictions are told by their files' names, and the truth by most of its lines."""
    if request.is_prediction:
        return any(PREFIX.match(path.rpartition(os.sep)[2]) for path in request.lines.paths)
    sample = request.lines.sample
    return 2 * sum(map(_is_true_line, sample)) > len(sample)


def _is_true_line(fields: list[str]) -> bool:
    return len(fields) > 8 and all(map(is_number, fields[:8])) and not is_number(fields[8])


def read_dota(request: ReadRequest) -> RawAnnotations:
    """As boxes, each quadrilateral is the box around it."""
    request.require_boxes("holds quadrilaterals")
    lines = request.lines
    annotations = _read_predictions(lines) if request.is_prediction else _read_truth(lines)
    annotations.by_stem = True
    annotations.class_kind = annotations.numerals = "name"
    annotations.class_names = request.names_for(annotations.classes.values)
    annotations.format_is_fixed = True
    annotations.fractions = False
    annotations.locate = lines.place
    return annotations


def _read_truth(lines: LabelLines) -> RawAnnotations:
    table = table_of(lines.text, [("corners", float, 8), ("name", object), ("mark", float)])
    if table is None:
        corners, names, marks = _split_uneven_lines(lines)
    else:
        corners, names, marks = table["corners"], table["name"].tolist(), table["mark"]
    classes = Keys.of_texts(names, stem_id)
    annotations = RawAnnotations(lines.source, "object", lines.files(), classes, files=lines.stems)
    annotations.set_corners(corners.reshape(-1, 4, 2))
    annotations.difficult = marks != 0  # tiling marks cut objects with 2
    return annotations


def _split_uneven_lines(lines: LabelLines) -> tuple[Floats, list[str], Floats]:
    """Corners, names and marks, where names have spaces or marks are left out."""
    corners, names, marks = [], [], []
    for row, line in enumerate(lines.text):
        fields = line.split()
        if len(fields) < 9:
            advice = 'Expected "x1 y1 ... x4 y4 class [difficult]".'
            raise lines.fault(row, "it is too short.", advice)
        has_mark = len(fields) > 9 and is_number(fields[-1])
        marks.append(float(fields.pop()) if has_mark else 0)
        corners += fields[:8]
        names.append(" ".join(fields[8:]))
    return numbers_of(corners, lambda at: lines.place(at // 8)), names, np.array(marks, float)


def _read_predictions(lines: LabelLines) -> RawAnnotations:
    """Each file holds one class, and each line starts with its image."""
    file_stems = [os.path.splitext(os.path.basename(path))[0] for path in lines.paths]
    for stem in file_stems:
        if not PREFIX.match(stem):
            cause = f"{lines.source} has {stem}.txt, which is not named Task1_CLASS.txt."
            raise InputError(cause, "DOTA's predictions have one such file for each class.")
    tasks = {stem[:5].lower() for stem in file_stems}
    if len(tasks) > 1:
        raise InputError(
            f"{lines.source} has the files of several tasks.",
            "Put each task's files in a folder of their own.",
        )
    is_rotated = tasks <= {"task1"}
    count, box = (9, "x1 y1 ... x4 y4") if is_rotated else (5, "x1 y1 x2 y2")
    images, numbers = lines.named_numbers(lines.text, count, f'"image score {box}"')

    filled_stems = itertools.compress(file_stems, lines.counts)
    names = [stem_id(PREFIX.sub("", stem, 1)) for stem in filled_stems]
    if len(set(names)) < len(names):
        raise InputError(
            f"{lines.source} has two files for one class.",
            "Put the files of each run in a folder of their own.",
        )
    annotations = RawAnnotations(
        lines.source,
        "prediction",
        Keys.of_texts(images, stem_id),
        Keys(names, lines.files().codes),
        box_format="xyxy",
        scores=numbers[:, 0].copy(),
    )
    if is_rotated:
        annotations.set_corners(numbers[:, 1:].reshape(-1, 4, 2))
    else:
        annotations.boxes = numbers[:, 1:].copy()
    return annotations
