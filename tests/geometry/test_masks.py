import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from pycocotools import mask as reference

from snellen import InputError
from snellen.core.parallel.threads import Workers
from snellen.geometry import mask_iou
from snellen.geometry.masks.encoded import MaskError, Masks
from snellen.geometry.masks.outlines import Outlines
from snellen.geometry.masks.runs import Runs
from tests.detection.reference import band

pytestmark = pytest.mark.kernels
sides = st.integers(1, 70)


@st.composite
def pixel_stacks(draw):
    """Three masks: from noise to large blocks, and from empty to full."""
    height, width, grain = draw(sides), draw(sides), draw(st.integers(1, 25))
    rng = np.random.default_rng(draw(st.integers(0, 2**32)))
    coarse = rng.random((3, 70, 70)) < draw(st.sampled_from([0, 0.1, 0.5, 0.9, 1]))
    return coarse[:, np.arange(height) // grain][:, :, np.arange(width) // grain]


def texts(masks):
    return [masks.text[a:b].tobytes() for a, b in zip(masks.starts, masks.stops, strict=True)]


def encoded(pixels):
    return reference.encode(np.asfortranarray(pixels.transpose(1, 2, 0), np.uint8))


def from_outlines(height, width, numbers=(), text=b"", polygons=False):
    outlines = Outlines(
        np.array([[np.nan] * 2 if polygons else [height, width]], float),
        np.frombuffer(text, np.uint8),
        np.array([len(text)]),
        np.array(numbers, float),
        np.array([len(numbers)]),
    )
    return outlines.drawn(np.array([[height, width]], np.int32), Workers())


@given(pixel_stacks())
def test_pixels_encode_as_the_reference_does_in_any_layout(pixels):
    rles = encoded(pixels)
    by_columns = np.ascontiguousarray(pixels.transpose(0, 2, 1)).transpose(0, 2, 1)
    shades = pixels * np.random.default_rng(0).integers(1, 256, pixels.shape).astype(np.uint8)
    for layout in (np.ascontiguousarray(pixels), by_columns, np.asfortranarray(pixels), shades):
        masks = Masks.of_runs(Runs.of_pixels(layout))
        assert texts(masks) == [rle["counts"] for rle in rles]
    np.testing.assert_array_equal(masks.survey(Workers())[0], pixels.sum(axis=(1, 2)))
    np.testing.assert_array_equal(masks.boxes(Workers()), reference.toBbox(rles))


coordinates = (
    st.integers(-40, 160).map(lambda n: n / 2) | st.floats(-20, 90) | st.floats(-3000, 3000)
)
polygon = st.lists(st.tuples(coordinates, coordinates), min_size=3, max_size=40)


@given(st.lists(polygon, min_size=1, max_size=7), sides, sides)
def test_polygons_are_drawn_as_the_reference_draws_them(polygons, height, width):
    flat = [np.ravel(points).tolist() for points in polygons]
    numbers = [number for one in flat for number in [len(one), *one]]
    expected = reference.merge(reference.frPyObjects(flat, height, width))["counts"]
    assert texts(from_outlines(height, width, numbers, polygons=True)) == [expected]


@given(st.lists(st.integers(0, 9), min_size=1, max_size=30).filter(any), st.integers(1, 5))
def test_empty_runs_change_nothing(counts, height):
    counts = [*counts, -sum(counts) % height]
    width = sum(counts) // height
    pixels = np.repeat(np.arange(len(counts)) % 2, counts).reshape(1, width, height)
    expected = Runs.of_pixels(pixels.transpose(0, 2, 1) > 0).edges
    text = reference.frPyObjects({"size": [height, width], "counts": counts}, height, width)[
        "counts"
    ]
    for masks in (from_outlines(height, width, counts), from_outlines(height, width, text=text)):
        np.testing.assert_array_equal(masks.runs().edges, expected)


@given(
    st.binary(max_size=12) | st.text("0123456?@NOPo", max_size=8).map(str.encode), st.integers(0, 6)
)
def test_any_text_is_a_mask_of_its_size_or_refused(text, height):
    masks = from_outlines(height, 2, text=text)
    edges = masks.runs().edges
    assert len(edges) % 2 == 0 and (np.diff(edges, prepend=-1, append=2 * height + 1) > 0).all()
    try:
        areas, _ = masks.survey(Workers())
    except MaskError:
        assert len(edges) == 0
    else:
        assert areas[0] == np.diff(edges)[::2].sum()


@given(pixel_stacks(), st.sampled_from([None, 0.001, 0.02, 0.1, 0.6]))
def test_iou_equals_counting_pixels(pixels, ratio):
    crowd = np.array([False, True, False])
    drawn = pixels if ratio is None else np.array([band(mask, ratio) for mask in pixels])
    shared = (drawn[:, None] & drawn).sum(axis=(2, 3))
    union = (drawn[:, None] | drawn).sum(axis=(2, 3))
    with np.errstate(invalid="ignore"):
        expected = shared / np.where(crowd[:, None], drawn.sum(axis=(1, 2)), union)
    np.testing.assert_array_equal(mask_iou(pixels, pixels, crowd=crowd, boundary=ratio), expected)


def test_boundaries_of_large_busy_masks():
    rng = np.random.default_rng(0)
    pixels = np.stack([np.ones((300, 2500), bool), rng.random((300, 2500)) < 0.99])
    found = Masks.of_runs(Runs.of_pixels(pixels).boundaries(0.001))
    assert texts(found) == [
        rle["counts"] for rle in encoded(np.array([band(m, 0.001) for m in pixels]))
    ]


def test_probabilities_are_cut_at_a_half_and_logits_refused():
    assert mask_iou([[1, 1, 0]], [[0.9, 0.5, 0.1]]).tolist() == [[0.5]]
    with pytest.raises(InputError, match="logits"):
        mask_iou([[1, 1, 0]], [[3.0, -2.0, 0.1]])


@pytest.mark.parametrize("values", [[4, -4], [250, 10]])
def test_integers_that_are_not_binary_are_refused(values):
    assert mask_iou([[1, 0]], [[255, 0]]).tolist() == [[1]]
    with pytest.raises(InputError, match="not binary"):
        mask_iou([[1, 0]], [values])


def test_shapes():
    assert mask_iou(np.ones((2, 4, 4), bool), np.ones((0, 4, 4), bool)).shape == (2, 0)
    assert mask_iou(np.ones((4, 4), bool), np.ones((3, 1, 4, 4))).tolist() == [[1, 1, 1]]
    with pytest.raises(InputError, match="size"):
        mask_iou(np.ones((4, 4)), np.ones((4, 5)))
