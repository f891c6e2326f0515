"""Photographs, from files, arrays and tensors, as stacks of images x channels x height x width."""

import os
from collections.abc import Sequence
from typing import Any

import numpy as np

from snellen.core.arrays import Array, as_array, blocks, is_tensor, offsets_of
from snellen.core.errors import InputError
from snellen.core.options import option_flag
from snellen.formats.folders import ending_of
from snellen.formats.images.maps import VOLUME_ENDINGS, Picture, picture_of, read_source
from snellen.formats.images.pixel_values import bands_of, colours_of
from snellen.formats.images.sizes import sizes_of

PHOTO_ENDINGS = frozenset(
    {".bmp", ".gif", ".jpeg", ".jpg", ".npy", ".png", ".tif", ".tiff", ".webp"}
)
RANGES: dict[np.dtype[Any], float] = {np.dtype(np.uint8): 255.0, np.dtype(np.uint16): 65535.0}
USUAL_CHANNELS = 4


def photo(item: object, name: str) -> tuple[str, Array]:
    """What messages call one image, and a view of it as a stack. Alpha must be opaque."""
    picture = picture_of(item, name, colours_of)
    return picture.name, as_stack(_as_photo(picture, item))


def photo_with_alpha(item: object, name: str) -> Picture:
    """One image as height x width x channels, with any alpha channel still in it."""
    found = read_source(item, name)
    if isinstance(found, Picture):
        return _as_photo(found, item)
    name = item if isinstance(item, str) else name
    values, has_alpha = bands_of(found, name)
    return Picture(name, values, orientation=found.orientation, has_alpha=has_alpha)


def as_stack(picture: Picture) -> Array:
    """A view of height x width x channels as a stack of one image."""
    return np.asarray(picture.values.transpose(2, 0, 1)[None])


def require_one_axis_order(truth: object, prediction: object, names: tuple[str, str]) -> None:
    """Refuse a NIfTI, NRRD or MetaImage file beside an image or an array."""
    if _is_volume_file(truth) != _is_volume_file(prediction):
        raise InputError(
            f"Only one of {names[0]} and {names[1]} is in a format for volumes, so their axes may"
            " be in different orders.",
            "Save both in the same format.",
        )


def _is_volume_file(item: object) -> bool:
    return isinstance(item, str) and ending_of(item) in VOLUME_ENDINGS


def _as_photo(picture: Picture, item: object) -> Picture:
    name, values = picture.name, as_array(picture.values, picture.name)
    if _is_volume_file(item):
        values = values.squeeze()
        if values.ndim > 2:
            raise InputError(
                f"{name} is a volume, of shape {list(values.shape)}. Only images are scored.",
                "To score it slice by slice, save each slice as a .npy file.",
            )
    if values.ndim not in (2, 3) or not values.size:
        raise InputError(f"{name} has the shape {list(values.shape)}, which is not an image's.")
    if values.ndim == 2:
        return picture._replace(values=values[:, :, None])
    stack = stack_of(values[None], name, is_tensor(item))
    return picture._replace(values=stack[0].transpose(1, 2, 0))


def stack_of(batch: object, name: str, channels_first: bool | None = None) -> Array:
    """A view of a batch. Unless told, a tensor has its channels second and an array last."""
    values = as_array(batch, name)
    if values.ndim != 4 or 0 in values.shape[1:]:
        raise InputError(f"{name} has the shape {list(values.shape)}, not a batch of images.")
    is_first = is_tensor(batch) if channels_first is None else channels_first
    values = values if is_first else values.transpose(0, 3, 1, 2)
    if values.shape[1] > USUAL_CHANNELS >= values.shape[3 if is_first else 2]:
        raise InputError(
            f"{name} seems to have its channels {'last' if is_first else 'first'}.",
            "A NumPy image is height x width x channels, and a tensor channels x height x width.",
        )
    return values


def refuse_ambiguous(given: object, name: str) -> None:
    """Three axes are one image, unless it would have an unusual number of channels."""
    shape = tuple(getattr(given, "shape", ()))
    if len(shape) == 3 and min(shape[0], shape[2]) not in (0, 1, 3, 4):
        raise InputError(
            f"{name}, of shape {list(shape)}, may be a batch of grey images, or one image with"
            " several channels.",
            "For a batch, add a channel axis. For one image, put it in a list.",
        )


def range_of(values: Array, stated: float | None, name: str) -> float:
    """The stated range, or else the type's."""
    found = stated or RANGES.get(values.dtype)
    if found is None:
        raise InputError(
            f"{name} holds {values.dtype}, whose range cannot be known.",
            f"Give the data range. For values from 0 to 1, give {option_flag('data_range', 1)}.",
        )
    return found


def portions(items: Sequence[object] | Array, size: int, most: int) -> list[slice]:
    """Runs of up to ``most`` images that take about ``size`` bytes when decoded."""
    if not isinstance(items, list):
        sizes = np.full(len(items), _decoded_bytes(items[0]))
    else:
        sizes = np.fromiter(map(_decoded_bytes, items), np.int64, len(items))
    return blocks(offsets_of(np.maximum(sizes, size // most)), size)


def _decoded_bytes(item: object) -> int:
    if not isinstance(item, str):
        return int(getattr(item, "nbytes", 0))
    try:
        if ending_of(item) == ".npy":
            return os.path.getsize(item)
        return 3 * int(sizes_of([item]).prod())
    except (OSError, ValueError):  # reading it will say what is wrong
        return 1 << 30
