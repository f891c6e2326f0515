"""Refuse sets whose labels, once settled, cannot be what their author meant."""

from typing import NamedTuple

import numpy as np

from snellen.core.errors import InputError, listed
from snellen.core.options import option_flag
from snellen.core.tally import Tally
from snellen.formats.label_maps import meanings
from snellen.formats.label_maps.meanings import is_binary
from snellen.formats.label_maps.palettes import FIRST_COLOUR
from snellen.formats.label_maps.stored import MOST_SMALL_LABEL, VOID

FEWEST_SCORES = 16  # distinct values, for a prediction to be taken for scores
VOC_VOID = FIRST_COLOUR + 0xE0E0C0


class SetLabels(NamedTuple):
    """The pixels of each label but 0, on each side of a whole set."""

    truth: dict[int, int]
    predicted: dict[int, int]

    @classmethod
    def of(cls, tally: Tally) -> "SetLabels":
        """From the settled table ``VALUES``."""
        values = meanings.set_values(tally)
        order = values["label"].argsort()
        labels, pixels, is_truth = (values[name][order] for name in ("label", "pixels", "is_truth"))
        is_first = np.ones(len(labels), bool)
        is_first[1:] = labels[1:] != labels[:-1]
        starts = is_first.nonzero()[0]
        found = labels[starts].tolist()
        sides = []
        for is_on_side in (is_truth, ~is_truth):
            sums = np.add.reduceat(pixels * is_on_side, starts).tolist()
            totals = zip(found, sums, strict=True)
            sides.append(
                {label: total for label, total in totals if total and label not in (0, VOID)}
            )
        return cls(*sides)


def are_even_greys(labels: set[int]) -> bool:
    """Whether labels other than 0 are spread evenly up to 255, as 128 and 255 are."""
    steps = len(labels)
    if not 1 < steps <= MOST_SMALL_LABEL or 255 not in labels:
        return False
    return all(abs(grey - 255 * at / steps) < at + 1 for at, grey in enumerate(sorted(labels), 1))


def refuse_scores(labels: SetLabels) -> None:
    """Scores, or the shades along a mask's edge, would each become a label."""
    truth, predicted = labels
    is_scores = len(predicted) >= FEWEST_SCORES and 127 < max(predicted) < FIRST_COLOUR
    if (is_binary(truth) or _is_mostly_white(truth)) and (is_scores or _is_mostly_white(predicted)):
        side, found = "The predictions have", predicted
    elif _is_mostly_white(truth) and is_binary(predicted):
        side, found = "The ground truth has", truth
    else:
        return
    raise InputError(
        f"{side} the values {listed(found, 4)}, which seem to be shades or scores, not labels.",
        f"To apply a threshold at half of the range, use {option_flag('threshold', 0.5)}.",
    )


def refuse_unshared_labels(labels: SetLabels, tally: Tally) -> None:
    """Refuse sides that number their classes in plainly different ways."""
    truth, predicted = labels
    if not truth or not predicted:
        return
    colours = [{label for label in side if label >= FIRST_COLOUR} for side in labels]
    shared = len(colours[0] & colours[1])
    if meanings.BY_PALETTE_COLOUR in tally.inferred and 2 * shared < min(map(len, colours)):
        raise InputError(
            "The palettes give one colour two different indexes, so the indexes may not be the"
            " labels. But the ground truth and the predictions share few colours.",
            f"If the indexes are the labels, use {option_flag('palette', 'indexes')}.",
            f"If the colours are the labels, use {option_flag('palette', 'colours')}.",
        )
    binary_advice = f"If every label except 0 is foreground, use {option_flag('binary')}."
    if VOC_VOID in truth and VOC_VOID not in predicted:
        raise InputError(
            "The ground truth has the colour #e0e0c0, which is void in PASCAL VOC and is never"
            " predicted.",
            "If it is void, use --ignore '#e0e0c0' (ignore= in Python).",
            meanings.PALETTE_ADVICE,
        )
    if all(colours) and not shared:
        cause = (
            "The ground truth and the predictions are read as RGB, but have no colour in common."
        )
        raise InputError(cause, "Draw both with the same palette.", binary_advice)
    if truth.keys().isdisjoint(predicted):
        for option, greys, small in (
            ("truth_remap", truth, predicted),
            ("prediction_remap", predicted, truth),
        ):
            if max(small) <= MOST_SMALL_LABEL and _are_greys(set(greys)):
                remap = ",".join(f"{grey}={at}" for at, grey in enumerate(sorted(greys), 1))
                raise InputError(
                    f"The ground truth has the labels {listed(truth, 4)} and the predictions"
                    f" {listed(predicted, 4)}, so none could match.",
                    f"Map one set of labels to the other, as in {option_flag(option, remap)}."
                    if len(greys) > 1
                    else "",
                    binary_advice,
                )


def _are_greys(labels: set[int]) -> bool:
    """Whether labels are multiples of one step, chosen so that they can be seen."""
    if labels == {65535}:
        return True
    step = min(labels)
    is_stepped = all(abs(grey - step * round(grey / step)) <= len(labels) for grey in labels)
    return step > MOST_SMALL_LABEL and 126 <= max(labels) <= 255 and is_stepped


def _is_mostly_white(side: dict[int, int]) -> bool:
    """Whether a side is mostly 255, with a few pixels of other values up to nearly that."""
    others = {label: pixels for label, pixels in side.items() if label != 255}
    is_bright = 127 < max(others, default=0) < 255
    is_mostly_white = sum(others.values()) < side.get(255, 0)
    is_soft = 255 in side and len(others) > 127
    return is_bright and (is_mostly_white or is_soft) and not are_even_greys(set(side))
