"""A panel of a drawing, or a crop of it, as an image."""

import base64
from itertools import pairwise

import numpy as np
from PIL import Image, ImageDraw

from snellen.core.arrays import Floats
from snellen.core.explain.drawing import Outline, Panel
from snellen.core.explain.layers import OPACITY
from snellen.report.labels import PADDING, colour_of_outline, font_of, place_labels
from snellen.report.photographs import Photograph, Size

Crop = tuple[float, float, float, float]  # left, top, right and bottom, in the outlines' units

PAPER = (32, 38, 48)  # where there is no photograph
DASH = 6  # pixels


def data_uri(kind: str, content: bytes) -> str:
    """An image, for a page that needs no other file."""
    return f"data:image/{kind};base64,{base64.b64encode(content).decode()}"


def units_of(panel: Panel, photograph: Photograph | None) -> Size:
    """The width and height that a panel's outlines refer to."""
    width, height = panel.size if panel.knows_size or photograph is None else photograph.size
    return max(float(width), 1e-9), max(float(height), 1e-9)


def backdrop(
    panel: Panel, photograph: Photograph | None, side: int, crop: Crop | None = None
) -> Image.Image:
    """The photograph with the panel's layer over it, ``side`` pixels along its longer side."""
    picture = clear_backdrop(panel, photograph, side, crop)
    return Image.alpha_composite(Image.new("RGBA", picture.size, PAPER), picture).convert("RGB")


def clear_backdrop(
    panel: Panel, photograph: Photograph | None, side: int, crop: Crop | None = None
) -> Image.Image:
    """The same as RGBA, which is clear wherever it has neither a photograph nor a layer."""
    units = units_of(panel, photograph)
    shares = (np.array(crop or (0, 0, *units)) / np.tile(units, 2)).clip(0, 1)
    extent = (shares[2:] - shares[:2]) * (photograph.size if photograph else units)
    width, height = (side * extent / extent.max()).round().clip(min=1).astype(int).tolist()

    def cropped(image: Image.Image, resampling: Image.Resampling) -> Image.Image:
        left, top, right, bottom = (shares * np.tile(image.size, 2)).tolist()
        return image.resize((width, height), resampling, (left, top, right, bottom)).convert("RGBA")

    if panel.layer is None:
        layer = Image.new("RGBA", (width, height))
    else:
        layer = Image.fromarray(np.ascontiguousarray(panel.layer))
        is_enlarged = layer.width * (shares[2] - shares[0]) <= width
        layer = cropped(layer, Image.Resampling.NEAREST if is_enlarged else Image.Resampling.BOX)
    if photograph is not None:
        return Image.alpha_composite(cropped(photograph.image, Image.Resampling.BILINEAR), layer)
    # Nothing has to show through, so the colours can be those of the key.
    layer.putalpha(layer.getchannel("A").point(lambda level: min(level * 255 // OPACITY, 255)))
    return layer


def outlines_in_pixels(panel: Panel, units: Size, size: tuple[int, int]) -> list[Outline]:
    """Those that reach the picture, in its pixels. Mistakes come last, to lie on top."""
    limit = np.array(size)
    outlines = []
    for outline in sorted(panel.outlines, key=lambda outline: outline.is_mistake):
        points = outline.points / np.array(units) * limit
        if len(points) and (points.max(axis=0) >= 0).all() and (points.min(axis=0) <= limit).all():
            outlines.append(outline._replace(points=points.clip(-4 * limit, 5 * limit)))
    return outlines


def is_dashed(panel: Panel, outline: Outline) -> bool:
    """Where both sides share a panel, the truth is dashed."""
    return not panel.kind and outline.side == "truth"


def font_size_for(side: int) -> int:
    return max(round(side / 40), 11)


def render_panel(panel: Panel, photograph: Photograph | None, side: int) -> Image.Image:
    """The backdrop, with the outlines and as many labels as have room."""
    canvas = backdrop(panel, photograph, side)
    outlines = outlines_in_pixels(panel, units_of(panel, photograph), canvas.size)
    pen = ImageDraw.Draw(canvas)
    for outline in outlines:
        _draw_outline(pen, outline, max(round(side / 320), 2), is_dashed(panel, outline))
    font_size = font_size_for(side)
    for label in place_labels(outlines, canvas.size, font_size):
        right, bottom = label.left + label.width, label.top + label.height
        pen.rectangle((label.left, label.top, right, bottom), label.colour)
        start = label.left + PADDING * font_size, label.top + label.height / 2
        pen.text(start, label.text, label.ink, font_of(font_size), anchor="lm")
    return canvas


def _draw_outline(pen: ImageDraw.ImageDraw, outline: Outline, width: int, dashed: bool) -> None:
    colour, points = colour_of_outline(outline), outline.points
    if outline.shape == "dots":
        for x, y in points.tolist():
            pen.ellipse((x - width, y - width, x + width, y + width), colour)
    elif outline.shape != "tag":
        path = np.concatenate([points, points[:1]]) if outline.shape == "polygon" else points
        for stroke in _dashes(path) if dashed else [path]:
            pen.line(stroke.ravel().tolist(), colour, width)


def _dashes(path: Floats) -> list[Floats]:
    dashes = []
    for start, stop in pairwise(path):
        count = max(round(float(np.hypot(*(stop - start))) / (2 * DASH)), 1)
        dashes += list(np.linspace(start, stop, 2 * count + 1)[:-1].reshape(count, 2, 2))
    return dashes
