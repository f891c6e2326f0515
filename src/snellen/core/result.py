"""A result: the numbers, and everything that says how they were made."""

import math
import os
from collections.abc import Callable, Iterator, KeysView, Mapping
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import TYPE_CHECKING, Any, NamedTuple, TypeAlias, Union

from snellen.core.arrays import ArrayOrTensor, Floats
from snellen.core.errors import choices_hint, quote_for_message
from snellen.core.parallel.threads import Progress
from snellen.core.paths.named_files import paths_among
from snellen.core.protocol import Protocol
from snellen.core.results.spread import Spread, spreads_of
from snellen.core.summary import Metric, Sheet, Values
from snellen.core.tallies.damage import damage_reported
from snellen.core.tally import Tally

if TYPE_CHECKING:
    from matplotlib.figure import Figure
    from pandas import DataFrame
    from PIL.Image import Image

    from snellen.core.explain.explainer import Explainer
    from snellen.core.task import Task

__all__ = ["GroupBy", "Result", "Slices"]

# A table of the samples' attributes with a column ``id``, or a dictionary of one attribute by id.
Slices: TypeAlias = Union[str, os.PathLike[str], Mapping[Any, object], "DataFrame"]
# A column of that table, or a dictionary of each sample's group by id.
GroupBy: TypeAlias = str | Mapping[Any, object]


class Recipe(NamedTuple):
    """How to make the task that summarises a result's tally."""

    task_type: "type[Task[Any, Any, Any]]"
    options: dict[str, Any]

    def task(self) -> "Task[Any, Any, Any]":
        return self.task_type(**self.options)


@dataclass(frozen=True, repr=False, eq=False, kw_only=True)
class Result:
    """The outcome of an evaluation. Print it, or index it by a metric's name.

    Attributes
    ----------
    metrics : dict
        Each metric's value; None where it is undefined.
    per_class : dict
        The same for each class, by name, with its counts.
    spread : dict
        For each metric that is a mean over samples, the ``std`` and ``median`` of their scores.
    class_spread : dict
        The same for each class, by name, where a class's value is such a mean.
    curves : dict of arrays
        The task's curves, computed on first use.
    tables : dict of lists
        The task's further tables, each a list of rows as dictionaries.
    signature : str
        One line that names the task, protocol, settings, truth and version.
    notes : tuple of str
        What looked odd about the input.
    readings : tuple of str
        What the numbers suggest, in plain words.
    inferred : tuple of str
        How the input was read where no option said so, and what was skipped.
    why_undefined : dict
        The reason for each metric that is None.
    intervals : dict
        Each metric's 95% interval, after ``with_intervals``.
    """

    task: str
    protocol: Protocol
    signature: str
    metrics: Values
    per_class: dict[str, Values]
    counts: dict[str, int]
    notes: tuple[str, ...]
    descriptions: dict[str, Metric]
    tally: Tally
    readings: tuple[str, ...]
    inferred: tuple[str, ...]
    why_undefined: dict[str, str]
    sheets: dict[str, Sheet]
    fields: dict[str, Any]  # of the signature
    recipe: Recipe
    _curves: Callable[[], dict[str, Floats]]
    intervals: dict[str, tuple[float, float] | None] = field(default_factory=dict)
    interval_method: str = ""
    input_paths: tuple[str, ...] = ()  # which no output may replace; they are not saved
    loaded_from: str = ""  # the saved run, if this was read from one

    @cached_property
    def explainer(self) -> "Explainer[Any]":
        import pkgutil

        kind: type[Explainer[Any]] = pkgutil.resolve_name(self.recipe.task_type.explainer)
        return kind(self.recipe.task(), self)

    def __getstate__(self) -> dict[str, Any]:
        return {name: value for name, value in vars(self).items() if name != "explainer"}

    @property
    def tables(self) -> dict[str, list[dict[str, Any]]]:
        return {name: list(sheet.rows) for name, sheet in self.sheets.items()}

    @cached_property
    def curves(self) -> dict[str, Floats]:
        with damage_reported(self.loaded_from):
            return self._curves()

    @cached_property
    def spread(self) -> dict[str, Spread]:
        with damage_reported(self.loaded_from):
            return spreads_of(self.recipe.task().sample_scores(self.tally))

    @cached_property
    def class_spread(self) -> dict[str, dict[str, Spread]]:
        with damage_reported(self.loaded_from):
            scores = self.recipe.task().class_sample_scores(self.tally)
            return {title: spreads_of(each) for title, each in scores.items()}

    def __getitem__(self, metric: str) -> float | None:
        if metric not in self.metrics:
            raise KeyError(
                f"No metric {quote_for_message(metric)}. {choices_hint(metric, self.metrics)}"
            )
        return self.metrics[metric]

    def __iter__(self) -> Iterator[str]:
        return iter(self.metrics)

    def keys(self) -> KeysView[str]:
        """The metrics' names, so that ``dict(result)`` works."""
        return self.metrics.keys()

    def __contains__(self, metric: object) -> bool:
        return metric in self.metrics

    def to_dict(self) -> dict[str, Any]:
        """What ``--json`` prints. Infinity becomes the text ``"inf"``."""
        content: dict[str, object] = {
            "task": self.task,
            "protocol": self.protocol.settings(),
            "signature": self.signature,
            "metrics": self.metrics,
            "per_class": self.per_class,
            "counts": self.counts,
            "notes": self.notes,
            "readings": self.readings,
            "inferred": self.inferred,
            "why_undefined": self.why_undefined,
        }
        if self.spread:
            content["spread"] = self.spread
        if self.class_spread:
            content["class_spread"] = self.class_spread
        if self.intervals:
            content["intervals"] = self.intervals
            content["interval_method"] = self.interval_method
        if self.sheets:
            content["tables"] = self.tables
        return {key: plain(value) for key, value in content.items()}

    def flatten(
        self, prefix: str = "", *, per_class: bool = False, separator: str = "/"
    ) -> dict[str, float]:
        """The defined metrics as one flat dictionary of floats, for a logger.

        In a name, each character that a logger would reject becomes ``_``.

        Parameters
        ----------
        prefix : str
            Put before each key as it is, as in ``val/AP``.
        per_class : bool
            Whether to add each class's values, as in ``val/AP/person``.
        separator : str
            Put between a metric and a class. MLflow's file store needs another than ``/``.
        """
        from snellen.core.results.logger_keys import logger_keys

        values: dict[tuple[str, ...], float | None]
        values = {(name,): value for name, value in self.metrics.items()}
        if per_class:
            for title, row in self.per_class.items():
                values |= {(name, title): row.get(name) for name in self.metrics}
        # Undefined values get keys too, so that no key depends on which are defined.
        keys = logger_keys(prefix, list(values), separator)
        pairs = zip(keys, values.values(), strict=True)
        return {key: float(value) for key, value in pairs if value is not None}

    def save(self, path: str | os.PathLike[str]) -> None:
        """Write one file, which ``snellen.load`` and the commands on saved runs read."""
        from snellen.analysis.runs import save

        save(self, path)

    def with_intervals(
        self,
        resamples: int = 1000,
        seed: int = 0,
        *,
        group_by: GroupBy | None = None,
        slices: Slices | None = None,
        threads: int | None = None,
        progress: Progress | None = None,
    ) -> "Result":
        """This result with 95% ``intervals``, from the bootstrap's standard errors.

        Parameters
        ----------
        resamples : int
            How many times the samples are drawn.
        seed : int
            Of those draws.
        group_by : str or dict, optional
            Samples of one group, such as a video or a patient, are drawn together. Give a column
            of ``slices``, or a dictionary of each sample's group by its id.
        slices : path or data frame, optional
            The table that has that column, and a column ``id``.
        threads : int, optional
            How many to use. By default, one for each core.
        progress : callable, optional
            Called with a label and the fraction that is done.
        """
        from snellen.analysis.groups import groups_of, refuse_unused_slices
        from snellen.analysis.resampling import Bootstrap, intervals_of

        refuse_unused_slices(group_by, slices)
        with damage_reported(self.loaded_from):
            groups = groups_of(self, group_by, slices)
            bootstrap = Bootstrap.of(resamples, seed, threads, progress, groups)
            intervals = intervals_of(self, bootstrap.draws(self))
        return replace(
            self,
            intervals=intervals,
            interval_method=bootstrap.method(self),
            input_paths=self.input_paths + paths_among([slices]),
        )

    def explained(self, worst: int = 5) -> "Result":
        """This result with the task's tables of why it fails, and the table ``worst``."""
        from snellen.analysis.samples import worst_sheet

        with damage_reported(self.loaded_from):
            sheets = self.explainer.sheets() | {"worst": worst_sheet(self, worst)}
        return replace(self, sheets=self.sheets | sheets)

    def sliced(self, attributes: Slices, *, without: str | None = None) -> "Result":
        """This result with the table ``slices``: the metrics for each value of each attribute.

        Parameters
        ----------
        attributes : path, data frame or dict
            A table with a column ``id`` and a column for each attribute, or a dictionary of one
            attribute by id.
        without : str, optional
            A column to leave out, such as the one that names each sample's group.
        """
        from snellen.analysis.samples import sliced

        with damage_reported(self.loaded_from):
            result = sliced(self, attributes, without)
        return replace(result, input_paths=self.input_paths + paths_among([attributes]))

    def to_frame(self, table: str = "classes") -> "DataFrame":
        """A pandas data frame of ``"classes"``, ``"samples"``, ``"matches"`` or one of ``tables``.

        ``"matches"`` has a row for each scored prediction and each missed object.
        """
        from snellen.report.exporting import frame_of

        return frame_of(self, table)

    def to_csv(self, path: str | os.PathLike[str], table: str = "classes") -> None:
        """Write the same as CSV, in which no name can be taken for a formula."""
        from snellen.report.exporting import write_csv

        write_csv(self, table, path)

    def to_markdown(self) -> str:
        """The metrics and the signature."""
        from snellen.report.exporting import typeset_result

        return typeset_result(self, "markdown")

    def to_latex(self) -> str:
        """The same for LaTeX."""
        from snellen.report.exporting import typeset_result

        return typeset_result(self, "latex")

    def plot(self) -> "Figure":
        """A Matplotlib figure with the task's charts."""
        from snellen.report.plots import figure_of

        with damage_reported(self.loaded_from):
            return figure_of(self)

    def draw(
        self,
        id: int | str,
        images: "str | os.PathLike[str] | ArrayOrTensor | Image | None" = None,
        *,
        truth: ArrayOrTensor | None = None,
        prediction: ArrayOrTensor | None = None,
        threshold: float | None = None,
        position: int | None = None,
        only_class: str | None = None,
        side: int = 640,
    ) -> "Image":
        """A Pillow image of one sample's truth and prediction, with labels and a legend.

        Parameters
        ----------
        id : int or str
            The sample's id, or the name of its image's file.
        images : path, array or image, optional
            What to draw on: a folder of photographs, or this sample's photograph.
        truth, prediction : array, optional
            This sample's maps or images, if they were scored as arrays. A result keeps no pixels.
        threshold : float, optional
            The lowest score that is drawn. By default, the one with the best F1.
        position : int, optional
            A volume's slice, from 0, or a frame's number. By default, one with the most errors.
        only_class : str, optional
            Draw this class alone.
        side : int
            The longer side of each panel, in pixels.
        """
        from snellen.core.explain.drawing import View
        from snellen.report.sample_picture import sample_picture

        view = View(side, threshold, position, only_class)
        with damage_reported(self.loaded_from):
            return sample_picture(self, id, images, view, truth, prediction)

    def _repr_html_(self) -> str:
        from snellen.report.page import notebook_html

        return notebook_html(self)

    def __str__(self) -> str:
        from snellen.report.terminal import result_text

        return result_text(self)

    def __repr__(self) -> str:
        name, value = next(iter(self.metrics.items()))
        return f"<Result {name}={value if value is None else round(value, 4)} {self.signature}>"


def plain(value: object) -> Any:  # noqa: ANN401 (it keeps the shape of what it is given)
    """As JSON can hold it. Named tuples become objects."""
    if isinstance(value, float):
        return str(value) if math.isinf(value) else value
    if isinstance(value, dict):
        return {key: plain(item) for key, item in value.items()}
    if hasattr(value, "_asdict"):
        return plain(value._asdict())
    return [plain(item) for item in value] if isinstance(value, tuple | list) else value
