"""One run against the baseline, in a few sentences that agree with the table of differences."""

from typing import NamedTuple

from snellen.analysis.comparing import Comparison, Difference
from snellen.core.errors import listed
from snellen.core.result import Result
from snellen.report.comparisons import p_text
from snellen.report.terminal import number_text


class Verdict(NamedTuple):
    """The first metric decides. ``kind`` is better, worse, unclear or baseline."""

    kind: str
    headline: str
    details: list[str]


def verdict_on(name: str, result: Result, comparison: Comparison) -> Verdict:
    if name == comparison.baseline:
        return Verdict("baseline", f"{name} is the baseline.", ["The others are set against it."])
    rows = [row for row in comparison.differences if row["run"] == name]
    has_values = (row for row in rows if None not in (row["baseline"], row["value"]))
    main = next(has_values, rows[0])
    headline, detail = _sentences_on(main, result, comparison.baseline)
    details = [detail]
    for kind in ("better", "worse"):
        others = [row["metric"] for row in rows if row["verdict"] == kind and row is not main]
        if others and kind != main["verdict"]:
            details.append(f"It is {kind} by {', '.join(others)}.")
    worse_classes = [row["class"] for row in comparison.worse_classes if row["run"] == name]
    if worse_classes:
        details.append(f"It got worse for {listed(worse_classes, 4)}.")
    return Verdict(main["verdict"] or "unclear", f"{name} {headline}", details)


def notes_on(name: str, comparison: Comparison) -> list[str]:
    """The comparison's warnings, without those that are about another run."""
    others = {row["run"] for row in comparison.differences} - {name}
    openings = tuple(f"In {other}, " for other in others)
    return [note for note in comparison.notes if not note.startswith(openings)]


def _sentences_on(row: Difference, result: Result, baseline: str) -> tuple[str, str]:
    """The end of a sentence that starts with the run's name, and the evidence for it."""
    metric, before, after = row["metric"], row["baseline"], row["value"]
    if before is None or after is None:
        return f"cannot be judged against {baseline}.", "No metric is defined in both."
    if before == after:
        return f"has the same {metric} as {baseline}.", f"It is {number_text(after)} in both."
    direction = "rose" if after > before else "fell"
    change = f"{metric} {direction} from {number_text(before)} to {number_text(after)}"
    if result.descriptions[metric].better == "neither":
        return f"has another {metric} than {baseline}.", f"{change}, which is neither good nor bad."
    if row["verdict"] is None:
        kind = "better" if result.descriptions[metric].gain(before, after) > 0 else "worse"
        evidence = f"{change}. There is no test of whether that is chance."
        return f"has a {kind} {metric} than {baseline}, untested.", evidence
    if row["verdict"] == "unclear":
        evidence = f"{change}, which chance could explain (p {p_text(row['p'])})."
        return f"is not clearly better or worse than {baseline}.", evidence
    return f"is {row['verdict']} than {baseline}.", f"{change} (p {p_text(row['p'])})."
