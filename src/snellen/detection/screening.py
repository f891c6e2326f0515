"""Set aside, before matching, what a protocol does not score."""

from dataclasses import replace

import numpy as np

from snellen.core.arrays import Array, Rows, blocks, joined
from snellen.core.ids import positions_of
from snellen.core.kernels.grouping_kernel import group
from snellen.core.parallel.threads import Workers
from snellen.detection.inputs.scenes import Scenes
from snellen.detection.instances import Instances
from snellen.detection.protocols import DetectionProtocol
from snellen.matching.ranking_kernel import sort_by_score

BLOCK = 100_000  # predictions that a thread screens at a time
CHECKED, PARTIAL = 1, 2


def screened(scenes: Scenes, protocol: DetectionProtocol, workers: Workers) -> Scenes:
    """The scenes with only the objects and predictions that take part."""
    objects, predictions = scenes.objects, scenes.predictions
    if protocol.crowding and predictions.poses is not None:
        predictions = predictions.take(np.flatnonzero((predictions.poses[:, :, 2] > 0).any(axis=1)))
    if protocol.federated:
        objects = objects.take(np.flatnonzero(objects.areas > 0))
        predictions = _federated(replace(scenes, objects=objects), protocol.caps[-1], workers)
    return replace(scenes, objects=objects, predictions=predictions)


def _federated(scenes: Scenes, cap: int, workers: Workers) -> Instances:
    """Each image's best predictions, less those of classes that nobody checked it for."""
    predictions, images, classes = scenes.predictions, len(scenes.ids), max(len(scenes.classes), 1)
    assert predictions.scores is not None
    scores = predictions.scores
    rows, offsets = group(predictions.image, images)
    true_rows, true_offsets = group(scenes.objects.image, images)
    positions = positions_of(scenes.classes)

    def screen(block: slice) -> tuple[Rows, Array, Array]:
        ends = offsets[block.start : block.stop + 1]
        sort_by_score(scores, rows, ends)
        states = np.zeros((block.stop - block.start, classes), np.uint8)
        for column, state in enumerate((CHECKED, PARTIAL)):
            cells = [
                image * classes + positions[key]
                for image, coverage in enumerate(scenes.details[block])
                for key in coverage[column]
                if key in positions
            ]
            states.ravel()[cells] |= state
        present = true_rows[true_offsets[block.start] : true_offsets[block.stop]]
        states[scenes.objects.image[present] - block.start, scenes.objects.label[present]] |= (
            CHECKED
        )
        own = rows[ends[0] : ends[-1]]
        image = predictions.image.take(own) - block.start
        found = states.take(image * np.int64(classes) + predictions.label.take(own))
        kept = np.flatnonzero(found & CHECKED)
        ranks = kept + ends[0] - ends[image[kept]]
        within = (ranks < cap) & (predictions.areas[own[kept]] > 0)
        return own[kept[within]], ranks[within], found[kept[within]] & PARTIAL > 0

    work = offsets + classes // 8 * np.arange(images + 1)
    parts = workers.map(screen, blocks(work, BLOCK), "screening") or [screen(slice(0, 0))]
    kept, ranks, partial = (joined(column) for column in zip(*parts, strict=True))
    return replace(predictions.take(kept), ranks=ranks.astype(np.int32), excused=partial)
