"""VOC's and Ultralytics' scores by plain loops, written from their published rules."""

import numpy as np


def _corners(record):
    x, y, width, height = record["bbox"]
    return np.array([x, y, x + width, y + height])


def _iou(one, other, extra=0, epsilon=0):
    shared = np.maximum(np.minimum(one[2:], other[2:]) - np.maximum(one[:2], other[:2]) + extra, 0)
    areas = [np.prod(box[2:] - box[:2] + extra) for box in (other, one)]
    return shared.prod() / (areas[0] + areas[1] - shared.prod() + epsilon)


def _by_class(truth, results):
    """Each class's objects, and its predictions by score, then image, then file order."""
    for category in truth["categories"]:
        objects = [one for one in truth["annotations"] if one["category_id"] == category["id"]]
        own = [one for one in results if one["category_id"] == category["id"]]
        yield objects, sorted(own, key=lambda one: (-one["score"], one["image_id"]))


def _curve(outcomes, objects):
    hits = np.cumsum(outcomes)
    return hits / objects, hits / np.arange(1, len(hits) + 1)


def _raised(precision):
    return np.maximum.accumulate(precision[::-1])[::-1]


def voc(truth, results, eleven_points, overlap=None):
    """``iscrowd`` stands for the difficult flag."""
    overlap = overlap or (lambda one, other: _iou(_corners(one), _corners(other), extra=1))
    values = []
    for objects, predictions in _by_class(truth, results):
        if not (counted := sum(not one["iscrowd"] for one in objects)):
            continue
        outcomes, taken = [], set()
        for prediction in predictions:
            near = [one for one in objects if one["image_id"] == prediction["image_id"]]
            best = max(near, key=lambda one: overlap(prediction, one), default=None)
            if best is None or overlap(prediction, best) < 0.5:
                outcomes.append(False)
            elif not best["iscrowd"]:
                outcomes.append(id(best) not in taken)
                taken.add(id(best))
        recall, precision = _curve(outcomes, counted)
        if eleven_points:
            points = np.arange(0, 1.1, 0.1)
            values.append(np.mean([precision[recall >= t].max(initial=0) for t in points]))
        else:
            values.append(np.sum(np.diff(recall, prepend=0) * _raised(precision)))
    return np.mean(values) if values else None


def ultralytics(truth, results, threshold, legacy):
    """mAP at one threshold."""
    values = []
    for objects, predictions in _by_class(truth, results):
        if not objects:
            continue
        outcomes, taken = [], set()
        for prediction in predictions:
            box = _corners(prediction).astype(np.float32)
            overlaps = {
                place: _iou(box, _corners(one).astype(np.float32), epsilon=np.float32(1e-7))
                for place, one in enumerate(objects)
                if one["image_id"] == prediction["image_id"] and (legacy or place not in taken)
            }
            best = max(overlaps, key=overlaps.get, default=None)
            outcomes.append(overlaps.get(best, -1) >= np.float32(threshold) and best not in taken)
            taken |= {best} if outcomes[-1] else set()
        recall, precision = _curve(outcomes, len(objects))
        drop = [] if legacy else recall[-1:]
        xs, ys = np.r_[0, recall, drop, 1], np.r_[1, precision, np.zeros(len(drop)), 0]
        heights = np.interp(np.linspace(0, 1, 101), xs, _raised(ys))
        values.append((heights[1:] + heights[:-1]).sum() / 200 if predictions else 0)
    return np.mean(values) if values else None
