"""Colour-coded masks, and the files that give each colour a name."""

import os
import re
from collections.abc import Iterable, Mapping, Sequence
from typing import Any, Literal, NamedTuple

import numpy as np

from snellen.core.arrays import Array
from snellen.core.errors import InputError, counted, quote_for_message
from snellen.formats.images.colours_kernel import joined_colours
from snellen.formats.source import FilePath, is_path
from snellen.formats.text_files import read_text
from snellen.geometry.labels.label_runs import LabelRuns

GREY_STEP = 0x010101  # a grey value times this is its colour
WHITE = 0xFFFFFF
FIRST_COLOUR = 0x7E000000  # a colour's label is this plus 0xRRGGBB, but black's is 0
VOID_NAMES = frozenset({"void", "unlabeled", "unlabelled", "ignore"})
BACKGROUND_NAMES = frozenset({"background", "_background_", "__background__", "bg"})
MOST_COLOURS = 4096  # in a palette, or in a picture without one
WORDS: dict[str, Literal["indexes", "colours"]] = {
    "indexes": "indexes",
    "colours": "colours",
    "colors": "colours",
}
_GAP = r"""[\s,;:"'()\[\]]+"""
_RGB = rf"(?P<r>\d{{1,3}}){_GAP}(?P<g>\d{{1,3}}){_GAP}(?P<b>\d{{1,3}})"
NAME_FIRST = re.compile(rf"(?P<name>.+?){_GAP}{_RGB}")
NAME_LAST = re.compile(rf"{_RGB}{_GAP}(?P<name>.+)")
EDGES = " \t,;:\"'()[]"
MOST_LINE = 300  # characters


class PaletteRow(NamedTuple):
    """One class."""

    name: str
    colour: int  # 0xRRGGBB

    def __str__(self) -> str:
        """As a palette's file has it."""
        red, green, blue = self.colour.to_bytes(3)
        return f"{self.name} {red} {green} {blue}"


Palette = tuple[PaletteRow, ...]
PaletteOption = Palette | Literal["indexes", "colours"]


def palette_of(value: FilePath | Mapping[str, Sequence[int]] | Iterable[Any]) -> PaletteOption:
    """The option's converter: from a file, or from names with their colours."""
    if isinstance(value, str) and value.lower() in WORDS:
        return WORDS[value.lower()]
    if isinstance(value, str | os.PathLike):
        rows = _read_palette(value)
    else:
        pairs: Iterable[Any] = value.items() if isinstance(value, Mapping) else value
        rows = [PaletteRow(str(name), _colour(colour)) for name, colour in pairs]
    source = os.fspath(value) if is_path(value) else "The palette"
    if not 0 < len(rows) <= MOST_COLOURS:
        raise InputError(
            f"{source} has {len(rows):,} colours, but needs from 1 to {MOST_COLOURS:,}.",
            "Write a row for each class, such as: road 128 64 128",
        )
    names: dict[int, str] = {}
    for name, colour in rows:
        first = names.setdefault(colour, name)
        if first != name and not {first.lower(), name.lower()} <= VOID_NAMES:
            cause = (
                f"{source} gives {quote_for_message(first)} and {quote_for_message(name)} the same"
                " colour."
            )
            raise InputError(cause, "Keep one row for each colour.")
    return tuple(rows)


def colour_name(colour: int) -> str:
    """As in CSS."""
    return f"#{colour:06x}"


def colour_labels(colours: Array) -> Array:
    """Labels that no grey value or palette index can equal. Black is the background, 0."""
    return np.where(colours == 0, 0, colours + FIRST_COLOUR).astype(colours.dtype, copy=False)


def packed_colours(rgb: Array) -> Array:
    """0xRRGGBB, from an image or a palette with bytes on its last axis."""
    return joined_colours(rgb if rgb.ndim == 3 else rgb[None], 16, 0).reshape(rgb.shape[:-1])


def look_up(palette: Array, indexes: Array, name: str, *other_advice: str) -> Array:
    """Each pixel's entry in an image's palette of packed colours, or of greys.

    Pillow saves an index that the palette does not reach, such as 255 for void. It has no colour.
    """
    highest = int(indexes.max(initial=0))
    if highest >= len(palette):
        raise InputError(
            f"{name} has the index {highest}, but its palette has only"
            f" {counted(len(palette), 'colour')}.",
            "Save it with a colour for every index, or as a grey PNG.",
            *other_advice,
        )
    return palette.take(indexes)


def refuse_blended(colours: LabelRuns, name: str, most_colours: int = MOST_COLOURS) -> None:
    """A class fills areas. A blend of two classes lies only along their edge."""
    if min(colours.shape) < 8:  # too small to tell
        return
    every = np.unique(colours.labels)
    if len(every) > most_colours or len(every) > max(2 * len(_filling_colours(colours)), 8):
        raise InputError(
            f"{name} is RGB with {len(every):,} colours, of which most are blends of others.",
            "Give the original labels. If they must be resized, use nearest neighbour.",
        )


def _filling_colours(colours: LabelRuns) -> Array:
    """Those that fill a square of 2 x 2 pixels somewhere."""
    ends = colours.layout.lengths().cumsum(dtype=np.int64)  # in the flat map
    width = colours.layout.width
    # From one cut to the next, neither a row nor the one above it changes colour.
    cuts = np.sort(np.concatenate([ends[ends >= width], ends[ends < ends[-1] - width] + width]))
    starts = cuts[:-1][np.diff(cuts) >= 2]
    lower = colours.labels[ends.searchsorted(starts, "right")]
    upper = colours.labels[ends.searchsorted(starts - width, "right")]
    return np.unique(lower[lower == upper])


def _read_palette(path: FilePath) -> list[PaletteRow]:
    """Lines before the first row are a title or a header."""
    rows: list[PaletteRow] = []
    for number, whole_line in enumerate(read_text(path).split("\n"), 1):
        line = whole_line.strip(EDGES)
        if not line or line.startswith("#"):
            continue
        place = f"{os.fspath(path)}, line {number:,}"
        matches = [form.fullmatch(line[:MOST_LINE]) for form in (NAME_FIRST, NAME_LAST)]
        found = [match for match in matches if match]
        if len(found) == 1:
            try:
                colour = _colour([int(found[0][band]) for band in "rgb"])
            except ValueError as error:
                raise InputError(f"{place}: {error}") from None
            rows.append(PaletteRow(found[0]["name"], colour))
        elif rows or len(re.findall(r"\d+", line)) > 2:
            raise InputError(
                f"{place}: {quote_for_message(line)} is not a name and a colour.",
                "Write each class as a name and R, G, B, in either order: road 128 64 128",
            )
    return rows


def _colour(value: int | Sequence[int]) -> int:
    if isinstance(value, int) and 0 <= value <= WHITE:
        return value
    bands = np.asarray(value)
    if bands.shape != (3,) or bands.dtype.kind not in "iu" or bands.min() < 0 or bands.max() > 255:
        raise ValueError(f"{quote_for_message(value)} is not R, G, B from 0 to 255.")
    return int(packed_colours(bands[None].astype(np.uint8))[0])
