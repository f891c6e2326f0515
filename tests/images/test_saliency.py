import warnings

import numpy as np
import py_sod_metrics as reference
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import ndimage

from snellen import InputError
from snellen.geometry.surfaces.transform_kernel import nearest_pixels
from snellen.saliency import evaluate

pytestmark = pytest.mark.kernels
SHAPES = st.tuples(st.integers(4, 60), st.integers(4, 60))


def scene(seed, shape):
    rng = np.random.default_rng(seed)
    field = ndimage.gaussian_filter(rng.normal(size=shape), rng.choice([0.5, 3]))
    truth = field > np.quantile(field, rng.choice([0.2, 0.8, 0.97, 1]))
    own = 0.7 * ndimage.gaussian_filter(truth * 1.0, 1) + rng.choice([0.1, 0.3]) * rng.random(shape)
    return truth * np.uint8(255), (255 * own).astype(np.uint8)


def by_reference(scenes):
    with warnings.catch_warnings(action="ignore"):
        kinds = ("MAE", "Smeasure", "WeightedFmeasure", "Fmeasure", "Emeasure")
        found = {}
        for measure in (getattr(reference, kind)() for kind in kinds):
            for truth, own in scenes:
                measure.step(own, truth)
            found |= measure.get_results()
    values = {"MAE": found["mae"], "S": found["sm"], "weightedF": found["wfm"]}
    for letter, part in (("F", found["fm"]), ("E", found["em"])):
        values |= {f"max{letter}": part["curve"].max(), f"mean{letter}": part["curve"].mean()}
        values[f"adaptive{letter}"] = part["adp"]
    return values, found


def ties_with_its_threshold(own):
    raised = own.astype(int) - own.min()
    return (raised * own.size == 2 * raised.sum()).any()


@pytest.mark.parametrize("dtype", [np.uint8, np.uint16])
def test_a_pixel_at_twice_the_mean_is_on_the_threshold_whatever_its_value(dtype):
    truth = np.array([[0, 0, 0, 1, 1, 1]], bool)
    for low in range(0, 50, 7):
        for step in range(1, 50, 3):
            own = (low + step * np.array([[0, 0, 0, 2, 3, 4]])).astype(dtype)  # twice the mean is 3
            scores = evaluate([truth], [own], protocol="pysodmetrics", metrics="adaptiveF")
            assert scores["adaptiveF"] == pytest.approx(1.3 * 2 / (0.3 * 3 + 2))


@given(st.integers(0, 2**32), SHAPES)
def test_equals_pysodmetrics(seed, shape):
    scenes = [scene(seed + step, shape) for step in range(2)]
    result = evaluate(*zip(*scenes, strict=True), protocol="pysodmetrics")
    expected, found = by_reference(scenes)
    centres = [ndimage.center_of_mass(truth) for truth, _ in scenes if truth.any()]
    if any((np.round(centre) + 1 >= shape).any() for centre in centres):
        assert 0 <= result["S"] <= 1  # the reference divides by an empty block
        expected["S"] = result["S"]
    if any(ties_with_its_threshold(own) for _, own in scenes):  # the reference's rounding decides
        expected |= {name: result[name] for name in ("adaptiveF", "adaptiveE")}
    assert result.metrics == pytest.approx(expected, abs=1e-9)
    assert result.curves["F"] == pytest.approx(found["fm"]["curve"][::-1], abs=1e-12)
    assert result.curves["precision"] == pytest.approx(found["pr"]["p"][::-1], abs=1e-12)


@given(st.integers(0, 2**32), SHAPES, st.sampled_from([1.0, 0.3, 2.5]))
def test_the_distance_transform_equals_scipys_with_its_ties(seed, shape, aspect):
    mask = scene(seed, shape)[0] // 255
    mask[seed % shape[0], seed % shape[1]] = 1
    rows, columns = nearest_pixels(mask, aspect)
    nearest, grid = np.array([np.take_along_axis(rows, columns, 1), columns]), np.indices(shape)
    distances, indexes = ndimage.distance_transform_edt(1 - mask, (aspect, 1), return_indices=True)
    assert np.hypot(*((nearest - grid).T * (aspect, 1)).T) == pytest.approx(distances)
    assert aspect != 1 or (nearest == indexes).all()


@pytest.mark.parametrize("protocol", ["matlab", "pysodmetrics"])
def test_bytes_words_and_floats_agree(protocol):
    truth, own = scene(3, (30, 40))
    expected = evaluate(truth, own, protocol=protocol).metrics
    for sides in ((truth > 0, own / 255), (truth / 255, own * np.uint16(257))):
        batch = (side[None, None] for side in sides)
        assert evaluate(*batch, protocol=protocol).metrics == pytest.approx(expected, abs=1e-12)


def test_a_constant_block_has_no_variance():
    """Two blocks are all background under a constant map, so each scores 1, whatever the grey."""
    truth = np.zeros((30, 30), bool)
    truth[4, :] = True
    for grey in range(1, 255, 7):
        p = grey / 255
        likeness = 2 * p / (p**2 + 1) / 30 + 2 * (1 - p) / ((1 - p) ** 2 + 1) * 29 / 30
        found = evaluate(truth, np.full((30, 30), grey, np.uint8))["S"]
        assert found == pytest.approx((likeness + 25 / 30) / 2, abs=1e-12)


@pytest.mark.parametrize(("value", "words"), [(4.0, "sigmoid"), (np.nan, "NaN")])
def test_logits_and_nan_are_refused(value, words):
    with pytest.raises(InputError, match=words):
        evaluate(np.ones((4, 4), bool), np.full((4, 4), value))
