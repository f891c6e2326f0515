"""Axis-aligned boxes. Inside snellen a box is ``x, y, width, height``."""

import numpy as np
from numpy.typing import ArrayLike

from snellen.core import options
from snellen.core.arrays import Array, Flags, Floats, as_array
from snellen.core.errors import InputError
from snellen.geometry.boxes_kernel import first_invalid
from snellen.geometry.pairs import Candidates, overlapping_boxes

BOX_FORMATS = ("xywh", "xyxy", "cxcywh")
box_format_name = options.one_of(*BOX_FORMATS)


def convert_boxes(
    boxes: ArrayLike,
    source: str,
    target: str,
    *,
    source_size: tuple[float, float] | None = None,
    target_size: tuple[float, float] | None = None,
) -> Floats:
    """Convert boxes between formats, and between pixels and fractions of the image.

    Parameters
    ----------
    boxes : array or tensor, N x 4 or 4
    source, target : {"xywh", "xyxy", "cxcywh"}
        Corner and sides, two corners, or centre and sides. No pixel is added to a side.
    source_size : (width, height), optional
        The boxes are fractions of an image of this size.
    target_size : (width, height), optional
        Return fractions of an image of this size.

    Returns
    -------
    array of float64, of the same shape

    Examples
    --------
    >>> convert_boxes([0.5, 0.5, 0.25, 0.5], "cxcywh", "xyxy", source_size=(640, 480)).tolist()
    [240.0, 120.0, 400.0, 360.0]
    """
    given = as_array(boxes, "boxes")
    result = _checked(given, source, "boxes")
    target = options.checked("target", target, box_format_name)
    if source_size is not None:
        result *= _scale("source_size", source_size)
    from_xywh(result, target)
    if target_size is not None:
        result /= _scale("target_size", target_size)
    return result[0] if given.shape == (4,) else result


def box_iou(
    truth: ArrayLike,
    predictions: ArrayLike,
    *,
    box_format: str = "xyxy",
    crowd: ArrayLike | None = None,
) -> Floats:
    """Intersection over union of every true box with every predicted one.

    Parameters
    ----------
    truth, predictions : array or tensor, N x 4 and M x 4
        A single box may be given as four numbers.
    box_format : {"xyxy", "xywh", "cxcywh"}
        The format of both.
    crowd : N booleans, optional
        Against these true boxes the divisor is the prediction's own area, as in COCO.

    Returns
    -------
    array of float64, N x M
        NaN where the divisor is 0, as for two boxes without area.

    Examples
    --------
    >>> box_iou([[0, 0, 4, 4]], [[2, 0, 6, 4]]).tolist()
    [[0.3333333333333333]]
    """
    true = _checked(as_array(truth, "truth"), box_format, "truth")
    predicted = _checked(as_array(predictions, "predictions"), box_format, "predictions")
    crowds = crowd_flags(crowd, len(true))
    everything = Candidates.every(len(predicted), len(true))
    overlaps = overlapping_boxes(everything, predicted, true, crowds, floor=0).overlap
    return as_matrix(overlaps, box_areas(true), box_areas(predicted), crowds)


def to_xywh(boxes: Floats, box_format: str) -> Floats:
    """Convert N x 4 boxes in place."""
    for axis in (0, 1):  # whole columns: NumPy is slow on rows of two
        if box_format == "xyxy":
            boxes[:, axis + 2] -= boxes[:, axis]
        elif box_format == "cxcywh":
            boxes[:, axis] -= boxes[:, axis + 2] / 2
    return boxes


def from_xywh(boxes: Floats, box_format: str) -> Floats:
    """The way back, also in place."""
    if box_format == "xyxy":
        boxes[:, 2:] += boxes[:, :2]
    elif box_format == "cxcywh":
        boxes[:, :2] += boxes[:, 2:] / 2
    return boxes


def box_areas(boxes: Floats) -> Floats:
    """Width times height."""
    return boxes[:, 2] * boxes[:, 3]


def crowd_flags(crowd: ArrayLike | None, count: int) -> Flags:
    """A caller's ``crowd`` argument, as one flag for each true object."""
    flags = np.zeros(count, bool) if crowd is None else as_array(crowd, "crowd").reshape(-1) != 0
    if len(flags) != count:
        raise InputError(f"crowd has {len(flags)} values, but truth has {count} objects.")
    return flags


def as_matrix(overlaps: Floats, true_areas: Array, areas: Array, crowd: Flags) -> Floats:
    """The overlaps of all pairs as truth by predictions, with NaN where the divisor was 0."""
    matrix = overlaps.reshape(len(areas), len(true_areas)).T
    matrix[np.ix_((true_areas == 0) | crowd, areas == 0)] = np.nan
    return matrix


def _checked(values: Array, box_format: str, what: str) -> Floats:
    box_format = options.checked("box_format", box_format, box_format_name)
    if values.size and (values.ndim not in (1, 2) or values.shape[-1] != 4):
        raise InputError(f"{what} has shape {values.shape}, but boxes are N x 4.")
    boxes = values.astype(np.float64, order="C").reshape(-1, 4)
    row = first_invalid(boxes, box_format == "xyxy")
    if row >= 0:
        cause = f"{what}[{row}] is {boxes[row].tolist()}, which is not a box in {box_format}."
        raise InputError(cause, "Its numbers must be finite, and its sides not negative.")
    return to_xywh(boxes, box_format)


def _scale(name: str, size: tuple[float, float]) -> Floats:
    sides = options.checked(name, size, options.several(options.number(0, above=True)))
    if len(sides) != 2:
        raise InputError(f"{name} must be (width, height).")
    return np.array(sides * 2)
