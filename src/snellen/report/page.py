"""One self-contained HTML page, for one run or several."""

from collections.abc import Mapping, Sequence

from snellen.analysis.comparable_runs import require_comparable
from snellen.analysis.groups import groups_of
from snellen.analysis.resampling import Bootstrap
from snellen.analysis.runs import Run, opened, without_folders
from snellen.core.parallel.threads import Progress
from snellen.core.paths.output_kinds import REPORT
from snellen.core.paths.outputs import drafted, require_other
from snellen.core.result import GroupBy, Result, Slices
from snellen.core.tallies.damage import damage_reported
from snellen.formats.source import FilePath
from snellen.report.sections.rendering import render

__all__ = ["write_report"]


def write_report(
    runs: Run | Sequence[Run] | Mapping[str, Run],
    path: FilePath,
    *,
    images: FilePath | None = None,
    classes: str | Sequence[str] = (),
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
    classes : str or list of str, optional
        Draw the worst samples of these classes. By default, those of the weakest classes.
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
    from snellen.report.sections.whole_page import page_html

    named = opened(runs)
    _require_other_than_inputs(path, named, images, slices)
    if not isinstance(runs, Mapping):
        named = without_folders(named)
    with damage_reported(*(result.loaded_from for result in named.values())):
        require_comparable(named)
        groups = groups_of(next(iter(named.values())), group_by, slices)
        bootstrap = Bootstrap.of(resamples, seed, threads, progress, groups)
        if slices is not None:
            group_column = group_by if isinstance(group_by, str) else None
            named = {name: run.sliced(slices, without=group_column) for name, run in named.items()}
        page = page_html(named, bootstrap, images, classes)
    with drafted(path) as draft, open(draft, "w", encoding="utf-8", errors="replace") as file:
        file.write(page)


def _require_other_than_inputs(
    path: FilePath, runs: dict[str, Result], images: FilePath | None, slices: Slices | None
) -> None:
    inputs: list[object] = [images, slices]
    for result in runs.values():
        inputs += [result.loaded_from, *result.input_paths]
    require_other(path, *inputs, kind=REPORT)


def notebook_html(result: Result) -> str:
    """The metrics, what the terminal says below them, and the signature."""
    return render("notebook.html", result=result)
