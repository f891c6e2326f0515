"""One side of a task whose samples are rows: a table, a ``.npy`` file, or what a program holds."""

import itertools
import os
import re
from collections import Counter
from collections.abc import Collection, Mapping, Sequence
from typing import Any, NamedTuple

import numpy as np

from snellen.core.arrays import Array, as_array, is_tensor
from snellen.core.errors import InputError, counted, listed, shown
from snellen.core.ids import Id, as_ids, positions_of
from snellen.formats.folders import ending_of, text_ids
from snellen.formats.npy import read_npy
from snellen.formats.source import is_path
from snellen.formats.tables import Table, column_key, column_keys

OTHER_IDS = ("image_id", "sample", "image", "filename", "file_name", "image_name", "image_path")
PREDICTED = re.compile(r"pred|prob|logit|output|estimate|_hat$", re.IGNORECASE)  # in a title


class Side(NamedTuple):
    """``values`` is N or N x K. Text is an array of objects."""

    name: str
    values: Array
    ids: list[Id] | None = None
    titles: list[str] | None = None  # of the columns, if they have any
    row_labels: list[Any] | None = None  # pandas' index, which is not an id
    unread: Sequence[str] = ()  # other columns

    def place(self, row: int) -> str:
        """For a message."""
        return f"{self.name}, " + (
            f"row {row:,}" if self.ids is None else f"id {shown(self.ids[row])}"
        )

    def as_numbers(self) -> "Side":
        """A data frame of mixed types gives objects."""
        if self.values.dtype != object:
            return self
        return self._replace(values=as_array(self.values.tolist(), self.name))

    def require_finite(self, rows: Any = slice(None)) -> None:
        """Refuse NaN and infinity among some rows of numbers."""
        values = self.values[rows]
        if values.dtype.kind == "f" and not (is_sound := np.isfinite(values)).all():
            row, *column = np.argwhere(~is_sound)[0].tolist()
            where = self.place(int(np.arange(len(self.values))[rows][row]))
            if column:
                where += f", column {shown(self.titles[column[0]] if self.titles else column[0])}"
            raise InputError(
                f"{where}: {values[row, *column]} is not a finite number.",
                "Has the model diverged?",
            )

    def with_titles(self, other: "Side") -> "Side":
        """With its columns in the order of another side's: by name if both have names."""
        widths = [side.values.shape[1] for side in (self, other)]
        if self.titles is None or other.titles is None or widths == [1, 1]:
            if widths[0] != widths[1]:
                raise InputError(
                    f"{self.name} has {counted(widths[0], 'column')}, but {other.name} has"
                    f" {widths[1]:,}."
                )
            return self
        for fold in (str, str.casefold):
            places = positions_of(map(fold, self.titles))
            if (
                places.keys() == set(map(fold, other.titles))
                and len(places) == widths[0] == widths[1]
            ):
                order = [places[fold(title)] for title in other.titles]
                return self._replace(values=self.values[:, order], titles=other.titles)
        odd = sorted(set(self.titles) ^ set(other.titles))
        cause = (
            f"{self.name} and {other.name} differ in their columns: only one has {listed(odd, 6)}."
        )
        raise InputError(
            cause, 'Name them alike. A column that names the rows must be called "id".'
        )


class Joined(NamedTuple):
    """Two sides whose rows correspond."""

    ids: Sequence[Id]
    has_ids: bool
    truth: Side
    predictions: Side
    notes: tuple[str, ...]


def side_of(given: Any, name: str, words: Collection[str], numbers: Collection[str]) -> Side:
    """Of a table, the column called one of ``words`` (text) or ``numbers``; or else all of them."""
    if is_path(given):
        name = os.fspath(given)
        if ending_of(name) != ".npy":
            return _of_table(name, words, numbers)
        return Side(name, _values(read_npy(name, "biufU"), name))
    if hasattr(given, "columns"):
        return _of_frame(given, name, words, numbers)
    if isinstance(given, Mapping):
        return Side(name, _values(list(given.values()), name), as_ids(given))
    ids, labels = _index_of(given)
    return Side(name, _values(given, name), ids, row_labels=labels)


def joined_rows(truth: Side, predictions: Side, ids: list[Id] | None) -> Joined:
    """By id where both sides have ids, and otherwise by position."""
    are_alike = truth.ids == predictions.ids
    for side in (truth, predictions)[: 2 - are_alike]:
        if side.ids is not None and len(set(side.ids)) < len(side.ids):
            twice = [key for key, count in Counter(side.ids).items() if count > 1]
            raise InputError(
                f"{side.name} has the id {listed(twice, 4)} more than once.", "Give each one row."
            )
    notes: tuple[str, ...] = ()
    if truth.ids is None or predictions.ids is None:
        notes = _by_position(truth, predictions)
    elif not are_alike:
        places = positions_of(predictions.ids)
        order = [places.pop(key, -1) for key in truth.ids]
        if places or -1 in order:
            missing = [key for key, at in zip(truth.ids, order, strict=True) if at < 0]
            faults = [f"no row for the id {listed(missing, 4)}"] * bool(missing)
            faults += [f"the id {listed(places, 4)}, which {truth.name} lacks"] * bool(places)
            raise InputError(
                f"{predictions.name} has {'. It has '.join(faults)}.", "Ids are compared as text."
            )
        predictions = predictions._replace(values=predictions.values[order], ids=truth.ids)
    if ids is not None and (truth.ids is not None or len(ids) != len(truth.values)):
        cause = f"There are {len(ids):,} ids for {counted(len(truth.values), 'row')}."
        raise InputError(
            cause if truth.ids is None else "ids= has no use here: the truth has its own."
        )
    ids = truth.ids if ids is None else ids
    notes += _copied_truth(truth, predictions)
    return Joined(
        range(len(truth.values)) if ids is None else ids, ids is not None, truth, predictions, notes
    )


def _by_position(truth: Side, predictions: Side) -> tuple[str, ...]:
    if len(truth.values) != len(predictions.values):
        cause = (
            f"{truth.name} has {counted(len(truth.values), 'row')}, but {predictions.name} has"
            f" {len(predictions.values):,}."
        )
        raise InputError(cause, "Without ids on both sides, rows are joined by position.")
    notes: tuple[str, ...] = ()
    for pair in itertools.product(*((side.row_labels, side.ids) for side in (truth, predictions))):
        if not (pair[0] and pair[1]) or pair[0] == pair[1]:
            continue
        first, second = (list(map(str, labels or ())) for labels in pair)
        if first != second and set(first) == set(second):
            cause = f"{truth.name} and {predictions.name} have the same index in different orders."
            raise InputError(
                cause, 'To join by it, call it "id" on both sides. To join by position, drop it.'
            )
        is_counting = list(range(len(first))) in pair
        if first != second and not is_counting and not set(first).isdisjoint(second):
            notes = ("Rows were joined by position, though their indexes differ.",)
    return notes + tuple(
        f"Rows were joined by position. If {shown(side.unread[0])} in {side.name} names them,"
        ' call it "id".'
        for side in (truth, predictions)
        if side.ids is None and side.unread
    )


def _copied_truth(truth: Side, predictions: Side) -> tuple[str, ...]:
    """A table of results often has the truth under the usual title, and the predictions beside."""
    named = list(filter(PREDICTED.search, predictions.unread))
    spare = named or [title for title in predictions.unread if title not in truth.unread]
    if not spare or not predictions.titles or truth.values.shape != predictions.values.shape:
        return ()
    pairs = zip(truth.values.flat, predictions.values.flat, strict=True)
    if not len(truth.values) or not all(a == b or str(a) == str(b) for a, b in pairs):
        return ()
    cause = (
        f"{listed(predictions.titles)} in {predictions.name} equals the truth in every row,"
        f" and {shown(spare[0])} is not read."
    )
    if named:
        raise InputError(cause, "Keep only the column that is to be scored, and any id.")
    return (cause,)


def _values(given: Any, name: str) -> Array:
    """N x 1 becomes N."""
    if isinstance(given, list | tuple) and given and isinstance(given[0], str | bytes):
        values = np.fromiter(given, object, len(given))
    elif (
        is_tensor(given)
        or isinstance(given, list | tuple)
        or np.asarray(given).dtype.kind not in "OUT"
    ):
        values = as_array(given, name)
    else:
        values = np.asarray(given).astype(object)
    if values.ndim not in (1, 2) or 0 in values.shape[1:]:
        raise InputError(
            f"{name} has the shape {list(values.shape)}.",
            "Give one value, or one row, for each sample.",
        )
    return values[:, 0] if values.shape[1:] == (1,) else values


def id_column(keys: list[str]) -> int | None:
    """The column called id, or a first one whose name says that it is one."""
    if "id" in keys:
        return keys.index("id")
    first = next((key for key in keys if key), "")
    return keys.index(first) if first in OTHER_IDS or first.endswith("_id") else None


def _value_columns(keys: list[str], named: Collection[str]) -> list[int]:
    own = [at for at, key in enumerate(keys) if key in named]
    names = id_column(keys)
    return own or [at for at, key in enumerate(keys) if key and at != names]


def _of_table(name: str, words: Collection[str], numbers: Collection[str]) -> Side:
    named = [*words, *numbers]
    table = Table(
        name, ["id", *named], lambda keys: [] if {*words} & {*keys} else _value_columns(keys, named)
    )
    if not len(table):
        raise InputError(f"{name} has a header, but no rows.")
    chosen = _chosen(name, table.titles, named)
    values = (
        table.values
        if table.value_titles
        else np.array([table.cells(at) for at in chosen], object).T
    )
    names = id_column(table.keys)
    ids = None
    if names is not None:
        if "" in (cells := table.text(table.keys[names])):
            raise InputError(f"{table.place(cells.index(''))}: it has no id.")
        ids = text_ids(cells)
    index = None if table.keys[0] else text_ids(table.cells(0))
    return _titled(name, values, ids, table.titles, chosen, index)


def _of_frame(frame: Any, name: str, words: Collection[str], numbers: Collection[str]) -> Side:
    labels = list(frame.columns)
    titles = list(map(str, labels))
    chosen = _chosen(name, titles, [*words, *numbers])
    ids, index = _index_of(frame)
    if (names := id_column(column_keys(titles))) is not None:
        ids = as_ids(np.asarray(frame[labels[names]]))
    values = np.asarray(frame[[labels[at] for at in chosen]])
    return _titled(name, values, ids, titles, chosen, index)


def _index_of(given: Any) -> tuple[list[Id] | None, list[Any] | None]:
    """A pandas index, as ids if it is called so, and otherwise as mere labels."""
    index: Any = getattr(given, "index", None)
    if not hasattr(index, "tolist"):
        return None, None
    if column_key(index.name) == "id":
        return as_ids(index.tolist()), None
    return None, index.tolist()


def _chosen(name: str, titles: list[str], named: Collection[str]) -> list[int]:
    keys = column_keys(titles)
    chosen = _value_columns(keys, named)
    if not chosen:
        raise InputError(f"{name} has no column of values.", f"Call one {listed(named)}.")
    if len(chosen) > 1 and keys[chosen[0]] in named:
        cause = (
            f"{name} has the columns {listed(titles[at] for at in chosen)}, and either"
            " could be meant."
        )
        raise InputError(cause, "Keep the one that is to be scored.")
    if twice := [
        title for title, count in Counter(titles[at] for at in chosen).items() if count > 1
    ]:
        raise InputError(f"{name} has two columns called {shown(twice[0])}.", "Rename one.")
    return chosen


def _titled(
    name: str,
    values: Array,
    ids: list[Id] | None,
    titles: list[str],
    chosen: list[int],
    index: list[Any] | None,
) -> Side:
    keys = column_keys(titles)
    read = {*chosen, id_column(keys)}
    unread = [title for at, title in enumerate(titles) if keys[at] and at not in read]
    return Side(name, _values(values, name), ids, [titles[at] for at in chosen], index, unread)
