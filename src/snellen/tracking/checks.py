"""What is refused, and what is warned of, in the two sides of a sequence."""

import os
from collections.abc import Iterator

import numpy as np

from snellen.core.arrays import Flags
from snellen.core.errors import InputError, NotApplicable, counted, listed
from snellen.core.options import keyword_and_flag, option_flag
from snellen.formats.tracks.files import SequenceInfo
from snellen.formats.tracks.rows import TrackRows
from snellen.tracking.protocols import TrackingProtocol
from snellen.tracking.screening import roles_of

MOT_CLASSES = range(1, 14)
MOST_ADVISED_CLASSES = 12
Remark = tuple[str, str]  # its kind, and its text


def check_sequence(
    truth: TrackRows, predictions: TrackRows, info: SequenceInfo | None, protocol: TrackingProtocol
) -> None:
    """Refuse rows that would give a wrong number."""
    if len(predictions) and predictions.ids.max() < 0:
        raise InputError(
            f"Every id in {predictions.source} is negative, such as {predictions.ids[0]}, so these"
            " are detections and not tracks.",
            "Give the tracker's output, in which the second column is each box's track.",
        )
    counts_from_zero = info is None and len(truth) > 0 and truth.frames.min() == 0
    if counts_from_zero and predictions.came_as_frames and not truth.came_as_frames:
        raise InputError(
            f"{truth.place(int(truth.frames.argmin()))}: this is frame 0, but the predictions are"
            " a list of frames, which counts from 1.",
            "Add 1 to each frame of the ground truth.",
        )
    came_as_frames = truth.came_as_frames and predictions.came_as_frames
    first_frame = 0 if protocol.is_kitti or counts_from_zero or came_as_frames else 1
    for side in (truth, predictions):
        _check_frames(side, first_frame, info)
    check_rows(truth, True, protocol)
    check_rows(predictions, False, protocol)


def check_rows(side: TrackRows, is_truth: bool, protocol: TrackingProtocol) -> None:
    """The checks that need only one side, or a part of it."""
    if not len(side):
        return
    if is_truth and protocol.scored == "pedestrians":
        _require_mot_classes(side, protocol.name)
    if protocol.labels and not protocol.is_kitti:
        _require_classes(side, protocol)
    if is_truth and side.ids.min() < 0:
        for label in protocol.labels or [None]:
            _refuse_negative_ids(side, roles_of(side, label, protocol).is_scored)


def notes_on(
    truth: TrackRows, predictions: TrackRows, info: SequenceInfo | None, protocol: TrackingProtocol
) -> Iterator[Remark]:
    """What is scored, but may not be meant."""
    if not len(truth):
        yield "no truth", f"There are no boxes in {truth.source}, so every prediction is false."
    elif truth.marks is not None and not truth.marks.any():
        yield (
            "unmarked",
            (
                f'Every box in {truth.source} has 0 in column 7, which means "ignore", so none is'
                " scored."
            ),
        )
    if not len(predictions):
        yield "empty", f"There are no boxes in {predictions.source}, so every true box is missed."
    if _is_named_as_truth(predictions) and not _is_named_as_truth(truth):
        yield (
            "swapped",
            (
                f"{predictions.source} is scored as the predictions, but is named like ground"
                " truth. The ground truth must be the first argument."
            ),
        )
    is_untracked = predictions.ids < 0
    if is_untracked.any():
        boxes = _some_boxes(is_untracked, predictions)
        yield (
            "untracked",
            f"A negative id does not belong to a track, so these are dropped: {boxes}.",
        )
    for side in (truth, predictions):
        is_flat = (side.corners[2] <= side.corners[0]) | (side.corners[3] <= side.corners[1])
        if is_flat.any():
            boxes = _some_boxes(is_flat, side)
            yield "flat", f"A box with a width or height of 0 or less cannot match: {boxes}."
    if len(truth) and not truth.came_as_frames and not (info and info.length):
        last = truth.frames.max()
        if predictions.frames.max(initial=0) > last:
            boxes = _some_boxes(predictions.frames > last, predictions)
            yield (
                "late",
                f"The ground truth ends at frame {last}, so these are false positives: {boxes}.",
            )
    if protocol.scored == "marked" and not protocol.labels:
        yield from _notes_on_classes(truth)


def skipped_classes(
    truth: TrackRows, predictions: TrackRows, protocol: TrackingProtocol
) -> Iterator[Remark]:
    """Count the rows that belong to none of the labels. KITTI's truth always has some."""
    if not protocol.labels:
        return
    sides = (
        {"predicted": predictions}
        if protocol.is_kitti
        else {"true": truth, "predicted": predictions}
    )
    for kind, side in sides.items():
        is_other = ~side.of_classes(*protocol.labels)
        if is_other.any():
            yield kind, f"Skipped the other classes: {_some_boxes(is_other, side)}."


def _is_named_as_truth(side: TrackRows) -> bool:
    return os.path.basename(side.source).startswith(("gt.", "gt_"))


def _some_boxes(is_meant: Flags, side: TrackRows) -> str:
    count = int(np.count_nonzero(is_meant))
    place = side.place(int(np.argmax(is_meant)))
    return f"{counted(count, 'box')}, {'from' if count > 1 else 'at'} {place}"


def _check_frames(side: TrackRows, first: int, info: SequenceInfo | None) -> None:
    if side.frames.min(initial=first) < first:
        row = int(np.argmin(side.frames))
        raise InputError(
            f"{side.place(row)}: there is no frame {side.frames[row]}, as this sequence counts"
            f" its frames from {first}.",
            f"If these count from {side.frames[row]}, add {first - side.frames[row]} to each.",
        )
    if info and info.length and side.frames.max(initial=0) > info.length:
        row = int(np.argmax(side.frames))
        raise InputError(
            f"{side.place(row)}: frame {side.frames[row]} is past the end. {info.path} gives"
            f" seqLength {info.length}.",
            "Check that these are the boxes of the same sequence.",
        )


def _refuse_negative_ids(truth: TrackRows, is_scored: Flags) -> None:
    rows = np.flatnonzero(is_scored & (truth.ids < 0))
    if len(rows):
        raise InputError(
            f"{truth.place(int(rows[0]))}: the id is {truth.ids[rows[0]]}, and a true box needs the"
            " id of its track.",
            "Give it an id of 0 or more. To leave it out, write 0 in its column 7.",
        )


def _require_mot_classes(truth: TrackRows, protocol: str) -> None:
    advice = f"For other data, such as MOT15, use {option_flag('protocol', 'motchallenge')}."
    if truth.classes is None or truth.class_codes is not None:
        cause = f"There are no class numbers in {truth.source}, and {protocol} needs them."
        raise NotApplicable(cause, advice)
    classes = truth.classes
    is_known = (classes >= MOT_CLASSES[0]) & (classes <= MOT_CLASSES[-1])
    is_known &= classes == np.rint(classes)
    if not is_known.all():
        row = int(np.argmin(is_known))
        raise NotApplicable(
            f"{truth.place(row)}: the class is {classes[row]:g}, and those of {protocol} run from"
            f" {MOT_CLASSES[0]} to {MOT_CLASSES[-1]}.",
            advice,
        )


def _require_classes(side: TrackRows, protocol: TrackingProtocol) -> None:
    """Labels that cannot occur on one side would score as if all were missed or false."""
    option = keyword_and_flag("labels")
    if side.classes is None or (side.classes == -1).all():
        raise InputError(
            f"There are no classes in {side.source}, and {option} needs them on both sides.",
            f"Put each box's class in column 8, or leave {option} out to score all as one.",
        )
    is_whole = side.classes == np.rint(side.classes)
    if not is_whole.all():
        row = int(np.argmin(is_whole))
        cause = f"{side.place(row)}: the class {side.classes[row]:g} is not a whole number."
        raise InputError(cause, f"{option} reads each box's class from column 8.")
    names = [label for label in protocol.labels or () if isinstance(label, str)]
    if names and side.class_codes is None:
        cause = f"{option} has {listed(names)}, but the classes in {side.source} are numbers."
        raise InputError(cause, "Give the numbers.")


def _notes_on_classes(truth: TrackRows) -> Iterator[Remark]:
    if truth.classes is None:
        return
    classes = truth.classes if truth.marks is None else truth.classes[truth.marks != 0]
    if not len(classes) or classes.min() == classes.max():
        return
    if (classes != np.rint(classes)).any():  # MOT15 has a coordinate in that column
        return
    names = list(truth.class_codes or (f"{value:.0f}" for value in np.unique(classes)))
    if len(names) > MOST_ADVISED_CLASSES:
        advice = f"list them in {keyword_and_flag('labels')}"
    else:
        advice = f"use {option_flag('labels', ','.join(names))}"
    yield (
        "classes",
        f"There are {len(names):,} classes in {truth.source}, which are scored as one. To score"
        f" them apart, {advice}.",
    )
