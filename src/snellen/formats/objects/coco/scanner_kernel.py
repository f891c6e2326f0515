"""Scan JSON arrays of COCO records straight into columns.

A scanner works on one window of a file. The window ends in ``PADDING`` zero bytes: a zero is
legal nowhere in JSON, so every loop stops there, and reading a few words ahead is always safe.
Functions take a position and return the position after what they read, or -1.

This module imports no NumPy, so that the command can scan while that loads (see ``head_start``).
"""

import functools
import mmap

import cython
from cython import bint, double, longlong, uchar, ulonglong

from snellen.formats.objects.coco.fields import (
    FIELDS,
    HAS_FILE_NAME,
    ID_FIELDS,
    MISSPELT,
    NAMED,
    SCALARS,
    columns_of,
    field_bits,
)

PADDING = 48
MAX_NESTING = 200
LENGTHS = ("string_lengths", "outline_lengths", "point_lengths")

# Positions in FIELDS, then the keys of an RLE object.
IMAGE_ID = cython.declare(cython.const[longlong], 0)
CATEGORY_ID = cython.declare(cython.const[longlong], 1)
BBOX = cython.declare(cython.const[longlong], 2)
SEGMENTATION = cython.declare(cython.const[longlong], 3)
KEYPOINTS = cython.declare(cython.const[longlong], 4)
SCORE = cython.declare(cython.const[longlong], 5)
FIRST_FLAG = cython.declare(cython.const[longlong], 9)
SIZE = cython.declare(cython.const[longlong], 11)
COUNTS = cython.declare(cython.const[longlong], 12)
UNKNOWN = cython.declare(cython.const[longlong], 13)

EACH_BYTE = cython.declare(cython.const[ulonglong], 0x0101010101010101)


def reserve(size: int) -> memoryview:
    """Zero bytes, which take no memory until they are written.

    They are in ordinary pages. NumPy asks for huge ones, which a virtual machine fills slowly.
    """
    return memoryview(mmap.mmap(-1, size, access=mmap.ACCESS_COPY))


def _table(rows: list[list[int]], code: str) -> memoryview:
    """Rows of 64-bit integers, with ``struct``'s code for their type."""
    values = [value.to_bytes(8, "little") for row in rows for value in row]
    shape = len(rows), len(rows[0])
    return memoryview(bytearray().join(values)).cast(code, shape)  # type: ignore[call-overload]


def _side_by_side(
    columns: dict[str, object], names: tuple[str, ...], rows: int, code: str
) -> memoryview:
    """Add some 64-bit columns to ``columns``. Return them as one table, by column and row."""
    memory = reserve(8 * rows * len(names))
    values = memory.cast(code)  # type: ignore[call-overload]
    for position, name in enumerate(names):
        columns[name] = values[position * rows : (position + 1) * rows]
    return memory.cast(code, (len(names), rows))  # type: ignore[call-overload]


def _as_words(texts: list[bytes]) -> list[int]:
    return [int.from_bytes(text[at : at + 8], "little") for text in texts for at in (0, 8)]


def _packed_letters(key: str) -> int:
    """A key of up to twelve letters, at five bits each, so without its case and separators."""
    letters = 0
    for character in key.replace("_", ""):
        letters = letters << 5 | ord(character) & 31
    return letters


@functools.cache
def _key_tables(spellings: tuple[str, ...]) -> tuple[memoryview, memoryview]:
    """A scanner's ``keys`` and ``near_keys``."""
    texts = [f'{key}"'.encode() for key in (*spellings, "size", "counts")]
    keys = [[*_as_words([text, b"\xff" * len(text)]), len(text)] for text in texts]
    near_keys = [[_packed_letters(key), MISSPELT] for key in spellings]
    near_keys.append([_packed_letters("file_name"), HAS_FILE_NAME])
    return _table(keys, "Q"), _table(near_keys, "q")


def _split_tenth(places: int) -> tuple[float, float]:
    """``10**-places`` as its top 22 bits and the remainder."""
    power = int("1" + "0" * places)
    scale = 1 << power.bit_length() + 21
    coarse, remainder = divmod(scale, power)
    return coarse / scale, remainder / (power * scale)


TENTHS = cython.declare(double[128], [part for n in range(64) for part in _split_tenth(n)])
TRUE_WORD = cython.declare(ulonglong, _as_words([b"true"])[0])
FALSE_WORD = cython.declare(ulonglong, _as_words([b"false"])[0])
NULL_WORD = cython.declare(ulonglong, _as_words([b"null"])[0])
NAN_WORD = cython.declare(ulonglong, _as_words([b"NaN"])[0])
INFINITY_WORD = cython.declare(ulonglong, _as_words([b"Infinity"])[0])
WHOLE_TENS = cython.declare(ulonglong[9], [int("1" + "0" * n) for n in range(9)])
# With this many digits in all, the first eight must be less than this for 60 bits to hold them.
MOST_HEAD = cython.declare(
    ulonglong[25], [int("1" + "0" * min(26 - n, 8)) for n in range(24)] + [0]
)
TENS = cython.declare(double[23], [float(f"1e{n}") for n in range(23)])  # all exact
NAN = cython.declare(double, float("nan"))
INFINITY = cython.declare(double, float("inf"))


@cython.cfunc
@cython.inline
@cython.nogil
@cython.exceptval(check=False)
def _wrapped(word: ulonglong) -> ulonglong:
    """Uncompiled, integers do not wrap by themselves."""
    return word & EACH_BYTE * 255


@cython.cfunc
@cython.inline
@cython.nogil
@cython.exceptval(check=False)
def _bytes_before(marks: ulonglong) -> longlong:
    """How many bytes precede the first whose high bit is set; 8 if there is none."""
    before: ulonglong = (_wrapped((marks - 1) & ~marks) >> 7) & EACH_BYTE
    return _wrapped(before * EACH_BYTE) >> 56


@cython.cfunc
@cython.inline
@cython.nogil
@cython.exceptval(check=False)
def _non_digits(word: ulonglong) -> ulonglong:
    """The high bit of each byte that is no digit, at least as far as the text is ASCII."""
    values: ulonglong = word ^ EACH_BYTE * 48
    return ((values + EACH_BYTE * 118) | values) & EACH_BYTE * 128


@cython.cfunc
@cython.inline
@cython.nogil
@cython.exceptval(check=False)
def _leading_digits(word: ulonglong) -> longlong:
    return _bytes_before(_non_digits(word))


@cython.cfunc
@cython.inline
@cython.nogil
@cython.exceptval(check=False)
def _digits_value(word: ulonglong, count: longlong) -> ulonglong:
    """The number spelt by the first ``count`` bytes: join digits, then pairs, then fours."""
    shift: longlong = 32 - 4 * count
    word = ((word << shift) << shift) & EACH_BYTE * 15
    word = (word * (1 + (10 << 8)) >> 8) & cython.cast(ulonglong, 0x00FF00FF00FF00FF)
    word = (word * (1 + (100 << 16)) >> 16) & cython.cast(ulonglong, 0x0000FFFF0000FFFF)
    return _wrapped(word * (1 + (cython.cast(ulonglong, 10000) << 32))) >> 32


@cython.cfunc
@cython.inline
@cython.nogil
@cython.exceptval(check=False)
def _plain_characters(word: ulonglong) -> longlong:
    """How many bytes precede the first quote, backslash or control character."""
    quotes: ulonglong = word ^ EACH_BYTE * 34
    slashes: ulonglong = word ^ EACH_BYTE * 92
    low: ulonglong = (quotes - EACH_BYTE) | (slashes - EACH_BYTE) | (word - EACH_BYTE * 32)
    return _bytes_before(low & ~word & EACH_BYTE * 128)


@cython.cfunc
@cython.inline
@cython.nogil
@cython.exceptval(check=False)
def _decimal(whole: longlong, places: longlong) -> double:
    """``whole / 10**places`` rounded once, or NaN if no quick way is sure to be right."""
    if whole >> 44 and 0 < places < 64:
        # The top 31 of the 60 bits times the 22 of the coarse factor are exact. What remains is
        # so small that its own rounding errors can be bracketed.
        low: longlong = whole & 0x1FFFFFFF
        exact: double = (whole - low) * TENTHS[2 * places]
        rest: double = low * TENTHS[2 * places] + whole * TENTHS[2 * places + 1]
        result: double = exact + rest * 1.000000000000002
        if result == exact + rest * 0.999999999999998:
            return result
    if places == 0:
        return cython.cast(double, whole)
    if whole >> 53 or not -22 <= places <= 22:
        return NAN
    return whole / TENS[places] if places > 0 else whole * TENS[-places]


@cython.cfunc
@cython.inline
@cython.nogil
@cython.exceptval(check=False)
def _is_digit(character: longlong) -> bint:
    return 48 <= character <= 57


@cython.final
@cython.cclass
class Scanner:
    """A window of text and the columns read from it, both reused from window to window."""

    window = cython.declare(object, visibility="readonly")
    columns = cython.declare(dict, visibility="readonly")  # the wanted ones, with their spare room
    rows = cython.declare(longlong, visibility="readonly")
    first = cython.declare(longlong, visibility="readonly")  # where the first record began
    resume = cython.declare(longlong, visibility="readonly")  # the next record, or past the array
    closed = cython.declare(bint, visibility="readonly")  # the array ended
    fault = cython.declare(longlong, visibility="readonly")  # where the syntax broke, or -1
    too_deep = cython.declare(bint, visibility="readonly")

    text: uchar[::1]
    keys: ulonglong[:, ::1]  # with its closing quote: two words, their two masks, the length
    near_keys: longlong[:, ::1]  # packed letters, and the bit that a key with those sets
    near_bits: longlong  # set by the unknown keys of the current record
    wanted: longlong
    max_nesting: longlong
    named: longlong
    key: longlong  # the last key read
    count: longlong  # of the last string's characters or the last list's numbers
    exponent: longlong  # of the last number that had one
    value: double  # the last number read
    inexact: bint  # see fields.INEXACT

    present: cython.ushort[::1]
    malformed: cython.ushort[::1]
    ids: longlong[:, ::1]
    scalars: double[:, ::1]
    boxes: double[:, ::1]
    mask_sizes: double[:, ::1]
    lengths: longlong[:, ::1]  # of each row's part of strings, outlines and points
    strings: uchar[::1]
    outlines: double[::1]
    points: double[::1]
    names: uchar[::1]
    strings_used: longlong
    outlines_used: longlong
    points_used: longlong
    names_used: longlong
    string_length: longlong  # these three are the current record's
    outline_length: longlong
    point_length: longlong
    name_count: longlong
    last_names: longlong[:, ::1]  # start, length and number of the last name in each id field

    def __init__(
        self, size: int, wanted: int, spellings: tuple[str, ...] = FIELDS, room: int = 0
    ) -> None:
        """``spellings`` are the keys that stand for the fields.

        The columns hold the records of one window, or of ``room`` bytes of text if that is more.
        """
        self.keys, self.near_keys = _key_tables(spellings)
        self.near_bits = 0
        self.text = self.window = reserve(size + PADDING)
        self.wanted = wanted
        self.max_nesting = MAX_NESTING
        self.named = NAMED
        self._reserve_columns(size + PADDING, max(size, room) + PADDING)
        self.last_names = _table([[0, 0, 0], [0, 0, 0]], "q")
        self.key = self.count = self.exponent = 0
        self.value = 0
        self._clear(-1)

    def _reserve_columns(self, size: int, room: int) -> None:
        """Strings and numbers of fields that are not wanted only pass through their columns."""
        rows = room // 48
        wants_masks = self.wanted & field_bits("segmentation")
        wants_points = self.wanted & field_bits("keypoints")
        mask_room, mask_rows = (room, rows) if wants_masks else (size, 1)
        point_room = room if wants_points else size
        length_rows = rows if wants_masks or wants_points else 1
        columns: dict[str, object] = {}
        self.ids = _side_by_side(columns, ID_FIELDS, rows, "q")
        self.scalars = _side_by_side(columns, SCALARS, rows, "d")
        self.lengths = _side_by_side(columns, LENGTHS, length_rows, "q")
        self.present = columns["present"] = reserve(2 * rows).cast("H")
        self.malformed = columns["malformed"] = reserve(2 * rows).cast("H")
        self.boxes = columns["bbox"] = reserve(32 * rows).cast("d", (rows, 4))
        self.mask_sizes = columns["mask_sizes"] = reserve(16 * mask_rows).cast("d", (mask_rows, 2))
        self.strings = columns["strings"] = reserve(mask_room)
        # Any number takes two characters, with the comma after it.
        self.outlines = columns["outlines"] = reserve(mask_room // 2 * 8).cast("d")
        self.points = columns["points"] = reserve(point_room // 2 * 8).cast("d")
        self.names = reserve(room)
        self.columns = {name: columns[name] for name in columns_of(self.wanted)}

    def skip_value(self) -> int:
        """Check the value at the start of the window and return its end, or -1."""
        end: longlong
        self._clear(0)
        with cython.nogil:
            end = self._skip(0, 0)
        return end

    def scan(self, stop: longlong) -> None:
        """Read records from the start of the window until one starts at ``stop`` or later."""
        with cython.nogil:
            self._clear(0)
            self._records(0, stop)

    def scan_on(self, stop: longlong) -> None:
        """Like ``scan``, but keep the records of earlier windows, for which there must be room."""
        with cython.nogil:
            self._start_window(0)
            self._records(0, stop)

    def scan_from_guess(self, stop: longlong) -> None:
        """Like ``scan``, from the first place that looks like the start of a record.

        The guess may lie inside a string or a nested value, so the caller must confirm ``first``.
        """
        start: longlong
        tries: longlong = 0
        with cython.nogil:
            self._clear(-1)
            for start in range(stop):
                if self.text[start] == 0 or tries == 64:
                    break
                if self.text[start] == ord("{"):
                    tries += 1
                    self._clear(start)
                    if self._record(start) >= 0 and self.present[0] & 1 << IMAGE_ID:
                        self._clear(start)
                        self._records(start, stop)
                        break
                    self._clear(-1)

    def length_of(self, column: str) -> int:
        """How much of a column is filled."""
        if column == "strings":
            return self.strings_used
        if column == "outlines":
            return self.outlines_used
        return self.points_used if column == "points" else self.rows

    def names_json(self) -> bytes:
        """The ids that are not small whole numbers, as a JSON list; empty if there are none."""
        return b"[%b]" % bytes(self.names[: self.names_used - 1]) if self.names_used else b""

    @cython.cfunc
    @cython.nogil
    @cython.exceptval(check=False)
    def _clear(self, first: longlong) -> cython.void:
        self.rows = self.name_count = 0
        self.strings_used = self.outlines_used = self.points_used = self.names_used = 0
        self._start_window(first)

    @cython.cfunc
    @cython.nogil
    @cython.exceptval(check=False)
    def _start_window(self, first: longlong) -> cython.void:
        self.first = self.resume = first
        self.closed = self.too_deep = False
        self.fault = self.last_names[0, 1] = self.last_names[1, 1] = -1

    @cython.cfunc
    @cython.nogil
    @cython.exceptval(check=False)
    def _fail(self, at: longlong) -> longlong:
        self.fault = at
        return -1

    # Eight bytes at a time. Only NumPy can make a view of overlapping words, so these two take an
    # address: that of the last byte, which is the index for the checked build to test.

    @cython.cfunc
    @cython.inline
    @cython.nogil
    @cython.exceptval(check=False)
    def _load(self, at: longlong) -> ulonglong:
        if not cython.compiled:
            return int.from_bytes(self.text[at : at + 8], "little")
        return cython.cast(cython.p_ulonglong, cython.address(self.text[at + 7]) - 7)[0]

    @cython.cfunc
    @cython.inline
    @cython.nogil
    @cython.exceptval(check=False)
    def _store(self, at: longlong, word: ulonglong) -> cython.void:
        if not cython.compiled:
            self.strings[at : at + 8] = word.to_bytes(8, "little")
        else:
            cython.cast(cython.p_ulonglong, cython.address(self.strings[at + 7]) - 7)[0] = word

    # COCO records

    @cython.cfunc
    @cython.nogil
    @cython.exceptval(check=False)
    def _records(self, at: longlong, stop: longlong) -> cython.void:
        end: longlong
        while at < stop and self.rows < self.present.shape[0] and not self.closed:
            end = self._record(at)
            if end < 0:
                return
            at = self._space(end)
            if self.text[at] == ord("]"):
                self.closed = True
                at += 1
            elif self.text[at] == ord(","):
                at = self._space(at + 1)
                if self.text[at] != ord("{"):
                    self.fault = at
                    return
            else:
                self.fault = at
                return
            if self.wanted & 1 << SEGMENTATION:
                self.lengths[0, self.rows] = self.string_length
                self.lengths[1, self.rows] = self.outline_length
                self.strings_used += self.string_length
                self.outlines_used += self.outline_length
            if self.wanted & 1 << KEYPOINTS:
                self.lengths[2, self.rows] = self.point_length
                self.points_used += self.point_length
            self.rows += 1
            self.resume = at

    @cython.cfunc
    @cython.nogil
    @cython.exceptval(check=False)
    def _record(self, at: longlong) -> longlong:
        row: longlong = self.rows
        present: longlong = 0
        malformed: longlong = 0
        field: longlong
        bit: longlong
        end: longlong
        if self.text[at] != ord("{"):
            return self._fail(at)
        self.string_length = self.outline_length = self.point_length = 0
        self.inexact = False
        self.near_bits = 0
        at = self._space(at + 1)
        while self.text[at] != ord("}"):
            at = self._key(at)
            if at < 0:
                return -1
            field = self.key
            bit = 1 << field
            end = -1
            present |= bit
            malformed &= ~bit
            if self.wanted & bit:
                end = self._field(field, at, row)
            if end < 0:
                self.inexact = True
                if self._is_blank(at):
                    present &= ~bit
                else:
                    malformed |= bit & self.wanted
                end = self._skip(at, 1)
                if end < 0:
                    return -1
            at = self._next_member(end)
            if at < 0:
                return -1
        self.present[row] = present & (1 << SIZE) - 1 | self.inexact << SIZE | self.near_bits
        self.malformed[row] = malformed
        return at + 1

    @cython.cfunc
    @cython.inline
    @cython.nogil
    @cython.exceptval(check=False)
    def _field(self, field: longlong, at: longlong, row: longlong) -> longlong:
        """Store one field, or return -1 if its value is blank or not of the usual type."""
        end: longlong
        if field <= CATEGORY_ID:
            return self._id(field, at, row)
        if field == BBOX:
            end = self._numbers(at, self.points, self.points_used + self.point_length)
            if end < 0 or self.count != 4:
                return -1
            at = self.points_used + self.point_length
            for field in range(4):
                self.boxes[row, field] = self.points[at + field]
            return end
        if field == SEGMENTATION:
            self.string_length = self.outline_length = 0
            if self.text[at] == ord("{"):
                return self._run_lengths(at, row)
            return self._polygons(at, row)
        if field == KEYPOINTS:
            end = self._numbers(at, self.points, self.points_used)
            self.point_length = self.count if end >= 0 else 0
            return end if self.count else -1
        end = self._number(at)
        if end < 0 and field >= FIRST_FLAG:
            self.value = self.text[at] == ord("t")
            end = max(self._word(at, TRUE_WORD, 4), self._word(at, FALSE_WORD, 5))
        self.scalars[field - SCORE, row] = self.value
        return end

    @cython.cfunc
    @cython.inline
    @cython.nogil
    @cython.exceptval(check=False)
    def _id(self, field: longlong, at: longlong, row: longlong) -> longlong:
        """A small whole number is stored as it is; any other id is noted for ``json`` to read."""
        inexact: bint = self.inexact
        end: longlong = self._number(at)
        self.inexact = inexact
        if end >= 0:
            if -9e15 < self.value < 9e15 and self.value == cython.cast(longlong, self.value):
                self.ids[field, row] = cython.cast(longlong, self.value)
                return end
        elif self.text[at] == ord('"'):
            end = self._string(at, -1)
        if end >= 0:
            self.ids[field, row] = self.named + self._name(field, at, end - at)
        return end

    @cython.cfunc
    @cython.nogil
    @cython.exceptval(check=False)
    def _name(self, field: longlong, at: longlong, length: longlong) -> longlong:
        i: longlong
        last: longlong = self.last_names[field, 0]
        if length == self.last_names[field, 1]:
            i = 0
            while i < length and self.text[at + i] == self.text[last + i]:
                i += 1
            if i == length:
                return self.last_names[field, 2]
        for i in range(length):
            self.names[self.names_used + i] = self.text[at + i]
        self.names[self.names_used + length] = ord(",")
        self.names_used += length + 1
        self.last_names[field, 0] = at
        self.last_names[field, 1] = length
        self.last_names[field, 2] = self.name_count
        self.name_count += 1
        return self.name_count - 1

    @cython.cfunc
    @cython.nogil
    @cython.exceptval(check=False)
    def _polygons(self, at: longlong, row: longlong) -> longlong:
        """Store each polygon as its count of numbers, then the numbers."""
        used: longlong = self.outlines_used
        if self.text[at] != ord("["):
            return -1
        while True:
            at = self._numbers(self._space(at + 1), self.outlines, used + 1)
            if at < 0:
                return -1
            self.outlines[used] = self.count
            used += self.count + 1
            at = self._space(at)
            if self.text[at] != ord(","):
                break
        if self.text[at] != ord("]"):
            return -1
        self.mask_sizes[row, 0] = self.mask_sizes[row, 1] = NAN
        self.outline_length = used - self.outlines_used
        return at + 1

    @cython.cfunc
    @cython.nogil
    @cython.exceptval(check=False)
    def _run_lengths(self, at: longlong, row: longlong) -> longlong:
        characters: longlong = 0
        counts: longlong = 0
        has_size: bint = False
        has_counts: bint = False
        end: longlong
        spare: longlong
        at = self._space(at + 1)
        while self.text[at] != ord("}"):
            self.strings_used += characters  # an escaped key is spelt out behind the counts
            at = self._key(at)
            self.strings_used -= characters
            if at < 0:
                return -1
            end = -1
            if self.key == SIZE:
                spare = self.outlines_used + counts
                inexact: bint = self.inexact
                end = self._numbers(at, self.outlines, spare)
                self.inexact = inexact
                has_size = end >= 0 and self.count == 2
                if has_size:
                    self.mask_sizes[row, 0] = self.outlines[spare]
                    self.mask_sizes[row, 1] = self.outlines[spare + 1]
                    has_size = self.outlines[spare] >= 0 and self.outlines[spare + 1] >= 0
            elif self.key == COUNTS:
                characters = counts = 0
                if self.text[at] == ord('"'):
                    end = self._string(at, self.strings_used)
                    characters = self.count
                else:
                    end = self._numbers(at, self.outlines, self.outlines_used)
                    counts = self.count
                has_counts = end >= 0
                if not has_counts:
                    characters = counts = 0
            if end < 0:
                self.inexact = True
                end = self._skip(at, 2)
            at = self._next_member(end) if end >= 0 else -1
            if at < 0:
                return -1
        if not (has_size and has_counts):
            return -1
        self.string_length = characters
        self.outline_length = counts
        return at + 1

    # JSON

    @cython.cfunc
    @cython.inline
    @cython.nogil
    @cython.exceptval(check=False)
    def _space(self, at: longlong) -> longlong:
        character: longlong = self.text[at]
        while character <= 32 and (character == 32 or character in (9, 10, 13)):
            at += 1
            character = self.text[at]
        return at

    @cython.cfunc
    @cython.inline
    @cython.nogil
    @cython.exceptval(check=False)
    def _word(self, at: longlong, spelling: ulonglong, length: longlong) -> longlong:
        found: ulonglong = self._load(at) & EACH_BYTE * 255 >> 64 - 8 * length
        return at + length if found == spelling else -1

    @cython.cfunc
    @cython.nogil
    @cython.exceptval(check=False)
    def _is_blank(self, at: longlong) -> bint:
        """``null`` and ``[]`` both mean that a field is not given."""
        if self.text[at] == ord("["):
            return self.text[self._space(at + 1)] == ord("]")
        return self.text[at] == ord("n")

    @cython.cfunc
    @cython.inline
    @cython.nogil
    @cython.exceptval(check=False)
    def _key_of(self, head: ulonglong, tail: ulonglong) -> longlong:
        """Which key starts with these two words."""
        key: longlong
        for key in range(UNKNOWN):
            if (
                head & self.keys[key, 2] == self.keys[key, 0]
                and tail & self.keys[key, 3] == self.keys[key, 1]
            ):
                return key
        return UNKNOWN

    @cython.cfunc
    @cython.inline
    @cython.nogil
    @cython.exceptval(check=False)
    def _key(self, at: longlong) -> longlong:
        """Set ``key`` and move to the member's value."""
        end: longlong
        key: longlong
        if self.text[at] != ord('"'):
            return self._fail(at)
        key = self._key_of(self._load(at + 1), self._load(at + 9))
        if key != UNKNOWN:
            end = at + 1 + cython.cast(longlong, self.keys[key, 4])
        else:
            spare: longlong = self.strings_used + self.string_length
            end = self._string(at, spare)
            if end < 0:
                return -1
            if self.count != end - at - 2:  # it has escapes, so it may yet be one of ours
                self.strings[spare + self.count] = ord('"')
                key = self._spelt_key(spare)
            else:
                self._note_near_key(at + 1, end - 1)
        self.key = key
        at = self._space(end)
        return self._space(at + 1) if self.text[at] == ord(":") else self._fail(at)

    @cython.cfunc
    @cython.nogil
    @cython.exceptval(check=False)
    def _spelt_key(self, at: longlong) -> longlong:
        """Which key has been spelt out in ``strings``."""
        head: ulonglong = 0
        tail: ulonglong = 0
        i: longlong
        for i in range(8):
            head |= cython.cast(ulonglong, self.strings[at + i]) << 8 * i
            tail |= cython.cast(ulonglong, self.strings[at + 8 + i]) << 8 * i
        return self._key_of(head, tail)

    @cython.cfunc
    @cython.nogil
    @cython.exceptval(check=False)
    def _note_near_key(self, start: longlong, stop: longlong) -> cython.void:
        letters: longlong = 0
        character: longlong
        at: longlong
        key: longlong
        for at in range(start, stop):
            character = self.text[at]
            if character != ord("_") and character != ord("-") and character != ord(" "):
                if letters >> 55:
                    return
                letters = letters << 5 | character & 31
        for key in range(self.near_keys.shape[0]):
            if letters == self.near_keys[key, 0]:
                self.near_bits |= self.near_keys[key, 1]

    @cython.cfunc
    @cython.inline
    @cython.nogil
    @cython.exceptval(check=False)
    def _next_member(self, at: longlong) -> longlong:
        """Move from the end of a value to the next key or the closing brace."""
        at = self._space(at)
        if self.text[at] == ord(","):
            at = self._space(at + 1)
            return at if self.text[at] == ord('"') else self._fail(at)
        return at if self.text[at] == ord("}") else self._fail(at)

    @cython.cfunc
    @cython.nogil
    @cython.exceptval(check=False)
    def _skip(self, at: longlong, depth: longlong) -> longlong:
        """Pass over any value, checking its syntax."""
        character: longlong = self.text[at]
        end: longlong
        if character == ord('"'):
            return self._string(at, -1)
        if character != ord("[") and character != ord("{"):
            end = self._skip_number(at)
            if end < 0:
                end = max(self._word(at, TRUE_WORD, 4), self._word(at, FALSE_WORD, 5))
                end = max(end, self._word(at, NULL_WORD, 4))
            return end if end >= 0 else self._fail(at)
        if depth >= self.max_nesting:
            self.too_deep = True
            return self._fail(at)
        at = self._space(at + 1)
        if character == ord("{"):
            while self.text[at] != ord("}"):
                end = self._string(at, -1) if self.text[at] == ord('"') else self._fail(at)
                if end < 0:
                    return -1
                at = self._space(end)
                if self.text[at] != ord(":"):
                    return self._fail(at)
                end = self._skip(self._space(at + 1), depth + 1)
                at = self._next_member(end) if end >= 0 else -1
                if at < 0:
                    return -1
            return at + 1
        if self.text[at] == ord("]"):
            return at + 1
        while True:
            end = self._short_decimal(at)
            if end < 0:
                end = self._skip(at, depth + 1)
            if end < 0:
                return -1
            at = self._space(end)
            if self.text[at] != ord(","):
                return at + 1 if self.text[at] == ord("]") else self._fail(at)
            at = self._space(at + 1)

    @cython.cfunc
    @cython.inline
    @cython.nogil
    @cython.exceptval(check=False)
    def _short_decimal(self, at: longlong) -> longlong:
        """Pass over a number such as a polygon's 123.45, if a comma follows within the word."""
        word: ulonglong = self._load(at)
        marks: ulonglong = _non_digits(word)
        point: longlong = _bytes_before(marks)
        end: longlong = _bytes_before(marks & marks - 1)
        has_both_parts: bint = (point > 0) & (end > point + 1) & (end < 8)
        has_leading_zero: bint = (point > 1) & (word & 255 == ord("0"))
        has_marks: bint = (self.text[at + point] == ord(".")) & (self.text[at + end] == ord(","))
        return at + end if has_both_parts & has_marks and not has_leading_zero else -1

    @cython.cfunc
    @cython.nogil
    @cython.exceptval(check=False)
    def _string(self, at: longlong, into: longlong) -> longlong:
        """Pass over a string. Unless ``into`` is -1, spell it out in ``strings`` from there.

        ``count`` is set to its length. Escapes that no key or RLE can hold become zero bytes.
        """
        length: longlong = 0
        word: ulonglong
        plain: longlong
        character: longlong
        digit: longlong
        at += 1
        while True:
            word = self._load(at)
            if into >= 0:
                self._store(into + length, word)
            plain = _plain_characters(word)
            if plain == 8:
                at += 8
                length += 8
                continue
            at += plain
            length += plain
            if self.text[at] == ord('"'):
                self.count = length
                return at + 1
            if self.text[at] != ord("\\"):
                return self._fail(at)
            character = self.text[at + 1]
            at += 2
            if character == ord("u"):
                character = 0
                for _ in range(4):
                    digit = self.text[at]
                    if not (_is_digit(digit) or ord("a") <= digit | 32 <= ord("f")):
                        return self._fail(at)
                    character = 16 * character + (digit & 15) + 9 * (digit >> 6)
                    at += 1
            elif character not in b'\\"/bfnrt':
                return self._fail(at - 1)
            elif character != ord("\\"):
                character = 0
            if into >= 0:
                self.strings[into + length] = character if 48 <= character < 128 else 0
            length += 1

    @cython.cfunc
    @cython.inline
    @cython.nogil
    @cython.exceptval(check=False)
    def _numbers(self, at: longlong, numbers: double[::1], into: longlong) -> longlong:
        """Store a flat list of numbers, and set ``count``."""
        count: longlong = 0
        if self.text[at] != ord("["):
            return -1
        at = self._space(at + 1)
        if self.text[at] != ord("]"):
            while True:
                at = self._number(at)
                if at < 0:
                    return -1
                numbers[into + count] = self.value
                count += 1
                at = self._space(at)
                if self.text[at] != ord(","):
                    break
                at = self._space(at + 1)
        self.count = count
        return at + 1 if self.text[at] == ord("]") else -1

    @cython.cfunc
    @cython.inline
    @cython.nogil
    @cython.exceptval(check=False)
    def _number(self, start: longlong) -> longlong:
        """Pass over a number, and set ``value`` to what ``float`` would give."""
        at: longlong = start
        head: ulonglong = self._load(at)
        if head & 255 == ord("-"):
            at += 1
            head = self._load(at)
        whole_digits: longlong = _leading_digits(head)
        if whole_digits == 0:
            return self._not_finite(at, at > start)
        if (whole_digits > 1) & (head & 255 == ord("0")):
            return -1

        # Take the digits as three words, with the point spliced out.
        count: longlong = whole_digits
        has_point: bint = count < 8 and self.text[at + count] == ord(".")
        if has_point:
            before: ulonglong = (cython.cast(ulonglong, 1) << 8 * count) - 1
            at += 1
            head = head & before | self._load(at) & ~before
            count = _leading_digits(head)
            if count == whole_digits:
                return -1
        whole: ulonglong = _digits_value(head, count)
        if count == 8:
            middle: ulonglong = self._load(at + 8)
            tail: ulonglong = self._load(at + 16)
            in_middle: longlong = _leading_digits(middle)
            in_tail: longlong = _leading_digits(tail) & -(in_middle >> 3)
            count += in_middle + in_tail
            if whole >= MOST_HEAD[count] or (not has_point and self.text[at + count] == ord(".")):
                return self._long_number(start)
            whole = whole * WHOLE_TENS[in_middle] + _digits_value(middle, in_middle)
            whole = whole * WHOLE_TENS[in_tail] + _digits_value(tail, in_tail)
        at += count

        places: longlong = count - whole_digits if has_point else 0
        if self.text[at] | 32 == ord("e"):
            at = self._exponent(at + 1)
            if at < 0:
                return -1
            places -= self.exponent
        self.inexact |= places == 0  # it may be an int to json
        value: double = _decimal(whole, places)
        if value != value:
            self.value = self._ask_python(start, at)
        else:
            self.value = -value if self.text[start] == ord("-") else value
        return at

    @cython.cfunc
    @cython.nogil
    @cython.exceptval(check=False)
    def _long_number(self, start: longlong) -> longlong:
        """The same, for a number with too many digits for the quick way."""
        end: longlong = self._skip_number(start)
        if end >= 0:
            self.inexact = True
            self.value = self._ask_python(start, end)
        return end

    @cython.cfunc
    @cython.nogil
    @cython.exceptval(check=False)
    def _skip_number(self, start: longlong) -> longlong:
        first: longlong = start + (self.text[start] == ord("-"))
        at: longlong = self._digits(first)
        if at < 0:
            return self._not_finite(first, first > start)
        if (at > first + 1) & (self.text[first] == ord("0")):
            return -1
        if self.text[at] == ord("."):
            at = self._digits(at + 1)
        if at >= 0 and self.text[at] | 32 == ord("e"):
            return self._exponent(at + 1)
        return at

    @cython.cfunc
    @cython.inline
    @cython.nogil
    @cython.exceptval(check=False)
    def _digits(self, start: longlong) -> longlong:
        """Pass over one digit or more."""
        at: longlong = start
        while not _non_digits(self._load(at)):
            at += 8
        at += _leading_digits(self._load(at))
        return at if at > start else -1

    @cython.cfunc
    @cython.nogil
    @cython.exceptval(check=False)
    def _exponent(self, at: longlong) -> longlong:
        """Set ``exponent``."""
        sign: longlong = self.text[at]
        size: longlong = 0
        if sign == ord("-") or sign == ord("+"):
            at += 1
        if not _is_digit(self.text[at]):
            return -1
        while _is_digit(self.text[at]):
            size = min(10 * size + self.text[at] - 48, 2000000000)
            at += 1
        self.exponent = -size if sign == ord("-") else size
        return at

    @cython.cfunc
    @cython.nogil
    @cython.exceptval(check=False)
    def _not_finite(self, at: longlong, negative: bint) -> longlong:
        """Python writes these, so they are read here and refused later, by name."""
        if self.text[at] == ord("N") and not negative:
            self.value = NAN
            return self._word(at, NAN_WORD, 3)
        self.value = -INFINITY if negative else INFINITY
        return self._word(at, INFINITY_WORD, 8)

    @cython.cfunc
    @cython.nogil
    @cython.exceptval(check=False)
    def _ask_python(self, start: longlong, end: longlong) -> double:
        with cython.gil:
            return float(bytes(self.window[start:end]))
