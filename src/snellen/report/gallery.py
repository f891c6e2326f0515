"""The worst samples, drawn over their photographs."""

import base64
import io
from typing import Any

from snellen.analysis.samples import sample_rows, worst_samples
from snellen.core.errors import InputError, counted
from snellen.core.explain.drawing import Drawing, Panel
from snellen.core.result import Result
from snellen.report.photographs import Photograph, PhotographFolder, open_photograph, photograph_for
from snellen.report.pictures import render_panel

SAMPLES = 8
SIDE = 480  # pixels, of the longer side of a panel


def data_uri(kind: str, content: bytes) -> str:
    """For a page that needs no other file."""
    return f"data:image/{kind};base64,{base64.b64encode(content).decode()}"


def gallery_of(result: Result, photographs: PhotographFolder | None) -> dict[str, Any]:
    """The cards, their legend, and remarks on what is left out."""
    explainer, samples = result.explainer, worst_samples(result, SAMPLES)
    paths = photographs.paths_of(result) if photographs else {}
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
        photograph = open_photograph(paths[sample]) if sample in paths else None
        if photograph is None and not (panels and all(each.hides_photograph for each in panels)):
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
                    _render_panel(each, photograph_for(each, paths.get(sample), photographs, SIDE))
                    for each in panels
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


def _render_panel(panel: Panel, photograph: Photograph | None) -> dict[str, Any]:
    content = io.BytesIO()
    picture = render_panel(panel, photograph, SIDE)
    kind = "jpeg" if photograph or panel.hides_photograph else "png"
    picture.save(content, kind, quality=85)
    uri = data_uri(kind, content.getvalue())
    return {"title": panel.title, "size": picture.size, "picture": uri}
