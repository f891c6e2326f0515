"""DOTA folders, with a file for each image, and the DOTA and VOC kits' files for each class."""

import re

import numpy as np

from snellen.core.arrays import Floats
from snellen.core.errors import InputError
from snellen.core.ids import Id
from snellen.formats.folders import stem_id
from snellen.formats.objects.annotations import Keys, RawAnnotations, ShapeKind, Side
from snellen.formats.objects.text_lines import Lines
from snellen.formats.text_files import is_number, numbers_of, table_of

HEADERS = ("imagesource:", "gsd:", "acquisition dates:")
PREFIX = re.compile(r"task[12]_|comp\d_(.*_)?det_[a-z]+\d*_", re.IGNORECASE)


def is_content(line: str) -> bool:
    """Whether a line is neither blank nor one of the headers."""
    return bool(line) and not line.lower().startswith(HEADERS)


def file_stem(path: Id) -> str:
    """A file's name, without its folders."""
    return str(path).rpartition("/")[2]


def read_dota(lines: Lines, predicted: bool, shape: ShapeKind) -> Side:
    """As boxes, each quadrilateral is the box around it."""
    if shape not in ("box", "rotated"):
        raise InputError(f"{lines.source} holds quadrilaterals, so it has no {shape} to score.")
    listing = _predictions(lines) if predicted else _truth(lines)
    listing.by_stem, listing.class_kind, listing.locate = True, "name", lines.place
    listing.format_is_fixed, listing.fractions = True, False
    listing.numerals = "name"
    return Side(listing, lines.stems)


def _truth(lines: Lines) -> RawAnnotations:
    table = table_of(lines.text, [("corners", float, 8), ("name", object), ("mark", float)])
    corners, names, marks = (
        _uneven(lines)
        if table is None
        else (table["corners"], table["name"].tolist(), table["mark"])
    )
    listing = RawAnnotations(lines.source, "object", lines.files(), Keys.of_texts(names, stem_id))
    listing.set_corners(corners.reshape(-1, 4, 2))
    listing.difficult = marks != 0  # tiling marks cut objects with 2
    return listing


def _uneven(lines: Lines) -> tuple[Floats, list[str], Floats]:
    """Corners, names and marks, where names have spaces or marks are left out."""
    corners, names, marks = [], [], []
    for row, line in enumerate(lines.text):
        fields = line.split()
        if len(fields) < 9:
            raise lines.fault(
                row, "it is too short.", 'Expected "x1 y1 ... x4 y4 class [difficult]".'
            )
        has_mark = len(fields) > 9 and is_number(fields[-1])
        corners += fields[:8]
        names.append(" ".join(fields[8 : len(fields) - has_mark]))
        marks.append(float(fields[-1]) if has_mark else 0)
    return numbers_of(corners, lambda at: lines.place(at // 8)), names, np.array(marks, float)


def _predictions(lines: Lines) -> RawAnnotations:
    for stem in lines.stems:
        if not PREFIX.match(file_stem(stem)):
            cause = f"{lines.source} has {stem}.txt, which is not named Task1_CLASS.txt."
            raise InputError(cause, "DOTA's predictions have one such file for each class.")
    if len({file_stem(stem)[:5].lower() for stem in lines.stems}) > 1:
        raise InputError(f"{lines.source} has the files of several tasks.", "Give each a folder.")
    is_rotated = all(file_stem(stem).lower().startswith("task1") for stem in lines.stems)
    count, box = (9, "x1 y1 ... x4 y4") if is_rotated else (5, "x1 y1 x2 y2")
    stems, numbers = lines.named_numbers(lines.text, count, f'"image score {box}"')
    files = lines.files()
    names = Keys.of_texts([PREFIX.sub("", file_stem(stem), 1) for stem in files.values], stem_id)
    if len(names.values) < len(files.values):
        raise InputError(f"{lines.source} has two files for one class.", "Give each run a folder.")
    classes = Keys(names.values, files.codes)
    listing = RawAnnotations(lines.source, "prediction", Keys.of_texts(stems, stem_id), classes)
    listing.scores, listing.box_format = numbers[:, 0].copy(), "xyxy"
    if is_rotated:
        listing.set_corners(numbers[:, 1:].reshape(-1, 4, 2))
    else:
        listing.boxes = numbers[:, 1:].copy()
    return listing
