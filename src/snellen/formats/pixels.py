"""Read label maps and masks from images, arrays and volumes."""

import importlib.util
import io
import struct
import threading
import zlib
from typing import Any, NamedTuple

import numpy as np

from snellen.core.arrays import Array, Floats, as_array, is_tensor
from snellen.core.errors import InputError
from snellen.formats.folders import IMAGE_ENDINGS, ending_of
from snellen.formats.source import unreadable

MAP_ENDINGS = IMAGE_ENDINGS | {".npy"}
VOLUME_ENDINGS = frozenset({".nii", ".nii.gz", ".nrrd", ".nhdr"})
MOST_PIXELS = 170_000_000  # in one PNG; Pillow has about the same limit for other images
PNG_START = b"\x89PNG\r\n\x1a\n\0\0\0\rIHDR"
GREY = 0  # PNG's colour type
HAS_WUFFS = importlib.util.find_spec("pywuffs") is not None
_decoders = threading.local()


class Picture(NamedTuple):
    """Values, with what messages call them and what their header says."""

    name: str
    values: Any  # an array, or a tensor that is not on the CPU
    spacing: tuple[float, ...] | None = None
    directions: Floats | None = None  # each axis's, then the origin: right, anterior, superior


def picture_of(source: Any, name: str, *, by_colour: bool = False) -> Picture:
    """Read a path, or take an array. ``by_colour`` gives R + 256 G + 65536 B, below any alpha."""
    if not isinstance(source, str):
        on_device = is_tensor(source) and source.device.type != "cpu"
        return Picture(name, source.detach() if on_device else as_array(source, name))
    try:
        if (ending := ending_of(source)) in VOLUME_ENDINGS:
            from snellen.formats.volumes import read_volume

            return Picture(source, *read_volume(source))
        with open(source, "rb") as file:
            if ending == ".npy":
                values = np.lib.format.read_array(file, allow_pickle=False)
                return Picture(source, as_array(values, source))
            return Picture(source, _decoded(file.read(), source, by_colour))
    except (FileNotFoundError, IsADirectoryError, PermissionError) as error:
        raise unreadable(source, error) from None
    except InputError:
        raise
    except (OSError, ValueError, EOFError, SyntaxError, struct.error, zlib.error) as error:
        raise InputError(f"{source} cannot be read: {error}", "Is it damaged or cut off?") from None


def whole_labels(picture: Picture) -> Any:
    """The values as integers, which they must equal."""
    values = picture.values
    if not has_floats(values):
        return values
    if not is_whole(values):
        cause = f"{picture.name} has values that are not integers."
        raise InputError(
            cause, "Give labels: threshold scores, and resize only by nearest neighbour."
        )
    return values.long() if is_tensor(values) else values.astype(np.int64)


def has_floats(values: Any) -> bool:
    """For an array or a tensor."""
    return bool(values.is_floating_point() if is_tensor(values) else values.dtype.kind == "f")


def is_whole(values: Any) -> bool:
    """Whether floats are all finite whole numbers."""
    return bool((values == values.round()).all()) and float(abs(values).max()) < 2**53


def require_alike(truth: Picture, predicted: Picture, axes: tuple[int, ...]) -> None:
    """Maps must have one size, and one of the given numbers of axes."""
    shapes = [" x ".join(map(str, side.values.shape)) for side in (truth, predicted)]
    if shapes[0] != shapes[1]:
        cause = f"{predicted.name} has the size {shapes[1]}, but {truth.name} has {shapes[0]}."
        raise InputError(cause, "Nothing is resized: bring the prediction to the truth's size.")
    if truth.values.ndim not in axes or 0 in truth.values.shape:
        wanted = " or ".join(map(str, axes))
        cause = f"{truth.name} has the shape [{shapes[0]}], not {wanted} axes of pixels."
        raise InputError(cause, "Give a label for each pixel. For volumes, use the task overlap.")


def _decoded(content: bytes, name: str, by_colour: bool) -> Array:
    if content.startswith(b"\xff\xd8"):
        raise InputError(f"{name} is a JPEG, whose compression changes labels.", "Save it as PNG.")
    if content.startswith(PNG_START):
        width, height, bits, kind = struct.unpack_from(">IIBB", content, len(PNG_START))
        if width * height > MOST_PIXELS:
            raise InputError(f"{name} has more pixels than the limit of {MOST_PIXELS:,}.")
        if HAS_WUFFS and bits == 8 and kind == GREY:
            return _png(content, "Y").reshape(height, width)
        if HAS_WUFFS and by_colour and bits <= 8 and kind != GREY:
            return _png(content, "RGBA_NONPREMUL").reshape(height, -1).view("<i4")
        if bits == 16 and kind != GREY:
            cause = f"{name} is 16-bit RGB or has 16-bit alpha."
            raise InputError(cause, "Save it with one channel.")
        if bits in (2, 4) and kind == GREY:  # Pillow stretches these to 255
            return np.asarray(_any_image(content, name, by_colour) >> (8 - bits))
    return _any_image(content, name, by_colour)


def _png(content: bytes, layout: str) -> Array:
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


def _any_image(content: bytes, name: str, by_colour: bool) -> Array:
    from PIL import Image, UnidentifiedImageError

    try:
        image = Image.open(io.BytesIO(content))
    except (UnidentifiedImageError, Image.DecompressionBombError):
        raise ValueError("it is not an image, or is too large.") from None
    if getattr(image, "n_frames", 1) > 1:
        raise InputError(f"{name} has several pages.", "Save a volume as NIfTI, NRRD or .npy.")
    pixels = np.asarray(image.convert("RGBA") if by_colour and image.mode in ("P", "LA") else image)
    if pixels.ndim == 2:
        return pixels.view(np.uint8).astype(bool) if image.mode == "1" else pixels
    if by_colour:
        return np.asarray(pixels[:, :, :3] @ np.array([1, 256, 65536], np.int32))
    colours = pixels[:, :, : 1 if pixels.shape[2] == 2 else 3]
    if (colours != colours[:, :, :1]).any():
        cause = f"{name} is an RGB picture, not a map of labels."
        advice = "Save the labels as a grey or palette PNG. For COCO panoptic, give the JSON files."
        raise InputError(cause, advice)
    if pixels.shape[2] in (2, 4) and not np.ptp(colours) and np.ptp(pixels[:, :, -1]):
        raise InputError(f"{name} has its mask in the alpha channel.", "Save that as a grey PNG.")
    return pixels[:, :, 0]


def write_png(path: str, pixels: Array) -> None:
    """Bytes as grey, and any other integers as the colours R + 256 G + 65536 B."""
    from PIL import Image

    if pixels.dtype != np.uint8:
        pixels = np.ascontiguousarray(pixels, "<u4")[:, :, None].view(np.uint8)[:, :, :3]
    Image.fromarray(pixels).save(path, "PNG")
