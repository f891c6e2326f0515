"""A pair of maps in the form that is measured: small labels, and no void."""

from typing import NamedTuple

import numpy as np

from snellen.core.arrays import ArrayOrTensor, Flags, Rows, as_array
from snellen.core.errors import InputError
from snellen.core.tally import Table
from snellen.formats.label_maps.stored import VOID, LabelMap, replaced
from snellen.geometry.labels.counting import LabelPairs
from snellen.overlap.protocols import (
    MOST_LABEL,
)


class Layer(NamedTuple):
    """Two maps of labels up to ``MOST_LABEL``, with 0 wherever a pixel is not scored."""

    truth: ArrayOrTensor
    predicted: ArrayOrTensor
    pairs: LabelPairs  # of those maps
    measured: Rows  # the labels in them that are scored
    labels: Rows  # what the tally calls each of those


def mask_of_labels(labels: ArrayOrTensor, members: list[int]) -> Flags:
    mask = np.zeros_like(labels, bool)
    for member in members:
        mask |= labels == member
    return mask


def layer_of_masks(
    truth: ArrayOrTensor, predicted: ArrayOrTensor, pairs: LabelPairs, label: int
) -> Layer:
    return Layer(truth, predicted, pairs, np.array([1], np.int64), np.array([label], np.int64))


def layer_of_maps(truth: LabelMap, predicted: LabelMap, pairs: LabelPairs, values: Table) -> Layer:
    """The maps with one code for each label. Small labels are their own codes."""
    found = values["label"].tolist()
    present = np.array(sorted({0, *found} - {VOID}), np.int64)
    if len(present) > MOST_LABEL:
        cause = f"{predicted.picture.name} and its ground truth have {len(present):,} labels."
        raise InputError(
            cause, f"The limit is {MOST_LABEL:,}. For scores, give threshold (--threshold)."
        )
    is_as_stored = VOID not in found and found == values["value"].tolist()
    if is_as_stored and present[-1] < MOST_LABEL:
        return Layer(truth.values, predicted.values, pairs, present[1:], present[1:])
    labels = np.where(values["label"] == VOID, 0, values["label"])
    measured = present if present[-1] < MOST_LABEL else np.arange(len(present))
    codes = measured[present.searchsorted(labels)]

    maps, columns = [], []
    for side, column, is_truth in ((truth, pairs.truth, True), (predicted, pairs.predicted, False)):
        rows = values["is_truth"] == is_truth
        stored, side_codes = values["value"][rows], codes[rows]
        maps.append(_coded(side.values, stored, side_codes))
        columns.append(side_codes[stored.searchsorted(column)])
    if pairs.truth[0] == VOID:
        maps[1] = np.where(truth.values == VOID, 0, as_array(maps[1], "")).astype(np.uint16)
        columns[1] = np.where(pairs.truth == VOID, 0, columns[1])
    coded_pairs = LabelPairs(columns[0], columns[1], pairs.pixels)
    return Layer(maps[0], maps[1], coded_pairs, measured[1:], present[1:])


def _coded(labels: ArrayOrTensor, stored: Rows, codes: Rows) -> ArrayOrTensor:
    if np.array_equal(stored, codes):
        return labels
    if np.array_equal(stored != 0, codes):
        return labels != 0
    return replaced(labels, stored, codes).astype(np.uint16, copy=False)
