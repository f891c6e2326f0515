"""Choose the score from which predictions are taken."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np

from snellen.analysis.comparable_runs import unlike_settings
from snellen.analysis.runs import Run, opened
from snellen.core import options
from snellen.core.errors import InputError, listed
from snellen.core.explain.threshold_curves import Decisions, rates_of
from snellen.core.result import Result, plain
from snellen.core.summary import defined
from snellen.core.tallies.damage import damage_reported

KEYS = ("precision", "recall", "F1", "cost", "TP", "FP", "FN")
OWN_DATA = (
    "These figures come from the data that chose the threshold, so they flatter it. --apply"
    " reports it on a test run."
)


@dataclass(frozen=True, repr=False)
class Choice:
    """A threshold and what it gives. Where no threshold meets the goal, it is None.

    ``metrics`` are of the run that it was applied to, and ``chosen_on`` of the run that chose it.
    With ``per_class`` rows, each class has its own threshold, and the metrics pool their counts.
    """

    goal: str
    threshold: float | None
    metrics: dict[str, Any]
    chosen_on: dict[str, Any]
    is_applied: bool
    per_class: dict[str, dict[str, Any]]
    costs: dict[str, float]
    signature: str
    readings: tuple[str, ...]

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

    def priced(self, found: dict[str, Any]) -> dict[str, Any]:
        return found | {"cost": self.costs["FP"] * found["FP"] + self.costs["FN"] * found["FN"]}

    def choose(self, decisions: Decisions) -> float | None:
        """Among equals, the highest threshold."""
        if self.kind == "at":
            return self.value
        if self.kind == "best":
            return decisions.best() if len(decisions.hits) else None
        found = self.priced(decisions.at(candidates := decisions.candidates()))
        merits = {
            "cost": -found["cost"],
            "min_precision": np.where(found["precision"] >= self.value, found["recall"], np.nan),
            "min_recall": np.where(found["recall"] >= self.value, found["precision"], np.nan),
        }[self.kind]
        return None if np.isnan(merits).all() else float(candidates[np.nanargmax(merits)])

    def row(self, parts: list[tuple[Decisions, float | None]]) -> dict[str, Any]:
        """Of the pooled counts. A class without a threshold has nothing taken."""
        if all(threshold is None for _, threshold in parts):
            return dict.fromkeys(KEYS)
        counts = [each.at(np.inf if threshold is None else threshold) for each, threshold in parts]
        tp, fp, fn = (sum(int(each[key]) for each in counts) for key in ("TP", "FP", "FN"))
        found = self.priced(rates_of(tp, tp + fp, tp + fn) | {"TP": tp, "FP": fp, "FN": fn})
        return {key: defined(np.asarray(found[key]).item()) for key in KEYS}


def threshold(
    run: Run,
    *,
    best: str | None = None,
    min_precision: float | None = None,
    min_recall: float | None = None,
    cost: Mapping[str, float] | str | None = None,
    at: float | None = None,
    per_class: bool = False,
    apply: Run | None = None,
) -> Choice:
    """Choose a threshold for classification or detection. A score at or above it is taken.

    Give one goal: ``best="F1"``; the most recall at a ``min_precision``; the most precision at a
    ``min_recall``; the lowest ``cost``, as ``{"FP": 1, "FN": 4}``; or a threshold to look ``at``.
    ``apply`` is a test run to report the choice on.

    Examples
    --------
    >>> from snellen.classification import evaluate
    >>> choice = threshold(evaluate([1, 0, 1, 0], [0.9, 0.6, 0.4, 0.1]), cost={"FP": 1, "FN": 4})
    >>> choice.threshold, choice.metrics["cost"]
    (0.4, 1.0)
    """
    goal, title = _goal(
        {"best": best, "min_precision": min_precision, "min_recall": min_recall, "at": at}, cost
    )
    runs = opened([run] if apply is None else [run, apply])
    results = list(runs.values())
    if faults := list(unlike_settings(results[0], results[-1], apart=("threshold", "top"))):
        raise InputError(f"{' and '.join(runs)} were scored differently.", *faults)
    with damage_reported(*(result.loaded_from for result in results)):
        sides = [dict(result.explainer.decisions()) for result in results]
    readings = []
    if odd := sides[0].keys() ^ sides[-1].keys():
        readings.append(
            f"The two runs differ in their classes: only one has {listed(sorted(odd), 4)}."
        )
    if not per_class:
        sides = [{"": Decisions.pooled(list(side.values()))} for side in sides]
    chosen = {name: goal.choose(each) for name, each in sides[0].items()}
    overall = [
        goal.row([(each, chosen.get(name)) for name, each in side.items()]) for side in sides
    ]
    rows = {
        name: {"threshold": chosen.get(name), **goal.row([(each, chosen.get(name))])}
        for name, each in sides[-1].items()
    }
    if goal.kind != "at" and any(each is not None for each in chosen.values()):
        readings += _flattery(results[0], results[-1])
    if unmet := [name for name in rows if chosen.get(name) is None]:
        readings.append(
            "No threshold meets the goal"
            + f" for {len(unmet):,} of the classes, so nothing of them is taken" * per_class
            + "."
        )
    signature = results[-1].signature
    return Choice(
        title,
        chosen.get(""),
        overall[-1],
        overall[0],
        apply is not None,
        rows if per_class else {},
        goal.costs,
        signature,
        tuple(readings),
    )


def _flattery(chooser: Result, tested: Result) -> list[str]:
    """Samples without ids cannot be told apart, unless the whole runs are the same."""
    one, other = chooser.tally, tested.tally
    if one.has_ids and other.has_ids and chooser is not tested:
        shared = len(
            set(zip(one.ids, one.digests.tolist(), strict=True))
            & set(zip(other.ids, other.digests.tolist(), strict=True))
        )
    else:
        shared = len(other) * (
            chooser.signature == tested.signature and chooser.metrics == tested.metrics
        )
    if shared in (0, len(other)):
        return [OWN_DATA] * bool(shared)
    return [
        f"{shared:,} of the test run's {len(other):,} samples have the id and the truth of one"
        " that chose the threshold."
    ]


def _goal(goals: dict[str, Any], cost: Any) -> tuple[_Goal, str]:
    """A cost beside another goal only prices it."""
    stated = {name: value for name, value in goals.items() if value is not None}
    if len(stated) > 1 or (not stated and cost is None):
        raise InputError(
            "Give one goal: --best F1, --min-precision P, --min-recall R, --cost"
            " FP=1,FN=4 or --at T."
        )
    costs = {"FP": 1.0, "FN": 1.0} | (
        options.converted("cost", cost, _costs) if cost is not None else {}
    )
    if not stated:
        return _Goal("cost", 0, costs), "the lowest cost"
    ((kind, given),) = stated.items()
    if kind == "best":
        return _Goal(
            kind, 0, costs
        ), f"the best {options.converted(kind, given, options.one_of('F1'))}"
    value = options.converted(
        kind,
        given,
        options.number(-1e300, 1e300) if kind == "at" else options.number(0, 1, above=True),
    )
    title = "the given threshold" if kind == "at" else f"a {kind[4:]} of at least {value:g}"
    return _Goal(kind, value, costs), title


def _costs(given: Any) -> dict[str, float]:
    return {
        options.one_of("FP", "FN")(name): options.number(0)(value)
        for name, value in options.named_numbers(given)
    }
