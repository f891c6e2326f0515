"""Open Images' files, and the peers' routes for that protocol and for oLRP."""

import json
import sys
from dataclasses import dataclass
from pathlib import Path

import numpy as np

FAMILY = 10  # classes under each parent


@dataclass(frozen=True)
class OpenImages:
    """Files on which hotcoco nearly follows the protocol, so that the numbers can be compared.

    Each class has one parent, and every prediction is of a class with a box in its image.
    """

    images: int = 40_000
    classes: int = 500
    objects: int = 7  # in each image
    predictions: int = 100

    def write(self, folder: Path, seed: int) -> None:
        rng = np.random.default_rng(seed)
        image_ids = [f"{number:016x}" for number in np.sort(rng.choice(2**62, self.images))]
        names = [f"/m/0{number:x}c" for number in range(self.classes + self.classes // FAMILY)]
        images = np.arange(self.images).repeat(self.objects)
        labels = rng.integers(self.classes, size=(self.images, 3))[
            images, rng.integers(3, size=len(images))
        ]
        parents = self.classes + labels // FAMILY
        labels = np.where(rng.random(len(images)) < 0.1, parents, labels)
        corners = 0.05 + 0.6 * rng.random((len(images), 2))
        sides = 0.03 + 0.27 * rng.random((len(images), 2))
        is_group = (rng.random(len(images)) < 0.08).astype(int)
        ids = np.array(image_ids, object)
        classes = np.array(names, object)
        _write_table(
            folder / "boxes.csv",
            "ImageID,Source,LabelName,Confidence,XMin,XMax,YMin,YMax,IsGroupOf",
            "%s,xclick,%s,1,%.6f,%.6f,%.6f,%.6f,%d",
            [ids[images], classes[labels], *_edges(corners, sides), is_group],
        )

        images = np.arange(self.images).repeat(self.predictions)
        sources = images * self.objects + rng.integers(self.objects, size=len(images))
        slips = 0.8 * rng.random((len(images), 1))
        corners = corners[sources] + slips * sides[sources] * rng.normal(size=(len(images), 2))
        scores = (1 - slips[:, 0]) * rng.random(len(images))
        is_parent = rng.random(len(images)) < 0.3
        labels = np.where(is_parent, parents[sources], labels[sources])
        _write_table(
            folder / "predictions.csv",
            "ImageID,LabelName,Score,XMin,XMax,YMin,YMax",
            "%s,%s,%.8f,%.6f,%.6f,%.6f,%.6f",
            [ids[images], classes[labels], scores, *_edges(corners.clip(0, 0.7), sides[sources])],
        )
        leaves = [{"LabelName": name} for name in names[: self.classes]]
        families = [
            {"LabelName": parent, "Subcategory": leaves[FAMILY * at : FAMILY * (at + 1)]}
            for at, parent in enumerate(names[self.classes :])
        ]
        tree = {"LabelName": "root", "Subcategory": families}
        (folder / "hierarchy.json").write_text(json.dumps(tree))


def _edges(corners, sides):
    ends = corners + sides
    return corners[:, 0], ends[:, 0], corners[:, 1], ends[:, 1]


def _write_table(path, header, line, columns):
    with open(path, "w") as file:
        file.write(header + "\n")
        for start in range(0, len(columns[0]), 100_000):
            cells = [column[start : start + 100_000].tolist() for column in columns]
            file.writelines(line % row + "\n" for row in zip(*cells, strict=True))


def hotcoco():
    from hotcoco import COCO, COCOeval, Hierarchy

    truth = COCO.from_oid("boxes.csv")
    ids = {each["name"]: each["id"] for each in truth.loadCats(truth.getCatIds())}
    families = json.loads(Path("hierarchy.json").read_text())["Subcategory"]
    parents = {  # given the file, it would score the root as a class
        ids[child["LabelName"]]: ids[family["LabelName"]]
        for family in families
        for child in family["Subcategory"]
    }
    hierarchy = Hierarchy.from_parent_map(parents)
    predictions = truth.load_res_oid("predictions.csv")
    evaluator = COCOeval(truth, predictions, "bbox", oid_style=True, hierarchy=hierarchy)
    evaluator.run()
    return evaluator.stats[0]


def vernier():
    from vernier.instance import optimal_lrp

    return optimal_lrp(Path("truth.json").read_bytes(), Path("predictions.json").read_bytes()).olrp


if __name__ == "__main__":
    print('"value":', float({"hotcoco": hotcoco, "vernier": vernier}[sys.argv[1]]()))
