"""Plots as plain data, which tasks describe and ``report`` renders."""

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np

from snellen.core.arrays import Array, Rows
from snellen.core.summary import ratios

MOST_CLASSES = 16  # in a plotted matrix


class Series(NamedTuple):
    """Of bars, ``x`` has their names. Of a matrix it has its classes', and ``y`` the matrix.

    In a timeline it is one true track: ``x`` has its frames, ``y`` the predicted id in each, or -1
    where it was missed, and ``marks`` the frames of its identity switches.
    """

    name: str
    x: Any
    y: Any
    marks: Any = ()


class Plot(NamedTuple):
    """One chart."""

    kind: str  # lines, points, bars, columns, matrix or timeline
    title: str
    x: str
    y: str
    series: Sequence[Series]
    has_diagonal: bool = False
    note: str = ""  # how to read it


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
