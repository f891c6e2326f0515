"""Scenes to a tally.

The tally has these tables:

- ``images``: ``size``, ``in_pixels`` and ``xywh_assumed``, as in ``Scenes``, the number of
  ``predictions`` given and, for CrowdPose, ``crowding``;
- ``objects``: ``class``, ``box``, ``area``, and the lanes in which each is ``counted`` and
  ``found``;
- ``predictions``: ``class``, ``box``, ``area``, ``score``, ``rank`` within its image and class,
  and the lanes in which each is ``true`` and ``false``;
- ``sources``: for each image, the buffers of the files' ``names`` and of each side's masks;
- ``sources of guesses``: for each image, what was assumed of its input (see ``guesses.py``);
- ``sources of objects`` and ``sources of predictions``: whatever else each shape needs.

The box of a mask spans its columns at the image's full height. That of a predicted pose is around
its points.
"""

from typing import Any

import numpy as np

from snellen.core.arrays import joined, offsets_of
from snellen.core.errors import InputError
from snellen.core.ids import Id
from snellen.core.kernels.grouping_kernel import counts_of
from snellen.core.parallel.threads import Workers
from snellen.core.signature import Digests, id_digests, sample_digests, text_digests
from snellen.core.tally import SOURCES, Table, Tally, one_each, shared, unshared
from snellen.detection.inputs import assumptions
from snellen.detection.inputs.scenes import Scenes
from snellen.detection.instances import Instances
from snellen.detection.protocols import DetectionProtocol
from snellen.detection.screening import screened
from snellen.geometry.keypoints_kernel import pose_boxes
from snellen.geometry.masks import Masks
from snellen.matching.greedy import Cells, Geometry, Rules, match_all
from snellen.matching.lanes import Lanes

SHAPES = ("crowd", "corners", "shape_areas", "poses")


def lanes_of(protocol: DetectionProtocol) -> Lanes:
    """The protocol's size bands and thresholds."""
    is_single = protocol.box_iou == "float32" and protocol.geometry == "box"
    thresholds = np.array(protocol.iou_thresholds, np.float32 if is_single else np.float64)
    return Lanes(thresholds.tolist(), [band[1:] for band in protocol.bands])


def tally_of(scenes: Scenes, protocol: DetectionProtocol, workers: Workers) -> Tally:
    """Match the scenes, and record the outcome beside the input."""
    images = len(scenes.ids)
    given = counts_of(scenes.predictions.image, images)
    scenes = screened(scenes, protocol, workers)
    objects, predictions = scenes.objects, scenes.predictions
    settings = protocol.keypoint_sigmas, protocol.boundary_ratio, protocol.box_iou
    geometry = Geometry(objects, predictions, *settings)
    cells = Cells(objects, predictions, images, len(scenes.classes), protocol.class_agnostic)
    is_later, is_difficult = protocol.equal_overlaps == "later", protocol.exempt == "difficult"
    rules = Rules(protocol.second_choice, is_later, is_difficult)
    matches = match_all(geometry, cells, lanes_of(protocol), protocol.caps[-1], rules, workers)
    assert predictions.scores is not None
    tables: dict[str, Table] = {
        "images": {
            "sample": np.arange(images, dtype=np.int32),
            "size": scenes.sizes,
            "in_pixels": scenes.in_pixels,
            "xywh_assumed": np.full(images, scenes.xywh_assumed),
            "predictions": given,
        },
        "objects": {**_columns(objects), "counted": matches.counted, "found": matches.found},
        "predictions": {
            **_columns(predictions),
            "score": predictions.scores,
            "rank": matches.ranks,
            "true": matches.true,
            "false": matches.false,
        },
    }
    buffers = {"names": scenes.names}
    for name, side in (("objects", objects), ("predictions", predictions)):
        tables[f"{SOURCES} of {name}"] = _shapes(side)
        if protocol.shape == "mask":
            buffers[name] = np.empty(0, np.uint8) if side.masks is None else side.masks.text
    tables[SOURCES] = one_each({name: shared(buffer, images) for name, buffer in buffers.items()})
    tables[assumptions.TABLE] = assumptions.table_of(scenes.guesses, scenes.lacks_file)
    if protocol.crowding:
        tables["images"]["crowding"] = np.array(scenes.details, np.float64)
    groups = scenes.class_groups if protocol.federated else {}
    return Tally(
        scenes.ids,
        _truth_digests(scenes, groups),
        tables,
        scenes.classes,
        groups,
        scenes.notes,
        inferred=scenes.inferred,
    )


def _columns(side: Instances) -> Table:
    is_guess = side.poses is not None and side.scores is not None
    boxes = pose_boxes(side.poses, False) if is_guess else side.boxes
    return {"sample": side.image, "class": side.label, "box": boxes, "area": side.areas}


def _shapes(side: Instances) -> Table:
    columns = {name: getattr(side, name) for name in SHAPES}
    if side.masks is not None:
        columns |= {"start": side.masks.starts, "stop": side.masks.stops, "size": side.masks.sizes}
    return {"sample": side.image} | {
        name: each for name, each in columns.items() if each is not None
    }


def instances_in(tally: Tally, name: str) -> Instances:
    """A tally's ``objects`` or ``predictions``, as they were matched."""
    table, shapes = tally.tables[name], tally.tables[f"{SOURCES} of {name}"]
    columns: dict[str, Any] = {key: shapes.get(key) for key in SHAPES}
    if "start" in shapes:
        buffers, owners = unshared(tally.tables[SOURCES][name])
        lengths = np.array(list(map(len, buffers)))
        own, starts, stops = owners[table["sample"]], shapes["start"], shapes["stop"]
        if ((starts < 0) | (stops < starts) | (stops > lengths[own])).any():
            raise InputError("The run's masks are damaged.", "Score the model again.")
        shift = offsets_of(lengths)[own]
        columns["masks"] = Masks(joined(buffers), starts + shift, stops + shift, shapes["size"])
    return Instances(
        table["sample"], table["class"], table["box"], table["area"], table.get("score"), **columns
    )


def _truth_digests(scenes: Scenes, groups: dict[Id, str]) -> Digests:
    """Digest all that scoring reads of the objects, and nothing else."""
    objects = scenes.objects
    assert objects.crowd is not None and objects.ignored is not None
    classes = id_digests(f"{key}{groups.get(key, '')}" for key in scenes.classes)
    columns = [classes[objects.label], objects.areas, objects.crowd + 2 * objects.ignored]
    columns += list(objects.boxes.T)
    if objects.masks is not None:
        ends = map(slice, objects.masks.starts.tolist(), objects.masks.stops.tolist())
        columns.append(text_digests(map(objects.masks.text.data.__getitem__, ends)))
    if objects.poses is not None:
        columns.append(text_digests(objects.poses.astype("<f8") + 0.0))
    if objects.corners is not None:
        columns += list(objects.corners.reshape(-1, 8).T)
    digests = sample_digests(columns, objects.image, len(scenes.ids))
    return digests ^ id_digests(map(repr, scenes.details)) if scenes.details else digests
