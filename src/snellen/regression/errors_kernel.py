"""Copy the truth and take the errors, in one pass over the memory."""

from typing import Any

import cython
from cython import double, longlong

Number: Any = cython.fused_type(cython.float, double)


def copy_and_subtract(
    truth: cython.const[Number][::1],
    predicted: cython.const[Number][::1],
    truth_copy: double[::1],
    errors: double[::1],
    limit: double,
) -> bool:
    """Returns whether every value's size is below the limit, which NaN's is not."""
    faults: double = 0  # not an integer, with which the loop would not use vectors
    i: longlong
    with cython.nogil:
        for i in range(truth.shape[0]):
            true: double = cython.cast(double, truth[i])
            prediction: double = cython.cast(double, predicted[i])
            truth_copy[i] = true
            errors[i] = prediction - true
            if not (abs(true) < limit) & (abs(prediction) < limit):
                faults = 1
    return not faults
