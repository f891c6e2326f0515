"""Where the labels of a panel's outlines go, so that none is cut off or covers another."""

import functools
import os
from collections import Counter
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from PIL import ImageFont

from snellen.core.errors import clipped
from snellen.core.explain.drawing import COLOURS, Colour, Outline

LONGEST = 32  # characters
PADDING = 0.25  # beside the text, in font sizes
LINE = 1.3  # a label's height, in font sizes
MOST_ALIKE = 6
MOST_COVERED = 0.15  # of a picture, by labels


class Label(NamedTuple):
    """Text on a filled rectangle, in the picture's pixels."""

    text: str
    left: float
    top: float
    width: float
    height: float
    colour: Colour

    @property
    def ink(self) -> Colour:
        return ink_on(self.colour)

    def overlaps(self, other: "Label") -> bool:
        shares_columns = (
            self.left < other.left + other.width and other.left < self.left + self.width
        )
        return shares_columns and abs(self.top - other.top) < self.height


@functools.cache
def font_of(size: int) -> ImageFont.FreeTypeFont:
    """The font that Matplotlib ships, which the charts have too."""
    import matplotlib

    path = os.path.join(matplotlib.get_data_path(), "fonts", "ttf", "DejaVuSans.ttf")
    return ImageFont.truetype(path, size)


def ink_on(colour: Colour) -> Colour:
    """Black or white, whichever is read more easily on a colour."""
    red, green, blue = colour
    return (0, 0, 0) if 0.3 * red + 0.59 * green + 0.11 * blue > 135 else (255, 255, 255)


def colour_of_outline(outline: Outline) -> Colour:
    return outline.colour or COLOURS[outline.role]


def place_labels(
    outlines: Sequence[Outline], size: tuple[int, int], font_size: int, most_alike: int = MOST_ALIKE
) -> list[Label]:
    """The labels that have room. The outlines are in the picture's pixels, and mistakes go first.

    At most ``most_alike`` shapes of one class and role get one, as more would only hide them.
    """
    labels: list[Label] = []
    counts: Counter[tuple[str, str]] = Counter()
    room = MOST_COVERED * size[0] * size[1]
    for outline in sorted(outlines, key=lambda outline: not outline.is_mistake):
        kind = outline.role, outline.class_name or outline.label
        is_repeated = outline.colour is None and counts[kind] >= most_alike
        if not outline.label or is_repeated or room <= 0:
            continue
        for label in _possible_labels(outline, size, font_size):
            if not any(label.overlaps(other) for other in labels):
                labels.append(label)
                counts[kind] += 1
                room -= label.width * label.height
                break
    return labels


def text_width(text: str, font_size: int) -> float:
    """The font lacks the wide characters of East Asia, which a browser draws as squares."""
    narrow = "".join(character for character in text if character < "\u2e80")
    return font_of(font_size).getlength(narrow) + font_size * (len(text) - len(narrow))


def _possible_labels(outline: Outline, size: tuple[int, int], font_size: int) -> Iterator[Label]:
    """From the best place to the worst, each moved inside the picture."""
    text = clipped(outline.label, LONGEST)
    width = min(text_width(text, font_size) + 2 * PADDING * font_size, size[0])
    height = round(LINE * font_size)
    left, top = outline.points.min(axis=0).tolist()
    right, bottom = outline.points.max(axis=0).tolist()
    if outline.shape == "tag":
        places = [(left - width / 2, top + lines * height) for lines in (-0.5, 0.5, -1.5)]
    else:
        rows = (top - height, bottom, top, bottom - height)
        places = [(x, y) for x in (left, right - width) for y in rows]
    for x, y in places:
        x, y = max(min(x, size[0] - width), 0), max(min(y, size[1] - height), 0)
        yield Label(text, x, y, width, height, colour_of_outline(outline))
