"""Why a panoptic result falls short, and how it depends on the threshold and on alpha."""

import numpy as np

from snellen.core.arrays import Array, Rows
from snellen.core.summary import Sheet, mean_of, rows_of
from snellen.panoptic.matching import Outcome, Segmentation
from snellen.panoptic.protocols import PanopticProtocol

NEAR = 0.1  # how far under the threshold a near miss may fall
LEAST_IOU = 0.1  # for a prediction to count as an attempt at an object
CAUSES = (
    "classification: good outline, wrong class",
    "segmentation: near miss",
    "segmentation: right class, poor outline",
    "missed, or invented",
)
THRESHOLDS = np.arange(20) / 20
ALPHAS = np.array([0.1, 0.25, 0.5, 0.75, 1.0])


def causes_of(segments: Segmentation, outcome: Outcome, threshold: float) -> list[Rows]:
    """For each segment of each side, the first of ``CAUSES`` that fits; -1 if it has no flaw."""
    both = outcome.missed[segments.object] & outcome.false[segments.guess]
    iou, alike = segments.iou, segments.alike
    fitting = (
        both & ~alike & (iou > threshold),
        both & alike & (iou > threshold - NEAR),
        alike & (iou > LEAST_IOU),
    )
    causes = []
    for rows, is_flawed in ((segments.object, outcome.missed), (segments.guess, outcome.false)):
        cause = np.full(len(is_flawed), len(fitting))
        for number in reversed(range(len(fitting))):
            cause[rows[fitting[number]]] = number
        causes.append(np.where(is_flawed, cause, -1))
    return causes


def flaws(segments: Segmentation, outcome: Outcome, threshold: float) -> Sheet:
    """How many false negatives and false positives have each cause."""
    missed, false = (
        np.bincount(each[each >= 0], None, len(CAUSES))
        for each in causes_of(segments, outcome, threshold)
    )
    return Sheet("flaws", rows_of({"cause": CAUSES, "FN": missed, "FP": false}), len(CAUSES))


def curves(segments: Segmentation, protocol: PanopticProtocol) -> dict[str, Array]:
    """The sweeps need no second pass over the pixels."""
    outcome = segments.outcome(protocol.iou)
    counts = segments.counts(outcome)
    sweeps = {
        "threshold": [
            segments.counts(segments.outcome(t)).qualities(protocol.alpha) for t in THRESHOLDS
        ],
        "alpha": [counts.qualities(alpha) for alpha in ALPHAS],
    }
    return {
        "threshold": THRESHOLDS.copy(),
        "alpha": ALPHAS.copy(),
        "matched_iou": np.sort(segments.iou[outcome.matched]),
        "threshold_free_iou": np.sort(segments.iou[segments.outcome(0).matched]),
    } | {
        f"{name}_by_{sweep}": np.array([mean_of(step[name]) for step in steps])
        for sweep, steps in sweeps.items()
        for name in ("PQ", "SQ", "RQ")
    }


def study_sheets(found: dict[str, Array]) -> dict[str, Sheet]:
    """The curves as tables."""
    sheets = {}
    for sweep in ("threshold", "alpha"):
        columns = {name: found[f"{name}_by_{sweep}"] for name in ("PQ", "SQ", "RQ")}
        rows = rows_of({sweep: found[sweep], **columns})
        sheets[f"by_{sweep}"] = Sheet(f"by {sweep}", rows, len(rows))
    edges = np.arange(11) / 10
    bins = {
        title: np.diff(found[key].searchsorted(edges, "right"))
        for title, key in (("matches", "matched_iou"), ("at threshold 0", "threshold_free_iou"))
    }
    sheets["matched_iou"] = Sheet("IoU of matches", rows_of({"up to": edges[1:], **bins}), 10)
    return sheets
