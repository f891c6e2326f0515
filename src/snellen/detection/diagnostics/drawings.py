"""One image's true objects and predictions, side by side."""

import math
from typing import NamedTuple

import numpy as np

from snellen.core.arrays import Array, Flags, Floats, Rows
from snellen.core.explain.drawing import COLOURS, Drawing, Outline, Panel, View
from snellen.core.parallel.threads import Workers
from snellen.core.summary import class_titles, defined
from snellen.core.tally import Tally
from snellen.detection.diagnostics.box_format_checks import hold_fractions
from snellen.detection.diagnostics.tide import DetectionErrors
from snellen.detection.protocols import DetectionProtocol
from snellen.detection.shape_tables import shapes_in
from snellen.detection.summarising import ClassRows
from snellen.geometry.keypoints import COCO_SIGMAS
from snellen.geometry.masks.runs import Runs
from snellen.matching.conversion import NOMINAL_SIDE
from snellen.matching.shapes import MaskShapes, PoseShapes, Shapes

MARGIN = 1.05  # around the boxes, if the image's size is not known
MASK_OPACITY = 120
# COCO's keypoints from ear to ear, wrist to wrist and ankle to ankle, and down each side.
LIMBS = ((3, 1, 0, 2, 4), (9, 7, 5, 6, 8, 10), (15, 13, 11, 12, 14, 16), (5, 11), (6, 12))
LEGEND = {"right": "found", "missed": "missed", "false": "false", "ignored": "not counted"}


class DrawnRows(NamedTuple):
    """The rows of one side's table that are drawn, and each one's role and score."""

    side: str
    table: str
    rows: Rows
    roles: Array
    scores: Floats

    def where(self, is_kept: Flags) -> "DrawnRows":
        """``is_kept`` has a flag for each row of the table."""
        kept = is_kept[self.rows]
        return self._replace(rows=self.rows[kept], roles=self.roles[kept], scores=self.scores[kept])


def drawing_of(
    image: Tally, protocol: DetectionProtocol, classes: ClassRows, view: View
) -> Drawing:
    """From the tally of one image, at the view's threshold."""
    assert view.threshold is not None
    errors = DetectionErrors(image, protocol, Workers(1))
    is_shown = classes.shown
    if view.only_class is not None:
        is_shown = np.array(classes.titles) == view.only_class
    truth = _true_rows(errors, view.threshold)
    predicted = _predicted_rows(errors, view.threshold)
    size, knows_size = _image_size(image, protocol)
    panels = []
    for drawn in _of_classes(errors, is_shown, truth, predicted):
        shapes = shapes_in(image, drawn.table, protocol.shape_rules).take(drawn.rows)
        layer = None
        if isinstance(shapes, MaskShapes) and len(shapes):
            layer = _mask_layer(shapes.masks.runs(), drawn.roles, view)
        outlines = _outlines(image, drawn, shapes)
        panels.append(Panel(drawn.side, size, layer, outlines, drawn.side, knows_size))
    return Drawing(panels, LEGEND, threshold=view.threshold)


def _true_rows(errors: DetectionErrors, threshold: float) -> DrawnRows:
    """Those that are not counted come last."""
    rows = np.argsort(~errors.counted, kind="stable")
    hits = errors.matched.take(np.flatnonzero(errors.true[errors.matched.prediction]))
    finding_scores = np.full(len(errors.counted), np.nan)
    np.fmax.at(finding_scores, hits.truth, errors.predictions["score"][hits.prediction])
    scores = finding_scores[rows]
    roles = np.select([~errors.counted[rows], scores >= threshold], ["ignored", "right"], "missed")
    return DrawnRows("truth", "objects", rows, roles, scores)


def _predicted_rows(errors: DetectionErrors, threshold: float) -> DrawnRows:
    """From the highest score."""
    scores = errors.predictions["score"]
    rows = np.flatnonzero(scores >= threshold)
    rows = rows[np.argsort(-scores[rows], kind="stable")]
    roles = np.select([errors.true[rows], errors.false[rows]], ["right", "false"], "ignored")
    return DrawnRows("prediction", "predictions", rows, roles, scores[rows])


def _of_classes(
    errors: DetectionErrors, is_shown: Flags, truth: DrawnRows, predicted: DrawnRows
) -> tuple[DrawnRows, DrawnRows]:
    """The shapes of the shown classes, and those of others that they were confused with."""
    keeps_object, keeps_prediction = is_shown[errors.true_labels], is_shown[errors.labels]
    rows, true_rows, _ = errors.pairs.reaching(errors.iou)
    is_drawn_false = np.isin(rows, predicted.rows[predicted.roles == "false"])
    is_confused = is_drawn_false & (keeps_object[true_rows] | keeps_prediction[rows])
    keeps_object[true_rows[is_confused]] = True
    keeps_prediction[rows[is_confused]] = True
    return truth.where(keeps_object), predicted.where(keeps_prediction)


def _image_size(image: Tally, protocol: DetectionProtocol) -> tuple[tuple[float, float], bool]:
    """The width and height, and whether they are known or only hold the boxes."""
    sides = [shapes_in(image, table, protocol.shape_rules) for table in ("objects", "predictions")]
    boxes = np.concatenate([shapes.boxes for shapes in sides])
    if not image.tables["images"]["in_pixels"][0]:
        side = 1 if hold_fractions(boxes) else NOMINAL_SIDE
        return (side, side), True
    width, height = image.tables["images"]["size"][0].tolist()
    if not math.isnan(width + height):
        return (width, height), True
    for shapes in sides:
        if isinstance(shapes, MaskShapes) and len(shapes):
            height, width = shapes.masks.sizes[0].tolist()
            return (width, height), True
    width, height = MARGIN * (boxes[:, :2] + boxes[:, 2:]).max(axis=0, initial=1)
    return (float(width), float(height)), False


def _outlines(image: Tally, drawn: DrawnRows, shapes: Shapes) -> list[Outline]:
    titles = class_titles(image.classes)
    classes = image.tables[drawn.table]["class"][drawn.rows]
    outlines = []
    for at, corners in enumerate(shapes.outlines()):
        role, title, score = str(drawn.roles[at]), titles[classes[at]], float(drawn.scores[at])
        label = title if drawn.side == "truth" else f"{title} {score:.2f}"
        outline = Outline(role, label, corners, "polygon", drawn.side, title, defined(score))
        outlines.append(outline)
        if isinstance(shapes, PoseShapes):
            outlines += _pose_outlines(outline, shapes.points[at], shapes.sigmas == COCO_SIGMAS)
    return outlines


def _pose_outlines(box: Outline, pose: Floats, is_person: bool) -> list[Outline]:
    """Its points and, if they are COCO's, its limbs. A true point may not be labelled."""
    is_drawn = pose[:, 2] > 0 if box.side == "truth" else np.ones(len(pose), bool)
    parts = [box._replace(label="", points=pose[is_drawn, :2], shape="dots")]
    for chain in map(np.array, LIMBS if is_person else ()):
        for stretch in np.split(chain, np.flatnonzero(~is_drawn[chain])):
            joints = stretch[is_drawn[stretch]]
            if len(joints) > 1:
                parts.append(box._replace(label="", points=pose[joints, :2], shape="line"))
    return parts


def _mask_layer(runs: Runs, roles: Array, view: View) -> Array:
    """RGBA, with smaller masks on top. A pixel is inside if an odd number of edges precede it."""
    height, width = runs.sizes[0].tolist()
    step = view.step_for((height, width))
    rows = np.arange(0, height, step, dtype=np.int64)
    columns = np.arange(0, width, step, dtype=np.int64)
    layer = np.zeros((len(rows), len(columns), 4), np.uint8)
    boxes = runs.boxes()
    for mask in np.argsort(-boxes[:, 2] * boxes[:, 3], kind="stable").tolist():
        x, y, box_width, box_height = boxes[mask]
        down = slice(*rows.searchsorted([y, y + box_height]))
        across = slice(*columns.searchsorted([x, x + box_width]))
        edges = runs.edges[runs.offsets[mask] : runs.offsets[mask + 1]]
        is_inside = edges.searchsorted(rows[down, None] + columns[across] * height, "right") % 2
        layer[down, across][is_inside == 1] = (*COLOURS[roles[mask]], MASK_OPACITY)
    return layer
