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
    "open-images": "Open Images",
    "ultralytics": "Ultralytics",
    "ultralytics-legacy": "Ultralytics 8.3",
}
CROWDING_LEVELS = ("easy", "medium", "hard")
# What each covers, in the order of ``optimal_lrp``'s columns.
LRP_METRICS = {
    "oLRP": "all three errors",
    "oLRP_loc": "localisation",
    "oLRP_FP": "false positives",
    "oLRP_FN": "false negatives",
}


class Average(NamedTuple):
    """A metric as a mean over classes and thresholds."""

    metric: Metric
    of_recall: bool = False
    band: int = 0
    threshold: int | None = None  # None for all of them
    cap: int = -1
    frequency: str | None = None  # only the classes of this LVIS frequency
    crowding: int | None = None  # only the images of this level
    at_best_f1: bool = False  # Ultralytics' P or R
    lrp_column: int | None = None  # if it is oLRP or one of its parts, and no AP or AR


def averages(protocol: DetectionProtocol) -> list[Average]:
    """Every metric, in the order in which they are shown."""
    ap = _ap_name(protocol)
    is_usual = protocol.iou_thresholds == COCO_THRESHOLDS
    headline = _average(protocol, ap, protocol.headline.removeprefix(ap) if is_usual else "")
    return [
        headline,
        *_by_threshold(protocol, ap),
        *_by_size(protocol, ap),
        *_parts(protocol, headline.metric),
        *_at_best_f1(protocol),
        *_recalls(protocol),
        *_by_size(protocol, "AR"),
        *_lrp_errors(protocol),
    ]


def _ap_name(protocol: DetectionProtocol) -> str:
    return "AP" if protocol.headline == "AP" else "mAP"


def _single_thresholds(protocol: DetectionProtocol) -> dict[str, int]:
    """The positions of the thresholds that have a metric of their own, by its suffix."""
    thresholds = protocol.iou_thresholds
    positions = list(range(len(thresholds)))
    if thresholds == COCO_THRESHOLDS:
        positions = [0, 5] if _ap_name(protocol) == "AP" else [0]
    elif _ap_name(protocol) == "mAP" and len(thresholds) == 1:
        positions = []
    return {f"{100 * thresholds[position]:.10g}": position for position in positions}


def _average(
    protocol: DetectionProtocol,
    kind: str,
    suffix: str,
    band: int = 0,
    threshold: int | None = None,
    cap: int = -1,
) -> Average:
    """``kind`` is AP, mAP or AR."""
    thresholds = protocol.iou_thresholds
    in_table = band == 0 and cap == -1
    if threshold is not None:
        has_few_singles = thresholds == COCO_THRESHOLDS or len(thresholds) < 4
        in_table = in_table and kind != "AR" and has_few_singles
        thresholds = (thresholds[threshold],)
    scope = _band_text(protocol, band)
    reason = "there is no true object to score"
    if band:
        reason += f' in the size range "{protocol.bands[band].name}"'
    elif kind == "AR":
        within = "image" if protocol.class_agnostic else protocol.cap_within
        scope = f"top {protocol.max_detections[cap]:,} per {within}"
    title = f"{_brand(protocol)} {kind}@{thresholds_text(thresholds)}"
    metric = Metric(kind + suffix, title, scope, in_table, why_undefined=reason)
    return Average(metric, kind == "AR", band, threshold, cap)


def _brand(protocol: DetectionProtocol) -> str:
    """As in ``COCO mask``."""
    brand = BRANDS.get(protocol.name, protocol.name.upper())
    if protocol.geometry == "box":
        return brand
    return f"{brand} {protocol.geometry.removesuffix('s')}"


def _by_threshold(protocol: DetectionProtocol, kind: str) -> list[Average]:
    singles = _single_thresholds(protocol)
    return [_average(protocol, kind, suffix, threshold=at) for suffix, at in singles.items()]


def _by_size(protocol: DetectionProtocol, kind: str) -> list[Average]:
    short_names = {band.name: band.name[0] for band in COCO_BANDS}
    suffixes = [short_names.get(band.name, f"_{band.name}") for band in protocol.size_bands]
    return [_average(protocol, kind, suffix, band) for band, suffix in enumerate(suffixes, 1)]


def _recalls(protocol: DetectionProtocol) -> list[Average]:
    """By cap. For keypoints, AR50 is recall at a threshold, so a cap of 50 needs another name."""
    caps, is_pose = protocol.max_detections, protocol.geometry == "keypoints"
    by_cap = []
    for position, cap in enumerate(caps, -len(caps)):
        name_is_taken = is_pose and str(cap) in _single_thresholds(protocol)
        suffix = f"_top{cap}" if name_is_taken else str(cap)
        by_cap.append(_average(protocol, "AR", suffix, cap=position))
    if not is_pose or not caps:
        return by_cap
    usual = [_average(protocol, "AR", ""), *_by_threshold(protocol, "AR")]
    return usual if caps == (20,) else usual + by_cap


def _at_best_f1(protocol: DetectionProtocol) -> list[Average]:
    if not protocol.at_best_f1:
        return []
    at = protocol.main_threshold
    span = thresholds_text((protocol.iou_thresholds[at],))
    found = []
    for name, word in (("P", "precision"), ("R", "recall")):
        title, scope = f"{_brand(protocol)} {word}@{span}", "at the best mean F1"
        metric = Metric(name, title, scope, True, why_undefined="there is no true object to score")
        found.append(Average(metric, threshold=at, at_best_f1=True))
    return found


def _lrp_errors(protocol: DetectionProtocol) -> list[Average]:
    """A match with a group-of box has no IoU, so such a protocol has no oLRP."""
    if protocol.has_groups:
        return []
    threshold = thresholds_text((protocol.iou_thresholds[protocol.main_threshold],))
    title = f"{_brand(protocol)} oLRP@{threshold}"
    errors = []
    for column, (name, scope) in enumerate(LRP_METRICS.items()):
        needs_a_hit = name in ("oLRP_loc", "oLRP_FP")
        reason = "there is no true positive" if needs_a_hit else "there is no true object to score"
        metric = Metric(name, title, scope, in_class_table=True, why_undefined=reason)
        errors.append(Average(metric.as_error(most=1.0), lrp_column=column))
    return errors


def _parts(protocol: DetectionProtocol, whole: Metric) -> list[Average]:
    """The headline over some of the classes or images."""
    parts = []
    if protocol.by_frequency:
        for letter, word in FREQUENCIES.items():
            reason = f"there is no true object of a {word} class to score"
            metric = Metric(
                whole.name + letter, whole.title, f"{word} classes", why_undefined=reason
            )
            parts.append(Average(metric, frequency=letter))
    if protocol.crowding:
        low, high = protocol.crowding
        scopes = f"below {low:g}", f"from {low:g}, below {high:g}", f"from {high:g}"
        for level, (name, scope) in enumerate(zip(CROWDING_LEVELS, scopes, strict=True)):
            reason = f"there is no true object to score in an image with a crowd index {scope}"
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
