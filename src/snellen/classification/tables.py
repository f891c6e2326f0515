"""The tables of a classification tally, by the ``kind`` among its facts.

- binary: ``rows`` has ``class`` and ``scores``.
- labels: ``rows`` and ``predicted`` each have ``class``. There may be a table ``confidence``.
- multi-class: the same two, with ``rank``, ``confidence``, ``is_probability`` and ``scores``.
- multi-label: ``rows`` has ``true``, ``marked`` and ``scores``, each with a column a class.
"""

from snellen.core.tally import SOURCES

# These two are under SOURCES, because whether a repeated sample has a row depends on its batch.
ONE_HOT = f"{SOURCES} of one-hot rows"  # the multi-class reading, until the whole set is known
AS_MULTI_LABEL = f"{SOURCES} as multi-label"  # the other reading afterwards, for merging shards

AVERAGED = "averaged_over"  # a fact, where a truth of only 0 and 1 is not binary
