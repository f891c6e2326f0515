"""A sample's drawing for the browser, and the photographs under it."""

import io
import threading
from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np
from PIL import Image

from snellen.core.arrays import Array
from snellen.core.errors import InputError
from snellen.core.explain.drawing import Drawing, Outline, Panel, View
from snellen.explore.runs import ExploredRun
from snellen.report.photographs import PhotographFolder, Size, photograph_for
from snellen.report.pictures import Crop, backdrop, data_uri, units_of

PROBE_SIDE = 64  # pixels, of a picture that is opened only to see what it is
JPEG_QUALITY = 92


class Underlay(NamedTuple):
    """All that decides which photograph lies under a panel, and how it is turned."""

    sample_path: str | None
    panel: Panel  # without its layer and outlines


class ServedPhotograph(NamedTuple):
    underlay: Underlay
    units: Size  # that the outlines refer to
    pixels: tuple[int, int]


class Availability(NamedTuple):
    """What a run's tiles can show."""

    has_pictures: bool
    has_text: bool
    hint: str  # how to see more


class Drawings:
    """A photograph gets a number when a drawing needs it. A request can name it only by that."""

    def __init__(self, runs: Sequence[ExploredRun], folder: PhotographFolder | None) -> None:
        self._folder = folder
        self._paths = {run: folder.paths_of(run.result) if folder else {} for run in runs}
        self._numbers: dict[Underlay, int | None] = {}
        self._numbering = threading.Lock()
        self.photographs: list[ServedPhotograph] = []

    def availability(self, run: ExploredRun) -> Availability:
        """Judged by the worst sample."""
        sample = int(run.worst_first_at(run.threshold_for(None))[0])
        drawn = self.drawing(run, sample, View(PROBE_SIDE))
        hint = drawn["remark"]
        wants_photograph = not any(
            panel["is_opaque"] or panel["photograph"] is not None for panel in drawn["panels"]
        )
        if wants_photograph and not self._paths[run] and not hint:
            hint = "Start with --images DIR to see the photographs."
            if self._folder is not None:
                hint = f"No image in --images is named like a sample, such as {run.id_of(sample)}."
        return Availability(bool(drawn["panels"] or self._paths[run]), bool(drawn["lines"]), hint)

    def drawing(self, run: ExploredRun, sample: int, view: View) -> dict[str, Any]:
        """What cannot be drawn leaves the bare photograph, and a remark."""
        position, remark = int(run.positions[sample]), ""
        try:
            drawing = run.explainer.drawing(position, view)
        except InputError as error:
            drawing, remark = Drawing(), f"It cannot be drawn. {' '.join(str(error).split())}"
        path = self._paths[run].get(position)
        panels = [self._panel(panel, path) for panel in drawing.panels]
        if not panels:
            bare = self._panel(Panel("", (1, 1), knows_size=False), path)
            panels = [] if bare["photograph"] is None else [bare]
        return {
            "panels": panels,
            "legend": dict(drawing.legend),
            "class_key": list(drawing.class_key.items()),
            "lines": drawing.lines,
            "position": drawing.position and drawing.position._asdict(),
            "has_charts": bool(drawing.plots),
            "remark": remark,
        }

    def photograph(self, number: int, side: int, crop: Crop | None) -> bytes:
        """As a JPEG file, never larger than the photograph itself."""
        (path, panel), units, pixels = self.photographs[number]
        left, top, right, bottom = crop or (0, 0, *units)
        longer_side = max(np.array([right - left, bottom - top]) / units * pixels)
        scale = min(side / max(longer_side, 1), 1)
        photograph = photograph_for(panel, path, self._folder, max(round(min(pixels) * scale), 1))
        is_inside = max(left, 0) < min(right, units[0]) and max(top, 0) < min(bottom, units[1])
        if photograph is None or not is_inside:
            raise InputError("The photograph can no longer be read, or has no such region.")
        content = io.BytesIO()
        picture = backdrop(panel, photograph, max(round(longer_side * scale), 1), crop)
        picture.save(content, "jpeg", quality=JPEG_QUALITY, subsampling=0)
        return content.getvalue()

    def _panel(self, panel: Panel, sample_path: str | None) -> dict[str, Any]:
        number = None if panel.hides_photograph else self._number_of(panel, sample_path)
        return {
            "title": panel.title,
            "kind": panel.kind,
            "size": units_of(panel, None) if number is None else self.photographs[number].units,
            "photograph": number,
            "layer": None if panel.layer is None else _png_uri(panel.layer),
            "is_opaque": panel.hides_photograph,
            "outlines": [_outline(outline) for outline in panel.outlines],
        }

    def _number_of(self, panel: Panel, sample_path: str | None) -> int | None:
        """None if the panel has no photograph that can be read."""
        width, height = panel.size if panel.knows_size else (1, 1)
        bare = Panel("", (width, height), knows_size=panel.knows_size, photograph=panel.photograph)
        underlay = Underlay(sample_path, bare)
        if underlay in self._numbers:
            return self._numbers[underlay]
        photograph = photograph_for(bare, sample_path, self._folder, PROBE_SIDE)
        number = None
        if photograph is not None:
            with self._numbering:
                number = len(self.photographs)
                served = ServedPhotograph(underlay, units_of(bare, photograph), photograph.size)
                self.photographs.append(served)
        return self._numbers.setdefault(underlay, number)


def _png_uri(layer: Array) -> str:
    content = io.BytesIO()
    Image.fromarray(np.ascontiguousarray(layer)).save(content, "png", compress_level=1)
    return data_uri("png", content.getvalue())


def _outline(outline: Outline) -> dict[str, Any]:
    points = np.asarray(outline.points, float).reshape(-1, 2)
    return {
        "role": outline.role,
        "label": outline.label,
        "points": points[np.isfinite(points).all(axis=1)].round(5).tolist(),
        "shape": outline.shape,
        "side": outline.side,
        "colour": outline.colour,
    }
