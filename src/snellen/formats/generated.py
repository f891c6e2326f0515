"""Small generated label maps, for the pixel tasks' demonstrations."""

import os

import numpy as np

from snellen.core.task import Demo
from snellen.formats.pixels import write_png


def write_discs(folder: str) -> Demo:
    """Discs of three classes, and a prediction in which each has moved and grown a little."""
    rng, (rows, columns) = np.random.default_rng(0), np.ogrid[:96, :128]
    sides = [os.path.join(folder, name) for name in ("truth", "predictions")]
    for image in range(8):
        discs = rng.uniform([20, 20, 8], [76, 108, 24], (3, 3))
        for side, error in zip(sides, (0, 2), strict=True):
            labels = np.zeros((96, 128), np.uint8)
            for label, (y, x, radius) in enumerate(discs + error * rng.normal(size=(3, 3)), 1):
                labels[np.hypot(rows - y, columns - x) < radius] = label
            os.makedirs(side, exist_ok=True)
            write_png(os.path.join(side, f"scene-{image}.png"), labels)
    return Demo("8 label maps of discs, and a prediction that misplaces them a little", *sides)
