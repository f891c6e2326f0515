"""Draw the README's chart from docs/performance.md: python -m tools.draw_speed_chart"""

import re
from typing import NamedTuple

from matplotlib.figure import Figure

from tools.figure_style import BLUE, DOCS, GREY, new_figure, save

# The workloads in the chart. Each is the usual way to run a task, and not its best case.
WORKLOADS = {
    "files/boxes": "COCO boxes",
    "files/masks": "COCO masks",
    "files/keypoints": "COCO keypoints",
    "tracking/mot17": "Tracking, MOT17's size",
    "panoptic/png": "Panoptic, from PNGs",
    "semantic/png": "Semantic, from PNGs",
    "overlap/organ": "Dice and HD95",
    "restoration/ssim": "SSIM",
    "generation/fid": "FID, from features",
    "classification/csv": "Classification, from CSV",
    "regression/csv": "Regression, from CSV",
}


class Timing(NamedTuple):
    """One row of the table, as it is written there."""

    ours: str
    peer: str
    ratio: float


def read_timings(page: str) -> dict[str, Timing]:
    """By workload, from every table that has the columns snellen, Fastest peer and Ratio."""
    timings = {}
    for table in re.findall(r"(?:^\|.*\n)+", page, re.MULTILINE):
        titles, _, *rows = (
            [cell.strip(" `*") for cell in line.split("|")[1:-1]] for line in table.splitlines()
        )
        if not {"snellen", "Fastest peer", "Ratio"} <= set(titles):
            continue
        for cells in rows:
            row = dict(zip(titles, cells, strict=True))
            ours, peer = (row[title].partition(", ")[0] for title in ("snellen", "Fastest peer"))
            timings[cells[0]] = Timing(ours, peer, float(row["Ratio"]))
    return timings


def speed_chart() -> Figure:
    timings = read_timings((DOCS / "performance.md").read_text(encoding="utf-8"))
    shown = [timings[workload] for workload in WORKLOADS]
    ratios = [timing.ratio for timing in shown]
    figure = new_figure(0.9 + 0.33 * len(shown))
    axes = figure.subplots()
    colours = [BLUE if ratio >= 1 else GREY for ratio in ratios]
    bars = axes.barh(list(WORKLOADS.values()), ratios, 0.7, color=colours)
    notes = [f"{timing.ratio:.1f}x   {timing.ours}, against {timing.peer}" for timing in shown]
    background = {"facecolor": "white", "edgecolor": "none", "pad": 1}
    axes.bar_label(bars, notes, padding=5, fontsize=10, bbox=background)
    axes.axvline(1, color="black", lw=0.8, linestyle="--", zorder=0)
    axes.invert_yaxis()
    axes.set(xlim=(0, max(ratios) * 1.9), xlabel="times as fast as the fastest other tool")
    axes.tick_params(left=False)
    return figure


if __name__ == "__main__":
    save(speed_chart(), "speed")
