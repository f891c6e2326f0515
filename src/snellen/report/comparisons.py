"""A comparison as text."""

import textwrap
from collections.abc import Mapping, Sequence
from typing import TYPE_CHECKING, Any

from snellen.core.errors import printable
from snellen.report.exporting import typeset
from snellen.report.terminal import UNDEFINED, WIDTH, interval_text, number_text, rows_text, table

if TYPE_CHECKING:
    from snellen.analysis.comparing import Comparison, Difference

HEADER = ["metric", "baseline", "run", "difference", "95% interval", "p", ""]
WORSE_TITLE = "classes that got worse (p allows for all that were tested)"
CHANGED_TITLE = "large changes in classes (an unproven one may be chance)"


def difference_text(row: "Difference") -> str:
    """With its sign, and to the places of the values."""
    difference = row["difference"]
    text = number_text(difference, beside=abs(row["value"] or 0) / 100)
    return f"+{text}" if difference is not None and difference > 0 else text


def p_text(p: float | None) -> str:
    """To three places."""
    if p is None:
        return UNDEFINED
    return "<0.001" if p < 0.001 else f"{p:.3f}"


def comparison_text(comparison: "Comparison", style: str) -> str:
    """As ``text``, ``markdown`` or ``latex``. The last two are the table of differences alone."""
    if style != "text":
        rows = [[printable(row["run"]), *_cells_of(row)] for row in comparison.differences]
        remarks = [
            printable(f"The baseline is {comparison.baseline}. {comparison.method}"),
            comparison.signature,
        ]
        return typeset([["model", *HEADER], *rows], "<<>>>>><", remarks, style)
    sections = []
    for run in dict.fromkeys(row["run"] for row in comparison.differences):
        rows = [_cells_of(row) for row in comparison.differences if row["run"] == run]
        heading = printable(f"{run} against {comparison.baseline}")
        sections += [
            [heading, *table([HEADER, *rows], "<>>>>><")],
            _listing_lines(WORSE_TITLE, comparison.worse_classes, run),
            _listing_lines(CHANGED_TITLE, comparison.changed_classes, run),
            _listing_lines("samples that changed most", comparison.changed_samples, run),
        ]
    for line in (*comparison.readings, comparison.method):
        sections.append(textwrap.wrap(printable(line), WIDTH))
    sections.append([comparison.signature])
    return "\n\n".join("\n".join(lines) for lines in sections if lines)


def _cells_of(row: "Difference") -> list[str]:
    return [
        row["metric"],
        number_text(row["baseline"]),
        number_text(row["value"]),
        difference_text(row),
        interval_text(row["interval"]),
        p_text(row["p"]),
        row["verdict"] or "",
    ]


def _listing_lines(title: str, listing: Sequence[Mapping[str, Any]], run: str) -> list[str]:
    """One run's rows under a title, if it has any."""
    rows = [dict(row) for row in listing if row["run"] == run]
    for row in rows:
        del row["run"]
        if "p" in row:
            row["p"] = p_text(row["p"])
    return [title, *rows_text(rows)] if rows else []
