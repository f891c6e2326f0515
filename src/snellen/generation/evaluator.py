"""An evaluator that may hold the real set."""

from collections.abc import Iterable
from typing import Any, TypeAlias

from numpy.typing import ArrayLike

from snellen.core.errors import InputError
from snellen.core.evaluator import Evaluator
from snellen.core.ids import Id
from snellen.formats.input_types import Pictures
from snellen.generation.statistics_files import Statistics
from snellen.generation.task import Generation

ImageSet: TypeAlias = Pictures | Statistics


class GenerationEvaluator(Evaluator):
    """The base of the public ``Evaluator``, which adds the keywords."""

    def __init__(self, *, truth: ImageSet | None = None, **options: Any) -> None:
        super().__init__(truth=truth, **options)
        self._holds_truth = truth is not None

    def update(
        self,
        truth: ImageSet | None = None,
        predictions: ImageSet | None = None,
        *,
        ids: Iterable[Id] | ArrayLike | None = None,
    ) -> None:
        """Add a batch. ``ids`` name the images of each side that is given."""
        if self._holds_truth and truth is not None:
            if predictions is not None:
                raise InputError("This evaluator holds the real set.", "Call update(generated).")
            truth, predictions = None, truth
        super().update(truth, predictions, ids=ids)


def statistics_of(task: Generation, images: ImageSet) -> Statistics:
    """What the public ``statistics`` does."""
    return task.statistics(images)
