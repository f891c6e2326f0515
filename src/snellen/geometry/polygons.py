"""Polygons, and among them rotated boxes, which are N x 4 x 2 corners."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from snellen.core.arrays import Array, Flags, Floats, Rows, as_array, offsets_of
from snellen.core.errors import InputError
from snellen.geometry.boxes import as_matrix, crowd_flags
from snellen.geometry.pairs import Candidates
from snellen.geometry.polygons_kernel import crossings, extents, shared_areas

MOST_CROSSINGS = 5000  # of one outline with itself


class Polygons(NamedTuple):
    """Each polygon is the points from its offset up to the next one's."""

    points: Floats
    offsets: Rows

    @classmethod
    def of_corners(cls, corners: Floats) -> "Polygons":
        """From N x 4 x 2."""
        return cls(corners.reshape(-1, 2), np.arange(0, 4 * len(corners) + 1, 4, dtype=np.int64))

    def outline(self, row: int) -> Floats:
        """One polygon's points."""
        return self.points[self.offsets[row] : self.offsets[row + 1]]

    def even_odd(self, place: Callable[[int], str] = str) -> tuple["Polygons", list[int]]:
        """With the same areas by the even-odd rule but no crossings, and the rows that had some."""
        counts = crossings(*self)
        if counts.max(initial=0) > MOST_CROSSINGS:
            cause = f"the outline crosses itself more than the limit of {MOST_CROSSINGS:,} times."
            raise InputError(f"{place(int(counts.argmax()))}: {cause}", "Are its points in order?")
        mended = {row: _uncrossed(self.outline(row)) for row in np.flatnonzero(counts).tolist()}
        paths = {row: path for row, path in mended.items() if path is not None}
        if not paths:
            return self, []
        outlines = [paths.get(row, self.outline(row)) for row in range(len(self.offsets) - 1)]
        return Polygons(np.concatenate(outlines), offsets_of(list(map(len, outlines)))), list(paths)


def _uncrossed(outline: Floats) -> Floats | None:
    """One path round all the pieces. It goes to each and back, and those two sides cancel."""
    import shapely

    shape = shapely.Polygon(outline)
    if shape.is_valid or not shape.convex_hull.area:
        return None
    fan = np.stack(np.broadcast_arrays(outline[:1], outline[1:-1], outline[2:]), axis=1)
    parts = shapely.polygons(fan)  # a point is inside if an odd number of these triangles hold it
    parts = parts[shapely.area(parts) > 0]
    while len(parts) > 1:
        half = len(parts) // 2
        merged = shapely.symmetric_difference(parts[:half], parts[half : 2 * half])
        parts = np.append(merged, parts[2 * half :])
    pieces = shapely.get_parts(parts)
    rings = shapely.get_rings(shapely.orient_polygons(pieces))
    return np.concatenate(
        [outline[:1], *(part for ring in rings for part in (ring.coords, outline[:1]))]
    )


def rotated_iou(
    truth: ArrayLike, predictions: ArrayLike, *, crowd: ArrayLike | None = None
) -> Floats:
    """Exact intersection over union of every true rotated box with every predicted one.

    Parameters
    ----------
    truth, predictions : array or tensor, N x 4 x 2 or N x 8
        The corners of each box or other quadrilateral, in either winding.
    crowd : N booleans, optional
        Against these true boxes the divisor is the prediction's own area.

    Returns
    -------
    array of float64, N x M
        NaN where the divisor is 0.

    Examples
    --------
    >>> rotated_iou([[0, 0, 2, 0, 2, 2, 0, 2]], [[1, 0, 2, 1, 1, 2, 0, 1]]).tolist()
    [[0.5]]
    """
    true, predicted = _checked(truth, "truth"), _checked(predictions, "predictions")
    true_areas, _ = extents(*Polygons.of_corners(true))
    predicted_areas, _ = extents(*Polygons.of_corners(predicted))
    areas = predicted_areas, true_areas
    crowds = crowd_flags(crowd, len(true))
    rows, true_rows = Candidates.every(len(predicted), len(true)).rows()
    overlaps = polygon_iou(predicted, rows, true, true_rows, areas, crowds)
    return as_matrix(overlaps, true_areas, predicted_areas, crowds)


def polygon_iou(
    polygons: Floats,
    rows: Rows,
    truth: Floats,
    true_rows: Rows,
    areas: tuple[Floats, Floats],
    crowd: Flags,
) -> Floats:
    """The IoU of pairs of quadrilaterals. ``areas`` are those of the polygons and of the truth."""
    predicted, true = areas[0][rows], areas[1][true_rows]
    shared = shared_areas(
        *Polygons.of_corners(polygons), rows, *Polygons.of_corners(truth), true_rows
    )
    shared = np.minimum(shared, np.minimum(predicted, true))
    divisor = predicted + np.where(crowd[true_rows], 0, true - shared)
    overlaps = np.zeros(len(rows))
    np.divide(shared, divisor, out=overlaps, where=divisor > 0)
    return overlaps


def corners_of(boxes: Floats) -> Floats:
    """The corners of upright ``x, y, width, height`` boxes."""
    steps: Floats = np.array([[0, 0], [1, 0], [1, 1], [0, 1]], np.float64)
    return boxes[:, None, :2] + boxes[:, None, 2:] * steps


def untangle(corners: Floats) -> None:
    """Put in order, in place, the corners of any quadrilateral whose sides cross."""
    x, y = np.ascontiguousarray(corners.transpose(2, 1, 0))
    dx, dy = np.roll(x, -1, axis=0) - x, np.roll(y, -1, axis=0) - y
    turns = np.sign(np.roll(dx, 1, axis=0) * dy - np.roll(dy, 1, axis=0) * dx)
    for first in (0, 1):  # a side that is crossed has opposite turns at its ends
        crossed = (turns[first] * turns[first + 1] < 0) & (turns[first + 2] * turns[first - 1] < 0)
        rows = np.flatnonzero(crossed)[:, None]
        corners[rows, [first + 1, first + 2]] = corners[rows, [first + 2, first + 1]]


def _checked(given: ArrayLike, what: str) -> Floats:
    values: Array = as_array(given, what)
    if values.size and values.shape[1:] not in ((8,), (4, 2)):
        raise InputError(f"{what} has shape {values.shape}, but corners are N x 4 x 2 or N x 8.")
    corners = values.astype(np.float64, order="C").reshape(-1, 4, 2)
    if not np.isfinite(corners).all():
        raise InputError(f"{what} has a corner that is not finite.")
    untangle(corners)
    return corners
