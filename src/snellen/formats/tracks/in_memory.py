"""Tracks that a program holds: rows in an array, a data frame, or the boxes of each frame."""

import numbers
import re
from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Any, NamedTuple, TypeGuard

import numpy as np

from snellen.core.arrays import Array, Floats, Rows, as_array
from snellen.core.errors import InputError, NotApplicable, listed, quote_for_message
from snellen.core.ids import Id, as_ids
from snellen.core.options import keyword_and_flag
from snellen.formats.tracks.rows import (
    MOT_FIELDS,
    Place,
    TrackRequest,
    TrackRows,
    checked_finite,
    checked_whole,
)

# The titles that a data frame's columns may have, without case or separators. The first wins.
TITLES = {
    "sequence": ("sequence", "seq", "sequencename", "video", "videoid"),
    "frame": ("frame", "frameid", "frameidx", "frameindex", "framenumber"),
    "id": ("trackid", "trackerid", "id", "objectid"),
    "mark": ("mark", "conf", "confidence"),
    "class": ("class", "classid", "label", "categoryid", "category", "classname"),
}
BOX_TITLES = (
    ("xywh", ("bbleft", "bbtop", "bbwidth", "bbheight")),
    ("xywh", ("left", "top", "width", "height")),
    ("xyxy", ("x1", "y1", "x2", "y2")),
    ("xyxy", ("xmin", "ymin", "xmax", "ymax")),
    ("xyxy", ("left", "top", "right", "bottom")),
    ("cxcywh", ("cx", "cy", "w", "h")),
    ("", ("x", "y", "width", "height")),  # a corner, unless box_format says a centre
    ("", ("x", "y", "w", "h")),
)
FRAME_KEYS = ("boxes", "ids", "labels", "marks", "scores")
FRAME_FORMS = "Give supervision's Detections, or a dictionary with boxes (corners) and ids."


class TrackedFrame(NamedTuple):
    """One frame's boxes, checked and copied."""

    number: int
    corners: Floats  # N x 4
    ids: Rows
    labels: Array | None
    marks: Floats | None


def is_data_frame(value: object) -> bool:
    """Of pandas, Polars or Arrow."""
    return hasattr(value, "columns")


def is_frame(value: object) -> bool:
    """Whether this is the boxes of one frame."""
    if isinstance(value, Mapping):
        return "boxes" in value
    return isinstance(value, TrackedFrame) or hasattr(value, "xyxy") or hasattr(value, "orig_shape")


def is_frame_list(value: object) -> TypeGuard[Sequence[object]]:
    """Whether this is a sequence's frames, in order."""
    return isinstance(value, list | tuple) and len(value) > 0 and is_frame(value[0])


def is_one_sequence(value: object) -> bool:
    """Whether this is rows or frames, and not a collection of sequences."""
    if isinstance(value, list | tuple) and value:
        first = value[0]
        is_row = isinstance(first, list | tuple) and first and isinstance(first[0], numbers.Real)
        is_array_row = getattr(first, "ndim", None) == 1 and len(first) > 0
        return bool(is_row) or is_array_row or is_frame(first)
    return is_data_frame(value) or getattr(value, "ndim", 3) <= 2


def split_by_sequence(table: Any) -> dict[Id, Any] | None:  # noqa: ANN401 (any library's frame)
    """A data frame's rows for each value of its column ``sequence``. None if it has none."""
    columns = _columns_of(table)
    title = _title_of("sequence", columns)
    if title is None:
        return None
    names, owners = np.unique(columns[title].astype(str), return_inverse=True)
    order = np.argsort(owners, kind="stable")
    parts = np.split(order, np.cumsum(np.bincount(owners))[:-1]) if len(order) else []
    return {
        name: _Table({key: column[rows] for key, column in columns.items() if key != title})
        for name, rows in zip(as_ids(names.tolist()), parts, strict=True)
    }


def read_tracks(value: object, name: str, request: TrackRequest) -> TrackRows:
    """One side of one sequence. The input is copied."""
    if request.is_kitti:
        raise NotApplicable(
            "The protocol kitti reads files, whose lines have each box's type and occlusion.",
            "Give their paths, or use another protocol.",
        )
    if is_data_frame(value):
        return _table_rows(_columns_of(value), name, request)
    if is_frame_list(value):
        frames = [
            each
            if isinstance(each, TrackedFrame)
            else read_frame(each, number, f"{name}, frame {number}", request)
            for number, each in enumerate(value, 1)
        ]
        return replace(_frame_rows(frames, name), came_as_frames=True)
    return _array_rows(as_array(value, name), name, request)


def read_frame(value: Any, number: int, place: str, request: TrackRequest) -> TrackedFrame:  # noqa: ANN401
    """From supervision's ``Detections``, Ultralytics' ``Results`` or a dictionary."""
    if request.box_format not in (None, "xyxy"):
        cause = (
            f"{keyword_and_flag('box_format')} applies only to rows of a table. The boxes of a"
            " frame are always corners."
        )
        raise InputError(cause, "Leave it out. snellen.geometry.convert_boxes gives corners.")
    given = _frame_fields(value, place)
    boxes = as_array(given["boxes"], f"{place}: boxes")
    if not boxes.size:
        return TrackedFrame(number, np.empty((0, 4)), np.empty(0, np.int64), None, None)
    if boxes.ndim != 2 or boxes.shape[1] != 4:
        raise InputError(f"{place}: boxes has the shape {list(boxes.shape)}, not N x 4.")
    if given.get("ids") is None:
        raise InputError(
            f"{place} has boxes without ids.",
            "Give what the tracker returns: Detections with tracker_id, or a dictionary with ids.",
        )
    columns = {}
    for key in ("ids", "labels", "marks"):
        if given.get(key) is not None:
            has_names = key == "labels" and all(isinstance(each, str) for each in given[key])
            columns[key] = np.array(given[key] if has_names else as_array(given[key], place))
            if columns[key].shape != (len(boxes),):
                shape = list(columns[key].shape)
                raise InputError(f"{place} has {len(boxes):,} boxes, but {key} of shape {shape}.")
    ids = _whole(columns["ids"], "id", lambda _: place)
    marks = columns["marks"].astype(np.float64) if "marks" in columns else None
    return TrackedFrame(number, boxes.astype(np.float64), ids, columns.get("labels"), marks)


def _frame_fields(value: Any, place: str) -> Mapping[str, Any]:  # noqa: ANN401
    if hasattr(value, "xyxy"):
        return {"boxes": value.xyxy, "ids": value.tracker_id, "labels": value.class_id}
    if hasattr(value, "orig_shape") and value.boxes is not None:
        boxes = value.boxes
        # In a frame where no track is confirmed, Ultralytics leaves the detections, without ids.
        ids = np.full(len(boxes.xyxy), -1) if boxes.id is None else boxes.id
        return {"boxes": boxes.xyxy, "ids": ids, "labels": boxes.cls}
    if not isinstance(value, Mapping) or "boxes" not in value:
        raise InputError(f"{place} is not a frame's boxes.", FRAME_FORMS)
    unknown = [key for key in value if key not in FRAME_KEYS]
    if unknown:
        cause = f"{place} has the unknown key {quote_for_message(unknown[0])}."
        raise InputError(cause, f"The keys are {listed(FRAME_KEYS)}.")
    return value


def _frame_rows(frames: Sequence[TrackedFrame], name: str) -> TrackRows:
    filled = [frame for frame in frames if len(frame.ids)]
    if not filled:
        return TrackRows.nothing(name)
    columns = {
        "frame": np.repeat([frame.number for frame in filled], [len(each.ids) for each in filled]),
        "id": np.concatenate([frame.ids for frame in filled]),
    }
    labels = [frame.labels for frame in filled if frame.labels is not None]
    if len(labels) == len(filled):
        columns["class"] = np.concatenate(labels)
    if any(frame.marks is not None for frame in filled):
        marks = [np.ones(len(each.ids)) if each.marks is None else each.marks for each in filled]
        columns["mark"] = np.concatenate(marks)
    corners = np.concatenate([frame.corners for frame in filled]).T
    rows = _rows_of(columns, corners, name, lambda row: f"{name}, frame {columns['frame'][row]}")
    return rows.with_corners_from("xyxy")


def _array_rows(array: Array, name: str, request: TrackRequest) -> TrackRows:
    if not array.size:
        return TrackRows.nothing(name)
    array = np.atleast_2d(array)  # numpy.loadtxt gives one line as a vector
    if array.ndim != 2 or array.shape[1] < 6:
        raise InputError(
            f"{name} has the shape {list(array.shape)}.",
            f"Give a row for each box, which starts with {', '.join(MOT_FIELDS[:6])}.",
        )
    columns = _needed(dict(zip(MOT_FIELDS, array.T, strict=False)), request)
    rows = _rows_of(columns, array[:, 2:6].T, name, lambda row: f"{name}, row {row}")
    return rows.with_corners_from(request.box_format, not request.is_truth)


class _Table(NamedTuple):
    """Some rows of a data frame."""

    columns: dict[str, Array]


def _columns_of(table: Any) -> dict[str, Array]:  # noqa: ANN401
    """By title, without case or separators. pandas' index counts, if it has names."""
    if isinstance(table, _Table):
        return table.columns
    if hasattr(table, "collect"):  # Polars' lazy frame
        table = table.collect()
    columns = {}
    if hasattr(table, "iloc"):
        for level in filter(None, table.index.names):
            columns[level] = np.asarray(table.index.get_level_values(level))
    for title in table.column_names if hasattr(table, "column_names") else table.columns:
        columns[title] = np.asarray(table[title])
    return {re.sub(r"[\W_]", "", str(title).lower()): each for title, each in columns.items()}


def _title_of(field: str, columns: Mapping[str, Array]) -> str | None:
    return next((title for title in TITLES[field] if title in columns), None)


def _table_rows(table: dict[str, Array], name: str, request: TrackRequest) -> TrackRows:
    if all(map(str.isdecimal, table)):  # read without a header
        array = np.column_stack(list(table.values())) if table else np.empty(0)
        return _array_rows(as_array(array, name), name, request)
    titles = {field: _title_of(field, table) for field in TITLES}
    columns = {field: table[title] for field, title in titles.items() if title}
    box_forms = [form for form in BOX_TITLES if table.keys() >= set(form[1])]
    if not box_forms or not columns.keys() >= {"frame", "id"}:
        raise InputError(
            f"{name} has the columns {listed(table, 12)}.",
            "It needs frame, id, and either left, top, width, height or x1, y1, x2, y2.",
        )
    if "sequence" in columns and len(np.unique(columns["sequence"].astype(str))) > 1:
        raise InputError(f"{name} holds several sequences.", "Give it alone, and not in a list.")
    named_format, box_titles = box_forms[0]
    if named_format and request.box_format not in (None, named_format):
        raise InputError(
            f"{name} has the columns {listed(box_titles)}, but {keyword_and_flag('box_format')} is"
            f" {request.box_format}.",
            "Leave it out.",
        )
    boxes = np.array([_numbers(table[title], f"{name}, column {title}") for title in box_titles])
    rows = _rows_of(_needed(columns, request), boxes, name, lambda row: f"{name}, row {row}")
    return rows.with_corners_from(named_format or request.box_format, not request.is_truth)


def _needed(columns: dict[str, Array], request: TrackRequest) -> dict[str, Array]:
    """A prediction's score is never used, and its class only if classes are scored apart."""
    unused = [] if request.is_truth else ["mark"] if request.needs_classes else ["mark", "class"]
    return {field: column for field, column in columns.items() if field not in unused}


def _rows_of(columns: Mapping[str, Array], boxes: Array, name: str, place: Place) -> TrackRows:
    marks = classes = class_codes = None
    if "mark" in columns:
        marks = _numbers(columns["mark"], f"{name}, marks").astype(np.float64)
        checked_finite(marks, "mark", place)
    if "class" in columns and all(isinstance(each, str) for each in columns["class"][:1]):
        names, codes = np.unique(np.char.lower(columns["class"].astype(str)), return_inverse=True)
        classes = codes.astype(np.float64)
        class_codes = {title: float(code) for code, title in enumerate(names.tolist())}
    elif "class" in columns:
        classes = _numbers(columns["class"], f"{name}, classes").astype(np.float64)
    return TrackRows(
        source=name,
        place=place,
        frames=_whole(_numbers(columns["frame"], f"{name}, frames"), "frame", place),
        ids=_whole(_numbers(columns["id"], f"{name}, ids"), "id", place),
        corners=np.array(boxes, np.float64, order="C"),
        marks=marks,
        classes=classes,
        class_codes=class_codes,
    )


def _numbers(column: Array, what: str) -> Array:
    """A data frame may hold numbers as Python's objects."""
    return as_array(column.tolist() if column.dtype == object else column, what)


def _whole(values: Array, name: str, place: Place) -> Rows:
    if values.dtype.kind in "iu" and values.max(initial=0) < 2**63:
        return values.astype(np.int64)
    return checked_whole(np.ascontiguousarray(values, np.float64), name, place)
