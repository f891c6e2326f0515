"""Pillow's decoder, for interlaced files and for pixel data that is not just as the header says."""

import zlib

import numpy as np
from PIL import Image

from snellen.core.arrays import Array
from snellen.formats.images.decoded import too_short
from snellen.formats.images.png.chunks import RGB, Header

# By the bits in a pixel: Pillow's mode, and the raw mode that keeps the bits.
MODES = {
    1: ("P", "P;1"),
    2: ("P", "P;2"),
    4: ("P", "P;4"),
    8: ("L", "L"),
    16: ("I;16", "I;16"),
    24: ("RGB", "RGB"),
    32: ("RGBA", "RGBA"),
}
MOST_SPARE_BYTES = 1 << 20


def pixel_bytes_by_pillow(header: Header, stream: bytes) -> Array:
    """Height x width x the bytes of a pixel, in the file's order."""
    _verify_stream(header, stream)
    if header.pixel_bits in MODES:
        return _decoded(header, stream, *MODES[header.pixel_bits])
    # Pillow keeps one byte of each 16-bit sample, so it decodes the high bytes, then the low.
    mode = "RGB" if header.colour_type == RGB else "RGBA"
    halves = [_decoded(header, stream, mode, f"{mode};16{order}") for order in "BL"]
    return np.stack(halves, axis=3).reshape(header.height, header.width, -1)


def _decoded(header: Header, stream: bytes, mode: str, raw_mode: str) -> Array:
    size = header.width, header.height
    image = Image.frombytes(mode, size, stream, "zip", raw_mode, header.is_interlaced)
    pixels = np.frombuffer(bytearray(image.tobytes()), np.uint8)
    return pixels.reshape(header.height, header.width, -1)


def _verify_stream(header: Header, stream: bytes) -> None:
    """A little data past the last row is allowed, as libpng allows it."""
    wanted = header.inflated_length
    inflater = zlib.decompressobj()
    length = len(inflater.decompress(stream, wanted + MOST_SPARE_BYTES))
    if length < wanted:
        raise too_short(wanted)
    if not inflater.eof:
        raise ValueError("its pixel data does not end where it should.")
