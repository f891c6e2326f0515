"""Take a decoded image as labels, as ids or as colours, and write PNGs."""

from collections.abc import Callable

import numpy as np

from snellen.core.arrays import Array
from snellen.core.errors import InputError
from snellen.formats.images.colours_kernel import joined_colours
from snellen.formats.images.decoded import MOST_PIXELS as MOST_PIXELS
from snellen.formats.images.decoded import Decoded

Decoder = Callable[[Decoded, str], Array]  # of an image and its name
ID_WEIGHTS = np.array([1, 256, 65536], np.int32)


def stored_values(image: Decoded, name: str) -> tuple[Array, bool]:
    """Grey values, a palette's indexes or RGB, without alpha; and whether they are RGB."""
    values = image.values
    if image.may_be_volume:
        return np.moveaxis(values, -1, 0), False
    if image.bits == 1:
        return values.astype(bool, copy=False), False
    if values.ndim == 2 or (image.is_volume and not image.has_bands):
        return values, False
    bands = values[..., :-1] if image.has_alpha else values
    grey = bands[..., 0]
    if all(np.array_equal(grey, bands[..., band]) for band in range(1, bands.shape[-1])):
        if image.has_alpha and not np.ptp(grey) and np.ptp(values[..., -1]):
            cause = f"{name} has its mask in the alpha channel."
            raise InputError(cause, "Save the alpha channel as a grey PNG.")
        return np.ascontiguousarray(grey), False
    if bands.shape[-1] != 3 or image.is_volume:
        cause = (
            f"{name} has {values.shape[-1]} bands that differ, but a label map has one value for"
            " each pixel."
        )
        raise InputError(cause, "Save the labels in one band, or the array as .npy.")
    return bands, True


def labels_of(image: Decoded, name: str) -> Array:
    """Grey values, or a palette's indexes."""
    require_lossless(image.lossy, name)
    values, is_colour = stored_values(image, name)
    if is_colour:
        cause = f"{name} is an RGB picture, not a map of labels."
        advice = "Save each pixel's label as a grey PNG. For COCO panoptic, give the JSON files."
        raise InputError(cause, advice)
    return values


def ids_of(image: Decoded, name: str) -> Array:
    """R + 256 G + 65536 B, or grey values as they are."""
    require_lossless(image.lossy, name)
    if image.palette is not None:
        palette_ids: Array = _whole_palette(image)[:, :3] @ ID_WEIGHTS
        return palette_ids[image.values]
    values = image.values
    if values.ndim != 3 or image.is_volume or values.shape[2] < 3:
        return stored_values(image, name)[0]
    if values.dtype != np.uint8:
        raise InputError(
            f"{name} is RGB of more than 8 bits.", "Save it with 8 bits in each channel."
        )
    return joined_colours(values, 0, 16)


def require_lossless(lossy: str, name: str) -> None:
    """Refuse labels whose compression has changed them."""
    if lossy:
        cause = f"{name} is {lossy}, whose compression changes labels."
        raise InputError(cause, "Save the original labels as PNG.")


def colours_of(image: Decoded, name: str) -> Array:
    """Height x width, or x bands, at the file's own depth. Alpha must be opaque, and is dropped."""
    values, has_alpha = bands_of(image, name)
    if has_alpha:
        values = without_alpha(values, white_of(values), name)
    return values[:, :, 0] if values.shape[2] == 1 else values


def bands_of(image: Decoded, name: str) -> tuple[Array, bool]:
    """Height x width x bands, with black at 0; and whether the last band is alpha."""
    if image.is_volume:
        raise InputError(f"{name} has several pages.", "Save each as a file of its own.")
    if image.palette is not None:
        return _palette_colours(image)
    values = np.atleast_3d(image.values)
    is_clear = None
    if image.transparent is not None and not image.has_alpha:
        is_clear = (values == image.transparent).all(axis=2, keepdims=True)
    if image.bits:
        values = values.astype(np.uint8) * np.uint8(255 // (2**image.bits - 1))
    if image.white_is_zero and values.dtype.kind == "u" and not image.has_alpha:
        values = ~values
    if is_clear is not None and is_clear.any():
        alpha = np.where(is_clear, 0, white_of(values)).astype(values.dtype)
        return np.concatenate([values, alpha], axis=2), True
    return values, image.has_alpha


def white_of(values: Array) -> float:
    """The value of opaque alpha in a file."""
    return np.iinfo(values.dtype).max if values.dtype.kind in "iu" else 1


def without_alpha(pixels: Array, white: float, name: str) -> Array:
    """Without the last of the channels, which are on the last axis. It must be opaque."""
    if (pixels[..., -1] != white).any():
        cause = f"{name} has an alpha channel that is not opaque."
        raise InputError(cause, "Put it on a background, or leave that channel out.")
    return pixels[..., :-1]


def write_png(path: str, pixels: Array) -> None:
    """Bytes as grey or RGB, and any other integers as the colours R + 256 G + 65536 B."""
    from PIL import Image

    if pixels.dtype != np.uint8:
        pixels = np.ascontiguousarray(pixels, "<u4")[:, :, None].view(np.uint8)[:, :, :3]
    Image.fromarray(pixels).save(path, "PNG")


def _whole_palette(image: Decoded) -> Array:
    """RGBA for every possible index. Those past the palette's end are black."""
    assert image.palette is not None
    colours = np.zeros((max(len(image.palette), 256**image.values.itemsize), 4), np.uint8)
    colours[: len(image.palette), :3] = image.palette
    colours[:, 3] = 255
    if image.palette_alpha is not None:
        alpha = image.palette_alpha[: len(colours)]
        colours[: len(alpha), 3] = alpha
    return colours


def _palette_colours(image: Decoded) -> tuple[Array, bool]:
    """One band if every colour in use is grey."""
    colours = _whole_palette(image)
    indexes = image.values[:, :, 0] if image.values.ndim == 3 else image.values
    used = colours[np.bincount(indexes.ravel(), minlength=len(colours)) > 0]
    bands = [0] if (used[:, 1:3] == used[:, :1]).all() else [0, 1, 2]
    has_alpha = bool((used[:, 3] != 255).any())
    if has_alpha:
        bands.append(3)
    return colours[:, bands].take(indexes, axis=0), has_alpha
