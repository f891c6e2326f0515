"""Rotated boxes compared as Gaussians, by ProbIoU (Llerena and others, arXiv:2106.06072)."""

import itertools
import math
from functools import cached_property
from typing import NamedTuple, Self

import numpy as np

from snellen.core.arrays import Flags, Floats, Rows
from snellen.geometry.pairs import Candidates, OverlapPairs, overlapping_boxes
from snellen.matching.shapes.rotated import RotatedShapes

LOWEST_FLOOR = 0.1
# Two Gaussians with that ProbIoU have centres no further apart, along either axis, than this many
# times the sum of their standard deviations.
REACH = 2 * math.sqrt(-math.log(1 - (1 - LOWEST_FLOOR) ** 2))


class Gaussians(NamedTuple):
    """The mean and covariance of the points in each of some rectangles."""

    x: Floats
    y: Floats
    xx: Floats
    yy: Floats
    xy: Floats
    spread: Floats  # the square root of the covariance's determinant

    def take(self, rows: Rows) -> Self:
        """Some of them."""
        return type(self)(*(column.take(rows) for column in self))


class GaussianShapes(RotatedShapes):
    """Each stands for the smallest rectangle around its corners. One without area matches none."""

    @cached_property
    def _gaussians(self) -> Gaussians:
        return gaussians_of(self.corners)

    @cached_property
    def _reach(self) -> Floats:
        """Upright boxes that overlap wherever ProbIoU is at least ``LOWEST_FLOOR``."""
        x, y, xx, yy, *_ = self._gaussians
        half_width, half_height = REACH * np.sqrt(xx), REACH * np.sqrt(yy)
        return np.stack([x - half_width, y - half_height, 2 * half_width, 2 * half_height], axis=1)

    def overlaps(
        self, truth: Self, candidates: Candidates, crowd: Flags, floor: float
    ) -> OverlapPairs:
        if floor < LOWEST_FLOOR:
            rows, true_rows = candidates.rows()
        else:
            near = overlapping_boxes(candidates, self._reach, truth._reach, crowd, floor=1e-12)
            rows, true_rows = near.prediction, near.truth
        overlaps = probiou(self._gaussians.take(rows), truth._gaussians.take(true_rows))
        return OverlapPairs(rows, true_rows, overlaps).reaching(floor)


def probiou(one: Gaussians, other: Gaussians) -> Floats:
    """One minus the Hellinger distance of each pair."""
    dx, dy = one.x - other.x, one.y - other.y
    xx, yy, xy = (one.xx + other.xx) / 2, (one.yy + other.yy) / 2, (one.xy + other.xy) / 2
    determinant = xx * yy - xy**2
    with np.errstate(all="ignore"):
        squared_distance = (yy * dx**2 - 2 * xy * dx * dy + xx * dy**2) / determinant
        likeness = np.sqrt(one.spread * other.spread / determinant) * np.exp(-squared_distance / 8)
    likeness[~np.isfinite(likeness)] = 0
    return np.asarray(1 - np.sqrt(np.maximum(1 - likeness, 0)))


def gaussians_of(corners: Floats) -> Gaussians:
    """From N x 4 x 2 corners. The smallest rectangle has a side along the line through two."""
    points = np.ascontiguousarray((corners[:, :, 0] + 1j * corners[:, :, 1]).T)
    least_area = np.full(len(corners), np.inf)
    centre, sides, direction = np.zeros((3, len(corners)), complex)
    for first, second in itertools.combinations(points, 2):
        line = np.where(first == second, 1, second - first)
        along = line / abs(line)
        turned = points * along.conj()
        low = turned.real.min(axis=0) + 1j * turned.imag.min(axis=0)
        high = turned.real.max(axis=0) + 1j * turned.imag.max(axis=0)
        extent = high - low
        area = extent.real * extent.imag
        is_smaller = area < least_area
        least_area = np.minimum(area, least_area)
        np.copyto(centre, (low + high) / 2 * along, where=is_smaller)
        np.copyto(sides, extent, where=is_smaller)
        np.copyto(direction, along, where=is_smaller)
    # The points of a side of length L have the variance L * L / 12.
    lengthwise, crosswise = sides.real**2 / 12, sides.imag**2 / 12
    cos, sin = direction.real, direction.imag
    return Gaussians(
        x=centre.real.copy(),
        y=centre.imag.copy(),
        xx=lengthwise * cos**2 + crosswise * sin**2,
        yy=lengthwise * sin**2 + crosswise * cos**2,
        xy=(lengthwise - crosswise) * cos * sin,
        spread=least_area / 12,
    )
