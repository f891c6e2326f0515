"""Sums over a tally's samples that an evaluator keeps from one ``compute`` to the next.

A task writes each sum once, for any tally. On an evaluator's tally, only the samples that came
since the last time are visited. To equal ``evaluate``, a sum must not depend on how the samples
are split: whole numbers may be added, and floats must be listed or go through ``exact_sums``.
"""

from collections.abc import Callable, Hashable, Sequence
from dataclasses import replace
from functools import partial
from typing import TypeVar

import numpy as np

from snellen.core.arrays import Floats
from snellen.core.signature import fingerprint, fingerprint_text, id_digest_sum
from snellen.core.tally import RunningSum, Table, Tally

T = TypeVar("T")
LIMB = 2.0**28  # sums are exact to 2 ** -56, for up to 2 ** 25 rows


def running(
    tally: Tally, name: Hashable, sum_of: Callable[[Tally], T], add: Callable[[T, T], T]
) -> T:
    """``sum_of(tally)``. ``add`` joins the sums of earlier and later samples, and changes neither.

    ``name`` must tell this sum from every other that is taken of one task's tallies.
    """
    if tally.sums is None:
        return sum_of(tally)
    earlier = tally.sums.totals.get(name)
    total: T
    if earlier is None:
        total = sum_of(replace(tally))
    elif earlier.samples > len(tally):  # the evaluator has gone on since it gave this tally
        return sum_of(replace(tally))
    elif earlier.samples == len(tally):
        total = earlier.total
        return total
    else:
        total = add(earlier.total, sum_of(_samples_after(tally, earlier)))
    rows = {key: len(table["sample"]) for key, table in tally.tables.items()}
    tally.sums.totals[name] = RunningSum(len(tally), rows, total)
    return total


def summed_table(
    tally: Tally, name: str, table_of: Callable[[Tally], Table], keys: Sequence[str], count: str
) -> Table:
    """A table in which rows with equal ``keys`` may have become one, with their ``count`` summed.

    Such a row stands where the first of them stood, and has that one's ``sample``.
    """
    if tally.sums is None:
        return table_of(tally)
    merged = partial(_merged_rows, keys=keys, count=count)

    def sum_of(part: Tally) -> Table:
        table = merged(table_of(part))
        return table | {"sample": table["sample"] + (len(tally) - len(part))}

    def add(earlier: Table, later: Table) -> Table:
        return merged({key: np.concatenate([earlier[key], later[key]]) for key in earlier})

    return running(tally, name, sum_of, add)


def exact_sums(shares: Floats) -> Floats:
    """Sum rows of numbers from 0 to 1 as two whole numbers, so that their order does not matter."""
    scaled = shares * LIMB
    high = np.floor(scaled)
    low = np.rint((scaled - high) * LIMB)
    return np.array([high.sum(axis=0), low.sum(axis=0)])


def exact_mean(sums: Floats, count: int) -> Floats:
    """The mean of the rows that ``exact_sums`` summed."""
    return np.asarray((sums[0] + sums[1] / LIMB) / LIMB / count)


def truth_fingerprint(tally: Tally) -> str:
    """The ``fingerprint`` of a tally's truth."""
    if tally.sums is None or isinstance(tally.ids, range):
        return fingerprint(tally.whole_digests(), tally.ids)
    plain, with_ids, lowest, highest = running(tally, "fingerprint", _digest_sums, _add_digests)
    is_numbered = lowest == 0 and highest == len(tally) - 1  # an evaluator's ids do not repeat
    return fingerprint_text(plain if is_numbered else with_ids)


def _digest_sums(tally: Tally) -> tuple[int, int, int, int]:
    """Without ids and with them, then the lowest and the highest id. Text counts as -1."""
    digests = tally.whole_digests()
    numbers = [key if isinstance(key, int) else -1 for key in tally.ids]
    plain = int(digests.sum(dtype=np.uint64))
    return plain, id_digest_sum(digests, tally.ids), min(numbers), max(numbers)


def _add_digests(
    one: tuple[int, int, int, int], other: tuple[int, int, int, int]
) -> tuple[int, int, int, int]:
    return one[0] + other[0], one[1] + other[1], min(one[2], other[2]), max(one[3], other[3])


def _samples_after(tally: Tally, earlier: RunningSum) -> Tally:
    start, tables = earlier.samples, {}
    for name, table in tally.tables.items():
        first_row = earlier.rows.get(name, 0)
        rows = {key: column[first_row:] for key, column in table.items()}
        tables[name] = rows | {"sample": rows["sample"] - start}
    return replace(tally, ids=tally.ids[start:], digests=tally.digests[start:], tables=tables)


def _merged_rows(table: Table, keys: Sequence[str], count: str) -> Table:
    order = np.lexsort([table[key] for key in keys])
    is_first = np.zeros(len(order), bool)
    is_first[:1] = True
    for key in keys:
        column = table[key][order]
        is_first[1:] |= column[1:] != column[:-1]
    starts = np.flatnonzero(is_first)
    counts = np.add.reduceat(table[count][order], starts)
    arrival = order[starts].argsort()
    rows = order[starts][arrival]
    return {key: table[key][rows] for key in (*keys, "sample")} | {count: counts[arrival]}
