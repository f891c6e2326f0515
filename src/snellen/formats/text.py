"""Plain text files."""

import os
from collections.abc import Callable

import numpy as np

from snellen.core.arrays import Floats
from snellen.core.errors import InputError, shown
from snellen.formats.source import FilePath, unreadable


def read_text(path: FilePath, encoding: str = "utf-8-sig") -> str:
    """A UTF-8 file, with or without a byte order mark, with any line ends."""
    try:
        with open(path, encoding=encoding) as file:
            return file.read()
    except OSError as error:
        raise unreadable(path, error) from None
    except UnicodeError:
        raise InputError(f"{os.fspath(path)} is not UTF-8 text.", "Save it as UTF-8.") from None


def read_lines(path: FilePath) -> list[str]:
    """The lines that are not blank, trimmed."""
    return [line for line in map(str.strip, read_text(path).split("\n")) if line]


def is_number(text: str) -> bool:
    """Whether a field is a number."""
    try:
        float(text)
    except ValueError:
        return False
    return "_" not in text


def numbers_of(fields: list[str], place: Callable[[int], str]) -> Floats:
    """Fields as numbers. ``place`` says where one is, should it be something else."""
    try:
        return np.fromiter(map(float, fields), np.float64, len(fields))
    except ValueError:
        at = next(at for at, field in enumerate(fields) if not is_number(field))
    advice = "Write decimals with a point." if is_number(fields[at].replace(",", ".")) else ""
    raise InputError(f"{place(at)}: {shown(fields[at])} is not a number.", advice)
