"""The samples of a result: each one's scores, the worst, and slices of them."""

import os
import unicodedata
from collections import Counter
from collections.abc import Iterator, Mapping
from dataclasses import replace
from typing import TYPE_CHECKING, Any, cast

import numpy as np

from snellen.core import options
from snellen.core.arrays import Array, Rows
from snellen.core.errors import InputError, choices_hint, listed, quote_for_message
from snellen.core.ids import Id, as_ids
from snellen.core.result import Result, Slices
from snellen.core.summary import Sheet, rows_of
from snellen.formats.folders import ending_of, image_stem, text_ids
from snellen.formats.source import is_path
from snellen.formats.tables.column_choice import OTHER_IDS, id_column, is_row_name
from snellen.formats.tables.csv_header import column_key, column_keys
from snellen.formats.tables.csv_reader import CsvTable
from snellen.formats.tables.reading import require_table_format
from snellen.formats.tables.workbooks import read_parquet
from snellen.formats.text_files import is_number

if TYPE_CHECKING:
    from pandas import DataFrame

MOST_VALUES = 100  # of one attribute
MOST_NUMBERS = 12  # beyond which a numeric attribute is cut at its quartiles
SLICES_DIFFER = (
    "A mean over classes covers only the classes in that slice, and is biased when they have few"
    " samples. Compare slices of similar size with each other, not with the whole data set."
)
EXACT_DIGITS = 15  # longer numerals may be one float, and are compared as text
BLANK = "(not given)"
MISSING = ("", "-", "NA", "N/A", "n/a", "#N/A", "NaN", "nan", "NULL", "null", "None")


def sample_rows(result: Result, samples: Rows | None = None) -> list[dict[str, Any]]:
    """A row for each of some samples; by default all, in id order."""
    samples = np.argsort(result.tally.ranks()) if samples is None else samples
    ids = [str(result.tally.ids[at]) for at in samples.tolist()]
    return rows_of(
        {"id": ids}
        | {name: each[samples] for name, each in result.explainer.samples().columns.items()}
    )


def worst_samples(result: Result, count: int) -> Rows:
    """Positions, from the worst. Samples without a score are left out, and so are flawless ones."""
    key, columns = result.explainer.samples()
    merit = key.gain(np.zeros(1), columns[key.name].astype(float))
    order: Rows = np.lexsort((result.tally.ranks(), merit))
    is_flawed = merit[order] < max(key.gain(0, limit) for limit in key.limits)
    return order[np.flatnonzero(is_flawed)[:count]]


def worst_sheet(result: Result, count: int) -> Sheet:
    """The same as a table."""
    title = (
        f"worst {result.recipe.task_type.sample_noun}s, by {result.explainer.samples().key.title}"
    )
    count = options.checked("worst", count, options.count)
    return Sheet(title, sample_rows(result, worst_samples(result, count)), count)


def sliced(result: Result, attributes: Slices, without: str | None = None) -> Result:
    """With the metrics of the samples that share each value of each attribute."""
    name, ids, columns = _attributes(attributes)
    if without is not None:
        del columns[_title_among(columns, without, name)]
    if not columns:
        return result
    rows = _rows_by_sample(result, name, ids)
    task = result.explainer.task
    listing = []
    for title, slices in _members_by_value(name, columns, rows).items():
        for value, members in slices:
            part = result.explainer.part(members)
            metrics = (
                dict.fromkeys(result.metrics) if part is None else task.summarise(part).metrics
            )
            listing.append({"attribute": title, "value": value, "samples": len(members), **metrics})
    readings = [SLICES_DIFFER] if len(result.per_class) > 2 else []
    unused = sorted(set(range(len(ids))) - set(rows.tolist()))
    if unused:
        readings.append(
            f"No sample has these ids of {name}: {listed((ids[row] for row in unused), 4)}."
        )
    sheets = result.sheets | {"slices": Sheet("slices", listing, len(listing))}
    return replace(result, sheets=sheets, readings=(*result.readings, *readings))


def slice_members(result: Result, attributes: Slices) -> dict[str, list[tuple[str, Rows]]]:
    """For each attribute: each of its values, with the positions of the samples that have it."""
    name, ids, columns = _attributes(attributes)
    return _members_by_value(name, columns, _rows_by_sample(result, name, ids))


def _members_by_value(
    name: str, columns: Mapping[str, list[str]], rows: Rows
) -> dict[str, list[tuple[str, Rows]]]:
    members = {}
    for title, cells in columns.items():
        values = np.array([*_spelt_alike(cells), ""], object)[rows]
        place = f"{name}, column {quote_for_message(title)}"
        members[title] = list(_slices_of_column(values, place))
    return members


def attribute_of_samples(result: Result, attributes: Slices, column: str) -> list[str]:
    """Each sample's value in one column. It is empty where the table gives none."""
    name, ids, columns = _attributes(attributes)
    cells = [
        "" if cell in MISSING else cell for cell in columns[_title_among(columns, column, name)]
    ]
    for cell, first in zip(cells, _spelt_alike(cells), strict=True):
        if cell != first:
            raise InputError(
                f"{name} has both {quote_for_message(first)} and {quote_for_message(cell)} in"
                f" {quote_for_message(column)}, which may be one group or two.",
                "Use one spelling if they are one group. Otherwise, rename one of them.",
            )
    return [cells[row] if row >= 0 else "" for row in _rows_by_sample(result, name, ids).tolist()]


def _title_among(columns: Mapping[str, object], wanted: str, name: str) -> str:
    """A column's title as the table spells it."""
    alike = [title for title in columns if column_key(title) == column_key(wanted)]
    if not alike:
        raise InputError(
            f"There is no attribute {quote_for_message(wanted)} in {name}.",
            choices_hint(wanted, columns),
        )
    return wanted if wanted in alike else alike[0]


def _cell(value: object) -> str:
    """A missing value is blank."""
    return "" if value is None or str(value) in ("nan", "<NA>", "NaT") else str(value)


def _attributes(given: object) -> tuple[str, list[Id], dict[str, list[str]]]:
    """From a table, a data frame, or a dictionary of one attribute by id."""
    if isinstance(given, Mapping):
        return "the slices", as_ids(given), {"slice": list(map(_cell, given.values()))}
    name = os.fspath(given) if is_path(given) else "the slices"
    if is_path(given) and ending_of(name) == ".parquet":
        given = read_parquet(name)
    if is_path(given):
        require_table_format(name, "CSV and other delimited text, .xlsx and .parquet", ())
        table = CsvTable(given, ["id", *OTHER_IDS, "file", "path", "imageid"])
        _refuse_repeated_titles(name, table.titles)
        columns = {title: table.cells_with_points(at) for at, title in enumerate(table.titles)}
    elif hasattr(given, "columns"):
        frame = cast("DataFrame", given)
        _refuse_repeated_titles(name, list(map(str, frame.columns)))
        columns = {str(title): list(map(_cell, frame[title])) for title in frame.columns}
    else:
        raise InputError("Give slices as a table, a data frame, or a dictionary by id.")
    titles = [title for title in columns if column_key(title)]
    at = id_column(column_keys(titles))
    if at is None and titles and is_row_name(titles[0]):
        at = 0
    if at is None or len(titles) < 2:
        raise InputError(f'{name} needs a column "id", and a column for each attribute.')
    ids = text_ids(columns[titles.pop(at)])
    return name, ids, {title: columns[title] for title in titles}


def _refuse_repeated_titles(name: str, titles: list[str]) -> None:
    for title, count in Counter(filter(column_key, titles)).items():
        if count > 1:
            raise InputError(
                f"{name} has two columns called {quote_for_message(title)}.", "Rename one."
            )


def _rows_by_sample(result: Result, name: str, ids: list[Id]) -> Rows:
    """Each sample's row in the table, or -1."""
    known: dict[Id, list[int]] = {}
    for key, sample in result.explainer.aliases():
        known.setdefault(key, []).append(sample)
    rows = np.full(len(result.tally), -1)
    for row, key in enumerate(ids):
        for sample in set(known.get(key) or known.get(image_stem(str(key)), [])):
            if rows[sample] >= 0:
                raise InputError(
                    f"{name} has the id {quote_for_message(key)} more than once.",
                    "Give each id one row.",
                )
            rows[sample] = row
    if rows.max() < 0:
        raise InputError(
            f"{name} has none of the samples: its ids are {listed(ids, 4)}.",
            f"Theirs are {listed(result.tally.ids, 4)}.",
        )
    return rows


def _spelt_alike(cells: list[str]) -> list[str]:
    """Values that differ only in letter case, or in how a number is written, take the first's."""
    firsts: dict[object, str] = {}
    spellings = {}
    for cell in dict.fromkeys(cells):
        folded = unicodedata.normalize("NFKC", cell).casefold()
        is_exact_number = is_number(folded) and len(folded) <= EXACT_DIGITS
        spellings[cell] = firsts.setdefault(float(folded) if is_exact_number else folded, cell)
    return [spellings[cell] for cell in cells]


def _slices_of_column(cells: Array, place: str) -> Iterator[tuple[str, Rows]]:
    if all(map(is_number, set(cells.tolist()) - {*MISSING})):
        cells = np.array(["" if cell in MISSING else cell for cell in cells], object)
    values = sorted(set(cells.tolist()) - {""})
    is_numeric = all(is_number(value) and np.isfinite(float(value)) for value in values)
    if is_numeric and len(values) > MOST_NUMBERS:
        numbers = np.array([float(cell or "nan") for cell in cells])
        edges = np.unique(np.nanquantile(numbers, [0.25, 0.5, 0.75, 1], method="lower"))
        for low, high in zip([-np.inf, *edges], edges, strict=False):
            members = np.flatnonzero((numbers > low) & (numbers <= high))
            yield f"{numbers[members].min():.6g} to {high:.6g}", members
    elif len(values) > MOST_VALUES:
        raise InputError(
            f"{place} has {len(values):,} values, over the limit of {MOST_VALUES}.",
            "Put the values into fewer groups, or remove the column.",
        )
    else:
        yield from (
            (value, np.flatnonzero(cells == value))
            for value in sorted(values, key=float if is_numeric else str)
        )
    if (cells == "").any():
        yield BLANK, np.flatnonzero(cells == "")
