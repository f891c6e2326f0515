"""Count each pair of labels in two maps, and sum the position weights of its pixels.

Every function gives rows of the two labels, their pixels and their weights, in no order. A pixel's
weight is its row's times its column's, and both come as running sums from 0 (see ``positions``).
"""

import cython
import numpy as np
from cython import bint, longlong, uchar, ulonglong

from snellen.core import arrays

if cython.compiled:
    from cython.cimports.snellen.geometry.labels.sifting_kernel import nonzero_places
else:
    from snellen.geometry.labels.sifting_kernel import nonzero_places

First = cython.fused_type(cython.uchar, cython.ushort, cython.int, cython.longlong)
Second = cython.fused_type(cython.uchar, cython.ushort, cython.int, cython.longlong)
WORD = cython.declare(ulonglong, 0xFFFFFFFFFFFFFFFF)
HALF_WORD = cython.declare(ulonglong, 0xFFFFFFFF)
FIRST_FACTOR = cython.declare(ulonglong, 0x9E3779B97F4A7C15)
SECOND_FACTOR = cython.declare(ulonglong, 0xC2B2AE3D27D4EB4F)
# The cells of a true label in ``pairs_of_noise``: one for each predicted label, then 16 among which
# the right pixels are spread, and a few more so that the rows do not compete for a place in cache.
CELLS = cython.declare(cython.int, 280)


def pairs_of_runs(
    first_ends: cython.const[cython.int][::1],
    first: cython.const[First][:],
    second_ends: cython.const[cython.int][::1],
    second: cython.const[Second][:],
    rows: cython.const[ulonglong][::1],
    columns: cython.const[ulonglong][::1],
    bits: longlong,
) -> arrays.Rows | None:
    """For two ``LabelRuns`` of one size. None if a hash table of 2 ** bits slots is too small."""
    slots: cython.int[::1] = np.empty(1 << bits, np.int32)
    table_array = np.empty((slots.shape[0] // 2, 4), np.int64)
    table: longlong[:, ::1] = table_array
    width: longlong = columns.shape[0] - 1
    used: longlong = 0
    i: longlong = 0
    j: longlong = 0
    row: longlong
    with cython.nogil:
        slots[:] = 0
        for row in range(rows.shape[0] - 1):
            weight: ulonglong = _between(rows, row, row + 1)
            start: longlong = 0
            while start < width and used < table.shape[0]:
                end: longlong = min(first_ends[i], second_ends[j])
                place: ulonglong = weight * _between(columns, start, end) & HALF_WORD
                used = _add(slots, bits, table, used, first[i], second[j], end - start, place)
                i += first_ends[i] == end
                j += second_ends[j] == end
                start = end
    return table_array[:used] if used < table.shape[0] else None


def pairs_of_pixels(
    first: cython.const[First][::1],
    second: cython.const[Second][::1],
    rows: cython.const[ulonglong][::1],
    columns: cython.const[ulonglong][::1],
    bits: longlong,
) -> arrays.Rows | None:
    """For flat maps whose labels come in runs. None if 2 ** bits slots are too few."""
    slots: cython.int[::1] = np.empty(1 << bits, np.int32)
    table_array = np.empty((slots.shape[0] // 2, 4), np.int64)
    table: longlong[:, ::1] = table_array
    width: longlong = columns.shape[0] - 1
    padded_width: longlong = (width + 31) // 32 * 32  # whole blocks are the quickest to sift
    flags = np.zeros(padded_width, np.uint8)
    is_last: uchar[::1] = flags
    words: cython.const[ulonglong][:] = arrays.words_at_every_byte(flags)
    ends: longlong[::1] = np.empty(2 * padded_width + 1, np.int64)
    used: longlong = 0
    row: longlong
    i: longlong
    with cython.nogil:
        slots[:] = 0
        for row in range(rows.shape[0] - 1):
            base: longlong = row * width
            _flag_last_pixels(first, second, base, width, is_last, ends)
            weight: ulonglong = _between(rows, row, row + 1)
            start: longlong = 0
            for i in range(nonzero_places(is_last, words, 0, padded_width, ends)):
                end: longlong = min(ends[i] + 1, width)
                a: longlong = cython.cast(longlong, first[base + start])
                b: longlong = cython.cast(longlong, second[base + start])
                place: ulonglong = weight * _between(columns, start, end) & HALF_WORD
                used = _add(slots, bits, table, used, a, b, end - start, place)
                start = end
            if used == table.shape[0]:
                break
    return table_array[:used] if used < table.shape[0] else None


@cython.cfunc
@cython.inline
@cython.nogil
@cython.exceptval(check=False)
def _flag_last_pixels(
    first: cython.const[First][::1],
    second: cython.const[Second][::1],
    base: longlong,
    width: longlong,
    is_last: uchar[::1],
    uneven: longlong[::1],
) -> cython.void:
    """Flag each pixel of a row that the next one in the row differs from, in either map.

    Most blocks of 64 pixels are even, and finding that out keeps pace with the memory.
    """
    blocks: longlong = min(width, first.shape[0] - 1 - base) // 64
    count: longlong = 0
    block: longlong
    at: longlong
    x: longlong
    for block in range(blocks):
        at = base + 64 * block
        first_changes: First = 0
        second_changes: Second = 0
        for x in range(64):
            first_changes |= first[at + x] ^ first[at + 64]
            second_changes |= second[at + x] ^ second[at + 64]
        uneven[count] = at
        count += (first_changes != 0) | (second_changes != 0)
    for x in range(64 * blocks):
        is_last[x] = 0
    for block in range(count):
        start: longlong = uneven[block]
        for x in range(64):
            at = start + x
            is_last[at - base] = (first[at] != first[at + 1]) | (second[at] != second[at + 1])
    for at in range(base + 64 * blocks, base + width - 1):
        is_last[at - base] = (first[at] != first[at + 1]) | (second[at] != second[at + 1])
    is_last[width - 1] = 0


def pairs_of_noise(
    first: cython.const[First][::1],
    second: cython.const[Second][::1],
    rows: cython.const[ulonglong][::1],
    columns: cython.const[ulonglong][::1],
) -> arrays.Rows | None:
    """For flat maps of under 2 ** 32 pixels with labels from 0 to 255; None if there are others.

    A cell has its pixels in the low 32 bits, and weights in the high ones. Adding to one cell again
    and again is slow, which is why the right pixels have several.
    """
    cells: ulonglong[::1] = np.zeros(256 * CELLS, np.uint64)
    steps: cython.const[ulonglong][::1] = np.diff(columns) << np.uint64(32)
    width: longlong = steps.shape[0]
    keys: cython.uint[::1] = np.empty(width, np.uint32)
    table_array = np.empty((256 * 256, 4), np.int64)
    table: longlong[:, ::1] = table_array
    first_bits: First = 0  # all that any label has set
    second_bits: Second = 0
    used: longlong = 0
    row: longlong
    x: cython.int
    with cython.nogil:
        for row in range(rows.shape[0] - 1):
            base: longlong = row * width
            for x in range(cython.cast(cython.int, width)):
                first_bits |= first[base + x]
                second_bits |= second[base + x]
                a: cython.int = cython.cast(cython.int, first[base + x]) & 255
                b: cython.int = cython.cast(cython.int, second[base + x]) & 255
                keys[x] = a * CELLS + (256 + (x & 15) if a == b else b)
            _add_row(first, base, keys, _between(rows, row, row + 1), columns, steps, cells)
        fits: bint = 0 <= first_bits <= 255 and 0 <= second_bits <= 255
        if fits:
            used = _list_cells(cells, first_bits, second_bits, table)
    return table_array[:used] if fits else None


@cython.cfunc
@cython.nogil
@cython.exceptval(check=False)
def _add_row(
    first: cython.const[First][::1],
    base: longlong,
    keys: cython.const[cython.uint][::1],
    weight: ulonglong,
    columns: cython.const[ulonglong][::1],
    steps: cython.const[ulonglong][::1],
    cells: ulonglong[::1],
) -> cython.void:
    """Where 32 pixels have one true label, all their weights go to the first one's cell."""
    width: longlong = keys.shape[0]
    block: longlong
    x: longlong
    for block in range(width // 32):
        start: longlong = 32 * block
        changes: First = 0
        for x in range(32):
            changes |= first[base + start + x] ^ first[base + start]
        if changes:
            for x in range(start, start + 32):
                _add_to_cell(cells, keys[x], weight * cython.cast(ulonglong, steps[x]) + 1)
        else:
            for x in range(8):  # four at a time, for which the loop costs little
                at: longlong = start + 4 * x
                cells[keys[at]] += 1
                cells[keys[at + 1]] += 1
                cells[keys[at + 2]] += 1
                cells[keys[at + 3]] += 1
            _add_to_cell(cells, keys[start], weight * _between(columns, start, start + 32) << 32)
    for x in range(width - width % 32, width):
        _add_to_cell(cells, keys[x], weight * cython.cast(ulonglong, steps[x]) + 1)


@cython.cfunc
@cython.inline
@cython.nogil
@cython.exceptval(check=False)
def _add_to_cell(cells: ulonglong[::1], key: longlong, amount: ulonglong) -> cython.void:
    word: ulonglong = 0xFFFFFFFFFFFFFFFF  # as a local, the compiler can see that it is all ones
    cells[key] = (cython.cast(ulonglong, cells[key]) + amount) & word


@cython.cfunc
@cython.nogil
@cython.exceptval(check=False)
def _list_cells(
    cells: ulonglong[::1],
    highest_first: longlong,
    highest_second: longlong,
    table: longlong[:, ::1],
) -> longlong:
    used: longlong = 0
    a: longlong
    b: longlong
    for a in range(cython.cast(longlong, highest_first) + 1):
        for b in range(256, 256 + 16):
            _add_to_cell(cells, a * CELLS + a, cython.cast(ulonglong, cells[a * CELLS + b]))
        for b in range(cython.cast(longlong, highest_second) + 1):
            cell: ulonglong = cython.cast(ulonglong, cells[a * CELLS + b])
            if cell:
                table[used, 0], table[used, 1] = a, b
                table[used, 2], table[used, 3] = cell & HALF_WORD, cell >> 32
                used += 1
    return used


@cython.cfunc
@cython.inline
@cython.nogil
@cython.exceptval(check=False)
def _between(sums: cython.const[ulonglong][::1], start: longlong, end: longlong) -> ulonglong:
    """The weights from ``start`` up to ``end``. Only the low 32 bits count."""
    return cython.cast(ulonglong, sums[end]) - cython.cast(ulonglong, sums[start])


@cython.cfunc
@cython.inline
@cython.nogil
@cython.exceptval(check=False)
def _add(
    slots: cython.int[::1],
    bits: longlong,
    table: longlong[:, ::1],
    used: longlong,
    a: longlong,
    b: longlong,
    pixels: longlong,
    place: ulonglong,
) -> longlong:
    """Add to a pair's row, unless it is new and the table is full. Gives the rows now in use.

    A slot holds its pair's row plus 1, or else 0.
    """
    mixed: ulonglong = (
        cython.cast(longlong, a) * FIRST_FACTOR + cython.cast(longlong, b) * SECOND_FACTOR
    )
    slot: longlong = (mixed & WORD) >> (64 - bits)
    entry: longlong = slots[slot] - 1
    while entry >= 0 and (table[entry, 0] ^ a) | (table[entry, 1] ^ b):
        slot = (slot + 1) & (slots.shape[0] - 1)
        entry = slots[slot] - 1
    if entry < 0:
        if used == table.shape[0]:
            return used
        entry = used
        used += 1
        slots[slot] = used
        table[entry, 0], table[entry, 1], table[entry, 2], table[entry, 3] = a, b, 0, 0
    table[entry, 2] += pixels
    table[entry, 3] += cython.cast(longlong, place)
    return used
