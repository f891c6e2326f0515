"""A file that many threads can read at any offset."""

import os
import stat
from typing import Any, Self

from snellen.core.errors import InputError

FilePath = str | os.PathLike[str]


def is_path(value: Any) -> bool:
    """Whether an argument names a file or folder."""
    return isinstance(value, str | os.PathLike)


def unreadable(path: FilePath, error: OSError) -> InputError:
    """The error for a file that the system would not open."""
    return InputError(f"{os.fspath(path)}: {error.strerror or error}.", "Check the path.")


class Source:
    """Bytes on disk, or in memory if they were given so or came from a pipe."""

    def __init__(self, name: str, size: int, content: Any = None) -> None:
        self.name = name
        self.size = size
        self._content = content

    @classmethod
    def open(cls, path: FilePath) -> Self:
        """The source of a path."""
        try:
            with open(path, "rb") as file:
                status = os.fstat(file.fileno())
                if stat.S_ISREG(status.st_mode):
                    return cls(os.fspath(path), status.st_size)
                content = file.read()
        except OSError as error:
            raise unreadable(path, error) from None
        return cls(os.fspath(path), len(content), content)

    def read_into(self, buffer: memoryview, offset: int) -> int:
        """Fill as much of a buffer as the file allows, and return that many bytes."""
        length = max(0, min(len(buffer), self.size - offset))
        if self._content is not None:
            buffer[:length] = memoryview(self._content)[offset : offset + length]
            return length
        try:
            with open(self.name, "rb") as file:
                file.seek(offset)
                found = file.readinto(buffer[:length])
        except OSError as error:
            raise unreadable(self.name, error) from None
        if found != length:
            raise InputError(f"{self.name} changed while it was read.", "Let its writer finish.")
        return length

    def read(self, offset: int, length: int) -> bytes:
        """Up to ``length`` bytes."""
        buffer = memoryview(bytearray(length))
        return bytes(buffer[: self.read_into(buffer, offset)])
