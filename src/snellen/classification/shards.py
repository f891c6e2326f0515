"""Bring shards that were scored apart to one form: one order of columns, and one kind."""

from dataclasses import replace

import numpy as np

from snellen.classification.inputs.whole_set import ONE_HOT_LINE, logits_error
from snellen.classification.measuring import flag_digests
from snellen.classification.tables import AS_MULTI_LABEL
from snellen.core.tally import Tally, one_each


def aligned(tallies: list[Tally]) -> list[Tally]:
    """Shards that cannot be aligned stay as they are, and joining them is then refused."""
    if any(tally.facts["kind"] == "multi-label" for tally in tallies):
        tallies = list(map(_as_multi_label, tallies))
    return [_with_columns_of(tallies[0], tally) for tally in tallies]


def _as_multi_label(tally: Tally) -> Tally:
    """A shard whose true rows all happen to have one 1 was taken for multi-class."""
    kept = tally.tables.get(AS_MULTI_LABEL)
    if kept is None or len(kept["sample"]) < len(tally):
        return tally
    if kept["needs_threshold"].any():
        raise logits_error()
    ranked = tally.tables["rows"]
    true = ranked["class"][:, None] == np.arange(len(tally.classes))
    rows = {"true": true, "marked": kept["marked"]}
    if "scores" in ranked:
        rows["scores"] = ranked["scores"]
    return replace(
        tally,
        digests=kept["digest"],
        tables={"rows": one_each(rows)},
        facts=tally.facts | {"kind": "multi-label"},
        inferred=tuple(line for line in tally.inferred if line != ONE_HOT_LINE),
    )


def _with_columns_of(first: Tally, tally: Tally) -> Tally:
    """Ties stay as each shard broke them: in favour of its own earlier column."""
    names, wanted = list(tally.classes.values()), list(first.classes.values())
    is_reordered = names != wanted and sorted(names) == sorted(wanted)
    if not is_reordered or not _has_named_columns(tally):
        return tally
    positions = {name: position for position, name in enumerate(names)}
    order = np.array([positions[name] for name in wanted])
    new_classes = np.argsort(order).astype(np.int32)
    tables = {}
    for name, table in tally.tables.items():
        tables[name] = {
            key: column[:, order] if column.ndim == 2 else column for key, column in table.items()
        }
        if "class" in table:
            tables[name]["class"] = new_classes[table["class"]]
    return replace(tally, tables=tables, classes=first.classes)


def _has_named_columns(tally: Tally) -> bool:
    """Whether the truth knows its classes by name, and not by their columns' positions."""
    names = list(tally.classes.values())
    if len(set(names)) < len(names):
        return False
    if tally.facts["kind"] == "multi-label":
        return np.array_equal(tally.digests, flag_digests(tally.tables["rows"]["true"], names))
    return bool(tally.facts["kind"] == "multi-class")  # the review checks each column's label
