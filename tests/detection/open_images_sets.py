"""Small random Open Images files, and the protocol's rules written out one box at a time."""

import json
from pathlib import Path

import numpy as np


def node(name, *children, **others):
    return {"LabelName": name, **({"Subcategory": list(children)} if children else {}), **others}


# A spoon has two parents, and a handle is a part.
TREE = node(
    "root",
    node("tool", node("cutlery", node("spoon", Part=[node("handle")]), node("fork"))),
    node("tableware", node("spoon")),
    node("handle"),
)
ANCESTORS = {
    "spoon": ["cutlery", "tool", "tableware"],
    "fork": ["cutlery", "tool"],
    "cutlery": ["tool"],
    "tool": [],
    "tableware": [],
    "handle": [],
}
CLASSES = list(ANCESTORS)
HEADERS = {
    "boxes.csv": "ImageID,LabelName,XMin,XMax,YMin,YMax,IsGroupOf",
    "labels.csv": "ImageID,LabelName,Confidence",
    "predictions.csv": "ImageID,LabelName,Score,XMin,XMax,YMin,YMax",
}


def write_set(folder, boxes, labels, predictions):
    for (name, header), rows in zip(HEADERS.items(), (boxes, labels, predictions), strict=True):
        lines = [header, *(",".join(map(str, row)) for row in rows)]
        Path(folder, name).write_text("\n".join(lines) + "\n")
    Path(folder, "tree.json").write_text(json.dumps(TREE))


def random_set(seed):
    """Boxes lie on a coarse grid, so overlaps tie and land on 0.5. No scores tie."""
    rng = np.random.default_rng(seed)

    def box():
        return (np.sort(rng.integers(0, 9, (2, 2))).ravel() / 8).tolist()

    def name():
        return str(rng.choice(CLASSES))

    boxes, labels, predictions = [("i0", "fork", 0, 0.5, 0, 0.4375, 0)], [("i0", "fork", 1)], []
    for image in (f"i{number}" for number in range(6)):
        for _ in range(rng.integers(8)):
            boxes.append((image, name(), *box(), int(rng.choice([0, 0, 1, -1]))))
        labels += [(image, name(), int(rng.integers(2))) for _ in range(rng.integers(3))]
        predictions += [(image, name(), *box()) for _ in range(rng.integers(1, 25))]
    for image, label, *corners, _ in boxes:
        for _ in range(rng.integers(4)):
            grown = np.add(corners, rng.integers(0, 2, 4) * [-1, 1, -1, 1] / 16).tolist()
            predictions.append((image, str(rng.choice([label, *ANCESTORS[label]])), *grown))
    scores = (1 + rng.permutation(len(predictions))) / 1000
    scored = zip(predictions, scores.tolist(), strict=True)
    return boxes, labels, [(*row[:2], score, *row[2:]) for row, score in scored]


def area(box):
    return (box[1] - box[0]) * (box[3] - box[2])


def shared_area(one, other):
    width = min(one[1], other[1]) - max(one[0], other[0])
    height = min(one[3], other[3]) - max(one[2], other[2])
    return max(width, 0) * max(height, 0)


def average_precisions(boxes, labels, predictions, ancestors):
    """The AP of each class that has a box."""
    boxes = [(row[0], name, *row[2:]) for row in boxes for name in [row[1], *ancestors[row[1]]]]
    verified = {row[:2] for row in boxes}
    for image, name, is_present in labels:
        descendants = [other for other in CLASSES if name in ancestors[other]]
        verified |= {
            (image, each) for each in [name, *(ancestors[name] if is_present else descendants)]
        }
    ranked = sorted(predictions, key=lambda row: -row[2])
    ranked = [row for row in ranked if row[:2] in verified and area(row[3:]) > 0]
    return {
        name: _average_precision(
            [row for row in boxes if row[1] == name], [row for row in ranked if row[1] == name]
        )
        for name in {row[1] for row in boxes}
    }


def _average_precision(boxes, predictions):
    found, outcomes = set(), []
    for image, _, _, *box in predictions:
        ious, shares = {}, {}
        for number, (true_image, _, *true_box, is_group) in enumerate(boxes):
            shared = shared_area(box, true_box)
            if true_image == image and is_group == 1:
                shares[number] = shared / area(box)
            elif true_image == image:
                ious[number] = shared / (area(box) + area(true_box) - shared)
        single, group = max(ious, key=ious.get, default=-1), max(shares, key=shares.get, default=-1)
        if ious.get(single, 0) >= 0.5 and single not in found:
            found.add(single)
            outcomes.append(True)
        elif shares.get(group, 0) < 0.5:
            outcomes.append(False)
        elif group not in found:
            found.add(group)
            outcomes.append(True)
    precisions = np.cumsum(outcomes) / np.arange(1, len(outcomes) + 1)
    return sum(precisions[rank:].max() for rank in np.flatnonzero(outcomes)) / len(boxes)
