"""The tables of restoration's tallies."""

import numpy as np

from snellen.core.tallies.declarations import Column, DeclaredTable
from snellen.restoration.ranges import VALUE_RANGES

_SCORES = dict.fromkeys(("PSNR", "SSIM", "MS-SSIM", "LPIPS"), Column(np.floating, optional=True))
TABLES = {
    "images": DeclaredTable(
        _SCORES | {"extremes": Column(np.float64, (2, 2), optional=True)}, row_per_sample=True
    ),
    VALUE_RANGES: DeclaredTable(
        {"extremes": Column(np.float64, (2, 2)), "rescaled": Column(np.bool_)}, optional=True
    ),
}
