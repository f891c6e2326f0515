"""Boxes grouped by frame, the pairs of them that overlap, and the best pairs of each frame."""

from typing import NamedTuple, Self

import numpy as np

from snellen.core.arrays import Codes, Flags, Floats, Rows, offsets_of
from snellen.matching.frames.assignment_kernel import assign_frames
from snellen.matching.frames.overlaps_kernel import overlapping_in_frames


class FrameBoxes(NamedTuple):
    """Some boxes in order of frame. A box's *position* is its place in ``rows``."""

    corners: Floats  # 4 x N: lefts, tops, rights and bottoms
    rows: Rows  # among those N
    offsets: Rows  # the position at which each frame starts

    def keeping(self, is_kept: Flags) -> Self:
        """Those at the marked positions."""
        kept = np.flatnonzero(is_kept)
        counts = np.diff(kept.searchsorted(self.offsets))
        return type(self)(self.corners, self.rows[kept], offsets_of(counts))


class FramePairs(NamedTuple):
    """Pairs of a true and a predicted box in one frame, in order of their positions."""

    true_offsets: Rows  # of the frames
    predicted_offsets: Rows
    starts: Rows  # of each true box's pairs
    partners: Codes  # each pair's predicted box
    overlaps: Floats

    @classmethod
    def of(cls, truth: FrameBoxes, predictions: FrameBoxes, floor: float = 0) -> Self:
        """The pairs whose IoU is above 0, and at least ``floor``."""
        found = overlapping_in_frames(*truth, *predictions, floor, False)
        return cls(truth.offsets, predictions.offsets, *found)

    def assigned(
        self,
        floor: float = 0,
        *,
        links: Codes | None = None,
        link_weights: Floats | None = None,
        bonus: float = 0,
    ) -> Rows:
        """Each true box's pair, or -1, in the assignment of its frame with the largest score.

        A pair scores its IoU, or 0 under ``floor``. ``links`` numbers the pairs so that those of
        the same two tracks share a number. A score is then multiplied by its link's weight, or
        raised by ``bonus`` if its link was chosen in the last frame that had boxes on both sides.

        Ties fall as in SciPy's ``linear_sum_assignment`` on the frame's whole table of scores.
        """
        return assign_frames(*self, floor, links, link_weights, bonus)


def lie_inside(boxes: FrameBoxes, regions: FrameBoxes, share: float) -> Flags:
    """Whether over ``share`` of each box's area lies inside one region of its frame."""
    floor = float(np.nextafter(share, np.inf))
    starts, _, _ = overlapping_in_frames(*boxes, *regions, floor, True)
    return np.diff(starts) > 0
