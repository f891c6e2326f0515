"""Accuracy, F1, AUROC, AP and calibration. See ``docs/classification.md``."""

from typing import Any

from snellen.classification.protocols import PROTOCOLS
from snellen.classification.task import Classification
from snellen.core import evaluator
from snellen.core.describing import documented
from snellen.core.result import Result
from snellen.core.task import with_warnings

__all__ = ["PROTOCOLS", "Evaluator", "evaluate"]


@documented(Classification)
def evaluate(truth: Any, predictions: Any = None, **options: Any) -> Result:
    """Score binary, multi-class or multi-label predictions.

    Parameters
    ----------
    truth
        N labels, or N x C flags: a path, an array, a tensor, a list, a dictionary by id, or a
        data frame or one of its columns.
    predictions
        N labels, N scores of the positive class, or N x C scores, in the same forms.
        Leave out ``predictions`` if ``truth_column`` and ``prediction_column`` are in one table.

    Examples
    --------
    >>> result = evaluate([1, 0, 1, 0], [0.9, 0.6, 0.4, 0.1])
    >>> result["top1"], result["AUROC"]
    (0.5, 0.75)
    """
    return with_warnings(Classification(**options).evaluate(truth, predictions))


@documented(Classification)
class Evaluator(evaluator.Evaluator):
    """Scores batch by batch. ``update`` takes what ``evaluate`` takes."""

    task_type = Classification
