"""Refuse values that no score could be right for."""

from functools import partial

import numpy as np

from snellen.core.arrays import Codes, Flags, Floats
from snellen.core.errors import InputError, NotApplicable
from snellen.core.options import keyword_and_flag, option_flag
from snellen.detection.inputs.invalid_predictions import without_invalid_values
from snellen.detection.inputs.settings import InputSettings
from snellen.detection.protocols import DetectionProtocol
from snellen.formats.objects.annotations import RawAnnotations
from snellen.geometry.masks.outlines import Outlines
from snellen.matching.conversion import SIZES_ADVICE, check_values

CROWDPOSE_KEYPOINTS = 14
POLYGON_SAMPLE = 10_000  # numbers by which fractions are told from pixels


def check_annotations(
    annotations: RawAnnotations, settings: InputSettings, truth_shares_format: bool = False
) -> None:
    """Refuse values that are wrong whatever they are paired with.

    ``truth_shares_format`` if the option for the predictions' boxes describes the true ones too.
    """
    is_truth = annotations.scores is None
    if settings.protocol.only_verified_classes and is_truth and not annotations.is_open_images:
        raise NotApplicable(
            f"{settings.protocol.name} needs the ground truth as Open Images' table of boxes.",
            f"If it is one, add {option_flag('truth_format', 'open-images')}.",
        )
    sigmas = settings.protocol.keypoint_sigmas
    if annotations.poses is not None and sigmas is not None and len(annotations):
        _check_keypoint_count(annotations.source, annotations.poses.shape[1], len(sigmas))
    annotations, _ = without_invalid_values(annotations, settings)
    box_format = settings.box_format_of(annotations)
    truth_is_corners = truth_shares_format and settings.options.truth_box_format is None
    advice = partial(_box_format_advice, annotations, box_format, truth_is_corners)
    check_values(annotations, box_format, advice)
    if settings.options.normalized is None and not annotations.fractions:
        _refuse_polygons_in_fractions(annotations)


def refuse_unused_files(settings: InputSettings) -> None:
    """Only one protocol reads image-level labels and a hierarchy."""
    if settings.protocol.only_verified_classes:
        return
    for name in ("image_labels", "hierarchy"):
        if getattr(settings.options, name) is not None:
            raise NotApplicable(
                f"{settings.protocol.name} does not use {keyword_and_flag(name)}.",
                f"Add {option_flag('protocol', 'open-images')}.",
            )


def check_scale(
    annotations: RawAnnotations,
    is_normalized: bool,
    image: Codes,
    image_sizes: Floats,
    truth_in_pixels: Flags,
) -> None:
    """Fractions can be compared with pixels only where the image's size is known."""
    if is_normalized:
        clashes = np.isnan(image_sizes[:, 0]) & truth_in_pixels
        units = "fractions of the image, but the ground truth in pixels"
    else:
        clashes = ~truth_in_pixels
        units = "pixels, but the ground truth in fractions of the image"
    if clashes.any() and clashes[image].any():
        cause = f"it is in {units}, and the image's size is unknown."
        raise annotations.fault(clashes[image], cause, SIZES_ADVICE)


def require_pixels(protocol: DetectionProtocol, in_pixels: Flags) -> None:
    """A pixel cannot be added to a fraction, and distances and angles need both sides alike."""
    adds_pixel = protocol.box_iou == "inclusive" and protocol.geometry == "box"
    if adds_pixel and not in_pixels.all():
        cause = (
            f"{protocol.name} adds a pixel to each width and height, so it needs the images' sizes."
        )
        raise NotApplicable(cause, SIZES_ADVICE)
    needs_proportions = protocol.geometry == "keypoints" or (
        protocol.geometry == "rotated" and protocol.rotated_iou == "probiou"
    )
    if needs_proportions and not in_pixels.all():
        cause = f"{protocol.name} needs the images' sizes for the geometry {protocol.geometry}."
        raise NotApplicable(cause, SIZES_ADVICE)


def predicted_box_options(box_format: str, true_format: str) -> str:
    """The options that change the predictions' format, and keep the truth's."""
    return (
        f"--box-format {box_format} --truth-box-format {true_format}"
        f' (box_format="{box_format}", truth_box_format="{true_format}" in Python)'
    )


def _refuse_polygons_in_fractions(annotations: RawAnnotations) -> None:
    """Drawn as pixels, they would all be empty."""
    if not isinstance(annotations.masks, Outlines):
        return
    numbers = annotations.masks.numbers[:POLYGON_SAMPLE]
    if len(numbers) and np.mean((numbers > 0) & (numbers < 1)) > 0.5:
        advice = f"Use {option_flag('normalized')}."
        if annotations.scores is None:
            advice = "Multiply them by each image's width and height."
        raise InputError(
            f"The polygons of {annotations.source} are in fractions of the image, not in pixels.",
            advice,
            f"If they really are pixels, say so with {option_flag('normalized', False)}.",
        )


def _box_format_advice(
    annotations: RawAnnotations, box_format: str, truth_is_corners: bool, negative: Flags
) -> str:
    """Where many boxes have a negative side, they are more likely in another format."""
    boxes = annotations.boxes
    assert boxes is not None
    if box_format != "xyxy" or annotations.format_is_fixed:
        return ""
    if negative.mean() <= 0.1 or not (boxes[:, 2:] >= 0).all():
        return ""
    meanings = {
        "xywh": "a corner, a width and a height",
        "cxcywh": "a centre, a width and a height",
    }
    likely, other = ("cxcywh", "xywh") if _look_like_centres(boxes) else ("xywh", "cxcywh")
    if truth_is_corners:
        option = predicted_box_options(likely, "xyxy")
    else:
        name = "truth_box_format" if annotations.scores is None else "box_format"
        option = option_flag(name, likely)
    return (
        f"If the numbers are {meanings[likely]}, use {option}."
        f" For {meanings[other]}, write {other} in place of {likely}."
    )


def _look_like_centres(boxes: Floats) -> bool:
    """Whether boxes in fractions leave their image less often as centres than as corners."""
    if boxes.max() > 1:
        return False
    places, sides = boxes[:, :2], boxes[:, 2:]
    outside_as_corners = (places + sides > 1.001).any(axis=1)
    outside_as_centres = (abs(places - 0.5) + sides / 2 > 0.501).any(axis=1)
    return bool(outside_as_centres.sum() < outside_as_corners.sum())


def _check_keypoint_count(source: str, keypoints: int, sigmas: int) -> None:
    if keypoints == sigmas:
        return
    advice = ["Give one for each keypoint with --keypoint-sigmas (keypoint_sigmas= in Python)."]
    if keypoints == CROWDPOSE_KEYPOINTS:
        advice.append(f"For CrowdPose, use {option_flag('protocol', 'crowdpose')}.")
    cause = f"{source}: the pose has {keypoints} keypoints, but there are {sigmas} sigmas."
    raise NotApplicable(cause, *advice)
