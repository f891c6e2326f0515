"""The evaluator and the data set that RT-DETR builds on. Only the data set needs torchvision."""

from snellen.faster_coco_eval.utils.pytorch.coco_eval import FasterCocoEvaluator

__all__ = ["FasterCocoEvaluator"]


def __getattr__(name: str) -> type:
    if name == "FasterCocoDetection":
        from snellen.faster_coco_eval.utils.pytorch.coco_dataset import FasterCocoDetection

        return FasterCocoDetection
    raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
