"""``COCOeval.accumulate``: records, whoever made them, go to the one curve routine."""

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np

from snellen.core.arrays import Floats, Rows, offsets_of, spread
from snellen.core.kernels.grouping_kernel import group
from snellen.core.parallel.threads import Workers
from snellen.matching.curves import MatchOutcomes, Traces
from snellen.matching.lanes import Lanes, Words
from snellen.pycocotools.matched import Matched
from snellen.pycocotools.params import Params
from snellen.pycocotools.records_kernel import detections_in, sorted_out


class Pool(NamedTuple):
    """The detections of some records. Record ``i`` has those from ``starts[i]`` to ``stops[i]``."""

    starts: Rows
    stops: Rows
    objects: Rows  # that count, in each record
    scores: Floats
    true: Words
    false: Words


def of_matched(matched: Matched) -> dict[str, Floats]:
    """The arrays of an evaluation that nobody has changed."""
    return _in_order(_trace(matched.outcomes(), matched.settings), matched.settings.maxDets)


def for_summary(matched: Matched, curves_at: list[int]) -> dict[str, Floats]:
    """The same, but with precision only at some of the caps, and no scores."""
    caps, recalls = _axes(matched.settings)
    options: dict[str, Any] = {"curves_at": curves_at, "with_cutoffs": False, "undefined": -1.0}
    arrays = matched.outcomes().trace(caps, recalls, Workers(), **options).in_coco_order()
    return arrays | {
        "recall": arrays["recall"][..., [caps.index(c) for c in matched.settings.maxDets]]
    }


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
    records = list(records)
    for slot, band in enumerate(bands):
        first = (np.array(categories, np.int64) * len(evaluated.areaRng) + band) * len(
            evaluated.imgIds
        )
        outcomes = _outcomes(records, first[:, None] + images, lanes)
        for name, values in _in_order(_trace(outcomes, settings), caps).items():
            arrays[name][..., : len(categories), slot, : len(caps)] = values[..., 0, :]
    return arrays


def _known(values: Sequence[Any], evaluated: Any) -> list[int]:
    known = set(evaluated)
    return [place for place, value in enumerate(values) if value in known]


def _axes(settings: Params) -> tuple[list[int], Floats]:
    return sorted({int(cap) for cap in settings.maxDets}), np.array(settings.recThrs, np.float64)


def _trace(outcomes: MatchOutcomes, settings: Params) -> tuple[Traces, list[int]]:
    caps, recalls = _axes(settings)
    return outcomes.trace(caps, recalls, Workers(), curves_at=caps, undefined=-1.0), caps


def _in_order(traced: tuple[Traces, list[int]], caps: Sequence[int]) -> dict[str, Floats]:
    traces, rising = traced
    arrays = traces.in_coco_order()
    order = [rising.index(int(cap)) for cap in caps]
    return (
        arrays if list(caps) == rising else {k: values[..., order] for k, values in arrays.items()}
    )


def _outcomes(records: list[Any], places: Rows, lanes: Lanes) -> MatchOutcomes:
    """Pool the records of one band, whose places are given by category and image."""
    owners, groups, sources = sorted_out(records, places.ravel())
    present = np.flatnonzero(owners >= 0)
    labels, classes = (present // max(places.shape[1], 1)).astype(np.int32), len(places)
    order = group(owners[present].astype(np.int32), len(groups))[0]
    pools = [_read(groups[0], lanes), _without_objects(groups[1], lanes)]
    pools += map(_drawn, sources, groups[2:])
    bases = offsets_of([len(pool.scores) for pool in pools])[:-1].repeat([len(g) for g in groups])
    pool = Pool(*(np.concatenate(column) for column in zip(*pools, strict=True)))
    back = np.empty_like(order)
    back[order] = np.arange(len(order))
    starts = (pool.starts + bases)[back]
    owner, rows = spread(starts, (pool.stops + bases)[back])
    objects = np.bincount(labels, pool.objects[back], classes).astype(np.int64)
    ranks = (rows - starts[owner]).astype(np.int32)
    pool.scores[np.isnan(pool.scores)] = -np.inf  # NumPy sorts NaN last
    true, false = pool.true.take(rows, axis=0), pool.false.take(rows, axis=0)
    return MatchOutcomes(
        lanes, labels[owner], pool.scores[rows], ranks, true, false, None, objects[:, None]
    )


def _read(records: list[Any], lanes: Lanes) -> Pool:
    """From dictionaries."""
    ends = offsets_of([len(record["dtScores"]) for record in records])
    nothing = [np.zeros((lanes.count, 0), bool)]
    matches = [record.get("dtMatched", record["dtMatches"]) for record in records]
    matched = np.concatenate(nothing + matches, axis=1).T != 0
    kept = np.concatenate(nothing + [record["dtIgnore"] for record in records], axis=1).T == 0
    scores = np.array([score for record in records for score in record["dtScores"]], np.float64)
    flags = [record["gtIgnore"] for record in records]
    counted = offsets_of(np.concatenate([[], *filter(len, flags)]) == 0)
    objects = np.diff(counted[offsets_of([len(each) for each in flags])])
    return Pool(
        ends[:-1],
        ends[1:],
        objects,
        scores,
        lanes.pack(matched & kept),
        lanes.pack(~matched & kept),
    )


def _without_objects(keys: list[Any], lanes: Lanes) -> Pool:
    """From the keys of unfilled records that have only detections."""
    ends, scores, outside = detections_in(keys)
    false = lanes.of_band * ~outside[:, None]
    objects = np.zeros(len(keys), np.int64)
    return Pool(ends[:-1], ends[1:], objects, scores, np.zeros_like(false), false)


def _drawn(source: Matched, keys: list[int]) -> Pool:
    """From the columns behind unfilled records."""
    scores, true, false, objects = source.by_band
    cells, bands = np.divmod(keys, objects.shape[1])
    starts, stops = source.layout.offsets[cells], source.layout.offsets[cells + 1]
    owner, rows = spread(starts, stops)
    ends, band = offsets_of(stops - starts), bands[owner]
    return Pool(
        ends[:-1],
        ends[1:],
        objects[cells, bands],
        scores[rows],
        true[rows, band],
        false[rows, band],
    )
