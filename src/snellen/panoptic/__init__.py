"""Panoptic quality, and the studies of its paper. See ``docs/panoptic.md``."""

from typing import Any

from snellen.core import evaluator
from snellen.core.describing import documented
from snellen.core.result import Result
from snellen.core.task import with_warnings
from snellen.panoptic.agreeing import agreement
from snellen.panoptic.merging import merge
from snellen.panoptic.protocols import PROTOCOLS, PanopticProtocol
from snellen.panoptic.task import Panoptic

__all__ = ["PROTOCOLS", "Evaluator", "PanopticProtocol", "agreement", "evaluate", "merge"]


@documented(Panoptic)
def evaluate(truth: Any, predictions: Any, **options: Any) -> Result:
    """Score predictions against the truth.

    Parameters
    ----------
    truth, predictions
        COCO panoptic JSON, folders of label maps, or arrays: H x W x 2 of class and instance,
        H x W of classes alone, or batches or lists of these.

    Examples
    --------
    >>> import numpy as np
    >>> truth = np.array([[[1, 1], [1, 1], [1, 2], [1, 2]]])
    >>> evaluate([truth], [truth], things=[1])["PQ_things"]
    1.0
    """
    return with_warnings(Panoptic(**options).evaluate(truth, predictions))


@documented(Panoptic)
class Evaluator(evaluator.Evaluator):
    """Scores batch by batch. ``update`` takes what ``evaluate`` takes, and keeps no pixels."""

    task_type = Panoptic
