"""Training loops of many small batches, beside torchmetrics, which keeps only sums."""

import numpy as np

from benchmarks.harness import timed
from benchmarks.segmentation.generated_labels import LabelMaps
from benchmarks.tables.generated_tables import ClassScores
from benchmarks.timing import main

SIDES = ("truth", "predictions")
CLASSES = 19
BATCH = 4
WORKLOADS = [
    timed(
        "long_loops",
        "loops/semantic",
        LabelMaps(images=1000, size=(256, 256), classes=CLASSES),
        1,
        ["torchmetrics"],
        "miou_after_every_batch",
    ),
    timed("long_loops", "loops/top-k", ClassScores(samples=5000), 1, ["torchmetrics"], "top5"),
]


def _batches(sides, size):
    starts = range(0, len(sides[0]), size)
    return [[side[start : start + size] for side in sides] for start in starts]


def _torchmetrics_loop(metric, batches, computes_each):
    import torch

    tensors = [[torch.from_numpy(side) for side in batch] for batch in batches]

    def run():
        metric.reset()
        for truth, predictions in tensors:
            metric.update(predictions, truth)
            if computes_each:
                metric.compute()
        return metric.compute()

    return run


def miou_after_every_batch(library):
    batches = _batches([np.load(f"{side}.npz")["classes"] for side in SIDES], BATCH)
    if library == "torchmetrics":
        from torchmetrics.classification import MulticlassJaccardIndex

        metric = MulticlassJaccardIndex(CLASSES, ignore_index=255, validate_args=False)
        batches = [[side.astype(np.int64) for side in batch] for batch in batches]
        return _torchmetrics_loop(metric, batches, computes_each=True)
    from snellen.semantic import Evaluator

    def run():
        evaluator = Evaluator(classes=CLASSES)
        for truth, predictions in batches:
            evaluator.update(truth, predictions)
            result = evaluator.compute()
        return result["mIoU"]

    return run


def top5(library):
    """One sample in each update, and one result at the end."""
    truth, scores = (np.load(f"{side}.npy") for side in SIDES)
    batches = _batches([truth, scores], 1)
    if library == "torchmetrics":
        from torchmetrics.classification import MulticlassAccuracy

        metric = MulticlassAccuracy(scores.shape[1], 5, "micro", validate_args=False)
        return _torchmetrics_loop(metric, batches, computes_each=False)
    from snellen.classification import Evaluator

    def run():
        evaluator = Evaluator(metrics=["top5"])
        for batch in batches:
            evaluator.update(*batch)
        return evaluator.compute()["top5"]

    return run


if __name__ == "__main__":
    main(miou_after_every_batch, top5)
