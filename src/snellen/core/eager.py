"""Tasks whose input is too large to copy, and so is measured as it is read."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any, NamedTuple

import numpy as np

from snellen.core.arrays import joined
from snellen.core.errors import InputError
from snellen.core.ids import Id
from snellen.core.signature import sample_digests
from snellen.core.tally import Table, Tally
from snellen.core.task import P, R, Task


@dataclass(eq=False, repr=False)
class Measured:
    """A batch that is already a tally."""

    ids: list[Id]
    has_ids: bool
    tally: Tally

    @property
    def classes(self) -> dict[Id, str]:
        """The classes that the input names."""
        return self.tally.classes

    @property
    def nbytes(self) -> int:
        """The memory held."""
        return sum(each.nbytes for table in self.tally.tables.values() for each in table.values())


class Sample(NamedTuple):
    """What measuring found in one sample."""

    tables: dict[str, Table]
    truth: Table  # all that the fingerprint digests
    note: str = ""


class EagerTask(Task[P, R, Measured]):
    """``read`` does the measuring, so that no pixels are kept."""

    def measure(self, batches: Sequence[Measured]) -> Tally:
        if not all(batch.ids for batch in batches):
            raise InputError("There is nothing to score.")
        return Tally.join([replace(batch.tally, ids=batch.ids) for batch in batches])


def measured_batch(
    ids: list[Id],
    has_ids: bool,
    samples: Sequence[Sample],
    notes: tuple[str, ...],
    classes: Mapping[Any, str],
    groups: Mapping[Id, str] | None = None,
) -> Measured:
    """A batch of samples. Of their own notes, the first stands for all."""
    digests = np.empty(0, np.uint64)
    if samples:
        truth = _stacked([{"truth": sample.truth} for sample in samples])["truth"]
        owners = truth.pop("sample")
        digests = sample_digests(truth.values(), owners, len(samples))
    if own := [sample.note for sample in samples if sample.note]:
        notes += (own[0] + f" In all, {len(own):,} samples have such faults." * (len(own) > 1),)
    tables = _stacked([sample.tables for sample in samples])
    return Measured(
        ids, has_ids, Tally(ids, digests, tables, dict(classes), dict(groups or {}), notes)
    )


def _stacked(parts: Sequence[Mapping[str, Table]]) -> dict[str, Table]:
    """Each sample's own tables, as those of a tally."""
    tables: dict[str, Table] = {}
    for name, first in parts[0].items() if parts else ():
        lengths = [len(next(iter(part[name].values()))) for part in parts]
        tables[name] = {key: joined([part[name][key] for part in parts]) for key in first}
        tables[name]["sample"] = np.arange(len(parts), dtype=np.int32).repeat(lengths)
    return tables
