"""Average precision of boxes, masks and keypoints. See ``docs/detection.md``."""

from collections.abc import Mapping, Sequence
from typing import Any, TypedDict, Unpack

from snellen.core import evaluator
from snellen.core.all_protocols import ResultsByProtocol
from snellen.core.describing import documented
from snellen.core.errors import InputError
from snellen.core.parallel.threads import Progress
from snellen.core.result import Result
from snellen.core.task import with_warnings
from snellen.detection.named_protocols import PROTOCOLS
from snellen.detection.protocols import DetectionProtocol
from snellen.detection.task import Detection
from snellen.formats.source import FilePath
from snellen.geometry import box_iou, convert_boxes, mask_iou, rotated_iou

__all__ = [
    "PROTOCOLS",
    "DetectionProtocol",
    "Evaluator",
    "Options",
    "box_iou",
    "convert_boxes",
    "evaluate",
    "evaluate_all",
    "mask_iou",
    "rotated_iou",
]


class Options(TypedDict, total=False):
    """The keywords of ``evaluate`` and ``Evaluator``, for editors and type checkers."""

    protocol: str | DetectionProtocol
    metrics: Sequence[str] | None
    threads: int | None
    progress: Progress | None
    executor: Any
    geometry: str
    iou_thresholds: Sequence[float] | float | str | None
    size_bands: Mapping[str, tuple[float, float]] | str | None
    max_detections: Sequence[int] | int | str | None
    keypoint_sigmas: Sequence[float] | None
    boundary_ratio: float | None
    only_classes: Sequence[int | str] | None
    class_agnostic: bool
    box_format: str | None
    truth_box_format: str | None
    normalized: bool | None
    truth_format: str | None
    prediction_format: str | None
    images: FilePath | None
    sizes_from: str | None
    pair_by: str | None
    prediction_ids: str | None
    truth_ids: str | None
    classes: Sequence[str] | Mapping[int, str] | FilePath | None
    only_images: Sequence[int | str] | FilePath | None


@documented(Detection)
def evaluate(truth: Any, predictions: Any, **options: Unpack[Options]) -> Result:
    """Score predictions against the truth.

    Parameters
    ----------
    truth
        A path, a COCO dictionary, or a list with a dictionary for each image:
        ``labels``, then ``boxes`` (corners), ``masks``, ``keypoints`` or
        ``corners``, and optionally ``area``,
        ``iscrowd``, ``difficult``, ``image_id``, ``width`` and ``height``.
    predictions
        A path, a list of COCO results, an N x 7 array of image id, box,
        score and category id, or a dictionary for each image as above, with ``scores``.

    Returns
    -------
    Result
        A metric is None where no true object counts towards it.

    References
    ----------
    Lin and others (2014), Microsoft COCO: Common Objects in Context. arXiv:1405.0312

    Examples
    --------
    >>> truth = [{"boxes": [[10, 10, 60, 60]], "labels": [1]}]
    >>> predictions = [{"boxes": [[10, 10, 60, 49]], "labels": [1], "scores": [0.9]}]
    >>> result = evaluate(truth, predictions)
    >>> round(result["AP"], 6), result["APl"]
    (0.6, None)
    """
    return with_warnings(Detection(**options).evaluate(truth, predictions))


def evaluate_all(truth: Any, predictions: Any, **options: Unpack[Options]) -> ResultsByProtocol:
    """Score the same input under every protocol that applies. The arguments are ``evaluate``'s.

    Examples
    --------
    >>> truth = [{"boxes": [[10, 10, 60, 60]], "labels": [1]}]
    >>> rulers = evaluate_all(truth, [{**truth[0], "scores": [0.9]}])
    >>> round(rulers["voc07"]["mAP"], 3), round(rulers["ultralytics"]["mAP50"], 3)
    (1.0, 0.995)
    """
    return with_warnings(ResultsByProtocol.of(Detection, truth, predictions, **options))


@documented(Detection)
class Evaluator(evaluator.Evaluator):
    """Scores detections batch by batch.

    Parameters
    ----------
    truth : optional
        The whole truth, in any form that ``evaluate`` takes. ``update`` then needs only
        predictions and their images' ids.
    """

    task_type = Detection

    def __init__(self, *, truth: Any = None, **options: Unpack[Options]) -> None:
        super().__init__(truth=truth, **options)
        self._holds_truth = truth is not None

    def update(self, truth: Any = None, predictions: Any = None, *, ids: Any = None) -> None:
        """Add a batch: ``update(truth, predictions)``, or ``update(predictions, ids=...)``."""
        if self._holds_truth and predictions is None:
            truth, predictions = None, truth
        if self._holds_truth != (truth is None):
            raise InputError(
                "The arguments do not fit how this evaluator was made.",
                "With Evaluator(truth=...), call update(predictions, ids=...), naming ids.",
                "Without it, call update(truth, predictions).",
            )
        super().update(truth, predictions, ids=ids)
