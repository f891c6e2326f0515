"""What LVIS and CrowdPose say about each image and class, beyond their objects."""

from collections.abc import Callable, Iterable
from dataclasses import replace
from functools import partial
from typing import Any

from snellen.core.errors import InputError, NotApplicable, quote_for_message
from snellen.core.ids import Id, as_id
from snellen.detection.protocols import DetectionProtocol
from snellen.formats.objects.annotations import Catalog
from snellen.matching.screening import Coverage

FREQUENCIES = {"r": "rare", "c": "common", "f": "frequent"}


def with_details(catalog: Catalog, protocol: DetectionProtocol) -> Catalog:
    """Add each image's ``Coverage`` or crowd index, if the protocol needs it."""
    if not protocol.needs_image_details:
        return catalog
    column = partial(_of_images, catalog, catalog.entries(), protocol)  # loading parses JSON
    if protocol.needs_coverage:
        absent = column("neg_category_ids", _class_ids)
        partly_marked = column("not_exhaustive_category_ids", _class_ids)
        return replace(catalog, details=list(map(Coverage, absent, partly_marked)))
    return replace(catalog, details=column("crowdIndex", _crowd_index))


def _of_images(
    catalog: Catalog,
    entries: list[dict[str, Any]],
    protocol: DetectionProtocol,
    key: str,
    convert: Callable[[Any], object],
) -> list[Any]:
    if catalog.image_ids and not any(key in entry for entry in entries):
        cause = f'{protocol.name} needs "{key}" for each image, which {catalog.source} lacks.'
        raise NotApplicable(cause, "Use the protocol coco for this ground truth.")
    values = []
    for image, entry in zip(catalog.image_ids, entries, strict=True):
        try:
            values.append(convert(entry.get(key)))
        except (TypeError, ValueError):
            cause = (
                f'{catalog.source}, image {quote_for_message(image)}: "{key}" is'
                f" {quote_for_message(entry.get(key))}."
            )
            raise InputError(cause, f"{protocol.name} needs it for every image.") from None
    return values


def _class_ids(values: Iterable[object]) -> tuple[Id, ...]:
    ids = {key if type(key) is int else as_id(key) for key in values}
    if None in ids or isinstance(values, str):
        raise ValueError
    return tuple(sorted((key for key in ids if key is not None), key=str))


def _crowd_index(value: str | float) -> float:
    if not float(value) >= 0:
        raise ValueError
    return float(value)
