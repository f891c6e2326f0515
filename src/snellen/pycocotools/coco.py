"""pycocotools' ``COCO``: a data set, or a model's results on one."""

import contextlib
import threading
import time
from collections import defaultdict
from collections.abc import Iterable
from typing import Any, Self

from snellen.core.errors import InputError
from snellen.pycocotools import annotations_kernel
from snellen.pycocotools import mask as maskUtils
from snellen.pycocotools.collector import collector_paused
from snellen.pycocotools.overrides import Originals
from snellen.pycocotools.results import load_json, read_results, stored_table
from snellen.pycocotools.stored import StoredTruth
from snellen.pycocotools.unbuilt import Entry, Unbuilt

_HOLD_ANNOTATIONS = ("dataset", "anns", "imgToAnns", "catToImgs")
_SMALL_INDEXES = {"imgs": "images", "cats": "categories"}
_BUILDING = threading.RLock()


class COCO:
    """The attributes are plain dictionaries, but those of a file are built when first touched.

    Until an attribute that holds annotations is read or assigned, ``_unbuilt`` stands for them, and
    evaluation reads its columns. After that only the dictionaries count.
    """

    dataset: Entry
    anns: dict[Any, Entry]
    imgs: dict[Any, Entry]
    cats: dict[Any, Entry]
    imgToAnns: defaultdict[Any, list[Entry]]
    catToImgs: defaultdict[Any, list[Any]]

    _unbuilt: Unbuilt | None = None

    def __init__(self, annotation_file: Any = None) -> None:
        vars(self).update(_indexes({}, []), dataset={}, _unbuilt=None)
        if annotation_file is None:
            return
        print("loading annotations into memory...")
        start = time.time()
        if _INDEXING.kept_by(self):
            with contextlib.suppress(InputError):  # an unusual file, which json will read or refuse
                self._unbuilt = Unbuilt.of_truth(StoredTruth(annotation_file))
        if self._unbuilt is None:
            self.dataset = load_json(annotation_file)
            if not isinstance(self.dataset, dict):
                raise AssertionError(f"annotation file format {type(self.dataset)} not supported")
        print(f"Done (t={time.time() - start:0.2f}s)")
        if self._unbuilt is None:
            self.createIndex()
        else:
            for name in (*_HOLD_ANNOTATIONS, *_SMALL_INDEXES):
                del vars(self)[name]
            print("creating index...\nindex created!")

    def createIndex(self) -> None:
        """Build ``anns``, ``imgs``, ``cats``, ``imgToAnns`` and ``catToImgs`` from ``dataset``."""
        print("creating index...")
        for name, index in _indexes(self.dataset, self.dataset.get("annotations", ())).items():
            setattr(self, name, index)
        print("index created!")

    def info(self) -> None:
        """Print the file's ``info``."""
        for key, value in _member(self, "info").items():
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
        found = _member(self, "categories")
        for key, allowed in (("name", catNms), ("supercategory", supNms), ("id", catIds)):
            found = _having(found, key, _several(allowed))
        return [category["id"] for category in found]

    def getImgIds(self, imgIds: Any = (), catIds: Any = ()) -> list[Any]:
        """Those of the images (by default, of all) that have every one of the categories."""
        images, categories = _several(imgIds), _several(catIds)
        if not len(images) and not len(categories):
            return list(_image_index(self))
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
        members = self.dataset if self._unbuilt is None else self._unbuilt.members
        unbuilt, images = Unbuilt.of_results(read_results(resFile), members)
        known = _image_index(self).keys() if _LISTING.kept_by(self) else set(self.getImgIds())
        if not images <= known:
            raise AssertionError("Results do not correspond to current coco set")
        results = COCO.__new__(COCO)
        results._unbuilt = unbuilt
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
        return stored_table(data).annotations()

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

    def __getattr__(self, name: str) -> Any:
        if self._unbuilt is not None and name in _SMALL_INDEXES:
            member = self._unbuilt.members.get(_SMALL_INDEXES[name])
            vars(self).setdefault(name, _by_id(member.get() if member else ()))
        elif name in _HOLD_ANNOTATIONS:
            _build(self)
        if name not in vars(self):
            raise AttributeError(f"{type(self).__name__!r} object has no attribute {name!r}")
        return vars(self)[name]

    def __setattr__(self, name: str, value: Any) -> None:
        if name in _HOLD_ANNOTATIONS:
            _build(self)
        super().__setattr__(name, value)

    def __copy__(self) -> Self:
        """A shallow copy shares the dictionaries, so they must exist."""
        _build(self)
        twin = type(self).__new__(type(self))
        vars(twin).update(vars(self))
        return twin


_INDEXING, _LISTING = Originals(COCO, "createIndex"), Originals(COCO, "getImgIds")


def stored_of(coco: COCO) -> Any:
    """The columns that still stand for a ``COCO``'s annotations, if any do."""
    return coco._unbuilt and coco._unbuilt.stored


def _member(coco: COCO, name: str) -> Any:
    """A part of ``dataset`` other than the annotations, without building those."""
    return coco.dataset[name] if coco._unbuilt is None else coco._unbuilt.members[name].get()


def _image_index(coco: COCO) -> dict[Any, Any]:
    """A dictionary with the keys of ``imgs``."""
    if isinstance(stored := stored_of(coco), StoredTruth) and "imgs" not in vars(coco):
        return stored.image_ids or coco.imgs
    return coco.imgs


def _build(coco: COCO) -> None:
    """Make the dictionaries. Any ``imgs`` and ``cats`` that were handed out stay in use."""
    if coco._unbuilt is None:
        return
    with _BUILDING, collector_paused():
        if (unbuilt := vars(coco)["_unbuilt"]) is not None:
            dataset, annotations = unbuilt.build()
            touched: Entry = {key: vars(coco)[key] for key in _SMALL_INDEXES if key in vars(coco)}
            vars(coco).update(
                _indexes(dataset, annotations) | touched, dataset=dataset, _unbuilt=None
            )


def _indexes(dataset: Entry, annotations: Iterable[Entry]) -> Entry:
    with collector_paused():
        by_id, by_image, images = annotations_kernel.indexed(annotations, "categories" in dataset)
    small = {name: _by_id(dataset.get(member, ())) for name, member in _SMALL_INDEXES.items()}
    return {"anns": by_id, "imgToAnns": by_image, "catToImgs": images, **small}


def _is_several(value: Any) -> bool:
    return hasattr(value, "__iter__") and hasattr(value, "__len__")


def _several(value: Any) -> Any:
    return value if _is_several(value) and not isinstance(value, str) else [value]


def _having(entries: list[Entry], key: str, allowed: Any) -> Any:
    return annotations_kernel.having(entries, key, allowed) if len(allowed) else entries


def _looked_up(index: dict[Any, Entry], ids: Any) -> list[Entry] | None:
    if isinstance(ids, int | str):
        return [index[ids]]
    return [index[key] for key in ids] if _is_several(ids) else None


def _by_id(entries: Iterable[Entry]) -> dict[Any, Entry]:
    return {entry["id"]: entry for entry in entries}
