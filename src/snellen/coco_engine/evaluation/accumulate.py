"""The arrays of ``eval``: records, whoever made them, go to the one curve routine."""

from collections.abc import Hashable, Iterable, Sequence
from typing import NamedTuple

import numpy as np

from snellen.coco_engine.evaluation.joined_images import JoinedImages
from snellen.coco_engine.evaluation.matched_images import MatchedImages
from snellen.coco_engine.image_records.records_kernel import detections_in, group_records
from snellen.coco_engine.settings import Entry, EvaluationSettings, scored_categories
from snellen.core.arrays import Floats, Rows, offsets_of, spread
from snellen.core.kernels.grouping_kernel import group
from snellen.core.parallel.threads import Workers
from snellen.matching.lanes import Lanes, Words
from snellen.matching.precision_recall.curves import MatchOutcomes

UNDEFINED = -1.0
CurveArrays = dict[str, Floats]  # precision, recall and scores, each with the caps last


class PooledRecords(NamedTuple):
    """The detections of some records. Record ``i`` has those from ``starts[i]`` to ``stops[i]``."""

    starts: Rows
    stops: Rows
    object_counts: Rows  # of the objects that count, in each record
    scores: Floats
    true: Words
    false: Words


def accumulate_matched(matched: MatchedImages | JoinedImages) -> CurveArrays:
    """The arrays of an evaluation that nobody has changed."""
    return _trace(matched.outcomes(), matched.settings, matched.settings.maxDets)


def accumulate_for_summary(
    matched: MatchedImages | JoinedImages, precision_caps: list[int]
) -> CurveArrays:
    """The same, but with precision only at some of the caps, and no scores."""
    rising_caps, recalls = _caps_and_recalls(matched.settings)
    traces = matched.outcomes().trace(
        rising_caps,
        recalls,
        Workers(),
        curves_at=precision_caps,
        with_cutoffs=False,
        undefined=UNDEFINED,
    )
    arrays = traces.in_coco_order()
    order = [rising_caps.index(cap) for cap in matched.settings.maxDets]
    return {"precision": arrays["precision"], "recall": arrays["recall"][..., order]}


def accumulate_records(
    records: Iterable[Entry | None], settings: EvaluationSettings, evaluated: EvaluationSettings
) -> CurveArrays:
    """The arrays of ``evalImgs``, which was laid out under the settings ``evaluated``."""
    categories = _known_positions(settings.catIds, scored_categories(evaluated))
    bands = _known_positions(map(tuple, settings.areaRng), map(tuple, evaluated.areaRng))
    images = _known_positions(settings.imgIds, evaluated.imgIds)
    caps = [cap for cap in settings.maxDets if cap in evaluated.maxDets]
    arrays = _undefined_arrays(settings)
    if not caps:
        return arrays
    lanes = Lanes(list(settings.iouThrs), [(0, 0)])
    records = list(records)
    for slot, band in enumerate(bands):
        starts = (categories * len(evaluated.areaRng) + band) * len(evaluated.imgIds)
        outcomes = _outcomes_of_band(records, starts[:, None] + images, lanes)
        for name, values in _trace(outcomes, settings, caps).items():
            arrays[name][..., : len(categories), slot, : len(caps)] = values[..., 0, :]
    return arrays


def _undefined_arrays(settings: EvaluationSettings) -> CurveArrays:
    thresholds, recalls = len(settings.iouThrs), len(settings.recThrs)
    rest = len(settings.catIds), len(settings.areaRng), len(settings.maxDets)
    return {
        "recall": np.full((thresholds, *rest), UNDEFINED),
        "precision": np.full((thresholds, recalls, *rest), UNDEFINED),
        "scores": np.full((thresholds, recalls, *rest), UNDEFINED),
    }


def _known_positions(values: Iterable[Hashable], evaluated: Iterable[Hashable]) -> Rows:
    known = set(evaluated)
    return np.array([place for place, value in enumerate(values) if value in known], np.int64)


def _caps_and_recalls(settings: EvaluationSettings) -> tuple[list[int], Floats]:
    return sorted({int(cap) for cap in settings.maxDets}), np.array(settings.recThrs, np.float64)


def _trace(
    outcomes: MatchOutcomes, settings: EvaluationSettings, caps: Sequence[int]
) -> CurveArrays:
    """The arrays at these caps, which may repeat and stand in any order."""
    rising_caps, recalls = _caps_and_recalls(settings)
    traces = outcomes.trace(
        rising_caps, recalls, Workers(), curves_at=rising_caps, undefined=UNDEFINED
    )
    arrays = traces.in_coco_order()
    if list(caps) == rising_caps:
        return arrays
    order = [rising_caps.index(int(cap)) for cap in caps]
    return {name: values[..., order] for name, values in arrays.items()}


def _outcomes_of_band(records: list[Entry | None], places: Rows, lanes: Lanes) -> MatchOutcomes:
    """From the records of one band, whose places are given by category and image."""
    category_count, image_count = places.shape
    present, pool = _pool_records(records, places.ravel(), lanes)
    labels = (present // max(image_count, 1)).astype(np.int32)
    object_counts = np.bincount(labels, pool.object_counts, category_count).astype(np.int64)
    record_of_row, rows = spread(pool.starts, pool.stops)
    pool.scores[np.isnan(pool.scores)] = -np.inf  # NumPy sorts NaN last
    return MatchOutcomes(
        lanes,
        labels[record_of_row],
        pool.scores[rows],
        (rows - pool.starts[record_of_row]).astype(np.int32),
        pool.true.take(rows, axis=0),
        pool.false.take(rows, axis=0),
        None,
        object_counts[:, None],
    )


def _pool_records(
    records: list[Entry | None], places: Rows, lanes: Lanes
) -> tuple[Rows, PooledRecords]:
    """Which of the places have a record, and those records in the same order."""
    group_of_place, groups, sources = group_records(records, places)
    filled, without_objects, *keys_by_source = groups
    pools = [_pool_filled(filled, lanes), _pool_without_objects(without_objects, lanes)]
    pools += map(_pool_unfilled, sources, keys_by_source)
    pool = PooledRecords(*(np.concatenate(column) for column in zip(*pools, strict=True)))
    first_rows = offsets_of([len(each.scores) for each in pools])[:-1]
    shifts = first_rows.repeat([len(each) for each in groups])

    present = np.flatnonzero(group_of_place >= 0)
    by_group, _ = group(group_of_place[present].astype(np.int32), len(groups))
    by_place = np.empty_like(by_group)
    by_place[by_group] = np.arange(len(by_group))
    return present, pool._replace(
        starts=(pool.starts + shifts)[by_place],
        stops=(pool.stops + shifts)[by_place],
        object_counts=pool.object_counts[by_place],
    )


def _pool_filled(records: list[Entry], lanes: Lanes) -> PooledRecords:
    """From dictionaries."""
    ends = offsets_of([len(record["dtScores"]) for record in records])
    scores = np.array([score for record in records for score in record["dtScores"]], np.float64)
    no_detections = np.zeros((lanes.count, 0), bool)
    matches = [record.get("dtMatched", record["dtMatches"]) for record in records]
    is_matched = np.concatenate([no_detections, *matches], axis=1).T != 0
    ignored = [record["dtIgnore"] for record in records]
    is_kept = np.concatenate([no_detections, *ignored], axis=1).T == 0

    true_flags = [record["gtIgnore"] for record in records]
    running_counts = offsets_of(np.concatenate([[], *filter(len, true_flags)]) == 0)
    object_counts = np.diff(running_counts[offsets_of([len(flags) for flags in true_flags])])
    true = lanes.pack(is_matched & is_kept)
    false = lanes.pack(~is_matched & is_kept)
    return PooledRecords(ends[:-1], ends[1:], object_counts, scores, true, false)


def _pool_without_objects(keys: list[tuple[object, ...]], lanes: Lanes) -> PooledRecords:
    """From the keys of unfilled records that have only detections."""
    ends, scores, is_left_out = detections_in(keys)
    false = np.where(is_left_out[:, None], np.uint64(0), lanes.of_band)
    object_counts = np.zeros(len(keys), np.int64)
    return PooledRecords(ends[:-1], ends[1:], object_counts, scores, np.zeros_like(false), false)


def _pool_unfilled(source: MatchedImages, keys: list[int]) -> PooledRecords:
    """From the columns behind unfilled records."""
    outcomes = source.outcomes_by_band
    cells, bands = np.divmod(np.array(keys, np.int64), outcomes.object_counts.shape[1])
    starts, stops = source.layout.offsets[cells], source.layout.offsets[cells + 1]
    record_of_row, rows = spread(starts, stops)
    band_of_row = bands[record_of_row]
    ends = offsets_of(stops - starts)
    return PooledRecords(
        ends[:-1],
        ends[1:],
        outcomes.object_counts[cells, bands],
        outcomes.scores[rows],
        outcomes.true[rows, band_of_row],
        outcomes.false[rows, band_of_row],
    )
