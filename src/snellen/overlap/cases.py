"""Turn what a user gives for a case into label maps and a spacing."""

from collections.abc import Iterator
from typing import Any

import numpy as np

from snellen.core.arrays import is_tensor
from snellen.core.errors import InputError
from snellen.core.options import spelt
from snellen.core.signature import setting_text
from snellen.formats.pixels import Picture, has_floats, is_whole, require_alike
from snellen.overlap.protocols import MOST_LABEL, OverlapProtocol


def layers(
    truth: Picture, predicted: Picture, has_channels: bool, protocol: OverlapProtocol
) -> Iterator[tuple[int | None, Any, Any]]:
    """Pairs of label maps. Where each channel is one label's mask, with that label."""
    if has_channels and predicted.values.ndim > 2:
        channels = len(predicted.values)
        if truth.values.ndim == predicted.values.ndim and len(truth.values) == 1:
            truth = truth._replace(values=truth.values[0])
        if channels > 1:
            yield from _channels(truth, predicted, protocol)
            return
        predicted = predicted._replace(values=predicted.values[0])
    require_alike(truth, predicted, (2, 3))
    yield None, _labels(truth, None), _labels(predicted, protocol.threshold)


def _channels(
    truth: Picture, predicted: Picture, protocol: OverlapProtocol
) -> Iterator[tuple[int, Any, Any]]:
    is_stacked = truth.values.ndim == predicted.values.ndim
    first = predicted if is_stacked else predicted._replace(values=predicted.values[0])
    require_alike(truth, first, (3, 4) if is_stacked else (2, 3))
    true, own = _labels(truth, None), _labels(predicted, protocol.threshold)
    if int(own.max()) > 1 or int(true.max()) > (1 if is_stacked else len(own) - 1):
        cause = f"{truth.name} or {predicted.name} has labels that do not fit {len(own)} channels."
        raise InputError(
            cause, "Give a mask in each channel, or true labels that count them from 0."
        )
    for channel in range(len(own)):
        if protocol.labels is None or channel in protocol.labels:
            yield channel, true[channel] if is_stacked else true == channel, own[channel]


def _labels(picture: Picture, threshold: float | None) -> Any:
    """Whole numbers are labels, and other floats are scores."""
    values, name = picture.values, picture.name
    if str(values.dtype).endswith("bool"):
        return values
    low, high = float(values.min()), float(values.max())
    if low != low:
        raise InputError(f"{name} has NaN.", "Has the model diverged?")
    if has_floats(values) and not (low >= 0 and is_whole(values)):
        if threshold is None and not -1e-3 <= low <= high <= 1 + 1e-3:
            cause = f"{name} has scores from {low:g} to {high:g}, which may be logits."
            raise InputError(cause, f"If they are, use {spelt('threshold', 0)}.")
        return values > (0.5 if threshold is None else threshold)
    if str(values.dtype).endswith("uint8") and high > 1:
        between = (values > 0) & (values < 255) if threshold is not None or high == 255 else None
        if between is not None and not between.any():
            return values > 0
        if between is not None and threshold is not None and (between & (values > 1)).any():
            return values > float(np.floor(threshold * 255 + 1e-9))
    if low < 0 or high > MOST_LABEL:
        wrong = low if low < 0 else high
        raise InputError(f"{name} has the label {wrong:.0f}, outside 0 to {MOST_LABEL:,}.")
    if is_tensor(values):
        return values.int() if has_floats(values) else values
    return values.astype(np.uint8 if high < 256 else np.uint16, copy=False)


def spacing_of(
    truth: Picture, predicted: Picture, axes: int, given: tuple[float, ...] | None
) -> tuple[float, ...]:
    """The user's spacing, or the headers', which must agree."""
    if truth.directions is not None and predicted.directions is not None:  # noqa: SIM102
        if not np.allclose(truth.directions, predicted.directions, atol=1e-2):
            cause = f"{predicted.name} has another orientation than {truth.name}."
            raise InputError(cause, "Save it with the truth's affine, resampling it if need be.")
    spacing = given or truth.spacing or predicted.spacing or (1.0,) * axes
    if len(spacing) != axes or not all(0 < step < np.inf for step in spacing):
        cause = f"The spacing {setting_text(spacing)} does not fit the {axes} axes of {truth.name}."
        raise InputError(cause, "Give a size for each axis with --spacing (spacing= in Python).")
    other = spacing if given else predicted.spacing or spacing
    if len(other) != axes or not np.allclose(other, spacing, rtol=1e-4, atol=0):
        raise InputError(
            f"{predicted.name} has the spacing {setting_text(other)},"
            f" but {truth.name} has {setting_text(spacing)}.",
            "If only its header is wrong, give the right one with --spacing (spacing= in Python).",
        )
    return spacing
