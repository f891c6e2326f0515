"""Tell which format a detection file or folder has, where that is certain, and read it."""

import os

import numpy as np

from snellen.core.arrays import Floats
from snellen.core.errors import InputError
from snellen.core.workers import Workers
from snellen.formats import dota
from snellen.formats.box_table import read_box_table
from snellen.formats.class_names import read_class_names
from snellen.formats.folders import ending_of, files_in
from snellen.formats.lines import Lines
from snellen.formats.listing import Shape, Side
from snellen.formats.source import FilePath
from snellen.formats.text import is_number
from snellen.formats.text_boxes import read_text_boxes
from snellen.formats.voc import read_voc
from snellen.formats.yolo import MOST_FRACTION, read_yolo

READERS = {"yolo": read_yolo, "text": read_text_boxes, "dota": dota.read_dota}
GLANCE = 2000  # lines, spread over the folder, by which its format is told


def read_side(
    path: FilePath,
    name: str | None,
    predicted: bool,
    shape: Shape,
    described: bool,
    workers: Workers,
) -> Side:
    """Read anything but COCO JSON. ``described``: the user has said what the numbers mean."""
    source = os.fspath(path)
    option = "--prediction-format" if predicted else "--truth-format"
    if name == "csv" or (name is None and not os.path.isdir(path)):
        return read_box_table(path, predicted, shape)
    xml, text = files_in(path, {".xml"}), files_in(path, {".txt"})
    names_file = text.pop("classes", None)  # labelling tools leave it beside the labels
    if name is None and xml and text:
        raise InputError(f"{source} has both .xml and .txt files.", f"Choose with {option}.")
    paths = xml if name == "voc" or (name is None and xml) else text
    if not paths:
        _refuse_unless_empty(source, predicted)
    if paths is xml:
        return read_voc(source, paths, predicted, shape, workers)
    lines = Lines(source, paths, bool if predicted else dota.is_content, workers)
    name = name or _format_of(lines, predicted, described, option)
    side = READERS[name](lines, predicted, shape)
    if names_file and all(type(key) is int for key in side.listing.classes.values):
        side.listing.class_names = dict(enumerate(read_class_names(names_file)))
    return side


def _refuse_unless_empty(source: str, predicted: bool) -> None:
    """A model that finds nothing leaves an empty folder. Other files there mean a wrong path."""
    others = sorted(name for name in os.listdir(source) if not name.startswith("."))
    if others or not predicted:
        folders = [name for name in others if os.path.isdir(os.path.join(source, name))]
        files = [name for name in others if ending_of(name) in (".json", ".csv")]
        inner = min(folders + files, key=lambda name: name != "labels", default=None)
        advice = f"Did you mean {os.path.join(source, inner)}?" if inner else ""
        raise InputError(f"{source} has no .txt or .xml label files.", advice)


def _format_of(lines: Lines, predicted: bool, described: bool, option: str) -> str:
    if predicted and any(dota.PREFIX.match(str(stem)) for stem in lines.stems):
        return "dota"
    rows = [line.split() for line in lines.text[:: len(lines.text) // GLANCE + 1]]
    if not predicted and rows and 2 * sum(map(_is_dota_line, rows)) > len(rows):
        return "dota"
    in_fractions = [row for row in rows if _is_in_fractions(row, predicted)]
    if rows and 2 * len(in_fractions) <= len(rows):
        return "text"
    if predicted and rows and (described or _has_score_second(in_fractions)):
        raise InputError(
            f"{lines.source} has indexes and fractions, but where the score is cannot be told.",
            f'For "index cx cy w h score", use {option} yolo.',
            f'For "index score box", use {option} text --normalized, with --box-format.',
        )
    if rows and described:
        raise InputError(
            f"{lines.source} has indexes and fractions, but what they mean cannot be told.",
            f'For "index cx cy w h", use {option} yolo. For the box format given, {option} text.',
        )
    return "yolo"


def _is_dota_line(row: list[str]) -> bool:
    return len(row) > 8 and all(map(is_number, row[:8])) and not is_number(row[8])


def _is_in_fractions(row: list[str], predicted: bool) -> bool:
    if len(row) < 5 or not all(map(is_number, row)):
        return False
    return all(abs(float(field)) <= MOST_FRACTION for field in row[1 : len(row) - predicted])


def _has_score_second(rows: list[list[str]]) -> bool:
    """YOLO's boxes lie in their image. With the score second, they would seem not to."""
    numbers = np.array([row[1:] for row in rows if len(row) == 6], np.float64).reshape(-1, 5)
    as_yolo = _outside(numbers[:, :4])
    return as_yolo > min(_outside(numbers[:, 1:]), len(numbers) / 5)


def _outside(boxes: Floats) -> int:
    return int((abs(boxes[:, :2] - 0.5) + boxes[:, 2:] / 2 > 0.52).any(axis=1).sum())
