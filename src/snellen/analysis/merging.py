"""Join shards that separate jobs scored."""

from dataclasses import replace

from snellen.analysis.comparable_runs import conditions_of, version_notes
from snellen.analysis.runs import Run, opened
from snellen.core.comparability import Purpose, differences
from snellen.core.errors import InputError, counted
from snellen.core.paths.named_files import paths_among
from snellen.core.result import Result
from snellen.core.tallies.damage import damage_reported
from snellen.core.tallies.repeats import without_repeats
from snellen.core.tally import Tally
from snellen.core.task import with_warnings


def merge(*runs: Run) -> Result:
    """Join the runs of separate shards.

    Parameters
    ----------
    *runs : Result or path
        Scored with the same options. A sample that several have alike counts once.

    Returns
    -------
    Result
        What one run of all their samples would give.
    """
    return with_warnings(merged(list(runs)))


def merged(runs: list[Run]) -> Result:
    """The same, without raising the notes as warnings."""
    named = opened(runs)
    files = [run.loaded_from for run in named.values()]
    with damage_reported(*files):
        result = _merged(_aligned(named))
    inputs = paths_among(files) + tuple(path for run in named.values() for path in run.input_paths)
    return replace(result, input_paths=inputs)


def _aligned(named: dict[str, Result]) -> dict[str, Result]:
    runs = list(named.values())
    if any(run.task != runs[0].task for run in runs):
        return named
    tallies = runs[0].recipe.task().align_shards([run.tally for run in runs])
    return {
        name: replace(run, tally=tally)
        for (name, run), tally in zip(named.items(), tallies, strict=True)
    }


def _merged(named: dict[str, Result]) -> Result:
    (name, first), *others = named.items()
    for other_name, other in others:
        faults = differences(conditions_of(first), conditions_of(other), Purpose.JOIN)
        if faults:
            raise InputError(
                f"{name} and {other_name} cannot be merged.",
                *faults,
                "Score every shard with the same options.",
            )
    task, whole = first.recipe.task(), _joined(named)
    try:
        tally = without_repeats(whole, task.sample_noun)
    except InputError as error:
        cause = f"The runs conflict. {str(error).splitlines()[0]}"
        raise InputError(
            cause, "Give each shard its own samples, with ids that no other shard has."
        ) from None
    result = task.result(tally)
    readings = result.readings
    if len(tally) < len(whole):
        repeated = counted(len(whole) - len(tally), task.sample_noun)
        readings += (f"Counted once: {repeated} that several runs have.",)
    return replace(result, notes=(*result.notes, *version_notes(named)), readings=readings)


def _joined(runs: dict[str, Result]) -> Tally:
    """Samples without ids are numbered on from run to run."""
    tally = Tally.join([run.tally for run in runs.values()])
    if tally.has_ids:
        return tally
    outcomes = {(run.tally.digests.tobytes(), *run.metrics.values()) for run in runs.values()}
    if any(run.tally.has_ids for run in runs.values()):
        raise InputError("Some of the runs have ids for their samples, and others do not.")
    if len(outcomes) < len(runs):
        raise InputError(
            "Two of the runs seem to be the same one.", "If they are not, give their samples ids."
        )
    return replace(tally, ids=range(len(tally)))
