"""The tables of saliency's tallies."""

import numpy as np

from snellen.core.tallies.declarations import Column, DeclaredTable
from snellen.saliency.checks import KINDS

_SCORES = ("S", "MAE", "weightedF", "adaptiveF", "adaptiveE", "meanF", "meanE")
_COUNTS = {
    "pixels": Column(np.int32, (2,)),
    "f_marked": Column(np.int32, (2, 256)),
    "e_marked": Column(np.int32, (2, 256)),
}
_LEVELS = dict.fromkeys(("low", "high", "full"), Column(np.float64))
TABLES = {
    "images": DeclaredTable(
        dict.fromkeys(_SCORES, Column(np.float64)) | _COUNTS, row_per_sample=True
    ),
    KINDS: DeclaredTable(_LEVELS | {"seems_swapped": Column(np.bool_)}, optional=True),
}
