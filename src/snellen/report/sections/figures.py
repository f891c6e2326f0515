"""A plot as the page shows it: an SVG that follows the theme, or a table for a matrix."""

import io
from typing import Any

from matplotlib.figure import Figure

from snellen.core.explain.plot_data import Plot, Series
from snellen.report.charts import (
    EDGE,
    FAINT,
    GRID,
    INK,
    PALETTE,
    SIZE,
    draw_plot,
    share_text,
    styled,
)
from snellen.report.pictures import data_uri

IN_THE_DARK = {
    INK: "#e4e9f0",
    FAINT: "#aab4c2",
    EDGE: "#4b5666",
    GRID: "#2b3441",
    PALETTE[0]: "#56a8e0",
}
TIMELINE_WIDTH, TRACK_HEIGHT = 11.0, 0.2  # inches


def figure_of_plot(plot: Plot) -> dict[str, Any]:
    if plot.kind == "matrix":
        return {"plot": plot, "matrix": _matrix(plot.series[0])}
    return {"plot": plot, "picture": data_uri("svg+xml", _svg(plot).encode())}


def _svg(plot: Plot) -> str:
    """Without its title and its note, which the page sets."""
    size = SIZE
    if plot.kind == "timeline":
        size = TIMELINE_WIDTH, 0.9 + TRACK_HEIGHT * len(plot.series)
    content = io.StringIO()
    with styled():
        figure = Figure(size, layout="constrained")
        draw_plot(figure.add_subplot(), plot)
        figure.savefig(content, format="svg", metadata={"Date": None}, transparent=True)
    svg = content.getvalue().replace("'DejaVu Sans', ", "system-ui, 'DejaVu Sans', ")
    rules = [
        f'[style*="{paint}: {light}"] {{ {paint}: {dark} !important }}'
        for light, dark in IN_THE_DARK.items()
        for paint in ("fill", "stroke")
    ]
    theme = f"@media (prefers-color-scheme: dark) {{ {' '.join(rules)} }}"
    return svg.replace("</style>", f"{theme}</style>", 1)


def _matrix(series: Series) -> dict[str, Any]:
    """A row for each true class that occurs."""
    columns = [*series.x, "other"] if series.y[:, -1].any() else list(series.x)
    rows = []
    for name, counts in zip(series.x, series.y[:, : len(columns)].tolist(), strict=True):
        total = sum(counts)
        if total:
            cells = [
                (round(count / total, 3), share_text(count / total), count) for count in counts
            ]
            rows.append({"name": name, "cells": cells, "total": total})
    return {"columns": columns, "rows": rows, "noun": series.name}
