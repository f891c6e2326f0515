"""A large, plain CSV file of boxes as a ``ColumnTable``."""

import itertools
from collections.abc import Callable, Collection

from snellen.core.parallel.threads import Workers
from snellen.formats.objects.box_tables.column_table import Column, ColumnTable
from snellen.formats.tables.csv_header import MOST_TITLE_LINES, UTF16_MARKS, find_header
from snellen.formats.tables.csv_reader import CodedCells, read_if_plain
from snellen.formats.text_files import opened_text


def plain_table(
    path: str,
    landmarks: Collection[str],
    are_numbers: Callable[[list[str]], list[bool]],
    workers: Workers,
) -> ColumnTable | None:
    """None if the file is not plain. ``are_numbers`` is given its titles."""
    with opened_text(path, UTF16_MARKS) as text:
        header = find_header(path, list(itertools.islice(text, MOST_TITLE_LINES + 1)), landmarks)
    is_number = are_numbers(header.titles)
    rows = read_if_plain(path, header, is_number, workers)
    if rows is None:
        return None

    def load(position: int) -> Column:
        if is_number[position]:
            return rows.numbers[sum(is_number[:position]), :]
        return CodedCells(*rows.texts[position].distinct())

    return ColumnTable(path, header.titles, load, first_line=header.line + 1)
