"""``Result.draw``: one sample as one image, with its title, panels, text and legend."""

import io
import math
import os
from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np
from PIL import Image, ImageDraw

from snellen.analysis.samples import sample_rows
from snellen.core import options
from snellen.core.errors import InputError, clipped, listed, printable, quote_for_message
from snellen.core.explain.drawing import COLOURS, Colour, Drawing, Panel, View
from snellen.core.ids import as_id
from snellen.core.result import Result
from snellen.formats.folders import image_stem
from snellen.formats.source import is_path
from snellen.report.captions import drawing_facts, mistake_lists, shortened_pieces, shown_figures
from snellen.report.classes import class_called
from snellen.report.labels import font_of
from snellen.report.photographs import (
    Photograph,
    PhotographFolder,
    given_photograph,
    photograph_for,
)
from snellen.report.pictures import font_size_for, render_panel
from snellen.report.terminal import number_text

GAP = 10  # pixels
PANELS_IN_A_ROW = 3
MOST_KEYS = 40  # classes
WHITE, INK, FAINT, MARK = (255, 255, 255), (28, 36, 48), (95, 107, 122), (251, 211, 184)


class Words(NamedTuple):
    """Text that stays on one line, after a square of colour if it has one."""

    text: str
    ink: Colour = INK
    swatch: Colour | None = None
    is_marked: bool = False


def sample_picture(
    result: Result, key: object, images: object, view: View, truth: object, prediction: object
) -> Image.Image:
    """``key`` is a sample's id or other name, and ``images`` a folder or one photograph."""
    sample, view = _sample_called(result, key), _checked(result, view)
    assert view.side is not None
    explainer = result.explainer
    if (truth is None) != (prediction is None):
        raise InputError("Give both truth= and prediction=, or neither.")
    if truth is not None:
        explainer = explainer.with_arrays(sample, truth, prediction)
    drawing = explainer.drawing(sample, view)
    panels = _rendered_panels(result, sample, drawing, images, view.side)
    font_size = max(font_size_for(view.side), 14)
    rows = [
        _row_of_panels(panels[start : start + PANELS_IN_A_ROW], font_size)
        for start in range(0, len(panels), PANELS_IN_A_ROW)
    ]
    width = max(view.side, 320, *(row.width for row in rows))
    above = [_paragraph(words, width, font_size) for words in _heading(result, sample, drawing)]
    below = [_paragraph(words, width, font_size) for words in _legend(drawing) if words]
    blocks = [*above, *rows, *below, *_charts(drawing, width)]

    height = sum(block.height + GAP for block in blocks) + GAP
    picture = Image.new("RGB", (width + 2 * GAP, height), WHITE)
    top = GAP
    for block in blocks:
        picture.paste(block, (GAP, top))
        top += block.height + GAP
    return picture


def _sample_called(result: Result, key: object) -> int:
    name = as_id(key)
    if name in result.tally.positions:
        return result.tally.positions[name]
    aliases = dict(result.explainer.aliases())
    for alias in () if name is None else (name, image_stem(str(name))):
        if alias in aliases:
            return aliases[alias]
    raise InputError(
        f"No sample has the id {quote_for_message(key)}.",
        f"The ids are {listed(result.tally.ids, 4)}.",
    )


def _checked(result: Result, view: View) -> View:
    side, threshold, position, only_class, _ = view
    if threshold is not None:
        threshold = options.checked("threshold", threshold, options.number(-math.inf))
    if position is not None:
        position = options.checked("position", position, options.whole_number(0, 2**53))
    if only_class is not None:
        only_class = class_called(only_class, result)
    side = options.checked("side", side, options.whole_number(32, 4096))
    return View(side, threshold, position, only_class)


def _rendered_panels(
    result: Result, sample: int, drawing: Drawing, images: object, side: int
) -> list[tuple[str, Image.Image]]:
    """Each with its title. A task that draws nothing shows the photograph alone."""
    panels = drawing.panels
    if not panels and images is not None:
        panels = [Panel("", (1, 1), knows_size=False)]
    folder, path = None, None
    if is_path(images) and os.path.isdir(images):
        folder = PhotographFolder(images, len(result.tally) == 1)
        path = folder.paths_of(result, [sample]).get(sample)
    elif images is not None:
        panels = [panel for panel in panels if not _is_other_frame(panel, drawing)]

    def photograph_of(panel: Panel) -> Photograph | None:
        if images is None or panel.hides_photograph:
            return None
        if folder is None:
            return given_photograph(images, panel.size if panel.knows_size else None)
        photograph = photograph_for(panel, path, folder, side)
        if photograph is None and not _is_other_frame(panel, drawing):
            name = quote_for_message(panel.photograph or result.tally.ids[sample])
            raise InputError(
                f"No photograph of {name} can be read in {images}, or several folders have one.",
                "Give that photograph itself as images, or leave images out.",
            )
        return photograph

    return [(panel.title, render_panel(panel, photograph_of(panel), side)) for panel in panels]


def _is_other_frame(panel: Panel, drawing: Drawing) -> bool:
    """Whether it shows a video before or after the frame that was asked for."""
    if not panel.photograph or drawing.position is None:
        return False
    return not panel.photograph.endswith(f"/{drawing.position.index}")


def _heading(result: Result, sample: int, drawing: Drawing) -> Iterator[list[Words]]:
    """The id and the sample's scores, and then each of the drawing's lines of text."""
    row = sample_rows(result, np.array([sample]))[0]
    heading = [Words(clipped(row["id"], 60) + "    ")]
    for name, value in shown_figures(row, drawing).items():
        heading.append(Words(f"{clipped(name)} {number_text(value)}    ", FAINT))
    yield heading + [Words(f"{fact}    ", FAINT) for fact in drawing_facts(drawing)]
    for title, pieces in drawing.lines:
        letters = [
            Words(printable(letter), is_marked=is_marked)
            for text, is_marked in shortened_pieces(pieces)
            for letter in text
        ]
        yield [Words(f"{title}:  ", FAINT), *letters]


def _legend(drawing: Drawing) -> Iterator[list[Words]]:
    """The roles, the classes' colours, and the mistakes by name."""
    yield [Words(f"{text}    ", swatch=COLOURS[role]) for role, text in drawing.legend.items()]
    key = [Words(f"{clipped(name)}    ", swatch=rgb) for name, rgb in drawing.class_key.items()]
    if len(key) > MOST_KEYS:
        key[MOST_KEYS:] = [Words(f"and {len(key) - MOST_KEYS:,} smaller classes", FAINT)]
    yield [Words("classes:  ", FAINT), *key] if key else []
    for _, meaning, names in mistake_lists(drawing):
        yield [Words(f"{meaning}:  ", FAINT), *(Words(f"{word} ") for word in names.split(" "))]


def _charts(drawing: Drawing, width: int) -> Iterator[Image.Image]:
    for plot in drawing.plots:
        from snellen.report.charts import styled
        from snellen.report.plots import drawable, figure_of_plots

        content = io.BytesIO()
        figure = figure_of_plots([drawable(plot)])
        figure.set_figwidth(max(width / 120, figure.get_figwidth()))
        with styled():
            figure.savefig(content, format="png", dpi=width / figure.get_figwidth())
        yield Image.open(content).convert("RGB")


def _row_of_panels(panels: Sequence[tuple[str, Image.Image]], font_size: int) -> Image.Image:
    """Side by side, each under its title."""
    top = round(1.5 * font_size) if any(title for title, _ in panels) else 0
    width = sum(image.width + GAP for _, image in panels) - GAP
    row = Image.new("RGB", (width, top + max(image.height for _, image in panels)), WHITE)
    left = 0
    for title, image in panels:
        ImageDraw.Draw(row).text((left, 0), printable(title), INK, font_of(font_size))
        row.paste(image, (left, top))
        left += image.width + GAP
    return row


def _paragraph(words: Sequence[Words], width: int, font_size: int) -> Image.Image:
    """From left to right, on as many lines as they need."""
    font, line_height = font_of(font_size), round(1.4 * font_size)
    places = []
    left, top = 0.0, 0
    for each in words:
        indent = line_height if each.swatch else 0
        length = indent + font.getlength(each.text)
        if left and left + length > width:
            left, top = 0, top + line_height
        places.append((left, top, indent, length))
        left += length

    image = Image.new("RGB", (width, top + line_height), WHITE)
    pen = ImageDraw.Draw(image)
    for each, (left, top, indent, length) in zip(words, places, strict=True):
        middle = top + line_height / 2
        if each.is_marked:
            pen.rectangle((left, top, left + length, top + line_height), MARK)
        if each.swatch:
            half = 0.45 * font_size
            pen.rectangle((left, middle - half, left + 2 * half, middle + half), each.swatch)
        pen.text((left + indent, middle), each.text, each.ink, font, anchor="lm")
    return image
