"""Seeded COCO-like data: long-tailed classes, outlines, crowds and a plausible detector."""

import json
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np
from pycocotools import mask as reference_masks

IMAGE_SIZES = np.array([[640, 480], [640, 427], [480, 640], [500, 375], [640, 640]])


@dataclass(frozen=True)
class Scenes:
    """The shape of a generated data set."""

    images: int = 5000
    classes: int = 80
    objects: float = 7.4  # mean for an image
    predictions: int = 100  # for each image
    side: float = 70  # median object side, in pixels
    outlines: bool = True
    kind: str = "bbox"  # or segmentation or keypoints, which predictions then hold too
    indent: int | None = None
    shuffled: bool = False

    def write(self, folder: Path, seed: int) -> None:
        """Write truth.json and predictions.json."""
        truth, predictions = self.generate(seed)
        for name, content in (("truth", truth), ("predictions", predictions)):
            (folder / f"{name}.json").write_text(json.dumps(content, indent=self.indent))

    def generate(self, seed: int) -> tuple[dict, list[dict]]:
        rng = np.random.default_rng(seed)
        frequency = 1 / np.arange(1, self.classes + 1)
        frequency /= frequency.sum()
        images, annotations, predictions = [], [], []
        for image_id in rng.choice(600_000, self.images, replace=False).tolist():
            size = IMAGE_SIZES[rng.integers(len(IMAGE_SIZES))]
            images.append(_image(image_id, size))
            spread = 2 if self.objects < 50 else 200
            count = rng.negative_binomial(spread, spread / (spread + self.objects))
            present = rng.choice(self.classes, 4, p=frequency) + 1
            labels, boxes = rng.choice(present, count), self._boxes(rng, count, size)
            shapes = [self._shape(rng) for _ in range(count)]
            for label, box, shape in zip(labels.tolist(), boxes, shapes, strict=True):
                annotation = self._annotation(rng, box, shape, size)
                annotation |= {"image_id": image_id, "category_id": label}
                annotations.append(annotation | {"id": len(annotations) + 1})
            found = self._detect(rng, size, labels, boxes, shapes, frequency)
            predictions += [{"image_id": image_id} | prediction for prediction in found]
        if self.shuffled:
            predictions = [predictions[i] for i in rng.permutation(len(predictions))]
        categories = [{"id": k, "name": f"class {k}"} for k in range(1, self.classes + 1)]
        truth = {"info": {}, "images": images, "annotations": annotations, "categories": categories}
        return truth, predictions

    def _boxes(self, rng, count, size):
        sides = self.side * rng.lognormal(0, 0.85, (count, 1)) * rng.lognormal(0, 0.3, (count, 2))
        sides = sides.clip(3, size * 0.95)
        return np.hstack([rng.random((count, 2)) * (size - sides), sides])

    def _shape(self, rng):
        """Points in the unit square: a pose, or a wavy closed outline."""
        if self.kind == "keypoints":
            return rng.random((17, 2))
        angles = np.linspace(0, 2 * np.pi, rng.integers(8, 42), endpoint=False)
        radius = 0.42 + 0.08 * np.sin(rng.integers(2, 6) * angles + rng.random() * 6)
        return 0.5 + radius[:, None] * np.stack([np.cos(angles), np.sin(angles)], axis=1)

    def _annotation(self, rng, box, shape, size):
        points = (box[:2] + shape * box[2:]).round(2)
        annotation = {}
        crowd = int(rng.random() < 0.012)
        if self.kind == "keypoints":
            visibility = rng.choice(3, (17, 1), p=[0.3, 0.1, 0.6]) * (rng.random() < 0.6)
            pose = np.hstack([points * (visibility > 0), visibility]).astype(int)
            annotation["keypoints"] = pose.ravel().tolist()
            annotation["num_keypoints"] = int(np.count_nonzero(visibility))
        elif self.outlines:
            outline = [points.ravel().tolist()]
            annotation["segmentation"] = _run_lengths(points, size) if crowd else outline
        area = float(box[2] * box[3] * 0.55)
        return annotation | {"area": area, "iscrowd": crowd, "bbox": box.round(2).tolist()}

    def _detect(self, rng, size, labels, boxes, shapes, frequency):
        """Several tries at each object, confident when close, and clutter for the rest."""
        total = self.predictions
        source = np.repeat(np.arange(len(boxes)), rng.poisson(3, len(boxes)))
        source = rng.permutation(source)[: total * 3 // 4]
        error = rng.lognormal(-2.2, 0.7, (len(source), 1))
        tries = (
            boxes[source] + error * rng.normal(size=(len(source), 4)) * boxes[source][:, [2, 3] * 2]
        )
        found = np.vstack([tries, self._boxes(rng, total - len(source), size)])
        found[:, :2] = found[:, :2].clip(0, size - 2)
        found[:, 2:] = found[:, 2:].clip(2, size - found[:, :2])
        confident = np.exp(-8 * error[:, 0]) * rng.uniform(0.5, 1, len(source))
        scores = np.concatenate([confident, rng.beta(1, 14, total - len(source))]).clip(0.001)
        named = rng.choice(self.classes, total, p=frequency) + 1
        right = np.flatnonzero(rng.random(len(source)) < 0.85)
        named[right] = labels[source[right]]
        found, scores = found.astype(np.float32), scores.astype(np.float32)
        for row in np.argsort(-scores):
            box = found[row]
            prediction = {"category_id": int(named[row]), "bbox": box.tolist()}
            if self.kind != "bbox":
                shape = shapes[source[row]] if row < len(source) else self._shape(rng)
                prediction[self.kind] = self._drawn(rng, box[:2] + shape * box[2:], size)
            yield prediction | {"score": float(scores[row])}

    def _drawn(self, rng, points, size):
        if self.kind == "keypoints":
            return np.hstack([points, rng.random((17, 1))]).astype(np.float32).ravel().tolist()
        rle = _compressed(points, size)
        return {"size": rle["size"], "counts": rle["counts"].decode()}


@dataclass(frozen=True)
class Streamed:
    """Scenes too many to hold as Python objects, written a thousand images at a time."""

    scenes: Scenes

    def write(self, folder: Path, seed: int) -> None:
        truth = {"images": [], "annotations": []}
        with open(folder / "predictions.json", "w") as file:
            for part in range(self.scenes.images // 1000):
                piece, predictions = replace(self.scenes, images=1000).generate(1000 * seed + part)
                moved = {image["id"]: 1000 * part + at for at, image in enumerate(piece["images"])}
                for each in piece["annotations"] + predictions:
                    each["image_id"] = moved[each["image_id"]]
                truth["images"] += [image | {"id": moved[image["id"]]} for image in piece["images"]]
                first = len(truth["annotations"])
                truth["annotations"] += [
                    each | {"id": first + each["id"]} for each in piece["annotations"]
                ]
                file.write(("," if part else "[") + json.dumps(predictions)[1:-1])
            file.write("]")
        (folder / "truth.json").write_text(json.dumps(piece | truth))


def _image(image_id, size):
    name = f"{image_id:012d}.jpg"
    return {
        "license": 1,
        "file_name": name,
        "coco_url": f"http://images.example/val2017/{name}",
        "height": int(size[1]),
        "width": int(size[0]),
        "date_captured": "2013-11-14 17:02:52",
        "flickr_url": f"http://photos.example/7/6116/6255196340_da26cf2c9e_{name}",
        "id": image_id,
    }


def _compressed(points, size):
    return reference_masks.frPyObjects([points.ravel().tolist()], int(size[1]), int(size[0]))[0]


def _run_lengths(points, size):
    pixels = reference_masks.decode(_compressed(points, size)).ravel(order="F")
    edges = np.flatnonzero(np.diff(pixels, prepend=0))
    counts = np.diff(edges, prepend=0, append=pixels.size)
    return {"counts": counts.tolist(), "size": size[::-1].tolist()}
