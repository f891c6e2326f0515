"""Match a whole tally's objects at any threshold."""

import numpy as np

from snellen.core.arrays import Array, Flags, Floats, Rows
from snellen.core.tally import Table, Tally
from snellen.instances.measuring import OVERLAPS, PREDICTED_OBJECTS, TRUE_OBJECTS
from snellen.matching.assignment import are_uncontested, best_assignment


class ObjectPairs:
    """All the objects of a tally, and the pairs of them that share pixels.

    ``true_rows`` and ``predicted_rows`` give each pair's rows in ``truth`` and ``predictions``.
    """

    def __init__(self, tally: Tally) -> None:
        self.image_count = len(tally)
        self.truth = tally.tables[TRUE_OBJECTS]
        self.predictions = tally.tables[PREDICTED_OBJECTS]
        self.true_counts, true_starts = self._counts_and_starts(self.truth)
        self.predicted_counts, predicted_starts = self._counts_and_starts(self.predictions)

        overlaps = tally.tables[OVERLAPS]
        self.images = overlaps["sample"].astype(np.intp)
        self.true_rows: Rows = overlaps["true"] + true_starts[self.images]
        self.predicted_rows: Rows = overlaps["predicted"] + predicted_starts[self.images]
        self.shared: Rows = overlaps["pixels"]
        self.true_areas: Rows = self.truth["area"][self.true_rows]
        self.predicted_areas: Rows = self.predictions["area"][self.predicted_rows]
        self.unions = self.true_areas + self.predicted_areas - self.shared
        self.iou: Floats = self.shared / self.unions

    def matches(self, threshold: float) -> Rows:
        """The pairs that are true positives. Above 0.5, no two pairs compete."""
        strong = np.flatnonzero(self.iou >= threshold)
        if threshold > 0.5:
            return strong
        if are_uncontested(self.true_rows[strong], self.predicted_rows[strong]).all():
            return strong
        paired = self.pairing(threshold)
        return paired[self.iou[paired] >= threshold]

    def pairing(self, threshold: float) -> Rows:
        """One to one, with the most pairs that reach the threshold, then the largest total IoU."""
        is_strong = self.iou >= threshold
        strong = np.flatnonzero(is_strong)
        certain = strong[are_uncontested(self.true_rows[strong], self.predicted_rows[strong])]
        is_taken_truth, is_taken_prediction = self.objects_in(certain)
        is_taken = is_taken_truth[self.true_rows] | is_taken_prediction[self.predicted_rows]
        remaining = np.flatnonzero(~is_taken)

        # One more strong pair outweighs all the IoU that an image can hold.
        bonus = self.true_counts[self.images[remaining]] + 1
        weights = self.iou[remaining] + np.where(is_strong[remaining], bonus, 0)
        is_chosen = best_assignment(
            self.true_rows[remaining], self.predicted_rows[remaining], weights
        )
        return np.sort(np.concatenate([certain, remaining[is_chosen]]))

    def best_pairs(self) -> Rows:
        """Each true object's pair of highest IoU. Ties go to the larger overlap, then lower id."""
        rows = np.arange(len(self.iou))
        for key in (self.iou, self.shared):
            objects, values = self.true_rows[rows], key[rows]
            highest = np.zeros(len(self.truth["area"]), key.dtype)
            np.maximum.at(highest, objects, values)
            rows = rows[values == highest[objects]]
        is_first = np.diff(self.true_rows[rows], prepend=-1) != 0
        return rows.compress(is_first)

    def objects_in(self, pairs: Rows | Flags) -> tuple[Flags, Flags]:
        """Whether each true object, and each predicted one, is in one of these pairs."""
        in_truth = np.zeros(len(self.truth["area"]), bool)
        in_predictions = np.zeros(len(self.predictions["area"]), bool)
        in_truth[self.true_rows[pairs]] = True
        in_predictions[self.predicted_rows[pairs]] = True
        return in_truth, in_predictions

    def image_sums(self, pairs: Rows, values: Array | None = None) -> Floats:
        """For each image, how many of these pairs it has, or the sum of their values."""
        weights = None if values is None else values[pairs]
        return np.bincount(self.images[pairs], weights, self.image_count).astype(np.float64)

    def image_areas(self, objects: Table, rows: Flags | slice = slice(None)) -> Floats:
        """For each image, the pixels of some of one side's objects."""
        areas = np.bincount(objects["sample"][rows], objects["area"][rows], self.image_count)
        return areas.astype(np.float64)

    def _counts_and_starts(self, objects: Table) -> tuple[Rows, Rows]:
        edges = objects["sample"].searchsorted(np.arange(self.image_count + 1, dtype=np.int32))
        return np.diff(edges), edges[:-1]
