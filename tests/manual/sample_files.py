"""Small generated files that stand for a reader's own, under the names that the pages use."""

import importlib.util
import json
import shutil
from pathlib import Path

import numpy as np
import pytest

import snellen
from snellen.core.registry import load_task
from snellen.formats.demo_files import depths, random_discs, scenery
from snellen.formats.images.pixel_values import write_png
from snellen.pycocotools import mask
from tests import protocol_inputs
from tests.detection import open_images_sets, writers
from tests.detection.generated import random_coco
from tests.segmentation.files import save, save_in_colour, save_nifti, two_squares


def write_sample_files(page_name):
    """Write into the working folder."""
    for write in FILES_BY_PAGE.get(page_name, [detection_demo]):
        write()


def detection_demo():
    load_task("detection").write_demo(".")
    snellen.detection.evaluate("truth.json", "baseline.json").save("old.run")
    snellen.detection.evaluate("truth.json", "predictions.json").save("new.run")


def coco_files():
    """With every field that pycocotools needs."""
    for name, content in zip(("truth", "predictions"), random_coco(0), strict=True):
        _write(f"{name}.json", json.dumps(content))


def further_runs_and_slices():
    shutil.copy("baseline.json", "old.json")
    shutil.copy("predictions.json", "new.json")
    Path("val2017").mkdir()
    shutil.copy("new.run", "test.run")
    rows = [f"{image},{('sun', 'rain')[image % 2]},{image // 5}" for image in range(1, 201)]
    _write("frames.csv", "\n".join(["id,weather,video", *rows]))
    _write("weather.csv", "\n".join(row.rpartition(",")[0] for row in ["id,weather,", *rows]))


def detection_formats():
    for folder in ("labels", "images", "runs/detect/val"):
        Path(folder).mkdir(parents=True)
    writers.images(Path("images/val"))
    writers.yolo(Path("labels/val"), predicted=False)
    writers.yolo(Path("runs/detect/val/labels"), predicted=True)
    _write("data.yaml", json.dumps({"val": "images/val", "names": writers.NAMES}))
    writers.voc(Path("Annotations"), predicted=False)
    writers.dota(Path("labelTxt"), predicted=False)
    writers.dota(Path("Task1"), predicted=True)
    writers.coco(Path("predictions"), predicted=True)
    writers.csv(Path("predictions"), predicted=True)


def open_images():
    open_images_sets.write_set(".", *open_images_sets.random_set(0))
    Path("tree.json").rename("bbox_labels_600_hierarchy.json")


def panoptic_files():
    """Cars and people against the sky. Each segment's id is one more than its disc's position."""
    rng = np.random.default_rng(0)
    scenes = [random_discs(rng, 3) for _ in range(12)]
    category_of = {1: 1, 2: 2, 3: 1, 4: 3}
    categories = [
        {"id": key, "name": name, "isthing": int(name != "sky")}
        for key, name in enumerate(["car", "person", "sky"], 1)
    ]
    images = [{"id": image, "width": 128, "height": 96} for image in range(len(scenes))]
    results = {"instances": [], "semantic": []}
    for side, error in {"truth": 0, "predictions": 2.5, "first": 1, "second": 1}.items():
        Path(side).mkdir()
        annotations = []
        for image, discs in enumerate(scenes):
            inside = depths(discs + rng.normal(0, error, discs.shape)) > 0
            ids = np.where(inside.any(axis=0), inside.argmax(axis=0) + 1, 4)
            write_png(f"{side}/{image:06}.png", ids)
            segments = [{"id": key, "category_id": category_of[key]} for key in category_of]
            annotations.append(
                {"image_id": image, "file_name": f"{image:06}.png", "segments_info": segments}
            )
            if side == "predictions":
                for key, category in category_of.items():
                    kind = "semantic" if category == 3 else "instances"
                    results[kind].append(_mask_result(image, category, ids == key))
        content = {"images": images, "categories": categories, "annotations": annotations}
        _write(f"{side}.json", json.dumps(content))
    for name, records in results.items():
        _write(f"{name}.json", json.dumps(records))


def _mask_result(image, category, pixels):
    rle = mask.encode(np.asfortranarray(pixels, np.uint8))
    rle["counts"] = rle["counts"].decode()
    return {"image_id": image, "category_id": category, "segmentation": rle, "score": 0.9}


def cityscapes():
    road, sidewalk = 7, 8
    save("gtFine/val/ulm/ulm_000000_000019_gtFine_labelIds.png", two_squares(road, sidewalk))
    save("predictions/ulm_000000_000019.png", two_squares(0, 1))


def tumour_volumes():
    volume = np.stack([two_squares(1, 2), two_squares(4, 2)] * 3, axis=-1)
    save_nifti("truth.nii.gz", volume)
    save_nifti("prediction.nii.gz", np.roll(volume, 1, axis=0))


def label_maps():
    for name in ("a", "b"):
        save(f"truth/{name}.png", two_squares())
        save(f"predictions/{name}.png", two_squares())
        colours = [(128, 64, 128), (70, 130, 180), (0, 0, 0)]
        save_in_colour(f"coloured/{name}.png", two_squares(), colours)
    save("fold0/a.png", two_squares())


def photographs():
    rng = np.random.default_rng(0)
    for number in range(3):
        original = scenery(rng, 64, 64).astype(np.uint8)
        restored = original + rng.integers(0, 9, original.shape, np.uint8)
        for path in (f"originals/{number}.png", f"out/{number}_real_B.png"):
            save(path, original)
        for path in (f"restored/{number}.png", f"out/{number}_fake_B.png"):
            save(path, restored)


def random_weights():
    """Of AlexNet's convolutions, and of a very small DINOv2."""
    torch = pytest.importorskip("torch")
    if importlib.util.find_spec("lpips") is None:
        pytest.skip("the linear layers come with the package lpips")
    Path("weights").mkdir()
    save_file = pytest.importorskip("safetensors.numpy").save_file
    save_file(protocol_inputs.tiny_dinov2(), "weights/model.safetensors")
    layers = {
        0: (64, 3, 11),
        3: (192, 64, 5),
        6: (384, 192, 3),
        8: (256, 384, 3),
        10: (256, 256, 3),
    }
    weights = {}
    for layer, (outputs, inputs, side) in layers.items():
        weights[f"features.{layer}.weight"] = torch.randn(outputs, inputs, side, side) / inputs
        weights[f"features.{layer}.bias"] = torch.zeros(outputs)
    torch.save(weights, "weights/alexnet-owt-7be5be79.pth")


def classification_files():
    names, labels = ["a", "b", "c", "d", "e", "f"], np.arange(6)
    np.save("labels.npy", labels)
    np.save("logits.npy", np.eye(6) + np.random.default_rng(0).normal(0, 0.5, (6, 6)))
    _write("names.txt", "\n".join(names))
    _write("results.csv", "y_true,y_pred\na,a\nb,a\n")
    for name in names:
        save(f"val/{name}/{name}1.png", two_squares())


def _write(path, text):
    Path(path).write_text(text, encoding="utf-8")


# A page that is not listed gets the detection demo.
FILES_BY_PAGE = {
    "classification.md": [classification_files],
    "deciding.md": [detection_demo, further_runs_and_slices],
    "faster-coco-eval.md": [coco_files],
    "formats.md": [detection_formats],
    "label-maps.md": [label_maps],
    "networks.md": [photographs, random_weights],
    "open-images.md": [open_images],
    "overlap.md": [tumour_volumes],
    "pairing.md": [label_maps, photographs],
    "panoptic.md": [panoptic_files],
    "pycocotools.md": [coco_files],
    "semantic.md": [cityscapes],
    "tracking.md": [],
    "ultralytics.md": [detection_formats],
    "getting-started.md": [],
}
