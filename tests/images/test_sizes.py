"""Predictions of another size, and subsets, in restoration and saliency."""

import shutil
import subprocess

import cv2
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from PIL import Image

from snellen import InputError, InputWarning, restoration, saliency
from snellen.saliency.resizing import bicubic, bilinear

SIZES = st.tuples(st.integers(1, 90), st.integers(1, 90))
SCALE_4 = {"protocol": "super-resolution", "crop": 4}


def noise(seed, shape):
    return np.random.default_rng(seed).integers(0, 256, shape, np.uint8)


@given(st.integers(0, 2**32), SIZES, SIZES)
def test_bilinear_equals_opencv(seed, old, new):
    values = noise(seed, old)
    assert np.array_equal(bilinear(values, *new), cv2.resize(values, new[::-1]))
    doubled = noise(seed, (2 * new[0], 2 * new[1]))  # OpenCV has another routine for halving
    assert np.array_equal(bilinear(doubled, *new), cv2.resize(doubled, new[::-1]))


@pytest.mark.skipif(not shutil.which("octave"), reason="needs Octave and its package image")
def test_bicubic_equals_octave_pass_by_pass(tmp_path):
    """Octave neither rounds between passes nor makes its weights sum to 1, so this does both."""
    values = noise(0, (37, 53))
    np.savetxt(tmp_path / "map.txt", values)
    routes = [((17, 53), (17, 101)), ((37, 22), (61, 22)), ((11, 53), (11, 29))]
    script = (
        "pkg load image; m = load('map.txt'); r = @(m, s) imresize(m, s, 'bicubic');"
        "one = @(m, s) double(uint8(r(m, s) ./ r(ones(size(m)), s)));"
    )
    for at, (first, last) in enumerate(routes):
        script += f"dlmwrite('{at}.txt', one(one(m, {list(first)}), {list(last)}), ' ');"
    subprocess.run(["octave", "--eval", script], cwd=tmp_path, check=True, capture_output=True)
    for at, (_, size) in enumerate(routes):
        assert np.array_equal(bicubic(values, *size), np.loadtxt(tmp_path / f"{at}.txt"))


@given(st.integers(0, 2**32), SIZES, st.integers(4, 40))
def test_bicubic_equals_pillow_away_from_the_edges(seed, old, height):
    values = noise(seed, (old[0] + 40, old[1]))
    floats = Image.fromarray(values.astype(np.float32)).resize((old[1], height), Image.BICUBIC)
    gaps = abs(bicubic(values, height, old[1]) - np.array(floats).clip(0, 255))
    assert (gaps[2:-2] < 0.501).all()


@pytest.mark.parametrize(("protocol", "resize"), [("matlab", bicubic), ("pysodmetrics", bilinear)])
def test_a_resized_map_of_any_type_scores_as_its_bytes(protocol, resize):
    truth, small = noise(0, (30, 41)) > 128, noise(1, (16, 16))
    with pytest.raises(InputError, match=r"16 x 16.*41 x 30(.|\n)*resize=True"):
        saliency.evaluate(truth, small, protocol=protocol)
    expected = saliency.evaluate(truth, resize(small, 30, 41), protocol=protocol)
    for form in (small, small / 255, small * np.uint16(257), small.astype(np.uint16)):
        evaluator = saliency.Evaluator(protocol=protocol, resize=True)
        evaluator.update(truth[None], form[None])
        result = evaluator.compute()
        assert result.metrics == expected.metrics
    assert "resize" in result.signature and "resize" not in expected.signature


def test_sizes_cannot_settle_an_orientation_when_maps_are_resized(tmp_path):
    exif = Image.Exif()
    exif[274] = 6
    mask = (noise(0, (12, 20)) > 128).astype(np.uint8) * 255
    Image.fromarray(mask).save(tmp_path / "a.png", exif=exif.tobytes())
    turned = np.rot90(mask, -1).repeat(2, 0).repeat(2, 1)
    with pytest.raises(InputError, match="EXIF"):
        saliency.evaluate(tmp_path / "a.png", turned, resize=True)
    settings = {"resize": True, "orientation": "displayed", "protocol": "pysodmetrics"}
    assert saliency.evaluate(tmp_path / "a.png", turned, **settings)["MAE"] == 0


def test_super_resolution_cuts_originals_and_says_so():
    truth, predicted = noise(0, (2, 27, 30, 3)), noise(1, (2, 24, 28, 3))
    expected = restoration.evaluate(truth[:, :24, :28], predicted, **SCALE_4)
    for sides in ((truth, predicted), (list(truth), list(predicted))):
        result = restoration.evaluate(*sides, **SCALE_4)
        assert (result.metrics, result.signature) == (expected.metrics, expected.signature)
        assert "right and bottom" in result.inferred[0] and not expected.inferred


@pytest.mark.parametrize("settings", [{}, {"crop": 4}, {"protocol": "super-resolution", "crop": 3}])
def test_the_refusal_of_a_cut_result_offers_the_scale(settings):
    with pytest.raises(InputError, match="crop=4") as refusal:
        restoration.evaluate(noise(0, (27, 30, 3)), noise(1, (24, 28, 3)), **settings)
    assert ("--protocol super-resolution" in str(refusal.value)) == ("protocol" not in settings)


def smooth_photo(height, width):
    coarse = Image.fromarray(noise(0, (height // 3, width // 3, 3)))
    return coarse.resize((width, height), Image.Resampling.BICUBIC)


def blurred(photo):
    return cv2.GaussianBlur(np.asarray(photo), (0, 0), 1.0)


@pytest.mark.parametrize("size", [(131, 130), (129, 128), (128, 131)])
def test_a_resized_original_is_not_taken_for_a_cut_one(size):
    original = smooth_photo(*size)
    resized = original.resize((128, 128), Image.Resampling.BICUBIC)
    with pytest.raises(InputError, match="was not cut there") as refusal:
        restoration.evaluate(np.asarray(original), blurred(resized), **SCALE_4)
    assert "--resize-truth" in str(refusal.value)

    result = restoration.evaluate(
        np.asarray(original), blurred(resized), resize_truth=True, **SCALE_4
    )
    expected = restoration.evaluate(np.asarray(resized), blurred(resized), **SCALE_4)
    assert result.metrics == expected.metrics
    assert "were resized" in result.inferred[0]

    cut = np.asarray(original)[:128, :128]
    result = restoration.evaluate(np.asarray(original), blurred(cut), **SCALE_4)
    assert result.metrics == restoration.evaluate(cut, blurred(cut), **SCALE_4).metrics


@pytest.mark.parametrize("size", [(20, 28), (25, 28), (6, 7)])
def test_no_other_size_is_cut(size):
    with pytest.raises(InputError, match="does not resize"):
        restoration.evaluate(noise(0, (24, 28, 3)), noise(1, (*size, 3)), **SCALE_4)


@pytest.mark.parametrize("task", [restoration, saliency])
def test_subsets_and_spare_predictions(task):
    truths = {key: noise(at, (12, 12)) for at, key in enumerate("abc")}
    predictions = {key: noise(9 + at, (12, 12)) for at, key in enumerate("abc")}
    two_truths = {key: truths[key] for key in "ab"}
    two_predictions = {key: predictions[key] for key in "ab"}
    expected = task.evaluate(two_truths, two_predictions)
    evaluator = task.Evaluator(only_images=["a", "b"])
    for key in "cab":
        evaluator.update([truths[key]], [predictions[key]], ids=[key])
    with pytest.warns(InputWarning, match="skipped 1 prediction"):
        spare = task.evaluate(two_truths, predictions)
    for result in (
        spare,
        evaluator.compute(),
        task.evaluate(truths, predictions, only_images="a,b"),
        task.evaluate(truths, two_predictions, only_images="predicted"),
    ):
        assert (result.metrics, result.signature) == (expected.metrics, expected.signature)
