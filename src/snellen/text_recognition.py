"""Word accuracy and error rates of read text. See ``docs/text-recognition.md``."""

from typing import Any

from snellen.core import evaluator
from snellen.core.describing import documented
from snellen.core.result import Result
from snellen.core.task import with_warnings
from snellen.text.recognition import PROTOCOLS, TextRecognition

__all__ = ["PROTOCOLS", "Evaluator", "evaluate"]


@documented(TextRecognition)
def evaluate(truth: Any, predictions: Any = None, **options: Any) -> Result:
    """Score read text.

    Parameters
    ----------
    truth, predictions
        Paths, lists of strings, dictionaries by id, or data frames or their columns.
        Leave out ``predictions`` if ``truth_column`` and ``prediction_column`` are in one table.

    Examples
    --------
    >>> result = evaluate(["open", "exit"], ["open", "exlt"])
    >>> result["word_accuracy"], result["CER"]
    (0.5, 0.125)
    """
    return with_warnings(TextRecognition(**options).evaluate(truth, predictions))


@documented(TextRecognition)
class Evaluator(evaluator.Evaluator):
    """Scores batch by batch. ``update`` takes what ``evaluate`` takes."""

    task_type = TextRecognition
