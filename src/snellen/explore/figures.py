"""Numbers as the page shows them."""

import math
from collections.abc import Mapping

from snellen.core.arrays import Array
from snellen.core.summary import Metric, rows_of
from snellen.report.terminal import UNDEFINED, number_text


def texts_of(columns: Mapping[str, Array]) -> list[dict[str, str]]:
    """Columns as rows of text."""
    return [{name: number_text(cell) for name, cell in row.items()} for row in rows_of(columns)]


def change_of(metric: Metric, before: float | None, after: float | None) -> dict[str, str]:
    """A difference with its sign, and whether that is better or worse."""
    if before is None or after is None or math.isnan(before) or math.isnan(after):
        return {"text": UNDEFINED, "verdict": "undefined"}
    if before == after:
        return {"text": "same", "verdict": "same"}
    sign = "+" if after > before else ""
    gain = 0 if metric.better == "neither" else metric.gain(before, after)
    verdict = "better" if gain > 0 else "worse" if gain < 0 else "same"
    return {"text": sign + number_text(after - before), "verdict": verdict}
