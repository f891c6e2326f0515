"""Refuse maps whose values are not the ids of objects.

Measuring records evidence for each map, and the whole set decides. An option that settles a doubt
keeps its evidence out of the tally.
"""

from collections.abc import Iterator
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from snellen.core.arrays import Flags, Rows
from snellen.core.errors import InputError, counted
from snellen.core.options import flag, option_flag
from snellen.core.tally import SOURCES, Tally
from snellen.formats.label_maps.meanings import label_name
from snellen.formats.label_maps.stored import LabelMap, Storage
from snellen.instances.measuring import (
    MAPS,
    OVERLAPS,
    PREDICTED_OBJECTS,
    TRUE_OBJECTS,
    ImageOverlaps,
    SideObjects,
    piece_areas,
)

MOST_CLASSES = 8  # in a map whose ids may be classes
FEWEST_SHADES = 8  # in a map whose ids may be scores, or the shades along a mask's edge
MOST_SPECK_AREA = 4  # pixels
SIDES = ("truth", "prediction")


class MapEvidence(NamedTuple):
    """What one side of one image shows of how it was stored. Saved runs hold these in order."""

    storage: int
    highest_score: int  # of the integers that the threshold cut
    ids: int  # how many there are, before any is split
    pieces: int  # the connected pieces of those; 0 where they are not in doubt
    has_shades: int  # 1 if the ids are scattered in specks, as scores are
    background_id: int  # an id that lies where the other side has its background, or 0
    may_be_void: int  # 1 if the truth has 255 far above its other ids


class Doubts(NamedTuple):
    """What the user's options leave open."""

    pieces: bool  # whether an id in pieces is one object
    shades: bool
    void: bool  # whether 255 is an id
    true_background: bool
    predicted_background: bool


def evidence_of(truth: LabelMap, predicted: LabelMap, image: ImageOverlaps, doubts: Doubts) -> Rows:
    """One image's row of the table ``MAPS``."""
    true_evidence = _map_evidence(truth, image.truth, doubts)
    predicted_evidence = _map_evidence(predicted, image.predicted, doubts)
    pairs = image.pairs
    if doubts.void and _may_be_void(image.truth.ids):
        true_evidence = true_evidence._replace(may_be_void=1)
    if doubts.true_background and not image.truth.background:
        found = _background_id(pairs.truth, pairs.predicted, pairs.pixels)
        true_evidence = true_evidence._replace(background_id=found)
    if doubts.predicted_background and not image.predicted.background:
        found = _background_id(pairs.predicted, pairs.truth, pairs.pixels)
        predicted_evidence = predicted_evidence._replace(background_id=found)
    return np.array([true_evidence, predicted_evidence], np.int64)


def _map_evidence(side: LabelMap, objects: SideObjects, doubts: Doubts) -> MapEvidence:
    """Pieces are counted only where few or bright ids leave a doubt."""
    count = len(objects.ids)
    pieces, has_shades = 0, False
    may_be_classes = doubts.pieces and 0 < count <= MOST_CLASSES
    may_be_shades = doubts.shades and count >= FEWEST_SHADES and _are_bright(objects.ids)
    if may_be_classes or may_be_shades:
        areas = piece_areas(side)
        specks = int(np.count_nonzero(areas <= MOST_SPECK_AREA))
        has_shades = may_be_shades and len(areas) >= 2 * count and 2 * specks > len(areas)
        pieces = len(areas) if may_be_classes else 0
    return MapEvidence(side.storage, side.highest, count, pieces, int(has_shades), 0, 0)


def _are_bright(ids: Rows) -> bool:
    """Whether the highest id is in the upper half of 8 or 16 bits."""
    return bool(128 <= ids[-1] <= 255 or 32768 <= ids[-1] <= 65535)


def _may_be_void(ids: Rows) -> bool:
    return len(ids) > 1 and ids[-1] == 255 and ids[0] < 32 and ids[-2] < 128


def _background_id(ids: Rows, other_ids: Rows, pixels: Rows) -> int:
    """The id that all but equals the other side's background, if there is one."""
    on_background = np.where(other_ids == 0, pixels, 0)
    best = int(on_background.argmax())
    shared = on_background[best]
    is_that_id = ids == ids[best]
    union = on_background.sum() + pixels[is_that_id].sum() - shared
    return int(ids[best]) if 2 * shared > union and not is_that_id.all() else 0


class _SideEvidence:
    """One side's evidence over the whole set, by the fields of ``MapEvidence``."""

    def __init__(self, tally: Tally, side: str) -> None:
        self.side, self._tally = side, tally
        columns = tally.tables[MAPS]["evidence"][:, SIDES.index(side)].T
        self.columns: dict[str, Rows] = dict(zip(MapEvidence._fields, columns, strict=True))

    def first_name(self, is_chosen: Flags) -> str:
        """The file of the first of some images, or its sample if it was an array."""
        sample = int(is_chosen.argmax())
        sources = self._tally.tables[SOURCES]
        path = sources[self.side][sources["sample"] == sample][0]
        return str(path or f"The {self.side} of sample {self._tally.ids[sample]}")


def without_faint_scores(tally: Tally) -> Tally:
    """Among integer scores that a threshold cuts, a map of 0 and 1 is not a mask, but faint."""
    for side, objects in zip(SIDES, (TRUE_OBJECTS, PREDICTED_OBJECTS), strict=True):
        storage = _SideEvidence(tally, side).columns["storage"]
        is_faint = storage == Storage.NUMBERS
        if is_faint.any() and (storage == Storage.CUT).any():
            tables = dict(tally.tables)
            for name in (objects, OVERLAPS):
                is_kept = ~is_faint[tables[name]["sample"]]
                tables[name] = {key: column[is_kept] for key, column in tables[name].items()}
            tally = replace(tally, tables=tables)
    return tally


def review_maps(tally: Tally) -> Iterator[str]:
    """Raise the refusals that need the whole set, and give the warnings."""
    truth, predictions = _SideEvidence(tally, "truth"), _SideEvidence(tally, "prediction")
    _refuse_emptied_predictions(predictions, tally)
    _refuse_void(truth, tally)
    for evidence in (truth, predictions):
        _refuse_shades(evidence)
        _refuse_background_id(evidence)
    for evidence in (truth, predictions):
        _refuse_binary_masks(evidence)
    for evidence in (truth, predictions):
        yield _classes_warning(evidence)


def _refuse_emptied_predictions(evidence: _SideEvidence, tally: Tally) -> None:
    is_cut = evidence.columns["storage"] == Storage.CUT
    if is_cut.any() and not len(tally.tables[PREDICTED_OBJECTS]["id"]):
        raise InputError(
            f"The threshold leaves no foreground: {evidence.first_name(is_cut)} and the other"
            f" predictions have no value above {evidence.columns['highest_score'].max():,}.",
            "If they hold ids, leave out --threshold (threshold= in Python).",
            "If they hold scores, give a lower one.",
        )


def _refuse_void(evidence: _SideEvidence, tally: Tally) -> None:
    """As in VOC's maps of objects, where 255 marks their borders."""
    may_be_void = evidence.columns["may_be_void"] == 1
    if not may_be_void.any():
        return
    ids = np.unique(tally.tables[TRUE_OBJECTS]["id"])
    if _may_be_void(ids):
        raise InputError(
            f"{evidence.first_name(may_be_void)} has the value 255, far above the ground truth's"
            " other ids, so it may mark pixels that are not annotated.",
            f"If it does, use {option_flag('ignore', 255)}.",
            f"If it is an object, use {option_flag('ignore', 'none')}.",
        )


def _refuse_shades(evidence: _SideEvidence) -> None:
    has_shades = evidence.columns["has_shades"] == 1
    if 2 * has_shades.sum() <= np.count_nonzero(evidence.columns["ids"] >= FEWEST_SHADES):
        return
    option = "truth_threshold" if evidence.side == "truth" else "threshold"
    raise InputError(
        f"{evidence.first_name(has_shades)} has its values scattered in tiny pieces, so they seem"
        " to be scores or shades, not ids.",
        f"To apply a threshold and find the objects, use {flag(option)} 0.5 --components"
        f" ({option}=0.5, components=True in Python).",
        "If they are ids that were resized, resize the originals by nearest neighbour.",
        f"If each value is an object, use {option_flag('components', False)}.",
    )


def _refuse_background_id(evidence: _SideEvidence) -> None:
    found = evidence.columns["background_id"]
    ids, counts = np.unique(found[found != 0], return_counts=True)
    if not len(ids) or 2 * counts.max() <= np.count_nonzero(evidence.columns["ids"] > 1):
        return
    value = int(ids[counts.argmax()])
    cause = f"{evidence.first_name(found == value)} has no 0, which is the background, and"
    if (evidence.columns["storage"] == Storage.COLOURS).any():
        raise InputError(
            f"{cause} the colour {label_name(value, True)} lies where the other side has its"
            " background.",
            "Save it with a black background.",
        )
    option = f"{evidence.side}_remap"
    raise InputError(
        f"{cause} the id {value} lies where the other side has its background.",
        f"If {value} is the background, use {option_flag(option, f'{value}=0')}.",
        f"If it is an object, use {option_flag(option, f'{value}={value}')}.",
    )


def _refuse_binary_masks(evidence: _SideEvidence) -> None:
    """No image of a side has two ids, and in some the only id is in pieces."""
    pieces = evidence.columns["pieces"]
    if evidence.columns["ids"].max() > 1 or pieces.max() <= 1:
        return
    raise InputError(
        f"{evidence.first_name(pieces == pieces.max())} has only one id, in"
        f" {counted(int(pieces.max()), 'piece')}, so it seems to be a binary mask.",
        f"To make each piece an object, use {option_flag('components')}.",
        f"If the pieces are one object, use {option_flag('components', False)}.",
    )


def _classes_warning(evidence: _SideEvidence) -> str:
    """For a side where most images have a few ids, each in many pieces."""
    ids, pieces = evidence.columns["ids"], evidence.columns["pieces"]
    is_scattered = (pieces >= 4 * ids) & (ids > 0)
    if 2 * is_scattered.sum() <= np.count_nonzero(ids):
        return ""
    first = int(is_scattered.argmax())
    return (
        f"{evidence.first_name(is_scattered)} has {counted(int(ids[first]), 'id')} in"
        f" {pieces[first]:,} pieces, and each id was scored as one object. If the values are"
        f" classes, use {option_flag('components')}."
    )
