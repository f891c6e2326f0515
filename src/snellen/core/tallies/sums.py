"""Sums whose last digits do not depend on the order of their terms."""

import math
from collections.abc import Sequence
from enum import IntEnum

import numpy as np

from snellen.core.arrays import Array, Floats
from snellen.core.parallel.cpu_dispatch import fastest


class Term(IntEnum):
    """What is added up for each number. The kernel knows these by their values."""

    SIGNED = 0
    ABSOLUTE = 1
    SQUARED = 2


def steady_sum(rows: Array) -> Floats:
    """The sum of each row of finite numbers."""
    return steady_sums(rows, [Term.SIGNED])[0, :]


def steady_sums(rows: Array, terms: Sequence[Term]) -> Floats:
    """For each kind of term, the sum of each row.

    Each term is cut into two integers, which add exactly. With a million terms, these keep 84 bits
    below the largest.
    """
    sum_in_two_parts = fastest("snellen.core.kernels.sums_vector_kernel").sum_in_two_parts
    bits = 62 - rows.shape[1].bit_length()
    sums = np.empty((len(terms), len(rows)))
    for at, row in enumerate(rows):
        values = np.ascontiguousarray(row, np.float64)
        largest = max(float(values.max(initial=0)), -float(values.min(initial=0)))
        for place, term in enumerate(terms):
            largest_term = largest * largest if term is Term.SQUARED else largest
            scale = math.ldexp(1, min(bits - math.frexp(largest_term)[1], 1023))
            high, low = sum_in_two_parts(values, term, scale, math.ldexp(1, bits))
            sums[place, at] = ((high << bits) + low) / (1 << bits) / scale
    return sums
