"""The names of class indexes, from a text file or from Ultralytics' ``data.yaml``."""

import os
from collections.abc import Mapping
from typing import Any

from snellen.core.errors import InputError
from snellen.core.ids import Id, as_ids
from snellen.formats.folders import ending_of
from snellen.formats.source import FilePath, is_path
from snellen.formats.text_files import read_text
from snellen.formats.unsupported import unsupported

SUPPORTED = "a text file with one class name on each line, or a data.yaml"


def class_names(value: Any) -> dict[Id, str]:
    """An option's converter: from a file, a list or a dictionary."""
    if is_path(value):
        value = read_class_names(value)
    if not isinstance(value, Mapping):
        value = dict(enumerate(value))
    return dict(zip(as_ids(value), map(str, value.values()), strict=True))


def read_class_names(path: FilePath) -> list[Any] | dict[Any, Any]:
    """Names from index 0, or by index."""
    if ending_of(path) in (".json", ".xml", ".xlsx", ".pkl", ".pt", ".npy"):
        raise unsupported(path, SUPPORTED)
    names = _yaml_names(path) if ending_of(path) in (".yaml", ".yml") else _listed_names(path)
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
            " names after it cannot be told.",
            "Remove the line or, if it stands for an unused index, write a name on it.",
        )
    return names


def _yaml_names(path: FilePath) -> list[Any] | dict[Any, Any]:
    import yaml

    try:  # every scalar stays text, so that a class called "no" does not become False
        content = yaml.load(read_text(path), yaml.BaseLoader)
    except (yaml.YAMLError, RecursionError) as error:
        raise InputError(f"{os.fspath(path)} is not YAML.", " ".join(str(error).split())) from None
    names = content.get("names") if isinstance(content, dict) else None
    values = names.values() if isinstance(names, dict) else names
    if not isinstance(names, list | dict) or not all(type(name) is str for name in values):  # type: ignore[union-attr]
        cause = f'{os.fspath(path)} has no list of "names".'
        raise InputError(cause, "Write names: [cat, dog], or names: {0: cat, 1: dog}.")
    return names
