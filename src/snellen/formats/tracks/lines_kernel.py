"""Scan the lines of a tracking file straight into columns."""

from typing import Any

import cython
import numpy as np
from cython import bint, double, longlong, uchar, ulonglong

from snellen.core import arrays

Text: Any = cython.typedef(cython.const[uchar][::1])

MOST_LETTERS = cython.declare(cython.const[longlong], 10)  # of a word, at five bits each
MOST_DIGITS = cython.declare(cython.const[longlong], 19)  # that 64 bits hold
TENS = cython.declare(double[23], [float(f"1e{power}") for power in range(23)])  # all exact
NAN = cython.declare(double, float("nan"))


def count_lines(data: bytes) -> int:
    """How many line feeds there are. ``bytes.count`` would hold the GIL."""
    text: Text = memoryview(data)
    total: longlong = 0
    block: longlong
    at: longlong
    with cython.nogil:
        for block in range(0, text.shape[0], 240):
            in_block: uchar = 0  # a narrow sum is vectorised well
            for at in range(block, min(block + 240, text.shape[0])):
                in_block += text[at] == ord("\n")
            total += in_block
    return total


def scan_lines(
    data: bytes,
    start: longlong,
    separator: uchar,
    fields: longlong,
    word_field: longlong,
    columns: double[:, ::1],
    line_starts: longlong[::1],
) -> tuple[int, int]:
    """Read the first fields of each line that is not blank, as many as there are ``columns``.

    ``data`` must end in a line feed. A ``separator`` of a space stands for any white space. The
    ``word_field``, if it is not -1, holds a word, whose first letters are packed into a number.
    Returns the count of rows, and the offset of the line that stopped the scan or -1. That line
    has something other than a number, or not as many ``fields`` as the others.
    """
    text: Text = memoryview(data)
    wanted: longlong = columns.shape[0]
    is_spaced: bint = separator == ord(" ")
    # The numbers that plain arithmetic cannot round: each one's field, row, start and stop.
    hard: longlong[:, ::1] = np.empty((4096, 4), np.int64)
    hard_count: longlong = 0
    rows: longlong = 0
    at: longlong = start
    fault: longlong = -1
    field: longlong
    entry: longlong
    while at < text.shape[0] and fault < 0:
        hard_count = 0
        with cython.nogil:
            while at < text.shape[0] and hard_count + wanted <= hard.shape[0]:
                line_start: longlong = at
                while _is_padding(text[at]) or text[at] == separator:
                    at += 1
                if text[at] == ord("\n"):
                    at += 1
                    continue
                at = line_start
                for field in range(wanted):
                    while _is_padding(text[at]):
                        at += 1
                    first: longlong = at
                    if field == word_field:
                        letters: longlong = 0
                        while text[at] > ord(" "):
                            if at - first < MOST_LETTERS:
                                letters = letters << 5 | text[at] & 31
                            at += 1
                        columns[field, rows] = letters
                    else:
                        is_negative: bint = text[at] == ord("-")
                        if is_negative or text[at] == ord("+"):
                            at += 1
                        whole: ulonglong = 0
                        digits: longlong = -at
                        places: longlong = 0
                        while _is_digit(text[at]):
                            whole = whole * 10 + (text[at] - ord("0"))
                            at += 1
                        digits += at
                        if text[at] == ord("."):
                            at += 1
                            while _is_digit(text[at]):
                                whole = whole * 10 + (text[at] - ord("0"))
                                places += 1
                                at += 1
                            digits += places
                        if digits == 0:
                            fault = line_start
                            break
                        value: double = NAN
                        if text[at] | 32 == ord("e"):
                            stop: longlong = _exponent_end(text, at + 1)
                            if stop < 0:
                                fault = line_start
                                break
                            places -= _exponent(text, at + 1, stop)
                            at = stop
                        if digits <= MOST_DIGITS:
                            value = _decimal(whole, places)
                        columns[field, rows] = -value if is_negative else value
                        if value != value:
                            hard[hard_count, 0], hard[hard_count, 1] = field, rows
                            hard[hard_count, 2], hard[hard_count, 3] = first, at
                            hard_count += 1
                    if field + 1 < wanted and text[at] == separator:
                        at += 1
                        continue
                    end: longlong = at
                    while _is_padding(text[at]):
                        at += 1
                    is_followed: bint = at > end if is_spaced else text[at] == separator
                    if not is_followed and (field + 1 < wanted or text[at] != ord("\n")):
                        fault = line_start
                        break
                    if field + 1 < wanted and not is_spaced:
                        at += 1
                if fault >= 0:
                    break
                found: longlong = wanted
                if is_spaced:
                    while text[at] != ord("\n"):
                        found += _is_padding(text[at - 1]) and not _is_padding(text[at])
                        at += 1
                else:
                    while text[at] != ord("\n"):
                        found += text[at] == separator
                        at += 1
                at += 1
                if found != fields:
                    fault = line_start
                    break
                line_starts[rows] = line_start
                rows += 1
        for entry in range(hard_count):
            columns[hard[entry, 0], hard[entry, 1]] = float(data[hard[entry, 2] : hard[entry, 3]])
    return rows, fault


def whole_numbers(values: cython.const[double][::1]) -> tuple[arrays.Rows, int]:
    """The values as integers, and the first row that is not surely a whole number, or -1."""
    numbers: longlong[::1] = np.empty(values.shape[0], np.int64)
    fault: longlong = -1
    row: longlong
    with cython.nogil:
        for row in range(values.shape[0]):
            is_exact: bint = abs(values[row]) < 9007199254740992.0
            numbers[row] = cython.cast(longlong, values[row]) if is_exact else 0
            if numbers[row] != values[row]:
                fault = row
                break
    return np.asarray(numbers), fault


@cython.cfunc
@cython.inline
@cython.nogil
@cython.exceptval(check=False)
def _decimal(whole: ulonglong, places: longlong) -> double:
    """``whole / 10**places`` rounded once, or NaN if no quick way is sure to be right."""
    if not -22 <= places <= 22:
        return NAN
    if whole >> 53:
        return _long_quotient(whole, TENS[places]) if places >= 0 else NAN
    exact: double = cython.cast(longlong, whole)
    return exact / TENS[places] if places > 0 else exact * TENS[-places]


@cython.cfunc
@cython.nogil
@cython.exceptval(check=False)
def _long_quotient(whole: ulonglong, divisor: double) -> double:
    """For up to 64 bits, as ``numpy.savetxt`` writes by default.

    The top 53 bits are divided first. Dekker's product gives their remainder exactly, and the
    correction that follows from it is so small that its own rounding can be bracketed.
    """
    top: double = cython.cast(longlong, whole >> 11) * 2048.0
    quotient: double = top / divisor
    product: double = quotient * divisor
    quotient_top: double = _top_half(quotient)
    divisor_top: double = _top_half(divisor)
    error: double = quotient_top * divisor_top - product
    error += quotient_top * (divisor - divisor_top)
    error += (quotient - quotient_top) * divisor_top
    error += (quotient - quotient_top) * (divisor - divisor_top)
    correction: double = (top - product - error + cython.cast(longlong, whole & 2047)) / divisor
    result: double = quotient + correction * 1.000000000000002
    return result if result == quotient + correction * 0.999999999999998 else NAN


@cython.cfunc
@cython.inline
@cython.nogil
@cython.exceptval(check=False)
def _top_half(value: double) -> double:
    """Its first 26 bits, so that the product of two such halves is exact."""
    scaled: double = value * 134217729.0
    return scaled - (scaled - value)


@cython.cfunc
@cython.nogil
@cython.exceptval(check=False)
def _exponent_end(text: Text, at: longlong) -> longlong:
    """-1 if it has no digits."""
    if text[at] == ord("-") or text[at] == ord("+"):
        at += 1
    if not _is_digit(text[at]):
        return -1
    while _is_digit(text[at]):
        at += 1
    return at


@cython.cfunc
@cython.nogil
@cython.exceptval(check=False)
def _exponent(text: Text, start: longlong, stop: longlong) -> longlong:
    size: longlong = 0
    at: longlong
    for at in range(start, stop):
        if _is_digit(text[at]):
            size = min(10 * size + text[at] - ord("0"), 100000)
    return -size if text[start] == ord("-") else size


@cython.cfunc
@cython.inline
@cython.nogil
@cython.exceptval(check=False)
def _is_digit(character: longlong) -> bint:
    return ord("0") <= character <= ord("9")


@cython.cfunc
@cython.inline
@cython.nogil
@cython.exceptval(check=False)
def _is_padding(character: longlong) -> bint:
    """What may stand around a field. Spreadsheets put quotes there."""
    if character > ord('"'):
        return False
    return character in (ord(" "), ord("\t"), ord("\r"), ord('"'))
