"""The metrics, and how each follows from sums over sequences."""

from collections.abc import Iterable
from functools import cached_property
from typing import NamedTuple

import numpy as np

from snellen.core.arrays import Floats, Rows
from snellen.core.summary import Metric, Scores, Values, defined, ratios
from snellen.core.tally import Tally
from snellen.tracking.measuring import AMONG_MATCHES, CLEAR, HOTA, IDENTITY, SIZES, WITH_RIGHT_IDS

Sums = dict[str, dict[str, Floats]]  # by table and column; the classes are the first axis

NO_BOXES = "neither side has a box"
NO_TRUTH = "no true box is scored"
NO_PREDICTIONS = "no prediction is scored"
NO_MATCHES = "no prediction matches a true box"
_ANY_COUNT = (0.0, np.inf)


def _ratio(name: str, title: str, why_undefined: str, *, is_main: bool = False) -> Metric:
    return Metric(name, title, in_class_table=is_main, why_undefined=why_undefined)


METRICS = {
    metric.name: metric
    for metric in (
        _ratio("HOTA", "higher order tracking accuracy", NO_BOXES, is_main=True),
        _ratio("DetA", "detection accuracy", NO_BOXES, is_main=True),
        _ratio("AssA", "association accuracy", NO_MATCHES, is_main=True),
        _ratio("MOTA", "multiple object tracking accuracy", NO_TRUTH, is_main=True)._replace(
            limits=(-np.inf, 1.0)
        ),
        _ratio("IDF1", "identity F1", NO_BOXES, is_main=True),
        Metric("IDSW", "identity switches", in_class_table=True).as_error(),
        _ratio("DetRe", "detection recall", NO_TRUTH),
        _ratio("DetPr", "detection precision", NO_PREDICTIONS),
        _ratio("AssRe", "association recall", NO_MATCHES),
        _ratio("AssPr", "association precision", NO_MATCHES),
        _ratio("LocA", "localisation accuracy", NO_MATCHES),
        _ratio("MOTP", "mean IoU of the matches", NO_MATCHES),
        Metric("FP", "false positives").as_error(),
        Metric("FN", "missed boxes").as_error(),
        Metric("Frag", "times a track is found again").as_error(),
        Metric("MT", "mostly tracked tracks", limits=_ANY_COUNT),
        Metric("PT", "partly tracked tracks", better="neither", limits=_ANY_COUNT),
        Metric("ML", "mostly lost tracks").as_error(),
        _ratio("IDP", "identity precision", NO_PREDICTIONS),
        _ratio("IDR", "identity recall", NO_TRUTH),
    )
}
METRICS_OF_TABLE = {
    HOTA: ("HOTA", "DetA", "AssA", "DetRe", "DetPr", "AssRe", "AssPr", "LocA"),
    CLEAR: ("MOTA", "MOTP", "IDSW", "FP", "FN", "Frag", "MT", "PT", "ML"),
    IDENTITY: ("IDF1", "IDP", "IDR"),
}
COUNTS = ("IDSW", "FP", "FN", "Frag", "MT", "PT", "ML")  # which add across classes


def tables_for(metrics: Iterable[str]) -> list[str]:
    """The tables that some metrics need."""
    wanted = set(metrics)
    return [table for table, names in METRICS_OF_TABLE.items() if not wanted.isdisjoint(names)]


class IdealScores(NamedTuple):
    """HOTA as it is, and without each kind of error."""

    actual: float
    with_perfect_association: float  # the same boxes, with one id for each true track's matches
    with_perfect_detection: float  # the same ids, on the matched boxes alone


class TrackingScores:
    """A tally's sums as arrays of sequences x classes."""

    def __init__(self, tally: Tally, wanted: Iterable[str]) -> None:
        self._wanted = list(wanted)
        self._terms: Sums = {}
        for name in (SIZES, *tables_for(self._wanted)):
            table = tally.tables[name]
            self._terms[name] = {}
            for key in table.keys() - {"sample", "class"}:
                terms = np.zeros((len(tally), len(tally.classes), *table[key].shape[1:]))
                terms[table["sample"], table["class"]] = table[key]
                self._terms[name][key] = terms
        self._sequences = len(tally)

    @cached_property
    def totals(self) -> Sums:
        """Over all the sequences."""
        return self._sums(np.ones(self._sequences))

    def _sums(self, weights: Floats) -> Sums:
        return {
            name: {key: np.einsum("i,i...->...", weights, terms) for key, terms in table.items()}
            for name, table in self._terms.items()
        }

    def scores(self, weights: Rows | None = None) -> Scores:
        """Counts are scaled to the whole set, so that a smaller resample does not lower them."""
        by_class = _metrics_of(
            self.totals if weights is None else self._sums(weights.astype(float))
        )
        scale = 1 if weights is None else self._sequences / weights.sum()
        per_class = {
            name: by_class[name] * scale if name in COUNTS else by_class[name]
            for name in self._wanted
        }
        overall = {name: float(_over_classes(name, each)) for name, each in per_class.items()}
        return Scores(overall, per_class)

    def support(self) -> Rows:
        """How many sequences have each class in their truth."""
        counts: Rows = np.count_nonzero(self._terms[SIZES]["true"], axis=0)
        return counts

    def of_sequences(self) -> dict[str, Floats]:
        """Each metric of each sequence alone."""
        by_class = _metrics_of(self._terms)
        return {name: _over_classes(name, by_class[name]) for name in self._wanted}

    def ideals(self) -> IdealScores:
        """What HOTA would be without one kind of error."""
        curves, hota = _hota_curves(self.totals), self.totals[HOTA]
        divisor = np.maximum(hota["TP"], 1)
        with_right_ids = hota[WITH_RIGHT_IDS] / divisor
        # Where nothing matches, there are no ids to judge, so that threshold is left out.
        among_matches = np.sqrt(hota[AMONG_MATCHES] / divisor).sum(axis=-1)
        ideals = (
            curves["HOTA"].mean(axis=-1),
            np.sqrt(curves["DetA"] * with_right_ids).mean(axis=-1),
            ratios(among_matches, np.count_nonzero(hota["TP"], axis=-1)),
        )
        return IdealScores(*(float(_over_classes("HOTA", each)) for each in ideals))

    def curves(self) -> dict[str, Floats]:
        """HOTA and its parts at each threshold, averaged over the classes."""
        curves = _hota_curves(self.totals)
        return {name: _over_classes(name, curve.T) for name, curve in curves.items()}


def as_values(metrics: dict[str, float]) -> Values:
    """As users get them: counts are integers."""
    return {
        name: round(value) if name in COUNTS else defined(float(value))
        for name, value in metrics.items()
    }


def _over_classes(name: str, values: Floats) -> Floats:
    """Along the last axis, counts add and the defined ratios are averaged."""
    if values.shape[-1] == 1:
        return values[..., 0]
    total: Floats = np.nansum(values, axis=-1)
    return total if name in COUNTS else ratios(total, (values == values).sum(axis=-1))


def _hota_curves(sums: Sums) -> dict[str, Floats]:
    hota = sums[HOTA]
    true, predicted = sums[SIZES]["true"][..., None], sums[SIZES]["predicted"][..., None]
    matches = hota["TP"]
    curves = {
        "DetA": ratios(matches, true + predicted - matches),
        "DetRe": ratios(matches, true),
        "DetPr": ratios(matches, predicted),
    }
    divisor = np.maximum(matches, 1)  # so a threshold without matches gives 0
    averages = {name: hota[name] / divisor for name in ("AssA", "AssRe", "AssPr", "LocA")}
    averages["LocA"][matches == 0] = 1
    curves["HOTA"] = np.sqrt(curves["DetA"] * averages["AssA"])
    has_matches = matches[..., :1] > 0
    curves |= {name: np.where(has_matches, curve, np.nan) for name, curve in averages.items()}
    return {name: curves[name] for name in METRICS_OF_TABLE[HOTA]}


def _metrics_of(sums: Sums) -> dict[str, Floats]:
    true, predicted = sums[SIZES]["true"], sums[SIZES]["predicted"]
    metrics: dict[str, Floats] = {}
    if HOTA in sums:
        curves = _hota_curves(sums)
        metrics |= zip(curves, np.mean(list(curves.values()), axis=-1), strict=True)
    if CLEAR in sums:
        clear = sums[CLEAR]
        metrics |= {name: clear[name] for name in COUNTS if name in clear}
        metrics |= {"FN": true - clear["TP"], "FP": predicted - clear["TP"]}
        metrics["MOTA"] = ratios(clear["TP"] - metrics["FP"] - clear["IDSW"], true)
        metrics["MOTP"] = ratios(clear["IoU"], clear["TP"])
    if IDENTITY in sums:
        matches = sums[IDENTITY]["TP"]
        metrics["IDF1"] = ratios(2 * matches, true + predicted)
        metrics |= {"IDP": ratios(matches, predicted), "IDR": ratios(matches, true)}
    return metrics
