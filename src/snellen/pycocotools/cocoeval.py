"""pycocotools' ``COCOeval``."""

import copy
import datetime
import operator
import time
from collections import defaultdict
from typing import Any

import numpy as np

from snellen.core.errors import InputError
from snellen.geometry.keypoints import similarity
from snellen.geometry.pairs import Candidates
from snellen.pycocotools import accumulating, annotations_kernel
from snellen.pycocotools import mask as maskUtils
from snellen.pycocotools.cell_kernel import by_score, headed, record_of
from snellen.pycocotools.collector import collector_paused
from snellen.pycocotools.columns import LOOK_UPS, SHAPES, Columns, annotations_of
from snellen.pycocotools.matched import Matched
from snellen.pycocotools.overrides import Originals
from snellen.pycocotools.params import Params
from snellen.pycocotools.records import Record
from snellen.pycocotools.records_kernel import key_without_objects
from snellen.pycocotools.summary import caps_of_curves, summarise

__all__ = ["COCOeval", "Params", "maskUtils"]
_ON_DEMAND = ("evalImgs", "ious", "_gts", "_dts")


class COCOeval:
    """Scores results in three steps: ``evaluate``, ``accumulate`` and ``summarize``.

    While none of the smaller steps is overridden, ``evaluate`` matches everything at once, and
    ``evalImgs``, ``ious``, ``_gts``, ``_dts`` and ``eval`` are built when they are first read.
    """

    def __init__(self, cocoGt: Any = None, cocoDt: Any = None, iouType: str = "segm") -> None:
        if not iouType:
            print("iouType not specified. use default iouType segm")
        self.cocoGt = cocoGt
        self.cocoDt = cocoDt
        self.evalImgs: Any = defaultdict(list)
        self.eval: dict[str, Any] = {}
        self._gts: Any = defaultdict(list)
        self._dts: Any = defaultdict(list)
        self.params = Params(iouType=iouType)
        self._paramsEval: Any = {}
        self.stats: Any = []
        self.ious: Any = {}
        if cocoGt is not None:
            self.params.imgIds = sorted(cocoGt.getImgIds())
            self.params.catIds = sorted(cocoGt.getCatIds())

    def evaluate(self) -> None:
        """Match each image's detections of each category."""
        start = time.time()
        print("Running per image evaluation...")
        p = self.params
        if p.useSegm is not None:
            p.iouType = "segm" if p.useSegm == 1 else "bbox"
            print(f"useSegm (deprecated) is not None. Running {p.iouType} evaluation")
        print(f"Evaluate annotation type *{p.iouType}*")
        p.imgIds = _unique(p.imgIds)
        if p.useCats:
            p.catIds = _unique(p.catIds)
        p.maxDets = sorted(p.maxDets)
        with collector_paused():
            if not self._evaluate_at_once():
                self._evaluate_in_steps()
        self._paramsEval = _copied(self.params)
        print(f"DONE (t={time.time() - start:0.2f}s).")

    def _prepare(self) -> None:
        """Sort the annotations into ``_gts`` and ``_dts``, by image and category."""
        self._gts, self._dts = _cells(self.cocoGt, self.cocoDt, self.params)
        self.evalImgs = defaultdict(list)
        self.eval = {}

    def computeIoU(self, imgId: Any, catId: Any) -> Any:
        """The D x G overlaps in one image and category, by falling score; ``[]`` if it has none."""
        objects, detections = self._sides(imgId, catId)
        if not objects or not detections:
            return []
        key = {"segm": "segmentation", "bbox": "bbox"}[self.params.iouType]
        shapes = [one[key] for one in by_score(detections, self.params.maxDets[-1])]
        crowd = [one["iscrowd"] for one in objects]
        return maskUtils.iou(shapes, [one[key] for one in objects], crowd)

    def computeOks(self, imgId: Any, catId: Any) -> Any:
        """The same for poses, by object keypoint similarity."""
        objects = self._gts[imgId, catId]
        detections = by_score(self._dts[imgId, catId], self.params.maxDets[-1])
        if not objects or not detections:
            return []
        sigmas = list(self.params.kpt_oks_sigmas)
        poses, true_poses = (
            _column(side, "keypoints").reshape(len(side), len(sigmas), 3)
            for side in (detections, objects)
        )
        truth = (
            true_poses,
            _column(objects, "bbox").reshape(len(objects), 4),
            _column(objects, "area"),
        )
        rows, true_rows = Candidates.every(len(detections), len(objects)).rows()
        return similarity(poses, rows, truth, true_rows, sigmas).reshape(len(detections), -1)

    def evaluateImg(self, imgId: Any, catId: Any, aRng: Any, maxDet: Any) -> dict[str, Any] | None:
        """The matches in one image, category and size band; None if both sides are empty."""
        objects, detections = self._sides(imgId, catId)
        if not objects and not detections:
            return None
        detections, thresholds = by_score(detections, maxDet), self.params.iouThrs
        if not objects:
            return Record(
                aRng, key_without_objects(imgId, catId, aRng, maxDet, thresholds, detections)
            )
        found = record_of(objects, detections, self.ious[imgId, catId], thresholds, aRng)
        return headed(imgId, catId, aRng, maxDet, found)

    def accumulate(self, p: Any = None) -> None:
        """Pool the matches into the ``precision``, ``recall`` and ``scores`` of ``eval``."""
        print("Accumulating evaluation results...")
        start = time.time()
        matched = None if "evalImgs" in vars(self) else vars(self).get("_matched")
        if matched is None and not len(self.evalImgs):
            print("Please run evaluate() first")
        p = self.params if p is None else p
        p.catIds = p.catIds if p.useCats == 1 else [-1]
        about = {"params": p, "date": datetime.datetime.now().strftime("%Y-%m-%d %H:%M:%S")}
        if matched is not None and _agree(matched.settings, p, self._paramsEval):
            self._accumulated = matched, about
            vars(self).pop("eval", None)
        else:
            with collector_paused():
                self.eval = _eval(
                    about, accumulating.of_records(self.evalImgs, p, self._paramsEval)
                )
        print(f"DONE (t={time.time() - start:0.2f}s).")

    def summarize(self) -> None:
        """Print the usual means, and put them in ``stats``."""
        p = self.params
        matched = None if "eval" in vars(self) else self._accumulated[0]
        if matched and _agree(matched.settings, p) and len(set(p.maxDets)) == len(p.maxDets):
            caps = caps_of_curves(p)
            self.stats = summarise(accumulating.for_summary(matched, caps), p, caps)
        elif self.eval:
            self.stats = summarise(self.eval, p, p.maxDets)
        else:
            raise RuntimeError("Please run accumulate() first")

    def __str__(self) -> str:
        self.summarize()
        return ""

    def __getattr__(self, name: str) -> Any:
        state = vars(self)
        if name == "eval" and "_accumulated" in state:
            source, about = state["_accumulated"]
            return state.setdefault(name, _eval(about, accumulating.of_matched(source)))
        if name not in _ON_DEMAND or "_matched" not in state:
            raise AttributeError(f"{type(self).__name__!r} object has no attribute {name!r}")
        matched: Matched = state["_matched"]
        with collector_paused():
            if name == "evalImgs":
                state[name] = matched.records()
            elif name == "ious":
                state[name] = matched.overlaps()
            else:
                truth, results = state["_evaluated"]
                cells = _cells(truth, results, matched.settings)
                for key, value in zip(("_gts", "_dts"), cells, strict=True):
                    state.setdefault(key, value)
        return state[name]

    def _sides(self, image: Any, category: Any) -> tuple[list[Any], list[Any]]:
        if self.params.useCats:
            key = image, category
            return self._gts[key], self._dts[key]
        keys = [(image, each) for each in self.params.catIds]
        objects = [one for key in keys for one in self._gts[key]]
        return objects, [one for key in keys for one in self._dts[key]]

    def _evaluate_at_once(self) -> bool:
        """Match on columns, unless something calls for the steps one by one."""
        p = self.params
        is_own = _STEPS.kept_by(self) and _OVERLAP.kept_by(maskUtils)
        is_own = is_own and LOOK_UPS.kept_by(self.cocoGt) and LOOK_UPS.kept_by(self.cocoDt)
        is_usual = p.iouType in SHAPES and (p.useCats or p.iouType != "keypoints")
        is_filled = all(map(len, (p.imgIds, p.catIds, p.iouThrs, p.areaRng))) and p.maxDets[0] > 0
        if not (is_own and is_usual and is_filled):
            return False
        try:
            sides = Columns(p).of(self.cocoGt, self.cocoDt)
        except InputError:
            return False
        self._matched = Matched(*sides, _copied(p))
        self._evaluated = self.cocoGt, self.cocoDt
        self.eval = {}
        for name in _ON_DEMAND:
            vars(self).pop(name, None)
        return True

    def _evaluate_in_steps(self) -> None:
        self._prepare()
        p = self.params
        categories = p.catIds if p.useCats else [-1]
        overlap = self.computeOks if p.iouType == "keypoints" else self.computeIoU
        self.ious = {(i, k): overlap(i, k) for i in p.imgIds for k in categories}
        places = ((i, k, band) for k in categories for band in p.areaRng for i in p.imgIds)
        self.evalImgs = [self.evaluateImg(*place, p.maxDets[-1]) for place in places]


_STEPS = Originals(COCOeval, "_prepare", "computeIoU", "computeOks", "evaluateImg")
_OVERLAP = Originals(maskUtils, "iou")


def _cells(truth: Any, results: Any, settings: Params) -> tuple[Any, Any]:
    objects, detections = annotations_of(truth, settings), annotations_of(results, settings)
    if settings.iouType == "segm":
        for annotations, coco in ((objects, truth), (detections, results)):
            annotations_kernel.compress_masks(annotations, coco.annToRLE)
    annotations_kernel.mark_ignored(objects, settings.iouType == "keypoints")
    return annotations_kernel.by_cell(objects), annotations_kernel.by_cell(detections)


def _unique(ids: Any) -> list[Any]:
    """As ``numpy.unique``, whose first call imports all of ``numpy.ma``."""
    ids = np.sort(np.asarray(ids), axis=None)
    return [*ids[:1], *ids[1:][ids[1:] != ids[:-1]]]


def _column(annotations: list[Any], key: str) -> Any:
    return np.array([annotation[key] for annotation in annotations], np.float64)


def _copied(settings: Params) -> Params:
    """A deep copy that does not visit each of thousands of ids."""
    lists = (ids for ids in (settings.imgIds, settings.catIds) if type(ids) is list)
    return copy.deepcopy(settings, {id(ids): list(ids) for ids in lists})


def _eval(about: dict[str, Any], arrays: dict[str, Any]) -> dict[str, Any]:
    return {**about, "counts": list(arrays["precision"].shape), **arrays}


def _agree(matched: Params, *others: Any) -> bool:
    """Whether the settings that lay out the arrays are still those that were matched under."""
    names = ["imgIds", "iouThrs", "recThrs", "areaRng", "maxDets", "useCats"]
    names += ["catIds"] if matched.useCats else []
    pairs = ((getattr(matched, k), getattr(other, k, ())) for k in names for other in others)
    return all(
        (
            type(one) is type(other) is list
            and all(map(operator.is_, one, other))
            and len(one) == len(other)
        )
        or np.array_equal(one, other)
        for one, other in pairs
    )
