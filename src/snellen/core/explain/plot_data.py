"""Plots and drawings as plain data, which tasks describe and ``report`` renders."""

from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

import numpy as np

from snellen.core.arrays import Array, ArrayOrTensor, Rows
from snellen.core.summary import ratios

# Told apart with any common form of colour blindness.
COLOURS = {
    "right": (0, 158, 115),
    "false": (213, 94, 0),
    "missed": (0, 114, 178),
    "near": (230, 159, 0),
    "ignored": (140, 140, 140),
    "class": (204, 121, 167),
}
MOST_CLASSES = 16  # in a plotted matrix


class Series(NamedTuple):
    """Of bars, ``x`` has their names. Of a matrix it has its classes', and ``y`` the matrix."""

    name: str
    x: Any
    y: Any


class Plot(NamedTuple):
    """One chart."""

    kind: str  # lines, points, bars, columns or matrix
    title: str
    x: str
    y: str
    series: Sequence[Series]
    has_diagonal: bool = False


class Outline(NamedTuple):
    """A polygon, or with ``is_closed`` false some dots."""

    role: str  # one of COLOURS
    label: str
    points: Array
    is_closed: bool = True


class Panel(NamedTuple):
    """One picture. A layer of RGBA goes over the photograph, and one of RGB in its place."""

    title: str
    size: tuple[float, float]  # width and height, in the outlines' units
    layer: Array | None = None
    outlines: Sequence[Outline] = ()


class Drawing(NamedTuple):
    """One sample. Each line of text is a title, and pieces that each are marked or not."""

    panels: Sequence[Panel] = ()
    legend: Mapping[str, str] = {}  # what each role means
    lines: Sequence[tuple[str, Sequence[tuple[str, bool]]]] = ()


def thinned(pixels: ArrayOrTensor, side: int = 480) -> Array:
    """Every few rows and columns, so that neither is much longer than ``side``."""
    step = max(max(pixels.shape[:2]) // side, 1)
    return np.asarray(pixels[::step, ::step])


def layer_of(shape: Sequence[int], *regions: tuple[str, Array]) -> Array:
    """RGBA in which each region has its role's colour."""
    layer = np.zeros((*shape, 4), np.uint8)
    for role, region in regions:
        layer[region] = (*COLOURS[role], 170)
    return layer


def label_layer(labels: Array) -> Array:
    """RGBA with a colour of its own for each label."""
    hues = (labels.astype(np.int64) * 0.381966 + 0.55)[..., None] + np.array([0, 1, 2]) / 3
    colours = 160 + 85 * np.cos(2 * np.pi * hues)
    return np.dstack([colours, np.full(labels.shape, 170)]).astype(np.uint8)


def picture_panel(title: str, layer: Array) -> Panel:
    """A panel that is just some pixels."""
    return Panel(title, (layer.shape[1], layer.shape[0]), layer)


def grey_panel(title: str, values: Array) -> Panel:
    """Values of 0 to 1, as height x width or with three channels."""
    pixels = (np.atleast_3d(values).clip(0, 1) * 255).round().astype(np.uint8)
    return picture_panel(title, pixels if pixels.shape[2] == 3 else pixels[:, :, [0, 0, 0]])


def confusion_plot(
    titles: Sequence[str], true: Rows, predicted: Rows, counts: Array, title: str = "Confusion"
) -> Plot:
    """Shares of each true class, among the classes that are most confused."""
    wrong = counts * (true != predicted)
    weights = wrong + 1e-9 * counts  # among equally confused classes, the largest come first
    mistakes = np.bincount(true, weights, len(titles)) + np.bincount(
        predicted, weights, len(titles)
    )
    most_confused = np.argsort(-mistakes, kind="stable")
    shown = np.sort(most_confused[: min(MOST_CLASSES, np.count_nonzero(mistakes))])
    places = np.full(len(titles), len(shown))
    places[shown] = np.arange(len(shown))
    matrix = np.zeros((len(shown) + 1,) * 2)
    np.add.at(matrix, (places[true], places[predicted]), counts)
    shares = ratios(matrix, matrix.sum(axis=1, keepdims=True))[:-1, :-1]
    if matrix[-1].any():
        title += " of the most confused classes"
    return Plot(
        "matrix", title, "predicted", "truth", [Series("", [titles[at] for at in shown], shares)]
    )


def histogram(title: str, label: str, noun: str, values: Array) -> Plot:
    """Of the finite values."""
    counts, edges = np.histogram(values[np.isfinite(values)], 24)
    return Plot("columns", title, label, noun, [Series("", edges, counts)])
