"""Whether runs may be set beside each other."""

from collections.abc import Iterator, Mapping

import numpy as np

from snellen.core.comparability import Conditions, Purpose, differences
from snellen.core.errors import InputError, counted, listed, quote_for_message
from snellen.core.ids import moves
from snellen.core.result import Result
from snellen.core.tally import truths_differ


def require_comparable(runs: Mapping[str, Result]) -> None:
    """Refuse runs whose task, settings or truth differ, and say all that does."""
    (name, first), *others = runs.items()
    for other_name, other in others:
        faults = differences(conditions_of(first), conditions_of(other), Purpose.COMPARE)
        # What the truth's digests cover depends on the settings.
        faults = faults or list(_unlike_truths(first, other, name, other_name))
        faults = faults or list(first.recipe.task().unlike_tallies(first.tally, other.tally))
        if faults:
            raise InputError(
                f"{name} and {other_name} cannot be compared.",
                *faults,
                "Score both on the same ground truth, with the same options.",
            )


def conditions_of(run: Result) -> Conditions:
    """How a run was made."""
    return run.recipe.task().conditions(run.tally)


def lost_classes(old: Result, new: Result, metric: str) -> str:
    """A mean can rise just because a class has left it. Empty if none with a score has."""
    lost = [
        title
        for title, row in old.per_class.items()
        if title in new.per_class  # one run may have names and the other bare indexes
        and row.get(metric)
        and new.per_class[title].get(metric) is None
    ]
    if not lost or not new.explainer.averages_classes:
        return ""
    return f"{metric} leaves out {listed(lost, 4)}, where it has become undefined"


def unfound_classes(result: Result, metric: str) -> str:
    """The same without a baseline: classes that a mean lacks because they are never found."""
    rows = result.per_class.items() if result.explainer.averages_classes else ()
    lost = [title for title, row in rows if row.get("recall") == 0 and row.get(metric, 0) is None]
    return f"{metric} leaves out {listed(lost, 4)}, which is never predicted" if lost else ""


def version_notes(runs: Mapping[str, Result]) -> list[str]:
    """A different version only gets a note."""
    versions = sorted({str(run.fields["snellen"]) for run in runs.values()})
    if len(versions) == 1:
        return []
    return [f"The runs were scored by different versions: {', '.join(versions)}."]


def _unlike_truths(one: Result, other: Result, name: str, other_name: str) -> Iterator[str]:
    if not one.explainer.pairs_samples:
        yield from one.explainer.unlike_sets(other)
        return
    for label, title in one.tally.classes.items() if one.explainer.has_class_ids else ():
        other_title = other.tally.classes.get(label, title)
        if other_title != title and str(label) not in (other_title, title):
            names = f"{quote_for_message(title)} against {quote_for_message(other_title)}"
            yield f"class {quote_for_message(label)}: {names}"
            break
    ids, noun = one.tally.ids, one.recipe.task_type.sample_noun
    places = moves(ids, other.tally.ids)
    for run, title, counterpart in ((one, name, other), (other, other_name, one)):
        unshared = [key for key in run.tally.ids if key not in counterpart.tally.positions]
        if unshared:
            yield f"{noun}s: only {title} has {listed(unshared, 4)}"
    if _has_same_truth_under_other_ids(one, other):
        yield (
            "The ground truth has the same content, but other ids. With a pattern, an id is only"
            " the part that * matches. Give the ground truth in the same way in both runs."
        )
    differ = truths_differ(one.tally, np.arange(len(ids)), other.tally, places.astype(np.int64))
    changed = np.flatnonzero((places >= 0) & differ)
    if len(changed):
        yield (
            f"truth: it differs in {counted(len(changed), noun)}:"
            f" {listed((ids[at] for at in changed.tolist()), 4)}"
        )
    elif len(ids) == len(other.tally) and places.min() >= 0:
        yield from one.explainer.unlike_classes(other, name, other_name)


def _has_same_truth_under_other_ids(one: Result, other: Result) -> bool:
    if set(one.tally.ids) == set(other.tally.ids):
        return False
    return np.array_equal(np.sort(one.tally.digests), np.sort(other.tally.digests))
