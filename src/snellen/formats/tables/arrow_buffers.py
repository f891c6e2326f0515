"""Take a batch of columns from an Arrow reader, through Arrow's C stream interface.

arro3's own methods hold the GIL while they parse, and give text only as Python's strings. The
interface is frozen: https://arrow.apache.org/docs/format/CStreamInterface.html
"""

import ctypes
from ctypes import CFUNCTYPE, POINTER, c_int, c_int64, c_void_p
from typing import NamedTuple, Protocol

import numpy as np

from snellen.core.arrays import Array, Floats


class ArrowReader(Protocol):
    """Whatever exports a stream of batches."""

    def __arrow_c_stream__(self) -> object: ...


class TextBuffers(NamedTuple):
    """A column of text."""

    data: bytes  # the cells end to end
    lengths: Array


class Batch(NamedTuple):
    """Copies of a batch's columns."""

    numbers: Floats  # a row for each column of numbers, with NaN for an empty cell
    empty_numbers: int
    texts: list[TextBuffers]


class _ArrowArray(ctypes.Structure):
    pass


_ArrowArray._fields_ = (
    ("length", c_int64),
    ("null_count", c_int64),
    ("offset", c_int64),
    ("n_buffers", c_int64),
    ("n_children", c_int64),
    ("buffers", POINTER(c_void_p)),
    ("children", POINTER(POINTER(_ArrowArray))),
    ("dictionary", c_void_p),
    ("release", CFUNCTYPE(None, POINTER(_ArrowArray))),
    ("private_data", c_void_p),
)


class _ArrowArrayStream(ctypes.Structure):
    _fields_ = (  # the first of them
        ("get_schema", c_void_p),
        ("get_next", CFUNCTYPE(c_int, c_void_p, POINTER(_ArrowArray))),
    )


_open_capsule = ctypes.PYFUNCTYPE(POINTER(_ArrowArrayStream), ctypes.py_object, ctypes.c_char_p)(
    ("PyCapsule_GetPointer", ctypes.pythonapi)
)


def first_batch(reader: ArrowReader, is_number: list[bool]) -> Batch | None:
    """None if the reader fails or has no rows. Its columns must be ``float64`` or ``string``."""
    capsule = reader.__arrow_c_stream__()  # which releases the stream when it goes
    stream = _open_capsule(capsule, b"arrow_array_stream")
    batch = _ArrowArray()
    try:
        error_code = stream.contents.get_next(stream, batch)  # ctypes lets go of the GIL
        return None if error_code or not batch.release else _copy_of(batch, is_number)
    finally:
        if batch.release:
            batch.release(batch)


def _copy_of(batch: _ArrowArray, is_number: list[bool]) -> Batch:
    numbers = np.empty((sum(is_number), batch.length))
    empty_numbers = 0
    texts: list[TextBuffers] = []
    for position, holds_numbers in enumerate(is_number):
        column = batch.children[position].contents
        assert column.offset == 0, "A reader's new columns are not slices."
        if holds_numbers:
            numbers[position - len(texts)] = _numbers_of(column)
            empty_numbers += column.null_count
        else:
            offsets = _buffer(column, 1, np.int32, column.length + 1)
            data = ctypes.string_at(column.buffers[2], int(offsets[-1]))
            texts.append(TextBuffers(data, np.diff(offsets)))
    return Batch(numbers, empty_numbers, texts)


def _numbers_of(column: _ArrowArray) -> Floats:
    values = _buffer(column, 1, np.float64, column.length)
    if not column.null_count:
        return values
    bits = _buffer(column, 0, np.uint8, (column.length + 7) // 8)
    return np.where(np.unpackbits(bits, count=column.length, bitorder="little"), values, np.nan)


def _buffer(column: _ArrowArray, index: int, dtype: type[np.generic], count: int) -> Array:
    size = count * np.dtype(dtype).itemsize
    return np.frombuffer(ctypes.string_at(column.buffers[index], size), dtype)
