"""A tally: what measuring found in each sample, in flat arrays that join and split."""

import itertools
from collections.abc import Callable, Hashable, Iterable, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any, NamedTuple, Self

import numpy as np
from numpy.typing import NDArray

from snellen.core.arrays import Array, Codes, Flags, Rows, joined, spread
from snellen.core.errors import InputError
from snellen.core.ids import Id, IdColumn, id_order, positions_of, united
from snellen.core.kernels.grouping_kernel import group

Table = dict[str, Array]  # columns of equal length; text is an array of objects
SOURCES = "sources"  # what only explanations read is in tables whose names start so
# A table with a ``digest`` of where each sample's true pixels lie. Format 1 runs lack it.
POSITIONS = "truth positions"


Concatenate = Callable[[Sequence[Array]], Array]


class RunningSum(NamedTuple):
    """A sum over a tally's first samples."""

    samples: int
    rows: dict[str, int]  # that those samples have in each table
    total: Any


class RunningSums:
    """What has been summed of a tally that only grows. ``tallies/running.py`` fills it."""

    def __init__(self) -> None:
        self.totals: dict[Hashable, RunningSum] = {}
        self._settled: dict[Hashable, RunningSums] = {}

    def __reduce__(self) -> tuple[type[Self], tuple[()]]:
        """A copy starts again, as its tally may grow in another way."""
        return type(self), ()

    def settled_as(self, reading: Hashable) -> "RunningSums":
        """The sums of the tally as it is settled. They start again when ``reading`` changes."""
        if reading not in self._settled:
            self._settled = {reading: RunningSums()}
        return self._settled[reading]


@dataclass(eq=False, repr=False)
class Tally:
    """The sufficient statistics of some samples.

    Every table has a ``sample`` column of positions in ``ids``, and may have a ``class`` column
    of positions in ``classes``. Rows may stand in any order; within a sample their order is kept.
    """

    ids: Sequence[Id]  # a range, where the samples are merely numbered
    digests: NDArray[np.uint64]  # of each sample's truth
    tables: dict[str, Table]
    classes: dict[Id, str] = field(default_factory=dict)  # id to name, in id order
    class_groups: dict[Id, str] = field(default_factory=dict)  # such as rare or frequent
    notes: tuple[str, ...] = ()  # what the user should know about the input
    facts: dict[str, Any] = field(default_factory=dict)  # that measuring found, for the signature
    has_ids: bool = True  # otherwise ``ids`` are only positions
    inferred: tuple[str, ...] = ()  # how the input was read, where the user did not say
    # Only an evaluator's tally has them. ``replace`` drops them, as they may no longer hold.
    sums: RunningSums | None = field(default=None, init=False)

    def __len__(self) -> int:
        return len(self.ids)

    def with_sums(self, sums: RunningSums | None) -> Self:
        """The same tally, which starts with the samples that these sums were taken of."""
        tally = replace(self)
        tally.sums = sums
        return tally

    def ranks(self) -> Codes:
        """Each sample's position in id order."""
        if isinstance(self.ids, range):
            return np.arange(len(self), dtype=np.int32)
        ranks = np.empty(len(self), np.int32)
        ranks[np.fromiter(id_order(self.ids), np.int64, len(self))] = np.arange(len(self))
        return ranks

    @cached_property
    def positions(self) -> dict[Id, int]:
        """Each id's position."""
        return positions_of(self.ids)

    @cached_property
    def by_sample(self) -> dict[str, tuple[Rows, Rows]]:
        """Each table's rows, grouped by sample, and each sample's offset among them."""
        return {name: group(table["sample"], len(self)) for name, table in self.tables.items()}

    def whole_digests(self) -> NDArray[np.uint64]:
        """The digest of each sample's truth, with that of its positions where it has one."""
        if POSITIONS not in self.tables:
            return self.digests
        digests = self.digests.copy()
        digests[self.tables[POSITIONS]["sample"]] += self.tables[POSITIONS]["digest"]
        return digests

    def position_digests(self) -> NDArray[np.uint64]:
        """The digest of where each sample's true pixels lie; 0 where there is none."""
        return self.whole_digests() - self.digests

    def select(self, samples: Rows) -> Self:
        """The tally of the samples at these positions."""
        tables = {}
        for name, table in self.tables.items():
            grouped, offsets = self.by_sample[name]
            owners, places = spread(offsets[samples], offsets[samples + 1])
            tables[name] = {key: column.take(grouped[places], 0) for key, column in table.items()}
            tables[name]["sample"] = owners.astype(np.int32)
        ids = [self.ids[sample] for sample in samples.tolist()]
        return replace(self, ids=ids, digests=self.digests[samples], tables=tables)

    def in_id_order(self) -> Self:
        """The same samples, sorted."""
        if isinstance(self.ids, range):
            return self
        order = id_order(self.ids)
        if order == list(range(len(self))):
            return self
        return self.select(np.array(order, np.int64))

    def of_ids(self, ids: Iterable[Id]) -> Self:
        """The tally of those of these samples that it has."""
        found = {self.positions[key] for key in ids if key in self.positions}
        return self.select(np.array(sorted(found), np.int64))

    @classmethod
    def join(
        cls,
        tallies: Sequence[Self],
        concatenate: Concatenate = joined,
        ids: Sequence[Id] | None = None,
    ) -> Self:
        """One tally of all the samples, with the classes of all. Repeated ids stay repeated.

        ``ids`` stand in for the tallies' own.
        """
        if len(tallies) == 1:
            return tallies[0] if ids is None else replace(tallies[0], ids=ids)
        facts = agreed(*(tally.facts for tally in tallies))
        if tallies and all(tally.classes == tallies[0].classes for tally in tallies[1:]):
            classes = tallies[0].classes
        else:
            classes = united(*(tally.classes for tally in tallies))
        count = 0
        class_positions: dict[Id, int] = {}
        parts: dict[str, list[Table]] = {}
        for tally in tallies:
            for name, table in tally.tables.items():
                part = table | {"sample": table["sample"] + count} if count else dict(table)
                if "class" in table and len(tally.classes) != len(classes):
                    class_positions = class_positions or positions_of(classes)
                    moved = np.array([class_positions[key] for key in tally.classes], np.int32)
                    part["class"] = moved[table["class"]]
                parts.setdefault(name, []).append(part)
            count += len(tally)
        return cls(
            joined_ids([tally.ids for tally in tallies]) if ids is None else ids,
            concatenate([tally.digests for tally in tallies] or [np.empty(0, np.uint64)]),
            {name: _stacked(tables, concatenate) for name, tables in parts.items()},
            classes,
            united(*(tally.class_groups for tally in tallies)),
            tuple(dict.fromkeys(note for tally in tallies for note in tally.notes)),
            facts,
            all(tally.has_ids for tally in tallies),
            tuple(dict.fromkeys(line for tally in tallies for line in tally.inferred)),
        )


def truths_differ(one: Tally, rows: Rows, other: Tally, other_rows: Rows) -> Flags:
    """For pairs of samples. Positions are compared only where both samples have them."""
    first = one.position_digests()[rows]
    second = other.position_digests()[other_rows]
    has_moved: Flags = (first != second) & (first != 0) & (second != 0)
    has_changed: Flags = one.digests[rows] != other.digests[other_rows]
    return has_moved | has_changed


def one_each(columns: Table) -> Table:
    """A table with a row for each sample, in their order."""
    first_column = next(iter(columns.values()))
    return columns | {"sample": np.arange(len(first_column), dtype=np.int32)}


def shared(buffer: Array, rows: int) -> Array:
    """A column whose rows all refer to one array, so that selecting and joining copy none of it."""
    column = np.empty(rows, object)
    column.fill(buffer)
    return column


def unshared(column: Array) -> tuple[list[Array], Rows]:
    """The distinct arrays that such a column refers to, and each row's position among them."""
    buffers = {id(each): each for each in column}
    places = positions_of(buffers)
    return list(buffers.values()), np.array([places[id(each)] for each in column], np.int64)


def agreed(*parts: dict[str, Any]) -> dict[str, Any]:
    """The facts of several parts, which must not contradict each other."""
    facts: dict[str, Any] = {}
    for name, value in (fact for part in parts for fact in part.items()):
        if facts.setdefault(name, value) != value:
            cause = f"The {name} is {facts[name]} in one batch or shard, and {value} in another."
            raise InputError(cause, "Give every batch or shard in the same form.")
    return facts


def joined_ids(parts: list[Sequence[Id]]) -> Sequence[Id]:
    """Ranges that follow each other stay one."""
    if len(parts) == 1 and isinstance(parts[0], IdColumn):
        return parts[0]
    ranges = [part for part in parts if isinstance(part, range)]
    follow_on = all(earlier.stop == later.start for earlier, later in itertools.pairwise(ranges))
    if ranges and len(ranges) == len(parts) and follow_on:
        return range(ranges[0].start, ranges[-1].stop)
    ids: list[Id] = []
    for part in parts:
        ids += part
    return ids


def _stacked(parts: list[Table], concatenate: Concatenate) -> Table:
    """A part without rows may not know its columns' shapes."""
    parts = [part for part in parts if len(part["sample"])] or parts[:1]
    for name in parts[0]:
        shapes = sorted({part[name].shape[1:] for part in parts})
        if len(shapes) > 1:
            sizes = " and ".join(" x ".join(map(str, shape)) or "1" for shape in shapes[:2])
            raise InputError(f"The batches or shards differ in the size of their {name}: {sizes}.")
    return {name: concatenate([part[name] for part in parts]) for name in parts[0]}
