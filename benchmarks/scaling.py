"""How time and memory grow with ten times the input: python -m benchmarks.scaling [TASK ...]"""

import json
import os
import sys
from dataclasses import dataclass, replace
from pathlib import Path

from benchmarks.__main__ import HOME, generate_data
from benchmarks.detection.workloads import OBJECTS365
from benchmarks.every_task import TASK_BENCHMARKS
from benchmarks.harness import SNELLEN, DataGenerator, Workload, time_contestants
from benchmarks.images.generated_images import Features, Photos, SaliencyMaps
from benchmarks.segmentation.generated_labels import LabelMaps, Volumes
from benchmarks.segmentation.instances import NucleiFiles
from benchmarks.tables.generated_tables import ClassScores, RegressionValues, TextRegions, Words
from benchmarks.tracking.workloads import MOT17


@dataclass(frozen=True)
class HardLinked:
    """Folders of pictures, with each under several names."""

    data: DataGenerator
    times: int

    def write(self, folder: Path, seed: int) -> None:
        self.data.write(folder, seed)
        for volume in folder.glob("*.npy"):
            side = volume.with_suffix("")
            if not side.exists():  # nuclei come with a folder of their own
                side.mkdir()
                volume.rename(side / "0.npy")
        for path in list(folder.glob("*/*")):
            for copy in range(1, self.times):
                os.link(path, path.with_stem(f"{copy}-{path.stem}"))
        for path in folder.glob("*.json"):
            content = json.loads(path.read_text())
            copies = range(self.times)
            content["annotations"] = [
                each | {"image_id": f"{copy}-{each['image_id']}"}
                for copy in copies
                for each in content["annotations"]
            ]
            path.write_text(json.dumps(content))


def _linked_at_two_sizes(data, times):
    return HardLinked(data, times), HardLinked(data, 10 * times)


PHOTOS = LabelMaps(100, (480, 640), 12, 20)
SIZES = {
    "detection": (
        "8,000 images",
        replace(OBJECTS365, scenes=replace(OBJECTS365.scenes, images=8000)),
        OBJECTS365,
    ),
    "tracking": ("21 sequences", MOT17, replace(MOT17, sequences=10 * MOT17.sequences)),
    "panoptic": ("5,000 images", *_linked_at_two_sizes(PHOTOS, 50)),
    "instances": ("500 images", *_linked_at_two_sizes(NucleiFiles(images=20), 25)),
    "semantic": ("5,000 images", *_linked_at_two_sizes(PHOTOS, 50)),
    "overlap": ("20 volumes", *_linked_at_two_sizes(Volumes(), 20)),
    "classification": ("50,000 x 1,000", ClassScores(), ClassScores(500_000)),
    "regression": ("100,000 rows", RegressionValues(100_000), RegressionValues()),
    "saliency": ("1,000 maps", *_linked_at_two_sizes(SaliencyMaps(((20, 300, 400),)), 50)),
    "restoration": ("100 images", *_linked_at_two_sizes(Photos(10, (720, 1280)), 10)),
    "generation": ("10,000 x 2,048", Features(), Features(100_000)),
    "text-detection": ("500 images", TextRegions(), TextRegions(5000)),
    "text-recognition": ("100,000 words", Words(), Words(1_000_000)),
    "text-spotting": ("500 images", TextRegions(), TextRegions(5000)),
}


def time_command(task, data):
    """One run of a task's command on generated data."""
    benchmark = TASK_BENCHMARKS[task]
    arguments = benchmark.command
    if task == "overlap":  # its volumes have been moved into folders
        arguments = arguments.replace(".npy", "")
    command = [SNELLEN, task, *arguments.split(), "--json"]
    workload = Workload(task, data, {"snellen": command}, target=1, check=benchmark.metric)
    folder = generate_data(workload, HOME, seed=0)
    return time_contestants(workload, folder, repeats=1)["snellen"]


if __name__ == "__main__":
    for task in sys.argv[1:] or SIZES:
        title, *sizes = SIZES[task]
        figures = [time_command(task, data).as_text() for data in sizes]
        print(f"| `{task}` | {title} | {' | '.join(figures)} |", flush=True)
