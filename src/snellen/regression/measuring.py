"""Each row's truth, error and digest."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from snellen.core.arrays import Array, Floats
from snellen.core.parallel.threads import Workers
from snellen.core.signature import Digests, row_digests
from snellen.regression.errors_kernel import copy_and_subtract

LARGEST = 1e150  # whose square is still a number
BLOCK = 1 << 17  # values that a thread takes at a time
WORTH_THREADS = 1 << 19  # values


class MeasuredRows(NamedTuple):
    """N x K, N x K and N."""

    truth: Floats
    errors: Floats
    digests: Digests


def measure_rows(
    truth: Array, predicted: Array, digest_order: Sequence[int], workers: Workers
) -> MeasuredRows | None:
    """Both sides are N x K. None if a value is not finite, or is beyond ``LARGEST``.

    A row's digest takes its outputs in ``digest_order``.
    """
    count, width = truth.shape
    dtype = np.float32 if truth.dtype == predicted.dtype == np.float32 else np.float64
    # The system maps one large block of memory much faster than three smaller ones.
    memory = np.empty(2 * truth.size + count)
    truth_copy, errors = memory[:-count].reshape(2, count, width)
    digests = memory[-count:].view(np.uint64)

    def measure_block(rows: slice) -> bool:
        is_sound: bool = copy_and_subtract(
            np.ascontiguousarray(truth[rows], dtype).ravel(),
            np.ascontiguousarray(predicted[rows], dtype).ravel(),
            truth_copy[rows].ravel(),
            errors[rows].ravel(),
            LARGEST,
        )
        columns = [truth_copy[rows, output] for output in digest_order]
        row_digests(columns, len(columns[0]), out=digests[rows])
        return is_sound

    step = BLOCK // width + 1
    blocks = [slice(start, start + step) for start in range(0, count, step)]
    run = workers.map if truth.size >= WORTH_THREADS else map
    if not all(run(measure_block, blocks)):
        return None
    return MeasuredRows(truth_copy, errors, digests)
