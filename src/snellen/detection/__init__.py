"""Average precision of boxes, masks and keypoints. See ``docs/detection.md``."""

from snellen.detection.api import Evaluator, evaluate, evaluate_all
from snellen.detection.named_protocols import PROTOCOLS
from snellen.detection.protocols import DetectionProtocol
from snellen.geometry import box_iou, convert_boxes, mask_iou, rotated_iou

__all__ = [
    "PROTOCOLS",
    "DetectionProtocol",
    "Evaluator",
    "box_iou",
    "convert_boxes",
    "evaluate",
    "evaluate_all",
    "mask_iou",
    "rotated_iou",
]
