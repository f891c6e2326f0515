"""FID and KID of generated images against real ones. See ``docs/generation.md``."""

from typing import Any

from snellen.core import evaluator
from snellen.core.describing import documented
from snellen.core.errors import InputError
from snellen.core.result import Result
from snellen.core.task import with_warnings
from snellen.generation.protocols import PROTOCOLS
from snellen.generation.statistics_files import Statistics
from snellen.generation.task import Generation

__all__ = ["PROTOCOLS", "Evaluator", "Statistics", "evaluate", "statistics"]


@documented(Generation)
def evaluate(truth: Any, predictions: Any, **options: Any) -> Result:
    """Measure how far the generated images' features lie from the real images'.

    Parameters
    ----------
    truth, predictions
        The real and the generated set, each as a folder, a batch or list of images, a matrix of
        features with a row an image, ``Statistics``, or a ``.npy`` or ``.npz`` file of those.

    References
    ----------
    Heusel and others (2017), arXiv:1706.08500. Binkowski and others (2018), arXiv:1801.01401.

    Examples
    --------
    >>> round(evaluate([[0.0], [2.0]], [[3.0], [5.0]], metrics="FID")["FID"], 9)
    9.0
    """
    return with_warnings(Generation(**options).evaluate(truth, predictions))


@documented(Generation)
def statistics(images: Any, **options: Any) -> Statistics:
    """The mean and covariance of a set's features, to ``save`` and use in its place."""
    return Generation(**options).statistics(images)


@documented(Generation)
class Evaluator(evaluator.Evaluator):
    """Keeps each image's features. In ``update(real, generated)``, either may be None.

    Parameters
    ----------
    truth : optional
        The whole real set, which ``reset`` keeps. ``update`` then takes generated images alone.
    """

    task_type = Generation

    def __init__(self, *, truth: Any = None, **options: Any) -> None:
        super().__init__(truth=truth, **options)
        self._holds_truth = truth is not None

    def update(self, truth: Any = None, predictions: Any = None, *, ids: Any = None) -> None:
        """Add a batch. ``ids`` name the images of each side that is given."""
        if self._holds_truth and truth is not None:
            if predictions is not None:
                raise InputError("This evaluator holds the real set.", "Call update(generated).")
            truth, predictions = None, truth
        super().update(truth, predictions, ids=ids)
