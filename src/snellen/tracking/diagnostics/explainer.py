"""Resampling, tables, plots and drawings of a tracker's errors."""

from functools import cached_property

import numpy as np

from snellen.core.arrays import Rows
from snellen.core.errors import InputError, choices_hint, quote_for_message
from snellen.core.explain.drawing import DEFAULT_VIEW, Drawing, View
from snellen.core.explain.explainer import Explainer, SampleScores, Scorer
from snellen.core.explain.matches import MatchTable
from snellen.core.explain.plot_data import Plot, Series
from snellen.core.summary import Sheet, class_titles, rows_of
from snellen.core.tally import SOURCES
from snellen.tracking.diagnostics.drawings import LEGEND, FrameDrawer, Switch
from snellen.tracking.diagnostics.matches import (
    MatchedSequence,
    joined_boxes,
    match_again,
    match_table,
)
from snellen.tracking.diagnostics.timelines import KINDS, Timelines
from snellen.tracking.measuring import CLEAR, HOTA, SPANS
from snellen.tracking.metrics import TrackingScores
from snellen.tracking.screening import Screening
from snellen.tracking.sources import read_again
from snellen.tracking.summarising import sequence_columns
from snellen.tracking.task import Tracking

MOTA_ERRORS = {"FN": "missed boxes", "FP": "false positives", "IDSW": "identity switches"}


class TrackingExplainer(Explainer[Tracking]):
    """A sequence is judged by its own value of the first metric."""

    @cached_property
    def _matched(self) -> dict[int, MatchedSequence]:
        """The sequences that have been matched again. A viewer asks for many of their frames."""
        return {}

    @cached_property
    def _scores(self) -> TrackingScores:
        return TrackingScores(self.tally, self.result.metrics)

    @cached_property
    def _timelines(self) -> Timelines | None:
        """None if no metric of CLEAR was asked for."""
        has_spans = SPANS in self.tally.tables
        return Timelines(self.tally, bool(self.result.per_class)) if has_spans else None

    def scorer(self) -> Scorer:
        return self._scores.scores

    def support(self) -> Rows:
        return self._scores.support()[: len(self.result.per_class)]

    def samples(self) -> SampleScores:
        key = next(iter(self.result.descriptions.values()))
        return SampleScores(key, sequence_columns(self._scores))

    def sheets(self) -> dict[str, Sheet]:
        sheets = {}
        if HOTA in self.tally.tables:
            sheets["costs"] = self._costs()
        if self._timelines is not None:
            sheets["switches"] = self._timelines.switches_sheet()
            sheets["tracks"] = self._timelines.tracks_sheet()
        return sheets

    def plots(self) -> list[Plot]:
        plots = []
        curves = self.result.curves
        if curves:
            lines = [
                Series(name, curves["threshold"], curves[f"{name}_by_threshold"])
                for name in ("HOTA", "DetA", "AssA", "LocA")
            ]
            title = "HOTA against the IoU threshold"
            plots.append(Plot("lines", title, "IoU threshold", "score", lines))
        if CLEAR in self.tally.tables and self._timelines is not None:
            counts = TrackingScores(self.tally, MOTA_ERRORS).scores().metrics
            errors = Series("", list(MOTA_ERRORS.values()), list(counts.values()))
            plots.append(Plot("bars", "The errors that MOTA counts", "errors", "", [errors]))
            kinds = np.bincount(self._timelines.kinds(), minlength=len(KINDS))
            if kinds.any():
                bars = [Series("", list(KINDS), kinds)]
                plots.append(Plot("bars", "What tracks switch to", "switches", "", bars))
        return plots

    def matches(self) -> MatchTable:
        return self._matches

    @cached_property
    def _matches(self) -> MatchTable:
        sequences = self.task.workers.map(self._match_again, range(len(self.tally)))
        return match_table(
            joined_boxes([each.boxes for each in sequences]), class_titles(self.tally.classes)
        )

    def drawing(self, sample: int, view: View = DEFAULT_VIEW) -> Drawing:
        """The timelines need no files, so they are drawn even if the frames cannot be."""
        only_class = self._class_position(view.only_class)
        timelines = [] if self._timelines is None else [self._timelines.plot(sample, only_class)]
        plots = [plot for plot in timelines if plot.series]
        try:
            boxes = self._match_again(sample)
        except InputError as error:
            if not plots:
                raise
            return Drawing(lines=[("No frames are drawn", [(str(error), False)])], plots=plots)
        sources = self.tally.tables[SOURCES]
        drawer = FrameDrawer(
            str(self.tally.ids[sample]),
            boxes,
            (int(sources["width"][sample]), int(sources["height"][sample])),
            list(self.result.per_class),
            only_class,
        )
        if not len(drawer.frames):
            return Drawing()
        frame, earlier_frame = view.position, view.earlier_frame
        switch = self._costliest_switch(sample, only_class, frame)
        if frame is None:
            frame = drawer.worst_frame() if switch is None else switch.frame
        if switch is not None and earlier_frame is None:
            earlier_frame = switch.last_frame  # however long ago that was
        position = drawer.position(frame, earlier_frame)
        return Drawing(drawer.panels(position, switch), LEGEND, position=position, plots=plots)

    def _match_again(self, sample: int) -> MatchedSequence:
        if sample not in self._matched:
            truth, predictions = (
                read_again(self.tally, sample, request, self.source_file)
                for request in self.task.requests
            )
            classes = Screening(truth, predictions, self.task.protocol).each_class()
            self._matched[sample] = match_again(sample, classes)
        return self._matched[sample]

    def _class_position(self, title: str | None) -> int | None:
        titles = class_titles(self.tally.classes)
        if title is not None and title not in titles:
            cause = f"This run has no class {quote_for_message(title)}."
            raise InputError(cause, choices_hint(title, titles))
        return None if title is None else titles.index(title)

    def _costliest_switch(
        self, sample: int, only_class: int | None, frame: int | None = None
    ) -> Switch | None:
        timelines = self._timelines
        at = None if timelines is None else timelines.costliest_switch(sample, only_class, frame)
        if timelines is None or at is None:
            return None
        spans, before, after = timelines.spans, timelines.before[at], timelines.after[at]
        return Switch(
            label=int(spans["class"][after]),
            true_id=int(spans["true id"][after]),
            old_id=int(spans["predicted id"][before]),
            new_id=int(spans["predicted id"][after]),
            last_frame=int(spans["last"][before]),
            frame=int(spans["first"][after]),
        )

    def _costs(self) -> Sheet:
        actual, *ideals = self._scores.ideals()
        columns = {
            "if perfect": ["association", "detection"],
            "HOTA": ideals,
            "gain": [ideal - actual for ideal in ideals],
        }
        return Sheet("what costs more", rows_of(columns), len(ideals))
