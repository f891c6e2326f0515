"""Choose the score from which predictions are taken."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any, NamedTuple, TypedDict

import numpy as np

from snellen.analysis.comparable_runs import conditions_of
from snellen.analysis.runs import Run, opened
from snellen.core import options
from snellen.core.comparability import Purpose, differences
from snellen.core.errors import InputError, listed
from snellen.core.explain.threshold_curves import Decisions, rates_of
from snellen.core.result import Result, plain
from snellen.core.summary import defined
from snellen.core.tallies.damage import damage_reported

__all__ = ["Choice", "ClassOperatingPoint", "OperatingPoint", "threshold"]

OWN_DATA = (
    "These figures come from the data that chose the threshold, so they are optimistic. To see how"
    " it does on a test run, give that run to apply (--apply)."
)


class OperatingPoint(TypedDict):
    """What a threshold gives. None is undefined, and without a threshold all are."""

    precision: float | None
    recall: float | None
    F1: float | None
    cost: float | None
    TP: int | None
    FP: int | None
    FN: int | None


class ClassOperatingPoint(OperatingPoint):
    """The same for one class, with its own threshold."""

    threshold: float | None


@dataclass(frozen=True, repr=False)
class Choice:
    """A threshold and what it gives. Where no threshold meets the goal, it is None.

    ``metrics`` are of the run that it was applied to, and ``chosen_on`` of the run that chose it.
    With ``per_class`` rows, each class has its own threshold, and the metrics pool their counts.
    """

    goal: str
    threshold: float | None
    metrics: OperatingPoint
    chosen_on: OperatingPoint
    is_applied: bool
    per_class: dict[str, ClassOperatingPoint]
    costs: dict[str, float]
    signature: str
    readings: tuple[str, ...]
    iou: float | None = None  # from which a detection counts as a match

    @property
    def is_met(self) -> bool:
        """Whether a threshold meets the goal: with ``per_class``, for at least one class."""
        return self.chosen_on["TP"] is not None

    def to_dict(self) -> dict[str, Any]:
        """What ``--json`` prints."""
        return dict(plain(vars(self)))

    def __repr__(self) -> str:
        from snellen.report.choices import choice_text

        return choice_text(self)


class _Goal(NamedTuple):
    kind: str
    value: float
    costs: dict[str, float]

    def choose(self, decisions: Decisions) -> float | None:
        """Among equals, the highest threshold."""
        if self.kind == "at":
            return self.value
        if self.kind == "best":
            return decisions.best() if len(decisions.hits) else None
        candidates = decisions.candidates()
        found = decisions.at(candidates)
        if self.kind == "cost":
            merits = -(self.costs["FP"] * found["FP"] + self.costs["FN"] * found["FN"])
        elif self.kind == "min_precision":
            merits = np.where(found["precision"] >= self.value, found["recall"], np.nan)
        else:
            merits = np.where(found["recall"] >= self.value, found["precision"], np.nan)
        return None if np.isnan(merits).all() else float(candidates[np.nanargmax(merits)])

    def operating_point(self, parts: list[tuple[Decisions, float | None]]) -> OperatingPoint:
        """Of the pooled counts. A class without a threshold has nothing taken."""
        if all(threshold is None for _, threshold in parts):
            return OperatingPoint(
                precision=None, recall=None, F1=None, cost=None, TP=None, FP=None, FN=None
            )
        counts = [each.at(np.inf if threshold is None else threshold) for each, threshold in parts]
        tp = sum(int(each["TP"]) for each in counts)
        fp = sum(int(each["FP"]) for each in counts)
        fn = sum(int(each["FN"]) for each in counts)
        rates = rates_of(tp, tp + fp, tp + fn)
        return OperatingPoint(
            precision=defined(float(rates["precision"])),
            recall=defined(float(rates["recall"])),
            F1=defined(float(rates["F1"])),
            cost=self.costs["FP"] * fp + self.costs["FN"] * fn,
            TP=tp,
            FP=fp,
            FN=fn,
        )


def threshold(
    run: Run,
    *,
    best: str | None = None,
    min_precision: float | None = None,
    min_recall: float | None = None,
    cost: Mapping[str, float] | str | None = None,
    at: float | None = None,
    iou: float | None = None,
    per_class: bool = False,
    apply: Run | None = None,
) -> Choice:
    """Choose a threshold for a run that has scores. A score at or above it is taken.

    Give one goal: ``best``, ``min_precision``, ``min_recall``, ``cost`` or ``at``.

    Parameters
    ----------
    run : Result or path
        A result or a saved run, on validation data.
    best : {"F1"}, optional
        Choose the threshold with the best F1.
    min_precision : float, optional
        Choose the most recall with at least this precision.
    min_recall : float, optional
        Choose the most precision with at least this recall.
    cost : dict, optional
        The price of each error, as ``{"FP": 1, "FN": 4}``. Alone, it chooses the lowest cost.
    at : float, optional
        Choose nothing, and report this threshold.
    iou : float, optional
        For detection, the IoU that a match needs. It must be one of the run's IoU thresholds.
        The default is 0.5, or the first of those if the run lacks 0.5.
    per_class : bool
        Give each class its own threshold.
    apply : Result or path, optional
        A test run to report the choice on.

    Returns
    -------
    Choice
        The ``threshold``, or None if none meets the goal, and the ``metrics`` that it gives.

    Examples
    --------
    >>> from snellen.classification import evaluate
    >>> choice = threshold(evaluate([1, 0, 1, 0], [0.9, 0.6, 0.4, 0.1]), cost={"FP": 1, "FN": 4})
    >>> choice.threshold, choice.metrics["cost"]
    (0.4, 1.0)
    """
    goal, title = _parse_goal(
        {"best": best, "min_precision": min_precision, "min_recall": min_recall, "at": at}, cost
    )
    runs = opened([run] if apply is None else [run, apply])
    results = list(runs.values())
    chooser, tested = results[0], results[-1]
    faults = differences(
        conditions_of(chooser), conditions_of(tested), Purpose.COMPARE, ("threshold", "top")
    )
    if faults:
        raise InputError(f"{' and '.join(runs)} were scored differently.", *faults)
    with damage_reported(*(result.loaded_from for result in results)):
        counted = [decisions_of(result, iou) for result in results]
    sides = [each.by_class for each in counted]
    readings = []
    unshared = sorted(sides[0].keys() ^ sides[-1].keys())
    if unshared:
        readings.append(
            f"The two runs differ in their classes: only one has {listed(unshared, 4)}."
        )
    if not per_class:
        sides = [{"": Decisions.pooled(list(side.values()))} for side in sides]
    chosen = {name: goal.choose(each) for name, each in sides[0].items()}
    overall = [
        goal.operating_point([(each, chosen.get(name)) for name, each in side.items()])
        for side in sides
    ]
    rows: dict[str, ClassOperatingPoint] = {}
    for name, decisions in sides[-1].items():
        point = goal.operating_point([(decisions, chosen.get(name))])
        rows[name] = {"threshold": chosen.get(name), **point}
    if goal.kind != "at" and any(each is not None for each in chosen.values()):
        readings += _shared_data_readings(chooser, tested)
    unmet = [name for name in rows if chosen.get(name) is None]
    if unmet and per_class:
        readings.append(
            f"No threshold meets the goal for {len(unmet):,} of the classes, so none of their"
            " predictions are kept."
        )
    elif unmet:
        readings.append("No threshold meets the goal.")
    return Choice(
        goal=title,
        threshold=chosen.get(""),
        metrics=overall[-1],
        chosen_on=overall[0],
        is_applied=apply is not None,
        per_class=rows if per_class else {},
        costs=goal.costs,
        signature=tested.signature,
        readings=tuple(readings),
        iou=counted[0].iou,
    )


class RunDecisions(NamedTuple):
    """What each threshold would decide in a run, and the IoU that a match needs there."""

    by_class: dict[str, Decisions]
    iou: float | None


def decisions_of(result: Result, iou: float | str | None) -> RunDecisions:
    """At the IoU that a user gave, or else at the run's main one."""
    explainer = result.explainer
    if iou is None:
        return RunDecisions(dict(explainer.decisions()), explainer.decision_iou)
    number = options.converted("iou", iou, options.number(0, 1))
    return RunDecisions(dict(explainer.decisions_at(number)), number)


def _shared_data_readings(chooser: Result, tested: Result) -> list[str]:
    """Samples without ids cannot be told apart, unless the whole runs are the same."""
    one, other = chooser.tally, tested.tally
    if one.has_ids and other.has_ids and chooser is not tested:
        shared = len(
            set(zip(one.ids, one.digests.tolist(), strict=True))
            & set(zip(other.ids, other.digests.tolist(), strict=True))
        )
    else:
        is_same_run = chooser.signature == tested.signature and chooser.metrics == tested.metrics
        shared = len(other) if is_same_run else 0
    if shared == 0:
        return []
    if shared == len(other):
        return [OWN_DATA]
    return [
        (
            f"{shared:,} of the test run's {len(other):,} samples were also used to choose the"
            " threshold: they have the same id and ground truth."
        )
    ]


def _parse_goal(
    goals: dict[str, str | float | None], cost: Mapping[str, float] | str | None
) -> tuple[_Goal, str]:
    """The goal and its title. A cost beside another goal only prices it."""
    stated = {name: value for name, value in goals.items() if value is not None}
    if len(stated) > 1 or (not stated and cost is None):
        raise InputError(
            "Give one goal: best (--best F1), min_precision (--min-precision P), min_recall"
            " (--min-recall R), cost (--cost FP=1,FN=4) or at (--at T)."
        )
    costs = {"FP": 1.0, "FN": 1.0}
    if cost is not None:
        costs |= options.converted("cost", cost, _parse_costs)
    if not stated:
        return _Goal("cost", 0, costs), "the lowest cost"
    kind, given = stated.popitem()
    if kind == "best":
        metric = options.converted(kind, given, options.one_of("F1"))
        return _Goal(kind, 0, costs), f"the best {metric}"
    if kind == "at":
        value = options.converted(kind, given, options.number(-1e300, 1e300))
        return _Goal(kind, value, costs), "the given threshold"
    value = options.converted(kind, given, options.number(0, 1, above=True))
    return _Goal(kind, value, costs), f"a {kind.removeprefix('min_')} of at least {value:g}"


def _parse_costs(given: Mapping[str, float] | str) -> dict[str, float]:
    return {
        options.one_of("FP", "FN")(name): options.number(0)(value)
        for name, value in options.named_numbers(given)
    }
