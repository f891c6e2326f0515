"""The quick route for a large CSV file as programs write it. Any other is left to ``CsvTable``."""

import codecs
from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from snellen.core.arrays import Array, Floats, Rows
from snellen.core.parallel.threads import Workers
from snellen.formats.objects.box_tables import cells_kernel
from snellen.formats.objects.box_tables.column_table import Column, ColumnTable
from snellen.formats.objects.coco.records import field_bits
from snellen.formats.objects.coco.scanner_kernel import PADDING, Scanner
from snellen.formats.source import Source
from snellen.formats.tables.csv_reader import CodedCells

BLOCK = 1 << 18  # bytes that a thread splits at a time
# COCO's scanner reads numbers exactly and quickly, so a block's are given to it as one record.
RECORD_START, RECORD_END = b'{"keypoints":[', b"]}]"


class NotPlain(Exception):
    """The file has something that only the general reader handles."""


class Block(NamedTuple):
    """Some whole lines of the file."""

    start: int
    stop: int
    rows: slice


def plain_table(
    path: str, are_numbers: Callable[[list[str]], list[bool]], workers: Workers
) -> ColumnTable:
    """The first line must be the header. ``are_numbers`` is given its titles."""
    with Source.open(path) as source:
        content = bytearray(source.size + 1)
        source.read_into(memoryview(content), 0)
    content.pop()  # that byte is room for a last line feed
    while content.endswith((b"\n", b"\r")):
        content.pop()
    content += b"\n"
    body_start = content.index(b"\n") + 1
    header = _decoded(content[:body_start].removeprefix(codecs.BOM_UTF8)).rstrip("\r\n")
    separator = "\t" if "\t" in header else ","
    titles = [_without_quotes(title.strip()) for title in header.split(separator)]
    if any(mark in "".join(titles) for mark in '";,\r') or body_start == len(content):
        raise NotPlain

    is_number = np.array(are_numbers(titles), np.uint8)
    text = np.frombuffer(content, np.uint8)
    blocks = _blocks(content, body_start)
    splitter = BlockSplitter(text, ord(separator), is_number, blocks[-1].rows.stop)
    workers.map(splitter.split, blocks, f"reading {path}")
    if not content.isascii():
        _decoded(content)

    def load(position: int) -> Column:
        numbers_before = int(is_number[:position].sum())
        if is_number[position]:
            return np.asarray(splitter.numbers[numbers_before])
        first = 2 * (position - numbers_before)
        return _coded(text, splitter.spans[:, first : first + 2])

    return ColumnTable(path, titles, load, first_line=2)


class BlockSplitter:
    """Fills ``numbers``, with a row for each column of numbers, and the other cells' ``spans``."""

    def __init__(self, text: Array, separator: int, is_number: Array, row_count: int) -> None:
        number_count = int(is_number.sum())
        if not number_count or row_count * len(is_number) > len(text):  # lines are too short
            raise NotPlain
        self._text, self._separator, self._is_number = text, separator, is_number
        self.numbers: Floats = np.empty((number_count, row_count))
        self.spans: Rows = np.empty((row_count, 2 * (len(is_number) - number_count)), np.int64)
        self._idle: list[Scanner] = []

    def split(self, block: Block) -> None:
        """Threads may split different blocks at once."""
        numbers, spans = self.numbers[:, block.rows], self.spans[block.rows]
        most_bytes = block.stop - block.start + len("NaN") * numbers.size
        scanner = self._scanner(len(RECORD_START) + most_bytes + len(RECORD_END))
        window = scanner.window
        written = cells_kernel.split_lines(
            self._text[block.start : block.stop].data,
            self._separator,
            self._is_number,
            spans,
            window[len(RECORD_START) :],
        )
        if written < 0:
            raise NotPlain
        spans += block.start
        last_comma = len(RECORD_START) + written - 1
        ending = RECORD_END + bytes(PADDING)
        window[: len(RECORD_START)] = RECORD_START
        window[last_comma : last_comma + len(ending)] = ending
        scanner.scan(1)
        found = scanner.records().columns["points"]
        if scanner.fault >= 0 or len(found) != numbers.size:
            raise NotPlain
        numbers[:] = found.reshape(len(spans), -1).T
        self._idle.append(scanner)

    def _scanner(self, size: int) -> Scanner:
        try:
            scanner = self._idle.pop()
        except IndexError:  # other threads hold them all
            scanner = None
        if scanner is None or len(scanner.window) < size + PADDING:
            return Scanner(2 * size, field_bits("keypoints"))
        return scanner


def _blocks(content: bytearray, start: int) -> list[Block]:
    text = np.frombuffer(content, np.uint8)
    blocks = []
    row = 0
    while start < len(content):
        stop = content.index(b"\n", min(start + BLOCK, len(content) - 1)) + 1
        row_count = int(np.count_nonzero(text[start:stop] == ord("\n")))
        blocks.append(Block(start, stop, slice(row, row + row_count)))
        start, row = stop, row + row_count
    return blocks


def _coded(text: Array, spans: Rows) -> CodedCells:
    found = cells_kernel.code_cells(text.data, spans)
    if found is None:
        raise NotPlain
    first_rows, codes = found
    data = text.data
    cells = [str(data[start:stop], "utf-8").strip() for start, stop in spans[first_rows].tolist()]
    return CodedCells(cells, codes)


def _without_quotes(title: str) -> str:
    return title[1:-1] if len(title) > 1 and title[0] == title[-1] == '"' else title


def _decoded(content: bytearray) -> str:
    try:
        return content.decode()
    except UnicodeError:
        raise NotPlain from None
