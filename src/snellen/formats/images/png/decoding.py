"""Decode a PNG by the quickest route that suits it."""

import functools

import deflate
import numpy as np

from snellen.core.arrays import Array, Codes
from snellen.core.errors import InputError
from snellen.formats.images.decoded import MOST_INFLATION, Decoded, limit_pixels, too_short
from snellen.formats.images.orientation import exif_orientation
from snellen.formats.images.png.chunks import (
    BANDS,
    GREY_ALPHA,
    PALETTE,
    RGBA,
    Header,
    header_of,
    verified_chunks,
)
from snellen.formats.images.png.rows_kernel import unfiltered_rows
from snellen.formats.images.png.runs_kernel import unfiltered_runs
from snellen.geometry.labels.label_runs import RunLayout

SHORTEST_MEAN_RUN = 16  # pixels; a map with shorter runs is quicker to handle as pixels


def decode_png(content: bytes, name: str, as_runs: bool = False) -> Decoded:
    """The samples at their own depth. ``as_runs`` allows one pixel to stand for each run."""
    chunks, stream = verified_chunks(content)
    header = header_of(chunks)
    limit_pixels(header.width * header.height, name)
    if b"fdAT" in chunks:
        raise InputError(f"{name} has several pages.", "Save each frame as a file of its own.")

    samples, run_ends = _pixel_bytes(header, stream, as_runs)
    if header.bits == 16:
        samples = samples.view(">u2").astype(np.uint16)
    decoded = Decoded(
        samples[:, :, 0] if samples.shape[2] == 1 else samples,
        has_alpha=header.colour_type in (GREY_ALPHA, RGBA),
        orientation=exif_orientation(chunks.get(b"eXIf", b"")),
        runs=None if run_ends is None else RunLayout(header.height, header.width, run_ends),
    )
    transparency = chunks.get(b"tRNS")
    if header.colour_type == PALETTE:
        colour_count = len(chunks[b"PLTE"]) // 3  # Pillow also drops a colour that is cut short
        palette = np.frombuffer(chunks[b"PLTE"], np.uint8, 3 * colour_count).reshape(-1, 3)
        alpha = None if transparency is None else np.frombuffer(transparency, np.uint8)
        return decoded._replace(palette=palette, palette_alpha=alpha)
    if transparency is not None and len(transparency) == 2 * BANDS[header.colour_type]:
        transparent = tuple(np.frombuffer(transparency, ">u2").tolist())
        decoded = decoded._replace(transparent=transparent)
    return decoded._replace(bits=header.bits) if header.bits < 8 else decoded


def _pixel_bytes(header: Header, stream: bytes, as_runs: bool) -> tuple[Array, Codes | None]:
    """Height x width x bytes; or else 1 x runs x bytes, with the column where each run ends."""
    filtered = _inflated(header, stream)
    if filtered is not None:
        step = max(header.pixel_bits // 8, 1)
        most_runs = header.height * (1 + header.width // SHORTEST_MEAN_RUN)
        is_noisy = len(stream) > 2 * most_runs
        if as_runs and not is_noisy and header.bits >= 8 and step <= 4:
            runs = unfiltered_runs(filtered, header.height, step, most_runs)
            if runs is not None:
                return runs
        rows = unfiltered_rows(filtered, header.height, step)
        if rows is not None:
            return _pixels_of_rows(header, rows), None
    from snellen.formats.images.png.by_pillow import pixel_bytes_by_pillow

    return pixel_bytes_by_pillow(header, stream), None


def _inflated(header: Header, stream: bytes) -> Array | None:
    """None unless the stream holds just the rows, in order, and its checksum is right."""
    length = header.inflated_length
    if length > MOST_INFLATION * len(stream):
        raise too_short(length)
    if header.is_interlaced:
        return None
    _reuse_freed_memory()
    try:
        filtered = deflate.zlib_decompress(stream, length)
    except deflate.DeflateError:
        return None
    return np.frombuffer(filtered, np.uint8) if len(filtered) == length else None


@functools.cache
def _reuse_freed_memory() -> None:
    """Once glibc has freed a block this large, it maps no fresh pages for each smaller one."""
    np.empty(30 << 20, np.uint8)


def _pixels_of_rows(header: Header, rows: Array) -> Array:
    if header.bits >= 8:
        return rows.reshape(header.height, header.width, -1)
    samples = _samples_by_byte(header.bits).take(rows).view(np.uint8)
    return np.ascontiguousarray(samples[:, : header.width, None])


@functools.cache
def _samples_by_byte(bits: int) -> Array:
    """For each byte, one integer whose bytes are the samples that are packed in it."""
    shifts = np.arange(8 - bits, -1, -bits, dtype=np.uint8)
    samples: Array = (np.arange(256, dtype=np.uint8)[:, None] >> shifts) & (2**bits - 1)
    return samples.view(f"u{len(shifts)}").ravel()
