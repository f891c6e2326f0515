"""Check, once for the whole set, that the values fit the range that they are scored with.

The tally's ``value ranges`` has the least and greatest value of each side of each image whose
range was stated, and the true peak of each 16-bit image whose range was not. It also
says which pairs seem ``rescaled``, as from 0 to 1 against -1 to 1. Format 1 runs lack the table.
"""

from collections.abc import Iterator

import numpy as np

from snellen.core.arrays import Array, Floats
from snellen.core.errors import InputError
from snellen.core.options import option_flag
from snellen.core.tally import Table, Tally
from snellen.restoration.stacks import Stack

VALUE_RANGES = "value ranges"
STRAY = 0.4  # how far past black or white a value may lie, as a share of the range
OVERSHOOT = 0.1  # and how far it often does, after sharpening or interpolation
OTHER_SCALE = 16  # predictions this many times above white are not on the truth's scale
LEAST_16_BIT_PEAK = 2**14
SHIFT_ADVICE = (
    "If images run from -1 to 1, pass them as (x + 1) / 2, and give"
    f" {option_flag('data_range', 1)}."
)
AS_THEY_ARE = f"To score the values as they are, give {option_flag('any_values')}."


def range_columns(stack: Stack, extremes: Floats | None, *, is_stated: bool) -> Table:
    """What the checks need of each image. ``extremes`` are those of the stack, if known."""
    rescaled = np.zeros(len(stack.truth), bool)
    if not is_stated:
        peaks = np.full((len(stack.truth), 2, 2), np.nan)
        if stack.data_range == 65535:
            peaks[:, 0, 1] = _peaks_of(stack.truth)
        return {"value extremes": peaks, "rescaled": rescaled}
    if extremes is None:
        extremes = stack.extremes()
    shares = extremes / stack.data_range
    lows = shares[:, :, 0]
    if lows.min() < -2 * OVERSHOOT:
        has_one_signed_side = (lows.min(axis=1) < -2 * OVERSHOOT) & (lows.max(axis=1) > -OVERSHOOT)
        for at in np.flatnonzero(has_one_signed_side):
            signed, plain = stack.truth[at], stack.predicted[at]
            if lows[at, 1] < lows[at, 0]:
                signed, plain = plain, signed
            rescaled[at] = _has_twice_the_contrast(signed, plain)
    return {"extremes": shares, "value extremes": extremes, "rescaled": rescaled}


def _peaks_of(images: Array) -> Array:
    """Each image's greatest value, or a lesser one that already shows it to have 16 bits."""
    peaks: Array = images[:, :, ::64].max(axis=(1, 2, 3))
    if peaks.min() < LEAST_16_BIT_PEAK:
        peaks = images.max(axis=(1, 2, 3))
    return peaks


def _has_twice_the_contrast(signed: Array, plain: Array) -> bool:
    """Noise and an untrained model also go below black, but do not follow the other side so."""
    step = max(min(plain.shape[1:]) // 32, 1)
    x = plain[:, ::step, ::step].astype(np.float64)
    y = signed[:, ::step, ::step].astype(np.float64)
    is_darker = y.mean() < x.mean()
    x -= x.mean()
    y -= y.mean()
    covariance, x_variance, y_variance = np.mean(x * y), np.mean(x * x), np.mean(y * y)
    is_correlated = covariance > 0.8 * np.sqrt(x_variance * y_variance)
    return bool(is_darker and is_correlated and y_variance > 1.6**2 * x_variance)


def require_16_bits(tally: Tally) -> None:
    """Refuse 16-bit images of an unstated range that seem to hold fewer bits."""
    if VALUE_RANGES not in tally.tables:
        return
    peak = int(np.nanmax(tally.tables[VALUE_RANGES]["extremes"][:, 0, 1], initial=0))
    if 0 < peak < LEAST_16_BIT_PEAK:
        bits = next(bits for bits in (8, 10, 12, 14) if peak < 2**bits)
        raise InputError(
            f"The 16-bit truth holds nothing above {peak:,}, so its range may be less than 65,535.",
            f"Give the data range. For {bits}-bit data, give"
            f" {option_flag('data_range', 2**bits - 1)}.",
            f"For dark 16-bit images, give {option_flag('data_range', 65535)}.",
        )


def require_stated_range(tally: Tally, white: float, needs_black: bool) -> None:
    """Refuse values that contradict the range. All metrics but PSNR take 0 as black."""
    if VALUE_RANGES not in tally.tables:
        return
    table = tally.tables[VALUE_RANGES]
    lows: Floats = table["extremes"][:, :, 0].min(axis=0)
    highs: Floats = table["extremes"][:, :, 1].max(axis=0)
    true_span = f"from {lows[0]:.3g} to {highs[0]:.3g}"
    other_scale = (
        f"The predictions' values run from {lows[1]:.3g} to {highs[1]:.3g}, but the ground truth's"
        f" {true_span}."
    )
    is_dim = (white > 100) & (highs > 0) & (highs < 2)
    if is_dim[0] or highs[0] - lows[0] > (1 + STRAY) * white:
        raise InputError(
            f"The ground truth's values run {true_span}, which does not fit the range {white:g}.",
            "The range is white minus black: 1 for values from 0 to 1, and 255 for values from 0"
            " to 255.",
            SHIFT_ADVICE,
            AS_THEY_ARE,
        )
    if is_dim[1] or highs[1] > OTHER_SCALE * max(white, highs[0]):
        raise InputError(other_scale, "Convert both to the same scale.", AS_THEY_ARE)
    if table["rescaled"].mean() >= 0.25:  # bright images need not go below 0
        raise InputError(other_scale, "Convert both to the same scale.", SHIFT_ADVICE, AS_THEY_ARE)
    is_centred = lows[0] < -2 * OVERSHOOT * white and highs[0] < (0.5 + OVERSHOOT) * white
    if needs_black and (is_centred or lows[0] < -STRAY * white):
        raise InputError(
            f"The ground truth's values run {true_span}, but SSIM takes 0 as black. The same"
            " images saved as files would get another SSIM.",
            SHIFT_ADVICE,
            AS_THEY_ARE,
        )


def stray_notes(tally: Tally, white: float, needs_black: bool) -> Iterator[str]:
    """Other values far past black or white, such as unclipped noise, are scored as they are."""
    shares = tally.tables["images"]["extremes"]
    minds_black = needs_black or shares[:, 0, 0].min() > -OVERSHOOT
    for place, side in enumerate(("truth's", "predictions'")):
        low, high = shares[:, place, 0].min(), shares[:, place, 1].max()
        if high > 1 + STRAY or (low < -STRAY and minds_black):
            yield (
                f"The {side} values run from {low * white:.3g} to {high * white:.3g}, but"
                f" black is 0 and white {white:g}. Nothing was clipped or shifted."
            )
            return
