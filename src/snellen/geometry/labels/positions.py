"""Weights by position, whose sum over a region says where that region lies.

A pixel's weight is the product of a fixed odd number for each of its indexes, modulo 2 ** 32. So a
sum can be taken run by run, in any memory order and on any device. Saved runs hold such sums: the
weights must never change.
"""

import functools
import sys
from typing import TYPE_CHECKING

import numpy as np
from numpy.typing import NDArray

from snellen.core.signature import scramble

if TYPE_CHECKING:
    from torch import Tensor
    from torch import device as Device

LOW_BITS = 0xFFFFFFFF
Weights = NDArray[np.uint64]


@functools.lru_cache(maxsize=32)
def running_weights(shape: tuple[int, ...], is_transposed: bool) -> tuple[Weights, Weights]:
    """The running sums, from 0, of the weights of an array's rows in memory and of its columns."""
    axes = [_axis_weights(axis, length) for axis, length in enumerate(shape)]
    *outer, columns = reversed(axes) if is_transposed else axes
    rows = functools.reduce(np.multiply.outer, outer, np.ones(1, np.uint64))
    return _running(rows.ravel()), _running(columns)


def weights_on(device: "Device", shape: tuple[int, ...]) -> "Tensor":
    """Every pixel's weight, as a flat tensor on one of torch's devices."""
    torch = sys.modules["torch"]
    weights: Tensor = torch.ones(1, dtype=torch.int64, device=device)
    for axis, length in enumerate(shape):
        along = torch.tensor(_axis_weights(axis, length).astype(np.int64), device=device)
        weights = (weights[:, None] * along).reshape(-1) & LOW_BITS
    return weights


@functools.lru_cache(maxsize=256)
def _axis_weights(axis: int, length: int) -> Weights:
    weights = np.arange(length, dtype=np.uint64) + np.uint64(axis << 40)
    scramble(weights)
    return (weights >> np.uint64(33)) | np.uint64(1)  # 31 bits, so that products fit in int64


def _running(weights: Weights) -> Weights:
    sums = np.zeros(len(weights) + 1, np.uint64)
    np.cumsum(weights, out=sums[1:])
    return sums & np.uint64(LOW_BITS)
