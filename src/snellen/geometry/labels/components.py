"""Connected components of label maps and volumes. Pixels connect at their corners too."""

import numpy as np

from snellen.core.arrays import Array, Codes, Rows
from snellen.geometry.labels import components_kernel
from snellen.geometry.labels.counting import totals


class Components:
    """The connected pieces of every label but 0, numbered from 1 in reading order."""

    def __init__(self, labels: Array) -> None:
        labels = np.ascontiguousarray(labels)
        self._shape = labels.shape
        height, width = labels.shape[-2:]
        flat = labels.reshape(-1)
        is_edge = np.empty(len(flat) + 1, bool)
        np.not_equal(flat[1:], flat[:-1], out=is_edge[1:-1])
        is_edge[::width] = True
        edges = np.flatnonzero(is_edge).astype(np.int64, copy=False)
        first_runs = edges.searchsorted(np.arange(0, len(flat) + 1, width)).astype(np.int64)
        run_labels = flat[edges[:-1]].astype(np.int64)
        self._run_lengths = np.diff(edges)
        self._run_pieces = components_kernel.number_pieces(
            edges, run_labels, first_runs, height, width
        )

    def areas(self) -> Rows:
        """The pixels in each piece."""
        count = int(self._run_pieces.max()) + 1
        return totals(self._run_pieces, self._run_lengths, count)[1:]

    def numbered_map(self) -> Codes:
        """A map in which each piece has its number."""
        return self._run_pieces.repeat(self._run_lengths).reshape(self._shape)
