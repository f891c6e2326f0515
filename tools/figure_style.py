"""What the manual's figures share."""

from pathlib import Path

import matplotlib
from matplotlib.figure import Figure

DOCS = Path(__file__).parent.parent / "docs"
BLUE, ORANGE, GREY = "#1c5fb0", "#d9730d", "#8a8f98"

matplotlib.rcParams.update({"axes.spines.top": False, "axes.spines.right": False, "font.size": 11})


def new_figure(height: float = 3.1) -> Figure:
    return Figure(figsize=(9, height), layout="constrained")


def save(figure: Figure, name: str) -> None:
    path = DOCS / "figures" / f"{name}.png"
    path.parent.mkdir(exist_ok=True)
    figure.savefig(path, dpi=110, metadata={"Software": None})
