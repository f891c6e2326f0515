"""Drawings of an image's text regions, and of the edits in a row of text."""

import numpy as np
from rapidfuzz.distance import Levenshtein

from snellen.core.arrays import offsets_of
from snellen.core.explain.drawing import Drawing, Outline, Panel
from snellen.core.tally import Tally

MARGIN = 1.05  # around the regions, as the image's size is not known


def region_drawing(image: Tally, reads_text: bool) -> Drawing:
    """From the tally of one image."""
    sides = {
        "truth": _outlines(image, "truth", "truth", "missed"),
        "prediction": _outlines(image, "predictions", "prediction", "false"),
    }
    points = [outline.points for outlines in sides.values() for outline in outlines]
    width, height = MARGIN * np.concatenate([np.ones((1, 2)), *points]).max(axis=0)
    panels = [
        Panel(side, (width, height), None, outlines, side, knows_size=False)
        for side, outlines in sides.items()
    ]
    legend = {"right": "right", "missed": "missed", "false": "false", "ignored": "not counted"}
    if reads_text:
        legend["near"] = "misread"
    return Drawing(panels, legend)


def _outlines(image: Tally, table_name: str, side: str, failure: str) -> list[Outline]:
    table = image.tables[table_name]
    points, offsets = image.tables[f"{table_name} points"]["point"], offsets_of(table["points"])
    roles = np.select(
        [~table["counts"], table["right"] > 0, table["found"] > 0],
        ["ignored", "right", "near"],
        failure,
    )
    labels = np.where(table["counts"], table["text"], "")
    return [
        Outline(role, labels[at], points[offsets[at] : offsets[at + 1]], side=side)
        for at, role in enumerate(roles.tolist())
    ]


def edit_drawing(true: str, read: str) -> Drawing:
    """Both texts, with the characters that differ marked."""
    true_pieces, read_pieces = [], []
    for step in Levenshtein.opcodes(true, read):
        is_edit = step.tag != "equal"
        true_pieces.append((true[step.src_start : step.src_end], is_edit))
        read_pieces.append((read[step.dest_start : step.dest_end], is_edit))
    return Drawing(lines=[("truth", true_pieces), ("read", read_pieces)])
