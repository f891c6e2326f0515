"""What Ultralytics' predictions.json has that COCO's results do not."""

import numpy as np

from snellen.core.arrays import Floats
from snellen.formats.objects.coco.fields import field_bits
from snellen.formats.objects.coco.records import Records

# The keys of a rotated box, with how many numbers each has. They are read as if they were
# "keypoints", which is a flat list too.
ROTATED_KEYS = {"poly": 8, "rbox": 5}


def as_polygons(records: Records, length: int) -> Records | None:
    """Lists of that length as a "segmentation" with four corners; None unless all have one."""
    columns = dict(records.columns)
    if not records.has("keypoints").all() or (columns.pop("point_lengths") != length).any():
        return None
    numbers = columns.pop("points").reshape(-1, length)
    corners = numbers if length == 8 else _corners(numbers)
    count = len(records)
    columns["present"] = columns["present"] ^ field_bits("keypoints", "segmentation")
    columns["outlines"] = np.insert(corners, 0, 8, axis=1).ravel()
    columns["outline_lengths"] = np.full(count, 9, np.int64)
    columns["mask_sizes"] = np.full((count, 2), np.nan)
    return Records(columns, records.names)


def _corners(boxes: Floats) -> Floats:
    """From the centre, the width, the height, and the angle in radians."""
    x, y, width, height, angle = boxes.T[:, :, None]
    with np.errstate(all="ignore"):  # what is not finite is refused later
        offsets = (width * [-0.5, 0.5, 0.5, -0.5]) + 1j * (height * [-0.5, -0.5, 0.5, 0.5])
        points = x + 1j * y + offsets * np.exp(1j * angle)
    return np.stack([points.real, points.imag], axis=2).reshape(-1, 8)


def add_confidences(records: Records, keypoint_count: int) -> None:
    """Under a kpt_shape of [K, 2], a keypoint is only x and y."""
    lengths = records.columns.get("point_lengths")
    if lengths is not None and (lengths == 2 * keypoint_count).all():
        points = records.columns["points"].reshape(-1, 2)
        records.columns["points"] = np.insert(points, 2, 1, axis=1).ravel()
        records.columns["point_lengths"] = np.full_like(lengths, 3 * keypoint_count)
