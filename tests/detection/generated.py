"""Small random COCO data, dense in the cases that evaluators get wrong."""

import numpy as np
from pycocotools import mask as reference_masks

SIDES = np.array([0, 4, 8, 16, 31, 32, 33, 64, 96, 97])  # so that areas and IoUs land on edges


def random_coco(seed, geometry="box", images=6, most=7):
    """A truth and results with ties, crowds, empty images and classes that one side lacks."""
    rng = np.random.default_rng(seed)
    ids = rng.choice(1000, images, replace=False).tolist()
    classes = [3, 1, 44, 17]
    truth = {
        "images": [{"id": i, "width": 150 + i % 7, "height": 130 + i % 5} for i in ids],
        "categories": [{"id": k, "name": f"class {k}"} for k in classes],
        "annotations": [],
    }
    results = []
    for image in truth["images"]:
        objects = [_object(rng, image, classes[:3], geometry) for _ in range(rng.integers(most))]
        objects += [dict(one) for one in objects if rng.random() < 0.15]
        truth["annotations"] += objects
        sources = [one for one in objects for _ in range(rng.integers(4))]
        sources += [_object(rng, image, classes, geometry) for _ in range(rng.integers(most))]
        if rng.random() < 0.9:
            results += [_prediction(rng, image, one, geometry) for one in sources]
    results.append(_prediction(rng, image, _object(rng, image, classes, geometry), geometry))
    rng.shuffle(truth["annotations"])
    rng.shuffle(results)
    for number, annotation in enumerate(truth["annotations"], 1):
        annotation["id"] = number
    return truth, results


def _object(rng, image, classes, geometry):
    box = np.concatenate([8 * rng.integers(-1, 8, 2), rng.choice(SIDES, 2)]).astype(float)
    area = rng.choice([box[2] * box[3], 0.7 * box[2] * box[3], 1024, 9216], p=[0.6, 0.2, 0.1, 0.1])
    one = {"image_id": image["id"], "category_id": int(rng.choice(classes)), "bbox": box.tolist()}
    one |= {"area": float(area), "iscrowd": int(rng.random() < 0.15)}
    if geometry in ("mask", "boundary"):
        one["outline"] = [_outline(rng, box) for _ in range(1 + (rng.random() < 0.2))]
        forms = [one["outline"], _rle(one["outline"], image), _counts(one["outline"], image)]
        one["segmentation"] = forms[rng.choice(3, p=[0.6, 0.2, 0.2])]
    if geometry == "keypoints":
        visibility = rng.integers(0, 3, (17, 1)) * (rng.random() < 0.8)
        points = (box[:2] + rng.random((17, 2)) * box[2:]).round()
        one["keypoints"] = np.hstack([points, visibility]).ravel().tolist()
        one["num_keypoints"] = int(np.count_nonzero(visibility))
    return one


def _prediction(rng, image, source, geometry):
    one = {key: source[key] for key in ("image_id", "category_id")}
    one["score"] = float(rng.choice([0.25, 0.5, 0.9, rng.random(), rng.normal()]))
    slip = rng.choice([0, 1, 4])
    if geometry == "box":
        moved = np.add(source["bbox"], slip * rng.integers(-2, 3, 4) * rng.choice([1, 0.37]))
        one["bbox"] = np.maximum(moved, [-50, -50, 0, 0]).tolist()
    elif geometry == "keypoints":
        one["keypoints"] = (source["keypoints"] + slip * rng.normal(size=51)).tolist()
    else:
        moved = [(part + slip * rng.normal(size=len(part))).tolist() for part in source["outline"]]
        one["segmentation"] = _rle(moved, image)
    return one


def _outline(rng, box):
    corners = np.array([[0, 0], [0.5, 0], [1, 0], [1, 1], [0.5, 1], [0, 1]])
    return (box[:2] + (corners + rng.normal(0, 0.08, (6, 2))) * box[2:]).ravel().round(2).tolist()


def _rle(polygons, image):
    parts = reference_masks.frPyObjects(polygons, image["height"], image["width"])
    rle = reference_masks.merge(parts)
    return {"size": rle["size"], "counts": rle["counts"].decode()}


def _counts(polygons, image):
    pixels = pixels_of(_rle(polygons, image)).ravel(order="F")
    edges = np.flatnonzero(np.diff(pixels, prepend=0))
    counts = np.diff(edges, prepend=0, append=pixels.size).tolist()
    return {"size": [image["height"], image["width"]], "counts": counts}


def pixels_of(segmentation, image=None):
    """Any COCO segmentation as an array, drawn by the reference."""
    if isinstance(segmentation, list):
        segmentation = _rle(segmentation, image)
    elif isinstance(segmentation["counts"], list):
        segmentation = reference_masks.frPyObjects(segmentation, *segmentation["size"])
    return reference_masks.decode(segmentation)


def per_image(truth, records, geometry="box"):
    """Annotations or results in torchvision's form, one dictionary for each image of the truth."""
    images = []
    for image in truth["images"]:
        own = [record for record in records if record["image_id"] == image["id"]]
        arrays = {"image_id": image["id"], "labels": np.array([r["category_id"] for r in own], int)}
        for key, field in (("scores", "score"), ("area", "area"), ("iscrowd", "iscrowd")):
            if field in records[0]:
                arrays[key] = np.array([record[field] for record in own])
        if "bbox" in records[0]:
            arrays["boxes"] = np.array([record["bbox"] for record in own]).reshape(-1, 4)
        if geometry == "keypoints":
            arrays["keypoints"] = np.array([r["keypoints"] for r in own]).reshape(-1, 17, 3)
        elif geometry != "box":
            masks = [pixels_of(record["segmentation"], image) for record in own]
            arrays["masks"] = np.array(masks, bool).reshape(-1, image["height"], image["width"])
        images.append(arrays)
    return images
