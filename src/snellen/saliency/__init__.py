"""The S, E and F measures of saliency maps. See ``docs/saliency.md``."""

from typing import Any

from snellen.core import evaluator
from snellen.core.describing import documented
from snellen.core.result import Result
from snellen.core.task import with_warnings
from snellen.saliency.protocols import PROTOCOLS
from snellen.saliency.task import Saliency

__all__ = ["PROTOCOLS", "Evaluator", "evaluate"]


@documented(Saliency)
def evaluate(truth: Any, predictions: Any, **options: Any) -> Result:
    """Score saliency maps. Each is first stretched to run from 0 to 1.

    Parameters
    ----------
    truth, predictions
        Paths of images or folders, arrays or tensors (B x) (1 x) H x W, or lists of them. Values
        are bool, uint8, uint16, or from 0 to 1.

    Examples
    --------
    >>> import numpy as np
    >>> evaluate(np.array([[True, True, False, False]]), np.array([[1, 0.5, 0.5, 0]]))["MAE"]
    0.25
    """
    return with_warnings(Saliency(**options).evaluate(truth, predictions))


@documented(Saliency)
class Evaluator(evaluator.Evaluator):
    """Scores batch by batch. ``update`` takes what ``evaluate`` takes."""

    task_type = Saliency
