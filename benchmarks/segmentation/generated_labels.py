"""Seeded label maps and volumes, with a prediction that is warped a little."""

import json
from dataclasses import dataclass
from pathlib import Path

import numpy as np
from PIL import Image
from scipy import ndimage

ID_STEP = 40503  # between two segments' ids, so that the ids fill all three channels of a PNG


@dataclass(frozen=True)
class LabelMaps:
    """Discs over bands, as ``.npy`` batches, PNGs of classes and COCO panoptic files."""

    images: int = 25
    size: tuple[int, int] = (1024, 2048)
    classes: int = 19
    segments: int = 60
    noise: float = 0  # the share of predicted pixels with a random class
    stored: str = "grey"  # the PNGs of classes; or "palette", or "16-bit"
    writer: str = "Pillow"  # or "OpenCV", which filters every row with Sub, or "optimised"

    def write(self, folder: Path, seed: int) -> None:
        rng = np.random.default_rng(seed)
        labels = rng.integers(0, self.classes, (self.images, self.segments + 1)).astype(np.uint8)
        true = [self._segments(rng) for _ in range(self.images)]
        predicted = [_warped(ids, rng) for ids in true]
        for side, maps in (("truth", true), ("predictions", predicted)):
            classes = np.stack([labels[image][ids] for image, ids in enumerate(maps)])
            if side == "predictions" and self.noise:
                wrong = rng.random(classes.shape, np.float32) < self.noise
                classes[wrong] = rng.integers(0, self.classes, wrong.sum())
            np.savez(folder / f"{side}.npz", classes=classes, ids=np.stack(maps))
            (folder / side).mkdir(exist_ok=True)
            (folder / f"{side}-classes").mkdir(exist_ok=True)
            for image, ids in enumerate(maps):
                colours = (ids[:, :, None] * np.uint32(ID_STEP)).astype("<u4").view(np.uint8)
                self._save(folder / side / f"{image}.png", Image.fromarray(colours[:, :, :3]))
                self._save(folder / f"{side}-classes" / f"{image}.png", self._image(classes[image]))
            (folder / f"{side}.json").write_text(json.dumps(self._panoptic_json(maps, labels)))

    def _image(self, classes):
        image = Image.fromarray(classes.astype(np.uint16 if self.stored == "16-bit" else np.uint8))
        if self.stored == "palette":
            image.putpalette(np.random.default_rng(0).bytes(3 * 256))
        return image

    def _save(self, path, image):
        if self.writer == "OpenCV":
            import cv2

            pixels = np.asarray(image)
            cv2.imwrite(str(path), pixels[:, :, ::-1] if pixels.ndim == 3 else pixels)
        else:
            image.save(path, optimize=self.writer == "optimised")

    def _panoptic_json(self, maps, labels):
        annotations = []
        for image, ids in enumerate(maps):
            segments = [
                {
                    "id": key * ID_STEP,
                    "category_id": int(labels[image, key]),
                    "area": area,
                    "iscrowd": 0,
                }
                for key, area in enumerate(np.bincount(ids.ravel()).tolist())
                if area
            ]
            annotations.append(
                {"image_id": image, "file_name": f"{image}.png", "segments_info": segments}
            )
        height, width = self.size
        images = [{"id": key, "height": height, "width": width} for key in range(self.images)]
        categories = [{"id": key, "name": str(key), "isthing": 1} for key in range(self.classes)]
        return {"images": images, "annotations": annotations, "categories": categories}

    def _segments(self, rng):
        height, width = self.size
        rows, columns = np.ogrid[:height, :width]
        ids = np.repeat((1 + rows * 4 // height).astype(np.uint8), width, axis=1)
        for key in range(5, self.segments + 1):
            y, x = rng.integers(height), rng.integers(width)
            radius = int(height * rng.lognormal(-2.8, 0.6))
            near = slice(max(y - radius, 0), y + radius), slice(max(x - radius, 0), x + radius)
            ids[near][np.hypot(rows[near[0]] - y, columns[:, near[1]] - x) < radius] = key
        return ids


@dataclass(frozen=True)
class Volumes:
    """Lumpy organs."""

    labels: int = 1
    radius: float = 60
    shape: tuple[int, int, int] = (256, 256, 160)

    def write(self, folder: Path, seed: int) -> None:
        rng = np.random.default_rng(seed)
        shape = np.array(self.shape)
        axes = np.ogrid[tuple(map(slice, shape))]
        lumps = ndimage.zoom(rng.normal(size=shape // 32).astype(np.float32), 32, order=1)
        truth = np.zeros(shape, np.uint8)
        for label in range(1, self.labels + 1):
            centre = rng.uniform(self.radius, shape - self.radius)
            squares = sum(
                ((axis - at) ** 2).astype(np.float32) for axis, at in zip(axes, centre, strict=True)
            )
            truth[squares < (self.radius * (1 + 0.08 * lumps)) ** 2] = label
        np.save(folder / "truth.npy", truth)
        np.save(folder / "predictions.npy", _warped(truth, rng))


def _warped(labels, rng):
    for axis, length in enumerate(labels.shape):
        shift = 4 * np.sin(np.arange(length) / 25 + rng.uniform(0, 6))
        sources = (np.arange(length) + shift).round().astype(int).clip(0, length - 1)
        labels = labels.take(sources, axis)
    return labels
