"""Operations on masks in COCO's RLE form, ``{"size": [height, width], "counts": bytes}``."""

from snellen.coco_engine import mask_kernel
from snellen.coco_engine.mask_kernel import area, decode, encode, frPyObjects, iou, merge, toBbox

__all__ = ["area", "decode", "encode", "frPyObjects", "iou", "merge", "toBbox"]

_mask = mask_kernel  # private in pycocotools, but public code imports it
