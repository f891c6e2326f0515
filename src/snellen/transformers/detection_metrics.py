"""Detection, from DETR-style outputs and the labels that an image processor made."""

import itertools
import warnings
from collections.abc import Callable, Mapping, Sequence
from types import SimpleNamespace
from typing import TYPE_CHECKING, Any

import numpy as np

from snellen.core.arrays import Floats, as_array
from snellen.core.errors import InputError, InputWarning, counted, listed
from snellen.transformers.base import TrainerMetrics

if TYPE_CHECKING:
    from torch import Tensor

Labels = Mapping[str, Any]
NEEDED_KEYS = ("boxes", "class_labels", "orig_size")
LEEWAY = 1.01  # for rounding, in a box that ends at its image's edge
USE_HOOKS = "Give Trainer **metrics.hooks in place of compute_metrics=metrics."


class DetectionMetrics(TrainerMetrics):
    """A ``compute_metrics`` for DETR and the detectors that share its labels and outputs.

    Boxes and areas are scored in the pixels of the original images. Give ``Trainer`` its ``hooks``.
    As ``compute_metrics`` alone, it refuses labels that Trainer may have joined or cut.

    Parameters
    ----------
    image_processor : an image processor of Transformers
        The one that made the labels. It turns logits into scores, which each model does in its own
        way, and it shows how each image was resized.
    per_class : bool
        Whether each class's values are logged too.
    use_image_ids : bool
        Whether the labels' ``image_id`` names the images. Otherwise they are numbered.
    **options
        Those of ``snellen.detection.Evaluator``, such as ``classes=model.config.id2label``.
        Here ``invalid`` is ``"false"`` by default.
    """

    def __init__(
        self,
        image_processor: Any,
        *,
        per_class: bool = False,
        use_image_ids: bool = True,
        **options: Any,
    ) -> None:
        from snellen.detection import Evaluator

        if not hasattr(image_processor, "post_process_object_detection"):
            raise InputError(
                f"A {type(image_processor).__name__} is not a detector's image processor.",
                "Give DetectionMetrics the image processor that made the labels.",
            )
        options.setdefault("invalid", "false")
        super().__init__(Evaluator(box_format="xyxy", **options), per_class)
        self._refuses_invalid = options["invalid"] == "refuse"
        self._processor = image_processor
        self._use_image_ids = use_image_ids
        self._full_batch_size = 0
        self._resized_sizes: dict[tuple[int, int], Floats] = {}

    @property
    def hooks(self) -> dict[str, Callable[..., Any]]:
        """Both keywords of ``Trainer``, as in ``Trainer(model, arguments, **metrics.hooks)``."""
        return {"compute_metrics": self, "preprocess_logits_for_metrics": self.take_batch}

    def take_batch(self, outputs: Any, labels: list[Labels]) -> tuple["Tensor", "Tensor"]:
        """A ``preprocess_logits_for_metrics``, which sees the labels before Trainer cuts them.

        It returns the logits and the boxes, so that Trainer keeps no hidden states. With several
        ranks it empties ``labels``, as Trainer fails to gather those of different lengths.
        """
        import torch

        try:
            self._add_batch(outputs, labels)
        except BaseException:
            self.reset()
            raise
        self._has_one_ranks_samples = True
        distributed = torch.distributed
        is_running = distributed.is_available() and distributed.is_initialized()
        if is_running and distributed.get_world_size() > 1:
            labels.clear()
        return _logits_and_boxes(outputs)

    def reset(self) -> None:
        """Forget the batches of an evaluation that was interrupted."""
        super().reset()
        self._full_batch_size = 0

    def _add_batches(self, outputs: Any, labels: Any, ends_set: bool) -> None:
        if self._has_one_ranks_samples:  # take_batch has added them
            return
        if not (isinstance(labels, list) and labels and isinstance(labels[0], list)):
            outputs, labels = [outputs], [labels]
        for batch in zip(outputs, labels, strict=True):
            self._add_batch(*batch)
            if ends_set and batch[1] is labels[-1]:
                self._refuse_cut_labels(labels[-1])
            self._full_batch_size = max(self._full_batch_size, len(batch[1]))

    def _refuse_cut_labels(self, last_batch: Sequence[Labels]) -> None:
        """If the last batch is short, with n images, Trainer cuts every tensor to n rows.

        It means to drop a sampler's padding, but so drops all but n objects of each image.
        """
        most_objects = max(len(image["class_labels"]) for image in last_batch)
        may_be_short = len(last_batch) != self._full_batch_size
        if may_be_short and most_objects == len(last_batch):
            raise InputError(
                f"Trainer keeps only {counted(most_objects, 'true object')} of each image in the"
                " short last batch, and may have dropped others.",
                USE_HOOKS,
            )

    def _add_batch(self, outputs: Any, labels: Sequence[Labels]) -> None:
        logits, boxes = _logits_and_boxes(outputs)
        _check_labels(labels, len(logits))
        is_broken = ~logits.isfinite().flatten(1).all(dim=1)
        if is_broken.any():
            self._report_broken_logits(int(is_broken.sum()))
        # A threshold would cut the precision-recall curve short. No sizes gives fractions.
        found = self._processor.post_process_object_detection(
            SimpleNamespace(logits=logits, pred_boxes=boxes), threshold=-1.0, target_sizes=None
        )
        truth, predictions = [], []
        for image, predicted in zip(labels, found, strict=True):
            true_image, scales = self._truth_of(image)
            truth.append(true_image)
            corners = as_array(predicted["boxes"], "pred_boxes") * scales
            predictions.append({**predicted, "boxes": corners})
        self._evaluator.update(truth, predictions)

    def _report_broken_logits(self, image_count: int) -> None:
        """The processor drops a prediction whose score is NaN, so detection never sees it."""
        cause = f"The logits of {counted(image_count, 'image')} in a batch are not finite."
        if self._refuses_invalid:
            raise InputError(cause, 'To go on without those predictions, use invalid="false".')
        note = f"{cause} Predictions whose score is NaN are left out."
        warnings.warn(note, InputWarning, stacklevel=3)

    def _truth_of(self, image: Labels) -> tuple[dict[str, Any], Floats]:
        """An image's truth in its original pixels, and what turns its fractions into those."""
        height, width = map(int, as_array(image["orig_size"], "orig_size"))
        resized = self._resized_size(height, width)
        # Fractions are of the padded image, if the processor padded it.
        padded = as_array(image["size"], "size") if "size" in image else resized
        boxes = as_array(image["boxes"], "boxes").reshape(-1, 4).astype(np.float64)
        centres, sides = boxes[:, :2], boxes[:, 2:]
        if (centres > LEEWAY).any():
            raise InputError(
                "The labels' boxes are not in fractions of the image.",
                "Make them with the image processor's do_convert_annotations=True.",
            )
        corners = np.hstack([centres - sides / 2, centres + sides / 2])
        filled = (resized / padded)[::-1]  # the part of the width and height that is not padding
        if (filled > 1).any() or (corners[:, 2:] > LEEWAY * filled)[:, filled < 1].any():
            raise InputError(
                f"The image processor resizes {height} x {width} to {resized[0]:g} x"
                f" {resized[1]:g}, which does not fit labels of size {padded[0]} x {padded[1]}.",
                "Set size= on the processor itself, and not in the call that makes the labels.",
            )
        scales = np.tile(np.array([width, height]) / filled, 2)
        truth = {"boxes": corners * scales, "labels": image["class_labels"]}
        truth |= {"width": width, "height": height}
        if "area" in image:
            area_scale = height * width / resized.prod()
            truth["area"] = as_array(image["area"], "area").astype(np.float64) * area_scale
        if "iscrowd" in image:
            truth["iscrowd"] = image["iscrowd"]
        if "image_id" in image and self._use_image_ids:
            truth["image_id"] = image["image_id"]
        return truth, scales

    def _resized_size(self, height: int, width: int) -> Floats:
        """The height and width before padding, which the labels do not keep."""
        if (height, width) not in self._resized_sizes:
            pixels = self._processor(
                images=np.zeros((height, width, 3), np.uint8),
                input_data_format="channels_last",
                do_pad=False,
                do_rescale=False,
                do_normalize=False,
            )["pixel_values"][0]
            self._resized_sizes[height, width] = np.array(pixels.shape[-2:], np.float64)
        return self._resized_sizes[height, width]


def _logits_and_boxes(outputs: Any) -> tuple["Tensor", "Tensor"]:
    """Trainer gives a model's outputs without their names. The boxes follow the logits."""
    import torch

    for logits, boxes in itertools.pairwise(outputs if isinstance(outputs, tuple | list) else ()):
        are_batches = getattr(logits, "ndim", 0) == getattr(boxes, "ndim", 0) == 3
        if are_batches and tuple(boxes.shape) == (*logits.shape[:2], 4):
            return torch.as_tensor(logits).float(), torch.as_tensor(boxes).float()
    raise InputError(
        "The model's outputs have no logits (B x queries x classes) followed by boxes"
        " (B x queries x 4).",
        "If preprocess_logits_for_metrics is used, have it return those two.",
    )


def _check_labels(labels: Sequence[Labels], image_count: int) -> None:
    if not isinstance(labels, list) or not all(isinstance(image, Mapping) for image in labels):
        raise InputError(
            "The labels are not a list with a dictionary for each image.",
            'Have the data collator return the image processor\'s "labels" as a list.',
        )
    for image in labels:
        missing = [key for key in NEEDED_KEYS if key not in image]
        if missing:
            raise InputError(
                f"An image's labels have no {listed(missing)}.",
                "Keep every key that the image processor gives them.",
            )
    if len(labels) != image_count or any(len(image["orig_size"]) != 2 for image in labels):
        raise InputError("Trainer has joined or cut the images' labels.", USE_HOOKS)
