"""Routes that run inside a training program. Set-up and imports are not timed."""

import contextlib
import copy
import importlib
import io
import json
import sys
import time
from collections import defaultdict
from pathlib import Path

import numpy as np

BATCH = 8
RESULT_KEYS = ("category_id", "bbox", "score")


def load(name):
    return json.loads(Path(f"{name}.json").read_bytes())


def coco_api(package):
    """A library's COCO and COCOeval."""
    if package == "pycocotools":
        from pycocotools.coco import COCO
        from pycocotools.cocoeval import COCOeval

        return COCO, COCOeval
    library = importlib.import_module(package)
    if package.endswith("faster_coco_eval"):
        return library.COCO, library.COCOeval_faster
    return library.COCO, library.COCOeval


def finish(evaluator):
    evaluator.accumulate()
    evaluator.summarize()
    return evaluator.stats[0]


def whole(package, kind, source):
    """The five usual calls, on a path or on a list of dictionaries."""
    coco, cocoeval = coco_api(package)
    results = load("predictions") if source == "list" else "predictions.json"

    def run():
        truth = coco("truth.json")
        evaluator = cocoeval(truth, truth.loadRes(results), kind)
        evaluator.evaluate()
        return finish(evaluator), evaluator

    return run


def from_dictionaries(package):
    """What Ultralytics does after each epoch: both sides are in memory."""
    coco, cocoeval = coco_api(package)
    content, results = load("truth"), load("predictions")

    def run():
        truth = coco(content)
        evaluator = cocoeval(truth, truth.loadRes(results), "bbox")
        evaluator.evaluate()
        return finish(evaluator), evaluator

    return run


def by_image(records):
    images = defaultdict(list)
    for record in records:
        images[record["image_id"]].append(record)
    return images


def batches_of(images):
    return [images[start : start + BATCH] for start in range(0, len(images), BATCH)]


def batch_by_batch(package, caller):
    """What torchvision, DETR and D-FINE do, with a data set that has been read from."""
    coco, cocoeval = coco_api(package)
    truth = coco("truth.json")
    truth.loadAnns(truth.getAnnIds())
    truth, found = copy.deepcopy(truth), {}
    for image, predicted in by_image(load("predictions")).items():
        found[image] = [np.array([one[key] for one in predicted]) for key in RESULT_KEYS]

    def results(image):
        """Callers make these afresh from each batch's tensors."""
        rows = zip(*(column.tolist() for column in found[image]), strict=True)
        return [{"image_id": image, "category_id": k, "bbox": b, "score": s} for k, b, s in rows]

    options = {"separate_eval": True} if caller == "D-FINE" else {}
    records_name = "_evalImgs_cpp" if caller == "D-FINE" else "evalImgs"

    def match(evaluator):
        if caller != "DETR":
            evaluator.evaluate()
            return getattr(evaluator, records_name)
        p = evaluator.params
        p.catIds = list(np.unique(p.catIds))
        evaluator._prepare()
        evaluator.ious = {(i, k): evaluator.computeIoU(i, k) for i in p.imgIds for k in p.catIds}
        record, bands = evaluator.evaluateImg, p.areaRng
        records = [record(i, k, band, 100) for k in p.catIds for band in bands for i in p.imgIds]
        evaluator._paramsEval = copy.deepcopy(p)
        return records

    def run():
        evaluator, seen, parts = cocoeval(truth, iouType="bbox", **options), [], []
        for batch in batches_of(truth.getImgIds()):
            ids = list(np.unique(batch))
            seen += ids
            evaluator.cocoDt = truth.loadRes([one for image in batch for one in results(image)])
            evaluator.params.imgIds = ids
            parts.append(np.asarray(match(evaluator)).reshape(-1, 4, len(ids)))
        ids, first = np.unique(seen, return_index=True)
        setattr(evaluator, records_name, list(np.concatenate(parts, 2)[..., first].flatten()))
        evaluator.params.imgIds = list(ids)
        evaluator._paramsEval = copy.deepcopy(evaluator.params)
        return finish(evaluator), evaluator

    return run


def streaming(package, form):
    """Each library gets its batches in the form that is quickest for it, made beforehand."""
    truth = load("truth")
    objects, found = by_image(truth["annotations"]), by_image(load("predictions"))
    images = batches_of(truth["images"])

    def arrays(records, image, **fields):
        rows = records[image["id"]]
        columns = {key: np.array([one[field] for one in rows]) for key, field in fields.items()}
        columns["boxes"] = np.array([one["bbox"] for one in rows]).reshape(-1, 4)
        columns["labels"] = np.array([one["category_id"] for one in rows], np.int64)
        if form == "tensors":
            import torch

            columns = {key: torch.from_numpy(value) for key, value in columns.items()}
        return columns | {"image_id": image["id"]}

    outputs = [[arrays(found, one, scores="score") for one in batch] for batch in images]
    targets = [[arrays(objects, one, area="area", iscrowd="iscrowd") for one in b] for b in images]
    return STREAMS[package](truth, images, objects, targets, outputs)


def snellen_stream(truth, images, objects, targets, outputs, whole_truth=False):
    from snellen.detection import Evaluator

    def run():
        evaluator = Evaluator(truth="truth.json" if whole_truth else None, box_format="xywh")
        for sides in zip(targets, outputs, strict=True):
            evaluator.update(*sides[whole_truth:])
        return evaluator.compute()["AP"], evaluator

    return run


def hotcoco_stream(truth, images, objects, targets, outputs):
    from hotcoco import StreamingEval

    def table(one):
        image = np.full(len(one["scores"]), one["image_id"])
        return np.column_stack([image, one["boxes"], one["scores"], one["labels"]])

    def tables():
        return (np.concatenate([table(one) for one in batch]) for batch in outputs)

    # Arrays might have been made in its layout. Tensors must be converted within the loop.
    ready = list(tables()) if isinstance(outputs[0][0]["scores"], np.ndarray) else None
    annotations = [[one for image in batch for one in objects[image["id"]]] for batch in images]

    def run():
        stream = StreamingEval(truth["categories"])
        for batch in zip(images, annotations, ready or tables(), strict=True):
            stream.update(*batch)
        return finish(stream.finalize()), stream

    return run


def vernier_stream(truth, images, objects, targets, outputs):
    from vernier.instance import Bbox, Evaluator

    def run():
        evaluator = Evaluator(iou=Bbox(), parity_mode="strict")
        with evaluator.background(Path("truth.json").read_bytes()) as stream:
            for batch in outputs:
                stream.submit(batch)
            return stream.finalize().stats[0], stream

    return run


def torchmetrics_stream(truth, images, objects, targets, outputs):
    sys.path.append(str(Path(__file__).parents[2] / "tests/dropin/stand_in"))
    from torchmetrics.detection import MeanAveragePrecision

    def run():
        metric = MeanAveragePrecision("xywh")
        for batch in zip(outputs, targets, strict=True):
            metric.update(*batch)
        return metric.compute()["map"], metric

    return run


STREAMS = {
    "torchmetrics": torchmetrics_stream,
    "snellen": snellen_stream,
    "snellen-with-path": lambda *data: snellen_stream(*data, whole_truth=True),
    "hotcoco": hotcoco_stream,
    "vernier": vernier_stream,
}


def mask_call(package, operation, count):
    """Many calls on one real-sized mask, or a few on a hundred. The value checks the outcome."""
    from pycocotools import mask as reference

    mask = importlib.import_module(package).mask
    outlines = [a["segmentation"][0] for a in load("truth")["annotations"] if not a["iscrowd"]]
    groups = [outlines[:100]] * 20 if count == "many" else [[one] for one in outlines[:100]] * 20
    rles = [reference.frPyObjects(group, 640, 640) for group in groups[:100]] * 20
    arguments = {
        "encode": lambda i: (np.asfortranarray(reference.decode(rles[i])),),
        "decode": lambda i: (rles[i],),
        "iou": lambda i: (rles[i], rles[i], [0] * len(rles[i])),
        "frPyObjects": lambda i: (groups[i], 640, 640),
    }[operation]
    calls = [arguments(0)] * 20 if count == "many" else [arguments(i) for i in range(100)] * 20
    function = getattr(mask, operation)

    def run():
        for call in calls:
            outcome = function(*call)
        is_rle = isinstance(outcome, list) and isinstance(outcome[0], dict)
        return (lambda: np.sum(reference.area(outcome) if is_rle else outcome)), None

    return run


if __name__ == "__main__":
    with contextlib.redirect_stdout(io.StringIO()):
        timed = globals()[sys.argv[1]](*sys.argv[2:])
        start = time.perf_counter()
        value, kept_alive = timed()
        seconds = time.perf_counter() - start
    print(f'"seconds": {seconds}, "AP": {float(value() if callable(value) else value)}')
