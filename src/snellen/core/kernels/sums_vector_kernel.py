"""The loop of ``tallies/sums.py``."""

import cython
from cython import double, longlong


def sum_in_two_parts(
    values: cython.const[double][::1], power: longlong, scale: double, fine: double
) -> tuple[int, int]:
    """The sums of the scaled terms' whole parts, and of their fractions in units of ``1 / fine``.

    Both factors are powers of two, so fused multiply-adds change no bit.
    """
    high: longlong = 0
    low: longlong = 0
    i: longlong
    with cython.nogil:
        for i in range(values.shape[0]):
            term: double = _term(values[i], power) * scale
            whole: longlong = cython.cast(longlong, term)
            high += whole
            low += cython.cast(longlong, (term - whole) * fine)
    return high, low


@cython.cfunc
@cython.inline
@cython.nogil
@cython.exceptval(check=False)
def _term(value: double, power: longlong) -> double:
    return value * value if power == 2 else abs(value) if power else value
