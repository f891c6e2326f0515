"""Absolute, squared and signed errors. See ``docs/classification.md``."""

from typing import Any

from snellen.core import evaluator
from snellen.core.describing import documented
from snellen.core.result import Result
from snellen.core.task import with_warnings
from snellen.regression.task import PROTOCOLS, Regression

__all__ = ["PROTOCOLS", "Evaluator", "evaluate"]


@documented(Regression)
def evaluate(truth: Any, predictions: Any = None, **options: Any) -> Result:
    """Score predicted numbers.

    Parameters
    ----------
    truth, predictions
        N numbers, or N x K for K outputs: paths, arrays, tensors, lists, dictionaries by id, or
        data frames or their columns.
        Leave out ``predictions`` if ``truth_column`` and ``prediction_column`` are in one table.

    Examples
    --------
    >>> result = evaluate([10, 20], [13, 19], unit="m")
    >>> result["MAE"], result["MSE"], result["bias"]
    (2.0, 5.0, 1.0)
    """
    return with_warnings(Regression(**options).evaluate(truth, predictions))


@documented(Regression)
class Evaluator(evaluator.Evaluator):
    """Scores batch by batch. ``update`` takes what ``evaluate`` takes."""

    task_type = Regression
