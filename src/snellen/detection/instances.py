"""Objects or predictions, checked and in the one form that matching works on."""

from dataclasses import dataclass, fields
from typing import Self

import numpy as np

from snellen.core.arrays import Codes, Flags, Floats, Rows
from snellen.core.parallel.threads import Workers
from snellen.formats.objects.listing import Listing, Shape
from snellen.geometry.boxes import box_areas, to_xywh
from snellen.geometry.keypoints_kernel import pose_boxes
from snellen.geometry.masks import MaskError, Masks
from snellen.geometry.outlines import Outlines, checked_sizes
from snellen.geometry.polygons import Polygons, corners_of, untangle
from snellen.geometry.polygons_kernel import extents

SIZES_ADVICE = 'Give the images with --images DIR, or add each one\'s "width" and "height".'
# For fractions of an image of unknown size. IoU is the same at any size, but for rounding and
# for the constant that Ultralytics adds, which it adds at this size.
NOMINAL_SIDE = 640


@dataclass(eq=False, repr=False)
class Instances:
    """One row for each object or prediction, in the source's order."""

    image: Codes
    label: Codes
    boxes: Floats  # x, y, width, height; around a mask, they may be higher than it
    areas: Floats  # for size bands
    scores: Floats | None = None
    crowd: Flags | None = None
    ignored: Flags | None = None  # objects that are neither to be found nor missed
    masks: Masks | None = None
    corners: Floats | None = None
    shape_areas: Floats | None = None  # of the masks or the rotated boxes
    poses: Floats | None = None
    ranks: Codes | None = None  # within the image, where caps are counted so
    excused: Flags | None = None  # predictions that are not false if they match nothing
    ids: Floats | None = None  # for callers that name the rows; scoring never reads them

    def __len__(self) -> int:
        return len(self.image)

    def take(self, rows: Rows) -> Self:
        """Some of the rows."""
        columns = {field.name: getattr(self, field.name) for field in fields(self)}
        for name, column in columns.items():
            if column is not None:
                columns[name] = column.take(rows) if name == "masks" else column.take(rows, axis=0)
        return type(self)(**columns)


def instances_of(
    listing: Listing,
    image: Codes,
    label: Codes,
    sizes: Floats,
    shape: Shape,
    box_format: str,
    normalized: bool,
    workers: Workers,
) -> Instances:
    """Convert a checked listing, whose arrays are taken over. ``sizes`` are the images'."""
    masks = shape_areas = corners = None
    try:
        if listing.masks is not None:
            masks = _masks(listing, listing.masks, image, sizes, normalized, workers)
            shape_areas, boxes = masks.survey(workers)
    except MaskError as error:
        raise listing.fault(int(error.row), str(error)) from None
    scales = np.nan_to_num(sizes, nan=NOMINAL_SIDE).take(image, axis=0) if normalized else None
    for points in (listing.poses, listing.corners):
        if points is not None and scales is not None:
            points[:, :, :2] *= scales[:, None]
    if shape == "mask":
        assert shape_areas is not None
        areas = shape_areas
    elif listing.corners is not None:
        untangle(listing.corners)
        areas, boxes = extents(*Polygons.of_corners(listing.corners))
        corners, shape_areas = (listing.corners, areas) if shape == "rotated" else (None, None)
        areas = areas if shape == "rotated" else box_areas(boxes)
    else:
        assert listing.boxes is not None
        boxes = to_xywh(listing.boxes, box_format)
        if scales is not None:
            boxes *= np.tile(scales, 2)
        rows = np.empty(0, np.int64) if listing.boxless is None else np.flatnonzero(listing.boxless)
        if listing.poses is not None and len(rows):
            boxes[rows] = pose_boxes(listing.poses, listing.scores is None)[rows]
        areas = box_areas(boxes)
        if masks is not None and shape_areas is not None:
            boxes[rows], areas[rows] = masks.take(rows).boxes(workers), shape_areas[rows]
        masks = None
        corners, shape_areas = (corners_of(boxes), areas) if shape == "rotated" else (None, None)
    if listing.areas is not None:
        areas = np.where(np.isnan(listing.areas), areas, listing.areas)
    side = Instances(image, label, boxes, areas, listing.scores, masks=masks, poses=listing.poses)
    side.corners, side.shape_areas = corners, shape_areas
    if listing.scores is None:
        side.crowd = np.zeros(len(image), bool) if listing.crowd is None else listing.crowd
        side.ignored = side.crowd if listing.poses is None else side.crowd | _unlabelled(listing)
    return side


def _unlabelled(listing: Listing) -> Flags:
    """The true poses that declare no labelled point or, if they declare nothing, have none."""
    assert listing.poses is not None
    unseen = ~(listing.poses[:, :, 2] > 0).any(axis=1)
    declared = listing.labelled_points
    return np.array(
        unseen if declared is None else np.where(np.isnan(declared), unseen, declared == 0)
    )


def check_mask_sizes(listing: Listing, own: Floats | Codes, expected: Floats) -> None:
    """Refuse masks whose height and width are not their image's. NaN agrees with anything."""
    differs = abs(own - expected) > 0
    if differs.any():
        wrong = differs.any(axis=1)
        (height, width), (true_height, true_width) = own[wrong][0], expected[wrong][0]
        advice = "Resize each mask to its original image before saving it."
        if (height, width) == (true_width, true_height):
            advice = "An RLE's size is [height, width]. Was the image turned by its EXIF tag?"
        raise listing.fault(
            wrong,
            f"the mask's size is {width:.0f} x {height:.0f} (width x height),"
            f" but the image's is {true_width:.0f} x {true_height:.0f}.",
            advice,
        )


def _masks(
    listing: Listing,
    given: Masks | Outlines,
    image: Codes,
    image_sizes: Floats,
    normalized: bool,
    workers: Workers,
) -> Masks:
    expected = image_sizes[:, ::-1].take(image, axis=0)
    unlisted = np.flatnonzero(image < 0)  # these rows will be dropped, so any size will do
    expected[unlisted] = np.nan_to_num(given.sizes[unlisted], nan=1)
    check_mask_sizes(listing, given.sizes, expected)
    if isinstance(given, Masks):
        return given
    sizes = np.fmax(given.sizes, expected, out=expected)
    sizes[np.flatnonzero(given.absent())] = 0
    if np.isnan(sizes).any():
        cause = "a polygon cannot be drawn, as the truth gives no size for its image."
        raise listing.fault(np.isnan(sizes[:, 0]), cause, SIZES_ADVICE)
    return given.drawn(checked_sizes(sizes), workers, fractions=normalized)
