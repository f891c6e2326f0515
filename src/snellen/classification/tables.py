"""The tables of a classification tally, by the ``kind`` among its facts.

- binary: ``rows`` has ``class`` and ``scores``.
- labels: ``rows`` and ``predicted`` each have ``class``. There may be a table ``confidence``.
- multi-class: the same two, with ``rank``, ``confidence``, ``is_probability`` and ``scores``.
- multi-label: ``rows`` has ``true``, ``marked`` and ``scores``, each with a column a class.
"""

import numpy as np

from snellen.core.tallies.declarations import Column, DeclaredTable
from snellen.core.tally import SOURCES

# These two are under SOURCES, because whether a repeated sample has a row depends on its batch.
ONE_HOT = f"{SOURCES} of one-hot rows"  # the multi-class reading, until the whole set is known
AS_MULTI_LABEL = f"{SOURCES} as multi-label"  # the other reading afterwards, for merging shards

AVERAGED = "averaged_over"  # a fact, where a truth of only 0 and 1 is not binary

TABLES = {
    "rows": DeclaredTable(
        {
            "scores": Column((np.float32, np.float64), None, optional=True),  # binary has 1 axis
            "rank": Column(np.int32, optional=True, limits=(0, np.inf)),
            "confidence": Column(np.float64, optional=True),
            "is_probability": Column(np.bool_, optional=True),
            "true": Column(np.bool_, ("classes",), optional=True),
            "marked": Column(np.bool_, ("classes",), optional=True),
        },
        row_per_sample=True,
    ),
    "predicted": DeclaredTable({}, optional=True, has_classes=True, row_per_sample=True),
    "confidence": DeclaredTable({"confidence": Column(np.float64)}, optional=True),
    AS_MULTI_LABEL: DeclaredTable(
        {
            "marked": Column(np.bool_, (None,)),
            "digest": Column(np.uint64),
            "needs_threshold": Column(np.bool_),
        },
        optional=True,
    ),
}
