"""Score the files of ``other_files.py`` by a peer's quickest documented route."""

import importlib
import os
import sys
from pathlib import Path


def lvis(package):
    if package == "vernier":
        from vernier import _core

        truth = _core.CocoDataset.from_lvis_json(Path("truth.json").read_bytes())
        grid = _core.evaluate_bbox_grid(
            truth,
            Path("predictions.json").read_bytes(),
            parity_mode="strict",
            max_dets_per_image=300,
            use_cats=True,
            num_threads=os.cpu_count(),
        )
        return grid.accumulate([300]).summarize_lvis(truth).stats[0]
    library = importlib.import_module(package)
    truth = library.COCO("truth.json")
    return _run(library.COCOeval(truth, truth.loadRes("predictions.json"), "bbox", lvis_style=True))


def rotated(package):
    """hotcoco reads DOTA's truth, but takes predictions as centre, sides and angle."""
    import numpy as np

    library = importlib.import_module(package)
    truth = library.COCO.from_dota("truth")
    images = {Path(image["file_name"]).stem: image["id"] for image in truth.imgs.values()}
    results = []
    for category in truth.cats.values():
        fields = Path(f"predictions/Task1_{category['name']}.txt").read_text().split()
        stems = fields[::10]
        del fields[::10]
        numbers = np.array(fields, float).reshape(-1, 9)
        points = numbers[:, 1::2] + 1j * numbers[:, 2::2]
        centre, across, down = points.mean(axis=1), *np.diff(points[:, :3]).T
        boxes = np.stack([centre.real, centre.imag, abs(across), abs(down), np.angle(across)], 1)
        key = category["id"]
        results += [
            {"image_id": images[stem], "category_id": key, "obb": box, "score": score}
            for stem, box, score in zip(stems, boxes.tolist(), numbers[:, 0].tolist(), strict=True)
        ]
    return _run(library.COCOeval(truth, truth.loadRes(results), "obb"))


def folders(form):
    """supervision's loaders drop scores, so its predictions are read with NumPy."""
    import numpy as np
    import supervision as sv
    import yaml
    from supervision.metrics import MeanAveragePrecision

    if form == "yolo":
        truth = sv.DetectionDataset.from_yolo("images", "yolo", "data.yaml")
    else:
        truth = sv.DetectionDataset.from_pascal_voc("images", "voc")
    names = yaml.safe_load(Path("data.yaml").read_text())["names"]
    labels = np.array([truth.classes.index(name) for name in names])
    found = []
    for path in truth.image_paths:
        table = np.loadtxt(f"predictions/{Path(path).stem}.txt", ndmin=2)
        boxes = sv.xcycwh_to_xyxy(table[:, 1:5]) * np.tile(_size(path), 2)
        if form == "voc":  # its VOC loader widens boxes by a pixel
            truth.annotations[path].xyxy[:, :2] += 1
        found.append(sv.Detections(boxes, None, table[:, 5], labels[table[:, 0].astype(int)]))
    objects = [truth.annotations[path] for path in truth.image_paths]
    return MeanAveragePrecision().update(found, objects).compute().map50_95


def _size(path):
    from PIL import Image

    with Image.open(path) as image:
        return image.size


def _run(evaluator):
    evaluator.evaluate()
    evaluator.accumulate()
    evaluator.summarize()
    return evaluator.stats[0]


if __name__ == "__main__":
    route = {"lvis": lvis, "rotated": rotated, "folders": folders}[sys.argv[1]]
    print('"AP":', float(route(sys.argv[2])))
