"""Tasks whose input is too large to copy, and so is measured as it is read."""

import os
from abc import abstractmethod
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any, NamedTuple

import numpy as np

from snellen.core.arrays import joined
from snellen.core.errors import InputError
from snellen.core.ids import Id
from snellen.core.signature import Digests, sample_digests
from snellen.core.tally import SOURCES, Table, Tally
from snellen.core.task import P, R, Task


@dataclass(eq=False, repr=False)
class Measured:
    """A batch that is already a tally."""

    ids: Sequence[Id]
    has_ids: bool
    tally: Tally

    @property
    def classes(self) -> dict[Id, str]:
        """The classes that the input names."""
        return self.tally.classes

    @property
    def facts(self) -> dict[str, Any]:
        """What all batches must agree on."""
        return self.tally.facts

    @property
    def nbytes(self) -> int:
        """The memory held."""
        return sum(each.nbytes for table in self.tally.tables.values() for each in table.values())


NOTHING = Measured([], True, Tally([], np.empty(0, np.uint64), {}))  # an empty batch


class Sample(NamedTuple):
    """What measuring found in one sample."""

    tables: dict[str, Table]
    truth: Table  # all that the fingerprint digests
    note: str = ""


class EagerTask(Task[P, R, Measured]):
    """``read`` does the measuring, so that the input is not kept."""

    def measure(self, batches: Sequence[Measured]) -> Tally:
        if not all(batch.ids for batch in batches):
            raise InputError("There is nothing to score.")
        return Tally.join([replace(batch.tally, ids=batch.ids) for batch in batches])


class Samples(NamedTuple):
    """Each sample's truth and prediction, as a path or as it was given."""

    ids: Sequence[Id]
    has_ids: bool
    truth: Any  # a list, or an array whose first axis counts the samples
    predictions: Any
    notes: tuple[str, ...] = ()
    context: Any = None  # whatever else the task needs to read them

    def part(self, rows: slice) -> "Samples":
        """Some of the samples."""
        return self._replace(
            ids=self.ids[rows], truth=self.truth[rows], predictions=self.predictions[rows]
        )

    def measured(self, digests: Digests, tables: dict[str, Table], **others: Any) -> Measured:
        """The batch that has these tables. ``others`` are further fields of its tally."""
        paths = {
            side: np.array(
                list(map(_path_of, items)) if isinstance(items, list) else [""] * len(items), object
            )
            for side, items in (("truth", self.truth), ("prediction", self.predictions))
        }
        tables = tables | {SOURCES: one_each(paths)}
        others["notes"] = self.notes + others.get("notes", ())
        return Measured(self.ids, self.has_ids, Tally(self.ids, digests, tables, **others))


class PixelTask(EagerTask[P, R]):
    """Samples are files or arrays of their own, so any part of them can be measured anywhere."""

    @abstractmethod
    def pair(self, truth: Any, predictions: Any, ids: list[Id] | None) -> Samples:
        """List the samples, without reading any."""

    @abstractmethod
    def measure_samples(self, samples: Samples) -> Measured:
        """Read and measure them, holding only a few at a time."""

    def read(self, truth: Any, predictions: Any, ids: list[Id] | None) -> Measured:
        if not (samples := self.pair(truth, predictions, ids)).ids:
            return NOTHING
        return self.measure_samples(samples)


def measured_batch(samples: Samples, parts: Sequence[Sample], **others: Any) -> Measured:
    """Samples measured one by one. Of their own notes, the first stands for all."""
    truth = _stacked([{"truth": part.truth} for part in parts])["truth"]
    owners = truth.pop("sample")
    digests = sample_digests(truth.values(), owners, len(parts))
    if own := [part.note for part in parts if part.note]:
        others["notes"] = (
            own[0] + f" In all, {len(own):,} samples have such faults." * (len(own) > 1),
        )
    return samples.measured(digests, _stacked([part.tables for part in parts]), **others)


def one_each(columns: Table) -> Table:
    """A table with a row for each sample, in their order."""
    return columns | {"sample": np.arange(len(next(iter(columns.values()))), dtype=np.int32)}


def _path_of(item: Any) -> str:
    path = getattr(item, "path", item)
    return os.path.abspath(path) if isinstance(path, str) else ""


def _stacked(parts: Sequence[Mapping[str, Table]]) -> dict[str, Table]:
    """Each sample's own tables, as those of a tally."""
    tables: dict[str, Table] = {}
    for name, first in parts[0].items():
        lengths = [len(next(iter(part[name].values()))) for part in parts]
        tables[name] = {key: joined([part[name][key] for part in parts]) for key in first}
        tables[name]["sample"] = np.arange(len(parts), dtype=np.int32).repeat(lengths)
    return tables
