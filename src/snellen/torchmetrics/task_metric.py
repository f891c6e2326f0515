"""Any task as a ``torchmetrics.Metric``."""

import importlib
import math
from collections.abc import Sequence
from typing import Any

import torch
from torch import Tensor

from snellen.core import options
from snellen.core.ids import Id
from snellen.core.result import Result
from snellen.tasks import TASKS, module_name
from snellen.torchmetrics.base import EvaluatorMetric, Evaluators, score, split_keywords


class TaskMetric(EvaluatorMetric):
    """One of snellen's tasks, with torchmetrics' order of arguments: predictions first.

    ``compute`` gives a dictionary with a tensor for each metric, which is NaN where the metric is
    undefined. If ``metrics`` is one name, it gives that tensor alone, as ``self.log`` needs.

    Parameters
    ----------
    task : str
        Such as ``"semantic"`` or ``"text-recognition"``.
    **options
        The options of the task's ``Evaluator``, and the keywords of ``torchmetrics.Metric``.
        For detection, ``invalid`` is ``"false"`` by default, so that one broken box does not end
        a training run.

    Examples
    --------
    >>> metric = TaskMetric("semantic", classes=2, metrics="pixel_accuracy")
    >>> metric.update(torch.tensor([[0, 1], [1, 1]]), torch.tensor([[0, 1], [0, 1]]))
    >>> metric.compute()
    tensor(0.7500)
    """

    def __init__(self, task: str, **options: Any) -> None:
        task = _task_name(task)
        for_metric, for_task = split_keywords(options)
        if task == "detection":
            for_task.setdefault("invalid", "false")
        evaluator = importlib.import_module(f"snellen.{module_name(task)}").Evaluator(**for_task)
        super().__init__({task: evaluator}, **for_metric)
        self.task = task
        self._metric_names = list(evaluator._task.metrics)
        self._is_scalar = isinstance(options.get("metrics"), str) and len(self._metric_names) == 1

    def update(
        self, preds: object, target: object = None, *, ids: Sequence[Id] | Tensor | None = None
    ) -> None:
        """Add a batch, in any form that the task's ``Evaluator`` takes.

        ``target`` is left out if the metric was made with ``truth=``. With ``ids``, a sample that
        comes again counts once.
        """
        self._add_batch(self._evaluators, preds, target, ids=ids)

    def result(self) -> Result:
        """The whole result, with its classes and signature. Every rank must call this."""
        return self._result_of(self.task)

    def plot(self, val: Any = None, ax: Any = None) -> Any:
        """Plot what ``compute`` returned, or a list of such values. Returns a figure and axes."""
        return self._plot(val, ax)

    def _add_batch(
        self,
        evaluators: Evaluators,
        preds: object,
        target: object = None,
        *,
        ids: Sequence[Id] | Tensor | None = None,
    ) -> None:
        evaluators[self.task].update(target, preds, ids=ids)

    def _values(self, evaluators: Evaluators) -> Tensor | dict[str, Tensor]:
        result = score(evaluators[self.task])
        values = dict.fromkeys(self._metric_names) if result is None else result.metrics
        tensors = {
            name: torch.tensor(
                math.nan if value is None else value, dtype=torch.float32, device=self.device
            )
            for name, value in values.items()
        }
        return tensors[self._metric_names[0]] if self._is_scalar else tensors


def _task_name(task: str) -> str:
    name: str = options.converted("task", str(task).replace("_", "-"), options.one_of(*TASKS))
    return name
