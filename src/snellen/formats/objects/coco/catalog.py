"""The ``images`` and ``categories`` of a COCO dictionary."""

import json
import math
from collections.abc import Mapping
from functools import partial
from typing import Any

import numpy as np

from snellen.core.arrays import Floats
from snellen.core.errors import InputError, quote_for_message
from snellen.core.ids import Id, as_id, in_id_order
from snellen.formats.objects.annotations import Catalog, known_sizes
from snellen.formats.objects.coco.fields import IMAGE_KEYS
from snellen.formats.objects.coco.records import ImageList, Records
from snellen.formats.objects.field_names import respellings, respelt


def catalog_of(content: Mapping[str, Any], source: str) -> Catalog:
    """Check and index the images and categories."""
    images = content.get("images")
    plain = _plain_images(images.records) if isinstance(images, ImageList) else None
    if isinstance(images, ImageList) and plain is not None:
        ids, sizes = plain
        entries, names = partial(_parsed, images.text, source), images.text
    else:
        images = _parsed(images.text, source) if isinstance(images, ImageList) else images
        by_id = _by_id(images, "images", ("file_name", "width", "height"), source)
        ids, sizes = list(by_id), _sizes(list(by_id.values()))
        entries = partial(list, [dict(entry) for entry in by_id.values()])
        names = _file_names_json(by_id)
    categories = _by_id(content.get("categories"), "categories", ("name",), source)
    classes = in_id_order({key: _name(key, entry) for key, entry in categories.items()})
    groups = {
        key: str(entry["frequency"]) for key, entry in categories.items() if "frequency" in entry
    }
    return Catalog(
        source, ids, known_sizes(sizes), classes, class_groups=groups, entries=entries, names=names
    )


def _file_names_json(images: dict[Id, dict[str, Any]]) -> bytes:
    """As ``Catalog.names`` holds them."""
    files = {key: entry.get("file_name", entry.get("coco_url")) for key, entry in images.items()}
    named = [{"id": key, "file_name": name} for key, name in files.items() if isinstance(name, str)]
    return json.dumps(named).encode()


def _name(key: Id, category: dict[str, Any]) -> str:
    return str(key if category.get("name") is None else category["name"])


def _plain_images(records: Records) -> tuple[list[Id], Floats] | None:
    """Ids and sizes, if every image has just those as numbers and no id repeats."""
    columns = records.columns
    if (
        records.names
        or columns["malformed"].any()
        or not all(records.has(f).all() for f in IMAGE_KEYS)
    ):
        return None
    ids = columns["image_id"].tolist()
    sizes = np.stack([columns["score"], columns["area"]], axis=1)  # see IMAGE_KEYS
    return (ids, sizes) if len(set(ids)) == len(ids) else None


def _parsed(text: bytes, source: str) -> Any:
    try:
        return json.loads(text.decode())
    except ValueError as error:
        raise InputError(f'{source}, "images": {error}.', "Save the file as UTF-8.") from None


def _by_id(
    entries: object, member: str, identity: tuple[str, ...], source: str
) -> dict[Id, dict[str, Any]]:
    """Entries by id. One may be listed twice, if both agree on its ``identity``."""
    if not isinstance(entries, list | tuple):
        raise InputError(
            f'{source} has no list of "{member}".',
            'COCO truth is an object with the lists "images", "annotations" and "categories".',
        )
    if all(isinstance(entry, Mapping) for entry in entries):
        new_names = respellings(set().union(*entries), ("id", *identity))
        entries = [respelt(entry, new_names) for entry in entries] if new_names else entries
    found: dict[Id, dict[str, Any]] = {}
    for position, entry in enumerate(entries, 1):
        try:
            key = as_id(entry["id"])
        except (KeyError, IndexError, TypeError):
            key = None
        if key is None:
            cause = f'{source}, entry {position:,} of "{member}": it has no usable "id".'
            raise InputError(cause, "Give each entry a whole number or a name as its id.")
        earlier = found.setdefault(key, entry)
        if earlier is not entry and any(earlier.get(name) != entry.get(name) for name in identity):
            raise InputError(
                f'{source}, entry {position:,} of "{member}": id {quote_for_message(key)} is used'
                f" twice, with a different {' or '.join(identity)}.",
                "Give each its own id. Data sets that were joined often repeat ids.",
            )
    return found


def _sizes(entries: list[dict[str, Any]]) -> Floats:
    sides = [entry.get(side) for entry in entries for side in ("width", "height")]
    try:
        return np.array(sides, np.float64).reshape(len(entries), 2)
    except (TypeError, ValueError, OverflowError):
        return np.array([_side(side) for side in sides]).reshape(len(entries), 2)


def _side(value: Any) -> float:
    """Boxes need no image size, so one that is not a number only counts as unknown."""
    try:
        return float(value)
    except (TypeError, ValueError, OverflowError):
        return math.nan
