"""How well suspect labels are ranked: python -m benchmarks.suspect_labels [SET...]

Errors are planted in one in twenty of a set's labels, at random. A listed suspect is right if it
lies on a planted error that no earlier one did, whatever it calls that error. The figure is the
list's average precision, as the mean of several plantings. Errors that the set already had count
against every list.

The rules were chosen on the tuning sets. Those in ``HELD_OUT`` were measured only afterwards.
"""

import contextlib
import copy
import io
import sys
import tempfile
import warnings
from collections import defaultdict

import hotcoco
import numpy as np
from pycocotools import mask as masks

import snellen
from benchmarks.detection.scenes import Scenes
from snellen.core.registry import load_task
from tests.public import DATA

SHARE = 0.05
PLANTINGS = 10
KINDS = ("missing", "wrong class", "badly placed", "doubled")
# hotcoco looks for the first two kinds alone.
MIXES = {kind: (kind,) for kind in KINDS} | {"first two": KINDS[:2], "all four": KINDS}
KITTI = {"truth_format": "kitti", "prediction_format": "kitti"}
FILES = {
    "voc2012-100": ("truth-voc", "predictions-xyxy", {"classes": "classes.txt"}),
    "teeth-yolo": ("labels", "predictions", {}),
    "indoor-85": ("truth", "predictions", {}),
    "tumour-masks": ("truth.json", "predictions.json", {}),
    "kitti": ("label_2", "results", KITTI),
    "coco-val2014-100": ("truth.json", "boxes.json", {}),
    "visdrone": ("truth.json", "boxes.json", {}),
    "lvis-val-100": ("truth.json", "boxes.json", {}),
    "open-images": ("boxes.csv", "predictions.csv", {"protocol": "open-images"}),
    "dota": ("truth", "predictions", {"geometry": "rotated"}),
    "cvat": ("street.xml", "street.csv", {}),
    "labelme": ("nuts", "nuts.csv", {}),
}
SCENES = {
    "generated": Scenes(images=200, outlines=False),
    "dense": Scenes(images=20, classes=10, objects=80, predictions=300, side=30, outlines=False),
    "long-tailed": Scenes(images=300, classes=1200, predictions=60, outlines=False),
}
HELD_OUT = ("demo", "dense", "long-tailed", "cvat", "labelme")


def coco_form(name):
    """A set's boxes as COCO dictionaries, with ids from 1."""
    if name in SCENES:
        return SCENES[name].generate(seed=0)
    if name == "demo":
        with tempfile.TemporaryDirectory() as folder, contextlib.chdir(folder):
            load_task("detection").write_demo(folder)
            tally = snellen.detection.evaluate("truth.json", "predictions.json").tally
    else:
        truth, predictions, options = FILES[name]
        with contextlib.chdir(DATA / "detection" / name):
            tally = snellen.detection.evaluate(truth, predictions, **options).tally

    def records(table, **columns):
        ids = {"image_id": table["sample"] + 1, "category_id": table["class"] + 1}
        lists = {key: each.tolist() for key, each in (ids | columns).items()}
        return [dict(zip(lists, row, strict=True)) for row in zip(*lists.values(), strict=True)]

    objects, found = tally.tables["objects"], tally.tables["predictions"]
    crowd = tally.tables["sources of objects"]["crowd"].astype(int)
    truth = {
        "images": [{"id": at + 1, "width": 9999, "height": 9999} for at in range(len(tally))],
        "categories": [{"id": at + 1, "name": str(at)} for at in range(len(tally.classes))],
        "annotations": records(objects, bbox=objects["box"], area=objects["area"], iscrowd=crowd),
    }
    return truth, records(found, bbox=found["box"], score=found["score"])


def planted(truth, kinds, rng):
    """A truth with errors, and each error's image with the boxes at which it may be pointed out."""
    truth = copy.deepcopy(truth)
    labels = truth["annotations"]
    plain = [label for label in labels if not label["iscrowd"]]
    classes = sorted({label["category_id"] for label in plain})
    count = max(round(SHARE * len(plain)), len(kinds))
    errors = []
    for number, at in enumerate(rng.choice(len(plain), count, replace=False)):
        label, kind = plain[at], kinds[number % len(kinds)]
        box = np.array(label["bbox"])
        if kind == "missing":
            labels[:] = [each for each in labels if each is not label]
        elif kind == "wrong class":
            others = [key for key in classes if key != label["category_id"]]
            label["category_id"] = int(rng.choice(others or _other_ids(truth, label)))
        elif kind == "badly placed":
            shift = rng.uniform(0.2, 0.45, 2) * rng.choice([-1, 1], 2) * box[2:]
            label["bbox"] = (box + np.r_[shift, 0, 0]).tolist()
        else:
            jitter = rng.normal(0, 0.04, 4) * np.tile(box[2:], 2)
            labels.append(label | {"bbox": (box + jitter).tolist()})
        errors.append((label["image_id"], [box.tolist(), label["bbox"]]))
    for number, label in enumerate(labels, 1):
        label["id"] = number
    return truth, errors


def _other_ids(truth, label):
    return [each["id"] for each in truth["categories"] if each["id"] != label["category_id"]]


def snellens_list(truth, predictions):
    rows = snellen.detection.evaluate(truth, predictions).explained().tables["suspect_labels"]
    return [(int(row["id"]), [row[key] for key in ("x", "y", "width", "height")]) for row in rows]


def hotcocos_list(truth, predictions):
    """With no least score, which can only raise a list's average precision."""
    with contextlib.redirect_stdout(io.StringIO()):
        labels = hotcoco.COCO(truth)
        run = hotcoco.COCOeval(labels, labels.loadRes(copy.deepcopy(predictions)), "bbox")
        run.evaluate()
    rows = run.image_diagnostics(score_thr=0)["label_errors"]
    return [(row["image_id"], predictions[row["dt_id"] - 1]["bbox"]) for row in rows]


def average_precision(suspects, errors):
    unfound = defaultdict(list)
    for image, boxes in errors:
        unfound[image].append(boxes)
    is_right = []
    for image, box in suspects:
        ious = [masks.iou(each, [box], [0]).max() for each in unfound[image]]
        is_right.append(max(ious, default=0) >= 0.5)
        if is_right[-1]:
            del unfound[image][np.argmax(ious)]
    return _mean_precision(np.array(is_right, bool), len(errors))


def _mean_precision(is_right, planted_count):
    precision = is_right.cumsum() / np.arange(1, len(is_right) + 1)
    return precision[is_right].sum() / planted_count


def detection_figures(truth, predictions, kinds, plantings=PLANTINGS):
    """snellen's mean average precision, and hotcoco's."""
    figures = []
    for seed in range(plantings):
        wrong_truth, errors = planted(truth, kinds, np.random.default_rng(seed))
        lists = snellens_list(wrong_truth, predictions), hotcocos_list(wrong_truth, predictions)
        figures.append([average_precision(each, errors) for each in lists])
    return np.mean(figures, axis=0)


def classification_figures(labels, scores):
    """snellen's, and that of ranking the wrong answers by the model's confidence."""
    figures = []
    for seed in range(PLANTINGS):
        rng, classes = np.random.default_rng(seed), scores.shape[1]
        is_planted = rng.random(len(labels)) < SHARE
        wrong = (labels + is_planted * rng.integers(1, classes, len(labels))) % classes
        rows = snellen.classification.evaluate(wrong, scores).explained().tables["suspect_labels"]
        by_confidence = np.argsort(-scores.max(axis=1))
        by_confidence = by_confidence[(scores.argmax(axis=1) != wrong)[by_confidence]]
        lists = [int(row["id"]) for row in rows], by_confidence
        figures.append([_mean_precision(is_planted[each], is_planted.sum()) for each in lists])
    return np.mean(figures, axis=0)


def print_detection(name):
    truth, predictions = coco_form(name)
    figures = [detection_figures(truth, predictions, kinds) for kinds in MIXES.values()]
    cells = [f"{ours:.2f} / {theirs:.2f}" for ours, theirs in figures]
    print(name, "held out" if name in HELD_OUT else "tuning", *cells, sep=" | ", flush=True)


def print_cifar10():
    folder = DATA / "classification" / "cifar10"
    labels, scores = np.load(folder / "labels.npy"), np.load(folder / "scores.npy")
    ours, plain = classification_figures(labels, scores)
    print(f"cifar10: snellen {ours:.2f}; the wrong answers by confidence {plain:.2f}")


if __name__ == "__main__":
    warnings.simplefilter("ignore", snellen.InputWarning)
    public_sets = [*FILES, "cifar10"] if DATA.is_dir() else []
    print("snellen / hotcoco", "role", *MIXES, sep=" | ")
    for name in sys.argv[1:] or [*SCENES, "demo", *public_sets]:
        if name == "cifar10":
            print_cifar10()
        else:
            print_detection(name)
