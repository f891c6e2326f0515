"""Semantic segmentation's resampling, plots and drawings."""

from collections.abc import Iterator
from functools import cached_property, partial

import numpy as np

from snellen.core.arrays import Flags, Rows
from snellen.core.explain.drawing import DEFAULT_VIEW, Drawing, View
from snellen.core.explain.explainer import (
    Explainer,
    SampleScores,
    Scorer,
    pixel_mistakes,
    samples_with,
)
from snellen.core.explain.matches import (
    NONE,
    ConfusionCases,
    MatchSide,
    MatchTable,
    cases_of_pairs,
    labelled_pairs,
)
from snellen.core.explain.plot_data import Plot, confusion_plot
from snellen.core.ids import Id
from snellen.core.summary import Metric, class_titles, ratios
from snellen.formats.cityscapes import photograph_names
from snellen.formats.label_maps.within import WITHIN
from snellen.semantic import cityscapes
from snellen.semantic.drawings import drawing_of
from snellen.semantic.settling import as_labelled
from snellen.semantic.summarising import ClassCounts
from snellen.semantic.task import Semantic


class SemanticExplainer(Explainer[Semantic]):
    """An image is judged by its own mean IoU."""

    drawn_table = "cells"

    @cached_property
    def _counts(self) -> ClassCounts:
        return ClassCounts(self.tally, self.task.protocol, self.task.labels.void)

    @cached_property
    def _matches(self) -> MatchTable:
        true, predicted, pixels, size = self._counts.confusion
        images = self._counts.images
        return labelled_pairs(
            class_titles(self._counts.names),
            MatchSide(images, true, pixels),
            MatchSide(images, np.where(predicted == size, NONE, predicted), pixels),
        )

    def matches(self) -> MatchTable:
        """A row for each image's pixels of one true and one predicted class."""
        return self._matches

    def confusion_cases(self, threshold: float | None = None) -> ConfusionCases:
        return cases_of_pairs(self._matches)

    def scorer(self) -> Scorer:
        return partial(self._counts.scores, list(self.result.metrics))

    def support(self) -> Rows:
        return samples_with(
            self._counts.confusion.truth, self._counts.images, len(self._counts.classes)
        )

    def aliases(self) -> Iterator[tuple[Id, int]]:
        yield from super().aliases()
        yield from photograph_names(self.tally.ids)

    def samples(self) -> SampleScores:
        true, predicted, pixels, _ = self._counts.confusion
        right, every = (
            np.bincount(self._counts.images, each, len(self.tally))
            for each in (pixels * (true == predicted), pixels)
        )
        columns = {"mIoU": self._counts.per_image, "pixel_accuracy": ratios(right, every)}
        return SampleScores(Metric("mIoU", "their own mean IoU"), columns)

    def class_samples(self, title: str) -> SampleScores:
        true, predicted, pixels, _ = self._counts.confusion
        position = class_titles(self._counts.names).index(title)

        def pixels_of(cells: Flags) -> Rows:
            sums = np.bincount(self._counts.images[cells], pixels[cells], len(self.tally))
            return sums.astype(np.int64)

        is_true, is_predicted = true == position, predicted == position
        return pixel_mistakes(
            pixels_of(is_true & is_predicted), pixels_of(is_true), pixels_of(is_predicted)
        )

    def plots(self) -> list[Plot]:
        return [
            confusion_plot(
                [*class_titles(self._counts.names), "no class"],
                *self._counts.confusion[:3],
                "pixels",
            )
        ]

    def drawing(self, sample: int, view: View = DEFAULT_VIEW) -> Drawing:
        sides = self.source(sample, "truth"), self.source(sample, "prediction")
        within = self.source(sample, WITHIN) if self.task.protocol.within_mask else None
        maps = self.task.maps(sides, within)
        image = self.tally.select(np.array([sample]))
        true, predicted = (
            as_labelled(image, 0, is_truth, view.thinned(side.values).astype(np.int64))
            for is_truth, side in zip((True, False), maps, strict=True)
        )
        if self.task.reading.prediction_ids == "train":
            predicted = cityscapes.from_train_ids(predicted)
        return drawing_of(true, predicted, maps[0].values.shape, self._counts.names, view)
