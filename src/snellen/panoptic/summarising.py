"""A tally of segments to panoptic quality."""

import functools

import numpy as np

from snellen.core.arrays import Floats
from snellen.core.result import Metric, Summary, class_titles, defined, mean_of, ratios, rows_of
from snellen.core.tally import Tally
from snellen.geometry.labels import totals
from snellen.panoptic import studies
from snellen.panoptic.matching import Segmentation
from snellen.panoptic.protocols import PanopticProtocol

TITLES = {"PQ": "panoptic quality", "SQ": "segmentation quality", "RQ": "recognition quality"}
PARTS = {
    "": "",
    "_things": "things",
    "_stuff": "stuff",
    "_small": "areas below the truth's first quartile",
    "_medium": "areas between the quartiles",
    "_large": "areas above the third quartile",
}


def metrics_of(protocol: PanopticProtocol) -> list[Metric]:
    """PQ, SQ and RQ of each part, then mIoU."""
    prefix = "boundary " * (protocol.geometry == "boundary")
    return [
        Metric(name + part, prefix + title, scope, in_class_table=not part)
        for part, scope in PARTS.items()
        for name, title in TITLES.items()
    ] + [Metric("mIoU", "mean IoU", "of the classes' pixels, whatever their segments", True)]


def summary_of(
    tally: Tally, protocol: PanopticProtocol, wanted: list[str], other_group: str, sweeps: bool
) -> Summary:
    """``other_group`` is that of the classes that the tally puts in none."""
    found = np.union1d(*(tally.tables[side]["label"] for side in ("objects", "guesses"))).tolist()
    names = tally.classes or {label: str(label) for label in found}
    segments = Segmentation(tally, np.array(list(names), np.int64))
    outcome = segments.outcome(protocol.iou)
    counts = segments.counts(outcome)
    overall = counts.qualities(protocol.alpha)
    groups = np.array([tally.class_groups.get(key, other_group) for key in names], object)
    parts = {"": overall}
    for group in ("things", "stuff"):
        parts[f"_{group}"] = {name: each[groups == group] for name, each in overall.items()}
    areas = segments.objects["area"][~segments.objects["crowd"]]
    low, high = np.percentile(areas, [25, 75]) if len(areas) else (np.nan, np.nan)
    bands = {
        "_small": (-1, np.ceil(low) - 1),
        "_medium": (low, high),
        "_large": (np.floor(high) + 1, np.inf),
    }
    for part, band in bands.items():
        parts[part] = segments.counts(outcome, *band).qualities(protocol.alpha)
    columns = overall | {"mIoU": _pixel_iou(segments)}
    values = {
        name + part: each for part, own in parts.items() for name, each in own.items()
    } | columns
    shown = {name: columns[name] for name in wanted if name in columns}
    rows = rows_of({"TP": counts.tp, "FP": counts.fp, "FN": counts.fn} | shown)
    curves = functools.partial(studies.curves, segments, protocol)
    sheets = studies.study_sheets(curves()) if sweeps else {}
    return Summary(
        {name: defined(float(mean_of(values[name]))) for name in wanted},
        dict(zip(class_titles(names), rows, strict=True)),
        {"class": len(names), "segment": len(areas), "prediction": len(segments.own_class)},
        (),
        curves,
        sheets | {"flaws": studies.flaws(segments, outcome, protocol.iou)},
    )


def _pixel_iou(segments: Segmentation) -> Floats:
    guesses, size = segments.guesses, segments.size
    right = totals(segments.own_class, guesses["right"], size)
    own = totals(segments.own_class, guesses["area"] - guesses["void"], size)
    return ratios(right, totals(segments.true_class, segments.objects["area"], size) + own - right)
