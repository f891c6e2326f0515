"""Notice predictions whose numbers mean something else than they were read as.

A bad model must never be refused. So boxes are refused only when another reading of the same
numbers finds the true objects, or when they can only be fractions. Weaker signs give a note.
"""

from collections.abc import Callable
from typing import Any

import numpy as np

from snellen.core.arrays import Floats
from snellen.core.errors import InputError
from snellen.core.options import spelt
from snellen.core.tally import Table, Tally
from snellen.detection.instances import NOMINAL_SIDE, Instances
from snellen.detection.matching import Cells, Geometry
from snellen.detection.reading import Reading
from snellen.formats.listing import Shape
from snellen.geometry.boxes import BOX_FORMATS, to_xywh
from snellen.geometry.pairs import Candidates

TRIAL_IMAGES = 100  # on which other readings are tried
TRIAL_RANKS = 30  # the most confident predictions of an image and class that take part
MOST_FRACTION = 1.5  # an unclipped box may reach past the image
NEARLY_ALL = 0.9  # a few stray boxes must not hide a slip
FEWEST_BOXES = 20  # that must agree before their numbers alone are believed
# At each IoU, how many objects another reading must find beyond twice its rivals' count.
MARGINS = {0.5: 8, 0.75: 3, 0.9: 3}
_SIDES = ("objects", "predictions")


def reading_notes(tally: Tally, reading: Reading, shape: Shape) -> list[str]:
    """Refuse predictions that were clearly misread, and note those that may have been."""
    true_boxes, boxes = (tally.tables[side]["box"] for side in _SIDES)
    if not len(boxes) or not len(true_boxes) or shape == "mask":
        return []
    if reading.normalized:
        _refuse_pixels(tally)
    elif reading.normalized is None and are_fractions(boxes) and not are_fractions(true_boxes):
        return [_fractions_note(_Trial(tally), shape)]
    if shape != "box" or not tally.tables["images"]["xywh_assumed"].all():
        return []
    if could_be_corners(boxes):
        return [_corners_note(_Trial(tally), len(boxes))]
    hits = np.count_nonzero(tally.tables["predictions"]["true"][:, 0])
    if 2 * hits < len(true_boxes) and _Trial(tally).prefers("cxcywh", sure=False):
        advice = f"If they are, use {spelt('box_format', 'cxcywh')}."
        return [f"The predicted boxes fit the truth far better as centres and sides. {advice}"]
    return []


def are_fractions(boxes: Floats) -> bool:
    """Whether nearly all boxes would fit an image of one pixel."""
    return _nearly_all(boxes, lambda part: (abs(part) <= MOST_FRACTION).all(axis=1))


def could_be_corners(boxes: Floats) -> bool:
    """Whether nearly all boxes' last two numbers are at least their first two."""
    return _nearly_all(boxes, lambda part: (part[:, 2] >= part[:, 0]) & (part[:, 3] >= part[:, 1]))


def overhang(boxes: Floats, sizes: Floats) -> float:
    """The share of boxes that reach well past their image, whose width and height are given."""
    return float((boxes[:, :2] + boxes[:, 2:] > 1.1 * sizes).any(axis=1).mean())


def _nearly_all(boxes: Floats, test: Callable[[Floats], Any]) -> bool:
    """A glance at some of the rows settles the usual case."""
    glance = test(boxes[:: len(boxes) // 1000 + 1]).mean()
    return bool(glance > NEARLY_ALL / 2 and test(boxes).mean() >= NEARLY_ALL)


class _Trial:
    """The first few images that have both objects and predictions, to try readings on."""

    def __init__(self, tally: Tally, class_shift: int = 0) -> None:
        sides = (np.bincount(tally.tables[side]["sample"], minlength=len(tally)) for side in _SIDES)
        ranks = np.where(np.minimum(*sides) > 0, tally.ranks(), len(tally))
        tally = tally.select(np.argsort(ranks)[:TRIAL_IMAGES])
        self._objects, self._predictions = (_instances(tally.tables[side]) for side in _SIDES)
        shifted = (self._predictions.label + class_shift) % len(tally.classes)
        self._predictions.label = shifted.astype(np.int32)
        cells = Cells(self._objects, self._predictions, len(tally), len(tally.classes), False)
        rows, starts, stops, truths = cells.candidates(slice(0, len(tally)), TRIAL_RANKS)
        best = cells.ranks[rows] < stops - starts  # one guess for each object
        self._candidates = Candidates(rows[best], starts[best], stops[best], truths)
        self.boxes = self._predictions.boxes
        self.sizes = tally.tables["images"]["size"][self._predictions.image]

    def found(self, boxes: Floats, threshold: float = 0.5) -> int:
        """How many objects the most confident of these boxes overlap."""
        self._predictions.boxes = np.nan_to_num(boxes)
        pairs = Geometry(self._objects, self._predictions)(self._candidates, threshold)
        return len(set(pairs.truth.tolist()))

    def prefers(self, box_format: str, *, sure: bool) -> bool:
        """Whether another format finds far more objects than this one does, or than chance would.

        Chance is what its boxes find when they are moved to other images. To be ``sure``, it must
        also beat the idea that the model draws all its boxes too large by one factor.
        """
        other = to_xywh(self.boxes.copy(), box_format)
        other[:, 2:] = np.maximum(other[:, 2:], 0)
        image = self._predictions.image
        half = len(image) // 2
        moved = np.roll(other, half, axis=0) * (np.roll(image, half) != image)[:, None]
        for threshold, margin in MARGINS.items():
            found = self.found(other, threshold)
            rival = max(self.found(self.boxes, threshold), self.found(moved, threshold))
            least = max(2 * rival + (margin if sure else 1), len(self._candidates.starts) / 20)
            shrunk = (self.boxes * [1, 1, factor, factor] for factor in 0.96 ** np.arange(1, 35))
            if found >= least and (
                not sure or all(found > self.found(boxes, threshold) + 1 for boxes in shrunk)
            ):
                return True
        return False


def _instances(table: Table) -> Instances:
    place = table["sample"], table["class"], table["box"], table["area"]
    return Instances(*place, table.get("score"), crowd=np.zeros(len(table["box"]), bool))


def _fractions_note(trial: _Trial, shape: Shape) -> str:
    scaled = trial.boxes * np.tile(trial.sizes, 2)
    formats = BOX_FORMATS if shape == "box" else ("xywh",)
    readings = {name: to_xywh(scaled.copy(), name) for name in formats}
    found = {name: trial.found(boxes) for name, boxes in readings.items()}
    best = max(found, key=lambda name: found[name] + trial.found(readings[name], 0.9))
    advice = f"Use {spelt('normalized')}"
    advice += f" with {spelt('box_format', best)}." if best != "xywh" else "."
    sign = f"Hardly a predicted coordinate exceeds {MOST_FRACTION}, but the truth is in pixels."
    varied = {tuple(box) for box in trial.boxes.tolist() if box[2] % 1 and box[3] % 1}
    if found[best] > trial.found(trial.boxes) or len(varied) >= FEWEST_BOXES:
        raise InputError(
            "The predictions are in fractions of the image, but were read as pixels.",
            sign,
            advice,
            f"If they truly are pixels, say so with {spelt('normalized', False)}.",
        )
    return f"{sign} Are they fractions of the image? {advice}"


def _corners_note(trial: _Trial, count: int) -> str:
    advice = f"use {spelt('box_format', 'xyxy')}."
    if trial.prefers("xyxy", sure=True):
        raise InputError(
            "The predicted boxes are corners, but were read as x, y, width, height.",
            "Their last two numbers exceed their first two, and as corners they fit the true"
            " objects far better.",
            f"To read them as corners, {advice}",
            "If they truly are widths and heights, say so with --box-format xywh.",
        )
    reach_out = count >= FEWEST_BOXES and overhang(trial.boxes, trial.sizes) > 0.2
    if reach_out or trial.prefers("xyxy", sure=False):
        return f"The predicted boxes were read as xywh, but may be corners. If so, {advice}"
    return ""


def _refuse_pixels(tally: Tally) -> None:
    sizes = np.nan_to_num(tally.tables["images"]["size"], nan=NOMINAL_SIDE).max(axis=1)
    for side, noun in (("predictions", "predictions"), ("objects", "true objects")):
        table = tally.tables[side]
        far = np.abs(table["box"]).max(axis=1) > 4 * sizes[table["sample"]]
        if 2 * np.count_nonzero(far) > len(far):
            raise InputError(
                f"The {noun} were said to be normalized, but most hold numbers above 4.",
                "They look like pixels. Leave out --normalized (normalized=True in Python).",
            )


def shift_note(tally: Tally) -> str:
    """Note confident predictions that fail as they are, but succeed in the neighbouring class."""
    objects, predictions = (tally.tables[side] for side in _SIDES)
    step = len(predictions["score"]) // 10_000 + 1
    confident = np.argsort(-predictions["score"][::step])[: len(objects["box"]) // step]
    hits = np.count_nonzero(predictions["true"][::step, 0][confident])
    if len(confident) < FEWEST_BOXES or 3 * hits > len(confident):
        return ""
    trials = {shift: _Trial(tally, shift) for shift in (-1, 0, 1)}
    found = {shift: trial.found(trial.boxes) for shift, trial in trials.items()}
    best = max(found, key=found.__getitem__)
    if found[best] < 3 * sorted(found.values())[1] + FEWEST_BOXES or best == 0:
        return ""
    return (
        f"The predictions fit far better with each class one {'higher' if best > 0 else 'lower'}."
        " Check whether both sides count from 0, and see --prediction-ids (prediction_ids)."
    )
