"""COCO's text form of run lengths, to and from edges (see ``runs.Runs``)."""

from typing import Any

import cython
import numpy as np
from cython import bint, double, longlong, uchar

from snellen.core import arrays

if cython.compiled:
    from cython.cimports.snellen.geometry.masks.runs_kernel import area_of
else:
    from snellen.geometry.masks.runs_kernel import area_of

Bytes: Any = cython.typedef(cython.const[uchar][::1])
Longs: Any = cython.typedef(cython.const[longlong][::1])
Sizes: Any = cython.typedef(cython.const[cython.int][:, ::1])

# The value of each character that is a whole code. The others are too low to give any run.
SHORT_CODES = cython.declare(
    longlong[256], [((n - 48) ^ 16) - 16 if 48 <= n < 80 else -(1 << 62) for n in range(256)]
)


@cython.cfunc
@cython.nogil
@cython.exceptval(check=False)
def expand(
    text: cython.const[uchar][::1],
    at: longlong,
    stop: longlong,
    pixels: longlong,
    edges: longlong[::1],
    into: longlong,
) -> longlong:
    """Write one mask's edges from ``into``. Return their end, or -1 if the text is invalid."""
    first: longlong = at
    end: longlong = into
    position: longlong = 0
    previous: longlong = 0
    earlier: longlong = 0  # each run from the fourth on is stored less the run two before
    runs: longlong = 0  # not counting those that are taken in twos
    signs: longlong = 0
    has_empty: bint = False
    while at < stop:
        code: longlong = cython.cast(longlong, text[at]) - 48
        run: longlong = (code ^ 16) - 16
        at += 1
        if code & -32:
            shift: longlong = 0
            run = 0
            while code & -32:
                if code & -64 or at == stop or shift > 30:
                    return -1
                run |= (code & 31) << shift
                shift += 5
                code = cython.cast(longlong, text[at]) - 48
                at += 1
            run += ((code ^ 16) - 16) * (cython.cast(longlong, 1) << shift)
        run += earlier
        earlier = previous if runs >= 2 else 0
        previous = run
        runs += 1
        position += run
        if run <= 0:
            signs |= run
            has_empty |= runs > 1
        elif position > pixels:
            return -1
        edges[end] = position
        end += 1

        # Most of a smooth mask is runs of one character each. Take those two at a time.
        while runs > 2 and at + 1 < stop:
            one: longlong = earlier + SHORT_CODES[text[at]]
            other: longlong = previous + SHORT_CODES[text[at + 1]]
            if one <= 0 or other <= 0 or position + one + other > pixels:
                break
            earlier, previous = one, other
            edges[end] = position + one
            position += one + other
            edges[end + 1] = position
            at += 2
            end += 2
    if signs < 0 or position != pixels or (first == stop and pixels):
        return -1
    end -= runs & 1  # a last run of background ends at no edge
    return _without_empty_runs(edges, into, end) if has_empty else end


@cython.cfunc
@cython.nogil
@cython.exceptval(check=False)
def _without_empty_runs(edges: longlong[::1], start: longlong, stop: longlong) -> longlong:
    end: longlong = start
    i: longlong
    for i in range(start, stop):
        if end > start and edges[end - 1] == edges[i]:
            end -= 1
        else:
            edges[end] = edges[i]
            end += 1
    return end


def decode(
    text: Bytes, starts: Longs, stops: Longs, sizes: Sizes
) -> tuple[arrays.Rows, arrays.Rows]:
    """The edges of masks, and their offsets. A mask whose text is invalid comes out empty."""
    edges: longlong[::1] = np.empty(np.subtract(stops, starts).sum(), np.int64)
    offsets: longlong[::1] = np.zeros(starts.shape[0] + 1, np.int64)
    i: longlong
    with cython.nogil:
        for i in range(starts.shape[0]):
            pixels: longlong = cython.cast(longlong, sizes[i, 0]) * sizes[i, 1]
            end: longlong = expand(text, starts[i], stops[i], pixels, edges, offsets[i])
            offsets[i + 1] = max(end, offsets[i])
    return np.asarray(edges)[: offsets[starts.shape[0]]], np.asarray(offsets)


def survey(
    text: Bytes,
    starts: Longs,
    stops: Longs,
    sizes: Sizes,
    areas: double[::1],
    spans: double[:, ::1],
) -> None:
    """Fill in each mask's area, -1 if its text is invalid, and the box of its whole columns."""
    edges: longlong[::1] = np.empty(np.subtract(stops, starts).max(initial=0), np.int64)
    i: longlong
    with cython.nogil:
        for i in range(starts.shape[0]):
            height: longlong = sizes[i, 0]
            end: longlong = expand(text, starts[i], stops[i], height * sizes[i, 1], edges, 0)
            areas[i] = area_of(edges, 0, end) if end >= 0 else -1
            left: longlong = edges[0] // height if end > 0 else 0
            spans[i, 0] = left
            spans[i, 1] = 0
            spans[i, 2] = (edges[end - 1] - 1) // height + 1 - left if end > 0 else 0
            spans[i, 3] = height


def encode(edges: Longs, offsets: Longs, sizes: Sizes) -> tuple[arrays.Array, arrays.Rows]:
    """The text of masks, end to end, and its offsets."""
    masks: longlong = offsets.shape[0] - 1
    text: uchar[::1] = np.empty(7 * (offsets[masks] - offsets[0] + masks), np.uint8)
    ends: longlong[::1] = np.zeros(masks + 1, np.int64)
    i: longlong
    with cython.nogil:
        for i in range(masks):
            pixels: longlong = cython.cast(longlong, sizes[i, 0]) * sizes[i, 1]
            ends[i + 1] = compress(edges, offsets[i], offsets[i + 1], pixels, text, ends[i])
    return np.asarray(text)[: ends[masks]].copy(), np.asarray(ends)


@cython.cfunc
@cython.nogil
@cython.exceptval(check=False)
def compress(
    edges: cython.const[longlong][::1],
    first: longlong,
    stop: longlong,
    pixels: longlong,
    text: uchar[::1],
    at: longlong,
) -> longlong:
    """Write one mask's text from ``at``, at most 7 characters a run, and return its end."""
    count: longlong = stop - first
    position: longlong = 0
    previous: longlong = 0
    earlier: longlong = 0
    j: longlong
    for j in range(count + (count == 0 or edges[stop - 1] < pixels)):
        run: longlong = (edges[first + j] if j < count else pixels) - position
        value: longlong = run - earlier
        position += run
        earlier = previous if j >= 2 else 0
        previous = run
        while not -16 <= value < 16:
            text[at] = 80 + (value & 31)
            at += 1
            value >>= 5
        text[at] = 48 + (value & 31)
        at += 1
    return at
