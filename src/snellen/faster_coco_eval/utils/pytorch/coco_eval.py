"""Score a PyTorch model's outputs batch by batch, in one process or several."""

import contextlib
import copy
import io
from collections.abc import Iterator, Mapping, Sequence

import numpy as np
import torch
from torch import distributed

from snellen.coco_engine.settings import CocoId, Entry, copy_settings
from snellen.core.arrays import Array
from snellen.faster_coco_eval.core import COCO, COCOeval_faster, mask
from snellen.faster_coco_eval.core.params import SizeRanges

Output = Mapping[str, torch.Tensor]  # scores, labels, and boxes, masks or keypoints
OutputsByImage = Mapping[CocoId, Output]


class FasterCocoEvaluator:
    """Call ``update`` for each batch, and then the next three methods in turn."""

    def __init__(
        self,
        coco_gt: COCO,
        iou_types: Sequence[str],
        lvis_style: bool = False,
        ranges: SizeRanges | None = None,
    ) -> None:
        if isinstance(iou_types, str):
            raise AssertionError(f"iou_types must be a list, such as [{iou_types!r}].")
        self.coco_gt = copy.deepcopy(coco_gt)
        self.iou_types = iou_types
        self.lvis_style = lvis_style
        self.ranges = ranges
        self.world_size: int | None = None  # with 1, other processes are not asked for theirs
        self.stats_as_dict: dict[str, dict[str, float]] = {kind: {} for kind in iou_types}
        FasterCocoEvaluator.cleanup(self)

    def cleanup(self) -> None:
        """Forget every batch."""
        self.img_ids: list[CocoId] = []
        self.eval_imgs: dict[str, list[Array]] = {kind: [] for kind in self.iou_types}
        self.coco_eval = {kind: self._new_evaluator(kind) for kind in self.iou_types}

    def update(self, predictions: OutputsByImage) -> None:
        """Match one batch. Boxes are ``x1, y1, x2, y2``, and masks are N x 1 x H x W."""
        images = sorted(predictions)
        self.img_ids += images
        for kind, evaluator in self.coco_eval.items():
            results = self.prepare(predictions, kind)
            settings = evaluator.params
            settings.imgIds = images
            with contextlib.redirect_stdout(io.StringIO()):
                evaluator.cocoDt = self.coco_gt.loadRes(results) if results else COCO()
                evaluator.evaluate()
            records = np.array(evaluator._evalImgs_cpp)
            self.eval_imgs[kind].append(records.reshape(-1, len(settings.areaRng), len(images)))

    def synchronize_between_processes(self) -> None:
        """Join the batches of all processes. An image that came more than once counts once."""
        shards = [(self.img_ids, self.eval_imgs)]
        is_distributed = distributed.is_available() and distributed.is_initialized()
        if is_distributed and self.world_size != 1:
            shards *= distributed.get_world_size()
            distributed.all_gather_object(shards, (self.img_ids, self.eval_imgs))
        every_image = [image for images, _ in shards for image in images]
        images, first_places = np.unique(every_image, return_index=True)
        for kind, evaluator in self.coco_eval.items():
            batches = [batch for _, by_kind in shards for batch in by_kind[kind]]
            records = np.concatenate(batches, axis=2).take(first_places, axis=2)
            evaluator._evalImgs_cpp = records.ravel().tolist()
            evaluator.params.imgIds = images.tolist()
            evaluator._paramsEval = copy_settings(evaluator.params)

    def accumulate(self) -> None:
        """Fill each evaluator's ``eval``."""
        for evaluator in self.coco_eval.values():
            evaluator.accumulate()

    def summarize(self) -> None:
        """Print each summary, and put it in ``stats_as_dict``."""
        for kind, evaluator in self.coco_eval.items():
            print(f"IoU metric: {kind}")
            evaluator.summarize()
            self.stats_as_dict[kind] = evaluator.stats_as_dict

    def prepare(self, predictions: OutputsByImage, iou_type: str) -> list[Entry]:
        """One batch as COCO results. Subclasses override this or one of the next three."""
        preparers = {
            "bbox": self.prepare_for_coco_detection,
            "segm": self.prepare_for_coco_segmentation,
            "keypoints": self.prepare_for_coco_keypoint,
        }
        if iou_type not in preparers:
            raise ValueError(f'iou_type must be "bbox", "segm" or "keypoints", not {iou_type!r}.')
        return preparers[iou_type](predictions)

    def prepare_for_coco_detection(self, predictions: OutputsByImage) -> list[Entry]:
        """Box results."""
        results = []
        for image, output in _non_empty(predictions):
            boxes = output["boxes"].detach().clone()
            boxes[:, 2:] -= boxes[:, :2]
            results += _as_results(image, output, "bbox", boxes.tolist())
        return results

    def prepare_for_coco_segmentation(self, predictions: OutputsByImage) -> list[Entry]:
        """Mask results, of the pixels above 0.5."""
        results = []
        for image, output in _non_empty(predictions):
            pixels = (output["masks"][:, 0] > 0.5).cpu().numpy()
            rles = mask.encode(pixels.transpose(1, 2, 0))
            assert isinstance(rles, list)
            as_text = [rle | {"counts": rle["counts"].decode()} for rle in rles]
            results += _as_results(image, output, "segmentation", as_text)
        return results

    def prepare_for_coco_keypoint(self, predictions: OutputsByImage) -> list[Entry]:
        """Pose results."""
        results = []
        for image, output in _non_empty(predictions):
            poses = output["keypoints"].flatten(1).tolist()
            results += _as_results(image, output, "keypoints", poses)
        return results

    def _new_evaluator(self, kind: str) -> COCOeval_faster:
        return COCOeval_faster(
            self.coco_gt,
            iouType=kind,
            ranges=self.ranges,
            print_function=print,
            lvis_style=self.lvis_style,
            separate_eval=True,
        )


def _non_empty(predictions: OutputsByImage) -> Iterator[tuple[CocoId, Output]]:
    for image, output in predictions.items():
        if output and len(output["scores"]):
            yield image, output


def _as_results(image: CocoId, output: Output, field: str, shapes: Sequence[object]) -> list[Entry]:
    rows = zip(output["labels"].tolist(), output["scores"].tolist(), shapes, strict=True)
    return [
        {"image_id": image, "category_id": int(label), field: shape, "score": score}
        for label, score, shape in rows
    ]
