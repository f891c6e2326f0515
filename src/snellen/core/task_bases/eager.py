"""Tasks whose input is too large to copy, and so is measured as it is read."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from snellen.core.errors import InputError
from snellen.core.ids import Id
from snellen.core.tally import Tally, joined_ids
from snellen.core.task import P, R, Task


@dataclass(eq=False, repr=False)
class Measured:
    """A batch that is already a tally."""

    ids: Sequence[Id]
    has_ids: bool
    tally: Tally

    @property
    def classes(self) -> dict[Id, str]:
        """The classes that the input names."""
        return self.tally.classes

    @property
    def facts(self) -> dict[str, Any]:
        """What all batches must agree on."""
        return self.tally.facts

    @property
    def nbytes(self) -> int:
        """The memory held."""
        total = 0
        for table in self.tally.tables.values():
            for column in table.values():
                total += column.nbytes
        return total


NOTHING = Measured([], True, Tally([], np.empty(0, np.uint64), {}))  # an empty batch


class EagerTask(Task[P, R, Measured]):
    """``read`` does the measuring, so that the input is not kept."""

    def measure(self, batches: Sequence[Measured]) -> Tally:
        if not all(batch.ids for batch in batches):
            raise InputError("There is nothing to score.")
        ids = joined_ids([batch.ids for batch in batches])  # an evaluator has numbered them on
        return Tally.join([batch.tally for batch in batches], ids=ids)
