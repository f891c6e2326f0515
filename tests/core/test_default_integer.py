"""On Windows, NumPy 1's default integer has 32 bits, and kernels take only 64."""

import numpy as np
import pytest

from snellen.core.arrays import offsets_of, spread
from snellen.geometry.pairs import Candidates, overlapping_boxes
from snellen.geometry.surfaces.distances import Points, distances


@pytest.fixture(autouse=True)
def narrow_default(monkeypatch):
    def narrowed(function):
        def call(*arguments, **keywords):
            values = function(*arguments, **keywords)
            is_stated = any(each is np.int64 for each in (*arguments, *keywords.values()))
            return values.astype(np.int32) if values.dtype == np.int64 and not is_stated else values

        return call

    for name in ("arange", "array"):
        monkeypatch.setattr(np, name, narrowed(getattr(np, name)))


def test_surface_distances():
    points, targets = (Points(np.array([at], np.int64), (5, 5)) for at in (0, 19))
    assert distances(points, targets, (1.0, 1.0)).tolist() == [5]


def test_box_overlaps():
    boxes = np.array([[0.0, 0, 2, 2]])
    candidates = Candidates(np.arange(1), np.array([0]), np.array([1]), np.arange(1))
    pairs = overlapping_boxes(candidates, boxes, boxes, np.zeros(1, bool), floor=0.5)
    assert pairs.overlap.tolist() == [1]


def test_offsets():
    offsets = offsets_of(np.array([2**30] * 4))
    assert offsets[-1] == 2**32
    assert {each.dtype.name for each in spread(offsets, offsets + 1)} == {"int64"}
