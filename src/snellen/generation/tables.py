"""The tables of generation's tally. A sample is one image of either set, or a set's statistics."""

import numpy as np

from snellen.core.tallies.declarations import Column, DeclaredTable

_IMAGES = DeclaredTable(
    {
        "features": Column((np.number, np.bool_), (None,)),
        "key": Column(np.uint64),  # a digest of the image, or of features that were given
    },
    optional=True,
)
_STATISTICS = DeclaredTable(
    {
        "mean": Column(np.float64, ("features",)),
        "covariance": Column(np.float64, ("features", "features")),
        "images": Column(np.integer, limits=(0, np.inf)),  # 0 if unknown
    },
    optional=True,
)
TABLES = {
    "real": _IMAGES,
    "generated": _IMAGES,
    "real statistics": _STATISTICS,
    "generated statistics": _STATISTICS,
    # Whether the network behind each sample's features is known.
    "sides": DeclaredTable({"is_traced": Column(np.bool_)}, row_per_sample=True),
}
