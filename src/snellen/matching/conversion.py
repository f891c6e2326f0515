"""From what a reader returns to ``Objects`` and ``Predictions``."""

import math
from collections.abc import Callable
from dataclasses import dataclass, field

import numpy as np

from snellen.core.arrays import Codes, Flags, Floats
from snellen.core.options import option_flag
from snellen.core.parallel.threads import Workers
from snellen.formats.objects.annotations import RawAnnotations, ShapeKind
from snellen.geometry.boxes import box_areas, to_xywh
from snellen.geometry.keypoints_kernel import pose_boxes
from snellen.geometry.masks.encoded import MaskError, Masks
from snellen.geometry.masks.outlines import Outlines, checked_sizes
from snellen.matching.instances import Objects, Predictions
from snellen.matching.shapes import (
    BoundaryShapes,
    BoxShapes,
    MaskShapes,
    PoseShapes,
    RotatedShapes,
    ShapeError,
    Shapes,
)
from snellen.matching.shapes.boxes import NegativeSideError
from snellen.matching.shapes.poses import LabelledPoseShapes

SIZES_ADVICE = (
    f'Give the images with {option_flag("images", "DIR")}, or add each one\'s "width" and "height".'
)
# For fractions of an image of unknown size. IoU is the same at any size, but for rounding and
# for the constant that Ultralytics adds, which it adds at this size.
NOMINAL_SIDE = 640


@dataclass(frozen=True)
class ShapeRules:
    """Which shapes are made, and how they overlap."""

    kind: ShapeKind = "box"
    box_iou: str = "exact"
    boundary_ratio: float | None = None  # if given, masks are compared by their boundaries
    keypoint_sigmas: tuple[float, ...] = ()
    pose_area: float | None = None  # if given, a true pose's area is this share of its box's
    rotated_iou: str = "polygon"
    unlabelled_poses_match: bool = True

    @property
    def rotated_type(self) -> type[RotatedShapes]:
        """Polygons, or Gaussians."""
        from snellen.matching.shapes.gaussians import GaussianShapes

        return GaussianShapes if self.rotated_iou == "probiou" else RotatedShapes

    def pose_shapes(self, points: Floats, boxes: Floats, areas: Floats) -> PoseShapes:
        """Poses, with these rules' sigmas."""
        pose_type = PoseShapes if self.unlabelled_poses_match else LabelledPoseShapes
        return pose_type(points, boxes, areas, self.keypoint_sigmas)

    def mask_shapes(self, masks: Masks, boxes: Floats, areas: Floats) -> MaskShapes:
        """Masks, or their boundaries."""
        if self.boundary_ratio is None:
            return MaskShapes(masks, boxes, areas)
        return BoundaryShapes(masks, boxes, areas, self.boundary_ratio)


def check_values(
    annotations: RawAnnotations,
    box_format: str = "xywh",
    format_advice: Callable[[Flags], str] | None = None,
) -> None:
    """Refuse scores, shapes and areas that no result could be right for.

    ``format_advice`` is given the boxes with a negative side, and may know a better fix.
    """
    scores, areas = annotations.scores, annotations.areas
    if scores is not None and not np.isfinite(scores).all():
        wrong = ~np.isfinite(scores)
        advice = "Scores must be finite. A model that has diverged gives NaN."
        raise annotations.fault(wrong, f"the score is {scores[wrong][0]}.", advice)
    try:
        if annotations.boxes is not None:
            BoxShapes.validate(annotations.boxes, box_format)
        if annotations.corners is not None:
            RotatedShapes.validate(annotations.corners)
        if annotations.poses is not None:
            PoseShapes.validate(annotations.poses)
    except ShapeError as error:
        advice = error.advice
        if format_advice is not None and isinstance(error, NegativeSideError):
            advice = format_advice(error.rows) or advice
        raise annotations.fault(error.rows, str(error), advice) from None
    if areas is not None:
        wrong = (areas < 0) | (areas == math.inf)
        if wrong.any():
            cause = f"the area is {areas[wrong][0]}."
            raise annotations.fault(wrong, cause, "Correct it, or leave it out.")


def check_mask_sizes(annotations: RawAnnotations, sizes: Floats | Codes, expected: Floats) -> None:
    """Refuse masks whose height and width are not their image's."""
    try:
        MaskShapes.validate(sizes, expected)
    except ShapeError as error:
        raise annotations.fault(error.rows, str(error), error.advice) from None


@dataclass(eq=False, repr=False)
class Conversion:
    """Converts one source's annotations, once: their arrays are taken over."""

    annotations: RawAnnotations
    image: Codes  # each row's position in ``image_sizes``; -1 for rows that will be dropped
    label: Codes
    image_sizes: Floats  # width and height; NaN where unknown
    rules: ShapeRules
    box_format: str = "xywh"
    normalized: bool = False  # coordinates are fractions of the image
    workers: Workers = field(default_factory=Workers)

    def objects(self) -> Objects:
        """As ground truth, in which crowds and poses without a labelled point are ignored."""
        shapes, areas = self._shapes_and_areas()
        crowd = self.annotations.crowd
        if crowd is None:
            crowd = np.zeros(len(shapes), bool)
        ignored = crowd
        if isinstance(shapes, PoseShapes):
            ignored = crowd | self._unlabelled(shapes)
            if self.rules.pose_area is not None:
                areas = shapes.areas = box_areas(shapes.boxes) * self.rules.pose_area
        return Objects(
            image=self.image,
            label=self.label,
            shapes=shapes,
            areas=areas,
            crowd=crowd,
            ignored=ignored,
        )

    def predictions(self) -> Predictions:
        """As predictions. The annotations must have scores."""
        scores = self.annotations.scores
        assert scores is not None
        shapes, areas = self._shapes_and_areas()
        return Predictions(
            image=self.image, label=self.label, shapes=shapes, areas=areas, scores=scores
        )

    def _shapes_and_areas(self) -> tuple[Shapes, Floats]:
        """The shapes that the rules ask for, and the areas that place them in size bands."""
        if self.rules.kind == "mask":
            masks = self._masks()
            return masks, self._stated_areas(masks.areas)
        if self.annotations.corners is not None:
            rotated = self.rules.rotated_type.of_corners(self._in_pixels(self.annotations.corners))
            if self.rules.kind == "rotated":
                return rotated, self._stated_areas(rotated.areas)
            upright = BoxShapes(rotated.boxes, self.rules.box_iou)
            return upright, self._stated_areas(upright.areas)
        poses = self.annotations.poses
        if poses is not None:
            poses = self._in_pixels(poses)
        boxes, areas = self._boxes_and_areas(poses)
        stated_areas = self._stated_areas(areas)
        if self.rules.kind == "keypoints":
            assert poses is not None
            return self.rules.pose_shapes(poses, boxes, stated_areas), stated_areas
        if self.rules.kind == "rotated":
            rotated = self.rules.rotated_type.of_boxes(boxes)
            rotated.areas = areas
            return rotated, stated_areas
        return BoxShapes(boxes, self.rules.box_iou), stated_areas

    def _boxes_and_areas(self, poses: Floats | None) -> tuple[Floats, Floats]:
        """A row without a box takes the one around its mask or its pose."""
        annotations = self.annotations
        assert annotations.boxes is not None
        boxes = to_xywh(annotations.boxes, self.box_format)
        if self.normalized and np.isnan(self.image_sizes).all():
            boxes *= NOMINAL_SIDE
        elif self.normalized:
            boxes *= np.tile(self._scales(), 2)
        boxless = np.empty(0, np.int64)
        if annotations.boxless is not None:
            boxless = np.flatnonzero(annotations.boxless)
        if poses is not None and len(boxless):
            is_truth = annotations.scores is None
            boxes[boxless] = pose_boxes(poses, is_truth)[boxless]
        areas = box_areas(boxes)
        if annotations.masks is not None:
            masks = self._masks().take(boxless)
            boxes[boxless] = masks.masks.boxes(self.workers)
            areas[boxless] = masks.areas
        return boxes, areas

    def _masks(self) -> MaskShapes:
        try:
            masks = self._drawn_masks()
            areas, boxes = masks.survey(self.workers)
        except MaskError as error:
            raise self.annotations.fault(int(error.row), str(error)) from None
        return self.rules.mask_shapes(masks, boxes, areas)

    def _drawn_masks(self) -> Masks:
        given = self.annotations.masks
        assert given is not None
        expected = self.image_sizes[:, ::-1].take(self.image, axis=0)
        unlisted = np.flatnonzero(self.image < 0)  # these rows will be dropped, so any size will do
        expected[unlisted] = np.nan_to_num(given.sizes[unlisted], nan=1)
        if isinstance(given, Outlines) and np.array_equal(given.sizes, expected):  # usual results
            return given.drawn(checked_sizes(expected), self.workers)
        check_mask_sizes(self.annotations, given.sizes, expected)
        if not isinstance(given, Outlines):
            return given
        sizes = np.fmax(given.sizes, expected, out=expected)
        sizes[np.flatnonzero(given.absent())] = 0
        if np.isnan(sizes).any():
            cause = "a polygon cannot be drawn, as the ground truth gives no size for its image."
            raise self.annotations.fault(np.isnan(sizes[:, 0]), cause, SIZES_ADVICE)
        return given.drawn(checked_sizes(sizes), self.workers, fractions=self.normalized)

    def _scales(self) -> Floats:
        """The width and height of each row's image."""
        return np.nan_to_num(self.image_sizes, nan=NOMINAL_SIDE).take(self.image, axis=0)

    def _in_pixels(self, points: Floats) -> Floats:
        if self.normalized:
            points[:, :, :2] *= self._scales()[:, None]
        return points

    def _stated_areas(self, measured: Floats) -> Floats:
        """The areas that the source states, and the measured ones for the other rows."""
        stated = self.annotations.areas
        return measured if stated is None else np.where(np.isnan(stated), measured, stated)

    def _unlabelled(self, poses: PoseShapes) -> Flags:
        """The true poses that declare no labelled point or, if they declare nothing, have none."""
        unseen = ~poses.has_visible_point()
        declared = self.annotations.labelled_points
        return unseen if declared is None else np.where(np.isnan(declared), unseen, declared == 0)
