"""``COCOeval.accumulate``: records, whoever made them, go to the one curve routine."""

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np

from snellen.core.arrays import Array, Flags, Floats, Rows, offsets_of, spread
from snellen.core.workers import Workers
from snellen.detection.curves import Outcomes, Traces
from snellen.detection.lanes import Lanes
from snellen.pycocotools.matched import Matched
from snellen.pycocotools.params import Params
from snellen.pycocotools.records import Record


class Pool(NamedTuple):
    """The detections of some records. Record ``i`` has those from ``starts[i]`` to ``stops[i]``."""

    starts: Rows
    stops: Rows
    objects: Rows  # that count, in each record
    scores: Floats
    true: Flags  # by detection and threshold
    false: Flags


def of_matched(matched: Matched, settings: Params) -> dict[str, Floats]:
    """The arrays of an evaluation that nobody has changed."""
    return _in_order(_trace(matched.outcomes(), settings), settings.maxDets)


def of_records(records: Sequence[Any], settings: Params, evaluated: Params) -> dict[str, Floats]:
    """The arrays of ``evalImgs``, which was laid out under the settings ``evaluated``."""
    categories = _known(settings.catIds, evaluated.catIds if evaluated.useCats else [-1])
    bands = _known([tuple(band) for band in settings.areaRng], map(tuple, evaluated.areaRng))
    images = np.array(_known(settings.imgIds, evaluated.imgIds), np.int64)
    caps = [settings.maxDets[place] for place in _known(settings.maxDets, evaluated.maxDets)]
    shape = (
        len(settings.iouThrs),
        len(settings.catIds),
        len(settings.areaRng),
        len(settings.maxDets),
    )
    arrays = {"recall": np.full(shape, -1.0)}
    for name in ("precision", "scores"):
        arrays[name] = np.full((shape[0], len(settings.recThrs), *shape[1:]), -1.0)
    if not caps:
        return arrays
    lanes = Lanes(settings.iouThrs, [(0, 0)])
    table = np.fromiter(records, object, len(records))
    for slot, band in enumerate(bands):
        first = (np.array(categories, np.int64) * len(evaluated.areaRng) + band) * len(
            evaluated.imgIds
        )
        chosen = table[(first[:, None] + images).ravel()]
        present = np.flatnonzero([record is not None for record in chosen.tolist()])
        labels = (present // max(len(images), 1)).astype(np.int32)
        outcomes = _outcomes(chosen[present].tolist(), labels, len(categories), lanes)
        for name, values in _in_order(_trace(outcomes, settings), caps).items():
            arrays[name][..., : len(categories), slot, : len(caps)] = values[..., 0, :]
    return arrays


def _known(values: Sequence[Any], evaluated: Any) -> list[int]:
    known = set(evaluated)
    return [place for place, value in enumerate(values) if value in known]


def _trace(outcomes: Outcomes, settings: Params) -> tuple[Traces, list[int]]:
    caps = sorted({int(cap) for cap in settings.maxDets})
    recalls = np.array(settings.recThrs, np.float64)
    return outcomes.trace(caps, recalls, Workers(), curves_at=caps, undefined=-1.0), caps


def _in_order(traced: tuple[Traces, list[int]], caps: Sequence[int]) -> dict[str, Floats]:
    traces, rising = traced
    arrays = traces.in_coco_order()
    order = [rising.index(int(cap)) for cap in caps]
    return (
        arrays if list(caps) == rising else {k: values[..., order] for k, values in arrays.items()}
    )


def _outcomes(records: list[Any], labels: Array, classes: int, lanes: Lanes) -> Outcomes:
    """Pool the records of one band, in their order."""
    sources = [record.source if type(record) is Record else None for record in records]
    positions: dict[Matched | None, int] = {None: 0}
    owners = np.array(
        [positions.setdefault(source, len(positions)) for source in sources], np.int64
    )
    order = np.argsort(owners, kind="stable")
    groups = np.split(order, np.searchsorted(owners[order], np.arange(1, len(positions))))
    pools = []
    for source, places in zip(positions, groups, strict=True):
        own = [records[place] for place in places.tolist()]
        pools.append(_read(own, lanes.count) if source is None else _drawn(source, own))
    bases = offsets_of([len(pool.scores) for pool in pools])[:-1].repeat([len(g) for g in groups])
    pool = Pool(*(np.concatenate(column) for column in zip(*pools, strict=True)))
    back = np.argsort(order)
    starts = (pool.starts + bases)[back]
    owner, rows = spread(starts, (pool.stops + bases)[back])
    objects = np.bincount(labels, pool.objects[back], classes).astype(np.int64)
    ranks = (rows - starts[owner]).astype(np.int32)
    true, false = lanes.pack(pool.true)[rows], lanes.pack(pool.false)[rows]
    return Outcomes(
        lanes, labels[owner], pool.scores[rows], ranks, true, false, None, objects[:, None]
    )


def _read(records: list[Any], thresholds: int) -> Pool:
    """From dictionaries."""
    ends = offsets_of([len(record["dtScores"]) for record in records])
    nothing = [np.zeros((thresholds, 0), bool)]
    matches = [record.get("dtMatched", record["dtMatches"]) for record in records]
    matched = np.concatenate(nothing + matches, axis=1).T != 0
    kept = np.concatenate(nothing + [record["dtIgnore"] for record in records], axis=1).T == 0
    scores = np.array([score for record in records for score in record["dtScores"]], np.float64)
    flags = [record["gtIgnore"] for record in records]
    counted = offsets_of(np.concatenate([[], *filter(len, flags)]) == 0)
    objects = np.diff(counted[offsets_of([len(each) for each in flags])])
    scores[np.isnan(scores)] = -np.inf
    return Pool(ends[:-1], ends[1:], objects, scores, matched & kept, ~matched & kept)


def _drawn(source: Matched, records: list[Record]) -> Pool:
    """From the columns behind records that were never filled."""
    layout, lanes, matches = source.layout, source.lanes, source.matches
    cells, bands = np.divmod([record.number for record in records], len(lanes.bands))
    owner, places = spread(layout.offsets[cells], layout.offsets[cells + 1])
    rows = layout.rows[places]
    true, false = (
        lanes.unpack(words[rows])[np.arange(len(rows)), bands[owner]]
        for words in (matches.true, matches.false)
    )
    holder, places = spread(layout.true_offsets[cells], layout.true_offsets[cells + 1])
    counts = (matches.counted[layout.true_rows[places]] & lanes.of_band[bands[holder]]).any(axis=1)
    ends = offsets_of(layout.offsets[cells + 1] - layout.offsets[cells])
    objects = np.bincount(holder[counts], minlength=len(cells))
    return Pool(ends[:-1], ends[1:], objects, source.scores[rows], true, false)
