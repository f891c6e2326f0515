"""Try other readings of the predictions on a few images, and count the objects that they find."""

import numpy as np

from snellen.core.arrays import Codes, Floats
from snellen.core.tally import Table, Tally
from snellen.detection.instances import Instances
from snellen.geometry.pairs import Candidates
from snellen.matching.greedy import Cells, Geometry

TRIAL_IMAGES = 100
TRIAL_RANKS = 30  # the most confident predictions of an image and class that take part
SIDES = ("objects", "predictions")


def first_images(tally: Tally, count: int = TRIAL_IMAGES) -> Tally:
    """The first few images that have both objects and predictions."""
    sides = (np.bincount(tally.tables[side]["sample"], minlength=len(tally)) for side in SIDES)
    ranks = np.where(np.minimum(*sides) > 0, tally.ranks(), len(tally))
    return tally.select(np.argsort(ranks)[:count])


def finds_few(tally: Tally) -> bool:
    """Whether under a third of the confident predictions are true, as misread ids make it."""
    objects, predictions = (tally.tables[side] for side in SIDES)
    step = len(predictions["score"]) // 10_000 + 1
    confident = np.argsort(-predictions["score"][::step])[: len(objects["box"]) // step]
    return bool(3 * np.count_nonzero(predictions["true"][::step, 0][confident]) < len(confident))


class Trial:
    """``classes`` and ``images`` give each predicted one another position, or -1 for none."""

    def __init__(
        self,
        tally: Tally,
        classes: Codes | None = None,
        images: Codes | None = None,
        class_agnostic: bool = False,
    ) -> None:
        self._objects, predictions = (_instances(tally.tables[side]) for side in SIDES)
        if classes is not None:
            predictions.label = classes[predictions.label]
        if images is not None:
            predictions.image = images[predictions.image]
        predictions = predictions.take(
            np.flatnonzero(np.minimum(predictions.label, predictions.image) >= 0)
        )
        self._predictions = predictions
        cells = Cells(self._objects, predictions, len(tally), len(tally.classes), class_agnostic)
        rows, starts, stops, truths = cells.candidates(slice(0, len(tally)), TRIAL_RANKS)
        best = cells.ranks[rows] < stops - starts  # one guess for each object
        self._candidates = Candidates(rows[best], starts[best], stops[best], truths)
        self.guesses = np.count_nonzero(best)
        self.images = predictions.image
        self.boxes = predictions.boxes
        self.sizes = tally.tables["images"]["size"][predictions.image]

    def found(self, boxes: Floats | None = None, threshold: float = 0.5) -> int:
        """How many objects the most confident of the boxes, or of these in their place, overlap."""
        self._predictions.boxes = np.nan_to_num(self.boxes if boxes is None else boxes)
        pairs = Geometry(self._objects, self._predictions)(self._candidates, threshold)
        return len(set(pairs.truth.tolist()))


def _instances(table: Table) -> Instances:
    place = table["sample"], table["class"], table["box"], table["area"]
    return Instances(*place, table.get("score"), crowd=np.zeros(len(table["box"]), bool))
