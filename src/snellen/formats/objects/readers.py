"""The table of detection formats, and the choice among them.

To add a format, write a module with a reader, which takes a ``ReadRequest`` and returns
``RawAnnotations``, and give it a line in ``FORMATS``.
"""

import importlib
from collections.abc import Callable
from typing import Any, NamedTuple

from snellen.core.errors import InputError
from snellen.formats.folders import Folder, ending_of
from snellen.formats.objects.annotations import RawAnnotations
from snellen.formats.objects.other_annotations import naming_other_formats
from snellen.formats.objects.request import ReadRequest
from snellen.formats.pairing.patterns import list_files, names_many_files
from snellen.formats.source import is_path


class AnnotationFormat(NamedTuple):
    """Functions are given as ``module:name``, so that only the ones in use are imported."""

    reader: str
    endings: tuple[str, ...]
    is_folder: bool = False  # of many files with that ending, and not a single one
    test: str = ""  # tells it from the later formats with its ending; without one it takes the rest
    holds_truth: bool = True


# Of the formats with one ending, the first whose test passes is read.
FORMATS = {
    "coco": AnnotationFormat("coco.reader:read_coco", (".json",)),
    "voc": AnnotationFormat("voc:read_voc", (".xml",), is_folder=True),
    "dota": AnnotationFormat("dota:read_dota", (".txt",), is_folder=True, test="dota:is_dota"),
    "yolo": AnnotationFormat("yolo:read_yolo", (".txt",), is_folder=True, test="yolo:is_yolo"),
    "text": AnnotationFormat("text_boxes:read_text_boxes", (".txt",), is_folder=True),
    "csv": AnnotationFormat("csv_boxes:read_box_table", (".csv", ".tsv")),
    # These two are read only when they are named.
    "yolo-polygons": AnnotationFormat("yolo:read_yolo", (".txt",), is_folder=True),
    "ultralytics": AnnotationFormat("coco.reader:read_coco", (".json",), holds_truth=False),
}
SUPPORTED = (
    "COCO's .json, a .csv or .tsv table of boxes, and folders of VOC .xml or of YOLO, DOTA or"
    " plain .txt files"
)


def read_annotations(request: ReadRequest) -> RawAnnotations:
    """Read a path in any format, or COCO data."""
    if not is_path(request.given):
        return _read_as(FORMATS["coco"], request)
    with naming_other_formats(request.given, SUPPORTED):
        if request.format_name is not None:
            stated = FORMATS[request.format_name]
            if stated.is_folder:
                return _read_folder([stated], request)
            return _read_as(stated, request)
        if names_many_files(request.given):
            return _read_folder([each for each in FORMATS.values() if each.is_folder], request)
        return _read_as(_recognise(_file_formats(request), request), request)


def _function(name: str) -> Callable[[ReadRequest], Any]:
    module, function = name.split(":")
    found: Callable[[ReadRequest], Any] = getattr(
        importlib.import_module(f"{__package__}.{module}"), function
    )
    return found


def _read_as(chosen: AnnotationFormat, request: ReadRequest) -> RawAnnotations:
    annotations: RawAnnotations = _function(chosen.reader)(request)
    return annotations


def _recognise(candidates: list[AnnotationFormat], request: ReadRequest) -> AnnotationFormat:
    for candidate in candidates[:-1]:
        if not candidate.test or _function(candidate.test)(request):
            return candidate
    return candidates[-1]


def _file_formats(request: ReadRequest) -> list[AnnotationFormat]:
    """What a single file may be. One with an unknown ending is tried as COCO JSON."""
    ending = ending_of(request.source)
    fitting = [each for each in FORMATS.values() if ending in each.endings]
    single = [each for each in fitting if not each.is_folder]
    if fitting and not single:
        raise InputError(
            f"{request.source} is a single file, but {ending} label files are read by the folder.",
            f"Give its folder or, if it is a table, add {request.format_flag('csv')}.",
        )
    return single or [FORMATS["coco"]]


def _read_folder(candidates: list[AnnotationFormat], request: ReadRequest) -> RawAnnotations:
    ending = _find_label_files(candidates, request)
    fitting = [each for each in candidates if ending in each.endings]
    annotations = _read_as(_recognise(fitting, request), request)
    if request.folder.others:
        annotations.inferred += (request.folder.skipped_line(),)
    return annotations


def _find_label_files(candidates: list[AnnotationFormat], request: ReadRequest) -> str:
    """Give the request its files, which must all have one ending, and return that ending."""
    endings = list(dict.fromkeys(ending for each in candidates for ending in each.endings))
    usual = ".txt" if ".txt" in endings else endings[0]
    request.take_files(list_files(request.source, {usual}))
    present = set(map(ending_of, request.folder.others))
    if request.folder.paths:
        present.add(usual)
    found = [ending for ending in endings if ending in present]
    if len(found) > 1:
        raise _mixed_files(request, *found[:2])
    if not found:
        _refuse_unless_empty(request.folder, endings, request.is_prediction)
        return usual
    if found[0] != usual:
        request.take_files(list_files(request.source, found))
    return found[0]


def _mixed_files(request: ReadRequest, *endings: str) -> InputError:
    advice = []
    for ending in endings:
        names = [
            name for name, each in FORMATS.items() if each.is_folder and ending in each.endings
        ]
        flags = " or ".join(map(request.format_flag, names[:3]))
        advice.append(f"For the {ending} files, use {flags}.")
    return InputError(f"{request.source} has both {' and '.join(endings)} files.", *advice)


def _refuse_unless_empty(folder: Folder, endings: list[str], is_prediction: bool) -> None:
    """A model that finds nothing leaves an empty folder. Other files there mean a wrong path."""
    if is_prediction and not folder.others:
        return
    whole_sets = [file for file in folder.others if ending_of(file) in (".json", ".csv")]
    advice = f"Did you mean {whole_sets[0]}?" if whole_sets else ""
    raise InputError(f"{folder.name} has no {' or '.join(sorted(endings))} label files.", advice)
