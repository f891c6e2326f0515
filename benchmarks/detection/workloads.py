"""What is timed for detection, against whom, and the ratio to reach."""

from dataclasses import replace

from benchmarks.detection.scenes import Scenes
from benchmarks.harness import SNELLEN, Workload, script

PEERS = ("hotcoco", "ultrafast_pycocotools", "vernier")
BOXES = Scenes()
MASKS = Scenes(kind="segmentation", side=55)
POSES = Scenes(kind="keypoints", classes=1, objects=2.2, predictions=20)
DENSE = Scenes(images=300, classes=1, objects=150, predictions=400, side=25, outlines=False)


def from_files(name, data, target, geometry="box", peers=PEERS):
    """Whole processes, from the files to the printed result."""
    command = [SNELLEN, "detection", "truth.json", "predictions.json", "--geometry", geometry]
    others = {peer: script("detection.from_files", peer, geometry) for peer in peers}
    return Workload(f"files/{name}", data, {"snellen": [*command, "--json"], **others}, target)


WORKLOADS = [
    from_files("boxes", BOXES, 2),
    from_files("masks", MASKS, 2, "mask"),
    from_files("dense", DENSE, 1.5),
    from_files("small", replace(BOXES, images=100), 1),
    from_files("boundary", MASKS, 2, "boundary", ["vernier"]),  # ultrafast takes minutes
    from_files("keypoints", POSES, 2, "keypoints"),
    from_files("pretty-printed", replace(BOXES, indent=2), 2),
    from_files("shuffled", replace(BOXES, shuffled=True), 2),
    from_files("1200-classes", replace(BOXES, classes=1200), 2),
]
