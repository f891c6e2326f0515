"""Tell which format a detection file or folder has, where that is certain, and read it."""

import os
from itertools import islice

import numpy as np

from snellen.core.arrays import Floats
from snellen.core.errors import InputError
from snellen.core.ids import Id
from snellen.core.parallel.threads import Workers
from snellen.formats.class_names import read_class_names
from snellen.formats.folders import Folder, ending_of, list_folder
from snellen.formats.objects import dota
from snellen.formats.objects.annotations import ShapeKind, Side
from snellen.formats.objects.csv_boxes import read_box_table
from snellen.formats.objects.text_boxes import read_text_boxes
from snellen.formats.objects.text_lines import Lines
from snellen.formats.objects.voc import read_voc
from snellen.formats.objects.yolo import MOST_FRACTION, read_yolo
from snellen.formats.source import FilePath
from snellen.formats.text_files import is_number

READERS = {"text": read_text_boxes, "dota": dota.read_dota}
GLANCE = 2000  # lines, spread over the folder, by which its format is told


def read_side(
    path: FilePath,
    name: str | None,
    predicted: bool,
    shape: ShapeKind,
    described: bool,
    workers: Workers,
    find_repeats: bool = False,
) -> Side:
    """Read anything but COCO JSON. ``described``: the user has said what the numbers mean."""
    source = os.fspath(path)
    option = "--prediction-format" if predicted else "--truth-format"
    if name == "csv" or (name is None and not os.path.isdir(path)):
        return read_box_table(path, predicted, shape)
    folder, names_files = _label_files(source, name, option)
    if not folder.paths:
        _refuse_unless_empty(folder, predicted)
    has_file_per_image = True
    if name == "voc" or any(ending_of(file) == ".xml" for file in islice(folder.paths.values(), 1)):
        side = read_voc(source, folder.paths, predicted, shape, workers)
    else:
        lines = Lines(source, folder.paths, bool if predicted else dota.is_content, workers)
        name = name or _format_of(lines, predicted, described, option)
        if name in READERS:
            side = READERS[name](lines, predicted, shape)
        else:
            side = read_yolo(lines, predicted, shape, name == "yolo-polygons", find_repeats)
        has_file_per_image = not (predicted and name == "dota")
        if names_files and all(type(key) is int for key in side.listing.classes.values):
            side.listing.class_names = _agreed_names(names_files)
    if has_file_per_image:
        side.listing.files = side.image_ids
    if folder.others:
        side.listing.inferred += (folder.skipped_line(),)
    return side


def _label_files(source: str, name: str | None, option: str) -> tuple[Folder, list[str]]:
    """The files of one format, and each ``classes.txt`` that a labelling tool left among them."""
    folder = list_folder(source, {".xml" if name == "voc" else ".txt"})
    names_files = []
    if name != "voc":
        keys = [key for key in folder.paths if str(key).rpartition("/")[2].lower() == "classes"]
        names_files = [folder.paths.pop(key) for key in keys]
    if name is None and any(ending_of(file) == ".xml" for file in folder.others):
        if folder.paths:
            raise InputError(
                f"{source} has both .xml and .txt files.",
                f"Choose with {option} voc for the first, or yolo, text or dota for the second.",
            )
        return list_folder(source, {".xml"}), []
    return folder, names_files


def _agreed_names(paths: list[str]) -> dict[Id, str]:
    names = read_class_names(paths[0])
    for path in paths[1:]:
        if read_class_names(path) != names:
            raise InputError(
                f"{paths[0]} and {path} list different classes.",
                "Give every subfolder the same indexes, or score each on its own.",
            )
    return dict(enumerate(names))


def _refuse_unless_empty(folder: Folder, predicted: bool) -> None:
    """A model that finds nothing leaves an empty folder. Other files there mean a wrong path."""
    if folder.others or not predicted:
        whole_sets = [file for file in folder.others if ending_of(file) in (".json", ".csv")]
        advice = f"Did you mean {whole_sets[0]}?" if whole_sets else ""
        raise InputError(f"{folder.name} has no .txt or .xml label files.", advice)


def _format_of(lines: Lines, predicted: bool, described: bool, option: str) -> str:
    if predicted and any(dota.PREFIX.match(dota.file_stem(stem)) for stem in lines.stems):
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
