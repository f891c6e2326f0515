"""Gather the sections of the page, with a tab for each run."""

from collections.abc import Sequence
from typing import Any

from snellen.analysis.comparing import comparison_of
from snellen.analysis.resampling import Bootstrap, intervals_of
from snellen.core.explain.drawing import COLOURS
from snellen.core.result import Result
from snellen.formats.source import FilePath
from snellen.report.classes import class_called
from snellen.report.photographs import PhotographFolder
from snellen.report.plots import plots_of
from snellen.report.sections.figures import figure_of_plot
from snellen.report.sections.gallery import galleries_of
from snellen.report.sections.rendering import render
from snellen.report.sections.tables import class_rows, further_tables
from snellen.report.sections.threshold_explorer import threshold_explorer
from snellen.report.sections.verdict import notes_on, verdict_on

HEADLINES = 4


def page_html(
    runs: dict[str, Result],
    bootstrap: Bootstrap,
    images: FilePath | None,
    classes: str | Sequence[str],
) -> str:
    """Of comparable runs."""
    names = [classes] if isinstance(classes, str | int) else classes
    titles = list(dict.fromkeys(class_called(name, *runs.values()) for name in names))
    first = next(iter(runs.values()))
    folder = None if images is None else PhotographFolder(images, len(first.tally) == 1)
    comparison = comparison_of(runs, bootstrap) if len(runs) > 1 else None
    pictures: dict[str, int] = {}  # each is in the page once, however many panels show it
    tabs: list[dict[str, Any]] = []
    for name, result in runs.items():
        tabs.append(
            {
                "name": name,
                "result": result,
                "intervals": intervals_of(result, bootstrap.draws(result)),
                "verdict": verdict_on(name, result, comparison) if comparison else None,
                "notes": [*result.notes, *(notes_on(name, comparison) if comparison else ())],
                "figures": [figure_of_plot(plot) for plot in plots_of(result)],
                "explorer": threshold_explorer(result, titles),
                "classes": class_rows(result),
                "galleries": galleries_of(result, folder, titles, pictures),
                "tables": further_tables(result),
            }
        )
    return render(
        "report.html",
        first=first,
        tabs=tabs,
        comparison=comparison,
        method=bootstrap.method(first),
        pictures=pictures,
        headlines=HEADLINES,
        colours=COLOURS,
    )
