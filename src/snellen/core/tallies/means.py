"""Metrics that are the mean of a score for each sample."""

from collections.abc import Iterable

import numpy as np

from snellen.core.spread import SampleValues
from snellen.core.summary import Sheet, Values, defined, rows_of
from snellen.core.tally import Tally


def mean_scores(tally: Tally, table: str, names: Iterable[str]) -> Values:
    """The mean of some columns of a table that has one row a sample."""
    rows = tally.tables[table]
    return {name: defined(float(rows[name].sum(dtype=np.float64)) / len(tally)) for name in names}


def score_columns(tally: Tally, table: str, names: Iterable[str]) -> SampleValues:
    """The columns that ``mean_scores`` averages."""
    return {name: tally.tables[table][name] for name in names}


def score_sheet(tally: Tally, table: str, names: Iterable[str], noun: str, most: int = 12) -> Sheet:
    """Each sample's scores, which the terminal shows if there are several but not many."""
    rows = tally.tables[table]
    ids = list(map(str, tally.ids))
    listing = rows_of({noun: ids} | {name: rows[name] for name in names})
    return Sheet(f"each {noun}", listing, len(ids) if 1 < len(ids) <= most else 0)
