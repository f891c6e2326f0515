"""The two ``COCO`` objects of an evaluation as columns, when they hold nothing unusual."""

from dataclasses import replace
from typing import Any

import numpy as np

from snellen.core.arrays import Floats
from snellen.core.errors import InputError
from snellen.core.ids import as_ids, moves, positions_of
from snellen.formats.objects.annotations import RawAnnotations, ShapeKind
from snellen.formats.objects.coco.objects_kernel import records_of
from snellen.formats.objects.coco.reader import PREDICTED_FIELDS, TRUE_FIELDS, raw_annotations_of
from snellen.formats.objects.coco.records import ID_FIELDS, Records, field_bits
from snellen.geometry.boxes import box_areas
from snellen.matching.conversion import Conversion, ShapeRules
from snellen.matching.instances import Instances, Objects, Predictions
from snellen.matching.shapes import PoseShapes
from snellen.pycocotools import annotations_kernel
from snellen.pycocotools.coco import COCO, stored_of
from snellen.pycocotools.overrides import Originals
from snellen.pycocotools.params import Params
from snellen.pycocotools.results import kind_of
from snellen.pycocotools.stored import StoredResults, StoredTruth, exact_ids, require_plain_ids

SHAPES: dict[str, ShapeKind] = {"bbox": "box", "segm": "mask", "keypoints": "keypoints"}
LOOK_UPS = Originals(COCO, "getAnnIds", "loadAnns", "annToRLE")


def annotations_of(coco: Any, settings: Params) -> list[dict[str, Any]]:
    """The annotations on the images, and with ``useCats`` of the categories, being evaluated."""
    categories = settings.catIds if settings.useCats else []
    if not LOOK_UPS.kept_by(coco) or not len(settings.imgIds):
        return coco.loadAnns(coco.getAnnIds(imgIds=settings.imgIds, catIds=categories))  # type: ignore[no-any-return]
    if (listed := _unindexed(coco)) and not coco._unbuilt.lacks_rectangles:
        found = annotations_kernel.having(listed, "image_id", settings.imgIds)
    else:
        found = annotations_kernel.on_images(coco.imgToAnns, coco.anns, settings.imgIds)
    return annotations_kernel.having(found, "category_id", categories) if len(categories) else found


class Columns:
    """Raises InputError for anything that the step-by-step route should judge instead."""

    def __init__(self, settings: Params) -> None:
        self._settings = settings
        self._shape = SHAPES[settings.iouType]
        sigmas = tuple(settings.kpt_oks_sigmas) if self._shape == "keypoints" else ()
        self._rules = ShapeRules(self._shape, keypoint_sigmas=sigmas)
        require_plain_ids([*settings.imgIds, *settings.catIds])
        self._ids = as_ids(settings.imgIds)
        self._images = positions_of(self._ids)
        self._classes = positions_of(as_ids(settings.catIds))
        if (len(self._images), len(self._classes)) != (len(self._ids), len(settings.catIds)):
            raise InputError("An id is repeated.")

    def of(self, truth: COCO, results: COCO) -> tuple[Objects, Predictions]:
        """The objects and the predictions."""
        sizes = self._sizes(truth)
        objects = self._stored_objects(truth, sizes)
        if objects is None:
            annotations = annotations_of(truth, self._settings)
            objects = self._of_dictionaries(annotations, TRUE_FIELDS[self._shape], sizes, truth)
            annotations_kernel.mark_ignored(annotations, self._shape == "keypoints")
        predictions = self._stored_predictions(results, sizes)
        if predictions is None:
            annotations = _unindexed(results) or annotations_of(results, self._settings)
            fields = (*PREDICTED_FIELDS[self._shape], "area")
            predictions = self._of_dictionaries(annotations, fields, sizes, results)
        if self._shape == "keypoints":
            points = len(self._settings.kpt_oks_sigmas)
            for side in (objects, predictions):
                assert isinstance(side.shapes, PoseShapes)
                if len(side) and side.shapes.points.shape[1] != points:
                    raise InputError("The poses and the sigmas differ in length.")
        assert isinstance(objects, Objects) and isinstance(predictions, Predictions)
        return objects, predictions

    def _sizes(self, truth: COCO) -> Floats:
        """Each image's width and height, which masks must all have."""
        if self._shape != "mask":
            return np.full((len(self._ids), 2), np.nan)
        if isinstance(stored := stored_of(truth), StoredTruth) and "imgs" not in vars(truth):
            whole = stored.truth("mask")
            if not whole.positions.keys() >= self._images.keys():
                raise InputError("An image is unknown.")
            return whole.catalog.sizes[[whole.positions[key] for key in self._ids]]
        images = [truth.imgs.get(key, {}) for key in self._settings.imgIds]
        sides = [image.get(side) for image in images for side in ("width", "height")]
        if not all(isinstance(side, int | np.integer) for side in sides):
            raise InputError("An image has no size.")
        return np.array(sides, np.float64).reshape(-1, 2)

    def _stored_objects(self, coco: COCO, sizes: Floats) -> Instances | None:
        if not isinstance(stored := stored_of(coco), StoredTruth):
            return None
        truth = stored.truth(self._shape)
        if not truth.positions.keys() >= self._images.keys():
            raise InputError("An image is unknown.")
        images = np.array([truth.positions[key] for key in self._ids], np.int64)
        if self._shape == "mask" and not np.array_equal(truth.catalog.sizes[images], sizes):
            return None
        objects = truth.objects.of_images(images)
        moved = moves(truth.catalog.classes, self._classes)
        return _listed(replace(objects, label=moved[objects.label]))

    def _stored_predictions(self, coco: COCO, sizes: Floats) -> Instances | None:
        stored = stored_of(coco)
        if not isinstance(stored, StoredResults):
            return None
        own = PREDICTED_FIELDS[self._shape][0]
        if own not in stored.keys or (kind := kind_of(stored.keys)) not in ("bbox", own):
            return None
        wanted = field_bits(*ID_FIELDS, *PREDICTED_FIELDS[self._shape])
        records = Records.of(stored.records.columns, stored.records.names, wanted)
        require_plain_ids(records.names)
        listing = raw_annotations_of(records, "", "", self._shape)
        if kind == "bbox":
            listing.areas = box_areas(stored.records.columns["bbox"])
        return self._instances(listing, np.arange(1.0, len(listing) + 1), sizes)

    def _of_dictionaries(
        self, annotations: list[dict[str, Any]], fields: tuple[str, ...], sizes: Floats, coco: COCO
    ) -> Instances:
        records = records_of(annotations, field_bits(*ID_FIELDS, "id", *fields))
        require_plain_ids(records.names)
        needed = field_bits("id", *fields)
        if (records.columns["present"] & needed != needed).any():
            raise InputError("A field is missing.")
        side = self._instances(
            raw_annotations_of(records, "", "", self._shape), exact_ids(records), sizes
        )
        if len(records.columns.get("outlines", ())):  # leave RLEs behind, as _prepare does
            annotations_kernel.compress_masks(annotations, coco.annToRLE)
        return side

    def _instances(self, listing: RawAnnotations, ids: Floats, sizes: Floats) -> Instances:
        image = listing.images.positions_in(self._images)
        label = listing.classes.positions_in(self._classes)
        conversion = Conversion(listing, image, label, sizes, self._rules)
        side = conversion.objects() if listing.scores is None else conversion.predictions()
        if listing.scores is not None and np.isnan(listing.scores).any():
            raise InputError("A score is NaN.")
        side.ids = ids
        return _listed(side)


def _unindexed(coco: COCO) -> list[dict[str, Any]]:
    return [] if coco._unbuilt is None else coco._unbuilt.listed


def _listed(side: Instances) -> Instances:
    """The rows whose image and category are being evaluated."""
    if min(side.image.min(initial=0), side.label.min(initial=0)) >= 0:
        return side
    return side.take(np.flatnonzero((side.image >= 0) & (side.label >= 0)))
