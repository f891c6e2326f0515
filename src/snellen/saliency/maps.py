"""What a user gives as a truth and as a map."""

import math
from typing import NamedTuple

import numpy as np

from snellen.core.arrays import Array, as_array
from snellen.core.errors import InputError
from snellen.core.options import option_flag
from snellen.formats.images.batches import RANGES
from snellen.formats.images.maps import Picture, turned_alike
from snellen.formats.images.pixel_values import without_alpha
from snellen.saliency.protocols import TRUTH_THRESHOLD, SaliencyOptions, SaliencyProtocol


class Map(NamedTuple):
    """A map as it was stored, with its extremes and the value that stands for 1."""

    values: Array
    low: float
    high: float
    full: float


def truth_and_map(
    truth: Picture, predicted: Picture, protocol: SaliencyProtocol, options: SaliencyOptions
) -> tuple[Array, Map, bool]:
    """The truth as bytes of 0 and 1, the map, and whether the two seem to be swapped."""
    truth, predicted = _one_channel(truth), _one_channel(predicted)
    truth, predicted = turned_alike(
        truth, predicted, options.orientation, may_resize=protocol.resize
    )
    true, saliency = _as_map(truth), _as_map(predicted)
    seems_swapped = _is_binary(saliency) and len(np.unique(true.values[::4, ::4])) > 32
    if true.values.shape != saliency.values.shape:
        if not protocol.resize:
            raise _other_size(truth, predicted)
        saliency = _resized(saliency, true.values.shape, protocol.interpolation)
    return _foreground(true, protocol.truth_threshold, truth.name), saliency, seems_swapped


def _foreground(truth: Map, stated_threshold: float | None, name: str) -> Array:
    threshold = TRUTH_THRESHOLD if stated_threshold is None else stated_threshold
    if 0 < threshold < 1:  # a fraction of the range, as in the tasks on label maps
        is_zero_one_mask = truth.full > 1 and truth.high == 1
        cut = threshold if is_zero_one_mask else threshold * truth.full
    else:
        cut = threshold / 255 if truth.full == 1 else threshold * truth.full / 255
    if truth.full > 1:
        cut = math.floor(cut)  # so that integers are compared as they are
    if 0 < truth.high <= cut and stated_threshold is None:
        raise InputError(
            f"{name} holds nothing above {truth.high:g}, so it would count as empty:"
            " foreground is above 128 of 255.",
            f"If every value except 0 is foreground, give {option_flag('truth_threshold', 0)}.",
            f"If it is empty, give {option_flag('truth_threshold', 128)}.",
        )
    return (truth.values > cut).view(np.uint8)


def _other_size(truth: Picture, predicted: Picture) -> InputError:
    height, width = truth.values.shape
    predicted_height, predicted_width = predicted.values.shape
    return InputError(
        f"{predicted.name} has the size {predicted_width} x {predicted_height}, but {truth.name}"
        f" has {width} x {height}.",
        f"To resize each map to the size of its ground truth, give {option_flag('resize')}.",
    )


def _resized(saliency: Map, shape: tuple[int, ...], interpolation: str) -> Map:
    """Other types first become the bytes that saving the map as an 8-bit image would give."""
    from snellen.saliency.resizing import RESIZERS

    values = saliency.values
    if saliency.high <= 255 < saliency.full:  # bytes in a wider type, which scaling would blacken
        values = values.astype(np.uint8)
    elif values.dtype != np.uint8:
        values = np.rint(values * (255 / saliency.full)).astype(np.uint8)
    values = RESIZERS[interpolation](values, *shape)
    return Map(values, float(values.min()), float(values.max()), 255.0)


def _is_binary(saliency: Map) -> bool:
    some = saliency.values[::8, ::8]
    is_extreme = (some == saliency.low) | (some == saliency.high)
    return saliency.high > saliency.low and bool(is_extreme.all())


def _one_channel(picture: Picture) -> Picture:
    values = as_array(picture.values, picture.name)
    if values.shape[2:] == (4,):
        values = without_alpha(values, RANGES.get(values.dtype, 1), picture.name)
    has_channels = values.ndim == 3 and (values.shape[0] in (1, 3) or values.shape[2] in (1, 3))
    if has_channels and values.size:
        first, *others = values.transpose(2, 0, 1) if values.shape[2] in (1, 3) else values
        if not all(np.array_equal(first, other) for other in others):
            cause = f"{picture.name} has channels that differ, as a coloured heat map does."
            raise InputError(cause, "Save the map itself, in grey.")
        values = first
    if values.ndim != 2 or not values.size:
        cause = f"{picture.name} has the shape {list(values.shape)}, not 2 axes of pixels."
        raise InputError(cause, "Give one grey value for each pixel.")
    return picture._replace(values=values)


def _as_map(picture: Picture) -> Map:
    values = picture.values
    if values.dtype == bool:
        values = (values.view(np.uint8) != 0).view(np.uint8) * np.uint8(255)  # faster than where
    is_kernel_type = values.dtype in RANGES or values.dtype == np.float32
    values = np.ascontiguousarray(values, None if is_kernel_type else np.float64)
    low, high, full = float(values.min()), float(values.max()), RANGES.get(values.dtype, 1.0)
    if math.isnan(low):
        raise InputError(f"{picture.name} has NaN.", "Has the model diverged?")
    if low < -1e-3 or high > full + 1e-3:
        cause = f"{picture.name} runs from {low:g} to {high:g}."
        raise InputError(
            cause, "Give uint8, uint16, or values from 0 to 1: apply a sigmoid to logits."
        )
    return Map(values, low, high, full)
