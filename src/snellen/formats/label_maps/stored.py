"""A map of whole numbers, with the record of how its file stored them."""

from enum import IntEnum
from typing import NamedTuple

import numpy as np

from snellen.core.arrays import Array, ArrayOrTensor, Rows, as_array
from snellen.core.tallies.declarations import Column, DeclaredTable
from snellen.core.tally import Table
from snellen.formats.images.maps import Picture
from snellen.formats.label_maps.palettes import GREY_STEP, WHITE
from snellen.formats.label_maps.palettes_kernel import palette_colours
from snellen.geometry.labels.tables_kernel import distinct_values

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


HAS_COLOURS = frozenset({Storage.GREY_PALETTE, Storage.PALETTE, Storage.COLOURS})
_HAS_COLOURS_BY_STORAGE = np.array([storage in HAS_COLOURS for storage in Storage])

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
BLOCK_ROWS = (
    "value",
    "pixels",
    "place",
    "colour",
    "is_truth",
    "storage",
    "highest",
    "may_be_binary",
)
COLOUR_ROW = BLOCK_ROWS.index("colour")
NO_VALUES = {name: np.empty(0, kind) for name, kind in _COLUMN_TYPES.items()}


class LabelMap(NamedTuple):
    """One side of one sample."""

    picture: Picture  # whose values are integers
    storage: Storage = Storage.NUMBERS
    highest: int = 0  # of the integers that were cut
    channels: int = 1  # of the scores whose best class it holds

    @property
    def values(self) -> ArrayOrTensor:
        """An array, or a tensor on a device."""
        return self.picture.values

    @property
    def is_binary(self) -> bool:
        """Whether it has been made 0 and 1, so that its stored labels are gone."""
        return self.storage in (Storage.BINARY, Storage.CUT, Storage.NONZERO, Storage.SHADES)

    def with_values(self, values: ArrayOrTensor, storage: Storage) -> "LabelMap":
        """The same picture, read another way."""
        return LabelMap(self.picture._replace(values=values), storage)

    def colours(self, values: Rows) -> Rows:
        """The colour of each of some values, if its storage ``HAS_COLOURS``.

        A palette's repeats of a colour have none.
        """
        if self.storage == Storage.COLOURS:
            return np.where(values >= 0, values & WHITE, NO_COLOUR)
        return palette_colours(self.picture.palette, values, NO_COLOUR)


def values_block(
    truth: LabelMap, predicted: LabelMap, pairs: Rows, may_be_binary: bool
) -> tuple[Rows, int]:
    """One sample's ``VALUES`` as one array, from its ``pair_table``; and how many values are true.

    The rows are ``BLOCK_ROWS``. Each value of each side has a column, the truth's first.
    """
    block, true_count = distinct_values(pairs, len(BLOCK_ROWS))
    for side, columns in ((truth, block[:, :true_count]), (predicted, block[:, true_count:])):
        if side.storage in HAS_COLOURS:
            columns[COLOUR_ROW] = side.colours(columns[0])
        facts = side is truth, side.storage, side.highest, may_be_binary
        columns[COLOUR_ROW + 1 :].T[:] = tuple(map(int, facts))
    return block, true_count


def values_table(block: Rows) -> Table:
    """The table ``VALUES``, from the blocks of some samples side by side."""
    rows = dict(zip(BLOCK_ROWS, block, strict=True))
    values = rows["value"]
    as_greys = np.where((values >= 0) & (values <= 255), values * GREY_STEP, NO_COLOUR)
    has_colours = _HAS_COLOURS_BY_STORAGE[rows["storage"]]
    rows["colour"] = np.where(has_colours, rows["colour"], as_greys)
    table = {name: rows[name].astype(_COLUMN_TYPES[name]) for name in BLOCK_ROWS}
    return table | {"label": table["value"]}


def storages_in(values: Table) -> set[int]:
    """The ways in which the maps of a table ``VALUES`` were stored."""
    return set(np.bincount(values["storage"]).nonzero()[0].tolist())


def replaced(stored: ArrayOrTensor, old: Rows, new: Rows) -> Array:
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
