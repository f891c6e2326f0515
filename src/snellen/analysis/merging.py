"""Join shards that separate jobs scored."""

from snellen.analysis.likeness import unlike_settings
from snellen.analysis.runs import Run, opened
from snellen.core.errors import InputError
from snellen.core.repeats import without_repeats
from snellen.core.result import Result
from snellen.core.tally import Tally
from snellen.core.task import with_warnings


def merge(*runs: Run) -> Result:
    """The result of all the runs' samples. A sample that several have alike counts once."""
    return with_warnings(merged(list(runs)))


def merged(runs: list[Run]) -> Result:
    """The same, without raising the notes as warnings."""
    (name, first), *others = (named := opened(runs)).items()
    for other_name, other in others:
        faults = list(unlike_settings(first, other))
        if not faults and (ours := first.recipe.options) != (theirs := other.recipe.options):
            faults = [
                f"{key}: {ours.get(key)} against {theirs.get(key)}"
                for key in ours
                if key != "protocol" and ours[key] != theirs.get(key)
            ]
        if faults:
            raise InputError(
                f"{name} and {other_name} cannot be merged.",
                *faults,
                "Score every shard with the same options.",
            )
    task = first.recipe.task()
    try:
        tally = without_repeats(Tally.join([run.tally for run in named.values()]), task.sample_noun)
    except InputError as error:
        cause = str(error).partition("\n")[0]
        raise InputError(
            f"The runs conflict. {cause}",
            "Give each shard its own samples, with ids that no other has.",
        ) from None
    return task.result(tally)
