"""A ``torchmetrics.Metric`` whose state is held by snellen's evaluators."""

import copy
import warnings
from abc import abstractmethod
from collections.abc import Mapping
from typing import TYPE_CHECKING, Any

import torch
from torchmetrics import Metric
from torchmetrics.utilities.exceptions import TorchMetricsUserError

from snellen.core.errors import InputError, InputWarning
from snellen.core.evaluator import Evaluator
from snellen.core.result import Result

if TYPE_CHECKING:
    from torch.distributed import ProcessGroup

Evaluators = dict[str, Evaluator]

# The keywords of torchmetrics.Metric. Any other is an option of the task.
METRIC_KEYWORDS = (
    "compute_on_cpu",
    "compute_with_cache",
    "dist_sync_fn",
    "dist_sync_on_step",
    "distributed_available_fn",
    "process_group",
    "sync_on_compute",
)
STATE_KEY = "evaluators"


def split_keywords(keywords: Mapping[str, Any]) -> tuple[dict[str, Any], dict[str, Any]]:
    """The keywords of ``torchmetrics.Metric``, and the rest."""
    for_metric = {name: value for name, value in keywords.items() if name in METRIC_KEYWORDS}
    for_task = {name: value for name, value in keywords.items() if name not in METRIC_KEYWORDS}
    return for_metric, for_task


def score(evaluator: Evaluator) -> Result | None:
    """The result of this evaluator's samples alone; None if it has none."""
    if evaluator._share().tally is None:
        return None
    return evaluator.compute(gather=False)


class EvaluatorMetric(Metric):
    """Does for evaluators what ``Metric`` does for the tensors of ``add_state``.

    No state is declared with ``add_state``. So a ``MetricCollection`` never takes two of these
    metrics for one compute group, in which only the first would be updated.
    """

    is_differentiable = False
    full_state_update = False

    def __init__(self, evaluators: Evaluators, **keywords: Any) -> None:
        if keywords.get("dist_sync_fn") is not None:
            raise InputError(
                "dist_sync_fn gathers tensors, but this metric's state is not a tensor.",
                "Leave it out. The state is gathered through torch.distributed.",
            )
        super().__init__(**keywords)
        self._empty_evaluators = evaluators
        self._evaluators = self._new_evaluators()
        self._local_evaluators: Evaluators | None = None  # this rank's, while it is synced
        self._is_persistent = False
        self._has_warned_of_padding = False

    @abstractmethod
    def _add_batch(self, evaluators: Evaluators, *batch: Any, **named: Any) -> None:
        """Give these evaluators the arguments of ``update``."""

    @abstractmethod
    def _values(self, evaluators: Evaluators) -> Any:
        """What ``compute`` returns for these evaluators, which may be empty."""

    def compute(self) -> Any:
        """The values for all the batches since ``reset``, on all ranks."""
        return self._values(self._evaluators)

    def forward(self, *batch: Any, **named: Any) -> Any:
        """Add a batch as ``update`` does, and return the values of that batch alone."""
        if self._is_synced:
            raise TorchMetricsUserError("The metric is synced. Call unsync() before forward().")
        self.update(*batch, **named)
        evaluators = self._new_evaluators()
        with torch.no_grad(), warnings.catch_warnings():
            warnings.simplefilter("ignore", InputWarning)  # compute() warns, for the whole set
            self._add_batch(evaluators, *batch, **named)
            if self.dist_sync_on_step and self.distributed_available_fn():
                evaluators = self._gathered(evaluators, self.process_group)
            try:
                self._forward_cache = self._values(evaluators)
            except InputError:
                # One batch can be too little to score. If the whole set is at fault too,
                # compute() refuses it.
                self._forward_cache = self._values(self._new_evaluators())
        return self._forward_cache

    def reset(self) -> None:
        """Forget every sample."""
        super().reset()
        self._evaluators = self._new_evaluators()
        self._local_evaluators = None

    def merge_state(self, incoming_state: dict[str, Any] | Metric) -> None:
        """Add the samples of another metric that has the same arguments."""
        if (
            not isinstance(incoming_state, type(self))
            or incoming_state._evaluators.keys() != self._evaluators.keys()
        ):
            raise InputError(f"merge_state takes a {type(self).__name__} with the same arguments.")
        for name, evaluator in self._evaluators.items():
            evaluator.merge(incoming_state._evaluators[name])
        self._update_count += incoming_state.update_count
        self._computed = None

    def unsync(self, should_unsync: bool = True) -> None:
        """Go back to this rank's own samples."""
        super().unsync(should_unsync)
        if should_unsync and self._local_evaluators is not None:
            self._evaluators = self._local_evaluators
            self._local_evaluators = None

    def persistent(self, mode: bool = False) -> None:
        """Choose whether ``state_dict`` holds the samples so far. By default it does not."""
        self._is_persistent = mode

    def state_dict(  # type: ignore[override]
        self, destination: dict[str, Any] | None = None, prefix: str = "", keep_vars: bool = False
    ) -> dict[str, Any]:
        """After ``persistent(True)``, this rank's samples as numbers, text and bytes."""
        destination = super().state_dict(destination, prefix, keep_vars)
        if self._is_persistent:
            destination[prefix + STATE_KEY] = _states_of(self._evaluators)
        return destination

    def _load_from_state_dict(self, state_dict: dict[str, Any], prefix: str, *rest: Any) -> None:
        if prefix + STATE_KEY in state_dict:
            self._evaluators = self._restored(state_dict.pop(prefix + STATE_KEY))
            self._update_count = max(self._update_count, 1)
            self._computed = None
        super()._load_from_state_dict(state_dict, prefix, *rest)

    def _sync_dist(
        self, dist_sync_fn: object = None, process_group: "ProcessGroup | None" = None
    ) -> None:
        gathered = self._gathered(self._evaluators, process_group or self.process_group)
        self._local_evaluators = self._evaluators
        self._evaluators = gathered

    def _result_of(self, name: str) -> Result:
        with self.sync_context(
            should_sync=self.sync_on_compute and not self._is_synced,
            should_unsync=not self._is_synced,
        ):
            evaluator = self._evaluators[name]
        return evaluator.compute(gather=False)

    def _new_evaluators(self) -> Evaluators:
        """Copies share what is costly to make, such as a truth file or a network."""
        return {name: copy.copy(empty) for name, empty in self._empty_evaluators.items()}

    def _restored(self, states: object) -> Evaluators:
        evaluators = self._new_evaluators()
        if not isinstance(states, Mapping) or states.keys() != evaluators.keys():
            raise InputError(
                "The state was saved by a metric with other arguments.",
                "Create the metric with the arguments that the state was saved with.",
            )
        for name, evaluator in evaluators.items():
            evaluator.load_state_dict(states[name])
        return evaluators

    def _gathered(self, evaluators: Evaluators, group: "ProcessGroup | None") -> Evaluators:
        """New evaluators with the samples of every rank, in the order of the ranks."""
        rank_count = torch.distributed.get_world_size(group)
        if rank_count == 1:
            return evaluators
        states: list[Any] = [None] * rank_count
        torch.distributed.all_gather_object(states, _states_of(evaluators), group=group)
        gathered, *others = map(self._restored, states)
        for name, evaluator in gathered.items():
            evaluator.merge(*(other[name] for other in others))
        if evaluators is self._evaluators:
            self._warn_of_padding(next(iter(gathered.values())), group)
        return gathered

    def _warn_of_padding(self, evaluator: Evaluator, group: "ProcessGroup | None") -> None:
        if self._has_warned_of_padding or evaluator._share().has_ids:
            return
        self._has_warned_of_padding = True
        if torch.distributed.get_rank(group) == 0:
            warnings.warn(
                "The samples have no ids, so those that a distributed sampler repeats as padding"
                " may be counted twice. To count each once, pass ids= to update(), such as each"
                " sample's index in the data set.",
                InputWarning,
                stacklevel=2,
            )


def _states_of(evaluators: Evaluators) -> dict[str, Mapping[str, Any]]:
    return {name: evaluator.state_dict() for name, evaluator in evaluators.items()}
