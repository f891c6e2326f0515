"""The segmentation tasks, by each library."""

import json
import os
from pathlib import Path

import numpy as np

from benchmarks.timing import main, ours

SIDES = ("truth", "predictions")
SPACING = (0.8, 0.8, 1.5)


def _load_arrays(key, dtype):
    return [np.load(f"{side}.npz")[key].astype(dtype) for side in SIDES]


def _one_read(batches):
    """The least that scoring could take: every core finds the greatest value of some images."""
    from snellen.core.parallel.threads import Workers

    images = [image for batch in batches for image in batch]
    return lambda: max(Workers().map(np.max, images))


def miou(library, classes, dtype="uint8"):
    classes = int(classes)
    is_png = dtype == "png"
    sides = [f"{side}-classes" for side in SIDES] if is_png else _load_arrays("classes", dtype)
    if library == "snellen":
        return ours("semantic", sides, "mIoU", 8, classes=classes)
    if library == "one read":
        return _one_read(sides)
    if library == "hotcoco":
        from hotcoco import semantic

        def run():
            evaluator = semantic.SemanticEval(classes)
            update = evaluator.update_folders if is_png else evaluator.update
            update(*sides)
            return evaluator.report()["metrics"]["mIoU"]

        return run
    from vernier import semantic

    evaluator = semantic.Evaluator()
    threads = {"num_threads": os.cpu_count()}
    if is_png:
        paths = [{int(path.stem): path for path in Path(side).iterdir()} for side in sides]
        return lambda: evaluator.evaluate_from_pngs(*paths, n_classes=classes, **threads).miou
    truth = dict(enumerate(sides[0]))
    predictions = dict(enumerate(sides[1]))
    return lambda: (
        evaluator.evaluate(
            semantic.Dataset.from_arrays(truth, classes),
            semantic.Predictions.from_arrays(predictions),
            **threads,
        ).miou
    )


def miou_of_scores(library, classes):
    """From a tensor of B x C x H x W logits, whose best classes are the predicted ones."""
    import torch

    classes = int(classes)
    truth, predicted = map(torch.from_numpy, _load_arrays("classes", "int64"))
    logits = np.random.default_rng(0).random((len(truth), classes, *truth.shape[1:]), np.float32)
    scores = torch.from_numpy(logits).scatter_(1, predicted[:, None], 2)
    if library == "snellen":
        return ours("semantic", [truth, scores], "mIoU", 8, classes=classes)
    if library == "one read":
        return _one_read([truth.numpy(), logits])
    from hotcoco import semantic

    def run():
        evaluator = semantic.SemanticEval(classes)
        evaluator.update(truth.numpy(), scores.max(1).indices.numpy())  # argmax is slower
        return evaluator.report()["metrics"]["mIoU"]

    return run


def pq_files(library):
    files = [f"{side}.json" for side in SIDES]
    if library == "snellen":
        return ours("panoptic", files, "PQ")
    from hotcoco import panoptic

    def run():
        evaluator = panoptic.PanopticEval(*files)
        evaluator.evaluate()
        return evaluator.results()["All"]["pq"]

    return run


def pq_arrays(library, geometry):
    """Each library gets the form that it takes. hotcoco takes none."""
    if library == "snellen":
        import snellen

        sides = [
            np.stack(pair, -1)
            for pair in zip(
                _load_arrays("classes", "uint16"), _load_arrays("ids", "uint16"), strict=True
            )
        ]
        return lambda: snellen.panoptic.evaluate(*sides, geometry=geometry)["PQ"]
    from vernier import panoptic

    from benchmarks.segmentation.generated_labels import ID_STEP

    files = [json.loads(Path(f"{side}.json").read_text()) for side in SIDES]
    maps = [dict(enumerate(side * np.uint32(ID_STEP))) for side in _load_arrays("ids", "uint32")]
    segments = [_segments_for_vernier(file) for file in files]
    categories = json.dumps([c | {"isthing": True} for c in files[0]["categories"]]).encode()
    return lambda: (
        panoptic.Evaluator("strict", things_stuff_split=False, boundary=geometry == "boundary")
        .evaluate(
            panoptic.Dataset.from_arrays(maps[0], segments[0], categories),
            panoptic.Predictions.from_arrays(maps[1], segments[1]),
            num_threads=os.cpu_count(),
        )
        .pq
    )


def _segments_for_vernier(file):
    by_image = {
        image["image_id"]: [segment | {"iscrowd": False} for segment in image["segments_info"]]
        for image in file["annotations"]
    }
    return json.dumps(by_image).encode()


def overlap(library):
    """snellen computes all its default metrics. Dice shows that both read the same."""
    sides = [np.load(f"{side}.npy") for side in SIDES]
    if library == "snellen":
        return ours("overlap", [[side] for side in sides], "Dice", spacing=SPACING)
    import mikan

    def run():
        labels = list(range(1, int(sides[0].max()) + 1))
        chosen = mikan.ArrayEvaluator(*sides, SPACING).labels(labels).metrics(["hd95", "dice"])
        return np.mean([row["dice"] for row in chosen.values()]) if len(labels) > 1 else chosen[1]

    return run


if __name__ == "__main__":
    main(miou, miou_of_scores, pq_files, pq_arrays, overlap)
