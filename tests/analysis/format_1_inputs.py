"""The input behind each run in ``format-1/``. Neither the input nor the runs may ever change.

Commit f3c6139 saved the runs, with this file as a script: ``python format_1_inputs.py FOLDER``.
``RandomState`` is used because NumPy never changes its stream.
"""

import importlib
import json
import os
import sys
import tempfile
from pathlib import Path
from unittest import mock

import numpy as np
from PIL import Image

COUNT = 6
WORDS = ["open", "Exit now", "출구", "2,400"]


def sides_of(sample, rng, count=COUNT):
    pairs = [sample(rng) for _ in range(count)]
    return [pair[0] for pair in pairs], [pair[1] for pair in pairs]


def by_id(sides):
    return [{f"s{at}": sample for at, sample in enumerate(side)} for side in sides]


def coco(rng, geometry="box", federated=False):
    images, objects, results = [], [], []
    for image in range(1, COUNT + 1):
        images.append({"id": image, "width": 200, "height": 160})
        if federated:
            images[-1] |= {"neg_category_ids": [7], "not_exhaustive_category_ids": [1 + image % 2]}
        for number in range(3):
            box = np.r_[rng.randint(5, 40, 2), rng.randint(15, 110, 2)].astype(float)
            joints = box[:2] + rng.uniform(0, 1, (17, 2)) * box[2:]
            category = 1 if geometry == "keypoints" else int(rng.randint(1, 3))
            names = {"image_id": image, "category_id": category}
            is_crowd = (image, number) == (2, 2) and geometry == "box" and not federated
            fields = {"id": len(objects) + 1, "area": box[2] * box[3], "iscrowd": int(is_crowd)}
            objects.append(names | fields | {"bbox": box.tolist()} | shape(geometry, box, joints))
            if geometry == "keypoints":
                objects[-1]["num_keypoints"] = 17
            for _ in range(rng.randint(0, 3)):
                moved = shape(geometry, box + rng.randint(-4, 5, 4), joints + rng.normal(0, 2, 2))
                results.append(names | moved | {"score": round(rng.uniform(), 3)})
    categories = [
        {"id": key, "name": name} | ({"frequency": frequency} if federated else {})
        for key, name, frequency in ((1, "person", "f"), (2, "dog", "c"), (7, "kite", "r"))
    ]
    return {"images": images, "annotations": objects, "categories": categories}, results


def shape(geometry, box, joints):
    x, y, width, height = box.tolist()
    if geometry == "box":
        return {"bbox": [x, y, width, height]}
    if geometry == "keypoints":
        return {"keypoints": np.c_[joints.round(2), np.full(17, 2)].ravel().tolist()}
    return {"segmentation": [[x, y + 3, x + width, y, x + width, y + height, x + 3, y + height]]}


def label_maps(rng, labels=(0, 1, 2, 3), cells=(4, 5), side=6):
    truth = np.kron(rng.choice(labels, cells), np.ones([side] * len(cells), int))
    predicted = np.roll(truth, 1, axis=-1)
    predicted[:side, :side] = rng.choice(labels)
    return truth.astype(np.uint16), predicted.astype(np.uint16)


def byte_maps(rng, **options):
    return [side.astype(np.uint8) for side in label_maps(rng, **options)]


def instance_maps(rng):
    sides = label_maps(rng, labels=(0, 10, 11, 12, 21))
    return [np.stack([side // 10, side % 10], axis=-1).astype(np.int32) for side in sides]


def write_image(path, pixels):
    Path(path).parent.mkdir(exist_ok=True)
    Image.fromarray(pixels).save(path)


def panoptic_files(rng):
    categories = [
        {"id": key, "name": name, "isthing": is_thing}
        for key, name, is_thing in ((1, "person", 1), (2, "dog", 1), (3, "grass", 0))
    ]
    sides = sides_of(lambda rng: byte_maps(rng, labels=(0, 11, 12, 21, 30)), rng)
    for name, maps in zip(("truth", "predictions"), sides, strict=True):
        annotations = []
        for image, ids in enumerate(maps, 1):
            write_image(f"{name}/{image}.png", np.stack([ids, 0 * ids, 0 * ids], axis=-1))
            segments = [
                {"id": key, "category_id": key // 10, "iscrowd": 0, "area": int((ids == key).sum())}
                for key in np.unique(ids[ids > 0]).tolist()
            ]
            annotations.append(
                {"image_id": image, "file_name": f"{image}.png", "segments_info": segments}
            )
        content = {"annotations": annotations, "categories": categories}
        Path(f"{name}.json").write_text(json.dumps(content))
    return "truth.json", "predictions.json"


def cityscapes_files(rng):
    for frame in range(COUNT):
        true, predicted = label_maps(rng, labels=(0, 7, 23, 24000, 24001, 26000))
        stem = f"town_000000_{frame:06}"
        write_image(f"truth/{stem}_gtFine_instanceIds.png", true)
        for path, ids in (
            (f"truth/{stem}_gtFine_labelIds", true),
            (f"predictions/{stem}", predicted),
        ):
            write_image(f"{path}.png", np.where(ids > 1000, ids // 1000, ids).astype(np.uint8))
    return "truth", "predictions"


def image_folders(sample, rng):
    for name, images in zip(("truth", "predictions"), sides_of(sample, rng), strict=True):
        for at, image in enumerate(images):
            write_image(f"{name}/s{at}.png", image)
    return "truth", "predictions"


def class_scores(rng):
    truth = np.arange(24) % 4
    return truth, np.array([rng.dirichlet(1 + 2 * np.eye(4)[label]) for label in truth])


def class_labels(rng):
    truth, scores = class_scores(rng)
    names = np.array(["cat", "dog", "fox", "owl"])
    return by_id([names[truth].tolist(), names[scores.argmax(axis=1)].tolist()])


def flags_and_scores(rng, shape):
    truth = rng.randint(0, 2, shape)
    return truth, 0.3 * truth + rng.uniform(0, 0.7, shape)


def saliency_maps(rng):
    truth = np.pad(np.ones(rng.randint(3, 9, 2), np.uint8), 5)
    return truth * 255, (truth * 100 + rng.randint(0, 150, truth.shape)).astype(np.uint8)


def photos(rng):
    truth = rng.randint(0, 256, (14, 16, 3)).astype(np.uint8)
    return truth, (truth + rng.normal(0, 12, truth.shape)).clip(0, 255).astype(np.uint8)


def mean_colours(images):
    return images.mean(axis=(1, 2))


def regions(rng):
    box = np.array([[0, 0], [90, 0], [90, 20], [0, 20]])
    truth = [
        {"points": box + np.array([10, 10 + 40 * row]), "text": WORDS[rng.randint(4)]}
        for row in range(rng.randint(2, 5))
    ]
    predicted = [
        {
            "points": each["points"] + rng.randint(-6, 7, 2),
            "text": each["text"][: rng.randint(3, 9)],
        }
        for each in truth
    ]
    return truth, predicted[rng.randint(2) :]


def words(rng):
    word = WORDS[rng.randint(4)]
    return word, word[rng.randint(2) :]


def numbers(rng):
    return rng.uniform(1, 9) + rng.normal(0, 0.3, 2)


# By the run's name: the task, its options, and a function that makes the truth and the predictions.
RUNS = {
    "detection-boxes": ("detection", {}, coco),
    "detection-voc": ("detection", {"protocol": "voc07"}, lambda rng: coco(rng, "mask")),
    "detection-masks": ("detection", {"geometry": "mask"}, lambda rng: coco(rng, "mask")),
    "detection-rotated": ("detection", {"geometry": "rotated"}, lambda rng: coco(rng, "mask")),
    "detection-keypoints": (
        "detection",
        {"geometry": "keypoints"},
        lambda rng: coco(rng, "keypoints"),
    ),
    "detection-lvis": ("detection", {"protocol": "lvis"}, lambda rng: coco(rng, federated=True)),
    "panoptic-json": ("panoptic", {}, panoptic_files),
    "panoptic-boundary": ("panoptic", {"geometry": "boundary"}, panoptic_files),
    "panoptic-maps": ("panoptic", {}, lambda rng: by_id(sides_of(byte_maps, rng))),
    "panoptic-instances": (
        "panoptic",
        {"things": [1, 2]},
        lambda rng: by_id(sides_of(instance_maps, rng)),
    ),
    "semantic": ("semantic", {"classes": 4}, lambda rng: image_folders(byte_maps, rng)),
    "semantic-arrays": ("semantic", {}, lambda rng: sides_of(byte_maps, rng)),
    "semantic-cityscapes": ("semantic", {"protocol": "cityscapes"}, cityscapes_files),
    "overlap": ("overlap", {}, lambda rng: image_folders(byte_maps, rng)),
    "overlap-3d": (
        "overlap",
        {"spacing": [2, 1, 0.5]},
        lambda rng: by_id(sides_of(lambda rng: byte_maps(rng, cells=(3, 3, 3), side=4), rng)),
    ),
    "classification-labels": ("classification", {}, class_labels),
    "classification-scores": ("classification", {}, class_scores),
    "classification-binary": ("classification", {}, lambda rng: flags_and_scores(rng, 24)),
    "classification-multi-label": (
        "classification",
        {},
        lambda rng: flags_and_scores(rng, (24, 3)),
    ),
    "regression": ("regression", {}, lambda rng: by_id(sides_of(numbers, rng))),
    "saliency": ("saliency", {}, lambda rng: image_folders(saliency_maps, rng)),
    "restoration": ("restoration", {}, lambda rng: image_folders(photos, rng)),
    "generation-features": ("generation", {}, lambda rng: list(rng.normal(size=(2, 20, 3)))),
    "generation-images": (
        "generation",
        {"features": mean_colours},
        lambda rng: image_folders(photos, rng),
    ),
    "text-detection": ("text-detection", {}, lambda rng: by_id(sides_of(regions, rng))),
    "text-recognition": ("text-recognition", {}, lambda rng: by_id(sides_of(words, rng))),
    "text-spotting": ("text-spotting", {}, lambda rng: by_id(sides_of(regions, rng))),
}


def score(name, **more_options):
    """A new run of the same input. Any files are written to the current folder."""
    task, options, make_sides = RUNS[name]
    module = importlib.import_module(f"snellen.{task.replace('-', '_')}")
    return module.evaluate(*make_sides(np.random.RandomState(0)), **options, **more_options)


if __name__ == "__main__":
    target = Path(sys.argv[1]).resolve()
    for name in RUNS:
        with tempfile.TemporaryDirectory() as folder:
            os.chdir(folder)
            with mock.patch("os.path.abspath", os.fspath):  # so that the run holds relative paths
                result = score(name)
            result.save(target / f"{name}.run")
