"""A comparison as text."""

import textwrap
from collections.abc import Mapping
from typing import TYPE_CHECKING, Any

from snellen.core.errors import printable
from snellen.report.exporting import typeset
from snellen.report.terminal import UNDEFINED, WIDTH, interval_text, number_text, rows_text, table

if TYPE_CHECKING:
    from snellen.analysis.comparing import Comparison

HEADER = ["metric", "baseline", "run", "difference", "95% interval", "p", ""]


def difference_text(row: Mapping[str, Any]) -> str:
    """With its sign, and to the places of the values."""
    value, beside = row["difference"], abs(row["value"] or 0) / 100
    return "+" * bool(value is not None and value > 0) + number_text(value, beside)


def p_text(p: float | None) -> str:
    """To three places."""
    return UNDEFINED if p is None else "<0.001" if p < 0.001 else f"{p:.3f}"


def comparison_text(comparison: "Comparison", style: str) -> str:
    """As ``text``, ``markdown`` or ``latex``. The last two are the table of differences alone."""
    cells = [
        (
            row["run"],
            [
                row["metric"],
                *(number_text(row[key]) for key in ("baseline", "value")),
                difference_text(row),
                interval_text(row["interval"]),
                p_text(row["p"]),
                row["verdict"] or "",
            ],
        )
        for row in comparison.differences
    ]
    if style != "text":
        rows = [["model", *HEADER], *([printable(name), *row] for name, row in cells)]
        remarks = [
            printable(f"The baseline is {comparison.baseline}. {comparison.method}"),
            comparison.signature,
        ]
        return typeset(rows, "<<>>>>><", remarks, style)
    sections = []
    for name in dict.fromkeys(name for name, _ in cells):
        sections.append(
            [
                printable(f"{name} against {comparison.baseline}"),
                *table([HEADER, *(row for own, row in cells if own == name)], "<>>>>><"),
            ]
        )
        for title, listing in (
            (
                "classes that got worse (p allows for all that were tested)",
                comparison.worse_classes,
            ),
            ("samples that changed most", comparison.changed_samples),
        ):
            if own_rows := [
                {
                    key: p_text(cell) if key == "p" else cell
                    for key, cell in row.items()
                    if key != "run"
                }
                for row in listing
                if row["run"] == name
            ]:
                sections.append([title, *rows_text(own_rows)])
    sections += [
        textwrap.wrap(printable(line), WIDTH) for line in (*comparison.readings, comparison.method)
    ]
    return "\n\n".join(map("\n".join, [*sections, [comparison.signature]]))
