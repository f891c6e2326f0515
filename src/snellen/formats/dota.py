"""DOTA folders: quadrilaterals, with a file for each image or, in predictions, for each class."""

import numpy as np

from snellen.core.errors import InputError
from snellen.formats.folders import stem_id
from snellen.formats.lines import Lines
from snellen.formats.listing import Keys, Listing, Shape, Side
from snellen.formats.text import is_number, numbers_of

HEADERS = ("imagesource:", "gsd:", "acquisition dates:")
PREFIX = "task1_"


def is_content(line: str) -> bool:
    """Whether a line is neither blank nor one of the headers."""
    return bool(line) and not line.lower().startswith(HEADERS)


def read_dota(lines: Lines, predicted: bool, shape: Shape) -> Side:
    """As boxes, each quadrilateral is the box around it."""
    if shape not in ("box", "rotated"):
        raise InputError(f"{lines.source} holds quadrilaterals, so it has no {shape} to score.")
    listing = _predictions(lines) if predicted else _truth(lines)
    listing.by_stem, listing.class_kind, listing.locate = True, "name", lines.place
    listing.format_is_fixed, listing.fractions = True, False
    return Side(listing, lines.stems)


def _truth(lines: Lines) -> Listing:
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
        marks.append(has_mark and float(fields[-1]) != 0)  # tiling marks cut objects with 2
    listing = Listing(lines.source, "object", lines.files(), Keys.of_texts(names, stem_id))
    listing.set_corners(numbers_of(corners, lambda at: lines.place(at // 8)).reshape(-1, 4, 2))
    listing.difficult = np.array(marks, bool)
    return listing


def _predictions(lines: Lines) -> Listing:
    for stem in lines.stems:
        if not str(stem).lower().startswith(PREFIX):
            cause = f"{lines.source} has {stem}.txt, which is not named Task1_CLASS.txt."
            raise InputError(cause, "DOTA's predictions have one such file for each class.")
    stems, numbers = lines.named_numbers(lines.text, 9, '"image score x1 y1 ... x4 y4"')
    files = lines.files()
    classes = Keys([stem_id(str(stem)[len(PREFIX) :]) for stem in files.values], files.codes)
    listing = Listing(lines.source, "prediction", Keys.of_texts(stems, stem_id), classes)
    listing.scores = numbers[:, 0].copy()
    listing.set_corners(numbers[:, 1:].reshape(-1, 4, 2))
    return listing
