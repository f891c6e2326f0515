import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from snellen.matching.ranking_kernel import sort_by_score

pytestmark = pytest.mark.kernels


@given(
    st.lists(st.floats(allow_nan=False, allow_infinity=False), min_size=1, max_size=200),
    st.integers(0, 5000),
    st.floats(0, 1),
)
def test_sorting_is_stable_and_by_falling_score(values, count, share_of_ties):
    rng = np.random.default_rng(count)
    scores = np.where(
        rng.random(count) < share_of_ties, rng.choice(values, count), rng.random(count)
    )
    rows, middle = np.arange(count), count // 3
    sort_by_score(scores, rows, np.array([0, middle, middle, count]))
    parts = [
        start + np.argsort(-scores[start:stop], kind="stable")
        for start, stop in ((0, middle), (middle, count))
    ]
    np.testing.assert_array_equal(rows, np.concatenate(parts))
