"""Each side's distinct values, from a sample's pairs of values."""

import cython
import numpy as np
from cython import longlong

from snellen.core import arrays


def value_rows(
    truth: cython.const[longlong][:],
    predicted: cython.const[longlong][:],
    pixels: cython.const[longlong][:],
    places: cython.const[longlong][:],
    predicted_order: cython.const[longlong][:],
    grey_step: longlong,
    no_colour: longlong,
) -> tuple[arrays.Rows, int]:
    """The true values and then the predicted ones, each rising, and how many are true.

    ``truth`` must rise, and ``predicted_order`` sort ``predicted``. The array has five rows: the
    value, its pixels, their summed places in the truth, its colour as a grey, and 1 for the truth.
    """
    pairs: longlong = truth.shape[0]
    table = np.zeros((5, 2 * pairs), np.int64)
    found: longlong[:, ::1] = table
    count: longlong = 0
    pair: longlong
    i: longlong
    for i in range(pairs):
        if i == 0 or truth[i] != truth[i - 1]:
            found[0, count] = truth[i]
            found[4, count] = 1
            count += 1
        found[1, count - 1] += pixels[i]
        found[2, count - 1] += places[i]
    true_count: longlong = count
    for i in range(pairs):
        pair = predicted_order[i]
        if i == 0 or predicted[pair] != found[0, count - 1]:
            found[0, count] = predicted[pair]
            count += 1
        found[1, count - 1] += pixels[pair]
    for i in range(count):
        found[3, i] = found[0, i] * grey_step if 0 <= found[0, i] <= 255 else no_colour
    return table[:, :count].copy(), true_count
