"""COCO truth and results, from a path or from Python objects, as raw annotations."""

import json
import os
from collections.abc import Mapping
from typing import Any, NamedTuple

import numpy as np

from snellen.core.arrays import Flags, Floats
from snellen.core.errors import InputError, quote_for_message
from snellen.core.ids import as_id
from snellen.core.options import option_flag
from snellen.core.parallel.threads import Workers
from snellen.formats.objects.annotations import Keys, RawAnnotations, ShapeKind, extent_of
from snellen.formats.objects.coco.catalog import catalog_of
from snellen.formats.objects.coco.document import Document
from snellen.formats.objects.coco.fields import (
    FIELDS,
    HAS_FILE_NAME,
    ID_FIELDS,
    MISSPELT,
    NAMED,
    PREDICTED_FIELDS,
    TRUE_FIELDS,
    field_bits,
)
from snellen.formats.objects.coco.records import Records
from snellen.formats.objects.field_names import respellings, respelt
from snellen.formats.objects.request import ReadRequest
from snellen.formats.objects.ultralytics.results import ROTATED_KEYS, add_confidences, as_polygons
from snellen.formats.source import Source
from snellen.geometry.masks.outlines import Outlines

EXPECTED = {
    "image_id": "a whole number or a name",
    "category_id": "a whole number or a name",
    "bbox": "a list of four numbers",
    "segmentation": 'a list of polygons, [[x, y, ...]], or an RLE, {"size": [h, w], "counts": ...}',
    "keypoints": "a flat list of numbers, [x, y, visibility, ...]",
    "iscrowd": "0 or 1",
    "ignore": "0 or 1",
}
SHAPES = {"bbox": "box", "segmentation": "mask", "keypoints": "keypoints"}


def read_coco(request: ReadRequest) -> RawAnnotations:
    """Read a COCO dictionary or a list of results, or the file of either."""
    if not request.is_prediction:
        return _read_truth(request)
    annotations = _read_predictions(request)
    annotations.by_stem = request.format_name == "ultralytics"
    return annotations


def _read_truth(request: ReadRequest) -> RawAnnotations:
    shape, exempt = request.shape, request.exempt_flag
    fields, spellings = TRUE_FIELDS[shape], _spellings()
    if exempt in ("ignore", "difficult"):  # either is read into the column "ignore"
        fields, spellings = (*fields, "ignore"), _spellings(ignore=exempt)
    name, content, _ = _load(request.given, "the ground truth", fields, request.workers, spellings)
    if isinstance(content, Records):
        if len(content) and not content.has("image_id").any():
            raise InputError(
                f"{name} is a JSON list, but not of COCO's records.",
                "COCO truth is an object of images, annotations and categories.",
            )
        raise InputError(
            f"{name} is a list, as predictions are, but it was given as the ground truth.",
            "The ground truth must be the first argument: an object with images, annotations and"
            " categories.",
        )
    catalog = catalog_of(content, name)
    records = content.get("annotations")
    if not isinstance(records, Records):
        cause = f'{name} has no list of "annotations", so it cannot be the ground truth.'
        raise InputError(cause, "The files of test splits leave them out.")
    annotations = raw_annotations_of(records, name, "annotation", shape, exempt)
    annotations.catalog = catalog
    annotations.is_coco_truth = True
    return annotations


def _read_predictions(request: ReadRequest) -> RawAnnotations:
    """A list of results, or a whole dictionary whose annotations have scores."""
    fields = PREDICTED_FIELDS[request.shape]
    takes_rotated = request.shape in ("box", "rotated")
    name, content, files = _load(
        request.given, "the predictions", fields, request.workers, takes_rotated=takes_rotated
    )
    if isinstance(content, Records):
        shape = request.shape
        if shape == "box" and "bbox" not in content.columns:
            shape = "rotated"  # the upright box around it is scored
        if request.keypoint_shape is not None and request.keypoint_shape[1] == 2:
            add_confidences(content, request.keypoint_shape[0])
        annotations = raw_annotations_of(content, name, "prediction", shape)
        annotations.may_be_ultralytics = True
        if files is not None and _all_are_named(files):
            annotations.file_names = _keys(files, "image_id", name, "prediction")
        return annotations
    records = content.get("annotations")
    if not isinstance(records, Records):
        raise InputError(
            f'{name} is an object without "annotations", but predictions are a list.',
            'Write [{"image_id": ..., "category_id": ..., "bbox": [...], "score": ...}, ...].',
        )
    catalog = catalog_of(content, name)
    annotations = raw_annotations_of(records, name, "prediction", request.shape)
    annotations.catalog = catalog
    return annotations


def _all_are_named(files: Records) -> bool:
    return bool(files.has("image_id").all() and not files.columns["malformed"].any())


def read_masks(given: object, title: str, workers: Workers, *, scored: bool) -> RawAnnotations:
    """Read a list of COCO results that have masks."""
    fields = ("segmentation", "score") if scored else ("segmentation",)
    name, content, _ = _load(given, title, fields, workers)
    if not isinstance(content, Records):
        raise InputError(f"{name} is an object, not a list of COCO results.")
    return raw_annotations_of(content, name, "prediction", "mask")


class LoadedCoco(NamedTuple):
    """What a path or an object holds."""

    name: str
    content: Records | dict[str, Any]
    file_names: Records | None  # of a list of results that has them, in the column "image_id"


def _load(
    given: object,
    title: str,
    fields: tuple[str, ...],
    workers: Workers,
    spellings: tuple[str, ...] = FIELDS,
    takes_rotated: bool = False,
) -> LoadedCoco:
    """One pass reads an ordinary file. What is seldom there takes another."""
    if isinstance(given, str | os.PathLike):
        with Source.open(given) as source:
            return _load(source, source.name, fields, workers, spellings, takes_rotated)
    wanted = field_bits(*ID_FIELDS, *fields)
    keys: set[Any] = set()  # of Python objects; the scanner marks a file's rows instead
    content = content_of(given, wanted, workers, spellings, keys)
    records = content if isinstance(content, Records) else content.get("annotations")
    if not isinstance(records, Records):
        return LoadedCoco(title, content, None)
    present = records.columns["present"]
    marks = int(np.bitwise_or.reduce(present))

    names = [spellings[FIELDS.index(field)] for field in (*ID_FIELDS, *fields)]
    file_names = None
    is_list_of_results = records is content
    if is_list_of_results:
        names.append("file_name")
        if marks & HAS_FILE_NAME or "file_name" in keys:
            file_names = _file_names(given, workers)
    lacks_field = marks & MISSPELT and (present & wanted != wanted).any()
    lacks_file_name = file_names is not None and not file_names.has("image_id").any()
    may_be_misspelt = lacks_field or lacks_file_name or respellings(keys, names)
    mended = _with_usual_keys(given, names) if may_be_misspelt else None
    if mended is not None:
        return _load(mended, title, fields, workers, spellings, takes_rotated)

    has_no_shapes = len(records) > 0 and not marks & field_bits(*SHAPES)
    if records is content and has_no_shapes and takes_rotated:
        content = _rotated_results(given, workers) or content

    # Masks are read for boxes only if some record has a mask but no box.
    if "bbox" in fields and "keypoints" not in fields:
        shapes = present & field_bits("bbox", "segmentation")
        if (shapes == field_bits("segmentation")).any():
            content = content_of(given, wanted | field_bits("segmentation"), workers, spellings)
    return LoadedCoco(title, content, file_names)


def _file_names(given: object, workers: Workers) -> Records | None:
    """Each result's "file_name", read into the column "image_id"."""
    found = content_of(given, field_bits("image_id"), workers, _spellings(image_id="file_name"))
    return found if isinstance(found, Records) else None


def _rotated_results(given: object, workers: Workers) -> Records | None:
    """Results that all have Ultralytics' "poly", or all its "rbox"."""
    wanted = field_bits(*ID_FIELDS, "keypoints", "score")
    for key, length in ROTATED_KEYS.items():
        found = content_of(given, wanted, workers, _spellings(keypoints=key))
        polygons = as_polygons(found, length) if isinstance(found, Records) else None
        if polygons is not None:
            return polygons
    return None


def _spellings(**keys: str) -> tuple[str, ...]:
    """The key that is read into each column, where some are not the usual ones."""
    return tuple(keys.get(field, field) for field in FIELDS)


def _with_usual_keys(given: Any, names: list[str]) -> Any:
    """The same data with ``iscrowd`` for ``isCrowd``, and so on. None if nothing would change."""
    if isinstance(given, Source):
        given = json.loads(given.read(0, given.size).decode("utf-8-sig", errors="replace"))
    records = given["annotations"] if isinstance(given, Mapping) else given
    if not all(isinstance(record, Mapping) for record in records):
        return None
    new_names = respellings(set().union(*records), names)
    if not any(
        key in record and new_names[key] not in record for record in records for key in new_names
    ):
        return None
    records = [respelt(record, new_names) for record in records]
    return {**given, "annotations": records} if isinstance(given, Mapping) else records


def content_of(
    source: Any,
    wanted: int,
    workers: Workers,
    spellings: tuple[str, ...] = FIELDS,
    keys_seen: set[Any] | None = None,
) -> Records | dict[str, Any]:
    """The records of a list, or a dictionary's members with its annotations as records."""
    if isinstance(source, Source):
        return Document(source, wanted, workers, spellings=spellings).read(["categories"])
    from snellen.formats.objects.coco.objects_kernel import records_of

    def copied(objects: Any) -> Records:
        return records_of(list(objects), wanted, tuple(SHAPES), spellings, keys_seen)

    if not isinstance(source, Mapping):
        return copied(source)
    content = dict(source)
    if isinstance(content.get("annotations"), list | tuple):
        content["annotations"] = copied(content["annotations"])
    return content


def raw_annotations_of(
    records: Records, source: str, noun: str, shape: ShapeKind, exempt: str = "ignore"
) -> RawAnnotations:
    """Check that every record has the fields that it needs, of the right types."""
    columns = records.columns
    images, classes = (_keys(records, field, source, noun) for field in ID_FIELDS)
    annotations = RawAnnotations(
        source, noun, images, classes, format_is_fixed="score" not in columns
    )
    annotations.fractions = False if annotations.format_is_fixed else None
    _refuse_malformed(records, annotations)
    if "score" in columns:
        missing = ~records.has("score")
        if missing.any():
            advice = "Predictions are ranked by their scores. Save each one's confidence."
            raise annotations.fault(missing, 'it has no "score".', advice)
        annotations.scores = columns["score"]
    _require_shape(records, annotations, shape)
    if "bbox" in columns:
        annotations.boxes = columns["bbox"]
        boxless = ~records.has("bbox")
        if boxless.any():
            annotations.boxless = boxless
            annotations.boxes[boxless] = 0
    if shape == "rotated":
        annotations.set_corners(_corners(records, annotations))
    elif "strings" in columns:
        annotations.masks = _outlines(records)
    if "points" in columns:
        annotations.poses = _poses(records, annotations)
    if "area" in columns:
        annotations.areas = _optional(records, "area")
    if "iscrowd" in columns:
        annotations.crowd = annotations.flags(_optional(records, "iscrowd", 0), "iscrowd")
    if "ignore" in columns:
        flags = annotations.flags(_optional(records, "ignore", 0), exempt)
        if exempt == "difficult":
            annotations.difficult = flags
        else:
            annotations.ignore = flags
    if "num_keypoints" in columns:
        annotations.labelled_points = _optional(records, "num_keypoints")
    return annotations


def _refuse_malformed(records: Records, annotations: RawAnnotations) -> None:
    """Name the first wrong field of the first record that has one."""
    malformed = records.columns["malformed"]
    if not malformed.any():
        return
    bits = int(malformed[np.argmax(malformed != 0)])
    field = next(field for field in FIELDS if bits & field_bits(field))
    cause = f'"{field}" must be {EXPECTED.get(field, "a number")}.'
    raise annotations.fault(malformed & field_bits(field) != 0, cause)


def _keys(records: Records, field: str, source: str, noun: str) -> Keys:
    def refuse(rows: Flags, cause: str) -> InputError:
        return InputError(
            f"{source}, {noun} {np.argmax(rows) + 1:,}: {cause}", extent_of(rows, noun)
        )

    missing = ~records.has(field)
    if missing.any():
        raise refuse(missing, f'it has no "{field}".')
    wrong = records.columns["malformed"] & field_bits(field) != 0
    if wrong.any():
        raise refuse(wrong, f'"{field}" must be {EXPECTED[field]}.')
    keys = Keys.of(records.columns[field])
    if not records.names:
        return keys
    written = [
        records.names[stored - NAMED] if stored < NAMED // 2 else stored
        for stored in map(int, keys.values)
    ]
    positions: dict[Any, int] = {}  # by id; None stands for the values that are no ids
    merged = np.array(
        [positions.setdefault(as_id(value), len(positions)) for value in written], np.int32
    )
    codes = merged[keys.codes]
    if None in positions:
        value = quote_for_message(written[np.argmax(merged == positions[None])])
        raise refuse(codes == positions[None], f'"{field}" is {value}, not {EXPECTED[field]}.')
    return Keys(list(positions), codes)


def _require_shape(records: Records, annotations: RawAnnotations, shape: ShapeKind) -> None:
    field = next((field for field, name in SHAPES.items() if name == shape), "segmentation")
    usable = field_bits(field, "segmentation") if shape == "box" else field_bits(field)
    missing = records.columns["present"] & usable == 0
    if missing.any():
        wanted = "rotated box" if shape == "rotated" else shape
        others = [name for key, name in SHAPES.items() if records.has(key).all()]
        advice = ""
        if others:
            advice = f"To score what they do have, use {option_flag('geometry', others[0])}."
        elif shape == "rotated":
            advice = 'Ultralytics\' results must all have a "poly" of 8 numbers, or an "rbox" of 5.'
        raise annotations.fault(missing, f'it has no "{field}", so no {wanted} to score.', advice)


def _outlines(records: Records) -> Outlines:
    columns = records.columns
    sizes = columns["mask_sizes"]
    sizes[~records.has("segmentation")] = np.nan
    return Outlines(
        sizes,
        columns["strings"],
        columns["string_lengths"],
        columns["outlines"],
        columns["outline_lengths"],
    )


def _corners(records: Records, annotations: RawAnnotations) -> Floats:
    lengths, numbers = records.columns["outline_lengths"], records.columns["outlines"]
    wrong = (lengths != 9) | ~np.isnan(records.columns["mask_sizes"][:, 0])
    if not wrong.any():
        wrong = numbers[::9] != 8  # each polygon follows its count of numbers
    if wrong.any():
        raise annotations.fault(wrong, '"segmentation" is not one polygon with four corners.')
    return numbers.reshape(-1, 9)[:, 1:].reshape(-1, 4, 2)


def _poses(records: Records, annotations: RawAnnotations) -> Floats:
    lengths = records.columns["point_lengths"]
    usual = int(lengths.max(initial=3))
    if len(lengths) and np.ptp(lengths):
        usual = int(np.median(lengths))
    wrong = (lengths != usual) | (lengths % 3 != 0)
    if wrong.any():
        cause = f'"keypoints" has {lengths[np.argmax(wrong)]} numbers.'
        advice = "Every pose needs the same points, each as x, y and visibility or confidence."
        raise annotations.fault(wrong, cause, advice)
    return records.columns["points"].reshape(len(lengths), usual // 3, 3)


def _optional(records: Records, field: str, default: float = np.nan) -> Floats:
    return np.where(records.has(field), records.columns[field], default)
