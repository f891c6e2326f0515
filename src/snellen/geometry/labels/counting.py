"""Count and outline the labels of maps and volumes."""

import sys
from collections.abc import Callable
from functools import partial
from typing import TYPE_CHECKING, NamedTuple, TypeAlias

import numpy as np

from snellen.core.arrays import Array, Codes, Rows, is_tensor
from snellen.core.parallel.cpu_dispatch import fastest
from snellen.geometry.labels import labels_kernel, positions
from snellen.geometry.labels.label_runs import LabelRuns
from snellen.geometry.labels.tables_kernel import sorted_pairs
from snellen.geometry.masks.runs import band_depths

if TYPE_CHECKING:
    from torch import Tensor, device

Labels: TypeAlias = "Array | LabelRuns | Tensor"

PAIRS_KERNEL = "snellen.geometry.labels.pairs_vector_kernel"
KERNEL_TYPES = {1: np.uint8, 2: np.uint16, 4: np.int32, 8: np.int64}
MOST_CELLS = 1 << 22  # of a dense count on a device
# Runs are judged by how many of some evenly spaced pixels differ from their neighbours.
PROBES = 251
NOISY_CHANGES = 13  # from here, skipping along runs costs more than it saves
BUSY_CHANGES = 5  # from here, a map probably has many small objects
FEW_PAIRS_BITS, MANY_PAIRS_BITS = 10, 15  # the sizes of hash tables, as powers of two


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
        starts = _is_first(keys).nonzero()[0]
        true, predicted = np.divmod(keys[starts], stride)
        return LabelPairs(true, predicted, np.add.reduceat(self.pixels[order], starts))


def count_pairs(truth: Labels, predicted: Labels) -> LabelPairs:
    """For integer maps of one shape. Tensors are counted on their device."""
    return LabelPairs(*pair_table(truth, predicted)[:3])


def count_placed_pairs(truth: Labels, predicted: Labels) -> tuple[LabelPairs, Rows]:
    """The same, with each pair's place. See ``pair_table``."""
    table = pair_table(truth, predicted)
    return LabelPairs(table[0], table[1], table[2]), table[3] & positions.LOW_BITS


def pair_table(truth: Labels, predicted: Labels) -> Rows:
    """Four rows: the three of ``LabelPairs``, and a place for each pair.

    The places of a true label's pairs add up to its pixels' position weights, modulo 2 ** 32.
    """
    if isinstance(truth, LabelRuns) and isinstance(predicted, LabelRuns):
        table = _count_runs(truth, predicted)
    elif is_tensor(truth) or is_tensor(predicted):
        return _count_tensors(truth, predicted)
    else:
        table = _count_arrays(np.asarray(truth), np.asarray(predicted))
    return sorted_pairs(table)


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


def distinct_labels(*columns: Rows) -> Rows:
    """Rising. ``np.unique`` would import masked arrays, which takes longer than a small run."""
    labels = np.sort(np.concatenate(columns))
    return labels[_is_first(labels)]


def _is_first(rising: Rows) -> Array:
    is_first = np.ones(len(rising), bool)
    is_first[1:] = rising[1:] != rising[:-1]
    return is_first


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


def _count_runs(truth: LabelRuns, predicted: LabelRuns) -> Rows:
    count = partial(
        fastest(PAIRS_KERNEL).pairs_of_runs,
        truth.layout.ends,
        truth.labels,
        predicted.layout.ends,
        predicted.labels,
        *positions.running_weights(truth.shape, False),
    )
    return _in_a_table_that_fits(count, FEW_PAIRS_BITS)


def _count_arrays(truth: Array, predicted: Array) -> Rows:
    """By the kernel that suits the length of the runs."""
    is_transposed = truth.flags.f_contiguous and predicted.flags.f_contiguous
    weights = positions.running_weights(truth.shape, is_transposed)
    if is_transposed:
        truth, predicted = truth.T, predicted.T
    first, second = _flat(truth), _flat(predicted)
    kernel = fastest(PAIRS_KERNEL)
    changes = max(_probed_changes(first), _probed_changes(second))
    table: Rows | None = None
    if changes >= NOISY_CHANGES and _seems_like_bytes(first) and _seems_like_bytes(second):
        table = kernel.pairs_of_noise(first, second, *weights)
    if table is None:
        count = partial(kernel.pairs_of_pixels, first, second, *weights)
        bits = FEW_PAIRS_BITS if changes < BUSY_CHANGES else MANY_PAIRS_BITS
        table = _in_a_table_that_fits(count, bits)
    for column, side, flat in ((0, truth, first), (1, predicted, second)):
        if side.dtype != flat.dtype:  # the cast restores any sign
            table[:, column] = table[:, column].astype(side.dtype)
    return table


def _in_a_table_that_fits(count: Callable[[int], Rows | None], bits: int) -> Rows:
    table = count(bits)
    while table is None:
        bits = max(bits + 3, MANY_PAIRS_BITS)
        table = count(bits)
    return table


def _probed_changes(flat: Array) -> int:
    """How many of the probed pixels end a run. Small maps are quick by any route."""
    step = len(flat) // PROBES
    if step <= 100:
        return 0
    return int(np.count_nonzero(flat[:-1:step] != flat[1::step]))


def _seems_like_bytes(flat: Array) -> bool:
    """Whether a map is worth trying with ``pairs_of_noise``."""
    return len(flat) <= positions.LOW_BITS and bool(flat[:: len(flat) // PROBES].max() <= 255)


def _count_tensors(truth: Labels, predicted: Labels) -> Rows:
    """Only the pairs and their counts leave the device."""
    torch = sys.modules["torch"]
    place = next(side.device for side in (predicted, truth) if is_tensor(side))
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
    return np.stack([true_labels[true_rows], predicted_labels[predicted_rows], pixels, places])


def _coded_labels(labels: Labels, place: "device") -> tuple[Rows, "Tensor"]:
    """Rising labels that include all of a map's, and each pixel's position among them."""
    torch = sys.modules["torch"]
    tensor = labels if is_tensor(labels) else torch.tensor(np.asarray(labels, np.int64))
    flat = tensor.to(place).reshape(-1).long()
    low, high = torch.stack(torch.aminmax(flat)).tolist()
    if high - low < MOST_CELLS**0.5:
        return np.arange(low, high + 1), flat - low
    values, codes = torch.unique(flat, return_inverse=True)
    return values.numpy(force=True), codes
