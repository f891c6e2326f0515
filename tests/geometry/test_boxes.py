import itertools

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from pycocotools import mask as reference

from snellen import InputError
from snellen.geometry import box_iou, convert_boxes

pytestmark = pytest.mark.kernels
place, side = st.floats(-50, 50), st.floats(0.01, 100)
boxes = st.lists(st.tuples(place, place, side, side), min_size=1, max_size=9).map(np.array)


def test_a_third():
    assert box_iou([0, 0, 4, 4], [2, 0, 6, 4]).tolist() == [[1 / 3]]


@given(boxes, boxes)
def test_iou_equals_the_reference_to_the_last_bit(truth, predictions):
    crowd = np.arange(len(truth)) % 3 == 1
    expected = reference.iou(predictions, truth, crowd.astype(np.uint8)).T
    found = box_iou(truth, predictions, box_format="xywh", crowd=crowd)
    np.testing.assert_array_equal(found, expected)


def test_iou_without_any_area_is_undefined():
    found = box_iou([[1, 1, 1, 1], [0, 0, 2, 2]], [[1, 1, 1, 1]])
    np.testing.assert_array_equal(found, [[np.nan], [0]])
    assert box_iou([], [[0, 0, 1, 1]]).shape == (0, 1)


def test_every_conversion():
    forms = {"xywh": [10, 20, 30, 40], "xyxy": [10, 20, 40, 60], "cxcywh": [25, 40, 30, 40]}
    for source, target in itertools.product(forms, repeat=2):
        assert convert_boxes(forms[source], source, target).tolist() == forms[target]
        fractions = convert_boxes([forms[source]], source, target, target_size=(64, 128))
        np.testing.assert_array_equal(fractions * [64, 128, 64, 128], [forms[target]])
        back = convert_boxes(fractions, target, source, source_size=(64, 128))
        assert back.tolist() == [forms[source]]


@pytest.mark.parametrize(
    ("box", "words"),
    [
        ([5, 5, 2, 9], "not negative"),
        ([0, 0, np.nan, 1], "finite"),
        ([1, 2, 3], "N x 4"),
        ("abcd", "numbers"),
    ],
)
def test_bad_boxes(box, words):
    with pytest.raises(InputError, match=words):
        box_iou(box, [0, 0, 1, 1])
