"""A gate for continuous integration."""

import math
from collections.abc import Mapping
from dataclasses import dataclass, replace
from itertools import compress
from typing import Any, Literal, NamedTuple, NoReturn, TypedDict

import numpy as np

from snellen.analysis.comparable_runs import lost_classes, require_comparable, unfound_classes
from snellen.analysis.runs import Run, opened
from snellen.analysis.thresholds import decisions_of
from snellen.core import options
from snellen.core.errors import InputError, choices_hint, counted, printable, quote_for_message
from snellen.core.explain.threshold_curves import Decisions
from snellen.core.options import option_flag
from snellen.core.result import Result, plain
from snellen.core.summary import Metric, Values, defined
from snellen.core.tallies.damage import damage_reported

__all__ = ["Condition", "Limits", "Verdict", "check"]

Kind = Literal["min", "max", "max_drop"]
Limits = Mapping[str, float] | str | list[str] | None
ROUNDING = 1e-12  # so that a drop from 0.4 to 0.395 is not more than 0.005
EVERY_CLASS = "*"
RATES = ("precision", "recall", "F1")  # that a threshold on the scores gives


class Condition(TypedDict):
    """One limit, and whether the run keeps to it."""

    kind: Kind
    metric: str  # METRIC or METRIC/CLASS. METRIC/* stands for all the classes that passed
    limit: float
    value: float | None  # the run's; None if it is undefined
    passed: bool
    reason: str


@dataclass(frozen=True, repr=False)
class Verdict:
    """True if every condition holds. Each has ``passed``, ``value``, ``limit`` and a ``reason``."""

    conditions: list[Condition]
    signature: str

    def __bool__(self) -> bool:
        return all(each["passed"] for each in self.conditions)

    def to_dict(self) -> dict[str, Any]:
        """What ``--json`` prints."""
        return {"passed": bool(self), **plain(vars(self))}

    def __repr__(self) -> str:
        lines = (
            f"{'ok  ' if each['passed'] else 'FAIL'}  {each['reason']}" for each in self.conditions
        )
        return "\n".join(map(printable, [*lines, "", self.signature]))


def check(
    run: Run,
    *,
    min: Limits = None,
    max: Limits = None,
    baseline: Run | None = None,
    max_drop: Limits = None,
    at: float | None = None,
    iou: float | None = None,
) -> Verdict:
    """Test a run against floors, ceilings, and the most that it may be worse than a baseline.

    Parameters
    ----------
    run : Result or path
        A result, or a saved run.
    min, max : dict, optional
        The least and the most that each value may be, by ``"METRIC"`` or ``"METRIC/CLASS"``.
        ``"METRIC/*"`` applies to every class.
    baseline : Result or path, optional
        A comparable run, for ``max_drop``.
    max_drop : dict, optional
        The most that each value may be worse than the baseline's, by the same names.
    at : float, optional
        A threshold on the scores. The names ``precision``, ``recall`` and ``F1`` then mean their
        values at it, as ``snellen.threshold`` counts them.
    iou : float, optional
        With ``at`` on detection, the IoU that a match needs. The default is 0.5.

    Returns
    -------
    Verdict
        True if every one of its ``conditions`` passed. An undefined value fails.

    Raises
    ------
    InputError
        For an unknown metric or class, or a baseline that cannot be compared.

    Examples
    --------
    >>> from snellen.regression import evaluate
    >>> bool(check(evaluate([1, 2], [1, 4]), max={"MAE": 0.5}))
    False
    """
    limits: dict[Kind, list[tuple[str, float]]] = {
        "min": _parse_limits("min", min),
        "max": _parse_limits("max", max),
        "max_drop": _parse_limits("max_drop", max_drop),
    }
    if not any(limits.values()):
        raise InputError(
            "There is nothing to check.",
            "Give min (--min), max (--max) or max_drop (--max-drop),"
            f" as in {option_flag('min', {'AP': 0.4})}.",
        )
    if bool(limits["max_drop"]) != (baseline is not None):
        raise InputError(
            "max_drop (--max-drop) and baseline (--baseline) need each other. Give both, or"
            " neither."
        )
    metrics = {name.partition("/")[0] for pairs in limits.values() for name, _ in pairs}
    if at is None and iou is not None:
        raise InputError("iou (--iou) needs a score threshold.", "Give at (--at) too.")
    if at is not None and metrics.isdisjoint(RATES):
        raise InputError(
            "at (--at) does not apply here: it is for conditions on precision, recall and F1.",
            f"Add one, such as {option_flag('min', {'precision': 0.9})}, or leave it out.",
        )
    runs = opened([run] if baseline is None else [run, baseline])
    with damage_reported(*(each.loaded_from for each in runs.values())):
        require_comparable(runs)
        gate = _Gate.of(list(runs.values()), at, iou)
        conditions = [
            condition
            for kind in limits
            for name, limit in limits[kind]
            for condition in gate.conditions(kind, name, limit)
        ]
    return Verdict(conditions, gate.result.signature)


class _Gate(NamedTuple):
    """A run and its baseline. Without a baseline, that is the run itself."""

    result: Result
    baseline: Result
    threshold_text: str = ""  # as in " at a score of 0.5", if the rates are those at a threshold

    @classmethod
    def of(cls, runs: list[Result], at: float | None, iou: float | None) -> "_Gate":
        if at is None:
            return cls(runs[0], runs[-1])
        threshold = options.converted("at", at, options.number(-1e300, 1e300))
        decisions = [decisions_of(run, iou) for run in runs]
        runs = [
            _with_rates(run, each.by_class, threshold)
            for run, each in zip(runs, decisions, strict=True)
        ]
        and_iou = "" if decisions[0].iou is None else f" and IoU {decisions[0].iou:g}"
        return cls(runs[0], runs[-1], f" at score {threshold:g}{and_iou}")

    def conditions(self, kind: Kind, name: str, limit: float) -> list[Condition]:
        """One, unless the name is of every class."""
        metric, _, title = name.partition("/")
        if title == EVERY_CLASS and title not in self.result.per_class:
            return self._of_every_class(kind, metric, limit)
        return [self._condition(kind, name, limit)]

    def _of_every_class(self, kind: Kind, metric: str, limit: float) -> list[Condition]:
        """One for each class that fails, and one for all those that pass."""
        name = f"{metric}/{EVERY_CLASS}"
        _require_class_metric(self.result, name)
        titles = self._judged_classes(kind, metric)
        tested = [self._condition(kind, f"{metric}/{title}", limit) for title in titles]
        left_out = len(self.result.per_class) - len(titles)
        conditions = [each for each in tested if not each["passed"]]
        passing = len(tested) - len(conditions)
        if passing or not tested:
            reason = (
                f"{self._label(name)} passes for {passing:,} of {counted(len(tested), 'class')}"
            )
            if left_out:
                reason += f"; left out {left_out:,} without a value to judge"
            conditions.append(
                Condition(
                    kind=kind,
                    metric=name,
                    limit=limit,
                    value=None,
                    passed=passing > 0,
                    reason=reason,
                )
            )
        return conditions

    def _judged_classes(self, kind: Kind, metric: str) -> list[str]:
        """Those that have a value, and those whose truth calls for one.

        A drop needs a value in the baseline too.
        """
        rows, baseline_rows = self.result.per_class, self.baseline.per_class
        with_truth = set(compress(rows, self.result.explainer.support()))
        titles = [
            title
            for title, row in rows.items()
            if metric in row and (row[metric] is not None or title in with_truth)
        ]
        if kind != "max_drop":
            return titles
        return [title for title in titles if baseline_rows.get(title, {}).get(metric) is not None]

    def _condition(self, kind: Kind, name: str, limit: float) -> Condition:
        value = _value_named(self.result, name)
        if kind == "max_drop":
            passed, reason = self._check_drop(name, limit)
        else:
            passed, reason = self._check_bound(name, limit, kind)
        return Condition(
            kind=kind, metric=name, limit=limit, value=value, passed=passed, reason=reason
        )

    def _check_bound(self, name: str, limit: float, kind: Kind) -> tuple[bool, str]:
        """The ceiling of a signed error is on its size."""
        result, metric = self.result, name.partition("/")[0]
        value = _value_named(result, name)
        if value is None:
            undefined = f"{self._label(name)} is undefined"
            reason = result.why_undefined.get(name)
            return False, f"{undefined}: {reason}" if reason else undefined
        fault = unfound_classes(result, metric) if self._may_be_mean(name) else ""
        if fault:
            return False, fault
        label, value = _without_flawless(result, self._label(name), value)
        if kind == "min":
            return value >= limit, f"{label} is {value:.6g}; its floor is {limit:g}"
        reason = f"{label} is {value:.6g}; its ceiling is {limit:g}"
        if result.descriptions[metric].better == "zero":
            return abs(value) <= limit, f"{reason} either way"
        return value <= limit, reason

    def _check_drop(self, name: str, limit: float) -> tuple[bool, str]:
        result, baseline, label = self.result, self.baseline, self._label(name)
        metric = name.partition("/")[0]
        value = _value_named(result, name)
        before = _value_named(baseline, name)
        if result.descriptions[metric].better == "neither":
            raise InputError(
                f"Neither more nor less {metric} is better, so it has no drop to limit.",
                "Give it a floor or a ceiling.",
            )
        if before is None:
            return False, f"{label} is undefined in the baseline"
        if value is None:
            return False, f"{label} is undefined"
        fault = lost_classes(baseline, result, metric) if self._may_be_mean(name) else ""
        if fault:
            return False, fault
        if value == before and result.descriptions[metric].gain(0, value) == -math.inf:
            return False, f"{label} is infinite in both, so its change is undefined"
        _, before = _without_flawless(baseline, label, before)
        label, value = _without_flawless(result, label, value)
        loss = 0.0 if before == value else -result.descriptions[metric].gain(before, value)
        change = f"{abs(loss):.4g} {'worse' if loss > 0 else 'better'}" if loss else "no change"
        reason = f"{label} went from {before:.6g} to {value:.6g}: {change}"
        return loss <= limit + ROUNDING, f"{reason}; {limit:g} worse is allowed"

    def _label(self, name: str) -> str:
        return name + self.threshold_text if name.partition("/")[0] in RATES else name

    def _may_be_mean(self, name: str) -> bool:
        """Over the classes. The rates at a threshold pool the classes' counts instead."""
        is_pooled = bool(self.threshold_text) and name in RATES
        return "/" not in name and not is_pooled


def _with_rates(result: Result, decisions: dict[str, Decisions], threshold: float) -> Result:
    """The result in which precision, recall and F1 are those at a threshold."""

    def rates(of: Decisions) -> Values:
        counts = of.at(threshold)
        return {name: defined(float(counts[name])) for name in RATES}

    per_class = {}
    for title, row in result.per_class.items():
        per_class[title] = {name: value for name, value in row.items() if name not in RATES}
        if title in decisions:  # a binary problem has scores only for its positive class
            per_class[title] |= rates(decisions[title])
    reasons = (
        "no prediction reaches the score threshold",
        "the ground truth has no positives",
        "there is nothing to count",
    )
    return replace(
        result,
        metrics=result.metrics | rates(Decisions.pooled(list(decisions.values()))),
        per_class=per_class,
        descriptions=result.descriptions | {name: Metric(name, name) for name in RATES},
        why_undefined=result.why_undefined | dict(zip(RATES, reasons, strict=True)),
    )


def _without_flawless(result: Result, name: str, value: float) -> tuple[str, float]:
    """One sample with an infinite score makes a mean infinite, so the others are judged."""
    if value == math.inf and name in result.metrics and result.descriptions[name].gain(0, 1) > 0:
        scores = result.explainer.samples().columns.get(name, np.empty(0))
        finite = scores[np.isfinite(scores)]
        if len(finite):
            return f"{name} of the {len(finite):,} with a finite one", float(finite.mean())
    return name, value


def _parse_limits(kind: Kind, given: Limits) -> list[tuple[str, float]]:
    if isinstance(given, list):
        return [pair for each in given for pair in _parse_limits(kind, each)]
    return options.converted(kind, given, options.named_numbers) if given else []


def _value_named(result: Result, name: str) -> float | None:
    metric, is_for_class, title = name.partition("/")
    if is_for_class and title not in result.per_class:
        hint = choices_hint(title, result.per_class) if result.per_class else ""
        raise InputError(
            f"{quote_for_message(name)}: the run has no class {quote_for_message(title)}.", hint
        )
    row = result.per_class[title] if is_for_class else result.metrics
    if metric not in row or metric not in result.metrics:
        known = [each for each in result.metrics if each in row]
        _refuse_metric(result, name, known)
    return row[metric]


def _require_class_metric(result: Result, name: str) -> None:
    if not result.per_class:
        raise InputError(f"{quote_for_message(name)}: the run has no classes.")
    rows = result.per_class.values()
    known = [metric for metric in result.metrics if any(metric in row for row in rows)]
    if name.partition("/")[0] not in known:
        _refuse_metric(result, name, known)


def _refuse_metric(result: Result, name: str, known: list[str]) -> NoReturn:
    metric = name.partition("/")[0]
    cause = f"{quote_for_message(name)}: the run has no such metric."
    if metric in RATES and result.explainer.decision_iou is not None:
        raise InputError(cause, f"Give its score threshold, as in {option_flag('at', 0.5)}.")
    raise InputError(cause, choices_hint(metric, known), "For a class, write METRIC/CLASS.")
