"""YOLO's poses: a box, then each keypoint's x, y and perhaps visibility or confidence."""

import numpy as np

from snellen.core.arrays import Floats, Rows
from snellen.formats.objects.request import ReadRequest

SAVING_SCORES = "Ultralytics writes scores with save_conf=True."


def keypoint_shape_of(
    request: ReadRequest, numbers: Floats, counts: Rows
) -> tuple[int, int] | None:
    """The count of keypoints and of numbers for each; None if the lines are not poses."""
    if request.keypoint_shape is not None or request.format_name == "yolo-polygons":
        return request.keypoint_shape
    if not len(counts):
        return None
    spare = 6 if request.is_prediction else 5
    length = int(counts.max()) - spare
    if length < 2:
        return None
    is_stated = request.shape == "keypoints" or request.format_name == "yolo-poses"
    if is_stated:
        if length == 2 * request.keypoint_count or length % 3:
            return length // 2, 2
        return length // 3, 3
    if counts.min() < counts.max():
        return None
    return _by_look(request, numbers.reshape(len(counts), -1)[:, 1:])


def _by_look(request: ReadRequest, table: Floats) -> tuple[int, int] | None:
    """Poses would pass for polygons. Only an odd count, or visibility flags, rule those out."""
    coordinates = table[:, :-1] if request.is_prediction else table
    is_even = coordinates.shape[1] % 2 == 0
    has_triples = _are_poses(coordinates, 3)
    if has_triples:
        has_flags = np.isin(coordinates[:, 6::3], (0, 1, 2)).all()
        if has_flags or (request.is_prediction and not is_even):
            return (coordinates.shape[1] - 4) // 3, 3
    elif request.is_prediction and is_even and _are_poses(table, 3):
        raise request.lines.fault(0, "it is a pose, but has no score.", SAVING_SCORES)
    if is_even and (has_triples or _are_poses(coordinates, 2)) and not _are_convex(coordinates):
        raise request.lines.fault(
            0,
            "it looks like a pose, but it may be a polygon.",
            f"If the lines are poses, use {request.format_flag('yolo-poses')}.",
            f"If they are polygons, use {request.format_flag('yolo-polygons')}.",
        )
    return None


def check_poses(request: ReadRequest, coordinate_counts: Rows, shape: tuple[int, int]) -> None:
    """Where only boxes are scored, a line may be a box alone."""
    lines, length = request.lines, 4 + shape[0] * shape[1]
    if request.shape not in ("box", "keypoints") and len(coordinate_counts):
        raise lines.fault(0, f"it is a pose, so it has no {request.shape} shape to score.")
    is_valid = coordinate_counts == length
    if request.shape == "box":
        is_valid |= coordinate_counts == 4
    layout = f"Expected an index, a box, and {shape[0]:,} keypoints of {shape[1]} numbers each"
    advice = f"{layout}, then the score. {SAVING_SCORES}" if request.is_prediction else f"{layout}."
    lines.require(is_valid, "it has too few or too many numbers.", advice)


def poses_of(numbers: Floats, starts: Rows, shape: tuple[int, int]) -> Floats:
    """N x K x 3. Without a third number, a keypoint counts unless a coordinate is negative."""
    count, width = shape
    places = starts[:, None] + np.arange(5, 5 + count * width)
    points: Floats = numbers[places].reshape(-1, count, width)
    if width == 3:
        return points
    return np.concatenate([points, (points >= 0).all(axis=2, keepdims=True)], axis=2)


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
