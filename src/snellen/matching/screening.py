"""Set aside, before matching, what a protocol does not score. LVIS uses every rule here."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np

from snellen.core.arrays import Array, Rows, blocks, joined
from snellen.core.ids import Id
from snellen.core.kernels.grouping_kernel import group
from snellen.core.parallel.threads import Workers
from snellen.matching.instances import Objects, Predictions
from snellen.matching.ranking_kernel import sort_by_score

BLOCK = 100_000  # predictions that a thread screens at a time
CHECKED, PARTIAL = 1, 2  # bits that say how a class was labelled in an image


class Coverage(NamedTuple):
    """How an image was labelled, by class id. Its ``repr`` is part of the truth's digest."""

    absent: tuple[Id, ...]  # checked, and not there
    partial: tuple[Id, ...]  # there, but not every object is marked


@dataclass(frozen=True, kw_only=True)
class ScreeningRules:
    """Each rule is independent of the others. The defaults set nothing aside."""

    image_cap: int | None = None  # of each image's best predictions, counted before the other rules
    drop_empty_shapes: bool = False  # on both sides
    only_checked_classes: bool = False  # those with an object in the image, or listed as absent
    excuse_partial_classes: bool = False  # their unmatched predictions are not false


def screen(
    objects: Objects,
    predictions: Predictions,
    rules: ScreeningRules,
    image_count: int,
    class_positions: Mapping[Id, int],
    coverage: Sequence[Coverage],
    workers: Workers,
) -> tuple[Objects, Predictions]:
    """The objects and predictions that take part. Predictions come by image and falling score.

    ``coverage`` has an entry for each image, or none if no rule needs it.
    """
    if rules == ScreeningRules():
        return objects, predictions
    if rules.drop_empty_shapes:
        objects = objects.where(objects.areas > 0)
    class_count = max(len(class_positions), 1)
    rows, offsets = group(predictions.image, image_count)
    true_rows, true_offsets = group(objects.image, image_count)

    def screen_images(images: slice) -> tuple[Rows, Rows, Array]:
        """The rows that are kept, their ranks in their images, and their classes' bits."""
        states = _stated_bits(coverage[images], images.stop - images.start, class_positions)
        present = true_rows[true_offsets[images.start] : true_offsets[images.stop]]
        states[objects.image[present] - images.start, objects.label[present]] |= CHECKED
        if not rules.only_checked_classes:
            states |= CHECKED

        ends = offsets[images.start : images.stop + 1]
        sort_by_score(predictions.scores, rows, ends)
        ranked = rows[ends[0] : ends[-1]]
        image = predictions.image.take(ranked) - images.start
        bits = states.take(image * np.int64(class_count) + predictions.label.take(ranked))
        checked = np.flatnonzero(bits & CHECKED)
        ranks = checked + ends[0] - ends[image[checked]]
        is_kept = np.ones(len(checked), bool)
        if rules.image_cap is not None:
            is_kept &= ranks < rules.image_cap
        if rules.drop_empty_shapes:
            is_kept &= predictions.areas[ranked[checked]] > 0
        kept = checked[is_kept]
        return ranked[kept], ranks[is_kept], bits[kept]

    work = offsets + class_count // 8 * np.arange(image_count + 1, dtype=np.int64)
    parts = workers.map(screen_images, blocks(work, BLOCK) or [slice(0, 0)], "screening")
    kept, ranks, bits = map(joined, zip(*parts, strict=True))
    predictions = predictions.take(kept)
    if rules.image_cap is not None:
        predictions = replace(predictions, ranks=ranks.astype(np.int32))
    if rules.excuse_partial_classes:
        predictions = replace(predictions, excused=(bits & PARTIAL) > 0)
    return objects, predictions


def _stated_bits(
    coverage: Sequence[Coverage], image_count: int, class_positions: Mapping[Id, int]
) -> Array:
    """What the images' own lists say, by image and class."""
    class_count = max(len(class_positions), 1)
    states = np.zeros((image_count, class_count), np.uint8)
    absent = [each.absent for each in coverage]
    partial = [each.partial for each in coverage]
    for bit, lists in ((CHECKED, absent), (PARTIAL, partial)):
        cells = [
            image * class_count + class_positions[key]
            for image, keys in enumerate(lists)
            for key in keys
            if key in class_positions
        ]
        states.ravel()[np.array(cells, np.int64)] |= bit
    return states
