"""Predicted boxes as one array, in the layout that COCO's own library accepts."""

import numpy as np

from snellen.core.arrays import Array
from snellen.core.errors import InputError
from snellen.formats.objects.annotations import Keys, RawAnnotations, ShapeKind

LAYOUT = "Its columns are image id, the box's four numbers, score and category id."


def read_results_array(table: Array, shape: ShapeKind) -> RawAnnotations:
    """Read N x 7 rows."""
    if shape not in ("box", "rotated"):
        raise InputError(f"An array of predictions holds boxes, so it has no {shape} to score.")
    if not table.size:
        table = np.empty((0, 7))
    if table.ndim != 2 or table.shape[1] != 7:
        raise InputError(f"The array of predictions has shape {table.shape}, not N x 7.", LAYOUT)
    ids = table[:, [0, 6]]
    exact = 2 ** (np.finfo(ids.dtype).nmant + 1) if ids.dtype.kind == "f" else 2**62
    wrong = ~(abs(ids) < exact) | (ids != ids.round())
    if wrong.any():
        place = f"the predictions, row {np.argmax(wrong.any(axis=1))}"
        cause = f"{place}: {ids[wrong][0]} is not an id that {ids.dtype} holds exactly."
        raise InputError(cause, LAYOUT)
    return RawAnnotations(
        "the predictions",
        "prediction",
        Keys.of(ids[:, 0].astype(np.int64)),
        Keys.of(ids[:, 1].astype(np.int64)),
        class_kind="label",
        boxes=table[:, 1:5].astype(np.float64, order="C"),
        scores=table[:, 5].astype(np.float64),
    )
