"""What a user gives as a truth and as a map."""

from typing import NamedTuple

import numpy as np

from snellen.core.arrays import Array, as_array
from snellen.core.errors import InputError
from snellen.core.options import option_flag
from snellen.formats.images.batches import RANGES
from snellen.formats.images.maps import Picture, require_alike, turned_alike
from snellen.formats.images.pixel_values import without_alpha
from snellen.saliency.protocols import Reading


class Map(NamedTuple):
    """A map as it was stored, with its extremes and the value that stands for 1."""

    values: Array
    low: float
    high: float
    full: float


def truth_and_map(truth: Picture, predicted: Picture, reading: Reading) -> tuple[Array, Map, bool]:
    """The truth as bytes of 0 and 1, the map, and whether the two seem to be swapped."""
    truth, predicted = _one_channel(truth), _one_channel(predicted)
    truth, predicted = turned_alike(truth, predicted, reading.orientation)
    require_alike(truth, predicted, (2,))
    true, saliency = _scaled(truth), _scaled(predicted)
    threshold = 128 if reading.truth_threshold is None else reading.truth_threshold
    cut = threshold / 255 if true.full == 1 else int(threshold * true.full // 255)
    if 0 < true.high <= cut and reading.truth_threshold is None:
        raise InputError(
            f"{truth.name} holds nothing above {true.high:g}, so it would count as empty:"
            " foreground is above 128 of 255.",
            f"If all that is not 0 is foreground, give {option_flag('truth_threshold', 0)}.",
            f"If it is empty, give {option_flag('truth_threshold', 128)}.",
        )
    seems_swapped = _is_binary(saliency) and len(np.unique(true.values[::4, ::4])) > 32
    return (true.values > cut).view(np.uint8), saliency, seems_swapped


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
