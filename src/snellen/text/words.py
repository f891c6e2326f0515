"""Rows of text: reading them, and bringing them to the form that is compared."""

import os
import unicodedata
from typing import Any

import numpy as np

from snellen.core.errors import InputError, shown
from snellen.formats.folders import ending_of, text_ids
from snellen.formats.rows import Side, id_column, side_of
from snellen.formats.source import is_path
from snellen.formats.tables import column_key
from snellen.formats.text import is_number, read_text

TITLES = ("text", "label", "transcription", "word", "prediction")


class _Alphanumeric(dict[int, int | None]):
    """A table for ``str.translate`` that keeps every script's letters, digits and marks."""

    def __missing__(self, code: int) -> int | None:
        self[code] = code if unicodedata.category(chr(code))[0] in "LNM" else None
        return self[code]


def words_of(given: Any, name: str) -> Side:
    """A table if it is a ``.csv``, and otherwise lines of id, tab and text."""
    if is_path(given) and ending_of(given) not in (".csv", ".npy"):
        return _of_lines(os.fspath(given), name == "truth")
    if isinstance(given, list | tuple):
        return Side(name, np.fromiter(given, object, len(given)))
    side = side_of(given, name, ["text"], [])
    if side.values.ndim > 1 or (side.titles and column_key(side.titles[0]) != "text"):
        raise InputError(f'{side.name} has no column "text".', "Give one string for each sample.")
    return side


def normalised(side: Side, lowers: bool, strips_symbols: bool) -> list[str]:
    """In NFC, without outer white space."""
    texts = side.values.tolist()
    try:
        is_composed = unicodedata.is_normalized("NFC", "\n".join(texts))
    except TypeError:
        row = next(row for row, text in enumerate(texts) if not isinstance(text, str))
        cause = f"{side.place(row)}: {shown(texts[row])} is not text."
        raise InputError(
            cause, "With pandas, read with dtype=str and keep_default_na=False."
        ) from None
    if not is_composed:
        texts = [unicodedata.normalize("NFC", text) for text in texts]
    texts = list(map(str.strip, texts))
    if lowers:
        texts = list(map(str.lower, texts))
    if strips_symbols:
        table = _Alphanumeric()
        texts = [text if text.isalnum() else text.translate(table) for text in texts]
    return texts


def _of_lines(name: str, is_truth: bool) -> Side:
    ids, texts = [], []
    for number, line in enumerate(read_text(name).split("\n"), 1):
        if not line or line.isspace():
            continue
        key, *fields = line.split("\t")
        if len(fields) != 1 and not (fields and _are_confidences(fields[1:], is_truth)):
            cause = f"{name}, line {number:,}: {shown(line)} is not an id, a tab and a text."
            raise InputError(
                cause, "Only a confidence may follow. A table with a header must be a .csv."
            )
        ids.append(key.strip())
        texts.append(fields[0])
    if ids and _is_header(column_key(ids[0]), column_key(texts[0])):
        raise InputError(
            f"{name} has a header, so its text may be quoted as a table's is.",
            "Rename it to .csv, or remove the header.",
        )
    if not ids:
        raise InputError(f"{name} has no rows.")
    return Side(name, np.array(texts, object), text_ids(ids))


def _are_confidences(fields: list[str], is_truth: bool) -> bool:
    """A larger number in the truth is the text, which pandas' index has moved along."""
    filled = filter(str.strip, fields)
    return all(is_number(each) and not (is_truth and float(each) > 1) for each in filled)


def _is_header(first: str, second: str) -> bool:
    return (not first or id_column([first]) == 0) and second in TITLES
