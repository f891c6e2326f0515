"""Images' sizes, from their headers alone."""

import os
import struct
import zlib
from typing import BinaryIO

import numpy as np

from snellen.core.arrays import Floats
from snellen.core.errors import InputError
from snellen.formats.images.orientation import SIDEWAYS, exif_orientation
from snellen.formats.images.png.chunks import PNG_START

LONGEST_EXIF = 1 << 16


def sizes_of(paths: list[str]) -> Floats:
    """The width and height as displayed, so after any EXIF rotation."""
    from snellen.formats.images.maps import faults_named

    sizes = np.empty((len(paths), 2))
    for row, path in enumerate(paths):
        with faults_named(path):
            sizes[row] = _displayed_size(path)
    return sizes


def _displayed_size(path: str) -> tuple[int, int]:
    import imagesize

    from snellen.formats.images.decoding import TIFF_STARTS, not_an_image

    with open(path, "rb") as file:
        start = file.read(132)
        if start.startswith(TIFF_STARTS):
            from snellen.formats.images.tiff import tiff_size

            width, height, orientation = tiff_size(file)
        elif start.startswith(PNG_START):
            width, height = struct.unpack_from(">II", start, 16)
            orientation = exif_orientation(_png_exif(file))
        elif start[8:12] == b"WEBP":
            width, height = imagesize.get(path, exif_rotation=False)
            orientation = exif_orientation(_webp_exif(file))
        else:
            width, height = imagesize.get(path, exif_rotation=True)
            orientation = 1
    if min(width, height) <= 0:
        fault = not_an_image(start, path)
        if isinstance(fault, InputError):
            raise fault
        raise InputError(f"{path}: no size can be read from its header.", "Is it damaged?")
    return (height, width) if orientation in SIDEWAYS else (width, height)


def _png_exif(file: BinaryIO) -> bytes:
    """The chunk stands before the pixel data, or after it and so near the file's end."""
    file.seek(len(PNG_START))
    while True:
        head = file.read(8)
        length, kind = int.from_bytes(head[:4]), head[4:]
        if kind == b"eXIf":
            return file.read(min(length, LONGEST_EXIF))
        if len(head) < 8 or kind == b"IDAT":
            break
        file.seek(length + 4, os.SEEK_CUR)
    file.seek(max(file.seek(0, os.SEEK_END) - LONGEST_EXIF, 0))
    tail = file.read()
    start = tail.rfind(b"eXIf")
    if start < 4:
        return b""
    end = start + 4 + int.from_bytes(tail[start - 4 : start])
    is_chunk = zlib.crc32(tail[start:end]) == int.from_bytes(tail[end : end + 4])
    return tail[start + 4 : end] if is_chunk else b""


def _webp_exif(file: BinaryIO) -> bytes:
    file.seek(12)  # past the RIFF header
    while True:
        head = file.read(8)
        length = int.from_bytes(head[4:], "little")
        if len(head) < 8:
            return b""
        if head[:4] == b"EXIF":
            return file.read(min(length, LONGEST_EXIF))
        file.seek(length + length % 2, os.SEEK_CUR)
