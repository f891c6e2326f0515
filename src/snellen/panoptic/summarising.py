"""A tally of segments to panoptic quality."""

import functools
from collections.abc import Iterator

import numpy as np

from snellen.core.arrays import Floats, Rows
from snellen.core.summary import (
    Metric,
    Scores,
    Sheet,
    Summary,
    class_titles,
    mean_of,
    ratios,
    rows_of,
)
from snellen.core.tally import Tally
from snellen.geometry.labels import totals
from snellen.panoptic import studies
from snellen.panoptic.matching import Segmentation
from snellen.panoptic.protocols import PanopticProtocol

FEWEST_SEGMENTS = 30  # for anything to be read into the numbers
TITLES = {"PQ": "panoptic quality", "SQ": "segmentation quality", "RQ": "recognition quality"}
PARTS = {
    "": "",
    "_things": "things",
    "_stuff": "stuff",
    "_small": "areas below the truth's first quartile",
    "_medium": "areas between the quartiles",
    "_large": "areas above the third quartile",
}


NO_SEGMENTS = "there is no segment to count"
WHY_UNDEFINED = {
    "_things": "no class with a segment is known to be a thing",
    "_stuff": "no class with a segment is known to be stuff",
    "_small": "no segment has such an area",
    "_medium": "no segment has such an area",
    "_large": "no segment has such an area",
}


def metrics_of(protocol: PanopticProtocol) -> list[Metric]:
    """PQ, SQ and RQ of each part, then mIoU."""
    prefix = "boundary " if protocol.geometry == "boundary" else ""
    qualities = [
        Metric(
            name + part,
            prefix + title,
            scope,
            in_class_table=not part,
            why_undefined=WHY_UNDEFINED.get(part, NO_SEGMENTS),
        )
        for part, scope in PARTS.items()
        for name, title in TITLES.items()
    ]
    scope = "of the classes' pixels, whatever their segments"
    return [*qualities, Metric("mIoU", "mean IoU", scope, True, why_undefined=NO_SEGMENTS)]


class Qualities:
    """A tally's matches, from which any weights on its images can be scored."""

    def __init__(self, tally: Tally, protocol: PanopticProtocol, other_group: str) -> None:
        """``other_group`` is that of the classes that the tally puts in none."""
        found = np.union1d(
            *(tally.tables[side]["label"] for side in ("objects", "guesses"))
        ).tolist()
        self.names, self.protocol = (
            tally.classes or {label: str(label) for label in found},
            protocol,
        )
        self.segments = Segmentation(tally, np.array(list(self.names), np.int64))
        self.outcome = self.segments.outcome(protocol.iou)
        self._groups = np.array(
            [tally.class_groups.get(key, other_group) for key in self.names], object
        )

    def scores(self, wanted: list[str], weights: Rows | None = None) -> Scores:
        """The sizes go by the quartiles of the areas, as weighted."""
        segments, alpha, objects = self.segments, self.protocol.alpha, self.segments.objects
        counts = segments.counts(self.outcome, weights=weights)
        parts = {"": (overall := counts.qualities(alpha))}
        for group in ("things", "stuff"):
            parts[f"_{group}"] = {
                name: each[self._groups == group] for name, each in overall.items()
            }
        areas = objects["area"].repeat(segments.times(objects, weights) * ~objects["crowd"])
        low, high = np.percentile(areas, [25, 75]) if len(areas) else (np.nan, np.nan)
        bands = {
            "_small": (-1, np.ceil(low) - 1),
            "_medium": (low, high),
            "_large": (np.floor(high) + 1, np.inf),
        }
        for part, band in bands.items():
            parts[part] = segments.counts(self.outcome, *band, weights).qualities(alpha)
        columns = overall | {"mIoU": _pixel_iou(segments, weights)}
        values = {
            name + part: each for part, own in parts.items() for name, each in own.items()
        } | columns
        shown = {name: columns[name] for name in wanted if name in columns}
        return Scores(
            {name: float(mean_of(values[name])) for name in wanted},
            {"TP": counts.tp, "FP": counts.fp, "FN": counts.fn} | shown,
        )


def summary_of(qualities: Qualities, wanted: list[str], sweeps: bool) -> Summary:
    """With the table of flaws and, if ``sweeps``, the studies."""
    scores, segments, protocol = qualities.scores(wanted), qualities.segments, qualities.protocol
    curves = functools.partial(studies.curves, segments, protocol)
    sheets = studies.study_sheets(curves()) if sweeps else {}
    flaws, count = (
        studies.flaws(segments, qualities.outcome, protocol.iou),
        int((~segments.objects["crowd"]).sum()),
    )
    return Summary(
        scores.values(),
        dict(zip(class_titles(qualities.names), rows_of(scores.per_class), strict=True)),
        {"class": len(qualities.names), "segment": count, "prediction": len(segments.own_class)},
        (),
        curves,
        sheets | {"flaws": flaws},
        tuple(_readings(scores.metrics, flaws)) if count >= FEWEST_SEGMENTS else (),
    )


def _readings(metrics: dict[str, float], flaws: Sheet) -> Iterator[str]:
    outlines, recognition = metrics.get("SQ", np.nan), metrics.get("RQ", np.nan)
    if recognition < min(outlines - 0.2, 0.6):
        yield (
            "RQ is far below SQ: matched segments are outlined well, but many are missed or false."
        )
    elif outlines < min(recognition - 0.1, 0.75):
        yield "SQ is below RQ: segments are found, but their outlines are poor."
    missed = [row["FN"] for row in flaws.rows]
    if missed[1] >= max(sum(missed) / 5, 5):
        yield (
            f"{missed[1]:,} of the {sum(missed):,} missed segments are near misses, within"
            f" {studies.NEAR} of the IoU needed."
        )


def _pixel_iou(segments: Segmentation, weights: Rows | None) -> Floats:
    objects, guesses, size = segments.objects, segments.guesses, segments.size
    times = segments.times(guesses, weights)
    right = totals(segments.own_class, guesses["right"] * times, size)
    own = totals(segments.own_class, (guesses["area"] - guesses["void"]) * times, size)
    true = totals(segments.true_class, objects["area"] * segments.times(objects, weights), size)
    return ratios(right, true + own - right)
