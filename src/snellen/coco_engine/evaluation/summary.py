"""The means that a summary reports."""

from collections.abc import Sequence
from typing import Literal, NamedTuple

import numpy as np

from snellen.coco_engine.evaluation.accumulate import UNDEFINED, CurveArrays
from snellen.coco_engine.settings import EvaluationSettings

_TITLES = {"precision": "Average Precision  (AP)", "recall": "Average Recall     (AR)"}


class SummaryLine(NamedTuple):
    """Which values one mean covers."""

    array: Literal["precision", "recall"]
    max_detections: int
    iou_threshold: float | None = None  # by default, all
    size_range: str = "all"  # one of ``areaRngLbl``
    categories: Sequence[int] | None = None  # positions in ``catIds``; by default, all


def mean_of_line(
    line: SummaryLine, arrays: CurveArrays, settings: EvaluationSettings, precision_caps: list[int]
) -> float:
    """The mean of the defined values; -1 if there are none.

    ``precision_caps`` are the caps along the last axis of the precision.
    """
    values = arrays[line.array]
    if line.iou_threshold is not None:
        values = values[np.equal(settings.iouThrs, line.iou_threshold)]
    caps = precision_caps if line.array == "precision" else settings.maxDets
    cap_places = [place for place, cap in enumerate(caps) if cap == line.max_detections]
    bands = [place for place, name in enumerate(settings.areaRngLbl) if name == line.size_range]
    values = values[..., bands, cap_places]
    if line.categories is not None:
        values = values[..., list(line.categories), :]
    known = values[values > UNDEFINED]
    return float(known.mean()) if len(known) else UNDEFINED


def precision_caps_of(lines: Sequence[SummaryLine], settings: EvaluationSettings) -> list[int]:
    """The caps at which the lines read the precision."""
    wanted = {line.max_detections for line in lines if line.array == "precision"}
    return [int(cap) for cap in settings.maxDets if cap in wanted]


def describe_line(
    line: SummaryLine, mean: float, settings: EvaluationSettings, categories: str = ""
) -> str:
    """The line as it is printed. ``categories`` is text that names those it covers."""
    if line.iou_threshold is None:
        thresholds = f"{settings.iouThrs[0]:0.2f}:{settings.iouThrs[-1]:0.2f}"
    else:
        thresholds = f"{line.iou_threshold:0.2f}"
    scope = f"IoU={thresholds:<9} | area={line.size_range:>6s} | maxDets={line.max_detections:>3d}"
    return f" {_TITLES[line.array]} @[ {scope} {categories}] = {mean:0.3f}"
