"""Read a task whose samples are rows, from tables, ``.npy`` files or what a program holds."""

import os
import re
from collections.abc import Callable, Collection, Mapping, Sequence
from typing import TYPE_CHECKING, Any

import numpy as np

from snellen.core.arrays import Array
from snellen.core.errors import InputError, counted, listed, quote_for_message
from snellen.core.ids import Id, as_ids
from snellen.core.options import keyword_and_flag
from snellen.core.parallel.threads import Workers
from snellen.formats.folders import ending_of
from snellen.formats.npy import read_npy
from snellen.formats.pairing.rows import JoinedRows, joined_rows
from snellen.formats.source import is_path
from snellen.formats.tables.column_choice import (
    BOTH_COLUMN_OPTIONS,
    ColumnChoice,
    TableOptions,
    WantedColumns,
    column_option,
    find_title,
    guessed_column_options,
    is_confidence,
    is_prediction,
    is_row_name,
    missing_column,
    unclear_table,
)
from snellen.formats.tables.csv_header import TRUTH_WORDS, column_key, column_keys
from snellen.formats.tables.csv_reader import CsvTable
from snellen.formats.tables.values import TableSide, packed_if_many, values_of
from snellen.formats.text_files import NotANumber, is_number
from snellen.formats.unsupported import FORMAT_NAMES, unsupported

if TYPE_CHECKING:
    from pandas import DataFrame

__all__ = [
    "TABLE_ENDINGS",
    "JoinedRows",
    "TableSide",
    "joined_rows",
    "read_side",
    "read_sides",
    "refuse_rival_columns",
    "require_table_format",
    "side_of",
]

TABLE_ENDINGS = (".csv", ".xlsx", ".parquet")
Reader = Callable[[Any, str, WantedColumns], TableSide]
_CODE = re.compile(r"^(0\d+|\d{16,})$", re.MULTILINE)  # which a number would not keep
_FRACTION = re.compile(r"^-?(0?[.,]\d*[1-9]\d*|\d+[.,]\d{3,})(e[-+]?\d+)?$", re.MULTILINE)


def side_of(
    given: object, name: str, words: Collection[str], numbers: Collection[str]
) -> TableSide:
    """Of a table, the column called one of ``words`` (text) or ``numbers``; or else all of them."""
    wanted = WantedColumns("truth_column", [*words, *numbers], "labels" if words else "numbers")
    return read_side(given, name, wanted)


def read_side(given: object, name: str, wanted: WantedColumns) -> TableSide:
    """One side, in any form but a folder."""
    if is_path(given):
        name = os.fspath(given)
        require_table_format(name, "CSV and other delimited text, .xlsx, .parquet and .npy")
        if ending_of(name) == ".npy":
            return TableSide(name, values_of(read_npy(name, "biufU"), name))
        if ending_of(name) != ".parquet":
            return _of_file(name, wanted)
        given = _parquet_frame(name)
    if hasattr(given, "columns"):
        return _of_frame(given, name, wanted)
    if isinstance(given, Mapping):
        return TableSide(name, values_of(list(given.values()), name), _row_ids(list(given)))
    ids, labels, id_title = _index_of(given, wanted)
    return TableSide(name, values_of(given, name), ids, row_labels=labels, id_title=id_title)


def require_table_format(name: str, supported: str, others: Collection[str] = (".npy",)) -> None:
    """Refuse a folder, and a file whose extension says that it is something else."""
    ending = ending_of(name)
    if os.path.isdir(name):
        raise unsupported(name, supported, "a folder")
    if ending in FORMAT_NAMES and ending not in (*TABLE_ENDINGS, *others) and os.path.exists(name):
        raise unsupported(name, supported)


def read_sides(
    truth: object,
    predictions: object,
    options: TableOptions,
    true_wanted: WantedColumns,
    predicted_wanted: WantedColumns,
    read: Reader = read_side,
    *,
    workers: Workers | None = None,
) -> tuple[TableSide, TableSide]:
    """Both sides, with the columns that the options name. Without predictions, one table."""
    true_wanted = _with_options(true_wanted, options.truth_column, options, workers)
    predicted_wanted = _with_options(predicted_wanted, options.prediction_column, options, workers)
    if predictions is None:
        true, predicted = _of_one_table(truth, true_wanted, predicted_wanted)
    else:
        if options.truth_column:
            predicted_wanted = predicted_wanted._replace(other_titles=options.truth_column)
        predicted = read(predictions, "predictions", predicted_wanted)
        if predicted.titles:
            true_wanted = true_wanted._replace(other_titles=predicted.titles)
        true = read(truth, "truth", true_wanted)
    _require_options_used(true, predicted, true_wanted, predicted_wanted)
    if predictions is None or _are_one_source(truth, predictions):
        _refuse_column_against_itself(true, predicted)
        true = _without_unread(true, predicted.titles or predicted_wanted.named or ())
        true = _without_unread(true, [predicted_wanted.confidence_title or ""])
        predicted = _without_unread(predicted, true.titles or ())
        return _with_skipped_line(true), predicted
    return _with_skipped_line(true), _with_skipped_line(predicted)


def _with_options(
    wanted: WantedColumns,
    named: Sequence[str] | None,
    options: TableOptions,
    workers: Workers | None,
) -> WantedColumns:
    return wanted._replace(
        named=named, id_title=options.id_column, decimal=options.decimal, workers=workers
    )


def refuse_rival_columns(rows: JoinedRows, could_be_predictions: Callable[[str], bool]) -> None:
    """A table of results often has the truth under the usual title, and the predictions beside.

    ``could_be_predictions`` judges an unread column of the predictions, given its title.
    """
    truth, predictions = rows.truth, rows.predictions
    if predictions.is_named or not predictions.titles or not predictions.unread:
        return
    if truth.values.shape != predictions.values.shape:
        return
    is_copy = _are_equal(truth.values, predictions.values)
    for title, cells in predictions.unread.items():
        if is_prediction(title):
            is_rival = is_copy or truth.values.ndim == 1
        else:
            is_theirs_alone = title not in truth.unread and not is_row_name(title)
            is_rival = is_copy and is_theirs_alone and could_be_predictions(title)
        if not is_rival or _are_equal(cells, predictions.values):
            continue
        state = "equals the ground truth in every row" if is_copy else "would be scored"
        raise InputError(
            f"{listed(predictions.titles)} in {predictions.name} {state}, and"
            f" {quote_for_message(title)}"
            " may hold the predictions.",
            f"If it does, give {column_option('prediction_column', title)}.",
            f"If not, give {column_option('prediction_column', *predictions.titles)}.",
        )


def _are_equal(one: Array, other: Array) -> bool:
    return one.shape == other.shape and all(map(_is_same_cell, one.flat, other.flat))


def _is_same_cell(one: object, other: object) -> bool:
    first = TRUTH_WORDS.get(str(one).lower(), str(one))
    second = TRUTH_WORDS.get(str(other).lower(), str(other))
    if is_number(first) and is_number(second):
        return float(first) == float(second)
    return first == second


def _are_one_source(truth: object, predictions: object) -> bool:
    if isinstance(truth, str | os.PathLike) and isinstance(predictions, str | os.PathLike):
        are_files = os.path.isfile(truth) and os.path.isfile(predictions)
        return are_files and os.path.samefile(truth, predictions)
    return truth is predictions


def _refuse_column_against_itself(truth: TableSide, predictions: TableSide) -> None:
    """A table with only one column of values may be scored against itself, as a trial."""
    twice = [title for title in truth.titles or () if title in (predictions.titles or ())]
    others = [title for title in truth.unread if not is_row_name(title)]
    are_named = truth.is_named and predictions.is_named
    if twice and (are_named or others or len(twice) > 1):
        raise unclear_table(
            f"{listed(twice, 4)} in {truth.name} would be scored against itself.",
            [truth.id_title, *(truth.titles or ()), *truth.unread],
            f"Name two different columns with {BOTH_COLUMN_OPTIONS}.",
        )


def _require_options_used(
    truth: TableSide,
    predictions: TableSide,
    true_wanted: WantedColumns,
    predicted_wanted: WantedColumns,
) -> None:
    for side, option, is_given in (
        (truth, "truth_column", true_wanted.named),
        (predictions, "prediction_column", predicted_wanted.named),
        (predictions, "score_column", predicted_wanted.confidence_title),
    ):
        if is_given and not side.is_named and side.titles is None:
            cause = f"{keyword_and_flag(option)} does not apply: {side.name} has no titled columns."
            raise InputError(cause, "Leave the option out.")
    title = true_wanted.id_title
    if title and all(find_title([side.id_title], title) is None for side in (truth, predictions)):
        side = truth if truth.titles else predictions
        if not side.titles:
            raise InputError("id_column (--id-column) does not apply: neither side is a table.")
        titles = [side.id_title, *side.unread, *side.titles]
        raise missing_column(side.name, titles, "id_column", title)


def _without_unread(side: TableSide, titles: Collection[str]) -> TableSide:
    unread = {title: cells for title, cells in side.unread.items() if title not in titles}
    return side._replace(unread=unread)


def _with_skipped_line(side: TableSide) -> TableSide:
    if not side.unread:
        return side
    count = counted(len(side.unread), "column")
    line = f"Did not score {count} of {side.name}: {listed(side.unread, 4)}."
    return side._replace(inferred=(*side.inferred, line))


def _of_one_table(
    given: object, true_wanted: WantedColumns, predicted_wanted: WantedColumns
) -> tuple[TableSide, TableSide]:
    name = os.fspath(given) if is_path(given) else "the table"
    table = None
    if is_path(given):
        require_table_format(name, "CSV and other delimited text, .xlsx and .parquet")
        if ending_of(name) == ".parquet":
            given = _parquet_frame(name)
        elif ending_of(name) != ".npy":
            landmarks = true_wanted.landmarks + predicted_wanted.landmarks
            table = CsvTable(
                name, landmarks, lambda _: [], true_wanted.decimal, true_wanted.workers
            )
    advice = f"Give PREDICTIONS. Or, if one table holds both, give {BOTH_COLUMN_OPTIONS}."
    if not hasattr(given, "columns") and (table is None or table.is_bare):
        raise InputError("There are no predictions.", advice)
    if not (true_wanted.named and predicted_wanted.named):
        columns = getattr(given, "columns", ())
        titles = list(map(str, columns)) if table is None else table.titles
        guess = guessed_column_options(titles)
        raise unclear_table(
            f"Only one input was given, {name}, so there are no predictions.",
            titles,
            advice,
            *guess,
        )
    if table is None:
        return _of_frame(given, name, true_wanted), _of_frame(given, name, predicted_wanted)
    return _of_table(table, true_wanted), _of_table(table, predicted_wanted)


def _parquet_frame(name: str) -> "DataFrame":
    from snellen.formats.tables.workbooks import read_parquet

    return read_parquet(name)


def _of_file(name: str, wanted: WantedColumns) -> TableSide:
    header: list[str] = []

    def numeric(titles: list[str]) -> list[int]:
        header.extend(titles)
        chosen = wanted.choose(name, titles).values
        is_one_score = is_confidence(titles[chosen[0]]) and wanted.holds == "labels"
        return chosen if wanted.holds == "numbers" or len(chosen) > 1 or is_one_score else []

    try:
        table = CsvTable(name, wanted.landmarks, numeric, wanted.decimal, wanted.workers)
    except NotANumber as error:
        if wanted.named or len(wanted.choose(name, header).values) == 1:
            raise
        if wanted.id_title and find_title(header, wanted.id_title) is None:
            raise missing_column(name, header, "id_column", wanted.id_title) from None
        raise unclear_table(str(error), header) from None
    if not table.is_bare:
        return _of_table(table, wanted)
    if wanted.holds == "text":
        raise InputError(f"{name} has no header.", 'Add one, and call the column "text".')
    line = f"{name} was read as one number for each sample, with no header."
    values = table.values[:, 0]
    return TableSide(name, _whole_if_possible(values), inferred=(line,))


def _whole_if_possible(values: Array) -> Array:
    is_whole = (abs(values) < 2**53).all() and not (values % 1).any()
    return values.astype(np.int64) if is_whole else values


def _of_table(table: CsvTable, wanted: WantedColumns) -> TableSide:
    if not len(table):
        raise InputError(f"{table.name} has a header, but no rows.")
    choice = wanted.choose(table.name, table.titles)
    ids = None
    if choice.ids is not None:
        unnamed_row = table.first_empty(choice.ids)
        if unnamed_row is not None:
            raise InputError(f"{table.place(unnamed_row)}: it has no id.")
        ids = table.ids(choice.ids)
    index = None if table.keys[0] else table.ids(0)
    values = _table_values(table, choice.values, wanted)
    side = TableSide(table.name, values_of(values, table.name), ids, row_labels=index)
    if choice.confidence is not None:
        side = side._replace(confidence=table.numbers_at(choice.confidence))
    untitled = [at for at, key in enumerate(table.keys) if at and not key and any(table.cells(at))]
    if untitled:
        line = f"Did not score {counted(len(untitled), 'untitled column')} of {table.name}."
        side = side._replace(inferred=(line,))
    return _titled(side, table.titles, choice, wanted, lambda at: np.array(table.cells(at), object))


def _table_values(table: CsvTable, chosen: list[int], wanted: WantedColumns) -> Array:
    if table.value_titles:
        if chosen == sorted(chosen):
            return table.values
        return table.values[:, np.argsort(np.argsort(chosen))]
    if wanted.holds == "text":
        return np.array([table.cells(at) for at in chosen], object).T
    if wanted.holds == "numbers" or len(chosen) > 1 or is_confidence(table.titles[chosen[0]]):
        return np.stack([table.numbers_at(at) for at in chosen], axis=1)
    return _labels_or_scores(table, chosen[0])


def _labels_or_scores(table: CsvTable, column: int) -> Array:
    """Text, integers or floats, as the cells are written."""
    cells, codes = table.coded_at(column)
    if table.keys[column] == "label":
        return np.array(cells, object).take(codes)
    spellings = "\n".join(cells)
    try:
        numbers = table.numbers_at(column)
    except NotANumber:
        if _FRACTION.search(spellings):
            raise
        return np.array(cells, object).take(codes)
    if _CODE.search(spellings) and not _FRACTION.search(spellings):
        return np.array(cells, object).take(codes)
    return numbers if "." in spellings or "," in spellings else _whole_if_possible(numbers)


def _of_frame(frame: "DataFrame", name: str, wanted: WantedColumns) -> TableSide:
    labels = list(frame.columns)
    titles = list(map(str, labels))
    choice = wanted.choose(name, titles)
    ids, index, id_title = _index_of(frame, wanted)
    if choice.ids is not None:
        ids = _row_ids(np.asarray(frame[labels[choice.ids]]).reshape(-1).tolist())
    values = values_of(np.asarray(frame[[labels[at] for at in choice.values]]), name)
    side = TableSide(name, values, ids, row_labels=index, id_title=id_title)
    if choice.confidence is not None:
        confidence = TableSide(name, values_of(frame[labels[choice.confidence]], name))
        side = side._replace(confidence=confidence.as_numbers().values)
    side = _titled(side, titles, choice, wanted, lambda at: np.asarray(frame[labels[at]]))
    if values.ndim == 2 and len(choice.values) == 1:  # each cell holds a row
        return side._replace(titles=None)
    if values.dtype == object and values.size and values.ndim == 2 and not wanted.named:
        worded = [
            t for t, cell in zip(side.titles or (), values[0], strict=True) if type(cell) is str
        ]
        if worded:
            raise unclear_table(f"{name} has text in {listed(worded, 4)}, not numbers.", titles)
    return side


def _row_ids(values: list[object]) -> Sequence[Id]:
    return packed_if_many(values) or as_ids(values)


def _index_of(
    given: object, wanted: WantedColumns
) -> tuple[Sequence[Id] | None, list[object] | None, str]:
    """A pandas index: as ids, with their title, if it is called so, and otherwise as labels."""
    index: Any = getattr(given, "index", None)
    if not hasattr(index, "tolist"):
        return None, None, ""
    if index.name is not None and column_key(index.name) in ("id", column_key(wanted.id_title)):
        return _row_ids(index.tolist()), None, str(index.name)
    return None, index.tolist(), ""


def _titled(
    side: TableSide,
    titles: list[str],
    choice: ColumnChoice,
    wanted: WantedColumns,
    column: Callable[[int], Array],
) -> TableSide:
    keys = column_keys(titles)
    read = {*choice.values, choice.ids, choice.confidence}
    return side._replace(
        titles=[titles[at] for at in choice.values],
        unread={
            title: column(at) for at, title in enumerate(titles) if keys[at] and at not in read
        },
        id_title=side.id_title if choice.ids is None else titles[choice.ids],
        is_named=bool(wanted.named),
    )
