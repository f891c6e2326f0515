"""The words that go with a drawing, on the page and in a picture."""

from collections import Counter
from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

from snellen.core.errors import clipped
from snellen.core.explain.drawing import Drawing
from snellen.report.pictures import is_dashed

MOST_FIGURES = 8
MOST_NAMES = 10  # in a list of mistakes
CONTEXT = 60  # right characters that are kept on each side of a mistake
MOST_CHARACTERS = 3000  # of one line of text

Pieces = Sequence[tuple[str, bool]]  # of text, each marked as wrong or not


class MistakeList(NamedTuple):
    """The shapes of one role, such as ``missed``: ``person (3), dog``."""

    role: str
    meaning: str
    names: str


def shown_figures(row: Mapping[str, Any], drawing: Drawing) -> dict[str, Any]:
    """The first of a sample's defined scores, without what its title and its drawing say."""
    repeated = ("id", *(title for title, _ in drawing.lines))
    names = [name for name, value in row.items() if name not in repeated and value is not None]
    return {name: row[name] for name in names[:MOST_FIGURES]}


def drawing_facts(drawing: Drawing) -> list[str]:
    """How it was drawn."""
    facts = []
    if drawing.threshold is not None:
        facts.append(f"scores from {drawing.threshold}")
    if drawing.position is not None and drawing.position.noun == "slice":  # frames have titles
        facts.append(f"slice {drawing.position.index} (of {drawing.position.count:,})")
    if any(is_dashed(panel, outline) for panel in drawing.panels for outline in panel.outlines):
        facts.append("the truth is dashed")
    return facts


def mistake_lists(drawing: Drawing) -> list[MistakeList]:
    """They name the shapes whose labels have no room, too."""
    names: dict[tuple[str, str], Counter[str]] = {}
    for panel in drawing.panels:
        if panel.kind in ("truth", "prediction"):
            for outline in panel.outlines:
                if outline.is_mistake and outline.shape in ("polygon", "tag"):
                    name = clipped(outline.class_name or outline.label or "unnamed")
                    names.setdefault((outline.role, panel.kind), Counter())[name] += 1
    lists = []
    for (role, side), counts in names.items():
        commonest = counts.most_common(MOST_NAMES)
        text = ", ".join(name if count == 1 else f"{name} ({count:,})" for name, count in commonest)
        rest = counts.total() - sum(count for _, count in commonest)
        if rest:
            text += f" and {rest:,} more"
        meaning = drawing.legend.get(role, role)
        if (role, "truth") in names and (role, "prediction") in names:
            meaning += f", in the {side}"
        lists.append(MistakeList(role, meaning, text))
    return lists


def shortened_pieces(pieces: Pieces) -> Pieces:
    """Long stretches of right text are left out first, and then the end of a very long line."""
    shortened = []
    for text, is_marked in pieces:
        if not is_marked and len(text) > 4 * CONTEXT:
            gap = f" [{len(text) - 2 * CONTEXT:,} right characters] "
            text = text[:CONTEXT] + gap + text[-CONTEXT:]
        shortened.append((text, is_marked))
    room = MOST_CHARACTERS
    for at, (text, is_marked) in enumerate(shortened):
        if len(text) > room:
            return [*shortened[:at], (text[:room], is_marked), (" [the rest is left out]", False)]
        room -= len(text)
    return shortened
