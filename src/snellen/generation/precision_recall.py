"""Precision, recall, density and coverage of two sets of features.

Each image has a ball that reaches its k-th nearest neighbour in its own set. The metrics count
the other set's images that lie strictly inside. Distances are found a tile at a time.

Kynkäänniemi and others (2019), arXiv:1904.06991. Naeem and others (2020), arXiv:2002.09797.
"""

import math
from collections.abc import Collection, Iterator
from typing import NamedTuple

import numpy as np

from snellen.core.arrays import Array, Floats
from snellen.core.parallel.threads import Workers
from snellen.core.summary import Values
from snellen.generation.neighbours_kernel import count_inside, keep_nearest

TILE = 2000  # rows and columns; a power of two would read slowly once transposed
STRIP = 125  # rows of a tile that a thread takes at a time
UNDERFLOW = 1e-30  # more than single precision can lose of a product of tiny values


class FeaturePoints(NamedTuple):
    """Features, and a centred copy in single precision whose products are quick."""

    exact: Array
    rough: Array
    bounds: Floats  # each rough row's squared norm, less and plus its share of the rounding
    unit: float  # the squared distance that 1 stands for among rough rows

    @classmethod
    def of(cls, features: Array, centre: Floats, scale: float, workers: Workers) -> "FeaturePoints":
        rough = np.empty(features.shape, np.float32)
        norms = np.empty(len(features))

        def fill(rows: slice) -> None:
            centred = features[rows] - centre
            centred /= scale
            rough[rows] = centred
            norms[rows] = np.einsum("ij,ij->i", centred, centred)

        workers.map(fill, _runs(len(features), STRIP))
        # The worst case for a dot product in any order, with room for the copy's own rounding.
        rounding = norms * math.expm1((features.shape[1] + 16) * 2.0**-24) + UNDERFLOW
        return cls(features, rough, np.stack([norms - rounding, norms + rounding], 1), scale**2)

    def part(self, rows: slice) -> "FeaturePoints":
        return FeaturePoints(self.exact[rows], self.rough[rows], self.bounds[rows], self.unit)


class Balls:
    """One set's balls, and which of the other set's images they hold."""

    def __init__(self, radii: Floats, others: int) -> None:
        self.radii = radii  # squared
        self.counts = np.zeros(len(radii), np.int64)
        self.is_inside = np.zeros(others, np.uint8)


def neighbour_scores(
    real: Array, generated: Array, neighbours: int, names: Collection[str], workers: Workers
) -> Values:
    """The named metrics. Each is None if the set whose balls it needs is too small."""
    are_single = all(np.can_cast(side.dtype, np.float32) for side in (real, generated))
    real = np.ascontiguousarray(real, np.float32 if are_single else np.float64)
    generated = np.ascontiguousarray(generated, real.dtype)
    largest = max(real.max(), -real.min(), generated.max(), -generated.min())
    scale = 2.0 ** math.frexp(largest)[1]

    real_balls = generated_balls = None
    if len(real) > neighbours and any(name != "recall" for name in names):
        real_balls = Balls(_radii(real, scale, neighbours, workers), len(generated))
    if len(generated) > neighbours and "recall" in names:
        generated_balls = Balls(_radii(generated, scale, neighbours, workers), len(real))

    centre = real.mean(axis=0, dtype=np.float64)
    real_points = FeaturePoints.of(real, centre, scale, workers)
    generated_points = FeaturePoints.of(generated, centre, scale, workers)
    tiles = [(rows, columns) for rows in _runs(len(real)) for columns in _runs(len(generated))]
    for rows, columns in _reported(tiles, workers, "comparing the sets"):
        products = real_points.rough[rows] @ generated_points.rough[columns].T
        tile = Tile(products, real_points, rows, generated_points, columns)
        if real_balls is not None:
            tile.count_inside(real_balls, workers)
        if generated_balls is not None:
            tile.transposed().count_inside(generated_balls, workers)

    values = {}
    if real_balls is not None:
        values["precision"] = float(real_balls.is_inside.mean())
        values["density"] = int(real_balls.counts.sum()) / (neighbours * len(generated))
        values["coverage"] = float((real_balls.counts > 0).mean())
    if generated_balls is not None:
        values["recall"] = float(generated_balls.is_inside.mean())
    return {name: values.get(name) for name in names}


class Tile(NamedTuple):
    """The products of some rough rows of one set with some of another."""

    products: Array
    row_points: FeaturePoints
    rows: slice
    column_points: FeaturePoints
    columns: slice

    def transposed(self) -> "Tile":
        return Tile(self.products.T, self.column_points, self.columns, self.row_points, self.rows)

    def keep_nearest(self, nearest: Floats, workers: Workers) -> None:
        """Update the least distances of the tile's rows."""

        def update(strip: slice) -> None:
            keep_nearest(*self._operands(strip), nearest[self.rows][strip])

        workers.map(update, _runs(len(self.products), STRIP))

    def count_inside(self, balls: Balls, workers: Workers) -> None:
        """Add the tile's columns to the balls of its rows."""
        radii, counts = balls.radii[self.rows], balls.counts[self.rows]
        is_inside = balls.is_inside[self.columns]  # threads share it, but only ever write 1

        def update(strip: slice) -> None:
            count_inside(*self._operands(strip), radii[strip], counts[strip], is_inside)

        workers.map(update, _runs(len(self.products), STRIP))

    def _operands(self, strip: slice) -> tuple[Array, Array, Floats, Array, Floats, float]:
        rows = self.row_points.part(self.rows).part(strip)
        columns = self.column_points.part(self.columns)
        products = self.products[strip]
        return products, rows.exact, rows.bounds, columns.exact, columns.bounds, rows.unit


def _radii(features: Array, scale: float, neighbours: int, workers: Workers) -> Floats:
    """Each image's squared distance to its k-th nearest neighbour."""
    points = FeaturePoints.of(features, features.mean(axis=0, dtype=np.float64), scale, workers)
    nearest = np.full((len(features), neighbours + 1), np.inf)  # the image itself is one
    runs = _runs(len(features))
    tiles = [(rows, columns) for at, rows in enumerate(runs) for columns in runs[at:]]
    for rows, columns in _reported(tiles, workers, "finding neighbours"):
        tile = Tile(points.rough[rows] @ points.rough[columns].T, points, rows, points, columns)
        tile.keep_nearest(nearest, workers)
        if rows != columns:
            tile.transposed().keep_nearest(nearest, workers)
    return nearest[:, 0].copy()


def _runs(count: int, length: int | None = None) -> list[slice]:
    """Slices of a tile's length, unless another is given."""
    length = length or TILE
    return [slice(start, start + length) for start in range(0, count, length)]


def _reported(
    tiles: list[tuple[slice, slice]], workers: Workers, label: str
) -> Iterator[tuple[slice, slice]]:
    """One at a time, with progress: the matrix products have every core."""
    return Workers(1, workers.progress).each(lambda tile: tile, tiles, label)
