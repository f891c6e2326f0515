"""Code written for pycocotools runs on snellen after one changed line.

For code that you cannot edit, call ``snellen.pycocotools.install()`` before importing it.
"""

# It was: from pycocotools.coco import COCO; from pycocotools.cocoeval import COCOeval
from snellen.pycocotools import COCO, COCOeval

truth = COCO()
truth.dataset = {
    "images": [{"id": 1, "width": 640, "height": 480}],
    "categories": [{"id": 1, "name": "cat"}],
    "annotations": [
        {
            "id": 1,
            "image_id": 1,
            "category_id": 1,
            "bbox": [9, 9, 50, 50],
            "area": 2500,
            "iscrowd": 0,
        }
    ],
}
truth.createIndex()
results = truth.loadRes([{"image_id": 1, "category_id": 1, "bbox": [9, 12, 50, 44], "score": 0.9}])

evaluator = COCOeval(truth, results, "bbox")
evaluator.evaluate()
evaluator.accumulate()
evaluator.summarize()
