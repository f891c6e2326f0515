"""The shapes that people draw, as the boxes, corners or masks that are scored."""

import math
from collections.abc import Sequence
from typing import Literal, NamedTuple

import numpy as np

from snellen.core.arrays import Flags, Floats, Rows
from snellen.core.parallel.threads import Workers
from snellen.geometry.masks import runs_kernel
from snellen.geometry.masks.outlines import Outlines, checked_sizes

Point = tuple[float, float]
Size = tuple[float, float]  # width and height; NaN where unknown
UNKNOWN_SIZE = (math.nan, math.nan)
MOST_CIRCLE_POINTS = 2048


class DrawingError(Exception):
    """A cause and any advice, to which the caller adds the shape's place."""


class DrawnShape(NamedTuple):
    """``points`` are in pixels.

    They are a box's four corners, a polygon's vertices, a circle's centre and a point on its rim,
    or the place of a mask's first pixel.
    """

    kind: Literal["box", "turned box", "polygon", "circle", "mask"]
    points: list[Point]
    pixels: Flags | None = None  # of a mask: a patch of the image


def drawn_box(
    corner: Point, opposite: Point, degrees: float = 0, pivot: Point = (0, 0)
) -> DrawnShape:
    """A box that is turned clockwise about ``pivot``."""
    (left, top), (right, bottom) = corner, opposite
    corners = [(left, top), (right, top), (right, bottom), (left, bottom)]
    if degrees % 360 == 0:
        return DrawnShape("box", corners)
    cosine, sine = math.cos(math.radians(degrees)), math.sin(math.radians(degrees))
    turned = []
    for x, y in corners:
        across, down = x - pivot[0], y - pivot[1]
        turned.append(
            (pivot[0] + across * cosine - down * sine, pivot[1] + across * sine + down * cosine)
        )
    return DrawnShape("turned box", turned)


def finite_number(value: object, name: str) -> float:
    """A number, or the text of one."""
    if value is None:
        raise DrawingError(f'it has no "{name}".')
    try:
        is_usable = isinstance(value, int | float | str) and not isinstance(value, bool)
        number = float(value) if is_usable else math.nan  # type: ignore[arg-type]
    except (ValueError, OverflowError):
        number = math.nan
    if not math.isfinite(number):
        raise DrawingError(f'"{name}" has a value that is not a finite number.')
    return number


def points_of(pairs: object) -> list[Point]:
    """From a list of x, y pairs."""
    if not isinstance(pairs, list) or not pairs:
        raise DrawingError('it has no list of "points".')
    if not all(isinstance(pair, list) and len(pair) == 2 for pair in pairs):
        raise DrawingError('its "points" are not x, y pairs.')
    return [(finite_number(x, "points"), finite_number(y, "points")) for x, y in pairs]


def size_of(width: object, height: object) -> Size:
    """Boxes need no image size, so one that is not a number only counts as unknown."""
    try:
        size = finite_number(width, "width"), finite_number(height, "height")
    except DrawingError:
        return UNKNOWN_SIZE
    return size if min(size) > 0 else UNKNOWN_SIZE


def box_around(parts: Sequence[DrawnShape]) -> tuple[float, float, float, float]:
    """The left, top, right and bottom of an object."""
    points = [point for part in parts for point in _outermost_points(part)]
    xs, ys = zip(*(points or parts[0].points), strict=True)
    return min(xs), min(ys), max(xs), max(ys)


def _outermost_points(shape: DrawnShape) -> list[Point]:
    x, y = shape.points[0]
    if shape.kind == "circle":
        radius = math.dist(*shape.points)
        return [(x - radius, y - radius), (x + radius, y + radius)]
    if shape.pixels is None:
        return shape.points
    columns, rows = (np.flatnonzero(shape.pixels.any(axis=axis)).tolist() for axis in (0, 1))
    if not rows:
        return []
    return [(x + columns[0], y + rows[0]), (x + columns[-1] + 1, y + rows[-1] + 1)]


def four_corners(parts: Sequence[DrawnShape]) -> list[Point]:
    """An object as a rotated box."""
    if len(parts) > 1 or len(parts[0].points) != 4:
        what = "a group of shapes" if len(parts) > 1 else f"a {parts[0].kind}"
        raise DrawingError(
            f"it is {what}, without the four corners of a rotated box.",
            "Score it as a box or as a mask.",
        )
    return parts[0].points


class MaskNumbers(NamedTuple):
    """One row of ``Outlines``."""

    numbers: Floats
    size: tuple[float, float] = UNKNOWN_SIZE  # height and width, if the numbers are run lengths


def mask_numbers(parts: Sequence[DrawnShape], size: Size) -> MaskNumbers:
    """An object as polygons or, if any part is given in pixels, as run lengths."""
    if all(part.pixels is None for part in parts):
        return MaskNumbers(np.concatenate([_polygon_numbers(part) for part in parts]))
    if math.isnan(size[0]):
        raise DrawingError("it is a mask, but its image has no width and height.")
    sizes = checked_sizes(np.array([size[::-1]] * len(parts)))
    height, width = sizes[0].tolist()
    if len(parts) == 1:
        edges = _patch_edges(parts[0], height, width)
    else:
        each = outlines_of([mask_numbers([part], size) for part in parts])
        runs = each.drawn(sizes, Workers(1)).runs()
        edges, _ = runs_kernel.merged(runs.edges, runs.offsets, np.array([0, len(parts)]), False)
    lengths = np.diff(edges, prepend=0, append=height * width)
    return MaskNumbers(lengths.astype(np.float64), (height, width))


def outlines_of(rows: Sequence[MaskNumbers]) -> Outlines:
    """The rows, joined."""
    return Outlines(
        sizes=np.array([row.size for row in rows], np.float64).reshape(-1, 2),
        strings=np.empty(0, np.uint8),
        string_lengths=np.zeros(len(rows), np.int64),
        numbers=np.concatenate([np.empty(0), *(row.numbers for row in rows)]),
        number_lengths=np.array([len(row.numbers) for row in rows], np.int64),
    )


def _polygon_numbers(shape: DrawnShape) -> Floats:
    """The count of coordinates, and then the coordinates."""
    points = np.array(shape.points, np.float64)
    if shape.kind == "circle":
        radius = math.dist(*shape.points)
        count = int(np.clip(2 * math.pi * radius, 12, MOST_CIRCLE_POINTS))
        angles = np.linspace(0, 2 * math.pi, count, endpoint=False)
        points = points[0] + radius * np.stack([np.cos(angles), np.sin(angles)], axis=1)
    return np.concatenate([[points.size], points.ravel()])


def _patch_edges(shape: DrawnShape, height: int, width: int) -> Rows:
    """Where the fill flips, counted down the image's columns. What lies outside is cut off."""
    assert shape.pixels is not None
    left, top = map(int, shape.points[0])
    inside = shape.pixels[max(-top, 0) : max(height - top, 0), max(-left, 0) : max(width - left, 0)]
    if not inside.size:
        return np.empty(0, np.int64)
    columns, rows = np.nonzero(np.diff(inside.T, axis=1, prepend=False, append=False))
    edges = (columns + max(left, 0)) * height + rows + max(top, 0)
    # A run that goes on in the next column would end and start at one place.
    places, counts = np.unique(edges, return_counts=True)
    return np.asarray(places[counts == 1], np.int64)
