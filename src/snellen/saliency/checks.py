"""Check, once for the whole set, that the masks and the maps are what they seem.

The tally's ``kinds`` says of each image whether its truth is soft while its map is a mask, and
its map's least and greatest value, and the value that stands for white.
"""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from snellen.core.errors import InputError
from snellen.core.options import option_flag
from snellen.core.tally import Table, Tally, one_each

KINDS = "kinds"


class Kind(NamedTuple):
    """A row of the table."""

    seems_swapped: bool
    low: float
    high: float
    full: float


def kinds_table(rows: Sequence[Kind]) -> Table:
    """The table, from a row for each image."""
    columns = map(np.array, zip(*rows, strict=True))
    return one_each(dict(zip(Kind._fields, columns, strict=True)))


def require_plain_sides(tally: Tally, has_threshold: bool) -> None:
    """Format 1 runs have no such table."""
    if not len(tally.tables.get(KINDS, {}).get("sample", ())):
        return
    kinds = tally.tables[KINDS]
    if 2 * kinds["seems_swapped"].sum() > len(kinds["sample"]) and not has_threshold:
        raise InputError(
            "The ground truth has soft maps and the predictions are binary masks, so they may be"
            " swapped.",
            "The ground truth must be the first argument.",
            "If the order is right and the ground truth is soft, give"
            f" {option_flag('truth_threshold', 128)}.",
        )
    low, high = kinds["low"], kinds["high"]
    are_zero_one_masks = (kinds["full"] > 1).all() and high.max() == 1 and (low < high).any()
    if are_zero_one_masks and low.max() == 1:
        raise InputError(
            "The maps hold only 0 and 1 out of 255, so one that is all 1 would count as black.",
            "Save the foreground as 255, or pass arrays of bool.",
        )
