"""One side of a task whose samples are rows: its values, ids and column titles."""

from collections.abc import Mapping, Sequence
from types import MappingProxyType
from typing import Any, NamedTuple

import numpy as np

from snellen.core.arrays import Array, Floats, Rows, as_array, is_tensor
from snellen.core.errors import InputError, counted, listed, quote_for_message
from snellen.core.ids import Id, IdColumn, as_id, ids_at, positions_of
from snellen.formats.pairing.image_names import Origin
from snellen.formats.tables.csv_header import column_key

WORTH_PACKING = 10_000  # ids


class TableSide(NamedTuple):
    """``values`` is N or N x K. Text is an array of objects."""

    name: str
    values: Array
    ids: Sequence[Id] | None = None
    titles: list[str] | None = None  # of the columns, if they have any
    row_labels: Sequence[object] | None = None  # pandas' index, which is not an id
    unread: Mapping[str, Array] = MappingProxyType({})  # the other columns, by title
    id_title: str = ""
    is_named: bool = False  # whether an option chose the columns
    confidence: Array | None = None  # of a predicted label
    inferred: tuple[str, ...] = ()
    origin: Origin = "ids"  # of the ids

    def place(self, row: int) -> str:
        """For a message."""
        where = f"row {row:,}" if self.ids is None else f"id {quote_for_message(self.ids[row])}"
        return f"{self.name}, {where}"

    def take_rows(self, rows: Rows | list[int]) -> "TableSide":
        """The rows at these positions."""
        return self._replace(
            values=self.values[rows],
            ids=None if self.ids is None else ids_at(self.ids, rows),
            row_labels=None,
            unread={title: cells[rows] for title, cells in self.unread.items()},
            confidence=None if self.confidence is None else self.confidence[rows],
        )

    def take_columns(self, order: list[int]) -> "TableSide":
        """The titled columns at these positions."""
        assert self.titles is not None
        return self._replace(values=self.values[:, order], titles=[self.titles[at] for at in order])

    def as_numbers(self) -> "TableSide":
        """A data frame of mixed types gives objects."""
        if self.values.dtype != object:
            return self
        return self._replace(values=as_array(self.values.tolist(), self.name))

    def unread_numbers(self, title: str) -> Floats | None:
        """An unread column as numbers, with NaN for gaps. None if it holds anything else."""
        cells = [str(cell).replace(",", ".") or "nan" for cell in self.unread[title].tolist()]
        try:
            return np.array(cells, np.float64)
        except ValueError:
            return None

    def require_finite(self, rows: slice = slice(None), *, allows_masks: bool = False) -> None:
        """Refuse NaN and infinity among some rows. A masked logit is minus infinity."""
        values = self.values[rows]
        if values.dtype.kind != "f":
            return
        is_sound = values < np.inf if allows_masks else np.isfinite(values)
        if is_sound.all():
            return
        row, *column = np.argwhere(~is_sound)[0].tolist()
        where = self.place(int(np.arange(len(self.values))[rows][row]))
        if column:
            title = self.titles[column[0]] if self.titles else column[0]
            where += f", column {quote_for_message(title)}"
        cause = f"{where}: {values[row, *column]} is not a finite number."
        raise InputError(cause, "Is a value missing, or has the model diverged?")

    def in_numeral_order(self) -> "TableSide":
        """Columns titled 1, 0 become 0, 1, so that all parts of a set have one order."""
        numerals = [as_id(title) for title in self.titles or ()]
        if not self.titles or not all(isinstance(numeral, int) for numeral in numerals):
            return self
        return self.take_columns(np.argsort(np.array(numerals)).tolist())

    def with_titles(self, truth: "TableSide") -> "TableSide":
        """With its columns in the order of the truth's: by title, unless options paired them."""
        width, true_width = self.values.shape[1], truth.values.shape[1]
        are_paired = self.is_named and truth.is_named
        if self.titles is None or truth.titles is None or are_paired or width == true_width == 1:
            if width != true_width:
                cause = f"{self.name} has {counted(width, 'column')} to score"
                raise InputError(
                    f"{cause}, but {truth.name} has {true_width:,}.",
                    *_column_advice(self, truth),
                )
            return self
        for fold in (str, column_key):
            places = positions_of(map(fold, self.titles))
            if places.keys() == set(map(fold, truth.titles)) and len(places) == width == true_width:
                order = [places[fold(title)] for title in truth.titles]
                return self._replace(values=self.values[:, order], titles=truth.titles)
        odd = listed(sorted(set(self.titles) ^ set(truth.titles)), 6)
        raise InputError(
            f"{self.name} and {truth.name} differ in their columns: only one has {odd}.",
            *_column_advice(self, truth),
        )


def _column_advice(*sides: TableSide) -> list[str]:
    lines = [f"{side.name} has {listed(side.titles, 16)}." for side in sides if side.titles]
    if lines:
        lines.append(
            "Pair the columns with truth_column (--truth-column) and prediction_column"
            " (--prediction-column), and name any column of ids with id_column (--id-column)."
        )
    return lines


def packed_if_many(ids: list[Any]) -> IdColumn | None:
    """Many ids in plain ASCII text, in the form that is quickest to join. Otherwise None."""
    if len(ids) < WORTH_PACKING or set(map(type, ids)) != {str}:
        return None
    text = "".join(ids)
    if not text.isascii() or "\n" in text:
        return None
    from snellen.formats.tables.packed_texts import PackedIds, PackedTexts

    lengths = np.fromiter(map(len, ids), np.int64, len(ids))
    return PackedIds(PackedTexts.joined([text.encode()], lengths))


def values_of(given: object, name: str) -> Array:
    """An array, a tensor or a list as values. N x 1 becomes N."""
    is_list = isinstance(given, list | tuple)
    if isinstance(given, list | tuple) and given and isinstance(given[0], str | bytes):
        values = np.fromiter(given, object, len(given))
    elif is_list or is_tensor(given) or np.asarray(given).dtype.kind not in "OUT":
        values = as_array(given, name)
    else:
        values = np.asarray(given).astype(object)
    if values.ndim not in (1, 2) or 0 in values.shape[1:]:
        raise InputError(
            f"{name} has the shape {list(values.shape)}.",
            "Give one value, or one row, for each sample.",
        )
    if values.shape[1:] == (1,):
        values = values[:, 0]
    if values.dtype == object and values.size and isinstance(values[0], list | np.ndarray):
        return values if values.ndim == 2 else values_of(values.tolist(), name)  # a row in a cell
    return values
