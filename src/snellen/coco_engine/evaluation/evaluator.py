"""Evaluate, accumulate and take means, with the state that callers read and assign."""

import datetime
from collections import defaultdict
from collections.abc import Sequence
from types import ModuleType
from typing import Any

import numpy as np

from snellen.coco_engine import mask_kernel
from snellen.coco_engine.datasets import annotations_kernel
from snellen.coco_engine.datasets.dataset import IndexedDataset, select_annotations
from snellen.coco_engine.evaluation.accumulate import (
    CurveArrays,
    accumulate_for_summary,
    accumulate_matched,
    accumulate_records,
)
from snellen.coco_engine.evaluation.cell_steps_kernel import CellSteps
from snellen.coco_engine.evaluation.fast_route import NeedsSteps, instances_for_fast_route
from snellen.coco_engine.evaluation.joined_images import (
    ImageMatches,
    JoinedImages,
    join_columns,
    join_records,
)
from snellen.coco_engine.evaluation.lvis import screen_annotations
from snellen.coco_engine.evaluation.matched_images import MatchedImages, Overlaps
from snellen.coco_engine.evaluation.rules import COCO_RULES, ScoringRules
from snellen.coco_engine.evaluation.summary import SummaryLine, mean_of_line, precision_caps_of
from snellen.coco_engine.gc_pause import gc_paused
from snellen.coco_engine.image_records.evaluate_image_kernel import (
    best_detections,
)
from snellen.coco_engine.method_overrides import OriginalMethods
from snellen.coco_engine.settings import (
    ALL_CATEGORIES,
    CocoId,
    Entry,
    EvaluationSettings,
    copy_settings,
    have_same_layout,
    scored_categories,
    sort_settings,
)
from snellen.core.arrays import Floats
from snellen.geometry.keypoints import similarity
from snellen.geometry.pairs import Candidates

AnnotationsByCell = defaultdict[tuple[CocoId, CocoId], list[Entry]]  # by image and category
_BUILT_WHEN_READ = ("evalImgs", "ious", "_gts", "_dts")


class CocoEvaluator(CellSteps):
    """A stand-in calls ``_match_images``, ``_pool_matches`` and ``_summary_means`` in turn.

    While none of the smaller steps is overridden, everything is matched at once, and ``evalImgs``,
    ``ious``, ``_gts``, ``_dts`` and ``eval`` are built when they are first read.
    """

    cocoGt: IndexedDataset
    cocoDt: IndexedDataset
    params: EvaluationSettings
    evalImgs: Sequence[Entry | None]
    ious: dict[tuple[CocoId, CocoId], Overlaps]
    eval: dict[str, Any]
    _gts: AnnotationsByCell
    _dts: AnnotationsByCell
    _paramsEval: EvaluationSettings

    _scoring_rules: ScoringRules = COCO_RULES
    _needs_steps: NeedsSteps | None = None  # why the last evaluation went image by image

    def __init__(
        self,
        truth: IndexedDataset | None,
        results: IndexedDataset | None,
        settings: EvaluationSettings,
    ) -> None:
        """What is not known yet starts as the empty value that callers find in pycocotools."""
        not_known_yet: dict[str, object] = {
            "cocoGt": truth,
            "cocoDt": results,
            "evalImgs": defaultdict(list),
            "_paramsEval": {},
        }
        for name, value in not_known_yet.items():
            setattr(self, name, value)
        self.eval = {}
        self.ious = {}
        self._gts = defaultdict(list)
        self._dts = defaultdict(list)
        self.params = settings
        if truth is not None:
            settings.imgIds = sorted(truth.getImgIds())
            settings.catIds = sorted(truth.getCatIds())

    @property
    def _mask_functions(self) -> ModuleType:
        """The mask functions. A stand-in gives its own module, which callers may have patched."""
        return mask_kernel

    def _match_images(self) -> None:
        """Match each image's detections of each category."""
        sort_settings(self.params)
        with gc_paused():
            self._needs_steps = self._match_at_once()
            if self._needs_steps is not None:
                self._match_in_steps()
        self._paramsEval = copy_settings(self.params)

    def _has_matches(self) -> bool:
        return self._untouched_matches() is not None or len(self.evalImgs) > 0

    def _pool_matches(self, settings: EvaluationSettings) -> None:
        """Pool the matches into the ``precision``, ``recall`` and ``scores`` of ``eval``."""
        if settings.useCats != 1:
            settings.catIds = [ALL_CATEGORIES]
        matched = self._untouched_matches()
        if (
            matched is not None
            and have_same_layout(matched.settings, settings)
            and have_same_layout(matched.settings, self._paramsEval)
        ):
            self._pool_when_read(matched, settings)
            return
        with gc_paused():
            arrays = accumulate_records(self.evalImgs, settings, self._paramsEval)
        self.eval = _as_eval(_heading_of(settings), arrays)

    def _pool_images(self, images: list[ImageMatches], settings: EvaluationSettings) -> None:
        """The same for distinct images of several batches, in place of the last evaluation."""
        joined = join_columns(images, settings)
        if joined is not None:
            self._pool_when_read(joined, settings)
            return
        evaluated = copy_settings(settings)
        evaluated.imgIds = [image.image_id for image in images]
        evaluated.catIds = scored_categories(settings)
        with gc_paused():
            arrays = accumulate_records(join_records(images), evaluated, evaluated)
        self.eval = _as_eval(_heading_of(settings), arrays)

    def _pool_when_read(
        self, matched: MatchedImages | JoinedImages, settings: EvaluationSettings
    ) -> None:
        self._pooled = matched, _heading_of(settings)
        vars(self).pop("eval", None)

    def _summary_means(self, lines: Sequence[SummaryLine]) -> list[float]:
        """Each line's mean, or -1. If nobody has read ``eval``, only what they need is traced."""
        settings = self.params
        matched = None if "eval" in vars(self) else self._pooled[0]
        caps_are_distinct = len(set(settings.maxDets)) == len(settings.maxDets)
        if matched and caps_are_distinct and have_same_layout(matched.settings, settings):
            precision_caps = precision_caps_of(lines, settings)
            arrays = accumulate_for_summary(matched, precision_caps)
        elif self.eval:
            precision_caps, arrays = settings.maxDets, self.eval
        else:
            raise RuntimeError("Please run accumulate() first")
        return [mean_of_line(line, arrays, settings, precision_caps) for line in lines]

    def _prepare(self) -> None:
        """Sort the annotations into ``_gts`` and ``_dts``, by image and category."""
        with gc_paused():
            self._gts, self._dts = _group_by_cell(
                self.cocoGt, self.cocoDt, self.params, self._scoring_rules
            )
        self.evalImgs = defaultdict(list)  # type: ignore[assignment]
        self.eval = {}

    def computeOks(self, imgId: CocoId, catId: CocoId) -> Overlaps:
        """The same for poses, by object keypoint similarity."""
        objects = self._gts[imgId, catId]
        detections = best_detections(self._dts[imgId, catId], self.params.maxDets[-1])
        if not objects or not detections:
            return []
        sigmas = list(self.params.kpt_oks_sigmas)
        poses = _column(detections, "keypoints").reshape(len(detections), len(sigmas), 3)
        truth = (
            _column(objects, "keypoints").reshape(len(objects), len(sigmas), 3),
            _column(objects, "bbox").reshape(len(objects), 4),
            _column(objects, "area"),
        )
        rows, true_rows = Candidates.every(len(detections), len(objects)).rows()
        return similarity(poses, rows, truth, true_rows, sigmas).reshape(len(detections), -1)

    def __getattr__(self, name: str) -> Any:
        attributes = vars(self)
        if name == "eval" and "_pooled" in attributes:
            matched, heading = self._pooled
            return attributes.setdefault(name, _as_eval(heading, accumulate_matched(matched)))
        if name not in _BUILT_WHEN_READ or "_matched" not in attributes:
            raise AttributeError(f"{type(self).__name__!r} object has no attribute {name!r}")
        with gc_paused():
            if name == "evalImgs":
                attributes[name] = self._matched.records()
            elif name == "ious":
                attributes[name] = self._matched.overlaps()
            else:
                truth, results, rules = self._matched_input
                objects, detections = _group_by_cell(truth, results, self._matched.settings, rules)
                attributes.setdefault("_gts", objects)
                attributes.setdefault("_dts", detections)
        return attributes[name]

    def _untouched_matches(self) -> MatchedImages | None:
        """The matches as columns, while nobody has read or assigned ``evalImgs``."""
        return None if "evalImgs" in vars(self) else vars(self).get("_matched")

    def _match_at_once(self) -> NeedsSteps | None:
        """Match on columns, or else say why the steps must be called one by one."""
        if not (_STEPS.are_kept_by(self) and _OVERLAP.are_kept_by(self._mask_functions)):
            return NeedsSteps("A step of the evaluation is overridden.")
        sides = instances_for_fast_route(self.cocoGt, self.cocoDt, self.params, self._scoring_rules)
        if isinstance(sides, NeedsSteps):
            return sides
        self._matched = MatchedImages(*sides, copy_settings(self.params))
        self._matched_input = self.cocoGt, self.cocoDt, self._scoring_rules
        self.eval = {}
        for name in _BUILT_WHEN_READ:
            vars(self).pop(name, None)
        return None

    def _match_in_steps(self) -> None:
        self._prepare()
        settings = self.params
        categories = scored_categories(settings)
        overlaps_in = self.computeOks if settings.iouType == "keypoints" else self.computeIoU
        self.ious = {
            (image, category): overlaps_in(image, category)
            for image in settings.imgIds
            for category in categories
        }
        self.evalImgs = [
            self.evaluateImg(image, category, size_range, settings.maxDets[-1])
            for category in categories
            for size_range in settings.areaRng
            for image in settings.imgIds
        ]


_STEPS = OriginalMethods(CocoEvaluator, "_prepare", "computeIoU", "computeOks", "evaluateImg")
_OVERLAP = OriginalMethods(mask_kernel, "iou")


def _group_by_cell(
    truth: IndexedDataset,
    results: IndexedDataset,
    settings: EvaluationSettings,
    rules: ScoringRules,
) -> tuple[AnnotationsByCell, AnnotationsByCell]:
    objects = select_annotations(truth, settings)
    detections = select_annotations(results, settings, of_any_category=rules.screens)
    if rules.screens:
        objects, detections = screen_annotations(
            objects, detections, truth, settings, rules.screening
        )
    if settings.iouType == "segm":
        if not rules.replaces_polygons:
            objects = [dict(annotation) for annotation in objects]
            detections = [dict(annotation) for annotation in detections]
        annotations_kernel.compress_masks(objects, truth.annToRLE)
        annotations_kernel.compress_masks(detections, results.annToRLE)
    annotations_kernel.mark_ignored(objects, settings.iouType == "keypoints")
    return annotations_kernel.group_by_cell(objects), annotations_kernel.group_by_cell(detections)


def _column(annotations: list[Entry], key: str) -> Floats:
    return np.array([annotation[key] for annotation in annotations], np.float64)


def _heading_of(settings: EvaluationSettings) -> Entry:
    return {"params": settings, "date": datetime.datetime.now().strftime("%Y-%m-%d %H:%M:%S")}


def _as_eval(heading: Entry, arrays: CurveArrays) -> dict[str, Any]:
    return {**heading, "counts": list(arrays["precision"].shape), **arrays}
