"""Choose an image file's decoder by its content. Damage is a ValueError or an OSError."""

import io
import os
from typing import TYPE_CHECKING

import numpy as np

from snellen.core.errors import InputError
from snellen.formats.folders import ending_of
from snellen.formats.images.decoded import MOST_PIXELS, Decoded, limit_pixels
from snellen.formats.images.orientation import exif_orientation
from snellen.formats.images.png.chunks import PNG_START
from snellen.formats.images.png.decoding import decode_png
from snellen.formats.unsupported import unsupported

if TYPE_CHECKING:
    from PIL.Image import Image

TIFF_STARTS = (b"II*\0", b"MM\0*", b"II+\0", b"MM\0+")
IMAGE_FORMATS = "PNG, JPEG, BMP, GIF, TIFF and WebP"
ALL_FORMATS = f"{IMAGE_FORMATS} images, .npy arrays, and NIfTI, NRRD and MetaImage volumes"
READ_ENDINGS = frozenset({".bmp", ".gif", ".jpeg", ".jpg", ".png", ".tif", ".tiff", ".webp"})
# Where other formats have their mark, for files whose extension hides them.
OTHER_MARKS = [
    (0, b"\x89HDF", "an HDF5 file"),
    (0, b"MATLAB", "a MATLAB file"),
    (0, b"%PDF", "a PDF document"),
    (0, b"PK\3\4", "a zip archive"),
    (0, b"v/1\1", "an OpenEXR image"),
    (0, b"\xff\x0a", "a JPEG XL image"),
    (0, b"version https://git-lfs", "a Git LFS pointer"),
    (4, b"JXL ", "a JPEG XL image"),
    (4, b"ftyphei", "a HEIC image"),
    (128, b"DICM", "a DICOM file"),
]
LOSSY = {"JPEG": "a JPEG", "MPO": "a JPEG", "AVIF": "an AVIF"}
# Pillow recognises these, but decodes them only through another program or a plug-in.
NOT_DECODED = ("BUFR", "EPS", "GRIB", "HDF5", "MPEG", "WMF")
PLAIN_MODES = ("1", "L", "LA", "P", "RGB", "RGBA", "F")


def decode_image(content: bytes, name: str, as_runs: bool = False) -> Decoded:
    """The stored samples of an image file, whose path is ``name``. A PNG may come ``as_runs``."""
    if content.startswith(PNG_START):
        return decode_png(content, name, as_runs)
    if content.startswith(TIFF_STARTS):
        from snellen.formats.images.tiff import decode_tiff

        return decode_tiff(content, name)
    image = _opened(content, name)
    return _from_pillow(image)._replace(lossy=_lossy(image.format, content))


def decode_pillow(image: "Image") -> Decoded:
    """The samples of an image that the caller has opened with Pillow."""
    content = b""
    path = getattr(image, "filename", "")
    if image.format in ("WEBP", "JPEG2000") and os.path.isfile(path):
        with open(path, "rb") as file:
            content = file.read()
    lossy = _lossy(image.format, content)
    if image.info.get("compression") in ("jpeg", "tiff_jpeg"):
        lossy = "a JPEG-compressed TIFF"
    return _from_pillow(image)._replace(lossy=lossy)


def not_an_image(start: bytes, name: str) -> Exception:
    """The error for a file that no decoder knows, given its first bytes."""
    for place, mark, kind in OTHER_MARKS:
        if start.startswith(mark, place):
            return unsupported(name, ALL_FORMATS, kind)
    if ending_of(name) not in READ_ENDINGS:
        return unsupported(name, ALL_FORMATS)
    return ValueError("it is not an image.")


def _opened(content: bytes, name: str) -> "Image":
    from PIL import Image, UnidentifiedImageError

    try:
        image = Image.open(io.BytesIO(content))
    except UnidentifiedImageError:
        raise not_an_image(content, name) from None
    except Image.DecompressionBombError:
        raise InputError(f"{name} has more pixels than the limit of {MOST_PIXELS:,}.") from None
    if image.format in NOT_DECODED:
        raise not_an_image(content, name)
    if image.format == "PPM" and image.mode != "1" and image.tile[0][0] == "ppm":
        kind = "a PGM or PPM image of an unusual depth"  # which Pillow would rescale
        raise unsupported(name, ALL_FORMATS, kind)
    limit_pixels(image.width * image.height, name)
    if getattr(image, "n_frames", 1) > 1 and image.format != "MPO":  # a JPEG with its preview
        raise InputError(f"{name} has several pages.", "Save each frame as a file of its own.")
    return image


def _from_pillow(image: "Image") -> Decoded:
    image.load()
    orientation = exif_orientation(image.info.get("exif", b""))
    if image.mode not in PLAIN_MODES and not image.mode.startswith("I"):
        image = image.convert("RGBA" if image.has_transparency_data else "RGB")
    values = np.asarray(image)
    if image.mode == "1":  # Pillow's true bytes are 255
        return Decoded(values.view(np.uint8) != 0, bits=1, orientation=orientation)
    values = values.astype(values.dtype.newbyteorder("="), copy=False)
    decoded = Decoded(values, has_alpha=image.mode in ("LA", "RGBA"), orientation=orientation)
    transparency = image.info.get("transparency")
    if image.mode == "P":
        colours = np.array(image.getpalette("RGBA") or [], np.uint8).reshape(-1, 4)
        if isinstance(transparency, bytes):
            colours[: len(transparency), 3] = list(transparency[: len(colours)])
        elif transparency is not None:
            colours[transparency : transparency + 1, 3] = 0
        if not len(colours):  # indexes that were never given colours
            return decoded
        return decoded._replace(palette=colours[:, :3], palette_alpha=colours[:, 3])
    if transparency is None:
        return decoded
    return decoded._replace(transparent=tuple(np.atleast_1d(transparency).tolist()))


def _lossy(pillow_format: str | None, content: bytes) -> str:
    if pillow_format == "WEBP" and _has_lossy_webp_chunk(content):
        return "a lossy WebP"
    if pillow_format == "JPEG2000" and _has_irreversible_wavelet(content):
        return "a lossy JPEG 2000"
    return LOSSY.get(pillow_format or "", "")


def _has_lossy_webp_chunk(content: bytes) -> bool:
    start = 12  # past the RIFF header
    while start < len(content):
        kind = content[start : start + 4]
        if kind == b"VP8 ":
            return True
        length = int.from_bytes(content[start + 4 : start + 8], "little")
        if kind == b"ANMF":  # a frame's own chunks follow its 16 bytes of placement
            length = 16
        start += 8 + length + length % 2
    return False


def _has_irreversible_wavelet(content: bytes) -> bool:
    """The wavelet is named 13 bytes into the code stream's COD segment."""
    stream = content.find(b"\xff\x4f\xff\x51")
    segment = content.find(b"\xff\x52\x00", max(stream, 0))
    return segment >= 0 and content[segment + 13 : segment + 14] == b"\0"
