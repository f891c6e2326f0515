"""A detection result as the tensors that torchmetrics' ``MeanAveragePrecision`` returns."""

from collections.abc import Sequence
from typing import NamedTuple, Self, cast

import numpy as np
import torch
from torch import Tensor

from snellen.core import options
from snellen.core.arrays import Floats
from snellen.core.errors import InputError
from snellen.core.parallel.threads import Workers
from snellen.core.result import Result
from snellen.core.tally import SOURCES
from snellen.detection.protocols import DetectionProtocol
from snellen.detection.shape_tables import shapes_in
from snellen.detection.summarising import outcomes_of
from snellen.geometry.pairs import Candidates
from snellen.matching.precision_recall.curves import Traces

UNDEFINED = -1.0
SIZE_BANDS = {"small": 1, "medium": 2, "large": 3}  # band 0 has every size


class CocoThresholds(NamedTuple):
    """The IoU thresholds keep the user's order. The other two rise."""

    iou: list[float]
    recall: list[float]
    max_detections: list[int]

    @classmethod
    def of(
        cls,
        iou: Sequence[float] | None,
        recall: Sequence[float] | None,
        max_detections: Sequence[int] | None,
    ) -> Self:
        """Check the arguments, and fill in torchmetrics' defaults."""
        if iou is None or len(iou) == 0:
            iou = torch.linspace(0.5, 0.95, 10, device="cpu").tolist()
        if recall is None or len(recall) == 0:
            recall = torch.linspace(0, 1, 101, device="cpu").tolist()
        if max_detections is None:
            max_detections = [1, 10, 100]
        fractions = options.several(options.number(0, 1))
        counts = options.several(options.count)
        thresholds = cls(
            list(options.converted("iou_thresholds", iou, fractions)),
            list(options.converted("rec_thresholds", recall, fractions)),
            sorted(options.converted("max_detection_thresholds", max_detections, counts)),
        )
        if thresholds.recall != sorted(thresholds.recall):
            raise InputError("rec_thresholds must be in increasing order.", "Sort them.")
        if len(thresholds.max_detections) != 3:
            raise InputError("max_detection_thresholds must be three numbers, as in [1, 10, 100].")
        return thresholds


class CocoSummary:
    """``result`` is None if there were no images."""

    def __init__(self, result: Result | None, thresholds: CocoThresholds, workers: Workers) -> None:
        self._result = result
        self._thresholds = thresholds
        self._workers = workers
        self._caps = sorted(set(thresholds.max_detections))
        sorted_ious = sorted(set(thresholds.iou))
        self._iou_positions = [sorted_ious.index(iou) for iou in thresholds.iou]
        self._cap_positions = [self._caps.index(cap) for cap in thresholds.max_detections]
        traces = self._trace(with_curves=False)
        # By class, size band and IoU threshold. Recall is then by maximum detections.
        self._precision = traces.average[:, :, self._iou_positions]
        self._recall = traces.recall[:, :, self._iou_positions][..., self._cap_positions]

    def means(self) -> dict[str, Tensor]:
        """COCO's twelve numbers."""
        means = {"map": _mean(self._precision[:, 0])}
        for name, wanted in (("map_50", 0.5), ("map_75", 0.75)):
            means[name] = _mean(self._precision[:, 0, np.equal(self._thresholds.iou, wanted)])
        for name, band in SIZE_BANDS.items():
            means[f"map_{name}"] = _mean(self._precision[:, band])
        for position, cap in enumerate(self._thresholds.max_detections):
            means[f"mar_{cap}"] = _mean(self._recall[:, 0, :, position])
        for name, band in SIZE_BANDS.items():
            means[f"mar_{name}"] = _mean(self._recall[:, band, :, -1])
        return {name: torch.tensor(mean, dtype=torch.float32) for name, mean in means.items()}

    def per_class(self, is_wanted: bool) -> dict[str, Tensor]:
        """Each class's average precision and recall, or -1 in place of them all."""
        columns = {
            "map_per_class": self._precision[:, 0],
            f"mar_{self._caps[-1]}_per_class": self._recall[:, 0, :, -1],
        }
        if not is_wanted:
            return {name: torch.tensor(UNDEFINED) for name in columns}
        return {
            name: _tensor(values.mean(axis=1)).float().squeeze() for name, values in columns.items()
        }

    def classes(self) -> Tensor:
        """The labels, in the order of the values per class."""
        labels = [] if self._result is None else list(self._result.tally.classes)
        return torch.tensor(labels, dtype=torch.int32).squeeze()

    def extended(self) -> dict[str, object]:
        """The IoUs and the whole curves, with pycocotools' axes."""
        entries: dict[str, object] = {"ious": self._ious()}
        for name, values in self._trace(with_curves=True).in_coco_order().items():
            entries[name] = _tensor(values[self._iou_positions][..., self._cap_positions])
        return entries

    def _trace(self, with_curves: bool) -> Traces:
        """NaN is undefined."""
        recalls = np.array(self._thresholds.recall)
        if self._result is None:
            lanes = 1 + len(SIZE_BANDS), len(set(self._thresholds.iou))
            curves = np.empty((0, len(self._caps), *lanes, len(recalls)))
            return Traces(
                np.empty((0, *lanes)), np.empty((0, *lanes, len(self._caps))), curves, curves
            )
        tally = self._result.tally
        outcomes = outcomes_of(tally, cast(DetectionProtocol, self._result.protocol))
        curves_at = self._caps if with_curves else ()
        traces = outcomes.trace(self._caps, recalls, self._workers, curves_at=curves_at)
        if not tally.tables["images"]["in_pixels"].all():
            traces.average[:, 1:] = traces.recall[:, 1:] = np.nan
            traces.precision[:, :, 1:] = traces.cutoffs[:, :, 1:] = np.nan
        return traces

    def _ious(self) -> dict[tuple[int, object], Tensor | list[float]]:
        """For each image's position and each label: predictions, by falling score, x objects."""
        if self._result is None:
            return {}
        tally = self._result.tally
        labels = list(tally.classes)
        objects, predictions = tally.tables["objects"], tally.tables["predictions"]
        true_cells, predicted_cells = (
            side["sample"].astype(np.int64) * len(labels) + side["class"]
            for side in (objects, predictions)
        )
        true_rows = np.argsort(true_cells, kind="stable")
        true_cells = true_cells[true_rows]
        rows = np.lexsort((predictions["rank"], predicted_cells))
        rows = rows[predictions["rank"][rows] < self._caps[-1]]
        rows = rows[np.isin(predicted_cells[rows], true_cells)]
        starts = np.searchsorted(true_cells, predicted_cells[rows], side="left")
        stops = np.searchsorted(true_cells, predicted_cells[rows], side="right")

        rules = cast(DetectionProtocol, self._result.protocol).shape_rules
        pairs = shapes_in(tally, "predictions", rules).overlaps(
            shapes_in(tally, "objects", rules),
            Candidates(rows, starts, stops, true_rows),
            tally.tables[f"{SOURCES} of objects"]["crowd"],
            0.0,
        )
        # With a floor of 0 every candidate is a pair, so each cell's matrix is one stretch.
        overlaps = torch.tensor(pairs.overlap, dtype=torch.float32)
        ious: dict[tuple[int, object], Tensor | list[float]] = {
            (image, label): [] for image in range(len(tally)) for label in labels
        }
        cells, firsts, heights = np.unique(
            predicted_cells[rows], return_index=True, return_counts=True
        )
        stretches = torch.split(overlaps, (heights * (stops - starts)[firsts]).tolist())
        for cell, height, stretch in zip(cells.tolist(), heights, stretches, strict=False):
            image, position = divmod(cell, len(labels))
            ious[image, labels[position]] = stretch.reshape(height, -1)
        return ious


def _mean(values: Floats) -> float:
    defined = values[~np.isnan(values)]
    return float(defined.mean()) if defined.size else UNDEFINED


def _tensor(values: Floats) -> Tensor:
    return torch.tensor(np.nan_to_num(values, nan=UNDEFINED))
