"""torchvision's COCO data set, on the stand-in's ``COCO``."""

from torchvision.datasets import CocoDetection

from snellen.faster_coco_eval import init_as_pycocotools


class FasterCocoDetection(CocoDetection):  # type: ignore[misc]
    """Takes torchvision's arguments. From then on, ``import pycocotools`` gives the stand-in."""

    def __init__(self, *arguments: object, **keywords: object) -> None:
        init_as_pycocotools()  # torchvision imports it within its constructor
        super().__init__(*arguments, **keywords)
