"""A PNG's chunks, with their checksums verified, and its header."""

import struct
from typing import NamedTuple

import deflate

PNG_START = b"\x89PNG\r\n\x1a\n"
GREY, RGB, PALETTE, GREY_ALPHA, RGBA = 0, 2, 3, 4, 6  # the colour types
BANDS = {GREY: 1, RGB: 3, PALETTE: 1, GREY_ALPHA: 2, RGBA: 4}
DEPTHS = {GREY: (1, 2, 4, 8, 16), PALETTE: (1, 2, 4, 8)}  # the others have 8 or 16 bits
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


class Header(NamedTuple):
    """What the IHDR chunk says."""

    width: int
    height: int
    bits: int  # of one sample
    colour_type: int
    is_interlaced: bool
    pixel_bits: int

    @property
    def inflated_length(self) -> int:
        """The bytes in all rows, each with its filter's byte."""
        if not self.is_interlaced:
            return self.height * self._row_length(self.width)
        length = 0
        for left, top, across, down in ADAM7_PASSES:
            columns = len(range(left, self.width, across))
            if columns:
                length += len(range(top, self.height, down)) * self._row_length(columns)
        return length

    def _row_length(self, columns: int) -> int:
        return 1 + (columns * self.pixel_bits + 7) // 8


def verified_chunks(content: bytes) -> tuple[dict[bytes, bytes], bytes]:
    """The first chunk of each kind, and the pixel data of all the IDAT chunks together."""
    view = memoryview(content)
    chunks: dict[bytes, bytes] = {}
    pieces = []
    start = len(PNG_START)
    while start < len(content):
        end = start + 8 + int.from_bytes(content[start : start + 4])
        if end + 4 > len(content):
            raise ValueError("it ends within a chunk.")
        if deflate.crc32(view[start + 4 : end]) != int.from_bytes(content[end : end + 4]):
            raise ValueError(f"the checksum of the chunk at byte {start:,} is wrong.")
        kind = content[start + 4 : start + 8]
        if kind == b"IEND":
            break
        if kind == b"IDAT":
            pieces.append(view[start + 8 : end])
        else:
            chunks.setdefault(kind, content[start + 8 : end])
        start = end + 4
    return chunks, b"".join(pieces)


def header_of(chunks: dict[bytes, bytes]) -> Header:
    """Refuses a header that the standard does not allow."""
    if len(chunks.get(b"IHDR", b"")) != 13:
        raise ValueError("it has no header.")
    fields = struct.unpack(">IIBBBBB", chunks[b"IHDR"])
    width, height, bits, colour_type, compression, filtering, interlacing = fields
    is_valid = (
        colour_type in BANDS
        and bits in DEPTHS.get(colour_type, (8, 16))
        and width > 0
        and height > 0
        and compression == filtering == 0
        and interlacing in (0, 1)
    )
    if not is_valid:
        raise ValueError("its header is invalid.")
    if colour_type == PALETTE and b"PLTE" not in chunks:
        raise ValueError("it has no palette.")
    return Header(width, height, bits, colour_type, interlacing == 1, bits * BANDS[colour_type])
