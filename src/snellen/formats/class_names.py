"""Class names: from a text file or Ultralytics' ``data.yaml``, and in other spellings."""

import os
import re
import unicodedata
from collections.abc import Callable, Iterable, Mapping
from typing import TypeGuard

from snellen.core.errors import InputError
from snellen.core.ids import Id, as_ids
from snellen.formats.folders import ending_of
from snellen.formats.source import FilePath
from snellen.formats.text_files import read_text
from snellen.formats.unsupported import unsupported

SUPPORTED = "a text file with one class name on each line, or a data.yaml"


def class_names(
    value: str | os.PathLike[str] | Iterable[str] | Mapping[int, str] | Mapping[str, str],
) -> dict[Id, str]:
    """An option's converter: from a file, a list or a dictionary."""
    names = read_class_names(value) if isinstance(value, str | os.PathLike) else value
    by_id = names if isinstance(names, Mapping) else dict(enumerate(names))
    return dict(zip(as_ids(by_id), map(str, by_id.values()), strict=True))


def read_class_names(path: FilePath) -> list[str] | dict[str, str]:
    """Names from index 0, or by index."""
    if ending_of(path) in (".json", ".xml", ".xlsx", ".pkl", ".pt", ".npy"):
        raise unsupported(path, SUPPORTED)
    names = names_in_yaml(read_yaml(path), path) if is_yaml(path) else _listed_names(path)
    if not names:
        raise InputError(f"{os.fspath(path)} names no classes.")
    return names


def _listed_names(path: FilePath) -> list[str]:
    """Tools differ on whether a blank line takes up an index, so only the last may be blank."""
    text = read_text(path).rstrip()
    names = [line.strip() for line in text.split("\n")] if text else []
    if "" in names:
        raise InputError(
            f"{os.fspath(path)}, line {names.index('') + 1:,}: it is blank, so the indexes of the"
            " names after it are not clear.",
            "Remove the line or, if it stands for an unused index, write a name on it.",
        )
    return names


def is_yaml(given: object) -> TypeGuard[FilePath]:
    """Whether an argument is the path of a YAML file."""
    return isinstance(given, str | os.PathLike) and ending_of(given) in (".yaml", ".yml")


def read_yaml(path: FilePath) -> object:
    """Every scalar stays text, so that a class called "no" does not become False."""
    import yaml

    try:
        return yaml.load(read_text(path), yaml.BaseLoader)
    except RecursionError:
        raise InputError(f"{os.fspath(path)} is nested too deeply to be read.") from None
    except yaml.YAMLError as error:
        raise InputError(f"{os.fspath(path)} is not YAML.", " ".join(str(error).split())) from None


def names_in_yaml(content: object, path: FilePath) -> list[str] | dict[str, str]:
    """The "names" of a data.yaml."""
    names = content.get("names") if isinstance(content, dict) else None
    if not isinstance(names, list | dict) or not _are_texts(names):
        cause = f'{os.fspath(path)} has no list of "names".'
        raise InputError(cause, "Write names: [cat, dog], or names: {0: cat, 1: dog}.")
    return names


def _are_texts(names: list[object] | dict[str, object]) -> bool:
    values = names.values() if isinstance(names, dict) else names
    return all(type(name) is str for name in values)


def folded(name: str) -> str:
    """A name without its differences of letter case, spacing and character width."""
    return " ".join(unicodedata.normalize("NFKC", name).casefold().split())


def joined_up(name: str) -> str:
    """The same without separators or a full stop. ``1-1`` and ``11`` stay apart."""
    if name.startswith(("/m/", "/g/")):  # in Open Images' ids, "_" is a digit
        return name
    spaced = re.sub(r"(?<=[^\W_])[-_ ]+(?=[^\W_])", " ", folded(name))
    if len(spaced) > 2:
        spaced = spaced.removesuffix(".")
    return re.sub(r"(?<=\D) | (?=\D)", "", spaced)


def two_spellings(names: Iterable[str]) -> tuple[str, str] | None:
    """Two names that look like one. Characters that differ in case are classes in earnest."""
    seen: dict[str, str] = {}
    for name in names:
        other = seen.setdefault(joined_up(name), name)
        if other != name and len(name) > 2:
            return other, name
    return None


class ClassFinder:
    """Finds a name as written or, failing that, in any letter case, then with any separators."""

    def __init__(self, classes: Mapping[Id, str]) -> None:
        self._classes = classes
        self._tables: dict[Callable[[str], str], dict[str, list[Id]]] = {}

    def find(self, name: str) -> list[Id]:
        """The ids of the classes that are called so."""
        for spell in (str, folded, joined_up):
            found = self._table(spell).get(spell(name))
            if found:
                return found
        return []

    def _table(self, spell: Callable[[str], str]) -> dict[str, list[Id]]:
        """Built when it is first needed, as most names match exactly."""
        if spell not in self._tables:
            table: dict[str, list[Id]] = {}
            for key, name in self._classes.items():
                table.setdefault(spell(name), []).append(key)
            self._tables[spell] = table
        return self._tables[spell]
