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
from snellen.geometry.labels.counting import distinct_labels, totals
from snellen.panoptic import studies
from snellen.panoptic.matching import SegmentPairs, row_weights
from snellen.panoptic.protocols import PanopticProtocol

FEWEST_SEGMENTS = 30  # for anything to be read into the numbers
TITLES = {"PQ": "panoptic quality", "SQ": "segmentation quality", "RQ": "recognition quality"}
PARTS = {
    "": "",
    "_things": "things",
    "_stuff": "stuff",
    "_small": "areas below the ground truth's first quartile",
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


class PanopticScores:
    """A tally's matches, from which any weights on its images can be scored."""

    def __init__(self, tally: Tally, protocol: PanopticProtocol, other_group: str) -> None:
        """``other_group`` is that of the classes that the tally puts in none."""
        labels = distinct_labels(tally.tables["objects"]["label"], tally.tables["guesses"]["label"])
        self.names = tally.classes or {label: str(label) for label in labels.tolist()}
        self.protocol = protocol
        self.segments = SegmentPairs(tally, np.array(list(self.names), np.int64))
        self.outcome = self.segments.match(protocol.iou)
        groups = [tally.class_groups.get(key, other_group) for key in self.names]
        self._groups = np.array(groups, object)

    def scores(self, wanted: list[str], weights: Rows | None = None) -> Scores:
        """Each metric is the mean of its classes' values."""
        alpha = self.protocol.alpha
        counts = self.segments.count_by_class(self.outcome, weights=weights)
        qualities = counts.qualities(alpha)
        columns = qualities | {"mIoU": _pixel_iou(self.segments, weights)}
        class_values = dict(columns)
        for group in ("things", "stuff"):
            for name, values in qualities.items():
                class_values[f"{name}_{group}"] = values[self._groups == group]
        for size, areas in self._size_ranges(weights).items():
            counts_of_size = self.segments.count_by_class(self.outcome, areas, weights)
            for name, values in counts_of_size.qualities(alpha).items():
                class_values[f"{name}_{size}"] = values
        return Scores(
            {name: float(mean_of(class_values[name])) for name in wanted},
            counts.columns() | {name: columns[name] for name in wanted if name in columns},
        )

    def _size_ranges(self, weights: Rows | None) -> dict[str, tuple[float, float]]:
        """By the quartiles of the true areas, as weighted."""
        truth = self.segments.truth
        areas = truth["area"].repeat(np.where(truth["crowd"], 0, row_weights(truth, weights)))
        low, high = _quartiles(areas) if len(areas) else (np.nan, np.nan)
        return {
            "small": (-1, np.ceil(low) - 1),
            "medium": (low, high),
            "large": (np.floor(high) + 1, np.inf),
        }


def _quartiles(values: Rows) -> Floats:
    """The first and third, as ``numpy.percentile`` gives them, without its fixed cost."""
    places = np.array([0.25, 0.75]) * (len(values) - 1)
    return np.asarray(np.interp(places, np.arange(len(values)), np.sort(values)))


def summary_of(scoring: PanopticScores, wanted: list[str], with_studies: bool) -> Summary:
    """With the table of flaws, and perhaps the studies."""
    scores = scoring.scores(wanted)
    segments, protocol = scoring.segments, scoring.protocol
    curves = functools.partial(studies.curves_of, segments, protocol)
    sheets = studies.study_sheets(curves()) if with_studies else {}
    flaws = studies.flaws_sheet(segments, scoring.outcome, protocol.iou)
    segment_count = int(np.count_nonzero(~segments.truth["crowd"]))
    readings = _readings(scores.metrics, flaws) if segment_count >= FEWEST_SEGMENTS else ()
    return Summary(
        scores.values(),
        dict(zip(class_titles(scoring.names), rows_of(scores.per_class), strict=True)),
        {
            "class": len(scoring.names),
            "segment": segment_count,
            "prediction": len(segments.predicted_classes),
        },
        curves=curves,
        sheets=sheets | {"flaws": flaws},
        readings=tuple(readings),
    )


def _readings(metrics: dict[str, float], flaws: Sheet) -> Iterator[str]:
    outlines, recognition = metrics.get("SQ", np.nan), metrics.get("RQ", np.nan)
    if recognition < min(outlines - 0.2, 0.6):
        yield (
            "RQ is far below SQ: matched segments are outlined well, but many are missed or false."
        )
    elif outlines < min(recognition - 0.1, 0.75):
        yield "SQ is below RQ: segments are found, but their outlines are poor."
    missed = sum(row["FN"] for row in flaws.rows)
    near_misses = flaws.rows[1]["FN"]
    if near_misses >= max(missed / 5, 5):
        yield (
            f"{near_misses:,} of the {missed:,} missed segments are near misses, within"
            f" {studies.NEAR} of the IoU needed."
        )


def _pixel_iou(segments: SegmentPairs, weights: Rows | None) -> Floats:
    truth, predictions, size = segments.truth, segments.predictions, segments.class_count
    predicted_weights = row_weights(predictions, weights)
    scored_areas = predictions["area"] - predictions["void"]
    right = totals(segments.predicted_classes, predictions["right"] * predicted_weights, size)
    predicted = totals(segments.predicted_classes, scored_areas * predicted_weights, size)
    true = totals(segments.true_classes, truth["area"] * row_weights(truth, weights), size)
    return ratios(right, true + predicted - right)
