import itertools

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from shapely import Polygon

from snellen import InputError
from snellen.geometry import box_iou, rotated_iou

pytestmark = pytest.mark.kernels
grid = st.integers(0, 6)  # so that sides often touch, overlap or stand upright
quadrilaterals = st.lists(st.tuples(grid, grid), min_size=4, max_size=4).filter(
    lambda points: Polygon(points).is_valid
)


@given(
    st.lists(quadrilaterals, min_size=2, max_size=6), st.floats(0, 6.3), st.sampled_from([0, 1e4])
)
def test_iou_equals_shapelys_wherever_the_pair_is_turned(shapes, angle, offset):
    polygons = [Polygon(points) for points in shapes]
    expected = [[(one & other).area / (one | other).area for other in polygons] for one in polygons]
    np.testing.assert_allclose(rotated_iou(shapes, shapes), expected, atol=1e-14)
    turned = np.array(shapes) @ [[np.cos(angle), np.sin(angle)], [-np.sin(angle), np.cos(angle)]]
    np.testing.assert_allclose(rotated_iou(turned + offset, turned + offset), expected, atol=1e-9)


def test_corners_may_come_in_any_order():
    square, other = [[0, 0], [4, 0], [4, 4], [0, 4]], [[2, 0, 6, 0, 6, 4, 2, 4]]
    found = rotated_iou(list(itertools.permutations(square)), other)
    assert set(found.ravel()) == {box_iou([0, 0, 4, 4], [2, 0, 6, 4]).item()}


@pytest.mark.parametrize("corners", [[[0, 0, 4, 4]], [[np.nan] * 8]])
def test_bad_corners(corners):
    with pytest.raises(InputError):
        rotated_iou(corners, [[0] * 8])
