"""A Hugging Face data set for detection, whose rows have ``objects``."""

from collections.abc import Iterable, Mapping
from typing import Any

import numpy as np

from snellen.core.arrays import Floats, as_array
from snellen.core.errors import InputError, listed
from snellen.core.ids import Id
from snellen.core.options import option_flag
from snellen.formats.objects.in_memory.converted_images import BoxesWithFormat, ConvertedImage

IMAGE_COLUMNS = ("image_id", "width", "height")
LABEL_KEYS = ("category", "category_id", "categories", "label", "labels")
# The other keys of "objects", each with the key that it becomes.
OBJECT_KEYS = {
    "area": "area",
    "iscrowd": "iscrowd",
    "is_crowd": "iscrowd",
    "difficult": "difficult",
    "score": "scores",
}
AREA_TOLERANCE = 0.02


def from_dataset(dataset: Any, side: str, box_format: str | None) -> list[ConvertedImage]:
    """The column of images is left out, so that none is decoded."""
    if dataset.features is None:  # a streamed data set may not know its columns in advance
        return from_rows(dataset, side, box_format)
    if "objects" not in dataset.features:
        cause = f'The data set given as the {side} has no "objects".'
        raise InputError(cause, f"Its columns are {listed(dataset.features)}.")
    columns = [
        name for name in ("objects", "file_name", *IMAGE_COLUMNS) if name in dataset.features
    ]
    rows = list(dataset.with_format(None).select_columns(columns))
    return from_rows(rows, side, box_format, _class_names(dataset.features["objects"]))


def from_rows(
    rows: Iterable[Mapping[str, Any]],
    side: str,
    box_format: str | None,
    class_names: dict[Id, str] | None = None,
) -> list[ConvertedImage]:
    """Data sets differ in their box format, so it must be stated or follow from the numbers."""
    images = [_image_of(row, f"{side}[{position}]") for position, row in enumerate(rows)]
    if box_format is None:
        box_format, line = _evident_box_format(images, side)
        for image in images[:1]:
            image.inferred = line
    for image in images:
        image["boxes"] = BoxesWithFormat.of(image["boxes"], box_format, side)
        image.class_names = class_names
        if class_names is not None:
            labels = as_array(image["labels"], side).tolist()
            image.label_names = [class_names.get(label, str(label)) for label in labels]
    return images


def _image_of(row: Mapping[str, Any], place: str) -> ConvertedImage:
    objects = row.get("objects")
    if isinstance(objects, np.ndarray):  # as pandas holds a list of dictionaries
        objects = objects.tolist()
    objects = objects or {}
    if isinstance(objects, list) and all(isinstance(each, Mapping) for each in objects):
        objects = {key: [each.get(key) for each in objects] for key in objects[0]}
    if "objects" not in row or not isinstance(objects, Mapping):
        raise InputError(f'{place} has no dictionary of "objects".')
    label_key = next((key for key in LABEL_KEYS if key in objects), None)
    if objects and (label_key is None or "bbox" not in objects):
        cause = f'The "objects" of {place} need "bbox" and "category".'
        raise InputError(cause, f"Their keys are {listed(objects)}.")
    boxes = as_array(objects.get("bbox", []), f'{place}["objects"]["bbox"]')
    if boxes.size and boxes.shape[1:] != (4,):
        raise InputError(f'{place}: each "bbox" must be a list of four numbers.')
    image = ConvertedImage({key: row[key] for key in IMAGE_COLUMNS if key in row})
    image.update({new: objects[key] for key, new in OBJECT_KEYS.items() if key in objects})
    image.update(boxes=boxes.reshape(-1, 4), labels=objects.get(label_key, []))
    image.path = row.get("file_name")
    return image


def _class_names(feature: Any) -> dict[Id, str] | None:
    """The list may be around "objects" or around each of its members."""
    members = _within_list(feature)
    if not isinstance(members, Mapping):
        return None
    label = next((members[key] for key in LABEL_KEYS if key in members), None)
    names = getattr(_within_list(label), "names", None)
    return dict(enumerate(names)) if names else None


def _within_list(feature: Any) -> object:
    return feature[0] if isinstance(feature, list) else getattr(feature, "feature", feature)


def _evident_box_format(images: list[ConvertedImage], side: str) -> tuple[str, str]:
    """The format, and a line that says how it was found."""
    boxes = np.concatenate([np.empty((0, 4)), *(np.asarray(image["boxes"]) for image in images)])
    if not len(boxes):
        return "xywh", ""
    areas = np.concatenate([np.ravel(np.array(image.get("area", []), float)) for image in images])
    corner_sides = boxes[:, 2:] - boxes[:, :2]
    fits_sides = _are_areas_of(boxes[:, 2:], areas)
    fits_corners = _are_areas_of(corner_sides, areas)
    option = "truth_box_format" if side == "truth" else "box_format"
    if fits_corners and not fits_sides:
        return "xyxy", f'"bbox" of the {side} was read as xyxy, which fits "area".'
    cannot_be_corners = (corner_sides < 0).any(axis=1).mean() > 0.1
    # A centre lies at least half a side from the image's edge, and a corner need not.
    cannot_be_centres = (boxes[:, :2] < 0.45 * boxes[:, 2:]).any(axis=1).mean() > 0.1
    if (cannot_be_corners or (fits_sides and not fits_corners)) and cannot_be_centres:
        return (
            "xywh",
            f'"bbox" of the {side} was read as xywh, because no other format fits its numbers.',
        )
    raise InputError(
        f'The box format of "bbox" in the {side} is not clear from its numbers.',
        f"For left, top, width and height, as in COCO, use {option_flag(option, 'xywh')}.",
        "For two corners, write xyxy in place of xywh. For centre, width and height, write cxcywh.",
    )


def _are_areas_of(sides: Floats, areas: Floats) -> bool:
    if len(areas) != len(sides):
        return False
    return bool(np.isclose(sides.prod(axis=1), areas, AREA_TOLERANCE).mean() > 0.9)
