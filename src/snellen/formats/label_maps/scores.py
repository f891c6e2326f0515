"""From a score for each class to the best class."""

import numpy as np

from snellen.core.arrays import Array, ArrayOrTensor
from snellen.core.errors import InputError
from snellen.core.parallel.cpu_dispatch import fastest

SCORES_KERNEL = "snellen.formats.label_maps.scores_vector_kernel"
MOST_KERNEL_CHANNELS = 1 << 16


def best_channels(scores: ArrayOrTensor, axis: int, name: str) -> ArrayOrTensor:
    """The argmax along an axis. Tensors stay on their device."""
    is_floats = isinstance(scores, np.ndarray) and scores.dtype.kind == "f" and scores.itemsize <= 8
    if is_floats and scores.shape[axis] <= MOST_KERNEL_CHANNELS:
        labels = _best_of_floats(np.moveaxis(scores, axis, 0))
        if labels is not None:
            return labels
    if np.isnan(float(scores.max())):
        raise InputError(f"{name} has NaN among its scores.", "Has the model diverged?")
    return scores.argmax(axis)


def _best_of_floats(planes: Array) -> Array | None:
    """The channels are on the first axis, but may be last in memory. None if there is NaN."""
    kernel = fastest(SCORES_KERNEL)
    kernel_type = np.float32 if planes.itemsize <= 4 else np.float64
    channels, *size = planes.shape
    labels: Array | None
    if planes.strides[0] == planes.itemsize:
        pixels = np.ascontiguousarray(np.moveaxis(planes, 0, -1), kernel_type)
        labels = kernel.best_of_pixels(pixels.reshape(-1, channels))
    else:
        labels = kernel.best_of_planes(
            np.ascontiguousarray(planes, kernel_type).reshape(channels, -1)
        )
    return None if labels is None else labels.reshape(size)
