"""The loop of ``tallies/sums.py``."""

import cython
from cython import double, longlong

ABSOLUTE = cython.declare(cython.const[longlong], 1)  # as in ``sums.Term``
SQUARED = cython.declare(cython.const[longlong], 2)


def sum_in_two_parts(
    values: cython.const[double][::1], kind: longlong, scale: double, fine: double
) -> tuple[int, int]:
    """The sums of the scaled terms' whole parts, and of their fractions in units of ``1 / fine``.

    Both factors are powers of two, so fused multiply-adds change no bit.
    """
    high: longlong = 0
    low: longlong = 0
    i: longlong
    with cython.nogil:
        for i in range(values.shape[0]):
            term: double = _term(values[i], kind) * scale
            whole: longlong = cython.cast(longlong, term)
            high += whole
            low += cython.cast(longlong, (term - whole) * fine)
    return high, low


@cython.cfunc
@cython.inline
@cython.nogil
@cython.exceptval(check=False)
def _term(value: double, kind: longlong) -> double:
    if kind == SQUARED:
        return value * value
    return abs(value) if kind == ABSOLUTE else value
