"""A tally: what measuring found in each sample, in flat arrays that join and split."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field, replace
from typing import Self

import numpy as np
from numpy.typing import NDArray

from snellen.core.arrays import Array, Codes, Flags, joined
from snellen.core.ids import Id, id_order, in_id_order

Table = dict[str, Array]  # columns of equal length


@dataclass(eq=False, repr=False)
class Tally:
    """The sufficient statistics of some samples.

    Every table has a ``sample`` column of positions in ``ids``, and may have a ``class`` column
    of positions in ``classes``. Rows may stand in any order; within a sample their order is kept.
    """

    ids: list[Id]
    digests: NDArray[np.uint64]  # of each sample's truth
    tables: dict[str, Table]
    classes: dict[Id, str] = field(default_factory=dict)  # id to name, in id order
    notes: tuple[str, ...] = ()  # what the user should know about the input

    def __len__(self) -> int:
        return len(self.ids)

    def ranks(self) -> Codes:
        """Each sample's position in id order."""
        ranks = np.empty(len(self), np.int32)
        ranks[id_order(self.ids)] = np.arange(len(self))
        return ranks

    def select(self, wanted: Flags) -> Self:
        """The tally of the samples marked in ``wanted``."""
        renumbered = np.cumsum(wanted, dtype=np.int32) - 1
        tables = {}
        for name, table in self.tables.items():
            rows = np.flatnonzero(wanted[table["sample"]])
            tables[name] = {key: column.take(rows, axis=0) for key, column in table.items()}
            tables[name]["sample"] = renumbered[tables[name]["sample"]]
        ids = [self.ids[sample] for sample in np.flatnonzero(wanted).tolist()]
        return replace(self, ids=ids, digests=self.digests[wanted], tables=tables)

    def of_ids(self, ids: Iterable[Id]) -> Self:
        """The tally of those of these samples that it has."""
        return self.select(np.fromiter(map(set(ids).__contains__, self.ids), bool, len(self)))

    @classmethod
    def join(cls, tallies: Sequence[Self]) -> Self:
        """One tally of all the samples, with the classes of all. Repeated ids stay repeated."""
        if len(tallies) == 1:
            return tallies[0]
        classes = in_id_order({k: name for tally in tallies for k, name in tally.classes.items()})
        position = {key: index for index, key in enumerate(classes)}
        ids: list[Id] = []
        parts: dict[str, list[Table]] = {name: [] for name in tallies[0].tables}
        for tally in tallies:
            moved = np.array([position[key] for key in tally.classes], np.int32)
            for name, table in tally.tables.items():
                part = table | {"sample": table["sample"] + len(ids)}
                if "class" in table and len(moved) != len(position):
                    part["class"] = moved[table["class"]]
                parts[name].append(part)
            ids += tally.ids
        return cls(
            ids,
            joined([tally.digests for tally in tallies]),
            {
                name: {key: joined([part[key] for part in tables]) for key in tables[0]}
                for name, tables in parts.items()
            },
            classes,
            tuple(dict.fromkeys(note for tally in tallies for note in tally.notes)),
        )
