"""A COCO data set, or a model's results on one, with its indexes and queries."""

import threading
from collections import defaultdict
from collections.abc import Collection, Iterable, Sequence
from types import ModuleType
from typing import Any, Self, TypeVar

from snellen.coco_engine import mask_kernel
from snellen.coco_engine.datasets import annotations_kernel
from snellen.coco_engine.datasets.lazy_dataset import LazyDataset, Member
from snellen.coco_engine.datasets.load_results import load_json
from snellen.coco_engine.datasets.scanned_files import ScannedResults, ScannedTruth
from snellen.coco_engine.gc_pause import gc_paused
from snellen.coco_engine.method_overrides import OriginalMethods
from snellen.coco_engine.settings import CocoId, Entry, EvaluationSettings
from snellen.core.arrays import Array
from snellen.formats.source import FilePath

Filter = int | str | Collection[CocoId] | None  # one value or several; none lets everything pass
D = TypeVar("D", bound="IndexedDataset")

_HOLD_ANNOTATIONS = ("dataset", "anns", "imgToAnns", "catToImgs")
_SMALL_INDEXES = {"imgs": "images", "cats": "categories"}
_BUILDING = threading.RLock()


class IndexedDataset:
    """The attributes are plain dictionaries, but those of a file are built when first touched.

    Until an attribute that holds annotations is read or assigned, ``_lazy_dataset`` stands for
    them, and evaluation reads its columns. After that only the dictionaries count.
    """

    dataset: Entry
    anns: dict[CocoId, Entry]
    imgs: dict[CocoId, Entry]
    cats: dict[CocoId, Entry]
    imgToAnns: defaultdict[CocoId, list[Entry]]
    catToImgs: defaultdict[CocoId, list[CocoId]]

    _lazy_dataset: LazyDataset | None = None

    def __init__(self) -> None:
        vars(self).update(_indexes_of({}, []), dataset={}, _lazy_dataset=None)

    def createIndex(self) -> None:
        """Build ``anns``, ``imgs``, ``cats``, ``imgToAnns`` and ``catToImgs`` from ``dataset``."""
        annotations = self.dataset.get("annotations", ())
        for name, index in _indexes_of(self.dataset, annotations).items():
            setattr(self, name, index)

    def getAnnIds(
        self,
        imgIds: Filter = (),
        catIds: Filter = (),
        areaRng: Sequence[float] | None = (),
        iscrowd: int | None = None,
    ) -> list[CocoId]:
        """The annotations that pass every filter given. The range of areas excludes its ends."""
        found = self._find_annotations(imgIds, catIds)
        if areaRng is not None and len(areaRng):
            found = [one for one in found if areaRng[0] < one["area"] < areaRng[1]]
        if iscrowd is not None:
            found = [one for one in found if one.get("iscrowd", 0) == iscrowd]
        return [one["id"] for one in found]

    def getCatIds(
        self, catNms: Filter = (), supNms: Filter = (), catIds: Filter = ()
    ) -> list[CocoId]:
        """The categories that pass every filter given."""
        found = member_of(self, "categories")
        found = _filtered(found, "name", catNms)
        found = _filtered(found, "supercategory", supNms)
        found = _filtered(found, "id", catIds)
        return [category["id"] for category in found]

    def getImgIds(self, imgIds: Filter = (), catIds: Filter = ()) -> list[CocoId]:
        """Those of the images (by default, of all) that have every one of the categories."""
        images, categories = _as_collection(imgIds), list(_as_collection(catIds))
        if not len(images):
            if not categories:
                return list(_image_index(self))
            images = self.catToImgs[categories.pop(0)]
        found = set(images)
        for category in categories:
            found &= set(self.catToImgs[category])
        return list(found)

    def loadAnns(self, ids: Filter = ()) -> list[Entry]:
        """The annotations with these ids."""
        return self._look_up(self.anns, ids)

    def loadCats(self, ids: Filter = ()) -> list[Entry]:
        """The categories with these ids."""
        return self._look_up(self.cats, ids)

    def loadImgs(self, ids: Filter = ()) -> list[Entry]:
        """The images with these ids."""
        return self._look_up(self.imgs, ids)

    def annToRLE(self, ann: Entry) -> Entry:
        """An annotation's mask as a compressed RLE."""
        segmentation = ann["segmentation"]
        rle: Entry = segmentation
        if isinstance(segmentation, list):
            image = self.imgs[ann["image_id"]]
            parts = self._mask_functions.frPyObjects(segmentation, image["height"], image["width"])
            rle = self._mask_functions.merge(parts)
        elif isinstance(segmentation["counts"], list):
            rle = self._mask_functions.frPyObjects(segmentation, 0, 0)
        return rle

    def annToMask(self, ann: Entry) -> Array:
        """An annotation's mask as H x W pixels."""
        pixels: Array = self._mask_functions.decode(self.annToRLE(ann))
        return pixels

    def _find_annotations(self, images: Filter, categories: Filter) -> list[Entry]:
        images = _as_collection(images)
        if len(images):
            found = [one for image in images for one in self.imgToAnns.get(image, ())]
        else:
            found = list(self.dataset["annotations"])
        return _filtered(found, "category_id", categories)

    def _look_up(self, index: dict[CocoId, Entry], ids: Filter) -> list[Entry]:
        return [index[key] for key in _as_collection(ids)]

    @property
    def _mask_functions(self) -> ModuleType:
        """The mask functions. A stand-in gives its own module, which callers may have patched."""
        return mask_kernel

    def __getattr__(self, name: str) -> Any:
        if self._lazy_dataset is not None and name in _SMALL_INDEXES:
            member = self._lazy_dataset.members.get(_SMALL_INDEXES[name])
            vars(self).setdefault(name, _by_id(member.get() if member else ()))
        elif name in _HOLD_ANNOTATIONS:
            _build_dictionaries(self)
        if name not in vars(self):
            raise AttributeError(f"{type(self).__name__!r} object has no attribute {name!r}")
        return vars(self)[name]

    def __setattr__(self, name: str, value: object) -> None:
        if name in _HOLD_ANNOTATIONS:
            _build_dictionaries(self)
        super().__setattr__(name, value)

    def __copy__(self) -> Self:
        """A shallow copy shares the dictionaries, so they must exist."""
        _build_dictionaries(self)
        twin = type(self).__new__(type(self))
        vars(twin).update(vars(self))
        return twin


LOOK_UPS = OriginalMethods(IndexedDataset, "getAnnIds", "loadAnns", "annToRLE")
_IMAGE_LISTING = OriginalMethods(IndexedDataset, "getImgIds")


def scan_truth(dataset: IndexedDataset, path: FilePath) -> bool:
    """Hold a file as columns, which need no ``createIndex``. False if it cannot be scanned."""
    scanned = ScannedTruth.of_file(path)
    if scanned is None:
        return False
    dataset._lazy_dataset = LazyDataset.of_truth(scanned)
    for name in (*_HOLD_ANNOTATIONS, *_SMALL_INDEXES):
        del vars(dataset)[name]
    return True


def parse_truth(dataset: IndexedDataset, path: FilePath) -> None:
    """Hold a file as dictionaries, which are still to be indexed."""
    content = load_json(path)
    if not isinstance(content, dict):
        raise AssertionError(f"annotation file format {type(content)} not supported")
    dataset.dataset = content


def load_results(
    truth: IndexedDataset, given: ScannedResults | list[Entry], dataset_type: type[D]
) -> D:
    """Results on a data set. The dictionaries of a list are kept, and gain ``id`` and the like."""
    members = truth.dataset if truth._lazy_dataset is None else truth._lazy_dataset.members
    lazy, images = LazyDataset.of_results(given, members)
    if _IMAGE_LISTING.are_kept_by(truth):
        are_known = images <= _image_index(truth).keys()
    else:
        are_known = images <= set(truth.getImgIds())
    if not are_known:
        raise AssertionError("Results do not correspond to current coco set")
    results = dataset_type.__new__(dataset_type)
    results._lazy_dataset = lazy
    return results


def member_of(dataset: IndexedDataset, name: str) -> Member:
    """A part of ``dataset`` other than the annotations, without building those."""
    if dataset._lazy_dataset is None:
        return dataset.dataset[name]
    return dataset._lazy_dataset.members[name].get()


def annotated_categories(dataset: IndexedDataset) -> list[CocoId]:
    """The sorted keys of ``catToImgs``, without building it."""
    scanned = scanned_file_of(dataset)
    if isinstance(scanned, ScannedTruth) and not scanned.members["annotations"].names:
        return sorted(set(scanned.members["annotations"].columns["category_id"].tolist()))
    return sorted(dataset.catToImgs)


def scanned_file_of(dataset: IndexedDataset) -> ScannedTruth | ScannedResults | None:
    """The columns that still stand for a data set's annotations, if any do."""
    return None if dataset._lazy_dataset is None else dataset._lazy_dataset.scanned


def unindexed_results(dataset: IndexedDataset) -> list[Entry]:
    """The list that ``loadRes`` was given, if nobody has looked into the data set since."""
    return [] if dataset._lazy_dataset is None else dataset._lazy_dataset.results


def add_rectangles(dataset: IndexedDataset) -> None:
    """Give the box results among ``unindexed_results`` their polygons now."""
    if dataset._lazy_dataset is not None:
        dataset._lazy_dataset.add_rectangles()


def select_annotations(
    dataset: IndexedDataset, settings: EvaluationSettings, *, of_any_category: bool = False
) -> list[Entry]:
    """The annotations on the images, and with ``useCats`` of the categories, being evaluated."""
    categories = settings.catIds if settings.useCats and not of_any_category else []
    if not LOOK_UPS.are_kept_by(dataset) or not len(settings.imgIds):
        return dataset.loadAnns(dataset.getAnnIds(imgIds=settings.imgIds, catIds=categories))
    lazy = dataset._lazy_dataset
    if lazy is not None and lazy.results and not lazy.lacks_rectangles:
        found = annotations_kernel.filter_by(lazy.results, "image_id", settings.imgIds)
    else:
        found = annotations_kernel.of_images(dataset.imgToAnns, dataset.anns, settings.imgIds)
    return _filtered(found, "category_id", categories)


def _image_index(dataset: IndexedDataset) -> dict[CocoId, Any]:
    """A dictionary with the keys of ``imgs``."""
    scanned = scanned_file_of(dataset)
    if isinstance(scanned, ScannedTruth) and "imgs" not in vars(dataset):
        return scanned.image_ids or dataset.imgs
    return dataset.imgs


def _build_dictionaries(dataset: IndexedDataset) -> None:
    """Any ``imgs`` and ``cats`` that were handed out stay in use."""
    if dataset._lazy_dataset is None:
        return
    with _BUILDING, gc_paused():
        attributes = vars(dataset)
        lazy = attributes["_lazy_dataset"]
        if lazy is None:  # another thread was first
            return
        content, annotations = lazy.build()
        handed_out = {name: attributes[name] for name in _SMALL_INDEXES if name in attributes}
        indexes = _indexes_of(content, annotations) | handed_out
        attributes.update(indexes, dataset=content, _lazy_dataset=None)


def _indexes_of(content: Entry, annotations: Iterable[Entry]) -> Entry:
    with gc_paused():
        by_id, by_image, images_by_category = annotations_kernel.index_annotations(
            annotations, "categories" in content
        )
    small = {name: _by_id(content.get(member, ())) for name, member in _SMALL_INDEXES.items()}
    return {"anns": by_id, "imgToAnns": by_image, "catToImgs": images_by_category, **small}


def is_collection(value: object) -> bool:
    """Whether a caller gave several ids, and not one."""
    return hasattr(value, "__iter__") and hasattr(value, "__len__")


def _as_collection(value: Filter) -> Collection[CocoId]:
    if value is None:
        return ()
    if isinstance(value, int | str) or not is_collection(value):
        return [value]
    return value


def _filtered(entries: list[Entry], key: str, allowed: Filter) -> list[Entry]:
    values = _as_collection(allowed)
    return annotations_kernel.filter_by(entries, key, values) if len(values) else entries


def _by_id(entries: Iterable[Entry]) -> dict[CocoId, Entry]:
    return {entry["id"]: entry for entry in entries}
