"""Seeded label maps and volumes, with a prediction that is warped a little."""

import json
from dataclasses import dataclass
from pathlib import Path

import numpy as np
from scipy import ndimage

from snellen.formats.images.pixel_values import write_png


@dataclass(frozen=True)
class Maps:
    """Discs over bands, as ``.npy`` batches, grey PNGs of classes and COCO panoptic files."""

    images: int = 25
    size: tuple[int, int] = (1024, 2048)
    classes: int = 19
    segments: int = 60
    noise: float = 0  # the share of predicted pixels with a random class

    def write(self, folder: Path, seed: int) -> None:
        rng = np.random.default_rng(seed)
        labels = rng.integers(0, self.classes, (self.images, self.segments + 1)).astype(np.uint8)
        true = [self._segments(rng) for _ in range(self.images)]
        for side, maps in (("truth", true), ("predictions", [_warped(m, rng) for m in true])):
            classes = np.stack([own[ids] for own, ids in zip(labels, maps, strict=True)])
            if side == "predictions" and self.noise:
                wrong = rng.random(classes.shape, np.float32) < self.noise
                classes[wrong] = rng.integers(0, self.classes, wrong.sum())
            np.savez(folder / f"{side}.npz", classes=classes, ids=np.stack(maps))
            (folder / side).mkdir(exist_ok=True)
            (folder / f"{side}-classes").mkdir(exist_ok=True)
            annotations = []
            for image, ids in enumerate(maps):
                write_png(str(folder / side / f"{image}.png"), ids.astype(np.int32) * 40503)
                write_png(str(folder / f"{side}-classes" / f"{image}.png"), classes[image])
                segments = [
                    {
                        "id": key * 40503,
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
            categories = [{"id": k, "name": str(k), "isthing": 1} for k in range(self.classes)]
            images = [
                {"id": k, "height": self.size[0], "width": self.size[1]} for k in range(self.images)
            ]
            content = {"images": images, "annotations": annotations, "categories": categories}
            (folder / f"{side}.json").write_text(json.dumps(content))

    def _segments(self, rng):
        height, width = self.size
        rows, columns = np.ogrid[:height, :width]
        ids = np.repeat((1 + rows * 4 // height).astype(np.uint8), width, axis=1)
        for key in range(5, self.segments + 1):
            y, x, radius = (
                rng.integers(height),
                rng.integers(width),
                int(height * rng.lognormal(-2.8, 0.6)),
            )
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
        rng, shape = np.random.default_rng(seed), np.array(self.shape)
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
        labels = labels.take(
            (np.arange(length) + shift).round().astype(int).clip(0, length - 1), axis
        )
    return labels
