"""Undo the filters of a PNG's rows (https://www.w3.org/TR/png-3/#9Filters).

In a label map nearly every filtered byte is 0. Where eight in a row are, a Sub row repeats the
pixel on its left, and a Paeth row either does that or equals the row above. So those stretches are
written a word at a time, and only the bytes near an edge are worked out one by one.

A row's filtered bytes start at ``source`` and its unfiltered ones at ``target``. Its ``length`` and
the ``step`` from one pixel to the next are in bytes too. The ``words`` overlap: there is one that
starts at each byte.
"""

import cython
import numpy as np
from cython import bint, longlong, uchar, ulonglong

from snellen.core import arrays

NONE = cython.declare(uchar, 0)
SUB = cython.declare(uchar, 1)
UP = cython.declare(uchar, 2)
AVERAGE = cython.declare(uchar, 3)
PAETH = cython.declare(uchar, 4)
WORD = cython.declare(ulonglong, 0xFFFFFFFFFFFFFFFF)


def unfiltered_rows(data: arrays.Array, height: longlong, step: longlong) -> arrays.Array | None:
    """Height x the bytes of a row; None if a row has an unknown filter.

    ``data`` holds whole rows of at least ``step`` bytes, each after the byte of its filter.
    """
    filtered: cython.const[uchar][::1] = data
    length: longlong = filtered.shape[0] // height - 1
    pixels = np.empty((height + 1) * length, np.uint8)
    out: uchar[::1] = pixels
    out_words: ulonglong[:] = arrays.words_at_every_byte(pixels)
    words: cython.const[ulonglong][:] = arrays.words_at_every_byte(data)
    is_known: bint = True
    y: longlong
    x: longlong
    with cython.nogil:
        for x in range(length):  # the filters take the row above the first to be 0
            out[x] = 0
        for y in range(height):
            source: longlong = y * (length + 1) + 1
            target: longlong = (y + 1) * length
            kind: uchar = filtered[source - 1]
            if kind == NONE:
                for x in range(length):
                    out[target + x] = filtered[source + x]
            elif kind == SUB:
                _undo_sub(filtered, words, out, out_words, source, target, length, step)
            elif kind == UP:
                for x in range(length):
                    out[target + x] = _added(filtered[source + x], out[target - length + x])
            elif kind == AVERAGE:
                _undo_average(filtered, out, source, target, length, step)
            elif kind == PAETH:
                _undo_paeth(filtered, words, out, out_words, source, target, length, step)
            else:
                is_known = False
    return pixels[length:].reshape(height, length) if is_known else None


@cython.cfunc
@cython.nogil
@cython.exceptval(check=False)
def _undo_sub(
    filtered: cython.const[uchar][::1],
    words: cython.const[ulonglong][:],
    out: uchar[::1],
    out_words: ulonglong[:],
    source: longlong,
    target: longlong,
    length: longlong,
    step: longlong,
) -> cython.void:
    whole_pixels: longlong = 8 - 8 % step  # the bytes of those that fit in a word
    x: longlong
    band: longlong
    for x in range(step):
        out[target + x] = filtered[source + x]
    x = step
    while x < length:
        if x + 8 <= length and words[source + x] == 0:
            repeats: ulonglong = _repeated_pixel(out, target + x - step, step)
            while x + 8 <= length and words[source + x] == 0:
                out_words[target + x] = repeats
                x += whole_pixels
        end: longlong = _busy_end(words, source, x, length)
        for band in range(step):
            at: longlong = x + band
            left: uchar = out[target + at - step]
            while at < end:
                left = _added(filtered[source + at], left)
                out[target + at] = left
                at += step
        x = end


@cython.cfunc
@cython.nogil
@cython.exceptval(check=False)
def _undo_average(
    filtered: cython.const[uchar][::1],
    out: uchar[::1],
    source: longlong,
    target: longlong,
    length: longlong,
    step: longlong,
) -> cython.void:
    band: longlong
    for band in range(step):
        at: longlong = band
        left: cython.int = 0
        while at < length:
            total: cython.int = left + cython.cast(cython.int, out[target - length + at])
            left = _added(filtered[source + at], total >> 1)
            out[target + at] = left
            at += step


@cython.cfunc
@cython.nogil
@cython.exceptval(check=False)
def _undo_paeth(
    filtered: cython.const[uchar][::1],
    words: cython.const[ulonglong][:],
    out: uchar[::1],
    out_words: ulonglong[:],
    source: longlong,
    target: longlong,
    length: longlong,
    step: longlong,
) -> cython.void:
    whole_pixels: longlong = 8 - 8 % step
    above: longlong = target - length
    x: longlong
    for x in range(step):
        out[target + x] = _added(filtered[source + x], out[above + x])
    x = step
    while x < length:
        if x + 8 <= length and words[source + x] == 0:
            repeats: ulonglong = _repeated_pixel(out, target + x - step, step)
            if repeats == _repeated_pixel(out, above + x - step, step):
                # The last pixel equals the one above it, so the next ones do too.
                while x + 8 <= length and words[source + x] == 0:
                    out_words[target + x] = out_words[above + x]
                    x += 8
            else:
                # Under an even stretch, each pixel equals the one on its left.
                while (
                    x + 8 <= length
                    and words[source + x] == 0
                    and out_words[above + x] == out_words[above + x - step]
                ):
                    out_words[target + x] = repeats
                    x += whole_pixels
        end: longlong = _busy_end(words, source, x, length)
        while x < end:
            left: cython.int = cython.cast(cython.int, out[target + x - step])
            upper: cython.int = cython.cast(cython.int, out[above + x])
            corner: cython.int = cython.cast(cython.int, out[above + x - step])
            out[target + x] = _added(filtered[source + x], paeth(left, upper, corner))
            x += 1


@cython.cfunc
@cython.inline
@cython.nogil
@cython.exceptval(check=False)
def _busy_end(
    words: cython.const[ulonglong][:], source: longlong, x: longlong, length: longlong
) -> longlong:
    """Where the bytes from ``x`` that must be worked out one by one end, or a short way on."""
    end: longlong = x + 8
    while end + 8 <= length and end < x + 48 and words[source + end] != 0:
        end += 8
    return min(end, length)


@cython.cfunc
@cython.nogil
@cython.exceptval(check=False)
def paeth(left: cython.int, above: cython.int, corner: cython.int) -> cython.int:
    """Whichever of the three is nearest to ``left + above - corner``, and the first in a tie.

    Each is ranked by one number: its distance, then its place, then itself. So nothing branches.
    """
    left_rank: cython.int = abs(above - corner) * 1024 + left
    above_rank: cython.int = abs(left - corner) * 1024 + 256 + above
    corner_rank: cython.int = abs(left + above - 2 * corner) * 1024 + 512 + corner
    return min(left_rank, above_rank, corner_rank) & 255


@cython.cfunc
@cython.inline
@cython.nogil
@cython.exceptval(check=False)
def _added(difference: uchar, predicted: uchar) -> uchar:
    return (cython.cast(cython.int, difference) + cython.cast(cython.int, predicted)) & 255


@cython.cfunc
@cython.inline
@cython.nogil
@cython.exceptval(check=False)
def _repeated_pixel(data: cython.const[uchar][::1], at: longlong, step: longlong) -> ulonglong:
    """A word that is filled with the pixel at ``at``."""
    word: ulonglong = 0
    band: longlong
    for band in range(step):
        word |= cython.cast(ulonglong, data[at + band]) << (8 * band)
    filled: longlong = 8 * step
    while filled < 64:
        word |= (word << filled) & WORD
        filled *= 2
    return word
