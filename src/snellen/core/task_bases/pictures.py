"""Tasks whose samples are pictures, each a file or an array of its own."""

import math
import os
from abc import abstractmethod
from collections.abc import Callable, Iterable, Mapping, Sequence
from typing import Any, NamedTuple, Protocol, TypeVar, runtime_checkable

import numpy as np

from snellen.core.arrays import Array, Codes, joined
from snellen.core.errors import InputError
from snellen.core.ids import Id
from snellen.core.parallel.threads import Workers
from snellen.core.paths.outputs import stamp_of
from snellen.core.result import Result
from snellen.core.signature import Digests, sample_digests
from snellen.core.tally import POSITIONS, SOURCES, Table, Tally, one_each
from snellen.core.task import P, R
from snellen.core.task_bases.eager import NOTHING, EagerTask, Measured

T = TypeVar("T")
WORTH_THREADS = 1 << 19  # bytes


class Sample(NamedTuple):
    """What measuring found in one sample."""

    tables: dict[str, Table]
    truth: Table  # how much of each label there is, for the fingerprint
    positions: Table  # and where it lies
    note: str = ""
    inferred: str = ""


class Samples(NamedTuple):
    """Each sample's truth and prediction, as a path or as it was given."""

    ids: Sequence[Id]
    has_ids: bool
    truth: Any  # a list, or an array whose first axis counts the samples
    predictions: Any
    notes: tuple[str, ...] = ()
    context: Any = None  # whatever else the task needs to read them
    inferred: tuple[str, ...] = ()  # how they were paired, and what was skipped
    further: Mapping[str, Any] = {}  # each sample's other inputs, such as a mask, by option

    def part(self, rows: slice) -> "Samples":
        """A run of the samples."""
        return self._replace(
            ids=list(self.ids[rows]),
            truth=self.truth[rows],
            predictions=self.predictions[rows],
            further={name: items[rows] for name, items in self.further.items()},
        )

    def taken(self, positions: list[int]) -> "Samples":
        """The samples at these positions."""

        def take(items: Any) -> Any:  # noqa: ANN401 (a list, an array or a tensor)
            if hasattr(items, "ndim"):
                return items[positions]
            return [items[position] for position in positions]

        return self._replace(
            ids=take(self.ids),
            truth=take(self.truth),
            predictions=take(self.predictions),
            further={name: take(items) for name, items in self.further.items()},
        )

    def measured(self, digests: Digests, tables: dict[str, Table], **others: Any) -> Measured:
        """The batch that has these tables. ``others`` are further fields of its tally."""
        sources = sources_of(truth=self.truth, prediction=self.predictions, **self.further)
        tables = tables | {SOURCES: sources}
        others["notes"] = self.notes + others.get("notes", ())
        others["inferred"] = self.inferred + others.get("inferred", ())
        return Measured(
            self.ids, self.has_ids, Tally(self.ids, digests, tables, has_ids=self.has_ids, **others)
        )


@runtime_checkable
class ListsSamples(Protocol):
    """Options that may list the samples to score."""

    def require_listed(self, ids: Sequence[Id]) -> None:
        """Refuse an entry that none of the batches has brought."""


class PixelTask(EagerTask[P, R]):
    """Samples are files or arrays of their own, so any part of them can be measured anywhere."""

    @abstractmethod
    def pair(self, truth: Any, predictions: Any, ids: list[Id] | None) -> Samples:  # noqa: ANN401
        """List the samples, without reading any."""

    @abstractmethod
    def measure_samples(self, samples: Samples) -> Measured:
        """Read and measure them, holding only a few at a time."""

    def each_of(self, samples: Samples, work: Callable[[int], T], label: str) -> list[T]:
        """``work`` on each position. Starting a thread costs more than a few small arrays."""
        count = len(samples.ids)
        sample_bytes = getattr(samples.predictions[0], "nbytes", WORTH_THREADS)  # a file has none
        workers = Workers(1) if count * sample_bytes < WORTH_THREADS else self.workers
        return workers.map(work, range(count), label)

    def read(self, truth: object, predictions: object, ids: list[Id] | None) -> Measured:
        samples = self.pair(truth, predictions, ids)
        if not samples.ids:
            return NOTHING
        return self.measure_samples(samples)

    def split(self, truth: object, predictions: object, most: int) -> list[Any]:
        samples = self.pair(truth, predictions, None)
        if not samples.ids:
            raise InputError("There is nothing to score.")
        if most == 1:
            return [samples]
        return [samples.part(rows) for rows in shares(len(samples.ids), most)]

    def result(self, tally: Tally) -> Result:
        if isinstance(self.reading, ListsSamples):
            self.reading.require_listed(tally.ids)
        return super().result(tally)

    def tally_of(self, part: Samples) -> Tally:
        return self.measure_samples(part).tally


def shares(count: int, most: int) -> list[slice]:
    """Up to ``most`` runs of samples, none too short to be worth sending."""
    size = max(math.ceil(count / most), 4)
    return [slice(start, start + size) for start in range(0, count, size)]


def measured_batch(samples: Samples, parts: Sequence[Sample], **others: Any) -> Measured:
    """Samples measured one by one."""
    return measured_tables(
        samples,
        stacked_tables([part.tables for part in parts]),
        _stacked([part.truth for part in parts]),
        _stacked([part.positions for part in parts]),
        notes=first_of(part.note for part in parts),
        inferred=tuple(dict.fromkeys(part.inferred for part in parts if part.inferred)),
        **others,
    )


def measured_tables(
    samples: Samples, tables: dict[str, Table], truth: Table, positions: Table, **others: Any
) -> Measured:
    """Samples measured together. The tables are those of a ``Sample``, with a column "sample"."""

    def digest_each(table: Table) -> Digests:
        columns = [column for name, column in table.items() if name != "sample"]
        return sample_digests(columns, table["sample"], len(samples.ids))

    tables = tables | {POSITIONS: one_each({"digest": digest_each(positions)})}
    return samples.measured(digest_each(truth), tables, **others)


def side_by_side(blocks: Sequence[Array]) -> tuple[Array, Codes]:
    """Each sample's array of fields x records as one, and the sample of each record."""
    samples = np.arange(len(blocks), dtype=np.int32).repeat([block.shape[1] for block in blocks])
    return np.concatenate(blocks, axis=1), samples


def first_of(notes: Iterable[str]) -> tuple[str, ...]:
    """Of the samples' own notes, the first stands for all."""
    written = [note for note in notes if note]
    if len(written) <= 1:
        return tuple(written)
    return (f"{written[0]} In all, {len(written):,} samples have such problems.",)


def sources_of(**sides: Any) -> Table:
    """The table of each sample's paths, which are empty for arrays, and their files' stamps."""
    table = {}
    for side, items in sides.items():
        paths = list(map(_path_of, items)) if isinstance(items, list) else [""] * len(items)
        table[side] = np.array(paths, object)
        table[f"{side} stamp"] = np.array(
            [stamp_of(path) if path else 0 for path in paths], np.int64
        )
    return one_each(table)


def _path_of(item: object) -> str:
    path = getattr(item, "path", item)
    return os.path.abspath(path) if isinstance(path, str) and path else ""


def stacked_tables(parts: Sequence[Mapping[str, Table]]) -> dict[str, Table]:
    """Each sample's own tables, as those of a tally."""
    return {name: _stacked([part[name] for part in parts]) for name in parts[0]}


def _stacked(pieces: Sequence[Table]) -> Table:
    table = {name: joined([piece[name] for piece in pieces]) for name in pieces[0]}
    any_column = next(iter(table))
    lengths = [len(piece[any_column]) for piece in pieces]
    return table | {"sample": np.arange(len(pieces), dtype=np.int32).repeat(lengths)}
