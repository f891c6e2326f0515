"""A file that many threads can read at any offset."""

import io
import os
import stat
import threading
from typing import BinaryIO, Self, TypeGuard

from snellen.core.errors import InputError

FilePath = str | os.PathLike[str]
GZIP_START = b"\x1f\x8b"
MOST_UNPACKED = 1 << 31  # bytes of a gzip file, which are held in memory
START = 1 << 16  # bytes by which a file's format is told


def is_path(value: object) -> TypeGuard[FilePath]:
    """Whether an argument names a file or folder."""
    return isinstance(value, str | os.PathLike)


def unreadable(path: FilePath, error: OSError) -> InputError:
    """The error for a file that the system would not open."""
    return InputError(f"{os.fspath(path)}: {error.strerror or error}.", "Check the path.")


def start_of(path: FilePath) -> bytes:
    """How a file's content starts, after any white space. A pipe is left unread."""
    if not os.path.isfile(path):
        return b""
    try:
        with open(path, "rb") as file:
            is_packed = file.peek(2).startswith(GZIP_START)
            start = _unpacked(file, path, START).getvalue() if is_packed else file.read(START)
    except OSError as error:
        raise unreadable(path, error) from None
    return start.removeprefix(b"\xef\xbb\xbf").lstrip()


def _unpacked(file: BinaryIO, path: FilePath, wanted: int = MOST_UNPACKED + 1) -> io.BytesIO:
    """A gzip file's content, until there are ``wanted`` bytes."""
    import gzip
    import zlib

    content = io.BytesIO()
    try:
        with gzip.open(file) as packed:
            while content.tell() < wanted:
                if not content.write(packed.read(START)):
                    break
    except (gzip.BadGzipFile, EOFError, zlib.error) as error:
        raise InputError(f"{os.fspath(path)} is a damaged gzip file: {error}.") from None
    if content.tell() > MOST_UNPACKED:
        cause = f"{os.fspath(path)} unpacks to more than the limit of 2 GiB."
        raise InputError(cause, "Unpack it first.")
    return content


class Source:
    """An open file, or the content of a pipe or of memory."""

    def __init__(self, name: str, file: BinaryIO) -> None:
        self.name = name
        self.size = file.seek(0, os.SEEK_END)
        self._file = file
        self._turn = threading.Lock()

    @classmethod
    def open(cls, path: FilePath) -> Self:
        """The source of a path, to be used in a ``with`` block. A gzip file is unpacked."""
        try:
            file = open(path, "rb")  # noqa: SIM115
            if file.peek(2).startswith(GZIP_START):
                with file:
                    return cls(os.fspath(path), _unpacked(file, path))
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
            raise InputError(
                f"{self.name} changed while it was read.",
                "Wait until the program that writes it has finished.",
            )
        return length

    def read(self, offset: int, length: int) -> bytes:
        """Up to ``length`` bytes."""
        buffer = memoryview(bytearray(length))
        return bytes(buffer[: self.read_into(buffer, offset)])

    def read_all(self) -> bytes:
        """The whole content, without the copy that ``read`` makes."""
        try:
            with self._turn:
                self._file.seek(0)
                return self._file.read(self.size)
        except OSError as error:
            raise unreadable(self.name, error) from None
