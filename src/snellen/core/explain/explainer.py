"""What a task says about a result beyond its numbers. Plain scoring never loads this."""

import os
from collections.abc import Callable, Iterable, Mapping, Sequence
from typing import Any, ClassVar, Generic, NamedTuple, Self, TypeVar

import numpy as np

from snellen.core.arrays import Array, Floats, Rows
from snellen.core.errors import InputError, quote_for_message
from snellen.core.explain.class_mistakes import class_mistakes
from snellen.core.explain.drawing import DEFAULT_VIEW, Drawing, View
from snellen.core.explain.matches import ConfusionCases, MatchTable
from snellen.core.explain.plot_data import Plot, Series
from snellen.core.explain.suspect_labels import SuspectLabels
from snellen.core.explain.threshold_curves import Decisions
from snellen.core.ids import Id
from snellen.core.paths.outputs import stamp_of
from snellen.core.result import Result
from snellen.core.summary import Metric, Scores, Sheet, ratios
from snellen.core.tally import SOURCES, Tally
from snellen.core.task import Task
from snellen.core.task_bases.pictures import PixelTask

T = TypeVar("T", bound=Task[Any, Any, Any])
Scorer = Callable[[Rows], Scores]  # of how many times each sample counts
SubsetsScorer = Callable[[Iterable[Rows]], list[Scores]]  # of several such weights, all 0 or 1


class SampleScores(NamedTuple):
    """Columns with a row for each sample. ``key`` names the one that says how good it is."""

    key: Metric
    columns: dict[str, Array]


class SampleGroups(NamedTuple):
    """Samples that are not independent, and so are resampled together."""

    noun: str  # what a group is, such as "sequence"
    names: Sequence[Id]  # each sample's group, in the tally's order


class Explainer(Generic[T]):
    """The defaults suit any task, slowly. A task's subclass makes them quick, and adds its own."""

    why_no_intervals: ClassVar[str] = ""
    pairs_samples: ClassVar[bool] = True  # whether two runs on one truth have the same samples
    has_class_ids: ClassVar[bool] = True  # otherwise classes are known by name, in any order
    subsets_at_once: ClassVar[int] = 1  # the most that ``subsets_scorer`` takes
    # If a drawing relies on the tally: the table that a sample's arrays must give again.
    drawn_table: ClassVar[str] = ""

    def __init__(self, task: T, result: Result) -> None:
        self.task, self.result, self.tally = task, result, result.tally
        self._arrays: dict[tuple[int, str], object] = {}  # by sample and side

    @property
    def class_metric(self) -> str | None:
        """The metric that classes are judged by."""
        row = next(iter(self.result.per_class.values()), {})
        return next((name for name in self.result.metrics if name in row), None)

    @property
    def averages_classes(self) -> bool:
        """Whether the metrics that classes have are their mean, and not one class's."""
        return True

    def unlike_classes(self, other: Result, name: str, other_name: str) -> Iterable[str]:
        """Why another run of the same true samples means other classes, if it does."""
        return ()

    def unlike_sets(self, other: Result) -> Iterable[str]:
        """Unless ``pairs_samples``: why another run is of another truth, if it is."""
        return ()

    def scorer(self) -> Scorer:
        """A function that many threads may call. Its classes are those of ``result.per_class``."""

        def score(weights: Rows) -> Scores:
            drawn = self.tally.select(np.arange(len(self.tally)).repeat(weights))
            summary = self.task.summarise(drawn)
            rows = [summary.per_class.get(title, {}) for title in self.result.per_class]
            return Scores(
                {
                    name: np.nan if value is None else value
                    for name, value in summary.metrics.items()
                },
                {
                    name: np.array([row.get(name) for row in rows], float)
                    for name in summary.metrics
                },
            )

        return score

    def subsets_scorer(self) -> SubsetsScorer:
        """The same for the bootstrap's draws, where a task is quicker with several at once."""
        score = self.scorer()
        return lambda draws: list(map(score, draws))

    def groups(self) -> SampleGroups | None:
        """The groups that the input itself shows. A user's ``group_by`` takes their place."""
        return None

    def support(self) -> Rows:
        """How many samples have each class in their truth."""
        return np.full(len(self.result.per_class), len(self.tally))

    def samples(self) -> SampleScores:
        """By default, the first metric of each sample alone."""
        key = next(iter(self.result.descriptions.values()))
        alone = (self.tally.select(np.array([at])) for at in range(len(self.tally)))
        values = [self.task.summarise(each).metrics[key.name] for each in alone]
        return SampleScores(key, {key.name: np.array(values, float)})

    def class_samples(self, title: str) -> SampleScores | None:
        """How badly each sample does on one class of ``result.per_class``, if the task can say."""
        table = self.matches()
        if table is None or title not in table.classes:
            return None
        false, missed = class_mistakes(table, table.classes.index(title), len(self.tally))
        key = Metric("errors", "false and missed").as_error()
        return SampleScores(key, {"FP": false, "FN": missed, "errors": false + missed})

    def aliases(self) -> Iterable[tuple[Id, int]]:
        """The names that tables and photographs may know each sample by, with its position."""
        return zip(self.tally.ids, range(len(self.tally)), strict=True)

    def part(self, samples: Rows) -> Tally | None:
        """The tally of a slice; None if it cannot be scored."""
        return self.tally.select(samples)

    def sheets(self) -> dict[str, Sheet]:
        """Tables that take further work."""
        return {}

    def matches(self) -> MatchTable | None:
        """Each prediction's outcome and each missed object; None if the task has no such rows."""
        return None

    def confusion_cases(self, threshold: float | None = None) -> ConfusionCases | None:
        """The rows of ``matches`` in each cell of the confusion matrix, if the task has one.

        ``threshold`` is on the scores, where the matrix needs one. The default is the table's.
        """
        return None

    def suspect_labels(self) -> SuspectLabels | None:
        """Likely errors in the truth, if the task can rank them."""
        return None

    def plots(self) -> list[Plot]:
        """The task's own charts."""
        return []

    def decisions(self) -> Mapping[str, Decisions]:
        """Each class's scores, for choosing a threshold."""
        cause = f"{self.task.name} has no scores to put a threshold on."
        raise InputError(cause, "Thresholds are for classification and detection.")

    @property
    def decision_iou(self) -> float | None:
        """The IoU from which ``decisions`` counts a match, if it matches shapes."""
        return None

    def decisions_at(self, iou: float) -> Mapping[str, Decisions]:
        """The same as ``decisions``, where a match needs this IoU."""
        cause = f"{self.task.name} has no scored shapes, so iou (--iou) does not apply."
        raise InputError(cause, "Leave it out.")

    def drawing(self, sample: int, view: View = DEFAULT_VIEW) -> Drawing:
        """One sample's truth and prediction. An InputError says why they cannot be drawn."""
        return Drawing()

    def with_arrays(self, sample: int, truth: object, prediction: object) -> Self:
        """An explainer that can draw a sample from the arrays that were scored."""
        task, key = self.task, self.tally.ids[sample]
        if not isinstance(task, PixelTask):
            raise InputError(
                f"{task.name} draws without truth= and prediction=.", "Leave them out."
            )
        given = task.pair([truth], [prediction], [key])
        if self.drawn_table and not self._has_same_rows(sample, task.tally_of(given)):
            raise InputError(
                f"These are not the arrays that were scored as {quote_for_message(key)}.",
                "Give that sample's own truth= and prediction=, without an axis for the batch.",
            )
        explainer = type(self)(self.task, self.result)
        explainer._arrays[sample, "truth"] = given.truth[0]
        explainer._arrays[sample, "prediction"] = given.predictions[0]
        return explainer

    def _has_same_rows(self, sample: int, alone: Tally) -> bool:
        rows, table = self.rows_of(self.drawn_table, sample), self.tally.tables[self.drawn_table]
        return all(
            np.array_equal(table[name][rows], column)
            for name, column in alone.tables[self.drawn_table].items()
            if name != "sample"
        )

    def source(self, sample: int, side: str) -> object:
        """A sample's ``truth`` or ``prediction``: its array if that was given, or else its file."""
        if (sample, side) in self._arrays:
            return self._arrays[sample, side]
        return self.source_file(sample, side)

    def source_file(self, sample: int, side: str) -> str:
        """The path, if the file is as it was when scored."""
        table = self.tally.tables[SOURCES]
        path = str(table[side][sample])
        if not path:
            raise InputError(
                "This sample was given as arrays, and a result does not keep those.",
                "Pass them to draw, as truth= and prediction=, or save them as files and score"
                " those.",
            )
        if not os.path.isfile(path) or stamp_of(path) != table[f"{side} stamp"][sample]:
            raise InputError(
                "The files of this sample were moved or changed after they were scored."
            )
        return path

    def rows_of(self, table: str, sample: int) -> Rows:
        """One sample's rows in a table."""
        grouped, offsets = self.tally.by_sample[table]
        return grouped[offsets[sample] : offsets[sample + 1]]


class MeanExplainer(Explainer[T]):
    """For metrics that are means of the columns of the table ``images``."""

    def scorer(self) -> Scorer:
        columns = self.samples().columns

        def score(weights: Rows) -> Scores:
            drawn = np.flatnonzero(weights)  # an infinite value that is left out must not count
            shares = weights[drawn] / weights.sum()
            return Scores(
                {name: float((each[drawn] * shares).sum()) for name, each in columns.items()}, {}
            )

        return score

    def samples(self) -> SampleScores:
        images = self.tally.tables["images"]
        columns = {name: images[name] for name in self.result.metrics if name in images}
        if not columns:
            return super().samples()
        return SampleScores(self.result.descriptions[next(iter(columns))], columns)


def summed_scorer(
    terms: Floats, scores_of: Callable[[Floats], Mapping[str, Any]], wanted: Iterable[str]
) -> Scorer:
    """For metrics that follow from the sums of some terms, given as terms x samples."""

    def score(weights: Rows) -> Scores:
        values = scores_of(np.einsum("ij,j->i", terms, weights.astype(float)))
        return Scores({name: float(values[name]) for name in wanted}, {})

    return score


def samples_with(classes: Array, samples: Array, size: int) -> Rows:
    """How many distinct samples each class has rows in."""
    return np.bincount(
        np.unique(samples.astype(np.int64) * size + classes) % max(size, 1), minlength=size
    )


def pixel_mistakes(shared: Rows, true: Rows, predicted: Rows) -> SampleScores:
    """From each sample's pixels of one class."""
    missed, added = true - shared, predicted - shared
    columns: dict[str, Array] = {
        "IoU": ratios(shared, shared + missed + added),
        "missed": missed,
        "added": added,
        "wrong pixels": missed + added,
    }
    return SampleScores(Metric("wrong pixels", "wrong pixels").as_error(), columns)


def reliability_plot(calibration: Sheet, outcome: str) -> Plot:
    """From ``Calibration.sheet``."""
    rows = [row for row in calibration.rows if row["count"]]
    series = Series("", [row["confidence"] for row in rows], [row["right"] for row in rows])
    note = (
        "On the dashed line, the scores are well calibrated. Below it, the model is overconfident."
    )
    return Plot("lines", "Reliability", "score", outcome, [series], has_diagonal=True, note=note)
