"""Every metric as a ratio of two numbers for each image, which any weights can then average."""

from collections.abc import Iterable
from functools import cached_property
from typing import NamedTuple

import numpy as np

from snellen.core.arrays import Floats, Rows
from snellen.core.summary import Metric, Scores, ratios
from snellen.instances.matching import ObjectPairs
from snellen.instances.protocols import InstancesProtocol

THRESHOLDS = np.arange(50, 100, 5) / 100  # exact, so that an IoU of 0.6 reaches 0.6
MATCH_METRICS = ("PQ", "SQ", "RQ", "precision", "recall", "accuracy")
NO_OBJECTS = "neither side has an object"
NO_TRUTH = "the ground truth has no object"


def metrics_of(protocol: InstancesProtocol) -> list[Metric]:
    """With the protocol's threshold in their descriptions."""
    at_iou = f"at IoU {protocol.iou:g}"
    no_match = "no prediction matches a true object"
    return [
        Metric("PQ", "panoptic quality", f"SQ x RQ, {at_iou}", why_undefined=NO_OBJECTS),
        Metric("SQ", "segmentation quality", "mean IoU of the matches", why_undefined=no_match),
        Metric("RQ", "recognition quality", f"F1 of objects, {at_iou}", why_undefined=NO_OBJECTS),
        Metric("precision", "precision", at_iou, why_undefined="no object is predicted"),
        Metric("recall", "recall", at_iou, why_undefined=NO_TRUTH),
        Metric(
            "accuracy",
            "accuracy",
            f"TP / (TP + FP + FN), Cellpose's AP, {at_iou}",
            why_undefined=NO_OBJECTS,
        ),
        Metric("accuracy_50_95", "mean accuracy", "at IoU 0.5 to 0.95", why_undefined=NO_OBJECTS),
        Metric("AJI", "aggregated Jaccard index", "mean over images", why_undefined=NO_OBJECTS),
        Metric(
            "SEG", "Cell Tracking Challenge's SEG", "mean over true objects", why_undefined=NO_TRUTH
        ),
    ]


class ImageRatios(NamedTuple):
    """A numerator and a denominator for each image: vectors, or a row for each threshold."""

    parts: Floats
    wholes: Floats
    is_pooled: bool  # whether both are summed over the images before they are divided

    def of_images(self) -> Floats:
        """Each image's own value; NaN where it is undefined."""
        values: Floats = np.atleast_2d(ratios(self.parts, self.wholes)).mean(axis=0)
        return values

    def of_set(self, weights: Rows) -> float:
        """The value where each image counts as often as its weight says."""
        if self.is_pooled:
            parts, wholes = (self.parts * weights).sum(-1), (self.wholes * weights).sum(-1)
            return float(ratios(parts, wholes).mean())
        values = self.of_images()
        is_defined = ~np.isnan(values)
        return float(ratios((values * weights)[is_defined].sum(), weights[is_defined].sum()))


class InstanceScores:
    """The metrics of a tally's images. Each is computed when it is first wanted."""

    def __init__(self, pairs: ObjectPairs, protocol: InstancesProtocol) -> None:
        self.pairs = pairs
        self._protocol = protocol
        self._is_pooled = protocol.averaging == "pooled"
        self._object_counts = (pairs.true_counts + pairs.predicted_counts).astype(np.float64)
        self._ratios: dict[str, ImageRatios] = {}

    @cached_property
    def matches(self) -> Rows:
        """The pairs that are true positives at the protocol's threshold."""
        return self.pairs.matches(self._protocol.iou)

    def scores(self, wanted: Iterable[str], weights: Rows | None = None) -> Scores:
        """By default, each image counts once."""
        if weights is None:
            weights = np.ones(self.pairs.image_count, np.int64)
        return Scores({name: self.ratios_of(name).of_set(weights) for name in wanted}, {})

    def ratios_of(self, name: str) -> ImageRatios:
        """One metric's ratios."""
        if name not in self._ratios:
            if name in MATCH_METRICS:
                self._ratios.update(self.match_ratios(self.matches))
            else:
                compute = {"accuracy_50_95": self._accuracies, "AJI": self._aji, "SEG": self._seg}
                self._ratios[name] = compute[name]()
        return self._ratios[name]

    def match_ratios(self, matches: Rows) -> dict[str, ImageRatios]:
        """The metrics that follow from one threshold's true positives."""
        pairs, objects = self.pairs, self._object_counts  # which are 2 TP + FP + FN
        true_positives = pairs.image_sums(matches)
        total_iou = pairs.image_sums(matches, pairs.iou)
        fractions = {
            "PQ": (total_iou, objects / 2),
            "SQ": (total_iou, true_positives),
            "RQ": (true_positives, objects / 2),
            "precision": (true_positives, pairs.predicted_counts.astype(np.float64)),
            "recall": (true_positives, pairs.true_counts.astype(np.float64)),
            "accuracy": (true_positives, objects - true_positives),
        }
        return {name: ImageRatios(*each, self._is_pooled) for name, each in fractions.items()}

    def _accuracies(self) -> ImageRatios:
        pairs = self.pairs
        matches = self.matches if self._protocol.iou == 0.5 else pairs.matches(0.5)
        images, iou = pairs.images[matches], pairs.iou[matches]
        # A pair above 0.5 has no rival, so it is also the match at every threshold that it reaches.
        true_positives = np.array(
            [np.bincount(images, iou >= each, pairs.image_count) for each in THRESHOLDS],
            np.float64,
        )
        return ImageRatios(true_positives, self._object_counts - true_positives, self._is_pooled)

    def _aji(self) -> ImageRatios:
        pairs = self.pairs
        if self._protocol.aji == "one-to-one":
            chosen = pairs.pairing(0.5)
            unions = pairs.image_areas(pairs.truth) + pairs.image_areas(pairs.predictions)
            unions -= pairs.image_sums(np.arange(len(pairs.shared)), pairs.shared)
        else:
            chosen = pairs.best_pairs()
            is_paired_truth, is_paired_prediction = pairs.objects_in(chosen)
            unions = pairs.image_sums(chosen, pairs.unions)
            unions += pairs.image_areas(pairs.truth, ~is_paired_truth)
            unions += pairs.image_areas(pairs.predictions, ~is_paired_prediction)
        return ImageRatios(pairs.image_sums(chosen, pairs.shared), unions, is_pooled=False)

    def _seg(self) -> ImageRatios:
        pairs = self.pairs
        covering = np.flatnonzero(2 * pairs.shared > pairs.true_areas)
        total_iou = pairs.image_sums(covering, pairs.iou)
        return ImageRatios(total_iou, pairs.true_counts.astype(np.float64), is_pooled=True)
