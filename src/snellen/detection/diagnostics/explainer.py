"""Detection's resampling, errors, thresholds, plots and drawings."""

from collections.abc import Iterator
from functools import cached_property
from itertools import pairwise

import numpy as np

from snellen.core.arrays import Array, Flags, Rows
from snellen.core.explain.calibration import Calibration
from snellen.core.explain.explainer import (
    Explainer,
    SampleScores,
    Scorer,
    reliability_plot,
    samples_with,
)
from snellen.core.explain.plot_data import (
    COLOURS,
    Drawing,
    Outline,
    Panel,
    Plot,
    Series,
    confusion_plot,
)
from snellen.core.explain.threshold_curves import Decisions
from snellen.core.ids import Id
from snellen.core.kernels.grouping_kernel import group
from snellen.core.summary import Metric, Sheet, confusions_sheet, rows_of
from snellen.detection.diagnostics.resampling import Resampler
from snellen.detection.diagnostics.tide import KINDS, Errors
from snellen.detection.inputs.file_names import file_names_in
from snellen.detection.shape_tables import shapes_in
from snellen.detection.summarising import class_rows, outcomes_of
from snellen.detection.task import Detection
from snellen.formats.folders import image_stem
from snellen.matching.conversion import NOMINAL_SIDE
from snellen.matching.shapes import MaskShapes, PoseShapes

MISTAKES = Metric("errors", "false and missed at the best F1").as_error()
MOST_DRAWN = 60  # shapes of each side


class DetectionExplainer(Explainer[Detection]):
    """What needs a cut on the scores uses the one with the best F1."""

    @cached_property
    def errors(self) -> Errors:
        return Errors(self.tally, self.task.protocol, self.task.workers)

    @cached_property
    def _classes(self) -> tuple[list[str], list[bool]]:
        return class_rows(self.tally, self.task.protocol, self.task.chosen(self.tally.classes))

    @cached_property
    def _cut(self) -> float:
        return Decisions.pooled(list(self.decisions().values())).best()

    @cached_property
    def _confusion(self) -> tuple[Rows, Rows, Flags]:
        return self.errors.confusion(self._cut)

    def scorer(self) -> Scorer:
        return Resampler(self.tally, self.task.protocol, self.task.averages(), self._classes[1])

    def support(self) -> Rows:
        errors = self.errors
        images = errors.objects["sample"][errors.counted]
        return samples_with(errors.true_labels[errors.counted], images, errors.classes)[
            self._classes[1]
        ]

    def decisions(self) -> dict[str, Decisions]:
        errors, scores = self.errors, self.errors.predictions["score"]
        positives = np.bincount(errors.true_labels[errors.counted], None, errors.classes).tolist()
        grouped = (
            group(errors.labels, errors.classes, np.flatnonzero(side))
            for side in (errors.true, errors.false)
        )
        hits, false = (
            [scores[rows[start:stop]] for start, stop in pairwise(offsets)]
            for rows, offsets in grouped
        )
        every = zip(*self._classes, hits, false, positives, strict=True)
        return {title: Decisions.of(*own) for title, is_shown, *own in every if is_shown}  # type: ignore[arg-type]

    def samples(self) -> SampleScores:
        errors, taken = self.errors, self.errors.predictions["score"] >= self._cut
        tp, fp = (
            np.bincount(errors.predictions["sample"][side & taken], None, len(self.tally))
            for side in (errors.true, errors.false)
        )
        fn = np.bincount(errors.objects["sample"][errors.counted], None, len(self.tally)) - tp
        return SampleScores(MISTAKES, {"TP": tp, "FP": fp, "FN": fn, "errors": fp + fn})

    def aliases(self) -> Iterator[tuple[Id, int]]:
        yield from super().aliases()
        for key, name in file_names_in(self.tally).items():
            if key in self.tally.positions:
                yield image_stem(name), self.tally.positions[key]

    def breakdown(self) -> Sheet:
        """TIDE's table."""
        found = self.errors.breakdown(self.task.protocol.recalls, self._classes[1])
        title = (
            f"errors at IoU {self.errors.iou:.3g}, and what AP ({found.average:.4f}) would gain"
            " without each"
        )
        return Sheet(
            title,
            rows_of({"error": list(KINDS), "count": found.counts, "AP cost": found.costs}),
            len(KINDS),
        )

    def sheets(self) -> dict[str, Sheet]:
        return self._sheets

    @cached_property
    def _sheets(self) -> dict[str, Sheet]:
        errors, (true, predicted, _) = self.errors, self._confusion
        confusion = confusions_sheet([*self._classes[0], "(background)"], true, predicted, "count")
        sheets = {
            "errors": self.breakdown(),
            "confusion": confusion._replace(
                title=f"largest confusions, at scores from {self._cut:.3g}"
            ),
        }
        judged = errors.true | errors.false
        if calibration := Calibration.of(errors.predictions["score"][judged], errors.true[judged]):
            title = f"calibration of the scores (ECE {calibration.error():.4f})"
            sheets["calibration"] = calibration.sheet()._replace(title=title, printed=15)
        return sheets

    def plots(self) -> list[Plot]:
        sheets, (true, predicted, _) = self._sheets, self._confusion
        costs = Series("", KINDS, [row["AP cost"] for row in sheets["errors"].rows])
        return [
            self._precision_plot(),
            Plot(
                "bars",
                f"What each error costs at IoU {self.errors.iou:.3g}",
                "AP gained without it",
                "",
                [costs],
            ),
            confusion_plot([*self._classes[0], "background"], true, predicted, np.ones(len(true))),
            *(
                [reliability_plot(sheets["calibration"], "precision")]
                if "calibration" in sheets
                else []
            ),
        ]

    def knows_size(self, sample: int) -> bool:
        images = self.tally.tables["images"]
        has_masks = self.task.protocol.shape == "mask"
        return (
            has_masks or not images["in_pixels"][sample] or not np.isnan(images["size"][sample, 0])
        )

    def drawing(self, sample: int) -> Drawing:
        errors, titles = self.errors, [*self.tally.classes.values()]
        true, own = (self.rows_of(side, sample) for side in ("objects", "predictions"))
        own = own[
            (errors.predictions["score"][own] >= self._cut) & (errors.true | errors.false)[own]
        ]
        own = own[np.argsort(-errors.predictions["score"][own], kind="stable")]
        roles = (
            np.where(
                errors.counted[true],
                np.where(self._confusion[2][true], "right", "missed"),
                "ignored",
            ),
            np.where(errors.true[own], "right", "false"),
        )
        boxes = np.concatenate([errors.objects["box"][true], errors.predictions["box"][own]])
        size = self.tally.tables["images"]["size"][sample]
        size = np.where(
            np.isnan(size), 1.05 * (boxes[:, :2] + boxes[:, 2:]).max(axis=0, initial=1), size
        )
        if not self.tally.tables["images"]["in_pixels"][sample]:
            size = np.full(2, NOMINAL_SIDE)
        panels = []
        for title, side, rows, role in zip(
            ("truth", "prediction"), ("objects", "predictions"), (true, own), roles, strict=True
        ):
            rows = rows[:MOST_DRAWN]
            table = self.tally.tables[side]
            shapes = shapes_in(self.tally, side, self.task.protocol.shape_rules).take(rows)
            labels = [titles[label] for label in table["class"][rows]]
            if "score" in table:
                labels = [
                    f"{label} {score:.2f}"
                    for label, score in zip(labels, table["score"][rows], strict=True)
                ]
            layer = None
            if isinstance(shapes, MaskShapes) and len(shapes):
                runs = shapes.masks.runs()
                layer = _mask_layer(runs.edges, runs.offsets, runs.sizes[0], role)
                size = runs.sizes[0, ::-1]
            outlines = list(map(Outline, role, labels, shapes.outlines()))
            if isinstance(shapes, PoseShapes):
                for pose, pose_role in zip(shapes.points, role, strict=False):
                    outlines.append(
                        Outline(pose_role, "", pose[pose[:, 2] > 0, :2], is_closed=False)
                    )
            panels.append((title, layer, outlines))
        legend = {
            "right": "found",
            "missed": "missed",
            "false": f"false, from a score of {self._cut:.2f}",
            "ignored": "not counted",
        }
        return Drawing([Panel(title, (size[0], size[1]), *rest) for title, *rest in panels], legend)  # type: ignore[arg-type]

    def _precision_plot(self) -> Plot:
        protocol, outcomes = self.task.protocol, outcomes_of(self.tally, self.task.protocol)
        thresholds, caps = protocol.iou_thresholds, protocol.caps[-1:]
        chosen = sorted({0, len(thresholds) // 2, max(len(thresholds) - 2, 0)})
        wanted = np.isin(np.arange(outcomes.lanes.count), chosen)
        traces = outcomes.trace(
            caps,
            protocol.recalls,
            self.task.workers,
            wanted=wanted,
            curves_at=caps,
            with_cutoffs=False,
        )
        curves = traces.precision[self._classes[1] & (outcomes.objects[:, 0] > 0), 0, 0]
        series = [
            Series(f"IoU {thresholds[at]:.3g}", protocol.recalls, curves[:, at].mean(axis=0))
            for at in chosen
            if len(curves)
        ]
        return Plot("lines", "Mean precision against recall", "recall", "precision", series)


def _mask_layer(edges: Rows, offsets: Rows, size: Array, roles: Array) -> Array:
    """A pixel is in a mask if an odd number of its edges come no later."""
    step = max(int(size.max()) // 480, 1)
    places = np.arange(0, size[0], step)[:, None] + np.arange(0, size[1], step) * np.int64(size[0])
    layer = np.zeros((*places.shape, 4), np.uint8)
    for start, stop, role in reversed(list(zip(offsets, offsets[1:], roles, strict=False))):
        layer[edges[start:stop].searchsorted(places, "right") % 2 == 1] = (*COLOURS[role], 120)
    return layer
