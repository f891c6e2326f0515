"""The evaluator under its two public names."""

from snellen.faster_coco_eval.core import cocoeval
from snellen.faster_coco_eval.core.coco import PrintFunction
from snellen.faster_coco_eval.core.params import Params

__all__ = ["COCOeval", "COCOeval_faster", "Params"]


class COCOeval_faster(cocoeval.COCOeval):
    """Gives its messages to ``print_function``, which by default logs them."""


class COCOeval(COCOeval_faster):
    """Prints as pycocotools does, whatever ``print_function`` the constructor is given."""

    def _set_printing(self, print_function: PrintFunction) -> None:
        COCOeval_faster._set_printing(self, print)
