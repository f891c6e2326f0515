"""Which plots a result has, and which of their points are drawn."""

import math

import numpy as np
from matplotlib.figure import Figure

from snellen.core.arrays import Floats, Rows
from snellen.core.errors import clipped, counted, listed
from snellen.core.explain.plot_data import Plot, Series, histogram, joined_notes
from snellen.core.result import Result
from snellen.report.charts import SIZE, draw_note, draw_plot, styled
from snellen.report.classes import weakest_classes

MOST_BARS = 12
MOST_POINTS = 1500  # of one series
OUTLIERS = 500  # of those
MOST_TRACKS = 25


def plots_of(result: Result) -> list[Plot]:
    """The task's own, then its weakest classes or else the spread of its samples."""
    explainer = result.explainer
    has_a_value = any(value is not None for value in result.metrics.values())
    plots = explainer.plots() if has_a_value or result.per_class else []
    values = weakest_classes(result)
    has_headline = next(iter(result.metrics.values())) is not None
    if len(values) > 1 and has_headline:
        plots += _class_plots(result, values)
    elif not any(plot.kind == "columns" for plot in plots):
        metric, columns = explainer.samples()
        noun = f"{explainer.task.sample_noun}s"
        plots.append(
            histogram(f"The {noun}, by {metric.title}", metric.name, noun, columns[metric.name])
        )
    return [drawable(plot) for plot in plots if any(len(series.y) for series in plot.series)]


def figure_of(result: Result) -> Figure:
    """Two charts to a row. No window opens."""
    return figure_of_plots(plots_of(result))


def figure_of_plots(plots: list[Plot]) -> Figure:
    rows = max(math.ceil(len(plots) / 2), 1)
    columns = 2 if len(plots) > 1 else 1
    with styled():
        figure = Figure((1.25 * SIZE[0] * columns, 1.4 * SIZE[1] * rows), layout="constrained")
        for place, plot in enumerate(plots, 1):
            axes = figure.add_subplot(rows, columns, place)
            draw_plot(axes, plot)
            axes.set_title(clipped(plot.title, 55))
            draw_note(axes, plot.note)
    return figure


def drawable(plot: Plot) -> Plot:
    """With no more points or rows than can be drawn, and a note on what is left out."""
    if plot.kind == "points":
        return _with_fewer_points(plot)
    if plot.kind == "timeline" and len(plot.series) > MOST_TRACKS:
        note = f"These are the {MOST_TRACKS} worst of {len(plot.series):,} tracks."
        return plot._replace(series=plot.series[:MOST_TRACKS], note=joined_notes(plot.note, note))
    return plot


def _class_plots(result: Result, values: dict[str, float]) -> list[Plot]:
    """``values`` run from the weakest class. Many classes at 0 would fill a chart with nothing."""
    key, noun = result.explainer.class_metric or "", result.explainer.task.class_noun

    def bars(title: str, names: list[str], note: str = "") -> Plot:
        series = Series("", names, [values[name] for name in names])
        return Plot("bars", title, key, "", [series], note=note)

    if len(values) <= MOST_BARS:
        return [bars(f"{key} of each {noun}", list(values))]
    plural = counted(len(values), noun).partition(" ")[2]
    spread = histogram(f"The {plural}, by {key}", key, plural, np.array(list(values.values())))
    at_zero = [name for name, value in values.items() if value == 0]
    if len(at_zero) <= MOST_BARS // 2 or result.descriptions[key].better != "higher":
        return [bars(f"The weakest {plural}", list(values)[:MOST_BARS]), spread]
    note = f"{key} is 0 for {counted(len(at_zero), noun)}: {listed(at_zero, 6)}."
    above_zero = [name for name, value in values.items() if value != 0]
    if not above_zero:
        return [spread._replace(note=note)]
    return [bars(f"The weakest {plural} above 0", above_zero[:MOST_BARS], note), spread]


def _with_fewer_points(plot: Plot) -> Plot:
    series = []
    total = finite = 0
    for each in plot.series:
        points = np.column_stack([each.x, each.y]).astype(np.float64)
        total += len(points)
        points = points[np.isfinite(points).all(axis=1)]
        finite += len(points)
        series.append(Series(each.name, *points[_kept_points(points, plot.has_diagonal)].T))
    notes = [plot.note]
    drawn = sum(len(each.x) for each in series)
    if drawn < finite:
        notes.append(
            f"{drawn:,} of {finite:,} points are drawn: the farthest outliers, and an even sample"
            " of the rest."
        )
    if finite < total:
        notes.append(f"Left out: {total - finite:,} with an infinite or undefined value.")
    return plot._replace(series=series, note=joined_notes(*notes))


def _kept_points(points: Floats, has_diagonal: bool) -> Rows:
    """An outlier lies far from the diagonal, or else far from the middle along either axis."""
    if len(points) <= MOST_POINTS:
        return np.arange(len(points))
    if has_diagonal:
        distances = abs(points[:, 1] - points[:, 0])
    else:
        spread = points.std(axis=0)
        deviations = abs(points - np.median(points, axis=0)) / np.where(spread > 0, spread, 1)
        distances = deviations.max(axis=1)
    farthest_first = np.argsort(-distances, kind="stable")
    evenly = np.linspace(OUTLIERS, len(points) - 1, MOST_POINTS - OUTLIERS).astype(int)
    return np.append(farthest_first[:OUTLIERS], farthest_first[evenly])
