"""NumPy's own files, read without pickle."""

import math
import os
import tokenize
from io import BufferedIOBase
from typing import IO, cast

import numpy as np

from snellen.core.arrays import Array
from snellen.core.errors import InputError
from snellen.formats.source import FilePath, unreadable

PIECE = 1 << 24  # bytes read at once, since Ctrl-C must wait for a read to end


def read_npy(path: FilePath, kinds: str = "biuf") -> Array:
    """An array whose type is of one of NumPy's ``kinds``."""
    try:
        with open(path, "rb") as file:
            return array_in(file, os.fstat(file.fileno()).st_size, os.fspath(path), kinds)
    except OSError as error:
        raise unreadable(path, error) from None


def array_in(file: IO[bytes], size: int, name: str, kinds: str = "biuf") -> Array:
    """The header is checked first, so that it cannot claim more memory than the file's ``size``."""
    npy = np.lib.format
    try:
        is_version_1 = npy.read_magic(file) == (1, 0)
        read_header = npy.read_array_header_1_0 if is_version_1 else npy.read_array_header_2_0
        shape, is_fortran, dtype = read_header(file)
        if dtype.kind not in kinds:
            cause = f"{name} holds {'pickled objects' if dtype.hasobject else dtype}, not numbers."
            raise InputError(cause, "Save one regular array of numbers with numpy.save.")
        length = math.prod(shape) * dtype.itemsize
        content = np.empty(min(length, size), np.uint8)
        if fill(content, file) != length:
            raise ValueError(f"it is too short for its shape, {shape}.")
        values: Array = np.ndarray(shape, dtype, content, order="F" if is_fortran else "C")
    except InputError:
        raise
    except (ValueError, EOFError, SyntaxError, tokenize.TokenError) as error:
        raise InputError(f"{name} cannot be read: {error}", "Is it damaged or cut off?") from None
    return values.astype(values.dtype.newbyteorder("="), copy=False)


def fill(content: Array, file: IO[bytes] | BufferedIOBase) -> int:
    """Read a binary file into an array of bytes, and return how many there were."""
    pieces = (content[at : at + PIECE].data for at in range(0, len(content), PIECE))
    return sum(map(cast(BufferedIOBase, file).readinto, pieces))
