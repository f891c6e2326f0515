"""A label map that is held as runs, as a PNG can be read without writing out its pixels."""

from typing import Any, NamedTuple

import numpy as np
from numpy.lib.mixins import NDArrayOperatorsMixin
from numpy.typing import DTypeLike

from snellen.core.arrays import Array, Codes


class RunLayout(NamedTuple):
    """Where the runs of a map lie. They go row by row, and each stays in its row."""

    height: int
    width: int
    ends: Codes  # the column after each run's last

    def lengths(self) -> Codes:
        """Each run's pixels."""
        starts: Codes = np.roll(self.ends, 1) % self.width
        return self.ends - starts

    def painted(self, values: Array) -> Array:
        """Height x width (x bands), from a value for each run."""
        pixels = values.repeat(self.lengths(), axis=0)
        return pixels.reshape(self.height, self.width, *values.shape[1:])


class LabelRuns(NDArrayOperatorsMixin):
    """Pairs of labels are counted from the runs. Anything that NumPy does paints them first."""

    def __init__(self, layout: RunLayout, labels: Array) -> None:
        """``labels`` has one for each run, or else each run's bands."""
        self.layout = layout
        self.labels = labels
        self.shape = layout.height, layout.width, *labels.shape[1:]
        self.ndim = len(self.shape)
        self.dtype = labels.dtype

    def __array_ufunc__(self, ufunc: np.ufunc, method: str, *inputs: Any, **options: Any) -> Array:
        painted = [np.asarray(each) if each is self else each for each in inputs]
        return np.asarray(getattr(ufunc, method)(*painted, **options))

    def __array__(self, dtype: DTypeLike | None = None, copy: bool | None = None) -> Array:
        return self.layout.painted(np.asarray(self.labels, dtype))


def runs_of(labels: Array) -> LabelRuns:
    """Of a map with two axes."""
    is_last = np.ones(labels.shape, bool)
    np.not_equal(labels[:, :-1], labels[:, 1:], out=is_last[:, :-1])
    height, width = labels.shape
    rows, columns = np.divmod(np.flatnonzero(is_last), width)
    return LabelRuns(RunLayout(height, width, columns.astype(np.int32) + 1), labels[rows, columns])
