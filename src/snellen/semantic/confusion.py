"""The metrics of a confusion matrix, which is held as its cells that are not 0."""

from typing import NamedTuple, Self

import numpy as np

from snellen.core.arrays import Floats, Rows
from snellen.core.summary import ratios
from snellen.geometry.labels.counting import LabelPairs, totals


class Confusion(NamedTuple):
    """Cells by position among ``size`` classes. Position ``size`` is a prediction of no class."""

    truth: Rows
    predicted: Rows
    pixels: Rows
    size: int

    def margins(self) -> tuple[Rows, Rows, Rows]:
        """Each class's right, true and predicted pixels."""
        true, predicted, right = LabelPairs(*self[:3]).margins(self.size + 1)
        return right[:-1], true[:-1], predicted[:-1]

    def iou(self) -> Floats:
        """Undefined for a class that is on neither side."""
        right, true, predicted = self.margins()
        return ratios(right, true + predicted - right)

    def merged(self, groups: Rows) -> Self:
        """The same with each class in a group."""
        size = int(groups.max()) + 1
        return type(self)(
            groups[self.truth], np.append(groups, size)[self.predicted], self.pixels, size
        )

    def matrix(self) -> Rows:
        """True classes by predicted classes, with a last column for predictions of no class."""
        cells = self.truth * (self.size + 1) + self.predicted
        return totals(cells, self.pixels, self.size * (self.size + 1)).reshape(-1, self.size + 1)


def positions_among(labels: Rows, classes: Rows) -> Rows:
    """Each label's position among rising classes, or their count if it is none of them."""
    if len(classes) and classes[0] == 0 and classes[-1] == len(classes) - 1:  # they count from 0
        return np.where((labels >= 0) & (labels < len(classes)), labels, len(classes))
    positions = classes.searchsorted(labels)
    if len(classes):
        positions[classes.take(positions, mode="clip") != labels] = len(classes)
    return positions


def ious_of_images(confusion: Confusion, sample: Rows, count: int, rule: str) -> Floats:
    """Each image's own mean IoU."""
    stride = confusion.size + 1
    keys = [sample.astype(np.int64) * stride + side for side in confusion[:2]]
    every = np.concatenate(keys)
    every.sort()
    is_known = every % stride < confusion.size
    is_known[1:] &= every[1:] != every[:-1]
    known = every[is_known]
    true, predicted = (positions_among(key, known) for key in keys)
    by_image = Confusion(true, predicted, confusion.pixels, len(known))
    kept = by_image.margins()[1] > 0 if rule == "truth" else np.ones(len(known), bool)
    images = known[kept] // stride
    return ratios(
        np.bincount(images, by_image.iou()[kept], count), np.bincount(images, None, count)
    )
