"""The classes that ``only_classes`` leaves out.

They change no number, but a diagnosis needs them: a sheep may have been taken for a cow. So the
tally keeps them in tables of their own, which only explanations read.
"""

from dataclasses import replace

import numpy as np

from snellen.core.tally import SOURCES, Table, Tally
from snellen.detection.tally_tables import OTHER_CLASSES


def with_others_set_aside(chosen: Tally, others: Tally) -> Tally:
    """From two tallies of the same images and shapes, with different classes."""
    tables = {
        name: others.tables[side] | others.tables[f"{SOURCES} of {side}"]
        for side, name in OTHER_CLASSES.items()
    }
    return replace(chosen, tables=chosen.tables | tables)


def with_every_class(tally: Tally) -> Tally:
    """The tally in which what was set aside follows the chosen classes' rows."""
    tables = dict(tally.tables)
    for side, name in OTHER_CLASSES.items():
        others = tables.pop(name, None)
        if others is not None and len(others["sample"]):
            for table in (side, f"{SOURCES} of {side}"):
                tables[table] = _appended(tables[table], others)
    return tally if len(tables) == len(tally.tables) else replace(tally, tables=tables)


def _appended(table: Table, others: Table) -> Table:
    """A table without rows may not know its columns' shapes."""
    if not len(table["sample"]):
        return {key: others[key] for key in table}
    return {key: np.concatenate([column, others[key]]) for key, column in table.items()}
