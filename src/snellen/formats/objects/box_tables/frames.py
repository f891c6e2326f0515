"""Data frames of pandas, Polars and Arrow, which are known by their attributes."""

from typing import Any

import numpy as np

from snellen.formats.objects.box_tables.column_table import (
    Column,
    ColumnTable,
    cell_text,
    numbers_as_cells,
)
from snellen.formats.tables.csv_reader import CodedCells

LARGEST_EXACT = 2**53  # whole number in a float


def frame_table(frame: Any, name: str) -> ColumnTable:
    """pandas' index is a column too, if it has a name."""
    if hasattr(frame, "collect"):  # Polars' lazy frame
        frame = frame.collect()
    is_pandas = hasattr(frame, "iloc")
    if is_pandas:
        levels = [level for level in frame.index.names if level and level not in frame.columns]
        frame = frame.reset_index(levels) if levels else frame
    titles = list(frame.column_names if hasattr(frame, "column_names") else frame.columns)

    def load(position: int) -> Column:
        series = frame.iloc[:, position] if is_pandas else frame[titles[position]]
        values = np.asarray(series)
        if values.dtype.kind in "iu" and abs(values).max(initial=0) > LARGEST_EXACT:
            return numbers_as_cells(values)
        if values.dtype.kind in "biuf":
            return values.astype(np.float64)
        if is_pandas:  # which has several marks for a missing value
            values = series.to_numpy(object, na_value=None)
        cells = values.tolist()
        is_plain_text = set(map(type, cells)) <= {str}
        coded = CodedCells.of(cells if is_plain_text else list(map(cell_text, cells)))
        return CodedCells([cell.strip() for cell in coded.cells], coded.codes)

    return ColumnTable(name, list(map(str, titles)), load)
