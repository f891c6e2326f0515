"""MCC, Cohen's kappa, specificity and balanced accuracy, from each class's counts."""

import numpy as np

from snellen.core.arrays import Array, Floats
from snellen.core.summary import mean_of, ratios

FURTHER = ("MCC", "kappa", "specificity", "balanced_accuracy")


def of_each_class(
    support: Array, predicted: Array, right: Array, total: float
) -> dict[str, Floats]:
    """Each class as a binary problem, against the rest."""
    right_negatives = total - support - predicted + right
    true = np.array([support, total - support], float)
    marked = np.array([predicted, total - predicted], float)
    recalls = ratios(np.array([right, right_negatives]), true)
    return _agreement(true, marked, right + right_negatives, total) | {
        "specificity": recalls[1],
        "balanced_accuracy": np.nanmean(recalls, axis=0),
    }


def of_all_classes(
    support: Array, predicted: Array, right: Array, total: float
) -> dict[str, Floats]:
    """A multi-class problem as a whole."""
    values = _agreement(support.astype(float), predicted.astype(float), right.sum(), total)
    return values | {"balanced_accuracy": mean_of(ratios(right, support))}


def _agreement(true: Floats, predicted: Floats, right: Array, total: float) -> dict[str, Floats]:
    """The first axis of ``true`` and ``predicted`` has the count of each class."""
    pairs = float(total) ** 2
    by_chance = (true * predicted).sum(axis=0)
    beyond_chance = right * float(total) - by_chance
    true_spread = pairs - (true * true).sum(axis=0)
    predicted_spread = pairs - (predicted * predicted).sum(axis=0)
    return {
        "MCC": ratios(beyond_chance, np.sqrt(true_spread * predicted_spread)),
        "kappa": ratios(beyond_chance, pairs - by_chance),
    }
