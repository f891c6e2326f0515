"""Overlap and surface distances of masks and volumes. See ``docs/overlap.md``."""

from typing import Any

from snellen.core import evaluator
from snellen.core.describing import documented
from snellen.core.result import Result
from snellen.core.task import with_warnings
from snellen.overlap.protocols import PROTOCOLS, OverlapProtocol
from snellen.overlap.task import Overlap

__all__ = ["PROTOCOLS", "Evaluator", "OverlapProtocol", "evaluate"]


@documented(Overlap)
def evaluate(truth: Any, predictions: Any, **options: Any) -> Result:
    """Score predictions against the truth.

    Parameters
    ----------
    truth, predictions
        Paths, arrays of two or three axes, lists of them, or batches B x C x H x W (x D).
        Whole numbers are labels; other floats are scores.

    Examples
    --------
    >>> import numpy as np
    >>> result = evaluate(np.array([[1, 1, 0, 0]]), np.array([[1, 1, 1, 1]]))
    >>> result["IoU"], result["HD"]
    (0.5, 2.0)
    """
    return with_warnings(Overlap(**options).evaluate(truth, predictions))


@documented(Overlap)
class Evaluator(evaluator.Evaluator):
    """Scores batch by batch. ``update`` takes what ``evaluate`` takes, and keeps no pixels."""

    task_type = Overlap
