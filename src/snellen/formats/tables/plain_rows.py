"""The rows of a large CSV file as columns, read by Arrow's reader (the package arro3).

It takes only plain files: those on which it agrees with the standard library's ``csv``, and which
have one row on each line. Any other is left to ``CsvTable``, which also says what is wrong.
"""

import codecs
import csv
import ctypes
import os
import re
from collections.abc import Iterator, Sequence
from typing import BinaryIO, NamedTuple

import numpy as np
from arro3.core import Array as ArrowColumn
from arro3.core import DataType, Field, Schema
from arro3.io import read_csv

from snellen.core.arrays import Array, Floats
from snellen.core.parallel.threads import Progress
from snellen.formats.source import unreadable
from snellen.formats.tables.csv_header import CsvHeader
from snellen.formats.tables.packed_texts import PackedTexts

BLOCK = 1 << 19  # bytes that are parsed at a time, so that they stay in the cache
BLOCK_A_COLUMN = 1 << 12  # a wide table has larger blocks, as each column of each has a fixed cost
MOST_ROWS = 2**30  # that a TextIndex holds
SWAP_MARKS = bytes.maketrans(b",.", b".,")
QUOTE, LINE_FEED, RETURN = b'"\n\r'


class NotPlain(Exception):
    """The file has something that only ``CsvTable`` handles."""


class PlainRows(NamedTuple):
    """A table's columns of numbers, side by side, and its columns of trimmed text, by position."""

    numbers: Floats  # NaN is an empty cell
    texts: dict[int, PackedTexts]
    decimal_mark: str | None  # where either could have been meant


def read_plain_rows(
    path: str,
    header: CsvHeader,
    is_number: Sequence[bool],
    decimal_mark: str | None,
    progress: Progress | None = None,
) -> PlainRows | None:
    """None if the file is not plain. ``is_number`` has an entry for each column.

    A ``decimal_mark`` is given where either could be meant. The other one then is not plain.
    """
    reader = _BlockReader(header.separator, is_number, decimal_mark)
    try:
        with open(path, "rb") as file:
            size = os.fstat(file.fileno()).st_size
            _skip_header(file, header)
            for block in _blocks(file, max(BLOCK, BLOCK_A_COLUMN * len(is_number)), header):
                reader.read(block)
                if progress:
                    progress(f"reading {path}", min(file.tell() / size, 1))
        return reader.rows()
    except NotPlain:
        return None
    except OSError as error:
        raise unreadable(path, error) from None


def _skip_header(file: BinaryIO, header: CsvHeader) -> None:
    heading = b"".join(file.readline() for _ in range(header.line))
    is_utf16 = heading.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE))
    if is_utf16 or _count_lines(heading) != header.line:
        raise NotPlain


def _blocks(file: BinaryIO, size: int, header: CsvHeader) -> Iterator[bytes]:
    """Whole lines, each with its line feed. Empty rows at the end of the file are left out."""
    block = file.read(size) + file.readline()
    while following := file.read(size) + file.readline():
        yield block
        block = following
    filled_length = len(block.rstrip(b"\r\n " + header.separator.encode()))
    if filled_length:
        rest_of_line = re.split(rb"[\r\n]", block[filled_length:], maxsplit=1)[0]
        yield block[:filled_length] + rest_of_line + b"\n"


def _count_lines(block: bytes) -> int:
    """A carriage return alone ends a line too, which is not plain."""
    characters = np.frombuffer(block, np.uint8)
    is_line_feed = characters == LINE_FEED
    if RETURN in block and ((characters[:-1] == RETURN) & ~is_line_feed[1:]).any():
        raise NotPlain
    return int(np.count_nonzero(is_line_feed))


def _require_whole_cells_quoted(block: bytes, separator: int) -> None:
    """Arrow takes ``"a"b`` and an unclosed quote, and keeps the quotes of a padded cell."""
    characters = np.frombuffer(block, np.uint8)
    quotes = np.flatnonzero(characters == QUOTE)
    if len(quotes) % 2:
        raise NotPlain
    may_border_quote = np.zeros(256, bool)
    may_border_quote[[separator, QUOTE, LINE_FEED, RETURN]] = True
    before_opening = characters.take(quotes[::2] - 1)  # at the start, the last line feed
    after_closing = characters.take(quotes[1::2] + 1)
    if not may_border_quote.take(np.concatenate([before_opening, after_closing])).all():
        raise NotPlain


class _BlockReader:
    """Gathers the columns of one block after another."""

    def __init__(self, separator: str, is_number: Sequence[bool], decimal_mark: str | None) -> None:
        self._separator = separator
        self._decimal_mark = decimal_mark
        number, text = Field("", DataType.float64()), Field("", DataType.string())
        self._schema = Schema([number if each else text for each in is_number])
        self._number_positions = [at for at, each in enumerate(is_number) if each]
        text_positions = [at for at, each in enumerate(is_number) if not each]
        self._numbers: list[Floats] = []
        self._text_bytes: dict[int, list[bytes]] = {at: [] for at in text_positions}
        self._text_lengths: dict[int, list[Array]] = {at: [] for at in text_positions}

    def read(self, block: bytes) -> None:
        """Take some whole lines."""
        line_count = _count_lines(block)
        columns = self._parse(self._prepared(block), line_count)
        if len(columns[0]) != line_count or columns[0].null_count:  # a row may be empty
            raise NotPlain
        numbers = np.empty((len(self._number_positions), line_count))
        gaps = 0
        for row, at in enumerate(self._number_positions):
            column = columns[at]
            numbers[row] = column.to_pylist() if column.null_count else column.to_numpy()
            gaps += column.null_count
        if np.count_nonzero(np.isnan(numbers)) > gaps:  # a cell says "nan"
            raise NotPlain
        self._numbers.append(numbers.T)
        for at, parts in self._text_bytes.items():
            data, lengths = _text_buffers(columns[at])
            if lengths.max() > csv.field_size_limit():
                raise NotPlain
            parts.append(data.translate(SWAP_MARKS) if self._decimal_mark == "," else data)
            self._text_lengths[at].append(lengths)

    def rows(self) -> PlainRows:
        """All that has been read."""
        row_count = sum(map(len, self._numbers))
        if not 0 < row_count < MOST_ROWS:
            raise NotPlain
        numbers = np.empty((row_count, len(self._number_positions)))
        np.concatenate(self._numbers, out=numbers)
        texts = {
            at: PackedTexts.joined(parts, np.concatenate(self._text_lengths[at])).stripped()
            for at, parts in self._text_bytes.items()
        }
        if 0 in texts and texts[0].first_empty() is not None:
            raise NotPlain
        return PlainRows(numbers, texts, self._decimal_mark)

    def _prepared(self, block: bytes) -> bytes:
        """Arrow knows only decimal points, and allows no space before a number."""
        separator = self._separator.encode()
        if block.startswith(codecs.BOM_UTF8):  # which Arrow would drop, in the middle of a file
            raise NotPlain
        if QUOTE in block:
            _require_whole_cells_quoted(block, ord(separator))
        elif b" " in block:
            block = block.replace(separator + b" ", separator)
        if self._decimal_mark == "." and b"," in block:
            raise NotPlain
        return block.translate(SWAP_MARKS) if self._decimal_mark == "," else block

    def _parse(self, block: bytes, line_count: int) -> list[ArrowColumn]:
        if line_count * len(self._schema) > len(block):  # Arrow would reserve room for every cell
            raise NotPlain
        if 0 in block:  # arro3 aborts the process if its error message has a zero byte
            raise NotPlain
        try:
            if not block.isascii():
                block.decode()  # Arrow checks the cells only end to end
            batches = read_csv(
                block, self._schema, delimiter=self._separator, batch_size=line_count
            )
            return batches.read_next_batch().columns
        except Exception:  # arro3 has no error type of its own
            raise NotPlain from None


class _ExportedColumn(ctypes.Structure):
    """The start of ``ArrowArray`` in Arrow's C data interface, which never changes."""

    _fields_ = (
        ("length", ctypes.c_int64),
        ("null_count", ctypes.c_int64),
        ("offset", ctypes.c_int64),
        ("n_buffers", ctypes.c_int64),
        ("n_children", ctypes.c_int64),
        ("buffers", ctypes.POINTER(ctypes.c_void_p)),
    )


_open_capsule = ctypes.PYFUNCTYPE(
    ctypes.POINTER(_ExportedColumn), ctypes.py_object, ctypes.c_char_p
)(("PyCapsule_GetPointer", ctypes.pythonapi))


def _text_buffers(column: ArrowColumn) -> tuple[bytes, Array]:
    """A copy of a column's texts, end to end, and their lengths. arro3 gives only strings."""
    _, capsule = column.__arrow_c_array__()  # the buffers live as long as the capsule
    exported = _open_capsule(capsule, b"arrow_array").contents
    _, offsets_address, data_address = exported.buffers[:3]
    offset_bytes = ctypes.string_at(offsets_address, 4 * (exported.offset + exported.length + 1))
    offsets = np.frombuffer(offset_bytes, np.int32)[exported.offset :]
    data = ctypes.string_at(data_address, int(offsets[-1]))[offsets[0] :]
    return data, np.diff(offsets)
