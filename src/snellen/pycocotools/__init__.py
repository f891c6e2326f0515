"""pycocotools' interface, on snellen's kernels. See ``docs/pycocotools.md``."""

import sys

from snellen.pycocotools import coco, cocoeval, mask
from snellen.pycocotools.coco import COCO
from snellen.pycocotools.cocoeval import COCOeval, Params

__all__ = ["COCO", "COCOeval", "Params", "coco", "cocoeval", "install", "mask"]


def install() -> None:
    """Make ``import pycocotools`` give this package, in the running process.

    Call it before importing the code that uses pycocotools: names that such code has already
    imported stay bound to the original.
    """
    sys.modules["pycocotools"] = sys.modules[__name__]
    sys.modules["pycocotools._mask"] = mask
    for module in (coco, cocoeval, mask):
        sys.modules[module.__name__.removeprefix("snellen.")] = module
