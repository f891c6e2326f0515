"""One sample's card in a gallery: its panels as SVG content, and its mistakes in words."""

import io
from collections.abc import Sequence
from typing import Any

from snellen.core.explain.drawing import Drawing, Outline, Panel
from snellen.core.result import Result
from snellen.report.captions import drawing_facts, mistake_lists, shortened_pieces, shown_figures
from snellen.report.labels import MOST_ALIKE, PADDING, colour_of_outline, place_labels
from snellen.report.photographs import Photograph, PhotographFolder, photograph_for
from snellen.report.pictures import (
    clear_backdrop,
    data_uri,
    is_dashed,
    outlines_in_pixels,
    units_of,
)
from snellen.report.plots import drawable
from snellen.report.sections.figures import figure_of_plot

SIDE = 900  # pixels, of the longer side of an enlarged panel
# On a typical screen, in CSS pixels: the width and height that a panel gets, and its labels' size.
ON_SCREEN = {"small": (300, 400, 10.5), "enlarged": (1100, 750, 14)}
MOST_OUTLINES = 1000  # in one panel
LOSSLESS_SIDE = 256  # up to which a photograph is kept as PNG


class CardMaker:
    """Makes the cards of one run. ``pictures`` numbers each image that the page must hold."""

    def __init__(
        self, result: Result, folder: PhotographFolder | None, pictures: dict[str, int]
    ) -> None:
        self._result, self._folder, self._pictures = result, folder, pictures
        self._paths = folder.paths_of(result) if folder else {}

    def card(self, sample: int, figures: dict[str, Any], drawing: Drawing) -> dict[str, Any]:
        panels = drawing.panels or [Panel("", (1, 1), knows_size=False)]
        path = self._paths.get(sample)
        rendered, lacks_photograph = [], False
        for panel in panels:
            photograph = photograph_for(panel, path, self._folder, SIDE)
            if self._folder and photograph is None and not panel.hides_photograph:
                lacks_photograph = True
            if drawing.panels or photograph:
                rendered.append(self._panel(panel, photograph))
        return {
            "id": str(self._result.tally.ids[sample]),
            "figures": shown_figures(figures, drawing),
            "facts": drawing_facts(drawing),
            "lines": [(title, shortened_pieces(pieces)) for title, pieces in drawing.lines],
            "panels": rendered,
            "charts": [figure_of_plot(drawable(plot)) for plot in drawing.plots],
            "class_key": drawing.class_key,
            "mistakes": mistake_lists(drawing),
            "lacks_photograph": lacks_photograph,
        }

    def _panel(self, panel: Panel, photograph: Photograph | None) -> dict[str, Any]:
        picture, stored_size = _encoded_backdrop(panel, photograph)
        zoom = SIDE / max(stored_size)
        size = max(round(zoom * stored_size[0]), 1), max(round(zoom * stored_size[1]), 1)
        every_outline = outlines_in_pixels(panel, units_of(panel, photograph), size)
        outlines = every_outline[-MOST_OUTLINES:]  # the mistakes come last
        # A card has room only for the labels of mistakes, and those that explain a colour.
        telling = [outline for outline in outlines if outline.is_mistake or outline.colour]
        return {
            "title": panel.title,
            "size": size,
            "shows_pixels": zoom >= 3,
            "picture": self._pictures.setdefault(picture, len(self._pictures)),
            "shapes": [
                {
                    "kind": outline.shape,
                    "role": outline.role,
                    "label": outline.label,
                    "points": outline.points.round(1).tolist(),
                    "colour": colour_of_outline(outline),
                    "is_dashed": is_dashed(panel, outline),
                }
                for outline in outlines
                if outline.shape != "tag"
            ],
            "left_out": len(every_outline) - len(outlines),
            "label_sets": [
                _label_set("small", telling, size),
                _label_set("enlarged", outlines, size),
            ],
        }


def _label_set(name: str, outlines: Sequence[Outline], size: tuple[int, int]) -> dict[str, Any]:
    width, height, text_size = ON_SCREEN[name]
    font_size = round(text_size * max(size[0] / width, size[1] / height))
    labels = place_labels(
        outlines, size, font_size, MOST_ALIKE if name == "small" else len(outlines)
    )
    return {"name": name, "font_size": font_size, "padding": PADDING * font_size, "labels": labels}


def _encoded_backdrop(panel: Panel, photograph: Photograph | None) -> tuple[str, tuple[int, int]]:
    """As a data URI with no more pixels than it has, and its size."""
    sides = [*(photograph.size if photograph else ())]
    if panel.layer is not None:
        sides += panel.layer.shape[:2]
    image = clear_backdrop(panel, photograph, min(max(sides, default=SIDE), SIDE))
    is_photograph = photograph is not None or panel.hides_photograph
    kind = "jpeg" if is_photograph and max(image.size) > LOSSLESS_SIDE else "png"
    if is_photograph:
        image = image.convert("RGB")
    content = io.BytesIO()
    image.save(content, kind, quality=92 if panel.hides_photograph else 75)
    return data_uri(kind, content.getvalue()), image.size
