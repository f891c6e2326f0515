"""The rows of a large CSV file as columns, read by Arrow's reader (the package arro3).

It takes only plain files: those on which it agrees with the standard library's ``csv``, and which
have one row on each line. Any other is left to ``CsvTable``, which also says what is wrong.
"""

import codecs
import csv
import os
import re
from typing import NamedTuple

import numpy as np
from arro3.core import DataType, Field, Schema
from arro3.io import read_csv

from snellen.core.arrays import Floats
from snellen.core.parallel.threads import Workers
from snellen.formats.source import unreadable
from snellen.formats.tables.arrow_buffers import Batch, first_batch
from snellen.formats.tables.csv_header import UTF16_MARKS, CsvHeader
from snellen.formats.tables.packed_texts import PackedTexts

BLOCK = 1 << 19  # bytes that are parsed at a time, so that they stay in the cache
BLOCK_A_COLUMN = 1 << 12  # a wide table has larger blocks, as each column of each has a fixed cost
MOST_ROWS = 2**30  # that a TextIndex holds
SWAP_MARKS = bytes.maketrans(b",.", b".,")
QUOTE, LINE_FEED, RETURN = b'"\n\r'


class NotPlain(Exception):
    """The file has something that only ``CsvTable`` handles."""


class PlainRows(NamedTuple):
    """A table's columns of numbers, and its columns of trimmed text, by position."""

    numbers: Floats  # a row for each such column, with NaN for an empty cell
    texts: dict[int, PackedTexts]
    decimal_mark: str | None  # where either could have been meant


def read_plain_rows(
    path: str,
    header: CsvHeader,
    is_number: list[bool],
    decimal_mark: str | None,
    workers: Workers,
) -> PlainRows | None:
    """None if the file is not plain. ``is_number`` has an entry for each column.

    A ``decimal_mark`` is given where either could be meant. The other one then is not plain.
    """
    reader = _BlockReader(path, header.separator, is_number, decimal_mark)
    try:
        starts = range(_end_of_header(path, header), os.path.getsize(path), reader.block_size)
        batches = list(filter(None, workers.each(reader.read, starts, f"reading {path}")))
    except (NotPlain, UnicodeError):
        return None
    except OSError as error:
        raise unreadable(path, error) from None
    if not 0 < sum(batch.numbers.shape[1] for batch in batches) < MOST_ROWS:
        return None

    numbers = np.concatenate([batch.numbers for batch in batches], axis=1)
    texts = {}
    for index, position in enumerate(np.flatnonzero(np.logical_not(is_number)).tolist()):
        parts, lengths = zip(*(batch.texts[index] for batch in batches), strict=True)
        texts[position] = PackedTexts.joined(parts, np.concatenate(lengths)).stripped()
    may_have_empty_row = (
        np.isnan(numbers[0]).any() if is_number[0] else texts[0].first_empty() is not None
    )
    return None if may_have_empty_row else PlainRows(numbers, texts, decimal_mark)


def _end_of_header(path: str, header: CsvHeader) -> int:
    with open(path, "rb") as file:
        heading = b"".join(file.readline() for _ in range(header.line))
    if heading.startswith(UTF16_MARKS) or _count_lines(heading) != header.line:
        raise NotPlain
    return len(heading)


def _lines_beginning_in(path: str, start: int, stop: int, separator: str) -> bytes:
    """Each with its line feed. Empty rows at the end of the file are left out."""
    with open(path, "rb") as file:
        file.seek(start - 1)
        file.readline(stop - start + 1)  # the end of the line before
        if file.tell() >= stop:
            return b""
        lines = file.read(stop - 1 - file.tell()) + file.readline()
        if file.read(1):
            return lines
    filled = lines.rstrip(b"\r\n " + separator.encode())
    rest_of_line = re.split(rb"[\r\n]", lines[len(filled) :], maxsplit=1)[0]
    return filled + rest_of_line + b"\n" if filled else b""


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
    """Parses some lines of a file. Threads may use it at once."""

    def __init__(
        self, path: str, separator: str, is_number: list[bool], decimal_mark: str | None
    ) -> None:
        self._path = path
        self._separator = separator
        self._is_number = is_number
        self._decimal_mark = decimal_mark
        number, text = Field("", DataType.float64()), Field("", DataType.string())
        self._schema = Schema([number if each else text for each in is_number])
        self.block_size = max(BLOCK, BLOCK_A_COLUMN * len(is_number))

    def read(self, start: int) -> Batch | None:
        """The lines that begin in the block at an offset. None if there are none."""
        block = _lines_beginning_in(self._path, start, start + self.block_size, self._separator)
        if not block:
            return None
        batch = self._parse(self._prepared(block))
        has_written_nan = np.count_nonzero(np.isnan(batch.numbers)) > batch.empty_numbers
        has_long_cell = any(text.lengths.max() > csv.field_size_limit() for text in batch.texts)
        if has_written_nan or has_long_cell:
            raise NotPlain
        if self._decimal_mark != ",":
            return batch
        texts = [text._replace(data=text.data.translate(SWAP_MARKS)) for text in batch.texts]
        return batch._replace(texts=texts)

    def _prepared(self, block: bytes) -> bytes:
        """Arrow knows only decimal points, and allows no space before a number."""
        separator = self._separator.encode()
        if block.startswith(codecs.BOM_UTF8):  # which Arrow would drop, in the middle of a file
            raise NotPlain
        if 0 in block:  # arro3 aborts the process if its error message has a zero byte
            raise NotPlain
        if not block.isascii():
            block.decode()  # Arrow checks the cells' encoding only end to end
        if QUOTE in block:
            _require_whole_cells_quoted(block, ord(separator))
        elif b" " in block:
            block = block.replace(separator + b" ", separator)
        if self._decimal_mark == "." and b"," in block:
            raise NotPlain
        return block.translate(SWAP_MARKS) if self._decimal_mark == "," else block

    def _parse(self, block: bytes) -> Batch:
        line_count = _count_lines(block)
        if line_count * len(self._is_number) > len(block):  # Arrow reserves room for every cell
            raise NotPlain
        reader = read_csv(block, self._schema, delimiter=self._separator, batch_size=line_count)
        batch = first_batch(reader, self._is_number)
        if batch is None or batch.numbers.shape[1] != line_count:
            raise NotPlain
        return batch
