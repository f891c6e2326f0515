"""The type of each entry in a saved run's manifest, and the check against it."""

from collections.abc import Iterable
from typing import Any

from snellen.analysis.migrations import Manifest
from snellen.core.tallies.damage import DamageError

# A type stands for itself, and a tuple is a choice. [X] is a list of X, and [X, Y] a pair.
# {str: X} is a dictionary of X, and any other dictionary has those keys.
NUMBER = (float, int)
VALUE = (float, int, type(None))
ID = (int, str)
LAYOUT: dict[str, Any] = {
    "task": str,
    "signature": str,
    "metrics": {str: VALUE},
    "per_class": {str: {str: (*VALUE, bool, str)}},
    "counts": {str: int},
    "notes": [str],
    "readings": [str],
    "inferred": [str],
    "why_undefined": {str: str},
    "sheets": {str: [str, [dict], int]},
    "intervals": {str: (type(None), [NUMBER, NUMBER])},
    "interval_method": str,
    "fields": {"snellen": str},
    "protocol": {"name": str},
    "options": {"metrics": [str]},
    "scopes": {str: str},
    "tally": {
        "ids": (int, [ID]),
        "digests": str,
        "classes": [[ID, str]],
        "class_groups": [[ID, str]],
        "notes": [str],
        "inferred": [str],
        "facts": dict,
        "has_ids": bool,
        "tables": {str: {str: (str, [str], {"buffers": [str], "rows": str})}},
    },
}


def check_manifest(manifest: Manifest) -> None:
    """Raise DamageError unless a manifest of the current format can be printed and used."""
    _check_entries(manifest, LAYOUT, "")
    if not manifest["metrics"] or not manifest["counts"]:
        raise DamageError("it has no metrics or no counts")
    if manifest["intervals"] and manifest["intervals"].keys() != manifest["metrics"].keys():
        raise DamageError("its intervals are not those of its metrics")
    _check_ids(manifest["tally"]["ids"])
    tables = [list(manifest["per_class"].values())]
    tables += [rows for _, rows, _ in manifest["sheets"].values()]
    for rows in tables:
        if any(row.keys() != rows[0].keys() for row in rows):
            raise DamageError("the rows of one of its tables differ in their columns")


def check_stored_tally(stored: dict[str, Any]) -> None:
    """The same for a tally's entry alone."""
    _check_entries(stored, LAYOUT["tally"], "tally.")
    _check_ids(stored["ids"])


def _check_ids(ids: int | list[int | str]) -> None:
    if isinstance(ids, list) and len(set(ids)) < len(ids):
        raise DamageError("two of its samples have one id")


def _check_entries(entries: dict[str, Any], layouts: dict[str, Any], prefix: str) -> None:
    for key, layout in layouts.items():
        if key not in entries:
            raise DamageError(f"it lacks {prefix}{key}")
        if key == "tally" and isinstance(entries[key], dict):
            _check_entries(entries[key], layout, "tally.")
        elif not _fits(entries[key], layout):
            raise DamageError(f"its {prefix}{key} is not of the right type")


def _fits(value: Any, layout: Any) -> bool:  # noqa: ANN401 (the layout decides the value's type)
    if isinstance(layout, type):
        return type(value) is layout
    if isinstance(layout, tuple):
        return any(_fits(value, choice) for choice in layout)
    if type(value) is not type(layout):
        return False
    if isinstance(layout, dict):
        if str in layout:
            return _all_fit(value.values(), layout[str])
        return all(key in value and _fits(value[key], layout[key]) for key in layout)
    if len(layout) == 1:
        return _all_fit(value, layout[0])
    return len(value) == len(layout) and all(map(_fits, value, layout))


def _all_fit(values: Iterable[object], layout: object) -> bool:
    """A million ids are checked without a call for each."""
    choices = layout if isinstance(layout, tuple) else (layout,)
    if all(isinstance(choice, type) for choice in choices):
        return set(map(type, values)) <= set(choices)
    return all(_fits(value, layout) for value in values)
