"""What any threshold on the scores would decide."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from snellen.core.arrays import Array, Floats
from snellen.core.summary import ratios


class Decisions(NamedTuple):
    """A score at or above a threshold is taken. Both lists of scores rise."""

    hits: Array
    false: Array
    positives: int  # that were to be found

    @classmethod
    def of(cls, hits: Array, false: Array, positives: int) -> "Decisions":
        """From scores in any order."""
        return cls(np.sort(hits), np.sort(false), positives)

    @classmethod
    def pooled(cls, parts: Sequence["Decisions"]) -> "Decisions":
        """Of several classes at one threshold."""
        none = np.empty(0, np.float32)
        hits = np.concatenate([none, *(part.hits for part in parts)])
        false = np.concatenate([none, *(part.false for part in parts)])
        return cls.of(hits, false, sum(part.positives for part in parts))

    def candidates(self) -> Floats:
        """Falling thresholds among which any best one lies: above every score, then at each hit."""
        highest = float(max([*self.hits[-1:], *self.false[-1:]], default=1))
        return np.append(np.nextafter(highest, np.inf), np.unique(self.hits)[::-1])

    def at(self, thresholds: ArrayLike) -> dict[str, Array]:
        """The counts and rates. NaN is undefined."""
        thresholds = np.asarray(thresholds, np.float64)
        tp = _count_taken(self.hits, thresholds)
        fp = _count_taken(self.false, thresholds)
        return rates_of(tp, tp + fp, self.positives) | {
            "TP": tp,
            "FP": fp,
            "FN": self.positives - tp,
        }

    def cheapest(self) -> Floats:
        """Each threshold that some pair of prices makes the cheapest. The best F1 is at one too."""
        candidates = self.candidates()
        counts = self.at(candidates)
        tp, fp = counts["TP"], counts["FP"]
        corners = [0, len(candidates) - 1]
        spans = [(0, len(candidates) - 1)]
        while spans:  # they are the corners of the curve's convex hull
            first, last = spans.pop()
            gained = tp[first : last + 1] - tp[first]
            paid = fp[first : last + 1] - fp[first]
            step = int((gained * paid[-1] - paid * gained[-1]).argmax())
            if step:
                corners.append(first + step)
                spans += [(first, first + step), (first + step, last)]
        return candidates[corners]

    def best(self) -> float:
        """The highest of the thresholds with the best F1."""
        candidates = self.candidates()
        f1 = np.nan_to_num(self.at(candidates)["F1"])
        return float(candidates[f1.argmax()])


def rates_of(right: Array | int, predicted: Array | int, true: Array | int) -> dict[str, Floats]:
    """Precision, recall and F1. NaN is undefined."""
    return {
        "precision": ratios(right, predicted),
        "recall": ratios(right, true),
        "F1": ratios(2 * right, predicted + true),
    }


def shortened(chosen: Floats, scores: Floats) -> Floats:
    """For each threshold, the one with the fewest decimals that takes the same rising scores."""
    next_lower = np.append(-np.inf, scores)[scores.searchsorted(chosen)]
    shortest = chosen.copy()
    with np.errstate(over="ignore", invalid="ignore"):
        for decimals in range(15, 1, -1):
            scale = 10.0**decimals
            digits = np.round(chosen * scale)
            rounded_down = (digits - (digits / scale > chosen)) / scale
            takes_the_same = (next_lower < rounded_down) & (rounded_down <= chosen)
            shortest[takes_the_same] = rounded_down[takes_the_same]
    return shortest


def _count_taken(scores: Array, thresholds: Floats) -> Array:
    """Thresholds are rounded up to the scores' type, so that the scores need not be copied."""
    with np.errstate(over="ignore"):
        near = thresholds.astype(scores.dtype)
    rounded_up = np.where(near < thresholds, np.nextafter(near, scores.dtype.type(np.inf)), near)
    return len(scores) - scores.searchsorted(rounded_up)
