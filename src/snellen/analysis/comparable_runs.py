"""Whether runs may be set beside each other."""

from collections.abc import Collection, Iterator, Mapping

import numpy as np

from snellen.core.errors import InputError, counted, listed, quote_for_message
from snellen.core.ids import moves
from snellen.core.protocol import UNRECORDED
from snellen.core.result import Result
from snellen.core.signature import setting_text
from snellen.core.tally import truths_differ


def require_comparable(runs: Mapping[str, Result]) -> None:
    """Refuse runs whose task, settings or truth differ, and say all that does."""
    (name, first), *others = runs.items()
    for other_name, other in others:
        faults = list(unlike_settings(first, other))
        # What the truth's digests cover depends on the settings.
        faults = faults or list(_unlike_truths(first, other, name, other_name))
        faults = faults or list(first.recipe.task().unlike_tallies(first.tally, other.tally))
        if faults:
            raise InputError(
                f"{name} and {other_name} cannot be compared.",
                *faults,
                "Score both on one truth, with the same options.",
            )


def unlike_settings(one: Result, other: Result, apart: Collection[str] = ()) -> Iterator[str]:
    """A line for each difference in the rules, or in what measuring found, but those ``apart``."""
    if one.task != other.task:
        yield f"task: {one.task} against {other.task}"
        return
    if one.protocol.name != other.protocol.name:
        yield f"protocol: {one.protocol.name} against {other.protocol.name}"
        return
    first, second = (run.protocol.settings() | run.tally.facts for run in (one, other))
    for name in first:
        if name not in second or name in apart or UNRECORDED in (first[name], second[name]):
            continue
        if first[name] != second[name]:
            yield (
                f"{name.replace('_', '-')}: {setting_text(first[name])} against"
                f" {setting_text(second[name])}"
            )


def lost_classes(old: Result, new: Result, metric: str) -> str:
    """A mean can rise just because a class has left it. Empty if none with a score has."""
    rows = (
        (title, row.get(metric), new.per_class[title].get(metric))
        for title, row in old.per_class.items()
        if title in new.per_class  # one run may have names and the other bare indexes
    )
    lost = [title for title, before, after in rows if before and after is None]
    fault = f"{metric} leaves out {listed(lost, 4)}, where it has become undefined"
    return fault if lost and new.explainer.averages_classes else ""


def unfound_classes(result: Result, metric: str) -> str:
    """The same without a baseline: classes that a mean lacks because they are never found."""
    rows = result.per_class.items() if result.explainer.averages_classes else ()
    lost = [title for title, row in rows if row.get("recall") == 0 and row.get(metric, 0) is None]
    return f"{metric} leaves out {listed(lost, 4)}, which is never predicted" if lost else ""


def version_notes(runs: Mapping[str, Result]) -> list[str]:
    """A different version only gets a note."""
    versions = sorted({str(run.fields["snellen"]) for run in runs.values()})
    return [f"The runs were scored by different versions: {', '.join(versions)}."] * (
        len(versions) > 1
    )


def _unlike_truths(one: Result, other: Result, name: str, other_name: str) -> Iterator[str]:
    if not one.explainer.pairs_samples:
        yield from _unlike_sets(one, other)
        return
    for label, title in one.tally.classes.items() if one.explainer.has_class_ids else ():
        own = other.tally.classes.get(label, title)
        if own != title and str(label) not in (own, title):
            yield (
                f"class {quote_for_message(label)}: {quote_for_message(title)} against"
                f" {quote_for_message(own)}"
            )
            break
    ids, noun = one.tally.ids, one.recipe.task_type.sample_noun
    places = moves(ids, other.tally.ids)
    for run, title, theirs in ((one, name, other), (other, other_name, one)):
        if lone := [key for key in run.tally.ids if key not in theirs.tally.positions]:
            yield f"{noun}s: only {title} has {listed(lone, 4)}"
    differ = truths_differ(one.tally, np.arange(len(ids)), other.tally, places.astype(np.int64))
    changed = np.flatnonzero((places >= 0) & differ)
    if len(changed):
        yield (
            f"truth: it differs in {counted(len(changed), noun)}:"
            f" {listed((ids[at] for at in changed.tolist()), 4)}"
        )
    elif len(ids) == len(other.tally) and places.min() >= 0:
        yield from _unlike_classes(one, other, name, other_name)


def _unlike_sets(one: Result, other: Result) -> Iterator[str]:
    """Samples do not pair, so the counts and the sums of the digests are all there is."""
    for key in one.recipe.task().signature_fields(one.tally):
        first, second = (setting_text(run.fields.get(key)) for run in (one, other))
        is_different = key in other.fields and first != second
        if key == "truth" and _count_positions(one) != _count_positions(other):
            is_different = one.tally.digests.sum() != other.tally.digests.sum()
        if is_different:
            yield f"{key}: {first} against {second}"
        elif (key, first) == ("generated", "unknown"):
            yield "generated: the counts are unknown. Save them with snellen statistics."


def _count_positions(run: Result) -> int:
    """Format 1 has no digests of positions."""
    return int(np.count_nonzero(run.tally.position_digests()))


def _unlike_classes(one: Result, other: Result, name: str, other_name: str) -> Iterator[str]:
    if one.explainer.averages_classes != other.explainer.averages_classes:
        binary = other_name if one.explainer.averages_classes else name
        yield f"classes: only {binary} is binary. Name the positive label with --positive."
        return
    first, second = (run.explainer.class_digests() for run in (one, other))
    if moved := [title for title, digest in first.items() if second.get(title, digest) != digest]:
        yield f"classes: {listed(moved, 4)} names other samples in each"
