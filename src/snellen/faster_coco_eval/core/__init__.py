"""The modules of ``faster_coco_eval.core``, under the names that callers import."""

from snellen.faster_coco_eval.core import coco, cocoeval, faster_eval_api, mask
from snellen.faster_coco_eval.core.coco import COCO
from snellen.faster_coco_eval.core.faster_eval_api import COCOeval_faster

__all__ = ["COCO", "COCOeval_faster", "coco", "cocoeval", "faster_eval_api", "mask"]
