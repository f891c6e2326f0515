"""Plain text files."""

import contextlib
import io
import os
from collections.abc import Callable, Iterator, Sequence
from typing import TextIO

import numpy as np

from snellen.core.arrays import Array, Floats
from snellen.core.errors import InputError, quote_for_message
from snellen.formats.folders import ending_of
from snellen.formats.source import FilePath, unreadable
from snellen.formats.unsupported import FORMAT_NAMES, unsupported

TEXT_ENDINGS = (".csv", ".json", ".jsonl", ".xml", ".yaml", ".yml")


class NotANumber(InputError):
    """A field that should be a number is something else."""


@contextlib.contextmanager
def opened_text(path: FilePath, wide_marks: tuple[bytes, ...] = ()) -> Iterator[TextIO]:
    """A UTF-8 file with any line ends, or a UTF-16 one that starts with one of ``wide_marks``."""
    try:
        with open(path, "rb") as file:
            is_wide = file.peek(2).startswith(wide_marks) if wide_marks else False
            encoding = "utf-16" if is_wide else "utf-8-sig"
            with io.TextIOWrapper(file, encoding) as text:
                yield text
    except OSError as error:
        raise unreadable(path, error) from None
    except UnicodeError:
        raise not_utf8(os.fspath(path)) from None


def not_utf8(name: str) -> InputError:
    """The error for text in another encoding, or for a file that is not text at all."""
    if ending_of(name) in FORMAT_NAMES and ending_of(name) not in TEXT_ENDINGS:
        return unsupported(name, "text files in UTF-8")
    return InputError(f"{name} is not UTF-8 text.", "Save it as UTF-8.")


def read_text(path: FilePath) -> str:
    """The whole of a UTF-8 file, without any byte order mark."""
    with opened_text(path) as text:
        return text.read()


def read_lines(path: FilePath) -> list[str]:
    """The lines that are not blank, trimmed."""
    return [line for line in map(str.strip, read_text(path).split("\n")) if line]


def table_of(lines: list[str], columns: Sequence[tuple[object, ...]]) -> Array | None:
    """The quick route, for lines that all have just these columns. Otherwise None."""
    if not lines or not lines[0].strip():
        return None
    try:
        table = np.loadtxt(lines, list(columns), ndmin=1, comments=None)
    except ValueError:
        return None
    return table if len(table) == len(lines) else None  # it passes over empty lines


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
    raise NotANumber(f"{place(at)}: {quote_for_message(fields[at])} is not a number.", advice)
