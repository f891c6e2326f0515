"""The overlaps of one image's segments, from which any threshold can be scored."""

import numpy as np

from snellen.core.arrays import Array, Floats, Rows
from snellen.core.tallies.declarations import Column, DeclaredTable
from snellen.core.tally import SOURCES, Table
from snellen.formats.images.maps import require_alike
from snellen.geometry.labels import Pairs, banded, count_pairs, count_placed_pairs, totals
from snellen.panoptic.segments import Painted

VALUES = f"{SOURCES} of values"  # the segment that each value of a map stands for, for drawings
LABEL, FLAG, PIXELS = Column(np.integer), Column(np.bool_), Column(np.int64, limits=(0, np.inf))
POSITION = Column(np.integer, limits=(0, np.inf))  # among the segments of the row's image
TABLES = {
    # The true segments.
    "objects": DeclaredTable({"label": LABEL, "area": PIXELS, "crowd": FLAG}),
    # The predicted segments, with their pixels that lie on void, on void or their class's crowd
    # (excused), and on their class in the truth (right).
    "guesses": DeclaredTable(
        {"label": LABEL, "area": PIXELS, "void": PIXELS, "excused": PIXELS, "right": PIXELS}
    ),
    # The segments that meet.
    "pairs": DeclaredTable({"object": POSITION, "guess": POSITION, "iou": Column(np.float64)}),
    "images": DeclaredTable({"is_plain": FLAG, "is_coloured": FLAG}, row_per_sample=True),
}


def measured(
    truth: Painted, predicted: Painted, ratio: float | None
) -> tuple[dict[str, Table], Array, str]:
    """The tables, each true segment's summed position weights, and any note.

    With a ``ratio``, IoU is the smaller of mask and boundary IoU.
    """
    require_alike(truth.picture, predicted.picture, (2,))
    maps = truth.picture.values, predicted.picture.values
    counted, places = count_placed_pairs(*maps)
    sides, numbers, bands, found = [], [], [], []
    for side, column in zip((truth, predicted), counted[:2], strict=True):
        values = np.array(sorted(set(column.tolist())))
        found.append(values)
        owners = values.searchsorted(column)
        sides.append(segments := side.segments(values, totals(owners, counted.pixels, len(values))))
        numbers.append(segments.of_value[owners])
        if ratio is not None:
            bands.append(banded(side.picture.values, values, segments.of_value, ratio))
    true, own = sides
    sizes = len(true.labels) + 2, len(own.labels) + 1
    pairs = Pairs(numbers[0], numbers[1], counted.pixels).summed(sizes[1])
    iou, areas, own_areas, void = _overlaps(pairs, sizes)
    if bands:
        iou = np.minimum(iou, _of_bands(count_pairs(*bands), pairs, sizes))

    labels, own_labels = np.array([0, *true.labels, 0]), np.array([0, *own.labels])
    crowd = np.array([False, *true.crowds, False])
    real = (pairs.truth > 0) & (pairs.truth < sizes[0] - 1) & (pairs.predicted > 0)
    right = pairs.pixels * (real & (labels[pairs.truth] == own_labels[pairs.predicted]))
    excuses = np.zeros(sizes[0], bool)  # as in panopticapi, only each class's last crowd
    excuses[list({labels[at]: at for at in np.flatnonzero(crowd)}.values())] = True
    kept = real & ~crowd[pairs.truth]
    tables: dict[str, Table] = {
        "objects": {"label": labels[1:-1], "area": areas[1:-1], "crowd": crowd[1:-1]},
        "guesses": {
            "label": own_labels[1:],
            "area": own_areas[1:],
            "void": void[1:],
            "excused": (void + totals(pairs.predicted, right * excuses[pairs.truth], sizes[1]))[1:],
            "right": totals(pairs.predicted, right, sizes[1])[1:],
        },
        VALUES: {
            "value": np.concatenate(found),
            "segment": np.concatenate([true.of_value, own.of_value]),
            "is_truth": np.arange(sum(map(len, found))) < len(found[0]),
        },
        "pairs": {
            "object": pairs.truth[kept] - 1,
            "guess": pairs.predicted[kept] - 1,
            "iou": iou[kept],
        },
    }
    return tables, totals(numbers[0], places, sizes[0])[1:-1].astype(np.uint32), true.note


def _overlaps(pairs: Pairs, sizes: tuple[int, int]) -> tuple[Floats, Rows, Rows, Rows]:
    """Each pair's IoU; each side's areas; and each predicted segment's pixels on void."""
    true, own, pixels = pairs
    areas, own_areas = totals(true, pixels, sizes[0]), totals(own, pixels, sizes[1])
    void = totals(own, pixels * (true == 0), sizes[1])
    union = areas[true] + own_areas[own] - pixels - void[own]
    return pixels / np.maximum(union, 1), areas, own_areas, void


def _of_bands(bands: Pairs, pairs: Pairs, sizes: tuple[int, int]) -> Floats:
    """The Boundary IoU of ``pairs``. The interiors, at -1, take one more place at the end."""
    iou = _overlaps(bands, (sizes[0] + 1, sizes[1] + 1))[0]
    keys, wanted = (side.truth * (sizes[1] + 1) + side.predicted for side in (bands, pairs))
    at = np.minimum(keys.searchsorted(wanted), len(keys) - 1)
    return np.where(keys[at] == wanted, iou[at], 0)
