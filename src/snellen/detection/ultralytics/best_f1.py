"""The P and R that Ultralytics prints: both at one confidence, where the mean F1 is highest."""

from itertools import pairwise

import numpy as np

from snellen.core.arrays import Floats
from snellen.matching.precision_recall.curves import MatchOutcomes

CONFIDENCES = np.linspace(0, 1, 1000)
SMOOTHING = 101  # F1 is averaged over this many neighbouring confidences


def at_best_f1(outcomes: MatchOutcomes, threshold: int, cap: int) -> dict[str, Floats]:
    """Each class's ``P`` and ``R`` at an IoU threshold's position; NaN for one without objects."""
    has_objects = outcomes.objects[:, 0] > 0
    columns = {name: np.full(len(has_objects), np.nan) for name in ("P", "R")}
    if not has_objects.any():
        return columns
    precision, recall = _by_confidence(outcomes, threshold, cap)[:, has_objects]
    mean_f1 = (2 * precision * recall / (precision + recall + 1e-16)).mean(axis=0)
    padded = np.pad(mean_f1, SMOOTHING // 2, mode="edge")
    best = np.argmax(np.convolve(padded, np.full(SMOOTHING, 1 / SMOOTHING), mode="valid"))
    columns["P"][has_objects] = precision[:, best]
    columns["R"][has_objects] = recall[:, best]
    return columns


def _by_confidence(outcomes: MatchOutcomes, threshold: int, cap: int) -> Floats:
    """Precision, then recall, by class and confidence. Both are linear between two scores."""
    assert outcomes.ranking is not None
    rows, offsets = outcomes.ranking
    word, bit = divmod(threshold, 64)
    lane = np.uint64(1 << bit)
    is_true = outcomes.true[:, word] & lane != 0
    counts = (is_true | (outcomes.false[:, word] & lane != 0)) & (outcomes.ranks < cap)
    curves = np.zeros((2, len(outcomes.objects), len(CONFIDENCES)))
    for label, (start, stop) in enumerate(pairwise(offsets.tolist())):
        ranked = rows[start:stop]
        ranked = ranked[counts.take(ranked)]
        objects = outcomes.objects[label, 0]
        if not objects or not len(ranked):
            continue
        hits = is_true.take(ranked).cumsum()
        rising = -outcomes.scores.take(ranked)
        precision = hits / np.arange(1, len(hits) + 1)
        curves[0, label] = np.interp(-CONFIDENCES, rising, precision, left=1)
        curves[1, label] = np.interp(-CONFIDENCES, rising, hits / objects, left=0)
    return curves
