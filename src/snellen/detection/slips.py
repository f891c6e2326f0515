"""Notice input that is legal value by value, but as a whole is not what its author meant.

A bad model must never be refused. So boxes are refused only when another reading of the same
numbers finds the true objects, or when they can only be fractions. Weaker signs give a note.
"""

import numpy as np

from snellen.core.arrays import Floats
from snellen.core.errors import InputError, counted
from snellen.core.options import spelt
from snellen.core.tally import Table, Tally
from snellen.detection.instances import Instances
from snellen.detection.matching import Cells, Geometry
from snellen.detection.reading import Reading
from snellen.geometry.boxes import BOX_FORMATS, box_areas, to_xywh
from snellen.geometry.pairs import Candidates

TRIAL_IMAGES = 100  # on which other readings are tried
MOST_FRACTION = 1.5  # an unclipped box may reach past the image
FEWEST_FOUND = 3  # objects that another reading must find before it is believed
FEWEST_BOXES = 20  # that must agree before their numbers alone are believed


def box_notes(tally: Tally, reading: Reading) -> list[str]:
    """Refuse predicted boxes that were clearly misread, and note those that may have been."""
    boxes, true_boxes = tally.tables["predictions"]["box"], tally.tables["objects"]["box"]
    if not len(boxes) or not len(true_boxes):
        return []
    if reading.normalized:
        _refuse_pixels(tally)
    elif reading.normalized is None and _are_fractions(boxes) and not _are_fractions(true_boxes):
        return [_fractions_note(_Trial(tally))]
    if not tally.tables["images"]["xywh_assumed"].all():
        return []
    if _could_be_corners(boxes[:256]) and _could_be_corners(boxes):
        return [_corners_note(_Trial(tally), len(boxes))]
    hits = np.count_nonzero(tally.tables["predictions"]["true"][:, 0])
    if 2 * hits < len(true_boxes) and _Trial(tally).prefers("cxcywh"):
        advice = f"If they are, use {spelt('box_format', 'cxcywh')}."
        return [f"The predicted boxes fit the truth far better as centres and sides. {advice}"]
    return []


def truth_notes(tally: Tally) -> list[str]:
    """Note areas that cannot be the objects' own, and images that may have been skipped."""
    objects, images = tally.tables["objects"], tally.tables["images"]
    notes = []
    areas, most = objects["area"], box_areas(objects["box"])
    odd = np.count_nonzero((areas > 2 * most + 16) | ((areas < 1) & (most > 100)))
    if 2 * odd > len(areas) and images["in_pixels"].all():
        notes.append(
            f'The "area" of {odd:,} of {counted(len(areas), "true object")} does not fit its shape.'
            " Size bands use it as given; leave it out to have it computed."
        )
    has_objects, has_predictions = np.zeros((2, len(tally)), bool)
    has_objects[objects["sample"]] = True
    has_predictions[tally.tables["predictions"]["sample"]] = True
    bare, total = np.count_nonzero(has_objects & ~has_predictions), np.count_nonzero(has_objects)
    if 2 * bare > total >= FEWEST_BOXES:
        notes.append(
            f"{bare:,} of the {total:,} images with objects have no predictions, so those objects"
            " count as missed. To score part of a set, use --only-images (only_images in Python)."
        )
    return notes


class _Trial:
    """The first few images that have both objects and predictions, to try readings on."""

    def __init__(self, tally: Tally) -> None:
        sides = (np.bincount(tally.tables[side]["sample"], minlength=len(tally)) for side in _SIDES)
        ranks = np.where(np.minimum(*sides) > 0, tally.ranks(), len(tally))
        tally = tally.select(ranks <= np.sort(ranks)[:TRIAL_IMAGES].max())
        self._objects, self._predictions = (_instances(tally.tables[side]) for side in _SIDES)
        cells = Cells(self._objects, self._predictions, len(tally), len(tally.classes), False)
        every = cells.candidates(slice(0, len(tally)), len(self._predictions))
        best = cells.ranks[every.predictions] < every.stops - every.starts  # one for each object
        self._candidates = Candidates(
            every.predictions[best], every.starts[best], every.stops[best], every.truths
        )
        self.boxes = self._predictions.boxes
        self.sizes = np.tile(tally.tables["images"]["size"], 2)[self._predictions.image]

    def found(self, boxes: Floats, threshold: float = 0.5) -> int:
        """How many objects the most confident of these boxes overlap."""
        self._predictions.boxes = np.nan_to_num(boxes)
        pairs = Geometry(self._objects, self._predictions)(self._candidates, threshold)
        return len(set(pairs.truth.tolist()))

    def prefers(self, box_format: str, margin: int = FEWEST_FOUND) -> bool:
        """Whether another format finds far more objects than this one does, or than chance would.

        Chance is what its boxes find when they are moved to other images.
        """
        other = to_xywh(self.boxes.copy(), box_format)
        image = self._predictions.image
        half = len(image) // 2
        moved = np.roll(other, half, axis=0) * (np.roll(image, half) != image)[:, None]
        for threshold in (0.5, 0.75, 0.9):
            rival = max(self.found(self.boxes, threshold), self.found(moved, threshold))
            if self.found(other, threshold) >= max(2 * rival + margin, len(self._objects) / 20):
                return True
        return False


_SIDES = ("objects", "predictions")


def _instances(table: Table) -> Instances:
    place = table["sample"], table["class"], table["box"], table["area"]
    return Instances(*place, table.get("score"), crowd=np.zeros(len(table["box"]), bool))


def _are_fractions(boxes: Floats) -> bool:
    return all(abs(part).max() <= MOST_FRACTION for part in (boxes[:256], boxes))


def _could_be_corners(boxes: Floats) -> bool:
    return all((boxes[:, axis + 2] >= boxes[:, axis]).all() for axis in (0, 1))


def _fractions_note(trial: _Trial) -> str:
    scaled = trial.boxes * trial.sizes
    readings = {name: to_xywh(scaled.copy(), name) for name in BOX_FORMATS}
    found = {name: trial.found(boxes) for name, boxes in readings.items()}
    best = max(found, key=lambda name: found[name] + trial.found(readings[name], 0.9))
    advice = f"Use {spelt('normalized')}"
    advice += f" with {spelt('box_format', best)}." if best != "xywh" else "."
    sign = f"No number in any predicted box exceeds {MOST_FRACTION}, but the truth is in pixels."
    varied = {tuple(box) for box in trial.boxes.tolist() if box[2] % 1 and box[3] % 1}
    if found[best] > trial.found(trial.boxes) or len(varied) >= FEWEST_BOXES:
        raise InputError(
            "the predictions: the boxes are fractions of the image, but were read as pixels.",
            sign,
            advice,
            f"If they truly are pixels, say so with {spelt('normalized', False)}.",
        )
    return f"{sign} Are they fractions of the image? {advice}"


def _corners_note(trial: _Trial, count: int) -> str:
    advice = f"use {spelt('box_format', 'xyxy')}."
    if trial.prefers("xyxy"):
        raise InputError(
            "the predictions: the boxes are corners, but were read as x, y, width, height.",
            f"In all {count:,} the last two numbers are at least the first two, and as corners they"
            " fit the true objects far better.",
            f"To read them as corners, {advice}",
            "If they truly are widths and heights, say so with --box-format xywh.",
        )
    beyond = trial.boxes[:, :2] + trial.boxes[:, 2:] > 1.1 * trial.sizes[:, :2]
    if trial.prefers("xyxy", 1) or (count >= FEWEST_BOXES and beyond.any(axis=1).mean() > 0.2):
        return f"The predicted boxes were read as xywh, but may be corners. If so, {advice}"
    return ""


def _refuse_pixels(tally: Tally) -> None:
    predictions = tally.tables["predictions"]
    sizes = np.nan_to_num(tally.tables["images"]["size"], nan=1)[predictions["sample"]]
    far = np.abs(predictions["box"]).max(axis=1) > 4 * sizes.max(axis=1)
    if 2 * np.count_nonzero(far) > len(far):
        raise InputError(
            "the predictions: the boxes were said to be normalized, but most hold numbers above 4.",
            "They look like pixels. Leave out --normalized (normalized=True in Python).",
        )
