"""Masks as files give them, and their checked conversion to ``Masks``."""

from dataclasses import dataclass

import numpy as np

from snellen.core.arrays import Array, Codes, Flags, Floats, Rows, blocks, joined, offsets_of
from snellen.core.parallel.threads import Workers
from snellen.geometry.masks import raster_kernel
from snellen.geometry.masks.encoded import MaskError, Masks, invalid_counts
from snellen.geometry.masks.runs import Runs

MAX_PIXELS = 2**32 - 1  # in one mask, as in COCO's own library
MAX_SIDE = 1_000_000
MAX_TRAVEL = 20_000_000  # pixels that one object's outlines may travel sideways
BLOCK = 1 << 15  # numbers that a thread draws at a time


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

    def drawn(self, sizes: Codes, workers: Workers, *, fractions: bool = False) -> Masks:
        """Rasterise the polygons, whose coordinates may be ``fractions`` of the given sizes."""
        offsets = offsets_of(self.string_lengths)
        given = Masks(self.strings, offsets[:-1], offsets[1:], sizes)
        if not len(self.numbers):
            return given
        numbers, ends = self.numbers, offsets_of(self.number_lengths)
        is_polygon = np.isnan(self.sizes[:, 0])

        def draw(rows: Rows) -> Masks:
            spans = ends[rows], ends[rows + 1]
            row_sizes = sizes[rows]
            if not is_polygon[rows[0]]:
                edges, offsets, invalid = raster_kernel.run_lengths(numbers, *spans, row_sizes)
                if invalid >= 0:
                    raise invalid_counts(rows[invalid], sizes)
                return Masks.of_runs(Runs(edges, offsets, row_sizes))
            scales = row_sizes if fractions else None
            heads, groups, travel = raster_kernel.rings(numbers, *spans, scales)
            _check_polygons(rows, numbers[heads], groups, travel)
            return Masks.of_runs(Runs.of_polygons(numbers, heads, groups, row_sizes))

        jobs = []
        for kind in (is_polygon, ~is_polygon):
            rows = np.flatnonzero(kind & (self.number_lengths > 0))
            jobs += [rows[block] for block in blocks(offsets_of(self.number_lengths[rows]), BLOCK)]
        everything = Masks.join([given, *workers.map(draw, jobs, "drawing masks")])
        latest = np.arange(len(given), dtype=np.int64)
        latest[joined(jobs)] = np.arange(len(given), len(everything))
        return everything.take(latest)


def checked_sizes(sizes: Floats) -> Codes:
    """Heights and widths as integers, if they are whole and within the limits."""
    if sizes.max(initial=0) <= 65535:  # the usual case, in which no product can be too large
        whole = sizes.astype(np.int32)
        if np.array_equal(whole, sizes):
            return whole
    bad = ((sizes != sizes.round()) | (sizes > MAX_SIDE)).any(axis=1) | (
        np.minimum(sizes, 1e9).prod(axis=1) > MAX_PIXELS
    )
    if bad.any():
        row = int(np.argmax(bad))
        limits = f"whole numbers up to {MAX_SIDE:,}, with at most {MAX_PIXELS:,} pixels in all"
        raise MaskError(row, f"the mask's size {sizes[row].tolist()} must be {limits}.")
    return sizes.astype(np.int32)


def _check_polygons(rows: Rows, lengths: Floats, groups: Rows, travel: Floats) -> None:
    odd = np.flatnonzero(lengths % 2)
    if len(odd):
        row = rows[np.searchsorted(groups, odd[0], side="right") - 1]
        raise MaskError(
            row, f"a polygon has {lengths[odd[0]]:.0f} numbers, which are not x, y pairs."
        )
    points = np.add.reduceat(lengths == 2, groups[:-1], dtype=np.int64)
    bare = np.flatnonzero((points > 2) & (points == np.diff(groups)))
    if len(bare):
        raise MaskError(
            rows[bare[0]], "a polygon is a list of points. Flatten it to [[x, y, x, ...]]."
        )
    if np.isnan(travel).any():
        limit = f"{raster_kernel.MAX_COORDINATE:,}"
        cause = f"a polygon has a coordinate that is NaN or beyond the limit of {limit}."
        raise MaskError(rows[np.argmax(np.isnan(travel))], cause)
    if travel.max() > MAX_TRAVEL:
        cause = f"the polygons are longer than the limit of {MAX_TRAVEL:,} pixels."
        raise MaskError(rows[np.argmax(travel)], cause)
