"""The H-mean of regions that are both found and read. See ``docs/text.md``."""

from typing import Any

from snellen.core import evaluator
from snellen.core.describing import documented
from snellen.core.result import Result
from snellen.core.task import with_warnings
from snellen.text.regions import TextSpotting

PROTOCOLS = TextSpotting.protocols

__all__ = ["PROTOCOLS", "Evaluator", "evaluate"]


@documented(TextSpotting)
def evaluate(truth: Any, predictions: Any, **options: Any) -> Result:
    """Score regions of text, and what was read in them.

    Parameters
    ----------
    truth, predictions
        Paths of folders, zips or PaddleOCR files; or a list with a list of regions for each image,
        or a dictionary of those by image. A region is K x 2 points, or a dictionary with ``points``
        and ``text``. A true region whose text is ``###`` is ignored.

    Examples
    --------
    >>> word = {"points": [[0, 0], [100, 0], [100, 20], [0, 20]], "text": "Exit!"}
    >>> evaluate([[word]], [[word | {"text": "EXIT"}]])["Hmean"]
    1.0
    """
    return with_warnings(TextSpotting(**options).evaluate(truth, predictions))


@documented(TextSpotting)
class Evaluator(evaluator.Evaluator):
    """Scores batch by batch. ``update`` takes what ``evaluate`` takes."""

    task_type = TextSpotting
