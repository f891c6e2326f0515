"""Tables with named columns, as spreadsheets and pandas save them.

The standard library's ``csv`` defines how a file is read. A large, plain file goes to
``plain_rows.py``, which gives the same cells several times faster.
"""

import csv
import itertools
import os
from array import array
from collections.abc import Callable, Collection, Iterable, Iterator, Sequence
from operator import itemgetter
from typing import TYPE_CHECKING, NamedTuple, Self, TextIO

import numpy as np

from snellen.core.arrays import Codes, Flags, Floats
from snellen.core.errors import InputError, listed, quote_for_message
from snellen.core.ids import Id
from snellen.core.parallel.threads import Workers
from snellen.formats.folders import ending_of, text_ids
from snellen.formats.source import FilePath
from snellen.formats.tables.csv_header import (
    MOST_TITLE_LINES,
    SEPARATORS,
    TRUTH_WORDS,
    UTF16_MARKS,
    CsvHeader,
    find_header,
    split_line,
)
from snellen.formats.tables.decimal_marks import DecimalMarks, may_have_decimal_commas, shown_mark
from snellen.formats.text_files import is_number, numbers_of, opened_text

if TYPE_CHECKING:
    from snellen.formats.tables.packed_texts import PackedTexts
    from snellen.formats.tables.plain_rows import PlainRows

SMALLEST_LARGE_FILE = 100_000  # bytes; a smaller file would not repay loading Arrow's reader
SAMPLE = 1 << 14  # characters at the start of a large file, which show its decimal mark
BLOCK = 1 << 10  # cells that are held as text at once; many rows would wake the garbage collector


class CodedCells(NamedTuple):
    """A column of text: row ``i`` has ``cells[codes[i]]``."""

    cells: list[str]
    codes: Codes

    @classmethod
    def of(cls, column: list[str]) -> Self:
        """With the cells in order of first appearance."""
        positions = {cell: code for code, cell in enumerate(dict.fromkeys(column))}
        codes = np.fromiter(map(positions.__getitem__, column), np.int32, len(column))
        return cls(list(positions), codes)

    def filled(self) -> Flags:
        """The rows whose cell is not empty."""
        return np.array([cell != "" for cell in self.cells], bool)[self.codes]


class CsvTable:
    """Cells as trimmed text, in columns that are known by their ``column_key``."""

    def __init__(
        self,
        path: FilePath,
        landmarks: Collection[str],
        numeric: Callable[[list[str]], list[int]] | None = None,
        decimal: str | None = None,
        workers: Workers | None = None,
    ) -> None:
        """The header is the first of the opening lines with the most ``landmarks`` as names.

        ``numeric`` picks, from the titles, the columns to turn into ``values`` as they are read.
        With it, a header needs no landmark, and one row or column of numbers needs no header.
        """
        self.name = os.fspath(path)
        self._lines: Sequence[int] = ()  # on which each row ends
        self._columns: dict[int, list[str]] = {}
        self._packed: dict[int, PackedTexts] = {}  # a large file's, in place of those
        self._marks = DecimalMarks(decimal, takes_option=numeric is not None)
        self._workers = workers or Workers(1)
        self._separators = SEPARATORS
        self.is_bare = False  # whether it is only numbers, which are then the ``values``
        try:
            if ending_of(path) == ".xlsx":
                from snellen.formats.tables.workbooks import workbook_as_csv

                self._separators = ","
                self._read(workbook_as_csv(path), landmarks, numeric)
            else:
                with opened_text(path, UTF16_MARKS) as text:
                    self._read(text, landmarks, numeric)
        except csv.Error as error:
            raise InputError(f"{self.name} is not a valid table: {error}.") from None

    def __len__(self) -> int:
        return len(self._lines)

    def __contains__(self, name: str) -> bool:
        return name in self.keys

    @property
    def _has_decimal_commas(self) -> bool:
        """Whether numbers may be written as 0,5."""
        return may_have_decimal_commas(self._separator, self._marks.decimal)

    def place(self, row: int) -> str:
        """The file and line."""
        place = f"{self.name}, line {self._lines[row]:,}"
        if "id" not in self:
            return place
        return f"{place} (id {quote_for_message(self.cells(self.keys.index('id'))[row])})"

    def keep(self, rows: list[int]) -> None:
        """Drop all other rows."""
        self._lines = array("q", map(self._lines.__getitem__, rows))
        self._columns = {
            at: list(map(self.cells(at).__getitem__, rows)) for at in self._text_columns()
        }
        self._packed = {}

    def lacks(self, what: str, *advice: str) -> InputError:
        """The error for a missing column."""
        cause = f"{self.name} has no {what}. Its columns are {listed(self.keys, 16)}."
        return InputError(cause, *advice)

    def cells(self, column: int) -> list[str]:
        """One column, by position."""
        if column not in self._columns:
            self._columns[column] = self._packed[column].tolist()
        return self._columns[column]

    def coded_at(self, column: int) -> CodedCells:
        """The same, with each distinct cell once."""
        if column in self._packed:
            return CodedCells(*self._packed[column].distinct())
        return CodedCells.of(self.cells(column))

    def first_empty(self, column: int) -> int | None:
        """The first row whose cell in a column is empty."""
        if column in self._packed:
            return self._packed[column].first_empty()
        cells = self.cells(column)
        return cells.index("") if "" in cells else None

    def ids(self, column: int) -> Sequence[Id]:
        """One column as ids."""
        if column not in self._packed:
            return text_ids(self.cells(column))
        from snellen.formats.tables.packed_texts import PackedIds

        return PackedIds(self._packed[column], self._workers.threads)

    def cells_with_points(self, column: int) -> list[str]:
        """One column, with decimal points if the column has only numbers and gaps."""
        cells = self.cells(column)
        if self._has_decimal_commas and all(is_number(c.replace(",", ".")) for c in cells if c):
            cells = self._with_points(cells, self._places_in(self.titles[column]))
            self._require_clear_numbers()
        return cells

    def text(self, name: str) -> list[str]:
        """One column."""
        if self.keys.count(name) > 1:
            raise InputError(f'{self.name} has two columns called "{name}".', "Remove one.")
        return self.cells(self.keys.index(name))

    def coded(self, name: str) -> CodedCells:
        """The same, with each distinct cell once."""
        return CodedCells.of(self.text(name))

    def filled(self, name: str) -> Flags:
        """The rows whose cell in one column is not empty."""
        return np.fromiter(map(bool, self.text(name)), bool, len(self))

    def numbers(self, name: str, words: dict[str, str] | None = None) -> Floats:
        """One column of numbers. ``words`` says what some other cells, in lower case, stand for."""
        numbers = self._numbers(self.text(name), words, self._places_in(name))
        self._require_clear_numbers()
        return numbers

    def numbers_at(self, column: int) -> Floats:
        """One column of numbers, or of true and false, by position."""
        numbers = self._numbers_or_flags(self.cells(column), self._places_in(self.titles[column]))
        self._require_clear_numbers()
        return numbers

    def columns(self, names: Collection[str], words: dict[str, str] | None = None) -> Floats:
        """Several columns of numbers, side by side."""
        return np.stack([self.numbers(name, words) for name in names], axis=1)

    def _text_columns(self) -> list[int]:
        return list(self._packed or self._columns)

    def _places_in(self, name: str) -> Callable[[int], str]:
        return lambda row: f'{self.place(row)}, column "{name}"'

    def _numbers(
        self, cells: list[str], words: dict[str, str] | None, place: Callable[[int], str]
    ) -> Floats:
        if words:
            cells = [words.get(cell.strip().lower(), cell) for cell in cells]
        return numbers_of(self._with_points(cells, place), place)

    def _numbers_or_flags(self, cells: list[str], place: Callable[[int], str]) -> Floats:
        try:
            return self._numbers(cells, None, place)
        except InputError:
            return self._numbers(cells, TRUTH_WORDS, place)

    def _with_points(self, cells: list[str], place: Callable[[int], str]) -> list[str]:
        return self._marks.with_points(cells, place) if self._has_decimal_commas else cells

    def _require_clear_numbers(self) -> None:
        self._marks.require_clear(map(self.cells, self._text_columns()))

    def _read(
        self,
        text: TextIO,
        landmarks: Collection[str],
        numeric: Callable[[list[str]], list[int]] | None,
    ) -> None:
        opening = list(itertools.islice(text, MOST_TITLE_LINES + 2))
        if numeric and len(opening) <= MOST_TITLE_LINES and not "".join(opening).strip():
            raise InputError(f"{self.name} is empty.")
        if numeric and _are_bare_numbers(opening, landmarks):
            self._read_bare(itertools.chain(opening, text))
            return
        is_free = numeric is not None
        header = find_header(self.name, opening, landmarks, self._separators, is_free=is_free)
        self._separator, self.titles, self.keys = header.separator, header.titles, header.keys
        chosen = set(numeric(self.titles) if numeric else ())
        is_chosen = [at in chosen for at in range(len(self.keys))]
        self.value_titles = list(itertools.compress(self.titles, is_chosen))
        if not self._read_plain(header, is_chosen):
            self._read_rows(itertools.chain(opening[header.line :], text), header.line, is_chosen)

    def _read_plain(self, header: CsvHeader, is_chosen: list[bool]) -> bool:
        """Take the rows if the file is large and plain, and has no gap among its values."""
        if not is_large_csv(self.name):
            return False
        rows = read_if_plain(self.name, header, is_chosen, self._workers, self._marks.decimal)
        if rows is None or np.isnan(rows.numbers).any():
            return False
        self.values, self._packed = np.ascontiguousarray(rows.numbers.T), rows.texts
        self._lines = range(header.line + 1, header.line + 1 + len(self.values))
        self._marks.has_comma = rows.decimal_mark == ","
        self._marks.has_point = rows.decimal_mark == "."
        return True

    def _read_rows(self, lines: Iterator[str], skipped: int, is_chosen: list[bool]) -> None:
        """Take rows of any kind. ``skipped`` lines came before them."""
        width = len(self.keys)
        self._columns = {at: [] for at in range(width) if not is_chosen[at]}
        parts = [np.empty((0, len(self.value_titles)))]
        for cells in self._blocks(lines, skipped):
            for at, column in self._columns.items():
                column += map(str.strip, cells[at::width])
            if self.value_titles:
                parts.append(self._block_of_numbers(cells, is_chosen))
        self.values = np.concatenate(parts)
        self._require_clear_numbers()

    def _read_bare(self, lines: Iterable[str]) -> None:
        """One row or one column of numbers."""
        filled = [(number, line.strip()) for number, line in enumerate(lines, 1) if line.strip()]
        self._separator = ","
        if len(filled) == 1:
            number, line = filled[0]
            self._separator = _row_separator(line) or " "
            filled = [(number, cell) for cell in _row_cells(line)]
        cells = [cell for _, cell in filled]
        if cells[0] == "0" and len(cells) > 1 and all("." in cell for cell in cells[1:]):
            cause = (
                f"{self.name} starts with 0, which may be a value, or the column title that pandas"
                " writes."
            )
            raise InputError(
                cause, "If it is a value, write it as 0.0. If it is a title, remove it."
            )
        values = self._numbers(cells, None, lambda at: f"{self.name}, line {filled[at][0]:,}")
        self._require_clear_numbers()
        self.is_bare, self.values = True, values[:, None]

    def _blocks(self, lines: Iterator[str], skipped: int) -> Iterator[list[str]]:
        """The cells of some rows at a time, end to end."""
        reader = csv.reader(lines, delimiter=self._separator, skipinitialspace=True, strict=True)
        width = len(self.keys)
        self._lines = row_lines = array("q")
        last_line = skipped
        while rows := list(itertools.islice(reader, BLOCK // width + 1)):
            ends: Sequence[int] = range(last_line + 1, reader.line_num + skipped + 1)
            is_regular = (
                len(ends) == len(rows)
                and set(map(len, rows)) == {width}
                and all(map(str.strip, map(itemgetter(0), rows)))
            )
            if not is_regular:
                rows, ends = self._regular_rows(rows, last_line)
            row_lines.extend(ends)
            last_line = reader.line_num + skipped
            yield list(itertools.chain.from_iterable(rows))

    def _regular_rows(self, rows: list[list[str]], line: int) -> tuple[list[list[str]], list[int]]:
        """The filled rows, as wide as the header, and their last lines. They follow ``line``."""
        width = len(self.keys)
        regular, ends = [], []
        for row in rows:
            text = "".join(row)
            line += 1 + text.count("\n")
            if not text.strip() and (width, row) != (1, [""]):  # pandas' empty cell
                continue
            if len(row) != width:
                if "".join(row[width:]).strip():
                    cause = f"it has {len(row)} cells, but the header has {width}."
                    place = f"{self.name}, line {line:,}"
                    raise InputError(f"{place}: {cause}", "Quote cells that hold a separator.")
                row = (row + [""] * width)[:width]
            regular.append(row)
            ends.append(line)
        return regular, ends

    def _block_of_numbers(self, cells: list[str], is_chosen: list[bool]) -> Floats:
        rows, width = len(cells) // len(self.keys), len(self.value_titles)

        def place(at: int) -> str:
            row, column = divmod(at, width)
            title = quote_for_message(self.value_titles[column])
            return f"{self.place(len(self) - rows + row)}, column {title}"

        cells = list(itertools.compress(cells, is_chosen * rows))
        return self._numbers_or_flags(cells, place).reshape(rows, width)


def is_large_csv(path: str) -> bool:
    """Whether a file is worth giving to ``read_if_plain``. A pipe can be read only once."""
    is_text_file = os.path.isfile(path) and ending_of(path) != ".xlsx"
    return is_text_file and os.path.getsize(path) >= SMALLEST_LARGE_FILE


def read_if_plain(
    path: str,
    header: CsvHeader,
    is_number: list[bool],
    workers: Workers,
    decimal: str | None = None,
) -> "PlainRows | None":
    """A file's columns, if it is plain and its first rows leave no doubt of its decimal mark."""
    from snellen.formats.tables.plain_rows import read_plain_rows

    mark = None
    if may_have_decimal_commas(header.separator, decimal) and any(is_number):
        with opened_text(path, UTF16_MARKS) as text:
            lines = text.readlines(SAMPLE)[header.line :] + text.readlines(1)
        rows = [itertools.compress(split_line(line, ";"), is_number) for line in lines]
        mark = shown_mark(itertools.chain(*rows), decimal)
        if mark is None:
            return None
    return read_plain_rows(path, header, is_number, mark, workers)


def _row_separator(line: str) -> str | None:
    """None stands for white space."""
    return next((mark for mark in ";," if mark in line), None)


def _row_cells(line: str) -> list[str]:
    separator = _row_separator(line)
    return line.strip().rstrip(separator).split(separator)


def _are_bare_numbers(opening: list[str], landmarks: Collection[str]) -> bool:
    """Whether a file opens with one row of numbers and no more, or with a column of them."""
    lines = [line.strip() for line in opening if line.strip()]
    if len(lines) == 1:
        return all(is_number(cell.replace(",", ".")) for cell in _row_cells(lines[0]))
    return bool(lines) and lines[0] not in landmarks and all(map(is_number, lines[:2]))
