"""Tables as CSV, data frames, Markdown and LaTeX. In each, a user's text stays text."""

import csv
import io
import re
from collections.abc import Iterable, Iterator, Mapping, Sequence
from itertools import chain, islice
from typing import TYPE_CHECKING, Any, TextIO

import numpy as np

from snellen.analysis.samples import sample_rows
from snellen.core import options
from snellen.core.arrays import Array, joined
from snellen.core.errors import InputError, printable
from snellen.core.extras import require
from snellen.core.paths.output_kinds import table_like
from snellen.core.paths.outputs import drafted, require_other
from snellen.core.result import Result
from snellen.core.tallies.damage import damage_reported
from snellen.formats.source import FilePath
from snellen.report.match_export import match_blocks
from snellen.report.terminal import (
    alignments_of,
    interval_text,
    number_text,
    shows_spread,
    spread_cells,
    undefined_lines,
)

if TYPE_CHECKING:
    from pandas import DataFrame

PIECE_LINES = 10_000
LATEX_WORDS = {
    "\\": "textbackslash",
    "~": "textasciitilde",
    "^": "textasciicircum",
    "|": "textbar",
    "<": "textless",
    ">": "textgreater",
}


def rows_called(result: Result, table: str) -> list[dict[str, Any]]:
    """``classes``, ``samples``, or one of the result's tables."""
    if table == "classes" and not result.per_class:
        raise InputError(
            f"{result.task} has no classes.",
            'Export its samples, with --sample-csv (to_csv(path, "samples") or'
            ' to_frame("samples") in Python).',
        )
    if table == "classes":
        return [
            {result.recipe.task_type.class_noun: title} | row
            for title, row in result.per_class.items()
        ]
    with damage_reported(result.loaded_from):
        return sample_rows(result) if table == "samples" else result.tables[table]


def frame_of(result: Result, table: str) -> "DataFrame":
    """Undefined values are missing ones."""
    require("frames", "A data frame", "pandas")
    import pandas

    table = _checked_name(result, table)
    if table != "matches":
        return pandas.DataFrame(rows_called(result, table))
    with damage_reported(result.loaded_from):
        blocks = list(match_blocks(result))
    return pandas.DataFrame({name: joined([each[name] for each in blocks]) for name in blocks[0]})


def write_csv(result: Result, table: str, path: FilePath) -> None:
    """With the mark that tells a spreadsheet that it is UTF-8. Undefined values are empty."""
    table = _checked_name(result, table)
    if table == "matches":
        lines = _block_lines(match_blocks(result))
    else:
        lines = _lines_of(rows_called(result, table))
    with damage_reported(result.loaded_from):
        header = list(islice(lines, 1))
        metrics = [metric.name for metric in result.recipe.task().available_metrics()]
        kind = table_like(list(chain(*header)), metrics)
        require_other(path, *result.input_paths, kind=kind)
        with (
            drafted(path) as draft,
            open(draft, "w", encoding="utf-8-sig", errors="replace", newline="") as file,
        ):
            _write_lines(file, chain(header, lines))


def csv_pieces(blocks: Iterable[Mapping[str, Array]]) -> Iterator[str]:
    """The text of one CSV file, a piece at a time, from blocks of rows given as columns."""
    lines = _block_lines(blocks)
    while piece := list(islice(lines, PIECE_LINES)):
        text = io.StringIO(newline="")
        _write_lines(text, piece)
        yield text.getvalue()


def _write_lines(file: TextIO, lines: Iterable[Sequence[Any]]) -> None:
    csv.writer(file, quoting=csv.QUOTE_NONNUMERIC).writerows(lines)


def _checked_name(result: Result, table: str) -> str:
    known = options.one_of("classes", "samples", "matches", *result.sheets)
    return str(options.checked("The table", table, known))


def _lines_of(rows: list[dict[str, Any]]) -> Iterator[Sequence[Any]]:
    """The titles, and then each row's cells. Without rows there are no titles."""
    for line in (*rows[:1], *(row.values() for row in rows)):
        yield list(map(_escape_formula, line))


def _block_lines(blocks: Iterable[Mapping[str, Array]]) -> Iterator[Sequence[Any]]:
    """The same for rows that may be millions, and so are escaped a column at a time."""
    for number, block in enumerate(blocks):
        if number == 0:
            yield list(map(_escape_formula, block))
        yield from zip(*map(_cells_of, block.values()), strict=True)


def _cells_of(column: Array) -> list[Any]:
    if column.dtype.kind == "f":
        cells: list[Any] = np.where(np.isnan(column), np.array(None), column).tolist()
        return cells
    cells = column.tolist()
    escaped = {cell: _escape_formula(cell) for cell in set(cells)}
    return [escaped[cell] for cell in cells]


def typeset_result(result: Result, style: str) -> str:
    """The metrics with any intervals and spread, then the tables that the terminal would show."""
    header = ["metric", "value"]
    alignments = "<>"
    rows = [[name, number_text(value)] for name, value in result.metrics.items()]
    if result.intervals:
        header.append("95% interval")
        alignments += ">"
        for name, row in zip(result.metrics, rows, strict=True):
            row.append(interval_text(result.intervals.get(name)))
    if shows_spread(result):
        header += ["SD", "median"]
        alignments += ">>"
        for name, row in zip(result.metrics, rows, strict=True):
            row += spread_cells(result, name)
    lines = [*undefined_lines(result), *result.inferred, result.interval_method, result.signature]
    remarks = [printable(line) for line in lines if line]
    tables = [typeset([header, *rows], alignments, remarks, style)]
    for sheet in result.sheets.values():
        shown = sheet.rows[: sheet.printed]
        if shown:
            cells = [
                list(map(number_text, line))
                for line in (shown[0], *(row.values() for row in shown))
            ]
            tables.append(typeset(cells, alignments_of(shown[0]), [sheet.title], style))
    return "\n\n".join(tables)


def typeset(
    rows: Sequence[Sequence[str]], alignments: str, remarks: Sequence[str], style: str
) -> str:
    """A table in ``markdown`` or ``latex``, with some lines below it."""
    if style == "markdown":
        lines = ["| " + " | ".join(map(_escape_markdown, row)) + " |" for row in rows]
        rule = "| " + " | ".join("---" if side == "<" else "---:" for side in alignments) + " |"
        return "\n\n".join(
            ["\n".join([lines[0], rule, *lines[1:]]), *map(_escape_markdown, remarks)]
        )
    header, *body = (" & ".join(map(_escape_latex, row)) + r" \\" for row in rows)
    columns = alignments.replace("<", "l").replace(">", "r")
    below = (rf"\par{{\footnotesize {_escape_latex(remark)}}}" for remark in remarks)
    return "\n".join(
        [
            rf"\begin{{tabular}}{{{columns}}}",
            r"\hline",
            header,
            r"\hline",
            *body,
            r"\hline",
            r"\end{tabular}",
            *below,
        ]
    )


def _escape_formula(cell: object) -> object:
    is_formula = isinstance(cell, str) and (
        cell.lstrip()[:1] in tuple("=+-@") or cell[:1] in ("\t", "\r")
    )
    return f"'{cell}" if is_formula else cell


def _escape_markdown(text: str) -> str:
    return re.sub(r"[\\`*<>|&~$]|(?<![^\W_])_|_(?![^\W_])|(?<=\])[(\[]", r"\\\g<0>", text)


def _escape_latex(text: str) -> str:
    """A bracket that starts a row would be read as an argument of the line break before it."""
    escaped = re.sub(
        r"[\\~^|<>&%$#_{}]",
        lambda c: rf"\{LATEX_WORDS[c[0]]}{{}}" if c[0] in LATEX_WORDS else rf"\{c[0]}",
        text,
    )
    return "{}" + escaped if text.startswith(("[", "*")) else escaped
