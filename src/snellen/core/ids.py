"""Ids of samples and classes: one spelling for each, and one order."""

import itertools
import numbers
from abc import abstractmethod
from collections.abc import Iterable, Mapping, Sequence

import numpy as np
from numpy.typing import NDArray

from snellen.core.arrays import Codes, Rows
from snellen.core.errors import InputError, quote_for_message

Id = int | str


class IdColumn(Sequence[Id]):
    """The ids of a long table, which answers these questions without an object for each id."""

    @abstractmethod
    def has_repeats(self) -> bool:
        """Whether any id comes twice."""

    @abstractmethod
    def counts_from_zero(self) -> bool:
        """Whether the ids are 0 to N - 1, in any order."""

    @abstractmethod
    def digests(self) -> NDArray[np.uint64]:
        """What ``signature.id_digests`` gives for a list of them."""

    @abstractmethod
    def order_in(self, other: "IdColumn") -> Rows | None:
        """Each id's position in another column, if the two have the same ids, each once."""


def as_id(value: object) -> Id | None:
    """``1``, ``1.0``, ``"1"`` and a tensor holding 1 are one id. None if it cannot be an id."""
    if type(value) is int:
        return value
    if isinstance(value, np.integer):
        return int(value)
    if isinstance(value, str):
        digits = value.removeprefix("-")
        is_number = digits.isdecimal() and len(digits) < 40 and str(int(value)) == value
        return int(value) if is_number else str(value)
    if hasattr(value, "reshape"):
        values = value.reshape(-1).tolist()
        return as_id(values[0]) if len(values) == 1 else None
    if isinstance(value, bool) or not isinstance(value, numbers.Real):
        return None
    return int(value) if value % 1 == 0 else None  # type: ignore[call-overload]


def as_ids(values: object) -> list[Id]:
    """The ids that a caller gave for a batch of samples."""
    if hasattr(values, "reshape"):
        values = values.reshape(-1).tolist()
    if isinstance(values, str) or not isinstance(values, Iterable):
        values = [values]
    if isinstance(values, list) and set(map(type, values)) <= {int}:
        return values.copy()
    ids = []
    for value in values:
        found = as_id(value)
        if found is None:
            raise InputError(
                f"{quote_for_message(value)} is not an id.", "Use whole numbers or text."
            )
        ids.append(found)
    return ids


def has_repeats(ids: Sequence[Id]) -> bool:
    """Whether any id comes twice."""
    if isinstance(ids, IdColumn):
        return ids.has_repeats()
    return not isinstance(ids, range) and len(set(ids)) < len(ids)


def ids_at(ids: Sequence[Id], rows: Rows | list[int]) -> list[Id]:
    """The ids at some positions."""
    listed = list(ids) if isinstance(ids, IdColumn) else ids
    return [listed[row] for row in np.asarray(rows).tolist()]


def id_order(ids: Sequence[Id]) -> list[int]:
    """The positions that sort ids: as numbers if all are numbers, otherwise as text."""
    has_text = str in set(map(type, ids))
    keys = list(map(str, ids)) if has_text else list(ids)
    return sorted(range(len(ids)), key=keys.__getitem__)


def in_id_order(classes: Mapping[Id, str]) -> dict[Id, str]:
    """The same names, by rising id, with numbers before text."""
    return {key: classes[key] for key in sorted(classes, key=lambda key: (type(key) is str, key))}


def positions_of(ids: Iterable[Id]) -> dict[Id, int]:
    """Each id's position."""
    return dict(zip(ids, itertools.count()))


def moves(ids: Iterable[Id], among: Iterable[Id]) -> Codes:
    """The position of each of some ids among others; -1 where it has none."""
    positions = positions_of(among)
    return np.array([positions.get(key, -1) for key in ids], np.int32)


def united(*lists: Mapping[Id, str]) -> dict[Id, str]:
    """The classes of several lists, which must agree on their names."""
    classes: dict[Id, str] = {}
    for each in lists:
        classes |= new_names(classes, each) if classes else each
    return in_id_order(classes)


def new_names(known: Mapping[Id, str], more: Mapping[Id, str]) -> dict[Id, str]:
    """What a further list adds to some classes. The two must agree on their names."""
    if more.items() <= known.items():
        return {}
    added = {}
    for key, name in more.items():
        if key not in known or known[key] == str(key):  # a bare id gives way to a name
            added[key] = name
        elif name not in (known[key], str(key)):
            cause = (
                f"Class {quote_for_message(key)} is {quote_for_message(known[key])} in one batch"
                f" or shard, and {quote_for_message(name)} in another."
            )
            raise InputError(cause, "Use one list of classes throughout.")
    return added
