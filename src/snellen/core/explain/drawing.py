"""A drawing of one sample as plain data, which tasks describe and ``report`` renders."""

import colorsys
from collections.abc import Mapping, Sequence
from typing import Literal, NamedTuple

import numpy as np

from snellen.core.arrays import Array, ArrayOrTensor
from snellen.core.errors import InputError
from snellen.core.explain.plot_data import Plot

Colour = tuple[int, int, int]

# Of each role that a shape or a pixel can have. Told apart with the common colour blindnesses.
COLOURS: dict[str, Colour] = {
    "right": (0, 158, 115),
    "false": (213, 94, 0),
    "missed": (0, 114, 178),
    "near": (230, 159, 0),
    "ignored": (140, 140, 140),
    "class": (204, 121, 167),
    "edge": (240, 228, 66),
}
# Chosen together, so that the closest two of the first 6 to 60 colours lie far apart in Oklab.
HUE_STEP = 0.544  # of a circle
# Saturation and brightness.
SHADES = ((0.65, 0.95), (0.35, 0.95), (0.95, 0.8), (0.9, 0.6), (0.5, 0.7))


class View(NamedTuple):
    """What to draw of a sample. A task passes over what does not apply to it."""

    side: int | None = 480  # about the longest side of a layer; None is the full resolution
    threshold: float | None = None  # the lowest score that is drawn; None has the best F1
    position: int | None = None  # a volume's slice or a video's frame; None is the most telling
    only_class: str | None = None  # a key of ``result.per_class``
    earlier_frame: int | None = None  # to draw before ``position``; None is the most telling

    def step_for(self, shape: Sequence[int]) -> int:
        """How many pixels of an image lie between those of its layer."""
        return 1 if self.side is None else max(max(shape[:2]) // self.side, 1)

    def thinned(self, pixels: ArrayOrTensor) -> Array:
        """Every few rows and columns, so that neither is much longer than ``side``."""
        step = self.step_for(pixels.shape)
        return np.asarray(pixels[::step, ::step])

    def position_among(self, count: int, most_telling: int) -> int:
        """The slice to draw."""
        if self.position is None:
            return most_telling
        if not 0 <= self.position < count:
            raise InputError(
                f"This sample has no position {self.position}.", f"Give one from 0 to {count - 1}."
            )
        return self.position


DEFAULT_VIEW = View()


class Outline(NamedTuple):
    """One shape. A ``line`` is not closed, and a ``tag`` is just the label, at one point."""

    role: str  # one of COLOURS
    label: str
    points: Array  # N x 2
    shape: Literal["polygon", "line", "dots", "tag"] = "polygon"
    side: str = "truth"  # or "prediction"
    class_name: str = ""
    score: float | None = None  # for a true object, that of the prediction that found it
    colour: Colour | None = None  # in place of the role's

    @property
    def is_mistake(self) -> bool:
        return self.role not in ("right", "ignored")


class Panel(NamedTuple):
    """One picture. A layer of RGBA goes over the photograph, and one of RGB in its place."""

    title: str
    size: tuple[float, float]  # width and height, in the outlines' units
    layer: Array | None = None  # it covers all of ``size``, at any resolution
    outlines: Sequence[Outline] = ()
    kind: str = ""  # "truth", "prediction" or "errors", if it is one of those
    knows_size: bool = True  # otherwise ``size`` only holds the outlines, which are in pixels
    photograph: str = ""  # the name of one, such as a video's frame, in place of the sample's

    @property
    def hides_photograph(self) -> bool:
        return self.layer is not None and self.layer.shape[2] == 3


class Position(NamedTuple):
    """Where a drawing lies in a volume or a video."""

    noun: str  # "slice" or "frame"
    index: int  # type: ignore[assignment]  # a slice from 0, or a frame's own number
    count: int  # type: ignore[assignment]
    first: int = 0  # the lowest index
    neighbours: tuple[int, int] | None = None  # to step back and on to; None is 1 away
    earlier_frame: int | None = None  # that is drawn before this one


class Drawing(NamedTuple):
    """One sample. Each line of text is a title, and pieces that each are marked or not."""

    panels: Sequence[Panel] = ()
    legend: Mapping[str, str] = {}  # what each role means
    lines: Sequence[tuple[str, Sequence[tuple[str, bool]]]] = ()
    class_key: Mapping[str, Colour] = {}  # of the layers that are coloured by class
    position: Position | None = None
    threshold: float | None = None  # the lowest score that is drawn
    plots: Sequence[Plot] = ()


def colour_of(number: int) -> Colour:
    """A colour for a class or a track, unlike those of the numbers near it."""
    hue = (number * HUE_STEP + 0.55) % 1
    red, green, blue = colorsys.hsv_to_rgb(hue, *SHADES[number % len(SHADES)])
    return round(255 * red), round(255 * green), round(255 * blue)
