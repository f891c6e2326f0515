"""Score a data set batch by batch."""

import copy
import os
import threading
from collections.abc import Iterable, Mapping
from dataclasses import replace
from typing import TYPE_CHECKING, Any, ClassVar, Self, TypedDict

from numpy.typing import ArrayLike

from snellen.core.errors import InputError
from snellen.core.ids import Id, as_ids, new_names
from snellen.core.parallel.distributed import (
    Share,
    combined,
    gathered,
    has_other_ranks,
    require_alike,
)
from snellen.core.paths.named_files import paths_among
from snellen.core.protocol import Protocol
from snellen.core.result import Result
from snellen.core.tallies.growing import GrowingTally
from snellen.core.tallies.repeats import without_repeats
from snellen.core.tally import Tally, agreed
from snellen.core.task import Batch, Task, with_warnings

if TYPE_CHECKING:
    from torch.distributed import ProcessGroup

__all__ = ["Evaluator", "EvaluatorState"]

MOST_WAITING = 64 << 20  # bytes of batches held before they are measured together
# What a batch costs beside its arrays: Python's objects, and an entry for each class it names.
BYTES_A_BATCH = 8 << 10
BYTES_A_CLASS = 128
MOST_OVERHEAD = 8 << 20  # bytes of that kind before the batches are measured together
PATH_TYPES = (str, os.PathLike)


class EvaluatorState(TypedDict):
    """What ``Evaluator.state_dict`` returns. Only ``load_state_dict`` should read it."""

    format: int
    settings: str  # JSON
    samples: str  # JSON, which names the arrays
    arrays: dict[str, bytes]
    checksum: str


class Evaluator:
    """Takes batches with ``update``, and gives what ``evaluate`` would give for them all.

    Several threads may use one evaluator, and their calls take turns. A task's evaluator is a
    subclass that sets ``task_type``.
    """

    task_type: ClassVar[type[Task[Any, Any, Any]]]

    def __init__(self, **options: Any) -> None:
        if options.get("executor") is not None:
            raise InputError(
                "executor is an option of evaluate(), not of an Evaluator.",
                "Give each process an evaluator, and merge them.",
            )
        self._task = self.task_type(**options)
        self._input_paths = set(paths_among([options.get("truth")]))
        self._lock = threading.RLock()
        self.reset()

    @property
    def protocol(self) -> Protocol:
        """The rules that this evaluator scores by."""
        protocol: Protocol = self._task.protocol
        return protocol

    def __getstate__(self) -> dict[str, Any]:
        """For pickling and copying: the state between two calls, which later calls leave alone."""
        with self._lock:
            return {name: copy.copy(value) for name, value in vars(self).items() if name != "_lock"}

    def __setstate__(self, state: dict[str, Any]) -> None:
        vars(self).update(state)
        self._lock = threading.RLock()

    def state_dict(self) -> EvaluatorState:
        """The samples so far, for a checkpoint. Each rank has its own.

        Returns
        -------
        dict
            Of numbers, text and bytes alone, so that ``torch.load(weights_only=True)`` reads it.
            Later batches do not change it.
        """
        from snellen.analysis.states import encode_state

        return encode_state(self._task, self._share())

    def load_state_dict(self, state: Mapping[str, Any]) -> None:
        """Replace this evaluator's samples with those of a state. More batches may follow.

        Parameters
        ----------
        state : dict
            What ``state_dict`` returned, for an evaluator with the same options.

        Raises
        ------
        InputError
            If the state is damaged, or was taken under other options. The evaluator then stays as
            it was.
        """
        from snellen.analysis.states import decode_state

        share = decode_state(self._task, state)
        with self._lock:
            self.reset()
            if share.tally is not None:
                arrivals = dict(zip(share.tally.ids, share.arrivals, strict=False))
                self._hold(share.tally, arrivals, share.has_ids)

    def reset(self) -> None:
        """Forget every sample, as between epochs."""
        with self._lock:
            self._measured = GrowingTally()
            self._waiting: list[Batch] = []
            self._waiting_bytes = 0
            self._overhead_bytes = 0
            self._arrivals: dict[Id, int] = {}  # each id's place in the stream
            self._count = 0  # of the samples without ids
            self._classes: dict[Id, str] = {}
            self._facts: dict[str, Any] = {}
            self._has_ids: bool | None = None

    def update(
        self,
        truth: Any,  # noqa: ANN401 (a task's evaluator names its own forms)
        predictions: Any,  # noqa: ANN401
        *,
        ids: Iterable[Id] | ArrayLike | None = None,
    ) -> None:
        """Add a batch. It is copied, and one that is refused leaves the evaluator as it was.

        Samples without ids are numbered as they arrive. A sample that comes again counts once.
        """
        with self._lock:
            batch = self._task.read(truth, predictions, None if ids is None else as_ids(ids))
            if batch.ids:
                self._add(batch)
            if isinstance(predictions, PATH_TYPES) or isinstance(truth, PATH_TYPES):
                self._input_paths.update(paths_among([truth, predictions]))

    def _add(self, batch: Batch) -> None:
        self._require_ids_alike(batch.has_ids)
        if self._overhead_bytes > MOST_OVERHEAD:
            self._measure_waiting()
        classes = batch.classes
        added_classes = {} if classes == self._classes else new_names(self._classes, classes)
        facts = getattr(batch, "facts", self._facts)
        if facts != self._facts:
            facts = agreed(self._facts, facts)
        if not batch.has_ids:
            batch.ids = range(self._count, self._count + len(batch.ids))
            self._count += len(batch.ids)
        if batch.has_ids and self._has_repeats(batch):
            self._add_with_repeats(batch)
        else:
            self._waiting.append(batch)
            self._waiting_bytes += batch.nbytes
            self._overhead_bytes += BYTES_A_BATCH + BYTES_A_CLASS * len(classes)
        self._has_ids = batch.has_ids
        self._classes |= added_classes
        self._facts = facts
        if batch.has_ids:
            for key in batch.ids:
                self._arrivals.setdefault(key, len(self._arrivals))
        if self._waiting_bytes > MOST_WAITING:
            self._measure_waiting()

    def _has_repeats(self, batch: Batch) -> bool:
        repeats_itself = len(set(batch.ids)) < len(batch.ids)
        return repeats_itself or not self._arrivals.keys().isdisjoint(batch.ids)

    def merge(self, *others: Self) -> Self:
        """Add the samples of other evaluators, which stay as they are, and return this one.

        Of a sample that several have, the copy that came earliest in its own stream is kept.
        Samples without ids are numbered on from this evaluator's.
        """
        if not all(isinstance(other, Evaluator) for other in others):
            raise InputError("merge takes evaluators.", "For a list of them, write merge(*others).")
        # Only one lock is held at a time, so that two evaluators can merge each other.
        other_shares = [other._share() for other in others]
        with self._lock:
            shares = [self._share(), *other_shares]
            require_alike(shares)
            self._input_paths.update(*(other._input_paths for other in others))
            kinds = [share.has_ids for share in shares if share.tally is not None]
            if kinds:
                self._require_ids_alike(*kinds)
                tally, arrivals = combined(shares, self._task.sample_noun)
                self._hold(tally, arrivals, kinds[0])
        return self

    def compute(self, *, gather: bool = True, group: "ProcessGroup | None" = None) -> Result:
        """The result so far. More batches may follow.

        While torch.distributed is running, every rank of ``group`` (by default, all) must call
        this, and each gets the result for the samples of them all. With ``gather=False`` the
        result is this rank's alone, and no other rank takes part.
        """
        if gather and has_other_ranks(group):
            result = self._result_of_ranks(group)
        else:
            result = self._own_result()
        with self._lock:
            input_paths = (*result.input_paths, *self._input_paths)
        tally = result.tally.with_sums(None)
        return with_warnings(replace(result, tally=tally, input_paths=input_paths))

    def _own_result(self) -> Result:
        with self._lock:
            self._measure_waiting()
            _require_samples(bool(self._measured.parts))
            return self._task.result(self._measured.for_summary(bool(self._has_ids)))

    def _result_of_ranks(self, group: "ProcessGroup | None") -> Result:
        noun = self._task.sample_noun
        shares = gathered(self._share, noun, group)
        _require_samples(any(share.tally is not None for share in shares))
        with self._lock:
            return self._task.result(combined(shares, noun)[0])

    def _hold(self, tally: Tally, arrivals: dict[Id, int], has_ids: bool) -> None:
        """Make one tally all that has been measured."""
        self._measured = GrowingTally([tally])
        self._arrivals = arrivals
        self._has_ids = has_ids
        self._classes = dict(tally.classes)
        self._facts = tally.facts
        self._count = len(tally)

    def _require_ids_alike(self, *has_ids: bool) -> None:
        if len({self._has_ids, *has_ids} - {None}) > 1:
            raise InputError(
                "Some batches have ids and others do not.", "Pass ids= with every batch."
            )

    def _measure_waiting(self) -> None:
        if self._waiting:
            self._measured.add(self._task.measure(self._waiting))
            self._waiting = []
            self._waiting_bytes = self._overhead_bytes = 0

    def _share(self) -> Share:
        with self._lock:
            self._measure_waiting()
            if not self._measured.parts:
                return Share(self._task.conditions(), None, [], True)
            tally = self._measured.whole()
            arrivals = [self._arrivals[key] for key in tally.ids] if self._has_ids else []
            return Share(self._task.conditions(tally), tally, arrivals, bool(self._has_ids))

    def _add_with_repeats(self, batch: Batch) -> None:
        """Compare with the earlier copies at once, so that the error comes from this call."""
        self._measure_waiting()
        tally = self._task.measure([batch])
        earlier = [
            each.of_ids(batch.ids)
            for each in self._measured.parts
            if not each.positions.keys().isdisjoint(batch.ids)
        ]
        without_repeats(Tally.join([*earlier, tally]), self._task.sample_noun)
        fresh = without_repeats(tally, self._task.sample_noun)
        fresh = fresh.of_ids([key for key in fresh.ids if key not in self._arrivals])
        if len(fresh):
            self._measured.add(fresh)


def _require_samples(has_samples: bool) -> None:
    if not has_samples:
        raise InputError("There is nothing to score.", "Call update() before compute().")
