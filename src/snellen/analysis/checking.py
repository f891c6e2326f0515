"""A gate for continuous integration."""

import math
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any, Literal, TypedDict

import numpy as np

from snellen.analysis.comparable_runs import lost_classes, require_comparable, unfound_classes
from snellen.analysis.runs import Run, opened
from snellen.core import options
from snellen.core.errors import InputError, choices_hint, printable, quote_for_message
from snellen.core.options import option_flag
from snellen.core.result import Result, plain
from snellen.core.tallies.damage import damage_reported

__all__ = ["Condition", "Limits", "Verdict", "check"]

Kind = Literal["min", "max", "max_drop"]
Limits = Mapping[str, float] | str | list[str] | None
ROUNDING = 1e-12  # so that a drop from 0.4 to 0.395 is not more than 0.005


class Condition(TypedDict):
    """One limit, and whether the run keeps to it."""

    kind: Kind
    metric: str  # METRIC or METRIC/CLASS, as it was given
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
) -> Verdict:
    """Test a run against floors, ceilings, and the most that it may be worse than a baseline.

    Parameters
    ----------
    run : Result or path
        A result, or a saved run.
    min, max : dict, optional
        The least and the most that each value may be, by ``"METRIC"`` or ``"METRIC/CLASS"``.
    baseline : Result or path, optional
        A comparable run, for ``max_drop``.
    max_drop : dict, optional
        The most that each value may be worse than the baseline's, by the same names.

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
        raise InputError("max_drop (--max-drop) and baseline (--baseline) go together.")
    runs = opened([run] if baseline is None else [run, baseline])
    with damage_reported(*(each.loaded_from for each in runs.values())):
        require_comparable(runs)
        result, *others = runs.values()
        conditions = [
            _condition(kind, name, limit, result, others)
            for kind in limits
            for name, limit in limits[kind]
        ]
    return Verdict(conditions, result.signature)


def _condition(
    kind: Kind, name: str, limit: float, result: Result, baselines: list[Result]
) -> Condition:
    value = _value_named(result, name)
    if kind == "max_drop":
        passed, reason = _check_drop(result, baselines[0], name, limit)
    else:
        passed, reason = _check_bound(result, name, limit, kind)
    return Condition(kind=kind, metric=name, limit=limit, value=value, passed=passed, reason=reason)


def _check_bound(result: Result, name: str, limit: float, kind: Kind) -> tuple[bool, str]:
    """The ceiling of a signed error is on its size."""
    metric = name.partition("/")[0]
    value = _value_named(result, name)
    if value is None:
        reason = result.why_undefined.get(name)
        return False, f"{name} is undefined: {reason}" if reason else f"{name} is undefined"
    fault = unfound_classes(result, metric) if name == metric else ""
    if fault:
        return False, fault
    name, value = _without_flawless(result, name, value)
    if kind == "min":
        return value >= limit, f"{name} is {value:.6g}; its floor is {limit:g}"
    reason = f"{name} is {value:.6g}; its ceiling is {limit:g}"
    if result.descriptions[metric].better == "zero":
        return abs(value) <= limit, f"{reason} either way"
    return value <= limit, reason


def _check_drop(result: Result, baseline: Result, name: str, limit: float) -> tuple[bool, str]:
    metric = name.partition("/")[0]
    value = _value_named(result, name)
    before = _value_named(baseline, name)
    if before is None:
        return False, f"{name} is undefined in the baseline"
    if value is None:
        return False, f"{name} is undefined"
    fault = lost_classes(baseline, result, metric) if name == metric else ""
    if fault:
        return False, fault
    if value == before and result.descriptions[metric].gain(0, value) == -math.inf:
        return False, f"{name} is infinite in both, so its change is undefined"
    _, before = _without_flawless(baseline, name, before)
    name, value = _without_flawless(result, name, value)
    loss = 0.0 if before == value else -result.descriptions[metric].gain(before, value)
    change = f"{abs(loss):.4g} {'worse' if loss > 0 else 'better'}" if loss else "no change"
    reason = f"{name} went from {before:.6g} to {value:.6g}: {change}; {limit:g} worse is allowed"
    return loss <= limit + ROUNDING, reason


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
        raise InputError(
            f"{quote_for_message(name)}: the run has no such metric.",
            choices_hint(metric, known),
            "For a class, write METRIC/CLASS.",
        )
    return row[metric]
