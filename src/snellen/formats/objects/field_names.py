"""Field names as other tools spell them: ``isCrowd``, ``is_crowd`` and ``IsCrowd`` are one."""

from collections.abc import Collection, Iterable, Mapping
from functools import lru_cache
from typing import Any

SYNONYMS = {
    "areas": "area",
    "crowd": "iscrowd",
    "difficults": "difficult",
    "ignored": "ignore",
    "iscrowds": "iscrowd",
    "isdifficult": "difficult",
}


@lru_cache(maxsize=1024)
def plain_name(name: str) -> str:
    """In lower case, without separators, and in place of its synonyms."""
    letters = name.lower().replace("_", "").replace("-", "").replace(" ", "")
    return SYNONYMS.get(letters, letters)


def respellings(keys: Iterable[object], fields: Collection[str]) -> dict[str, str]:
    """The keys that are one of the fields in another spelling, each with that field."""
    by_plain_name = {plain_name(field): field for field in fields}
    return {
        key: by_plain_name[plain_name(key)]
        for key in keys
        if isinstance(key, str) and key not in fields and plain_name(key) in by_plain_name
    }


def respelt(record: Mapping[str, Any], new_names: Mapping[str, str]) -> dict[str, Any]:
    """A copy with the fields under their usual names. One that is already spelt so is kept."""
    return {field: record[key] for key, field in new_names.items() if key in record} | dict(record)
