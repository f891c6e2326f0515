"""Tables with named columns, as spreadsheets and pandas save them."""

import codecs
import csv
import io
import os
from collections.abc import Collection

import numpy as np

from snellen.core.arrays import Floats
from snellen.core.errors import InputError, listed
from snellen.formats.source import FilePath, Source
from snellen.formats.text import numbers_of, read_text

SEPARATORS = ",;\t"
MOST_TITLE_LINES = 10


class Table:
    """Cells as trimmed text. Column names are in lower case, with ``_`` for spaces and dashes."""

    def __init__(self, path: FilePath, landmarks: Collection[str]) -> None:
        """The header is the first line that has one of the ``landmarks`` among several names."""
        self.name = os.fspath(path)
        with Source.open(path) as source:  # a spreadsheet's "Unicode text" is UTF-16
            is_wide = source.read(0, 2) in (codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)
        text = io.StringIO(read_text(path, "utf-16" if is_wide else "utf-8-sig"))
        try:
            self._header, self._separator, skipped = self._find_header(text, landmarks)
            reader = csv.reader(text, delimiter=self._separator, skipinitialspace=True, strict=True)
            numbered = [(reader.line_num + skipped, row) for row in reader if "".join(row).strip()]
        except csv.Error as error:
            raise InputError(f"{self.name} is not a valid table: {error}.") from None
        self._lines = [line for line, _ in numbered]
        self._rows = [row for _, row in numbered]
        for place, row in enumerate(self._rows):
            if len(row) < len(self._header):
                row += [""] * (len(self._header) - len(row))
            elif len(row) > len(self._header) and "".join(row[len(self._header) :]).strip():
                cause = f"it has {len(row)} cells, but the header has {len(self._header)}."
                raise InputError(
                    f"{self.place(place)}: {cause}", "Quote cells that hold a separator."
                )

    def __len__(self) -> int:
        return len(self._rows)

    def __contains__(self, name: str) -> bool:
        return name in self._header

    def place(self, row: int) -> str:
        """The file and line."""
        return f"{self.name}, line {self._lines[row]:,}"

    def keep(self, rows: list[int]) -> None:
        """Drop all other rows."""
        self._rows, self._lines = [self._rows[r] for r in rows], [self._lines[r] for r in rows]

    def lacks(self, what: str, *advice: str) -> InputError:
        """The error for a missing column."""
        cause = f"{self.name} has no {what}. Its columns are {listed(self._header, 16)}."
        return InputError(cause, *advice)

    def text(self, name: str) -> list[str]:
        """One column."""
        if self._header.count(name) > 1:
            raise InputError(f'{self.name} has two columns called "{name}".', "Remove one.")
        column = self._header.index(name)
        return [row[column].strip() for row in self._rows]

    def numbers(self, name: str, words: dict[str, str] | None = None) -> Floats:
        """One column of numbers. ``words`` says what some other cells, in lower case, stand for."""
        cells = self.text(name)
        if words:
            cells = [words.get(cell.lower(), cell) for cell in cells]
        if self._separator == ";":
            cells = [cell.replace(",", ".") for cell in cells]
        return numbers_of(cells, lambda row: f'{self.place(row)}, column "{name}"')

    def columns(self, names: Collection[str], words: dict[str, str] | None = None) -> Floats:
        """Several columns of numbers, side by side."""
        return np.stack([self.numbers(name, words) for name in names], axis=1)

    def _find_header(
        self, text: io.StringIO, landmarks: Collection[str]
    ) -> tuple[list[str], str, int]:
        for number in range(1, MOST_TITLE_LINES + 2):
            line = text.readline()
            for separator in sorted(SEPARATORS, key=line.count, reverse=True):
                cells = next(csv.reader([line], delimiter=separator, skipinitialspace=True), [])
                names = ["_".join(cell.lower().replace("-", " ").split()) for cell in cells]
                if len(names) > 1 and any(name in landmarks for name in names):
                    return names, separator, number
        cause = f"{self.name} has no header that names its columns."
        raise InputError(cause, f"One of them must be called one of {listed(landmarks)}.")
