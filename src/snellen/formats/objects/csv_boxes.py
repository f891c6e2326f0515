"""Detections as one table, with a row for each object."""

import numpy as np

from snellen.core.arrays import Flags, Floats
from snellen.core.errors import InputError, quote_for_message
from snellen.core.ids import Id
from snellen.formats.folders import stem_id
from snellen.formats.objects.annotations import ClassKind, Keys, RawAnnotations
from snellen.formats.objects.box_tables.reading import (
    BoxTable,
    keys_of,
    place_of,
    read_table,
    require_box_geometry,
)
from snellen.formats.objects.field_names import respellings
from snellen.formats.objects.request import ReadRequest
from snellen.formats.pairing.image_names import image_path, shortest_ids
from snellen.formats.tables.csv_header import column_keys

IMAGES = ("image", "file_name", "filename", "image_name", "image_path", "file", "image_id")
CLASSES = (
    "class",
    "class_name",
    "label",
    "category",
    "category_name",
    "name",
    "category_id",
    "class_id",
)
SCORES = ("score", "confidence", "conf")
CORNERS = ("x1", "y1", "x2", "y2", "x3", "y3", "x4", "y4")
SIDES = (("w", "h"), ("width", "height"))
CENTRES = (("cx", "cy"), ("x_center", "y_center"), ("center_x", "center_y"))
LAYOUTS: dict[tuple[str, ...], str] = {
    ("xmin", "ymin", "xmax", "ymax"): "xyxy",
    ("x_min", "y_min", "x_max", "y_max"): "xyxy",
    CORNERS[:4]: "xyxy",
    ("left", "top", "right", "bottom"): "xyxy",
    **{centre + sides: "cxcywh" for centre in CENTRES for sides in SIDES},
    **{corner + sides: "xywh" for corner in (("left", "top"), ("x", "y")) for sides in SIDES},
}
SIZES = [("image_width", "image_height"), ("width", "height")]
ANGLES = ("angle", "rotation", "theta")
OPTIONAL = ("area", "iscrowd", "isgroupof", "difficult", "ignore", *SIZES[0], *ANGLES)
COLUMNS = {*IMAGES, *CLASSES, *SCORES, *CORNERS, *OPTIONAL}.union(*LAYOUTS)
NUMERALS: dict[str, ClassKind] = {
    "class_name": "name",
    "category_name": "name",
    "name": "name",
    "class_id": "index",
}
BLANK = {"": "nan"}
FLAG_WORDS = {"": "0", "false": "0", "true": "1", "no": "0", "yes": "1"}
NUMBER_COLUMNS = {*SCORES, *CORNERS, "area", *SIZES[0]}.union(*LAYOUTS)


def read_box_table(request: ReadRequest) -> RawAnnotations:
    """From a CSV file, a Parquet file or a data frame."""
    landmarks = (*IMAGES, "imagename", "imagepath", "imageid")
    return read_table(request, landmarks, _are_numbers, _annotations_of)


def _usual_keys(keys: list[str]) -> list[str]:
    new_names = respellings(keys, sorted(COLUMNS))
    return [key if new_names.get(key, key) in keys else new_names[key] for key in keys]


def _are_numbers(titles: list[str]) -> list[bool]:
    return [key in NUMBER_COLUMNS for key in _usual_keys(column_keys(titles))]


def _annotations_of(table: BoxTable, request: ReadRequest) -> RawAnnotations:
    """A row with only an image stands for an image without objects."""
    table.keys = _usual_keys(table.keys)
    require_box_geometry(table, request)
    layout = CORNERS if _has_all(table, CORNERS) else _layout(table)
    image_column, class_column = _column(table, IMAGES, "image"), _column(table, CLASSES, "class")
    has_both = class_column == "class" and "name" in table
    if has_both and "".join(table.coded("class").cells).isdigit():
        class_column = "name"  # YOLOv5's tables have both
    if layout is not CORNERS:
        _refuse_angles(table)
    images = _images(table, image_column, request.is_prediction)
    sizes = _sizes(table, images, layout)
    has_object = table.filled(class_column) | table.filled(layout[0])
    if not has_object.all():
        table.keep(np.flatnonzero(has_object).tolist())
        images = Keys(images.values, images.codes[has_object])
    labels = table.coded(class_column)
    if "" in labels.cells:
        raise InputError(f"{place_of(table, labels, '')}: it names no class.")

    annotations = RawAnnotations(
        table.name,
        request.noun,
        images,
        keys_of(labels, stem_id),
        by_stem=image_column != "image_id",
        image_sizes=sizes,
        class_kind="id" if class_column == "category_id" else "name",
        numerals=NUMERALS.get(class_column),
        box_format=LAYOUTS.get(layout, "xyxy"),
        format_is_fixed=layout[0] != "x",
        locate=table.place,
    )
    if layout is CORNERS:
        annotations.set_corners(table.columns(layout).reshape(-1, 4, 2))
    else:
        annotations.boxes = table.columns(layout)
    if request.is_prediction:
        annotations.scores = table.numbers(_column(table, SCORES, "score"))
    else:
        _read_flags(table, annotations)
    return annotations


def _images(table: BoxTable, column: str, is_prediction: bool) -> Keys:
    """True files are known by their stems, where those differ. An id keeps any folder."""
    names = table.coded(column)
    if "" in names.cells:
        raise InputError(f"{place_of(table, names, '')}: it names no image.")
    spellings: dict[Id, str] = {}

    def key_of(name: str) -> Id:
        has_folder = "/" in name or "\\" in name
        key = stem_id(name) if column == "image_id" and has_folder else image_path(name)
        other = spellings.setdefault(key, name)
        if other != name:
            raise InputError(
                f"{place_of(table, names, name)}: {quote_for_message(name)} and"
                f" {quote_for_message(other)} are the same name without their extensions.",
                "If they are one image, write it the same way in every row.",
                "If they are two images, rename one of them.",
            )
        return key

    images = keys_of(names, key_of)
    if is_prediction or column == "image_id":
        return images
    return Keys(shortest_ids(images.values), images.codes)


def _sizes(table: BoxTable, images: Keys, layout: tuple[str, ...]) -> Floats:
    """Beside corners, "width" and "height" are the image's unless they are the box's."""
    sizes = np.full((len(images.values), 2), np.nan)
    for columns in SIZES:
        if columns[0] in layout or not _has_all(table, columns):
            continue
        values = table.columns(columns, BLANK)
        if columns[0] == "width" and LAYOUTS.get(layout) == "xyxy":
            corners = table.columns(layout, BLANK)
            if not (abs(corners[:, 2:] - corners[:, :2] - values) > 1.5).any():
                continue
        given = ~np.isnan(values).any(axis=1)
        sizes[images.codes[given]] = values[given]
        differs = given & (sizes[images.codes] != values).any(axis=1)
        if differs.any():
            raise InputError(
                f'{table.place(int(np.argmax(differs)))}: the image has another "{columns[0]}"'
                f' or "{columns[1]}" in a later row.',
                "Write the same size in every row of an image.",
            )
        break
    return sizes


def _refuse_angles(table: BoxTable) -> None:
    """Tools differ on an angle's unit and direction."""
    for name in ANGLES:
        if name in table and table.numbers(name, {"": "0"}).any():
            cause = f'{table.name} has rotated boxes, but their column "{name}" is not read.'
            raise InputError(cause, "Give each box's corners instead, in columns x1, y1 to x4, y4.")


def _has_all(table: BoxTable, columns: tuple[str, ...]) -> bool:
    return all(name in table for name in columns)


def _layout(table: BoxTable) -> tuple[str, ...]:
    for layout in LAYOUTS:
        if _has_all(table, layout):
            return layout
    raise table.lacks(
        "columns for a box", "Name them xmin, ymin, xmax, ymax; x, y, w, h; or cx, cy, w, h."
    )


def _column(table: BoxTable, names: tuple[str, ...], what: str) -> str:
    for name in names:
        if name in table:
            return name
    raise table.lacks(f"column for the {what}", f'Call it "{names[0]}".')


def _read_flags(table: BoxTable, annotations: RawAnnotations) -> None:
    if "area" in table:
        annotations.areas = table.numbers("area", BLANK)
    for name, mark in (("iscrowd", "crowd"), ("difficult", "difficult"), ("ignore", "ignore")):
        if name in table:
            setattr(annotations, mark, annotations.flags(table.numbers(name, FLAG_WORDS), name))
    if "isgroupof" in table and "iscrowd" not in table:
        annotations.crowd = group_flags(table)


def group_flags(table: BoxTable) -> Flags:
    """Open Images' IsGroupOf, in which -1 is "not known"."""
    values = table.numbers("isgroupof", FLAG_WORDS)
    is_wrong = (values != 0) & (abs(values) != 1)
    if is_wrong.any():
        row = int(np.argmax(is_wrong))
        cause = f'"IsGroupOf" is {values[row]:g}, but must be 0, 1 or -1.'
        raise InputError(f"{table.place(row)}: {cause}")
    is_group: Flags = values == 1
    return is_group
