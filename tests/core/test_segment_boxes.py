"""All of a map's segments are placed in one pass over it."""

import numpy as np
import pytest

from snellen.core.explain.matches import NONE
from snellen.core.explain.segment_boxes import boxes_in_maps, slices_in_maps

ABSENT = 99


@pytest.mark.parametrize("shape", [(1, 1), (7, 9), (3, 8, 6), (8, 6, 3)])
def test_each_segment_is_placed_as_its_own_mask_is(shape):
    rng = np.random.default_rng(0)
    maps = rng.integers(0, 12, (2, *shape), np.uint8) * (rng.random((2, *shape)) < 0.4)
    samples, values = rng.integers(0, 2, 40), rng.choice([*range(12), ABSENT], 40)
    arguments = (lambda sample: (maps[sample], None)), True, samples, values
    boxes, slices = boxes_in_maps(*arguments), slices_in_maps(*arguments)
    for sample, value, box, fullest in zip(samples, values, boxes, slices, strict=True):
        is_inside = maps[sample] == value
        if len(shape) == 3:
            is_inside = np.moveaxis(is_inside, np.argmin(shape), 0)
        *depth, y, x = is_inside.nonzero()
        if not is_inside.any():
            assert np.isnan(box).all()
            assert fullest == NONE
            continue
        assert box.tolist() == [x.min(), y.min(), np.ptp(x) + 1, np.ptp(y) + 1]
        assert fullest == (np.bincount(depth[0]).argmax() if depth else NONE)


def test_no_rows_read_no_map():
    nothing = np.empty(0, np.int64)
    assert boxes_in_maps(pytest.fail, True, nothing, nothing).shape == (0, 4)
