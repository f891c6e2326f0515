"""Trace precision and recall on many subsets of the images, as the bootstrap needs."""

from typing import NamedTuple

import numpy as np

from snellen.core.arrays import Array, Codes, Flags, Floats, Rows
from snellen.core.kernels.grouping_kernel import group
from snellen.core.parallel.cpu_dispatch import fastest
from snellen.matching.lanes import Words
from snellen.matching.precision_recall.curves import MatchOutcomes

SUBSETS = 64  # that the kernel takes at once
HIT, FALSE = 1, 2
CURVES = ("101-point", "11-point", "area", "trapezoid")  # that are sums over the hits


class TrueObjects(NamedTuple):
    """Each object's image and class, and the lanes in which it counts."""

    images: Codes
    labels: Codes
    counted: Words


class BandRanking(NamedTuple):
    """One size band's columns, by class and then by falling score. The offsets are the classes'.

    Most predictions are clutter: false at every threshold. Those need only be counted, once for all
    thresholds. The rest are contested.
    """

    true_images: Codes
    true_offsets: Rows
    clutter_images: Codes
    clutter_offsets: Rows
    images: Codes  # of the contested predictions, as are the columns below
    offsets: Rows
    clutter_ends: Rows  # where the clutter that outranks each one ends
    cap_levels: Codes  # the position of the first cap that admits each
    cap_count: int
    outcomes: Array  # by threshold and prediction: HIT, FALSE, or 0 if it is left out

    @classmethod
    def of(
        cls, ranked: MatchOutcomes, images: Codes, truth: TrueObjects, band: int, caps: Array
    ) -> "BandRanking":
        """``ranked`` has its rows in the order of its ranking, and ``images`` is theirs."""
        assert ranked.ranking is not None
        lanes, offsets = ranked.lanes, ranked.ranking[1]
        of_band = lanes.of_band[band]
        true, false = ranked.true & of_band, ranked.false & of_band
        is_scored = (ranked.ranks < caps[-1]) & (true | false).any(axis=1)
        is_clutter = is_scored & (false == of_band).all(axis=1)
        clutter, contested = np.flatnonzero(is_clutter), np.flatnonzero(is_scored & ~is_clutter)
        is_hit, is_false = (lanes.unpack(each[contested])[:, band].T for each in (true, false))

        counted = np.flatnonzero((truth.counted & of_band).any(axis=1))
        true_rows, true_offsets = group(truth.labels, len(ranked.objects), counted)
        return cls(
            true_images=truth.images[true_rows],
            true_offsets=true_offsets,
            clutter_images=images[clutter],
            clutter_offsets=clutter.searchsorted(offsets).astype(np.int64),
            images=images[contested],
            offsets=contested.searchsorted(offsets).astype(np.int64),
            clutter_ends=clutter.searchsorted(contested).astype(np.int64),
            cap_levels=caps.searchsorted(ranked.ranks[contested], "right").astype(np.int32),
            cap_count=len(caps),
            outcomes=np.ascontiguousarray(np.select([is_hit, is_false], [HIT, FALSE]), np.uint8),
        )

    def trace(self, kept: Flags, recalls: Floats, curve: str) -> tuple[Floats, Floats]:
        """AP by class, threshold and subset; and recall by class, threshold, cap and subset.

        ``kept`` marks the images of up to SUBSETS subsets, a row for each. NaN is undefined.
        """
        padded = np.zeros((kept.shape[1], SUBSETS), np.uint8)
        padded[:, : len(kept)] = kept.T
        shape = len(self.offsets) - 1, len(self.outcomes)
        average, recall = np.empty((*shape, SUBSETS)), np.empty((*shape, self.cap_count, SUBSETS))
        kernel = fastest("snellen.matching.precision_recall.subsets_vector_kernel")
        kernel.SubsetTracer(padded, self, *_weighted_points(recalls, curve)).trace(average, recall)
        return average[..., : len(kept)], recall[..., : len(kept)]


def _weighted_points(recalls: Floats, curve: str) -> tuple[Floats, Floats]:
    """The recalls at which precision is read, and their weights in its mean."""
    if curve == "area":
        return np.empty(0), np.empty(0)
    weights = np.ones(len(recalls))
    if curve != "trapezoid":
        return recalls, weights
    weights[[0, -1]] = 0.5
    return np.nextafter(recalls, np.inf), weights  # interpolation reads just past each point
