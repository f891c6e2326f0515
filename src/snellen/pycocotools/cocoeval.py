"""pycocotools' ``COCOeval`` and ``Params``."""

import time
from types import ModuleType

import numpy as np

from snellen.coco_engine.datasets.dataset import IndexedDataset
from snellen.coco_engine.evaluation.evaluator import CocoEvaluator
from snellen.coco_engine.evaluation.summary import SummaryLine, describe_line
from snellen.core.arrays import Floats
from snellen.pycocotools import mask as maskUtils
from snellen.pycocotools.params import Params

__all__ = ["COCOeval", "Params", "maskUtils"]


class COCOeval(CocoEvaluator):
    """Scores results in three steps: ``evaluate``, ``accumulate`` and ``summarize``."""

    params: Params

    def __init__(
        self,
        cocoGt: IndexedDataset | None = None,
        cocoDt: IndexedDataset | None = None,
        iouType: str = "segm",
    ) -> None:
        if not iouType:
            print("iouType not specified. use default iouType segm")
        CocoEvaluator.__init__(self, cocoGt, cocoDt, Params(iouType=iouType))
        self.stats: Floats | list[float] = []

    def evaluate(self) -> None:
        """Match each image's detections of each category."""
        start = time.time()
        print("Running per image evaluation...")
        params = self.params
        if params.useSegm is not None:
            params.iouType = "segm" if params.useSegm == 1 else "bbox"
            print(f"useSegm (deprecated) is not None. Running {params.iouType} evaluation")
        print(f"Evaluate annotation type *{params.iouType}*")
        self._match_images()
        print(f"DONE (t={time.time() - start:0.2f}s).")

    def accumulate(self, p: Params | None = None) -> None:
        """Pool the matches into the ``precision``, ``recall`` and ``scores`` of ``eval``."""
        print("Accumulating evaluation results...")
        start = time.time()
        if not self._has_matches():
            print("Please run evaluate() first")
        self._pool_matches(self.params if p is None else p)
        print(f"DONE (t={time.time() - start:0.2f}s).")

    def summarize(self) -> None:
        """Print the usual means, and put them in ``stats``. Undefined is -1 here."""
        if self.params.iouType == "keypoints":
            lines = _keypoint_lines()
        else:
            lines = _detection_lines(self.params.maxDets)
        means = self._summary_means(lines)
        for line, mean in zip(lines, means, strict=True):
            print(describe_line(line, mean, self.params))
        self.stats = np.array(means)

    def __str__(self) -> str:
        self.summarize()
        return ""

    @property
    def _mask_functions(self) -> ModuleType:
        return maskUtils


def _detection_lines(caps: list[int]) -> list[SummaryLine]:
    sizes = "small", "medium", "large"
    return [
        SummaryLine("precision", 100 if 100 in caps else max(caps)),
        *(SummaryLine("precision", caps[2], threshold) for threshold in (0.5, 0.75)),
        *(SummaryLine("precision", caps[2], size_range=size) for size in sizes),
        *(SummaryLine("recall", cap) for cap in caps[:3]),
        *(SummaryLine("recall", caps[2], size_range=size) for size in sizes),
    ]


def _keypoint_lines() -> list[SummaryLine]:
    precision = [
        SummaryLine("precision", 20),
        *(SummaryLine("precision", 20, threshold) for threshold in (0.5, 0.75)),
        *(SummaryLine("precision", 20, size_range=size) for size in ("medium", "large")),
    ]
    return precision + [line._replace(array="recall") for line in precision]
