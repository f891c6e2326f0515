import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from snellen.core.ids import as_id, id_order
from snellen.core.kernels.grouping_kernel import distinct, group

pytestmark = pytest.mark.kernels


@given(st.lists(st.integers(-1, 5)))
def test_grouping_is_a_stable_sort_without_negative_keys(keys):
    rows, offsets = group(np.array(keys, np.int32), 6)
    assert rows.tolist() == sorted((i for i, k in enumerate(keys) if k >= 0), key=keys.__getitem__)
    assert np.diff(offsets).tolist() == [keys.count(key) for key in range(6)]


@pytest.mark.parametrize("kinds", [1, 1000, 50_000])
def test_distinct_values_in_order_of_appearance(kinds):
    rng = np.random.default_rng(0)
    values = rng.choice(rng.integers(-(2**63), 2**63 - 1, kinds), 30_000).repeat(2)
    found, codes = distinct(values)
    assert found.tolist() == list(dict.fromkeys(values.tolist()))
    np.testing.assert_array_equal(found[codes], values)


def test_spellings_of_ids():
    assert {as_id(value) for value in (7, 7.0, "7", np.int8(7), np.array([7.0]))} == {7}
    assert [as_id(value) for value in ("007", "-7", "7.0", "\u0667")] == [
        "007",
        -7,
        "7.0",
        "\u0667",
    ]
    assert {as_id(value) for value in (7.5, True, None, [7], float("nan"), float("inf"))} == {None}


def test_ids_sort_as_numbers_only_if_all_are():
    assert id_order([10, 9]) == [1, 0]
    assert id_order([10, 9, "a"]) == [0, 1, 2]
