"""With ``invalid="false"``, a broken prediction is replaced by one that overlaps nothing."""

from collections.abc import Callable
from dataclasses import replace
from functools import partial

import numpy as np

from snellen.core.arrays import Flags, Floats
from snellen.core.errors import counted
from snellen.core.options import option_flag
from snellen.core.tally import Tally
from snellen.detection.inputs.settings import InputSettings
from snellen.formats.objects.annotations import RawAnnotations
from snellen.matching.instances import Predictions
from snellen.matching.shapes import BoxShapes, PoseShapes, RotatedShapes, ShapeError

# An empty box outside the image. It is near, so that it passes for pixels and for fractions.
EMPTY_BOX = (-1.5, -1.5, 0.0, 0.0)
FAR_KEYPOINT = (-1e6, -1e6, 1.0)
MANY = 0.1  # of the predictions; more than a model's rare slips


def without_invalid_values(
    annotations: RawAnnotations, settings: InputSettings
) -> tuple[RawAnnotations, Flags | None]:
    """Annotations that pass the checks, and which rows were changed; None if none was."""
    if settings.protocol.invalid != "false" or annotations.scores is None:
        return annotations, None
    has_score = np.isfinite(annotations.scores)
    is_invalid = ~has_score
    validate_boxes = partial(BoxShapes.validate, box_format=settings.box_format_of(annotations))
    for values, validate in (
        (annotations.boxes, validate_boxes),
        (annotations.corners, RotatedShapes.validate),
        (annotations.poses, PoseShapes.validate),
    ):
        if values is not None:
            _mark_refused_rows(values, validate, is_invalid)
    if not is_invalid.any():
        return annotations, None
    repaired = replace(
        annotations,
        scores=np.where(has_score, annotations.scores, 0.0),
        boxes=_with_rows(annotations.boxes, is_invalid, 0.0),
        corners=_with_rows(annotations.corners, is_invalid, 0.0),
        poses=_with_rows(annotations.poses, is_invalid, FAR_KEYPOINT),
        areas=_with_rows(annotations.areas, is_invalid, np.nan),
    )
    return repaired, is_invalid


def move_out_of_reach(predictions: Predictions, is_invalid: Flags) -> None:
    """Masks and rotated boxes are compared only where their upright boxes meet."""
    predictions.shapes.boxes[is_invalid] = EMPTY_BOX
    # Some protocols drop a prediction that has no area.
    predictions.areas = np.where(is_invalid, 1.0, predictions.areas)


def invalid_share(tally: Tally) -> float:
    """The share of the predictions that were invalid."""
    images = tally.tables["images"]
    if "invalid" not in images:
        return 0.0
    return float(images["invalid"].sum() / max(images["predictions"].sum(), 1))


def invalid_note(tally: Tally) -> str:
    """How many predictions were invalid; empty if none was."""
    share = invalid_share(tally)
    if share == 0:
        return ""
    images = tally.tables["images"]
    total = counted(int(images["predictions"].sum()), "prediction")
    note = (
        f"{int(images['invalid'].sum()):,} of {total} counted as false, because of a negative"
        " width or height, or a number that is not finite."
    )
    if share > MANY:
        note += " With so many, the model may have diverged, or the box format may be wrong."
    return f"{note} To raise an error instead, use {option_flag('invalid', 'refuse')}."


def _mark_refused_rows(values: Floats, validate: Callable[[Floats], None], marks: Flags) -> None:
    """A check reports one kind of fault at a time, so it is repeated without those rows."""
    while True:
        try:
            validate(values)
        except ShapeError as error:
            marks |= error.rows
            values = values.copy()
            values[error.rows] = 0
        else:
            return


def _with_rows(
    values: Floats | None, rows: Flags, filling: float | tuple[float, ...]
) -> Floats | None:
    if values is None:
        return None
    changed = values.copy()
    changed[rows] = filling
    return changed
