"""The table of detection formats, and the choice among them.

To add a format, write a module with a reader, which takes a ``ReadRequest`` and returns
``RawAnnotations``, and give it a line in ``FORMATS``.
"""

import importlib
import os
from collections.abc import Callable
from dataclasses import replace
from typing import Any, NamedTuple

from snellen.core.errors import InputError
from snellen.formats.folders import Folder, ending_of
from snellen.formats.objects.annotations import RawAnnotations
from snellen.formats.objects.labelling import recognition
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
    "label-studio": AnnotationFormat(
        "labelling.label_studio:read_label_studio",
        (".json", ".gz"),
        test="labelling.recognition:is_label_studio",
    ),
    "coco": AnnotationFormat("coco.reader:read_coco", (".json", ".gz")),
    "voc": AnnotationFormat("voc:read_voc", (".xml",), is_folder=True),
    "cvat": AnnotationFormat("labelling.cvat:read_cvat", (".xml",)),
    "labelme": AnnotationFormat("labelling.labelme:read_labelme", (".json",), is_folder=True),
    "kitti": AnnotationFormat(
        "lines.kitti:read_kitti", (".txt",), is_folder=True, test="lines.kitti:is_kitti"
    ),
    "dota": AnnotationFormat(
        "lines.dota:read_dota", (".txt",), is_folder=True, test="lines.dota:is_dota"
    ),
    "yolo": AnnotationFormat(
        "lines.yolo:read_yolo", (".txt",), is_folder=True, test="lines.yolo:is_yolo"
    ),
    "text": AnnotationFormat("lines.text_boxes:read_text_boxes", (".txt",), is_folder=True),
    "open-images": AnnotationFormat(
        "open_images.tables:read_open_images",
        (".csv", ".tsv", ".parquet"),
        test="open_images.tables:is_open_images",
    ),
    "csv": AnnotationFormat("csv_boxes:read_box_table", (".csv", ".tsv", ".parquet")),
    # These are read only when they are named.
    "yolo-polygons": AnnotationFormat("lines.yolo:read_yolo", (".txt",), is_folder=True),
    "yolo-poses": AnnotationFormat("lines.yolo:read_yolo", (".txt",), is_folder=True),
    "ultralytics": AnnotationFormat("coco.reader:read_coco", (".json",), holds_truth=False),
}
SUPPORTED = (
    "COCO's .json or .json.gz, Label Studio's .json, CVAT's .xml, a .csv, .tsv or .parquet table of"
    " boxes, and folders of LabelMe .json, VOC .xml, or YOLO, DOTA, KITTI or plain .txt files"
)
KINDS_READ = (
    "a CVAT file",
    "a KITTI label file",
    "a Label Studio export",
    "a LabelMe file",
    "a Parquet table",
    "a gzip file",
)


def read_annotations(request: ReadRequest) -> RawAnnotations:
    """Read a path in any format, COCO data, or a data frame."""
    if not is_path(request.given):
        names = ["open-images", "csv"] if hasattr(request.given, "columns") else ["coco"]
        candidates = [FORMATS[name] for name in names]
        if request.format_name in names:
            candidates = [FORMATS[request.format_name]]
        return _read_as(_recognise(candidates, request), request)
    with naming_other_formats(request.given, SUPPORTED, KINDS_READ):
        if request.format_name is not None:
            stated = FORMATS[request.format_name]
            if stated.is_folder:
                return _read_folder([stated], request)
            return _read_as(stated, request)
        if names_many_files(request.given):
            return _read_any_folder(request)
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
    if ending == ".gz":
        _require_packed_json(request)
    if ending == ".xml" and os.path.isfile(request.source) and not os.path.getsize(request.source):
        raise InputError(f"{request.source} is empty.", "Export it again.")
    if ending == ".xml" and not recognition.is_cvat_file(request.source):
        single = []
    if ending == ".json" and recognition.is_labelme_file(request.source):
        cause = (
            f"{request.source} is a single LabelMe file, but LabelMe labels are read from a folder."
        )
        raise InputError(cause, "Give its folder.")
    if fitting and not single:
        raise InputError(
            f"{request.source} is a single file, but {ending} label files are read from a folder.",
            f"Give its folder or, if it is a table, add {request.format_flag('csv')}.",
        )
    return single or [FORMATS["coco"]]


def _require_packed_json(request: ReadRequest) -> None:
    """The other formats are not read through gzip, and would be called broken JSON."""
    inner_ending = ending_of(os.path.splitext(request.source)[0])
    is_other_format = inner_ending in (".csv", ".tsv", ".parquet", ".xml", ".tar")
    if is_other_format and os.path.isfile(request.source):
        raise InputError(
            f"{request.source} is a {inner_ending} file compressed with gzip, but only JSON files"
            " can be read while compressed.",
            "Unpack it first.",
        )


def _read_any_folder(request: ReadRequest) -> RawAnnotations:
    """JSON files often lie beside other labels, so LabelMe's are read only if they are alone."""
    request.take_files(list_files(request.source, {".txt"}))
    labelme = FORMATS["labelme"]
    if recognition.is_labelme_folder(request):
        return _read_folder([labelme], request)
    xml_files = [path for path in request.folder.others if ending_of(path) == ".xml"]
    if len(xml_files) == 1 and not request.folder.paths and recognition.is_cvat_file(xml_files[0]):
        return _read_as(FORMATS["cvat"], replace(request, given=xml_files[0]))
    candidates = [each for each in FORMATS.values() if each.is_folder and each is not labelme]
    return _read_listed_folder(candidates, request)


def _read_folder(candidates: list[AnnotationFormat], request: ReadRequest) -> RawAnnotations:
    request.take_files(list_files(request.source, {_usual_ending(candidates)}))
    return _read_listed_folder(candidates, request)


def _usual_ending(candidates: list[AnnotationFormat]) -> str:
    is_text = any(".txt" in each.endings for each in candidates)
    return ".txt" if is_text else candidates[0].endings[0]


def _read_listed_folder(candidates: list[AnnotationFormat], request: ReadRequest) -> RawAnnotations:
    """The request has the files with the candidates' usual ending."""
    ending = _find_label_files(candidates, request)
    fitting = [each for each in candidates if ending in each.endings]
    annotations = _read_as(_recognise(fitting, request), request)
    if request.folder.others:
        annotations.inferred += (request.folder.skipped_line(),)
    return annotations


def _find_label_files(candidates: list[AnnotationFormat], request: ReadRequest) -> str:
    """Give the request its files, which must all have one ending, and return that ending."""
    endings = list(dict.fromkeys(ending for each in candidates for ending in each.endings))
    usual = _usual_ending(candidates)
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
        flags = " or ".join(map(request.format_flag, names[:4]))
        advice.append(f"For the {ending} files, use {flags}.")
    return InputError(f"{request.source} has both {' and '.join(endings)} files.", *advice)


def _refuse_unless_empty(folder: Folder, endings: list[str], is_prediction: bool) -> None:
    """A model that finds nothing leaves an empty folder. Other files there mean a wrong path."""
    if is_prediction and not folder.others:
        return
    whole_sets = [file for file in folder.others if ending_of(file) in (".json", ".csv")]
    advice = f"Did you mean {whole_sets[0]}?" if whole_sets else ""
    raise InputError(f"{folder.name} has no {' or '.join(sorted(endings))} label files.", advice)
