"""YOLO folders: a line for each box, polygon or pose, in fractions, with any score last."""

import numpy as np

from snellen.core.arrays import Codes, Flags, Floats, Rows, offsets_of, spread
from snellen.core.errors import InputError, counted, listed
from snellen.core.options import option_flag
from snellen.formats.objects.annotations import Keys, RawAnnotations
from snellen.formats.objects.lines.text_lines import LabelLines
from snellen.formats.objects.request import ReadRequest
from snellen.formats.objects.ultralytics import poses
from snellen.geometry.masks.outlines import Outlines

MOST_FRACTION = 2  # labels of unclipped objects reach past their image


def is_yolo(request: ReadRequest) -> bool:
    """Whether most lines are an index and fractions. If they may be plain text too, refuse."""
    sample = request.lines.sample
    if not sample:
        return True
    in_fractions = [row for row in sample if _is_in_fractions(row, request.is_prediction)]
    if 2 * len(in_fractions) <= len(sample):
        return False
    as_yolo, as_text = request.format_flag("yolo"), request.format_flag("text")
    if request.is_prediction and (request.box_format_is_stated or _has_score_second(in_fractions)):
        raise InputError(
            f"{request.source} has indexes and fractions, but it is not clear which column is the"
            " score.",
            f'For "index cx cy w h score", use {as_yolo}.',
            f'For "index score box", use {as_text} with {option_flag("normalized")}, and state the'
            " box format.",
        )
    if request.box_format_is_stated:
        raise InputError(
            f"{request.source} has indexes and fractions, but it is not clear what they mean.",
            f'For "index cx cy w h", use {as_yolo}.',
            f"For the box format given, use {as_text}.",
        )
    return True


def _is_in_fractions(fields: list[str], has_score: bool) -> bool:
    try:
        numbers = list(map(float, fields))
    except ValueError:
        return False
    if len(numbers) < 5 or "_" in "".join(fields):
        return False
    coordinates = numbers[1:-1] if has_score else numbers[1:]
    return all(abs(number) <= MOST_FRACTION for number in coordinates)


def _has_score_second(rows: list[list[str]]) -> bool:
    """YOLO's boxes lie in their image. With the score second, they would seem not to."""
    numbers = np.array([row[1:] for row in rows if len(row) == 6], np.float64).reshape(-1, 5)
    outside_as_yolo = _count_outside(numbers[:, :4])
    return outside_as_yolo > min(_count_outside(numbers[:, 1:]), len(numbers) / 5)


def _count_outside(boxes: Floats) -> int:
    return int((abs(boxes[:, :2] - 0.5) + boxes[:, 2:] / 2 > 0.52).any(axis=1).sum())


def read_yolo(request: ReadRequest) -> RawAnnotations:
    """A line of four coordinates is a box; one of six or more is a polygon or a pose."""
    lines = request.lines
    numbers, counts = lines.all_numbers()
    starts = offsets_of(counts)[:-1]
    coordinate_counts = counts - 2 if request.is_prediction else counts - 1
    score_places = starts + counts - 1 if request.is_prediction else starts[:0]
    keypoint_shape = poses.keypoint_shape_of(request, numbers, counts)
    if keypoint_shape is not None:
        poses.check_poses(request, coordinate_counts, keypoint_shape)
    if len(counts) and (counts == counts[0]).all():
        _refuse_tracks(lines, numbers[score_places])
    if keypoint_shape is None:
        _check_counts(lines, coordinate_counts, request.is_prediction)
    _check_numbers(request, numbers, starts, score_places)

    classes = Keys.of(numbers[starts].astype(np.int64))
    annotations = RawAnnotations(
        lines.source,
        request.noun,
        lines.files(),
        classes,
        by_stem=True,
        files=lines.stems,
        class_kind="index",
        class_names=request.names_for(classes.values),
        box_format="cxcywh",
        format_is_fixed=True,
        fractions=True,
        scores=numbers[score_places] if request.is_prediction else None,
        keypoint_shape=keypoint_shape,
        locate=lines.place,
    )
    if request.find_repeats and len(counts):
        annotations.repeats = _repeats(numbers, counts, annotations.images.codes)
        annotations.inferred += _corrupt_lines(annotations, numbers, starts, coordinate_counts)
    if request.shape == "keypoints" and (keypoint_shape or not len(counts)):
        shape = keypoint_shape or (request.keypoint_count, 3)
        annotations.poses = poses.poses_of(numbers, starts, shape)
        annotations.boxes = _fours(numbers, starts + 1)
    elif request.shape == "box" and keypoint_shape:
        annotations.boxes = _fours(numbers, starts + 1)
    elif request.shape == "box":
        annotations.boxes = _boxes(numbers, starts + 1, coordinate_counts)
    elif request.shape == "rotated":
        cause = "it does not have the four corners of a rotated box."
        lines.require(coordinate_counts == 8, cause)
        annotations.set_corners(numbers[starts[:, None] + np.arange(1, 9)].reshape(-1, 4, 2))
    else:
        is_mask = (coordinate_counts > 4) & (request.shape == "mask")
        lines.require(is_mask, f"it has no {request.shape} to score.")
        annotations.masks = _outlines(numbers, starts, coordinate_counts)
    return annotations


def _check_numbers(request: ReadRequest, numbers: Floats, starts: Rows, score_places: Rows) -> None:
    """Each line starts with an index, and all else but its score is a fraction."""
    indexes = numbers[starts]
    is_index = (indexes >= 0) & (indexes < 2**31) & (indexes == indexes.round())
    request.lines.require(is_index, "it does not start with a class index.")
    outside = ~((numbers >= -MOST_FRACTION) & (numbers <= MOST_FRACTION))
    outside[starts] = False
    outside[score_places] = False
    if outside.any():
        row = int(starts.searchsorted(np.argmax(outside), "right")) - 1
        advice = f"For pixels, use {request.format_flag('text')}, and state the box format."
        raise request.lines.fault(row, "YOLO's coordinates are fractions of the image.", advice)


def _corrupt_lines(
    annotations: RawAnnotations, numbers: Floats, starts: Rows, coordinate_counts: Rows
) -> tuple[str, ...]:
    """A line for the output, if Ultralytics would leave images out. It checks a polygon's box."""
    shape = annotations.keypoint_shape
    if shape is None:
        fractions = _boxes(numbers, starts + 1, coordinate_counts)
    elif (coordinate_counts > 4).all():
        fractions = poses.poses_of(numbers, starts, shape)[:, :, :2].reshape(len(starts), -1)
    else:
        return ()
    rows = np.flatnonzero((abs(fractions - 0.5) > 0.51).any(axis=1))
    if not len(rows):
        return ()
    images = [annotations.images.values[code] for code in np.unique(annotations.images.codes[rows])]
    return (
        f"Scored {counted(len(images), 'image')} that Ultralytics leaves out as corrupt, for a"
        f" label outside the image: {listed(images, 3)}.",
    )


def _outlines(numbers: Floats, starts: Rows, coordinate_counts: Rows) -> Outlines:
    """Each line's index is overwritten, as each polygon must follow its count of numbers."""
    numbers[starts] = coordinate_counts
    _, places = spread(starts, starts + 1 + coordinate_counts)
    return Outlines(
        sizes=np.full((len(starts), 2), np.nan),
        strings=np.empty(0, np.uint8),
        string_lengths=np.zeros_like(starts),
        numbers=numbers[places],
        number_lengths=coordinate_counts + 1,
    )


def _repeats(numbers: Floats, counts: Rows, files: Codes) -> Flags | None:
    """The lines that equal an earlier one of their file in single precision, if there are any."""
    offsets = offsets_of(counts)
    values = numbers.astype(np.float32) + np.float32(0)  # -0 becomes 0
    # Equal lines have equal sums, so only those few need to be compared.
    sums = np.add.reduceat(values.view(np.uint32), offsets[:-1], dtype=np.int64)
    keys = sums + (files.astype(np.int64) << 32)
    _, groups, sizes = np.unique(keys, return_inverse=True, return_counts=True)
    repeats = np.zeros(len(counts), bool)
    seen = set()
    for row in np.flatnonzero(sizes[groups] > 1).tolist():
        line = (int(files[row]), values[offsets[row] : offsets[row + 1]].tobytes())
        repeats[row] = line in seen
        seen.add(line)
    return repeats if repeats.any() else None


def _refuse_tracks(lines: LabelLines, scores: Floats) -> None:
    """A tracker's ids would pass for scores."""
    if len(scores) and (scores == scores.round()).all() and scores.max() > 1:
        advice = "End each line with the score, from 0 to 1."
        raise lines.fault(0, "every line ends in a whole number, like a tracker's id.", advice)


def _check_counts(lines: LabelLines, coordinate_counts: Rows, is_prediction: bool) -> None:
    layout = "index cx cy w h score" if is_prediction else "index cx cy w h"
    advice = f'Expected "{layout}", or a polygon\'s x y pairs in place of the box.'
    is_even = coordinate_counts % 2 == 0
    if is_prediction:
        saving = poses.SAVING_SCORES
        lines.require(is_even | (coordinate_counts < 3), "it has no score.", advice, saving)
    else:
        lines.require(
            coordinate_counts != 5,
            "it ends in a score, as a prediction does.",
            "If these are predictions, the ground truth must be the first argument.",
            "If the last number is something else, such as a track's id, remove it.",
        )
    cause = "it has too few or too many numbers."
    lines.require(is_even & (coordinate_counts >= 4), cause, advice)


def _fours(numbers: Floats, starts: Rows) -> Floats:
    """Four numbers from each start."""
    if not len(starts):
        return np.empty((0, 4))
    return np.lib.stride_tricks.sliding_window_view(numbers, 4)[starts]


def _boxes(numbers: Floats, starts: Rows, coordinate_counts: Rows) -> Floats:
    """Centres and sides. A polygon gets the box around it."""
    boxes = _fours(numbers, starts)
    polygons = np.flatnonzero(coordinate_counts > 4)
    if len(polygons):
        _, places = spread(starts[polygons], starts[polygons] + coordinate_counts[polygons])
        points = numbers[places].reshape(-1, 2)
        firsts = offsets_of(coordinate_counts[polygons] // 2)[:-1]
        low, high = np.minimum.reduceat(points, firsts), np.maximum.reduceat(points, firsts)
        boxes[polygons] = np.hstack([(low + high) / 2, high - low])
    return boxes
