"""The generated scenes as LVIS files, and as YOLO, VOC and DOTA folders."""

import io
import json
from collections import defaultdict
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np
from PIL import Image

from benchmarks.detection.scenes import Scenes

PART = 1000  # images generated at a time
CORNERS = ("xmin", "ymin", "xmax", "ymax")


@dataclass(frozen=True)
class Federated:
    """LVIS's files. Each image is checked for ten classes that it lacks."""

    scenes: Scenes

    def write(self, folder: Path, seed: int) -> None:
        rng, classes = np.random.default_rng(seed), self.scenes.classes
        images, annotations, texts = [], [], []
        for part in range(self.scenes.images // PART):
            truth, predictions = replace(self.scenes, images=PART).generate(seed * 1000 + part)
            ids = {image["id"]: len(images) + at + 1 for at, image in enumerate(truth["images"])}
            present = defaultdict(set)
            for record in truth["annotations"] + predictions:
                record["image_id"] = ids[record["image_id"]]
            for annotation in truth["annotations"]:
                if not annotation.pop("iscrowd"):
                    present[annotation["image_id"]].add(annotation["category_id"])
                    annotations.append(annotation | {"id": len(annotations) + 1})
            for image in truth["images"]:
                labelled = present[ids[image["id"]]]
                absent = set(rng.integers(1, classes + 1, 10).tolist()) - labelled
                partial = [key for key in sorted(labelled) if rng.random() < 0.1]
                lists = {"neg_category_ids": sorted(absent), "not_exhaustive_category_ids": partial}
                images.append(image | lists | {"id": ids[image["id"]]})
            texts.append(json.dumps(predictions)[1:-1])
        categories = [
            category | {"frequency": "fcr"[3 * at // classes]}
            for at, category in enumerate(truth["categories"])
        ]
        truth = {"info": {}, "images": images, "annotations": annotations, "categories": categories}
        (folder / "truth.json").write_text(json.dumps(truth))
        (folder / "predictions.json").write_text(f"[{', '.join(texts)}]")


@dataclass(frozen=True)
class Folders:
    """``images``, ``data.yaml``, truth in ``yolo`` and ``voc``, and YOLO's ``predictions``."""

    scenes: Scenes

    def write(self, folder: Path, seed: int) -> None:
        truth, predictions = self.scenes.generate(seed)
        objects, found, blanks = _by_image(truth["annotations"]), _by_image(predictions), {}
        names = [f"class{k}" for k in range(self.scenes.classes)]
        files = {"data.yaml": f"names: {names}\n".encode()}
        for image in truth["images"]:
            key, size = image["id"], (image["width"], image["height"])
            if size not in blanks:
                Image.new("RGB", size).save(blanks.setdefault(size, io.BytesIO()), "JPEG")
            files[f"images/i{key}.jpg"] = blanks[size].getvalue()
            files[f"yolo/i{key}.txt"] = _yolo(objects[key], size).encode()
            files[f"predictions/i{key}.txt"] = _yolo(found[key], size).encode()
            files[f"voc/i{key}.xml"] = _voc(objects[key], size, names).encode()
        _write_all(folder, files)


@dataclass(frozen=True)
class Rotated:
    """DOTA's ``truth`` and ``predictions``. Boxes that lie together are turned alike."""

    scenes: Scenes

    def write(self, folder: Path, seed: int) -> None:
        truth, predictions = self.scenes.generate(seed)
        lines = {f"truth/P{image['id']}.txt": [] for image in truth["images"]}
        for record in truth["annotations"]:
            line = f"{_turned(record['bbox'])} class{record['category_id']} 0\n"
            lines[f"truth/P{record['image_id']}.txt"].append(line)
        for record in predictions:
            line = f"P{record['image_id']} {record['score']:.9f} {_turned(record['bbox'])}\n"
            name = f"predictions/Task1_class{record['category_id']}.txt"
            lines.setdefault(name, []).append(line)
        _write_all(folder, {name: "".join(text).encode() for name, text in lines.items()})


@dataclass(frozen=True)
class BoxTables:
    """COCO's two files, and the same predictions as ``predictions.csv``."""

    scenes: Scenes

    def write(self, folder: Path, seed: int) -> None:
        truth, predictions = self.scenes.generate(seed)
        lines = ["image_id,category_id,x,y,w,h,score\n"]
        for record in predictions:
            cells = (record["image_id"], record["category_id"], *record["bbox"], record["score"])
            lines.append(",".join(map(str, cells)) + "\n")
        (folder / "truth.json").write_text(json.dumps(truth))
        (folder / "predictions.json").write_text(json.dumps(predictions))
        (folder / "predictions.csv").write_text("".join(lines))


def _by_image(records):
    groups = defaultdict(list)
    for record in records:
        groups[record["image_id"]].append(record)
    return groups


def _write_all(folder, files):
    for name, content in files.items():
        (folder / name).parent.mkdir(exist_ok=True)
        (folder / name).write_bytes(content)


def _yolo(records, size):
    lines = []
    for record in records:
        (x, y, w, h), (width, height) = record["bbox"], size
        numbers = [(x + w / 2) / width, (y + h / 2) / height, w / width, h / height]
        numbers += [record["score"]] if "score" in record else []
        lines.append(f"{record['category_id'] - 1} {' '.join(f'{n:g}' for n in numbers)}\n")
    return "".join(lines)


def _voc(records, size, names):
    text = f"<annotation>\n\t<size><width>{size[0]}</width><height>{size[1]}</height></size>\n"
    for record in records:
        x, y, w, h = record["bbox"]
        corners = zip(CORNERS, (x, y, x + w, y + h), strict=True)
        box = "".join(f"\t\t\t<{tag}>{round(value)}</{tag}>\n" for tag, value in corners)
        text += (
            f"\t<object>\n\t\t<name>{names[record['category_id'] - 1]}</name>\n"
            "\t\t<pose>Unspecified</pose>\n\t\t<truncated>0</truncated>\n"
            f"\t\t<difficult>0</difficult>\n\t\t<bndbox>\n{box}\t\t</bndbox>\n\t</object>\n"
        )
    return text + "</annotation>\n"


def _turned(box):
    x, y, w, h = box
    centre = complex(x + w / 2, y + h / 2)
    turn = 1j ** ((centre.real + centre.imag) / 200)
    points = [
        centre + turn * complex(a * w, b * h) / 2 for a, b in ((-1, -1), (1, -1), (1, 1), (-1, 1))
    ]
    return " ".join(f"{point.real:.2f} {point.imag:.2f}" for point in points)
