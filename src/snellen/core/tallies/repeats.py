"""Samples that arrive more than once count once, or are refused."""

from collections.abc import Sequence

import numpy as np

from snellen.core.arrays import Array, Rows
from snellen.core.errors import InputError, quote_for_message
from snellen.core.ids import Id, has_repeats
from snellen.core.tally import POSITIONS, SOURCES, Tally, truths_differ


def without_repeats(tally: Tally, noun: str, arrivals: Sequence[int] | None = None) -> Tally:
    """Keep one copy of each sample. Copies must have the same truth.

    Given each copy's place in its own stream, the earliest is kept, whatever was predicted for the
    others: samplers pad their streams at the end. Otherwise the predictions must agree too.
    """
    if not has_repeats(tally.ids):
        return tally
    first: dict[Id, int] = {}
    order = range(len(tally)) if arrivals is None else np.argsort(arrivals, kind="stable").tolist()
    originals = np.empty(len(tally), np.int64)
    for sample in order:
        originals[sample] = first.setdefault(tally.ids[sample], sample)
    differing = np.flatnonzero(
        truths_differ(tally, np.arange(len(tally), dtype=np.int64), tally, originals)
    )
    if len(differing):
        raise InputError(
            f"{noun.capitalize()} {quote_for_message(tally.ids[differing[0]])} came twice, with"
            " different ground truth.",
            f"Give each {noun} an id that is unique in the whole data set, not only in its batch.",
        )
    is_original = originals == np.arange(len(tally))
    if arrivals is None:
        _require_equal_predictions(tally, noun, np.flatnonzero(~is_original), originals)
    return tally.select(np.flatnonzero(is_original))


def _require_equal_predictions(tally: Tally, noun: str, copies: Rows, originals: Rows) -> None:
    has_positions = tally.position_digests() != 0
    for name, table in tally.tables.items():
        if name.startswith(SOURCES) or name == POSITIONS:
            continue
        rows, offsets = tally.by_sample[name]
        columns = [column for key, column in table.items() if key != "sample"]
        for copy in copies:
            original = originals[copy]
            copy_rows = rows[offsets[copy] : offsets[copy + 1]]
            original_rows = rows[offsets[original] : offsets[original + 1]]
            spans_formats = has_positions[copy] != has_positions[original]
            one_lacks_table = not len(copy_rows) or not len(original_rows)
            if spans_formats and one_lacks_table:  # format 1 lacks some tables
                continue
            if not all(_are_equal(column[copy_rows], column[original_rows]) for column in columns):
                raise InputError(
                    f"{noun.capitalize()} {quote_for_message(tally.ids[copy])} came twice,"
                    " with different predictions.",
                    f"Call reset() between epochs, and give each {noun}'s predictions all at once.",
                )


def _are_equal(one: Array, other: Array) -> bool:
    """Last digits depend on a network's batch in single precision, and on NumPy in double."""
    if one.dtype == np.float32 and one.shape == other.shape:
        return bool(np.allclose(one, other, rtol=1e-4, atol=1e-4 * abs(one).max(initial=0)))
    if one.dtype == np.float64 and one.shape == other.shape:
        return bool(np.allclose(one, other, rtol=1e-13, atol=0, equal_nan=True))
    return np.array_equal(one, other, equal_nan=one.dtype.kind == "f")
