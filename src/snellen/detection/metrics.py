"""The metrics of a detection protocol: their names, and what each averages."""

from typing import NamedTuple

from snellen.core.result import Metric
from snellen.detection.protocols import COCO_BANDS, COCO_THRESHOLDS, LARGEST_AREA, DetectionProtocol


class Average(NamedTuple):
    """A metric as a mean over classes and thresholds."""

    metric: Metric
    of_recall: bool
    band: int
    threshold: int | None  # None for all of them
    cap: int


def averages(protocol: DetectionProtocol) -> list[Average]:
    """Every metric, in the order in which they are shown."""
    thresholds, caps = protocol.iou_thresholds, protocol.max_detections
    singled = [0, 5] if thresholds == COCO_THRESHOLDS else range(len(thresholds))
    single_names = {f"{100 * thresholds[index]:.10g}": index for index in singled}
    is_pose = protocol.geometry == "keypoints"

    def average(
        kind: str, suffix: str, band: int = 0, at: int | None = None, cap: int = -1
    ) -> Average:
        span = _thresholds_text(thresholds if at is None else thresholds[at : at + 1])
        geometry = {"box": "", "keypoints": " keypoint"}.get(
            protocol.geometry, f" {protocol.geometry}"
        )
        title = f"{protocol.name.upper()}{geometry} {kind}@{span}"
        scope = _band_text(protocol, band)
        if kind == "AR" and not band:
            scope = f"top {caps[cap]:,} per {'' if protocol.class_agnostic else 'class and '}image"
        in_table = band == 0 and cap == -1 and (at is None or (kind == "AP" and len(singled) < 4))
        return Average(Metric(kind + suffix, title, scope, in_table), kind == "AR", band, at, cap)

    def by_threshold(kind: str) -> list[Average]:
        return [average(kind, name, at=index) for name, index in single_names.items()]

    def by_size(kind: str) -> list[Average]:
        usual = {band.name: band.name[0] for band in COCO_BANDS}
        names = [usual.get(band.name, f"_{band.name}") for band in protocol.size_bands]
        return [average(kind, name, band) for band, name in enumerate(names, 1)]

    by_cap = [
        average("AR", f"_top{cap}" if is_pose and str(cap) in single_names else str(cap), cap=index)
        for index, cap in enumerate(caps, -len(caps))
    ]
    if is_pose:
        by_cap = [average("AR", ""), *by_threshold("AR"), *(by_cap if caps != (20,) else ())]
    return [average("AP", ""), *by_threshold("AP"), *by_size("AP"), *by_cap, *by_size("AR")]


def _thresholds_text(thresholds: tuple[float, ...]) -> str:
    texts = [
        f"{value:.4f}".removeprefix("0").removesuffix("0").removesuffix("0") for value in thresholds
    ]
    if len(texts) == 1:
        return texts[0]
    if thresholds == COCO_THRESHOLDS:
        return f"[{texts[0]}:{texts[-1]}]"
    return (
        f"[{','.join(texts)}]"
        if len(texts) < 6
        else f"[{len(texts)} from {texts[0]} to {texts[-1]}]"
    )


def _band_text(protocol: DetectionProtocol, index: int) -> str:
    name, low, high = protocol.bands[index]
    if index == 0:
        return "all sizes"
    if high == LARGEST_AREA:
        return f"{name}, area from {low:,.10g}"
    return f"{name}, area {low:,.10g} to {high:,.10g}"
