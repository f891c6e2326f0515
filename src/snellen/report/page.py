"""One self-contained HTML page, for one run or several."""

import functools
import os
from collections.abc import Mapping
from typing import Any

import jinja2
import numpy as np

from snellen.analysis.comparable_runs import require_comparable
from snellen.analysis.comparing import comparison_of
from snellen.analysis.resampling import Bootstrap, intervals_of
from snellen.analysis.runs import Run, opened
from snellen.core.errors import InputError, clipped, printable
from snellen.core.explain.plot_data import COLOURS
from snellen.core.explain.threshold_curves import Decisions
from snellen.core.parallel.threads import Progress
from snellen.core.paths.output_kinds import REPORT
from snellen.core.paths.outputs import drafted, require_other
from snellen.core.result import Result
from snellen.core.summary import Sheet
from snellen.core.tallies.damage import damage_reported
from snellen.formats.source import FilePath
from snellen.report.comparisons import difference_text, p_text
from snellen.report.exporting import rows_called
from snellen.report.terminal import (
    counts_text,
    interval_text,
    is_used,
    number_text,
    undefined_lines,
)

HEADLINES = 4
MOST_ROWS = 40  # of a further table
MOST_EXPLORED = 300  # classes that the threshold explorer offers, by their support
STEPS = 200


def write_report(
    runs: Run | list[Run] | Mapping[str, Run],
    path: FilePath,
    *,
    images: FilePath | None = None,
    slices: Any = None,
    resamples: int = 200,
    seed: int = 0,
    threads: int | None = None,
    progress: Progress | None = None,
) -> None:
    """Write one HTML file that works offline.

    Parameters
    ----------
    runs
        A result or a saved run's path, a list of them, or a dictionary of them by name. Several
        must be comparable, and the first is the baseline.
    images
        A folder of photographs, named as the samples are, to draw the worst ones on.
    slices
        A table of the samples' attributes, as for ``Result.sliced``.
    """
    from snellen.report.gallery import photographs_in

    named = opened(runs)
    inputs = [images, slices]
    for result in named.values():
        inputs += [result.loaded_from, *result.input_paths]
    require_other(path, *inputs, kind=REPORT)
    if not isinstance(runs, Mapping) and len(set(map(os.path.basename, named))) == len(named):
        named = {os.path.basename(name): result for name, result in named.items()}
    bootstrap = Bootstrap.of(resamples, seed, threads, progress)
    first = next(iter(named.values()))
    with damage_reported(*(result.loaded_from for result in named.values())):
        require_comparable(named)
        photographs = None if images is None else photographs_in(images)
        sections = [
            _section(name, result, slices, bootstrap, photographs) for name, result in named.items()
        ]
        template = _templates().get_template("report.html")
        page = template.render(
            first=first,
            sections=sections,
            comparison=comparison_of(named, bootstrap) if len(named) > 1 else None,
            method=bootstrap.method(first),
            headlines=HEADLINES,
            colours=COLOURS,
        )
    with drafted(path) as draft, open(draft, "w", encoding="utf-8", errors="replace") as file:
        file.write(page)


def _section(
    name: str, result: Result, slices: Any, bootstrap: Bootstrap, photographs: Any
) -> dict[str, Any]:
    """All that the page shows of one run."""
    from snellen.report.gallery import data_uri, gallery_of
    from snellen.report.plots import plots_of, svg_of

    shown = result if slices is None else result.sliced(slices)
    sheets = shown.sheets | result.explainer.sheets()
    return {
        "name": name,
        "result": shown,
        "intervals": intervals_of(result, bootstrap.draws(result)),
        "plots": [(plot.title, data_uri("svg+xml", svg_of(plot))) for plot in plots_of(result)],
        "classes": _class_rows(result),
        "sheets": [
            _shortened(sheet)
            for key, sheet in sheets.items()
            if sheet.rows and (sheet.printed or key == "slices")
        ],
        "explorer": _explorer(result),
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
        "plain": printable,
        "clipped": clipped,
    }
    return environment


def _shortened(sheet: Sheet) -> Sheet:
    return (
        sheet
        if sheet.printed >= len(sheet.rows)
        else sheet._replace(rows=sheet.rows[: min(2 * sheet.printed, MOST_ROWS)])
    )


def _explorer(result: Result) -> dict[str, Any] | None:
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
    offered = [("all classes", pooled)] * (len(classes) > 1) + [
        each for each in classes.items() if each[0] in largest
    ]
    listing = []
    for name, each in offered:
        counts = each.at(thresholds := np.union1d(shared, each.cheapest()))
        lists = {"thresholds": thresholds, "TP": counts["TP"], "FP": counts["FP"]}
        listing.append(
            {"name": clipped(name, 60), "positives": each.positives}
            | {key: values.tolist() for key, values in lists.items()}
        )
    return {"start": pooled.best(), "classes": listing}
