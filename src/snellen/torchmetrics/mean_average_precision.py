"""A replacement for torchmetrics' ``MeanAveragePrecision``."""

import itertools
import math
from collections.abc import Iterable, Mapping, Sequence
from typing import Any, Literal

import torch
from torch import Tensor

from snellen.core.errors import InputError, choices_hint, quote_for_message
from snellen.core.ids import Id
from snellen.core.result import Result
from snellen.detection import Evaluator
from snellen.torchmetrics.base import EvaluatorMetric, Evaluators, score, split_keywords
from snellen.torchmetrics.coco_summary import CocoSummary, CocoThresholds

Images = Sequence[Mapping[str, Any]]
IouType = Literal["bbox", "segm"]

GEOMETRIES: dict[str, Literal["box", "mask"]] = {"bbox": "box", "segm": "mask"}
# Options of detection that are passed on. Its messages offer most of them as fixes.
DETECTION_OPTIONS = ("classes", "normalized", "prediction_ids", "threads", "truth_box_format")
# The arguments that decide how a batch is matched.
SETTINGS = (
    "box_format",
    "iou_type",
    "iou_thresholds",
    "rec_thresholds",
    "max_detection_thresholds",
    "average",
)


class MeanAveragePrecision(EvaluatorMetric):
    """COCO's average precision and recall, with the arguments and keys of torchmetrics 1.9.

    As there, an undefined value is -1, and the default thresholds are in single precision.

    Parameters
    ----------
    box_format : {"xyxy", "xywh", "cxcywh"}
        What a box's four numbers are, on both sides.
    iou_type : "bbox", "segm", or a tuple of both
        What is compared. With both, each key starts with ``bbox_`` or ``segm_``.
    iou_thresholds : list of float, optional
        By default 0.5 to 0.95, in steps of 0.05.
    rec_thresholds : list of float, optional
        The rising recalls at which precision is read. By default 0 to 1, in steps of 0.01.
    max_detection_thresholds : list of three int, optional
        The maximum detections per image and class. By default 1, 10 and 100.
    class_metrics : bool
        Whether to fill in ``map_per_class`` and ``mar_100_per_class``.
    extended_summary : bool
        Whether to add ``ious``, ``precision``, ``recall`` and ``scores``.
    average : {"macro", "micro"}
        With ``"micro"``, all classes are treated as one.
    backend : {"pycocotools", "faster_coco_eval"}
        It has no effect. Neither library is needed.
    invalid : {"false", "refuse"}
        What becomes of a prediction with a negative side, or a number that is not finite. By
        default it counts as false, and ``compute`` warns with the count.
    use_image_ids : bool
        Whether a dictionary's ``image_id`` is read, so that an image that comes again counts once.
    **kwargs
        The keywords of ``torchmetrics.Metric``, and detection's options ``classes``,
        ``normalized``, ``prediction_ids``, ``threads`` and ``truth_box_format``.

    Examples
    --------
    >>> target = {"boxes": torch.tensor([[10.0, 10, 60, 60]]), "labels": torch.tensor([0])}
    >>> metric = MeanAveragePrecision()
    >>> metric.update([target | {"scores": torch.tensor([0.9])}], [target])
    >>> metric.compute()["map"]
    tensor(1.)
    """

    higher_is_better = True
    plot_lower_bound = 0.0
    plot_upper_bound = 1.0

    box_format: str
    iou_type: tuple[IouType, ...]
    iou_thresholds: list[float]
    rec_thresholds: list[float]
    max_detection_thresholds: list[int]
    average: str

    def __init__(
        self,
        box_format: Literal["xyxy", "xywh", "cxcywh"] = "xyxy",
        iou_type: IouType | Sequence[IouType] = "bbox",
        iou_thresholds: Sequence[float] | None = None,
        rec_thresholds: Sequence[float] | None = None,
        max_detection_thresholds: Sequence[int] | None = None,
        class_metrics: bool = False,
        extended_summary: bool = False,
        average: Literal["macro", "micro"] = "macro",
        backend: Literal["pycocotools", "faster_coco_eval"] = "pycocotools",
        *,
        invalid: Literal["false", "refuse"] = "false",
        use_image_ids: bool = True,
        **kwargs: Any,
    ) -> None:
        for_metric, for_task = split_keywords(kwargs)
        for name in for_task:
            _require_choice("A keyword", name, DETECTION_OPTIONS)
        _require_choice("backend", backend, ("pycocotools", "faster_coco_eval"))
        super().__init__({}, **for_metric)
        self.class_metrics = class_metrics
        self.extended_summary = extended_summary
        self.use_image_ids = use_image_ids
        self._task_options: dict[str, Any] = for_task | {"invalid": invalid}
        self._configure(
            box_format, iou_type, iou_thresholds, rec_thresholds, max_detection_thresholds, average
        )

    def __setattr__(self, name: str, value: Any) -> None:
        """torchmetrics reads its settings only in ``compute``, so its users assign them."""
        if name not in SETTINGS:
            super().__setattr__(name, value)
            return
        if self.update_count:
            raise InputError(
                f"{name} cannot change now, because each batch is matched as it arrives.",
                "Set it before the first update(), or after reset().",
            )
        self._configure(**({each: getattr(self, each) for each in SETTINGS} | {name: value}))

    def _configure(
        self,
        box_format: Literal["xyxy", "xywh", "cxcywh"],
        iou_type: IouType | Sequence[IouType],
        iou_thresholds: Sequence[float] | None,
        rec_thresholds: Sequence[float] | None,
        max_detection_thresholds: Sequence[int] | None,
        average: Literal["macro", "micro"],
    ) -> None:
        """Check the settings, and make empty evaluators for them."""
        iou_types = (iou_type,) if isinstance(iou_type, str) else tuple(iou_type)
        for each in iou_types or [iou_type]:
            _require_choice("iou_type", each, GEOMETRIES)
        _require_choice("average", average, ("macro", "micro"))
        thresholds = CocoThresholds.of(iou_thresholds, rec_thresholds, max_detection_thresholds)

        # "macro" is always there, as it knows the classes.
        evaluators: Evaluators = {}
        for each, mean in itertools.product(iou_types, dict.fromkeys(["macro", average])):
            task_options = dict(self._task_options)
            if mean == "micro":
                task_options |= {"classes": None, "prediction_ids": None}
            evaluators[f"{each} {mean}"] = Evaluator(
                geometry=GEOMETRIES[each],
                box_format=box_format,
                iou_thresholds=sorted(set(thresholds.iou)),
                max_detections=sorted(set(thresholds.max_detections)),
                **task_options,
            )
        self._empty_evaluators = evaluators
        self._thresholds = thresholds
        settings = (box_format, iou_types, *thresholds, average)
        vars(self).update(zip(SETTINGS, settings, strict=True))
        self.reset()

    def update(
        self, preds: Images, target: Images, *, ids: Sequence[Id] | Tensor | None = None
    ) -> None:
        """Add a batch, with a dictionary for each image on each side.

        Both sides have ``labels``, and ``boxes`` or ``masks``. Predictions have ``scores``.
        Targets may have ``iscrowd``, ``area`` and ``image_id``. ``ids`` outranks ``image_id``.
        """
        self._add_batch(self._evaluators, preds, target, ids=ids)

    def result(self, iou_type: IouType | None = None) -> Result:
        """snellen's result for the same matches, to save or report. Every rank must call this.

        Its precision is read at COCO's own 101 recalls, and not at ``rec_thresholds``.
        """
        iou_type = iou_type or self.iou_type[0]
        _require_choice("iou_type", iou_type, self.iou_type)
        return self._result_of(f"{iou_type} {self.average}")

    def plot(self, val: Any = None, ax: Any = None) -> Any:
        """Plot what ``compute`` returned, or a list of such values. Returns a figure and axes."""
        return self._plot(val, ax)

    def _add_batch(
        self,
        evaluators: Evaluators,
        preds: Images,
        target: Images,
        *,
        ids: Sequence[Id] | Tensor | None = None,
    ) -> None:
        _check_sides(preds, target)
        if not self.use_image_ids or any(image.get("image_id", 0) is None for image in target):
            preds, target = _without_ids(preds), _without_ids(target)
        target = [_with_usable_areas(image, len(self.iou_type) > 1) for image in target]
        # Masks go first, as they are the likelier to be refused.
        for iou_type in sorted(set(self.iou_type), reverse=True):
            evaluators[f"{iou_type} macro"].update(target, preds, ids=ids)
            if self.average == "micro":
                merged_sides = _as_one_class(target), _as_one_class(preds)
                evaluators[f"{iou_type} micro"].update(*merged_sides, ids=ids)

    def _values(self, evaluators: Evaluators) -> dict[str, Any]:
        values: dict[str, Any] = {}
        for iou_type in self.iou_type:
            by_class = overall = self._summary(evaluators[f"{iou_type} macro"])
            if self.average == "micro":
                overall = self._summary(evaluators[f"{iou_type} micro"])
            entries: dict[str, Any] = overall.means()
            if self.extended_summary:
                entries |= overall.extended()
            entries |= by_class.per_class(self.class_metrics)
            prefix = f"{iou_type}_" if len(self.iou_type) > 1 else ""
            values |= {prefix + key: value for key, value in entries.items()}
        values["classes"] = by_class.classes()
        return values

    def _summary(self, evaluator: Any) -> CocoSummary:
        return CocoSummary(score(evaluator), self._thresholds, evaluator._task.workers)


def _require_choice(name: str, value: object, choices: Iterable[str]) -> None:
    if value not in list(choices):
        cause = f"{name} of MeanAveragePrecision cannot be {quote_for_message(value)}."
        raise InputError(cause, choices_hint(value, choices))


def _check_sides(preds: Images, target: Images) -> None:
    for name, images in (("preds", preds), ("target", target)):
        is_list = isinstance(images, list | tuple)
        if not is_list or not all(isinstance(image, (dict, Mapping)) for image in images):
            raise InputError(f"{name} must be a list with a dictionary for each image.")
    if preds and target and "scores" in target[0] and "scores" not in preds[0]:
        raise InputError("target has scores, and preds has none.", "Call update(preds, target).")


def _without_ids(images: Images) -> Images:
    return [{key: image[key] for key in image if key != "image_id"} for image in images]


def _as_one_class(images: Images) -> Images:
    return [
        {**image, "labels": torch.zeros(len(image.get("labels", ())), dtype=torch.int64)}
        for image in images
    ]


def _with_usable_areas(image: Mapping[str, Any], prefers_masks: bool) -> Mapping[str, Any]:
    """To torchmetrics, an area that is not above 0 is missing. To detection, NaN is.

    Where both boxes and masks are scored, a true object's mask gives its area for both.
    """
    stated = image.get("area")
    areas = None if stated is None else torch.as_tensor(stated).reshape(-1)
    if areas is not None and min(areas.tolist(), default=1) > 0:
        return image
    missing: Tensor | float = math.nan
    masks = image.get("masks")
    if prefers_masks and masks is not None and len(masks):
        missing = torch.as_tensor(masks).flatten(1).count_nonzero(dim=1).cpu().double()
        if areas is None:
            return {**image, "area": missing}
        if len(areas) != len(masks):
            return image  # which detection refuses
    if areas is None:
        return image
    areas = areas.cpu().double()
    return {**image, "area": torch.where(areas > 0, areas, missing)}
