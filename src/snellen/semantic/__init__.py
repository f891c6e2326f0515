"""Mean IoU of label maps. See ``docs/semantic.md``."""

from typing import Any

from snellen.core import evaluator
from snellen.core.describing import documented
from snellen.core.result import Result
from snellen.core.task import with_warnings
from snellen.semantic.protocols import PROTOCOLS, SemanticProtocol
from snellen.semantic.task import Semantic

__all__ = ["PROTOCOLS", "Evaluator", "SemanticProtocol", "evaluate"]


@documented(Semantic)
def evaluate(truth: Any, predictions: Any, **options: Any) -> Result:
    """Score predictions against the truth.

    Parameters
    ----------
    truth, predictions
        Paths, label maps (H x W, or B x H x W), or lists of them. Predictions may also be
        scores, B x C x H x W. Tensors are counted on their own device.

    Examples
    --------
    >>> import numpy as np
    >>> evaluate(np.array([[0, 0, 1, 1]]), np.array([[0, 0, 0, 1]]))["pixel_accuracy"]
    0.75
    """
    return with_warnings(Semantic(**options).evaluate(truth, predictions))


@documented(Semantic)
class Evaluator(evaluator.Evaluator):
    """Scores batch by batch. ``update`` takes what ``evaluate`` takes, and keeps no pixels."""

    task_type = Semantic
