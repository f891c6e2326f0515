"""Samples that are not independent, such as a video's frames, and so are resampled together."""

from collections.abc import Mapping, Sequence
from typing import NamedTuple

import numpy as np

from snellen.analysis.samples import attribute_of_samples
from snellen.core.arrays import Rows
from snellen.core.errors import InputError, counted, listed, quote_for_message
from snellen.core.ids import Id
from snellen.core.result import GroupBy, Result, Slices


class Groups(NamedTuple):
    """Each sample's group. The samples are in id order, so this fits any run that has them."""

    source: str  # what they are grouped by, for the method line
    codes: Rows  # counting from 0

    @property
    def total(self) -> int:
        """How many groups there are."""
        return int(self.codes.max()) + 1

    def effective_total(self) -> float:
        """How many groups of equal size would give a mean the same variance (Kish's formula)."""
        sizes = np.bincount(self.codes).astype(float)
        return float(sizes.sum() ** 2 / np.square(sizes).sum())


def groups_of(result: Result, group_by: GroupBy | None, slices: Slices | None) -> Groups | None:
    """The user's groups, or else the task's. None if each sample stands alone."""
    if group_by is None:
        from_task = result.explainer.groups()
        return None if from_task is None else _numbered(result, from_task.noun, from_task.names)
    if isinstance(group_by, Mapping):
        source = "group_by"
        names = attribute_of_samples(result, group_by, "slice")
    elif isinstance(group_by, str):
        require_slices(slices)
        source = f"the column {quote_for_message(group_by)}"
        names = attribute_of_samples(result, slices, group_by)
    else:
        raise InputError(
            f"group_by cannot be a {type(group_by).__name__}.",
            "Give a column of the slices table, or a dictionary of each sample's group by its id.",
        )
    ungrouped = [key for key, name in zip(result.tally.ids, names, strict=True) if not name]
    if ungrouped:
        samples = counted(len(ungrouped), result.recipe.task_type.sample_noun)
        raise InputError(
            f"There is no group for {samples} in {source}: {listed(ungrouped, 4)}.",
            "Give every sample a group. An independent sample needs a group of its own.",
        )
    return _numbered(result, source, names)


def require_slices(slices: Slices | None) -> None:
    """Refuse the name of a column without its table."""
    if slices is None:
        raise InputError(
            "group_by (--group-by) names a column of the slices table, but no table was given.",
            "Add slices (--slices TABLE). The table needs that column, and a column named id.",
        )


def refuse_unused_slices(group_by: GroupBy | None, slices: Slices | None) -> None:
    """Where the table has no other use, it must not seem to have had an effect."""
    if slices is not None and not isinstance(group_by, str):
        raise InputError(
            "Here slices (--slices) is used only to group the samples, but no column was chosen.",
            "Name one with group_by (--group-by COLUMN), or leave the table out.",
        )


def _numbered(result: Result, source: str, names: Sequence[Id]) -> Groups:
    """Groups are numbered by their first sample, so that their names move no digit."""
    numbers: dict[Id, int] = {}
    in_id_order = np.argsort(result.tally.ranks()).tolist()
    codes = [numbers.setdefault(names[sample], len(numbers)) for sample in in_id_order]
    return Groups(source, np.array(codes, np.int64))
