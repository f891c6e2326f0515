"""Refuse values that no score could be right for."""

from functools import partial

import numpy as np

from snellen.core.arrays import Flags
from snellen.core.errors import InputError, NotApplicable
from snellen.core.options import option_flag
from snellen.formats.objects.annotations import RawAnnotations
from snellen.geometry.outlines import Outlines
from snellen.matching.conversion import check_values


def check_annotations(
    listing: RawAnnotations,
    box_format: str,
    sigmas: tuple[float, ...] | None,
    truth_is_corners: bool,
) -> None:
    """Check scores, boxes, areas and keypoints.

    ``truth_is_corners`` if the truth was read so, and an option for these boxes would change it.
    """
    if listing.poses is not None and sigmas is not None and len(listing):
        _check_keypoint_count(listing.source, listing.poses.shape[1], len(sigmas))
    advice = partial(_box_format_advice, listing, box_format, truth_is_corners)
    check_values(listing, box_format, advice)


def refuse_polygons_in_fractions(listing: RawAnnotations) -> None:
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


def _box_format_advice(
    listing: RawAnnotations, box_format: str, truth_is_corners: bool, negative: Flags
) -> str:
    """Where many boxes have a negative side, they are more likely in another format."""
    assert listing.boxes is not None
    if box_format != "xyxy" or listing.format_is_fixed:
        return ""
    if negative.mean() <= 0.1 or not (listing.boxes[:, 2:] >= 0).all():
        return ""
    option = option_flag("truth_box_format" if listing.scores is None else "box_format", "xywh")
    if truth_is_corners:
        option = predicted_box_options("xywh", "xyxy")
    return (
        f"If the numbers are a corner and two sides, use {option}."
        " For a centre and two sides, write cxcywh in place of xywh."
    )


def predicted_box_options(box_format: str, true_format: str) -> str:
    """The options that change the predictions' format, and keep the truth's."""
    return (
        f"--box-format {box_format} --truth-box-format {true_format}"
        f' (box_format="{box_format}", truth_box_format="{true_format}" in Python)'
    )


def _check_keypoint_count(source: str, keypoints: int, sigmas: int) -> None:
    if keypoints == sigmas:
        return
    advice = ["Give one for each keypoint with --keypoint-sigmas (keypoint_sigmas in Python)."]
    if keypoints == 14:
        advice.append(f"For CrowdPose, use {option_flag('protocol', 'crowdpose')}.")
    cause = f"{source}: the pose has {keypoints} keypoints, but there are {sigmas} sigmas."
    raise NotApplicable(cause, *advice)
