"""Find a table's header among its opening lines, and with it the separator."""

import codecs
import csv
import unicodedata
from collections.abc import Collection, Iterable, Sequence
from typing import NamedTuple

from snellen.core.errors import InputError, listed
from snellen.formats.text_files import is_number

UTF16_MARKS = (codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)
SEPARATORS = ",;\t"
MOST_TITLE_LINES = 10
TRUTH_WORDS = {"false": "0", "true": "1"}


class CsvHeader(NamedTuple):
    """The line that names the columns."""

    line: int  # from 1
    separator: str
    titles: list[str]
    keys: list[str]


def column_key(title: object) -> str:
    """In lower case, with ``_`` for spaces and dashes. pandas' unnamed index has none."""
    key = "_".join(str(title).lower().replace("-", " ").split())
    return "" if key.startswith("unnamed:_") else key


def column_keys(titles: Iterable[object]) -> list[str]:
    """Of a whole header. ``reset_index`` makes a first column that is no more than the index."""
    keys = list(map(column_key, titles))
    first = next((at for at, key in enumerate(keys) if key), 0)
    return [
        "" if at == first and key == "index" and keys[at + 1 :] else key
        for at, key in enumerate(keys)
    ]


def find_header(
    name: str,
    opening: list[str],
    landmarks: Collection[str],
    separators: str = SEPARATORS,
    *,
    is_free: bool = False,
) -> CsvHeader:
    """The first of the opening lines with the most ``landmarks`` as titles.

    If the header ``is_free``, it needs no landmark.
    """
    splits = [_ways_to_split(line, separators) for line in opening[: MOST_TITLE_LINES + 2]]
    header, most_landmarks = None, 0
    for number, ways in enumerate(splits[: MOST_TITLE_LINES + 1], 1):
        for mark, cells in ways:
            count = sum(column_key(cell) in landmarks for cell in cells)
            if count > most_landmarks and (len(cells) > 1 or is_free):
                header, most_landmarks = (number, mark, cells), count
    if header is None and is_free:
        header = _free_header(splits)
    if header is None:
        cause = f"{name} has no header that names its columns."
        advice = f"One of them must be called one of {listed(dict.fromkeys(landmarks))}."
        if is_free:
            advice += " Name others with truth_column (--truth-column) and"
            advice += " prediction_column (--prediction-column)."
        raise InputError(cause, advice)
    number, separator, cells = header
    titles = [unicodedata.normalize("NFC", cell.strip()) for cell in cells]
    return CsvHeader(number, separator, titles, column_keys(cells))


def _ways_to_split(line: str, separators: str) -> list[tuple[str, list[str]]]:
    """Each separator with the cells that it gives, the commonest first."""
    marks = sorted(separators, key=line.count, reverse=True)
    return [(mark, split_line(line, mark)) for mark in marks]


def split_line(line: str, separator: str) -> list[str]:
    """The cells of one line."""
    try:
        return next(csv.reader([line], delimiter=separator, skipinitialspace=True), [])
    except csv.Error:  # by the wrong separator, a wide row is one cell beyond the limit
        return []


def _free_header(
    splits: Sequence[Sequence[tuple[str, list[str]]]],
) -> tuple[int, str, list[str]] | None:
    """The line before the first of numbers, unless pandas numbered the columns.

    In a table of words alone, it is the first of the lines with the most cells.
    """
    header = None
    for number, ((mark, cells), *_) in enumerate(splits, 1):
        filled = [cell.strip().lower() for cell in cells if cell.strip()]
        if not filled:
            continue
        is_counting = len(cells) > 2 and filled == list(map(str, range(len(filled))))
        ends_in_prediction = filled[:2] == ["0", "1"] and filled[-1].startswith("pred")
        is_numbered_header = not header and (is_counting or ends_in_prediction)
        are_values = [
            is_number(cell.rpartition(";")[2].replace(",", ".")) or cell in TRUTH_WORDS
            for cell in filled
        ]
        if not is_numbered_header and (are_values[-1] or 2 * sum(are_values) > len(filled)):
            return header
        header = number, mark, cells
    lines = [(number, *ways[0]) for number, ways in enumerate(splits, 1)]
    widest = max(lines, key=lambda line: sum(map(bool, line[2])), default=None)
    return widest if widest and len(widest[2]) > 1 else None
