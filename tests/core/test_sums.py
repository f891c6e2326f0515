import math

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from snellen.core.signature import row_digests
from snellen.core.tallies.sums import Term, steady_sum, steady_sums

pytestmark = pytest.mark.kernels


@given(st.lists(st.floats(-1e150, 1e150), max_size=40), st.randoms(), st.sampled_from(Term))
def test_a_sum_is_near_the_exact_one_in_any_order(values, random, term):
    term_of = {Term.SIGNED: float, Term.ABSOLUTE: abs, Term.SQUARED: lambda value: value**2}[term]
    terms = list(map(term_of, values))
    first, second = steady_sums(np.array([values, random.sample(values, len(values))]), [term])[0]
    lost = 1e-30 * max(map(abs, terms), default=0)
    assert first == second == pytest.approx(math.fsum(terms), rel=1e-15, abs=lost)


def test_small_terms_survive_beside_large_ones_that_cancel():
    values = np.array([[2.0**60, *[0.1] * 100_000, -(2.0**60)]])
    assert steady_sum(values)[0] == pytest.approx(10_000, rel=1e-7)


def test_both_zeros_have_one_digest():
    first, second, third = row_digests([np.array([0.0, -0.0, 1.0])], 3)
    assert first == second != third
