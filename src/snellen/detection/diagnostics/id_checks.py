"""Refuse predictions whose class or image ids fit the truth better in another meaning."""

import math
import re
from collections.abc import Callable

import numpy as np

from snellen.core.arrays import Codes, Flags
from snellen.core.errors import InputError, counted, listed, quote_for_message
from snellen.core.ids import Id, as_id
from snellen.core.options import option_flag
from snellen.core.tally import Tally
from snellen.detection.diagnostics.trial_readings import (
    ReadingTrial,
    finds_few,
    first_images,
    has_rows_by_class,
)
from snellen.detection.inputs.assumptions import assumed
from snellen.detection.inputs.classes import COCO_IDS
from snellen.detection.inputs.file_names import file_names_in
from snellen.detection.inputs.image_pairing import BOTH_WAYS
from snellen.formats.class_names import joined_up
from snellen.formats.folders import image_stem

TRAINING_FOLDER = re.compile(r"(^|/)train(ing|\d*)/", re.IGNORECASE)
HELD_OUT_FOLDER = re.compile(r"(^|/)(val|valid|validation|test|testing)\d*/", re.IGNORECASE)
MARGIN = 10  # objects that another meaning must find, beyond three times the usual one's count
# Where no meaning is the rule, another is preferred if chance would gain as much this seldom...
RARE = 0.002
# ...or if it loses no object, and finds this many more and nearly all that any class could.
FEWEST_GAINED = 3
# For each meaning, the number that is written for a class's own number.
WRITTEN: dict[str, Callable[[int], int | None]] = {
    "id": lambda number: number,
    "id+1": lambda number: number + 1,
    "id-1": lambda number: number - 1,
    "index": lambda number: number,
    "index+1": lambda number: number + 1,
    "index-1": lambda number: number - 1,
    "coco": dict(enumerate(COCO_IDS)).get,
}
# Ultralytics has written all three kinds of number, so none is the rule.
OPEN_MEANINGS = ("index+1", "coco")
RIVALS = {
    "id": ("id+1", "id-1", "coco"),
    "index": ("index+1", "index-1", "coco"),
    "index+1": ("coco", "index"),
    "coco": ("index+1",),
}


def review_classes(tally: Tally, names: dict[Id, str] | None) -> str:
    """Refuse classes that were clearly misread, and note those that may have been.

    ``names`` are those of the indexes, if the user gave any.
    """
    meaning = assumed(tally, "prediction_ids")
    is_true = has_rows_by_class(tally, "objects")
    is_predicted = has_rows_by_class(tally, "predictions")
    if not meaning or not is_true.any() or not is_predicted.any():
        return ""
    rivals = _rival_classes(tally, meaning, names, is_predicted)
    never_meet = not (is_true & is_predicted).any()
    if not rivals and not never_meet:
        return ""
    sample = first_images(tally, 500) if meaning in OPEN_MEANINGS else first_images(tally)
    note = _review_rivals(sample, meaning, rivals) if rivals else ""
    if never_meet and ReadingTrial(sample, class_agnostic=True).found() >= MARGIN:
        titles = np.array(list(tally.classes.values()), object)
        raise InputError(
            "The predicted boxes overlap the true objects, but have no class in common with them.",
            f"The ground truth has {listed(titles[is_true], 4)}; the predictions have"
            f" {listed(titles[is_predicted], 4)}.",
            "Use the same class names or numbers in both. Or ignore the classes, with"
            f" {option_flag('class_agnostic')}.",
            f"To score them as they were read, use {option_flag('prediction_ids', meaning)}.",
        )
    return note


def _rival_classes(
    tally: Tally, meaning: str, names: dict[Id, str] | None, is_predicted: Flags
) -> dict[str, Codes]:
    """For each other meaning that is worth a trial, the class that each class would become."""
    is_poor = finds_few(tally)
    numbers = _class_numbers(tally, names)
    rivals = {}
    for rival in RIVALS.get(meaning, ()):
        moved = _moved(numbers, meaning, rival)
        differs = (moved != np.arange(len(moved)))[is_predicted].any()
        may_be_meant = meaning in OPEN_MEANINGS and _may_be(rival, meaning, numbers, is_predicted)
        if differs and (is_poor or may_be_meant):
            rivals[rival] = moved
    return rivals


def _review_rivals(sample: Tally, meaning: str, rivals: dict[str, Codes]) -> str:
    usual = ReadingTrial(sample).found_objects()
    by_rival = {
        rival: ReadingTrial(sample, classes=moved).found_objects()
        for rival, moved in rivals.items()
    }
    best = max(by_rival, key=lambda rival: len(by_rival[rival]))
    found = by_rival[best]
    if meaning in OPEN_MEANINGS:
        is_clear = _is_clearly_better(sample, found, usual)
    else:
        is_clear = len(found) >= 3 * len(usual) + MARGIN
    evidence = (
        f"Read that way, they find {counted(len(found), 'object')} instead of {len(usual):,} in"
        f" the first {counted(len(sample), 'image')}."
    )
    if is_clear:
        raise InputError(
            f'The predicted classes were read as "{meaning}", but fit better as "{best}".',
            evidence,
            f"To read them that way, use {option_flag('prediction_ids', best)}.",
            f"To score them as they were read, use {option_flag('prediction_ids', meaning)}.",
        )
    if meaning in OPEN_MEANINGS and len(found) > len(usual):
        return (
            f'The predicted classes were read as "{meaning}", but may be "{best}". {evidence}'
            f" If so, use {option_flag('prediction_ids', best)}."
        )
    return ""


def _is_clearly_better(sample: Tally, found: set[int], usual: set[int]) -> bool:
    """Only the objects that just one of the two meanings finds are evidence."""
    gained, lost = len(found - usual), len(usual - found)
    if gained <= lost:
        return False
    # The sign test's normal approximation, which errs on the safe side for small counts.
    deviations = (gained - lost - 1) / math.sqrt(gained + lost)
    if math.erfc(deviations / math.sqrt(2)) / 2 < RARE:
        return True
    if lost or gained < FEWEST_GAINED:
        return False
    return len(found) >= 0.9 * ReadingTrial(sample, class_agnostic=True).found()


def _may_be(rival: str, meaning: str, numbers: list[int | None], is_predicted: Flags) -> bool:
    """Whether a rival is worth a trial although most predictions are right as they are."""
    if rival != "coco":
        return meaning == "coco"
    used = [number for number, wanted in zip(numbers, is_predicted, strict=True) if wanted]
    return all(number is not None and number + 1 in COCO_IDS for number in used)


def _class_numbers(tally: Tally, names: dict[Id, str] | None) -> list[int | None]:
    """Each class's index among the names or, without any, its id."""
    if names is None:
        return [key if isinstance(key, int) else None for key in tally.classes]
    indexes = {joined_up(name): key for key, name in names.items() if isinstance(key, int)}
    return [indexes.get(joined_up(name)) for name in tally.classes.values()]


def _moved(numbers: list[int | None], meaning: str, rival: str) -> Codes:
    """The class that each class's predictions would have in the rival meaning; -1 for none."""
    by_written = {
        WRITTEN[rival](number): position
        for position, number in enumerate(numbers)
        if number is not None
    }
    by_written.pop(None, None)
    written = [None if number is None else WRITTEN[meaning](number) for number in numbers]
    return np.array([by_written.get(number, -1) for number in written], np.int32)


def refuse_training_images(tally: Tally) -> None:
    """A data set's root was given where its validation folder was meant."""
    if isinstance(tally.ids, range):
        return
    paths = [key for key in tally.ids if isinstance(key, str) and "/" in key]
    training = [key for key in paths if TRAINING_FOLDER.search(key)]
    if not training:
        return
    images = tally.tables["images"]
    predicted = [tally.ids[sample] for sample in images["sample"][images["predictions"] > 0]]
    are_held_out = all(HELD_OUT_FOLDER.search(str(key)) for key in predicted)
    if predicted and are_held_out and set(training).isdisjoint(predicted):
        raise InputError(
            f"The ground truth has {counted(len(training), 'training image')}, such as"
            f" {quote_for_message(training[0])}, and none of them has a prediction.",
            "Give the subfolder of the split that was predicted, with"
            f" {quote_for_message(predicted[0])}.",
        )


def refuse_misread_images(tally: Tally) -> None:
    """Older Ultralytics results give a stem such as 7 as the id, which may be another image's."""
    if assumed(tally, "pair_by") != "id" or not finds_few(tally):
        return
    names = file_names_in(tally)
    if all(name.lstrip("0") == f"{key}.jpg" for key, name in names.items()):  # as in COCO itself
        return
    ids_by_stem = {
        as_id(str(image_stem(name)).lstrip("0") or "0"): key for key, name in names.items()
    }
    meant_ids = [ids_by_stem.get(key) for key in tally.ids]
    moved = np.array(
        [-1 if key is None else tally.positions.get(key, -1) for key in meant_ids], np.int32
    )
    if ((moved < 0) | (moved == np.arange(len(tally)))).all():
        return
    usual = ReadingTrial(tally, class_agnostic=True).found()
    found = ReadingTrial(tally, images=moved, class_agnostic=True).found()
    if found >= 2 * usual + 3:
        raise InputError(
            'Each predicted "image_id" was read as an id, but fits better as a file name without'
            " its extension.",
            f"Read that way, the predictions find {found:,} objects instead of {usual:,}.",
            *BOTH_WAYS,
        )
