"""Run pycocotools, steering round its known faults."""

import contextlib
import copy
import io
import warnings

import numpy as np
from pycocotools import mask as reference_masks
from pycocotools.coco import COCO
from pycocotools.cocoeval import COCOeval
from scipy import ndimage

import snellen

IOU_TYPES = {"box": "bbox", "mask": "segm", "boundary": "segm", "keypoints": "keypoints"}


def evaluate(truth, predictions, **options):
    """snellen's result, without warnings about the odd data that tests make on purpose."""
    with warnings.catch_warnings(action="ignore", category=snellen.InputWarning):
        return snellen.detection.evaluate(truth, predictions, **options)


def band(pixels, ratio=0.02):
    """A mask less its erosion, computed on pixels."""
    depth = max(1, round(ratio * np.hypot(*pixels.shape)))
    return (pixels > 0) & ~ndimage.minimum_filter(pixels > 0, 2 * depth + 1, mode="constant")


class BoundaryEval(COCOeval):
    def computeIoU(self, image, category):
        overlaps = super().computeIoU(image, category)
        if len(overlaps) == 0:
            return overlaps
        objects = self._gts[image, category]
        predictions = sorted(self._dts[image, category], key=lambda one: -one["score"])
        bands = [
            [
                reference_masks.encode(np.asfortranarray(band(self.cocoGt.annToMask(one))))
                for one in side
            ]
            for side in (predictions[: len(overlaps)], objects)
        ]
        outlines = reference_masks.iou(*bands, [0] * len(objects))
        return np.where(
            [one["iscrowd"] for one in objects], overlaps, np.minimum(overlaps, outlines)
        )


def pycocotools_run(truth, results, geometry="box", **params):
    """The accumulated evaluator. Ids count from 1, and predicted masks are sized by themselves."""
    truth, results = copy.deepcopy((truth, results))
    for number, annotation in enumerate(truth["annotations"], 1):
        annotation["id"] = number
    for result in results if IOU_TYPES[geometry] == "segm" else ():
        result.pop("bbox", None)
    with contextlib.redirect_stdout(io.StringIO()):
        coco = COCO()
        coco.dataset = truth
        coco.createIndex()
        kind = BoundaryEval if geometry == "boundary" else COCOeval
        evaluator = kind(coco, coco.loadRes(results), IOU_TYPES[geometry])
        vars(evaluator.params).update(params)
        evaluator.evaluate()
        evaluator.accumulate()
        if not params:
            evaluator.summarize()
    return evaluator


def assert_same(result, reference):
    """The whole arrays agree, and so does the summary where the reference has one."""
    for name in ("precision", "recall", "scores"):
        ours = result.curves[name]
        undefined = np.broadcast_to(
            reference.eval["precision" if name == "scores" else name] == -1, ours.shape
        )
        np.testing.assert_array_equal(np.isnan(ours), undefined)
        np.testing.assert_array_equal(np.where(undefined, -1, ours), reference.eval[name])
    if len(reference.stats):
        ours = [-1 if value is None else value for value in result.metrics.values()]
        np.testing.assert_allclose(ours, reference.stats, rtol=0, atol=1e-12)
