"""Plots as plain data, which tasks describe and ``report`` renders."""

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np

from snellen.core.arrays import Array, Rows

MOST_CLASSES = 12  # in a plotted matrix
BINS = 24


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
    has_log_x: bool = False  # if its values span several powers of ten


def confusion_plot(
    titles: Sequence[str], true: Rows, predicted: Rows, counts: Array, noun: str, note: str = ""
) -> Plot:
    """The ``counts`` of some noun, among the classes of the largest confusions.

    The matrix has a further column for all other classes, so each row sums to its class's count.
    """
    cells, owners = np.unique(true.astype(np.int64) * len(titles) + predicted, return_inverse=True)
    sums = np.bincount(owners, counts)
    true, predicted = np.divmod(cells, len(titles))
    largest_mistakes_first = np.lexsort((-sums, true == predicted))
    by_importance = np.column_stack([true, predicted])[largest_mistakes_first].ravel()
    classes, first_places = np.unique(by_importance, return_index=True)
    shown = np.sort(classes[np.argsort(first_places)[:MOST_CLASSES]])

    places = np.full(len(titles), len(shown))
    places[shown] = np.arange(len(shown))
    matrix = np.zeros((len(shown) + 1,) * 2, np.int64)
    np.add.at(matrix, (places[true], places[predicted]), sums.round().astype(np.int64))
    sentences = [f"Each row shows how the {noun} of one true class were predicted.", note]
    if len(shown) < len(classes):
        sentences.append(f"These are the {len(shown)} most confused classes of {len(classes):,}.")
    series = Series(noun, [titles[at] for at in shown], matrix[:-1])
    return Plot(
        "matrix", "Confusion", "predicted", "truth", [series], note=joined_notes(*sentences)
    )


def histogram(title: str, label: str, noun: str, values: Array) -> Plot:
    """Of the finite values. Whole numbers get bins of whole numbers."""
    finite = values[np.isfinite(values)].astype(np.float64)
    bins: int | Array = BINS
    if len(finite) and not (finite % 1).any() and abs(finite).max() < 2**50:
        width = np.ceil((np.ptp(finite) + 1) / BINS)
        bins = np.arange(finite.min() - 0.5, finite.max() + width, width)
    elif len(finite) and np.ptp(finite) <= 1e-12 * abs(finite[0]):  # too close to part into bins
        bins = finite[0] + abs(finite[0]) * np.linspace(-0.5, 0.5, BINS)
    counts, edges = np.histogram(finite, bins)
    left_out = len(values) - len(finite)
    note = f"Left out: {left_out:,} with an infinite or undefined value." if left_out else ""
    return Plot("columns", title, label, noun, [Series("", edges, counts)], note=note)


def joined_notes(*sentences: str) -> str:
    """Those that are not empty."""
    return " ".join(filter(None, sentences))
