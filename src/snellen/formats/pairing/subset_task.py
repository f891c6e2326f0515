"""The base of tasks that read a batch at once, and take ``--only-images``."""

from collections.abc import Iterable
from typing import TypeVar

from snellen.core.result import Result
from snellen.core.tally import Tally
from snellen.core.task import P
from snellen.core.task_bases.eager import EagerTask
from snellen.formats.pairing.subsets import PairingOptions, Selection, review_listed

R = TypeVar("R", bound=PairingOptions)


class SubsetTask(EagerTask[P, R]):
    """A list is checked against a whole set as it is read, and against batches at their end."""

    _reads_batches = True

    @property
    def selection(self) -> Selection:
        """What ``read`` gives to the pairer."""
        return Selection(self.reading.only_images, self._reads_batches)

    @property
    def ignores_samples(self) -> bool:
        """Whether a rule leaves some samples out of the tally."""
        return False

    def evaluate(self, truth: object, predictions: object) -> Result:
        self._reads_batches = False
        try:
            return super().evaluate(truth, predictions)
        finally:
            self._reads_batches = True

    def review(self, tally: Tally) -> Iterable[str]:
        if not self._reads_batches:
            return []
        subset = self.reading.only_images
        return [review_listed(subset, tally.ids, may_be_ignored=self.ignores_samples)]
