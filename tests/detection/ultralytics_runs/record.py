"""Run Ultralytics' own validators on generated scenes, and record what they save and print.

    python tests/detection/ultralytics_runs/record.py OUT.json [IMAGES]

It needs ultralytics 8.4.190, and stays offline. The network is built from its yaml, and its output
is replaced by the truth with noise.
"""

import json
import os
import sys
import tempfile
from pathlib import Path

import numpy as np
from PIL import Image

NAMES = ["cat", "dog", "never predicted", "never true"]
SIZES = [(320, 240), (240, 320), (640, 320), (160, 160)]
SIDE = 160
SETS = {
    "detect": ("detect", {}),
    "clipped": ("detect", {}),
    "obb": ("obb", {}),
    "segment": ("segment", {}),
    "pose": ("pose", {"kpt_shape": [4, 3], "kpt_oks_sigmas": [0.05, 0.1, 0.07, 0.12]}),
    "pose-xy": ("pose", {"kpt_shape": [3, 2]}),
    "pose-coco": ("pose", {"kpt_shape": [17, 3]}),
}


def true_line(rng, name, size):
    task, extras = SETS[name]
    centre, sides = rng.uniform(0.35, 0.65, 2), rng.uniform(0.1, 0.25, 2)
    if name == "clipped":
        centre[0] = sides[0] / 2
    numbers = [*centre, *sides]
    if task in ("obb", "segment"):
        half = sides * min(size) / 2
        offsets = np.array([1, 1, -1, -1]) * half[0] + 1j * np.array([1, -1, -1, 1]) * half[1]
        offsets = offsets * np.exp(1j * rng.uniform(0, np.pi))
        corners = np.stack([offsets.real, offsets.imag], axis=1)
        corners += rng.normal(0, 1, (4, 2))  # labelled by hand, so not quite a rectangle
        numbers = (centre + corners / size).ravel()
    if task == "pose":
        count, width = extras["kpt_shape"]
        points = centre + rng.uniform(-0.5, 0.5, (count, 2)) * sides
        flags = rng.integers(0, 3, (count, 1)) * (rng.random() > 0.15)
        numbers += list(np.hstack([points, flags])[:, :width].ravel())
    return " ".join(f"{number:.5g}" for number in [rng.choice([0, 0, 1, 1, 2]), *numbers]) + "\n"


def write_data_set(root, recorded):
    """The files that a recorded set stands for. Returns its data.yaml."""
    for stem, size in recorded["sizes"].items():
        path = root / "images/val" / f"{stem}.png"
        path.parent.mkdir(parents=True, exist_ok=True)
        Image.new("RGB", tuple(size)).save(path)
    for name, text in recorded["files"].items():
        (root / name).parent.mkdir(parents=True, exist_ok=True)
        (root / name).write_text(text)
    return root / "data.yaml"


def generated(name, image_count):
    rng = np.random.default_rng(len(name))
    # One image has no labels, one a number for a name, and one lies in a folder.
    stems = ["empty", "007", "night/a", *(f"i{at}" for at in range(image_count - 3))]
    sizes = {stem: SIZES[at % len(SIZES)] for at, stem in enumerate(stems)}
    settings = {"train": "images/val", "val": "images/val", "names": NAMES, **SETS[name][1]}
    files = {"data.yaml": "".join(f"{key}: {value}\n" for key, value in settings.items())}
    for stem in stems[1:]:
        lines = [true_line(rng, name, sizes[stem]) for _ in range(3)]
        files[f"labels/val/{stem}.txt"] = "".join(lines)
    return {"sizes": sizes, "files": files}


def noisy(truth, name, rng):
    """Two predictions near each true object, in the network's own pixels."""
    import torch

    def around(values, spread):
        values = values.repeat_interleave(2, dim=0)
        return values + torch.tensor(rng.normal(0, spread, values.shape), dtype=torch.float32)

    classes = truth["cls"].repeat_interleave(2)
    classes[classes == 2] = 3
    scores = np.sort(rng.uniform(0.01, 0.99, len(classes)))[::-1].copy()
    found = {"cls": classes, "bboxes": around(truth["bboxes"], 1.2)}
    if name == "obb":
        found["bboxes"] = around(truth["bboxes"], [2, 2, 1, 1, 0.2])
    if "keypoints" in truth:
        width = SETS[name][1]["kpt_shape"][1]
        points = around(truth["keypoints"], 4 if width == 2 else 1.2)
        points[..., 2] = 0.75
        found["keypoints"] = points[..., :width]
    if "masks" in truth:
        found["masks"] = truth["masks"].repeat_interleave(2, dim=0).roll(1, dims=2)
    order = rng.permutation(len(classes))
    found = {key: values[order] for key, values in found.items()}
    return found | {"conf": torch.tensor(scores, dtype=torch.float32)}


def validate(name, data, folder):
    from ultralytics.models import yolo
    from ultralytics.nn import tasks

    task, extras = SETS[name]
    base, network = {
        "detect": (yolo.detect.DetectionValidator, tasks.DetectionModel),
        "obb": (yolo.obb.OBBValidator, tasks.OBBModel),
        "pose": (yolo.pose.PoseValidator, tasks.PoseModel),
        "segment": (yolo.segment.SegmentationValidator, tasks.SegmentationModel),
    }[task]
    rng = np.random.default_rng(0)

    class Validator(base):
        def postprocess(self, output):
            return None

        def update_metrics(self, output, batch):
            copy = batch | {"bboxes": batch["bboxes"].clone()}
            truths = [self._prepare_batch(at, copy) for at in range(len(batch["img"]))]
            super().update_metrics([noisy(truth, name, rng) for truth in truths], batch)

        def eval_json(self, stats):  # a second opinion from faster-coco-eval
            return stats

    shape = {"data_kpt_shape": extras["kpt_shape"]} if extras else {}
    suffix = "" if task == "detect" else f"-{task}".replace("segment", "seg")
    model = network(f"yolo11n{suffix}.yaml", nc=len(NAMES), verbose=False, **shape)
    arguments = {"data": str(data), "imgsz": SIDE, "device": "cpu", "plots": False, "rect": True}
    arguments |= {
        "save_json": True,
        "save_txt": task != "segment",
        "save_conf": True,
        "mode": "val",
    }
    printed = Validator(save_dir=folder, args=arguments)(model=model)
    return {key.removeprefix("metrics/"): float(value) for key, value in printed.items()}


def stay_offline(folder):
    os.environ.update(YOLO_OFFLINE="true", YOLO_AUTOINSTALL="false", YOLO_CONFIG_DIR=str(folder))
    from ultralytics import utils

    utils.SETTINGS.update(sync=False)
    (utils.USER_CONFIG_DIR / "Arial.ttf").touch()  # or it would be fetched; nothing is drawn


def main(target, image_count=5):
    sets = {}
    with tempfile.TemporaryDirectory() as temporary:
        stay_offline(Path(temporary))
        for name in SETS:
            root, recorded = Path(temporary, name), generated(name, int(image_count))
            recorded["printed"] = validate(name, write_data_set(root, recorded), root / "run")
            for path in sorted((root / "run").rglob("*.*")):
                recorded["files"][path.relative_to(root).as_posix()] = path.read_text()
            sets[name] = recorded
    Path(target).write_text(json.dumps(sets, indent=1) + "\n")


if __name__ == "__main__":
    main(*sys.argv[1:])
