"""Detections as training code holds them: a dictionary of arrays or tensors for each image."""

import itertools
from collections.abc import Mapping, Sequence
from dataclasses import replace
from functools import partial
from typing import TypeGuard

import numpy as np

from snellen.core.arrays import Array, Codes, Flags, Rows, offsets_of
from snellen.core.errors import InputError, quote_for_message
from snellen.core.ids import Id, as_id, positions_of
from snellen.core.kernels.grouping_kernel import look_up
from snellen.core.parallel.threads import Workers
from snellen.formats.objects.annotations import Keys, RawAnnotations, ShapeKind
from snellen.formats.objects.dict_columns import DictColumns, ImageDicts, with_usual_keys
from snellen.geometry.boxes import to_xywh
from snellen.geometry.masks.encoded import Masks

COCO_RESULT_KEYS = frozenset({"category_id", "bbox", "segmentation", "score"})
# The arrays of ``RawAnnotations`` that dictionaries can fill.
COLUMNS = ("boxes", "boxless", "scores", "areas", "crowd", "difficult", "corners", "poses")
PADDING_LINE = "Skipped rows with a negative label and an empty shape, as padding."


def is_per_image(given: object) -> TypeGuard[ImageDicts]:
    """Whether a value is a list of such dictionaries, and not of COCO results."""
    if not isinstance(given, list | tuple) or not given or not isinstance(given[0], Mapping):
        return False
    if "labels" not in given[0] and given[0].keys() & COCO_RESULT_KEYS:
        return False
    for position, image in enumerate(given):
        if type(image) is not dict and not isinstance(image, Mapping):
            raise InputError(
                f"Item {position} of a list of images is {type(image).__name__}, not a dictionary.",
                "An image without objects has empty arrays.",
            )
    return True


def ids_in(images: ImageDicts, side: str) -> list[Id] | None:
    """Each dictionary's ``image_id``, or None if none has one."""
    images, keys = with_usual_keys(images)
    if "image_id" not in keys:
        return None
    ids = []
    for position, image in enumerate(images):
        key = as_id(image.get("image_id"))
        if key is None:
            cause = f'{side}[{position}]: "image_id" is {quote_for_message(image.get("image_id"))}.'
            raise InputError(cause, "Give every image a whole number or a name as its id.")
        ids.append(key)
    return ids


def read_image_dicts(
    images: ImageDicts,
    ids: list[Id],
    side: str,
    shape: ShapeKind,
    box_format: str = "xyxy",
    reads_difficult: bool = False,
) -> RawAnnotations:
    """Copy what scoring needs. ``side`` is ``truth`` or ``predictions``, and ids may repeat.

    Boxes that state their own format are put in ``box_format``, which the others are said to have.
    """
    columns = DictColumns(images, side)
    image_codes = np.arange(len(ids), dtype=np.int32).repeat(columns.counts)
    annotations = RawAnnotations(
        f"the {side}",
        "object" if side == "truth" else "prediction",
        Keys(ids, image_codes),
        Keys.of(columns.labels),
        class_kind="label",
        box_format="xyxy",
        locate=partial(_place, side, image_codes, None),
    )
    if side != "truth":
        annotations.scores = columns.numbers("scores")
    elif columns.has("area"):
        annotations.areas = columns.numbers("area", default=np.nan)
    if columns.has("width") or shape == "mask":
        annotations.image_sizes = columns.image_sizes()
    if shape == "box":
        annotations.boxes = columns.boxes(box_format)
    elif shape == "rotated":
        annotations.set_corners(columns.corners())
    elif shape == "keypoints":
        annotations.boxes = columns.boxes(box_format, default=0)
        annotations.boxless = columns.lacks("boxes")
        annotations.poses = columns.poses()
    else:
        annotations.masks = columns.masks(annotations.stated_sizes())

    kept: Rows | slice = slice(None)
    if columns.names is not None:
        annotations.classes = Keys(columns.names, columns.labels.astype(np.int32))
        annotations.class_kind = annotations.numerals = "name"
    elif columns.labels.min(initial=0) < 0:
        kept = np.flatnonzero((columns.labels >= 0) | ~_is_empty(annotations, box_format))
        annotations = _without_padding(annotations, columns.labels, kept, side)
    if side == "truth" and columns.has("iscrowd"):
        crowd = columns.numbers("iscrowd", default=0)[kept]
        annotations.crowd = annotations.flags(crowd, "iscrowd")
    if side == "truth" and reads_difficult and columns.has("difficult"):
        difficult = columns.numbers("difficult", default=0)[kept]
        annotations.difficult = annotations.flags(difficult, "difficult")
    return annotations


def join_image_dicts(parts: Sequence[RawAnnotations]) -> RawAnnotations:
    """Several results of ``read_image_dicts``, in new arrays. Images are numbered from 0."""
    lengths = [len(part) for part in parts]
    filled = list(itertools.compress(parts, lengths)) or parts[:1]
    image_ids, image_codes = _chained([part.images for part in parts], lengths)
    labels, label_codes = _chained([part.classes for part in parts], lengths)
    distinct_labels = _distinct_labels(labels)
    whole = replace(
        parts[0],
        images=Keys(list(range(len(image_ids))), image_codes),
        classes=Keys(distinct_labels.values, look_up(distinct_labels.codes, label_codes)),
        class_kind=filled[0].class_kind,
        numerals=filled[0].numerals,
        locate=None,
        inferred=tuple(dict.fromkeys(line for part in parts for line in part.inferred)),
    )
    if any(part.image_sizes is not None for part in parts):
        whole.image_sizes = np.concatenate([part.stated_sizes() for part in parts])
    for name in COLUMNS:
        setattr(whole, name, _joined_column(filled, name))
    if whole.masks is not None:
        whole.masks = Masks.join([part.masks for part in filled if isinstance(part.masks, Masks)])
    return whole


def _joined_column(parts: Sequence[RawAnnotations], name: str) -> Array | None:
    """Where only some parts state areas or flags, the others get NaN or False."""
    columns = [getattr(part, name) for part in parts]
    if all(column is None for column in columns):
        return None
    default = np.nan if name == "areas" else False
    return np.concatenate(
        [
            np.full(len(part), default) if column is None else column
            for part, column in zip(parts, columns, strict=True)
        ]
    )


def _distinct_labels(labels: list[Id]) -> Keys:
    if str not in set(map(type, labels)):
        return Keys.of(np.array(labels, np.int64))
    positions = positions_of(dict.fromkeys(labels))
    return Keys(list(positions), np.array([positions[key] for key in labels], np.int32))


def _chained(parts: list[Keys], lengths: list[int]) -> tuple[list[Id], Codes]:
    """All the parts' values, repeats included, and each row's position among them."""
    starts = offsets_of([len(part.values) for part in parts])[:-1].astype(np.int32)
    codes = np.concatenate([part.codes for part in parts])
    codes += starts.repeat(lengths)
    return list(itertools.chain.from_iterable(part.values for part in parts)), codes


def _is_empty(annotations: RawAnnotations, box_format: str) -> Flags:
    """The rows whose shape has no extent."""
    if isinstance(annotations.masks, Masks):
        areas, _ = annotations.masks.survey(Workers(1))
        return np.asarray(areas == 0)
    points = annotations.corners if annotations.poses is None else annotations.poses
    if points is not None:
        sides = np.ptp(points[:, :, :2], axis=1)
    else:
        assert annotations.boxes is not None
        sides = to_xywh(annotations.boxes.copy(), box_format)[:, 2:]
    return np.asarray(~(sides > 0).any(axis=1))


def _without_padding(
    annotations: RawAnnotations, labels: Rows, kept: Rows, side: str
) -> RawAnnotations:
    """Batches of a fixed size are filled with rows of a negative label and no shape."""
    if len(kept) == len(labels):
        return annotations
    ids, image_codes = annotations.images
    unpadded = replace(
        annotations,
        images=Keys(ids, image_codes[kept]),
        classes=Keys.of(labels[kept]),
        locate=partial(_place, side, image_codes, kept),
        inferred=(PADDING_LINE,),
    )
    for name in COLUMNS:
        column = getattr(annotations, name)
        if column is not None:
            setattr(unpadded, name, column[kept])
    if isinstance(annotations.masks, Masks):
        unpadded.masks = annotations.masks.take(kept)
    return unpadded


def _place(side: str, image_codes: Codes, kept: Rows | None, row: int) -> str:
    """Where the caller has a row, counting the padding that was not ``kept``."""
    if kept is not None:
        row = int(kept[row])
    position = image_codes[row]
    return f"{side}[{position}], row {row - image_codes.searchsorted(position)}"
