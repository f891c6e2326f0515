"""Join the runs of a label map into connected pieces, by union-find."""

import cython
import numpy as np
from cython import longlong

from snellen.core import arrays


def number_pieces(
    edges: cython.const[longlong][::1],
    labels: cython.const[longlong][::1],
    first_runs: cython.const[longlong][::1],
    height: longlong,
    width: longlong,
) -> arrays.Codes:
    """Each run's piece, counting from 1. Runs of the label 0 are in piece 0.

    Run ``i`` covers the flat positions from ``edges[i]`` up to ``edges[i + 1]``. Each line of
    ``width`` pixels starts a run, given in ``first_runs``, and ``height`` lines make a plane.
    """
    parents: longlong[::1] = np.arange(labels.shape[0], dtype=np.int64)
    pieces: cython.int[::1] = np.zeros(labels.shape[0], np.int32)
    count: cython.int = 0
    line: longlong
    other_line: longlong
    row: longlong
    step: longlong
    shift: longlong
    run: longlong
    first: longlong
    other: longlong
    root: longlong
    other_root: longlong
    with cython.nogil:
        for line in range(first_runs.shape[0] - 1):
            row = line % height
            for step in range(-1, 3):  # three lines of the plane before, then the line above
                other_line = line - 1 if step == 2 else line - height + step
                if other_line < 0 or (row == 0 and step in (-1, 2)):
                    continue
                if row == height - 1 and step == 1:
                    continue
                shift = (line - other_line) * width
                first = first_runs[other_line]
                for run in range(first_runs[line], first_runs[line + 1]):
                    if labels[run] == 0:
                        continue
                    while edges[first + 1] + shift < edges[run]:
                        first += 1
                    for other in range(first, first_runs[other_line + 1]):
                        if edges[other] + shift > edges[run + 1]:
                            break
                        if labels[other] == labels[run]:
                            root, other_root = _root(parents, run), _root(parents, other)
                            parents[max(root, other_root)] = min(root, other_root)
        for run in range(labels.shape[0]):
            if parents[run] != run:  # a parent is an earlier run, so it has its number
                pieces[run] = pieces[parents[run]]
            elif labels[run] != 0:
                count += 1
                pieces[run] = count
    return np.asarray(pieces)


@cython.cfunc
@cython.inline
@cython.nogil
@cython.exceptval(check=False)
def _root(parents: longlong[::1], run: longlong) -> longlong:
    while parents[run] != run:
        parents[run] = parents[parents[run]]
        run = parents[run]
    return run
