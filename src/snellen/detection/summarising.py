"""A detection tally to metrics, per-class rows and curves."""

from functools import partial
from itertools import compress

import numpy as np

from snellen.core.arrays import Array, Floats
from snellen.core.grouping_kernel import counts_of, group
from snellen.core.ids import Id
from snellen.core.result import Summary, Values, class_titles, defined
from snellen.core.tally import Tally
from snellen.core.workers import Workers
from snellen.detection.curves import Outcomes, Traces, count_objects
from snellen.detection.measuring import lanes_of
from snellen.detection.metrics import Average
from snellen.detection.protocols import DetectionProtocol

ONE_CLASS = "any class"


def summary_of(
    tally: Tally,
    protocol: DetectionProtocol,
    averages: list[Average],
    chosen: set[Id],
    workers: Workers,
) -> Summary:
    """Average over the chosen classes, and give each a row."""
    outcomes = outcomes_of(tally, protocol)
    by_name: dict[str, Floats] = {}
    for level in dict.fromkeys(average.crowding for average in averages):
        part = (
            outcomes
            if level is None
            else outcomes_of(_of_crowding(tally, protocol, level), protocol)
        )
        by_name |= _by_class(
            tally, part, protocol, [a for a in averages if a.crowding == level], workers
        )
    columns: dict[str, Array] = {a.metric.name: by_name[a.metric.name] for a in averages}
    titles = [ONE_CLASS] if protocol.class_agnostic else class_titles(tally.classes)
    shown = [True] if protocol.class_agnostic else [key in chosen for key in tally.classes]
    metrics = {name: _mean(values[shown]) for name, values in columns.items()}
    columns["objects"] = outcomes.objects[:, 0]
    columns["predictions"] = counts_of(outcomes.labels, len(outcomes.objects))
    rows = zip(*(values.tolist() for values in columns.values()), strict=True)
    per_class: dict[str, Values] = {
        title: dict(zip(columns, map(defined, row), strict=True))
        for title, row in compress(zip(titles, rows, strict=True), shown)
    }
    counts = {
        "class": len(chosen),
        "object": len(tally.tables["objects"]["sample"]),
        "prediction": int(tally.tables["images"]["predictions"].sum()),
    }
    curves = partial(curves_of, tally, protocol, shown, Workers(workers.threads))
    return Summary(metrics, per_class, counts, curves=curves)


def curves_of(
    tally: Tally, protocol: DetectionProtocol, shown: list[bool], workers: Workers
) -> dict[str, Floats]:
    """Whole curves of the classes shown, with their axes in COCO's order. NaN is undefined."""
    caps = protocol.caps
    traces = outcomes_of(tally, protocol).trace(caps, protocol.recalls, workers, curves_at=caps)
    curves = (traces if all(shown) else Traces(*(part[shown] for part in traces))).in_coco_order()
    if not tally.tables["images"]["in_pixels"].all():
        for values in curves.values():
            values[..., 1:, :] = np.nan
    axes = {"recall_points": protocol.recalls, "iou_thresholds": np.array(protocol.iou_thresholds)}
    return curves | axes


def outcomes_of(tally: Tally, protocol: DetectionProtocol) -> Outcomes:
    """The tally's matches, with equal scores in the order of their images' ids."""
    objects, predictions = tally.tables["objects"], tally.tables["predictions"]
    true_labels, labels, classes = objects["class"], predictions["class"], len(tally.classes)
    order = None
    if protocol.class_agnostic:
        order = group(labels, classes)[0]
        true_labels, labels, classes = np.zeros_like(true_labels), np.zeros_like(labels), 1
    order = group(tally.ranks().take(predictions["sample"]), len(tally), order)[0]
    lanes = lanes_of(protocol)
    counts = count_objects(lanes, true_labels, objects["counted"], classes)
    scores, ranks, true, false = (predictions[key] for key in ("score", "rank", "true", "false"))
    return Outcomes(lanes, labels, scores, ranks, true, false, order, counts, protocol.curve)


def _of_crowding(tally: Tally, protocol: DetectionProtocol, level: int) -> Tally:
    images = tally.tables["images"]
    levels = np.searchsorted(protocol.crowding or (), images["crowding"], side="right")
    return tally.select(images["sample"][levels == level].astype(np.int64))


def _by_class(
    tally: Tally,
    outcomes: Outcomes,
    protocol: DetectionProtocol,
    averages: list[Average],
    workers: Workers,
) -> dict[str, Floats]:
    """Each average's value for each class, tracing only the lanes that they need."""
    wanted = np.zeros(outcomes.lanes.shape, bool)
    for average in averages:
        wanted[average.band, slice(None) if average.threshold is None else average.threshold] = True
    if not tally.tables["images"]["in_pixels"].all():
        wanted[1:] = False
    traces = outcomes.trace(protocol.caps, protocol.recalls, workers, wanted=wanted.ravel())
    columns = {}
    for average in averages:
        values = traces.recall[..., average.cap] if average.of_recall else traces.average
        values = values[:, average.band]
        values = values.mean(axis=1) if average.threshold is None else values[:, average.threshold]
        if average.frequency is not None:
            members = [tally.class_groups.get(key) == average.frequency for key in tally.classes]
            values = np.where(members, values, np.nan)
        columns[average.metric.name] = values
    return columns


def _mean(values: Floats) -> float | None:
    known = values[~np.isnan(values)]
    return float(known.mean()) if len(known) else None
