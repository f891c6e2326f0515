"""Plain text files."""

import os

from snellen.core.errors import InputError
from snellen.formats.source import FilePath, unreadable


def read_text(path: FilePath) -> str:
    """A UTF-8 file, with or without a byte order mark, with any line ends."""
    try:
        with open(path, encoding="utf-8-sig") as file:
            return file.read()
    except OSError as error:
        raise unreadable(path, error) from None
    except UnicodeDecodeError:
        raise InputError(f"{os.fspath(path)} is not UTF-8 text.", "Save it as UTF-8.") from None


def read_lines(path: FilePath) -> list[str]:
    """The lines that are not blank, trimmed."""
    return [line for line in map(str.strip, read_text(path).split("\n")) if line]
