"""Open Images' CSV files: boxes, predictions and image-level labels."""

import codecs
import itertools
import re
from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from snellen.core.arrays import Flags, Floats
from snellen.core.errors import InputError, quote_for_message
from snellen.core.ids import Id
from snellen.core.parallel.threads import Workers
from snellen.formats.folders import ending_of, image_stem, stem_id
from snellen.formats.objects.annotations import Keys, RawAnnotations
from snellen.formats.objects.box_tables.reading import (
    BoxTable,
    keys_of,
    place_of,
    read_table,
    require_box_geometry,
)
from snellen.formats.objects.csv_boxes import CLASSES, group_flags
from snellen.formats.objects.request import ReadRequest
from snellen.formats.source import is_path
from snellen.formats.tables.csv_header import MOST_TITLE_LINES
from snellen.formats.tables.csv_reader import CsvTable
from snellen.formats.text_files import numbers_of, opened_text

LANDMARKS = ("imageid", "labelname", "image_id", "label_name")
CORNERS = ("XMin", "YMin", "XMax", "YMax")
NUMBER_COLUMNS = ("xmin", "ymin", "xmax", "ymax", "score", "confidence")
LARGEST_FRACTION = 2  # a predicted box may leave its image


class ImageLabels(NamedTuple):
    """A row for each class that a person looked for in an image."""

    source: str
    images: Keys
    classes: Keys
    is_present: Flags


def is_open_images(request: ReadRequest) -> bool:
    """Whether the header has ImageID and LabelName, and no other column for the class."""
    for header in _possible_headers(request):
        titles = set(map(_joined_up, header))
        if {"imageid", "labelname"} <= titles:
            return titles.isdisjoint(map(_joined_up, CLASSES))
    return False


def read_open_images(request: ReadRequest) -> RawAnnotations:
    """Group-of boxes are marked as crowds."""
    return read_table(request, LANDMARKS, _are_numbers, _annotations_of)


def read_image_labels(path: str, workers: Workers) -> ImageLabels:
    """``Confidence`` is 1 for a class that is present, and 0 for one that is absent."""
    request = ReadRequest(path, is_prediction=False, shape="box", workers=workers)
    return read_table(request, LANDMARKS, _are_numbers, _labels_of)


def _possible_headers(request: ReadRequest) -> list[list[str]]:
    if not is_path(request.given):
        frame = request.given
        titles = frame.column_names if hasattr(frame, "column_names") else frame.columns
        return [list(map(str, titles))]
    if ending_of(request.given) == ".parquet":
        from snellen.formats.tables.workbooks import parquet_titles

        return [parquet_titles(request.given)]
    with opened_text(request.given, (codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)) as text:
        return [re.split(r"[,;\t]", line) for line in itertools.islice(text, MOST_TITLE_LINES + 1)]


def _annotations_of(table: BoxTable, request: ReadRequest) -> RawAnnotations:
    _settle_columns(table)
    require_box_geometry(table, request)
    if "xmin" not in table and "confidence" in table:
        raise InputError(
            f"{table.name} has image-level labels, and no boxes.",
            "Give it with --image-labels (image_labels= in Python), beside the table of boxes.",
        )
    _require_columns(table, *CORNERS)
    if request.is_prediction and "score" not in table:
        raise table.lacks(
            'column "Score"',
            'The ground truth must be the first argument. Its "Confidence" is not a score.',
        )
    if not request.is_prediction and "score" in table and "isgroupof" not in table:
        cause = f'{table.name} has "Score" and no "IsGroupOf", as predictions do.'
        raise InputError(cause, "The ground truth must be the first argument.")
    annotations = RawAnnotations(
        table.name,
        request.noun,
        _keys(table, "ImageID", image_stem),
        _keys(table, "LabelName", stem_id),
        by_stem=True,
        class_kind="name",
        numerals="name",
        box_format="xyxy",
        format_is_fixed=True,
        fractions=True,
        is_open_images=True,
        locate=table.place,
    )
    annotations.boxes = np.stack([_numbers(table, title) for title in CORNERS], axis=1)
    _refuse_pixels(annotations, annotations.boxes)
    if request.is_prediction:
        annotations.scores = _numbers(table, "Score")
    elif "isgroupof" in table:
        annotations.crowd = group_flags(table)
    else:
        annotations.inferred = (f'{table.name} has no "IsGroupOf", so no box is a group.',)
    return annotations


def _labels_of(table: BoxTable, _: ReadRequest) -> ImageLabels:
    _settle_columns(table)
    if "xmin" in table:
        cause = f"{table.name} has boxes, not image-level labels."
        raise InputError(cause, "Give the table with only ImageID, LabelName and Confidence.")
    _require_columns(table, "Confidence")
    confidences = _numbers(table, "Confidence")
    is_wrong = (confidences != 0) & (confidences != 1)
    if is_wrong.any():
        row = int(np.argmax(is_wrong))
        raise InputError(
            f'{table.place(row)}: "Confidence" is {confidences[row]:g}, but must be 0 or 1.',
            "Give the labels that people verified, not those that a machine generated.",
        )
    images, classes = _keys(table, "ImageID", image_stem), _keys(table, "LabelName", stem_id)
    return ImageLabels(table.name, images, classes, confidences == 1)


def _joined_up(title: str) -> str:
    return re.sub(r'[\s"_-]', "", title.lower())


def _are_numbers(titles: list[str]) -> list[bool]:
    return [_joined_up(title) in NUMBER_COLUMNS for title in titles]


def _settle_columns(table: BoxTable) -> None:
    table.keys = list(map(_joined_up, table.keys))
    _require_columns(table, "ImageID", "LabelName")


def _require_columns(table: BoxTable, *titles: str) -> None:
    for title in titles:
        if title.lower() not in table:
            raise table.lacks(f"column {quote_for_message(title)}")


def _keys(table: BoxTable, title: str, convert: Callable[[str], Id]) -> Keys:
    column = table.coded(title.lower())
    if "" in column.cells:
        place = place_of(table, column, "")
        raise InputError(f'{place}: "{title}" is empty.', "Fill it in, or drop the row.")
    is_distinct = len(set(column.cells)) == len(column.cells)
    all_text = "".join(column.cells)
    if is_distinct and all_text.isascii() and all_text.isalnum():  # as Open Images' own ids are
        return Keys(
            [stem_id(cell) if cell.isdigit() else cell for cell in column.cells], column.codes
        )
    return keys_of(column, convert)


def _numbers(table: BoxTable, title: str) -> Floats:
    """A spreadsheet may have saved "0,25". No number here is in the thousands."""
    try:
        return table.numbers(title.lower())
    except InputError:
        if not isinstance(table, CsvTable):
            raise
        cells = [cell.replace(",", ".") for cell in table.text(title.lower())]
        return numbers_of(cells, lambda row: f'{table.place(row)}, column "{title}"')


def _refuse_pixels(annotations: RawAnnotations, boxes: Floats) -> None:
    if boxes.max(initial=0) <= LARGEST_FRACTION:
        return
    is_large = (boxes > LARGEST_FRACTION).any(axis=1)
    is_truth = annotations.noun == "object"
    if (is_truth and is_large.any()) or is_large.mean() > 0.5:
        raise annotations.fault(
            is_large,
            "the box is not in fractions of the image, as Open Images' boxes are.",
            "Divide XMin and XMax by the image's width, and YMin and YMax by its height.",
        )
