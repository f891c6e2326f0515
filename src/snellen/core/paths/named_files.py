"""Which of a task's arguments name files."""

import os
import re
from collections.abc import Iterable, Mapping
from dataclasses import Field
from typing import Any

PATH_WORDS = frozenset({"DIR", "FILE", "FOLDER", "JSON", "MASKS", "PATH", "TABLE"})


def takes_a_path(option: Field[Any]) -> bool:
    """Whether an option's help offers a path, as ``N|FILE`` does."""
    return not PATH_WORDS.isdisjoint(re.findall(r"[A-Z]+", option.metadata["metavar"]))


def is_pattern(path: str) -> bool:
    """Whether a path stands for several files, as ``out/*_fake.png`` does."""
    return "*" in path and not os.path.exists(path)


def matches_of(path: str) -> list[str]:
    """The files and folders that a path or a pattern names."""
    if not is_pattern(path):
        return [path] if os.path.exists(path) else []
    import glob

    return glob.glob("*".join(map(glob.escape, path.split("*"))), recursive=True)


def paths_among(values: Iterable[object]) -> tuple[str, ...]:
    """Those values that are patterns or existing paths, made absolute."""
    texts = (os.fspath(value) for value in values if isinstance(value, str | os.PathLike))
    return tuple(
        os.path.abspath(text) for text in texts if os.path.exists(text) or is_pattern(text)
    )


def paths_in_options(
    options: Mapping[str, Field[Any]], given: Mapping[str, Any]
) -> tuple[str, ...]:
    """The files and folders that the given options name, with or without an ``@`` in front."""
    values = [
        given[name] for name, option in options.items() if name in given and takes_a_path(option)
    ]
    values += [value[1:] for value in values if isinstance(value, str) and value.startswith("@")]
    return paths_among(values)
