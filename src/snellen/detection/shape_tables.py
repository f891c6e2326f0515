"""Shapes to a tally's tables and back, for explanations and drawings.

The table ``objects`` or ``predictions`` has each shape's box and area. What else a shape needs is
in ``sources of objects`` or ``sources of predictions``, and masks' text is in ``sources``.
"""

import numpy as np

from snellen.core.arrays import Floats, joined, offsets_of
from snellen.core.errors import InputError
from snellen.core.tally import SOURCES, Table, Tally, unshared
from snellen.geometry.keypoints_kernel import pose_boxes
from snellen.geometry.masks.encoded import Masks
from snellen.matching.conversion import ShapeRules
from snellen.matching.instances import Instances, Objects, Predictions
from snellen.matching.shapes import BoxShapes, MaskShapes, PoseShapes, RotatedShapes, Shapes


def main_columns(instances: Instances) -> Table:
    """The columns that objects and predictions both have."""
    return {
        "sample": instances.image,
        "class": instances.label,
        "box": _recorded_boxes(instances),
        "area": instances.areas,
    }


def _recorded_boxes(instances: Instances) -> Floats:
    """A predicted pose's box plays no part in its score, so the one around its points is kept."""
    if isinstance(instances, Predictions) and isinstance(instances.shapes, PoseShapes):
        return pose_boxes(instances.shapes.points, False)
    return instances.shapes.boxes


def source_columns(instances: Instances) -> Table:
    """What ``shapes_in`` needs beyond the main columns."""
    columns: Table = {"sample": instances.image}
    if isinstance(instances, Objects):
        columns["crowd"] = instances.crowd
    match instances.shapes:
        case RotatedShapes(corners=corners, areas=areas):
            columns |= {"corners": corners, "shape_areas": areas}
        case MaskShapes(masks=masks, areas=areas):
            columns |= {"shape_areas": areas, "start": masks.starts, "stop": masks.stops}
            columns["size"] = masks.sizes
        case PoseShapes(points=points):
            columns["poses"] = points
    return columns


def shapes_in(tally: Tally, side: str, rules: ShapeRules) -> Shapes:
    """The shapes of a tally's ``objects`` or ``predictions``, as they were matched."""
    table, sources = tally.tables[side], tally.tables[f"{SOURCES} of {side}"]
    match rules.kind:
        case "box":
            return BoxShapes(table["box"], rules.box_iou)
        case "rotated":
            return rules.rotated_type(sources["corners"], table["box"], sources["shape_areas"])
        case "mask":
            return rules.mask_shapes(_masks_in(tally, side), table["box"], sources["shape_areas"])
        case "keypoints":
            return rules.pose_shapes(sources["poses"], table["box"], table["area"])


def _masks_in(tally: Tally, side: str) -> Masks:
    sources = tally.tables[f"{SOURCES} of {side}"]
    buffers, buffer_of_image = unshared(tally.tables[SOURCES][side])
    lengths = np.array([len(buffer) for buffer in buffers], np.int64)
    buffer_of_row = buffer_of_image[sources["sample"]]
    starts, stops = sources["start"], sources["stop"]
    if ((starts < 0) | (stops < starts) | (stops > lengths[buffer_of_row])).any():
        raise InputError("The run's masks are damaged.", "Score the model again.")
    shift = offsets_of(lengths)[buffer_of_row]
    return Masks(joined(buffers), starts + shift, stops + shift, sources["size"])
