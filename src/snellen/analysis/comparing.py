"""Whether a run is really better than a baseline."""

import math
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np

from snellen.analysis.comparable_runs import lost_classes, require_comparable, version_notes
from snellen.analysis.resampling import Bootstrap, Draws, standard_error
from snellen.analysis.runs import Run, opened
from snellen.core.arrays import Floats
from snellen.core.errors import InputError, listed
from snellen.core.ids import moves
from snellen.core.parallel.threads import Progress
from snellen.core.result import Result, plain
from snellen.core.summary import defined, rows_of
from snellen.core.tallies.damage import damage_reported

LEVEL = 0.05
ROUNDING = 1e-14  # a difference that is none
MOST_CHANGED = 5  # samples named in each direction
Row = dict[str, Any]


@dataclass(frozen=True, repr=False)
class Comparison:
    """Runs against a baseline. Print it, or read its lists of rows.

    Attributes
    ----------
    differences : list of dict
        For each run and metric: ``baseline``, ``value``, their ``difference``, its 95%
        ``interval``, the two-sided ``p``, and a ``verdict``.
    worse_classes : list of dict
        The classes that got worse, with ``p`` corrected by Holm's method for all that were tested.
    changed_samples : list of dict
        The samples that got most worse, and most better.
    """

    baseline: str
    signature: str
    method: str
    differences: list[Row]
    worse_classes: list[Row]
    changed_samples: list[Row]
    readings: tuple[str, ...]
    notes: tuple[str, ...]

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
    resamples: int = 1000,
    seed: int = 0,
    threads: int | None = None,
    progress: Progress | None = None,
) -> Comparison:
    """Each run less the baseline, with paired bootstrap intervals and p-values.

    Parameters
    ----------
    baseline, *runs
        Results or the paths of saved runs; or one dictionary of them by name, baseline first.
        Their task, settings and truth must agree.

    Examples
    --------
    >>> from snellen.regression import evaluate
    >>> old, new = (evaluate([1, 2, 3, 4], [1 + e, 2 + e, 3 + 2 * e, 4 + e]) for e in (2, 1))
    >>> row = compare(old, new).differences[0]
    >>> row["metric"], row["difference"], row["verdict"]
    ('MAE', -1.25, 'better')
    """
    named = opened([baseline, *runs] if runs else baseline)
    if len(named) < 2:
        raise InputError("Give a baseline, and at least one run to compare with it.")
    bootstrap = Bootstrap.of(resamples, seed, threads, progress)
    with damage_reported(*(run.loaded_from for run in named.values())):
        require_comparable(named)
        return comparison_of(named, bootstrap)


def comparison_of(runs: dict[str, Result], bootstrap: Bootstrap) -> Comparison:
    """Of comparable runs."""
    draws = list(map(bootstrap.draws, runs.values()))
    (baseline, old), *others = runs.items()
    differences, worse, changed = list[Row](), list[Row](), list[Row]()
    readings, notes = list[str](), version_notes(runs)
    for (name, new), own in zip(others, draws[1:], strict=True):
        if not (rows := list(_differences(old, new, draws[0], own))):
            cause = f"{baseline} and {name} have no metric in common."
            raise InputError(cause, "Score both with the same --metrics.")
        differences += [{"run": name} | row for row in rows]
        notes += [
            f"In {name}, {fault}."
            for row in rows
            if (fault := lost_classes(old, new, row["metric"]))
        ][:2]
        if draws[0] and own:
            found = _worse_classes(old, new, draws[0], own)
            worse += [{"run": name} | row for row in found]
            changed += [{"run": name} | row for row in _changed_samples(old, new)]
            key = old.explainer.class_metric or ""
            if found and old.descriptions[key].gain(old[key] or 0, new[key] or 0) > 0:
                titles = listed((each["class"] for each in found), 4)
                readings.append(f"In {name}, {key} improved overall, but got worse for {titles}.")
    method = bootstrap.method(old, paired=True)
    return Comparison(
        baseline, old.signature, method, differences, worse, changed, tuple(readings), tuple(notes)
    )


def _test(
    difference: float, before: Floats, after: Floats, scale: float, samples: int
) -> tuple[float, float]:
    """Half the interval, and p. For a plain mean, this is the paired t test."""
    from scipy import special

    with np.errstate(invalid="ignore"):
        changes = np.where(np.isinf(before) | np.isinf(after), np.inf, after - before)
    error, size = scale * standard_error(changes), abs(difference)
    if samples < 2 or not math.isfinite(error + size):
        return math.nan, math.nan
    reach = float(special.stdtrit(samples - 1, 1 - LEVEL / 2)) * error
    if size <= ROUNDING:
        return reach, 1.0
    if error <= 1e-9 * size:  # all changed alike, which a few samples may do by chance
        return (reach if _least_p(samples) < LEVEL else math.nan), _least_p(samples)
    return reach, 2 * float(special.stdtr(samples - 1, -size / error))


def _least_p(samples: int) -> float:
    """The chance that every sample changes in one direction."""
    return 2.0 ** (1 - samples)


def _differences(
    old: Result, new: Result, before: Draws | None, after: Draws | None
) -> Iterator[Row]:
    for name in filter(new.metrics.__contains__, old.metrics):
        first, second = (math.nan if run[name] is None else run[name] or 0.0 for run in (old, new))
        difference, reach, p = second - first, math.nan, math.nan
        if before and after:
            support = min(before.support(name), after.support(name))
            drawn = before.metrics[name], after.metrics[name]
            reach, p = _test(difference, *drawn, after.scale, support)
            if support < after.samples and p < (least := _least_p(support)):  # as for a rare class
                reach, p = reach if least < LEVEL else math.nan, least
        # The gain is less than the difference where a signed error changes its sign.
        gain = old.descriptions[name].gain(first, second)
        verdict = (
            "unclear"
            if not abs(gain) > np.maximum(reach, ROUNDING)
            else "better"
            if gain > 0
            else "worse"
        )
        yield {
            "metric": name,
            "baseline": old[name],
            "value": new[name],
            "difference": defined(difference),
            "interval": None if reach != reach else (difference - reach, difference + reach),
            "p": defined(p),
            "verdict": None if p != p else verdict,
        }


def _worse_classes(old: Result, new: Result, before: Draws, after: Draws) -> list[Row]:
    """Among many classes some rare one will change alike, so none gets less than its least p."""
    key, tested = old.explainer.class_metric, []
    if key is None or key != new.explainer.class_metric or len(old.per_class) < 2:
        return []
    for title, samples in zip(old.per_class, old.explainer.support().tolist(), strict=True):
        first, second = old.per_class[title][key], new.per_class.get(title, {}).get(key)
        if first is not None and second is not None:
            p = _test(
                second - first, before.classes[title], after.classes[title], after.scale, samples
            )[1]
            if p == p:
                tested.append((max(p, _least_p(samples)), title, first, second))
    rows, corrected = [], 0.0
    for rank, (p, title, first, second) in enumerate(sorted(tested)):
        corrected = max(corrected, p * (len(tested) - rank))
        if corrected < LEVEL and old.descriptions[key].gain(first, second) < 0:
            rows.append(
                {
                    "class": title,
                    "metric": key,
                    "baseline": first,
                    "value": second,
                    "difference": second - first,
                    "p": corrected,
                }
            )
    return rows


def _changed_samples(old: Result, new: Result) -> list[Row]:
    (key, before), (own_key, after) = (run.explainer.samples() for run in (old, new))
    if key.name != own_key.name:
        return []
    first, second = before[key.name], after[key.name][moves(old.tally.ids, new.tally.ids)]
    with np.errstate(invalid="ignore"):
        gains = np.nan_to_num(key.gain(first.astype(float), second.astype(float)))
    order = np.lexsort((old.tally.ranks(), gains))
    chosen = np.append(
        order[gains[order] < 0][:MOST_CHANGED], order[gains[order] > 0][-MOST_CHANGED:]
    )
    return rows_of(
        {
            "id": [str(old.tally.ids[at]) for at in chosen],
            "by": [key.name] * len(chosen),
            "baseline": first[chosen],
            "value": second[chosen],
            "change": ["better" if gain > 0 else "worse" for gain in gains[chosen]],
        }
    )
