"""Each class's oLRP, from the matches that AP uses."""

import numpy as np

from snellen.core.arrays import Floats, blocks
from snellen.core.parallel.threads import Workers
from snellen.matching.precision_recall.curves import BLOCK, MatchOutcomes
from snellen.matching.precision_recall.lrp_kernel import find_optimal_lrp


def optimal_lrp(outcomes: MatchOutcomes, threshold: int, cap: int, workers: Workers) -> Floats:
    """For each class: oLRP, then its localisation, false positive and false negative parts.

    The outcomes have their ranking, and ``threshold`` is the position of the one at which their
    overlaps were taken. All sizes count. NaN is undefined.
    """
    assert outcomes.overlaps is not None
    assert outcomes.ranking is not None
    class_count = len(outcomes.objects)
    rows, offsets = outcomes.ranking
    objects = np.ascontiguousarray(outcomes.objects[:, 0], np.int64)
    columns = outcomes.ranks, outcomes.true, outcomes.false, outcomes.overlaps
    least_overlap = outcomes.lanes.thresholds[threshold]
    errors = np.full((class_count, 4), np.nan)

    def search_classes(block: slice) -> None:
        ends = offsets[block.start : block.stop + 1]
        find_optimal_lrp(
            rows, ends, objects[block], *columns, threshold, least_overlap, cap, errors[block]
        )

    work = offsets + np.arange(class_count + 1, dtype=np.int64)
    workers.map(search_classes, blocks(work, BLOCK), "ranking")
    return errors
