"""The counts at each threshold, for the page's script to look up."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from snellen.core.arrays import Array, Floats
from snellen.core.errors import InputError, clipped
from snellen.core.explain.threshold_curves import Decisions, shortened
from snellen.core.result import Result

MOST_SCORES = 10_000  # that the page holds for all classes together, and again for all apart
# With more scores it holds the thresholds and target precisions that are multiples of 1 over these.
POOLED_STEPS, CLASS_STEPS, COARSE_STEPS = 1000, 100, 20
MANY_CLASSES = 300  # beyond which their steps are coarse


def threshold_explorer(result: Result, chosen: Sequence[str]) -> dict[str, Any] | None:
    """For all classes together and for each. It opens on the first ``chosen`` class, if any."""
    try:
        every_class = result.explainer.decisions()
    except InputError:
        return None
    classes = {
        name: each for name, each in every_class.items() if each.positives or len(each.false)
    }
    pooled = Decisions.pooled(list(classes.values()))
    if not len(pooled.hits) and not len(pooled.false):
        return None
    pooled_name = "all classes" if len(classes) > 1 else next(iter(classes))
    curves = [_curve(pooled_name, pooled, MOST_SCORES, POOLED_STEPS)]
    opening = 0
    if len(classes) > 1:
        steps = CLASS_STEPS if len(classes) <= MANY_CLASSES else COARSE_STEPS
        most_scores = max(MOST_SCORES // len(classes), steps)
        curves += [_curve(name, each, most_scores, steps) for name, each in classes.items()]
        if chosen and chosen[0] in classes:
            opening = 1 + list(classes).index(chosen[0])
    return {"curves": curves, "opening": opening, "iou": result.explainer.decision_iou}


def _curve(name: str, decisions: Decisions, most_scores: int, steps: int) -> dict[str, Any]:
    """Rising thresholds, each short enough to copy, and the last above every score.

    If there are few enough, ``scores`` has all that differ, so that any threshold can be counted.
    """
    scores = np.union1d(decisions.hits, decisions.false).astype(np.float64)
    highest = scores[-1] if len(scores) else 0.0
    above_all = max(round(highest + 0.01, 2), np.nextafter(highest, np.inf))
    is_complete = len(scores) <= most_scores
    thresholds = shortened(scores if is_complete else _telling_scores(decisions, steps), scores)
    if not is_complete and scores[0] >= 0 and highest <= 1:
        thresholds = np.union1d(thresholds, np.arange(steps + 1) / steps)
    thresholds = np.append(thresholds[thresholds < above_all], above_all)
    counts = decisions.at(thresholds)
    return {
        "name": clipped(name, 60),
        "positives": decisions.positives,
        "scores": scores.tolist() if is_complete else None,
        "thresholds": thresholds.tolist(),
        "TP": counts["TP"].tolist(),
        "FP": counts["FP"].tolist(),
    }


def _telling_scores(decisions: Decisions, steps: int) -> Floats:
    """The best for any prices and for round target precisions, and some hits evenly between."""
    candidates = decisions.candidates()[1:]  # falling, so that recall rises
    precision = decisions.at(candidates)["precision"]
    best_from_here = np.maximum.accumulate(precision[::-1])
    places = best_from_here.searchsorted(np.arange(1, steps + 1) / steps)
    for_targets = candidates[::-1][places[places < len(candidates)]]
    spread: Array = decisions.hits[:: max(4 * len(decisions.hits) // steps, 1)]
    lowest = [*decisions.hits[:1], *decisions.false[:1]]
    cheapest = decisions.cheapest()
    return np.unique([*lowest, *spread, *for_targets, *np.intersect1d(cheapest, candidates)])
