"""Operations on masks in COCO's RLE form, with faster-coco-eval's arguments and types."""

from collections.abc import Sequence
from typing import NoReturn

import numpy as np

from snellen.coco_engine import mask_kernel
from snellen.coco_engine.mask_kernel import decode, frPyObjects, merge, toBbox
from snellen.coco_engine.settings import Entry
from snellen.core.arrays import Array, Floats
from snellen.faster_coco_eval.unsupported import unsupported

__all__ = ["area", "decode", "encode", "frPyObjects", "iou", "merge", "segmToRle", "toBbox"]

Shapes = Sequence[Entry] | Sequence[Sequence[float]] | Array  # RLEs or boxes


def encode(bimask: Array) -> Entry | list[Entry]:
    """Compress H x W pixels to an RLE, or H x W x N to a list. Any memory order will do."""
    rles: Entry | list[Entry] = mask_kernel.encode(np.asfortranarray(bimask))
    return rles


def area(rleObjs: Entry | list[Entry]) -> Array:
    """The pixels in an RLE, or in each of a list, as uint64."""
    areas: Array = mask_kernel.area(rleObjs).astype(np.uint64)
    return areas


def iou(dt: Shapes, gt: Shapes, iscrowd: Sequence[int]) -> Floats | list[float]:
    """The D x G overlaps of two lists of RLEs or of boxes; ``[]`` if either is empty."""
    overlaps: Floats | list[float] = mask_kernel.iou(dt, gt, iscrowd)
    return overlaps


def segmToRle(segm: list[list[float]] | Entry, w: int, h: int) -> Entry:
    """Any ``segmentation`` as one compressed RLE. The width comes before the height."""
    rle: Entry
    if isinstance(segm, list):
        rle = merge(frPyObjects(segm, h, w))
    elif isinstance(segm["counts"], list):
        rle = frPyObjects(segm, h, w)
    else:
        rle = segm
    return rle


def rleToBoundary(*arguments: object, **keywords: object) -> NoReturn:
    """Not supported. ``iouType="boundary"`` is."""
    raise unsupported("the boundary of a single mask")


rleToBoundaryCV = rleToBoundary
