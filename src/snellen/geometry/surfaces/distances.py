"""The surfaces of masks in two or three dimensions, and the distances between them."""

import functools
import os
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from snellen.core.arrays import Array, Flags, Floats, Rows
from snellen.geometry.surfaces.nearest_kernel import nearest_squares
from snellen.geometry.surfaces.transform_kernel import nearest_pixels

CELL_AREAS = os.path.join(os.path.dirname(__file__), "cell_areas.txt")
REACH = 16  # planes and rows searched around a point, before a tree or a transform takes over


class Points(NamedTuple):
    """Points of a grid, as rising flat positions."""

    positions: Rows
    shape: tuple[int, ...]
    weights: Floats | None = None

    def coordinates(self, rows: Rows | slice = slice(None)) -> Rows:
        """A row of indexes for each of some points."""
        return np.stack(np.unravel_index(self.positions[rows], self.shape), axis=1)


def corner_surface(mask: Flags, weights: Floats) -> Points:
    """The corners where the voxels are mixed, in a mask with a border of background.

    Corner ``i`` lies between voxels ``i`` and ``i + 1``. ``weights`` are ``cell_weights``.
    """
    codes: Array = mask.view(np.uint8)
    for level, axis in enumerate(reversed(range(mask.ndim))):
        before = (slice(None),) * axis
        low = codes[(*before, slice(-1))] * np.uint8(1 << (1 << level))
        codes = np.add(low, codes[(*before, slice(1, None))], out=low)
    positions = np.flatnonzero(codes - np.uint8(1) < len(weights) - 2)
    return Points(positions, codes.shape, weights[codes.reshape(-1)[positions]])


def face_surface(mask: Flags) -> Points:
    """The voxels with a face on the background, in a mask with a border of background."""
    flat = mask.reshape(-1)
    edge = mask.strides[0]
    inside = np.ones(len(flat) - 2 * edge, bool)
    for step in mask.strides:
        inside &= flat[edge - step : len(flat) - edge - step]
        inside &= flat[edge + step : len(flat) - edge + step]
    return Points(np.flatnonzero(flat[edge:-edge] > inside) + edge, mask.shape)


@functools.lru_cache(maxsize=64)
def cell_weights(spacing: tuple[float, ...], transposed: bool) -> Floats:
    """The length or area of surface in a cell, for each pattern of its voxels.

    The first voxel is the highest bit. The triangles depend on the order of the axes, so
    ``transposed`` says that masks will come with theirs in the reverse of ``spacing``'s order.
    """
    voxels = 2 ** len(spacing)
    places = np.arange(voxels)[::-1]
    cells = (np.arange(2**voxels)[:, None] >> places & 1).reshape(-1, *[2] * len(spacing))
    if len(spacing) == 3:
        normals, eighths = _cell_areas()
        weights: Floats = (eighths * slanted_areas(normals, spacing)).sum(axis=1) / 8
    else:
        down = (cells[:, 0] != cells[:, 1]).sum(axis=1)
        across = (cells[:, :, 0] != cells[:, :, 1]).sum(axis=1)
        weights = np.hypot(spacing[0], spacing[1]) * (down + across) / 4
        weights[(down == 2) & (across == 0)] = spacing[1]
        weights[(down == 0) & (across == 2)] = spacing[0]
    if transposed:
        weights = weights[cells.T.reshape(voxels, -1).T @ (1 << places)]
    return weights


def slanted_areas(normals: Array, spacing: Sequence[float]) -> Floats:
    """For each normal in voxel units, the area of a flat piece under a spacing."""
    first, second, third = spacing
    faces = np.array([second * third, first * third, first * second])
    return np.asarray(np.linalg.norm(normals * faces, axis=1))


@functools.cache
def _cell_areas() -> tuple[Array, Array]:
    """The normals, and the eighths of each that every pattern has."""
    with open(CELL_AREAS, encoding="ascii") as file:
        table = np.array([line.split() for line in file if not line.startswith("#")], np.int64)
    return table[:3].T, table[3:]


def distances(points: Points, targets: Points, spacing: tuple[float, ...]) -> Floats:
    """From each point to the nearest target in the same grid."""
    shape: tuple[int, ...]
    steps: tuple[float, ...]
    if len(spacing) == 2:  # a volume of one plane, in which a wider search costs as little
        shape, steps, reach = (1, *points.shape), (1.0, *spacing), 4 * REACH
        find_nearest = _by_transform
    else:
        shape, steps, reach = points.shape, spacing, REACH
        find_nearest = _by_tree
    squares = nearest_squares(
        points.positions,
        targets.positions,
        np.array(shape, np.int64),
        np.array(steps, np.float64),
        reach,
    )
    far = np.flatnonzero(np.isnan(squares))
    if len(far):
        coordinates = points.coordinates(far)
        nearest = find_nearest(coordinates, targets, spacing)
        squares[far] = np.square((coordinates - nearest) * spacing).sum(axis=1)
    return np.sqrt(squares, out=squares)


def _by_transform(points: Rows, targets: Points, spacing: tuple[float, ...]) -> Rows:
    mask = np.zeros(targets.shape, np.uint8)
    mask.reshape(-1)[targets.positions] = 1
    rows, columns = nearest_pixels(mask, spacing[0] / spacing[1])
    column = columns[points[:, 0], points[:, 1]]
    return np.stack([rows[points[:, 0], column], column], axis=1)


def _by_tree(points: Rows, targets: Points, spacing: tuple[float, ...]) -> Rows:
    from scipy.spatial import cKDTree

    others = targets.coordinates()
    tree = cKDTree(others * spacing, leafsize=64, balanced_tree=False, compact_nodes=False)
    return np.asarray(others[tree.query(points * spacing)[1]])
