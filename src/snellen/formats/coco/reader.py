"""COCO truth and results, from a path or from Python objects, as listings."""

from collections.abc import Mapping
from typing import Any

import numpy as np

from snellen.core.arrays import Flags, Floats
from snellen.core.errors import InputError, shown
from snellen.core.ids import as_id
from snellen.core.workers import Workers
from snellen.formats.coco.catalog import catalog_of
from snellen.formats.coco.document import Document
from snellen.formats.coco.records import FIELDS, ID_FIELDS, NAMED, Records, field_bits
from snellen.formats.listing import Catalog, Keys, Listing, Shape, extent_of
from snellen.formats.source import Source, is_path
from snellen.geometry.outlines import Outlines

TRUE_FIELDS = {
    "box": ("bbox", "area", "iscrowd"),
    "mask": ("segmentation", "area", "iscrowd"),
    "keypoints": ("keypoints", "bbox", "area", "iscrowd", "num_keypoints"),
    "rotated": ("segmentation", "iscrowd"),
}
PREDICTED_FIELDS = {
    "box": ("bbox", "score"),
    "mask": ("segmentation", "score"),
    "keypoints": ("keypoints", "bbox", "score"),
    "rotated": ("segmentation", "score"),
}
EXPECTED = {
    "image_id": "a whole number or a name",
    "category_id": "a whole number or a name",
    "bbox": "a list of four numbers",
    "segmentation": 'a list of polygons, [[x, y, ...]], or an RLE, {"size": [h, w], "counts": ...}',
    "keypoints": "a flat list of numbers, [x, y, visibility, ...]",
    "iscrowd": "0 or 1",
    "ignore": "0 or 1",
}
SHAPES = {"bbox": "box", "segmentation": "mask", "keypoints": "keypoints"}


def read_truth(
    given: Any, shape: Shape, workers: Workers, more: tuple[str, ...] = ()
) -> tuple[Catalog, Listing]:
    """Read a COCO dictionary, or the file of one, with ``more`` fields than usual."""
    name, content = _load(given, "the truth", TRUE_FIELDS[shape] + more, workers)
    if isinstance(content, Records):
        raise InputError(
            f"{name} is a list, as predictions are, but it was given as the truth.",
            "The truth comes first: an object with images, annotations and categories.",
        )
    catalog = catalog_of(content, name)
    if not isinstance(records := content.get("annotations"), Records):
        cause = f'{name} has no list of "annotations", so it cannot be the truth.'
        raise InputError(cause, "The files of test splits leave them out.")
    return catalog, listing_of(records, name, "annotation", shape)


def read_predictions(given: Any, shape: Shape, workers: Workers) -> tuple[Catalog | None, Listing]:
    """Read a list of COCO results, or a whole dictionary whose annotations have scores."""
    name, content = _load(given, "the predictions", PREDICTED_FIELDS[shape], workers)
    if isinstance(content, Records):
        return None, listing_of(content, name, "prediction", shape)
    if not isinstance(records := content.get("annotations"), Records):
        raise InputError(
            f'{name} is an object without "annotations", but predictions are a list.',
            'Write [{"image_id": ..., "category_id": ..., "bbox": [...], "score": ...}, ...].',
        )
    return catalog_of(content, name), listing_of(records, name, "prediction", shape)


def read_masks(given: Any, title: str, workers: Workers, *, scored: bool) -> Listing:
    """Read a list of COCO results that have masks."""
    name, content = _load(given, title, ("segmentation", *["score"] * scored), workers)
    if not isinstance(content, Records):
        raise InputError(f"{name} is an object, not a list of COCO results.")
    return listing_of(content, name, "prediction", "mask")


def _load(
    given: Any, title: str, fields: tuple[str, ...], workers: Workers
) -> tuple[str, Records | dict[str, Any]]:
    """Masks are read for boxes only if some record has a mask but no box."""
    if is_path(given):
        with Source.open(given) as source:
            return _load(source, source.name, fields, workers)
    wanted = field_bits(*ID_FIELDS, *fields)
    content = content_of(given, wanted, workers)
    records = content if isinstance(content, Records) else content.get("annotations")
    if isinstance(records, Records) and "bbox" in fields and "keypoints" not in fields:
        shapes = records.columns["present"] & field_bits("bbox", "segmentation")
        if (shapes == field_bits("segmentation")).any():
            content = content_of(given, wanted | field_bits("segmentation"), workers)
    return title, content


def content_of(source: Any, wanted: int, workers: Workers) -> Records | dict[str, Any]:
    """The records of a list, or a dictionary's members with its annotations as records."""
    if isinstance(source, Source):
        return Document(source, wanted, workers).read(["categories"])
    from snellen.formats.coco.objects_kernel import records_of

    if not isinstance(source, Mapping):
        return records_of(list(source), wanted, tuple(SHAPES))
    content = dict(source)
    if isinstance(content.get("annotations"), list | tuple):
        content["annotations"] = records_of(list(content["annotations"]), wanted, tuple(SHAPES))
    return content


def listing_of(records: Records, source: str, noun: str, shape: Shape) -> Listing:
    """Check that every record has the fields that it needs, of the right types."""
    columns = records.columns
    images, classes = (_keys(records, field, source, noun) for field in ID_FIELDS)
    listing = Listing(source, noun, images, classes, format_is_fixed="score" not in columns)
    listing.fractions = False if listing.format_is_fixed else None
    if columns["malformed"].any():
        bits = int(columns["malformed"][np.argmax(columns["malformed"] != 0)])
        field = FIELDS[(bits & -bits).bit_length() - 1]
        cause = f'"{field}" must be {EXPECTED.get(field, "a number")}.'
        raise listing.fault(columns["malformed"] & field_bits(field) != 0, cause)
    if "score" in columns:
        if (missing := ~records.has("score")).any():
            advice = "Predictions are ranked by their scores. Save each one's confidence."
            raise listing.fault(missing, 'it has no "score".', advice)
        listing.scores = columns["score"]
    _require_shape(records, listing, shape)
    if "bbox" in columns:
        listing.boxes = columns["bbox"]
        if (boxless := ~records.has("bbox")).any():
            listing.boxless = boxless
            listing.boxes[boxless] = 0
    if shape == "rotated":
        listing.set_corners(_corners(records, listing))
    elif "strings" in columns:
        listing.masks = _outlines(records)
    if "points" in columns:
        listing.poses = _poses(records, listing)
    if "area" in columns:
        listing.areas = _optional(records, "area")
    for field, mark in (("iscrowd", "crowd"), ("ignore", "ignore")):
        if field in columns:
            setattr(
                listing, mark, listing.flags(np.where(records.has(field), columns[field], 0), field)
            )
    if "num_keypoints" in columns:
        listing.labelled_points = _optional(records, "num_keypoints")
    return listing


def _keys(records: Records, field: str, source: str, noun: str) -> Keys:
    def refuse(rows: Flags, cause: str) -> InputError:
        return InputError(
            f"{source}, {noun} {np.argmax(rows) + 1:,}: {cause}", extent_of(rows, noun)
        )

    if (missing := ~records.has(field)).any():
        raise refuse(missing, f'it has no "{field}".')
    if (wrong := records.columns["malformed"] & field_bits(field) != 0).any():
        raise refuse(wrong, f'"{field}" must be {EXPECTED[field]}.')
    keys = Keys.of(records.columns[field])
    if not records.names:
        return keys
    written = [records.names[v - NAMED] if v < NAMED // 2 else v for v in keys.values]  # type: ignore[operator]
    positions: dict[Any, int] = {}
    merged = np.array([positions.setdefault(as_id(v), len(positions)) for v in written], np.int32)
    codes = merged[keys.codes]
    if None in positions:
        value = shown(written[np.argmax(merged == positions[None])])
        raise refuse(codes == positions[None], f'"{field}" is {value}, not {EXPECTED[field]}.')
    return Keys(list(positions), codes)


def _require_shape(records: Records, listing: Listing, shape: Shape) -> None:
    field = next((field for field, name in SHAPES.items() if name == shape), "segmentation")
    usable = field_bits(field, "segmentation") if shape == "box" else field_bits(field)
    missing = records.columns["present"] & usable == 0
    if missing.any():
        wanted = "rotated box" if shape == "rotated" else shape
        others = [name for key, name in SHAPES.items() if records.has(key).all()]
        advice = f"To score what they do have, use --geometry {others[0]}." if others else ""
        if not others and shape == "rotated":
            advice = 'Ultralytics\' "poly" is not read. Give its labels folder or its Task1 files.'
        raise listing.fault(missing, f'it has no "{field}", so no {wanted} to score.', advice)


def _outlines(records: Records) -> Outlines:
    columns = records.columns
    sizes = columns["mask_sizes"]
    sizes[~records.has("segmentation")] = np.nan
    return Outlines(
        sizes,
        columns["strings"],
        columns["string_lengths"],
        columns["outlines"],
        columns["outline_lengths"],
    )


def _corners(records: Records, listing: Listing) -> Floats:
    lengths, numbers = records.columns["outline_lengths"], records.columns["outlines"]
    wrong = (lengths != 9) | ~np.isnan(records.columns["mask_sizes"][:, 0])
    if wrong.any() or (wrong := numbers[::9] != 8).any():
        raise listing.fault(wrong, '"segmentation" is not one polygon with four corners.')
    return numbers.reshape(-1, 9)[:, 1:].reshape(-1, 4, 2)


def _poses(records: Records, listing: Listing) -> Floats:
    lengths = records.columns["point_lengths"]
    usual = (
        int(np.median(lengths)) if len(lengths) and np.ptp(lengths) else int(lengths.max(initial=3))
    )
    if (wrong := (lengths != usual) | (lengths % 3 != 0)).any():
        cause = f'"keypoints" has {lengths[np.argmax(wrong)]} numbers.'
        advice = "Every pose needs the same points, each as x, y and visibility or confidence."
        raise listing.fault(wrong, cause, advice)
    return records.columns["points"].reshape(len(lengths), usual // 3, 3)


def _optional(records: Records, field: str) -> Floats:
    return np.where(records.has(field), records.columns[field], np.nan)
