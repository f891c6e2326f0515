"""Excel workbooks and Parquet files, which need the extra ``frames``."""

import contextlib
import csv
import io
import os
import warnings
import zipfile
from collections.abc import Iterator
from typing import TYPE_CHECKING

from snellen.core.errors import InputError, listed
from snellen.core.extras import require
from snellen.formats.source import FilePath, unreadable

if TYPE_CHECKING:
    from pandas import DataFrame
    from pyarrow.parquet import ParquetFile

LARGEST = 1 << 30  # bytes that a workbook may unpack to
MOST_PARQUET_VALUES = 1 << 31  # a few bytes can stand for any number of equal values


def workbook_as_csv(path: FilePath) -> io.StringIO:
    """The one sheet that has any cells, with a line for each of its rows."""
    name = os.fspath(path)
    require("frames", f"Reading {name}", "openpyxl")
    try:
        with zipfile.ZipFile(path) as archive:
            if sum(member.file_size for member in archive.infolist()) > LARGEST:
                cause = f"{name} unpacks to more than the limit of {LARGEST:,} bytes."
                raise InputError(cause, "Save it as CSV.")
        sheets = _filled_sheets(path)
    except InputError:
        raise
    except Exception as error:  # openpyxl has no error type of its own for a bad file
        if isinstance(error, OSError) and error.errno:
            raise unreadable(path, error) from None
        cause = f"{name} cannot be read as an Excel workbook: {error}."
        raise InputError(cause, "Save it again as .xlsx, without a password.") from None
    if len(sheets) > 1:
        cause = f"{name} has the sheets {listed(sheets)}. It is not clear which to score."
        raise InputError(cause, "Save the one to score as a file of its own.")
    text = io.StringIO(newline=None)
    for rows in sheets.values():
        width = max(map(len, rows))
        padded = (row + [""] * (width - len(row)) if row else [] for row in rows)
        csv.writer(text, lineterminator="\n").writerows(padded)
    text.seek(0)
    return text


def _filled_sheets(path: FilePath) -> dict[str, list[list[str]]]:
    import openpyxl

    sheets = {}
    with open(path, "rb") as file, warnings.catch_warnings():
        warnings.simplefilter("ignore")  # about styles and extensions, which hold no values
        for sheet in openpyxl.load_workbook(file, read_only=True, data_only=True).worksheets:
            sheet.reset_dimensions()  # some writers state too few rows
            rows = [_cells_of(row) for row in sheet.iter_rows(values_only=True)]
            if any(rows):
                sheets[sheet.title] = rows
    return sheets


def _cells_of(row: tuple[object, ...]) -> list[str]:
    cells = ["" if value is None else str(value) for value in row]
    while cells and not cells[-1]:
        cells.pop()
    return cells


def read_parquet(path: FilePath) -> "DataFrame":
    """As a data frame."""
    with _opened_parquet(path) as parquet:
        if _value_count(parquet) > MOST_PARQUET_VALUES:
            cause = f"{os.fspath(path)} has more values than the limit of {MOST_PARQUET_VALUES:,}."
            raise InputError(cause, "Score it in parts, and join their runs with snellen merge.")
        return parquet.read().to_pandas()


def _value_count(parquet: "ParquetFile") -> int:
    metadata = parquet.metadata
    groups = map(metadata.row_group, range(metadata.num_row_groups))
    return sum(group.column(i).num_values for group in groups for i in range(group.num_columns))


def parquet_titles(path: FilePath) -> list[str]:
    """The names of the columns, without reading any row."""
    with _opened_parquet(path) as parquet:
        return list(parquet.schema_arrow.names)


@contextlib.contextmanager
def _opened_parquet(path: FilePath) -> Iterator["ParquetFile"]:
    name = os.fspath(path)
    require("frames", f"Reading {name}", "pandas", "pyarrow")
    import pyarrow
    import pyarrow.parquet

    try:
        with open(path, "rb") as file:
            yield pyarrow.parquet.ParquetFile(file)
    except InputError:
        raise
    except (OSError, ValueError, pyarrow.ArrowException) as error:
        if isinstance(error, OSError) and error.errno:
            raise unreadable(path, error) from None
        raise InputError(f"{name} cannot be read as a Parquet table: {error}") from None
