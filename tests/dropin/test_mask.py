from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from snellen.pycocotools import mask
from tests.dropin.both import same
from tests.geometry.test_boxes import boxes
from tests.geometry.test_masks import pixel_stacks, polygon, sides

pytestmark = pytest.mark.kernels


@given(pixel_stacks(), pixel_stacks(), st.sampled_from([bool, np.uint8]))
def test_masks(pixels, others, dtype):
    def moves(library):
        m = library.mask
        stack = np.asfortranarray(pixels.transpose(1, 2, 0), dtype)
        rles, lone = m.encode(stack.view(np.uint8)), m.encode(stack[:, :, 0])
        mixed = rles + m.encode(np.asfortranarray(others.transpose(1, 2, 0), np.uint8))
        as_text = {"size": tuple(lone["size"]), "counts": lone["counts"].decode()}
        decoded = m.decode(rles), m.decode(as_text)
        return [
            (rles, lone, decoded, [array.flags.f_contiguous for array in decoded]),
            (m.area(rles), m.area(lone), type(m.area(lone)), m.toBbox(mixed), m.toBbox(lone)),
            [m.merge(group, both) for group in (rles, [as_text], mixed, []) for both in (0, 1)],
            (
                m.iou(mixed, mixed[1:], [0, 1, 0, 0, 1]),
                m.iou([], rles, [0] * 3),
                m.iou(rles, [], []),
            ),
        ]

    same(moves)


@given(boxes, boxes)
def test_boxes(one, other):
    def moves(library):
        crowd = [row % 2 for row in range(len(other))]
        overlaps = (
            library.mask.iou(one, other, crowd),
            library.mask.iou(one.tolist(), list(other), crowd),
        )
        return overlaps, library.mask.frPyObjects(one, 60, 70)

    same(moves)


@given(st.lists(polygon, min_size=1, max_size=3), sides, sides)
def test_polygons(polygons, height, width):
    flat = [np.ravel(points).tolist() for points in polygons]
    same(lambda library: library.mask.frPyObjects([*flat, [], [*flat[0], 5.0]], height, width))


@given(st.lists(st.integers(0, 2**20), min_size=1, max_size=20))
def test_plain_run_lengths(counts):
    rle = {"size": [3, 4], "counts": counts}
    same(lambda library: [library.mask.frPyObjects(given, 3, 4) for given in (rle, [rle, rle])])


def test_large_and_many_masks():
    rng = np.random.default_rng(0)
    pixels = np.zeros((400, 300, 300), np.uint8, order="F")
    pixels[:, :, :2] = rng.random((400, 300, 2)) < 0.5
    pixels[100:150, 200:, 2:] = 1
    rles = same(lambda library: library.mask.encode(pixels))
    np.testing.assert_array_equal(mask.decode(rles), pixels)
    np.testing.assert_array_equal(mask.area(rles), pixels.sum(axis=(0, 1)))
    with ThreadPoolExecutor(4) as pool:
        assert list(pool.map(mask.encode, np.moveaxis(pixels, 2, 0))) == rles


def test_what_the_reference_fails_on():
    square = [1, 1, 5, 1, 5, 5, 1, 5]
    assert mask.frPyObjects(square, 9, 9) == mask.frPyObjects([square], 9, 9)[0]
    assert mask.area(mask.frPyObjects([[1, 1, 5, 5], square], 9, 9)).tolist() == [0, 16]


@pytest.mark.parametrize(
    "call",
    [
        lambda: mask.encode(np.ones((3, 4), np.uint8)),
        lambda: mask.encode(np.ones((3, 4), np.float32, order="F")),
        lambda: mask.decode({"size": [2, 2], "counts": "11"}),
        lambda: mask.decode({"size": [-2, -2], "counts": "04"}),
        lambda: mask.decode([{"size": [2, 2], "counts": "04"}, {"size": [1, 4], "counts": "04"}]),
        lambda: mask.frPyObjects([[0, 0, 1e30, 1, 5, 5]], 9, 9),
        lambda: mask.frPyObjects({"size": [2, 2], "counts": [5, -1]}, 2, 2),
        lambda: mask.iou(np.ones((2, 3)), np.ones((2, 4)), [0, 0]),
        lambda: mask.iou([[1, 2, 3]], [[1, 2, 3, 4]], [0]),
    ],
)
def test_bad_input_is_a_value_error(call):
    with pytest.raises(ValueError):
        call()
