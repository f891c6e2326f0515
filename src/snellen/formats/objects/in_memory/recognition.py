"""Turn other libraries' objects into the forms that snellen reads itself."""

from collections.abc import Iterator, Mapping, ValuesView
from typing import Any

from snellen.core.errors import InputError
from snellen.formats.objects.annotations import ShapeKind
from snellen.formats.objects.in_memory import hugging_face
from snellen.formats.objects.in_memory.converted_images import ConvertedImage
from snellen.formats.objects.in_memory.library_objects import from_detections, from_results


def in_plain_form(given: Any, side: str, shape: ShapeKind, box_format: str | None) -> object:
    """COCO data, or a list with a dictionary for each image. Anything else comes back as it is."""
    if hasattr(given, "getAnnIds") and hasattr(given, "dataset"):
        return given.dataset
    if hasattr(given, "features") and hasattr(given, "select_columns"):
        return hugging_face.from_dataset(given, side, box_format)
    if _is_one_image(given) or _has_objects(given):
        given = [given]
    if isinstance(given, Mapping):
        return _from_mapping(given, side, shape)
    if isinstance(given, list | tuple):
        is_of_plain_dicts = bool(given) and isinstance(given[0], Mapping)
        if is_of_plain_dicts and not _has_objects(given[0]):
            return given
    elif not isinstance(given, Iterator | ValuesView):
        return given
    # Each is converted as it comes, so that a generator's pictures are not all held.
    items = [_converted(item, shape, f"{side}[{at}]") for at, item in enumerate(given)]
    if items and all(map(_has_objects, items)):
        return hugging_face.from_rows(items, side, box_format)
    return items


def _from_mapping(given: Mapping[Any, Any], side: str, shape: ShapeKind) -> object:
    """Images by their ids or file names."""
    first = next(iter(given.values()), None)
    if hasattr(first, "select_columns"):
        cause = f"The {side} is a data set with several splits."
        raise InputError(cause, f'Give one of them, such as dataset["{list(given)[-1]}"].')
    if first is None or not all(map(_is_one_image, given.values())):
        return given
    images = []
    for key, item in given.items():
        image = _converted(item, shape, f"{side}[{key!r}]")
        assert isinstance(image, ConvertedImage)
        image["image_id"], image.path = key, None
        images.append(image)
    return images


def _converted(item: Any, shape: ShapeKind, place: str) -> Any:
    if _is_detections(item):
        return from_detections(item, shape, place)
    if _is_results(item):
        return from_results(item, shape, place)
    return item


def _is_one_image(item: object) -> bool:
    return _is_detections(item) or _is_results(item)


def _is_detections(item: object) -> bool:
    return hasattr(item, "class_id") and hasattr(item, "xyxy") and hasattr(item, "data")


def _is_results(item: object) -> bool:
    return hasattr(item, "orig_shape") and hasattr(item, "boxes") and hasattr(item, "names")


def _has_objects(item: object) -> bool:
    """Whether it is a row of a Hugging Face data set."""
    return isinstance(item, Mapping) and "objects" in item and "labels" not in item
