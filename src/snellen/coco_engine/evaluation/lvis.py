"""LVIS's rules on a COCO data set: category lists, the cap per image and frequency groups."""

from dataclasses import replace

import numpy as np

from snellen.coco_engine.datasets.dataset import IndexedDataset
from snellen.coco_engine.image_records.evaluate_image_kernel import EXCUSED
from snellen.coco_engine.settings import CocoId, Entry, EvaluationSettings
from snellen.core.arrays import Codes, Floats
from snellen.core.errors import InputError, quote_for_message
from snellen.core.ids import positions_of
from snellen.core.parallel.threads import Workers
from snellen.matching.instances import Objects, Predictions
from snellen.matching.screening import Coverage, ScreeningRules, screen
from snellen.matching.shapes import BoxShapes

FREQUENCIES = ("r", "c", "f")  # rare, common and frequent
OTHER_CATEGORIES: CocoId = object()  # stands for those that are not evaluated
ABSENT, NOT_EXHAUSTIVE = "neg_category_ids", "not_exhaustive_category_ids"


def frequency_groups(truth: IndexedDataset, categories: list[CocoId]) -> dict[str, list[int]]:
    """The positions in ``categories`` of the rare, the common and the frequent ones."""
    groups: dict[str, list[int]] = {frequency: [] for frequency in FREQUENCIES}
    for position, category in enumerate(categories):
        frequency = truth.cats[category].get("frequency")
        if frequency not in FREQUENCIES:
            raise InputError(
                f'Category {category} has the "frequency" {quote_for_message(frequency)}.',
                'LVIS\'s rules need "r", "c" or "f" for each category.',
            )
        groups[frequency].append(position)
    return groups


def screen_instances(
    objects: Objects,
    predictions: Predictions,
    truth: IndexedDataset,
    settings: EvaluationSettings,
    rules: ScreeningRules,
) -> tuple[Objects, Predictions]:
    """What takes part in matching.

    A prediction whose category is not evaluated has the label -1. It is dropped, but it first takes
    up a place under its image's cap.
    """
    other_label = len(settings.catIds)
    labels = np.where(predictions.label < 0, np.int32(other_label), predictions.label)
    objects, predictions = screen(
        objects,
        replace(predictions, label=labels),
        rules,
        len(settings.imgIds),
        positions_of([*settings.catIds, OTHER_CATEGORIES]),
        _coverage(truth, settings.imgIds, rules),
        Workers(),
    )
    if predictions.label.max(initial=0) == other_label:
        predictions = predictions.where(predictions.label != other_label)
    return objects, replace(predictions, ranks=None)


def screen_annotations(
    objects: list[Entry],
    detections: list[Entry],
    truth: IndexedDataset,
    settings: EvaluationSettings,
    rules: ScreeningRules,
) -> tuple[list[Entry], list[Entry]]:
    """The same for dictionaries. An excused detection is a copy, which has the key ``EXCUSED``."""
    no_flags = np.zeros(len(objects), bool)
    true_columns = Objects(
        image=_positions(objects, "image_id", settings.imgIds),
        label=_positions(objects, "category_id", settings.catIds),
        shapes=BoxShapes(np.zeros((len(objects), 4)), "exact"),  # screening reads no shape
        areas=_numbers(objects, "area"),
        ids=np.arange(len(objects), dtype=np.float64),
        crowd=no_flags,
        ignored=no_flags,
    )
    columns = Predictions(
        image=_positions(detections, "image_id", settings.imgIds),
        label=_positions(detections, "category_id", settings.catIds),
        shapes=BoxShapes(np.zeros((len(detections), 4)), "exact"),
        areas=_numbers(detections, "area"),
        ids=np.arange(len(detections), dtype=np.float64),
        scores=np.nan_to_num(_numbers(detections, "score"), nan=-np.inf),
    )
    true_columns = true_columns.where((true_columns.image >= 0) & (true_columns.label >= 0))
    columns = columns.where(columns.image >= 0)
    true_columns, columns = screen_instances(true_columns, columns, truth, settings, rules)

    assert true_columns.ids is not None and columns.ids is not None
    kept = [detections[int(row)] for row in columns.ids]
    if columns.excused is not None:
        for row in np.flatnonzero(columns.excused):
            kept[row] = kept[row] | {EXCUSED: True}
    return [objects[int(row)] for row in true_columns.ids], kept


def _coverage(truth: IndexedDataset, images: list[CocoId], rules: ScreeningRules) -> list[Coverage]:
    """An image may leave out an empty list, but a truth with none at all is not LVIS's."""
    needs = {ABSENT: rules.only_checked_classes, NOT_EXHAUSTIVE: rules.excuse_partial_classes}
    for key, is_needed in needs.items():
        if is_needed and not any(key in image for image in truth.imgs.values()):
            raise InputError(
                f'LVIS\'s rules need "{key}" for the images, but no image of the ground truth has'
                " it.",
                "Score this ground truth by COCO's rules.",
            )
    entries = [truth.imgs.get(image, {}) for image in images]
    return [Coverage(entry.get(ABSENT, ()), entry.get(NOT_EXHAUSTIVE, ())) for entry in entries]


def _positions(annotations: list[Entry], key: str, ids: list[CocoId]) -> Codes:
    positions = positions_of(ids)
    return np.array([positions.get(annotation[key], -1) for annotation in annotations], np.int32)


def _numbers(annotations: list[Entry], key: str) -> Floats:
    return np.array([annotation[key] for annotation in annotations], np.float64)
