"""Whether a run is really better than a baseline."""

import math
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field
from operator import attrgetter
from typing import Any, Literal, NamedTuple, TypedDict

import numpy as np

from snellen.analysis.comparable_runs import lost_classes, require_comparable, version_notes
from snellen.analysis.groups import groups_of, refuse_unused_slices
from snellen.analysis.resampling import Bootstrap, Draws, standard_error
from snellen.analysis.runs import Run, opened
from snellen.core.arrays import Floats
from snellen.core.errors import InputError, listed
from snellen.core.ids import moves
from snellen.core.parallel.threads import Progress
from snellen.core.result import GroupBy, Result, Slices, plain
from snellen.core.summary import defined
from snellen.core.tallies.damage import damage_reported

__all__ = ["ChangedClass", "ChangedSample", "Comparison", "Difference", "WorseClass", "compare"]

LEVEL = 0.05
ROUNDING = 1e-14  # a difference that is none
MOST_CHANGED = 5  # classes, or samples, named in each direction
MOST_NOTES = 2  # on lost classes, for each run


class Difference(TypedDict):
    """One metric of one run, against the baseline. None is undefined."""

    run: str
    metric: str
    baseline: float | None
    value: float | None
    difference: float | None  # the value minus the baseline
    interval: tuple[float, float] | None  # 95%, of the difference
    p: float | None  # two-sided
    verdict: Literal["better", "worse", "unclear"] | None


# A class that got worse. "class" is a keyword, so this type cannot be written as the others are.
WorseClass = TypedDict(
    "WorseClass",
    {
        "run": str,
        "class": str,
        "metric": str,
        "baseline": float,
        "value": float,
        "difference": float,
        "p": float,
    },
)
# One of the largest changes among the other classes.
ChangedClass = TypedDict(
    "ChangedClass",
    {
        "run": str,
        "class": str,
        "metric": str,
        "baseline": float,
        "value": float,
        "difference": float,
        "samples": int,  # that have the class in their truth
        "p": float | None,
        "verdict": Literal["better", "unproven"],
    },
)


class ChangedSample(TypedDict):
    """A sample whose score changed."""

    run: str
    id: str
    by: str  # the name of the score
    baseline: float
    value: float
    change: Literal["better", "worse"]


class _TestOutcome(NamedTuple):
    """NaN is undefined."""

    margin: float = math.nan  # half the interval
    p: float = math.nan


class _ClassChange(NamedTuple):
    """Of a class that has a value in both runs."""

    title: str
    metric: str
    baseline: float
    value: float
    gain: float
    samples: int
    p: float = math.nan  # NaN if it cannot be tested

    @property
    def is_proven_worse(self) -> bool:
        return self.p < LEVEL and self.gain < 0


@dataclass(frozen=True, repr=False)
class Comparison:
    """Runs against a baseline. Print it, or read its lists of rows.

    Attributes
    ----------
    differences : list of Difference
        For each run and metric: ``baseline``, ``value``, their ``difference``, its 95%
        ``interval``, the two-sided ``p``, and a ``verdict``.
    worse_classes : list of WorseClass
        The classes that got worse, with ``p`` corrected by Holm's method for all that were tested.
    changed_classes : list of ChangedClass
        The largest drops and gains among the other classes. Their ``verdict`` is ``"unproven"``,
        or ``"better"`` if the corrected ``p`` is under 0.05.
    changed_samples : list of ChangedSample
        The samples that got most worse, and most better.
    """

    baseline: str
    signature: str
    method: str
    differences: list[Difference]
    worse_classes: list[WorseClass]
    changed_samples: list[ChangedSample]
    readings: tuple[str, ...]
    notes: tuple[str, ...]
    changed_classes: list[ChangedClass] = field(default_factory=list)

    def to_dict(self) -> dict[str, Any]:
        """What ``--json`` prints."""
        return dict(plain(vars(self)))

    def to_markdown(self) -> str:
        """The table of differences, with the signature."""
        from snellen.report.comparisons import comparison_text

        return comparison_text(self, "markdown")

    def to_latex(self) -> str:
        """The same for LaTeX."""
        from snellen.report.comparisons import comparison_text

        return comparison_text(self, "latex")

    def __str__(self) -> str:
        from snellen.report.comparisons import comparison_text

        return comparison_text(self, "text")

    _repr_markdown_ = to_markdown


def compare(
    baseline: Run | Mapping[str, Run],
    *runs: Run,
    group_by: GroupBy | None = None,
    slices: Slices | None = None,
    resamples: int = 1000,
    seed: int = 0,
    threads: int | None = None,
    progress: Progress | None = None,
) -> Comparison:
    """Each run minus the baseline, with paired bootstrap intervals and p-values.

    Parameters
    ----------
    baseline, *runs : Result, path or dict
        Results or the paths of saved runs; or one dictionary of them by name, baseline first.
        Their task, settings and truth must agree.
    group_by : str or dict, optional
        Samples of one group, such as a video or a patient, are drawn together. Give a column of
        ``slices``, or a dictionary of each sample's group by its id.
    slices : path or data frame, optional
        The table that has that column, and a column ``id``.
    resamples : int
        How many times the samples are drawn.
    seed : int
        Of those draws.
    threads : int, optional
        How many to use. By default, one for each core.
    progress : callable, optional
        Called with a label and the fraction that is done.

    Returns
    -------
    Comparison
        A row for each run and metric, and the classes and samples that changed.

    Examples
    --------
    >>> from snellen.regression import evaluate
    >>> old, new = (evaluate([1, 2, 3, 4], [1 + e, 2 + e, 3 + 2 * e, 4 + e]) for e in (2, 1))
    >>> row = compare(old, new).differences[0]
    >>> row["metric"], row["difference"], row["verdict"]
    ('MAE', -1.25, 'better')
    """
    refuse_unused_slices(group_by, slices)
    given: Any = [baseline, *runs] if runs else baseline  # ``opened`` refuses any other mixture
    named = opened(given)
    if len(named) < 2:
        raise InputError("Give a baseline, and at least one run to compare with it.")
    with damage_reported(*(run.loaded_from for run in named.values())):
        require_comparable(named)
        groups = groups_of(next(iter(named.values())), group_by, slices)
        return comparison_of(named, Bootstrap.of(resamples, seed, threads, progress, groups))


def comparison_of(runs: dict[str, Result], bootstrap: Bootstrap) -> Comparison:
    """Of comparable runs."""
    (baseline, old), *others = runs.items()
    old_draws = bootstrap.draws(old)
    differences: list[Difference] = []
    worse_classes: list[WorseClass] = []
    changed_classes: list[ChangedClass] = []
    changed_samples: list[ChangedSample] = []
    readings: list[str] = []
    notes = version_notes(runs)
    for name, new in others:
        new_draws = bootstrap.draws(new)
        rows = list(_differences(name, old, new, old_draws, new_draws))
        if not rows:
            cause = f"{baseline} and {name} have no metric in common."
            raise InputError(cause, "Score both with the same metrics (--metrics).")
        differences += rows
        faults = [lost_classes(old, new, row["metric"]) for row in rows]
        notes += [f"In {name}, {fault}." for fault in faults if fault][:MOST_NOTES]
        if old_draws is None or new_draws is None:
            continue
        changed_samples += _changed_samples(name, old, new)
        changes = _class_changes(old, new, old_draws, new_draws)
        worse = _worse_classes(name, changes)
        worse_classes += worse
        changed_classes += _changed_classes(name, changes)
        key = old.explainer.class_metric
        if worse and any(row["metric"] == key and row["verdict"] == "better" for row in rows):
            titles = listed((row["class"] for row in worse), 4)
            readings.append(f"In {name}, {key} improved overall, but got worse for {titles}.")
    return Comparison(
        baseline=baseline,
        signature=old.signature,
        method=bootstrap.method(old, paired=True),
        differences=differences,
        worse_classes=worse_classes,
        changed_classes=changed_classes,
        changed_samples=changed_samples,
        readings=tuple(readings),
        notes=tuple(notes),
    )


def _paired_test(
    difference: float, before: Floats, after: Floats, draws: Draws, support: int
) -> _TestOutcome:
    """Of a value that ``support`` units define. For a plain mean, this is the paired t test."""
    from scipy import special

    with np.errstate(invalid="ignore"):
        changes = np.where(np.isinf(before) | np.isinf(after), np.inf, after - before)
    error = draws.scale * standard_error(changes)
    size = abs(difference)
    if support < 2 or not math.isfinite(error + size):
        return _TestOutcome()
    freedom = draws.degrees_of_freedom(support)
    margin = float(special.stdtrit(freedom, 1 - LEVEL / 2)) * error
    if size <= ROUNDING:
        return _TestOutcome(margin, 1.0)
    if error <= 1e-9 * size:  # all changed alike, which a few units may do by chance
        return _with_least_p(margin, support)
    return _TestOutcome(margin, 2 * float(special.stdtr(freedom, -size / error)))


def _least_p(units: int) -> float:
    """The chance that every unit changes in one direction."""
    return 2.0 ** (1 - units)


def _with_least_p(margin: float, units: int) -> _TestOutcome:
    """Where that p is not significant there is no interval, which would contradict it."""
    p = _least_p(units)
    return _TestOutcome(margin if p < LEVEL else math.nan, p)


def _differences(
    run: str, old: Result, new: Result, old_draws: Draws | None, new_draws: Draws | None
) -> Iterator[Difference]:
    for name in old.metrics:
        if name not in new.metrics:
            continue
        baseline = _nan_if_undefined(old[name])
        value = _nan_if_undefined(new[name])
        difference = value - baseline
        outcome = _TestOutcome()
        if old_draws is not None and new_draws is not None:
            before, after = old_draws.metrics[name], new_draws.metrics[name]
            support = min(old_draws.support(before), new_draws.support(after))
            outcome = _paired_test(difference, before, after, new_draws, support)
            if support < new_draws.units and outcome.p < _least_p(support):  # as for a rare class
                outcome = _with_least_p(outcome.margin, support)
        interval = (difference - outcome.margin, difference + outcome.margin)
        if isinstance(difference, int) and math.isfinite(outcome.margin):
            interval = round(interval[0]), round(interval[1])
        # The gain is less than the difference where a signed error changes its sign.
        gain = old.descriptions[name].gain(baseline, value)
        has_direction = old.descriptions[name].better != "neither"
        yield Difference(
            run=run,
            metric=name,
            baseline=old[name],
            value=new[name],
            difference=defined(difference),
            interval=None if math.isnan(outcome.margin) else interval,
            p=defined(outcome.p),
            verdict=_verdict(gain, outcome) if has_direction else None,
        )


def _nan_if_undefined(value: float | None) -> float:
    return math.nan if value is None else value


def _verdict(gain: float, outcome: _TestOutcome) -> Literal["better", "worse", "unclear"] | None:
    if math.isnan(outcome.p):
        return None
    if math.isnan(outcome.margin) or abs(gain) <= max(outcome.margin, ROUNDING):
        return "unclear"
    return "better" if gain > 0 else "worse"


def _class_changes(
    old: Result, new: Result, old_draws: Draws, new_draws: Draws
) -> list[_ClassChange]:
    """Among many classes some rare one will change alike, so none gets less than its least p."""
    key = old.explainer.class_metric
    if key is None or key != new.explainer.class_metric or len(old.per_class) < 2:
        return []
    has_groups = old_draws.units < len(old.tally)
    tested, untested = [], []
    for title, samples in zip(old.per_class, old.explainer.support().tolist(), strict=True):
        baseline = old.per_class[title][key]
        value = new.per_class.get(title, {}).get(key)
        if baseline is None or value is None:
            continue
        before, after = old_draws.classes[title], new_draws.classes[title]
        support = samples
        if has_groups:  # a class's samples may lie in very few of them
            support = min(samples, old_draws.support(before), new_draws.support(after))
        gain = 0.0 if value == baseline else old.descriptions[key].gain(baseline, value)
        change = _ClassChange(title, key, baseline, value, gain, int(samples))
        p = _paired_test(value - baseline, before, after, new_draws, support).p
        if math.isnan(p):
            untested.append(change)
        else:
            tested.append(change._replace(p=max(p, _least_p(support))))
    return _corrected_by_holm(tested) + untested


def _corrected_by_holm(tested: list[_ClassChange]) -> list[_ClassChange]:
    """By rising p."""
    corrected, p = [], 0.0
    for rank, change in enumerate(sorted(tested, key=lambda each: (each.p, each.title))):
        p = min(max(p, change.p * (len(tested) - rank)), 1.0)
        corrected.append(change._replace(p=p))
    return corrected


def _worse_classes(run: str, changes: list[_ClassChange]) -> list[WorseClass]:
    return [
        {
            "run": run,
            "class": change.title,
            "metric": change.metric,
            "baseline": change.baseline,
            "value": change.value,
            "difference": change.value - change.baseline,
            "p": change.p,
        }
        for change in changes
        if change.is_proven_worse
    ]


def _changed_classes(run: str, changes: list[_ClassChange]) -> list[ChangedClass]:
    """From the largest drop to the largest gain."""
    others = sorted((each for each in changes if not each.is_proven_worse), key=attrgetter("gain"))
    drops = [change for change in others if change.gain < -ROUNDING]
    gains = [change for change in others if change.gain > ROUNDING]
    return [
        {
            "run": run,
            "class": change.title,
            "metric": change.metric,
            "baseline": change.baseline,
            "value": change.value,
            "difference": change.value - change.baseline,
            "samples": change.samples,
            "p": defined(change.p),
            "verdict": "better" if change.p < LEVEL else "unproven",
        }
        for change in drops[:MOST_CHANGED] + gains[-MOST_CHANGED:]
    ]


def _changed_samples(run: str, old: Result, new: Result) -> list[ChangedSample]:
    old_scores = old.explainer.samples()
    new_scores = new.explainer.samples()
    key = old_scores.key
    if key.name != new_scores.key.name:
        return []
    before = old_scores.columns[key.name]
    after = new_scores.columns[key.name][moves(old.tally.ids, new.tally.ids)]
    with np.errstate(invalid="ignore"):
        gains = np.nan_to_num(key.gain(before.astype(float), after.astype(float)))
    order = np.lexsort((old.tally.ranks(), gains))
    most_worse = order[gains[order] < 0][:MOST_CHANGED]
    most_better = order[gains[order] > 0][-MOST_CHANGED:]
    return [
        ChangedSample(
            run=run,
            id=str(old.tally.ids[sample]),
            by=key.name,
            baseline=before[sample].item(),
            value=after[sample].item(),
            change="better" if gains[sample] > 0 else "worse",
        )
        for sample in np.append(most_worse, most_better).tolist()
    ]
