"""pycocotools' ``COCO``: a data set, or a model's results on one."""

import contextlib
import copy
import json
import os
import time
from collections import defaultdict
from collections.abc import Callable, Iterable
from typing import Any, Self

import numpy as np

from snellen.core.errors import InputError
from snellen.formats.source import Source
from snellen.pycocotools import annotations_kernel
from snellen.pycocotools import mask as maskUtils
from snellen.pycocotools.stored import StoredResults, StoredTruth, collector_paused

Entry = dict[str, Any]
# In a longer list, box results get their polygons only once the COCO is looked into. Making
# them takes longer than the whole evaluation, which never reads them.
MOST_RECTANGLES = 100_000
_ANNOTATION_INDEXES = ("anns", "imgToAnns", "catToImgs")
_HOLDS_ANNOTATIONS = ("dataset", *_ANNOTATION_INDEXES)


class COCO:
    """The attributes are plain dictionaries, but those of a file are built when first touched.

    Until an attribute that holds annotations is read or assigned, ``_stored`` stands for them, and
    evaluation reads its columns. After that only the dictionaries count.
    """

    dataset: Entry
    anns: dict[Any, Entry]
    imgs: dict[Any, Entry]
    cats: dict[Any, Entry]
    imgToAnns: defaultdict[Any, list[Entry]]
    catToImgs: defaultdict[Any, list[Any]]

    _stored: StoredTruth | StoredResults | None = None
    _unindexed: list[Entry] | None = None  # results given as dictionaries, until they are indexed
    _lacks_rectangles = False

    def __init__(self, annotation_file: Any = None) -> None:
        if annotation_file is None:
            self.dataset = {}
            self._index({})
            return
        print("loading annotations into memory...")
        start = time.time()
        try:
            if type(self).createIndex is _CREATE_INDEX:
                self._store(StoredTruth(annotation_file))
        except InputError:  # not the usual kind of file, which json will read or object to
            pass
        if self._stored is None:
            self.dataset = _load_json(annotation_file)
            if not isinstance(self.dataset, dict):
                raise AssertionError(f"annotation file format {type(self.dataset)} not supported")
        print(f"Done (t={time.time() - start:0.2f}s)")
        if self._stored is None:
            self._index({})
            self.createIndex()
        else:
            print("creating index...\nindex created!")

    def createIndex(self) -> None:
        """Build ``anns``, ``imgs``, ``cats``, ``imgToAnns`` and ``catToImgs`` from ``dataset``."""
        print("creating index...")
        self._index(self.dataset)
        print("index created!")

    def info(self) -> None:
        """Print the file's ``info``."""
        for key, value in self._member("info").items():
            print(f"{key}: {value}")

    def getAnnIds(
        self, imgIds: Any = (), catIds: Any = (), areaRng: Any = (), iscrowd: Any = None
    ) -> list[Any]:
        """The annotations that pass every filter given. The range of areas excludes its ends."""
        images, categories = _several(imgIds), _several(catIds)
        if len(images):
            found = [one for key in images for one in self.imgToAnns.get(key, ())]
        else:
            found = self.dataset["annotations"]
        found = _having(found, "category_id", categories)
        if len(areaRng):
            found = [one for one in found if areaRng[0] < one["area"] < areaRng[1]]
        return [one["id"] for one in found if iscrowd is None or one["iscrowd"] == iscrowd]

    def getCatIds(self, catNms: Any = (), supNms: Any = (), catIds: Any = ()) -> list[Any]:
        """The categories that pass every filter given."""
        found = self._member("categories")
        for key, allowed in (("name", catNms), ("supercategory", supNms), ("id", catIds)):
            found = _having(found, key, _several(allowed))
        return [category["id"] for category in found]

    def getImgIds(self, imgIds: Any = (), catIds: Any = ()) -> list[Any]:
        """Those of the images (by default, of all) that have every one of the categories."""
        images, categories = _several(imgIds), _several(catIds)
        if not len(images) and not len(categories):
            return list(self._image_index())
        found = set(images if len(images) else self.catToImgs[next(iter(categories))])
        for position, category in enumerate(categories):
            if position or len(images):
                found &= set(self.catToImgs[category])
        return list(found)

    def loadAnns(self, ids: Any = ()) -> Any:
        """The annotations with these ids."""
        return _looked_up(self.anns, ids)

    def loadCats(self, ids: Any = ()) -> Any:
        """The categories with these ids."""
        return _looked_up(self.cats, ids)

    def loadImgs(self, ids: Any = ()) -> Any:
        """The images with these ids."""
        return _looked_up(self.imgs, ids)

    def showAnns(self, anns: list[Entry], draw_bbox: bool = False) -> int | None:
        """Draw annotations on matplotlib's current axes, or print captions."""
        from snellen.pycocotools.drawing import show

        if not len(anns):
            return 0
        show(self, anns, draw_bbox)
        return None

    def loadRes(self, resFile: Any) -> "COCO":
        """Results on this data set, from a path, a list of dictionaries or an N x 7 array.

        The dictionaries of a list are kept, and gain ``id``, ``area`` and the like.
        """
        print("Loading and preparing results...")
        start = time.time()
        stored, annotations = _read_results(resFile)
        images = stored.image_ids() if stored else annotations_kernel.image_ids(annotations)
        is_own = type(self).getImgIds is _GET_IMG_IDS
        if not images <= (self._image_index().keys() if is_own else set(self.getImgIds())):
            raise AssertionError("Results do not correspond to current coco set")
        results = COCO.__new__(COCO)
        results._members = self._members_for_results()
        if stored:
            results._stored = stored
        else:
            if "caption" in annotations[0]:
                listed = [image for image in results._member("images") if image["id"] in images]
                results._members = {"info": results._members["info"], "images": listed}
            is_long = len(annotations) > MOST_RECTANGLES
            _complete(annotations, rectangles=not is_long)
            results._lacks_rectangles = is_long and _are_boxes(annotations)
            results._annotations, results._unindexed = annotations, list(annotations)
        print(f"DONE (t={time.time() - start:0.2f}s)\ncreating index...\nindex created!")
        return results

    def download(self, tarDir: Any = None, imgIds: Any = ()) -> int | None:
        """Fetch the images that a folder lacks from their ``coco_url``."""
        from snellen.pycocotools.downloading import download

        if tarDir is None:
            print("Please specify target directory")
            return -1
        download(self.loadImgs(imgIds) if len(imgIds) else list(self.imgs.values()), tarDir)
        return None

    def loadNumpyAnnotations(self, data: Any) -> list[Entry]:
        """Results from N x 7 rows of image, x, y, width, height, score and category."""
        return _stored_table(data).annotations()

    def annToRLE(self, ann: Entry) -> Any:
        """An annotation's mask as a compressed RLE."""
        segmentation = ann["segmentation"]
        if isinstance(segmentation, list):
            image = self.imgs[ann["image_id"]]
            parts = maskUtils.frPyObjects(segmentation, image["height"], image["width"])
            return maskUtils.merge(parts)
        is_plain = isinstance(segmentation["counts"], list)
        return maskUtils.frPyObjects(segmentation, 0, 0) if is_plain else segmentation

    def annToMask(self, ann: Entry) -> Any:
        """An annotation's mask as H x W pixels."""
        return maskUtils.decode(self.annToRLE(ann))

    # Building the dictionaries on demand

    def __getattr__(self, name: str) -> Any:
        if "_members" in vars(self):
            if name in _HOLDS_ANNOTATIONS:
                self._build()
            elif name in ("imgs", "cats"):
                member = {"imgs": "images", "cats": "categories"}[name]
                vars(self)[name] = _by_id(self._member(member) if member in self._members else ())
        try:
            return vars(self)[name]
        except KeyError:
            raise AttributeError(
                f"{type(self).__name__!r} object has no attribute {name!r}"
            ) from None

    def __setattr__(self, name: str, value: Any) -> None:
        if name in _HOLDS_ANNOTATIONS and "_members" in vars(self):
            self._build()
        super().__setattr__(name, value)

    def __copy__(self) -> Self:
        """A shallow copy shares the dictionaries, so they must exist."""
        if "_members" in vars(self):
            self._build()
        twin = type(self).__new__(type(self))
        vars(twin).update(vars(self))
        return twin

    def _store(self, stored: StoredTruth) -> None:
        self._stored = stored
        small: Entry = {
            key: stored.members[key] for key in ("info", "categories") if key in stored.members
        }
        images = _Later(json.loads, stored.members["images"].text)
        self._members: dict[str, Any] = {**copy.deepcopy(small), "images": images}

    def _member(self, name: str) -> Any:
        """A part of ``dataset`` other than the annotations, without building those."""
        if "_members" not in vars(self):
            return self.dataset[name]
        return _now(self._members[name])

    def _members_for_results(self) -> dict[str, Any]:
        """Results share this data set's images, and have copies of its info and categories."""
        members = {"info": {}, **(vars(self).get("_members") or self.dataset)}
        ways: Entry = {"info": copy.deepcopy, "images": list, "categories": copy.deepcopy}
        return {key: _Later(way, members[key]) for key, way in ways.items() if key in members}

    def _image_index(self) -> dict[Any, Any]:
        """A dictionary with the keys of ``imgs``."""
        if isinstance(self._stored, StoredTruth) and "imgs" not in vars(self):
            return self._stored.image_ids or self.imgs
        return self.imgs

    def _build(self) -> None:
        """Turn what is stored into dictionaries. Those that were handed out before stay in use."""
        with collector_paused():
            members = {name: self._member(name) for name in self._members}
            touched: Entry = {
                name: vars(self)[name] for name in ("imgs", "cats") if name in vars(self)
            }
            if isinstance(self._stored, StoredTruth):
                dataset = indexed = self._stored.dataset() | members
            elif self._stored is not None:
                dataset = indexed = members | {"annotations": _complete(self._stored.annotations())}
            else:
                if self._lacks_rectangles:
                    annotations_kernel.add_rectangles(self._unindexed or [])
                dataset = members | {"annotations": self._annotations}
                indexed = members | {"annotations": self._unindexed}
            for name in ("_members", "_stored", "_annotations", "_unindexed", "_lacks_rectangles"):
                vars(self).pop(name, None)
            self.dataset = dataset
            self._index(indexed)
            vars(self).update(touched)

    def _index(self, dataset: Entry) -> None:
        with collector_paused():
            indexes = annotations_kernel.indexed(
                dataset.get("annotations", ()), "categories" in dataset
            )
        self.anns, self.imgToAnns, self.catToImgs = indexes
        self.imgs, self.cats = (_by_id(dataset.get(name, ())) for name in ("images", "categories"))


_CREATE_INDEX, _GET_IMG_IDS = COCO.createIndex, COCO.getImgIds


class _Later:
    """``make(source)``, computed once when it is first needed. The source may be late too."""

    def __init__(self, make: Callable[[Any], Any], source: Any) -> None:
        self._make: Callable[[Any], Any] | None = make
        self._value = source

    def get(self) -> Any:
        if self._make is not None:
            self._value, self._make = self._make(_now(self._value)), None
        return self._value


def _now(value: Any) -> Any:
    return value.get() if isinstance(value, _Later) else value


def _load_json(path: Any) -> Any:
    with open(path, "rb") as file, collector_paused():
        return json.loads(file.read())


def _read_results(given: Any) -> tuple[StoredResults | None, list[Entry]]:
    if isinstance(given, np.ndarray):
        return _stored_table(given) if len(given) else None, []
    if isinstance(given, str | os.PathLike):
        if os.path.isfile(given):  # for any fault, json gives the error that callers expect
            with contextlib.suppress(InputError), Source.open(given) as source:
                if stored := StoredResults.of_file(source):
                    return stored, []
        given = _load_json(given)
    if not isinstance(given, list):
        raise AssertionError("results in not an array of objects")
    return None, given


def _stored_table(data: Any) -> StoredResults:
    print("Converting ndarray to lists...")
    if not isinstance(data, np.ndarray) or data.shape[1:] != (7,):
        raise AssertionError("Results as an array are N x 7.")
    print(data.shape, *(f"{row}/{len(data)}" for row in range(0, len(data), 10**6)), sep="\n")
    return StoredResults.of_table(data)


def _are_boxes(results: list[Entry]) -> bool:
    return "caption" not in results[0] and len(results[0].get("bbox", ())) > 0


def _complete(results: list[Entry], rectangles: bool = True) -> list[Entry]:
    """Add what evaluation needs. The first result decides which kind they all are."""
    first = results[0]
    with collector_paused():
        if "caption" in first:
            for number, result in enumerate(results, 1):
                result["id"] = number
        elif _are_boxes(results):
            annotations_kernel.complete_boxes(results)
            if rectangles:
                annotations_kernel.add_rectangles(results)
        elif "segmentation" in first:
            annotations_kernel.complete_masks(results)
        elif "keypoints" in first:
            annotations_kernel.complete_poses(results)
        else:
            raise KeyError('Results need a "bbox", "segmentation", "keypoints" or "caption".')
    return results


def _is_several(value: Any) -> bool:
    return hasattr(value, "__iter__") and hasattr(value, "__len__")


def _several(value: Any) -> Any:
    return value if _is_several(value) and not isinstance(value, str) else [value]


def _having(entries: Iterable[Entry], key: str, allowed: Any) -> Any:
    return [entry for entry in entries if entry[key] in allowed] if len(allowed) else entries


def _looked_up(index: dict[Any, Entry], ids: Any) -> list[Entry] | None:
    if isinstance(ids, int | str):
        return [index[ids]]
    return [index[key] for key in ids] if _is_several(ids) else None


def _by_id(entries: Iterable[Entry]) -> dict[Any, Entry]:
    return {entry["id"]: entry for entry in entries}
