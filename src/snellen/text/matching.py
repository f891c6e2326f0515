"""Match regions of text, by ICDAR 2015's rule or by DetEval's."""

from collections import defaultdict
from typing import NamedTuple

import numpy as np

from snellen.core.arrays import Codes, Flags, Floats, Rows
from snellen.core.kernels.grouping_kernel import group
from snellen.geometry.pairs import Candidates, overlapping_boxes
from snellen.geometry.polygons import Polygons
from snellen.geometry.polygons_kernel import extents, shared_areas

SPLIT = 0.8  # DetEval's credit where a word is split, or words are merged


class Overlaps(NamedTuple):
    """The pairs that meet, in order of truth and then of prediction."""

    truth: Rows
    own: Rows
    shared: Floats
    true_areas: Floats  # of each pair's regions
    own_areas: Floats

    @classmethod
    def of(
        cls, truth: Polygons, true_images: Codes, own: Polygons, own_images: Codes, images: int
    ) -> "Overlaps":
        (true_areas, true_boxes), (own_areas, own_boxes) = extents(*truth), extents(*own)
        rows, offsets = group(own_images, images)
        candidates = Candidates(
            np.arange(len(true_images)), offsets[true_images], offsets[true_images + 1], rows
        )
        true, found, _ = overlapping_boxes(
            candidates, true_boxes, own_boxes, np.zeros(len(own_boxes), bool), floor=1e-300
        )
        areas = true_areas[true], own_areas[found]
        return cls(
            true,
            found,
            np.minimum(shared_areas(*truth, true, *own, found), np.minimum(*areas)),
            *areas,
        )

    def where(self, kept: Flags) -> "Overlaps":
        return Overlaps(*(column[kept] for column in self))  # type: ignore[arg-type]


class Credits(NamedTuple):
    """What each region earned."""

    truth: Floats
    own: Floats
    is_counted: Flags  # for each prediction; the others lie on ignored regions
    pairs: list[tuple[int, int]]  # that match one to one


def by_iou(overlaps: Overlaps, is_ignored: Flags, predictions: int) -> Credits:
    """Each truth in turn takes the first free prediction with an IoU above one half."""
    overlaps, credits = _set_aside(overlaps, is_ignored, predictions, 0)
    close = overlaps.where(3 * overlaps.shared > overlaps.true_areas + overlaps.own_areas)
    taken: dict[int, int] = {}
    latest = -1
    for true, own in zip(close.truth.tolist(), close.own.tolist(), strict=True):
        if true != latest and own not in taken:
            taken[own] = latest = true
    credits.truth[list(taken.values())] = credits.own[list(taken)] = 1
    return credits._replace(pairs=[(true, own) for own, true in taken.items()])


def by_deteval(overlaps: Overlaps, is_ignored: Flags, predictions: int) -> Credits:
    """One to one, then one word to several predictions, then several words to one."""
    overlaps, credits = _set_aside(overlaps, is_ignored, predictions, 1)
    overlaps = overlaps.where(overlaps.shared > 0)
    # How much of the truth the prediction covers, and how much of the prediction is on the truth.
    recalls, precisions = (np.round(overlaps.shared / areas, 2) for areas in overlaps[3:])

    def alone(passes: Flags) -> Flags:
        """The pairs that pass a test which no other pair of their truth or prediction does."""
        rivals = (np.bincount(side, passes)[side] for side in overlaps[:2])
        return np.asarray(passes & (next(rivals) == 1) & (next(rivals) == 1))

    single = alone(recalls > 0.7) & np.isin(overlaps.truth, overlaps.truth[alone(precisions > 0.6)])
    credits.truth[overlaps.truth[single]] = 1
    np.add.at(credits.own, overlaps.own[single], 1)
    for one, others, credit, their_credit, whole, part, least in (
        (overlaps.truth, overlaps.own, credits.truth, credits.own, recalls, precisions, 0.7),
        (overlaps.own, overlaps.truth, credits.own, credits.truth, precisions, recalls, 0.6),
    ):
        touching = defaultdict(list)
        for pair in np.flatnonzero(whole > 0).tolist():
            touching[int(one[pair])].append(pair)
        for row, pairs in sorted(touching.items()):
            if len(pairs) < 2 or credit[row]:
                continue
            free = [pair for pair in pairs if part[pair] >= 0.6 and not their_credit[others[pair]]]
            if len(free) == 1 and recalls[free[0]] >= 0.7 and precisions[free[0]] >= 0.6:
                credit[row] = their_credit[others[free]] = 1
            elif len(free) > 1 and whole[free].sum() >= least:
                credit[row] = their_credit[others[free]] = SPLIT
    return credits


def _set_aside(
    overlaps: Overlaps, is_ignored: Flags, predictions: int, extra: int
) -> tuple[Overlaps, Credits]:
    """Drop the predictions that lie mostly within one ignored region, and those regions."""
    on_ignored, is_counted = is_ignored[overlaps.truth], np.ones(predictions, bool)
    is_counted[overlaps.own[on_ignored & (2 * overlaps.shared > overlaps.own_areas + extra)]] = (
        False
    )
    credits = Credits(np.zeros(len(is_ignored)), np.zeros(predictions), is_counted, [])
    return overlaps.where(~on_ignored & is_counted[overlaps.own]), credits
