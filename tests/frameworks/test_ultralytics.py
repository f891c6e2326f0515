"""The real ``yolo val``, unedited, with faster-coco-eval and then under ``snellen exec``.

The model has random weights. Some of its own predictions are the truth, so that AP is not 0.
"""

import importlib.util
import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

if importlib.util.find_spec("ultralytics") is None:  # importing it would write its settings
    pytest.skip("needs Ultralytics", allow_module_level=True)

# torchvision's compiled part does not load beside a CPU-only torch. With its operators declared, it
# can be imported, and the model's head needs no NMS.
SITECUSTOMIZE = """
import torch
for name in ("nms", "qnms"):
    torch.library.define(f"torchvision::{name}", "(Tensor a, Tensor b, float c) -> Tensor")
"""

PREPARE = """
import json, pathlib, numpy as np, torch, ultralytics
from PIL import Image
from ultralytics.data.converter import coco80_to_coco91_class

ultralytics.settings.update(sync=False)
torch.manual_seed(0)
model = ultralytics.YOLO("yolo26n.yaml")
for layer in model.model.modules():  # otherwise the signal fades, and every score is the same
    if isinstance(layer, torch.nn.Conv2d) and layer.weight.requires_grad:
        torch.nn.init.kaiming_normal_(layer.weight)
model.save("model.pt")
model = ultralytics.YOLO("model.pt")

root, category_ids = pathlib.Path("coco").resolve(), coco80_to_coco91_class()
for name in ("images", "labels", "annotations"):
    (root / name).mkdir(parents=True)
images, annotations = [], []
for image in range(1, 5):
    path = root / "images" / f"{image}.png"
    Image.fromarray(np.random.default_rng(image).integers(0, 256, (96, 96, 3), np.uint8)).save(path)
    images.append({"id": image, "file_name": path.name, "width": 96, "height": 96})
    boxes = model.predict(path, imgsz=96, conf=1e-6, max_det=12, nms=False)[0].boxes[::2]
    lines = []
    for label, fractions, corners in zip(boxes.cls.int().tolist(), boxes.xywhn, boxes.xyxy):
        lines.append(" ".join(map(str, [label, *fractions.tolist()])))
        x, y, width, height = [*corners[:2].tolist(), *(corners[2:] - corners[:2]).tolist()]
        annotations.append({
            "id": len(annotations) + 1, "image_id": image, "category_id": category_ids[label],
            "bbox": [x, y, width, height], "area": width * height, "iscrowd": 0,
        })
    (root / "labels" / f"{image}.txt").write_text("\\n".join(lines))
categories = [{"id": category} for category in category_ids]
truth = {"images": images, "annotations": annotations, "categories": categories}
(root / "annotations" / "instances_val2017.json").write_text(json.dumps(truth))
(root / "val2017.txt").write_text("\\n".join(f"./images/{image['id']}.png" for image in images))
# The name val2017.txt makes Ultralytics read the annotation file. Otherwise it builds the truth.
for name, split in ("from-file", "val2017.txt"), ("from-labels", "images"):
    data = {"path": str(root), "train": split, "val": split, "nc": 80}
    pathlib.Path(f"{name}.yaml").write_text(json.dumps(data))
"""


@pytest.fixture(scope="module")
def run(tmp_path_factory):
    """Run a command offline, in a folder with the model and the data."""
    folder = tmp_path_factory.mktemp("ultralytics")
    (folder / "Ultralytics").mkdir()
    (folder / "Ultralytics" / "Arial.ttf").touch()  # never drawn with, but fetched if absent
    (folder / "sitecustomize.py").write_text(SITECUSTOMIZE)
    environment = os.environ | {
        "PYTHONPATH": os.pathsep.join(filter(None, [str(folder), os.getenv("PYTHONPATH")])),
        "PYTHONPROFILEIMPORTTIME": "1",  # which lists the imported modules
        "YOLO_AUTOINSTALL": "false",
        "YOLO_CONFIG_DIR": str(folder),
        "YOLO_OFFLINE": "true",
    }

    def run_command(*command):
        done = subprocess.run(command, cwd=folder, env=environment, capture_output=True, text=True)
        assert done.returncode == 0, done.stderr[-2000:]
        return done

    run_command(sys.executable, "-c", PREPARE)
    return run_command


@pytest.mark.parametrize("data", ["from-file", "from-labels"])
def test_yolo_val_prints_the_same_summary(run, data):
    yolo = shutil.which("yolo", path=Path(sys.executable).parent) or "yolo"
    command = [yolo, "val", "model=model.pt", f"data={data}.yaml", "save_json=True", "project=runs"]
    command += ["imgsz=96", "rect=False", "conf=0.000001", "plots=False", "nms=False", "device=cpu"]
    theirs, ours = run(*command), run(sys.executable, "-m", "snellen", "exec", *command)
    assert "faster_eval_api_cpp" in theirs.stderr and "snellen.coco_engine" not in theirs.stderr
    assert "snellen.coco_engine" in ours.stderr and "faster_eval_api_cpp" not in ours.stderr

    expected, found = (
        [line for line in done.stdout.splitlines() if "maxDets" in line] for done in (theirs, ours)
    )
    assert found == expected and len(found) == 14
    assert 0 < float(found[0].split()[-1]) < 1
    assert "unable to run" not in ours.stdout and "requirements:" not in ours.stdout


def test_the_torchvision_data_set_that_rt_detr_extends(run):
    """It is tested here because this is where torchvision can be imported."""
    program = """
import pickle
from faster_coco_eval.utils.pytorch import FasterCocoDetection
dataset = FasterCocoDetection("coco/images", "coco/annotations/instances_val2017.json")
dataset = pickle.loads(pickle.dumps(dataset))  # as for a spawned loader
print(type(dataset.coco).__module__, dataset.ids, dataset[1][0].size, dataset[1][1])
"""
    command = sys.executable, "-c", program
    theirs, ours = run(*command), run(sys.executable, "-m", "snellen", "exec", *command)
    assert ours.stdout == f"snellen.{theirs.stdout}" and "bbox" in ours.stdout
