"""The true class's rank in each row of scores, at the speed of memory."""

from typing import Any

import cython
from cython import double, longlong

Score: Any = cython.fused_type(cython.float, double)


def rank(
    scores: cython.const[Score][:, ::1],
    truth: cython.const[cython.int][::1],
    ranks: cython.int[::1],
) -> None:
    """Count the higher scores, and the equal ones in earlier columns. -1 if any is not finite."""
    columns: cython.int = scores.shape[1]
    row: longlong
    k: cython.int
    with cython.nogil:
        for row in range(scores.shape[0]):
            true: cython.int = truth[row]
            true_score: Score = scores[row, true]
            ahead: cython.int = 0
            faults: cython.int = 0
            for k in range(columns):
                score: Score = scores[row, k]
                ahead += (score > true_score) | ((score == true_score) & (k < true))
                faults |= score - score != 0
            ranks[row] = -1 if faults else ahead
