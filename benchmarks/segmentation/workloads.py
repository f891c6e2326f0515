"""What is timed for the three segmentation tasks, against whom, and the ratio to reach."""

import math
from dataclasses import replace
from functools import partial

from benchmarks.harness import timed
from benchmarks.segmentation.generated_labels import LabelMaps, Volumes

STREETS = LabelMaps()
NOISY = LabelMaps(noise=0.3)
PHOTOS = LabelMaps(images=200, size=(480, 640), classes=150, segments=20)
FEW_STREETS = LabelMaps(images=4)
BOTH = ("hotcoco", "vernier")
workload = partial(timed, "segmentation.timed_calls")


def png_workload(name, peers, **form):
    return workload(f"semantic/png-{name}", replace(STREETS, **form), 2, peers, "miou", "19", "png")


def against_one_read(name, data, *route):
    """Where memory is the limit, the goal is to take at most a quarter longer than reading it."""
    return workload(name, data, 1 / 1.25, ["one read"], *route, tolerance=math.inf)


WORKLOADS = [
    workload("semantic/arrays", STREETS, 3, BOTH, "miou", "19"),
    workload("semantic/int64", STREETS, 1, ["hotcoco"], "miou", "19", "int64"),
    against_one_read("semantic/int64-read", STREETS, "miou", "19", "int64"),
    workload("semantic/noisy", NOISY, 2, BOTH, "miou", "19"),
    workload("semantic/150-classes", PHOTOS, 2, BOTH, "miou", "150"),
    workload("semantic/scores", FEW_STREETS, 2, ["torch and hotcoco"], "miou_of_scores", "19"),
    against_one_read("semantic/scores-read", FEW_STREETS, "miou_of_scores", "19"),
    workload("semantic/png", STREETS, 2, BOTH, "miou", "19", "png"),
    png_workload("palette", ["hotcoco"], stored="palette"),  # vernier reads only 8-bit grey
    png_workload("16-bit", ["hotcoco"], stored="16-bit"),
    png_workload("opencv", BOTH, writer="OpenCV"),
    png_workload("optimised", BOTH, writer="optimised"),
    workload("semantic/png-150-classes", PHOTOS, 2, BOTH, "miou", "150", "png"),
    workload("semantic/png-noisy", NOISY, 1, BOTH, "miou", "19", "png"),
    workload("panoptic/arrays", PHOTOS, 3, ["vernier"], "pq_arrays", "mask"),
    workload("panoptic/boundary", PHOTOS, 3, ["vernier"], "pq_arrays", "boundary"),
    workload("panoptic/png", PHOTOS, 2, ["hotcoco"], "pq_files"),
    workload("panoptic/png-opencv", replace(PHOTOS, writer="OpenCV"), 2, ["hotcoco"], "pq_files"),
    workload(
        "panoptic/png-optimised", replace(PHOTOS, writer="optimised"), 2, ["hotcoco"], "pq_files"
    ),
    workload("overlap/organ", Volumes(), 2, ["mikan"], "overlap"),
    workload("overlap/100-labels", Volumes(labels=100, radius=12), 2, ["mikan"], "overlap"),
]
