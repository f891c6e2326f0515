"""Array types, and small operations on flat arrays that every layer needs."""

import itertools
import sys
from collections.abc import Sequence
from typing import TYPE_CHECKING, Any, TypeAlias, TypeGuard

import numpy as np
from numpy.typing import ArrayLike, NDArray

from snellen.core.errors import InputError, quote_for_message

if TYPE_CHECKING:
    from torch import Tensor

Array = NDArray[Any]
Floats = NDArray[np.float64]
Flags = NDArray[np.bool_]
Codes = NDArray[np.int32]  # positions in a list of samples or classes
Rows = NDArray[np.int64]  # positions and offsets in a column
ArrayOrTensor: TypeAlias = Any  # NumPy and torch share these operations, but no type


def is_tensor(value: object) -> TypeGuard["Tensor"]:
    """A caller that has tensors has imported torch, so snellen never needs to."""
    return isinstance(value, getattr(sys.modules.get("torch"), "Tensor", ()))


def as_array(value: object, what: str) -> Array:
    """A list, array or tensor of numbers as a NumPy array, which may share its memory."""
    if is_tensor(value):
        tensor = value
        try:
            value = tensor.numpy(force=True)
        except TypeError:  # NumPy has no bfloat16 or float8, and no sparse arrays
            value = tensor.to_dense().float().numpy(force=True)
    elif isinstance(value, list | tuple) and value and is_tensor(value[0]):
        value = [as_array(item, what) for item in value]
    elif type(value).__name__ == "MaskedArray" and np.ma.is_masked(value):  # np.ma loads slowly
        raise InputError(f"{what} has masked values, which would be scored.", "Fill or drop them.")
    try:
        array = np.asarray(value)
    except (TypeError, ValueError, RuntimeError):
        array = np.empty(0, object)
    if array.dtype.kind not in "biuf":
        raise InputError(
            f"{what} must be a regular array of numbers, not {quote_for_message(value)}."
        )
    return array


def end_to_end(parts: list[Any]) -> Array | None:
    """Arrays, or tensors, joined along their first axis; None if they will not join as they are.

    Tensors are joined on their device, so that there is one transfer.
    """
    try:
        if is_tensor(parts[0]):
            has_mixed_types = len({part.dtype for part in parts}) > 1
            if has_mixed_types:  # torch would round integers to half floats
                return None
            return as_array(sys.modules["torch"].cat(parts), "")
        whole = np.concatenate(parts)
    except (AttributeError, IndexError, RuntimeError, TypeError, ValueError):
        return None
    return whole if whole.dtype.kind in "biuf" else None


def offsets_of(lengths: Sequence[int] | Array) -> Rows:
    """Where each of some consecutive pieces starts, and where the last ends."""
    offsets = np.zeros(len(lengths) + 1, np.int64)
    np.cumsum(lengths, dtype=np.int64, out=offsets[1:])
    return offsets


def spread(starts: Rows, stops: Rows) -> tuple[Rows, Rows]:
    """Every position in some ranges: which range it is in, and the position."""
    counts = stops - starts
    offsets = offsets_of(counts)
    owners = np.repeat(np.arange(len(counts), dtype=np.int64), counts)
    return owners, np.arange(offsets[-1], dtype=np.int64) + (starts - offsets[:-1])[owners]


def blocks(offsets: Rows, size: int) -> list[slice]:
    """Split consecutive groups into runs of whole groups, each with about ``size`` rows."""
    starts = np.arange(offsets[0] + size, offsets[-1], size, dtype=np.int64)
    cuts = np.searchsorted(offsets, starts).tolist()
    edges = sorted({0, *cuts, len(offsets) - 1})
    return [slice(start, stop) for start, stop in itertools.pairwise(edges)]


def weighed(values: Array, weights: Array | None) -> Array:
    """Values times their weights, if they have any."""
    return values if weights is None else values * weights


def joined(arrays: Sequence[Array]) -> Array:
    """Concatenate, without a copy when there is only one."""
    return arrays[0] if len(arrays) == 1 else np.concatenate(arrays)


def words_at_every_byte(buffer: ArrayLike) -> NDArray[np.uint64]:
    """A view whose item ``i`` is bytes ``i`` to ``i + 7``, for kernels to take eight at once."""
    data = np.asarray(buffer)
    return np.ndarray((max(len(data) - 7, 0),), "<u8", data, strides=(1,))
