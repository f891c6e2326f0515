"""Seeded photographs, saliency maps and features."""

import math
from dataclasses import dataclass
from pathlib import Path

import numpy as np

SIDES = ("truth", "predictions")


def _smooth_noise(rng, shape, coarseness):
    from scipy import ndimage

    coarse = rng.normal(size=[math.ceil(side / coarseness) + 1 for side in shape])
    return ndimage.zoom(coarse, coarseness, order=2)[: shape[0], : shape[1]]


def _write_pairs(folder: Path, pairs) -> None:
    from PIL import Image

    for side, images in zip(SIDES, zip(*pairs, strict=True), strict=True):
        (folder / side).mkdir(exist_ok=True)
        for number, image in enumerate(images):
            Image.fromarray(image).save(folder / side / f"{number:05}.png", compress_level=3)


@dataclass(frozen=True)
class Photos:
    """Smooth colour with grain, and a copy with more noise."""

    images: int
    size: tuple[int, int]

    def write(self, folder: Path, seed: int) -> None:
        rng = np.random.default_rng(seed)
        pairs = []
        for _ in range(self.images):
            truth = 128 + 50 * np.dstack([_smooth_noise(rng, self.size, 16) for _ in range(3)])
            sides = (truth + rng.normal(0, noise, truth.shape) for noise in (2, 6))
            pairs.append([side.clip(0, 255).astype(np.uint8) for side in sides])
        _write_pairs(folder, pairs)


@dataclass(frozen=True)
class SaliencyMaps:
    """Blobs that cover a fifth of the image, and soft, noisy maps of them."""

    sizes: tuple[tuple[int, int, int], ...] = ((20, 300, 400), (4, 1024, 1024))

    def write(self, folder: Path, seed: int) -> None:
        rng = np.random.default_rng(seed)
        pairs = []
        sizes = [(height, width) for count, height, width in self.sizes for _ in range(count)]
        for size in sizes:
            field = _smooth_noise(rng, size, size[0] // 4)
            field -= np.quantile(field, 0.8)
            logits = 6 * field + _smooth_noise(rng, size, 16) + rng.normal(0, 0.3, size)
            soft = 1 / (1 + np.exp(-logits))
            truth = np.where(field > 0, 255, 0)
            pairs.append([truth.astype(np.uint8), (255 * soft).astype(np.uint8)])
        _write_pairs(folder, pairs)


@dataclass(frozen=True)
class Features:
    """Positive and correlated, as pooled features are."""

    images: int = 10_000
    size: int = 2048

    def write(self, folder: Path, seed: int) -> None:
        rng = np.random.default_rng(seed)
        mixing = rng.normal(0, self.size**-0.5, (self.size, self.size)).astype(np.float32)
        for side, mean in zip(SIDES, (0, 0.05), strict=True):
            values = rng.normal(mean, 1, (self.images, self.size)).astype(np.float32)
            np.save(folder / f"{side}.npy", abs(values @ mixing))
