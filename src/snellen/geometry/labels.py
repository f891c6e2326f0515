"""Count and outline the labels of maps and volumes."""

import sys
from typing import Any, NamedTuple

import numpy as np

from snellen.core.arrays import Array, Codes, Rows, is_tensor
from snellen.geometry import labels_kernel, positions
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
    return count_placed_pairs(truth, predicted)[0]


def count_placed_pairs(truth: Any, predicted: Any) -> tuple[Pairs, Rows]:
    """The same, with the summed position weights of each pair's pixels."""
    if is_tensor(truth) or is_tensor(predicted):
        return _count_tensors(truth, predicted)
    is_transposed = truth.flags.f_contiguous and predicted.flags.f_contiguous
    weights = positions.running_weights(truth.shape, is_transposed)
    if is_transposed:
        truth, predicted = truth.T, predicted.T
    first, second = _flat(truth), _flat(predicted)
    table = _dense(first, second, weights) if _is_noisy(first) or _is_noisy(second) else None
    bits = 9
    while table is None:
        table = labels_kernel.hashed_pairs(first, second, *weights, bits)
        bits = min(bits + 4, 32)
    table = table[table[:, 2] > 0]
    # The casts restore any sign.
    true_labels = table[:, 0].astype(truth.dtype).astype(np.int64)
    labels = table[:, 1].astype(predicted.dtype).astype(np.int64)
    order = np.lexsort((labels, true_labels))
    pairs = Pairs(true_labels[order], labels[order], table[order, 2])
    return pairs, table[order, 3] & positions.LOW_BITS


def banded(labels: Array, values: Rows, segments: Rows, ratio: float) -> Codes:
    """A map of each value's segment, with -1 inside the boundary of every segment but 0."""
    stored = _flat(values.astype(labels.dtype)).astype(np.int64)
    order = np.argsort(stored)
    depth = int(band_depths(np.array([labels.shape]), ratio)[0])
    lookup = stored[order], segments[order].astype(np.int32)
    return labels_kernel.bands(_flat(labels), labels.shape[1], depth, *lookup).reshape(labels.shape)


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


def _dense(first: Array, second: Array, weights: tuple[Array, Array]) -> Rows | None:
    if len(first) > positions.LOW_BITS:  # the counts would spill into the weights
        return None
    cells = labels_kernel.dense_pairs(first, second, *weights)
    if cells is None:
        return None
    keys = np.flatnonzero(cells)
    packed = cells[keys].view(np.int64)
    return np.stack([keys >> 8, keys & 255, packed & positions.LOW_BITS, packed >> 32], axis=1)


def _count_tensors(truth: Any, predicted: Any) -> tuple[Pairs, Rows]:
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
        cell_keys = torch.arange(len(axes[0]) * len(axes[1]), device=device)
    else:
        cell_keys, keys = torch.unique(keys, return_inverse=True)
    pixels = torch.bincount(keys, minlength=len(cell_keys))
    weights = positions.weights_on(device, tuple(truth.shape))
    places = torch.zeros_like(pixels).index_add_(0, keys, weights)
    counted = torch.stack([cell_keys, pixels, places])[:, pixels > 0]
    found, pixels, places = counted.numpy(force=True)
    pairs = Pairs(axes[0][found // len(axes[1])], axes[1][found % len(axes[1])], pixels)
    return pairs, places & positions.LOW_BITS
