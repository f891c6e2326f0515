"""Pool each class's predictions over the images, and trace its precision and recall."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import NamedTuple, Self

import numpy as np

from snellen.core.arrays import Codes, Flags, Floats, Rows, blocks
from snellen.core.kernels.grouping_kernel import group
from snellen.core.parallel.threads import Workers
from snellen.matching.lanes import Lanes, Words
from snellen.matching.precision_recall.curves_kernel import Tracer
from snellen.matching.ranking_kernel import sort_by_score

BLOCK = 16_000  # predictions that a thread ranks at a time
CLASS_COST = 1000  # the work for a class itself, in predictions


class Traces(NamedTuple):
    """What tracing found."""

    average: Floats  # precision at the largest cap, by class, band and threshold
    recall: Floats  # the same, then by cap
    precision: Floats  # by class, cap asked for, band, threshold and recall point
    cutoffs: Floats  # the scores at which those precisions are read

    def in_coco_order(self) -> dict[str, Floats]:
        """Views by threshold, recall point (but for ``recall``), class, band and cap."""
        return {
            "precision": self.precision.transpose(3, 4, 0, 2, 1),
            "recall": self.recall.transpose(2, 0, 1, 3),
            "scores": self.cutoffs.transpose(3, 4, 0, 2, 1),
        }


@dataclass(eq=False, repr=False)
class MatchOutcomes:
    """Matched predictions, and the objects that they were to find."""

    lanes: Lanes
    labels: Codes
    scores: Floats
    ranks: Codes
    true: Words
    false: Words
    order: Rows | None  # of the rows, for equal scores; by default their own
    objects: Rows  # counted, by class and band
    curve: str = "101-point"  # see DetectionProtocol
    ranking: tuple[Rows, Rows] | None = None  # rows by class and falling score, and their offsets
    overlaps: Floats | None = None  # of the matches at one threshold, where oLRP needs them

    def with_ranking(self, workers: Workers) -> Self:
        """Sort each class's predictions by score, once for all the metrics that need it."""
        if self.ranking is not None:
            return self
        rows, offsets = group(self.labels, len(self.objects), self.order)

        def sort_classes(block: slice) -> None:
            sort_by_score(self.scores, rows, offsets[block.start : block.stop + 1])

        workers.map(sort_classes, blocks(offsets, BLOCK), "ranking")
        return replace(self, ranking=(rows, offsets))

    def trace(
        self,
        caps: Sequence[int],
        recalls: Floats,
        workers: Workers,
        *,
        wanted: Flags | None = None,
        curves_at: Sequence[int] = (),
        with_cutoffs: bool = True,
        undefined: float = np.nan,
    ) -> Traces:
        """Trace the ``wanted`` lanes, with whole curves at the caps in ``curves_at``.

        The caps rise. A class without objects in a band keeps the value ``undefined``.
        """
        lanes, classes = self.lanes, len(self.objects)
        rows, offsets = self.ranking or group(self.labels, classes, self.order)
        objects = np.ascontiguousarray(self.objects[:, lanes.band_of], np.int64)
        if wanted is None:
            wanted = np.ones(lanes.count, bool)
        words = lanes.pack(wanted[None])[0]
        average = np.full((classes, lanes.count), undefined)
        recall = np.full((classes, lanes.count, len(caps)), undefined)
        kinds = 2 if with_cutoffs else 1  # precision, then the cutoffs
        curves = np.empty((kinds, classes, len(curves_at), lanes.count, len(recalls)))
        columns = self.scores, self.ranks, self.true, self.false, recalls
        passes = sorted({*(caps.index(cap) for cap in curves_at), len(caps) - 1})

        def trace_classes(block: slice) -> None:
            ends = offsets[block.start : block.stop + 1]
            if self.ranking is None:
                sort_by_score(self.scores, rows, ends)
            curves[:, block] = undefined
            for last in passes:
                whole = (
                    curves[:, block, curves_at.index(caps[last])] if caps[last] in curves_at else ()
                )
                for word, bits in enumerate(words.tolist()):
                    tracer = Tracer(
                        *columns, np.array(caps[: last + 1], np.int64), word, bits, self.curve
                    )
                    tracer.trace(rows, ends, objects[block], average[block], recall[block], *whole)

        work = offsets + CLASS_COST * np.arange(classes + 1, dtype=np.int64)
        workers.map(trace_classes, blocks(work, BLOCK), "ranking")
        shape = classes, *lanes.shape
        curves = curves.reshape(len(curves), classes, len(curves_at), *lanes.shape, len(recalls))
        precision = curves[0]
        cutoffs = curves[1] if with_cutoffs else precision[:, :0]
        return Traces(average.reshape(shape), recall.reshape(*shape, len(caps)), precision, cutoffs)


def count_objects(lanes: Lanes, labels: Codes, counted: Words, classes: int) -> Rows:
    """The objects that count, by class and band."""
    in_band = [(counted & band).any(axis=1) for band in lanes.of_band]
    return np.stack([np.bincount(labels[rows], minlength=classes) for rows in in_band], axis=1)
