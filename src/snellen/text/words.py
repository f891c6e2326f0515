"""Rows of text: reading them, and bringing them to the form that is compared."""

import os
import unicodedata

import numpy as np

from snellen.core.errors import InputError, quote_for_message
from snellen.core.ids import Id
from snellen.formats.folders import ending_of, text_ids
from snellen.formats.pairing.patterns import list_files, names_many_files
from snellen.formats.pairing.subsets import Selection
from snellen.formats.source import is_path
from snellen.formats.tables.column_choice import TableOptions, WantedColumns, id_column
from snellen.formats.tables.csv_header import column_key
from snellen.formats.tables.reading import (
    TABLE_ENDINGS,
    JoinedRows,
    TableSide,
    joined_rows,
    read_side,
    read_sides,
    refuse_rival_columns,
    require_table_format,
)
from snellen.formats.tables.values import packed_if_many
from snellen.formats.text_files import is_number, read_text

TRUTH = WantedColumns("truth_column", ["text"], "text")
PREDICTIONS = WantedColumns("prediction_column", ["text"], "text")
FORMATS = "lines of id, tab and text; .csv, .xlsx, .parquet and .npy; and folders of .txt"
TITLES = ("text", "label", "transcription", "word", "prediction")


class _Alphanumeric(dict[int, int | None]):
    """A table for ``str.translate`` that keeps every script's letters, digits and marks."""

    def __missing__(self, code: int) -> int | None:
        self[code] = code if unicodedata.category(chr(code))[0] in "LNM" else None
        return self[code]


def read_texts(
    truth: object,
    predictions: object,
    ids: list[Id] | None,
    options: TableOptions,
    selection: Selection,
) -> JoinedRows:
    """The true and the read text of each sample."""
    true, read = read_sides(truth, predictions, options, TRUTH, PREDICTIONS, _read_side)
    rows = joined_rows(true, read, ids, options.join_by, selection)

    def could_be_predictions(title: str) -> bool:
        """Numbers are confidences or timings, unless they share values with the truth."""
        if rows.predictions.unread_numbers(title) is None:
            return True
        cells = set(map(str, rows.predictions.unread[title].tolist()))
        return not cells.isdisjoint(rows.truth.values.tolist())

    if rows.ids:
        refuse_rival_columns(rows, could_be_predictions)
    return rows


def _read_side(given: object, name: str, wanted: WantedColumns) -> TableSide:
    if isinstance(given, list | tuple):
        return TableSide(name, np.fromiter(given, object, len(given)))
    if is_path(given):
        if names_many_files(given):
            return _of_folder(os.fspath(given))
        require_table_format(os.fspath(given), FORMATS)
        if ending_of(given) not in (*TABLE_ENDINGS, ".npy") and not wanted.named:
            return _of_lines(os.fspath(given), name == "truth")
    side = read_side(given, name, wanted)
    if side.values.ndim > 1:
        cause = f"{side.name} has several texts in a row."
        raise InputError(cause, "Give one string for each sample.")
    return side


def _of_folder(name: str) -> TableSide:
    """One text a file."""
    folder = list_files(name, [".txt"])
    if not folder.paths:
        raise InputError(f"{name} has no .txt files.", f"The supported formats are: {FORMATS}.")
    texts = np.array([read_text(path) for path in folder.paths.values()], object)
    inferred = (folder.skipped_line(),) if folder.others else ()
    return TableSide(name, texts, list(folder.paths), inferred=inferred, origin="folder")


def normalised(
    side: TableSide, lowers: bool, strips_symbols: bool, joins_spaces: bool
) -> list[str]:
    """In NFC, without outer white space."""
    texts = side.values.tolist()
    try:
        is_composed = unicodedata.is_normalized("NFC", "\n".join(texts))
    except TypeError:
        row = next(row for row, text in enumerate(texts) if not isinstance(text, str))
        cause = f"{side.place(row)}: {quote_for_message(texts[row])} is not text."
        raise InputError(
            cause, "With pandas, read with dtype=str and keep_default_na=False."
        ) from None
    if not is_composed:
        texts = [unicodedata.normalize("NFC", text) for text in texts]
    texts = list(map(str.strip, texts))
    if joins_spaces:
        texts = [" ".join(text.split()) for text in texts]
    if lowers:
        texts = list(map(str.lower, texts))
    if strips_symbols:
        table = _Alphanumeric()
        texts = [text if text.isalnum() else text.translate(table) for text in texts]
    return texts


def _of_lines(name: str, is_truth: bool) -> TableSide:
    ids, texts = [], []
    for number, line in enumerate(read_text(name).split("\n"), 1):
        if not line or line.isspace():
            continue
        key, *fields = line.split("\t")
        if len(fields) != 1 and not (fields and _are_confidences(fields[1:], is_truth)):
            cause = (
                f"{name}, line {number:,}: {quote_for_message(line)} is not an id, a tab and a"
                " text."
            )
            raise InputError(
                cause,
                "Only a confidence may follow. A table with a header must be a .csv.",
                "For one text in each file, give the folders that hold the files.",
            )
        ids.append(key.strip())
        texts.append(fields[0])
    if ids and _is_header(column_key(ids[0]), column_key(texts[0])):
        raise InputError(
            f"{name} has a header, so it may be a table whose texts are in quotes.",
            "Rename it to .csv, or remove the header.",
        )
    if not ids:
        raise InputError(f"{name} has no rows.")
    return TableSide(name, np.array(texts, object), packed_if_many(ids) or text_ids(ids))


def _are_confidences(fields: list[str], is_truth: bool) -> bool:
    """A larger number in the truth is the text, which pandas' index has moved along."""
    filled = filter(str.strip, fields)
    return all(is_number(each) and not (is_truth and float(each) > 1) for each in filled)


def _is_header(first: str, second: str) -> bool:
    return (not first or id_column([first]) == 0) and second in TITLES
