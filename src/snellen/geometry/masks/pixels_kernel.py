"""Pixel arrays to edges (see ``runs.Runs``), and back. Any byte but 0 is foreground."""

from typing import Any

import cython
import numpy as np
from cython import bint, longlong, uchar, ulonglong

from snellen.core import arrays

Bytes: Any = cython.typedef(cython.const[uchar][::1])
Words: Any = cython.typedef(cython.const[ulonglong][:])


@cython.cfunc
@cython.inline
@cython.nogil
@cython.exceptval(check=False)
def _next_change(
    pixels: Bytes, words: Words, at: longlong, stop: longlong, back: longlong
) -> longlong:
    """The next byte that differs from the one ``back`` bytes before it, or ``stop``."""
    i: longlong
    while at + 32 <= stop:
        changes: ulonglong = 0
        for i in range(4):
            changes |= words[at + 8 * i] ^ words[at + 8 * i - back]
        if changes:
            break
        at += 32
    while at + 8 <= stop and words[at] == words[at - back]:
        at += 8
    while at < stop and pixels[at] == pixels[at - back]:
        at += 1
    return at


@cython.cfunc
@cython.inline
@cython.nogil
@cython.exceptval(check=False)
def _all_zero(pixels: Bytes, at: longlong) -> bint:
    """For 256 bytes, in four streams so that the loads need not wait for each other."""
    found: uchar = 0
    i: longlong
    for i in range(64):
        one: uchar = pixels[at + i] | pixels[at + i + 64]
        other: uchar = pixels[at + i + 128] | pixels[at + i + 192]
        found |= one | other
    return found == 0


@cython.cfunc
@cython.inline
@cython.nogil
@cython.exceptval(check=False)
def _run_end(pixels: Bytes, words: Words, at: longlong, stop: longlong, value: uchar) -> longlong:
    """The next byte that is not ``value``, or ``stop``."""
    each_byte: ulonglong = 0x0101010101010101
    even: ulonglong = each_byte * value
    changes: ulonglong
    i: longlong
    if value == 0:
        while at + 256 <= stop and _all_zero(pixels, at):
            at += 256
    while at + 32 <= stop:
        changes = 0
        for i in range(4):
            changes |= words[at + 8 * i] ^ even
        if changes:
            break
        at += 32
    while at + 8 <= stop:
        changes = cython.cast(ulonglong, words[at] ^ even)
        if changes:  # count the whole bytes below the lowest change
            return at + ((((changes - 1) & ~changes) >> 7 & each_byte) * each_byte >> 56 & 255)
        at += 8
    while at < stop and pixels[at] == value:
        at += 1
    return at


def flips(
    pixels: Bytes, masks: longlong, height: longlong, width: longlong, by_rows: bint
) -> tuple[arrays.Rows, arrays.Rows]:
    """The edges of masks that lie end to end, each by rows or by columns, and their offsets."""
    size: longlong = height * width
    words: Words = arrays.words_at_every_byte(pixels)
    offsets: longlong[::1] = np.zeros(masks + 1, np.int64)
    edges: longlong[::1] = np.empty(4 * width * masks + 2, np.int64)
    spare: longlong[::1] = np.empty(4 * width + 2, np.int64)
    slots: longlong[::1] = np.empty(width + 1, np.int64)
    mask: longlong = 0
    end: longlong
    while mask < masks and size:
        with cython.nogil:
            while mask < masks:
                if by_rows:
                    end = _by_rows(
                        pixels, words, mask * size, height, slots, spare, edges, offsets[mask]
                    )
                else:
                    end = by_columns(pixels, words, mask * size, size, edges, offsets[mask])
                if end < 0:
                    break
                mask += 1
                offsets[mask] = end
        if mask < masks:
            spare = np.empty(2 * spare.shape[0], np.int64)
            if offsets[mask] + spare.shape[0] > edges.shape[0]:
                edges = np.concatenate([edges, np.empty(edges.shape[0] + spare.shape[0], np.int64)])
    return np.asarray(edges)[: offsets[masks]], np.asarray(offsets)


@cython.cfunc
@cython.nogil
@cython.exceptval(check=False)
def by_columns(
    pixels: cython.const[uchar][::1],
    words: cython.const[ulonglong][:],
    start: longlong,
    size: longlong,
    edges: longlong[::1],
    end: longlong,
) -> longlong:
    """Write one mask's edges from ``end``, and return the new end; -1 if there is no room."""
    inside: bint = False
    at: longlong = start
    while at < start + size:
        if end + 2 > edges.shape[0]:
            return -1
        edges[end] = at - start
        end += inside != (pixels[at] != 0)
        inside = pixels[at] != 0
        at = _run_end(pixels, words, at + 1, start + size, pixels[at])
    if inside:
        edges[end] = size
    return end + inside


@cython.cfunc
@cython.nogil
@cython.exceptval(check=False)
def _by_rows(
    pixels: Bytes,
    words: Words,
    start: longlong,
    height: longlong,
    slots: longlong[::1],
    spare: longlong[::1],
    edges: longlong[::1],
    end: longlong,
) -> longlong:
    """The same, found by comparing each row with the one above, then sorted into columns."""
    width: longlong = slots.shape[0] - 1
    bottom: longlong = start + (height - 1) * width
    stop: longlong = bottom + width
    room: longlong = min(spare.shape[0], edges.shape[0] - end) - 1
    count: longlong = 0
    x: longlong
    i: longlong
    if room < width:
        return -1
    slots[0] = end
    for x in range(width):  # a column goes on from the foot of the one before
        flipped: bint = (pixels[start + x] != 0) != (x > 0 and pixels[bottom + x - 1] != 0)
        slots[x + 1] = flipped
        spare[count] = x << 32
        count += flipped
    y: longlong = 0
    at: longlong = _next_change(pixels, words, start + width, stop, width)
    while at < stop:
        if (pixels[at] != 0) != (pixels[at - width] != 0):
            if count == room:
                return -1
            while at >= start + (y + 1) * width:
                y += 1
            x = at - start - y * width
            slots[x + 1] += 1
            spare[count] = x << 32 | y
            count += 1
        at = _next_change(pixels, words, at + 1, stop, width)
    for x in range(width):
        slots[x + 1] += slots[x]
    for i in range(count):
        x = spare[i] >> 32
        edges[slots[x]] = x * height + spare[i] - (x << 32)
        slots[x] += 1
    edges[end + count] = height * width
    return end + count + (count & 1)


@cython.cfunc
@cython.nogil
@cython.exceptval(check=False)
def paint(
    edges: cython.const[longlong][::1],
    start: longlong,
    stop: longlong,
    pixels: uchar[::1],
    base: longlong,
) -> cython.void:
    """Set one mask's pixels to 1, by columns from ``base``."""
    run: longlong
    at: longlong
    for run in range(start, stop, 2):
        for at in range(base + edges[run], base + edges[run + 1]):
            pixels[at] = 1
