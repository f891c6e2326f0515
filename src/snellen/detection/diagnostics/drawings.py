"""One image's true objects and predictions, side by side."""

import numpy as np

from snellen.core.arrays import Array, Floats, Rows
from snellen.core.explain.plot_data import COLOURS, Outline, Panel
from snellen.core.tally import Tally
from snellen.detection.protocols import DetectionProtocol
from snellen.detection.shape_tables import shapes_in
from snellen.geometry.masks.runs import Runs
from snellen.matching.conversion import NOMINAL_SIDE
from snellen.matching.shapes import MaskShapes, PoseShapes

MOST_DRAWN = 60  # shapes of each side
LAYER_SIDE = 480  # pixels, roughly, of the picture of the masks
OPACITY = 120


def panels_of(
    tally: Tally,
    protocol: DetectionProtocol,
    sample: int,
    rows: dict[str, Rows],
    roles: dict[str, Array],
) -> list[Panel]:
    """``rows`` and their ``roles`` are given for ``objects`` and for ``predictions``."""
    boxes = np.concatenate([tally.tables[side]["box"][rows[side]] for side in rows])
    width, height = _canvas_size(tally, sample, boxes)
    contents = []
    for title, side in (("truth", "objects"), ("prediction", "predictions")):
        drawn, side_roles = rows[side][:MOST_DRAWN], roles[side][:MOST_DRAWN]
        shapes = shapes_in(tally, side, protocol.shape_rules).take(drawn)
        outlines = list(map(Outline, side_roles, _captions(tally, side, drawn), shapes.outlines()))
        layer = None
        if isinstance(shapes, MaskShapes) and len(shapes):
            height, width = shapes.masks.sizes[0]
            layer = _mask_layer(shapes.masks.runs(), side_roles)
        if isinstance(shapes, PoseShapes):
            for pose, role in zip(shapes.points, side_roles, strict=True):
                outlines.append(Outline(role, "", pose[pose[:, 2] > 0, :2], is_closed=False))
        contents.append((title, layer, outlines))
    return [Panel(title, (width, height), layer, outlines) for title, layer, outlines in contents]


def _canvas_size(tally: Tally, sample: int, boxes: Floats) -> Array:
    """The image's width and height or, if they are unknown, a little more than the boxes need."""
    images = tally.tables["images"]
    if not images["in_pixels"][sample]:
        return np.full(2, NOMINAL_SIDE)
    size: Floats = images["size"][sample]
    reach = (boxes[:, :2] + boxes[:, 2:]).max(axis=0, initial=1)
    return np.asarray(np.where(np.isnan(size), 1.05 * reach, size))


def _captions(tally: Tally, side: str, rows: Rows) -> list[str]:
    table, titles = tally.tables[side], list(tally.classes.values())
    names = [titles[label] for label in table["class"][rows]]
    if side == "objects":
        return names
    return [f"{name} {score:.2f}" for name, score in zip(names, table["score"][rows], strict=True)]


def _mask_layer(runs: Runs, roles: Array) -> Array:
    """RGBA, with the first mask on top. A pixel is inside if an odd number of edges precede it."""
    height, width = runs.sizes[0].tolist()
    step = max(max(height, width) // LAYER_SIDE, 1)
    rows = np.arange(0, height, step, dtype=np.int64)
    columns = np.arange(0, width, step, dtype=np.int64)
    places = rows[:, None] + columns * height
    layer = np.zeros((*places.shape, 4), np.uint8)
    for mask in reversed(range(len(roles))):
        edges = runs.edges[runs.offsets[mask] : runs.offsets[mask + 1]]
        is_inside = edges.searchsorted(places, "right") % 2 == 1
        layer[is_inside] = (*COLOURS[roles[mask]], OPACITY)
    return layer
