"""Sparse frames give what whole tables give, to the last bit and the last tie."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.optimize import linear_sum_assignment

from snellen.core.arrays import offsets_of
from snellen.geometry import box_iou
from snellen.matching.frames.pairs import FrameBoxes, FramePairs
from snellen.tracking.tracks_kernel import sum_shares

pytestmark = pytest.mark.kernels
SEEDS = st.integers(0, 2**32)


def pairs_of(tables):
    """Each table is a frame."""
    predicted_offsets = offsets_of([table.shape[1] for table in tables])
    partners = [table.nonzero()[1] + predicted_offsets[at] for at, table in enumerate(tables)]
    return FramePairs(
        offsets_of([len(table) for table in tables]),
        predicted_offsets,
        offsets_of(np.concatenate([np.count_nonzero(table, axis=1) for table in tables])),
        np.concatenate(partners).astype(np.int32),
        np.concatenate([table[table > 0] for table in tables]),
    )


def tied_table(rng, most):
    """Thirds and tenths tie but for rounding, and 1000 is what CLEAR adds."""
    shape = rng.integers(0, most, 2)
    values = [[1], [0.25, 0.5, 1], [0.1, 0.2, 0.3, 1 / 3, 2 / 3], [0.6, 0.7, 1000.6, 1000.7]]
    return rng.choice(values[rng.integers(4)], shape) * (rng.random(shape) < rng.random() ** 2)


@given(SEEDS)
def test_ties_fall_as_in_scipy(seed):
    rng = np.random.default_rng(seed)
    tables = [tied_table(rng, rng.choice([4, 9, 30])) for _ in range(60)]
    pairs = pairs_of(tables)
    chosen = pairs.assigned()
    for at, table in enumerate(tables):
        rows, columns = linear_sum_assignment(-table)
        expected = {row: column for row, column in zip(rows, columns) if table[row, column]}  # noqa: B905
        of_frame = chosen[pairs.true_offsets[at] : pairs.true_offsets[at + 1]]
        found = pairs.partners[of_frame[of_frame >= 0]] - pairs.predicted_offsets[at]
        assert dict(zip(np.flatnonzero(of_frame >= 0), found, strict=True)) == expected


@given(SEEDS, st.sampled_from([(300, 1), (5, 7), (9, 8), (20, 45), (3, 129), (4, 700)]))
def test_rows_and_columns_are_added_in_numpys_order(seed, shape):
    rng = np.random.default_rng(seed)
    table = rng.random(shape) * (rng.random(shape) < rng.random())
    pairs = pairs_of([table])
    links = np.arange(len(pairs.overlaps), dtype=np.int32)
    wholes = table.sum(axis=0) + table.sum(axis=1)[:, None] - table
    expected = table[table > 0] / wholes[table > 0]
    np.testing.assert_array_equal(sum_shares(*pairs, links, len(links)), expected)


@given(SEEDS, st.sampled_from([0, 0.5]))
def test_every_overlap_is_found(seed, floor):
    """Some boxes are huge or have no area, and in some frames all overlap."""
    rng = np.random.default_rng(seed)
    sides = []
    spreads = rng.choice([3, 400], 3)
    for _ in range(2):
        counts = rng.choice([0, 1, 5, 64, 150], 3)
        corners = rng.integers(0, spreads.repeat(counts), (2, counts.sum()))
        sizes = rng.choice([0, 10, 20, 30, 40, 40, 10**6], corners.shape)
        rows = np.arange(counts.sum(), dtype=np.int64)
        sides.append(FrameBoxes(np.r_[corners, corners + sizes] * 1.0, rows, offsets_of(counts)))
    tables = []
    for frame in range(3):
        boxes = (side.corners.T[slice(*side.offsets[frame : frame + 2])] for side in sides)
        table = np.nan_to_num(box_iou(*boxes))
        tables.append(table * (table >= floor))
    np.testing.assert_equal(tuple(FramePairs.of(*sides, floor)), tuple(pairs_of(tables)))
