"""A file that many threads can read at any offset."""

import io
import os
import stat
import threading
from typing import BinaryIO, Self

from snellen.core.errors import InputError

FilePath = str | os.PathLike[str]


def is_path(value: object) -> bool:
    """Whether an argument names a file or folder."""
    return isinstance(value, str | os.PathLike)


def unreadable(path: FilePath, error: OSError) -> InputError:
    """The error for a file that the system would not open."""
    return InputError(f"{os.fspath(path)}: {error.strerror or error}.", "Check the path.")


class Source:
    """An open file, or the content of a pipe or of memory."""

    def __init__(self, name: str, file: BinaryIO) -> None:
        self.name = name
        self.size = file.seek(0, os.SEEK_END)
        self._file = file
        self._turn = threading.Lock()

    @classmethod
    def open(cls, path: FilePath) -> Self:
        """The source of a path, to be used in a ``with`` block."""
        try:
            file = open(path, "rb")  # noqa: SIM115
            if stat.S_ISREG(os.fstat(file.fileno()).st_mode):
                return cls(os.fspath(path), file)
            with file:
                return cls(os.fspath(path), io.BytesIO(file.read()))
        except OSError as error:
            raise unreadable(path, error) from None

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self._file.close()

    def read_into(self, buffer: memoryview, offset: int) -> int:
        """Fill as much of a buffer as the file allows, and return that many bytes."""
        length = max(0, min(len(buffer), self.size - offset))
        try:
            with self._turn:
                self._file.seek(offset)
                found = self._file.readinto(buffer[:length])  # type: ignore[attr-defined]
        except OSError as error:
            raise unreadable(self.name, error) from None
        if found != length:
            raise InputError(f"{self.name} changed while it was read.", "Let its writer finish.")
        return length

    def read(self, offset: int, length: int) -> bytes:
        """Up to ``length`` bytes."""
        buffer = memoryview(bytearray(length))
        return bytes(buffer[: self.read_into(buffer, offset)])
