"""Group rows by integer keys in linear time, where NumPy would sort."""

import cython
import numpy as np
from cython import longlong, ulonglong
from numpy.typing import NDArray


def group(
    keys: cython.const[cython.int][::1], groups: longlong, rows: cython.const[longlong][::1] = None
) -> tuple[NDArray[np.int64], NDArray[np.int64]]:
    """Sort ``rows`` (by default all) by their keys, stably. Rows with a negative key are dropped.

    Returns the rows and the offset of each of the groups among them.
    """
    everything: cython.bint = rows is None
    total: longlong = keys.shape[0] if everything else rows.shape[0]
    ordered: longlong[::1] = np.empty(total, np.int64)
    ends: longlong[::1] = np.zeros(groups + 2, np.int64)
    i: longlong
    row: longlong
    key: longlong
    with cython.nogil:
        for i in range(total):
            key = keys[i if everything else rows[i]]
            if key >= 0:
                ends[key + 2] += 1
        for key in range(groups):
            ends[key + 2] += ends[key + 1]
        for i in range(total):
            row = i if everything else rows[i]
            key = keys[row]
            if key >= 0:
                ordered[ends[key + 1]] = row
                ends[key + 1] += 1
    return np.asarray(ordered)[: ends[groups]], np.asarray(ends)[: groups + 1]


def counts_of(keys: cython.const[cython.int][::1], groups: longlong) -> NDArray[np.int64]:
    """How many rows have each key. ``numpy.bincount`` would first copy them to 64 bits."""
    counts: longlong[::1] = np.zeros(groups, np.int64)
    i: longlong
    with cython.nogil:
        for i in range(keys.shape[0]):
            counts[keys[i]] += 1
    return np.asarray(counts)


@cython.boundscheck(True)
@cython.wraparound(True)
def look_up(
    table: cython.const[cython.int][::1], keys: cython.const[cython.int][:]
) -> NDArray[np.int32]:
    """``table[keys]``. NumPy would first copy the keys to 64 bits."""
    values: cython.int[::1] = np.empty(keys.shape[0], np.int32)
    i: longlong
    with cython.nogil:
        for i in range(keys.shape[0]):
            values[i] = table[keys[i]]
    return np.asarray(values)


def repeated(
    keys: cython.const[cython.int][::1],
    offsets: cython.const[longlong][::1],
    weights: cython.const[longlong][::1],
) -> tuple[NDArray[np.int64], NDArray[np.int64]]:
    """Each row as many times as its key's weight says, and the groups' offsets among those."""
    moved: longlong[::1] = np.zeros(offsets.shape[0], np.int64)
    total: longlong = 0
    part: longlong
    row: longlong
    k: longlong
    with cython.nogil:
        for row in range(keys.shape[0]):
            total += weights[keys[row]]
    rows: longlong[::1] = np.empty(total + 4, np.int64)
    total = 0
    with cython.nogil:
        for part in range(offsets.shape[0] - 1):
            for row in range(offsets[part], offsets[part + 1]):
                weight: longlong = weights[keys[row]]
                for k in range(4):  # most weights are less, and a branch on them would be a guess
                    rows[total + k] = row
                for k in range(4, weight):
                    rows[total + k] = row
                total += weight
            moved[part + 1] = total
    return np.asarray(rows)[:total], np.asarray(moved)


def distinct(values: cython.const[longlong][::1]) -> tuple[NDArray[np.int64], NDArray[np.int32]]:
    """The distinct values in order of appearance, and each value's position among them."""
    # The arrays are kept beside their views, since a small batch would notice turning those back.
    code_array = np.empty(values.shape[0], np.int32)
    found_array = np.empty(0, np.int64)
    codes: cython.int[::1] = code_array
    found: longlong[::1]
    table: cython.int[::1]
    bits: longlong = 7
    count: longlong = 0
    row: longlong = 0
    slot: longlong
    code: longlong
    while row < values.shape[0]:  # each turn has a larger table, never more than a quarter full
        bits += 3
        slot = -1
        table = np.empty(cython.cast(longlong, 1) << bits, np.int32)
        earlier, found_array = found_array, np.empty(table.shape[0] // 4, np.int64)
        found_array[:count] = earlier
        found = found_array
        with cython.nogil:
            for code in range(table.shape[0]):
                table[code] = -1
            for code in range(count):
                table[_slot(found[code], table, found, bits)] = code
            while row < values.shape[0] and count < found.shape[0]:
                if slot < 0 or values[row] != values[row - 1]:
                    slot = _slot(values[row], table, found, bits)
                if table[slot] < 0:
                    table[slot] = count
                    found[count] = values[row]
                    count += 1
                codes[row] = table[slot]
                row += 1
    return found_array[:count], code_array


@cython.cfunc
@cython.inline
@cython.nogil
@cython.exceptval(check=False)
def _slot(
    value: longlong, table: cython.int[::1], found: longlong[::1], bits: longlong
) -> longlong:
    last: longlong = table.shape[0] - 1
    mixed: ulonglong = cython.cast(ulonglong, value) * cython.cast(ulonglong, 0x2545F4914F6CDD1D)
    slot: longlong = (mixed >> 64 - bits) & last
    while table[slot] >= 0 and found[table[slot]] != value:
        slot = (slot + 1) & last
    return slot
