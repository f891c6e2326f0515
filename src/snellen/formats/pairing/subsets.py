"""``--only-images``: score some of the samples, such as one fold."""

import os
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Literal, NamedTuple

import numpy as np

from snellen.core import options
from snellen.core.arrays import Flags, Rows
from snellen.core.errors import InputError, counted, listed, quote_for_message
from snellen.core.ids import Id, as_ids, id_order
from snellen.core.options import input_option
from snellen.formats.folders import ending_of, stem_id
from snellen.formats.pairing.image_names import SampleNames, stem_of
from snellen.formats.text_files import read_lines
from snellen.formats.unsupported import FORMAT_NAMES

PREDICTED: Literal["predicted"] = "predicted"
OPTION = "only_images (--only-images)"
ABOUT = (
    "score only some samples. Give their ids separated by commas, or a file with an id or file"
    " name on each line. Or give predicted, for the samples that have a prediction"
)
METAVAR = "ID,...|predicted|FILE"


class SampleList(tuple[Id, ...]):
    """The entries of a list. Each is a sample's id or, failing that, its file's path or name."""

    @cached_property
    def _by_stem(self) -> dict[Id, list[Id]]:
        entries: dict[Id, list[Id]] = {}
        for entry in self:
            entries.setdefault(stem_of(_file_path(entry)), []).append(entry)
        return entries

    def find(self, truth: SampleNames, *, is_batch: bool = False) -> dict[Id, int]:
        """The position of each entry's sample. A batch takes time for its own samples only."""
        if not is_batch and all(entry in truth.positions for entry in self):
            return {entry: truth.positions[entry] for entry in self}
        ids = list(truth.positions)
        files = SampleNames(truth.source, list(map(_file_path, ids)), "folder")
        stems = dict.fromkeys(map(stem_of, files.ids))
        entries = [entry for stem in stems for entry in self._by_stem.get(stem, ())]
        paths = SampleNames(OPTION, list(map(_file_path, entries)), "written")

        found = {}
        for entry, candidates in zip(entries, files.candidates(paths), strict=True):
            if entry in truth.positions:
                found[entry] = truth.positions[entry]
            elif len(candidates) > 1:
                rivals = listed((ids[position] for position in candidates), 3)
                cause = f"{quote_for_message(entry)} in {OPTION} may be {rivals}."
                raise InputError(cause, "List each sample by its whole id.")
            elif candidates:
                found[entry] = truth.positions[ids[candidates[0]]]
        return found


Subset = tuple[Id, ...] | Literal["predicted"]


def subset_of(value: str | os.PathLike[str] | Iterable[int | str]) -> Subset:
    """The option's converter."""
    if isinstance(value, str) and value == PREDICTED:
        return PREDICTED
    if isinstance(value, str) and value.startswith("@"):
        value = read_lines(value[1:])
    elif isinstance(value, os.PathLike) or (isinstance(value, str) and _names_a_list(value)):
        value = read_lines(value)
    ids = list(set(as_ids(options.several(lambda item: item)(value))))
    return SampleList(ids[position] for position in id_order(ids))


@dataclass(eq=False, repr=False, kw_only=True)
class PairingOptions:
    """Which of the samples are scored."""

    only_images: Subset | None = input_option(None, subset_of, ABOUT, METAVAR)

    def require_listed(self, ids: Sequence[Id]) -> None:
        """Refuse an entry that none of the batches has brought."""
        review_listed(self.only_images, ids, may_be_ignored=False)


class Selection(NamedTuple):
    """A subset, as it applies to one input. A batch need not hold all that a list names."""

    subset: Subset | None = None
    is_batch: bool = False

    def positions_among(self, truth: SampleNames, has_prediction: Flags) -> Rows:
        """The true samples to score, in their order."""
        if self.subset is None:
            return np.arange(len(truth.ids), dtype=np.int64)
        if self.subset == PREDICTED:
            return np.flatnonzero(has_prediction)
        entries = _as_list(self.subset)
        found = entries.find(truth, is_batch=self.is_batch)
        if len(found) < len(entries) and not self.is_batch:
            unknown = [entry for entry in entries if entry not in found]
            cause = f"{OPTION}: {truth.source} has no {listed(unknown, 4)}."
            raise InputError(cause, f"Its ids are {listed(truth.ids, 4)}.")
        return np.array(sorted(set(found.values())), np.int64)

    def mask_of(self, samples: SampleNames) -> Flags:
        """Which of a batch's samples are scored, where each has a prediction and may come twice."""
        positions = self.positions_among(samples, np.ones(len(samples.ids), bool))
        chosen = {samples.ids[position] for position in positions.tolist()}
        return np.array([key in chosen for key in samples.ids], bool)

    def summary_line(self, truth: SampleNames, scored_count: int) -> str:
        """Empty if nothing is left out. All batches give one line, so theirs has no counts."""
        if scored_count == len(truth.ids):
            return ""
        if self.is_batch:
            return f"Scored only the samples that {OPTION} selects."
        return f"Scored {scored_count:,} of the {len(truth.ids):,} in {truth.source}."

    def require_ids(self, has_ids: bool) -> None:
        """A list cannot name samples that are merely numbered."""
        if not has_ids and self.subset not in (None, PREDICTED):
            raise InputError(
                f"{OPTION} needs samples that have ids.",
                "Give folders, tables with ids or dictionaries, or pass ids= to update().",
            )


EVERY_SAMPLE = Selection()


def review_listed(subset: Subset | None, scored: Sequence[Id], *, may_be_ignored: bool) -> str:
    """After the last batch, refuse the entries of a list that no batch has brought.

    Where some samples ``may_be_ignored`` by a rule, that is no fault, and the result is a note.
    """
    if subset is None or subset == PREDICTED:
        return ""
    entries = _as_list(subset)
    found = entries.find(SampleNames("the batches", scored))
    taken = set(found.values())
    if len(taken) < len(scored):  # or "a" was listed, and a batch without it had "night/a"
        others = [key for position, key in enumerate(scored) if position not in taken]
        raise InputError(
            f"The batches have {listed(others, 3)}, which {OPTION} does not list.",
            "Give every evaluator the same list, with each sample's whole id.",
        )
    unseen = [entry for entry in entries if entry not in found]
    if not unseen:
        return ""
    count = counted(len(unseen), "sample")
    if may_be_ignored:
        return f"{OPTION} lists {count} that no batch had, or that is ignored: {listed(unseen, 4)}."
    raise InputError(
        f"{OPTION}: the ground truth has no {listed(unseen, 4)}.",
        "Remove them from the list. Or, in an Evaluator, pass them to update() before compute().",
    )


def _as_list(entries: tuple[Id, ...]) -> SampleList:
    return entries if isinstance(entries, SampleList) else SampleList(entries)


def _names_a_list(text: str) -> bool:
    return os.path.isfile(text) or ending_of(text) == ".txt"


def _file_path(name: Id) -> Id:
    """Without the extension of any known format."""
    if isinstance(name, int):
        return name
    path = name.replace("\\", "/").removeprefix("./")
    ending = ending_of(path)
    if ending in FORMAT_NAMES or ending == ".txt":
        path = path[: -len(ending)]
    return stem_id(path)
