"""Semantic segmentation, from logits that may be smaller than their labels."""

from typing import Any

from snellen.core.errors import InputError
from snellen.transformers.base import TrainerMetrics


class SemanticMetrics(TrainerMetrics):
    """A ``compute_metrics`` for SegFormer, UPerNet and other models that give logits per pixel.

    Logits are resized to their labels as in SegFormer's loss: bilinearly, without aligned corners.

    Parameters
    ----------
    per_class : bool
        Whether each class's values are logged too.
    **options
        Those of ``snellen.semantic.Evaluator``, such as ``classes`` and ``ignore``.
    """

    def __init__(self, *, per_class: bool = False, **options: Any) -> None:
        from snellen.semantic import Evaluator

        super().__init__(Evaluator(**options), per_class)

    def _add_batches(self, outputs: Any, labels: Any, ends_set: bool) -> None:
        if isinstance(labels, list):
            for batch in zip(outputs, labels, strict=True):
                self._add_batch(*batch)
        else:
            self._add_batch(outputs, labels)

    def _add_batch(self, outputs: Any, labels: Any) -> None:
        import torch

        if isinstance(outputs, tuple | list):  # hidden states and attentions follow the logits
            outputs = outputs[0]
        if getattr(labels, "ndim", 0) != 3 or getattr(outputs, "ndim", 0) not in (3, 4):
            raise InputError(
                "SemanticMetrics needs logits of shape B x C x h x w, and labels of B x H x W.",
                "For a model that predicts a mask for each query, such as Mask2Former, give its"
                " post-processed maps to snellen.semantic.Evaluator.",
            )
        if outputs.ndim == 3:  # preprocess_logits_for_metrics has chosen the classes
            self._evaluator.update(labels, outputs)
            return
        if len(outputs) != len(labels):
            raise InputError(f"There are logits for {len(outputs):,} of {len(labels):,} images.")
        # One image at a time, as 150 classes at 512 x 512 take 157 MB.
        for position in range(len(labels)):
            truth = torch.as_tensor(labels[position : position + 1])
            logits = torch.as_tensor(outputs[position : position + 1]).float()
            if logits.shape[2:] != truth.shape[1:]:
                logits = torch.nn.functional.interpolate(
                    logits, size=truth.shape[1:], mode="bilinear", align_corners=False
                )
            self._evaluator.update(truth, logits)
