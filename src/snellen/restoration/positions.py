"""A digest of each image's pixels in their places, whatever its type and layout in memory."""

import numpy as np
import xxhash

from snellen.core.arrays import Array
from snellen.formats.images.batches import RANGES


def position_digests(images: Array, data_range: float) -> Array:
    """Of images x channels x height x width. None is 0.

    Integers are hashed interleaved, as files hold them, and floats plane by plane, as tensors do.
    So the usual input is not copied.
    """
    if images.dtype in RANGES:
        canonical = list(_interleaved(images))
    else:
        canonical = list(np.ascontiguousarray(images, np.float32))
        for dtype, white in RANGES.items():
            if data_range == white:
                canonical = [_as_in_a_file(planes, dtype) for planes in canonical]
    digests = [xxhash.xxh3_64_intdigest(image.data) | 1 for image in canonical]
    return np.array(digests, np.uint64)


def _interleaved(images: Array) -> Array:
    pixels = images.transpose(0, 2, 3, 1)
    if pixels.shape[3] == 1 or pixels.strides[3] == pixels.itemsize:
        return np.ascontiguousarray(pixels)
    interleaved = np.empty(pixels.shape, pixels.dtype)
    for channel in range(pixels.shape[3]):  # far quicker than one transposing copy
        interleaved[..., channel] = images[:, channel]
    return interleaved


def _as_in_a_file(planes: Array, dtype: np.dtype[np.generic]) -> Array:
    """Floats that are all whole numbers of a type are the same truth as those integers."""
    with np.errstate(invalid="ignore"):
        whole = planes.astype(dtype)
    return _interleaved(whole[None]) if np.array_equal(whole, planes) else planes
