"""How time and memory grow with ten times the input: python -m benchmarks.scaling [TASK ...]"""

import json
import os
import sys
from dataclasses import dataclass, replace
from pathlib import Path

from benchmarks.__main__ import HOME, prepare
from benchmarks.detection.workloads import OBJECTS365
from benchmarks.every_task import ENTRIES
from benchmarks.harness import SNELLEN, Data, Workload, race
from benchmarks.images import pictures
from benchmarks.segmentation.maps import Maps, Volumes
from benchmarks.tables.tables import Numbers, Regions, Scores, Words


@dataclass(frozen=True)
class Linked:
    """Folders of pictures, with each under several names."""

    data: Data
    times: int

    def write(self, folder: Path, seed: int) -> None:
        self.data.write(folder, seed)
        for volume in folder.glob("*.npy"):
            volume.with_suffix("").mkdir()
            volume.rename(volume.with_suffix("") / "0.npy")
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


def _linked(data, times):
    return Linked(data, times), Linked(data, 10 * times)


PHOTOS = Maps(100, (480, 640), 12, 20)
SIZES = {
    "detection": (
        "8,000 images",
        replace(OBJECTS365, scenes=replace(OBJECTS365.scenes, images=8000)),
        OBJECTS365,
    ),
    "panoptic": ("5,000 images", *_linked(PHOTOS, 50)),
    "semantic": ("5,000 images", *_linked(PHOTOS, 50)),
    "overlap": ("20 volumes", *_linked(Volumes(), 20)),
    "classification": ("50,000 x 1,000", Scores(), Scores(500_000)),
    "regression": ("100,000 rows", Numbers(100_000), Numbers()),
    "saliency": ("1,000 maps", *_linked(pictures.Maps(((20, 300, 400),)), 50)),
    "restoration": ("100 images", *_linked(pictures.Photos(10, (720, 1280)), 10)),
    "generation": ("10,000 x 2,048", pictures.Features(), pictures.Features(100_000)),
    "text-detection": ("500 images", Regions(), Regions(5000)),
    "text-recognition": ("100,000 words", Words(), Words(1_000_000)),
    "text-spotting": ("500 images", Regions(), Regions(5000)),
}

if __name__ == "__main__":
    for task in sys.argv[1:] or SIZES:
        title, *sizes = SIZES[task]
        arguments = (
            ENTRIES[task].command.replace(".npy", "" if task == "overlap" else ".npy").split()
        )
        figures = []
        for data in sizes:
            workload = Workload(
                task,
                data,
                {"snellen": [SNELLEN, task, *arguments, "--json"]},
                1,
                ENTRIES[task].metric,
            )
            record = race(workload, prepare(workload, HOME, 0), 1)["snellen"]
            figures.append(f"{record.median:.3g} s, {record.megabytes:,.0f} MB")
        print(f"| `{task}` | {title} | {' | '.join(figures)} |", flush=True)
