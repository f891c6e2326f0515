"""Bring a saved run's manifest from any released format to the current one."""

from collections.abc import Callable
from typing import Any

from snellen.core.protocol import UNRECORDED

FORMAT = 2
Manifest = dict[str, Any]


def migrated(manifest: Manifest) -> Manifest:
    """The same run, as the current format describes it."""
    for number in range(manifest["format"], FORMAT):
        manifest = _STEPS[number](manifest) | {"format": number + 1}
    return manifest


def _from_format_1(manifest: Manifest) -> Manifest:
    """Format 1 did not record what was inferred, or why a metric is undefined."""
    tally = manifest["tally"] | {"inferred": []}
    if manifest["task"] == "panoptic":
        manifest = _with_panoptic_rules(manifest)
    if manifest["task"] == "detection":
        manifest = _with_ultralytics_rules(_with_lvis_switches(manifest))
    if manifest["task"] == "classification":
        manifest = _with_multi_label(manifest)
    return manifest | {"inferred": [], "why_undefined": {}, "tally": tally}


def _with_panoptic_rules(manifest: Manifest) -> Manifest:
    """Format 1 kept ``things`` among the options, and did not keep ``ignore``."""
    options = dict(manifest["options"])
    rules = {"things": options.pop("things"), "ignore": UNRECORDED}
    return manifest | {"options": options, "protocol": manifest["protocol"] | rules}


def _with_multi_label(manifest: Manifest) -> Manifest:
    """Format 1 read every truth with a column for each class as ``multi_label`` now does."""
    is_multi_label = manifest["tally"]["facts"]["kind"] == "multi-label"
    return manifest | {"options": manifest["options"] | {"multi_label": is_multi_label}}


def _with_lvis_switches(manifest: Manifest) -> Manifest:
    """Format 1 had one switch, ``federated``, for four rules."""
    rules = dict(manifest["protocol"])
    names = "only_checked_classes", "excuse_partial_classes", "drop_empty_shapes", "by_frequency"
    switches = dict.fromkeys(names, rules.pop("federated"))
    return manifest | {"protocol": rules | switches}


def _with_ultralytics_rules(manifest: Manifest) -> Manifest:
    """Format 1 had no P and R, and gave Ultralytics' rotated boxes the IoU of polygons."""
    rules = manifest["protocol"]
    if not rules["name"].startswith("ultralytics"):
        return manifest
    rotated_iou = "polygon" if rules["geometry"] == "rotated" else "probiou"
    return manifest | {"protocol": rules | {"rotated_iou": rotated_iou, "at_best_f1": True}}


_STEPS: dict[int, Callable[[Manifest], Manifest]] = {1: _from_format_1}
