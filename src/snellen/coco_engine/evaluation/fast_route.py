"""The truth and the results of an evaluation as columns, when they hold nothing unusual."""

from collections.abc import Sized
from dataclasses import dataclass, replace
from typing import TypeVar

import numpy as np

from snellen.coco_engine.datasets import annotations_kernel
from snellen.coco_engine.datasets.dataset import (
    LOOK_UPS,
    IndexedDataset,
    add_rectangles,
    scanned_file_of,
    select_annotations,
    unindexed_results,
)
from snellen.coco_engine.datasets.load_results import result_kind
from snellen.coco_engine.datasets.scanned_files import (
    ObjectsOfFile,
    ScannedResults,
    ScannedTruth,
    has_quoted_number,
)
from snellen.coco_engine.evaluation.lvis import screen_instances
from snellen.coco_engine.evaluation.rules import ScoringRules
from snellen.coco_engine.settings import CocoId, Entry, EvaluationSettings
from snellen.core.arrays import Codes, Floats
from snellen.core.errors import InputError
from snellen.core.ids import Id, as_ids, moves, positions_of
from snellen.formats.objects.annotations import RawAnnotations, ShapeKind
from snellen.formats.objects.coco.fields import ID_FIELDS, PREDICTED_FIELDS, TRUE_FIELDS, field_bits
from snellen.formats.objects.coco.objects_kernel import records_of
from snellen.formats.objects.coco.reader import raw_annotations_of
from snellen.formats.objects.coco.records import Records
from snellen.geometry.boxes import box_areas
from snellen.matching.conversion import Conversion, ShapeRules
from snellen.matching.instances import Instances, Objects, ObjectsByImage, Predictions
from snellen.matching.shapes import PoseShapes

SHAPE_KINDS: dict[str, ShapeKind] = {
    "bbox": "box",
    "segm": "mask",
    "boundary": "mask",
    "keypoints": "keypoints",
}
OPTIONAL_FIELDS = ("iscrowd",)
S = TypeVar("S", bound=Instances)


@dataclass(frozen=True)
class NeedsSteps:
    """Why an evaluation must go image by image, on dictionaries. The input may well be valid."""

    reason: str


def instances_for_fast_route(
    truth: IndexedDataset,
    results: IndexedDataset,
    settings: EvaluationSettings,
    rules: ScoringRules,
) -> tuple[Objects, Predictions] | NeedsSteps:
    """What takes part. ``image`` and ``label`` are positions in the settings' lists."""
    if not (LOOK_UPS.are_kept_by(truth) and LOOK_UPS.are_kept_by(results)):
        return NeedsSteps("A data set's look-ups are overridden.")
    unusual = _check_settings(settings, rules)
    if unusual is not None:
        return unusual
    try:
        sides = _ColumnReader(settings, rules).read(truth, results)
    except InputError as refusal:  # of snellen's reader, which is stricter than COCO's libraries
        return NeedsSteps(str(refusal))
    if isinstance(sides, NeedsSteps):
        return sides
    objects, predictions = sides
    if rules.screens:
        predictions = _evaluated_rows(predictions, predictions.image)
        return screen_instances(objects, predictions, truth, settings, rules.screening)
    return objects, _evaluated_rows(predictions, predictions.image, predictions.label)


def _check_settings(settings: EvaluationSettings, rules: ScoringRules) -> NeedsSteps | None:
    lacks_ratio = settings.iouType == "boundary" and rules.boundary_ratio is None
    if settings.iouType not in SHAPE_KINDS or lacks_ratio:
        return NeedsSteps("The kind of overlap is unknown.")
    if settings.iouType == "keypoints" and not settings.useCats:
        return NeedsSteps("Poses are scored without categories.")
    axes: list[Sized] = [settings.imgIds, settings.catIds, settings.iouThrs, settings.areaRng]
    if not all(map(len, axes)) or settings.maxDets[0] <= 0:
        return NeedsSteps("A setting is empty.")
    if has_quoted_number([*settings.imgIds, *settings.catIds]):
        return NeedsSteps("An id is a quoted number.")
    return None


def _check_records(records: Records, fields: tuple[str, ...]) -> NeedsSteps | None:
    if has_quoted_number(records.names):
        return NeedsSteps("An id is a quoted number.")
    needed = field_bits("id", *(field for field in fields if field not in OPTIONAL_FIELDS))
    if (records.columns["present"] & needed != needed).any():
        return NeedsSteps("A field is missing.")
    if not abs(records.columns["id"]).max(initial=0) < 2**53:
        return NeedsSteps("An annotation's id is too large for a double.")
    if np.isnan(records.columns["area"]).any():
        return NeedsSteps("An area is NaN.")
    return None


class _ColumnReader:
    """Takes each side from its file's columns while they stand, or else from its dictionaries."""

    def __init__(self, settings: EvaluationSettings, rules: ScoringRules) -> None:
        self._settings = settings
        self._rules = rules
        self._kind = SHAPE_KINDS[settings.iouType]
        sigmas = tuple(settings.kpt_oks_sigmas) if self._kind == "keypoints" else ()
        self._shape_rules = ShapeRules(
            self._kind, boundary_ratio=rules.boundary_ratio, keypoint_sigmas=sigmas
        )
        self._true_fields = TRUE_FIELDS[self._kind]
        self._image_ids = _as_plain_ids(settings.imgIds)
        self._images = positions_of(self._image_ids)
        self._categories = positions_of(_as_plain_ids(settings.catIds))

    def read(
        self, truth: IndexedDataset, results: IndexedDataset
    ) -> tuple[Objects, Predictions] | NeedsSteps:
        """Predictions of other images or categories are kept, with the position -1."""
        counts = len(self._settings.imgIds), len(self._settings.catIds)
        if (len(self._images), len(self._categories)) != counts:
            return NeedsSteps("An id is repeated.")
        sizes = self._image_sizes(truth)
        if self._kind == "mask" and np.isnan(sizes).any():
            return NeedsSteps("An image has no size.")
        objects = self._objects(truth, sizes)
        if isinstance(objects, NeedsSteps):
            return objects
        predictions = self._predictions(results, sizes)
        if isinstance(predictions, NeedsSteps):
            return predictions
        if np.isnan(predictions.scores).any():
            return NeedsSteps("A score is NaN.")
        for shapes in (objects.shapes, predictions.shapes):
            if isinstance(shapes, PoseShapes) and len(shapes):
                point_count = shapes.points.shape[1]
                if point_count != len(self._shape_rules.keypoint_sigmas):
                    return NeedsSteps("The poses and the sigmas differ in length.")
        return _evaluated_rows(objects, objects.image, objects.label), predictions

    def _image_sizes(self, truth: IndexedDataset) -> Floats:
        """Each image's width and height, which only masks need. NaN is unknown."""
        unknown = np.full((len(self._image_ids), 2), np.nan)
        if self._kind != "mask":
            return unknown
        scanned = scanned_file_of(truth)
        if isinstance(scanned, ScannedTruth) and "imgs" not in vars(truth):
            return scanned.image_sizes(self._image_ids)
        images = [truth.imgs.get(key, {}) for key in self._settings.imgIds]
        sides = [image.get(side) for image in images for side in ("width", "height")]
        if not all(isinstance(side, int | np.integer) for side in sides):
            return unknown
        return np.array(sides, np.float64).reshape(-1, 2)

    def _objects(self, truth: IndexedDataset, sizes: Floats) -> Objects | NeedsSteps:
        scanned = scanned_file_of(truth)
        if isinstance(scanned, ScannedTruth) and (
            self._kind != "mask" or np.array_equal(scanned.image_sizes(self._image_ids), sizes)
        ):
            return self._objects_of_file(scanned)
        annotations = select_annotations(truth, self._settings)
        records = records_of(annotations, field_bits(*ID_FIELDS, "id", *self._true_fields))
        unusual = _check_records(records, self._true_fields)
        if unusual is not None:
            return unusual
        objects = _as_objects(self._conversion(self._raw(records), sizes), records)
        self._compress_polygons(annotations, records, truth)
        annotations_kernel.mark_ignored(annotations, self._kind == "keypoints")
        return objects

    def _objects_of_file(self, scanned: ScannedTruth) -> Objects | NeedsSteps:
        """The whole file is converted once, since training loops ask for it batch by batch."""
        key = self._true_fields, self._shape_rules
        if key not in scanned.converted:
            converted = self._convert_file(scanned)
            if isinstance(converted, NeedsSteps):
                return converted
            scanned.converted[key] = converted
        by_image, positions, category_ids = scanned.converted[key]
        images = [positions.get(image, len(positions)) for image in self._image_ids]
        objects = by_image.of_images(np.array(images, np.int64))
        return replace(objects, label=moves(category_ids, self._categories)[objects.label])

    def _convert_file(self, scanned: ScannedTruth) -> ObjectsOfFile | NeedsSteps:
        records = scanned.records(self._true_fields)
        unusual = _check_records(records, self._true_fields)
        if unusual is not None:
            return unusual
        raw = self._raw(records)
        image_ids = raw.images.values
        sizes = np.full((len(image_ids), 2), np.nan)
        if self._kind == "mask":
            sizes = scanned.image_sizes(image_ids)
        conversion = Conversion(raw, raw.images.codes, raw.classes.codes, sizes, self._shape_rules)
        by_image = ObjectsByImage(_as_objects(conversion, records), len(image_ids) + 1)
        return ObjectsOfFile(by_image, positions_of(image_ids), raw.classes.values)

    def _predictions(self, results: IndexedDataset, sizes: Floats) -> Predictions | NeedsSteps:
        scanned = scanned_file_of(results)
        shape_field = PREDICTED_FIELDS[self._kind][0]
        if isinstance(scanned, ScannedResults) and shape_field in scanned.keys:
            gives_area = result_kind(scanned.keys)
            if gives_area in ("bbox", shape_field):
                return self._predictions_of_file(scanned, gives_area, sizes)
        if self._kind == "mask":
            add_rectangles(results)
        annotations = unindexed_results(results) or select_annotations(
            results, self._settings, of_any_category=self._rules.screens
        )
        fields = (*PREDICTED_FIELDS[self._kind], "area")
        records = records_of(annotations, field_bits(*ID_FIELDS, "id", *fields))
        unusual = _check_records(records, fields)
        if unusual is not None:
            return unusual
        predictions = self._conversion(self._raw(records), sizes).predictions()
        predictions.ids = records.columns["id"]
        self._compress_polygons(annotations, records, results)
        return predictions

    def _predictions_of_file(
        self, scanned: ScannedResults, gives_area: str, sizes: Floats
    ) -> Predictions | NeedsSteps:
        columns, names = scanned.records.columns, scanned.records.names
        if has_quoted_number(names):
            return NeedsSteps("An id is a quoted number.")
        wanted = field_bits(*ID_FIELDS, *PREDICTED_FIELDS[self._kind])
        raw = self._raw(Records.of(columns, names, wanted))
        if gives_area == "bbox":
            raw.areas = box_areas(columns["bbox"])
        predictions = self._conversion(raw, sizes).predictions()
        predictions.ids = np.arange(1.0, len(raw) + 1)
        return predictions

    def _raw(self, records: Records) -> RawAnnotations:
        return raw_annotations_of(records, "the input", "annotation", self._kind)

    def _conversion(self, raw: RawAnnotations, sizes: Floats) -> Conversion:
        image = raw.images.positions_in(self._images)
        label = raw.classes.positions_in(self._categories)
        return Conversion(raw, image, label, sizes, self._shape_rules)

    def _compress_polygons(
        self, annotations: list[Entry], records: Records, dataset: IndexedDataset
    ) -> None:
        """Leave RLEs in the dictionaries, as ``_prepare`` does."""
        if self._rules.replaces_polygons and len(records.columns.get("outlines", ())):
            annotations_kernel.compress_masks(annotations, dataset.annToRLE)


def _as_plain_ids(ids: list[CocoId]) -> list[Id]:
    """Sorting the settings makes ids NumPy's integers, which are quick to convert."""
    if set(map(type, ids)) == {np.int64}:
        return list(map(int, ids))
    return as_ids(ids)


def _as_objects(conversion: Conversion, records: Records) -> Objects:
    objects = conversion.objects()
    objects.ids = records.columns["id"]
    return objects


def _evaluated_rows(side: S, *positions: Codes) -> S:
    """The rows that have no -1 in these columns."""
    if all(column.min(initial=0) >= 0 for column in positions):
        return side
    return side.where(np.min(positions, axis=0) >= 0)
