"""What ``Trainer`` asks of a ``compute_metrics``, whatever the task."""

from abc import ABC, abstractmethod
from typing import Any, Protocol

from snellen.core.evaluator import Evaluator
from snellen.core.result import Result


class EvalPrediction(Protocol):
    """As ``transformers.EvalPrediction``."""

    predictions: Any
    label_ids: Any


class TrainerMetrics(ABC):
    """Scores each evaluation by itself. ``result`` is the whole result of the latest."""

    def __init__(self, evaluator: Evaluator, per_class: bool) -> None:
        self._evaluator = evaluator
        self._per_class = per_class
        # What Trainer gives a compute_metrics, it has gathered from all ranks.
        self._has_one_ranks_samples = False
        self.result: Result | None = None

    @abstractmethod
    def _add_batches(self, outputs: Any, labels: Any, ends_set: bool) -> None:
        """Give the evaluator one batch, or a list of batches."""

    def __call__(self, evaluation: EvalPrediction, compute_result: bool = True) -> dict[str, float]:
        """The defined metrics, which ``Trainer`` logs as ``eval_AP`` and so on.

        With ``batch_eval_metrics``, it is called for each batch, and only the last call has
        ``compute_result``.
        """
        try:
            self._add_batches(evaluation.predictions, evaluation.label_ids, compute_result)
            if not compute_result:
                return {}
            self.result = self._evaluator.compute(gather=self._has_one_ranks_samples)
        except BaseException:
            self.reset()
            raise
        self.reset()
        # Trainer's loggers get these keys, and MLflow's file store cannot take slashes.
        return self.result.flatten(per_class=self._per_class, separator="_")

    def reset(self) -> None:
        """Forget the batches of an evaluation that was interrupted."""
        self._evaluator.reset()
        self._has_one_ranks_samples = False
