"""Generated masks, and two imaginary models' maps."""

import numpy as np

from snellen.core.task import Demo
from snellen.formats.demo_files import SIDES, depths, random_discs, write_pictures


def write_demo(folder: str) -> Demo:
    """The baseline's maps are softer, and further off."""
    rng = np.random.default_rng(0)
    scenes = [random_discs(rng, 2) for _ in range(24)]
    paths = []
    for name, error in zip(SIDES, (1e-6, 2, 3), strict=True):
        maps = []
        for discs in scenes:
            inside = depths(discs + rng.normal(0, error, (2, 3))).max(axis=0)
            maps.append(127.5 * (1 + np.tanh(inside / error)))
        paths.append(write_pictures(folder, name, maps))
    return Demo("24 masks of discs, and two sets of soft maps that misplace them a little", *paths)
