"""Metrics that are the mean of a score for each sample."""

from collections.abc import Iterable, Sequence
from functools import partial
from typing import Any

import numpy as np

from snellen.core.ids import Id
from snellen.core.results.spread import SampleValues
from snellen.core.summary import LazyRows, Sheet, Values, defined, rows_of
from snellen.core.tally import Table, Tally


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
    listing = partial(_score_rows, noun, tally.ids, {name: rows[name] for name in names})
    printed = len(tally) if 1 < len(tally) <= most else 0
    return Sheet(f"each {noun}", LazyRows(listing), printed)


def _score_rows(noun: str, ids: Sequence[Id], scores: Table) -> list[dict[str, Any]]:
    return rows_of({noun: list(map(str, ids))} | scores)
