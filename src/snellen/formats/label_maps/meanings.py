"""Decide what the stored values of a set mean, from the table ``VALUES``.

A task may measure one sample as if it were the whole set, and correct that later: further samples
can only part two values that the one sample gave one label. What cannot be corrected, such as where
a truth was cut, is recorded for each file, and a set that was read in two ways is refused.
"""

from collections.abc import Callable, Iterable
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from snellen.core.arrays import Flags, Rows
from snellen.core.errors import InputError
from snellen.core.options import option_flag
from snellen.core.tallies.running import summed_table
from snellen.core.tally import SOURCES, Table, Tally
from snellen.formats.label_maps.palettes import (
    FIRST_COLOUR,
    GREY_STEP,
    WHITE,
    colour_labels,
    colour_name,
)
from snellen.formats.label_maps.stored import (
    HAS_COLOURS,
    MOST_SMALL_LABEL,
    NO_COLOUR,
    VALUES,
    VOID,
    Storage,
    storages_in,
)

PALETTE_ADVICE = "Name the colours with --palette FILE (palette= in Python)."

BY_COLOUR = (
    "Each colour was read as a class. To name them, give --palette FILE (palette= in Python)."
)
BY_PALETTE_COLOUR = "Palette images were read by colour, because their indexes disagree."
BLACK_AND_WHITE = "Black was read as 0 and white as 1, whatever their order in the palette."
BINARY = "255 was read as the foreground, label 1, because the masks are binary."
TRUTH_CUT = (
    "The threshold was applied to the ground truth too, because it is a mask with shades of grey."
)
TRUTH_NONZERO = (
    "Every true label except 0 was read as foreground. To apply a threshold instead, give"
    " truth_threshold (--truth-threshold)."
)
LINES = (BY_COLOUR, BY_PALETTE_COLOUR, BLACK_AND_WHITE, BINARY, TRUTH_CUT, TRUTH_NONZERO)

# The columns of ``VALUES`` that decide what a row means.
DECIDING = ("is_truth", "value", "label", "colour", "storage", "highest", "may_be_binary")

FileName = Callable[[int], str]  # of a row of the table


class Meanings(NamedTuple):
    """Each row's label, and the lines that say what was inferred."""

    labels: Rows
    inferred: tuple[str, ...]


def meanings_of(values: Table, void: int | None, name_of: FileName) -> Meanings:
    """``void`` is the palette index that stays as it is when colours are read."""
    storages = storages_in(values)
    labels, inferred = Meanings(values["value"], ())
    if storages & HAS_COLOURS:
        labels, inferred = _by_colour(values, storages, void, name_of)
    is_truth, storage = values["is_truth"], values["storage"]
    if Storage.CUT in storages:
        for side in (is_truth, ~is_truth):
            if (storage[side] == Storage.CUT).any():  # so a map of 0 and 1 has faint scores
                labels = np.where(side & (storage == Storage.NUMBERS) & (labels == 1), 0, labels)
    if Storage.SHADES in storages:
        inferred += (TRUTH_CUT,)
    if Storage.NONZERO in storages:
        inferred += (TRUTH_NONZERO,)
    if np.count_nonzero(labels == 255) and values["may_be_binary"].all():
        sides = (labels[rows].tolist() for rows in (is_truth, ~is_truth))
        if all(map(is_binary, sides)):
            labels, inferred = np.where(labels == 255, 1, labels), (*inferred, BINARY)
    return Meanings(labels, inferred)


def settled(tally: Tally, void: int | None) -> Tally:
    """The tally whose ``VALUES`` have the labels that the whole set gives them.

    If no label changes, it has the very same table.
    """
    values = set_values(tally)
    name_of = file_names(tally, values)
    if storages_in(values) - {Storage.NUMBERS, Storage.PALETTE}:
        _require_one_reading(values, name_of)
        _require_foreground(values, name_of)
    labels, inferred = meanings_of(values, void, name_of)
    earlier = tuple(line for line in tally.inferred if line not in LINES)
    is_moved = labels != values["label"]
    if not is_moved.any():
        return replace(tally, inferred=earlier + inferred).with_sums(tally.sums)
    sums = None
    if tally.sums is not None:
        moves = [labels, *(values[name] for name in DECIDING)]
        sums = tally.sums.settled_as(tuple(column[is_moved].tobytes() for column in moves))
        labels = meanings_of(tally.tables[VALUES], void, file_names(tally)).labels
    tables = tally.tables | {VALUES: tally.tables[VALUES] | {"label": labels}}
    return replace(tally, tables=tables, inferred=earlier + inferred).with_sums(sums)


def set_values(tally: Tally) -> Table:
    """``VALUES``, for questions about the whole set: rows that mean the same may be summed."""
    return summed_table(tally, VALUES, lambda part: part.tables[VALUES], DECIDING, "pixels")


def file_names(tally: Tally, values: Table | None = None) -> FileName:
    """Name the file of a row of ``VALUES`` or ``set_values``, or the sample of an array."""
    if values is None:
        values = tally.tables[VALUES]

    def name_of(row: int) -> str:
        side = "truth" if values["is_truth"][row] else "prediction"
        sources, sample = tally.tables[SOURCES], values["sample"][row]
        path = sources[side][sources["sample"] == sample][0]
        return str(path or f"The {side} of sample {tally.ids[sample]}")

    return name_of


def is_binary(labels: Iterable[int]) -> bool:
    """Whether a side has only 0 and 1, or only 0 and 255."""
    return set(labels) - {0, VOID} in (set(), {1}, {255})


def label_name(label: int, has_colours: bool) -> str:
    """What a label without a name is called."""
    if 0 <= label - FIRST_COLOUR <= WHITE or (has_colours and label == 0):
        return colour_name(label % FIRST_COLOUR)
    return str(label)


def _by_colour(values: Table, storages: set[int], void: int | None, name_of: FileName) -> Meanings:
    stored, storage, colours = values["value"], values["storage"], values["colour"]
    is_kept = stored == VOID
    has_palette = (storage == Storage.PALETTE) | (storage == Storage.GREY_PALETTE)
    is_rgb = storage == Storage.COLOURS
    if Storage.COLOURS not in storages and Storage.PALETTE not in storages:
        return _by_grey(values, has_palette & ~is_kept)
    is_kept |= has_palette & (stored == void)
    if not is_rgb.any() and not _disagree(values, has_palette & ~is_kept):
        return Meanings(stored, ())

    is_numbers = (storage == Storage.NUMBERS) & (stored != 0)
    lacks_colour = ~is_kept & (is_numbers | (colours == NO_COLOUR))
    if lacks_colour.any():
        coloured = int(np.argmax(is_rgb if is_rgb.any() else storage == Storage.PALETTE))
        kind = "is RGB" if is_rgb.any() else "has a palette whose order differs from another's"
        raise InputError(
            f"{name_of(coloured)} {kind}, but {name_of(int(lacks_colour.argmax()))} holds numbers.",
            PALETTE_ADVICE,
            f"If every colour except black is foreground, use {option_flag('binary')}."
            if is_rgb.any()
            else f"If the indexes are the labels, use {option_flag('palette', 'indexes')}.",
        )
    labels = np.where(is_kept, stored, colour_labels(colours))
    return Meanings(labels, (BY_COLOUR if is_rgb.any() else BY_PALETTE_COLOUR,))


def _by_grey(values: Table, has_palette: Flags) -> Meanings:
    """Where every palette is of greys, which an optimiser may have made of a grey image."""
    stored, colours = values["value"], values["colour"]
    others = stored[~has_palette & (stored != VOID)]
    if np.isin(colours[has_palette], (0, WHITE)).all() and np.isin(others, (0, 1)).all():
        labels = np.where(has_palette, colours == WHITE, stored)
        return Meanings(labels, () if (labels == stored).all() else (BLACK_AND_WHITE,))
    if _disagree(values, stored != VOID):
        is_known = has_palette & (colours != NO_COLOUR)
        return Meanings(np.where(is_known, colours // GREY_STEP, stored), (BY_PALETTE_COLOUR,))
    return Meanings(stored, ())


def _disagree(values: Table, rows: Flags) -> bool:
    """Whether some colour has two indexes."""
    rows = rows & (values["colour"] != NO_COLOUR)
    pairs = set(zip(values["colour"][rows].tolist(), values["value"][rows].tolist(), strict=True))
    return len(pairs) > len({colour for colour, _ in pairs})


def _require_one_reading(values: Table, name_of: FileName) -> None:
    """Refuse a set whose files were read in two ways, each of which suits that file alone."""
    storage = values["storage"]
    has_shades, has_labels = storage == Storage.SHADES, storage == Storage.NONZERO
    if has_shades.any() and has_labels.any():
        raise InputError(
            f"{name_of(int(has_shades.argmax()))} seems to be a mask with shades of grey, but"
            f" {name_of(int(has_labels.argmax()))} seems to hold labels.",
            f"If the ground truth has shades, use {option_flag('truth_threshold', 0.5)}.",
            f"If every value except 0 is foreground, use {option_flag('binary')}.",
        )
    for side in (values["is_truth"], ~values["is_truth"]):
        has_rows, has_colours = (
            side & (storage == Storage.GREY_RGB),
            storage == Storage.GREY_COLOURS,
        )
        if has_rows.any() and (has_colours & side).any():
            raise InputError(
                f"{name_of(int(has_rows.argmax()))} is RGB and holds row numbers of the palette,"
                f" but {name_of(int((has_colours & side).argmax()))} may hold the palette's"
                " colours.",
                "Save row numbers as grey images, with one channel.",
            )


def _require_foreground(values: Table, name_of: FileName) -> None:
    """Refuse a threshold that empties a set of small labels."""
    for side in (values["is_truth"], ~values["is_truth"]):
        is_cut = side & (values["storage"] == Storage.CUT)
        if not is_cut.any() or (values["value"][is_cut] == 1).any():
            continue
        highest = int(values["highest"][is_cut].max())
        if highest <= MOST_SMALL_LABEL:
            raise InputError(
                f"The threshold leaves no foreground: {name_of(int(is_cut.argmax()))} and the"
                f" others on its side have no value above {highest}.",
                f"If they are labels, use {option_flag('binary')}.",
            )
