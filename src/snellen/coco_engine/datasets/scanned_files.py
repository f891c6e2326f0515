"""Files as columns, which a data set holds until a caller asks for dictionaries.

snellen's reader is stricter than ``json``. A file that it refuses is simply not scanned.
"""

import io
import json
from collections.abc import Iterable, Sequence
from functools import cached_property
from typing import Any, NamedTuple, Self

import numpy as np

from snellen.coco_engine.settings import CocoId, Entry
from snellen.core.arrays import Array, Floats
from snellen.core.errors import InputError
from snellen.core.ids import Id, as_id, positions_of
from snellen.core.parallel.threads import Workers
from snellen.formats.objects.annotations import Keys
from snellen.formats.objects.coco.catalog import catalog_of
from snellen.formats.objects.coco.document import Document
from snellen.formats.objects.coco.fields import ID_FIELDS, INEXACT, NAMED, TRUE_FIELDS, field_bits
from snellen.formats.objects.coco.reader import content_of
from snellen.formats.objects.coco.records import ImageList, Records
from snellen.formats.source import FilePath, Source
from snellen.matching.conversion import ShapeRules
from snellen.matching.instances import ObjectsByImage

RESULT_FIELDS = (*ID_FIELDS, "bbox", "score", "segmentation", "keypoints")
TRUTH_MEMBERS = {"images": ImageList, "annotations": Records, "categories": list}
FIRST_FIELDS = TRUE_FIELDS["box"]  # those that are scanned when the file is opened


def has_quoted_number(ids: Iterable[CocoId]) -> bool:
    """snellen takes ``"1"`` for 1, and COCO's libraries do not, so columns cannot hold that id."""
    names = [key for key in ids if isinstance(key, str)]
    return any(not isinstance(as_id(name), str) for name in names)


class ObjectsOfFile(NamedTuple):
    """All of a file's objects. Their ``image`` and ``label`` are positions among these ids."""

    by_image: ObjectsByImage
    image_positions: dict[Id, int]  # one more position, after these, has no objects
    category_ids: list[Id]


class ScannedTruth:
    """An annotation file's bytes, and the columns scanned from them. Its content never changes."""

    def __init__(self, name: str, content: bytes, members: dict[str, Any]) -> None:
        self._name = name
        self._content = content
        self.members = members
        # By the fields that were read, and the shapes that were made of them.
        self.converted: dict[tuple[tuple[str, ...], ShapeRules], ObjectsOfFile] = {}

    def __deepcopy__(self, memo: dict[int, object]) -> Self:
        return self

    @classmethod
    def of_file(cls, path: FilePath) -> Self | None:
        """None unless the file is a whole COCO dictionary."""
        with open(path, "rb") as file:
            content = file.read()
        try:
            members = _scan(str(path), content, FIRST_FIELDS)
        except InputError:
            return None
        if isinstance(members, Records):
            return None
        if any(type(members.get(name)) is not kind for name, kind in TRUTH_MEMBERS.items()):
            return None
        return cls(str(path), content, members)

    def dataset(self) -> Entry:
        """Everything, as new Python objects."""
        dataset: Entry = json.loads(self._content)
        return dataset

    def records(self, fields: tuple[str, ...]) -> Records:
        """The annotations' ids, and these fields."""
        members = self.members
        if fields != FIRST_FIELDS:
            scanned = _scan(self._name, self._content, fields)
            assert not isinstance(scanned, Records)
            members = scanned
        records: Records = members["annotations"]
        return records

    @cached_property
    def image_ids(self) -> dict[int, None]:
        """The images' ids; none unless all are plain numbers."""
        records = self.members["images"].records
        is_sound = records.has("image_id").all() and not records.columns["malformed"].any()
        if not is_sound or records.names:
            return {}
        return dict.fromkeys(records.columns["image_id"].tolist())

    def image_sizes(self, ids: Sequence[Id]) -> Floats:
        """Widths and heights; NaN for an image that is not listed or has none."""
        positions, sizes = self._sizes
        return sizes[[positions.get(key, -1) for key in ids]]

    @cached_property
    def _sizes(self) -> tuple[dict[Id, int], Floats]:
        """Each image's row, and the sizes, with a last row of NaN."""
        unknown = np.full((1, 2), np.nan)
        if has_quoted_number(self.members["images"].records.names):
            return {}, unknown
        catalog = catalog_of(self.members, self._name)
        return positions_of(catalog.image_ids), np.concatenate([catalog.sizes, unknown])


def _scan(name: str, content: bytes, fields: tuple[str, ...]) -> Records | dict[str, Any]:
    source = Source(name, io.BytesIO(content))
    wanted = field_bits(*ID_FIELDS, "id", *fields)
    return Document(source, wanted, Workers()).read(["categories", "info"])


class ScannedResults:
    """Results as columns, with their file's bytes only if the columns cannot stand for those."""

    def __init__(self, records: Records, keys: list[str], content: bytes | None) -> None:
        self.records = records
        self.keys = keys  # those of every result
        self._content = content

    def __deepcopy__(self, memo: dict[int, object]) -> Self:
        return self

    @classmethod
    def of_file(cls, path: FilePath) -> Self | None:
        """None unless the file is a list of results that all have the same fields."""
        try:
            with Source.open(path) as source:
                return cls._of_source(source)
        except InputError:
            return None

    @classmethod
    def _of_source(cls, source: Source) -> Self | None:
        records = content_of(source, field_bits(*RESULT_FIELDS), Workers())
        if not isinstance(records, Records) or not len(records):
            return None
        present = records.columns["present"]
        fields_differ = np.ptp(present & (INEXACT - 1)) > 0
        if fields_differ or records.columns["malformed"].any():
            return None
        first = _first_record(source)
        has_a_shape = {*ID_FIELDS, "score"} < first.keys() and "caption" not in first
        has_empty_field = any(first.get(key, 0) in (None, []) for key in RESULT_FIELDS)
        if not has_a_shape or has_empty_field:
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

    def image_ids(self) -> set[CocoId]:
        """The images that the results are on."""
        return set(self._ids_as_written(Keys.of(self.records.columns["image_id"]).values))

    def annotations(self) -> list[Entry]:
        """The results as the file has them, as new Python objects."""
        if self._content is not None:
            results: list[Entry] = json.loads(self._content)
            return results
        columns = [self._values_of(key) for key in self.keys]
        return [dict(zip(self.keys, row, strict=True)) for row in zip(*columns, strict=True)]

    def _ids_as_written(self, codes: list[CocoId]) -> list[CocoId]:
        names = self.records.names
        if not names:
            return codes
        return [names[code - NAMED] if code < NAMED // 2 else code for code in codes]

    def _values_of(self, key: str) -> Sequence[object]:
        columns = self.records.columns
        if key == "keypoints":
            return _split(columns["points"].tolist(), columns["point_lengths"])
        if key == "segmentation":
            texts = _split(columns["strings"].tobytes().decode(), columns["string_lengths"])
            sizes = columns["mask_sizes"].astype(np.int64).tolist()
            return [{"size": size, "counts": text} for size, text in zip(sizes, texts, strict=True)]
        values: list[object] = columns[key].tolist()
        return self._ids_as_written(values) if key in ID_FIELDS else values


def _first_record(source: Source, length: int = 1 << 16) -> Entry:
    text = source.read(0, length).decode(errors="replace")
    try:
        record: Entry = json.JSONDecoder().raw_decode(text, text.index("{"))[0]
    except ValueError:
        if length >= source.size:
            raise
        return _first_record(source, 8 * length)
    return record


def _split(values: Sequence[object], lengths: Array) -> list[Sequence[object]]:
    ends = lengths.cumsum(dtype=np.int64).tolist()
    return [values[end - length : end] for end, length in zip(ends, lengths.tolist(), strict=True)]
