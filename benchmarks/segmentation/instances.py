"""The task ``instances`` beside StarDist's and Cellpose's matching, on seeded nuclei."""

import sys
from dataclasses import dataclass
from functools import partial
from pathlib import Path

import numpy as np

from benchmarks.harness import timed
from benchmarks.timing import main, ours

REFERENCES = Path(sys.prefix, "references")  # where `make benchmark` puts the peers
SIDES = ("truth", "predictions")
TEN_THRESHOLDS = [step / 100 for step in range(50, 100, 5)]


@dataclass(frozen=True)
class Nuclei:
    """Discs of which some touch. The prediction moves each, and misses and invents a few."""

    images: int = 50
    side: int = 1024
    objects: int = 800

    def write(self, folder: Path, seed: int) -> None:
        rng = np.random.default_rng(seed)
        low, high = [0, 0, 7], [self.side, self.side, 15]
        truths, predictions = [], []
        for _ in range(self.images):
            discs = rng.uniform(low, high, (self.objects, 3))
            predicted = discs + rng.normal(0, 1.2, discs.shape)
            is_invented = rng.random(self.objects) < 0.05
            predicted[is_invented] = rng.uniform(low, high, (is_invented.sum(), 3))
            truths.append(self._painted(discs, rng))
            predictions.append(self._painted(predicted, rng))
        np.save(folder / "truth.npy", np.stack(truths))
        np.save(folder / "predictions.npy", np.stack(predictions))

    def _painted(self, discs, rng):
        ids = np.zeros((self.side, self.side), np.uint16)
        for number, (y, x, radius) in zip(rng.permutation(len(discs)) + 1, discs, strict=True):
            box = tuple(
                slice(max(int(centre - radius), 0), min(int(centre + radius) + 2, self.side))
                for centre in (y, x)
            )
            rows, columns = np.ogrid[box]
            ids[box][np.hypot(rows - y, columns - x) < radius] = number
        return ids


@dataclass(frozen=True)
class NucleiFiles(Nuclei):
    """With a file for each image too, as the command would take one stack for a volume."""

    def write(self, folder: Path, seed: int) -> None:
        super().write(folder, seed)
        for side in SIDES:
            (folder / side).mkdir()
            for number, ids in enumerate(np.load(folder / f"{side}.npy")):
                np.save(folder / side / f"{number}.npy", ids)


def accuracy(library, thresholds, protocol="stardist"):
    """snellen computes all its metrics, and so its ten thresholds, in either case."""
    sides = [list(np.load(f"{side}.npy")) for side in SIDES]
    has_ten = thresholds == "10"
    if library == "snellen":
        metric = "accuracy_50_95" if has_ten else "accuracy"
        return ours("instances", sides, metric, 8, protocol=protocol)
    sys.path.append(str(REFERENCES))
    levels = TEN_THRESHOLDS if has_ten else [0.5]
    if library == "cellpose":
        from cellpose.metrics import average_precision

        return lambda: average_precision(*sides, levels)[0].mean()
    from stardist.matching import matching_dataset

    def run():
        is_parallel = library == "stardist, parallel"
        found = matching_dataset(*sides, levels, show_progress=False, parallel=is_parallel)
        return np.mean([each.accuracy for each in found])

    return run


STARDIST = ("stardist", "stardist, parallel")
workload = partial(timed, "segmentation.instances", tolerance=1e-5)
WORKLOADS = [
    workload("instances/one-threshold", Nuclei(), 5, STARDIST, "accuracy", "1"),
    workload("instances/ten-thresholds", Nuclei(), 10, STARDIST, "accuracy", "10"),
    workload("instances/cellpose", Nuclei(), 5, ["cellpose"], "accuracy", "1", "cellpose"),
]

if __name__ == "__main__":
    main(accuracy)
