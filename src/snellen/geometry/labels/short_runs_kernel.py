"""Count pairs of labels in maps of many small objects, whose runs are too short to stride along.

Looking for each run's end would mispredict a branch for each run. Here a row's changes become bits
without any branch, and only the set bits are visited.
"""

import cython
import numpy as np
from cython import longlong, uchar, ulonglong

from snellen.core import arrays

First = cython.fused_type(cython.uchar, cython.ushort, cython.int, cython.longlong)
Second = cython.fused_type(cython.uchar, cython.ushort, cython.int, cython.longlong)
WORD = cython.declare(ulonglong, 0xFFFFFFFFFFFFFFFF)
HALF_WORD = cython.declare(ulonglong, 0xFFFFFFFF)
# Times eight bytes of 0 or 1, this gathers them as the bits of the top byte.
GATHER = cython.declare(ulonglong, 0x0102040810204080)
# A de Bruijn sequence: shifted left by each of 0 to 63, it has other top six bits.
SEQUENCE = cython.declare(ulonglong, 0x03F79D71B4CB0A89)
FIRST_FACTOR = cython.declare(ulonglong, 0x9E3779B97F4A7C15)
SECOND_FACTOR = cython.declare(ulonglong, 0xC2B2AE3D27D4EB4F)
BIT_POSITIONS = np.argsort([(0x03F79D71B4CB0A89 << bit) % 2**64 >> 58 for bit in range(64)])


def pairs_of_short_runs(
    first: cython.const[First][::1],
    second: cython.const[Second][::1],
    rows: cython.const[ulonglong][::1],
    columns: cython.const[ulonglong][::1],
    bits: longlong,
) -> arrays.Rows | None:
    """Rows of two labels, their pixels and their summed weights; None if there are too many.

    The arguments are those of ``labels_kernel.hashed_pairs``.
    """
    slots: longlong = 1
    slots <<= bits
    entries: cython.int[::1] = np.full(slots, -1, np.int32)  # each slot's row of the table
    table: longlong[:, ::1] = np.empty((slots // 2 + 1, 4), np.int64)
    used: longlong = 0
    entry: longlong
    width: longlong = columns.shape[0] - 1
    blocks: longlong = width // 64 + 1
    buffer = np.zeros(64 * blocks, np.uint8)
    buffer[width] = 1
    is_end: uchar[::1] = buffer
    words: ulonglong[::1] = buffer.view(np.uint64)  # little-endian
    ends: longlong[::1] = np.zeros(width + 8, np.int64)
    bit_positions: longlong[::1] = BIT_POSITIONS.astype(np.int64)
    row: longlong
    base: longlong
    x: longlong
    block: longlong
    i: longlong
    _: longlong
    count: longlong
    start: longlong
    end: longlong
    slot: longlong
    a: longlong
    b: longlong
    mask: ulonglong
    lowest: ulonglong
    weight: ulonglong
    mixed: ulonglong
    with cython.nogil:
        for row in range(rows.shape[0] - 1):
            base = row * width
            for x in range(1, width):
                is_end[x] = (first[base + x] != first[base + x - 1]) | (
                    second[base + x] != second[base + x - 1]
                )
            count = 0
            for block in range(blocks):
                mask = 0
                for i in range(8):
                    word: ulonglong = cython.cast(ulonglong, words[8 * block + i])
                    mask |= ((word * GATHER & WORD) >> 56) << (8 * i)
                while mask:
                    for _ in range(8):  # most blocks have fewer ends, and a branch would be a guess
                        lowest = mask & (~mask + 1)
                        ends[count] = 64 * block + bit_positions[(lowest * SEQUENCE & WORD) >> 58]
                        count += mask != 0
                        mask ^= lowest
            weight = cython.cast(ulonglong, rows[row + 1]) - cython.cast(ulonglong, rows[row])
            start = 0
            for i in range(count):
                end = ends[i]
                a = cython.cast(longlong, first[base + start])
                b = cython.cast(longlong, second[base + start])
                mixed = ((a & WORD) * FIRST_FACTOR + (b & WORD) * SECOND_FACTOR) & WORD
                slot = mixed >> (64 - bits)
                entry = entries[slot]
                while entry >= 0 and (table[entry, 0] ^ a) | (table[entry, 1] ^ b):
                    slot = (slot + 1) & (slots - 1)
                    entry = entries[slot]
                if entry < 0:
                    entry = used
                    entries[slot] = entry
                    table[entry, 0], table[entry, 1], table[entry, 2], table[entry, 3] = a, b, 0, 0
                    used += 1
                    if used == table.shape[0]:
                        break
                span: ulonglong = cython.cast(ulonglong, columns[end]) - cython.cast(
                    ulonglong, columns[start]
                )
                table[entry, 2] += end - start
                table[entry, 3] += cython.cast(longlong, weight * span & HALF_WORD)
                start = end
            if used == table.shape[0]:
                break
    return np.asarray(table)[:used] if used < table.shape[0] else None
