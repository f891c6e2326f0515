"""PNG files. The chunks' checksums are verified here, and Pillow decodes the rows.

``Image.open`` is not used: it skips the checksums of the pixel data, narrows 16-bit colour to
8 bits, and fills missing rows with black.
"""

import functools
import struct
import zlib
from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from snellen.core.arrays import Array
from snellen.core.errors import InputError
from snellen.formats.images.decoded import MOST_INFLATION, Decoded, limit_pixels, too_short
from snellen.formats.images.orientation import exif_orientation

PNG_START = b"\x89PNG\r\n\x1a\n"
GREY, RGB, PALETTE, GREY_ALPHA, RGBA = 0, 2, 3, 4, 6  # the colour types
BANDS = {GREY: 1, RGB: 3, PALETTE: 1, GREY_ALPHA: 2, RGBA: 4}
DEPTHS = {GREY: (1, 2, 4, 8, 16), PALETTE: (1, 2, 4, 8)}  # the others have 8 or 16 bits
# By the bits in a pixel: Pillow's mode, its size in bytes, and the raw mode that keeps the bits.
LAYOUTS = {
    1: ("P", 1, "P;1"),
    2: ("P", 1, "P;2"),
    4: ("P", 1, "P;4"),
    8: ("L", 1, "L"),
    16: ("I;16", 2, "I;16"),
    24: ("RGBX", 4, "RGB"),
    32: ("RGBA", 4, "RGBA"),
}
# The first column and row of each interlaced pass, and its steps across and down.
ADAM7_PASSES = [
    (0, 0, 8, 8),
    (4, 0, 8, 8),
    (0, 4, 4, 8),
    (2, 0, 4, 4),
    (0, 2, 2, 4),
    (1, 0, 2, 2),
    (0, 1, 1, 2),
]
UNWRITTEN = 0xA5  # marks rows before they are decoded
MOST_SPARE_BYTES = 1 << 20


class Header(NamedTuple):
    """The IHDR chunk."""

    width: int
    height: int
    bits: int
    colour_type: int
    compression: int
    filtering: int
    interlacing: int

    @property
    def pixel_bits(self) -> int:
        return self.bits * BANDS[self.colour_type]

    @property
    def inflated_length(self) -> int:
        """The bytes in all rows, each with its filter's byte."""
        length = 0
        for left, top, across, down in ADAM7_PASSES if self.interlacing else [(0, 0, 1, 1)]:
            columns = len(range(left, self.width, across))
            if columns:
                rows = len(range(top, self.height, down))
                length += rows * (1 + (columns * self.pixel_bits + 7) // 8)
        return length


def decode_png(content: bytes, name: str) -> Decoded:
    """The samples at their own depth."""
    chunks: dict[bytes, memoryview] = {}
    pieces = []
    for kind, data in _verified_chunks(content):
        if kind == b"IDAT":
            pieces.append(data)
        else:
            chunks.setdefault(kind, data)
    header = _header(chunks)
    limit_pixels(header.width * header.height, name)
    if b"fdAT" in chunks:
        raise InputError(f"{name} has several pages.", "Save each frame as a file of its own.")
    stream = b"".join(pieces)
    if header.inflated_length > MOST_INFLATION * len(stream):
        raise too_short(header.inflated_length)

    values, padded = _samples(header, stream)
    decoded = Decoded(
        values,
        has_alpha=header.colour_type in (GREY_ALPHA, RGBA),
        orientation=exif_orientation(bytes(chunks.get(b"eXIf", b""))),
        padded=padded,
    )
    transparency = chunks.get(b"tRNS")
    if header.colour_type == PALETTE:
        palette = np.frombuffer(bytes(chunks[b"PLTE"]), np.uint8).reshape(-1, 3)
        alpha = None if transparency is None else np.frombuffer(bytes(transparency), np.uint8)
        return decoded._replace(palette=palette, palette_alpha=alpha)
    if transparency is not None and len(transparency) == 2 * BANDS[header.colour_type]:
        transparent = tuple(np.frombuffer(transparency, ">u2").tolist())
        decoded = decoded._replace(transparent=transparent)
    return decoded._replace(bits=header.bits) if header.bits < 8 else decoded


def _verified_chunks(content: bytes) -> Iterator[tuple[bytes, memoryview]]:
    view = memoryview(content)
    start = len(PNG_START)
    while start < len(content):
        length = int.from_bytes(view[start : start + 4])
        end = start + 8 + length
        if end + 4 > len(content):
            raise ValueError("it ends within a chunk.")
        if zlib.crc32(view[start + 4 : end]) != int.from_bytes(view[end : end + 4]):
            raise ValueError(f"the checksum of the chunk at byte {start:,} is wrong.")
        kind = content[start + 4 : start + 8]
        if kind == b"IEND":
            return
        yield kind, view[start + 8 : end]
        start = end + 4


def _header(chunks: dict[bytes, memoryview]) -> Header:
    if len(chunks.get(b"IHDR", b"")) != 13:
        raise ValueError("it has no header.")
    header = Header(*struct.unpack(">IIBBBBB", chunks[b"IHDR"]))
    is_valid = (
        header.colour_type in BANDS
        and header.bits in DEPTHS.get(header.colour_type, (8, 16))
        and min(header.width, header.height) > 0
        and (header.compression, header.filtering) == (0, 0)
        and header.interlacing in (0, 1)
    )
    if not is_valid:
        raise ValueError("its header is invalid.")
    if header.colour_type == PALETTE and b"PLTE" not in chunks:
        raise ValueError("it has no palette.")
    return header


def _samples(header: Header, stream: bytes) -> tuple[Array, Array | None]:
    """The values and, for 8-bit RGB, the padded pixels that they are a view of."""
    if header.pixel_bits not in LAYOUTS:
        return _deep_colours(header, stream), None
    pixels = None if header.interlacing else _decode_in_place(header, stream)
    if pixels is None:
        pixels = _verify_then_decode(header, stream)
    if header.pixel_bits == 24:
        return pixels[:, :, :3], pixels
    if header.bits == 16:
        pixels = pixels.view(">u2").astype(np.uint16)
    return pixels[:, :, 0] if pixels.shape[2] == 1 else pixels, None


def _decode_in_place(header: Header, stream: bytes) -> Array | None:
    """Decode straight into an array, in one call without the GIL. None if anything is odd.

    Room for one more row makes Pillow read on to the stream's end, where zlib verifies its
    checksum. The stream has the right length if the last row is written and the spare one is not.
    """
    from PIL import Image

    _reuse_freed_memory()
    mode, size, raw_mode = LAYOUTS[header.pixel_bits]
    pixels = np.empty((header.height + 1, header.width, size), np.uint8)
    pixels[-2:] = UNWRITTEN
    unwritten = pixels[-1].tobytes()
    image = Image.frombuffer(mode, (header.width, header.height + 1), pixels, "raw", mode, 0, 1)
    try:
        image.frombytes(stream, "zip", raw_mode)
    except ValueError:
        return None
    if pixels[-2].tobytes() == unwritten or pixels[-1].tobytes() != unwritten:
        return None
    return pixels[:-1]


@functools.cache
def _reuse_freed_memory() -> None:
    """Once glibc has freed a block this large, it maps no fresh pages for each smaller one."""
    np.empty(30 << 20, np.uint8)


def _verify_then_decode(header: Header, stream: bytes) -> Array:
    _verify_stream(header, stream)
    mode, _, raw_mode = LAYOUTS[header.pixel_bits]
    return _pixel_bytes(header, stream, mode, raw_mode)


def _deep_colours(header: Header, stream: bytes) -> Array:
    """Pillow keeps one byte of each 16-bit sample, so it decodes the high bytes, then the low."""
    _verify_stream(header, stream)
    mode = "RGB" if header.colour_type == RGB else "RGBA"
    values = _pixel_bytes(header, stream, mode, f"{mode};16B").astype(np.uint16)
    values <<= 8
    values |= _pixel_bytes(header, stream, mode, f"{mode};16L")
    return values


def _pixel_bytes(header: Header, stream: bytes, mode: str, raw_mode: str) -> Array:
    from PIL import Image

    size = header.width, header.height
    image = Image.frombytes(mode, size, stream, "zip", raw_mode, header.interlacing)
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
