"""Count and outline the labels of maps and volumes."""

import sys
from typing import Any, NamedTuple

import numpy as np

from snellen.core.arrays import Array, Codes, Rows, is_tensor
from snellen.geometry import labels_kernel
from snellen.geometry.runs import band_depths

KERNEL_TYPES = {1: np.uint8, 2: np.uint16, 4: np.int32, 8: np.int64}
MOST_CELLS = 1 << 22  # of a dense count on a device


class Pairs(NamedTuple):
    """Each pair of labels that some pixels have, in rising order."""

    truth: Rows
    predicted: Rows
    pixels: Rows

    def margins(self, size: int) -> tuple[Rows, Rows, Rows]:
        """The true, predicted and shared pixels of each label below ``size``."""
        true, predicted, pixels = self
        shared = totals(true, pixels * (true == predicted), size)
        return totals(true, pixels, size), totals(predicted, pixels, size), shared

    def summed(self, stride: int) -> "Pairs":
        """Each pair once, in rising order. Predicted labels must be from 0 and below ``stride``."""
        keys = self.truth * stride + self.predicted
        order = keys.argsort()
        starts = np.flatnonzero(np.diff(keys[order], prepend=-1))
        true, predicted = np.divmod(keys[order[starts]], stride)
        return Pairs(true, predicted, np.add.reduceat(self.pixels[order], starts))


def count_pairs(truth: Any, predicted: Any) -> Pairs:
    """For integer maps of one shape. Tensors are counted on their device."""
    if is_tensor(truth) or is_tensor(predicted):
        return _count_tensors(truth, predicted)
    if truth.flags.f_contiguous and predicted.flags.f_contiguous:
        truth, predicted = truth.T, predicted.T
    first, second = _flat(truth), _flat(predicted)
    table = _dense(first, second) if _is_noisy(first) or _is_noisy(second) else None
    bits = 9
    while table is None:
        table, bits = labels_kernel.hashed_pairs(first, second, bits), min(bits + 4, 32)
    table = table[table[:, 2] > 0]
    true, own = (
        table[:, side].astype(labels.dtype).astype(np.int64)  # this restores any sign
        for side, labels in enumerate((truth, predicted))
    )
    order = np.lexsort((own, true))
    return Pairs(true[order], own[order], table[order, 2])


def banded(labels: Array, values: Rows, segments: Rows, ratio: float) -> Codes:
    """A map of each value's segment, with -1 inside the boundary of every segment but 0."""
    stored = _flat(values.astype(labels.dtype)).astype(np.int64)
    order = np.argsort(stored)
    depth = int(band_depths(np.array([labels.shape]), ratio)[0])
    lookup = stored[order], segments[order].astype(np.int32)
    return labels_kernel.bands(_flat(labels), labels.shape[1], depth, *lookup)


def label_extents(labels: Array, count: int) -> Rows:
    """For labels from 0 to ``count``, exclusive: the low corner, and one past the high corner."""
    boxes = labels_kernel.extents(_flat(labels), labels.shape[-2], labels.shape[-1], count)
    return boxes.reshape(-1, 2, 3)[:, :, -labels.ndim :]


def totals(keys: Array, weights: Array, size: int) -> Rows:
    """The sum of whole numbers for each key."""
    sums = np.zeros(size, np.int64)
    np.add.at(sums, keys, weights)
    return sums


def _flat(labels: Array) -> Array:
    if labels.dtype == bool:  # Pillow stores True as 255
        labels = labels.view(np.uint8) != 0
    native = np.ascontiguousarray(labels, labels.dtype.newbyteorder("="))
    return native.reshape(-1).view(KERNEL_TYPES[labels.itemsize])


def _is_noisy(flat: Array) -> bool:
    """Whether runs are so short that skipping along them would cost more than it saves."""
    step = len(flat) // 251
    return step > 100 and int(np.count_nonzero(flat[:-1:step] != flat[1::step])) > 12


def _dense(first: Array, second: Array) -> Rows | None:
    if (cells := labels_kernel.dense_pairs(first, second)) is None:
        return None
    keys = np.flatnonzero(cells)
    return np.stack([keys >> 8, keys & 255, cells[keys]], axis=1)


def _count_tensors(truth: Any, predicted: Any) -> Pairs:
    """Only the pairs and their counts leave the device."""
    torch = sys.modules["torch"]
    device = (predicted if is_tensor(predicted) else truth).device
    axes, keys = [], 0
    for side in (truth, predicted):
        flat = (side if is_tensor(side) else torch.tensor(side.astype(np.int64))).to(device)
        flat = flat.reshape(-1).long()
        low, high = torch.stack(torch.aminmax(flat)).tolist()
        if high - low < MOST_CELLS**0.5:
            values, codes = np.arange(low, high + 1), flat - low
        else:
            values, codes = torch.unique(flat, return_inverse=True)
            values = values.numpy(force=True)
        axes.append(values)
        keys = keys * len(values) + codes
    if len(axes[0]) * len(axes[1]) <= MOST_CELLS:
        cells = torch.bincount(keys)
        counted = (found := cells.nonzero()[:, 0]), cells[found]
    else:
        counted = torch.unique(keys, return_counts=True)
    found, pixels = torch.stack(counted).numpy(force=True)
    return Pairs(axes[0][found // len(axes[1])], axes[1][found % len(axes[1])], pixels)
