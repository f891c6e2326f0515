"""Try other readings of the predictions on a few images, and count the objects that they find."""

import numpy as np

from snellen.core.arrays import Codes, Flags, Floats
from snellen.core.kernels.grouping_kernel import counts_of
from snellen.core.tally import Tally
from snellen.geometry.pairs import Candidates
from snellen.matching.greedy import Cells
from snellen.matching.instances import Objects, Predictions
from snellen.matching.shapes import BoxShapes

TRIAL_IMAGES = 100
TRIAL_RANKS = 30  # the most confident predictions of an image and class that take part
SIDES = ("objects", "predictions")


def first_images(tally: Tally, count: int = TRIAL_IMAGES) -> Tally:
    """The first few images that have both objects and predictions."""
    objects = counts_of(tally.tables["objects"]["sample"], len(tally))
    predictions = counts_of(tally.tables["predictions"]["sample"], len(tally))
    ranks = np.where((objects > 0) & (predictions > 0), tally.ranks(), len(tally))
    return tally.select(np.argsort(ranks)[:count])


def has_rows_by_class(tally: Tally, side: str) -> Flags:
    """The classes that have ``objects`` or ``predictions``."""
    return np.asarray(counts_of(tally.tables[side]["class"], len(tally.classes)) > 0)


def finds_few(tally: Tally) -> bool:
    """Whether under a third of the confident predictions are true, as misread ids make it."""
    predictions = tally.tables["predictions"]
    step = len(predictions["score"]) // 10_000 + 1  # a sample is enough
    object_count = np.count_nonzero(tally.tables["objects"]["counted"][:, 0]) // step
    confident = np.argsort(-predictions["score"][::step])[:object_count]
    return bool(3 * np.count_nonzero(predictions["true"][::step, 0][confident]) < len(confident))


class ReadingTrial:
    """``classes`` and ``images`` give each predicted one another position, or -1 for none."""

    def __init__(
        self,
        tally: Tally,
        classes: Codes | None = None,
        images: Codes | None = None,
        class_agnostic: bool = False,
    ) -> None:
        self._objects, predictions = _as_boxes(tally)
        if classes is not None:
            predictions.label = classes[predictions.label]
        if images is not None:
            predictions.image = images[predictions.image]
        predictions = predictions.where((predictions.label >= 0) & (predictions.image >= 0))
        cells = Cells(self._objects, predictions, len(tally), len(tally.classes), class_agnostic)
        rows, starts, stops, truths = cells.candidates(slice(0, len(tally)), TRIAL_RANKS)
        best = cells.ranks[rows] < stops - starts  # one prediction for each object
        self._candidates = Candidates(rows[best], starts[best], stops[best], truths)
        self.prediction_count = np.count_nonzero(best)
        self.images = predictions.image
        self.boxes = predictions.shapes.boxes
        self.sizes = tally.tables["images"]["size"][predictions.image]

    def found(self, boxes: Floats | None = None, threshold: float = 0.5) -> int:
        """How many objects the most confident of the boxes, or of these in their place, overlap."""
        return len(self.found_objects(boxes, threshold))

    def found_objects(self, boxes: Floats | None = None, threshold: float = 0.5) -> set[int]:
        """The rows of those objects."""
        shapes = BoxShapes(np.nan_to_num(self.boxes if boxes is None else boxes))
        truth = BoxShapes(self._objects.shapes.boxes)
        pairs = shapes.overlaps(truth, self._candidates, self._objects.crowd, threshold)
        return set(pairs.truth.tolist())


def _as_boxes(tally: Tally) -> tuple[Objects, Predictions]:
    """Both sides as plain boxes, whatever their shapes."""
    true, predicted = tally.tables["objects"], tally.tables["predictions"]
    unmarked = np.zeros(len(true["box"]), bool)
    objects = Objects(
        image=true["sample"],
        label=true["class"],
        shapes=BoxShapes(true["box"]),
        areas=true["area"],
        crowd=unmarked,
        ignored=unmarked,
    )
    predictions = Predictions(
        image=predicted["sample"],
        label=predicted["class"],
        shapes=BoxShapes(predicted["box"]),
        areas=predicted["area"],
        scores=predicted["score"],
    )
    return objects, predictions
