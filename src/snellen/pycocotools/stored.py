"""What a ``COCO`` holds in place of dictionaries, until a caller asks for those."""

import io
import json
from collections.abc import Iterable
from functools import cached_property
from typing import Any, NamedTuple, Self

import numpy as np

from snellen.core.arrays import Array
from snellen.core.errors import InputError
from snellen.core.ids import Id, as_id, positions_of
from snellen.core.parallel.threads import Workers
from snellen.formats.objects.annotations import Catalog, Keys, ShapeKind
from snellen.formats.objects.coco.catalog import catalog_of
from snellen.formats.objects.coco.document import Document
from snellen.formats.objects.coco.reader import TRUE_FIELDS, content_of, raw_annotations_of
from snellen.formats.objects.coco.records import (
    ID_FIELDS,
    INEXACT,
    NAMED,
    ImageList,
    Records,
    field_bits,
)
from snellen.formats.source import FilePath, Source
from snellen.matching.conversion import Conversion, ShapeRules, check_values
from snellen.matching.instances import ObjectsByImage

RESULT_FIELDS = (*ID_FIELDS, "bbox", "score", "segmentation", "keypoints")


def require_plain_ids(ids: Iterable[Any]) -> None:
    """snellen takes ``"1"`` for 1, and pycocotools does not, so columns cannot hold such an id."""
    if any(isinstance(key, str) and not isinstance(as_id(key), str) for key in ids):
        raise InputError("An id is a quoted number.")


def exact_ids(records: Records) -> Array:
    """The annotations' own ids, if doubles hold them exactly."""
    if not abs(records.columns["id"]).max(initial=0) < 2**53:
        raise InputError("An id is too large.")
    return records.columns["id"]


class IndexedTruth(NamedTuple):
    """A file's objects of one shape, and each image's position in its catalog."""

    catalog: Catalog
    positions: dict[Id, int]
    objects: ObjectsByImage


class StoredTruth:
    """An annotation file's bytes, and the columns scanned from them. It never changes."""

    def __init__(self, path: FilePath) -> None:
        with open(path, "rb") as file:
            self.content = file.read()
        self._name = str(path)
        self._truths: dict[ShapeKind, IndexedTruth] = {}
        self.members = self._scan("box")

    def __deepcopy__(self, memo: dict[int, Any]) -> Self:
        return self

    def dataset(self) -> Any:
        """Everything, as new Python objects."""
        return json.loads(self.content)

    @cached_property
    def image_ids(self) -> dict[int, None]:
        """The images' ids; none unless all are plain numbers."""
        records = self.members["images"].records
        is_plain = records.has("image_id").all() and not records.columns["malformed"].any()
        ids = records.columns["image_id"].tolist() if is_plain and not records.names else ()
        return dict.fromkeys(ids)

    def truth(self, shape: ShapeKind) -> IndexedTruth:
        """The annotations, ready to match. Raises InputError if they are out of the ordinary."""
        if shape not in self._truths:
            members = self.members if shape == "box" else self._scan(shape)
            records = members["annotations"]
            if not all(records.has(field).all() for field in (*TRUE_FIELDS[shape], "id")):
                raise InputError("A field is missing.")
            listing = raw_annotations_of(records, self._name, "annotation", shape)
            check_values(listing)
            catalog = catalog_of(members, self._name)
            positions = positions_of(catalog.image_ids)
            image = listing.images.positions_in(positions)
            label = listing.classes.positions_in(positions_of(catalog.classes))
            if min(image.min(initial=0), label.min(initial=0)) < 0:
                raise InputError("An image or a category is not listed.")
            if shape == "mask" and np.isnan(catalog.sizes).any():
                raise InputError("An image has no size.")
            objects = Conversion(listing, image, label, catalog.sizes, ShapeRules(shape)).objects()
            categories = [category["id"] for category in members["categories"]]
            require_plain_ids([*records.names, *members["images"].records.names, *categories])
            objects.ids = exact_ids(records)
            by_image = ObjectsByImage(objects, len(catalog.image_ids))
            self._truths[shape] = IndexedTruth(catalog, positions, by_image)
        return self._truths[shape]

    def _scan(self, shape: ShapeKind) -> dict[str, Any]:
        source = Source(self._name, io.BytesIO(self.content))
        wanted = field_bits(*ID_FIELDS, "id", *TRUE_FIELDS[shape])
        members = Document(source, wanted, Workers()).read(["categories", "info"])
        kinds = {"images": ImageList, "annotations": Records, "categories": list}
        if isinstance(members, Records) or any(type(members.get(k)) is not kinds[k] for k in kinds):
            raise InputError("It is not a whole COCO dictionary.")
        return members


class StoredResults:
    """Results as columns, with their file's bytes only if the columns cannot stand for those."""

    def __init__(self, records: Records, keys: list[str], content: bytes | None) -> None:
        self.records = records
        self.keys = keys  # those of every result
        self._content = content

    def __deepcopy__(self, memo: dict[int, Any]) -> Self:
        return self

    @classmethod
    def of_file(cls, source: Source) -> Self | None:
        """None unless the file is a list of results that all have the same fields."""
        records = content_of(source, field_bits(*RESULT_FIELDS), Workers())
        if (
            not isinstance(records, Records)
            or not len(records)
            or records.columns["malformed"].any()
        ):
            return None
        present = records.columns["present"]
        first = _first_record(source)
        needed = {*ID_FIELDS, "score"}
        if np.ptp(present & (INEXACT - 1)) or not needed < first.keys() or "caption" in first:
            return None
        if any(first.get(key, 0) in (None, []) for key in RESULT_FIELDS):
            return None
        is_exact = not (present & INEXACT).any() and not len(records.columns["outlines"])
        return cls(records, list(first), None if is_exact else source.read(0, source.size))

    @classmethod
    def of_table(cls, table: Array) -> Self:
        """From N x 7 rows."""
        columns: dict[str, Array] = {
            "present": np.full(len(table), field_bits(*ID_FIELDS, "bbox", "score"), np.uint16),
            "malformed": np.zeros(len(table), np.uint16),
            "image_id": table[:, 0].astype(np.int64),
            "bbox": table[:, 1:5].astype(np.float64, order="C"),
            "score": table[:, 5].astype(np.float64),
            "category_id": table[:, 6].astype(np.int64),
        }
        return cls(Records(columns, []), ["image_id", "bbox", "score", "category_id"], None)

    def image_ids(self) -> set[Any]:
        """The images that the results are on."""
        return set(self._ids(Keys.of(self.records.columns["image_id"]).values))

    def annotations(self) -> list[dict[str, Any]]:
        """The results as the file has them, as new Python objects."""
        if self._content is not None:
            return json.loads(self._content)  # type: ignore[no-any-return]
        columns = [self._values(key) for key in self.keys]
        return [dict(zip(self.keys, row, strict=True)) for row in zip(*columns, strict=True)]

    def _ids(self, values: list[Any]) -> list[Any]:
        names = self.records.names
        return [names[v - NAMED] if v < NAMED // 2 else v for v in values] if names else values

    def _values(self, key: str) -> list[Any]:
        columns = self.records.columns
        if key == "keypoints":
            return _split(columns["points"].tolist(), columns["point_lengths"])
        if key == "segmentation":
            texts = _split(columns["strings"].tobytes().decode(), columns["string_lengths"])
            sizes = columns["mask_sizes"].astype(np.int64).tolist()
            return [{"size": size, "counts": text} for size, text in zip(sizes, texts, strict=True)]
        return self._ids(columns[key].tolist()) if key in ID_FIELDS else columns[key].tolist()


def _first_record(source: Source, length: int = 1 << 16) -> dict[str, Any]:
    text = source.read(0, length).decode(errors="replace")
    try:
        return json.JSONDecoder().raw_decode(text, text.index("{"))[0]  # type: ignore[no-any-return]
    except ValueError:
        if length >= source.size:
            raise
    return _first_record(source, 8 * length)


def _split(values: Any, lengths: Array) -> list[Any]:
    ends = lengths.cumsum().tolist()
    return [values[end - length : end] for end, length in zip(ends, lengths.tolist(), strict=True)]
