"""Draw each kind of plot with Matplotlib, for both Python and the report."""

import contextlib
import textwrap
import warnings
from collections.abc import Iterator
from typing import Any

import matplotlib
import numpy as np
from matplotlib.axes import Axes
from matplotlib.axis import Axis
from matplotlib.ticker import FuncFormatter, MaxNLocator, PercentFormatter
from numpy.typing import ArrayLike

from snellen.core.arrays import Floats
from snellen.core.errors import clipped
from snellen.core.explain.drawing import colour_of
from snellen.core.explain.plot_data import Plot, Series
from snellen.core.summary import ratios
from snellen.report.labels import ink_on

SIZE = (4.6, 3.5)  # inches, which a phone shows at about their own size
MOST_CORNERS = 1500  # of one line
MOST_WRAPPED_BARS = 8  # that have room for two lines of text each
INK, FAINT, EDGE, GRID = "#1c2430", "#4a5563", "#c5cbd3", "#e9ecf0"
PALETTE = ("#0072b2", "#d55e00", "#009e73", "#cc79a7", "#e69f00")
STYLE: Any = {
    "axes.edgecolor": EDGE,
    "axes.labelcolor": FAINT,
    "axes.prop_cycle": f"cycler(color={PALETTE})",
    "axes.spines.right": False,
    "axes.spines.top": False,
    "axes.titlelocation": "left",
    "axes.titlesize": 10,
    "font.size": 10,
    "grid.color": GRID,
    "legend.frameon": False,
    "svg.fonttype": "none",  # the browser has fonts for every script
    "svg.hashsalt": "snellen",
    "text.color": INK,
    "text.parse_math": False,
    "text.usetex": False,
    "xtick.color": FAINT,
    "ytick.color": FAINT,
}


@contextlib.contextmanager
def styled() -> Iterator[None]:
    """Figures are made and saved inside this."""
    with matplotlib.rc_context(STYLE), warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Glyph|Matplotlib currently")
        yield


def draw_plot(axes: Axes, plot: Plot) -> None:
    """Without its title and its note."""
    axes.set(xlabel=clipped(plot.x, 50), ylabel=plot.y, axisbelow=True)
    match plot.kind:
        case "matrix":
            _draw_matrix(axes, plot.series[0])
        case "bars":
            _draw_bars(axes, plot.series[0])
        case "columns":
            _draw_columns(axes, plot.series[0])
        case "timeline":
            _draw_timeline(axes, plot)
        case _:
            _draw_series(axes, plot)


def draw_note(axes: Axes, note: str) -> None:
    """Under the label of the x axis."""
    text = textwrap.fill(note, 66)
    place: Any = {"xycoords": axes.xaxis.label, "textcoords": "offset points"}
    axes.annotate(text, (0.5, 0), (0, -5), ha="center", va="top", size=8, color=FAINT, **place)


def share_text(share: float) -> str:
    """A whole percentage, which is 0% or 100% only if that is exact."""
    if 0 < share < 0.01:
        return "<1%"
    return ">99%" if 0.99 < share < 1 else f"{share:.0%}"


def _use_whole_ticks(axis: Axis, values: ArrayLike) -> None:
    """If the values are counts."""
    values = np.asarray(values, float)
    if not (values[np.isfinite(values)] % 1).any():
        axis.set_major_locator(MaxNLocator(5, integer=True, min_n_ticks=1, steps=[1, 2, 5, 10]))
        axis.set_major_formatter(FuncFormatter(_count_text))


def _count_text(value: float, _: int) -> str:
    return f"{value:,.9g}"


def _spans_decades(values: Floats) -> bool:
    return bool(len(values) and values.max() > 100 * max(values.min(), 1))


def _draw_bars(axes: Axes, series: Series) -> None:
    values = np.array(series.y, float)
    texts = [f"{value:,.0f}" if 1000 <= value < 1e9 else f"{value:.3g}" for value in values]
    lengths = np.nan_to_num(values, posinf=0, neginf=0)
    names = [clipped(name, 22) for name in series.x]
    if len(names) <= MOST_WRAPPED_BARS:
        names = [textwrap.fill(clipped(name, 36), 20) for name in series.x]
    bars = axes.barh(range(len(values)), lengths, 0.65)
    axes.bar_label(bars, [text.replace("nan", "n/a") for text in texts], padding=3)
    axes.set_yticks(range(len(values)), names)
    axes.margins(x=0.2)
    if not lengths.any():
        axes.set_xlim(0, 1)
    axes.locator_params(axis="x", nbins=4)
    _use_whole_ticks(axes.xaxis, lengths)
    axes.invert_yaxis()


def _draw_columns(axes: Axes, series: Series) -> None:
    edges, widths = series.x, np.diff(series.x)
    axes.bar(edges[:-1] + widths / 2, series.y, widths * 0.9)
    axes.locator_params(axis="x", nbins=5)
    _use_whole_ticks(axes.xaxis, edges + 0.5)
    _use_whole_ticks(axes.yaxis, series.y)


def _draw_series(axes: Axes, plot: Plot) -> None:
    axes.grid(True)
    axes.locator_params(nbins=5)
    is_scattered = plot.kind == "points"
    style: Any = {"linestyle": "", "alpha": 0.6, "markeredgewidth": 0} if is_scattered else {}
    handles = []
    for series in plot.series:
        kept = np.linspace(0, len(series.x) - 1, min(len(series.x), MOST_CORNERS)).astype(int)
        x, y = np.array(series.x, float)[kept], np.array(series.y, float)[kept]
        marker = "o" if is_scattered or len(x) < 20 else ""
        handles += axes.plot(x, y, marker=marker, markersize=5 if len(x) < 200 else 3, **style)
    if is_scattered:
        _use_whole_ticks(axes.xaxis, np.concatenate([series.x for series in plot.series]))
        _use_whole_ticks(axes.yaxis, np.concatenate([series.y for series in plot.series]))
    if plot.has_log_x and _spans_decades(plot.series[0].x):
        axes.set_xscale("symlog", linthresh=1)
        axes.xaxis.set_major_formatter(FuncFormatter(_count_text))
        axes.set_xlim(0.5 * min(plot.series[0].x) or -0.3, 2 * max(plot.series[0].x))
    if plot.has_diagonal:
        start, *_, stop = sorted([*axes.get_xlim(), *axes.get_ylim()])
        axes.set(xlim=(start, stop), ylim=(start, stop))
        axes.axline((start, start), slope=1, color="#9aa3af", linestyle="--", linewidth=0.8)
    if plot.series[0].name:
        axes.legend(handles, [clipped(series.name, 22) for series in plot.series])


def _draw_matrix(axes: Axes, series: Series) -> None:
    """The report has a table in its place."""
    names = [clipped(name, 16) for name in series.x]
    shares = np.nan_to_num(ratios(series.y, series.y.sum(axis=1, keepdims=True)))
    columns = [*names, "other"] if shares[:, -1].any() else names
    shares = shares[:, : len(columns)]
    cells = axes.imshow(shares, cmap="Blues", vmin=0, vmax=1, aspect="auto")
    axes.figure.colorbar(cells, format=PercentFormatter(1), label="share of the true class")
    size = 9 if len(names) < 8 else 7
    slanted: Any = {"rotation": 45, "ha": "right", "rotation_mode": "anchor"}
    axes.set_xticks(range(len(columns)), columns, size=size, **slanted)
    axes.set_yticks(range(len(names)), names, size=size)
    for row, column in np.argwhere(shares > 0):
        share = shares[row, column]
        colour = "white" if share > 0.55 else INK
        axes.text(
            column, row, share_text(share), ha="center", va="center", size=size - 1, color=colour
        )


def _draw_timeline(axes: Axes, plot: Plot) -> None:
    """A row for each true track: a thin grey line where it was missed, and a bar for each id."""
    duration = np.ptp(np.concatenate([track.x for track in plot.series])) + 1
    for row, track in enumerate(plot.series):
        frames, ids = np.asarray(track.x), np.asarray(track.y)
        if not len(frames):
            continue
        starts = np.flatnonzero(np.append(True, (np.diff(ids) != 0) | (np.diff(frames) != 1)))
        lengths = np.diff(starts, append=len(frames))
        spans, span_ids = np.column_stack([frames[starts] - 0.5, lengths]), ids[starts]
        colours = [np.array(colour_of(key)) / 255 for key in span_ids[span_ids >= 0].tolist()]
        axes.broken_barh(spans[span_ids < 0].tolist(), (row - 0.1, 0.2), facecolors="#9aa3af")
        axes.broken_barh(spans[span_ids >= 0].tolist(), (row - 0.35, 0.7), facecolors=colours)
        for (start, length), key in zip(spans.tolist(), span_ids.tolist(), strict=True):
            if key >= 0 and length >= 0.01 * (len(str(key)) + 3) * duration:
                place = start + length / 2, row
                ink = np.divide(ink_on(colour_of(key)), 255)
                axes.text(*place, f"id {key}", ha="center", va="center", size=7, color=ink)
        axes.vlines(np.asarray(track.marks) - 0.5, row - 0.5, row + 0.5, INK, linewidth=1.4)
    names = [clipped(track.name, 26) for track in plot.series]
    axes.set_yticks(range(len(names)), names, size=8)
    axes.set_ylim(len(names) - 0.4, -0.6)
    axes.margins(x=0.01)
    _use_whole_ticks(axes.xaxis, [0])
