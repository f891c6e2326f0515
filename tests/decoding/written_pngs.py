"""Write a PNG in any way that the standard allows, and read one with Pillow to compare."""

import io
import itertools
import struct
import zlib

import numpy as np
from PIL import Image

from snellen.formats.images.png.chunks import (
    ADAM7_PASSES,
    BANDS,
    DEPTHS,
    GREY,
    GREY_ALPHA,
    PALETTE,
    PNG_START,
)

KINDS = [(kind, bits) for kind in BANDS for bits in DEPTHS.get(kind, (8, 16))]
NONE, SUB, UP, AVERAGE, PAETH = FILTERS = range(5)
COLOURS = bytes(range(256)) * 3


def chunk(kind, data):
    return struct.pack(">I", len(data)) + kind + data + struct.pack(">I", zlib.crc32(kind + data))


def rows_of(values, bits, filters=(SUB,), interlaced=False):
    """The filtered rows of height x width x bands. The rows take the filters in turn."""
    if interlaced:
        parts = [values[y::down, x::across] for x, y, across, down in ADAM7_PASSES]
        return b"".join(rows_of(part, bits, filters) for part in parts if part.size)
    if bits < 8:
        sample_bits = np.unpackbits(values.astype(np.uint8), axis=2)[:, :, -bits:]
        stored = np.packbits(sample_bits.reshape(len(values), -1), axis=1)
    else:
        stored = values.astype(f">u{bits // 8}", order="C").view(np.uint8).reshape(len(values), -1)
    step = max(values.shape[2] * bits // 8, 1)
    padded = np.pad(stored.astype(int), ((1, 0), (step, 0)))
    left, above, corner = padded[1:, :-step], padded[:-1, step:], padded[:-1, :-step]
    neighbours = np.array([left, above, corner])
    nearest = abs(left + above - corner - neighbours).argmin(axis=0)
    predictions = np.array([0 * left, left, above, (left + above) // 2, nearest.choose(neighbours)])
    kinds = np.resize(filters, len(values))
    filtered = stored - predictions[kinds, np.arange(len(values))]
    return np.column_stack([kinds, filtered]).astype(np.uint8).tobytes()


def png_of(size, stream, kind=GREY, bits=8, interlaced=False, cuts=(50,), transparency=None):
    """``cuts`` are where the stream is split between IDAT chunks, some of which may be empty."""
    header = struct.pack(">IIBBBBB", size[1], size[0], bits, kind, 0, 0, interlaced)
    chunks = [chunk(b"IHDR", header)]
    if kind == PALETTE:
        chunks.append(chunk(b"PLTE", COLOURS[: 3 * 2**bits]))
    if transparency is not None:
        chunks.append(chunk(b"tRNS", transparency))
    edges = [0, *sorted(cuts), None]
    chunks += [chunk(b"IDAT", stream[start:end]) for start, end in itertools.pairwise(edges)]
    return b"".join([PNG_START, *chunks, chunk(b"IEND", b"")])


def samples_of(decoded):
    """Height x width x bands, whether it came as pixels or as runs."""
    values = decoded.values if decoded.runs is None else decoded.runs.painted(decoded.values[0])
    return np.atleast_3d(values)


def assert_same_as_pillow(decoded, content):
    """Pillow stretches small greys, keeps 8 bits of deep colours, and makes RGBA of deep grey."""
    image = Image.open(io.BytesIO(content))
    bits, kind = content[24:26]
    samples = samples_of(decoded)
    if kind == GREY and bits in (2, 4):
        samples = samples * (255 // (2**bits - 1))
    if kind != GREY and bits == 16:
        samples = samples[:, :, [0, 0, 0, 1] if kind == GREY_ALPHA else slice(None)] >> 8
    assert np.array_equal(samples, np.atleast_3d(np.asarray(image).astype(int)))
    return image
