"""``--only-images``: score some of the samples, such as one fold."""

import os
from collections.abc import Collection, Iterable
from typing import Literal

from snellen.core import options
from snellen.core.errors import InputError, listed, quote_for_message
from snellen.core.ids import Id, as_ids, id_order
from snellen.formats.folders import ending_of, stem_id
from snellen.formats.text_files import read_lines

PREDICTED: Literal["predicted"] = "predicted"
Subset = tuple[Id, ...] | Literal["predicted"]
ABOUT = (
    "score only these samples: ids with commas between, a file with an id or file name on each"
    " line, or predicted for those that have a prediction"
)
METAVAR = "ID,...|predicted|FILE"


def subset_of(value: str | os.PathLike[str] | Iterable[Id]) -> Subset:
    """The option's converter."""
    if isinstance(value, str) and value == PREDICTED:
        return PREDICTED
    if isinstance(value, str) and value.startswith("@"):
        value = read_lines(value[1:])
    elif isinstance(value, os.PathLike) or (isinstance(value, str) and _names_a_list(value)):
        value = read_lines(value)
    ids = list(set(as_ids(options.several(lambda item: item)(value))))
    return tuple(ids[position] for position in id_order(ids))


def chosen_ids(wanted: Iterable[Id], known: Collection[Id], source: str) -> set[Id]:
    """The ids that a list means. An entry is an id or, failing that, a file's path or name."""
    by_stem: dict[str, list[Id]] = {}
    for key in known:
        by_stem.setdefault(str(key).rpartition("/")[2], []).append(key)
    chosen, unknown = set(), []
    for entry in wanted:
        candidates = [entry] if entry in known else _files_called(str(entry), by_stem)
        if len(candidates) > 1:
            cause = (
                f"{quote_for_message(entry)} in only_images (--only-images) may be"
                f" {listed(candidates, 3)}."
            )
            raise InputError(cause, "List each sample by its path within the folder.")
        if not candidates:
            unknown.append(entry)
        chosen.update(candidates)
    if unknown:
        cause = f"only_images (--only-images): {source} has no {listed(unknown, 4)}."
        raise InputError(cause, f"Its ids are {listed(known, 4)}.")
    return chosen


def _names_a_list(text: str) -> bool:
    return os.path.isfile(text) or ending_of(text) == ".txt"


def _files_called(entry: str, by_stem: dict[str, list[Id]]) -> list[Id]:
    """The ids with a path's stem; of several, the one in which the path ends."""
    path = str(stem_id(entry.replace("\\", "/")))
    if path.rpartition("/")[2] not in by_stem:
        path = path[: len(path) - len(ending_of(path))]
    candidates = by_stem.get(path.rpartition("/")[2], [])
    return [key for key in candidates if f"/{path}".endswith(f"/{key}")] or candidates
