"""snellen's evaluators as ``torchmetrics.Metric`` classes. See ``docs/torchmetrics.md``."""

from snellen.core.extras import require

require("torchmetrics", "snellen.torchmetrics", "torch", "torchmetrics")

from snellen.torchmetrics.mean_average_precision import MeanAveragePrecision  # noqa: E402
from snellen.torchmetrics.task_metric import TaskMetric  # noqa: E402

__all__ = ["MeanAveragePrecision", "TaskMetric"]
