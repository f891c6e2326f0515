"""LabelMe folders: a JSON file for each image, which is known by that file's own stem."""

import base64
from collections.abc import Mapping

import numpy as np

from snellen.core.arrays import Flags
from snellen.core.errors import InputError
from snellen.core.parallel.threads import Workers
from snellen.formats.objects.annotations import Keys, RawAnnotations
from snellen.formats.objects.json_files import read_json
from snellen.formats.objects.labelling.drawn_objects import DrawnObjects, faults_at, unread_shape
from snellen.formats.objects.labelling.drawn_shapes import (
    DrawingError,
    DrawnShape,
    drawn_box,
    points_of,
    size_of,
)
from snellen.formats.objects.request import ReadRequest

SKIPPED = ("line", "linestrip", "point", "points", "cuboid")
IGNORED_LABEL = "__ignore__"
RECTANGLES = ("rectangle", "oriented_rectangle", "rotation")  # the last is X-AnyLabeling's


def read_labelme(request: ReadRequest) -> RawAnnotations:
    """Shapes that share a label and a ``group_id`` are one object."""
    objects = DrawnObjects(request)
    paths, stems = list(request.folder.paths.values()), list(request.folder.paths)
    one_thread = Workers(1, request.workers.progress)
    contents = one_thread.each(read_json, paths, f"reading {request.source}")
    for path, content in zip(paths, contents, strict=True):
        if not isinstance(content, dict) or not isinstance(content.get("shapes"), list):
            cause = f'{path} is not a LabelMe file: it has no list of "shapes".'
            raise InputError(cause, "Move it out of the folder.")
        objects.start_image(size_of(content.get("imageWidth"), content.get("imageHeight")))
        _add_shapes(objects, content["shapes"], path)
    annotations = objects.annotations(stems)
    used_files = Keys.of(annotations.images.codes.astype(np.int64))
    annotations.images = Keys([stems[int(file)] for file in used_files.values], used_files.codes)
    annotations.files = stems
    annotations.omits_empty_images = True
    return annotations


def _add_shapes(objects: DrawnObjects, entries: list[object], path: str) -> None:
    groups: dict[object, tuple[str, Mapping[str, object], list[DrawnShape]]] = {}
    for position, entry in enumerate(entries, 1):
        place = f"{path}, shape {position:,}"
        if not isinstance(entry, dict):
            raise InputError(f'{place}: it is not an object with a "label" and "points".')
        kind = entry.get("shape_type") or "polygon"
        if entry.get("label") == IGNORED_LABEL:
            objects.skip(IGNORED_LABEL)
        elif kind in SKIPPED:
            objects.skip(kind)
        else:
            group = entry.get("group_id")
            key = position if group in (None, "") else (str(entry.get("label")), str(group))
            _, _, parts = groups.setdefault(key, (place, entry, []))
            with faults_at(place):
                parts.append(_shape_of(kind, entry))
    for place, first, parts in groups.values():
        with faults_at(place):
            objects.add(first.get("label"), parts, place, first.get("score"))


def _shape_of(kind: object, entry: Mapping[str, object]) -> DrawnShape:
    if kind not in (*RECTANGLES, "polygon", "circle", "mask"):
        raise unread_shape(kind, "a rectangle, a polygon, a circle or a mask")
    points = points_of(entry.get("points"))
    if kind == "polygon":
        return DrawnShape("polygon", points)
    if kind == "mask":
        x, y = points[0]
        return DrawnShape("mask", [(round(x), round(y))], _pixels_of(entry.get("mask")))
    if kind == "circle" and len(points) == 2:
        return DrawnShape("circle", points)
    if kind == "rectangle" and len(points) == 2:
        (left, right), (top, bottom) = map(sorted, zip(*points, strict=True))
        return drawn_box((left, top), (right, bottom))
    if kind in RECTANGLES and len(points) == 4:
        return DrawnShape("box" if kind == "rectangle" else "turned box", points)
    raise DrawingError(f"a {kind} cannot have {len(points):,} points.")


def _pixels_of(text: object) -> Flags:
    from snellen.formats.images.decoding import decode_image

    try:
        values = decode_image(base64.b64decode(str(text)), "the mask").values
    except (ValueError, InputError):
        raise DrawingError('its "mask" is not a PNG in base64.') from None
    if values.ndim != 2:
        raise DrawingError('its "mask" has several bands, but must have one.')
    return np.asarray(values != 0)
