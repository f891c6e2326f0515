"""Loops over texts that lie end to end, as in ``PackedTexts``.

Text ``i`` is the bytes from ``offsets[i]`` to ``offsets[i + 1]``. Eight spare bytes follow the
last, so that texts can be read a word at a time.
"""

from __future__ import annotations

import os

import cython
import numpy as np
from cython import bint, longlong, uchar, ulonglong
from numpy.typing import NDArray

from snellen.core.arrays import words_at_every_byte

EACH_BYTE = cython.declare(cython.const[ulonglong], 0x0101010101010101)
MULTIPLIER = cython.declare(cython.const[ulonglong], 0x2545F4914F6CDD1D)
BATCH = cython.declare(cython.const[longlong], 256)  # texts that are looked up together
# A new seed in each process, so that no file is slow to index every time. It changes no result.
SEED = cython.declare(ulonglong, int.from_bytes(os.urandom(8)))


def as_lines(data: cython.const[uchar][::1], offsets: cython.const[longlong][::1]) -> bytes:
    """The texts with line feeds between. Splitting these is the quickest way to Python objects."""
    count: longlong = offsets.shape[0] - 1
    length: longlong = offsets[count] - offsets[0] + count - 1
    lines: uchar[::1] = np.empty(length + 8, np.uint8)
    words: cython.const[ulonglong][:] = words_at_every_byte(data)
    line_words: ulonglong[:] = words_at_every_byte(lines)
    row: longlong
    with cython.nogil:
        for row in range(count):
            shift: longlong = row - offsets[0]
            at: longlong = offsets[row]
            while at < offsets[row + 1]:
                line_words[at + shift] = words[at]
                at += 8
            lines[offsets[row + 1] + shift] = ord("\n")
    return np.asarray(lines)[:length].tobytes()


def numerals_below(
    data: cython.const[uchar][::1], offsets: cython.const[longlong][::1], limit: longlong
) -> NDArray[np.int32] | None:
    """The texts as numbers, if each is a whole one below a limit, with no sign or leading zero."""
    numbers: cython.int[::1] = np.empty(offsets.shape[0] - 1, np.int32)
    are_numerals: bint = True
    row: longlong
    at: longlong
    with cython.nogil:
        for row in range(numbers.shape[0]):
            length: longlong = offsets[row + 1] - offsets[row]
            are_numerals = length == 1 or (1 < length <= 10 and data[offsets[row]] != ord("0"))
            if not are_numerals:
                break
            number: longlong = 0
            for at in range(offsets[row], offsets[row + 1]):
                digit: longlong = cython.cast(longlong, data[at]) - ord("0")
                are_numerals &= 0 <= digit <= 9
                number = 10 * number + digit
            are_numerals &= number < limit
            if not are_numerals:
                break
            numbers[row] = number
    return np.asarray(numbers) if are_numerals else None


@cython.final
@cython.cclass
class _Words:
    """Texts that are read eight bytes at a time."""

    words: cython.const[ulonglong][:]
    offsets: cython.const[longlong][::1]
    count: longlong

    def __init__(
        self, data: cython.const[uchar][::1], offsets: cython.const[longlong][::1]
    ) -> None:
        self.words = words_at_every_byte(data)
        self.offsets = offsets
        self.count = offsets.shape[0] - 1

    @cython.cfunc
    @cython.inline
    @cython.nogil
    @cython.exceptval(check=False)
    def start(self, row: longlong) -> longlong:
        return cython.cast(longlong, self.offsets[row])

    @cython.cfunc
    @cython.inline
    @cython.nogil
    @cython.exceptval(check=False)
    def word(self, at: longlong, stop: longlong) -> ulonglong:
        """With zeros for the bytes from ``stop`` on."""
        spare_bytes: longlong = max(at + 8 - stop, 0)
        return cython.cast(ulonglong, self.words[at]) & (EACH_BYTE * 255 >> 8 * spare_bytes)

    @cython.cfunc
    @cython.inline
    @cython.nogil
    @cython.exceptval(check=False)
    def hash(self, row: longlong) -> cython.uint:
        at: longlong = self.start(row)
        stop: longlong = self.start(row + 1)
        mixed: ulonglong = SEED ^ (stop - at)
        while at < stop:
            mixed = _mixed(_mixed(mixed ^ self.word(at, stop)))
            at += 8
        return mixed >> 32

    @cython.cfunc
    @cython.inline
    @cython.nogil
    @cython.exceptval(check=False)
    def equals(self, row: longlong, other: _Words, other_row: longlong) -> bint:
        at: longlong = self.start(row)
        stop: longlong = self.start(row + 1)
        shift: longlong = other.start(other_row) - at
        if other.start(other_row + 1) != stop + shift:
            return False
        while at < stop:
            if self.word(at, stop) != other.word(at + shift, stop + shift):
                return False
            at += 8
        return True


@cython.cfunc
@cython.inline
@cython.nogil
@cython.exceptval(check=False)
def _mixed(word: ulonglong) -> ulonglong:
    word = ((word ^ word >> 32) * MULTIPLIER) & EACH_BYTE * 255  # uncompiled, it would not wrap
    return word ^ word >> 29


@cython.final
@cython.cclass
class TextIndex:
    """A hash table from each distinct text to the first row that has it."""

    first_rows = cython.declare(object, visibility="readonly")  # for each row, by its text
    texts: _Words
    # A free slot is 0. A used one has the row plus 1 in its low bits, and part of the hash above.
    slots: cython.uint[::1]
    row_mask: cython.uint
    hash_mask: cython.uint
    hashes: cython.uint[::1]  # of the current batch
    fetched: longlong[::1]

    def __init__(
        self, data: cython.const[uchar][::1], offsets: cython.const[longlong][::1]
    ) -> None:
        self.texts = _Words(data, offsets)
        row_bits = int(self.texts.count).bit_length()
        self.row_mask = (1 << row_bits) - 1
        self.hash_mask = (1 << 32) - (1 << row_bits)
        self.slots = np.zeros(2 << row_bits, np.uint32)
        self.hashes = np.empty(BATCH, np.uint32)
        self.fetched = np.empty(2 * BATCH, np.int64)
        self.first_rows = self._look_up(self.texts, True)

    def find(
        self, data: cython.const[uchar][::1], offsets: cython.const[longlong][::1]
    ) -> NDArray[np.int32]:
        """The first row with each of some other texts; -1 where there is none."""
        return self._look_up(_Words(data, offsets), False)

    def _look_up(self, others: _Words, adds_new: bint) -> NDArray[np.int32]:
        found: cython.int[::1] = np.empty(others.count, np.int32)
        start: longlong = 0
        i: longlong
        with cython.nogil:
            while start < others.count:
                size: longlong = min(BATCH, others.count - start)
                for i in range(size):
                    self.hashes[i] = others.hash(start + i)
                self._fetch_into_cache(size, not adds_new)
                for i in range(size):
                    slot: longlong = self._slot_of(self.hashes[i], others, start + i)
                    if adds_new and not self.slots[slot]:
                        self.slots[slot] = (self.hashes[i] & self.hash_mask) | (start + i + 1)
                    found[start + i] = self._row_in(slot)
                start += size
        return np.asarray(found)

    @cython.cfunc
    @cython.nogil
    @cython.exceptval(check=False)
    def _fetch_into_cache(self, size: longlong, with_texts: bint) -> cython.void:
        """Read the memory that a batch will need, which changes no result.

        In such short loops the processor waits for many rows at once, and not for each in turn.
        """
        i: longlong
        for i in range(size):
            self.fetched[i] = self.slots[self.hashes[i] & (self.slots.shape[0] - 1)]
        if not with_texts:
            return
        for i in range(size):  # both ends of each text, which may lie in two cache lines
            slot: longlong = self._likely_slot(self.hashes[i], self.hashes[i])
            self.fetched[2 * i] = max(self._row_in(slot), 0)
            self.fetched[2 * i + 1] = self.fetched[2 * i] + 1
        for i in range(2 * size):
            self.fetched[i] = self.texts.start(self.fetched[i])
        for i in range(2 * size):
            self.fetched[i] = self.texts.words[self.fetched[i]] % 2

    @cython.cfunc
    @cython.inline
    @cython.nogil
    @cython.exceptval(check=False)
    def _slot_of(self, hashed: cython.uint, others: _Words, row: longlong) -> longlong:
        """The slot that has one of the other texts, or else the free one where it belongs."""
        slot: longlong = self._likely_slot(hashed, hashed)
        while self.slots[slot] and not others.equals(row, self.texts, self._row_in(slot)):
            slot = self._likely_slot(hashed, slot + 1)
        return slot

    @cython.cfunc
    @cython.inline
    @cython.nogil
    @cython.exceptval(check=False)
    def _likely_slot(self, hashed: cython.uint, start: longlong) -> longlong:
        """The first slot from ``start`` that is free, or has the same high bits of the hash."""
        last_slot: longlong = self.slots.shape[0] - 1
        slot: longlong = start & last_slot
        while self.slots[slot] and (self.slots[slot] ^ hashed) & self.hash_mask:
            slot = (slot + 1) & last_slot
        return slot

    @cython.cfunc
    @cython.inline
    @cython.nogil
    @cython.exceptval(check=False)
    def _row_in(self, slot: longlong) -> longlong:
        return cython.cast(longlong, self.slots[slot] & self.row_mask) - 1
