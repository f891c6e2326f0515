# cython: boundscheck=True
# Callers' own lists are indexed here, so every index is checked.
"""Loops over annotation dictionaries that would be slow in plain Python."""

from collections import defaultdict
from typing import Any

import cython
import numpy as np

from snellen.coco_engine.gc_kernel import hide_from_gc
from snellen.coco_engine.mask_kernel import area, toBbox


def complete_captions(results: list[Any]) -> set[Any]:
    """Give caption results an id. Like those below, return the images that the results are on."""
    for number, result in enumerate(results, 1):
        result["id"] = number
    return {result["image_id"] for result in results}


def complete_boxes(results: list[Any]) -> set[Any]:
    """Give box results an area, an id and a crowd flag."""
    images = set()
    number: cython.Py_ssize_t
    for number, result in enumerate(results, 1):
        images.add(result["image_id"])
        box = result["bbox"]
        result["area"] = box[2] * box[3]
        result["id"] = number
        result["iscrowd"] = 0
    return images


def complete_masks(results: list[Any]) -> set[Any]:
    """Give mask results an area, a box if they have none, an id and a crowd flag."""
    images = set()
    number: cython.Py_ssize_t
    for number, result in enumerate(results, 1):
        images.add(result["image_id"])
        result["area"] = area(result["segmentation"])
        if "bbox" not in result:
            result["bbox"] = toBbox(result["segmentation"])
        result["id"] = number
        result["iscrowd"] = 0
    return images


def complete_poses(results: list[Any]) -> set[Any]:
    """Give pose results the box around their points, its area, and an id."""
    for number, result in enumerate(results, 1):
        xs, ys = result["keypoints"][0::3], result["keypoints"][1::3]
        left, top = min(xs), min(ys)
        width, height = max(xs) - left, max(ys) - top
        result.update(area=width * height, id=number, bbox=[left, top, width, height])
    return {result["image_id"] for result in results}


def add_rectangles(results: list[Any]) -> None:
    """Give each box result that has no mask its box as a polygon."""
    for result in results:
        if "segmentation" not in result:
            box = result["bbox"]
            left, top = box[0], box[1]
            right, bottom = left + box[2], top + box[3]
            polygon = hide_from_gc([left, top, left, bottom, right, bottom, right, top])
            result["segmentation"] = hide_from_gc([polygon])


def index_annotations(annotations: Any, with_categories: bool) -> tuple[Any, Any, Any]:
    """Annotations by id, annotations by image, and the image of each annotation by category."""
    by_id = {}
    by_image = defaultdict(list)
    images = defaultdict(list)
    for annotation in annotations:
        by_image[annotation["image_id"]].append(annotation)
        by_id[annotation["id"]] = annotation
        if with_categories:
            images[annotation["category_id"]].append(annotation["image_id"])
    return by_id, by_image, images


def of_images(by_image: Any, by_id: Any, images: Any) -> list[Any]:
    """The indexed annotations of some images.

    One that a caller has replaced in ``by_id`` gives way to its replacement, but one that merely
    shares its id with another does not.
    """
    found = []
    for image in images:
        for annotation in by_image.get(image, ()):
            indexed = by_id[annotation["id"]]
            if indexed is not annotation:
                neighbours = by_image.get(indexed["image_id"], ())
                if id(indexed) not in map(id, neighbours):
                    annotation = indexed
            found.append(annotation)
    return found


def mark_ignored(objects: list[Any], are_poses: bool) -> None:
    """Overwrite each true object's ``ignore``."""
    for annotation in objects:
        ignore = annotation.get("iscrowd", False)
        if are_poses and _has_no_keypoints(annotation):
            ignore = True
        annotation["ignore"] = ignore


def _has_no_keypoints(annotation: Any) -> bool:
    if "num_keypoints" in annotation:
        return bool(annotation["num_keypoints"] == 0)
    return not any(visibility > 0 for visibility in annotation["keypoints"][2::3])


def group_by_cell(annotations: list[Any]) -> Any:
    """Annotations by image and category."""
    cells = defaultdict(list)
    for annotation in annotations:
        cells[annotation["image_id"], annotation["category_id"]].append(annotation)
    return cells


def filter_by(annotations: Any, key: str, allowed: Any) -> list[Any]:
    """The annotations whose value for a key is one of those allowed."""
    values: set[Any] = {_as_python(value) for value in allowed}
    return [annotation for annotation in annotations if annotation[key] in values]


def _as_python(value: Any) -> Any:
    """A NumPy scalar or a tensor as a Python value, which is quicker to compare."""
    if isinstance(value, np.integer):  # for which item() is slow
        return int(value)
    return value.item() if hasattr(value, "item") else value


def compress_masks(annotations: list[Any], to_rle: Any) -> None:
    """Replace polygons and plain run lengths by compressed RLEs."""
    for annotation in annotations:
        annotation["segmentation"] = to_rle(annotation)
