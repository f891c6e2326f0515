"""What the points and texts of regions mean, and the refusals where that is in doubt."""

import re
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from snellen.core import options
from snellen.core.arrays import Array, offsets_of
from snellen.core.errors import InputError, counted, quote_for_message
from snellen.core.ids import Id
from snellen.core.options import input_option, option_flag
from snellen.core.tally import Tally
from snellen.formats.objects.icdar import IGNORED, Regions, unquoted
from snellen.formats.pairing.image_names import Origin, SampleNames
from snellen.formats.pairing.pairer import Pairing, PairingPolicy, pair_samples
from snellen.formats.pairing.subsets import PairingOptions, Selection
from snellen.formats.text_files import is_number
from snellen.geometry.polygons import Polygons
from snellen.geometry.polygons_kernel import extents
from snellen.text.matching import meeting_boxes

# The MLT data sets have a column for the script before each text.
SCRIPT = re.compile(
    r"(Arabic|Bangla|Chinese|Hindi|Japanese|Korean|Latin|Mixed|Symbols|None|null),", re.IGNORECASE
)
CONFIDENCE = {"first": re.compile(r"^[01]\.\d+,."), "last": re.compile(r".,[01]\.\d+$")}
TRIAL_IMAGES = 100
POLICY = PairingPolicy(missing="empty", spare="refuse", drops_zeros=True)


@dataclass(eq=False, repr=False, kw_only=True)
class RegionReading(PairingOptions):
    """Where an option is None, the user has said nothing, and a likely slip is looked for."""

    point_order: str | None = input_option(
        None,
        options.one_of("xy", "yx"),
        "the order of the coordinates in each predicted point (default: xy). Total-Text's own"
        " script takes yx",
        "xy|yx",
        saved=True,
    )


@dataclass(eq=False, repr=False, kw_only=True)
class SpottingReading(RegionReading):
    """The same where texts are scored."""

    confidence: str | None = input_option(
        None,
        options.one_of("first", "last", "none"),
        "whether each predicted line has a confidence before its text (first), after it (last), or"
        " not at all. The confidence is not scored",
        "first|last|none",
        saved=True,
    )


def true_regions(truth: Regions, hash_is_ignored: bool) -> Regions:
    """The truth without MLT's scripts, and with one mark for the regions to ignore."""
    texts, inferred = truth.texts, truth.inferred
    if truth.origin != "ids" and texts and all(map(SCRIPT.match, texts)):
        texts = [text.partition(",")[2].strip() for text in texts]
        inferred += (
            "Skipped the name of the script, such as Latin, that MLT writes before each true text.",
        )
    for row, text in enumerate(texts):
        if text.endswith(f",{IGNORED}"):
            raise InputError(
                f"{truth.place(row)}: the text is {quote_for_message(text)}, but only {IGNORED}"
                " alone marks a region to ignore.",
                "Remove the column between the points and the text.",
            )
    if hash_is_ignored:
        texts = [IGNORED if text == "#" else text for text in texts]
    return truth._replace(texts=texts, inferred=inferred)


def predicted_regions(predicted: Regions, reading: RegionReading) -> Regions:
    """The predictions as x, y, and with bare texts."""
    if reading.point_order == "yx":
        points, offsets = predicted.polygons
        predicted = predicted._replace(polygons=Polygons(points[:, ::-1].copy(), offsets))
    if isinstance(reading, SpottingReading) and reading.confidence in ("first", "last"):
        texts = []
        for row, text in enumerate(predicted.texts):
            if reading.confidence == "first":
                number, _, word = text.partition(",")
            else:
                word, _, number = text.rpartition(",")
            if not is_number(number):
                cause = (
                    f"{quote_for_message(text)} has no confidence as its {reading.confidence}"
                    " field."
                )
                raise InputError(f"{predicted.place(row)}: {cause}")
            texts.append(unquoted(word.strip()))
        predicted = predicted._replace(texts=texts)
    return predicted


def pair_images(
    truth: Regions, predicted: Regions, ids: list[Id] | None, selection: Selection
) -> tuple[Sequence[Id], Pairing]:
    """The id of each true image, and how the predicted images pair with them."""
    if truth.images is not None and ids is not None:
        raise InputError("ids= does not apply here: the input already has ids.")
    if truth.images == []:
        raise InputError(f"{truth.name} has no .txt files or images.", "Check the path.")
    if truth.images is None and predicted.images is None:
        return _pair_by_position(truth, predicted, ids, selection)
    if truth.images is None or predicted.images is None:
        cause = "Only one side names its images."
        raise InputError(cause, "Give the other as a dictionary by image.")
    true_names = SampleNames(truth.name, truth.images, _origin_of(truth, predicted))
    predicted_names = SampleNames(predicted.name, predicted.images, _origin_of(predicted, truth))
    return truth.images, pair_samples(true_names, predicted_names, POLICY, selection)


def _origin_of(side: Regions, other: Regions) -> Origin:
    """Against files, a dictionary's keys are paths."""
    return "written" if side.origin == "ids" and other.origin != "ids" else side.origin


def _pair_by_position(
    truth: Regions, predicted: Regions, ids: list[Id] | None, selection: Selection
) -> tuple[Sequence[Id], Pairing]:
    keys = range(len(truth.counts)) if ids is None else ids
    if not len(keys) == len(truth.counts) == len(predicted.counts):
        true_count = counted(len(truth.counts), "true image")
        id_count = "" if ids is None else f", with {len(ids):,} ids"
        raise InputError(
            f"There are {true_count} and {len(predicted.counts):,} predicted{id_count}."
        )
    owners = scored = np.arange(len(keys), dtype=np.int64)
    names = SampleNames(truth.name, keys)
    if selection.subset is not None:
        selection.require_ids(ids is not None)
        scored = np.flatnonzero(selection.mask_of(names))
    line = selection.summary_line(names, len(scored))
    return keys, Pairing(scored, scored, owners, [], (line,) if line else ())


def refuse_confidences(texts: Array) -> None:
    """A confidence would be scored as part of its word."""
    some = texts[:: len(texts) // 200 + 1]
    for place, pattern in CONFIDENCE.items():
        if 2 * len(list(filter(pattern.search, some))) > len(some):
            raise InputError(
                "Most predicted texts seem to hold a confidence, which would be scored as text.",
                f"To leave it out, use {option_flag('confidence', place)}.",
                f"If it is part of the text, say so with {option_flag('confidence', 'none')}.",
            )


def refuse_swapped_points(tally: Tally) -> None:
    """Predictions that find little are tried with x and y swapped, by the boxes around them."""
    found = tally.tables["predictions"]["found"]
    if 2 * np.count_nonzero(found) >= len(found):
        return
    has_predictions = np.bincount(tally.tables["predictions"]["sample"], minlength=len(tally)) > 0
    ranks = np.where(has_predictions, tally.ranks(), len(tally))
    sample = tally.select(np.argsort(ranks)[:TRIAL_IMAGES])
    true_boxes, boxes = _boxes(sample, "truth"), _boxes(sample, "predictions")
    true_images = sample.tables["truth"]["sample"]
    images = sample.tables["predictions"]["sample"]

    def words_found(predicted: Array, least_iou: float) -> int:
        words, _ = meeting_boxes(true_boxes, true_images, predicted, images, len(sample), least_iou)
        return len(set(words.tolist()))

    swapped = np.ascontiguousarray(boxes[:, [1, 0, 3, 2]])
    usual = words_found(boxes, 0.5)
    finds_far_more = words_found(swapped, 0.5) >= max(3 * usual + 4, len(true_boxes) / 5)
    all_fit_closely = usual == 0 and words_found(swapped, 0.9) >= len(boxes)
    if finds_far_more or all_fit_closely:
        raise InputError(
            "The predicted points were read as x,y, but fit the ground truth far better as y,x.",
            "To read them that way, as Total-Text's script does, use"
            f" {option_flag('point_order', 'yx')}.",
            f"If they really are x,y, say so with {option_flag('point_order', 'xy')}.",
        )


def _boxes(tally: Tally, side: str) -> Array:
    """Of a tally whose rows are in order of image."""
    points = tally.tables[f"{side} points"]["point"]
    boxes: Array = extents(points, offsets_of(tally.tables[side]["points"]))[1]
    return boxes
