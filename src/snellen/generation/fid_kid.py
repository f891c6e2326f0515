"""FID and KID between two sets of features, in double precision."""

from typing import NamedTuple

import numpy as np

from snellen.core.arrays import Array, Floats, Rows
from snellen.core.parallel.threads import Workers

BLOCK = 1024  # rows that are held in double precision at once
SUBSET = 1000
MOST_FOR_SVD = 512


class Features(NamedTuple):
    """Some rows of a matrix."""

    values: Array
    rows: Rows

    def first(self, count: int | None) -> "Features":
        return self._replace(rows=self.rows[:count])

    def block(self, start: int) -> Floats:
        return self.values[self.rows[start : start + BLOCK]].astype(np.float64, copy=False)

    def starts(self) -> range:
        return range(0, len(self.rows), BLOCK)


class Moments(NamedTuple):
    """A mean, and a covariance over n - 1."""

    mean: Floats
    covariance: Floats

    @classmethod
    def of(cls, features: Features) -> "Moments":
        """Rows are taken about the first block's mean, since raw sums of squares would cancel."""
        from scipy.linalg import blas

        count, size = len(features.rows), features.values.shape[1]
        centre, total = features.block(0).mean(axis=0), np.zeros(size)
        scatter = np.zeros((size, size), order="F")
        for start in features.starts():
            block = features.block(start)
            block -= centre
            total += block.sum(axis=0)
            blas.dsyrk(1 / (count - 1), block.T, 1.0, scatter, overwrite_c=True)
        blas.dsyr(-1 / (count * (count - 1)), total, a=scatter, overwrite_a=True)
        scatter += np.triu(scatter, 1).T
        return cls(centre + total / count, scatter)


def frechet_distance(one: Moments, other: Moments) -> float:
    """With each covariance as F Fᵀ, the trace of the root is the sum of F₁ᵀ F₂'s singular values.

    Unlike a matrix square root, that is real and exact when there are fewer images than features.
    """
    from scipy import linalg

    product = linalg.blas.dgemm(
        1.0, _factor(one.covariance), _factor(other.covariance), trans_a=True
    )
    if min(product.shape) <= MOST_FOR_SVD:
        roots = linalg.svdvals(product, check_finite=False)
    else:
        gram = linalg.blas.dsyrk(1.0, product, trans=len(product) > product.shape[1], lower=True)
        roots = np.sqrt(linalg.eigvalsh(gram, overwrite_a=True, check_finite=False).clip(0))
    traces = np.trace(one.covariance) + np.trace(other.covariance)
    return max(float(np.square(one.mean - other.mean).sum() + traces - 2 * roots.sum()), 0.0)


def _factor(covariance: Floats) -> Floats:
    """By pivoted Cholesky, with a column for each unit of rank."""
    from scipy.linalg import lapack

    upper, pivots, rank, _ = lapack.dpstrf(covariance)
    rows = np.triu(upper[:rank]) if rank else np.zeros((1, len(upper)))
    return np.asarray(rows.take(np.argsort(pivots), axis=1).T)


def kernel_distance(one: Features, other: Features, subsets: int | None, workers: Workers) -> float:
    """The unbiased estimate over all pairs, or its mean over seeded subsets."""
    alone = Workers(1, workers.progress)  # the matrix products have every core
    if subsets is None:
        return _kernel_distance(one, other, alone)
    size = min(SUBSET, len(one.rows), len(other.rows))

    def of_subset(seed: int) -> float:
        rng = np.random.default_rng(seed)
        first, second = (
            side._replace(rows=rng.choice(side.rows, size, replace=False)) for side in (one, other)
        )
        return _kernel_distance(first, second, Workers(1))

    return float(np.mean(alone.map(of_subset, range(subsets), "KID")))


def _kernel_distance(one: Features, other: Features, workers: Workers) -> float:
    def share(job: tuple[Features, Features, int]) -> float:
        first, second, start = job
        block, total = first.block(start), 0.0
        for at in second.starts():
            if first is second and at > start:
                break
            is_diagonal = first is second and at == start
            kernel = block @ (block if is_diagonal else second.block(at)).T
            kernel /= block.shape[1]
            kernel += 1
            if is_diagonal:
                np.fill_diagonal(kernel, 0)
            total += np.vdot(kernel * kernel, kernel) * (2 - is_diagonal)
        pairs = len(first.rows) * (len(second.rows) - (first is second))
        return float(total) / pairs * (1 if first is second else -1)

    sides = (one, other), (one, one), (other, other)
    return sum(
        workers.map(share, [(*pair, at) for pair in sides for at in pair[0].starts()], "KID")
    )
