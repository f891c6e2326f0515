"""Tell an array of channels from a volume."""

import numpy as np

from snellen.core.arrays import ArrayOrTensor, is_tensor
from snellen.core.errors import InputError
from snellen.core.options import option_flag
from snellen.formats.folders import IMAGE_ENDINGS, ending_of
from snellen.formats.images.maps import Picture, has_floats
from snellen.formats.label_maps.grids import Spacing

MOST_CHANNELS_LAST = 32
MOSTLY = 0.9  # of a one-hot truth's pixels have a class; the others are void
MOST_DOUBTFUL = 3  # a first axis this short is as likely to be channels as slices
AS_VOLUMES = (
    "Arrays with three axes were read as volumes. If they are channels, give spacing (--spacing)"
    " two values."
)
AS_CHANNELS = (
    "Each array was read as channels of masks. If they are volumes, give spacing (--spacing) three"
    " values."
)


def refuse_mixed_forms(inferred: tuple[str, ...]) -> None:
    """Each array is judged alone, so a set might be read in both ways."""
    if AS_VOLUMES in inferred and AS_CHANNELS in inferred:
        raise InputError(
            "Some arrays seem to be channels of masks, and others volumes.",
            "For channels, give the spacing of the two other axes:"
            f" {option_flag('spacing', '1,1')}.",
            f"For volumes, give all three: {option_flag('spacing', '1,1,1')}.",
        )


def refuse_ambiguous_batch(predictions: object, spacing: Spacing | None) -> None:
    """For a whole argument whose axes could be read in two ways."""
    shape = tuple(getattr(predictions, "shape", ()))
    if len(shape) == 3 and len(spacing or ()) != 3:
        raise InputError(
            "An array of three axes may be a batch of masks or one volume.",
            "For a batch, add the channel: x[:, None]. For a volume, give spacing=(a, b, c).",
        )
    if len(shape) > 3 and shape[-1] < min(*shape[1:-1], MOST_CHANNELS_LAST + 1):
        cause = f"The predictions' shape, {shape}, seems to have its channels last."
        raise InputError(
            cause, "Move the channels to the second axis, as np.moveaxis(x, -1, 1) does."
        )


def channel_axis(
    truth: Picture, predicted: Picture, given: object, spacing: Spacing | None
) -> int | None:
    """Of one item of a list or a folder; None if all its axes are spatial."""
    shape, true_shape = tuple(predicted.values.shape), tuple(truth.values.shape)
    if len(shape) < 3 or predicted.is_colour or ending_of(predicted.name) in IMAGE_ENDINGS:
        return None
    if is_tensor(given):
        return 0 if len(shape) != len(spacing or "xy") else None
    if predicted.spacing is not None:  # a header has the three spatial axes first
        return 3 if len(shape) == 4 else None
    if len(shape) == len(spacing or ()):
        return None
    if len(shape) == len(true_shape) + 1:
        axes = [axis for axis, rest in ((0, shape[1:]), (-1, shape[:-1])) if rest == true_shape]
        return axes[0] if axes else None
    for axis in (0, -1):
        if truth.spacing is None and _is_one_hot(truth.values, axis):
            return axis
    if len(shape) == 4:
        return 0 if shape[0] <= shape[-1] else -1
    if spacing is not None:
        return 0 if shape[0] <= shape[-1] else -1
    _refuse_doubtful(predicted.name, shape, truth)
    return None


def is_softmax(scores: ArrayOrTensor) -> bool:
    """Whether channels, on the first axis, are probabilities that sum to 1."""
    if not has_floats(scores) or float(scores.min()) < 0:
        return False
    return bool((abs(scores.sum(0) - 1) < 0.02).all())


def refuse_logits(predicted: Picture) -> None:
    """Several channels of logits may compete or stand alone, and the two give other masks."""
    scores = predicted.values
    if has_floats(scores) and (float(scores.min()) < -1e-3 or float(scores.max()) > 1 + 1e-3):
        raise InputError(
            f"{predicted.name} has {len(scores)} channels of values outside 0 to 1, like logits.",
            f"If each pixel has one class, as after a softmax, use {option_flag('argmax')}.",
            "If each channel is a separate mask, as after a sigmoid, use"
            f" {option_flag('threshold', 0)}.",
        )


def _is_one_hot(values: ArrayOrTensor, axis: int) -> bool:
    """No object has exactly one voxel on nearly every line through a volume."""
    if is_tensor(values) or values.ndim < 3 or values.shape[axis] < 2:
        return False
    lines = values.size // values.shape[axis]
    if not MOSTLY * lines <= np.count_nonzero(values) <= lines / MOSTLY:
        return False
    return bool((np.count_nonzero(values, axis=axis) == 1).mean() >= MOSTLY)


def _refuse_doubtful(name: str, shape: tuple[int, ...], truth: Picture) -> None:
    short, *long = sorted(shape)
    is_thin = 1 < short <= MOST_DOUBTFUL and min(long) >= 8 * short and short != shape[1]
    if is_thin and truth.spacing is None and float(truth.values.max()) <= 1:
        raise InputError(
            f"{name}, of shape {list(shape)}, may be {short} channels or a volume.",
            "For channels, give the spacing of the two other axes:"
            f" {option_flag('spacing', '1,1')}.",
            f"For a volume, give all three: {option_flag('spacing', '1,1,1')}.",
        )
