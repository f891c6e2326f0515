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
        is_map = truth.values.ndim < predicted.values.ndim
        if channels == 1:
            predicted = predicted._replace(values=predicted.values[0])
        elif is_map and protocol.threshold is None and _is_softmax(predicted.values):
            predicted = predicted._replace(values=predicted.values.argmax(0))
        else:
            yield from _channels(truth, predicted, protocol)
            return
    require_alike(truth, predicted, (2, 3))
    yield None, *_both_labels(truth, predicted, protocol)


def _is_softmax(scores: Any) -> bool:
    return has_floats(scores) and bool((abs(scores.sum(0) - 1) < 0.02).all())


def _both_labels(truth: Picture, predicted: Picture, protocol: OverlapProtocol) -> tuple[Any, Any]:
    keeps_255 = 255 in (protocol.labels or ())
    return _labels(truth, None, keeps_255), _labels(predicted, protocol.threshold, keeps_255)


def _channels(
    truth: Picture, predicted: Picture, protocol: OverlapProtocol
) -> Iterator[tuple[int, Any, Any]]:
    is_stacked = truth.values.ndim == predicted.values.ndim
    first = predicted if is_stacked else predicted._replace(values=predicted.values[0])
    require_alike(truth, first, (3, 4) if is_stacked else (2, 3))
    true, own = _both_labels(truth, predicted, protocol)
    if int(own.max()) > 1 or int(true.max()) > (1 if is_stacked else len(own) - 1):
        cause = f"{truth.name} or {predicted.name} has labels that do not fit {len(own)} channels."
        raise InputError(
            cause, "Give a mask in each channel, or true labels that count them from 0."
        )
    for channel in range(len(own)):
        if channel in protocol.labels if protocol.labels else is_stacked or channel:
            yield channel, true[channel] if is_stacked else true == channel, own[channel]


def _labels(picture: Picture, threshold: float | None, keeps_255: bool) -> Any:
    """Whole numbers are labels, and other floats are scores."""
    values, name = picture.values, picture.name
    if str(values.dtype).endswith("bool"):
        return values if is_tensor(values) else values.view(np.uint8) != 0  # Pillow's True is 255
    low, high = float(values.min()), float(values.max())
    if low != low:
        raise InputError(f"{name} has NaN.", "Has the model diverged?")
    if has_floats(values) and not (threshold is None and low >= 0 and is_whole(values)):
        if threshold is None and not -1e-3 <= low <= high <= 1 + 1e-3:
            cause = f"{name} has scores from {low:g} to {high:g}, which may be logits."
            raise InputError(
                cause,
                f"If they are, use {spelt('threshold', 0)}.",
                "If they are labels, round them.",
            )
        return values > (0.5 if threshold is None else threshold)
    is_bytes = str(values.dtype).endswith("uint8")
    if high == 255 and not keeps_255 and not ((values != 0) & (values != 255)).any():
        return values > 0
    if is_bytes and threshold is not None and ((values > 1) & (values < 255)).any():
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
        if not np.allclose(truth.directions[:3], predicted.directions[:3], atol=1e-2):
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


def origin_note(truth: Picture, predicted: Picture) -> str:
    """Voxels pair by index, wherever the headers put them."""
    if truth.directions is None or predicted.directions is None:
        return ""
    gap = float(np.linalg.norm(truth.directions[3] - predicted.directions[3]))
    if not gap > min(truth.spacing or (1,)) / 2:
        return ""
    return f"The origin of {predicted.name} is {gap:.3g} from the truth's. Voxels pair by index."


def refuse_ambiguous(predictions: Any, spacing: tuple[float, ...] | None) -> None:
    """Arrays whose axes could be read in two ways."""
    shape = tuple(getattr(predictions, "shape", ()))
    if len(shape) == 3 and len(spacing or ()) != 3:
        raise InputError(
            "An array of three axes may be a batch of masks or one volume.",
            "For a batch, add the channel: x[:, None]. For a volume, give spacing=(a, b, c).",
        )
    if len(shape) > 3 and shape[-1] < min(*shape[1:-1], 33):
        cause = f"The predictions' shape, {shape}, seems to have its channels last."
        raise InputError(cause, "Put them second, as np.moveaxis(x, -1, 1) does.")
