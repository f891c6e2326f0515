"""Masks in the form that is stored: COCO's compact text."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Self

import numpy as np

from snellen.core.arrays import Array, Codes, Flags, Floats, Rows, blocks, joined, offsets_of
from snellen.core.kernels.grouping_kernel import distinct
from snellen.core.parallel.threads import Workers
from snellen.geometry.masks import rle_kernel
from snellen.geometry.masks.runs import Runs

BLOCK = 1 << 20  # characters that a thread decodes at a time
SURVEYED_AT_ONCE = 4096  # masks, of which only one is held decoded


class MaskError(ValueError):
    """A fault in one of many masks. The caller knows where that mask came from."""

    def __init__(self, row: int, cause: str) -> None:
        super().__init__(cause)
        self.row = row


@dataclass(eq=False, repr=False)
class Masks:
    """Each mask is ``text[start:stop]``, so selecting masks copies none of the text."""

    text: Array
    starts: Rows
    stops: Rows
    sizes: Codes  # height and width

    def __len__(self) -> int:
        return len(self.starts)

    def __reduce__(self) -> tuple[object, ...]:
        """Pickle only the text of these masks, which may be a few of very many."""
        ends = zip(self.starts.tolist(), self.stops.tolist(), strict=True)
        text = np.frombuffer(
            b"".join([self.text.data[start:stop] for start, stop in ends]), np.uint8
        )
        offsets = offsets_of(self.stops - self.starts)
        return type(self), (text, offsets[:-1], offsets[1:], self.sizes)

    @classmethod
    def of_runs(cls, runs: Runs) -> Self:
        """Compress masks."""
        text, offsets = rle_kernel.encode(*runs)
        return cls(text, offsets[:-1], offsets[1:], runs.sizes)

    @classmethod
    def join(cls, parts: Sequence[Self]) -> Self:
        """The masks of all the parts."""
        if len(parts) == 1:
            return parts[0]
        bases = offsets_of([len(part.text) for part in parts])[:-1]
        shift = np.repeat(bases, [len(part) for part in parts])
        return cls(
            joined([part.text for part in parts]),
            joined([part.starts for part in parts]) + shift,
            joined([part.stops for part in parts]) + shift,
            joined([part.sizes for part in parts]),
        )

    def take(self, rows: Rows | slice) -> Self:
        """Some of the masks."""
        return type(self)(self.text, self.starts[rows], self.stops[rows], self.sizes[rows])

    def runs(self) -> Runs:
        """Decode the masks."""
        return Runs(*rle_kernel.decode(self.text, self.starts, self.stops, self.sizes), self.sizes)

    def blocks(self, size: int = BLOCK) -> list[slice]:
        """Portions small enough to decode at once."""
        return blocks(offsets_of(self.stops - self.starts + 1), size)

    def survey(self, workers: Workers) -> tuple[Floats, Floats]:
        """Check the text. Return each mask's area, and a box around it of the image's height."""
        areas, spans = np.empty(len(self)), np.empty((len(self), 4))

        def look(start: int) -> None:
            block = slice(start, start + SURVEYED_AT_ONCE)
            part = self.take(block)
            rle_kernel.survey(
                self.text, part.starts, part.stops, part.sizes, areas[block], spans[block]
            )

        starts = range(0, len(self), SURVEYED_AT_ONCE)
        workers.map(look, starts, "checking masks")
        if areas.min(initial=0) < 0:
            raise invalid_counts(int(np.argmax(areas < 0)), self.sizes)
        return areas, spans

    def boxes(self, workers: Workers) -> Floats:
        """The smallest box around each mask."""
        parts = workers.map(lambda block: self.take(block).runs().boxes(), self.blocks(BLOCK // 8))
        return np.concatenate([np.empty((0, 4)), *parts])

    def iou(
        self, rows: Rows, truth: Self, true_rows: Rows, crowd: Flags, boundary: float | None = None
    ) -> Floats:
        """The IoU of pairs of masks, or of their boundaries, decoding a portion at a time."""
        overlaps = np.empty(len(rows))
        lengths = self.stops[rows] - self.starts[rows] + 1
        lengths += truth.stops[true_rows] - truth.starts[true_rows]
        for block in blocks(offsets_of(lengths), BLOCK // 2):
            predicted, positions = self._decoded(rows[block], boundary)
            true, true_positions = truth._decoded(true_rows[block], boundary)
            is_crowd = crowd[true_rows[block]]
            overlaps[block] = predicted.iou(positions, true, true_positions, is_crowd)
        return overlaps

    def _decoded(self, rows: Rows, boundary: float | None) -> tuple[Runs, Rows]:
        once, positions = distinct(rows)
        runs = self.take(once).runs()
        return runs if boundary is None else runs.boundaries(boundary), positions.astype(np.int64)


def invalid_counts(row: int, sizes: Codes) -> MaskError:
    """The error for run lengths that are not those of a mask of their stated size."""
    height, width = sizes[row]
    return MaskError(row, f"the RLE's counts do not describe a mask of size [{height}, {width}].")
