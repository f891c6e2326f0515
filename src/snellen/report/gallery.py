"""The worst samples, drawn over their photographs."""

import base64
import io
import os
from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
from PIL import Image

from snellen.analysis.samples import sample_rows, worst_samples
from snellen.core.errors import InputError, counted
from snellen.core.explain.plot_data import Drawing, Outline, Panel
from snellen.core.ids import Id
from snellen.core.result import Result
from snellen.formats.folders import IMAGE_ENDINGS, ending_of, image_stem
from snellen.formats.source import FilePath

SAMPLES = 8
SIDE = 480  # pixels, of the longer side of a panel
LETTER = 11  # the width of one, in those pixels
MOST_TITLES = 12  # of the outlines in one panel
PAPER = (238, 241, 245)


def data_uri(kind: str, content: bytes) -> str:
    """For a page that needs no other file."""
    return f"data:image/{kind};base64,{base64.b64encode(content).decode()}"


def photographs_in(folder: FilePath) -> dict[Id, str]:
    """By stem, at any depth."""
    if not os.path.isdir(folder):
        raise InputError(
            f"{os.fspath(folder)} is not a folder.", "Give the folder of the photographs."
        )
    found: dict[Id, str] = {}
    for root, inner, names in os.walk(folder):
        inner.sort()
        for name in sorted(names):
            if name[0] != "." and ending_of(name) in IMAGE_ENDINGS:
                stem = image_stem(name)
                found.setdefault(stem, os.path.join(root, name))
                if isinstance(stem, str) and stem.isdecimal():  # a number padded with zeros
                    found.setdefault(int(stem), os.path.join(root, name))
    return found


def gallery_of(result: Result, photographs: Mapping[Id, str] | None) -> dict[str, Any]:
    """The cards, their legend, and remarks on what is left out."""
    explainer, samples = result.explainer, worst_samples(result, SAMPLES)
    paths = _photograph_paths(result, set(samples.tolist()), photographs) if photographs else {}
    cards = []
    legend: dict[str, str] = {}
    remarks = []
    lacking = 0
    for sample, row in zip(samples.tolist(), sample_rows(result, samples), strict=True):
        try:
            drawing = explainer.drawing(sample)
        except InputError as error:
            remarks.append(f"Some drawings are left out. {str(error).splitlines()[0]}")
            drawing = Drawing()
        panels = list(drawing.panels)
        is_whole = bool(panels) and all(
            each.layer is not None and each.layer.shape[2] == 3 for each in panels
        )
        photograph = None
        if not is_whole:
            photograph = _open_photograph(paths[sample]) if sample in paths else None
            if photograph is None:
                lacking += 1
        if photograph and not panels:
            panels = [Panel("", photograph.size)]
        legend |= drawing.legend
        shown = {
            key: value
            for key, value in row.items()
            if key not in ("id", *(title for title, _ in drawing.lines))
        }
        cards.append(
            {
                "id": row["id"],
                "figures": shown,
                "lines": drawing.lines,
                "panels": [
                    _render_panel(each, photograph, explainer.knows_size(sample)) for each in panels
                ],
            }
        )
    if photographs is not None and lacking:
        remarks.append(f"No photograph could be found or read for {counted(lacking, 'sample')}.")
    return {
        "cards": cards,
        "legend": legend,
        "remarks": list(dict.fromkeys(remarks)),
        "order": explainer.samples().key.title,
    }


def _photograph_paths(
    result: Result, samples: set[int], photographs: Mapping[Id, str]
) -> dict[int, str]:
    """For those of some samples that have one, under any of their names."""
    paths = {}
    for name, sample in result.explainer.aliases():
        if sample in samples:
            path = photographs.get(name) or photographs.get(image_stem(str(name)))
            if path:
                paths[sample] = path
    return paths


def _open_photograph(path: str) -> Image.Image | None:
    try:
        with Image.open(path) as image:
            if image.mode.startswith(("I", "F")):  # deep grey, which a plain conversion would clip
                values = np.asarray(image, np.float64)
                return Image.fromarray(
                    (values * (255 / max(values.max(), 1e-30))).clip(0, 255).astype(np.uint8)
                ).convert("RGB")
            return image.convert("RGB")
    except (OSError, ValueError, Image.DecompressionBombError):
        return None


def _render_panel(panel: Panel, photograph: Image.Image | None, is_sized: bool) -> dict[str, Any]:
    """A picture, and outlines in its pixels."""
    width, height = panel.size if is_sized or photograph is None else photograph.size
    scale = SIDE / max(width, height, 1e-9)
    size = max(round(width * scale), 1), max(round(height * scale), 1)
    is_photo = photograph is not None or (panel.layer is not None and panel.layer.shape[2] == 3)
    canvas = (
        photograph.resize(size, reducing_gap=2) if photograph else Image.new("RGB", size, PAPER)
    )
    if panel.layer is not None:
        layer = (
            Image.fromarray(np.ascontiguousarray(panel.layer))
            .convert("RGBA")
            .resize(size, Image.Resampling.NEAREST)
        )
        canvas.paste(layer, mask=layer)
    kind = "jpeg" if is_photo else "png"
    content = io.BytesIO()
    canvas.save(content, kind, quality=85)
    return {
        "title": panel.title,
        "size": size,
        "picture": data_uri(kind, content.getvalue()),
        "outlines": _place_outlines(panel.outlines, scale, size),
    }


def _place_outlines(
    outlines: Sequence[Outline], scale: float, size: tuple[int, int]
) -> list[dict[str, Any]]:
    """Each in the picture's pixels. A mistake gets a title if that would cover no other."""
    placed = []
    titles: list[tuple[float, float, float]] = []  # the row, start and end of each
    for role, label, points, is_closed in outlines:
        if not len(points):
            continue
        places = (points * scale).clip(-SIDE, 2 * SIDE).round(1)
        x, y = places.min(axis=0).clip([2, 20], [max(size[0] - 60, 2), size[1]]).tolist()
        reach = x + LETTER * min(len(label), 25)
        is_free = not any(
            abs(y - row) < 2 * LETTER and x < end and start < reach for row, start, end in titles
        )
        is_mistake = role not in ("right", "ignored")
        is_titled = bool(label) and is_mistake and is_free and len(titles) < MOST_TITLES
        if is_titled:
            titles.append((y, x, reach))
        placed.append(
            {
                "role": role,
                "label": label,
                "points": places.tolist(),
                "is_closed": is_closed,
                "is_titled": is_titled,
                "x": x,
                "y": y - 3,
            }
        )
    return placed
