"""The shapes and the screening rules, used without any task."""

import numpy as np
import pytest

from snellen.core.parallel.threads import Workers
from snellen.geometry.masks.encoded import Masks
from snellen.geometry.masks.runs import Runs
from snellen.geometry.pairs import Candidates
from snellen.matching.conversion import ShapeRules
from snellen.matching.instances import Objects, Predictions
from snellen.matching.screening import Coverage, ScreeningRules, screen
from snellen.matching.shapes import BoxShapes, PoseShapes, RotatedShapes

BOXES = np.array([[0, 0, 8, 8], [4, 0, 8, 8], [20, 20, 4, 4]], np.float64)


def masks_of(boxes, boundary_ratio=None):
    pixels = np.zeros((len(boxes), 32, 32), bool)
    for mask, (x, y, width, height) in zip(pixels, boxes.astype(int), strict=True):
        mask[y : y + height, x : x + width] = True
    masks = Masks.of_runs(Runs.of_pixels(pixels))
    areas, spans = masks.survey(Workers(1))
    return ShapeRules("mask", boundary_ratio=boundary_ratio).mask_shapes(masks, spans, areas)


def poses_of(boxes):
    points = np.concatenate([boxes[:, :2], np.full((len(boxes), 1), 2.0)], axis=1)[:, None]
    return PoseShapes(points, boxes, boxes[:, 2] * boxes[:, 3], (0.25,))


@pytest.mark.parametrize(
    ("shapes_of", "overlap"),
    [
        (BoxShapes, 1 / 3),
        (RotatedShapes.of_boxes, 1 / 3),
        (masks_of, 1 / 3),
        (lambda boxes: masks_of(boxes, 0.02), 8 / 48),  # two outlines of 28 pixels share 8
        (poses_of, np.exp(-16 / (2 * 64 * 0.5**2))),
    ],
)
def test_every_kind_of_shape_takes_joins_and_overlaps(shapes_of, overlap):
    whole = shapes_of(BOXES)
    first, rest = shapes_of(BOXES[:1]), whole.take(np.array([1, 2], np.int64))
    joined = type(whole).join([first, rest])
    np.testing.assert_array_equal(joined.digest_columns(), whole.digest_columns())
    assert joined.areas.tolist() == [64, 64, 16]
    assert joined.outlines()[1].tolist() == [[4, 0], [12, 0], [12, 8], [4, 8]]
    pairs = joined.overlaps(first, Candidates.every(3, 1), np.zeros(1, bool), 0.1)
    assert pairs.prediction.tolist() == [0, 1]
    assert pairs.overlap.tolist() == pytest.approx([1, overlap])


@pytest.mark.parametrize(
    ("rules", "scores", "excused"),
    [
        (ScreeningRules(), [1, 2, 3, 4], None),
        (ScreeningRules(image_cap=2), [4, 3], None),
        (ScreeningRules(drop_empty_shapes=True), [4, 3, 1], None),
        (ScreeningRules(only_checked_classes=True), [3, 2, 1], None),
        (ScreeningRules(excuse_partial_classes=True), [4, 3, 2, 1], [False, False, True, True]),
        (
            ScreeningRules(
                image_cap=3,
                drop_empty_shapes=True,
                only_checked_classes=True,
                excuse_partial_classes=True,
            ),
            [3],
            [False],
        ),
    ],
)
def test_each_screening_rule_does_one_thing(rules, scores, excused):
    """Class a is there but not exhaustively marked, b is absent, and nobody looked for c."""
    unmarked = np.zeros(1, bool)
    objects = Objects(
        image=np.zeros(1, np.int32),
        label=np.zeros(1, np.int32),
        shapes=BoxShapes(BOXES[:1]),
        areas=np.ones(1),
        crowd=unmarked,
        ignored=unmarked,
    )
    predictions = Predictions(
        image=np.zeros(4, np.int32),
        label=np.array([0, 0, 1, 2], np.int32),
        shapes=BoxShapes(BOXES[[0, 0, 0, 0]]),
        areas=np.array([1.0, 0, 1, 1]),
        scores=np.array([1.0, 2, 3, 4]),
    )
    coverage = [Coverage(absent=("b",), partial=("a",))]
    _, kept = screen(objects, predictions, rules, 1, {"a": 0, "b": 1, "c": 2}, coverage, Workers(1))
    assert kept.scores.tolist() == scores
    assert (None if kept.excused is None else kept.excused.tolist()) == excused
