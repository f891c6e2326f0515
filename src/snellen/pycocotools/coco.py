"""pycocotools' ``COCO``: a data set, or a model's results on one."""

import time
from collections.abc import Collection
from types import ModuleType

import numpy as np

from snellen.coco_engine.datasets.dataset import (
    Filter,
    IndexedDataset,
    add_rectangles,
    is_collection,
    load_results,
    member_of,
    parse_truth,
    scan_truth,
    unindexed_results,
)
from snellen.coco_engine.datasets.load_results import GivenResults, read_results, read_results_table
from snellen.coco_engine.method_overrides import OriginalMethods
from snellen.coco_engine.settings import CocoId, Entry
from snellen.core.arrays import Array
from snellen.formats.source import FilePath
from snellen.pycocotools import mask as maskUtils

__all__ = ["COCO", "maskUtils"]

_isArrayLike = is_collection  # private in pycocotools, but public code imports it

# In a longer list, box results get their polygons only once the data set is looked into. Making
# them takes longer than the whole evaluation, which never reads them.
MOST_RECTANGLES_AT_ONCE = 100_000


class COCO(IndexedDataset):
    """A COCO annotation file with its indexes, or an empty data set for a caller to fill."""

    def __init__(self, annotation_file: FilePath | None = None) -> None:
        IndexedDataset.__init__(self)
        if annotation_file is None:
            return
        print("loading annotations into memory...")
        start = time.time()
        is_scanned = _INDEXING.are_kept_by(self) and scan_truth(self, annotation_file)
        if not is_scanned:
            parse_truth(self, annotation_file)
        print(f"Done (t={time.time() - start:0.2f}s)")
        if is_scanned:
            print("creating index...\nindex created!")
        else:
            self.createIndex()

    def createIndex(self) -> None:
        """Build ``anns``, ``imgs``, ``cats``, ``imgToAnns`` and ``catToImgs`` from ``dataset``."""
        print("creating index...")
        IndexedDataset.createIndex(self)
        print("index created!")

    def info(self) -> None:
        """Print the file's ``info``."""
        for key, value in member_of(self, "info").items():
            print(f"{key}: {value}")

    def showAnns(self, anns: list[Entry], draw_bbox: bool = False) -> int | None:
        """Draw annotations on matplotlib's current axes, or print captions."""
        from snellen.coco_engine.datasets.show_annotations import show_annotations

        if not len(anns):
            return 0
        show_annotations(self, anns, draw_bbox)
        return None

    def loadRes(self, resFile: GivenResults) -> "COCO":
        """Results on this data set, from a path, a list of dictionaries or an N x 7 array.

        The dictionaries of a list are kept, and gain ``id``, ``area`` and the like.
        """
        print("Loading and preparing results...")
        start = time.time()
        if isinstance(resFile, np.ndarray) and len(resFile):
            _print_conversion(resFile)
        results = load_results(self, read_results(resFile), COCO)
        if len(unindexed_results(results)) <= MOST_RECTANGLES_AT_ONCE:
            add_rectangles(results)
        print(f"DONE (t={time.time() - start:0.2f}s)\ncreating index...\nindex created!")
        return results

    def download(
        self, tarDir: FilePath | None = None, imgIds: Collection[CocoId] = ()
    ) -> int | None:
        """Fetch the images that a folder lacks from their ``coco_url``."""
        from snellen.pycocotools.download_images import download_images

        if tarDir is None:
            print("Please specify target directory")
            return -1
        images = self.loadImgs(imgIds) if len(imgIds) else list(self.imgs.values())
        download_images(images, tarDir)
        return None

    def loadNumpyAnnotations(self, data: Array) -> list[Entry]:
        """Results from N x 7 rows of image, x, y, width, height, score and category."""
        results = read_results_table(data)
        _print_conversion(data)
        return results.annotations()

    def _look_up(self, index: dict[CocoId, Entry], ids: Filter) -> list[Entry]:
        if not isinstance(ids, int) and not is_collection(ids):
            return None  # type: ignore[return-value]  # as pycocotools does for a NumPy scalar
        return IndexedDataset._look_up(self, index, ids)

    @property
    def _mask_functions(self) -> ModuleType:
        return maskUtils


_INDEXING = OriginalMethods(COCO, "createIndex")


def _print_conversion(table: Array) -> None:
    print("Converting ndarray to lists...")
    print(table.shape)
    for row in range(0, len(table), 1_000_000):
        print(f"{row}/{len(table)}")
