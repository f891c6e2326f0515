"""YOLO folders: a line for each box or polygon, in fractions of the image, with any score last."""

import numpy as np

from snellen.core.arrays import Codes, Flags, Floats, Rows, offsets_of, spread
from snellen.core.options import option_flag
from snellen.formats.objects.annotations import Keys, RawAnnotations, ShapeKind, Side
from snellen.formats.objects.text_lines import Lines
from snellen.geometry.outlines import Outlines

MOST_FRACTION = 2  # labels of unclipped objects reach past their image


def read_yolo(
    lines: Lines, predicted: bool, shape: ShapeKind, never_poses: bool, find_repeats: bool
) -> Side:
    """A line of four coordinates is a box; one of six or more is a polygon."""
    numbers, counts = lines.all_numbers()
    starts = offsets_of(counts)[:-1]
    coordinates = counts - 1 - predicted
    if len(counts) and (counts == counts[0]).all():
        _refuse_other_tasks(lines, numbers.reshape(len(counts), -1), predicted, never_poses)
    _check_counts(lines, coordinates, predicted)
    indexes = numbers[starts]
    _require(
        lines,
        (indexes >= 0) & (indexes < 2**31) & (indexes == indexes.round()),
        "it does not start with a class index.",
    )
    outside = ~(abs(numbers) <= MOST_FRACTION)
    outside[starts] = False
    if predicted:
        outside[starts + counts - 1] = False
    if outside.any():
        row = int(starts.searchsorted(np.argmax(outside), "right")) - 1
        advice = "For pixels, use the format text, with --box-format."
        raise lines.fault(row, "YOLO's coordinates are fractions of the image.", advice)

    listing = RawAnnotations(
        lines.source,
        "prediction" if predicted else "object",
        lines.files(),
        Keys.of(indexes.astype(np.int64)),
        by_stem=True,
        class_kind="index",
        box_format="cxcywh",
        format_is_fixed=True,
        fractions=True,
        scores=numbers[starts + counts - 1] if predicted else None,
        locate=lines.place,
    )
    if find_repeats and len(counts):
        listing.repeats = _repeats(numbers, counts, listing.images.codes)
    if shape == "box":
        listing.boxes = _boxes(numbers, starts + 1, coordinates)
    elif shape == "rotated":
        _require(lines, coordinates == 8, "it does not have the four corners of a rotated box.")
        listing.set_corners(numbers[starts[:, None] + np.arange(1, 9)].reshape(-1, 4, 2))
    else:
        _require(lines, (coordinates > 4) & (shape == "mask"), f"it has no {shape} to score.")
        numbers[starts] = coordinates  # each polygon now follows its own count
        outlines = numbers[spread(starts, starts + 1 + coordinates)[1]]
        sizes, none = np.full((len(starts), 2), np.nan), np.zeros_like(starts)
        listing.masks = Outlines(sizes, np.empty(0, np.uint8), none, outlines, coordinates + 1)
    return Side(listing, lines.stems)


def _require(lines: Lines, valid: Flags, cause: str, *advice: str) -> None:
    if not valid.all():
        raise lines.fault(int(np.argmin(valid)), cause, *advice)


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


def _refuse_other_tasks(lines: Lines, table: Floats, predicted: bool, never_poses: bool) -> None:
    """Poses would pass for polygons, and a tracker's ids for scores."""
    coordinates = table[:, 1 : table.shape[1] - predicted]
    may_be_poses = not never_poses and any(_are_poses(coordinates, width) for width in (2, 3))
    if may_be_poses and not _are_convex(coordinates):
        option = option_flag("prediction_format" if predicted else "truth_format", "yolo-polygons")
        raise lines.fault(
            0,
            "it is a pose, by the look of it, and poses are not read from YOLO files.",
            "Keep each line's index, box and any score, or give the poses as COCO JSON.",
            f"If the lines are polygons, use {option}." if coordinates.shape[1] % 2 == 0 else "",
        )
    last = table[:, -1]
    if predicted and (last == last.round()).all() and last.max() > 1:
        advice = "End each line with the score, from 0 to 1."
        raise lines.fault(0, "every line ends in a whole number, like a tracker's id.", advice)


def _are_poses(coordinates: Floats, width: int) -> bool:
    """Whether the rows are a box in the image, then points that spread over that box."""
    count, spare = divmod(coordinates.shape[1] - 4, width)
    if spare or count < 3 or not np.isfinite(coordinates).all():
        return False
    centres, sides = coordinates[:, None, :2], coordinates[:, None, 2:4]
    points = coordinates[:, 4:].reshape(-1, count, width)[:, :, :2]
    given = points.any(axis=2, keepdims=True)  # a missing point is 0, 0
    away = np.where(given, abs(points - centres) / np.maximum(sides, 1e-9), 0).max(axis=(1, 2))
    in_image = (abs(centres - 0.5) + sides / 2 < 0.55).all(axis=(1, 2))
    is_pose = in_image & (away < 0.75) & ((away > 0.2) | (away == 0))
    return bool(is_pose.mean() > 0.8)


def _are_convex(coordinates: Floats) -> bool:
    """Whether every row, as a polygon, turns one way and goes round once. Poses hardly ever do."""
    if coordinates.shape[1] % 2:
        return False
    points = coordinates[:, ::2] + 1j * coordinates[:, 1::2]
    sides = np.roll(points, -1, axis=1) - points
    turns = np.angle(np.roll(sides, -1, axis=1) * sides.conj())
    turns_one_way = (turns > -1e-9).all(axis=1) | (turns < 1e-9).all(axis=1)
    goes_round_once = np.isclose(abs(turns).sum(axis=1), 2 * np.pi)
    never_turns_back = (abs(turns) < np.pi - 1e-6).all(axis=1)
    return bool((turns_one_way & goes_round_once & never_turns_back).all())


def _check_counts(lines: Lines, coordinates: Rows, predicted: bool) -> None:
    layout = "index cx cy w h score" if predicted else "index cx cy w h"
    advice = f'Expected "{layout}", or a polygon\'s x y pairs in place of the box.'
    if predicted:
        saving = "Ultralytics writes scores with save_conf=True."
        _require(
            lines, (coordinates % 2 == 0) | (coordinates < 3), "it has no score.", advice, saving
        )
    else:
        _require(
            lines,
            coordinates != 5,
            "it ends in a score, as a prediction does.",
            "If these are predictions, the truth comes first.",
            "If the last number is something else, such as a track's id, remove it.",
        )
    _require(
        lines,
        (coordinates >= 4) & (coordinates % 2 == 0),
        "it has too few or too many numbers.",
        advice,
    )


def _boxes(numbers: Floats, starts: Rows, coordinates: Rows) -> Floats:
    """Centres and sides. A polygon gets the box around it."""
    boxes: Floats = numbers[starts[:, None] + np.arange(4)]
    if len(rows := np.flatnonzero(coordinates > 4)):
        points = numbers[spread(starts[rows], starts[rows] + coordinates[rows])[1]].reshape(-1, 2)
        firsts = offsets_of(coordinates[rows] // 2)[:-1]
        low, high = np.minimum.reduceat(points, firsts), np.maximum.reduceat(points, firsts)
        boxes[rows] = np.hstack([(low + high) / 2, high - low])
    return boxes
