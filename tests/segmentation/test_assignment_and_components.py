"""The two kernels under ``instances``, against SciPy and scikit-image."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.optimize import linear_sum_assignment
from skimage.measure import label

from snellen.geometry.labels.components import Components
from snellen.matching.assignment import best_assignment

pytestmark = pytest.mark.kernels


@given(st.integers(0, 2**32), st.booleans())
def test_the_assignment_has_scipys_total(seed, has_ties):
    rng = np.random.default_rng(seed)
    shape = rng.integers(1, 40, 2)
    table = rng.integers(1, 4, shape) / 3 if has_ties else rng.random(shape)
    table = (table + 50 * (rng.random(shape) < 0.1)) * (rng.random(shape) < rng.random() ** 2)
    rows, columns = rng.permutation(np.array(np.nonzero(table)), axis=1)
    chosen = best_assignment(rows, columns, table[rows, columns])
    best = table[linear_sum_assignment(table, maximize=True)].sum()
    assert table[rows, columns][chosen].sum() == pytest.approx(best, abs=1e-9)
    assert len(set(rows[chosen])) == len(set(columns[chosen])) == chosen.sum()


def test_a_chain_of_many_rivals_needs_no_square_table():
    rows = np.arange(200_000).repeat(2)
    columns = rows + np.tile([0, 1], 200_000)
    chosen = best_assignment(rows, columns, np.tile([0.3, 0.4], 200_000))
    assert chosen[1::2].all() and not chosen[::2].any()


@given(st.integers(0, 2**32), st.sampled_from([2, 3]))
def test_components_equal_scikit_images(seed, axes):
    rng = np.random.default_rng(seed)
    shape = rng.integers(1, 10, axes)
    labels = rng.integers(1, 4, shape) * (rng.random(shape) < rng.random())
    # The padding stops scikit-image from moving axes of length 1, which would change the numbers.
    expected = label(np.pad(labels, (1, 0)), connectivity=axes)[(slice(1, None),) * axes]
    for form in (labels, np.asfortranarray(labels, ">u2")):
        components = Components(form)
        np.testing.assert_array_equal(components.numbered_map(), expected)
        np.testing.assert_array_equal(components.areas(), np.bincount(expected.ravel())[1:])
