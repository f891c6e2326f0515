"""supervision's ``Detections`` and Ultralytics' ``Results``, each of which is one image."""

import re
from typing import Any

import numpy as np

from snellen.core.arrays import as_array
from snellen.core.errors import InputError
from snellen.formats.objects.annotations import ShapeKind
from snellen.formats.objects.in_memory.converted_images import BoxesWithFormat, ConvertedImage

# The path that Ultralytics makes up for an image that it was given as an array.
MADE_UP_PATH = re.compile(r"image\d+\.jpg")


def from_detections(detections: Any, shape: ShapeKind, place: str) -> ConvertedImage:
    """From supervision's ``Detections``."""
    image = ConvertedImage(boxes=BoxesWithFormat.of(detections.xyxy, "xyxy", place))
    names = detections.data.get("class_name")
    image.label_names = None if names is None else list(map(str, names))
    if detections.class_id is not None:
        image["labels"] = detections.class_id
    elif image.label_names is not None or not len(detections.xyxy):
        image["labels"], image.label_names = image.label_names or [], None
    else:
        raise InputError(f"{place} has no class_id.", "For a single class, set it to zeros.")
    if detections.confidence is not None:
        image["scores"] = detections.confidence
    if shape == "mask" and detections.mask is not None:
        image["masks"] = np.asarray(detections.mask)
    if shape == "rotated" and "xyxyxyxy" in detections.data:
        image["corners"] = detections.data["xyxyxyxy"]
    return image


def from_results(results: Any, shape: ShapeKind, place: str) -> ConvertedImage:
    """From Ultralytics' ``Results``."""
    rotated = getattr(results, "obb", None)
    found = results.boxes if rotated is None else rotated
    if found is None:
        raise InputError(f"{place} has no boxes.", "Give the results of a model that detects.")
    height, width = results.orig_shape
    labels = as_array(found.cls, place).astype(np.int64)
    image = ConvertedImage(labels=labels, scores=found.conf, width=width, height=height)
    image["boxes"] = BoxesWithFormat.of(found.xyxy, "xyxy", place)
    if not MADE_UP_PATH.fullmatch(str(results.path)):
        image.path = str(results.path)
    names = results.names
    image.class_names = names if isinstance(names, dict) else dict(enumerate(names))
    image.label_names = [str(image.class_names.get(label, label)) for label in labels.tolist()]
    if shape == "rotated" and rotated is not None:
        image["corners"] = rotated.xyxyxyxy
    if shape == "keypoints" and results.keypoints is not None and len(labels):
        image["keypoints"] = results.keypoints.data
    if shape == "mask" and results.masks is not None:
        mask_height, mask_width = results.masks.data.shape[-2:]
        if (mask_height, mask_width) != (height, width):
            raise InputError(
                f"{place} has masks of {mask_width} x {mask_height}, the size of the model's"
                f" input, but its image is {width} x {height}.",
                "Predict with retina_masks=True.",
            )
        image["masks"] = results.masks.data
    return image
