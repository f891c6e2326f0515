"""Check, once for the whole set, that the masks and the maps are what they seem.

The tally's ``kinds`` says of each image whether its truth is soft while its map is a mask, and
whether its map holds bytes of only 0 and 1, or only 1.
"""

from snellen.core.errors import InputError
from snellen.core.options import spelt
from snellen.core.tally import Tally

KINDS = "kinds"


def require_plain_sides(tally: Tally, has_threshold: bool) -> None:
    """Format 1 runs have no such table."""
    if KINDS not in tally.tables:
        return
    kinds = tally.tables[KINDS]
    if kinds["seems_swapped"].mean() > 0.5 and not has_threshold:
        raise InputError(
            "The truths are soft maps and the predictions are masks, so they may be swapped.",
            "The truth comes first.",
            f"If it does, and is soft, give {spelt('truth_threshold', 128)}.",
        )
    if kinds["is_zero_one"].all() and kinds["is_all_one"].any():
        raise InputError(
            "The maps hold only 0 and 1 out of 255, so one that is all 1 would count as black.",
            "Save the foreground as 255, or pass arrays of bool.",
        )
