"""Score truth.json and predictions.json by one library's quickest documented route."""

import importlib
import sys

IOU_TYPES = {"box": "bbox", "mask": "segm", "boundary": "boundary", "keypoints": "keypoints"}


def snellen(geometry):
    import snellen

    return snellen.detection.evaluate("truth.json", "predictions.json", geometry=geometry)["AP"]


def vernier(geometry):
    import os

    from vernier import instance

    kinds = {"box": "Bbox", "mask": "Segm", "boundary": "Boundary", "keypoints": "Keypoints"}
    evaluator = instance.Evaluator(iou=getattr(instance, kinds[geometry])(), parity_mode="strict")
    with open("truth.json", "rb") as truth, open("predictions.json", "rb") as predictions:
        summary = evaluator.evaluate(truth.read(), predictions.read(), num_threads=os.cpu_count())
    return summary.stats[0]


def coco_api(package, geometry):
    library = importlib.import_module(package)
    truth = library.COCO("truth.json")
    evaluator = library.COCOeval(truth, truth.loadRes("predictions.json"), IOU_TYPES[geometry])
    evaluator.evaluate()
    evaluator.accumulate()
    evaluator.summarize()
    return evaluator.stats[0]


if __name__ == "__main__":
    name, geometry = sys.argv[1:]
    own_route = {"snellen": snellen, "vernier": vernier}.get(name)
    print('"AP":', float(own_route(geometry) if own_route else coco_api(name, geometry)))
