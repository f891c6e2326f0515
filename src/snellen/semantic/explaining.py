"""Semantic segmentation's resampling, plots and drawings."""

from functools import cached_property, partial

import numpy as np

from snellen.core.arrays import Rows
from snellen.core.exhibits import (
    Drawing,
    Plot,
    confusion_plot,
    label_layer,
    layer_of,
    picture_panel,
    thinned,
)
from snellen.core.explaining import Explainer, SampleScores, Scorer, samples_with
from snellen.core.summary import Metric, class_titles, ratios
from snellen.formats.pixels import picture_of
from snellen.semantic import cityscapes
from snellen.semantic.maps import label_maps
from snellen.semantic.summarising import Counts
from snellen.semantic.task import Semantic


class SemanticExplainer(Explainer[Semantic]):
    """An image is judged by its own mean IoU."""

    @cached_property
    def _counts(self) -> Counts:
        return Counts(self.tally, self.task.protocol)

    def scorer(self) -> Scorer:
        return partial(self._counts.scores, list(self.result.metrics))

    def support(self) -> Rows:
        return samples_with(
            self._counts.confusion.truth, self._counts.images, len(self._counts.classes)
        )

    def samples(self) -> SampleScores:
        true, predicted, pixels, _ = self._counts.confusion
        right, every = (
            np.bincount(self._counts.images, each, len(self.tally))
            for each in (pixels * (true == predicted), pixels)
        )
        columns = {"mIoU": self._counts.per_image, "pixel_accuracy": ratios(right, every)}
        return SampleScores(Metric("mIoU", "their own mean IoU"), columns)

    def plots(self) -> list[Plot]:
        return [
            confusion_plot(
                [*class_titles(self._counts.names), "no class"], *self._counts.confusion[:3]
            )
        ]

    def drawing(self, sample: int) -> Drawing:
        pictures = [picture_of(self.source(sample, side), side) for side in ("truth", "prediction")]
        true, own = (
            thinned(each.values).astype(np.int64)
            for each in label_maps(pictures[0], pictures[1], False, 0)
        )
        own = cityscapes.from_train_ids(own) if self.task.reading.prediction_ids == "train" else own
        is_scored = np.isin(true, self._counts.classes)
        layers = {
            "truth": label_layer(true) * is_scored[..., None],
            "prediction": label_layer(own),
            "errors": layer_of(
                true.shape, ("false", is_scored & (true != own)), ("ignored", ~is_scored)
            ),
        }
        return Drawing(
            [picture_panel(*each) for each in layers.items()],
            {"false": "wrong class", "ignored": "not scored"},
        )
