"""Panoptic quality's resampling, plots and drawings of flaws."""

from collections.abc import Iterator
from functools import cached_property, partial

import numpy as np

from snellen.core.arrays import Array, Rows
from snellen.core.explain.explainer import Explainer, SampleScores, Scorer, samples_with
from snellen.core.explain.plot_data import (
    Drawing,
    Plot,
    Series,
    histogram,
    layer_of,
    picture_panel,
    thinned,
)
from snellen.core.ids import Id
from snellen.core.summary import Metric
from snellen.formats.cityscapes import photograph_names
from snellen.formats.images.maps import picture_of
from snellen.formats.images.pixel_values import ids_of
from snellen.panoptic import studies
from snellen.panoptic.matching import Counts
from snellen.panoptic.measuring import VALUES
from snellen.panoptic.segments import ID_BITS, from_map
from snellen.panoptic.summarising import Qualities
from snellen.panoptic.task import Panoptic

FLAW_ROLES = ("class", "near", "near")  # in the order of ``studies.CAUSES``
LEGEND = {
    "right": "matched",
    "class": "wrong class",
    "near": "poor outline",
    "missed": "missed",
    "false": "invented",
    "ignored": "not counted",
}


class PanopticExplainer(Explainer[Panoptic]):
    """An image is judged by the PQ of all its segments together."""

    @cached_property
    def _qualities(self) -> Qualities:
        return self.task.qualities(self.tally)

    def scorer(self) -> Scorer:
        return partial(self._qualities.scores, list(self.result.metrics))

    def support(self) -> Rows:
        segments = self._qualities.segments
        return samples_with(segments.true_class, segments.objects["sample"], segments.size)

    def aliases(self) -> Iterator[tuple[Id, int]]:
        yield from super().aliases()
        yield from photograph_names(self.tally.ids)

    def samples(self) -> SampleScores:
        segments, (matched, missed, false) = self._qualities.segments, self._qualities.outcome
        images, size = segments.objects["sample"][segments.object[matched]], len(self.tally)
        tp, fp, fn = (
            np.bincount(each, None, size)
            for each in (
                images,
                segments.guesses["sample"][false],
                segments.objects["sample"][missed],
            )
        )
        quality = Counts(
            tp, fp, fn, np.bincount(images, segments.iou[matched], size).astype(float)
        ).qualities(self.task.protocol.alpha)
        return SampleScores(
            Metric("PQ", "their own PQ"), {"TP": tp, "FP": fp, "FN": fn, "PQ": quality["PQ"]}
        )

    def plots(self) -> list[Plot]:
        curves, flaws = self.result.curves, self.result.tables["flaws"]
        sweep = [
            Series(name, curves["threshold"], curves[f"{name}_by_threshold"])
            for name in ("PQ", "SQ", "RQ")
        ]
        causes = [row["cause"].rpartition(": ")[2] for row in flaws]
        return [
            Plot("lines", "Quality against the IoU threshold", "IoU threshold", "quality", sweep),
            histogram("IoU of the matches", "IoU", "segments", curves["matched_iou"]),
            Plot(
                "bars",
                "Flaws",
                "false and missed segments",
                "",
                [Series("", causes, [row["FN"] + row["FP"] for row in flaws])],
            ),
        ]

    def drawing(self, sample: int) -> Drawing:
        table, rows, panels = self.tally.tables[VALUES], self.rows_of(VALUES, sample), []
        for is_truth, side in ((True, "truth"), (False, "prediction")):
            own = rows[table["is_truth"][rows] == is_truth]
            values, pixels = table["value"][own], self._pixels(sample, side)
            if self.tally.tables["images"]["is_coloured"][sample]:
                values, pixels = values & ID_BITS, pixels & ID_BITS
            roles = np.array(
                [
                    "ignored",
                    *self._roles[not is_truth][
                        self.rows_of("objects" if is_truth else "guesses", sample)
                    ],
                    "ignored",
                ]
            )
            order = np.argsort(values)
            numbers = table["segment"][own][
                order[values.searchsorted(pixels, sorter=order).clip(max=len(order) - 1)]
            ]
            layer = layer_of(numbers.shape, *((role, (roles == role)[numbers]) for role in LEGEND))
            layer[(numbers != np.roll(numbers, 1, 0)) | (numbers != np.roll(numbers, 1, 1))] = 255
            panels.append(picture_panel(side, layer))
        return Drawing(panels, LEGEND)

    @cached_property
    def _roles(self) -> list[Array]:
        """Of each true segment, and of each predicted one."""
        segments, outcome = self._qualities.segments, self._qualities.outcome
        causes, roles = studies.causes_of(segments, outcome, self.task.protocol.iou), []
        for cause, rows, last in zip(
            causes, (segments.object, segments.guess), ("missed", "false"), strict=True
        ):
            roles.append(np.array([*FLAW_ROLES, last, "ignored"])[cause])
            roles[-1][rows[outcome.matched]] = "right"
        return roles

    def _pixels(self, sample: int, side: str) -> Array:
        path = self.source(sample, side)
        if self.tally.tables["images"]["is_coloured"][sample]:
            return thinned(picture_of(path, side, ids_of).values).astype(np.int64)
        return thinned(from_map(picture_of(path, side), None, None, 0, False).picture.values)
