"""faster-coco-eval's ``COCO``: a data set, or a model's results on one."""

import contextlib
import copy
import json
import logging
import os
import time
from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from typing import Any

from snellen.coco_engine.datasets.dataset import (
    Filter,
    IndexedDataset,
    is_collection,
    load_results,
    member_of,
    parse_truth,
    scan_truth,
    scanned_file_of,
)
from snellen.coco_engine.datasets.load_results import (
    GivenResults,
    load_json,
    read_results,
    read_results_table,
)
from snellen.coco_engine.datasets.scanned_files import ScannedResults, ScannedTruth
from snellen.coco_engine.method_overrides import OriginalMethods
from snellen.coco_engine.settings import CocoId, Entry
from snellen.core.arrays import Array
from snellen.faster_coco_eval.core import mask as maskUtils
from snellen.faster_coco_eval.unsupported import unsupported
from snellen.formats.source import FilePath

__all__ = ["COCO", "maskUtils"]

PrintFunction = Callable[[str], object]

logger = logging.getLogger("faster_coco_eval.core.coco")
_isArrayLike = is_collection


class COCO(IndexedDataset):
    """A COCO annotation file or dictionary with its indexes, or an empty data set to fill."""

    # The defaults of the data sets that ``loadRes`` returns.
    annotation_file: FilePath | Entry | None = None
    use_deepcopy = False
    print_function: PrintFunction = logger.debug

    def __init__(
        self,
        annotation_file: FilePath | Entry | None = None,
        use_deepcopy: bool = False,
        print_function: PrintFunction = logger.debug,
    ) -> None:
        IndexedDataset.__init__(self)
        self.annotation_file = annotation_file
        self.use_deepcopy = use_deepcopy
        self.print_function = print_function
        if annotation_file is None:
            return
        print_function("loading annotations into memory...")
        start = time.time()
        if isinstance(annotation_file, dict):
            self.dataset = self.load_json(annotation_file, use_deepcopy)
        elif not isinstance(annotation_file, str | os.PathLike):
            raise TypeError(f"COCO takes a path or a dictionary, not {type(annotation_file)}.")
        elif not (_INDEXING.are_kept_by(self) and scan_truth(self, annotation_file)):
            parse_truth(self, annotation_file)
        print_function(f"Done (t={time.time() - start:0.2f}s)")
        if _has_columns_with_number_ids(self):
            _print_indexing(print_function, time.time())
        else:
            self.createIndex()

    def createIndex(self) -> None:
        """Build the indexes from ``dataset``. An image id such as ``"7"`` becomes an ``int``."""
        start = time.time()
        IndexedDataset.createIndex(self)
        if any(type(image) is not int for image in [*self.imgs, *self.imgToAnns]):
            _convert_to_int(self.dataset.get("images", ()), "id")
            _convert_to_int(self.dataset.get("annotations", ()), "image_id")
            IndexedDataset.createIndex(self)
        _print_indexing(self.print_function, start)

    def loadRes(self, resFile: GivenResults, min_score: float = 0.0) -> "COCO":
        """Results on this data set, from a path, a list of dictionaries or an N x 7 array.

        Unless ``use_deepcopy`` is set, a list's dictionaries gain ``id``, ``area`` and the like.
        """
        self.print_function("Loading and preparing results...")
        start = time.time()
        if isinstance(resFile, list):
            resFile = self.load_json(resFile, self.use_deepcopy)
        given = read_results(resFile)
        if min_score != 0:
            entries = given.annotations() if isinstance(given, ScannedResults) else given
            given = [entry for entry in entries if entry.get("score", 1) >= min_score]
        if given:
            results = load_results(self, given, COCO)
        else:
            categories = copy.deepcopy(list(self.cats.values()))
            images = list(self.imgs.values())
            content = {"info": {}, "images": images, "categories": categories, "annotations": []}
            results = COCO(content)
        self.print_function(f"DONE (t={time.time() - start:0.2f}s)")
        return results

    @staticmethod
    def load_json(json_file: FilePath | Entry | list[Entry], use_deepcopy: bool = False) -> Any:
        """The content of a file, or a copy of content that is already in memory."""
        if isinstance(json_file, str | os.PathLike):
            return load_json(json_file)
        return copy.deepcopy(json_file) if use_deepcopy else json_file.copy()

    def loadNumpyAnnotations(self, data: Array) -> list[Entry]:
        """Results from N x 7 rows of image, x, y, width, height, score and category."""
        return read_results_table(data).annotations()

    def getAnns(self, imgIds: Filter = None, catIds: Filter = None) -> list[Entry]:
        """The annotations that pass both filters."""
        return self._find_annotations(imgIds, catIds)

    def info(self) -> None:
        """Give each line of the file's ``info`` to ``print_function``."""
        for key, value in member_of(self, "info").items():
            self.print_function(f"{key}: {value}")

    def showAnns(self, anns: list[Entry], draw_bbox: bool = False) -> int | None:
        """Draw annotations on matplotlib's current axes, or print captions."""
        from snellen.coco_engine.datasets.show_annotations import show_annotations

        if not len(anns):
            return 0
        show_annotations(self, anns, draw_bbox)
        return None

    def to_dict(self, separate_fn: bool = False) -> Entry:
        """What the indexes hold, as the content of an annotation file."""
        if separate_fn:
            raise unsupported("separate_fn=True")
        return {
            "info": {"description": "Created from faster-coco-eval"},
            "images": list(self.imgs.values()),
            "annotations": [dict(annotation) for annotation in self.anns.values()],
            "categories": [dict(category) for category in self.cats.values()],
        }

    def __iter__(self) -> Iterator[tuple[str, object]]:
        return iter(self.to_dict().items())

    def dump(self, output_file: FilePath) -> None:
        """Write ``to_dict()`` as JSON."""
        text = json.dumps(self.to_dict(), ensure_ascii=False, indent=4)
        with open(output_file, "w", encoding="utf-8") as file:
            file.write(text)

    # The rest are the names that the lvis package uses.

    def get_ann_ids(
        self,
        img_ids: Filter = None,
        cat_ids: Filter = None,
        area_rng: Sequence[float] | None = None,
        iscrowd: int | None = None,
    ) -> list[CocoId]:
        """As ``getAnnIds``."""
        return self.getAnnIds(img_ids, cat_ids, area_rng, iscrowd)

    def get_cat_ids(
        self, cat_names: Filter = None, sup_names: Filter = None, cat_ids: Filter = None
    ) -> list[CocoId]:
        """As ``getCatIds``."""
        return self.getCatIds(cat_names, sup_names, cat_ids)

    def get_img_ids(self, img_ids: Filter = None, cat_ids: Filter = None) -> list[CocoId]:
        """As ``getImgIds``."""
        return self.getImgIds(img_ids, cat_ids)

    def load_anns(self, ids: Filter) -> list[Entry]:
        """As ``loadAnns``."""
        return self.loadAnns(ids)

    def load_cats(self, ids: Filter) -> list[Entry]:
        """As ``loadCats``."""
        return self.loadCats(ids)

    def load_imgs(self, ids: Filter) -> list[Entry]:
        """As ``loadImgs``."""
        return self.loadImgs(ids)

    @property
    def img_ann_map(self) -> defaultdict[CocoId, list[Entry]]:
        """``imgToAnns``."""
        return self.imgToAnns

    @img_ann_map.setter
    def img_ann_map(self, index: defaultdict[CocoId, list[Entry]]) -> None:
        self.imgToAnns = index

    @property
    def cat_img_map(self) -> defaultdict[CocoId, list[CocoId]]:
        """``catToImgs``."""
        return self.catToImgs

    @cat_img_map.setter
    def cat_img_map(self, index: defaultdict[CocoId, list[CocoId]]) -> None:
        self.catToImgs = index


_INDEXING = OriginalMethods(COCO, "createIndex")


def _has_columns_with_number_ids(dataset: COCO) -> bool:
    scanned = scanned_file_of(dataset)
    if not isinstance(scanned, ScannedTruth):
        return False
    return bool(scanned.image_ids) and not scanned.members["annotations"].names


def _convert_to_int(entries: Sequence[Entry], key: str) -> None:
    for entry in entries:
        with contextlib.suppress(ValueError):  # a name stays as it is
            entry[key] = int(entry[key])


def _print_indexing(print_function: PrintFunction, start: float) -> None:
    print_function("creating index...")
    print_function("index created!")
    print_function(f"Done (t={time.time() - start:0.2f}s)")
