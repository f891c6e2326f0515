"""Make a map binary: which values are foreground under ``--threshold``."""

import math

import numpy as np

from snellen.core.arrays import Array, ArrayOrTensor, as_array
from snellen.core.errors import InputError
from snellen.core.options import option_flag
from snellen.formats.label_maps.stored import MOST_SMALL_LABEL, LabelMap, Storage

TYPE_RANGES = {"uint8": 255, "uint16": 65535}
SCORE_SLACK = 1e-3  # by which probabilities may leave 0 to 1
FEWEST_SHADES = 8


def cut_fractions(truth: LabelMap, threshold: float | None) -> LabelMap:
    """For a truth of floats, at a threshold that is meant for probabilities."""
    low, high = float(truth.values.min()), float(truth.values.max())
    if low < -SCORE_SLACK or high > 1 + SCORE_SLACK:
        raise InputError(
            f"{truth.picture.name} has values from {low:g} to {high:g}, which are not labels or"
            " fractions.",
            "If it is a soft mask, make it binary with"
            f" {option_flag('truth_threshold', f'{high / 2:g}')}.",
            "If it holds labels that were resized, resize them by nearest neighbour.",
        )
    return cut_scores(truth, threshold)


def cut_scores(scores: LabelMap, threshold: float | None) -> LabelMap:
    """For floats with fractions. Without a threshold they must be probabilities."""
    values, name = scores.values, scores.picture.name
    low, high = float(values.min()), float(values.max())
    if math.isnan(low):
        raise InputError(f"{name} has NaN.", "Has the model diverged?")
    if threshold is None and not -SCORE_SLACK <= low <= high <= 1 + SCORE_SLACK:
        raise InputError(
            f"{name} has values from {low:g} to {high:g}, which are not labels or probabilities.",
            f"If they are logits for a sigmoid, use {option_flag('threshold', 0)}.",
            "If they are labels that were resized, resize them by nearest neighbour.",
        )
    return scores.with_values(values > (0.5 if threshold is None else threshold), Storage.BINARY)


def cut_integers(side: LabelMap, threshold: float, option: str) -> LabelMap:
    """Only the set can show whether a map of 0 and 1 is a mask or faint scores."""
    values = side.values
    low, high = int(values.min()), int(values.max())
    if str(values.dtype).endswith("bool") or (high == 255 and _has_only(values, 255)):
        return side.with_values(values != 0, Storage.BINARY)
    if low >= 0 and high <= 1:
        return side.with_values(values, Storage.NUMBERS if threshold > 0 else Storage.BINARY)
    cut = _integer_cut(side, threshold, option)
    if cut < high:
        return side.with_values(values > cut, Storage.CUT)._replace(highest=high)
    nothing = values != values  # torch would wrap a cut beyond the type's range
    return side.with_values(nothing, Storage.CUT)._replace(highest=high)


def true_foreground(truth: LabelMap, threshold: float) -> LabelMap:
    """The predictions' threshold cuts a mask with shades. Labels are foreground unless 0."""
    name, lossy = truth.picture.name, truth.picture.lossy
    low, high = int(truth.values.min()), int(truth.values.max())
    if low < 0:
        cause = f"{name} has the label {low}, which is neither background nor foreground."
        raise InputError(cause, f"If it is void, use {option_flag('ignore', low)}.")
    if high <= 1 and not lossy:
        return truth.with_values(truth.values != 0, Storage.BINARY)
    if high > 255 and not str(truth.values.dtype).endswith("uint16"):
        return truth.with_values(truth.values != 0, Storage.NONZERO)
    values = as_array(truth.values, name)
    white = 255 if high <= 255 else 65535  # whatever type holds the values
    if not 0 < threshold < white:  # it is on the scale of logits, or of another type
        threshold = 0.5
    is_above = values > (math.floor(threshold * white + 1e-9) if threshold < 1 else threshold)
    is_faint = (values != 0) & ~is_above
    if not is_faint.any():
        return truth.with_values(is_above, Storage.BINARY)
    if lossy and high <= MOST_SMALL_LABEL:
        cause = f"{name} is {lossy} with small label values, which lossy compression changes."
        raise InputError(cause, "Save the original labels as PNG.")
    if lossy or (high > white // 2 and _has_shaded_edges(values, is_above, is_faint, name)):
        return truth.with_values(is_above, Storage.SHADES)
    return truth.with_values(values != 0, Storage.NONZERO)


def _has_shaded_edges(values: Array, is_above: Array, is_faint: Array, name: str) -> bool:
    """Shades lie along edges, where labels fill areas."""
    has_few_values = len(np.unique(values[is_faint])) < FEWEST_SHADES
    are_small = values[is_faint].max() <= MOST_SMALL_LABEL
    if has_few_values and are_small and (values[is_above] == 255).all():
        raise InputError(
            f"{name} has small values beside 255, which may be void or foreground.",
            f"If 255 is void, use {option_flag('ignore', 255)}.",
            f"If the small values are noise, use {option_flag('truth_threshold', 0.5)}.",
        )
    is_inside = is_faint.copy()
    for axis in range(values.ndim):
        for step in (-1, 1):
            is_inside &= values == np.roll(values, step, axis)
    return bool(2 * np.count_nonzero(is_inside) < np.count_nonzero(is_faint))


def _has_only(values: ArrayOrTensor, foreground: int) -> bool:
    return not ((values != 0) & (values != foreground)).any()


def _integer_cut(side: LabelMap, threshold: float, option: str) -> int:
    """The highest value that is background."""
    if not 0 < threshold < 1:
        return math.floor(threshold)
    kind = str(side.values.dtype).removeprefix("torch.")
    if kind not in TYPE_RANGES:
        raise InputError(
            f"{side.picture.name} holds {kind}, whose range is not known, so a threshold of"
            f" {threshold:g} cannot be read as a fraction of it.",
            f"If these are labels, use {option_flag('binary')}.",
            f"If they are scores, give a value, as in {option_flag(option, 127)}.",
        )
    return math.floor(threshold * TYPE_RANGES[kind] + 1e-9)
