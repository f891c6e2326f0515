# cython: boundscheck=True
# Callers' own lists are indexed here, so every index is checked.
"""Records of ``evalImgs`` that are not yet filled in, and loops over very many of them."""

from typing import Any

import cython
import numpy as np
from cython import double, longlong, uchar

from snellen.coco_engine.gc_kernel import hide_from_gc, show_to_gc
from snellen.coco_engine.image_records.evaluate_image_kernel import blank_record, with_heading

if cython.compiled:
    from cython.cimports.snellen.coco_engine.image_records.evaluate_image_kernel import is_left_out
else:
    from snellen.coco_engine.image_records.evaluate_image_kernel import is_left_out

HEADINGS = cython.declare(cython.Py_ssize_t, 4)


@cython.cclass
class UnreadRecord:
    """What C code finds if it reads an unfilled record's storage, passing by its methods.

    No serialiser knows this type, and it refuses to become text, so such a reader fails.
    """

    def __repr__(self) -> str:
        raise TypeError(
            "This record of evalImgs is not filled in yet, and the reader passed by its methods."
            " Give it plain dictionaries: [record and dict(record) for record in evalImgs]."
        )


# The endless list stops a reader that takes every item, whatever it does with unknown values.
# The named keys stop one that looks items up. A key that refused to be text would crash pandas.
_UNREAD = UnreadRecord()
_ENDLESS: list[object] = []
_ENDLESS.append(_ENDLESS)
_PLACEHOLDERS = cython.declare(dict, {"image_id": _UNREAD, "dtScores": _UNREAD, "": _ENDLESS})
_update = cython.declare(object, dict.update)


@cython.cclass
class UnfilledRecord(dict):  # type: ignore[type-arg]
    """A dictionary without its content, but with what is needed to fill it.

    Either ``source.record(key)`` gives the content, or the record is one without objects. Then
    ``source`` is its band, and ``key`` holds the image, category, cap, the number of thresholds,
    then each detection's id, score and whether it is left out. It is hidden from the garbage
    collector until it is filled.
    """

    source = cython.declare(object, visibility="readonly")
    key = cython.declare(object, visibility="readonly")  # None once it is filled

    def __init__(self, source: Any, key: Any) -> None:
        self.await_filling(source, key)

    @cython.cfunc
    def await_filling(self, source: Any, key: Any) -> None:
        self.source = source
        self.key = key
        _update(self, _PLACEHOLDERS)
        hide_from_gc(self)

    def fill(self) -> None:
        """Become an ordinary dictionary."""
        if self.key is None:
            return
        if type(self.key) is tuple:
            image, category, cap, thresholds = self.key[:HEADINGS]
            ids, scores, outside = [self.key[HEADINGS + column :: 3] for column in range(3)]
            blank = blank_record(thresholds, ids, scores, outside, [], 0)
            content = with_heading(image, category, self.source, cap, blank)
        else:
            content = self.source.record(self.key)
        dict.clear(self)
        _update(self, content)
        self.source = self.key = None
        show_to_gc(self)


def record_without_objects(
    record_type: Any,
    image: Any,
    category: Any,
    band: Any,
    cap: Any,
    thresholds: Any,
    detections: list[Any],
) -> UnfilledRecord:
    """An unfilled record of ranked detections."""
    low: double = band[0]
    high: double = band[1]
    key = [image, category, cap, len(thresholds)]
    for detection in detections:
        key.append(detection["id"])
        key.append(detection["score"])
        key.append(is_left_out(detection, low, high))
    record: UnfilledRecord = UnfilledRecord.__new__(record_type)  # quicker than a call
    record.await_filling(band, hide_from_gc(tuple(key)))
    return record


def place_records(
    record_type: Any, source: Any, places: cython.const[longlong][::1], length: int
) -> list[Any]:
    """A list of None, but for ``record_type(source, i)`` at ``places[i]``."""
    records: list[Any] = [None] * length
    number: longlong
    for number in range(places.shape[0]):
        record: UnfilledRecord = UnfilledRecord.__new__(record_type)  # quicker than a call
        record.await_filling(source, number)
        records[places[number]] = record
    return records


def group_records(records: list[Any], places: cython.const[longlong][::1]) -> tuple[Any, ...]:
    """Divide the records at some places by how they are to be read.

    Returns a column for each of ``places`` that says which group its record is in (-1 for None),
    and the groups: filled records, the keys of those without objects, and then each source's keys.
    Also returns those sources.
    """
    owners: longlong[::1] = np.empty(places.shape[0], np.int64)
    groups: list[list[Any]] = [[], []]
    sources: dict[Any, int] = {}
    unfilled: UnfilledRecord
    i: longlong
    for i in range(places.shape[0]):
        if places[i] >= len(records):
            raise IndexError("evalImgs is too short for the images and categories in _paramsEval.")
        item = records[places[i]]
        if item is None:
            owners[i] = -1
            continue
        owner: longlong = 0
        if isinstance(item, UnfilledRecord) and cython.cast(UnfilledRecord, item).key is not None:
            unfilled = item
            item = unfilled.key
            has_objects = type(item) is not tuple
            owner = sources.setdefault(unfilled.source, len(groups)) if has_objects else 1
            if owner == len(groups):
                groups.append([])
        owners[i] = owner
        groups[owner].append(item)
    return np.asarray(owners), groups, list(sources)


def detections_in(keys: list[Any]) -> tuple[Any, Any, Any]:
    """From the keys of records without objects: their offsets, the scores and who is left out."""
    ends: longlong[::1] = np.zeros(len(keys) + 1, np.int64)
    key: tuple[Any, ...]
    i: longlong
    row: longlong
    for i in range(len(keys)):
        ends[i + 1] = ends[i] + (len(keys[i]) - HEADINGS) // 3
    scores: double[::1] = np.empty(ends[len(keys)])
    outside: uchar[::1] = np.empty(ends[len(keys)], np.uint8)
    for i in range(len(keys)):
        key = keys[i]
        for row in range(ends[i + 1] - ends[i]):
            scores[ends[i] + row] = key[HEADINGS + 3 * row + 1]
            outside[ends[i] + row] = bool(key[HEADINGS + 3 * row + 2])
    return np.asarray(ends), np.asarray(scores), np.asarray(outside).view(bool)
