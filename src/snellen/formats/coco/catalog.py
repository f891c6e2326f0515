"""The ``images`` and ``categories`` of a COCO dictionary."""

import math
from collections.abc import Mapping
from typing import Any

import numpy as np

from snellen.core.arrays import Floats
from snellen.core.errors import InputError, shown
from snellen.core.ids import Id, as_id, in_id_order
from snellen.formats.listing import Catalog


def catalog_of(content: Mapping[str, Any], source: str) -> Catalog:
    """Check and index the images and categories."""
    images = _by_id(content, "images", ("file_name", "width", "height"), source)
    categories = _by_id(content, "categories", ("name",), source)
    classes = in_id_order({key: str(entry.get("name", key)) for key, entry in categories.items()})
    entries = list(images.values())
    return Catalog(source, list(images), _sizes(entries), classes, entries=entries)


def _by_id(
    content: Mapping[str, Any], member: str, identity: tuple[str, ...], source: str
) -> dict[Id, dict[str, Any]]:
    """Entries by id. One may be listed twice, if both agree on its ``identity``."""
    entries = content.get(member)
    if not isinstance(entries, list | tuple):
        raise InputError(
            f'{source} has no list of "{member}".',
            'COCO truth is an object with the lists "images", "annotations" and "categories".',
        )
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
                f'{source}, entry {position:,} of "{member}": id {shown(key)} is used twice,'
                f" with a different {' or '.join(identity)}.",
                "Give each its own id. Data sets that were joined often repeat ids.",
            )
    return found


def _sizes(entries: list[dict[str, Any]]) -> Floats:
    sides = [entry.get(side) for entry in entries for side in ("width", "height")]
    try:
        sizes = np.array(sides, np.float64).reshape(len(entries), 2)
    except (TypeError, ValueError, OverflowError):
        sizes = np.array([_side(side) for side in sides]).reshape(len(entries), 2)
    sizes[~((sizes > 0) & np.isfinite(sizes)).all(axis=1)] = np.nan
    return sizes


def _side(value: Any) -> float:
    """Boxes need no image size, so one that is not a number only counts as unknown."""
    try:
        return float(value)
    except (TypeError, ValueError, OverflowError):
        return math.nan
