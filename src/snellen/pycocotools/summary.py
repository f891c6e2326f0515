"""``COCOeval.summarize``: the printed lines and ``stats``."""

from typing import Any

import numpy as np

from snellen.core.arrays import Floats
from snellen.pycocotools.params import Params

TITLES = {"precision": "Average Precision  (AP)", "recall": "Average Recall     (AR)"}
Line = tuple[str, float | None, str, int]  # the array, the threshold, the band and the cap


def summarise(arrays: dict[str, Any], settings: Params, curves_at: list[int]) -> Floats:
    """Print each of the usual means, and return them. Undefined is -1 here.

    ``curves_at`` are the caps along the last axis of the precision.
    """
    stats = []
    for name, threshold, band, cap in _lines(settings):
        values, thresholds = arrays[name], settings.iouThrs
        span = f"{thresholds[0]:0.2f}:{thresholds[-1]:0.2f}"
        if threshold is not None:
            values, span = values[np.equal(thresholds, threshold)], f"{threshold:0.2f}"
        bands = [place for place, label in enumerate(settings.areaRngLbl) if label == band]
        axis = curves_at if name == "precision" else settings.maxDets
        caps = [place for place, most in enumerate(axis) if most == cap]
        values = values[..., bands, caps]
        known = values[values > -1]
        stats.append(known.mean() if len(known) else -1.0)
        where = f"IoU={span:<9} | area={band:>6s} | maxDets={cap:>3d}"
        print(f" {TITLES[name]} @[ {where} ] = {stats[-1]:0.3f}")
    return np.array(stats)


def caps_of_curves(settings: Params) -> list[int]:
    """The caps at which the summary reads the precision."""
    wanted = {cap for name, *_, cap in _lines(settings) if name == "precision"}
    return [int(cap) for cap in settings.maxDets if cap in wanted]


def _lines(settings: Params) -> list[Line]:
    if settings.iouType == "keypoints":
        parts = [(None, "all"), (0.5, "all"), (0.75, "all"), (None, "medium"), (None, "large")]
        return [(name, threshold, band, 20) for name in TITLES for threshold, band in parts]
    caps = settings.maxDets
    sizes, last = ("small", "medium", "large"), caps[2]
    return [
        ("precision", None, "all", 100 if 100 in caps else max(caps)),
        *(("precision", threshold, "all", last) for threshold in (0.5, 0.75)),
        *(("precision", None, band, last) for band in sizes),
        *(("recall", None, "all", cap) for cap in caps[:3]),
        *(("recall", None, band, last) for band in sizes),
    ]
