"""Note what is legal but, over a whole data set, is unlikely to be meant."""

import numpy as np

from snellen.core.errors import counted, quote_for_message
from snellen.core.kernels.grouping_kernel import counts_of
from snellen.core.tally import Tally
from snellen.detection.diagnostics.box_format_checks import FEWEST_BOXES
from snellen.detection.diagnostics.trial_readings import has_rows_by_class
from snellen.detection.protocols import DetectionProtocol
from snellen.formats.class_names import two_spellings
from snellen.geometry.boxes import box_areas


def notes_on(tally: Tally, protocol: DetectionProtocol) -> list[str]:
    """One note for each oddity; some may be empty."""
    if not len(tally.tables["objects"]["sample"]):
        return []
    shapes = _tiny_masks_note(tally) if protocol.shape == "mask" else ""
    uses_areas = protocol.size_bands or protocol.keypoint_sigmas
    if uses_areas and not shapes:
        shapes = _areas_note(tally)
    notes = [shapes, _coverage_note(tally)]
    if not protocol.class_agnostic:
        notes.append(_labels_note(tally) or _spellings_note(tally))
    if protocol.only_verified_classes:
        notes.append(_unverified_note(tally))
    return notes


def _tiny_masks_note(tally: Tally) -> str:
    for side in ("objects", "predictions"):
        spans = tally.tables[side]["box"][:, 2]
        if len(spans) > 2 and spans.max() <= 1:
            return f"The masks of all the {side} are empty or one pixel wide."
    return ""


def _areas_note(tally: Tally) -> str:
    objects = tally.tables["objects"]
    areas, most = objects["area"], box_areas(objects["box"])
    odd = np.count_nonzero((areas > 2 * most + 16) | ((areas < 1) & (most > 100)))
    if 2 * odd <= len(areas) or not tally.tables["images"]["in_pixels"].all():
        return ""
    return (
        f'The "area" of {odd:,} of {counted(len(areas), "true object")} does not fit its shape.'
        " The size ranges use the area as it is given. Remove the field to have it computed."
    )


def _coverage_note(tally: Tally) -> str:
    images = tally.tables["images"]
    has_objects = counts_of(tally.tables["objects"]["sample"], len(tally))[images["sample"]] > 0
    bare = np.count_nonzero(has_objects & (images["predictions"] == 0))
    total = np.count_nonzero(has_objects)
    if total < FEWEST_BOXES or 2 * bare <= total:
        return ""
    return (
        f"{bare:,} of the {total:,} images with objects have no predictions, so those objects"
        " count as missed. To score part of a set, use --only-images (only_images= in Python)."
    )


def _labels_note(tally: Tally) -> str:
    true = has_rows_by_class(tally, "objects")
    predicted = has_rows_by_class(tally, "predictions")
    if (true & predicted).any() or not predicted.any():
        return ""
    return (
        "No predicted class has a true object. Do the ground truth and the predictions use the"
        " same class numbers?"
    )


def _unverified_note(tally: Tally) -> str:
    if (
        len(tally.tables["predictions"]["sample"])
        or not tally.tables["images"]["predictions"].any()
    ):
        return ""
    return (
        "Every prediction was left out, because it has no area or its class is not verified in its"
        ' image. Do both files use the same values of "LabelName"?'
    )


def _spellings_note(tally: Tally) -> str:
    names = two_spellings(tally.classes.values())
    if names is None:
        return ""
    both = " and ".join(map(quote_for_message, names))
    return f"{both} are scored as two classes. If they are one class, use one spelling."
