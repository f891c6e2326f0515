"""What is timed for the three segmentation tasks, against whom, and the ratio to reach."""

from functools import partial

from benchmarks.harness import timed
from benchmarks.segmentation.generated_labels import LabelMaps, Volumes

STREETS = LabelMaps()
NOISY = LabelMaps(noise=0.3)
PHOTOS = LabelMaps(images=200, size=(480, 640), classes=150, segments=20)
BOTH = ("hotcoco", "vernier")
workload = partial(timed, "segmentation.timed_calls")

WORKLOADS = [
    workload("semantic/arrays", STREETS, 3, BOTH, "miou", "19"),
    workload("semantic/int64", STREETS, 1, ["hotcoco"], "miou", "19", "int64"),
    workload("semantic/noisy", NOISY, 1, BOTH, "miou", "19"),
    workload("semantic/150-classes", PHOTOS, 1, BOTH, "miou", "150"),
    workload("semantic/png", STREETS, 1, BOTH, "miou", "19", "png"),
    workload("semantic/decoding", STREETS, 0.87, ["decoding alone"], "miou", "19", "png"),
    workload("panoptic/arrays", PHOTOS, 3, ["vernier"], "pq_arrays", "mask"),
    workload("panoptic/boundary", PHOTOS, 3, ["vernier"], "pq_arrays", "boundary"),
    workload("panoptic/png", PHOTOS, 1, ["hotcoco"], "pq_files"),
    workload("panoptic/decoding", PHOTOS, 0.87, ["decoding alone"], "pq_files"),
    workload("overlap/organ", Volumes(), 2, ["mikan"], "overlap"),
    workload("overlap/100-labels", Volumes(labels=100, radius=12), 2, ["mikan"], "overlap"),
]
