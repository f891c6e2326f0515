"""Sums whose last digits do not depend on the order of their terms."""

import math

import cython
import numpy as np
from cython import double, longlong

from snellen.core import arrays


def steady_sum(rows: arrays.Array, power: longlong = 0) -> arrays.Floats:
    """The sum of each row of finite numbers; with ``power``, of their sizes (1) or squares (2).

    Each term is cut into two integers, which add exactly. With a million terms, these keep 84 bits
    below the largest.
    """
    values: cython.const[double][:, :] = np.asarray(rows, np.float64)
    bits = 62 - int(values.shape[1]).bit_length()
    fine: double = math.ldexp(1, bits)
    sums = np.empty(len(rows))
    row: longlong
    i: longlong
    for row in range(values.shape[0]):
        largest = max(float(rows[row].max(initial=0)), -float(rows[row].min(initial=0)))
        scale: double = math.ldexp(1, min(bits - math.frexp(_term(largest, power))[1], 1023))
        high: longlong = 0
        low: longlong = 0
        with cython.nogil:
            for i in range(values.shape[1]):
                term: double = _term(values[row, i], power) * scale
                whole: longlong = cython.cast(longlong, term)
                high += whole
                low += cython.cast(longlong, (term - whole) * fine)
        sums[row] = ((int(high) << bits) + low) / (1 << bits) / scale
    return sums


@cython.cfunc
@cython.inline
@cython.nogil
@cython.exceptval(check=False)
def _term(value: double, power: longlong) -> double:
    return value * value if power == 2 else abs(value) if power else value
