"""COCO's panoptic JSON: categories, and each image's segments and PNG."""

import json
import os
from collections.abc import Mapping
from typing import Any, NamedTuple

from snellen.core.errors import InputError, quote_for_message
from snellen.core.ids import Id, as_id
from snellen.formats.source import is_path
from snellen.formats.text_files import read_text


class Categories(NamedTuple):
    """Classes by id."""

    names: dict[Id, str]
    groups: dict[Id, str]  # things or stuff


class Annotation(NamedTuple):
    """One image of a panoptic file."""

    place: str
    path: str
    segments: Any  # as the file has them


def read_json(given: object, title: str) -> tuple[str, Any]:
    """What messages call a path or an object, and its content."""
    if not is_path(given):
        return title, given
    name, text = os.fspath(given), read_text(given)
    try:
        return name, json.loads(text)
    except (ValueError, RecursionError) as error:
        raise InputError(f"{name} is not valid JSON: {error}.") from None


def read_categories(given: object, title: str = "categories") -> Categories:
    """From a panoptic file, or a list of categories."""
    name, content = read_json(given, title)
    entries = content.get("categories") if isinstance(content, Mapping) else content
    if not entries or not isinstance(entries, list):
        cause = f'{name} has no list of "categories".'
        raise InputError(
            cause,
            "The ground truth must be the first argument. If it has no categories, give them with"
            " --categories JSON (categories= in Python).",
        )
    categories = Categories({}, {})
    for entry in entries:
        key = as_id(entry.get("id")) if isinstance(entry, Mapping) else None
        if not isinstance(key, int) or abs(key) >= 2**62 or entry.get("isthing") not in (0, 1):
            cause = f"{name}: the category {quote_for_message(entry)} is not a panoptic one."
            raise InputError(cause, 'Each needs a whole number as "id", and "isthing" as 0 or 1.')
        if key in categories.names:
            raise InputError(f"{name} lists the category {key} twice.")
        categories.names[key] = str(entry.get("name", key))
        categories.groups[key] = "things" if entry["isthing"] else "stuff"
    return Categories(*({key: part[key] for key in sorted(part)} for part in categories))


def annotations_of(name: str, content: object, folder: str) -> dict[Id, Annotation]:
    """Each image's annotation, by its id."""
    entries = content.get("annotations") if isinstance(content, Mapping) else content
    keys = ("image_id", "file_name", "segments_info")
    annotations: dict[Id, Annotation] = {}
    for number, entry in enumerate(entries if isinstance(entries, list) else [None], 1):
        if not isinstance(entry, Mapping) or None in map(entry.get, keys):
            raise InputError(
                f"{name} is not COCO panoptic JSON: see annotation {number:,}.",
                'Each of its "annotations" needs "image_id", "file_name" and "segments_info".',
                "snellen panoptic-merge converts detection results to this format.",
            )
        key = as_id(entry["image_id"])
        if key is None or key in annotations:
            cause = (
                f"the image_id {quote_for_message(entry['image_id'])} is repeated, or is not an id."
            )
            raise InputError(f"{name}, annotation {number:,}: {cause}")
        path = os.path.join(folder, str(entry["file_name"]))
        annotations[key] = Annotation(
            f"{name}, image {quote_for_message(key)}", path, entry["segments_info"]
        )
    return annotations
