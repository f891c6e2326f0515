"""Boxes, masks and keypoints, and how much they overlap."""

from snellen.geometry.boxes import box_iou, convert_boxes
from snellen.geometry.masks.comparing import mask_iou
from snellen.geometry.polygons import rotated_iou

__all__ = ["box_iou", "convert_boxes", "mask_iou", "rotated_iou"]
