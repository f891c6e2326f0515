"""Give each stored value its label once the whole set is known."""

from dataclasses import replace
from functools import partial

import numpy as np

from snellen.core.arrays import Array
from snellen.core.signature import sample_digests
from snellen.core.tallies.running import summed_table
from snellen.core.tally import POSITIONS, Table, Tally
from snellen.formats.label_maps import meanings
from snellen.formats.label_maps.stored import VALUES, replaced


def settled(tally: Tally, void: int | None) -> Tally:
    """A true mask has one fingerprint, whether its foreground is 1 or 255."""
    if VALUES not in tally.tables:
        return tally
    earlier = tally.tables[VALUES]["label"]
    tally = meanings.settled(tally, void)
    values = tally.tables[VALUES]
    if values["label"] is earlier:
        return tally
    truth = {name: column[values["is_truth"]] for name, column in values.items()}
    # Otherwise it covers the stored values, as their labels may depend on the predictions.
    digested = np.where((truth["value"] == 255) & (truth["label"] == 1), 1, truth["value"])
    samples = np.unique(truth["sample"])  # any others are from a format 1 run
    counted, placed = (
        sample_digests([digested, truth[name]], truth["sample"], len(tally))[samples]
        for name in ("pixels", "place")
    )
    digests = tally.digests.copy()
    digests[samples] = counted
    positions = {"sample": samples, "digest": placed}
    tables = tally.tables | {POSITIONS: positions}
    return replace(tally, digests=digests, tables=tables).with_sums(tally.sums)


def set_cells(tally: Tally, void: int | None) -> Table:
    """``scored_cells``, for questions about the whole set: the images' cells may be summed."""
    cells_of = partial(scored_cells, void=void)
    return summed_table(tally, "cells", cells_of, ("truth", "predicted"), "pixels")


def scored_cells(tally: Tally, void: int | None) -> Table:
    """The table ``cells`` with labels in place of stored values, and without ignored pixels."""
    cells = dict(tally.tables["cells"])
    values = tally.tables.get(VALUES)
    if values is not None and not np.array_equal(values["label"], values["value"]):
        is_moved = values["label"] != values["value"]
        for side, rows in (("truth", values["is_truth"]), ("predicted", ~values["is_truth"])):
            moves = {name: column[rows & is_moved] for name, column in values.items()}
            cells[side] = _relabelled(cells["sample"], cells[side], moves)
    is_scored = cells["truth"] != void
    return cells if is_scored.all() else {key: column[is_scored] for key, column in cells.items()}


def as_labelled(tally: Tally, sample: int, is_truth: bool, stored: Array) -> Array:
    """One map's labels."""
    if VALUES not in tally.tables:
        return stored
    values = tally.tables[VALUES]
    rows = (values["sample"] == sample) & (values["is_truth"] == is_truth)
    return replaced(stored, values["value"][rows], values["label"][rows]) if rows.any() else stored


def _relabelled(samples: Array, stored: Array, moves: Table) -> Array:
    """Each sample's values, with the labels of those that ``moves`` lists."""
    if not len(moves["value"]):
        return stored
    known = np.unique(moves["value"])
    codes = known.searchsorted(stored).clip(max=len(known) - 1)
    keys = moves["sample"].astype(np.int64) * len(known) + known.searchsorted(moves["value"])
    wanted = samples.astype(np.int64) * len(known) + codes
    order = keys.argsort()
    rows = order[keys[order].searchsorted(wanted).clip(max=len(keys) - 1)]
    is_moved = (keys[rows] == wanted) & (known[codes] == stored)
    return np.where(is_moved, moves["label"][rows], stored)
