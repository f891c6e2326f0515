"""The metrics of a detection protocol: their names, and what each averages."""

from typing import NamedTuple

from snellen.core.summary import Metric
from snellen.detection.inputs.image_details import FREQUENCIES
from snellen.detection.protocols import (
    COCO_BANDS,
    COCO_THRESHOLDS,
    LARGEST_AREA,
    DetectionProtocol,
    thresholds_text,
)

BRANDS = {
    "voc07": "VOC 2007",
    "voc12": "VOC 2012",
    "crowdpose": "CrowdPose",
    "ultralytics": "Ultralytics",
    "ultralytics-legacy": "Ultralytics 8.3",
}
CROWDING_LEVELS = ("easy", "medium", "hard")


class Average(NamedTuple):
    """A metric as a mean over classes and thresholds."""

    metric: Metric
    of_recall: bool = False
    band: int = 0
    threshold: int | None = None  # None for all of them
    cap: int = -1
    frequency: str | None = None  # only the classes of this LVIS frequency
    crowding: int | None = None  # only the images of this level


def averages(protocol: DetectionProtocol) -> list[Average]:
    """Every metric, in the order in which they are shown."""
    thresholds, caps = protocol.iou_thresholds, protocol.max_detections
    is_usual, is_pose = thresholds == COCO_THRESHOLDS, protocol.geometry == "keypoints"
    ap = "AP" if protocol.headline == "AP" else "mAP"
    singled = ([0, 5] if ap == "AP" else [0]) if is_usual else range(len(thresholds))
    if ap == "mAP" and len(thresholds) == 1:
        singled = []
    single_names = {f"{100 * thresholds[index]:.10g}": index for index in singled}
    geometry = {"box": "", "keypoints": " keypoint"}.get(protocol.geometry, f" {protocol.geometry}")
    brand = BRANDS.get(protocol.name, protocol.name.upper()) + geometry

    def average(
        kind: str, suffix: str, band: int = 0, at: int | None = None, cap: int = -1
    ) -> Average:
        span = thresholds_text(thresholds if at is None else thresholds[at : at + 1])
        scope = _band_text(protocol, band)
        if kind == "AR" and not band:
            within = "image" if protocol.class_agnostic else protocol.cap_within
            scope = f"top {caps[cap]:,} per {within}"
        in_table = band == 0 and cap == -1 and (at is None or (kind == ap and len(singled) < 4))
        within_band = f' in the size band "{protocol.bands[band].name}"' if band else ""
        title, reason = f"{brand} {kind}@{span}", f"no true object counts{within_band}"
        metric = Metric(kind + suffix, title, scope, in_table, why_undefined=reason)
        return Average(metric, kind == "AR", band, at, cap)

    def by_threshold(kind: str) -> list[Average]:
        return [average(kind, name, at=index) for name, index in single_names.items()]

    def by_size(kind: str) -> list[Average]:
        usual = {band.name: band.name[0] for band in COCO_BANDS}
        names = [usual.get(band.name, f"_{band.name}") for band in protocol.size_bands]
        return [average(kind, name, band) for band, name in enumerate(names, 1)]

    headline = average(ap, protocol.headline.removeprefix(ap) if is_usual else "")
    by_cap = [
        average("AR", f"_top{cap}" if is_pose and str(cap) in single_names else str(cap), cap=index)
        for index, cap in enumerate(caps, -len(caps))
    ]
    if is_pose and caps:
        by_cap = [average("AR", ""), *by_threshold("AR"), *(by_cap if caps != (20,) else ())]
    parts = _parts(protocol, headline.metric)
    return [headline, *by_threshold(ap), *by_size(ap), *parts, *by_cap, *by_size("AR")]


def _parts(protocol: DetectionProtocol, whole: Metric) -> list[Average]:
    """The headline over some of the classes or images."""
    parts = []
    if protocol.by_frequency:
        for letter, word in FREQUENCIES.items():
            reason = f"no true object of a {word} class counts"
            metric = Metric(
                whole.name + letter, whole.title, f"{word} classes", why_undefined=reason
            )
            parts.append(Average(metric, frequency=letter))
    if protocol.crowding:
        low, high = protocol.crowding
        scopes = f"below {low:g}", f"from {low:g}, below {high:g}", f"from {high:g}"
        for level, (name, scope) in enumerate(zip(CROWDING_LEVELS, scopes, strict=True)):
            reason = f"no true object counts in an image with a crowd index {scope}"
            metric = Metric(
                f"{whole.name}_{name}", whole.title, f"crowd index {scope}", why_undefined=reason
            )
            parts.append(Average(metric, crowding=level))
    return parts


def _band_text(protocol: DetectionProtocol, index: int) -> str:
    name, low, high = protocol.bands[index]
    if index == 0:
        return "all sizes" if protocol.size_bands else ""
    if high == LARGEST_AREA:
        return f"{name}, area from {low:,.10g}"
    return f"{name}, area {low:,.10g} to {high:,.10g}"
