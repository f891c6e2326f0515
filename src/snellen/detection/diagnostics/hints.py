"""What a detection result's numbers suggest."""

from collections.abc import Iterator

import numpy as np

from snellen.core.arrays import Rows
from snellen.core.errors import counted
from snellen.core.summary import Values
from snellen.core.tally import Table, Tally
from snellen.detection.protocols import DetectionProtocol

FEWEST_OBJECTS = 30


def hints_from(tally: Tally, protocol: DetectionProtocol, metrics: Values) -> Iterator[str]:
    """Nothing is said of a handful of objects."""
    if len(tally.tables["objects"]["sample"]) < FEWEST_OBJECTS:
        return
    ap, loose, tight = metrics.get("AP"), metrics.get("AP50"), metrics.get("AP75")
    ar = metrics.get(f"AR{protocol.caps[-1]}", metrics.get("AR"))
    is_loose = loose is not None and tight is not None and loose > 0.2 and tight < 0.55 * loose
    if is_loose:
        yield "AP50 is far above AP75: objects are found, but not located well."
    if ap is not None and ar is not None:
        if ar >= 0.4 and ar - ap >= 0.2:
            yield "AR is far above AP: objects are found, but false predictions outrank them."
        elif ar < 0.35 and ap > 0.6 * ar and not is_loose:
            yield "AR is low, and AP is near it: many objects get no good prediction at any score."
    cut = _count_cut_off(tally, protocol)
    if cut:
        yield (
            f"The maximum of {protocol.caps[-1]:,} detections may be limiting recall: it dropped"
            f" predictions in images where {counted(cut, 'object')} went unmatched. Raise it with"
            " --max-detections (max_detections= in Python)."
        )


def _count_cut_off(tally: Tally, protocol: DetectionProtocol) -> int:
    """The missed objects in cells that overflow the cap, if they are at least 2% of all."""
    objects, predictions = tally.tables["objects"], tally.tables["predictions"]
    cap = protocol.caps[-1]
    crowded_images = np.flatnonzero(tally.tables["images"]["predictions"] > cap)
    if not len(crowded_images):
        return 0
    missed = np.flatnonzero(objects["counted"][:, 0] & ~objects["found"][:, 0] & np.uint64(1))
    if protocol.cap_within == "image" or protocol.class_agnostic:
        is_cut = np.isin(objects["sample"][missed], crowded_images)
    else:
        first_dropped = np.flatnonzero(predictions["rank"] == cap)
        full_cells = _cells(predictions, first_dropped, len(tally.classes))
        is_cut = np.isin(_cells(objects, missed, len(tally.classes)), full_cells)
    count = int(is_cut.sum())
    return count if count >= 0.02 * len(objects["sample"]) else 0


def _cells(table: Table, rows: Rows, class_count: int) -> Rows:
    """One number for each row's image and class."""
    cells: Rows = table["sample"][rows].astype(np.int64) * class_count + table["class"][rows]
    return cells
