"""Scan text that holds only lines of numbers, as YOLO's files do."""

import cython
import numpy as np
from cython import bint, double, longlong, uchar

from snellen.core import arrays

MOST_DIGITS = cython.declare(cython.const[longlong], 15)  # that a double holds exactly
TENS = cython.declare(double[16], [float(10**power) for power in range(16)])


def scan_numbers(data: bytes) -> tuple[arrays.Floats, arrays.Rows, arrays.Rows] | None:
    """The numbers end to end, and each filled line's count of them and offset in ``data``.

    None if there is anything but decimals, spaces, tabs and line ends.
    None too unless the last byte is a space or a line end, at which every scan stops.
    """
    text: cython.const[uchar][::1] = data
    size: longlong = len(data)
    if size and not _is_space(text[size - 1]):
        return None
    numbers: double[::1] = np.empty(size // 2)
    counts: longlong[::1] = np.empty(size // 2, np.int64)
    offsets: longlong[::1] = np.empty(size // 2, np.int64)
    total: longlong = 0
    lines: longlong = 0
    in_line: bint = False
    at: longlong = 0
    with cython.nogil:
        while at < size:
            character: longlong = text[at]
            if _is_space(character):
                in_line = in_line and not _ends_line(character)
                at += 1
                continue
            if not in_line:
                counts[lines] = 0
                offsets[lines] = at
                lines += 1
                in_line = True
            start: longlong = at
            is_negative: bint = character == ord("-")
            if is_negative:
                at += 1
            whole: cython.ulonglong = 0
            digits: longlong = 0
            places: longlong = 0
            while _is_digit(text[at]):
                whole = whole * 10 + (text[at] - ord("0"))
                digits += 1
                at += 1
            if text[at] == ord("."):
                at += 1
                while _is_digit(text[at]):
                    whole = whole * 10 + (text[at] - ord("0"))
                    places += 1
                    at += 1
            if _is_space(text[at]) and 0 < digits + places <= MOST_DIGITS:
                value: double = cython.cast(longlong, whole) / TENS[places]  # so it is rounded once
                numbers[total] = -value if is_negative else value
            else:
                while _is_digit(text[at]) or text[at] in b".eE+-":
                    at += 1
                with cython.gil:
                    if not _is_space(text[at]):
                        return None
                    try:
                        numbers[total] = float(data[start:at])
                    except ValueError:
                        return None
            total += 1
            counts[lines - 1] += 1
    return np.array(numbers[:total]), np.array(counts[:lines]), np.array(offsets[:lines])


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
def _ends_line(character: longlong) -> bint:
    return character == ord("\n") or character == ord("\r")


@cython.cfunc
@cython.inline
@cython.nogil
@cython.exceptval(check=False)
def _is_space(character: longlong) -> bint:
    return character == ord(" ") or character == ord("\t") or _ends_line(character)
