"""What the values of a map stand for, in each form of input."""

from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np

from snellen.core.arrays import Array, Rows, as_array
from snellen.core.errors import InputError, listed, quote_for_message
from snellen.core.ids import as_id
from snellen.formats.cityscapes import LABELS, LAST_LABEL
from snellen.formats.images.maps import Picture, picture_of, whole_labels
from snellen.formats.images.pixel_values import ids_of
from snellen.formats.panoptic import Annotation, Categories

ID_BITS = 0xFFFFFF  # of a colour, below its alpha
OBJECT = 1  # the class of every object in a map of instances


class Segments(NamedTuple):
    """A map's segments, numbered from 1. Number 0 is void, and the last is for unlisted ids."""

    of_value: Rows
    labels: list[int]
    crowds: list[bool]
    note: str = ""


class Painted(NamedTuple):
    """A map, and the function from its distinct values and their pixels to its segments."""

    picture: Picture
    segments: Callable[[Rows, Rows], Segments]
    is_plain: bool = False  # it has classes alone


def from_annotation(annotation: Annotation, categories: Categories, is_truth: bool) -> Painted:
    """Faults that panopticapi passes over in the truth are noted; in predictions, refused."""
    place, numbers, labels, crowds, areas = annotation.place, {0: 0}, [], [], []
    entries = annotation.segments
    for entry in entries if isinstance(entries, list) else [entries]:
        try:
            key, label = as_id(entry["id"]), as_id(entry["category_id"])
        except (KeyError, TypeError):
            key = label = None
        if not isinstance(key, int) or entry.get("iscrowd") not in (0, 1, None):
            cause = f"{place}: {quote_for_message(entry)} is not a segment."
            raise InputError(cause, 'Each needs "id" and "category_id"; "iscrowd" is 0 or 1.')
        if key == 0:
            continue
        if key in numbers:
            raise InputError(f"{place}: the segment id {key} is listed twice.")
        if not isinstance(label, int) or label not in categories.names:
            cause = (
                f"{place}: segment {key} has the category"
                f" {quote_for_message(entry['category_id'])}."
            )
            raise InputError(cause, f"The truth's categories are {listed(categories.names)}.")
        numbers[key] = len(numbers)
        labels.append(label)
        crowds.append(is_truth and bool(entry.get("iscrowd")))
        areas.append(entry.get("area"))
    picture = picture_of(annotation.path, "", ids_of)

    def segments(values: Rows, pixels: Rows) -> Segments:
        ids = (values & ID_BITS).tolist()
        of_value = np.array([numbers.get(key, len(numbers)) for key in ids])
        fault, painted = "", set(ids)
        if unlisted := painted - numbers.keys():
            fault = f"{picture.name} has the id {listed(unlisted, 4)}, which {place} does not list."
        elif unpainted := numbers.keys() - painted - {0}:
            fault = f"{place} lists the id {listed(unpainted, 4)}, which {picture.name} lacks."
        if fault and not is_truth:
            raise InputError(fault, "Write the PNG and its segments_info from the same segments.")
        if is_truth and not fault:
            counted = np.bincount(of_value, pixels)[1:].tolist()
            if any(area not in (None, own) for area, own in zip(areas, counted, strict=True)):
                fault = f'{place}: an "area" differs from its pixels, which were counted instead.'
        return Segments(of_value, labels, crowds, fault)

    return Painted(picture, segments)


def from_cityscapes(picture: Picture, is_truth: bool) -> Painted:
    """Values are a labelId, or that times 1000 plus an instance. A thing's bare id is a crowd."""
    path = picture.name

    def segments(values: Rows, _: Rows) -> Segments:
        labels = np.where(values < 1000, values, values // 1000)
        if (wrong := (labels < 0) | (labels > LAST_LABEL) & (values != 255)).any():
            raise InputError(f"{path} has the value {values[wrong][0]}, which is no Cityscapes id.")
        kept = np.isin(labels, list(LABELS))
        own = labels[kept].tolist()
        pairs = zip(own, values[kept].tolist(), strict=True)
        crowds = [is_truth and key == label and LABELS[label].mean_size > 0 for label, key in pairs]
        return Segments(kept.cumsum() * kept, own, crowds)

    return Painted(picture._replace(values=as_array(whole_labels(picture), path)), segments)


def from_map(
    picture: Picture, known: Categories | None, things: Any, void: int, is_truth: bool
) -> Painted:
    """Classes, or pairs of class and instance. In the truth, instance -1 is a crowd.

    ``things`` are the classes whose instances stay apart; None keeps all apart.
    """
    values = as_array(whole_labels(picture), picture.name)
    has_instances = values.ndim == 3 and values.shape[2] == 2
    if has_instances:
        values = _narrowed(values, picture.name)
    part = values.dtype

    def segments(keys: Rows, _: Rows) -> Segments:
        pairs = (
            keys.astype(f"i{2 * part.itemsize}").view(part).reshape(-1, 2)
            if has_instances
            else None
        )
        numbers: dict[tuple[int, int], int] = {}
        of_value = []
        for label, instance in (
            [(key, 0) for key in keys.tolist()] if pairs is None else pairs.tolist()
        ):
            if label != void and (label < 0 if known is None else label not in known.names):
                cause = f"{picture.name} has the class {label}, which is not among the categories."
                raise InputError(cause, "If it is void, name it with --ignore (ignore= in Python).")
            key = int(label), instance if things is None or label in things else 0
            of_value.append(0 if label == void else numbers.setdefault(key, len(numbers) + 1))
        crowds = [is_truth and instance == -1 for _, instance in numbers]
        return Segments(np.array(of_value), [label for label, _ in numbers], crowds)

    if has_instances:  # each pair is read as one number of twice the width
        values = values.view(f"i{2 * part.itemsize}")[:, :, 0]
    return Painted(picture._replace(values=values), segments, not has_instances)


def from_instances(picture: Picture, is_truth: bool) -> Painted:
    """Each value but 0 is an object. The true background is no void, so it excuses nothing."""

    def segments(values: Rows, _: Rows) -> Segments:
        is_object = values != 0
        count = int(np.count_nonzero(is_object))
        of_value = np.where(is_object, is_object.cumsum(), count + 1 if is_truth else 0)
        return Segments(of_value, [OBJECT] * count, [False] * count)

    return Painted(picture._replace(values=as_array(whole_labels(picture), picture.name)), segments)


def _narrowed(pairs: Array, name: str) -> Array:
    if pairs.itemsize < 8:
        return np.ascontiguousarray(pairs, pairs.dtype.newbyteorder("="))
    if pairs.size and not -(2**31) <= pairs.min() <= pairs.max() < 2**31:
        raise InputError(f"{name} has a class or instance that does not fit in 32 bits.")
    return pairs.astype(np.int32, order="C")
