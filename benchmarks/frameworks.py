"""MeanAveragePrecision in a validation loop, beside torchmetrics' with its fastest backend."""

import sys
from pathlib import Path

from benchmarks import timing
from benchmarks.detection.in_process import batches_of, by_image, load
from benchmarks.detection.workloads import BOXES
from benchmarks.harness import timed

WORKLOADS = [
    timed("frameworks", name, BOXES, 10, ["torchmetrics"], "mean_average_precision", detail)
    for name, detail in (("torchmetrics/boxes", "means"), ("torchmetrics/classes", "classes"))
]


def tensor_batches(records, images, **fields):
    """Batches of 8 images, in the types that a model and a data loader give."""
    import torch

    by_id = by_image(records)

    def tensors(rows):
        columns = {key: torch.tensor([row[field] for row in rows]) for key, field in fields.items()}
        columns["boxes"] = torch.tensor([row["bbox"] for row in rows]).float().reshape(-1, 4)
        columns["labels"] = torch.tensor([row["category_id"] for row in rows], dtype=torch.int64)
        return columns

    return [[tensors(by_id[image["id"]]) for image in batch] for batch in batches_of(images)]


def mean_average_precision(library, detail):
    if library == "snellen":
        from snellen.torchmetrics import MeanAveragePrecision
    else:
        sys.path.append(str(Path(__file__).parents[1] / "tests/dropin/stand_in"))
        from torchmetrics.detection import MeanAveragePrecision

    truth = load("truth")
    targets = tensor_batches(truth["annotations"], truth["images"], area="area", iscrowd="iscrowd")
    outputs = tensor_batches(load("predictions"), truth["images"], scores="score")

    def run():
        metric = MeanAveragePrecision(
            "xywh", class_metrics=detail == "classes", backend="faster_coco_eval"
        )
        for batch in zip(outputs, targets, strict=True):
            metric.update(*batch)
        return metric.compute()["map"]

    return run


if __name__ == "__main__":
    timing.main(mean_average_precision)
