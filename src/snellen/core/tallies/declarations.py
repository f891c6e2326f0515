"""A task's tally tables, declared with their columns and types, and the check against them."""

from collections.abc import Mapping
from typing import NamedTuple

import numpy as np

from snellen.core.arrays import Array
from snellen.core.errors import quote_for_message
from snellen.core.tallies.damage import DamageError
from snellen.core.tally import POSITIONS, SOURCES, Table, Tally

TEXT = "text"
BUFFERS = "buffers"  # rows that refer to shared arrays; see ``tally.shared``


class Column(NamedTuple):
    """One column's type.

    In ``shape``, which is that of one row, None is any length. A name, such as ``"features"``, is
    a length that must be the same wherever the table's columns use it.
    """

    types: type[np.generic] | tuple[type[np.generic], ...] | str  # or TEXT, or BUFFERS
    shape: tuple[int | str | None, ...] | None = ()  # None for any number of axes
    optional: bool = False
    limits: tuple[float, float] | None = None  # both included; NaN is outside them
    rows_of: str = ""  # the table whose rows its values are, or the column of BUFFERS they are in


class DeclaredTable(NamedTuple):
    """A table's columns, apart from ``sample`` and ``class``, whose type is always the same."""

    columns: Mapping[str, Column]
    optional: bool = False
    has_classes: bool = False
    row_per_sample: bool = False  # exactly one for each, in their order


POSITIONS_TABLE = DeclaredTable({"digest": Column(np.uint64)}, optional=True)


def check_tally(tally: Tally, declared: Mapping[str, DeclaredTable] | None) -> None:
    """Raise DamageError unless a tally is sound, and fits its task's tables if it declares them.

    The table of positions and those of sources need no declaration.
    """
    if tally.digests.dtype != np.uint64 or tally.digests.shape != (len(tally),) or not len(tally):
        raise DamageError("it does not have one digest for each sample")
    for name, table in tally.tables.items():
        _check_positions(name, table, tally)
    for name in tally.tables.get(SOURCES, ()):
        _check_spans(name, tally)
    for name, declaration in {POSITIONS: POSITIONS_TABLE, **(declared or {})}.items():
        if name in tally.tables:
            _check_table(name, declaration, tally)
        elif not declaration.optional:
            raise DamageError(f"it lacks the table {quote_for_message(name)}")
    if declared is not None:
        for name in tally.tables:
            if name not in declared and name != POSITIONS and not name.startswith(SOURCES):
                raise DamageError(f"it has an unknown table, {quote_for_message(name)}")


def _check_positions(name: str, table: Table, tally: Tally) -> None:
    """Kernels trust the columns' lengths, and the positions of samples and classes."""
    if "sample" not in table:
        raise DamageError(f'the table {quote_for_message(name)} lacks the column "sample"')
    for key, column in table.items():
        if column.ndim == 0 or column.shape[:1] != table["sample"].shape:
            raise DamageError(
                f"the columns of the table {quote_for_message(name)} differ in length"
            )
        if key in ("sample", "class"):
            count = len(tally) if key == "sample" else len(tally.classes)
            is_positions = column.dtype == np.int32 and column.ndim == 1
            if not is_positions or not _is_within(column, 0, count - 1):
                raise DamageError(f"the table {quote_for_message(name)} refers to an unknown {key}")


def _check_spans(name: str, tally: Tally) -> None:
    """In ``sources of X``, each row's start and stop lie in its sample's buffer, ``sources[X]``."""
    table = tally.tables.get(f"{SOURCES} of {name}", {})
    if "start" not in table or "stop" not in table:
        return
    buffers = tally.tables[SOURCES][name]
    ends = np.fromiter(map(len, buffers), np.int64, len(buffers))[table["sample"]]
    starts, stops = table["start"], table["stop"]
    if not ((starts >= 0) & (starts <= stops) & (stops <= ends)).all():
        raise DamageError(f"the shapes of its {name} lie outside their data")


def _check_table(name: str, declaration: DeclaredTable, tally: Tally) -> None:
    table = tally.tables[name]
    required = [key for key, column in declaration.columns.items() if not column.optional]
    if declaration.has_classes:
        required.append("class")
    for key in required:
        if key not in table:
            raise DamageError(
                f"the table {quote_for_message(name)} lacks the column {quote_for_message(key)}"
            )
    if declaration.row_per_sample and not np.array_equal(table["sample"], np.arange(len(tally))):
        raise DamageError(
            f"the table {quote_for_message(name)} does not have one row for each sample"
        )
    lengths: dict[str, int] = {}
    for key, values in table.items():
        if key in ("sample", "class"):
            continue
        place = f"the column {quote_for_message(key)} of the table {quote_for_message(name)}"
        if key not in declaration.columns:
            raise DamageError(f"{place} is unknown")
        column = declaration.columns[key]
        if not _has_type(values, column):
            raise DamageError(f"{place} has the wrong type, {values.dtype}")
        if len(values) and not _has_shape(values, column, lengths):
            raise DamageError(f"{place} has the wrong shape, {list(values.shape)}")
        if not _has_legal_values(values, column, table, tally):
            raise DamageError(f"{place} has a value that is out of range")


def _has_type(values: Array, column: Column) -> bool:
    if isinstance(column.types, str):
        item_type = str if column.types == TEXT else np.ndarray
        return values.dtype == object and (not len(values) or isinstance(values[0], item_type))
    types = column.types if isinstance(column.types, tuple) else (column.types,)
    # One width of integer can have two C names, which only ``==`` takes for the same type.
    return any(
        np.issubdtype(values.dtype, each) or values.dtype.name == each.__name__ for each in types
    )


def _has_shape(values: Array, column: Column, lengths: dict[str, int]) -> bool:
    if column.shape is None:
        return True
    if values.ndim != 1 + len(column.shape):
        return False
    for length, declared in zip(values.shape[1:], column.shape, strict=True):
        expected = lengths.setdefault(declared, length) if isinstance(declared, str) else declared
        if expected not in (None, length):
            return False
    return True


def _has_legal_values(values: Array, column: Column, table: Table, tally: Tally) -> bool:
    if column.limits and not _is_within(values, *column.limits):
        return False
    if column.rows_of in table:  # an offset may be a buffer's end
        ends = np.fromiter(map(len, table[column.rows_of]), np.int64, len(values))
        return bool(((values >= 0) & (values <= ends)).all())
    if column.rows_of:
        rows = len(tally.tables.get(column.rows_of, {}).get("sample", ()))
        return _is_within(values, 0, rows - 1)
    return True


def _is_within(values: Array, low: float, high: float) -> bool:
    return not values.size or bool(low <= values.min() and values.max() <= high)
