"""The page's tables of a run: its classes, and the task's further ones."""

from typing import Any, NamedTuple

from snellen.core.result import Result
from snellen.core.summary import Sheet
from snellen.report.exporting import rows_called
from snellen.report.terminal import class_spread_rows, is_used

MOST_ROWS = 40  # of a further table


class ShownTable(NamedTuple):
    """The first rows of a table, and how many it has."""

    title: str
    rows: list[dict[str, Any]]
    total: int


def class_rows(result: Result) -> list[dict[str, Any]]:
    """The classes that occur. A single class would only repeat the metrics."""
    if len(result.per_class) < 2:
        return []
    rows = zip(rows_called(result, "classes"), result.per_class.values(), strict=True)
    return [row for row, values in rows if is_used(values)]


def further_tables(result: Result) -> list[ShownTable]:
    """Those that the terminal prints, with up to twice as many rows."""
    sheets = result.sheets | result.explainer.sheets()
    spread_rows = class_spread_rows(result)
    title = f"spread of each {result.recipe.task_type.class_noun}"
    sheets["class_spread"] = Sheet(title, spread_rows, len(spread_rows))
    tables = []
    for sheet in sheets.values():
        if sheet.printed and sheet.rows:
            count = max(sheet.printed, min(2 * sheet.printed, MOST_ROWS))
            tables.append(ShownTable(sheet.title, list(sheet.rows[:count]), len(sheet.rows)))
    return tables
