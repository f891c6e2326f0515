"""One self-contained HTML page, for one run or several."""

import functools
import os
from collections.abc import Mapping, Sequence
from typing import TYPE_CHECKING, Any

import jinja2
import numpy as np

from snellen.analysis.comparable_runs import require_comparable
from snellen.analysis.comparing import comparison_of
from snellen.analysis.groups import groups_of
from snellen.analysis.resampling import Bootstrap, intervals_of
from snellen.analysis.runs import Run, opened
from snellen.core.errors import InputError, clipped, printable
from snellen.core.explain.drawing import COLOURS
from snellen.core.explain.threshold_curves import Decisions
from snellen.core.parallel.threads import Progress
from snellen.core.paths.output_kinds import REPORT
from snellen.core.paths.outputs import drafted, require_other
from snellen.core.result import GroupBy, Result, Slices
from snellen.core.summary import Sheet
from snellen.core.tallies.damage import damage_reported
from snellen.formats.source import FilePath
from snellen.report.comparisons import difference_text, p_text
from snellen.report.exporting import rows_called
from snellen.report.terminal import (
    class_spread_rows,
    counts_text,
    interval_text,
    is_used,
    number_text,
    shows_spread,
    spread_cells,
    undefined_lines,
)

if TYPE_CHECKING:
    from snellen.report.photographs import PhotographFolder

__all__ = ["write_report"]

HEADLINES = 4
MOST_ROWS = 40  # of a further table
MOST_EXPLORED = 300  # classes that the threshold explorer offers, by their support
STEPS = 200


def write_report(
    runs: Run | Sequence[Run] | Mapping[str, Run],
    path: FilePath,
    *,
    images: FilePath | None = None,
    slices: Slices | None = None,
    group_by: GroupBy | None = None,
    resamples: int = 200,
    seed: int = 0,
    threads: int | None = None,
    progress: Progress | None = None,
) -> None:
    """Write one HTML file that works offline.

    Parameters
    ----------
    runs : Result, path, list or dict
        A result or a saved run's path, a list of them, or a dictionary of them by name. Several
        must be comparable, and the first is the baseline.
    path : str or path
        The file to write.
    images : str or path, optional
        A folder of photographs, named as the samples are, to draw the worst ones on.
    slices : path, data frame or dict, optional
        A table of the samples' attributes, as for ``Result.sliced``.
    group_by : str or dict, optional
        Samples of one group, such as a video or a patient, are drawn together for intervals. Give
        a column of ``slices``, which is then not sliced by, or a dictionary of groups by id.
    resamples : int
        How many times the samples are drawn.
    seed : int
        Of those draws.
    threads : int, optional
        How many to use. By default, one for each core.
    progress : callable, optional
        Called with a label and the fraction that is done.
    """
    named = opened(runs)
    _require_other_than_inputs(path, named, images, slices)
    if not isinstance(runs, Mapping):
        named = _without_folders(named)
    with damage_reported(*(result.loaded_from for result in named.values())):
        require_comparable(named)
        groups = groups_of(next(iter(named.values())), group_by, slices)
        bootstrap = Bootstrap.of(resamples, seed, threads, progress, groups)
        if slices is not None:
            group_column = group_by if isinstance(group_by, str) else None
            named = {name: run.sliced(slices, without=group_column) for name, run in named.items()}
        page = _page_html(named, bootstrap, images)
    with drafted(path) as draft, open(draft, "w", encoding="utf-8", errors="replace") as file:
        file.write(page)


def _require_other_than_inputs(
    path: FilePath, runs: dict[str, Result], images: FilePath | None, slices: Slices | None
) -> None:
    inputs: list[object] = [images, slices]
    for result in runs.values():
        inputs += [result.loaded_from, *result.input_paths]
    require_other(path, *inputs, kind=REPORT)


def _without_folders(runs: dict[str, Result]) -> dict[str, Result]:
    """Runs by their files' bare names, if those tell them apart."""
    shortened = {os.path.basename(name): result for name, result in runs.items()}
    return shortened if len(shortened) == len(runs) else runs


def _page_html(runs: dict[str, Result], bootstrap: Bootstrap, images: FilePath | None) -> str:
    from snellen.report.photographs import PhotographFolder

    first = next(iter(runs.values()))
    photographs = None if images is None else PhotographFolder(images)
    template = _templates().get_template("report.html")
    return template.render(
        first=first,
        sections=[_section(name, run, bootstrap, photographs) for name, run in runs.items()],
        comparison=comparison_of(runs, bootstrap) if len(runs) > 1 else None,
        method=bootstrap.method(first),
        headlines=HEADLINES,
        colours=COLOURS,
    )


def _section(
    name: str, result: Result, bootstrap: Bootstrap, photographs: "PhotographFolder | None"
) -> dict[str, Any]:
    """All that the page shows of one run."""
    from snellen.report.gallery import data_uri, gallery_of
    from snellen.report.plots import plots_of, svg_of

    sheets = result.sheets | result.explainer.sheets()
    spread_rows = class_spread_rows(result)
    title = f"spread of each {result.recipe.task_type.class_noun}"
    sheets["class_spread"] = Sheet(title, spread_rows, len(spread_rows))
    return {
        "name": name,
        "result": result,
        "intervals": intervals_of(result, bootstrap.draws(result)),
        "plots": [(plot.title, data_uri("svg+xml", svg_of(plot))) for plot in plots_of(result)],
        "classes": _class_rows(result),
        "sheets": [
            _shortened(sheet)
            for key, sheet in sheets.items()
            if sheet.rows and (sheet.printed or key == "slices")
        ],
        "explorer": _threshold_explorer(result),
        "gallery": gallery_of(result, photographs),
    }


def _class_rows(result: Result) -> list[dict[str, Any]]:
    """The classes that occur. A single class would only repeat the metrics."""
    if len(result.per_class) < 2:
        return []
    rows = zip(rows_called(result, "classes"), result.per_class.values(), strict=True)
    return [row for row, values in rows if is_used(values)]


def notebook_html(result: Result) -> str:
    """The metrics, what the terminal says below them, and the signature."""
    return _templates().get_template("notebook.html").render(result=result)


@functools.cache
def _templates() -> jinja2.Environment:
    environment = jinja2.Environment(
        loader=jinja2.PackageLoader("snellen.report"),
        autoescape=True,
        trim_blocks=True,
        lstrip_blocks=True,
        undefined=jinja2.StrictUndefined,
    )
    environment.filters |= {
        "number": number_text,
        "interval": interval_text,
        "difference": difference_text,
        "p": p_text,
        "counts": counts_text,
        "undefined_lines": undefined_lines,
        "shows_spread": shows_spread,
        "spread_cells": spread_cells,
        "plain": printable,
        "clipped": clipped,
    }
    return environment


def _shortened(sheet: Sheet) -> Sheet:
    if sheet.printed >= len(sheet.rows):
        return sheet
    return sheet._replace(rows=sheet.rows[: min(2 * sheet.printed, MOST_ROWS)])


def _threshold_explorer(result: Result) -> dict[str, Any] | None:
    """The counts at some hundreds of thresholds, for all classes together and for each."""
    try:
        classes = result.explainer.decisions()
    except InputError:
        return None
    pooled = Decisions.pooled(list(classes.values()))
    ends = [float(side[at]) for side in (pooled.hits, pooled.false) if len(side) for at in (0, -1)]
    if not ends:
        return None
    low, high = (0, 1) if min(ends) >= 0 and max(ends) <= 1 else (min(ends), max(ends))
    steps = np.arange(STEPS + 1) / STEPS
    hits = pooled.hits[:: max(len(pooled.hits) // STEPS, 1)].tolist()  # scores may be bunched
    shared = [*(low * (1 - steps) + high * steps), *hits, np.nextafter(max(ends), np.inf)]
    largest = set(sorted(classes, key=lambda title: -classes[title].positives)[:MOST_EXPLORED])
    offered = [(name, each) for name, each in classes.items() if name in largest]
    if len(classes) > 1:
        offered.insert(0, ("all classes", pooled))
    listing = []
    for name, decisions in offered:
        thresholds = np.union1d(shared, decisions.cheapest())
        counts = decisions.at(thresholds)
        listing.append(
            {
                "name": clipped(name, 60),
                "positives": decisions.positives,
                "thresholds": thresholds.tolist(),
                "TP": counts["TP"].tolist(),
                "FP": counts["FP"].tolist(),
            }
        )
    return {"start": pooled.best(), "classes": listing}
