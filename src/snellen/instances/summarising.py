"""A tally of objects to a summary, with the sweep of the IoU threshold."""

from functools import partial

import numpy as np

from snellen.core.arrays import Floats
from snellen.core.summary import Summary
from snellen.core.tally import Tally
from snellen.instances.errors import causes_of, error_readings, errors_sheet
from snellen.instances.matching import ObjectPairs
from snellen.instances.metrics import MATCH_METRICS, InstanceScores
from snellen.instances.protocols import InstancesProtocol

SWEPT_THRESHOLDS = np.arange(5, 100, 5) / 100


def summary_of(tally: Tally, protocol: InstancesProtocol, wanted: list[str]) -> Summary:
    """The tally must be in id order, so that its sums do not depend on the batches."""
    pairs = ObjectPairs(tally)
    scores = InstanceScores(pairs, protocol)
    errors = errors_sheet(causes_of(pairs, scores.matches))
    return Summary(
        scores.scores(wanted).values(),
        {},
        {
            "object": len(pairs.truth["area"]),
            "prediction": len(pairs.predictions["area"]),
            "true positive": len(scores.matches),
        },
        curves=partial(curves_of, tally, protocol),
        sheets={"errors": errors},
        readings=tuple(error_readings(errors)),
    )


def curves_of(tally: Tally, protocol: InstancesProtocol) -> dict[str, Floats]:
    """Each metric of the matches against the threshold. This needs no pixels."""
    pairs = ObjectPairs(tally)
    scores = InstanceScores(pairs, protocol)
    weights = np.ones(len(tally), np.int64)
    steps = [scores.match_ratios(pairs.matches(threshold)) for threshold in SWEPT_THRESHOLDS]
    curves = {
        "threshold": SWEPT_THRESHOLDS.copy(),
        "matched_iou": np.sort(pairs.iou[scores.matches]),
    }
    for name in MATCH_METRICS:
        curves[f"{name}_by_threshold"] = np.array([step[name].of_set(weights) for step in steps])
    return curves
