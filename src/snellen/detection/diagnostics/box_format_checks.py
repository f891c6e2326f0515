"""Notice predictions whose numbers mean something else than they were read as.

A bad model must never be refused. So boxes are refused only when another reading of the same
numbers finds the true objects, or when they can only be fractions. Weaker signs give a note.
"""

from collections.abc import Callable

import numpy as np

from snellen.core.arrays import Flags, Floats
from snellen.core.errors import InputError, counted
from snellen.core.options import option_flag
from snellen.core.tally import Tally
from snellen.detection.diagnostics.trial_readings import ReadingTrial, first_images
from snellen.detection.inputs.assumptions import assumed
from snellen.detection.inputs.validation import predicted_box_options
from snellen.detection.options import DetectionOptions
from snellen.formats.objects.annotations import ShapeKind
from snellen.geometry.boxes import BOX_FORMATS, from_xywh, to_xywh
from snellen.matching.conversion import NOMINAL_SIDE

MOST_FRACTION = 1.5  # an unclipped box may reach past the image
NEARLY_ALL = 0.9  # a few stray boxes must not hide a slip
FEWEST_BOXES = 20  # that must agree before their numbers alone are believed
# At each IoU, how many objects another reading must find beyond twice its rivals' count.
MARGINS = {0.5: 8, 0.75: 3, 0.9: 3}
LAYOUTS = {
    "xywh": "x, y, width, height",
    "xyxy": "corners",
    "cxcywh": "centre x, centre y, width, height",
}


def review_boxes(tally: Tally, options: DetectionOptions, shape: ShapeKind) -> list[str]:
    """Refuse boxes that were clearly misread, and note those that may have been."""
    true_boxes, boxes = tally.tables["objects"]["box"], tally.tables["predictions"]["box"]
    if not len(boxes) or not len(true_boxes) or shape == "mask":
        return []
    if options.normalized:
        _refuse_pixels(tally)
    elif options.normalized is None and are_fractions(boxes) and not are_fractions(true_boxes):
        return [_fractions_note(ReadingTrial(first_images(tally)), shape)]
    elif options.normalized is None and hold_fractions(true_boxes) and not are_fractions(boxes):
        raise InputError(
            "The true boxes are in fractions of the image, but the predictions are in pixels.",
            "Multiply the true boxes by each image's width and height.",
            "If the true boxes really are in pixels, say so with"
            f" {option_flag('normalized', False)}.",
        )
    if shape != "box":
        return []
    _refuse_padding(tally)
    _refuse_true_corners(tally)
    return _review_predicted_format(tally)


def _review_predicted_format(tally: Tally) -> list[str]:
    true_boxes, boxes = tally.tables["objects"]["box"], tally.tables["predictions"]["box"]
    usual = assumed(tally, "box_format")
    may_be_corners = usual == "xywh" and could_be_corners(boxes)
    hits = np.count_nonzero(tally.tables["predictions"]["true"][:, 0])
    if not usual or not (may_be_corners or 2 * hits < len(true_boxes)):
        return []
    trial = ReadingTrial(first_images(tally))
    others = [name for name in BOX_FORMATS if name != usual and (name != "xyxy" or may_be_corners)]
    likely = [other for other in others if _prefers(trial, usual, other, sure=False)]
    true_format = assumed(tally, "truth_box_format")
    for other in likely:
        if _prefers(trial, usual, other, sure=True):
            raise _misread(usual, other, true_format)
    if may_be_corners and len(boxes) >= FEWEST_BOXES and overhang(trial.boxes, trial.sizes) > 0.2:
        likely.append("xyxy")
    if likely:
        return [
            f"The predicted boxes were read as {usual}, but may be {LAYOUTS[likely[0]]}."
            f" If so, use {_option(likely[0], true_format)}."
        ]
    return []


def hold_fractions(boxes: Floats) -> bool:
    """Whether boxes are too small to be pixels, and not merely empty or of one pixel."""
    return bool(len(boxes) and are_fractions(boxes) and (boxes % 1).any())


def are_fractions(boxes: Floats) -> bool:
    """Whether nearly all boxes would fit an image of one pixel."""
    return _nearly_all(boxes, lambda part: (abs(part) <= MOST_FRACTION).all(axis=1))


def could_be_corners(boxes: Floats) -> bool:
    """Whether nearly all boxes' last two numbers are at least their first two."""
    return _nearly_all(boxes, lambda part: (part[:, 2] >= part[:, 0]) & (part[:, 3] >= part[:, 1]))


def overhang(boxes: Floats, sizes: Floats) -> float:
    """The share of boxes that reach well past their image, whose width and height are given."""
    return float((boxes[:, :2] + boxes[:, 2:] > 1.1 * sizes).any(axis=1).mean())


def _nearly_all(boxes: Floats, test: Callable[[Floats], np.bool_ | Flags]) -> bool:
    """A glance at some of the rows settles the usual case."""
    glance = test(boxes[:: len(boxes) // 1000 + 1]).mean()
    return bool(glance > NEARLY_ALL / 2 and test(boxes).mean() >= NEARLY_ALL)


def _prefers(trial: ReadingTrial, usual: str, box_format: str, *, sure: bool) -> bool:
    """Whether another format finds far more objects than the usual one does, or than chance would.

    Chance is what its boxes find when they are moved to other images. To be ``sure``, it must
    also beat the idea that the model draws all its boxes too large by one factor.
    """
    other = to_xywh(from_xywh(trial.boxes.copy(), usual), box_format)
    other[:, 2:] = np.maximum(other[:, 2:], 0)
    half = len(other) // 2
    moved = np.roll(other, half, axis=0)
    moved[np.roll(trial.images, half) == trial.images] = 0
    for threshold, margin in MARGINS.items():
        found = trial.found(other, threshold)
        rival = max(trial.found(trial.boxes, threshold), trial.found(moved, threshold))
        least = max(2 * rival + (margin if sure else 1), trial.prediction_count / 20)
        if found >= least and (not sure or _beats_shrinking(trial, found, threshold)):
            return True
    return False


def _beats_shrinking(trial: ReadingTrial, found: int, threshold: float) -> bool:
    """Whether the boxes as they were read find fewer objects, at any smaller size."""
    for factor in 0.96 ** np.arange(1, 35):
        shrunk = trial.boxes * [1, 1, factor, factor]
        if trial.found(shrunk, threshold) + 1 >= found:
            return False
    return True


def _option(box_format: str, assumed_true_format: str) -> str:
    """``box_format`` describes a truth of text files or arrays too, which must stay as it is."""
    if assumed_true_format == "xyxy" and box_format != "xyxy":
        return predicted_box_options(box_format, assumed_true_format)
    return option_flag("box_format", box_format)


def _misread(usual: str, other: str, assumed_true_format: str) -> InputError:
    return InputError(
        f"The predicted boxes are {LAYOUTS[other]}, but were read as {LAYOUTS[usual]}.",
        f"As {LAYOUTS[other]} they fit the true objects far better.",
        f"To read them that way, use {_option(other, assumed_true_format)}.",
        f"If they really are {LAYOUTS[usual]}, say so with {_option(usual, assumed_true_format)}.",
    )


def _refuse_padding(tally: Tally) -> None:
    """Arrays of a fixed size are often filled up with zeros."""
    if assumed(tally, "truth_box_format") != "xyxy":
        return
    boxes, images = tally.tables["objects"]["box"], tally.tables["objects"]["sample"]
    narrow = np.flatnonzero(boxes[:, 2] == 0)
    zeros = narrow[~boxes[narrow].any(axis=1)]
    # Real data may have one degenerate box, but padding follows its image's objects.
    is_lone_object = len(zeros) == 1 and images[zeros[0]] in images[zeros[0] + 1 :]
    if len(zeros) and not is_lone_object:
        raise InputError(
            f"The ground truth has {counted(len(zeros), 'box')} of four zeros, which no prediction"
            " can match.",
            "If they are padding, remove them or give them the label -1.",
            f"If they are objects, say so with {option_flag('truth_box_format', 'xyxy')}.",
        )


def _refuse_true_corners(tally: Tally) -> None:
    objects = tally.tables["objects"]
    boxes, usual = objects["box"], assumed(tally, "truth_box_format")
    if usual != "xywh" or len(boxes) <= 2 or not could_be_corners(boxes):
        return
    sizes = tally.tables["images"]["size"][objects["sample"]]
    fit_only_as_corners = overhang(boxes, sizes) > 0.2 and (boxes[:, 2:] <= 1.1 * sizes).all()
    are_unsized = np.isnan(sizes).all() and len(boxes) > 10 * FEWEST_BOXES
    if (fit_only_as_corners or are_unsized) and (boxes[:, 2:] >= boxes[:, :2]).all():
        raise InputError(
            "The true boxes look like corners, but were read as x, y, width, height.",
            f"To read them as corners, use {option_flag('truth_box_format', 'xyxy')}.",
            "If they really are widths and heights, use"
            f" {option_flag('truth_box_format', 'xywh')}.",
        )


def _fractions_note(trial: ReadingTrial, shape: ShapeKind) -> str:
    scaled = trial.boxes * np.tile(trial.sizes, 2)
    formats = BOX_FORMATS if shape == "box" else ("xywh",)
    readings = {name: to_xywh(scaled.copy(), name) for name in formats}
    found = {name: trial.found(boxes) for name, boxes in readings.items()}
    best = max(found, key=lambda name: found[name] + trial.found(readings[name], 0.9))
    advice = f"Use {option_flag('normalized')}"
    advice += f" with {option_flag('box_format', best)}." if best != "xywh" else "."
    sign = (
        f"Almost no predicted coordinate exceeds {MOST_FRACTION}, but the ground truth is in"
        " pixels."
    )
    varied = {tuple(box) for box in trial.boxes.tolist() if box[2] % 1 and box[3] % 1}
    if found[best] > trial.found(trial.boxes) or len(varied) >= FEWEST_BOXES:
        raise InputError(
            "The predictions are in fractions of the image, but were read as pixels.",
            sign,
            advice,
            "If the true boxes really are in pixels, say so with"
            f" {option_flag('normalized', False)}.",
        )
    return f"{sign} Are they fractions of the image? {advice}"


def _refuse_pixels(tally: Tally) -> None:
    sizes = np.nan_to_num(tally.tables["images"]["size"], nan=NOMINAL_SIDE).max(axis=1)
    for side, noun in (("predictions", "predictions"), ("objects", "true objects")):
        table = tally.tables[side]
        far = np.abs(table["box"]).max(axis=1) > 4 * sizes[table["sample"]]
        if 2 * np.count_nonzero(far) > len(far):
            raise InputError(
                f"The {noun} were declared as normalized, but most hold numbers above 4.",
                "They look like pixels. Leave out --normalized (normalized=True in Python).",
            )
