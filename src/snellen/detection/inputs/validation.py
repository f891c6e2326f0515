"""Refuse values that no score could be right for."""

import math

import numpy as np

from snellen.core.errors import InputError, NotApplicable, listed
from snellen.core.options import option_flag
from snellen.formats.objects.listing import Listing
from snellen.geometry.boxes_kernel import first_invalid
from snellen.geometry.outlines import Outlines


def check_values(
    listing: Listing, box_format: str, sigmas: tuple[float, ...] | None, truth_is_corners: bool
) -> None:
    """Check scores, boxes, areas and keypoints.

    ``truth_is_corners`` if the truth was read so, and an option for these boxes would change it.
    """
    scores, areas = listing.scores, listing.areas
    if scores is not None and not np.isfinite(scores).all():
        wrong = ~np.isfinite(scores)
        advice = "Scores must be finite. A model that has diverged gives NaN."
        raise listing.fault(wrong, f"the score is {scores[wrong][0]}.", advice)
    if (
        listing.boxes is not None
        and (row := first_invalid(listing.boxes, box_format == "xyxy")) >= 0
    ):
        _refuse_box(listing, row, box_format, truth_is_corners)
    if listing.corners is not None and not abs(listing.corners).max(initial=0) < 1e100:
        wrong = ~(abs(listing.corners).max(axis=(1, 2)) < 1e100)
        raise listing.fault(
            wrong, "a corner of the box is not finite.", "Correct or drop such boxes."
        )
    if areas is not None and (wrong := (areas < 0) | (areas == math.inf)).any():
        raise listing.fault(
            wrong, f"the area is {areas[wrong][0]}.", "Correct it, or leave it out."
        )
    if listing.poses is not None and sigmas is not None and len(listing):
        _check_poses(listing, len(sigmas))


def refuse_polygons_in_fractions(listing: Listing) -> None:
    """Drawn as pixels, they would all be empty."""
    if not isinstance(listing.masks, Outlines):
        return
    numbers = listing.masks.numbers[:10_000]
    if len(numbers) and np.mean((numbers > 0) & (numbers < 1)) > 0.5:
        advice = f"Use {option_flag('normalized')}."
        if listing.scores is None:
            advice = "Multiply them by each image's width and height."
        raise InputError(
            f"The polygons of {listing.source} are in fractions of the image, not in pixels.",
            advice,
            f"If they truly are pixels, say so with {option_flag('normalized', False)}.",
        )


def _refuse_box(listing: Listing, row: int, box_format: str, truth_is_corners: bool) -> None:
    boxes = listing.boxes
    assert boxes is not None
    with np.errstate(all="ignore"):
        sides = boxes[:, 2:] - boxes[:, :2] if box_format == "xyxy" else boxes[:, 2:]
        not_finite = ~np.isfinite(boxes.sum(axis=1) + sides.prod(axis=1))
    box = f"the box [{listed(f'{value:g}' for value in boxes[row])}]".replace('"', "")
    if not_finite[row]:
        raise listing.fault(not_finite, f"{box} is not finite.", "Correct or drop such boxes.")
    negative = (sides < 0).any(axis=1) & ~not_finite
    advice = "Put the corners in order before saving, or drop such boxes."
    if (
        box_format == "xyxy"
        and not listing.format_is_fixed
        and negative.mean() > 0.1
        and (boxes[:, 2:] >= 0).all()
    ):
        option = option_flag("truth_box_format" if listing.scores is None else "box_format", "xywh")
        if truth_is_corners:
            option = predicted_box_options("xywh", "xyxy")
        advice = (
            f"If the numbers are a corner and two sides, use {option}."
            " For a centre and two sides, write cxcywh in place of xywh."
        )
    raise listing.fault(negative, f"{box}, read as {box_format}, has a negative side.", advice)


def predicted_box_options(box_format: str, true_format: str) -> str:
    """The options that change the predictions' format, and keep the truth's."""
    return (
        f"--box-format {box_format} --truth-box-format {true_format}"
        f' (box_format="{box_format}", truth_box_format="{true_format}" in Python)'
    )


def _check_poses(listing: Listing, points: int) -> None:
    poses = listing.poses
    assert poses is not None
    if poses.shape[1] != points:
        cause = f"the pose has {poses.shape[1]} keypoints, but there are {points} sigmas."
        advice = "Give one for each keypoint with --keypoint-sigmas (keypoint_sigmas in Python)."
        protocol = f"For CrowdPose, use {option_flag('protocol', 'crowdpose')}." * (
            poses.shape[1] == 14
        )
        raise NotApplicable(f"{listing.source}: {cause}", advice, protocol)
    with np.errstate(all="ignore"):
        total = poses.sum()
    if not math.isfinite(total) and (wrong := ~np.isfinite(poses).all(axis=(1, 2))).any():
        raise listing.fault(wrong, "a keypoint is not finite.", "Write a missing one as 0, 0, 0.")
