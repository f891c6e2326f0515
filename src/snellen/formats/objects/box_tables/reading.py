"""Open a table by the quickest route that its form allows."""

import contextlib
from collections.abc import Callable, Collection
from typing import TypeVar

import numpy as np

from snellen.core.errors import InputError
from snellen.core.ids import Id
from snellen.formats.folders import ending_of
from snellen.formats.objects.annotations import Keys
from snellen.formats.objects.box_tables.column_table import ColumnTable
from snellen.formats.objects.box_tables.plain_csv import plain_table
from snellen.formats.objects.request import ReadRequest
from snellen.formats.source import is_path
from snellen.formats.tables.csv_reader import CodedCells, CsvTable, is_large_csv

BoxTable = CsvTable | ColumnTable
T = TypeVar("T")


def read_table(
    request: ReadRequest,
    landmarks: Collection[str],
    are_numbers: Callable[[list[str]], list[bool]],
    interpret: Callable[[BoxTable, ReadRequest], T],
) -> T:
    """From a CSV file, a Parquet file or a data frame.

    ``landmarks`` mark a CSV file's header, and ``are_numbers`` is given its titles.
    """
    if not is_path(request.given) or ending_of(request.given) == ".parquet":
        return interpret(_frame_table(request), request)
    path = request.source
    if is_large_csv(path):
        with contextlib.suppress(InputError):  # CsvTable keeps every cell, to say what is wrong
            table = plain_table(path, landmarks, are_numbers, request.workers)
            if table is not None:
                return interpret(table, request)
    return interpret(CsvTable(path, landmarks), request)


def _frame_table(request: ReadRequest) -> ColumnTable:
    from snellen.formats.objects.box_tables.frames import frame_table
    from snellen.formats.tables.workbooks import read_parquet

    if is_path(request.given):
        return frame_table(read_parquet(request.given), request.source)
    return frame_table(
        request.given, "the predictions" if request.is_prediction else "the ground truth"
    )


def require_box_geometry(table: BoxTable, request: ReadRequest) -> None:
    """Refuse to read masks or poses from a table."""
    if request.shape not in ("box", "rotated"):
        cause = f"{table.name} is a table of boxes, so it has no {request.shape} to score."
        raise InputError(cause)


def keys_of(column: CodedCells, convert: Callable[[str], Id]) -> Keys:
    """A column's ids, converting each spelling once."""
    values, codes = Keys.of_texts(column.cells, convert)
    return Keys(values, codes[column.codes])


def place_of(table: BoxTable, column: CodedCells, cell: str) -> str:
    """The first row with that cell."""
    return table.place(int(np.argmax(column.codes == column.cells.index(cell))))
