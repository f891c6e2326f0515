import importlib
import itertools
from collections import Counter
from unittest import mock

import numpy as np
import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st
from scipy import ndimage

from snellen.core.parallel.cpu_dispatch import usable_builds
from snellen.geometry.labels import counting, positions
from snellen.geometry.labels.label_runs import runs_of
from tests.segmentation.maps import blocks

pytestmark = pytest.mark.kernels
SEEDS = st.integers(0, 2**32)
TYPES = st.sampled_from(["u1", "i1", "u2", ">i2", "i4", "u4", "i8", "?"])


def as_counter(pairs):
    return {(true, own): count for true, own, count in np.transpose(pairs).tolist()}


@given(SEEDS, TYPES, TYPES, st.sampled_from([0, 5, 3000]), st.booleans())
def test_pairs_are_counted_in_arrays_and_tensors(seed, first, second, noise, large):
    rng = np.random.default_rng(seed)
    shape = (170, 160) if large else rng.integers(1, 90, 2)
    maps = [
        (
            rng.integers(0, noise, shape)
            if noise
            else blocks(rng, shape, [0, 1, -3, 255, 2**31 + 5])
        ).astype(kind, order=rng.choice(["C", "F"]))
        for kind in (first, second)
    ]
    wide = [side.astype(np.int64) for side in maps]
    expected = Counter(zip(*(side.ravel().tolist() for side in wide), strict=True))
    assert as_counter(counting.count_pairs(*maps)) == expected
    assert as_counter(counting.count_pairs(maps[0], torch.tensor(wide[1]))) == expected


@given(SEEDS, st.floats(0.001, 0.3))
def test_bands_are_what_erosion_removes(seed, ratio):
    rng = np.random.default_rng(seed)
    values, segments = np.array([-7, 0, 5, 9, 300]), np.array([1, 0, 2, 2, 3])
    picture = blocks(rng, rng.integers(1, 100, 2), values, 5).astype(rng.choice(["<i2", ">i2"]))
    expected = segments[values.searchsorted(picture)]
    depth = max(1, round(ratio * np.hypot(*picture.shape)))
    for segment in (1, 2, 3):
        expected[ndimage.binary_erosion(expected == segment, np.ones((3, 3)), depth)] = -1
    assert (counting.banded(picture, values, segments, ratio) == expected).all()


@pytest.mark.parametrize("shape", [(7, 130), (300, 200), (5, 6, 70)])
@pytest.mark.parametrize("is_noisy", [False, True])
def test_position_weights_are_summed_alike_on_every_route(shape, is_noisy):
    rng = np.random.default_rng(0)
    flat = rng.integers(0, 4, (2, np.prod(shape)), np.uint8)
    truth, predicted = (flat if is_noisy else np.sort(flat)).reshape(2, *shape)
    weights = positions.weights_on("cpu", shape).numpy().reshape(shape)
    for form in (np.ascontiguousarray, np.asfortranarray, torch.tensor):
        pairs, places = counting.count_placed_pairs(form(truth), form(predicted))
        found = counting.totals(pairs.truth, places, 4) % 2**32
        assert found.tolist() == [weights[truth == label].sum() % 2**32 for label in range(4)]


def summed_by_truth(table):
    """What must not depend on the route: the pairs, and each true label's place."""
    owners = np.unique(table[0], return_inverse=True)[1]
    return table[:3], counting.totals(owners, table[3], owners.max() + 1) % 2**32


@pytest.mark.parametrize("build", usable_builds(counting.PAIRS_KERNEL))
@pytest.mark.parametrize("noise", [0, 0.3])
@pytest.mark.parametrize(("width", "kind"), [(31, "u1"), (64, "i8"), (129, "u2"), (256, "i4")])
def test_every_build_counts_pixels_and_runs_as_torch_does(build, noise, width, kind):
    rng = np.random.default_rng(width)
    shape = 26_000 // width, width
    truth, predicted = (blocks(rng, shape, [0, 1, 149, 255]) for _ in range(2))
    predicted = np.where(rng.random(shape) < noise, rng.integers(0, 150, shape), predicted)
    truth, predicted = truth.astype("u1"), predicted.astype(kind)
    tensors = [torch.tensor(side.astype("i8")) for side in (truth, predicted)]
    expected = summed_by_truth(counting.pair_table(*tensors))
    with mock.patch.object(counting, "fastest", lambda _: importlib.import_module(build)):
        for sides in itertools.product((truth, runs_of(truth)), (predicted, runs_of(predicted))):
            np.testing.assert_equal(summed_by_truth(counting.pair_table(*sides)), expected)


@pytest.mark.parametrize("width", [1, 63, 64, 65, 300])
@pytest.mark.parametrize("run", [1, 3, 30])
def test_many_small_objects_are_counted_as_tensors_are(width, run):
    rng = np.random.default_rng(width)
    size = 90_000 // width * width
    truth, predicted = rng.integers(-5, 400, (2, size)).repeat(run, 1)[:, :size]
    maps = truth.reshape(-1, width).astype("i2"), np.roll(predicted, 1).reshape(-1, width) + 5
    for sides in (maps, (abs(maps[0]), maps[1])):
        expected = summed_by_truth(counting.pair_table(*map(torch.tensor, sides)))
        np.testing.assert_equal(summed_by_truth(counting.pair_table(*sides)), expected)
