"""One of several ranks, which prints what each metric gives: RANK COUNT STORE."""

import json
import sys
import warnings

import torch
from torch.utils.data import DistributedSampler

from snellen.torchmetrics import MeanAveragePrecision
from tests.torchmetrics.batches import random_images, with_ids

rank, count = map(int, sys.argv[1:3])
torch.distributed.init_process_group("gloo", f"file://{sys.argv[3]}", rank=rank, world_size=count)
predictions, targets = random_images(0, count=11)
mine = list(DistributedSampler(targets, shuffle=False))


def updated(targets, rows=mine, **keywords):
    metric = MeanAveragePrecision(compute_with_cache=False, **keywords)
    metric.update([predictions[row] for row in rows], [targets[row] for row in rows])
    return metric


with warnings.catch_warnings(record=True) as caught:
    warnings.simplefilter("always")
    named, unnamed = updated(with_ids(targets)), updated(targets)
    batch = [predictions[row] for row in mine], [with_ids(targets)[row] for row in mine]
    values = {
        "ids": named.compute(),
        "no ids": unnamed.compute(),
        "no ids again": unnamed.compute(),
        "one rank has all": updated(with_ids(targets), range(11 if rank else 0)).compute(),
        "alone": updated(targets, sync_on_compute=False).compute(),
        "on step": MeanAveragePrecision(dist_sync_on_step=True)(*batch),
    }
    report = {name: each["map"].item() for name, each in values.items()}
    report["images"] = named.result().counts["image"], unnamed.result().counts["image"]
report["warnings"] = [str(each.message) for each in caught]
print(json.dumps(report))
torch.distributed.destroy_process_group()
