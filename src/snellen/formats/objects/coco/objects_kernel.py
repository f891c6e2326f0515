"""Copy COCO records from Python dictionaries into the columns that the scanner writes."""

from array import array
from collections.abc import Mapping
from typing import Any

import cython
import numpy as np
from cython import double, longlong

from snellen.formats.objects.coco.fields import FIELDS, NAMED, SCALARS, field_bits
from snellen.formats.objects.coco.records import Records

BBOX = cython.declare(longlong, FIELDS.index("bbox"))
SEGMENTATION = cython.declare(longlong, FIELDS.index("segmentation"))
KEYPOINTS = cython.declare(longlong, FIELDS.index("keypoints"))
SCORE = cython.declare(longlong, FIELDS.index("score"))
_WRONG_TYPE = (TypeError, ValueError, OverflowError, KeyError, RuntimeError)


def records_of(
    objects: list[Any],
    wanted: longlong,
    noted: tuple[str, ...] = (),
    spellings: tuple[str, ...] = FIELDS,
    keys_seen: set[Any] | None = None,
) -> Records:
    """The records of a list of dictionaries. An item of another type has no fields.

    Of the ``noted`` fields, only their presence is recorded. ``spellings`` are the keys that
    stand for the fields. Every key of every record is added to ``keys_seen``.
    """
    rows: longlong = len(objects)
    copier: Copier = Copier(rows)
    present: cython.ushort[::1] = np.zeros(rows, np.uint16)
    malformed: cython.ushort[::1] = np.zeros(rows, np.uint16)
    looked_for: longlong = wanted | field_bits(*noted)
    fields = {key: field for field, key in enumerate(spellings) if looked_for >> field & 1}
    # Records nearly always repeat the same key objects in the same order, which saves look-ups.
    usual_keys: list[Any] = [fields] * 32
    usual_fields: longlong[::1] = np.empty(32, np.int64)
    record: dict[Any, Any]
    row: longlong
    for row in range(rows):
        item = objects[row]
        record = item if type(item) is dict else dict(item) if isinstance(item, Mapping) else {}
        place: longlong = 0
        for key, value in record.items():
            place = (place + 1) & 31
            if usual_keys[place] is not key:
                usual_keys[place], usual_fields[place] = key, fields.get(key, -1)
                if keys_seen is not None:
                    keys_seen.add(key)
            field: longlong = usual_fields[place]
            if field < 0 or value is None or (type(value) is list and len(value) == 0):
                continue
            present[row] |= 1 << field
            if wanted & 1 << field:
                try:
                    copier.copy(field, value, row)
                except _WRONG_TYPE:
                    malformed[row] |= 1 << field
    columns = copier.columns()
    columns["present"], columns["malformed"] = np.asarray(present), np.asarray(malformed)
    return Records.of(columns, copier.names, wanted)


@cython.final
@cython.cclass
class Copier:
    """The columns being filled."""

    ids: longlong[:, ::1]
    scalars: double[:, ::1]
    boxes: double[:, ::1]
    mask_sizes: double[:, ::1]
    lengths: longlong[:, ::1]
    strings: bytearray
    outlines: Any
    points: Any
    names: list[Any]

    def __init__(self, rows: int) -> None:
        self.ids = np.zeros((2, rows), np.int64)
        self.scalars = np.zeros((len(SCALARS), rows))
        self.boxes = np.zeros((rows, 4))
        self.mask_sizes = np.zeros((rows, 2))
        self.lengths = np.zeros((3, rows), np.int64)
        self.strings = bytearray()
        self.outlines = array("d")
        self.points = array("d")
        self.names = []

    def columns(self) -> dict[str, Any]:
        columns = dict(zip(SCALARS, np.asarray(self.scalars), strict=True))
        columns["image_id"], columns["category_id"] = np.asarray(self.ids)
        columns["bbox"] = np.asarray(self.boxes)
        columns["mask_sizes"] = np.asarray(self.mask_sizes)
        lengths = np.asarray(self.lengths)
        columns["string_lengths"], columns["outline_lengths"], columns["point_lengths"] = lengths
        columns["strings"] = np.frombuffer(self.strings, np.uint8)
        columns["outlines"] = np.asarray(self.outlines)
        columns["points"] = np.asarray(self.points)
        return columns

    @cython.cfunc
    @cython.exceptval(-1)
    def copy(self, field: longlong, value: Any, row: longlong) -> cython.int:
        side: longlong
        if field < BBOX:
            self.ids[field, row] = self._id(value)
        elif field == BBOX:
            box: list[Any] = _as_list(value)
            if len(box) != 4:
                raise ValueError
            for side in range(4):
                self.boxes[row, side] = _number(box[side])
        elif field == SEGMENTATION:
            self._segmentation(value, row)
        elif field == KEYPOINTS:
            numbers: list[Any] = _as_list(value)
            self.points.fromlist(numbers)
            self.lengths[2, row] = len(numbers)
        elif field == SCORE and type(value) is bool:
            raise TypeError
        else:
            self.scalars[field - SCORE, row] = _number(value)
        return 0

    @cython.cfunc
    @cython.exceptval(-1, check=True)
    def _id(self, value: Any) -> longlong:
        number: double
        if type(value) is int or isinstance(value, np.integer):
            number = value
            if -9e15 < number < 9e15:
                return cython.cast(longlong, number)
        if not self.names or self.names[len(self.names) - 1] is not value:
            self.names.append(value)
        return NAMED + len(self.names) - 1

    @cython.cfunc
    @cython.exceptval(-1)
    def _segmentation(self, value: Any, row: longlong) -> cython.int:
        numbers: list[Any] = []
        if type(value) is dict or isinstance(value, Mapping):
            height, width = _as_list(value["size"])
            self.mask_sizes[row, 0] = _number(height)
            self.mask_sizes[row, 1] = _number(width)
            if not (self.mask_sizes[row, 0] >= 0 and self.mask_sizes[row, 1] >= 0):
                raise ValueError
            counts = value["counts"]
            if isinstance(counts, (str, bytes)):
                text = counts.encode() if isinstance(counts, str) else counts
                self.strings += text
                self.lengths[0, row] = len(text)
                return 0
            numbers = _as_list(counts)
        else:
            self.mask_sizes[row, 0] = self.mask_sizes[row, 1] = np.nan
            for polygon in _as_list(value):
                polygon = _as_list(polygon)
                numbers.append(len(polygon))
                numbers += polygon
        self.outlines.fromlist(numbers)
        self.lengths[1, row] = len(numbers)
        return 0


@cython.cfunc
@cython.inline
def _as_list(value: Any) -> list[Any]:
    if type(value) is list:
        return value
    value = value.tolist() if hasattr(value, "tolist") else value
    if not isinstance(value, (list, tuple)):
        raise TypeError
    return list(value)


@cython.cfunc
@cython.inline
@cython.exceptval(-1, check=True)
def _number(value: Any) -> double:
    if type(value) is not float and isinstance(value, (str, bytes)):
        raise TypeError
    return float(value)
