"""What the values of a map stand for, in each form of input."""

from collections.abc import Callable, Collection
from functools import partial
from typing import NamedTuple

import numpy as np

from snellen.core.arrays import Array, ArrayOrTensor, as_array, is_tensor
from snellen.core.errors import InputError, listed, quote_for_message
from snellen.core.ids import Id, as_id
from snellen.core.options import option_flag
from snellen.formats.cityscapes import LABELS, LAST_LABEL
from snellen.formats.images.maps import Picture, whole_labels
from snellen.formats.panoptic import Annotation, Categories

ID_BITS = 0xFFFFFF  # of a colour, below its alpha
CROWD = -1  # as a true instance


class Segments(NamedTuple):
    """A map's segments, numbered from 1. Number 0 is void, and the last is for unlisted ids."""

    of_value: list[int]  # the number of each distinct value's segment
    labels: list[int]
    crowds: list[bool]
    note: str = ""


class SegmentMap(NamedTuple):
    """A map, and the function from its distinct values and their pixels to its segments."""

    picture: Picture
    find_segments: Callable[[list[int], list[int]], Segments]
    is_plain: bool = False  # it has classes alone


class _ListedSegments(NamedTuple):
    """An annotation's ``segments_info``."""

    numbers: dict[int, int]  # by id, with 0 for void
    labels: list[int]
    crowds: list[bool]
    areas: list[object]  # as given


def from_annotation(
    picture: Picture, annotation: Annotation, categories: Categories, is_truth: bool
) -> SegmentMap:
    """Faults that panopticapi passes over in the truth are noted; in predictions, refused."""
    numbers, labels, crowds, areas = _listed_segments(annotation, categories, is_truth)
    place = annotation.place

    def find_segments(ids: list[int], pixels: list[int]) -> Segments:
        unlisted = len(numbers)
        of_value = [numbers.get(key, unlisted) for key in ids]
        fault = ""
        if unlisted in of_value or len(ids) + (ids[0] != 0) != len(numbers):
            fault = _id_mismatch(set(ids), set(numbers), picture.name, place)
        if fault and not is_truth:
            raise InputError(fault, "Write the PNG and its segments_info from the same segments.")
        if is_truth and not fault and _has_wrong_area(areas, of_value, pixels):
            fault = (
                f'{place}: an "area" differs from the segment\'s number of pixels, which was used'
                " instead."
            )
        return Segments(of_value, labels, crowds, fault)

    return SegmentMap(picture, find_segments)


def _has_wrong_area(areas: list[object], numbers: list[int], pixels: list[int]) -> bool:
    counted = zip(numbers, pixels, strict=True)
    return any(number and areas[number - 1] not in (count, None) for number, count in counted)


def _listed_segments(
    annotation: Annotation, categories: Categories, is_truth: bool
) -> _ListedSegments:
    place, entries = annotation.place, annotation.segments
    found = _ListedSegments({0: 0}, [], [], [])
    numbers, labels, crowds, areas = found
    for entry in entries if isinstance(entries, list) else [entries]:
        try:
            key, label = entry["id"], entry["category_id"]
        except (KeyError, TypeError):
            key = label = None
        if type(key) is not int or type(label) is not int:  # rare, and as_id takes time
            key, label = as_id(key), as_id(label)
        if not isinstance(key, int) or entry.get("iscrowd") not in (0, 1, None):
            cause = f"{place}: {quote_for_message(entry)} is not a segment."
            raise InputError(cause, 'Each needs "id" and "category_id"; "iscrowd" is 0 or 1.')
        if key == 0:
            continue
        if key in numbers:
            raise InputError(f"{place}: the segment id {key} is listed twice.")
        if not isinstance(label, int) or label not in categories.names:
            category = quote_for_message(entry["category_id"])
            raise InputError(
                f"{place}: segment {key} has the category {category}.",
                f"The ground truth's categories are {listed(categories.names)}.",
            )
        numbers[key] = len(numbers)
        labels.append(label)
        crowds.append(is_truth and bool(entry.get("iscrowd")))
        areas.append(entry.get("area"))
    return found


def _id_mismatch(painted: set[int], known: set[int], png: str, place: str) -> str:
    """How a PNG's ids differ from those that its annotation lists, if they do."""
    unlisted = painted - known
    if unlisted:
        return f"{png} has the id {listed(unlisted, 4)}, which {place} does not list."
    unpainted = known - painted - {0}
    if unpainted:
        return f"{place} lists the id {listed(unpainted, 4)}, which {png} lacks."
    return ""


def from_cityscapes(picture: Picture, is_truth: bool) -> SegmentMap:
    """Values are a labelId, or that times 1000 plus an instance. A thing's bare id is a crowd."""
    values = _whole_labels(picture)
    find_segments = partial(_cityscapes_segments, picture.name, is_truth)
    return SegmentMap(picture._replace(values=values), find_segments)


def _cityscapes_segments(name: str, is_truth: bool, ids: list[int], _: list[int]) -> Segments:
    values = np.array(ids)
    labels = np.where(values < 1000, values, values // 1000)
    is_wrong = (labels < 0) | ((labels > LAST_LABEL) & (values != 255))
    if is_wrong.any():
        raise InputError(f"{name} has the value {values[is_wrong][0]}, which is no Cityscapes id.")
    is_scored = np.isin(labels, list(LABELS))
    scored_labels = labels[is_scored].tolist()
    crowds = [
        is_truth and value == label and LABELS[label].mean_size > 0
        for label, value in zip(scored_labels, values[is_scored].tolist(), strict=True)
    ]
    return Segments(np.where(is_scored, is_scored.cumsum(), 0).tolist(), scored_labels, crowds)


def from_map(
    picture: Picture,
    categories: Categories | None,
    things: Collection[Id] | None,
    void: int,
    is_truth: bool,
) -> SegmentMap:
    """Classes, or pairs of class and instance.

    ``things`` are the classes whose instances stay apart; None keeps all apart.
    """
    values, pair_type = packed_values(picture)

    def find_segments(keys: list[int], _: list[int]) -> Segments:
        if pair_type is None:
            pairs = [[key, 0] for key in keys]
        else:
            packed = np.array(keys, values.dtype)
            pairs = packed.view(pair_type).reshape(-1, 2).tolist()
        numbers: dict[tuple[int, int], int] = {}
        of_value = []
        for label, instance in pairs:
            if label == void:
                of_value.append(0)
                continue
            is_known = label >= 0 if categories is None else label in categories.names
            if not is_known:
                raise InputError(
                    f"{picture.name} has the class {label}, which is not among the categories.",
                    f"If it is void, use {option_flag('ignore', label)}.",
                )
            is_thing = things is None or label in things
            segment = int(label), instance if is_thing else 0
            of_value.append(numbers.setdefault(segment, len(numbers) + 1))
        crowds = [is_truth and instance == CROWD for _, instance in numbers]
        return Segments(of_value, [label for label, _ in numbers], crowds)

    return SegmentMap(picture._replace(values=values), find_segments, is_plain=pair_type is None)


def _has_instances(picture: Picture) -> bool:
    """Whether each pixel has a class and an instance."""
    return bool(picture.values.ndim == 3 and picture.values.shape[2] == 2)


def packed_values(picture: Picture) -> tuple[Array, np.dtype[np.generic] | None]:
    """One integer for each pixel. A pair is read as one of twice the width, and gives its type."""
    values = _whole_labels(picture)
    if not _has_instances(picture):
        return values, None
    pairs = _narrowed(values, picture.name)
    return pairs.view(f"i{2 * pairs.itemsize}")[:, :, 0], pairs.dtype


def _whole_labels(picture: Picture) -> ArrayOrTensor:
    """An array or, if they were read so, ``LabelRuns``."""
    values = whole_labels(picture)
    return as_array(values, picture.name) if is_tensor(values) else values


def _narrowed(pairs: Array, name: str) -> Array:
    if pairs.itemsize < 8:
        return np.ascontiguousarray(pairs, pairs.dtype.newbyteorder("="))
    if pairs.size and not -(2**31) <= pairs.min() <= pairs.max() < 2**31:
        raise InputError(f"{name} has a class or instance that does not fit in 32 bits.")
    return pairs.astype(np.int32, order="C")
