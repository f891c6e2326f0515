"""NumPy's own files, read without pickle."""

import math
import os
import tokenize
from typing import IO

import numpy as np

from snellen.core.arrays import Array
from snellen.core.errors import InputError
from snellen.formats.source import FilePath, unreadable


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
        is_first = npy.read_magic(file) == (1, 0)
        shape, _, dtype = (npy.read_array_header_1_0 if is_first else npy.read_array_header_2_0)(
            file
        )
        if dtype.kind not in kinds:
            cause = f"{name} holds {'pickled objects' if dtype.hasobject else dtype}, not numbers."
            raise InputError(cause, "Save one regular array of numbers with numpy.save.")
        if math.prod(shape) * dtype.itemsize > size:
            raise ValueError(f"it is too short for its shape, {shape}.")
        file.seek(0)
        values: Array = npy.read_array(file, allow_pickle=False)
    except InputError:
        raise
    except (ValueError, EOFError, SyntaxError, tokenize.TokenError) as error:
        raise InputError(f"{name} cannot be read: {error}", "Is it damaged or cut off?") from None
    return values.astype(values.dtype.newbyteorder("="), copy=False)
