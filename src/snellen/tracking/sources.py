"""Where a sequence's boxes can be found again, to draw them or to list them.

A run holds the paths of files, which are read again. Rows that came from memory have no other
place, so the run holds those.
"""

import json
import os
from collections.abc import Callable, Sequence

import numpy as np

from snellen.core.paths.outputs import stamp_of
from snellen.core.tally import SOURCES, Table, Tally
from snellen.formats.tracks.files import SequenceInfo, TrackFile
from snellen.formats.tracks.rows import TrackRequest, TrackRows

SIDES = ("truth", "prediction")


def tables_of(
    items: Sequence[object],
    sides: Sequence[TrackRows],
    info: SequenceInfo | None,
    box_format: str | None,
) -> dict[str, Table]:
    """One sequence's tables of sources."""
    texts = {"box format": box_format or ""}
    numbers = {"width": info.width if info else 0, "height": info.height if info else 0}
    tables = {}
    for side, item, rows in zip(SIDES, items, sides, strict=True):
        file = item if isinstance(item, TrackFile) else TrackFile("")
        texts[side] = os.path.abspath(file.path) if file.path else ""
        texts[f"{side} member"] = file.member
        texts[f"{side} classes"] = "" if file.path else json.dumps(rows.class_codes)
        numbers[f"{side} stamp"] = stamp_of(file.path) if file.path else 0
        tables[_rows_table(side)] = _as_table(TrackRows.nothing("") if file.path else rows)
    tables[SOURCES] = {name: np.array([text], object) for name, text in texts.items()}
    tables[SOURCES] |= {name: np.array([number], np.int64) for name, number in numbers.items()}
    return tables


def read_again(
    tally: Tally, sample: int, request: TrackRequest, path_of: Callable[[int, str], str]
) -> TrackRows:
    """One side of a sequence. ``path_of`` gives its file, or says why that cannot be used."""
    side = SIDES[0] if request.is_truth else SIDES[1]
    row = {name: column[sample] for name, column in tally.tables[SOURCES].items()}
    if row[side]:
        if not request.is_truth:
            request = request._replace(box_format=row["box format"] or None)
        return TrackFile(path_of(sample, side), row[f"{side} member"]).read(request)
    table = tally.tables[_rows_table(side)]
    rows = np.flatnonzero(table["sample"] == sample)
    return TrackRows(
        source=side,
        place=str,
        frames=table["frame"][rows],
        ids=table["id"][rows],
        corners=np.ascontiguousarray(table["corners"][rows].T),
        marks=table["is marked"][rows].astype(np.float64),
        classes=table["label"][rows],
        class_codes=json.loads(row[f"{side} classes"]),
    )


def _rows_table(side: str) -> str:
    return f"{SOURCES}, rows of the {side}"


def _as_table(rows: TrackRows) -> Table:
    return {
        "frame": rows.frames,
        "id": rows.ids,
        "corners": rows.corners.T,
        "is marked": np.ones(len(rows), bool) if rows.marks is None else rows.marks != 0,
        "label": np.full(len(rows), np.nan) if rows.classes is None else rows.classes,
    }
