"""The named protocols."""

from dataclasses import replace

from snellen.detection.protocols import DetectionProtocol
from snellen.geometry.keypoints import LIMB_SIGMAS

COCO = DetectionProtocol(name="coco", about="COCO's AP, as pycocotools computes it")
VOC12 = DetectionProtocol(
    name="voc12",
    about="PASCAL VOC's mAP from 2010 on",
    headline="mAP",
    iou_thresholds=(0.5,),
    size_bands=(),
    max_detections=(),
    box_iou="inclusive",
    second_choice=False,
    equal_overlaps="earlier",
    exempt="difficult",
    curve="area",
)
ULTRALYTICS = DetectionProtocol(
    name="ultralytics",
    about="the mAP that Ultralytics 8.4.190 prints",
    headline="mAP50-95",
    size_bands=(),
    max_detections=(),
    box_iou="float32",
    rotated_iou="probiou",
    at_best_f1=True,
    equal_overlaps="earlier",
    exempt="none",
    curve="trapezoid",
    repeated_lines="dropped",
)
_ALL = (
    COCO,
    replace(VOC12, name="voc07", about="PASCAL VOC 2007's mAP, and DOTA's", curve="11-point"),
    VOC12,
    replace(
        COCO,
        name="lvis",
        about="LVIS's AP, for data sets that label only some classes in each image",
        max_detections=(300,),
        cap_within="image",
        exempt="ignore",
        only_checked_classes=True,
        excuse_partial_classes=True,
        drop_empty_shapes=True,
        by_frequency=True,
    ),
    ULTRALYTICS,
    replace(
        ULTRALYTICS,
        name="ultralytics-legacy",
        about="the mAP that Ultralytics 8.3.100 prints",
        second_choice=False,
        curve="with-tail",
    ),
    replace(
        COCO,
        name="crowdpose",
        about="CrowdPose's keypoint AP, by how crowded the image is",
        geometry="keypoints",
        keypoint_sigmas=(*LIMB_SIGMAS, 0.079, 0.079),
        size_bands=(),
        max_detections=(20,),
        pose_area=0.53,
        crowding=(0.2, 0.8),
    ),
    replace(
        VOC12,
        name="open-images",
        about="the Open Images challenge's mAP, with groups, image labels and a class hierarchy",
        box_iou="exact",
        exempt="group-of",
        only_verified_classes=True,
    ),
)
PROTOCOLS = {protocol.name: protocol for protocol in _ALL}
