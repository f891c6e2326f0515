"""pycocotools' interface, on snellen's kernels. See ``docs/pycocotools.md``."""

import sys

from snellen.coco_engine.replace_library import replace_library
from snellen.pycocotools import coco, cocoeval, mask
from snellen.pycocotools.coco import COCO
from snellen.pycocotools.cocoeval import COCOeval, Params

__all__ = ["COCO", "COCOeval", "Params", "coco", "cocoeval", "install", "mask"]

_mask = mask._mask


def install() -> None:
    """Make ``import pycocotools`` give this package, in the running process.

    Call it before importing the code that uses pycocotools: names that such code has already
    imported stay bound to the original. There is a warning if pycocotools has been imported.
    """
    submodules = {"coco": coco, "cocoeval": cocoeval, "mask": mask, "_mask": _mask}
    replace_library("pycocotools", sys.modules[__name__], submodules)
