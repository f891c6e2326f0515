"""A detection tally to metrics, per-class rows and curves."""

from collections.abc import Callable
from functools import partial
from itertools import compress
from typing import NamedTuple

import numpy as np

from snellen.core.arrays import Flags, Floats
from snellen.core.errors import counted
from snellen.core.ids import Id
from snellen.core.kernels.grouping_kernel import counts_of, group, look_up
from snellen.core.parallel.threads import Workers
from snellen.core.summary import Scores, Summary, class_titles, mean_of, rows_of
from snellen.core.tally import Tally
from snellen.detection.diagnostics.hints import hints_from
from snellen.detection.inputs.assumptions import lines_about
from snellen.detection.measuring import lanes_of
from snellen.detection.metrics import LRP_METRICS, Average
from snellen.detection.protocols import DetectionProtocol
from snellen.detection.ultralytics.caveats import caveats_on
from snellen.matching.precision_recall.curves import MatchOutcomes, Traces, count_objects

ONE_CLASS = "any class"


class ClassRows(NamedTuple):
    """The title of each class that is traced, and whether it is shown."""

    titles: list[str]
    shown: Flags


def summary_of(
    tally: Tally,
    protocol: DetectionProtocol,
    averages: list[Average],
    chosen: set[Id],
    workers: Workers,
) -> Summary:
    """Average over the chosen classes, and give each a row."""
    outcomes = outcomes_of(tally, protocol)
    titles, shown = class_rows(tally, protocol, chosen)

    def of_images(kept: Flags) -> MatchOutcomes:
        return outcomes if kept.all() else outcomes_of(tally.select(np.flatnonzero(kept)), protocol)

    scores = scores_of(tally, protocol, averages, shown, of_images, workers)
    predictions = counts_of(outcomes.labels, len(outcomes.objects))
    rows = rows_of(
        scores.per_class
        | {"objects": outcomes.objects[shown, 0], "predictions": predictions[shown]}
    )
    counts = {
        "class": len(chosen),
        "object": len(tally.tables["objects"]["sample"]),
        "prediction": int(tally.tables["images"]["predictions"].sum()),
    }
    why_undefined = {}
    if not tally.tables["images"]["in_pixels"].all():
        reason = "the boxes are fractions of images whose sizes are not known"
        why_undefined = {average.metric.name: reason for average in averages if average.band}
    return Summary(
        scores.values(),
        dict(zip(compress(titles, shown), rows, strict=True)),
        counts,
        curves=partial(curves_of, tally, protocol, shown, Workers(workers.threads)),
        readings=tuple(hints_from(tally, protocol, scores.values())),
        inferred=(
            *lines_about(tally),
            *caveats_on(tally, protocol),
            *_unverified_lines(tally, protocol),
        ),
        why_undefined=why_undefined,
    )


def class_rows(tally: Tally, protocol: DetectionProtocol, chosen: set[Id]) -> ClassRows:
    """The ``chosen`` classes are shown, unless all count as one."""
    if protocol.class_agnostic:
        return ClassRows([ONE_CLASS], np.ones(1, bool))
    shown = np.array([key in chosen for key in tally.classes], bool)
    return ClassRows(class_titles(tally.classes), shown)


def scores_of(
    tally: Tally,
    protocol: DetectionProtocol,
    averages: list[Average],
    shown: Flags,
    of_images: Callable[[Flags], MatchOutcomes],
    workers: Workers,
) -> Scores:
    """``of_images`` gives the outcomes of some of the tally's images."""
    by_name: dict[str, Floats] = {}
    for level in dict.fromkeys(average.crowding for average in averages):
        outcomes = of_images(images_at_level(tally, protocol, level))
        wanted = [average for average in averages if average.crowding == level]
        traced = [average for average in wanted if average.lrp_column is None]
        if len(traced) < len(wanted):
            outcomes = outcomes.with_ranking(workers)
            by_name |= _lrp_by_class(outcomes, protocol, workers)
        if traced:
            by_name |= _by_class(tally, outcomes, protocol, traced, workers)
    columns = {average.metric.name: by_name[average.metric.name][shown] for average in averages}
    return Scores({name: float(mean_of(each)) for name, each in columns.items()}, columns)


def images_at_level(tally: Tally, protocol: DetectionProtocol, level: int | None) -> Flags:
    """The images of one level of crowding, or all of them."""
    if level is None:
        return np.ones(len(tally), bool)
    crowding = tally.tables["images"]["crowding"]
    return np.asarray(np.searchsorted(protocol.crowding or (), crowding, side="right") == level)


def class_values(tally: Tally, average: Average, precision: Floats, recall: Floats) -> Floats:
    """From its band's AP by class and threshold, and recall by those and cap. Further axes stay."""
    values = recall[:, :, average.cap] if average.of_recall else precision
    values = values.mean(axis=1) if average.threshold is None else values[:, average.threshold]
    if average.frequency is None:
        return values
    members = [tally.class_groups.get(key) == average.frequency for key in tally.classes]
    return np.where(members, values.T, np.nan).T


def curves_of(
    tally: Tally, protocol: DetectionProtocol, shown: Flags, workers: Workers
) -> dict[str, Floats]:
    """Whole curves of the classes shown, with their axes in COCO's order. NaN is undefined."""
    caps = protocol.caps
    traces = outcomes_of(tally, protocol).trace(caps, protocol.recalls, workers, curves_at=caps)
    if not shown.all():
        traces = Traces(*(part[shown] for part in traces))
    curves = traces.in_coco_order()
    if not tally.tables["images"]["in_pixels"].all():
        for values in curves.values():
            values[..., 1:, :] = np.nan
    axes = {"recall_points": protocol.recalls, "iou_thresholds": np.array(protocol.iou_thresholds)}
    return curves | axes


def outcomes_of(tally: Tally, protocol: DetectionProtocol) -> MatchOutcomes:
    """The tally's matches, with equal scores in the order of their images' ids."""
    objects, predictions = tally.tables["objects"], tally.tables["predictions"]
    true_labels, labels, classes = objects["class"], predictions["class"], len(tally.classes)
    order = None
    if protocol.class_agnostic:
        order = group(labels, classes)[0]
        true_labels, labels, classes = np.zeros_like(true_labels), np.zeros_like(labels), 1
    order = group(look_up(tally.ranks(), predictions["sample"]), len(tally), order)[0]
    lanes = lanes_of(protocol)
    counts = count_objects(lanes, true_labels, objects["counted"], classes)
    return MatchOutcomes(
        lanes,
        labels,
        scores=predictions["score"],
        ranks=predictions["rank"],
        true=predictions["true"],
        false=predictions["false"],
        order=order,
        objects=counts,
        curve=protocol.curve,
        overlaps=predictions.get("overlap"),
    )


def _lrp_by_class(
    outcomes: MatchOutcomes, protocol: DetectionProtocol, workers: Workers
) -> dict[str, Floats]:
    from snellen.matching.precision_recall.lrp import optimal_lrp

    errors = optimal_lrp(outcomes, protocol.main_threshold, protocol.caps[-1], workers)
    return dict(zip(LRP_METRICS, errors.T, strict=True))


def _unverified_lines(tally: Tally, protocol: DetectionProtocol) -> list[str]:
    given = int(tally.tables["images"]["predictions"].sum())
    dropped = given - len(tally.tables["predictions"]["sample"])
    if not protocol.only_verified_classes or not dropped:
        return []
    return [
        f"Left out {dropped:,} of {counted(given, 'prediction')}: their class is not verified in"
        " their image, or they have no area."
    ]


def _by_class(
    tally: Tally,
    outcomes: MatchOutcomes,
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
    best_f1 = {}
    if any(average.at_best_f1 for average in averages):
        from snellen.detection.ultralytics.best_f1 import at_best_f1

        outcomes = outcomes.with_ranking(workers)
        best_f1 = at_best_f1(outcomes, protocol.main_threshold, protocol.caps[-1])
    traces = outcomes.trace(protocol.caps, protocol.recalls, workers, wanted=wanted.ravel())
    columns = {}
    for average in averages:
        precision, recall = traces.average[:, average.band], traces.recall[:, average.band]
        values = class_values(tally, average, precision, recall)
        columns[average.metric.name] = best_f1.get(average.metric.name, values)
    return columns
