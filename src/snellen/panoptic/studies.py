"""Why a panoptic result falls short, and how it depends on the threshold and on alpha."""

import numpy as np

from snellen.core.arrays import Array, Flags, Rows
from snellen.core.summary import Sheet, mean_of, rows_of
from snellen.panoptic.matching import SegmentOutcome, SegmentPairs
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
QUALITIES = ("PQ", "SQ", "RQ")
ALPHAS = np.array([0.1, 0.25, 0.5, 0.75, 1.0])


def pairs_by_cause(
    segments: SegmentPairs, outcome: SegmentOutcome, threshold: float
) -> list[Flags]:
    """For each of ``CAUSES`` but the last, the pairs that would show it."""
    are_unmatched = (
        outcome.is_missed[segments.true_rows] & outcome.is_false[segments.predicted_rows]
    )
    iou, has_same_class = segments.iou, segments.has_same_class
    return [
        are_unmatched & ~has_same_class & (iou > threshold),
        are_unmatched & has_same_class & (iou > threshold - NEAR),
        has_same_class & (iou > LEAST_IOU),
    ]


def causes_of(
    segments: SegmentPairs, outcome: SegmentOutcome, threshold: float
) -> tuple[Rows, Rows]:
    """For each segment of each side, the first of ``CAUSES`` that fits; -1 if it has no flaw."""
    fitting_pairs = pairs_by_cause(segments, outcome, threshold)

    def side_causes(rows: Rows, is_flawed: Flags) -> Rows:
        causes = np.full(len(is_flawed), len(fitting_pairs))
        for number in reversed(range(len(fitting_pairs))):
            causes[rows[fitting_pairs[number]]] = number
        return np.where(is_flawed, causes, -1)

    return (
        side_causes(segments.true_rows, outcome.is_missed),
        side_causes(segments.predicted_rows, outcome.is_false),
    )


def flaws_sheet(segments: SegmentPairs, outcome: SegmentOutcome, threshold: float) -> Sheet:
    """How many false negatives and false positives have each cause."""
    true_causes, predicted_causes = causes_of(segments, outcome, threshold)
    columns = {
        "cause": CAUSES,
        "FN": np.bincount(true_causes[outcome.is_missed], minlength=len(CAUSES)),
        "FP": np.bincount(predicted_causes[outcome.is_false], minlength=len(CAUSES)),
    }
    return Sheet("flaws", rows_of(columns), len(CAUSES))


def curves_of(segments: SegmentPairs, protocol: PanopticProtocol) -> dict[str, Array]:
    """The sweeps need no second pass over the pixels."""
    outcome = segments.match(protocol.iou)
    counts = segments.count_by_class(outcome)
    sweeps = {
        "threshold": [
            segments.count_by_class(segments.match(threshold)).qualities(protocol.alpha)
            for threshold in THRESHOLDS
        ],
        "alpha": [counts.qualities(alpha) for alpha in ALPHAS],
    }
    curves = {
        "threshold": THRESHOLDS.copy(),
        "alpha": ALPHAS.copy(),
        "matched_iou": np.sort(segments.iou[outcome.matched]),
        "threshold_free_iou": np.sort(segments.iou[segments.match(0).matched]),
    }
    for sweep, steps in sweeps.items():
        for name in QUALITIES:
            curves[f"{name}_by_{sweep}"] = np.array([mean_of(step[name]) for step in steps])
    return curves


def study_sheets(curves: dict[str, Array]) -> dict[str, Sheet]:
    """The curves as tables."""
    sheets = {}
    for sweep in ("threshold", "alpha"):
        columns = {name: curves[f"{name}_by_{sweep}"] for name in QUALITIES}
        rows = rows_of({sweep: curves[sweep], **columns})
        sheets[f"by_{sweep}"] = Sheet(f"by {sweep}", rows, len(rows))
    edges = np.arange(11) / 10
    bins = {
        "up to": edges[1:],
        "matches": np.diff(curves["matched_iou"].searchsorted(edges, "right")),
        "at threshold 0": np.diff(curves["threshold_free_iou"].searchsorted(edges, "right")),
    }
    sheets["matched_iou"] = Sheet("IoU of matches", rows_of(bins), 10)
    return sheets
