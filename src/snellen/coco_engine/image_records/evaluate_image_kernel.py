# cython: boundscheck=True
# Callers' own lists are indexed here, so every index is checked.
"""The record of one image, category and size band, as ``evalImgs`` holds it."""

from functools import lru_cache
from typing import Any

import cython
import numpy as np
from cython import bint, double, longlong, uchar, ulonglong

from snellen.matching.greedy_kernel import match
from snellen.matching.lanes import Lanes

EXCUSED = "_excused"  # marks a detection that is not false if it matches nothing
EVERY_SIZE = ((-np.inf, np.inf),)

_EXCUSED = cython.declare(str, EXCUSED)
_zeros = cython.declare(object, np.zeros)


def lanes_of(thresholds: Any, bands: Any) -> Lanes:
    """Training loops ask for the same lanes in every batch."""
    values = thresholds.tolist() if isinstance(thresholds, np.ndarray) else thresholds
    return _shared_lanes(tuple(values), tuple(map(tuple, bands)))


@lru_cache(maxsize=8)
def _shared_lanes(thresholds: tuple[float, ...], bands: tuple[Any, ...]) -> Lanes:
    return Lanes(thresholds, bands)


def best_detections(detections: list[Any], cap: Any) -> list[Any]:
    """The best detections first, with ties in their own order."""
    if not _are_ranked(detections):
        detections = sorted(detections, key=_score_of, reverse=True)
    return detections[:cap]


@cython.cfunc
@cython.exceptval(-1, check=False)
def _are_ranked(detections: list[Any]) -> bint:
    """Most models give their best detections first, and this test is far quicker than a sort."""
    i: cython.Py_ssize_t
    for i in range(1, len(detections)):
        if not detections[i - 1]["score"] >= detections[i]["score"]:
            return False
    return True


def _score_of(detection: Any) -> Any:
    return detection["score"]


@cython.cfunc
@cython.exceptval(-1, check=False)
def is_left_out(detection: Any, low: double, high: double) -> bint:
    """Whether a detection that matches nothing is ignored, in the band of these areas."""
    area: double = detection["area"]
    return area < low or area > high or _EXCUSED in detection


def with_heading(
    image: Any, category: Any, band: Any, cap: Any, rest: dict[str, Any]
) -> dict[str, Any]:
    """A whole record."""
    return {"image_id": image, "category_id": category, "aRng": band, "maxDet": cap, **rest}


def blank_record(
    thresholds: int, ids: Any, scores: Any, outside: Any, true_ids: list[Any], counted: int
) -> dict[str, Any]:
    """A record without any match. The objects that count come first."""
    left_out = _zeros((thresholds, len(ids)), bool)
    left_out[:] = outside
    return {
        "dtIds": list(ids),
        "gtIds": true_ids,
        "dtMatches": _zeros((thresholds, len(ids))),
        "gtMatches": _zeros((thresholds, len(true_ids))),
        "dtScores": list(scores),
        "gtIgnore": np.array([0] * counted + [1] * (len(true_ids) - counted)),
        "dtIgnore": left_out,
    }


def match_cell(
    objects: list[Any], detections: list[Any], overlaps: Any, thresholds: Any, band: Any
) -> dict[str, Any]:
    """Match ranked detections to objects, given their D x G overlaps."""
    low, high = band[0], band[1]
    counted: list[Any] = []
    ignored: list[Any] = []
    for column, annotation in enumerate(objects):
        is_out = annotation["ignore"] or annotation["area"] < low or annotation["area"] > high
        if is_out:
            annotation["_ignore"] = 1
            ignored.append(column)
        else:
            annotation["_ignore"] = 0
            counted.append(column)
    columns = counted + ignored
    objects = [objects[column] for column in columns]
    ids = [detection["id"] for detection in detections]
    scores = [detection["score"] for detection in detections]
    outside = [is_left_out(detection, low, high) for detection in detections]
    true_ids = [annotation["id"] for annotation in objects]
    record = blank_record(len(thresholds), ids, scores, outside, true_ids, len(counted))
    if objects and detections and len(overlaps):
        crowd = bytes([bool(annotation.get("iscrowd", 0)) for annotation in objects])
        _match(record, np.asarray(overlaps, np.float64), columns, len(counted), crowd, thresholds)
    return record


def _match(
    record: dict[str, Any],
    overlaps: cython.const[double][:, :],
    columns: list[Any],
    counted: longlong,
    crowd: bytes,
    thresholds: Any,
) -> None:
    """Run the matcher on the pairs that reach a threshold, and fill in the record."""
    lanes = lanes_of(thresholds, EVERY_SIZE)
    rows: longlong = len(record["dtIds"])
    objects: longlong = len(columns)
    if overlaps.shape[0] < rows or overlaps.shape[1] < objects:
        raise IndexError("ious has fewer rows or columns than there are detections and objects.")
    floor: double = lanes.floor
    found: list[Any] = []
    row: longlong
    column: longlong
    for row in range(rows):
        for column in range(objects):
            overlap: double = overlaps[row, cython.cast(longlong, columns[column])]
            if overlap >= floor:
                found.append((row, column, overlap))
    if not found:
        return
    pair_rows, pair_columns, values = zip(*found)  # noqa: B905
    state = _zeros((4, max(rows, objects), lanes.words), np.uint64)  # one allocation for all
    state[0, :counted] = lanes.of_band[0]
    matched = match(
        np.array(pair_rows, np.int64),
        np.array(pair_columns, np.int64),
        np.array(values),
        lanes.thresholds,
        lanes.of_threshold,
        state[0],  # the objects that count
        crowd,
        state[1],  # those that are found
        state[2],  # the true detections
        state[3],  # the false ones
    )
    _write_matches(record, found, matched, counted)


def _write_matches(
    record: dict[str, Any], pairs: list[Any], matched: ulonglong[:, ::1], counted: longlong
) -> None:
    """``matched`` has a bit for each pair and threshold."""
    by_detection: double[:, ::1] = record["dtMatches"]
    by_object: double[:, ::1] = record["gtMatches"]
    left_out: uchar[:, ::1] = record["dtIgnore"].view(np.uint8)
    marks: uchar[:, ::1] = None
    if 0 in record["gtIds"]:  # dtMatches cannot tell a match to this id from none
        record["dtMatched"] = _zeros(record["dtMatches"].shape, bool)
        marks = record["dtMatched"].view(np.uint8)
    pair: longlong
    lane: longlong
    for pair in range(len(pairs)):
        row: longlong = pairs[pair][0]
        column: longlong = pairs[pair][1]
        object_id: double = float(record["gtIds"][column])
        detection_id: double = float(record["dtIds"][row])
        for lane in range(by_detection.shape[0]):
            if cython.cast(ulonglong, matched[pair, lane >> 6]) >> (lane & 63) & 1:
                by_detection[lane, row] = object_id
                by_object[lane, column] = detection_id
                left_out[lane, row] = column >= counted
                if marks is not None:
                    marks[lane, row] = True
