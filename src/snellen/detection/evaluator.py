"""An evaluator that may hold the whole truth."""

from collections.abc import Iterable
from typing import Any

from numpy.typing import ArrayLike

from snellen.core.errors import InputError
from snellen.core.evaluator import Evaluator
from snellen.core.ids import Id
from snellen.formats.input_types import PredictedObjects, TrueObjects


class DetectionEvaluator(Evaluator):
    """The base of the public ``Evaluator``, which adds the keywords."""

    def __init__(self, *, truth: TrueObjects | None = None, **options: Any) -> None:
        super().__init__(truth=truth, **options)
        self._holds_truth = truth is not None

    def update(
        self,
        truth: TrueObjects | PredictedObjects | None = None,
        predictions: PredictedObjects | None = None,
        *,
        ids: Iterable[Id] | ArrayLike | None = None,
    ) -> None:
        """Add a batch: ``update(truth, predictions)``, or ``update(predictions, ids=...)``."""
        if self._holds_truth and predictions is None:
            truth, predictions = None, truth
        if self._holds_truth != (truth is None):
            raise InputError(
                "The arguments do not fit how this evaluator was made.",
                "With Evaluator(truth=...), call update(predictions, ids=...). ids must be a"
                " keyword.",
                "Without it, call update(truth, predictions).",
            )
        super().update(truth, predictions, ids=ids)
