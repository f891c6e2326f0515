"""Charts, drawn by Matplotlib for both Python and the report."""

import contextlib
import io
import math
import warnings
from collections.abc import Iterator
from typing import Any

import matplotlib
import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from snellen.core.errors import clipped
from snellen.core.explain.plot_data import Plot, Series, histogram
from snellen.core.result import Result

SIZE = (4.6, 3.5)  # inches, which a phone shows at about their own size
MOST_BARS = 12
MOST_POINTS = 1500
PALETTE = ("#0072b2", "#d55e00", "#009e73", "#cc79a7", "#e69f00")
STYLE: Any = {
    "axes.edgecolor": "#c5cbd3",
    "axes.labelcolor": "#4a5563",
    "axes.prop_cycle": f"cycler(color={PALETTE})",
    "axes.spines.right": False,
    "axes.spines.top": False,
    "axes.titlelocation": "left",
    "axes.titlesize": 10,
    "font.size": 9,
    "grid.color": "#e9ecf0",
    "legend.frameon": False,
    "svg.fonttype": "none",  # the browser has fonts for every script
    "svg.hashsalt": "snellen",
    "text.parse_math": False,
    "text.usetex": False,
    "xtick.color": "#4a5563",
    "ytick.color": "#4a5563",
}


def plots_of(result: Result) -> list[Plot]:
    """The task's own, then its weakest classes or else the spread of its samples."""
    explainer = result.explainer
    has_a_value = any(value is not None for value in result.metrics.values())
    plots = explainer.plots() if has_a_value or result.per_class else []
    key = explainer.class_metric
    scores = {title: row[key] for title, row in result.per_class.items()} if key else {}
    values = {title: score for title, score in scores.items() if score is not None}
    has_headline = next(iter(result.metrics.values())) is not None
    if key and len(values) > 1 and has_headline:
        metric = result.descriptions[key]
        ranked = sorted(values, key=lambda title: metric.gain(0.0, values[title]))[:MOST_BARS]
        title = (
            f"The weakest by {key}"
            if len(values) > MOST_BARS
            else f"{key} of each {explainer.task.class_noun}"
        )
        plots.append(
            Plot("bars", title, key, "", [Series("", ranked, [values[name] for name in ranked])])
        )
    elif not any(plot.kind == "columns" for plot in plots):
        metric, columns = explainer.samples()
        noun = f"{explainer.task.sample_noun}s"
        plots.append(
            histogram(f"The {noun}, by {metric.title}", metric.name, noun, columns[metric.name])
        )
    return [plot for plot in plots if any(len(series.y) for series in plot.series)]


def figure_of(result: Result) -> Figure:
    """Two charts to a row. No window opens."""
    plots = plots_of(result)
    rows = max(math.ceil(len(plots) / 2), 1)
    columns = 2 if len(plots) > 1 else 1
    with _styled():
        figure = Figure((SIZE[0] * columns, SIZE[1] * rows), layout="constrained")
        for place, plot in enumerate(plots, 1):
            axes = figure.add_subplot(rows, columns, place)
            _draw(axes, plot)
            axes.set_title(clipped(plot.title, 55))
    return figure


def svg_of(plot: Plot) -> bytes:
    """Without its title, which the page sets."""
    content = io.BytesIO()
    with _styled():
        figure = Figure(SIZE, layout="constrained")
        _draw(figure.add_subplot(), plot)
        figure.savefig(content, format="svg", metadata={"Date": None})
    return content.getvalue().replace(b"'DejaVu Sans', ", b"system-ui, 'DejaVu Sans', ")


@contextlib.contextmanager
def _styled() -> Iterator[None]:
    with matplotlib.rc_context(STYLE), warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Glyph|Matplotlib currently")
        yield


def _draw(axes: Axes, plot: Plot) -> None:
    first = plot.series[0]
    axes.set(xlabel=clipped(plot.x, 50), ylabel=plot.y, axisbelow=True)
    if plot.kind == "matrix":
        _draw_matrix(axes, [clipped(name, 16) for name in first.x], first.y)
    elif plot.kind == "bars":
        values = np.nan_to_num(np.array(first.y, float), posinf=0)
        axes.bar_label(
            axes.barh(range(len(values)), values, 0.65),
            [
                f"{value:,.0f}" if value >= 1000 else f"{value:.3g}"
                for value in np.array(first.y, float)
            ],
            padding=3,
        )
        axes.set_yticks(range(len(values)), [clipped(name, 26) for name in first.x])
        axes.margins(x=0.15)
        axes.invert_yaxis()
    elif plot.kind == "columns":
        axes.bar(first.x[:-1], first.y, np.diff(first.x) * 0.9, align="edge")
    else:
        _draw_series(axes, plot)


def _draw_series(axes: Axes, plot: Plot) -> None:
    axes.grid(True)
    axes.locator_params(nbins=5)
    handles = []
    for series in plot.series:
        kept = np.linspace(0, len(series.x) - 1, min(len(series.x), MOST_POINTS)).astype(int)
        x = np.array(series.x, float)[kept]
        y = np.array(series.y, float)[kept]
        style: Any = (
            {"linestyle": "", "alpha": 0.6, "markeredgewidth": 0} if plot.kind == "points" else {}
        )
        has_marks = plot.kind == "points" or len(x) < 20
        handles += axes.plot(
            x, y, marker="o" if has_marks else "", markersize=4 if len(x) < 200 else 3, **style
        )
    if plot.has_diagonal:
        start = max(axes.get_xlim()[0], axes.get_ylim()[0])
        axes.axline((start, start), slope=1, color="#9aa3af", linestyle="--", linewidth=0.8)
    if plot.series[0].name:
        axes.legend(handles, [clipped(series.name, 22) for series in plot.series])


def _draw_matrix(axes: Axes, names: list[str], shares: np.ndarray) -> None:
    places = np.arange(len(names))
    axes.pcolormesh(
        places, places, np.nan_to_num(shares), cmap="Blues", vmin=0, vmax=1, shading="nearest"
    )
    is_roomy = len(names) < 10
    size = 9 if is_roomy else 7
    unit = "%" if is_roomy else ""
    axes.set_xticks(places, names, rotation=45, ha="right", rotation_mode="anchor", size=size)
    axes.set_yticks(places, names, size=size)
    axes.invert_yaxis()
    for row, column in np.argwhere(shares >= 0.01):
        share = shares[row, column]
        colour = "white" if share > 0.55 else "#1c2430"
        axes.text(
            column,
            row,
            f"{100 * share:.0f}{unit}",
            ha="center",
            va="center",
            size=size - 1,
            color=colour,
        )
