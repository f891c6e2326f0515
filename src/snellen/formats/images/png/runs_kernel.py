"""Turn the filtered rows of a label map into runs, without writing out its pixels.

A Sub, Up or Paeth row can start a run only where a filtered byte is not 0, right after that, or
where the row above starts one. Only those pixels are worked out. A pixel is one integer here, with
its first byte lowest.
"""

import cython
import numpy as np
from cython import longlong, uchar, ulonglong

from snellen.core import arrays

if cython.compiled:
    from cython.cimports.snellen.formats.images.png.rows_kernel import paeth
    from cython.cimports.snellen.geometry.labels.sifting_kernel import nonzero_places
else:
    from snellen.formats.images.png.rows_kernel import paeth
    from snellen.geometry.labels.sifting_kernel import nonzero_places

NONE = cython.declare(uchar, 0)
SUB = cython.declare(uchar, 1)
UP = cython.declare(uchar, 2)
PAETH = cython.declare(uchar, 4)
WORD = cython.declare(ulonglong, 0xFFFFFFFFFFFFFFFF)
LOW_BITS = cython.declare(ulonglong, 0x0101010101010101)  # of each byte
TOP_BITS = cython.declare(longlong, 0x80808080)


def unfiltered_runs(
    data: arrays.Array, height: longlong, step: longlong, most_runs: longlong
) -> tuple[arrays.Array, arrays.Codes] | None:
    """Each run's pixel, as 1 x runs x bytes, and the column where it ends. Runs stay in their rows.

    ``data`` is as for ``unfiltered_rows``, with pixels of ``step`` bytes, at most 4. The result is
    None if there come to be over ``most_runs``, or if a row has another filter.
    """
    filtered: cython.const[uchar][::1] = data
    words: cython.const[ulonglong][:] = arrays.words_at_every_byte(data)
    length: longlong = filtered.shape[0] // height - 1
    width: longlong = length // step
    marks: longlong[::1] = np.empty(2 * length + 1, np.int64)
    end_array = np.empty(1 + most_runs + width, np.int32)
    pixel_array = np.empty(1 + most_runs + width, "<u4")
    ends: cython.int[::1] = end_array
    pixels: cython.uint[::1] = pixel_array
    ends[0], pixels[0] = width, 0  # the row above the first, which the filters take to be 0
    above: longlong = 0  # the first run of the row above
    count: longlong = 1
    y: longlong = 0
    with cython.nogil:
        while y < height and count - 1 <= most_runs:
            source: longlong = y * (length + 1) + 1
            kind: uchar = filtered[source - 1]
            first: longlong = count
            if kind == NONE:
                count = _plain_runs(filtered, words, source, width, step, ends, pixels, first)
            elif kind in (SUB, UP, PAETH):
                _find_marks(filtered, words, source, length, step, marks)
                count = _marked_runs(filtered, marks, source, step, ends, pixels, above, first)
            else:
                break
            above = first
            y += 1
    if y < height:
        return None
    pixel_bytes = np.ndarray((1, count - 1, step), np.uint8, pixel_array, 4, (0, 4, 1))
    return pixel_bytes, end_array[1:count]


@cython.cfunc
@cython.inline
@cython.nogil
@cython.exceptval(check=False)
def _plain_runs(
    filtered: cython.const[uchar][::1],
    words: cython.const[ulonglong][:],
    source: longlong,
    width: longlong,
    step: longlong,
    ends: cython.int[::1],
    pixels: cython.uint[::1],
    count: longlong,
) -> longlong:
    """Add the runs of a row that has no filter, and give the new count."""
    stop: longlong = source + width * step
    x: longlong = 0
    while x < width:
        at: longlong = source + x * step
        pixels[count] = _pixel(filtered, at, step)
        at += step
        while at + 8 <= stop and words[at] == words[at - step]:
            at += 8
        if at + 8 <= stop:
            at += _leading_zero_bytes(words[at] ^ words[at - step])
        else:
            while at < stop and filtered[at] == filtered[at - step]:
                at += 1
        x = (at - source) // step
        ends[count] = x
        count += 1
    return count


@cython.cfunc
@cython.inline
@cython.nogil
@cython.exceptval(check=False)
def _marked_runs(
    filtered: cython.const[uchar][::1],
    marks: longlong[::1],
    source: longlong,
    step: longlong,
    ends: cython.int[::1],
    pixels: cython.uint[::1],
    above: longlong,
    count: longlong,
) -> longlong:
    """Add the runs of a Sub, Up or Paeth row, and give the new count."""
    is_sub: cython.bint = filtered[source - 1] == SUB
    is_up: cython.bint = filtered[source - 1] == UP
    width: longlong = ends[count - 1]
    mark: longlong = 0
    left: longlong = 0
    corner: longlong = 0
    x: longlong = 0
    count -= 1  # now the run that is open
    while x < width:
        upper: longlong = cython.cast(longlong, pixels[above])
        upper_end: longlong = cython.cast(longlong, ends[above])
        is_marked: cython.bint = marks[mark] == x
        following: longlong  # the next column where a run may start
        predicted: longlong
        if is_up:
            predicted, following = upper, min(marks[mark] + is_marked, upper_end)
        elif is_sub:
            predicted, following = left, marks[mark + is_marked]
        else:
            predicted = _paeth_pixel(left, upper, corner, step)
            following = min(marks[mark + is_marked], upper_end)
        pixel: longlong = _added(predicted, _pixel(filtered, source + x * step, step))
        count += (pixel != left) | (x == 0)
        ends[count], pixels[count] = following, pixel
        mark += is_marked
        above += upper_end == following
        left, corner, x = pixel, upper, following
    return count + 1


@cython.cfunc
@cython.inline
@cython.nogil
@cython.exceptval(check=False)
def _find_marks(
    filtered: cython.const[uchar][::1],
    words: cython.const[ulonglong][:],
    source: longlong,
    length: longlong,
    step: longlong,
    marks: longlong[::1],
) -> cython.void:
    """List the columns whose filtered bytes are not all 0, and then the width."""
    byte_count: longlong = nonzero_places(filtered, words, source, length, marks)
    columns: longlong = 0
    last: longlong = -1
    i: longlong
    if step > 1:
        for i in range(byte_count):
            column: longlong = marks[i] // step
            marks[columns] = column
            columns += column != last
            last = column


@cython.cfunc
@cython.inline
@cython.nogil
@cython.exceptval(check=False)
def _leading_zero_bytes(word: ulonglong) -> longlong:
    """How many bytes are 0 before the first that is not."""
    bits: ulonglong = cython.cast(ulonglong, word)
    below_lowest: ulonglong = (bits - 1) & ~bits
    return ((below_lowest >> 7 & LOW_BITS) * LOW_BITS & WORD) >> 56


@cython.cfunc
@cython.inline
@cython.nogil
@cython.exceptval(check=False)
def _pixel(filtered: cython.const[uchar][::1], at: longlong, step: longlong) -> longlong:
    pixel: longlong = cython.cast(longlong, filtered[at])
    if step > 1:
        pixel |= cython.cast(longlong, filtered[at + 1]) << 8
    if step > 2:
        pixel |= cython.cast(longlong, filtered[at + 2]) << 16
    if step > 3:
        pixel |= cython.cast(longlong, filtered[at + 3]) << 24
    return pixel


@cython.cfunc
@cython.inline
@cython.nogil
@cython.exceptval(check=False)
def _added(first: longlong, second: longlong) -> longlong:
    """Byte by byte, with no carry from one to the next."""
    return ((first & ~TOP_BITS) + (second & ~TOP_BITS)) ^ ((first ^ second) & TOP_BITS)


@cython.cfunc
@cython.inline
@cython.nogil
@cython.exceptval(check=False)
def _paeth_pixel(left: longlong, above: longlong, corner: longlong, step: longlong) -> longlong:
    if (left == corner) | (above == corner):  # then it is the other one
        return left ^ above ^ corner
    pixel: longlong = 0
    band: longlong
    for band in range(step):
        shift: longlong = 8 * band
        nearest: longlong = paeth(left >> shift & 255, above >> shift & 255, corner >> shift & 255)
        pixel |= nearest << shift
    return pixel
