"""What a user gives as a truth and as a map."""

from typing import NamedTuple

import numpy as np

from snellen.core.arrays import Array, as_array
from snellen.core.errors import InputError
from snellen.formats.images import without_alpha
from snellen.formats.photos import RANGES
from snellen.formats.pixels import Picture, require_alike


class Map(NamedTuple):
    """A map as it was stored, with its extremes and the value that stands for 1."""

    values: Array
    low: float
    high: float
    full: float


def truth_and_map(truth: Picture, predicted: Picture) -> tuple[Array, Map, str]:
    """The truth as bytes of 0 and 1, the map, and anything odd about them."""
    truth, predicted = _one_channel(truth), _one_channel(predicted)
    require_alike(truth, predicted, (2,))
    true, own = _scaled(truth), _scaled(predicted)
    if 0 < true.high <= true.full // 255:
        cause = (
            f"{truth.name} holds nothing above {true.high:g}, but foreground is above half of"
            f" {true.full:g}."
        )
        raise InputError(cause, "Save the foreground as 255 in 8 bits, or pass an array of bool.")
    cut = 128 / 255 if true.full == 1 else 128 * int(true.full) // 255
    note = ""
    if 0 < true.high <= cut:
        note = f"{truth.name} is not black, but counts as empty: foreground is above {cut:g}."
    elif _is_binary(own) and len(np.unique(true.values[::4, ::4])) > 32:
        note = f"{truth.name} is soft and {predicted.name} is a mask. The truth comes first."
    return (true.values > cut).view(np.uint8), own, note


def _is_binary(own: Map) -> bool:
    some = own.values[::8, ::8]
    return own.high > own.low and bool(((some == own.low) | (some == own.high)).all())


def _one_channel(picture: Picture) -> Picture:
    values = as_array(picture.values, picture.name)
    if values.shape[2:] == (4,):
        values = without_alpha(values, RANGES.get(values.dtype, 1), picture.name)
    if values.ndim == 3 and values.size and {1, 3} & {values.shape[0], values.shape[2]}:
        first, *others = values.transpose(2, 0, 1) if values.shape[2] in (1, 3) else values
        if not all(np.array_equal(first, other) for other in others):
            cause = f"{picture.name} has channels that differ, as a coloured heat map does."
            raise InputError(cause, "Save the map itself, in grey.")
        values = first
    return picture._replace(values=values)


def _scaled(picture: Picture) -> Map:
    values = picture.values
    if values.dtype == bool:
        values = (values.view(np.uint8) != 0) * np.uint8(255)
    full = RANGES.get(values.dtype, 1.0)
    is_read = full > 1 or values.dtype == np.float32
    values = np.ascontiguousarray(values, None if is_read else np.float64)
    low, high = float(values.min()), float(values.max())
    if low != low:
        raise InputError(f"{picture.name} has NaN.", "Has the model diverged?")
    if low < -1e-3 or high > full + 1e-3:
        cause = f"{picture.name} runs from {low:g} to {high:g}."
        raise InputError(
            cause, "Give uint8, uint16, or values from 0 to 1: apply a sigmoid to logits."
        )
    return Map(values, low, high, full)
