"""Masks in the form that is stored: COCO's compact text."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Self

import numpy as np

from snellen.core.arrays import Array, Codes, Flags, Floats, Rows, blocks, joined, offsets_of
from snellen.core.grouping_kernel import distinct
from snellen.core.workers import Workers
from snellen.geometry import raster_kernel, rle_kernel
from snellen.geometry.runs import Runs

MAX_PIXELS = 2**32 - 1  # in one mask, as in COCO's own library
MAX_SIDE = 1_000_000
MAX_TRAVEL = 20_000_000  # pixels that one object's outlines may travel sideways
BLOCK = 1 << 20  # characters that a thread decodes at a time


class MaskError(ValueError):
    """A fault in one of many masks. The caller knows where that mask came from."""

    def __init__(self, row: int, cause: str) -> None:
        super().__init__(cause)
        self.row = row


@dataclass(eq=False, repr=False)
class Outlines:
    """Masks as a COCO file gives them, unchecked: RLE text, plain run lengths or polygons."""

    sizes: Floats  # an RLE's height and width; NaN for polygons
    strings: Array
    string_lengths: Rows
    numbers: Floats  # run lengths, or each polygon's count of numbers and then the numbers
    number_lengths: Rows

    def absent(self) -> Flags:
        """The rows that have no mask."""
        return np.isnan(self.sizes[:, 0]) & (self.number_lengths == 0)  # type: ignore[no-any-return]


@dataclass(eq=False, repr=False)
class Masks:
    """Each mask is ``text[start:stop]``, so selecting masks copies none of the text."""

    text: Array
    starts: Rows
    stops: Rows
    sizes: Codes  # height and width

    def __len__(self) -> int:
        return len(self.starts)

    @classmethod
    def of_runs(cls, runs: Runs) -> Self:
        """Compress masks."""
        text, offsets = rle_kernel.encode(*runs)
        return cls(text, offsets[:-1], offsets[1:], runs.sizes)

    @classmethod
    def of_outlines(cls, outlines: Outlines, sizes: Codes, workers: Workers) -> "Masks":
        """Rasterise polygons at the given sizes, and compress plain run lengths."""
        offsets = offsets_of(outlines.string_lengths)
        given = cls(outlines.strings, offsets[:-1], offsets[1:], sizes)
        if not len(outlines.numbers):
            return given
        numbers, ends = outlines.numbers, offsets_of(outlines.number_lengths)
        is_polygon = np.isnan(outlines.sizes[:, 0])

        def draw(rows: Rows) -> Masks:
            starts, stops = ends[rows], ends[rows + 1]
            if not is_polygon[rows[0]]:
                edges, groups, invalid = raster_kernel.run_lengths(
                    numbers, starts, stops, sizes[rows]
                )
                if invalid >= 0:
                    raise invalid_counts(rows[invalid], sizes)
                return cls.of_runs(Runs(edges, groups, sizes[rows]))
            heads, groups, travel = raster_kernel.rings(numbers, starts, stops)
            _check_polygons(rows, numbers[heads], groups, travel)
            return cls.of_runs(Runs.of_polygons(numbers, heads, groups, sizes[rows]))

        jobs = []
        for kind in (is_polygon, ~is_polygon):
            rows = np.flatnonzero(kind & (outlines.number_lengths > 0))
            work = offsets_of(outlines.number_lengths[rows])
            jobs += [rows[block] for block in blocks(work, BLOCK // 32)]
        everything = Masks.join([given, *workers.map(draw, jobs, "drawing masks")])
        latest = np.arange(len(given))
        latest[joined(jobs)] = np.arange(len(given), len(everything))
        return everything.take(latest)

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

        def look(block: slice) -> None:
            part = self.take(block)
            rle_kernel.survey(
                self.text, part.starts, part.stops, part.sizes, areas[block], spans[block]
            )

        workers.map(look, self.blocks(), "checking masks")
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
        for block in blocks(offsets_of(lengths), BLOCK // 4):
            ours, positions = self._decoded(rows[block], boundary)
            theirs, true_positions = truth._decoded(true_rows[block], boundary)
            overlaps[block] = ours.iou(positions, theirs, true_positions, crowd[true_rows[block]])
        return overlaps

    def _decoded(self, rows: Rows, boundary: float | None) -> tuple[Runs, Rows]:
        once, positions = distinct(rows)
        runs = self.take(once).runs()
        return runs if boundary is None else runs.boundaries(boundary), positions.astype(np.int64)


def checked_sizes(sizes: Floats) -> Codes:
    """Heights and widths as integers, if they are whole and within the limits."""
    if sizes.max(initial=0) <= 65535 and np.array_equal(whole := sizes.astype(np.int32), sizes):
        return whole
    bad = ((sizes % 1 != 0) | (sizes > MAX_SIDE)).any(axis=1) | (sizes.prod(axis=1) > MAX_PIXELS)
    if bad.any():
        row = int(np.argmax(bad))
        limits = f"whole numbers up to {MAX_SIDE:,}, with at most {MAX_PIXELS:,} pixels in all"
        raise MaskError(row, f"the mask's size {sizes[row].tolist()} must be {limits}.")
    return sizes.astype(np.int32)


def invalid_counts(row: int, sizes: Codes) -> MaskError:
    """The error for run lengths that are not those of a mask of their stated size."""
    height, width = sizes[row]
    return MaskError(row, f"the RLE's counts do not describe a mask of size [{height}, {width}].")


def _check_polygons(rows: Rows, lengths: Floats, groups: Rows, travel: Floats) -> None:
    if len(odd := np.flatnonzero(lengths % 2)):
        row = rows[np.searchsorted(groups, odd[0], side="right") - 1]
        raise MaskError(
            row, f"a polygon has {lengths[odd[0]]:.0f} numbers, which are not x, y pairs."
        )
    if np.isnan(travel).any():
        limit = f"{raster_kernel.MAX_COORDINATE:,}"
        cause = f"a polygon has a coordinate that is NaN or beyond the limit of {limit}."
        raise MaskError(rows[np.argmax(np.isnan(travel))], cause)
    if travel.max() > MAX_TRAVEL:
        cause = f"the polygons are longer than the limit of {MAX_TRAVEL:,} pixels."
        raise MaskError(rows[np.argmax(travel)], cause)
