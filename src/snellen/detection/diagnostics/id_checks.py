"""Refuse predictions whose class or image ids fit the truth better in another meaning."""

import json
import re
from collections.abc import Callable

import numpy as np

from snellen.core.arrays import Codes, Flags
from snellen.core.errors import InputError, counted, listed, quote_for_message
from snellen.core.ids import Id, as_id, moves
from snellen.core.kernels.grouping_kernel import counts_of
from snellen.core.options import option_flag
from snellen.core.tally import SOURCES, Tally, unshared
from snellen.detection.diagnostics.trial_readings import SIDES, Trial, finds_few, first_images
from snellen.detection.inputs.assumptions import assumed
from snellen.detection.inputs.classes import COCO_IDS, joined_up
from snellen.detection.inputs.pairing import BOTH_WAYS
from snellen.formats.folders import image_stem

TRAINING_FOLDER = re.compile(r"(^|/)train(ing|\d*)/", re.IGNORECASE)
HELD_OUT_FOLDER = re.compile(r"(^|/)(val|valid|validation|test|testing)\d*/", re.IGNORECASE)
MARGIN = 10  # objects that another meaning must find, beyond three times the usual one's count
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
RIVALS = {
    "id": ("id+1", "id-1", "coco"),
    "index": ("index+1", "index-1", "coco"),
    "index+1": ("coco", "index"),
    "coco": ("index+1",),
}


def refuse_misread_classes(tally: Tally, names: dict[Id, str] | None) -> None:
    """``names`` are those of the indexes, if the user gave any."""
    meaning = assumed(tally, "prediction_ids")
    if not meaning or not all(len(tally.tables[side]["class"]) for side in SIDES):
        return
    is_true, is_predicted = (
        counts_of(tally.tables[side]["class"], len(tally.classes)) > 0 for side in SIDES
    )
    is_poor = finds_few(tally)
    # Ultralytics has written all three kinds of number, so none is the rule.
    is_open = meaning in ("index+1", "coco")
    numbers = _class_numbers(tally, names)
    rivals = {}
    for rival in RIVALS.get(meaning, ()):
        moved = _moved(numbers, meaning, rival)
        differs = (moved != np.arange(len(moved)))[is_predicted].any()
        may_be_meant = is_open and _may_be(rival, meaning, numbers, is_predicted)
        if differs and (is_poor or may_be_meant):
            rivals[rival] = moved
    never_meet = not (is_true & is_predicted).any()
    if not rivals and not never_meet:
        return

    sample = first_images(tally, 500) if is_open else first_images(tally)
    usual = Trial(sample).found()
    found = {rival: Trial(sample, classes=moved).found() for rival, moved in rivals.items()}
    best = max(found, key=found.__getitem__, default="")
    if best and found[best] >= (usual + 1 if is_open else 3 * usual + MARGIN):
        raise InputError(
            f'The predicted classes were read as "{meaning}", but fit better as "{best}".',
            f"In the first {counted(len(sample), 'image')}, they then find {found[best]:,} objects"
            f" instead of {usual:,}.",
            f"To read them so, use {option_flag('prediction_ids', best)}.",
            f"To score them as they were read, use {option_flag('prediction_ids', meaning)}.",
        )
    if never_meet and Trial(sample, class_agnostic=True).found() >= MARGIN:
        titles = np.array(list(tally.classes.values()), object)
        raise InputError(
            "The predictions lie on the true objects, but the two sides share no class.",
            f"The truth has {listed(titles[is_true], 4)};"
            f" the predictions have {listed(titles[is_predicted], 4)}.",
            "Name or number them alike, or leave classes aside with"
            f" {option_flag('class_agnostic')}.",
            f"To score them as they were read, use {option_flag('prediction_ids', meaning)}.",
        )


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
    if not any("/" in str(key) for key in tally.ids[:1]):
        return
    training = [key for key in tally.ids if TRAINING_FOLDER.search(str(key))]
    images = tally.tables["images"]
    predicted = [tally.ids[sample] for sample in images["sample"][images["predictions"] > 0]]
    are_held_out = all(HELD_OUT_FOLDER.search(str(key)) for key in predicted)
    if training and predicted and are_held_out and set(training).isdisjoint(predicted):
        raise InputError(
            f"The truth has {counted(len(training), 'training image')}, such as"
            f" {quote_for_message(training[0])}, and none of them has a prediction.",
            "Give the subfolder of the split that was predicted, with"
            f" {quote_for_message(predicted[0])}.",
        )


def refuse_misread_images(tally: Tally) -> None:
    """Older Ultralytics results give a stem such as 7 as the id, which may be another image's."""
    if assumed(tally, "pair_by") != "id" or not finds_few(tally):
        return
    ids_by_stem: dict[Id | None, Id | None] = {}
    for text in filter(len, unshared(tally.tables[SOURCES]["names"])[0]):
        for entry in json.loads(text.tobytes()):
            if isinstance(entry.get("file_name"), str):
                stem = str(image_stem(entry["file_name"]))
                ids_by_stem[as_id(stem.lstrip("0") or "0")] = as_id(entry["id"])
    moved = moves((ids_by_stem.get(key) for key in tally.ids), tally.ids)  # type: ignore[misc]
    if ((moved < 0) | (moved == np.arange(len(tally)))).all():
        return
    usual = Trial(tally, class_agnostic=True).found()
    found = Trial(tally, images=moved, class_agnostic=True).found()
    if found >= 2 * usual + 3:
        raise InputError(
            'Each predicted "image_id" was read as an id, but fits better as a file\'s stem.',
            f"They then find {found:,} objects instead of {usual:,}.",
            *BOTH_WAYS,
        )
