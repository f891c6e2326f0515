"""Classification's resampling, thresholds and plots."""

from collections.abc import Iterator
from dataclasses import replace
from functools import cached_property

import numpy as np

from snellen.classification.diagnostics.matches import match_table
from snellen.classification.diagnostics.suspect_labels import suspect_labels
from snellen.classification.outcomes import IS_BINARY, ClassOutcomes
from snellen.classification.ranking import weighted_steps
from snellen.classification.task import Classification
from snellen.core.arrays import Array, Rows
from snellen.core.errors import InputError, listed
from snellen.core.explain.drawing import DEFAULT_VIEW, Drawing, View
from snellen.core.explain.explainer import Explainer, SampleScores, Scorer, reliability_plot
from snellen.core.explain.matches import ConfusionCases, MatchTable, cases_of_pairs
from snellen.core.explain.plot_data import Plot, Series, confusion_plot
from snellen.core.explain.suspect_labels import SuspectLabels, suspects_sheet
from snellen.core.explain.threshold_curves import Decisions
from snellen.core.options import option_flag
from snellen.core.result import Result
from snellen.core.summary import Metric, Sheet
from snellen.core.tally import Tally

MOST_CURVES = 5
GUESSING = "The dashed line is what guessing gives."


class ClassificationExplainer(Explainer[Classification]):
    """A sample is judged by how sure the model was of a wrong answer."""

    has_class_ids = False

    @cached_property
    def _outcomes(self) -> ClassOutcomes:
        return ClassOutcomes(self.tally, self.task.protocol)

    @property
    def class_metric(self) -> str | None:
        return "F1" if "F1" in self.result.metrics else super().class_metric

    @property
    def averages_classes(self) -> bool:
        # A format 1 run averaged over the classes if a stray label was predicted.
        return not self._outcomes.is_binary or len(self.result.per_class) > 2

    def part(self, samples: Rows) -> Tally:
        part = self.tally.select(samples)
        return replace(part, facts=part.facts | {IS_BINARY: self._outcomes.is_binary})

    def unlike_classes(self, other: Result, name: str, other_name: str) -> Iterator[str]:
        assert isinstance(other.explainer, ClassificationExplainer)
        if self.averages_classes != other.explainer.averages_classes:
            binary = other_name if self.averages_classes else name
            yield (
                f"classes: only {binary} is binary. Name the positive label with"
                f" {option_flag('positive', 'LABEL')}."
            )
            return
        digests = other.explainer._class_digests()
        moved = [
            title
            for title, digest in self._class_digests().items()
            if digests.get(title, digest) != digest
        ]
        if moved:
            yield f"classes: {listed(moved, 4)} names other samples in each"

    def _class_digests(self) -> dict[str, int]:
        """Of each class's truth. They show when two runs name an index differently."""
        outcomes, digests = self._outcomes, self.tally.digests
        sums = np.zeros(outcomes.size, np.uint64)
        if outcomes.true is None:
            sums += digests @ outcomes.rows["true"]
        else:
            np.add.at(sums, outcomes.true, digests)
        return dict(zip(outcomes.titles, sums.tolist(), strict=True))

    @cached_property
    def _matches(self) -> MatchTable | None:
        return match_table(self._outcomes)

    def matches(self) -> MatchTable | None:
        return self._matches

    def confusion_cases(self, threshold: float | None = None) -> ConfusionCases | None:
        has_one_label = self._outcomes.true is not None
        return cases_of_pairs(self._matches) if self._matches and has_one_label else None

    def suspect_labels(self) -> SuspectLabels | None:
        if self._matches is None:
            return None
        return suspect_labels(self._outcomes, self._matches, self.tally.ranks())

    def sheets(self) -> dict[str, Sheet]:
        suspects = self.suspect_labels()
        if suspects is None:
            return {}
        return {"suspect_labels": suspects_sheet(suspects, self.tally.ids, self._outcomes.titles)}

    def scorer(self) -> Scorer:
        outcomes, wanted = self._outcomes, list(self.result.metrics)
        columns = outcomes.ranked_columns(wanted)
        steps = weighted_steps(columns, self.task.workers) if columns else lambda _: None
        return lambda weights: outcomes.scores(wanted, weights, steps(weights))

    def support(self) -> Rows:
        return self._outcomes.margins(None)[0]

    def samples(self) -> SampleScores:
        outcomes, rows = self._outcomes, self._outcomes.rows
        if outcomes.true is None:
            missed = (rows["true"] & ~rows["marked"]).sum(axis=1)
            false = (rows["marked"] & ~rows["true"]).sum(axis=1)
            return SampleScores(
                Metric("errors", "wrong labels").as_error(),
                {"FP": false, "FN": missed, "errors": missed + false},
            )
        titles = np.array(outcomes.titles, object)
        columns: dict[str, Array] = {"truth": titles[outcomes.true]}
        if outcomes.predicted is None:
            return SampleScores(
                Metric("rank", "the truth's rank").as_error(1), columns | {"rank": rows["rank"] + 1}
            )
        columns["predicted"] = titles[outcomes.predicted]
        is_wrong = ~outcomes.is_right
        if outcomes.kind == "labels":
            return SampleScores(
                Metric("wrong", "being wrong").as_error(0, 1),
                columns | {"wrong": is_wrong.astype(int)},
            )
        if outcomes.kind == "binary":
            scores = rows["scores"]
            margin = abs(scores - self.task.protocol.threshold)
        else:
            scores = rows["confidence"]
            margin = scores - min(scores.min(), 0)
        columns |= {"score": scores, "error": np.where(is_wrong, np.maximum(margin, 1e-300), 0)}
        return SampleScores(Metric("error", "how sure a wrong answer was").as_error(), columns)

    def decisions(self) -> dict[str, Decisions]:
        columns = self._outcomes.columns
        if columns is None:
            raise InputError(
                "This run has no scores to put a threshold on.",
                "Give scores, and keep AUROC or AP among the metrics.",
            )
        found = columns.map(
            lambda scores, rows: (_decisions_of(scores, rows),),
            self.task.workers,
        )
        return dict(
            zip(self._outcomes.titles[self._outcomes.first_ranked :], found[0], strict=True)
        )

    def plots(self) -> list[Plot]:
        outcomes = self._outcomes
        plots = self._curve_plots()
        if outcomes.true is not None and outcomes.predicted is not None:
            plots.append(
                confusion_plot(
                    outcomes.titles,
                    outcomes.true,
                    outcomes.predicted,
                    np.ones(outcomes.count),
                    "samples",
                )
            )
        if "calibration" in self.result.sheets:
            plots.append(
                reliability_plot(
                    self.result.sheets["calibration"],
                    "share of positives" if outcomes.is_binary else "accuracy",
                )
            )
        return plots

    def _curve_plots(self) -> list[Plot]:
        """Precision against recall, and ROC, of the weakest classes."""
        outcomes, columns = self._outcomes, self._outcomes.columns
        if columns is None:
            return []
        titles = outcomes.titles[outcomes.first_ranked :]
        rows = [self.result.per_class[title] for title in titles]
        areas = np.array([row.get("AP", row.get("AUROC")) for row in rows], float)
        precision, roc = [], []
        for weak_class in np.argsort(areas, kind="stable")[:MOST_CURVES].tolist():
            scores, positives = columns.scores[:, weak_class], columns.positives[weak_class]
            if 0 < len(positives) < len(scores):
                decisions = _decisions_of(scores, positives)
                precision.append(_precision_curve(titles[weak_class], decisions))
                roc.append(_roc_curve(titles[weak_class], decisions))
        which = ": the weakest classes" if self._outcomes.size > MOST_CURVES else ""
        return [
            Plot("lines", f"Precision against recall{which}", "recall", "precision", precision),
            Plot(
                "lines",
                f"ROC{which}",
                "false positive rate",
                "recall",
                roc,
                has_diagonal=True,
                note=GUESSING,
            ),
        ]

    def drawing(self, sample: int, view: View = DEFAULT_VIEW) -> Drawing:
        outcomes = self._outcomes
        if outcomes.true is not None:
            return Drawing()  # its row says it all
        true, marked = outcomes.rows["true"][sample], outcomes.rows["marked"][sample]
        is_wrong = (true != marked).tolist()

        def labels(flags: Array) -> list[tuple[str, bool]]:
            return [(f"{outcomes.titles[at]} ", is_wrong[at]) for at in np.flatnonzero(flags)]

        return Drawing(lines=[("truth", labels(true)), ("predicted", labels(marked))])


def _decisions_of(scores: Array, positives: Rows) -> Decisions:
    return Decisions.of(scores[positives], np.delete(scores, positives), len(positives))


def _precision_curve(title: str, decisions: Decisions) -> Series:
    at_hits = decisions.at(decisions.candidates()[1:])
    return Series(title, at_hits["recall"], at_hits["precision"])


def _roc_curve(title: str, decisions: Decisions) -> Series:
    """It has a corner at each hit's score, and one just above."""
    hits = decisions.candidates()[1:]
    counts = decisions.at(np.column_stack([np.nextafter(hits, np.inf), hits]).ravel())
    false_rate = counts["FP"] / len(decisions.false)
    return Series(title, np.r_[0, false_rate, 1], np.r_[0, counts["recall"], 1])
