"""A map of whole numbers, with the record of how its file stored them."""

from enum import IntEnum
from typing import Any, NamedTuple

import numpy as np

from snellen.core.arrays import Array, Rows, as_array
from snellen.core.tallies.declarations import Column, DeclaredTable
from snellen.core.tally import Table
from snellen.formats.images.maps import Picture
from snellen.formats.label_maps.palettes import GREY_STEP, WHITE, packed_colours
from snellen.geometry.labels import Pairs, totals

VOID = -(2**31) + 1  # a pixel that is not scored, whatever label it had
NO_COLOUR = -1
MOST_SMALL_LABEL = 31  # a higher value may be a visible grey, or a score
VALUES = "stored values"


class Storage(IntEnum):
    """How a map was stored. Saved runs hold these numbers."""

    NUMBERS = 0
    GREY_RGB = 1  # RGB with equal channels, which may be numbers or colours
    GREY_PALETTE = 2  # indexes into a palette of greys
    PALETTE = 3
    COLOURS = 4  # as ``colour_labels`` gives them
    BINARY = 5  # 0 and 1, whatever the rest of the set holds
    CUT = 6  # 0 and 1, from integers above a threshold
    NONZERO = 7  # 0 and 1, from true labels that the threshold would have cut differently
    SHADES = 8  # 0 and 1, from a true mask whose shades the predictions' threshold has cut
    GREY_COLOURS = 9  # rows of a palette file, from RGB whose colours are all grey


_COLUMN_TYPES: dict[str, type[np.generic]] = {
    "is_truth": np.bool_,
    "value": np.int64,
    "label": np.int64,  # what the value means
    "pixels": np.int64,
    "place": np.uint32,  # the sum of those pixels' position weights, in the truth
    "colour": np.int64,
    "storage": np.uint8,
    "highest": np.int64,
    "may_be_binary": np.bool_,  # whether the options let 255 be read as 1
}
VALUES_TABLE = DeclaredTable(
    {name: Column(kind) for name, kind in _COLUMN_TYPES.items()}, optional=True
)
NO_VALUES = {name: np.empty(0, kind) for name, kind in _COLUMN_TYPES.items()}


class LabelMap(NamedTuple):
    """One side of one sample."""

    picture: Picture  # whose values are integers
    storage: Storage = Storage.NUMBERS
    highest: int = 0  # of the integers that were cut
    channels: int = 1  # of the scores whose best class it holds

    @property
    def values(self) -> Any:
        """An array, or a tensor on a device."""
        return self.picture.values

    @property
    def is_binary(self) -> bool:
        """Whether it has been made 0 and 1, so that its stored labels are gone."""
        return self.storage in (Storage.BINARY, Storage.CUT, Storage.NONZERO, Storage.SHADES)

    def with_values(self, values: Any, storage: Storage) -> "LabelMap":
        """The same picture, read another way."""
        return LabelMap(self.picture._replace(values=values), storage)

    def colours(self, values: Rows) -> Rows:
        """The colour of each of some values. A palette's repeats of a colour have none."""
        if self.storage == Storage.COLOURS:
            return np.where(values >= 0, values & WHITE, NO_COLOUR)
        colours = np.full(len(values), NO_COLOUR, np.int64)
        if self.storage in (Storage.PALETTE, Storage.GREY_PALETTE):
            assert self.picture.palette is not None
            entries = packed_colours(self.picture.palette)
            is_first = np.isin(values, np.unique(entries, return_index=True)[1])
            colours[is_first] = entries[values[is_first]]
        else:
            is_byte = (values >= 0) & (values <= 255)
            colours[is_byte] = values[is_byte] * GREY_STEP
        return colours


def values_table(
    truth: LabelMap, predicted: LabelMap, pairs: Pairs, places: Rows, may_be_binary: bool
) -> Table:
    """The table ``VALUES`` for one sample: a row for each value of each side, the truth first."""
    true_values, true_rows = np.unique(pairs.truth, return_inverse=True)
    values, rows = np.unique(pairs.predicted, return_inverse=True)
    sizes = len(true_values), len(values)
    both = np.concatenate([true_values, values])
    rows = np.concatenate([true_rows, rows + sizes[0]])
    return {
        "is_truth": np.repeat([True, False], sizes),
        "value": both,
        "label": both,
        "pixels": totals(rows, np.concatenate([pairs.pixels, pairs.pixels]), len(both)),
        "place": totals(true_rows, places, len(both)).astype(np.uint32),
        "colour": np.concatenate([truth.colours(true_values), predicted.colours(values)]),
        "storage": np.repeat(np.array([truth.storage, predicted.storage], np.uint8), sizes),
        "highest": np.repeat(np.array([truth.highest, predicted.highest], np.int64), sizes),
        "may_be_binary": np.full(len(both), may_be_binary),
    }


def replaced(stored: Any, old: Rows, new: Rows) -> Array:
    """A map in which each of some rising values has its new one, and all others stay."""
    values = as_array(stored, "the labels")
    if values.dtype == bool:
        values = values.astype(np.uint8)
    if values.dtype in (np.uint8, np.uint16):
        lookup = np.arange(np.iinfo(values.dtype).max + 1, dtype=np.int64)
        fits = (old >= 0) & (old < len(lookup))
        lookup[old[fits]] = new[fits]
        is_narrow = lookup.min() >= 0 and lookup.max() < len(lookup)
        return lookup.astype(values.dtype if is_narrow else np.int32)[values]
    nearest = old.searchsorted(values).clip(max=len(old) - 1)
    return np.where(old[nearest] == values, new[nearest], values)
