"""Score a data set batch by batch."""

from typing import Any, ClassVar

from snellen.core.errors import InputError
from snellen.core.ids import Id, as_ids
from snellen.core.protocol import Protocol
from snellen.core.repeats import without_repeats
from snellen.core.result import Result
from snellen.core.tally import Tally
from snellen.core.task import Batch, Task, with_warnings

MOST_WAITING = 32 << 20  # bytes of batches held before they are measured together


class Evaluator:
    """Takes batches with ``update``, and gives what ``evaluate`` would give for them all.

    A task's evaluator is a subclass that sets ``task_type``.
    """

    task_type: ClassVar[type[Task[Any, Any, Any]]]

    def __init__(self, **options: Any) -> None:
        self._task = self.task_type(**options)
        self.reset()

    @property
    def protocol(self) -> Protocol:
        """The rules that this evaluator scores by."""
        protocol: Protocol = self._task.protocol
        return protocol

    def __len__(self) -> int:
        """The samples taken so far."""
        return len(self._arrivals)

    def reset(self) -> None:
        """Forget every sample, as between epochs."""
        self._tallies: list[Tally] = []
        self._waiting: list[Batch] = []
        self._waiting_bytes = 0
        self._arrivals: dict[Id, int] = {}  # each sample's place in the stream
        self._has_ids: bool | None = None

    def update(self, truth: Any, predictions: Any, *, ids: Any = None) -> None:
        """Add a batch. It is copied, and one that is refused leaves the evaluator as it was.

        Samples without ids are numbered as they arrive. A sample that comes again counts once.
        """
        batch = self._task.read(truth, predictions, None if ids is None else as_ids(ids))
        if not batch.ids:
            return
        self._require_ids_alike(batch.has_ids)
        if not batch.has_ids:
            batch.ids = list(range(len(self), len(self) + len(batch.ids)))
        if len(set(batch.ids)) < len(batch.ids) or not self._arrivals.keys().isdisjoint(batch.ids):
            self._add_with_repeats(batch)
        else:
            self._waiting.append(batch)
            self._waiting_bytes += batch.nbytes
        self._has_ids = batch.has_ids
        for key in batch.ids:
            self._arrivals.setdefault(key, len(self._arrivals))
        if self._waiting_bytes > MOST_WAITING:
            self._measure_waiting()

    def compute(self) -> Result:
        """The result so far. More batches may follow."""
        if not self._arrivals:
            raise InputError("There is nothing to score.", "Call update() before compute().")
        return with_warnings(self._task.result(self._tally()))

    def _require_ids_alike(self, has_ids: bool) -> None:
        if self._has_ids not in (None, has_ids):
            raise InputError("Some batches have ids and others do not.", "Pass ids= with each.")

    def _measure_waiting(self) -> None:
        if self._waiting:
            self._tallies.append(self._task.measure(self._waiting))
            self._waiting, self._waiting_bytes = [], 0

    def _tally(self) -> Tally:
        self._measure_waiting()
        self._tallies = [Tally.join(self._tallies)]
        return self._tallies[0]

    def _add_with_repeats(self, batch: Batch) -> None:
        """Compare with the earlier copies at once, so that the error comes from this call."""
        self._measure_waiting()
        tally = self._task.measure([batch])
        earlier = [each.of_ids(batch.ids) for each in self._tallies]
        without_repeats(Tally.join([*earlier, tally]), self._task.sample_noun)
        fresh = without_repeats(tally, self._task.sample_noun)
        if len(fresh := fresh.of_ids([key for key in fresh.ids if key not in self._arrivals])):
            self._tallies.append(fresh)
