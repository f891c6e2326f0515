"""The lines of faster-coco-eval's summary, and their keys in ``stats_as_dict``."""

from typing import NamedTuple

from snellen.coco_engine.evaluation.lvis import FREQUENCIES
from snellen.coco_engine.evaluation.summary import SummaryLine
from snellen.coco_engine.settings import EvaluationSettings

# The keys of the recall at the first three caps. "AR_all" is at the smallest cap, despite its name.
RECALL_KEYS = ("AR_all", "AR_second", "AR_third")


class Statistic(NamedTuple):
    """One value of ``all_stats``."""

    key: str
    line: SummaryLine | None  # None keeps the place of a cap that is not set
    category_group: str = "all"


def keypoint_statistics(settings: EvaluationSettings) -> list[Statistic]:
    """The ten of poses."""
    statistics = []
    cap = settings.maxDets[-1]
    for prefix, line in ("AP", SummaryLine("precision", cap)), ("AR", SummaryLine("recall", cap)):
        statistics.append(Statistic(f"{prefix}_all", line))
        statistics += _at_thresholds(prefix, line)
        statistics += _by_size(prefix, line, ["medium", "large"])
    return statistics


def detection_statistics(
    settings: EvaluationSettings, frequency_groups: list[list[int]] | None
) -> list[Statistic]:
    """Those of boxes and masks. ``frequency_groups`` is given under LVIS's rules."""
    precision = SummaryLine("precision", settings.maxDets[-1])
    recall = SummaryLine("recall", settings.maxDets[-1])
    sizes = settings.areaRngLbl[1:]
    statistics = [
        Statistic("AP_all", precision),
        *_at_thresholds("AP", precision),
        *_by_size("AP", precision, sizes),
        *_recall_by_cap(settings.maxDets, is_lvis=frequency_groups is not None),
        *_by_size("AR", recall, sizes),
        *_at_thresholds("AR", recall),
    ]
    if frequency_groups is not None:
        for frequency, categories in zip(FREQUENCIES, frequency_groups, strict=True):
            line = precision._replace(categories=categories)
            statistics.append(Statistic(f"AP{frequency}", line, frequency))
    return statistics


def _at_thresholds(prefix: str, line: SummaryLine) -> list[Statistic]:
    return [
        Statistic(f"{prefix}_50", line._replace(iou_threshold=0.5)),
        Statistic(f"{prefix}_75", line._replace(iou_threshold=0.75)),
    ]


def _by_size(prefix: str, line: SummaryLine, sizes: list[str]) -> list[Statistic]:
    return [Statistic(f"{prefix}_{size}", line._replace(size_range=size)) for size in sizes]


def _recall_by_cap(caps: list[int], *, is_lvis: bool) -> list[Statistic]:
    statistics = [Statistic(f"AR_{cap}", SummaryLine("recall", cap)) for cap in caps]
    if is_lvis or list(caps) == [1, 10, 100]:
        for place, key in enumerate(RECALL_KEYS):
            if place < len(caps):
                statistics[place] = statistics[place]._replace(key=key)
            else:
                statistics.append(Statistic(key, None))
    return statistics
