"""Detection's resampling, errors, thresholds, plots and drawings."""

from collections.abc import Iterator
from functools import cached_property
from itertools import compress

import numpy as np

from snellen.core.arrays import Array, Rows
from snellen.core.errors import InputError, listed
from snellen.core.explain.calibration import Calibration
from snellen.core.explain.drawing import DEFAULT_VIEW, Drawing, View
from snellen.core.explain.explainer import (
    Explainer,
    SampleScores,
    Scorer,
    SubsetsScorer,
    reliability_plot,
    samples_with,
)
from snellen.core.explain.matches import ConfusionCases, MatchTable
from snellen.core.explain.plot_data import Plot, Series, confusion_plot
from snellen.core.explain.suspect_labels import SuspectLabels, suspects_sheet
from snellen.core.explain.threshold_curves import Decisions, shortened
from snellen.core.ids import Id
from snellen.core.kernels.grouping_kernel import counts_of
from snellen.core.options import option_flag
from snellen.core.summary import Metric, Sheet, confusions_sheet, rows_of
from snellen.detection.diagnostics.drawings import drawing_of
from snellen.detection.diagnostics.matches import box_scales, confusion_cases, match_table
from snellen.detection.diagnostics.resampling import Resampler, SubsetScorer
from snellen.detection.diagnostics.suspect_labels import suspect_labels
from snellen.detection.diagnostics.tide import KINDS, MEANINGS, Confusions, DetectionErrors
from snellen.detection.inputs.file_names import file_names_in
from snellen.detection.other_classes import with_every_class
from snellen.detection.summarising import ClassRows, class_rows, outcomes_of
from snellen.detection.task import Detection
from snellen.formats.folders import image_stem
from snellen.matching.precision_recall.subsets import SUBSETS

MISTAKES = Metric("errors", "false and missed at the best F1").as_error()
KINDS_NOTE = " ".join(f"{kind.capitalize()}: {meaning}." for kind, meaning in MEANINGS.items())


class DetectionExplainer(Explainer[Detection]):
    """What needs a cut on the scores uses the one with the best F1.

    Errors are diagnosed among all classes, and the cut is that of all classes, even if
    ``only_classes`` shows just a few. So asking about one class does not change its diagnosis.
    """

    subsets_at_once = SUBSETS

    @cached_property
    def errors(self) -> DetectionErrors:
        """The outcome at the main threshold. Any rows beyond the tally's are of other classes."""
        return DetectionErrors(with_every_class(self.tally), self.task.protocol, self.task.workers)

    @cached_property
    def _classes(self) -> ClassRows:
        return class_rows(self.tally, self.task.protocol, self.task.chosen(self.tally.classes))

    @cached_property
    def _cut(self) -> float:
        errors, scores = self.errors, self.errors.predictions["score"]
        return Decisions.of(scores[errors.true], scores[errors.false], errors.counted.sum()).best()

    @cached_property
    def _printed_cut(self) -> float:
        """The same cut, with only as many decimals as it needs to be printed."""
        scores = np.sort(self.errors.predictions["score"])
        return float(shortened(np.array([self._cut]), scores)[0])

    @cached_property
    def _confusions(self) -> Confusions:
        return self.errors.confusion(self._cut)

    @cached_property
    def _shown_confusions(self) -> tuple[Array, Array]:
        """The true and the predicted class of each outcome in which a shown class takes part."""
        true, predicted = self._confusions.true, self._confusions.predicted
        is_shown = np.append(self._classes.shown, False)
        kept = is_shown[true] | is_shown[predicted]
        return true[kept], predicted[kept]

    @cached_property
    def _matches(self) -> MatchTable:
        return match_table(self.errors, *self._classes, self._cut)

    def matches(self) -> MatchTable:
        return self._matches

    def confusion_cases(self, threshold: float | None = None) -> ConfusionCases:
        confusions = self._confusions if threshold is None else self.errors.confusion(threshold)
        return confusion_cases(self._matches, confusions)

    @cached_property
    def _suspects(self) -> SuspectLabels:
        return suspect_labels(self.errors, self._matches, self._classes.shown)

    def suspect_labels(self) -> SuspectLabels:
        return self._suspects

    def scorer(self) -> Scorer:
        return Resampler(self.tally, self.task.protocol, self.task.averages(), self._classes.shown)

    def subsets_scorer(self) -> SubsetsScorer:
        task = self.task
        return SubsetScorer(self.tally, task.protocol, task.averages(), self._classes.shown)

    def support(self) -> Rows:
        errors = self.errors
        labels, images = (
            errors.true_labels[errors.counted],
            errors.objects["sample"][errors.counted],
        )
        return samples_with(labels, images, errors.class_count)[self._classes.shown]

    @property
    def decision_iou(self) -> float:
        protocol = self.task.protocol
        return protocol.iou_thresholds[protocol.main_threshold]

    def decisions(self) -> dict[str, Decisions]:
        return self._shown_decisions(self.errors)

    def decisions_at(self, iou: float) -> dict[str, Decisions]:
        protocol = self.task.protocol
        lanes = np.flatnonzero(np.isclose(protocol.iou_thresholds, iou, rtol=0, atol=1e-9))
        if not len(lanes):
            known = listed((f"{each:g}" for each in protocol.iou_thresholds), 10)
            raise InputError(
                f"The run was not matched at an IoU of {iou:g}. It has {known}.",
                f"Choose one of those, or score again with {option_flag('iou_thresholds', iou)}.",
            )
        errors = DetectionErrors(self.tally, protocol, self.task.workers, int(lanes[0]))
        return self._shown_decisions(errors)

    def _shown_decisions(self, errors: DetectionErrors) -> dict[str, Decisions]:
        titles, shown = self._classes
        return dict(compress(zip(titles, errors.decisions(), strict=True), shown))

    def samples(self) -> SampleScores:
        errors, shown, image_count = self.errors, self._classes.shown, len(self.tally)
        images = errors.predictions["sample"]
        is_taken = (errors.predictions["score"] >= self._cut) & shown[errors.labels]
        tp = counts_of(images[errors.true & is_taken], image_count)
        fp = counts_of(images[errors.false & is_taken], image_count)
        is_wanted = errors.counted & shown[errors.true_labels]
        fn = counts_of(errors.objects["sample"][is_wanted], image_count) - tp
        return SampleScores(MISTAKES, {"TP": tp, "FP": fp, "FN": fn, "errors": fp + fn})

    def aliases(self) -> Iterator[tuple[Id, int]]:
        yield from super().aliases()
        for key, name in file_names_in(self.tally).items():
            if key in self.tally.positions:
                yield image_stem(name), self.tally.positions[key]
                if "/" in name or "\\" in name:  # its folders tell it from others of that stem
                    yield name, self.tally.positions[key]

    def breakdown(self) -> Sheet:
        """TIDE's table."""
        found = self.errors.breakdown(self.task.protocol.recalls, self._classes.shown)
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
        suspects = self._suspects
        boxes = suspects.box / box_scales(self.errors.tally)[suspects.sample, None]
        sheet = suspects_sheet(suspects._replace(box=boxes), self.tally.ids, self._classes.titles)
        return self._sheets | {"suspect_labels": sheet}

    @cached_property
    def _sheets(self) -> dict[str, Sheet]:
        errors = self.errors
        true, predicted = self._shown_confusions
        confusion = confusions_sheet(
            [*self._classes.titles, "(background)"], true, predicted, "count"
        )
        sheets = {
            "errors": self.breakdown(),
            "confusion": confusion._replace(
                title=f"largest confusions, at scores from {self._printed_cut}"
            ),
        }
        judged = (errors.true | errors.false) & self._classes.shown[errors.labels]
        calibration = Calibration.of(errors.predictions["score"][judged], errors.true[judged])
        if calibration:
            title = f"calibration of the scores (ECE {calibration.error():.4f})"
            sheets["calibration"] = calibration.sheet()._replace(title=title, printed=15)
        return sheets

    def plots(self) -> list[Plot]:
        true, predicted = self._shown_confusions
        costs = Series("", KINDS, [row["AP cost"] for row in self._sheets["errors"].rows])
        title = f"What each error costs at IoU {self.errors.iou:.3g}"
        classes = [*self._classes.titles, "background"]
        background = (
            "The column background has the missed objects, and its row the false predictions,"
            f" at IoU {self.errors.iou:.3g} and scores from {self._printed_cut}."
        )
        plots = [
            self._precision_plot(),
            Plot("bars", title, "AP gained without it", "", [costs], note=KINDS_NOTE),
            confusion_plot(classes, true, predicted, np.ones(len(true)), "objects", background),
        ]
        if "calibration" in self._sheets:
            plots.append(reliability_plot(self._sheets["calibration"], "precision"))
        return plots

    def drawing(self, sample: int, view: View = DEFAULT_VIEW) -> Drawing:
        if view.threshold is None:
            view = view._replace(threshold=self._printed_cut)
        image = self.errors.tally.select(np.array([sample]))
        return drawing_of(image, self.task.protocol, self._classes, view)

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
        curves = traces.precision[self._classes.shown & (outcomes.objects[:, 0] > 0), 0, 0]
        series = [
            Series(f"IoU {thresholds[at]:.3g}", protocol.recalls, curves[:, at].mean(axis=0))
            for at in chosen
            if len(curves)
        ]
        return Plot("lines", "Mean precision against recall", "recall", "precision", series)
