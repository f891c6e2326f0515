"""Split the lines of a plain CSV file into cells, without making a Python object of each."""

import cython
import numpy as np
from cython import bint, longlong, uchar, ulonglong
from numpy.typing import NDArray

MOST_PROBES = cython.declare(cython.const[longlong], 200)  # for one cell, in the table of hashes
FNV_PRIME = cython.declare(cython.const[ulonglong], 0x01000193)
LOW_32_BITS = cython.declare(cython.const[ulonglong], 0xFFFFFFFF)


@cython.cfunc
@cython.inline
@cython.nogil
@cython.exceptval(check=False)
def _is_part_of_number(character: uchar) -> bint:
    if ord("-") <= character <= ord("9"):
        return True
    return character == ord("+") or character == ord("e") or character == ord("E")


def split_lines(
    text: cython.const[uchar][::1],
    separator: uchar,
    is_number: cython.const[uchar][::1],
    spans: longlong[:, ::1],
    numbers: uchar[::1],
) -> int:
    """Split lines that each end in a line feed. ``is_number`` has an entry for each column.

    Each row of ``spans`` gets the start and the stop of its line's text cells. The other cells are
    copied to ``numbers``, each with a comma after it, and with NaN for an empty one.
    Returns the bytes written there, or -1 if a line is not that plain.
    """
    last_column: longlong = is_number.shape[0] - 1
    at: longlong = 0
    written: longlong = 0
    row: longlong
    column: longlong
    start: longlong
    span: longlong
    is_quoted: bint
    is_plain: bint = True
    with cython.nogil:
        for row in range(spans.shape[0]):
            span = 0
            for column in range(last_column + 1):
                start = at
                if is_number[column]:
                    while _is_part_of_number(text[at]):
                        numbers[written] = text[at]
                        written += 1
                        at += 1
                    if at == start:
                        numbers[written] = ord("N")
                        numbers[written + 1] = ord("a")
                        numbers[written + 2] = ord("N")
                        written += 3
                    numbers[written] = ord(",")
                    written += 1
                else:
                    is_quoted = text[at] == ord('"')
                    if is_quoted:
                        start += 1
                        at += 1
                    while text[at] != ord("\n") and text[at] != ord("\r") and text[at] != ord('"'):
                        if text[at] == separator and not is_quoted:
                            break
                        at += 1
                    spans[row, span] = start
                    spans[row, span + 1] = at
                    span += 2
                    if is_quoted:
                        if text[at] != ord('"'):
                            is_plain = False
                            break
                        at += 1
                if column == last_column and text[at] == ord("\r"):
                    at += 1
                if text[at] != (ord("\n") if column == last_column else separator):
                    is_plain = False
                    break
                at += 1
            if not is_plain:
                break
    return written if is_plain else -1


@cython.cfunc
@cython.inline
@cython.nogil
@cython.exceptval(check=False)
def _are_equal(
    text: cython.const[uchar][::1], spans: cython.const[longlong][:, :], a: longlong, b: longlong
) -> bint:
    length: longlong = spans[a, 1] - spans[a, 0]
    at: longlong
    if length != spans[b, 1] - spans[b, 0]:
        return False
    for at in range(length):  # noqa: SIM110
        if text[spans[a, 0] + at] != text[spans[b, 0] + at]:
            return False
    return True


def code_cells(
    text: cython.const[uchar][::1], spans: cython.const[longlong][:, :]
) -> tuple[NDArray[np.int32], NDArray[np.int32]] | None:
    """The first row with each distinct cell, and each row's position among those.

    None if so many cells have one hash that a dictionary would be quicker.
    """
    rows: longlong = spans.shape[0]
    slot_count: longlong = 2 << int(rows).bit_length()
    slots: cython.int[::1] = np.zeros(slot_count, np.int32)  # a code plus 1; 0 is free
    first_rows: cython.int[::1] = np.empty(rows, np.int32)
    codes: cython.int[::1] = np.empty(rows, np.int32)
    count: longlong = 0
    probes: longlong = 0
    row: longlong
    at: longlong
    slot: longlong
    digest: ulonglong
    with cython.nogil:
        for row in range(rows):
            if row and _are_equal(text, spans, row, row - 1):
                codes[row] = codes[row - 1]
                continue
            digest = 1
            for at in range(spans[row, 0], spans[row, 1]):
                digest = (digest ^ text[at]) * FNV_PRIME & LOW_32_BITS
            slot = (digest ^ digest >> 15) & (slot_count - 1)
            probes = 0
            while slots[slot] and not _are_equal(text, spans, row, first_rows[slots[slot] - 1]):
                probes += 1
                slot = (slot + probes) & (slot_count - 1)
            if probes > MOST_PROBES:
                break
            if not slots[slot]:
                first_rows[count] = row
                count += 1
                slots[slot] = count
            codes[row] = slots[slot] - 1
    if probes > MOST_PROBES:
        return None
    return np.asarray(first_rows)[:count], np.asarray(codes)
