"""A chosen threshold as text."""

import textwrap
from typing import TYPE_CHECKING

from snellen.core.errors import clipped
from snellen.report.terminal import UNDEFINED, WIDTH, rows_text

if TYPE_CHECKING:
    from snellen.analysis.thresholds import Choice


def choice_text(choice: "Choice") -> str:
    """The threshold is given in full, since rounding it could drop the prediction that set it."""

    def exact(value: float | None) -> str:
        return UNDEFINED if value is None else repr(value)

    prices = ", ".join(f"{key} {price:g}" for key, price in choice.costs.items())
    heading = (
        "a threshold for each class" if choice.per_class else f"threshold {exact(choice.threshold)}"
    )
    at_iou = "" if choice.iou is None else f" at IoU {choice.iou:g}"
    sections = [[f"{heading}, for {choice.goal}{at_iou} (costs: {prices})"]]
    if choice.per_class:
        rows = [
            {"class": clipped(name), **row, "threshold": exact(row["threshold"])}
            for name, row in choice.per_class.items()
        ]
        sections.append(rows_text(rows))
    totals = [{"": "chosen on", **choice.chosen_on}, {"": "applied to", **choice.metrics}]
    sections.append(rows_text(totals if choice.is_applied else [choice.metrics]))
    sections += [textwrap.wrap(reading, WIDTH) for reading in choice.readings]
    return "\n\n".join(map("\n".join, [*sections, [choice.signature]]))
