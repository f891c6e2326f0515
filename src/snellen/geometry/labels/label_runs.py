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

    def painted(self, values: Array) -> Array:
        """Height x width (x bands), from a value for each run."""
        starts = np.roll(self.ends, 1) % self.width
        pixels = values.repeat(self.ends - starts, axis=0)
        return pixels.reshape(self.height, self.width, *values.shape[1:])


class LabelRuns(NDArrayOperatorsMixin):
    """Pairs of labels are counted from the runs. Anything that NumPy does paints them first."""

    ndim = 2

    def __init__(self, layout: RunLayout, labels: Array) -> None:
        self.layout = layout
        self.labels = labels
        self.shape = layout.height, layout.width
        self.dtype = labels.dtype

    def __array_ufunc__(self, ufunc: np.ufunc, method: str, *inputs: Any, **options: Any) -> Array:
        painted = [np.asarray(each) if each is self else each for each in inputs]
        return np.asarray(getattr(ufunc, method)(*painted, **options))

    def __array__(self, dtype: DTypeLike | None = None, copy: bool | None = None) -> Array:
        return self.layout.painted(np.asarray(self.labels, dtype))
