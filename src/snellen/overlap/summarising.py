"""Average the scores of cases and labels, and list each."""

from collections.abc import Sequence
from functools import partial
from typing import Any

import numpy as np

from snellen.core.arrays import Array, Floats, Rows
from snellen.core.errors import counted
from snellen.core.ids import Id
from snellen.core.results.spread import SampleValues
from snellen.core.summary import (
    LazyRows,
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
from snellen.formats.label_maps.meanings import label_name
from snellen.geometry.labels.counting import totals
from snellen.overlap.distances import COLUMNS
from snellen.overlap.protocols import FIRST_REGION, OverlapProtocol

BOTH_EMPTY = "no case has a foreground on either side"
COUNTED = frozenset({"IoU", "Dice", "precision", "recall", "specificity", "RVD"})  # need no outline
SMOOTHED = ("IoU", "Dice")
_METRICS = [
    Metric("IoU", "intersection over union", in_class_table=True),
    Metric("Dice", "Dice coefficient", in_class_table=True),
    Metric(
        "BoundaryIoU", "Boundary IoU", "in 2D only", why_undefined="no 2D case has a foreground"
    ),
    Metric(
        "HD", "Hausdorff distance", "between surfaces, in units of the spacing", True
    ).as_error(),
    Metric("HD95", "95th-percentile Hausdorff distance", in_class_table=True).as_error(),
    Metric("ASSD", "average symmetric surface distance", in_class_table=True).as_error(),
    Metric("NSD", "surface Dice", "within the tolerance", in_class_table=True),
    Metric("HD_from_truth", "directed Hausdorff distance", "to what was missed").as_error(),
    Metric("HD_from_prediction", "directed Hausdorff distance", "to what was added").as_error(),
    Metric("HD_set", "Hausdorff distance", "between whole sets of pixels").as_error(),
    Metric("precision", "precision", "of the pixels", why_undefined="nothing is predicted"),
    Metric("recall", "recall", "of the pixels", why_undefined="the ground truth has no foreground"),
    Metric(
        "specificity",
        "specificity",
        "of the pixels",
        why_undefined="no case has both a true background and a foreground",
    ),
    Metric(
        "RVD",
        "relative volume difference",
        "predicted minus true, over true",
        better="zero",
        limits=(-1.0, np.inf),
        why_undefined="the ground truth has no foreground",
    ),
]
METRICS = [each._replace(why_undefined=each.why_undefined or BOTH_EMPTY) for each in _METRICS]


class Cases:
    """The scores of each label of each case, which any weights on the cases can average."""

    def __init__(self, tally: Tally, protocol: OverlapProtocol) -> None:
        self.rows, self._protocol, self._count = tally.tables["labels"], protocol, len(tally)
        rows, smooth = self.rows, protocol.smooth
        self._both = rows["true"] + rows["predicted"]
        scored_pixels = np.full(len(tally), np.nan)
        if "cases" in tally.tables:
            scored_pixels[tally.tables["cases"]["sample"]] = tally.tables["cases"]["pixels"]
        background = np.where(self._both > 0, scored_pixels[rows["sample"]] - rows["true"], 0)
        self.values = {
            "precision": ratios(rows["shared"], rows["predicted"]),
            "recall": ratios(rows["shared"], rows["true"]),
            "specificity": ratios(background - rows["predicted"] + rows["shared"], background),
            "RVD": ratios(rows["predicted"] - rows["true"], rows["true"]),
            "IoU": ratios(rows["shared"] + smooth, self._both - rows["shared"] + smooth),
            "Dice": ratios(2 * rows["shared"] + smooth, self._both + smooth),
            "BoundaryIoU": rows["BoundaryIoU"],
            **dict(zip(COLUMNS, rows["distances"].T, strict=False)),
        }
        self.labels = np.unique(rows["label"]) if len(self._both) else np.array([1])
        self.column = np.searchsorted(self.labels, rows["label"])

    def of_cases(self, values: Floats) -> Floats:
        """Each case's mean over its labels."""
        return _means(values, self.rows["sample"], self._count, np.ones(len(values), np.int64))

    def scored_values(self, name: str) -> Floats:
        """Each row's score; NaN if the protocol's means leave it out."""
        if name in SMOOTHED and self._protocol.cases_first and not self._protocol.smooth:
            return np.where(self.rows["true"] > 0, self.values[name], np.nan)
        return np.asarray(self.values[name])

    def _is_smoothed(self, name: str) -> bool:
        """Then a label that a case has on neither side scores 1."""
        return name in SMOOTHED and bool(self._protocol.smooth)

    def is_mean_of_cases(self, name: str) -> bool:
        """Whether the metric is the mean of ``case_scores``.

        A mean over cases and then labels is so where every scored case has every scored label.
        """
        if self._protocol.cases_first or self._is_smoothed(name):
            return True
        is_scored = ~np.isnan(self.scored_values(name))
        case_count = len(np.unique(self.rows["sample"][is_scored]))
        label_count = len(np.unique(self.column[is_scored]))
        return int(is_scored.sum()) == case_count * label_count

    def case_scores(self, name: str) -> Floats:
        """Each case's mean over its labels, as the protocol counts them."""
        values = self.scored_values(name)
        if not self._is_smoothed(name):
            return self.of_cases(values)
        lost = np.bincount(self.rows["sample"], 1 - values, self._count)
        return np.asarray(1 - lost / len(self.labels))

    def label_scores(self, name: str) -> list[Floats]:
        """For each label, its scores in the cases."""
        order = np.argsort(self.column, kind="stable")
        starts = np.searchsorted(self.column[order], np.arange(1, len(self.labels)))
        scores = np.split(self.scored_values(name)[order], starts)
        if self._is_smoothed(name):
            return [np.append(each, np.ones(self._count - len(each))) for each in scores]
        return scores

    def scores(self, wanted: list[str], weights: Rows | None = None) -> Scores:
        """Undefined scores are skipped, and one infinite score makes its mean infinite."""
        protocol, size = self._protocol, len(self.labels)
        weights = np.ones(self._count, np.int64) if weights is None else weights
        times, metrics = weights[self.rows["sample"]], {}
        per_label: dict[str, Array] = {"cases": totals(self.column, times * (self._both > 0), size)}
        for name in wanted:
            values = self.scored_values(name)
            if self._is_smoothed(name):
                per_label[name] = (
                    1 - np.bincount(self.column, (1 - values) * times, size) / weights.sum()
                )
            else:
                per_label[name] = _means(values, self.column, size, times)
            by_case = protocol.cases_first and not self._is_smoothed(name)
            metrics[name] = float(
                mean_of(self.of_cases(values).repeat(weights) if by_case else per_label[name])
            )
        return Scores(metrics, per_label)


def summary_of(tally: Tally, protocol: OverlapProtocol, wanted: list[str]) -> Summary:
    """The means, and a listing of every score."""
    tally = tally.in_id_order()
    cases = Cases(tally, protocol)
    rows, scores, labels, means = cases.rows, cases.values, cases.labels, cases.scores(wanted)
    metrics, per_label = means.values(), means.per_class
    titles = _titles(tally, protocol, labels.tolist())
    sheets = {}
    if "HD" in wanted:
        worst = np.argsort(-np.nan_to_num(scores["HD"], nan=-1), kind="stable")[:5]
        farthest = _case_rows(cases, tally.ids, titles, ["HD"], worst)
        for row in farthest:
            row["at index"] = ", ".join(f"{x:g}" for x in row.pop("HD_at") or ())
        sheets["farthest"] = Sheet("largest Hausdorff distances", farthest, 5)
    listing = partial(_case_rows, cases, tally.ids, titles, wanted, slice(None))
    sheets["cases"] = Sheet("cases", LazyRows(listing))
    lone = int(np.count_nonzero((rows["true"] == 0) != (rows["predicted"] == 0)))
    why_undefined = {}
    if protocol.cases_first and len(rows["label"]):
        why_undefined = dict.fromkeys(("IoU", "Dice"), "the ground truth has no foreground")
    return Summary(
        metrics,
        dict(zip(titles, rows_of(per_label), strict=True)),
        {"label": len(labels)},
        _infinity_notes(lone if np.inf in metrics.values() else 0, len(rows["true"])),
        sheets=sheets,
        why_undefined=why_undefined,
    )


def _case_rows(
    cases: Cases, ids: Sequence[Id], titles: list[str], wanted: list[str], chosen: Rows | slice
) -> list[dict[str, Any]]:
    """The scores in some rows of the table ``labels``."""
    is_numbered = titles == list(map(str, cases.labels.tolist()))
    labels = cases.labels if is_numbered else np.array(titles, object)
    columns = {
        "case": [str(ids[sample]) for sample in cases.rows["sample"][chosen].tolist()],
        "label": labels[cases.column[chosen]],
        **{name: cases.values[name][chosen] for name in wanted},
    }
    if "HD" in wanted:
        places = cases.rows["distances"][chosen, len(COLUMNS) :].tolist()
        columns["HD_at"] = [tuple(x for x in place if x == x) or None for place in places]
    return rows_of(columns)


def label_scores_of(
    tally: Tally, protocol: OverlapProtocol, wanted: list[str]
) -> dict[str, SampleValues]:
    """The scores behind each label's means, by its title."""
    cases = Cases(tally, protocol)
    scores = {name: cases.label_scores(name) for name in wanted}
    titles = _titles(tally, protocol, cases.labels.tolist())
    return {title: {name: scores[name][at] for name in wanted} for at, title in enumerate(titles)}


def _titles(tally: Tally, protocol: OverlapProtocol, labels: list[int]) -> list[str]:
    names = tally.classes | dict(enumerate(protocol.regions(), FIRST_REGION))
    return class_titles({label: names.get(label) or label_name(label, False) for label in labels})


def _means(values: Floats, groups: Rows, count: int, times: Rows) -> Floats:
    kept = ~np.isnan(values) & (times > 0)
    groups, times = groups[kept], times[kept]
    sums = np.bincount(groups, values[kept] * times, count)
    return ratios(sums, np.bincount(groups, times, count))


def _infinity_notes(lone: int, masks: int) -> tuple[str, ...]:
    if not lone:
        return ()
    return (
        (
            f"The mean distances are infinite: for {counted(lone, 'mask')} of {masks:,}, either the"
            ' ground truth or the prediction is empty. The table "cases" has each score.'
        ),
    )
