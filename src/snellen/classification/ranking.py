"""Each class against the rest, down the ranking of its scores: AUROC, AP and their curves.

Only the distinct scores of positives, the levels, matter. So nothing is held for each negative.
"""

from collections.abc import Callable, Iterator
from typing import Any, NamedTuple

import numpy as np

from snellen.core.arrays import Array, Floats, Rows, offsets_of
from snellen.core.parallel.threads import Workers
from snellen.core.summary import ratios

COLUMNS = 16  # that are transposed together: one cache line of single precision
STRIP = 2048  # rows of them


class ScoreColumns(NamedTuple):
    """Scores as samples x classes, and each class's positive samples."""

    scores: Array
    positives: list[Rows]

    def each(self, first: int) -> Iterator[tuple[Array, Rows]]:
        """Copies of the scores of a few classes from ``first``, with their positives."""
        part = self.scores[:, first : first + COLUMNS]
        columns = np.empty(part.shape[::-1], part.dtype)
        for start in range(0, len(part), STRIP):
            columns[:, start : start + STRIP] = part[start : start + STRIP].T
        return zip(columns, self.positives[first : first + COLUMNS], strict=True)

    def map(
        self, work: Callable[[Array, Rows], tuple[Any, ...]], workers: Workers
    ) -> list[tuple[Any, ...]]:
        """``work`` on each class, with its results turned into one tuple for each of theirs."""
        firsts = range(0, len(self.positives), COLUMNS)
        parts = workers.each(lambda at: [work(*each) for each in self.each(at)], firsts, "sorting")
        return list(zip(*(found for part in parts for found in part), strict=True))


class RankingSteps(NamedTuple):
    """A row for each level of each class, with the levels falling. Counts may be weighted."""

    offsets: Rows  # of each class's rows
    levels: Array
    hits: Array  # positives at the level
    above: Array  # samples that score more
    reached: Array  # samples that score as much or more
    total: float

    @classmethod
    def of(cls, columns: ScoreColumns, workers: Workers) -> "RankingSteps":
        def count(scores: Array, positives: Rows) -> tuple[Array, ...]:
            levels, hits = np.unique(scores[positives], return_counts=True)
            scores.sort()
            above = len(scores) - scores.searchsorted(levels, "right")
            reached = len(scores) - scores.searchsorted(levels, "left")
            return levels[::-1], hits[::-1], above[::-1], reached[::-1]

        found = columns.map(count, workers)
        levels, hits, above, reached = map(np.concatenate, found)
        offsets = offsets_of(list(map(len, found[0])))
        return cls(offsets, levels, hits, above, reached, len(columns.scores))

    def _found(self) -> tuple[Rows, Array, Array]:
        """Each row's class and true positives, and each class's positives."""
        owners = np.arange(len(self.offsets) - 1).repeat(np.diff(self.offsets))
        running = np.concatenate([[0], self.hits.cumsum()])
        return owners, running[1:] - running[self.offsets[owners]], np.diff(running[self.offsets])

    def areas(self) -> dict[str, Floats]:
        """Each class's AUROC, with ties counting half, and its AP, without interpolation."""
        owners, found, positives = self._found()
        outscored_by = (self.above + self.reached + self.hits) / 2 - found
        losses = np.bincount(owners, self.hits * outscored_by, len(positives))
        precisions = np.bincount(
            owners, self.hits * found / np.maximum(self.reached, 1), len(positives)
        )
        return {
            "AUROC": 1 - ratios(losses, positives * (self.total - positives)),
            "AP": ratios(precisions, positives),
        }

    def curves(self) -> dict[str, Array]:
        """Two points for each level, just above it and at it. ROC is straight between them."""
        owners, found, positives = self._found()
        hits = np.stack([found - self.hits, found], axis=1).ravel()
        marked = np.stack([self.above, self.reached], axis=1).ravel()
        levels, owners = self.levels.astype(np.float64), owners.repeat(2)
        return {
            "class": owners,
            "threshold": np.stack([np.nextafter(levels, np.inf), levels], axis=1).ravel(),
            "precision": ratios(hits, marked),
            "recall": ratios(hits, positives[owners]),
            "false_positive_rate": ratios(marked - hits, self.total - positives[owners]),
        }


def weighted_steps(columns: ScoreColumns, workers: Workers) -> Callable[[Rows], RankingSteps]:
    """Place each score among its class's levels once, so that any weights need only be summed."""

    def place(scores: Array, positives: Rows) -> tuple[Array, ...]:
        levels = np.unique(scores[positives])
        samples = np.flatnonzero(scores >= levels.min(initial=np.inf))
        below = levels.searchsorted(scores[samples], "right")
        slots = 2 * (len(levels) - below)  # each level has a slot above it, and one at it
        slots[levels[below - 1] == scores[samples]] += 1
        return (
            levels[::-1],
            samples,
            slots,
            len(levels) - 1 - levels.searchsorted(scores[positives]),
        )

    levels, samples, slots, places = columns.map(place, workers)
    offsets, all_levels = offsets_of(list(map(len, levels))), np.concatenate(levels)
    sum_samples = slot_summer(
        np.concatenate(samples),
        np.concatenate([each + 2 * at for each, at in zip(slots, offsets, strict=False)]),
        2 * len(all_levels),
        len(columns.scores),
    )
    sum_positives = slot_summer(
        np.concatenate(columns.positives),
        np.concatenate([each + at for each, at in zip(places, offsets, strict=False)]),
        len(all_levels),
        len(columns.scores),
    )
    firsts = 2 * offsets[:-1].repeat(np.diff(offsets))

    def steps(weights: Rows) -> RankingSteps:
        running = np.concatenate([[0], sum_samples(weights).cumsum()])
        above, reached = running[1::2] - running[firsts], running[2::2] - running[firsts]
        return RankingSteps(
            offsets, all_levels, sum_positives(weights), above, reached, weights.sum()
        )

    return steps


def slot_summer(samples: Rows, slots: Rows, size: int, count: int) -> Callable[[Rows], Floats]:
    """A function from the samples' weights to the sum in each slot."""
    from scipy import sparse

    matrix = sparse.csr_array(
        (np.ones(len(slots), np.float32), (slots.astype(np.int32), samples.astype(np.int32))),
        (size, count),
    )
    return lambda weights: np.asarray(matrix @ weights.astype(np.float32), np.float64)
