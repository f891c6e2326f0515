"""faster-coco-eval's evaluator. ``faster_eval_api`` has the names under which callers use it."""

import logging
import time
from collections.abc import Sequence
from typing import NoReturn

import numpy as np

from snellen.coco_engine.datasets.dataset import IndexedDataset, annotated_categories
from snellen.coco_engine.evaluation.accumulate import UNDEFINED
from snellen.coco_engine.evaluation.evaluator import CocoEvaluator
from snellen.coco_engine.evaluation.joined_images import BatchInSteps, ImageMatches
from snellen.coco_engine.evaluation.lvis import frequency_groups
from snellen.coco_engine.evaluation.rules import ScoringRules
from snellen.coco_engine.evaluation.summary import SummaryLine, describe_line
from snellen.coco_engine.settings import copy_settings
from snellen.core.arrays import Floats
from snellen.faster_coco_eval.core import mask as maskUtils
from snellen.faster_coco_eval.core.coco import COCO, PrintFunction
from snellen.faster_coco_eval.core.image_table import images_in, table_of
from snellen.faster_coco_eval.core.params import Params, SizeRanges, check_iou_type
from snellen.faster_coco_eval.core.summary import (
    Statistic,
    detection_statistics,
    keypoint_statistics,
)
from snellen.faster_coco_eval.unsupported import unsupported
from snellen.matching.screening import ScreeningRules

__all__ = ["COCOeval", "Params", "maskUtils"]

logger = logging.getLogger("faster_coco_eval.core.cocoeval")

# Unlike the lvis package, this keeps crowds and empty shapes, and has no cap for a whole image.
LVIS_STYLE = ScreeningRules(only_checked_classes=True, excuse_partial_classes=True)
KEYS_BEYOND_STATS = 2  # AR_50 and AR_75, which only ``all_stats`` has


class COCOeval(CocoEvaluator):
    """Scores results in three steps: ``evaluate``, ``accumulate`` and ``summarize``.

    ``boundary_cpu_count`` and ``rle_iou_max_workers`` have no effect: snellen chooses its threads.
    """

    params: Params
    _image_table: Sequence[ImageMatches] | None = None  # once it is read or assigned

    def __init__(
        self,
        cocoGt: IndexedDataset | None = None,
        cocoDt: IndexedDataset | None = None,
        iouType: str = "segm",
        ranges: SizeRanges | None = None,
        print_function: PrintFunction = logger.info,
        extra_calc: bool = False,
        kpt_oks_sigmas: Sequence[float] | None = None,
        use_area: bool = True,
        lvis_style: bool = False,
        separate_eval: bool = False,
        boundary_dilation_ratio: float = 0.02,
        boundary_cpu_count: int = 4,
        rle_iou_max_workers: int = 8,
    ) -> None:
        CocoEvaluator.__init__(self, cocoGt, cocoDt, Params(iouType, kpt_oks_sigmas, ranges))
        self.stats: Floats | list[float] = []
        self.extra_calc = extra_calc
        self.use_area = use_area
        self.lvis_style = lvis_style
        self.separate_eval = separate_eval
        self.boundary_dilation_ratio = boundary_dilation_ratio
        self.matched = False
        self._set_printing(print_function)
        if iouType == "keypoints":
            if lvis_style:
                logger.warning("lvis_style has no effect on keypoints.")
                self.lvis_style = False
            if cocoGt is not None:
                self.params.catIds = annotated_categories(cocoGt)
        self._refuse_unsupported_settings()

    def evaluate(self) -> None:
        """Match each image's detections. Without ``separate_eval``, this also fills ``eval``."""
        start = time.time()
        self._refuse_unsupported_settings()
        self.print_function(f"Evaluate annotation type *{self.params.iouType}*")
        is_boundary = self.params.iouType == "boundary"
        self._scoring_rules = ScoringRules(
            screening=LVIS_STYLE if self.lvis_style else ScreeningRules(),
            boundary_ratio=self.boundary_dilation_ratio if is_boundary else None,
            replaces_polygons=False,
        )
        self._match_images()
        self._image_table = None
        if not self.separate_eval:
            self._pool_matches(copy_settings(self._paramsEval))
        self.print_function("COCOeval_opt.evaluate() finished...")
        self.print_function(f"DONE (t={time.time() - start:0.2f}s).")

    def accumulate(self) -> None:
        """With ``separate_eval``, pool ``_evalImgs_cpp`` into the arrays of ``eval``."""
        self.print_function("Accumulating evaluation results...")
        start = time.time()
        if self.separate_eval:
            if not self._paramsEval:
                raise AssertionError("Call evaluate() before accumulate().")
            settings = copy_settings(self._paramsEval)
            if self._image_table is None:
                self._pool_matches(settings)
            else:
                self._pool_images(images_in(self._image_table, settings), settings)
        self.print_function("COCOeval_opt.accumulate() finished...")
        self.print_function(f"DONE (t={time.time() - start:0.2f}s).")

    def summarize(self) -> None:
        """Print the means, and set ``stats`` and ``stats_as_dict``. Undefined is -1 here."""
        statistics = self._statistics()
        places = [place for place, each in enumerate(statistics) if each.line is not None]
        lines = [each.line for each in statistics if each.line is not None]
        self.all_stats = np.full(len(statistics), UNDEFINED)
        self.all_stats[places] = self._summary_means(lines)
        self._keys = [each.key for each in statistics]

        # LVIS's frequency groups come last in ``all_stats``, but are printed before the recall.
        for array in ("precision", "recall"):
            for (_, line, group), mean in zip(statistics, self.all_stats, strict=True):
                if line is not None and line.array == array:
                    categories = f"catIds={group:>3s}" if self.lvis_style else ""
                    self.print_function(describe_line(line, mean, self.params, categories))
        self.stats = self.all_stats
        if self.params.iouType != "keypoints":
            of_all_categories = [each for each in statistics if each.category_group == "all"]
            self.stats = self.all_stats[: len(of_all_categories) - KEYS_BEYOND_STATS]

    def run(self) -> None:
        """All three steps."""
        self.evaluate()
        self.accumulate()
        self.summarize()

    @property
    def stats_as_dict(self) -> dict[str, float]:
        """The summary's means, by name."""
        if "all_stats" not in vars(self):
            raise AttributeError("Call summarize() before reading stats_as_dict.")
        return dict(zip(self._keys, self.all_stats.tolist(), strict=True))

    @property
    def _evalImgs_cpp(self) -> Sequence[ImageMatches]:
        """An item for each category, size range and image. Callers join those of their batches."""
        if self._image_table is None:
            if not self._paramsEval:
                raise AttributeError("_evalImgs_cpp")
            batch = self._untouched_matches() or BatchInSteps(self._paramsEval, self.evalImgs)
            self._image_table = table_of(batch)
        return self._image_table

    @_evalImgs_cpp.setter
    def _evalImgs_cpp(self, table: Sequence[ImageMatches]) -> None:
        self._image_table = table

    @property
    def freq_groups(self) -> list[list[int]]:
        """The positions in ``catIds`` of the rare, the common and the frequent categories."""
        return list(frequency_groups(self.cocoGt, self.params.catIds).values())

    @property
    def extended_metrics(self) -> NoReturn:
        """Not supported."""
        raise unsupported("extended_metrics")

    def compute_mIoU(self) -> NoReturn:
        """Not supported."""
        raise unsupported("compute_mIoU")

    def compute_mAUC(self) -> NoReturn:
        """Not supported."""
        raise unsupported("compute_mAUC")

    def __str__(self) -> str:
        self.summarize()
        return repr(self)

    def _summarize(
        self, ap: int = 1, iouThr: float | None = None, areaRng: str = "all", maxDets: int = 100
    ) -> float:
        """Print and return one mean: of the precision if ``ap`` is 1, and else of the recall."""
        line = SummaryLine("precision" if ap == 1 else "recall", maxDets, iouThr, areaRng)
        if maxDets not in self.params.maxDets or areaRng not in self.params.areaRngLbl:
            raise ValueError(
                f"{maxDets} must be in params.maxDets, and {areaRng!r} in params.areaRngLbl."
            )
        self.eval = self.eval  # built once, since callers ask for many means
        (mean,) = self._summary_means([line])
        categories = "catIds=all" if self.lvis_style else ""
        self.print_function(describe_line(line, mean, self.params, categories))
        return mean

    def _statistics(self) -> list[Statistic]:
        if self.params.iouType == "keypoints":
            return keypoint_statistics(self.params)
        return detection_statistics(self.params, self.freq_groups if self.lvis_style else None)

    def _set_printing(self, print_function: PrintFunction) -> None:
        """``print`` spreads to the data sets, as it does in faster-coco-eval."""
        self.print_function = print_function
        if print_function is print:
            for dataset in (self.cocoGt, self.cocoDt):
                if isinstance(dataset, COCO):
                    dataset.print_function = print

    def _refuse_unsupported_settings(self) -> None:
        check_iou_type(self.params.iouType)
        if self.extra_calc:
            raise unsupported("extra_calc=True")
        if self.params.iouType == "keypoints" and not self.use_area:
            raise unsupported("use_area=False")
        if self.lvis_style and not self.params.useCats:
            raise unsupported("lvis_style=True with useCats=0")

    def _match_in_steps(self) -> None:
        if self.params.iouType == "boundary":
            assert self._needs_steps is not None
            raise unsupported(f'iouType="boundary" in this case ({self._needs_steps.reason})')
        CocoEvaluator._match_in_steps(self)
