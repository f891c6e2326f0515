"""Decode an image file as labels, as ids or as colours. Faults are ValueErrors or OSErrors."""

import importlib.util
import io
import struct
import threading
from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np

from snellen.core.arrays import Array
from snellen.core.errors import InputError

Decoder = Callable[[bytes, str], Array]  # of a file's content and its name

MOST_PIXELS = 170_000_000  # in one image
PNG_START = b"\x89PNG\r\n\x1a\n\0\0\0\rIHDR"
TIFF_STARTS = (b"II*\0", b"MM\0*", b"II+\0", b"MM\0+")
GREY, RGB = 0, 2  # PNG's colour types
HAS_WUFFS = importlib.util.find_spec("pywuffs") is not None
_decoders = threading.local()


class Header(NamedTuple):
    """What a PNG says of itself. Other files have 0 bits."""

    width: int = 0
    height: int = 0
    bits: int = 0
    kind: int = -1


def labels_of(content: bytes, name: str) -> Array:
    """Grey values, or a palette's indexes."""
    pixels = _map(content, name, by_colour=False)
    if pixels.ndim == 2:
        return pixels
    colours = pixels[:, :, : 1 if pixels.shape[2] == 2 else 3]
    if (colours != colours[:, :, :1]).any():
        cause = f"{name} is an RGB picture, not a map of labels."
        advice = "Save the labels as a grey or palette PNG. For COCO panoptic, give the JSON files."
        raise InputError(cause, advice)
    if pixels.shape[2] in (2, 4) and not np.ptp(colours) and np.ptp(pixels[:, :, -1]):
        raise InputError(f"{name} has its mask in the alpha channel.", "Save that as a grey PNG.")
    return pixels[:, :, 0]


def ids_of(content: bytes, name: str) -> Array:
    """R + 256 G + 65536 B, below any alpha."""
    png = _header(content, name)
    if HAS_WUFFS and 0 < png.bits <= 8 and png.kind != GREY:
        return _wuffs(content, "RGBA_NONPREMUL").reshape(png.height, -1).view("<i4")
    pixels = _map(content, name, by_colour=True)
    return pixels if pixels.ndim == 2 else pixels[:, :, :3] @ np.array([1, 256, 65536], np.int32)


def colours_of(content: bytes, name: str) -> Array:
    """Height x width, or x 3, at the file's own depth. Alpha must be opaque, and is dropped."""
    png = _header(content, name)
    is_plain = png.bits == 8 and content.find(b"tRNS", 0, content.find(b"IDAT")) < 0
    if HAS_WUFFS and is_plain and png.kind in (GREY, RGB):
        pixels = _wuffs(content, "RGB" if png.kind else "Y").reshape(png.height, png.width, -1)
    elif png.bits == 16 and png.kind != GREY:  # Pillow would narrow these to 8 bits
        pixels = _deep_png(content)[:, :, : 3 if png.kind == RGB else 4]
    elif content.startswith(TIFF_STARTS) and (deep := _deep_tiff(content, name)) is not None:
        pixels = deep
    else:
        pixels = _pillow_colours(_opened(content, name))
    return _opaque(pixels, name)


def colours_in(image: Any, name: str) -> Array:
    """The same, of an image that Pillow has opened."""
    return _opaque(_pillow_colours(image), name)


def _opaque(pixels: Array, name: str) -> Array:
    if pixels.shape[2] in (2, 4):
        pixels = without_alpha(
            pixels, 1 if pixels.dtype.kind == "f" else np.iinfo(pixels.dtype).max, name
        )
    return pixels[:, :, 0] if pixels.shape[2] == 1 else pixels


def without_alpha(pixels: Array, white: float, name: str) -> Array:
    """Less the last of the channels, which are on the last axis. It must be opaque."""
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


def _header(content: bytes, name: str) -> Header:
    if not content.startswith(PNG_START):
        return Header()
    png = Header(*struct.unpack_from(">IIBB", content, len(PNG_START)))
    _limit(png.width * png.height, name)
    return png


def _limit(pixels: int, name: str) -> None:
    if pixels > MOST_PIXELS:
        raise InputError(f"{name} has more pixels than the limit of {MOST_PIXELS:,}.")


def _map(content: bytes, name: str, by_colour: bool) -> Array:
    if content.startswith(b"\xff\xd8"):
        raise InputError(f"{name} is a JPEG, whose compression changes labels.", "Save it as PNG.")
    png = _header(content, name)
    if HAS_WUFFS and png.bits == 8 and png.kind == GREY:
        return _wuffs(content, "Y").reshape(png.height, png.width)
    if png.bits == 16 and png.kind != GREY:
        raise InputError(f"{name} is 16-bit RGB or has 16-bit alpha.", "Save it with one channel.")
    image = _opened(content, name)
    pixels = np.asarray(image.convert("RGBA") if by_colour and image.mode in ("P", "LA") else image)
    if png.bits in (2, 4) and png.kind == GREY:  # Pillow stretches these to 255
        return np.asarray(pixels >> (8 - png.bits))
    return pixels.view(np.uint8).astype(bool) if image.mode == "1" else pixels


def _wuffs(content: bytes, layout: str) -> Array:
    """Wuffs gives colours or grey, never a palette's indexes."""
    if not hasattr(_decoders, layout):
        from pywuffs import PixelBlend, PixelFormat, aux

        # Once glibc has freed a block this large, it reuses smaller ones and does not map fresh
        # pages for each picture, which takes twice as long as the decoding.
        np.empty(30 << 20, np.uint8)
        config = aux.ImageDecoderConfig()
        config.pixel_format, config.pixel_blend = getattr(PixelFormat, layout), PixelBlend.SRC
        setattr(_decoders, layout, aux.ImageDecoder(config))
    result = getattr(_decoders, layout).decode(content)
    if result.error_message:
        delattr(_decoders, layout)
        raise ValueError(result.error_message)
    return np.asarray(result.pixbuf)


def _opened(content: bytes, name: str) -> Any:
    from PIL import Image, UnidentifiedImageError

    try:
        image = Image.open(io.BytesIO(content))
    except UnidentifiedImageError:
        raise ValueError("it is not an image.") from None
    except Image.DecompressionBombError:
        raise ValueError(f"it has more pixels than the limit of {MOST_PIXELS:,}.") from None
    _limit(image.width * image.height, name)
    if getattr(image, "n_frames", 1) > 1 and image.format != "MPO":  # a JPEG with its preview
        raise InputError(f"{name} has several pages.", "Save a volume as NIfTI, NRRD or .npy.")
    return image


def _pillow_colours(image: Any) -> Array:
    if image.mode.startswith(("I", "F")):
        pixels = np.asarray(image)
        return pixels.astype(pixels.dtype.newbyteorder("="), copy=False)[:, :, None]
    mode = ("L" if image.mode in ("1", "L", "LA") else "RGB") + "A" * image.has_transparency_data
    pixels = np.atleast_3d(image if image.mode == mode else image.convert(mode))
    is_grey = image.mode in ("P", "PA") and (pixels[:, :, 1:3] == pixels[:, :, :1]).all()
    return pixels[:, :, 2:] if is_grey else pixels


def _deep_png(content: bytes) -> Array:
    import pyspng

    try:
        return np.asarray(pyspng.load(content))
    except RuntimeError as error:
        raise ValueError(error) from None


def _deep_tiff(content: bytes, name: str) -> Array | None:
    """Colour of more than 8 bits, which Pillow would narrow or refuse."""
    import tifffile

    with tifffile.TiffFile(io.BytesIO(content)) as file:
        if len(file.pages) != 1:
            return None
        page = file.pages.first
        if page.bitspersample <= 8 or page.samplesperpixel == 1:
            return None
        _limit(page.imagewidth * page.imagelength * -(-page.samplesperpixel // 4), name)
        return np.moveaxis(page.asarray(), page.axes.index("S"), -1)
