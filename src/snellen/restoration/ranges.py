"""Check, once for the whole set, that the values fit the range that they are scored with.

The tally's ``value ranges`` has the least and greatest value of each side of each image whose
range was stated, and the greatest true value of each 16-bit image whose range was not.
"""

from collections.abc import Iterator

import numpy as np

from snellen.core.errors import InputError
from snellen.core.options import option_flag
from snellen.core.tally import Tally

VALUE_RANGES = "value ranges"
STRAY = 0.4  # how far past black or white a value may lie, as a share of the range
OTHER_SCALE = 16  # predictions this many times above white are not on the truth's scale
LEAST_16_BIT_PEAK = 2**14


def require_fitting_range(tally: Tally, stated: float | None, is_checked: bool) -> None:
    """Refuse a set whose values contradict its range. Format 1 runs have no such table."""
    if VALUE_RANGES not in tally.tables:
        return
    extremes = tally.tables[VALUE_RANGES]["extremes"]
    if stated is None:
        _require_16_bits(extremes[:, 0, 1])
    elif is_checked:
        _require_stated_range(extremes[:, :, 0].min(axis=0), extremes[:, :, 1].max(axis=0), stated)


def _require_16_bits(peaks: np.ndarray) -> None:
    peak = int(np.nanmax(peaks, initial=0))
    if 0 < peak < LEAST_16_BIT_PEAK:
        bits = next(bits for bits in (8, 10, 12, 14) if peak < 2**bits)
        raise InputError(
            f"The 16-bit truth holds nothing above {peak:,}, so its range may be less than 65,535.",
            f"State the range. For {bits}-bit data, give {option_flag('data_range', 2**bits - 1)}.",
            f"For dark 16-bit images, give {option_flag('data_range', 65535)}.",
        )


def _require_stated_range(lows: np.ndarray, highs: np.ndarray, white: float) -> None:
    as_they_are = f"To score the values as they are, give {option_flag('any_values')}."
    is_dim = (white > 100) & (highs > 0) & (highs < 2)
    if is_dim[0] or highs[0] - lows[0] > (1 + STRAY) * white:
        raise InputError(
            f"The truth's values run from {lows[0]:.3g} to {highs[0]:.3g}, which does not fit"
            f" the range {white:g}.",
            "The range is white minus black: 1 for values from 0 to 1, 2 from -1 to 1, and 255"
            " from 0 to 255.",
            as_they_are,
        )
    if is_dim[1] or highs[1] > OTHER_SCALE * max(white, highs[0]):
        raise InputError(
            f"The predictions' values run from {lows[1]:.3g} to {highs[1]:.3g}, but the truth's"
            f" from {lows[0]:.3g} to {highs[0]:.3g}.",
            "Bring both to one scale.",
            as_they_are,
        )


def stray_notes(tally: Tally, white: float, only_psnr: bool) -> Iterator[str]:
    """Values far past black or white, such as unclipped noise, are scored as they are."""
    for place, side in enumerate(("truth's", "predictions'")):
        shares = tally.tables["images"]["extremes"][:, place]
        low, high = shares[:, 0].min(), shares[:, 1].max()
        minds_black = side != "truth's" or not only_psnr
        if high > 1 + STRAY or (low < -STRAY and minds_black):
            yield (
                f"The {side} values run from {low * white:.3g} to {high * white:.3g}, but"
                f" black is 0 and white {white:g}. Nothing was clipped or shifted."
            )
            return
