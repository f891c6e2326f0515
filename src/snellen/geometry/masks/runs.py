"""Masks in the form that is computed on."""

from typing import NamedTuple, Self

import numpy as np

from snellen.core.arrays import Array, Codes, Floats, Rows, offsets_of, spread
from snellen.geometry.masks import pixels_kernel, raster_kernel, runs_kernel


class Runs(NamedTuple):
    """Masks as edges: the positions, counted down each column in turn, where the fill flips.

    A mask's edges rise strictly and come in pairs, each the start and end of a foreground run.
    """

    edges: Rows
    offsets: Rows
    sizes: Codes  # each mask's height and width

    @classmethod
    def of_pixels(cls, pixels: Array) -> Self:
        """From N x H x W booleans or bytes, without a copy if each lies by rows or by columns."""
        count, height, width = pixels.shape
        by_rows = not pixels.transpose(0, 2, 1).flags.c_contiguous
        flat = (pixels if by_rows else pixels.transpose(0, 2, 1)).ravel().view(np.uint8)
        sizes = np.full((count, 2), (height, width), np.int32)
        return cls(*pixels_kernel.flips(flat, count, height, width, by_rows), sizes)

    @classmethod
    def of_polygons(cls, numbers: Floats, heads: Rows, groups: Rows, sizes: Codes) -> Self:
        """The union of each group of polygons that ``raster_kernel.rings`` found."""
        each = np.repeat(sizes, np.diff(groups), axis=0)
        edges, offsets = raster_kernel.polygons(numbers, heads, each)
        while len(offsets) > len(groups):  # unite in pairs, so that no edge is copied often
            counts = np.diff(groups)
            halved = (counts + 1) // 2
            owner, pair = spread(np.zeros_like(halved), halved)
            pairs = np.append(groups[owner] + 2 * pair, groups[-1])
            edges, offsets = runs_kernel.merged(edges, offsets, pairs, False)
            groups = offsets_of(halved)
        return cls(edges, offsets, sizes)

    def areas(self) -> Rows:
        """The pixels in each mask."""
        return runs_kernel.areas(self.edges, self.offsets)

    def boxes(self) -> Floats:
        """The smallest box around each mask."""
        return runs_kernel.tight_boxes(*self)

    def boundaries(self, ratio: float) -> Self:
        """The band inside each mask's outline, ``ratio`` times the image's diagonal deep."""
        depths = band_depths(self.sizes, ratio)
        interiors = runs_kernel.interiors(self.edges, self.offsets, self.sizes, depths)
        edges, offsets = runs_kernel.differences(self.edges, self.offsets, *interiors)
        return self._replace(edges=edges, offsets=offsets)

    def iou(self, rows: Rows, truth: Self, true_rows: Rows, crowd: Array) -> Floats:
        """The IoU of pairs of masks; against a ``crowd``, the share of the prediction inside it."""
        shared = runs_kernel.shared_pixels(
            self.edges, self.offsets, rows, truth.edges, truth.offsets, true_rows
        )
        divisor = self.areas()[rows] + np.where(crowd, 0, truth.areas()[true_rows] - shared)
        return shared / np.maximum(divisor, 1)


def band_depths(sizes: Array, ratio: float) -> Rows:
    """How many pixels deep a boundary is in images of these heights and widths."""
    diagonals = np.sqrt(np.square(sizes, dtype=np.float64).sum(axis=1))
    depths: Rows = np.maximum(np.rint(ratio * diagonals), 1).astype(np.int64)
    return depths
