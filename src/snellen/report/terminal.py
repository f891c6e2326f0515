"""A result as text for a terminal."""

import textwrap
import unicodedata
from collections.abc import Callable, Mapping, Sequence
from typing import Any

from snellen.core.errors import clipped, counted, printable
from snellen.core.result import Result
from snellen.core.summary import Sheet, Values

MOST_CLASS_ROWS = 100
MOST_CLASS_SPREADS = 20
EXTREMES = 15  # the best and worst classes shown when there are more
UNDEFINED = "n/a"
WIDTH = 80


def result_text(result: Result, *, styled: bool = False) -> str:
    """The classes come first, so that a long table does not push the headline off the screen."""
    bold = _style("1", styled)
    dim = _style("2", styled)
    sections = [[bold(f"{result.task}, protocol {result.protocol.name}: ") + counts_text(result)]]
    if len(result.per_class) > 1:
        header, *rows = _class_lines(result)
        sections.append([bold(header), *rows])
    spread_rows = class_spread_rows(result)
    if spread_rows:
        header, *rows = rows_text(spread_rows)
        sections.append([bold(header), *rows])
    for sheet in result.sheets.values():
        if sheet.printed and sheet.rows:
            sections.append([bold(sheet.title), *rows_text(_printed_rows(sheet, result))])
    described = [result.descriptions[name] for name in result.metrics]
    cells = [[m.name, number_text(result[m.name]), m.title, printable(m.scope)] for m in described]
    alignments = "<><<"
    if shows_spread(result):
        alignments = "<><<<<"
        for row in cells:
            std, median = spread_cells(result, row[0])
            row[2:2] = [f"SD {std}", f"median {median}"] if std else ["", ""]
    if result.intervals:
        alignments += "<"
        for row in cells:
            row.insert(2, interval_text(result.intervals[row[0]]))
    headline, *others = table(cells, alignments)
    sections.append([bold(headline), *others])
    for line in undefined_lines(result):
        sections[-1] += map(dim, textwrap.wrap(printable(line), WIDTH))
    if result.inferred:
        sections.append([printable(line) for line in result.inferred])
    sections += [
        textwrap.wrap(printable(reading), WIDTH)
        for reading in (*result.readings, result.interval_method)
        if reading
    ]
    sections.append([result.signature])
    return "\n\n".join("\n".join(lines) for lines in sections)


def shows_spread(result: Result) -> bool:
    """Whether a metric is the mean of several samples' scores."""
    return any(spread.samples > 1 for spread in result.spread.values())


def spread_cells(result: Result, metric: str) -> list[str]:
    """The standard deviation and the median; both empty if the metric is not such a mean."""
    if metric not in result.spread:
        return ["", ""]
    spread = result.spread[metric]
    return [number_text(spread.std), number_text(spread.median)]


def class_spread_rows(result: Result) -> list[dict[str, Any]]:
    """Two rows for each class, if there are a few classes whose values are means over samples."""
    if not 1 < len(result.per_class) <= MOST_CLASS_SPREADS:
        return []
    every_spread = [each for row in result.class_spread.values() for each in row.values()]
    if not any(spread.samples > 1 for spread in every_spread):
        return []
    task = result.recipe.task_type
    rows = []
    for title, spreads in result.class_spread.items():
        names = [name for name in spreads if result.descriptions[name].in_class_table]
        names = names or list(spreads)[:4]
        deviations = {name: spreads[name].std for name in names}
        medians = {name: spreads[name].median for name in names}
        for statistic, values in (("SD", deviations), ("median", medians)):
            rows.append({task.class_noun: title, f"over {task.sample_noun}s": statistic, **values})
    return rows


def undefined_lines(result: Result) -> list[str]:
    """A sentence for each reason why some metrics are undefined."""
    names_by_reason: dict[str, list[str]] = {}
    for name, reason in result.why_undefined.items():
        names_by_reason.setdefault(reason or "the input does not define it", []).append(name)
    return [
        f"{', '.join(names)} {'is' if len(names) == 1 else 'are'} undefined: {reason}."
        for reason, names in names_by_reason.items()
    ]


def counts_text(result: Result) -> str:
    """What was scored. Statistics may not say how many samples they are of."""
    (sample_noun, samples), *others = result.counts.items()
    counts = [(sample_noun, samples), *others] if samples else others
    return ", ".join(counted(count, noun) for noun, count in counts)


def number_text(value: float | str | None, beside: float = 0) -> str:
    """A count, a number to four places, or the mark for undefined.

    A tiny number keeps three digits, unless it stands ``beside`` a larger one.
    """
    if value is None:
        return UNDEFINED
    if isinstance(value, str):
        return clipped(value, 60)
    if isinstance(value, int):
        return f"{value:,}"
    is_tiny = 0 < abs(value) < 1e-3 and beside < 1e-3
    return f"{value:.2e}" if is_tiny or abs(value) >= 1e9 else f"{value:.4f}"


def interval_text(interval: Sequence[float] | None) -> str:
    """Both ends, or the mark for undefined."""
    if interval is None:
        return UNDEFINED
    return f"[{', '.join(number_text(end, max(map(abs, interval))) for end in interval)}]"


def rows_text(rows: Sequence[Mapping[str, Any]]) -> list[str]:
    """Rows of text and numbers, under their keys."""
    cells = [list(map(number_text, row.values())) for row in rows]
    return table([list(map(printable, rows[0])), *cells], alignments_of(rows[0]))


def alignments_of(row: Mapping[str, Any]) -> str:
    """Text to the left, and numbers to the right."""
    return "".join("<" if isinstance(cell, str) else ">" for cell in row.values())


def table(rows: Sequence[Sequence[str]], alignments: str) -> list[str]:
    """Lines of cells in columns, each aligned by its ``<`` or ``>``."""
    widths = [max(map(_width, column)) for column in zip(*rows, strict=True)]
    lines = []
    for row in rows:
        cells = []
        for cell, width, alignment in zip(row, widths, alignments, strict=True):
            padding = " " * (width - _width(cell))
            cells.append(cell + padding if alignment == "<" else padding + cell)
        lines.append("  ".join(cells).rstrip())
    return lines


def _printed_rows(sheet: Sheet, result: Result) -> list[dict[str, Any]]:
    """The rows that are printed, with only the first few metrics."""
    spare = [key for key in sheet.rows[0] if key in result.metrics][5:]
    return [
        {key: cell for key, cell in row.items() if key not in spare}
        for row in sheet.rows[: sheet.printed]
    ]


def _class_lines(result: Result) -> list[str]:
    first_row = next(iter(result.per_class.values()))
    known = [name for name in result.metrics if name in first_row]
    metrics = [name for name in known if result.descriptions[name].in_class_table] or known[:4]
    columns = [name for name in first_row if name not in result.metrics] + metrics
    rows = [(name, row) for name, row in result.per_class.items() if is_used(row)]
    remarks = []
    unused = len(result.per_class) - len(rows)
    if unused:
        remarks.append(f"Not shown: {counted(unused, 'class')} in neither truth nor predictions.")
    if metrics and len(rows) > MOST_CLASS_ROWS:
        ranked = _ranked(rows, metrics[0])
        rows = ranked[:EXTREMES] + ranked[EXTREMES:][-EXTREMES:]
        remarks = [
            f"These are the highest and lowest by {metrics[0]}, of {len(ranked):,} classes that"
            " have one. --json (per_class in Python) has all."
        ]
    cells = [[clipped(name), *(number_text(row[key]) for key in columns)] for name, row in rows]
    return (
        table([[result.recipe.task_type.class_noun, *columns], *cells], "<" + ">" * len(columns))
        + remarks
    )


def is_used(row: Values) -> bool:
    """Whether a class has a count above 0, or a defined metric."""
    return any(value or isinstance(value, float) for value in row.values())


def _ranked(rows: list[tuple[str, Values]], metric: str) -> list[tuple[str, Values]]:
    scored = [row for row in rows if row[1][metric] is not None]
    return sorted(scored, key=lambda row: -(row[1][metric] or 0))


def _width(text: str) -> int:
    """Columns on a terminal, where East Asian characters take two."""
    if text.isascii():
        return len(text)
    visible = (c for c in unicodedata.normalize("NFC", text) if not unicodedata.combining(c))
    return sum(2 if unicodedata.east_asian_width(c) in "WF" else 1 for c in visible)


def _style(code: str, styled: bool) -> Callable[[str], str]:
    return lambda text: f"\x1b[{code}m{text}\x1b[0m" if styled else text
