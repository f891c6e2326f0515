# cython: boundscheck=True, wraparound=True
# Callers' own lists are indexed here, so every index is checked.
"""The steps that DETR's loop calls itself, for every image and category: millions of times."""

from collections import defaultdict
from typing import Any

import cython
import numpy as np

from snellen.coco_engine.gc_kernel import hide_from_gc
from snellen.coco_engine.image_records.evaluate_image_kernel import (
    best_detections,
    match_cell,
    with_heading,
)
from snellen.coco_engine.image_records.records import Record
from snellen.coco_engine.image_records.records_kernel import record_without_objects

SHAPE_KEYS = {"segm": "segmentation", "bbox": "bbox"}
_INT64 = cython.declare(object, np.int64)


class CellSteps:
    """A part of ``CocoEvaluator``, which supplies these attributes."""

    params: Any
    ious: Any
    _gts: Any
    _dts: Any
    _mask_functions: Any

    def computeIoU(self, imgId: Any, catId: Any) -> Any:
        """The D x G overlaps in one image and category, by falling score; ``[]`` if it has none."""
        settings = self.params
        cell = _plain_id(imgId), _plain_id(catId)
        objects = _annotations_in(self._gts, cell, settings)
        detections = _annotations_in(self._dts, cell, settings)
        if not objects or not detections:
            return hide_from_gc([])
        key = SHAPE_KEYS[settings.iouType]
        shapes = [one[key] for one in best_detections(detections, settings.maxDets[-1])]
        crowd = [one.get("iscrowd", 0) for one in objects]
        return self._mask_functions.iou(shapes, [one[key] for one in objects], crowd)

    def evaluateImg(self, imgId: Any, catId: Any, aRng: Any, maxDet: Any) -> Any:
        """The matches in one image, category and size band; None if both sides are empty."""
        settings = self.params
        cell = _plain_id(imgId), _plain_id(catId)
        objects = _annotations_in(self._gts, cell, settings)
        detections = _annotations_in(self._dts, cell, settings)
        if not objects and not detections:
            return None
        detections = best_detections(detections or [], maxDet)
        thresholds = settings.iouThrs
        if not objects:
            return record_without_objects(
                Record, imgId, catId, aRng, maxDet, thresholds, detections
            )
        matches = match_cell(objects, detections, self.ious[imgId, catId], thresholds, aRng)
        return with_heading(imgId, catId, aRng, maxDet, matches)


@cython.cfunc
def _plain_id(key: Any) -> Any:
    """Callers sort their ids with NumPy, whose integers are slow to hash and compare."""
    return int(key) if type(key) is _INT64 else key


@cython.cfunc
def _annotations_in(cells: Any, cell: tuple[Any, Any], settings: Any) -> Any:
    """Most cells are empty. They give None, and are not added to ``cells``."""
    if not settings.useCats:
        return [one for category in settings.catIds for one in cells[cell[0], category]]
    return cython.cast(dict, cells).get(cell) if type(cells) is defaultdict else cells[cell]
