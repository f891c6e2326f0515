"""Zip files, read in memory."""

import contextlib
import lzma
import os
import zipfile
import zlib
from collections.abc import Iterator
from typing import Self

from snellen.core.arrays import Array
from snellen.core.errors import InputError
from snellen.formats.npy import array_in
from snellen.formats.source import FilePath, unreadable

MOST_UNPACKED = 1 << 30  # bytes, beyond the file's own size
FAULTS = (
    zipfile.BadZipFile,
    zlib.error,
    lzma.LZMAError,
    EOFError,
    KeyError,
    OSError,
    RuntimeError,  # for a password, or a method that is not implemented
    ValueError,
)


class Archive:
    """To be used in a ``with`` block. ``zipfile`` never gives more of a member than it declares."""

    def __init__(self, path: FilePath, kind: str = "a zip file") -> None:
        self.name, self._kind = os.fspath(path), kind
        with self._faults():
            self._zip = zipfile.ZipFile(path)
        members = self._zip.infolist()
        self.names = [member.filename for member in members]
        if sum(member.file_size for member in members) > MOST_UNPACKED + os.path.getsize(path):
            self._zip.close()
            raise InputError(f"{self.name} unpacks to more than the limit of 1 GiB.")

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self._zip.close()

    def read(self, member: str) -> bytes:
        """One member's content."""
        with self._faults():
            return self._zip.read(member)

    def array(self, member: str, kinds: str = "biuf") -> Array:
        """A member that is a ``.npy`` file."""
        with self._faults(), self._zip.open(member) as file:
            return array_in(
                file, self._zip.getinfo(member).file_size, f"{self.name}, {member}", kinds
            )

    @contextlib.contextmanager
    def _faults(self) -> Iterator[None]:
        try:
            yield
        except (FileNotFoundError, IsADirectoryError, PermissionError) as error:
            raise unreadable(self.name, error) from None
        except InputError:
            raise
        except FAULTS as error:
            cause = f"{self.name} is not {self._kind}, or is damaged: {str(error)[:200]}."
            raise InputError(cause) from None
