"""Squared error, SSIM and halving.

Images are planes x rows x (columns * ``step``), with 1 or 3 channels interleaved.

SSIM is computed from s = x + y and d = x - y, which takes four filtered planes and not five. Each
variance is taken about its window's own middle, so single precision loses nothing on flat or
bright regions, where the textbook's E[x * x] - E[x] * E[x] cancels.
"""

from typing import Any

import cython
import numpy as np
from cython import bint, double, longlong, uchar, uint, ulonglong, ushort

Pixel: Any = cython.fused_type(uchar, ushort, cython.float, double)
Singles: Any = cython.typedef(cython.float[::1])
Single: Any = cython.typedef(cython.float)

TILE = cython.declare(cython.const[longlong], 192)  # values across, so that 11 rows stay in cache
WIDE_TILE = cython.declare(cython.const[longlong], 480)  # for sliding sums, which keep no rows
PITCH = cython.declare(cython.const[longlong], 528)  # with a window's reach in 3 channels
ROWS = cython.declare(cython.const[longlong], 48)  # of a tile
LANES = cython.declare(cython.const[longlong], 64)
LOW_BITS = cython.declare(cython.const[ulonglong], 0xFFFFFFFF)


def squared_errors(
    truth: cython.const[Pixel][:, ::1],
    predicted: cython.const[Pixel][:, ::1],
    weights: cython.const[cython.short][:, ::1],
    scale: Single,
    whole_scale: uint,
    sums: double[:, ::1],
    digests: ulonglong[::1],
    extremes: double[:, ::1],
) -> None:
    """Add up each image's squared differences and its truth, and digest the truth's positions.

    An image is one or more rows. See ``positions.py`` for the weights and the scale, of which
    ``whole_scale`` is the remainder modulo 2**32. For floats, ``extremes`` takes each image's
    least and greatest true value, and then predicted value, in single precision.
    """
    lanes: double[:, ::1] = np.empty((2, LANES))
    ends: Single[:, ::1] = np.empty((4, LANES), np.float32)
    infinity: Single = np.inf
    planes: longlong = truth.shape[0] // sums.shape[0]
    size: longlong = truth.shape[1]
    block: longlong = weights.shape[1]  # the squares of so many bytes fit in 32 bits
    blocks: longlong = (size + block - 1) // block
    # Not a constant, so that the compiler sums bytes with its quick multiply-and-add.
    one: cython.short = weights[0, 0] & 1
    image: longlong
    plane: longlong
    number: longlong
    side: longlong
    i: longlong
    with cython.nogil:
        for image in range(sums.shape[0]):
            digest: uint = 0
            for i in range(LANES):
                lanes[0, i] = lanes[1, i] = 0
                ends[0, i] = ends[2, i] = infinity
                ends[1, i] = ends[3, i] = -infinity
            for plane in range(planes):
                row: longlong = image * planes + plane
                channel: longlong = plane % weights.shape[0]
                for number in range(blocks):
                    start: longlong = number * block
                    count: longlong = min(block, size - start)
                    weighted: uint = 0
                    if Pixel is uchar:
                        squares: cython.int = 0
                        total: cython.int = 0
                        for i in range(count):
                            byte: cython.short = truth[row, start + i]
                            gap: cython.short = byte - predicted[row, start + i]
                            squares += gap * gap
                            total += byte * one
                            weighted += byte * weights[channel, i]
                        lanes[0, 0] += squares
                        lanes[1, 0] += total
                        weighted *= whole_scale
                    elif Pixel is ushort:
                        wide_squares: ulonglong = 0
                        wide_total: uint = 0
                        for i in range(count):
                            word: uint = truth[row, start + i]
                            wide_gap: uint = word - predicted[row, start + i]
                            square: uint = wide_gap * wide_gap  # exact, though the gap wraps
                            wide_squares += square
                            wide_total += word
                            weighted += word * weights[channel, i]
                        lanes[0, 0] += wide_squares
                        lanes[1, 0] += wide_total
                        weighted *= whole_scale
                    else:
                        weighted = _add_floats(
                            truth,
                            predicted,
                            row,
                            start,
                            count,
                            weights,
                            channel,
                            scale,
                            lanes,
                            ends,
                        )
                    digest += weighted * _block_factor(plane // 3 * blocks + number)
            sums[image, 0] = sums[image, 1] = 0
            for i in range(LANES):
                sums[image, 0] += lanes[0, i]
                sums[image, 1] += lanes[1, i]
            if Pixel is cython.float or Pixel is double:
                for side in range(2):
                    least: Single = infinity
                    most: Single = -infinity
                    for i in range(LANES):
                        least = min(least, ends[2 * side, i])
                        most = max(most, ends[2 * side + 1, i])
                    extremes[image, 2 * side], extremes[image, 2 * side + 1] = least, most
            digests[image] = 2 * cython.cast(ulonglong, digest & LOW_BITS) + 1  # 0 means none


@cython.cfunc
@cython.inline
@cython.nogil
@cython.exceptval(check=False)
def _add_floats(
    truth: cython.const[Pixel][:, ::1],
    predicted: cython.const[Pixel][:, ::1],
    row: longlong,
    start: longlong,
    count: longlong,
    weights: cython.const[cython.short][:, ::1],
    channel: longlong,
    scale: Single,
    lanes: double[:, ::1],
    ends: Single[:, ::1],
) -> uint:
    """Add a block to the lanes and their ``ends``, and return its weighted sum.

    The compiler may not reorder a sum of floats, so there is one for each lane.
    """
    weighted = cython.declare(uint[64])
    squares = cython.declare(double[64])
    totals = cython.declare(double[64])
    extremes = cython.declare(Single[256])
    farthest: Single = 1 << 30
    end: longlong
    done: longlong = 0
    i: longlong
    for i in range(LANES):
        weighted[i], squares[i], totals[i] = 0, lanes[0, i], lanes[1, i]
    for end in range(4):
        for i in range(LANES):
            extremes[end * LANES + i] = ends[end, i]
    while done < count:
        for i in range(min(LANES, count - done)):
            value: double = truth[row, start + done + i]
            error: double = value - predicted[row, start + done + i]
            squares[i] += error * error
            totals[i] += value
            true_single: Single = truth[row, start + done + i]
            predicted_single: Single = predicted[row, start + done + i]
            extremes[i] = min(extremes[i], true_single)
            extremes[LANES + i] = max(extremes[LANES + i], true_single)
            extremes[2 * LANES + i] = min(extremes[2 * LANES + i], predicted_single)
            extremes[3 * LANES + i] = max(extremes[3 * LANES + i], predicted_single)
            level: Single = true_single * scale
            level = level if level < farthest else farthest
            level = level if level > -farthest else -farthest
            whole: uint = cython.cast(cython.int, level)
            weighted[i] += whole * weights[channel, done + i]
        done += LANES
    for end in range(4):
        for i in range(LANES):
            ends[end, i] = extremes[end * LANES + i]
    total: uint = 0
    for i in range(LANES):
        lanes[0, i], lanes[1, i] = squares[i], totals[i]
        total += weighted[i]
    return total


@cython.cfunc
@cython.inline
@cython.nogil
@cython.exceptval(check=False)
def _block_factor(number: longlong) -> uint:
    """An odd number that looks random."""
    mixed: ulonglong = number + 1
    mixed = (mixed * 0x2C1B3C6D) & LOW_BITS
    mixed = ((mixed ^ (mixed >> 15)) * 0x297A2D39) & LOW_BITS
    return (mixed ^ (mixed >> 15)) | 1


def deficits(
    true: cython.const[Pixel][:, :, ::1],
    predicted: cython.const[Pixel][:, :, ::1],
    first_row: longlong,
    last_row: longlong,
    step: longlong,
    radius: longlong,
    window: cython.const[Single][::1],
    gain: double,
    c1: Single,
    c2: Single,
    sums: double[:, :, ::1],
    each: Single[:, :, ::1] = None,
) -> None:
    """Add 1 - SSIM and 1 - cs of the windows that start in some rows, by plane and channel.

    ``window`` has six weights from the middle outwards; a ``radius`` of 3 is the box. Floats are
    multiplied by ``gain``, and the constants are on that scale. ``each`` takes every window's SSIM.
    """
    is_exact: bint = radius == 3 and np.asarray(true).itemsize == 1
    spare: longlong = 5 - radius  # taps of weight 0 on each side
    start: longlong = spare * step
    height: longlong = min(last_row, true.shape[1] - 2 * radius)
    width: longlong = true.shape[2] - 2 * radius * step
    line: Singles = _aligned(2 * PITCH)
    rows: Singles = _aligned(0 if is_exact else (ROWS + 10) * 4 * PITCH)
    boxes: cython.int[::1] = _aligned(3 * PITCH).view(np.int32)
    sliding: cython.int[::1] = _aligned(3 * PITCH).view(np.int32)
    moments: Singles = _aligned(4 * PITCH)
    totals: Singles = _aligned(2 * PITCH)
    tile: longlong = WIDE_TILE if is_exact else TILE
    wants_each: bint = each is not None
    plane: longlong
    row: longlong
    x: longlong
    channel: longlong
    with cython.nogil:
        for plane in range(true.shape[0]):
            top: longlong = first_row
            left: longlong = 0
            while top < height:
                count: longlong = min(tile, width - left)
                span: longlong = min((count + 2 * radius * step + 63) & -64, true.shape[2] - left)
                tall: longlong = min(ROWS, height - top)
                for row in range(tall + 2 * radius):
                    y: longlong = top + row
                    if is_exact:
                        _slide(true, predicted, plane, y, left, span, row, sliding)
                        if row >= 6:
                            _box(sliding, count, step, boxes, moments)
                    else:
                        for x in range(span):
                            if Pixel is uchar or Pixel is ushort:
                                a: cython.int = true[plane, y, left + x]
                                b: cython.int = predicted[plane, y, left + x]
                                line[start + x] = a + b
                                line[start + PITCH + x] = a - b
                            else:
                                u: double = true[plane, y, left + x]
                                v: double = predicted[plane, y, left + x]
                                line[start + x] = (u + v) * gain
                                line[start + PITCH + x] = (u - v) * gain
                        _across(line, count, step, window, rows, 4 * (row + spare) * PITCH)
                        if row >= 2 * radius:
                            _down(rows, 4 * (row + spare - radius) * PITCH, count, window, moments)
                    if row < 2 * radius:
                        continue
                    _compare(moments, count, c1, c2, totals)
                    if wants_each:
                        for x in range(count):
                            each[plane, y - 2 * radius, left + x] = 1 - totals[x]
                    if wants_each or row == tall + 2 * radius - 1:
                        for channel in range(step):
                            first: double = 0
                            second: double = 0
                            for x in range(count // step):
                                first += totals[x * step + channel]
                                second += totals[PITCH + x * step + channel]
                            sums[plane, channel, 0] += first
                            sums[plane, channel, 1] += second
                        for x in range((count + 15) & -16):
                            totals[x] = totals[PITCH + x] = 0
                left += tile
                if left >= width:
                    top, left = top + ROWS, 0


def _aligned(size: int) -> Any:
    """Zeros that start on a cache line."""
    values = np.zeros(size + 16, np.float32)
    return values[-values.ctypes.data % 64 // 4 :][:size]


@cython.cfunc
@cython.inline
@cython.nogil
@cython.exceptval(check=False)
def _across(
    line: Singles,
    count: longlong,
    step: longlong,
    window: cython.const[Single][::1],
    rows: Singles,
    at: longlong,
) -> cython.void:
    """The mean and variance of s and of d along one row of each window."""
    weights = cython.declare(Single[6])
    side: longlong
    k: longlong
    x: longlong
    for k in range(6):
        weights[k] = window[k]
    for side in range(2):
        here: longlong = side * PITCH + 5 * step
        for x in range((count + 15) & -16):  # whole vectors; what lies beyond is never used
            middle: Single = line[here + x]
            shift: Single = 0
            square: Single = 0
            for k in range(1, 6):
                left: Single = line[here + x - k * step] - middle
                right: Single = line[here + x + k * step] - middle
                shift += weights[k] * (left + right)
                square += weights[k] * (left * left + right * right)
            rows[at + 2 * side * PITCH + x] = middle + shift
            rows[at + (2 * side + 1) * PITCH + x] = square - shift * shift


@cython.cfunc
@cython.inline
@cython.nogil
@cython.exceptval(check=False)
def _down(
    rows: Singles,
    at: longlong,
    count: longlong,
    window: cython.const[Single][::1],
    moments: Singles,
) -> cython.void:
    """A window's variance is its rows' mean variance plus the variance of their means."""
    weights = cython.declare(Single[6])
    side: longlong
    k: longlong
    x: longlong
    for k in range(6):
        weights[k] = window[k]
    for side in range(2):
        for x in range((count + 15) & -16):
            here: longlong = at + 2 * side * PITCH + x
            middle: Single = rows[here]
            shift: Single = 0
            square: Single = weights[0] * rows[here + PITCH]
            for k in range(1, 6):
                above: Single = rows[here - 4 * k * PITCH] - middle
                below: Single = rows[here + 4 * k * PITCH] - middle
                shift += weights[k] * (above + below)
                above = above * above + rows[here + (1 - 4 * k) * PITCH]
                square += weights[k] * (above + (below * below + rows[here + (1 + 4 * k) * PITCH]))
            moments[2 * side * PITCH + x] = middle + shift
            moments[(2 * side + 1) * PITCH + x] = square - shift * shift


@cython.cfunc
@cython.inline
@cython.nogil
@cython.exceptval(check=False)
def _slide(
    true: cython.const[Pixel][:, :, ::1],
    predicted: cython.const[Pixel][:, :, ::1],
    plane: longlong,
    y: longlong,
    left: longlong,
    span: longlong,
    held: longlong,
    sliding: cython.int[::1],
) -> cython.void:
    """Add a row of bytes to the columns' sums over seven rows: of s and d packed, s * s, d * d."""
    leaves: cython.short = held >= 7
    old: longlong = y - 7 * leaves
    x: longlong
    if Pixel is uchar:
        for x in range(0 if held else 3 * PITCH):
            sliding[x] = 0
        for x in range(span):
            s: cython.short = true[plane, y, left + x] + predicted[plane, y, left + x]
            d: cython.short = true[plane, y, left + x] - predicted[plane, y, left + x]
            s_old: cython.short = (
                true[plane, old, left + x] + predicted[plane, old, left + x]
            ) * leaves
            d_old: cython.short = (
                true[plane, old, left + x] - predicted[plane, old, left + x]
            ) * leaves
            s_gain: cython.short = s - s_old
            d_gain: cython.short = d - d_old
            s, d = s + s_old, d + d_old
            sliding[x] += s_gain + 65536 * d_gain
            sliding[PITCH + x] += s_gain * s
            sliding[2 * PITCH + x] += d_gain * d


@cython.cfunc
@cython.inline
@cython.nogil
@cython.exceptval(check=False)
def _box(
    sliding: cython.int[::1],
    count: longlong,
    step: longlong,
    boxes: cython.int[::1],
    moments: Singles,
) -> cython.void:
    """The moments of 7 x 7 bytes are exact in 32 bits, which takes half the time of floats."""
    mean: Single = 1.0 / 49
    x: longlong
    at: longlong
    part: longlong
    for part in range(3):
        at = part * PITCH
        for x in range((count + 4 * step + 15) & -16):
            boxes[at + x] = sliding[at + x] + sliding[at + x + step] + sliding[at + x + 2 * step]
    for x in range((count + 15) & -16):
        both: cython.int = sliding[x] + boxes[x + step] + boxes[x + 4 * step]
        at = x + PITCH
        s_square: cython.int = sliding[at] + boxes[at + step] + boxes[at + 4 * step]
        at += PITCH
        d_square: cython.int = sliding[at] + boxes[at + step] + boxes[at + 4 * step]
        s: cython.int = both & 65535
        d: cython.int = both >> 16
        moments[x], moments[2 * PITCH + x] = s * mean, d * mean
        moments[PITCH + x] = (49 * s_square - s * s) * (mean * mean)
        moments[3 * PITCH + x] = (49 * d_square - d * d) * (mean * mean)


@cython.cfunc
@cython.inline
@cython.nogil
@cython.exceptval(check=False)
def _compare(
    moments: Singles, count: longlong, c1: Single, c2: Single, totals: Singles
) -> cython.void:
    """Add what each window's SSIM, and its cs, lack of 1."""
    one: Single = 1
    x: longlong
    for x in range((count + 15) & -16):
        s: Single = moments[x]
        d: Single = moments[2 * PITCH + x]
        d_spread: Single = moments[3 * PITCH + x]
        dimmer: Single = (d * d + d * d) / (s * s + d * d + (c1 + c1))
        flatter: Single = (d_spread + d_spread) / (moments[PITCH + x] + d_spread + (c2 + c2))
        totals[x] += flatter + dimmer * (one - flatter)
        totals[PITCH + x] += flatter


def halve(
    source: cython.const[Pixel][:, :, ::1], step: longlong, target: Single[:, :, ::1]
) -> None:
    """Write the means of 2 x 2 blocks. An odd side repeats its last row or column."""
    width: longlong = source.shape[2]
    pairs: Singles = np.empty(width + step, np.float32)
    quarter: Single = 0.25
    plane: longlong
    row: longlong
    x: longlong
    c: longlong
    with cython.nogil:
        for plane in range(source.shape[0]):
            for row in range(target.shape[1]):
                below: longlong = min(2 * row + 1, source.shape[1] - 1)
                for x in range(width):
                    upper: Single = source[plane, 2 * row, x]
                    pairs[x] = upper + source[plane, below, x]
                for x in range(step):
                    pairs[width + x] = pairs[width - step + x]
                if step == 1:
                    for x in range(target.shape[2]):
                        target[plane, row, x] = (pairs[2 * x] + pairs[2 * x + 1]) * quarter
                else:
                    for x in range(target.shape[2] // 3):
                        for c in range(3):
                            both: Single = pairs[6 * x + c] + pairs[6 * x + c + 3]
                            target[plane, row, 3 * x + c] = both * quarter
