"""A table whose columns are arrays, with the methods of ``CsvTable`` that boxes need."""

from collections.abc import Callable, Collection, Mapping

import numpy as np

from snellen.core.arrays import Flags, Floats, Rows
from snellen.core.errors import InputError, listed
from snellen.formats.tables.csv_header import column_keys
from snellen.formats.tables.csv_reader import CodedCells
from snellen.formats.text_files import numbers_of

Column = Floats | CodedCells  # an empty cell is NaN or ""


class ColumnTable:
    """A column is loaded, by its position, only if it is used."""

    def __init__(
        self,
        name: str,
        titles: list[str],
        load: Callable[[int], Column],
        first_line: int | None = None,
    ) -> None:
        """``first_line`` is that of the first row, if the table is a text file."""
        self.name = name
        self.keys = column_keys(titles)
        self._load = load
        self._first_line = first_line
        self._loaded: dict[int, Column] = {}
        self._kept: Rows | None = None

    def __contains__(self, name: str) -> bool:
        return name in self.keys

    def place(self, row: int) -> str:
        """The file and line, or the frame and its row from 0."""
        if self._kept is not None:
            row = int(self._kept[row])
        if self._first_line is None:
            return f"{self.name}, row {row:,}"
        return f"{self.name}, line {self._first_line + row:,}"

    def keep(self, rows: list[int]) -> None:
        """Drop all other rows."""
        chosen = np.array(rows, np.int64)
        self._kept = chosen if self._kept is None else self._kept[chosen]

    def lacks(self, what: str, *advice: str) -> InputError:
        """The error for a missing column."""
        cause = f"{self.name} has no {what}. Its columns are {listed(self.keys, 16)}."
        return InputError(cause, *advice)

    def filled(self, name: str) -> Flags:
        """The rows whose cell is not empty."""
        column = self._column(name)
        return column.filled() if isinstance(column, CodedCells) else ~np.isnan(column)

    def coded(self, name: str) -> CodedCells:
        """One column as text."""
        column = self._column(name)
        return column if isinstance(column, CodedCells) else numbers_as_cells(column)

    def numbers(self, name: str, words: Mapping[str, str] | None = None) -> Floats:
        """One column of numbers. ``words`` says what some other cells, in lower case, stand for."""
        column, words = self._column(name), words or {}

        def place(rows: Flags) -> str:
            return f'{self.place(int(np.argmax(rows)))}, column "{name}"'

        if isinstance(column, CodedCells):
            cells = [words.get(cell.lower(), cell) for cell in column.cells]
            return numbers_of(cells, lambda code: place(column.codes == code))[column.codes]
        is_empty = np.isnan(column)
        if not is_empty.any():
            return column
        if "" not in words:
            raise InputError(f"{place(is_empty)}: it is empty, or not a number.")
        return np.where(is_empty, float(words[""]), column)

    def columns(self, names: Collection[str], words: Mapping[str, str] | None = None) -> Floats:
        """Several columns of numbers, side by side."""
        return np.stack([self.numbers(name, words) for name in names], axis=1)

    def _column(self, name: str) -> Column:
        if self.keys.count(name) > 1:
            raise InputError(f'{self.name} has two columns called "{name}".', "Remove one.")
        position = self.keys.index(name)
        if position not in self._loaded:
            self._loaded[position] = self._load(position)
        column = self._loaded[position]
        if self._kept is None:
            return column
        if not isinstance(column, CodedCells):
            return column[self._kept]
        used, codes = np.unique(column.codes[self._kept], return_inverse=True)
        return CodedCells([column.cells[code] for code in used.tolist()], codes.astype(np.int32))


def numbers_as_cells(numbers: Floats) -> CodedCells:
    """In order of first appearance, as the cells of a file are."""
    values, first_rows, codes = np.unique(numbers, return_index=True, return_inverse=True)
    order = np.argsort(first_rows)
    cells = list(map(cell_text, values[order].tolist()))
    return CodedCells(cells, np.argsort(order).astype(np.int32)[codes])


def cell_text(value: object) -> str:
    """A column of whole numbers with a gap is held as floats, so 3.0 is written 3."""
    if isinstance(value, float):
        if value != value:
            return ""
        return str(int(value)) if value.is_integer() else str(value)
    return "" if value is None else str(value).strip()
