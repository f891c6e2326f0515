"""Count and outline the labels of maps and volumes."""

import sys
from typing import TYPE_CHECKING, NamedTuple, TypeAlias

import numpy as np

from snellen.core.arrays import Array, Codes, Rows, is_tensor
from snellen.geometry.labels import labels_kernel, positions
from snellen.geometry.masks.runs import band_depths

if TYPE_CHECKING:
    from torch import Tensor, device

Labels: TypeAlias = "Array | Tensor"
RunningWeights = tuple[Array, Array]  # of rows and of columns; see ``positions``

KERNEL_TYPES = {1: np.uint8, 2: np.uint16, 4: np.int32, 8: np.int64}
MOST_CELLS = 1 << 22  # of a dense count on a device
# Runs are judged by how many of some evenly spaced pixels differ from their neighbours.
PROBES = 251
NOISY_CHANGES = 13  # from here, skipping along runs costs more than it saves
BUSY_CHANGES = 5  # from here, a map probably has many small objects
FEW_PAIRS_BITS, MANY_PAIRS_BITS = 9, 15  # the sizes of hash tables, as powers of two


class LabelPairs(NamedTuple):
    """Each pair of labels that some pixels have, in rising order."""

    truth: Rows
    predicted: Rows
    pixels: Rows

    def margins(self, size: int) -> tuple[Rows, Rows, Rows]:
        """The true, predicted and shared pixels of each label below ``size``."""
        true, predicted, pixels = self
        shared = totals(true, np.where(true == predicted, pixels, 0), size)
        return totals(true, pixels, size), totals(predicted, pixels, size), shared

    def where(self, is_kept: Array) -> "LabelPairs":
        """Some of the pairs."""
        return LabelPairs(self.truth[is_kept], self.predicted[is_kept], self.pixels[is_kept])

    def summed(self, stride: int) -> "LabelPairs":
        """Each pair once, in rising order. Predicted labels must be from 0 and below ``stride``."""
        keys = self.truth * stride + self.predicted
        order = keys.argsort()
        keys = keys[order]
        is_first = np.ones(len(keys), bool)
        is_first[1:] = keys[1:] != keys[:-1]
        starts = is_first.nonzero()[0]
        true, predicted = np.divmod(keys[starts], stride)
        return LabelPairs(true, predicted, np.add.reduceat(self.pixels[order], starts))


def count_pairs(truth: Labels, predicted: Labels) -> LabelPairs:
    """For integer maps of one shape. Tensors are counted on their device."""
    return count_placed_pairs(truth, predicted)[0]


def count_placed_pairs(truth: Labels, predicted: Labels) -> tuple[LabelPairs, Rows]:
    """The same, with the summed position weights of each pair's pixels."""
    if not isinstance(truth, np.ndarray) or not isinstance(predicted, np.ndarray):
        return _count_tensors(truth, predicted)
    is_transposed = truth.flags.f_contiguous and predicted.flags.f_contiguous
    weights = positions.running_weights(truth.shape, is_transposed)
    if is_transposed:
        table = _pair_table(_flat(truth.T), _flat(predicted.T), weights)
    else:
        table = _pair_table(_flat(truth), _flat(predicted), weights)
    # The casts restore any sign.
    true_labels = table[:, 0].astype(truth.dtype).astype(np.int64)
    predicted_labels = table[:, 1].astype(predicted.dtype).astype(np.int64)
    order = _pair_order(true_labels, predicted_labels)
    pairs = LabelPairs(true_labels[order], predicted_labels[order], table[:, 2][order])
    return pairs, table[:, 3][order] & positions.LOW_BITS


def banded(labels: Array, values: Rows, segments: Rows, ratio: float) -> Codes:
    """A map of each value's segment, with -1 inside the boundary of every segment but 0."""
    stored = _flat(values.astype(labels.dtype)).astype(np.int64)
    order = np.argsort(stored)
    depth = int(band_depths(np.array([labels.shape]), ratio)[0])
    bands = labels_kernel.bands(
        _flat(labels), labels.shape[1], depth, stored[order], segments[order].astype(np.int32)
    )
    return bands.reshape(labels.shape)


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
    if labels.dtype == np.uint8:
        return labels.ravel()
    native = np.ascontiguousarray(labels, labels.dtype.newbyteorder("="))
    return native.reshape(-1).view(KERNEL_TYPES[labels.itemsize])


def _pair_table(first: Array, second: Array, weights: RunningWeights) -> Rows:
    """Rows of two labels, their pixels and their summed weights, by the kernel that suits."""
    changes = max(_probed_changes(first), _probed_changes(second))
    table = None
    if changes >= NOISY_CHANGES:
        table = _dense_table(first, second, weights)
    elif changes < BUSY_CHANGES:
        table = labels_kernel.hashed_pairs(first, second, *weights, FEW_PAIRS_BITS)
        if table is not None:
            table = table.take(table[:, 2].nonzero()[0], axis=0)
    bits = MANY_PAIRS_BITS
    while table is None:
        from snellen.geometry.labels.short_runs_kernel import pairs_of_short_runs

        table = pairs_of_short_runs(first, second, *weights, bits)
        bits += 3
    return table


def _probed_changes(flat: Array) -> int:
    """How many of the probed pixels end a run. Small maps are quick by any route."""
    step = len(flat) // PROBES
    if step <= 100:
        return 0
    return int(np.count_nonzero(flat[:-1:step] != flat[1::step]))


def _dense_table(first: Array, second: Array, weights: RunningWeights) -> Rows | None:
    """None unless every label is from 0 to 255."""
    if len(first) > positions.LOW_BITS:  # the counts would spill into the weights
        return None
    step = len(first) // PROBES
    if first[::step].max() > 255 or second[::step].max() > 255:
        return None
    cells = labels_kernel.dense_pairs(first, second, *weights)
    if cells is None:
        return None
    keys = np.flatnonzero(cells)
    packed = cells[keys].view(np.int64)
    return np.stack([keys >> 8, keys & 255, packed & positions.LOW_BITS, packed >> 32], axis=1)


def _pair_order(first: Rows, second: Rows) -> Rows:
    """The order of distinct pairs. For many, one key sorts several times faster than two."""
    if len(first) > 256 and not ((first | second) >> 31).any():
        return (first << 31 | second).argsort()
    return np.lexsort((second, first))


def _count_tensors(truth: Labels, predicted: Labels) -> tuple[LabelPairs, Rows]:
    """Only the pairs and their counts leave the device."""
    torch = sys.modules["torch"]
    tensor = predicted if is_tensor(predicted) else truth
    place = torch.device(tensor.device)
    true_labels, true_codes = _coded_labels(truth, place)
    predicted_labels, predicted_codes = _coded_labels(predicted, place)
    keys = true_codes * len(predicted_labels) + predicted_codes
    cell_count = len(true_labels) * len(predicted_labels)
    if cell_count <= MOST_CELLS:
        cell_keys = torch.arange(cell_count, device=place)
    else:
        cell_keys, keys = torch.unique(keys, return_inverse=True)
    pixels = torch.bincount(keys, minlength=len(cell_keys))
    weights = positions.weights_on(place, tuple(truth.shape))
    places = torch.zeros_like(pixels).index_add_(0, keys, weights)
    counted = torch.stack([cell_keys, pixels, places])[:, pixels > 0]
    found_keys, pixels, places = counted.numpy(force=True)
    true_rows, predicted_rows = np.divmod(found_keys, len(predicted_labels))
    pairs = LabelPairs(true_labels[true_rows], predicted_labels[predicted_rows], pixels)
    return pairs, places & positions.LOW_BITS


def _coded_labels(labels: Labels, place: "device") -> tuple[Rows, "Tensor"]:
    """Rising labels that include all of a map's, and each pixel's position among them."""
    torch = sys.modules["torch"]
    tensor = torch.tensor(labels.astype(np.int64)) if isinstance(labels, np.ndarray) else labels
    flat = tensor.to(place).reshape(-1).long()
    low, high = torch.stack(torch.aminmax(flat)).tolist()
    if high - low < MOST_CELLS**0.5:
        return np.arange(low, high + 1), flat - low
    values, codes = torch.unique(flat, return_inverse=True)
    return values.numpy(force=True), codes
