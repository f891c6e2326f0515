"""Generated features, so that no network is needed."""

import os

import numpy as np

from snellen.core.task import Demo
from snellen.formats.demo_files import SIDES


def write_demo(folder: str) -> Demo:
    """The baseline is further off, and less varied."""
    rng = np.random.default_rng(0)
    mixing = rng.normal(0, 0.3, (32, 32))
    paths = [os.path.join(folder, f"{name}.npy") for name in SIDES]
    for path, shift, spread in zip(paths, (0, 0.1, 0.2), (1, 0.95, 0.8), strict=True):
        np.save(path, (rng.normal(shift, spread, (2000, 32)) @ mixing).astype(np.float32))
    return Demo("32 random features for each of 2,000 images a set, and no real network", *paths)
