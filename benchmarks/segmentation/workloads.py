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
PNG_FORMS = {
    "palette": {"stored": "palette"},
    "16-bit": {"stored": "16-bit"},
    "opencv": {"writer": "OpenCV"},
    "optimised": {"writer": "optimised"},
}
BOTH = ("hotcoco", "vernier")
workload = partial(timed, "segmentation.timed_calls")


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
    *(
        workload(f"semantic/png-{name}", replace(STREETS, **changes), 2, BOTH, "miou", "19", "png")
        for name, changes in PNG_FORMS.items()
    ),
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
