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

from dataclasses import replace

import numpy as np

from snellen.core.ids import Id, positions_of
from snellen.core.kernels.grouping_kernel import counts_of
from snellen.core.parallel.threads import Workers
from snellen.core.signature import Digests, id_digests, sample_digests
from snellen.core.tally import SOURCES, Table, Tally, one_each, shared
from snellen.detection.inputs import assumptions
from snellen.detection.inputs.scenes import Scenes
from snellen.detection.protocols import DetectionProtocol
from snellen.detection.shape_tables import main_columns, source_columns
from snellen.matching.greedy import Cells, match_all
from snellen.matching.lanes import Lanes
from snellen.matching.screening import screen
from snellen.matching.shapes import MaskShapes, PoseShapes


def lanes_of(protocol: DetectionProtocol) -> Lanes:
    """The protocol's size bands and thresholds."""
    is_single = protocol.box_iou == "float32" and protocol.geometry == "box"
    thresholds = np.array(protocol.iou_thresholds, np.float32 if is_single else np.float64)
    return Lanes(thresholds.tolist(), [band[1:] for band in protocol.bands])


def tally_of(scenes: Scenes, protocol: DetectionProtocol, workers: Workers) -> Tally:
    """Match the scenes, and record the outcome beside the input."""
    images = len(scenes.ids)
    given = counts_of(scenes.predictions.image, images)
    scenes = _screened(scenes, protocol, workers)
    objects, predictions = scenes.objects, scenes.predictions
    cells = Cells(objects, predictions, images, len(scenes.classes), protocol.class_agnostic)
    matches = match_all(cells, lanes_of(protocol), protocol.caps[-1], protocol.match_rules, workers)
    tables: dict[str, Table] = {
        "images": {
            "sample": np.arange(images, dtype=np.int32),
            "size": scenes.sizes,
            "in_pixels": scenes.in_pixels,
            "xywh_assumed": np.full(images, scenes.xywh_assumed),
            "predictions": given,
        },
        "objects": {**main_columns(objects), "counted": matches.counted, "found": matches.found},
        "predictions": {
            **main_columns(predictions),
            "score": predictions.scores,
            "rank": matches.ranks,
            "true": matches.true,
            "false": matches.false,
        },
    }
    buffers = {"names": scenes.names}
    for name, side in (("objects", objects), ("predictions", predictions)):
        tables[f"{SOURCES} of {name}"] = source_columns(side)
        if isinstance(side.shapes, MaskShapes):
            buffers[name] = side.shapes.masks.text
    tables[SOURCES] = one_each({name: shared(buffer, images) for name, buffer in buffers.items()})
    tables[assumptions.TABLE] = assumptions.table_of(scenes.guesses, scenes.lacks_file)
    if protocol.crowding:
        tables["images"]["crowding"] = np.array(scenes.details, np.float64)
    groups = scenes.class_groups if protocol.by_frequency else {}
    return Tally(
        scenes.ids,
        _truth_digests(scenes, groups),
        tables,
        scenes.classes,
        groups,
        scenes.notes,
        inferred=scenes.inferred,
    )


def _screened(scenes: Scenes, protocol: DetectionProtocol, workers: Workers) -> Scenes:
    """With only the objects and predictions that take part."""
    predictions = scenes.predictions
    if protocol.crowding and isinstance(predictions.shapes, PoseShapes):
        predictions = predictions.where(predictions.shapes.has_visible_point())
    objects, predictions = screen(
        scenes.objects,
        predictions,
        protocol.screening_rules,
        len(scenes.ids),
        positions_of(scenes.classes),
        scenes.details if protocol.needs_coverage else (),
        workers,
    )
    return replace(scenes, objects=objects, predictions=predictions)


def _truth_digests(scenes: Scenes, groups: dict[Id, str]) -> Digests:
    """Digest all that scoring reads of the objects, and nothing else."""
    objects = scenes.objects
    classes = id_digests(f"{key}{groups.get(key, '')}" for key in scenes.classes)
    columns = [classes[objects.label], objects.areas, objects.crowd + 2 * objects.ignored]
    columns += objects.shapes.digest_columns()
    digests = sample_digests(columns, objects.image, len(scenes.ids))
    return digests ^ id_digests(map(repr, scenes.details)) if scenes.details else digests
