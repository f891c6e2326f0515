"""The table of matches as named columns, for a data frame or a CSV file."""

from collections.abc import Iterator, Sequence

import numpy as np

from snellen.core.arrays import Array, Flags, Rows
from snellen.core.errors import InputError
from snellen.core.explain.matches import NONE, OUTCOMES, MatchTable, names_at
from snellen.core.result import Result

BLOCK = 100_000  # rows that are turned into text at a time


def match_blocks(result: Result) -> Iterator[dict[str, Array]]:
    """One or more blocks of rows: by sample, and within it by falling score, with misses last."""
    table = result.explainer.matches()
    if table is None:
        raise InputError(
            f"This {result.task} run has no matches to export.",
            'Export its samples, with --sample-csv (to_csv(path, "samples") in Python).',
        )
    ranks = result.tally.ranks()[table.sample]
    order = np.lexsort((-table.score, table.is_truth, ranks))
    ids = [str(key) for key in result.tally.ids]
    for start in range(0, max(len(order), 1), BLOCK):
        yield match_columns(table, ids, order[start : start + BLOCK])


def match_columns(table: MatchTable, ids: Sequence[str], rows: Rows) -> dict[str, Array]:
    """Of some rows. What is undefined is NaN in a column of floats, and otherwise None."""
    is_truth = table.is_truth[rows]
    own_rows, partner_rows = table.own_row[rows], table.partner_row[rows]
    columns = {
        "id": names_at(ids, table.sample[rows]),
        "class": names_at(table.classes, table.label[rows]),
        "outcome": names_at(OUTCOMES, table.outcome[rows]),
        "error": names_at(table.errors, table.error[rows]),
        "score": table.score[rows],
        "IoU": table.iou[rows],
    }
    for name, credits in table.predictions.credits.items():
        columns[name] = np.zeros(len(rows))
        columns[name][~is_truth] = credits[own_rows[~is_truth]]
    own = {"area": table.area[rows]} | _shape_columns(table, own_rows, is_truth)
    partner = {
        "class": names_at(table.classes, table.partner_label[rows]),
        "score": table.partner_score[rows],
        "area": table.partner_area[rows],
    } | _shape_columns(table, partner_rows, ~is_truth)
    if table.truth.area is None:
        del own["area"], partner["area"]
    if table.predictions.score is None or table.truth.score is not None:
        del partner["score"]
    return columns | own | {f"partner_{name}": column for name, column in partner.items()}


def _shape_columns(table: MatchTable, side_rows: Rows, is_truth: Flags) -> dict[str, Array]:
    """Each row's columns, from the side that it is on."""
    columns: dict[str, Array] = {}
    for side, is_on_side in ((table.truth, is_truth), (table.predictions, ~is_truth)):
        if side.export_columns is None:
            continue
        places = np.flatnonzero(is_on_side & (side_rows != NONE))
        for name, values in side.export_columns(side_rows[places]).items():
            if name not in columns:
                is_float = values.dtype.kind == "f"
                columns[name] = np.full(len(side_rows), np.nan if is_float else None)
            columns[name][places] = values
    return columns
